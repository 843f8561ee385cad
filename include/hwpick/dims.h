/* Dimensions: what a call's speed depends on. A call is a uint64_t for each. */
#ifndef HWPICK_DIMS_H
#define HWPICK_DIMS_H

#include "common.h"

#define HWPICK_MAX_DIMS 32
#define HWPICK_MAX_CATEGORIES 256

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hwpick_dim_kind {
    HWPICK_DIM_SIZE = 0,     /* "n": a whole number. */
    HWPICK_DIM_CATEGORY = 1, /* "dtype:{f16,f32}": passed as its index in that list. */
    HWPICK_DIM_REAL = 2      /* "density:real": passed through hwpick_real(). */
} hwpick_dim_kind;

struct hwpick_dim {
    const char *name;
    hwpick_dim_kind kind;
    const char *const *categories;
    size_t category_count;
};

/* Compilers turn this into a move. It spares every user of hwpick.h <string.h>. */
static inline void hwpick_private_copy8(void *to, const void *from)
{
    for (int i = 0; i < 8; i++)
        ((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
}

/* A real as a call's value. Larger reals give larger values, and NaN gives UINT64_MAX. */
static inline uint64_t hwpick_real(double real)
{
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits = 0;
    hwpick_private_copy8(&bits, &real);
    uint64_t magnitude = bits & ~sign;
    if (magnitude > UINT64_C(0x7ff) << 52)
        return UINT64_MAX;
    return bits & sign ? sign - magnitude : sign + magnitude;
}

/* The real that hwpick_real() was given, as in a trial's `sizes`. */
static inline double hwpick_real_value(uint64_t value)
{
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits = value >= sign ? value - sign : value ? (sign - value) | sign : UINT64_MAX;
    double real = 0;
    hwpick_private_copy8(&real, &bits);
    return real;
}

#ifdef __cplusplus
}
#endif

#endif
