/* Random operations, with their environment and timings. Each is also kept in a form that a test
 * can evaluate without the library. */
#ifndef HWPICK_TESTS_RANDOM_OP_H
#define HWPICK_TESTS_RANDOM_OP_H

#include "support/test.h"

#include "base/alloc.h"

enum { RANDOM_VARIANTS = 12, RANDOM_ENTRIES = 4, RANDOM_SWITCHES = 2, RANDOM_SIZES = 64 };

struct rule {
    const char *symbol; /* "&&", "||", "!", a comparison, or NULL for something unknown. */
    const struct rule *left;
    const struct rule *right;
    size_t dim; /* A comparison reads "dim symbol bound". */
    int64_t bound;
};

/* From the most specific. */
enum reach { REACH_NAME, REACH_APP, REACH_ALL, REACH_OTHER };

struct override_entry {
    enum reach reach;
    unsigned variant; /* May be past the last. */
};

struct random_op {
    uint64_t random;
    struct hwpick_op_params params;
    size_t dim_count;
    struct hwpick_variant variants[RANDOM_VARIANTS];
    bool needs_hold[RANDOM_VARIANTS];
    const struct rule *rules[RANDOM_VARIANTS];
    unsigned hint; /* Here and below, HWPICK_NO_VARIANT is none. */

    /* The operation's own variable, then HWPICK_DISPATCH. */
    struct override_entry overrides[2][RANDOM_ENTRIES];
    size_t override_counts[2];
    struct hwpick_switch switches[RANDOM_SWITCHES];
    unsigned switched_to[RANDOM_SWITCHES];

    bool timed[RANDOM_VARIANTS];
    double fixed_ns[RANDOM_VARIANTS];
    double each_ns[RANDOM_VARIANTS][HWPICK_MAX_DIMS];

    /* In each dimension: both ends, every bound with its neighbours, and the sizes timed. */
    uint64_t sizes[HWPICK_MAX_DIMS][RANDOM_SIZES];
    size_t size_counts[HWPICK_MAX_DIMS];
    struct hwpick__arena arena;
};

/* For a context whose app is "app". Sets the environment to suit. Release its arena. */
void random_op_make(struct random_op *op, uint64_t seed);
unsigned random_below(struct random_op *op, size_t count);

/* Imports timings for some variants, in place of any that they had. */
void random_op_import(struct random_op *op, hwpick_op *into);
/* What was imported for that size, or for the edge that it lies beyond. 0 between two sizes. */
double random_op_time_ns(const struct random_op *op, unsigned variant, const uint64_t *dims);

/* Every combination of `sizes` in turn. False past the last. */
bool random_op_point(const struct random_op *op, size_t index, uint64_t dims[HWPICK_MAX_DIMS]);

#endif
