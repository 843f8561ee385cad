/* Published timings of scattered calls, from the corpus's shapes/. */
#ifndef HWPICK_BENCH_SET_H
#define HWPICK_BENCH_SET_H

#include "timing.h"

#include "base/dims.h"

#include <glob.h>

enum { MAX_SETS = 64 };

/* A row a call: its dimensions, then a column "t:NAME" for each variant. */
struct set {
    struct hwpick__buffer text;
    struct hwpick__arena arena;
    struct hwpick__span *cells; /* The header's first. */
    size_t row_count, column_count, dim_count, variant_count;
    struct hwpick__dims dims;
    struct hwpick_variant variants[HWPICK_MAX_VARIANTS];
    uint64_t (*calls)[HWPICK_MAX_DIMS];
    double *times_ns; /* By row and variant. 0: it cannot run there. */
};

/* False, and says that the benchmark is skipped, if there are none. */
bool set_find_all(glob_t *found);
/* `set` must be zeroed. */
void set_read(struct set *set, const char *path);
void set_release(struct set *set);
/* Zeroed, and freed with the set. */
void *set_allocate(struct set *set, size_t count, size_t size);
/* With no rules. */
hwpick_op *set_create_op(const struct set *set, hwpick_context *context);
double set_least_ns(const struct set *set, size_t row);

#endif
