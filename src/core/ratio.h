/* The micro-benchmark that tells an in-order core from an out-of-order one. The method and its
 * threshold are those of Google's ruy library. */
#ifndef HWPICK_CORE_RATIO_H
#define HWPICK_CORE_RATIO_H

#include "core/thread.h"

#include <hwpick/core.h>

/* What is asked of the hardware, so that a test can script it. */
struct hwpick__core_gauge {
    unsigned (*cpu)(void *user); /* May give HWPICK__NO_CPU. */
    uint64_t (*loop_ns)(void *user, bool interleaved);
    uint64_t (*coarse_ns)(void *user);
    void *user;
};

extern const struct hwpick__core_gauge hwpick__system_gauge;

/* Measures on this thread, which should be on `cpu`. 0: too few samples were valid. */
double hwpick__core_ratio(const struct hwpick__core_gauge *gauge, unsigned cpu);

static inline hwpick_core_order hwpick__order_by_ratio(double ratio)
{
    return ratio > 0 && ratio < HWPICK_IN_ORDER_THRESHOLD ? HWPICK_CORE_IN_ORDER
                                                          : HWPICK_CORE_OUT_OF_ORDER;
}

#endif
