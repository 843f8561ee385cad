/* The calls of a program that multiplies matrices of many shapes, some far more often than others.
 */
#ifndef GEMM_STREAM_H
#define GEMM_STREAM_H

#include "operation.h"

#define STREAM_SHAPES 256

struct stream {
    /* Sides are scattered evenly on a log scale, and every third shape's are multiples of 16. */
    uint64_t shapes[STREAM_SHAPES][GEMM_DIMS];
    uint64_t state;
};

void stream_init(struct stream *stream, uint64_t seed);

/* The index of the next call's shape. Shape i comes about 1 / (i + 1) as often as the first. */
unsigned stream_next(struct stream *stream);

#endif
