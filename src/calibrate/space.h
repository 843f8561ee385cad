/* The calls that a workload allows. */
#ifndef HWPICK_CALIBRATE_SPACE_H
#define HWPICK_CALIBRATE_SPACE_H

#include "expr/guard.h"

#include <hwpick/calibrate.h>

struct hwpick__axis_extent {
    hwpick_dim_kind kind;
    uint64_t least, most, step; /* Of a size, both ends are multiples of the step. */
    unsigned code_count;        /* Of a category or a small size, whose values are all timed. */
    double unit;                /* Of a real: see hwpick__space_place(). */
    double from, width;         /* The places that are timed. */
};

struct hwpick__space {
    size_t dim_count;
    struct hwpick__axis_extent dims[HWPICK_MAX_DIMS];
    size_t wide_count; /* How many vary and are no codes. */
    double width;      /* The sum of their widths. */
    const struct hwpick__guard *where;
    /* If the workload lists its calls: those that `where` allows, smallest first. */
    const uint64_t **listed;
    size_t listed_count;
};

/* Checks a workload's ranges, or its calls. */
hwpick_status hwpick__space_init(struct hwpick__space *space, const struct hwpick__dims *dims,
                                 const struct hwpick_workload *workload);
/* Completes it. What it needs lives in `arena`. */
hwpick_status hwpick__space_constrain(struct hwpick__space *space,
                                      const struct hwpick_workload *workload,
                                      const struct hwpick__guard *where,
                                      struct hwpick__arena *arena);
/* The first listed call of at least that volume, or else the last. */
size_t hwpick__space_listed_from(const struct hwpick__space *space, double volume);
/* Whether the workload may be asked for the call. */
bool hwpick__space_allows(const struct hwpick__space *space, const uint64_t *call);
/* Whether a call can be found for which `valid` holds. The answer is the same each time. */
bool hwpick__space_reaches(const struct hwpick__space *space, const struct hwpick__guard *valid);

static inline bool hwpick__is_wide(const struct hwpick__axis_extent *span)
{
    return !span->code_count && span->least < span->most;
}

/* A value's place, in octaves, and the nearest value to a place that may be timed. */
double hwpick__space_place(const struct hwpick__space *space, size_t dim, uint64_t value);
uint64_t hwpick__space_value(const struct hwpick__space *space, size_t dim, double place);
/* The value so far along a dimension, from 0 to 1. */
uint64_t hwpick__space_along(const struct hwpick__space *space, size_t dim, double share);
/* The sum of a call's sizes in octaves, by which cost is taken to grow. */
double hwpick__space_volume(const struct hwpick__space *space, const uint64_t *call);

/* Moves a wide size to the nearest that has exactly `bits` trailing zero bits, or as many as fit.
 */
void hwpick__space_align(const struct hwpick__space *space, size_t dim, unsigned bits,
                         uint64_t *call);

/* Moves `call` as little as it can to one that the workload allows and `valid`, which may be NULL,
 * holds for. False, and no change, if the search finds none. */
bool hwpick__space_mend(const struct hwpick__space *space, const struct hwpick__guard *valid,
                        uint64_t *call, uint64_t *seed);

#endif
