/* The usual `agree` of a workload whose output is an array of floats or doubles. They are inline so
 * that a plug-in need not link the library. */
#ifndef HWPICK_AGREE_H
#define HWPICK_AGREE_H

#include "calibrate.h"

#ifdef __cplusplus
extern "C" {
#endif

static inline double hwpick_private_element(const struct hwpick_trial *trial, size_t size, size_t i)
{
    return size == sizeof(float) ? (double)((const float *)trial->output)[i]
                                 : ((const double *)trial->output)[i];
}

/* Negative if it is not finite. Bits are compared, since -ffast-math assumes NaN away. */
static inline double hwpick_private_magnitude(double value)
{
    uint64_t code = hwpick_real(value);
    if (code <= UINT64_C(1) << 52 || code >= UINT64_C(0xfff) << 52)
        return -1;
    return value < 0 ? -value : value;
}

/* Whether a checked call left the element as it was poisoned: one byte, repeated. */
static inline bool hwpick_private_unwritten(const struct hwpick_trial *trial, size_t size, size_t i)
{
    const unsigned char *bytes = (const unsigned char *)trial->output + i * size;
    size_t same = 1;
    while (same < size && bytes[same] == bytes[0])
        same++;
    return same == size && (bytes[0] == 0x7b || bytes[0] == 0xf7);
}

/* For a tolerance of your own. Elements take `size` bytes: sizeof(float) or sizeof(double). Each
 * may be off by `tolerance` times the sum of its own magnitude and the mean one, so a sum that
 * cancels to nearly 0 passes. Infinities and NaN agree only with their like. The two `result`s must
 * be equal. */
static inline bool hwpick_agree_within(const struct hwpick_trial *reference,
                                       const struct hwpick_trial *actual, size_t size,
                                       double tolerance)
{
    if (reference->output_bytes != actual->output_bytes || reference->result != actual->result)
        return false;
    size_t count = reference->output_bytes / size;
    double mean = 0, counted = 0;
    for (size_t i = 0; i < count; i++) {
        double magnitude = hwpick_private_magnitude(hwpick_private_element(reference, size, i));
        if (magnitude >= 0 && !hwpick_private_unwritten(reference, size, i))
            mean += (magnitude - mean) / ++counted;
    }
    for (size_t i = 0; i < count; i++) {
        double expected = hwpick_private_element(reference, size, i);
        double given = hwpick_private_element(actual, size, i);
        if (hwpick_real(expected) == hwpick_real(given))
            continue;
        double magnitude = hwpick_private_magnitude(expected);
        double error = hwpick_private_magnitude(given - expected);
        if (magnitude < 0 || error < 0 || error > tolerance * magnitude + tolerance * mean)
            return false;
    }
    return true;
}

/* These allow the square root of the type's precision, which covers sums taken in another order. */
static inline bool hwpick_agree_floats(const struct hwpick_trial *reference,
                                       const struct hwpick_trial *actual)
{
    return hwpick_agree_within(reference, actual, sizeof(float), 3.5e-4);
}

static inline bool hwpick_agree_doubles(const struct hwpick_trial *reference,
                                        const struct hwpick_trial *actual)
{
    return hwpick_agree_within(reference, actual, sizeof(double), 1.5e-8);
}

#ifdef __cplusplus
}
#endif

#endif
