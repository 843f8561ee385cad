#include "stream.h"

#include <math.h>

/* From 1 to `most`, evenly on a log scale. */
static unsigned draw(struct stream *stream, unsigned most)
{
    stream->state = stream->state * UINT64_C(6364136223846793005) + 1;
    return (unsigned)pow(most + 1, (double)(stream->state >> 32) / 0x1p32);
}

void stream_init(struct stream *stream, uint64_t seed)
{
    stream->state = seed * UINT64_C(0x9e3779b97f4a7c15);
    for (unsigned i = 0; i < STREAM_SHAPES; i++) {
        unsigned multiple = i % 3 == 0 ? 16 : 1;
        for (unsigned side = GEMM_M; side <= GEMM_K; side++)
            stream->shapes[i][side] = multiple * draw(stream, GEMM_MAX_SIDE / multiple);
        stream->shapes[i][GEMM_TRANS_A] = draw(stream, 3) > 1;
        stream->shapes[i][GEMM_TRANS_B] = draw(stream, 3) > 1;
    }
}

unsigned stream_next(struct stream *stream)
{
    return draw(stream, STREAM_SHAPES) - 1;
}
