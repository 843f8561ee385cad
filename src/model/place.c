#include "model/model.h"

#include <math.h>

double hwpick__octaves(uint64_t size)
{
    return size ? log2((double)size) : -1;
}

uint64_t hwpick__size_at(double octaves)
{
    /* The nudge keeps a size that went to octaves and back from landing one short. */
    double size = exp2(octaves) * (1 + 1e-13);
    return size < 0x1p64 ? (uint64_t)size : UINT64_MAX;
}
