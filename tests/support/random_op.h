/* Random operations, with their environment and timings. Each is also kept in a form that a test
 * can evaluate without the library. */
#ifndef HWPICK_TESTS_RANDOM_OP_H
#define HWPICK_TESTS_RANDOM_OP_H

#include "support/test.h"

#include "base/alloc.h"

enum { RANDOM_VARIANTS = 12, RANDOM_ENTRIES = 4, RANDOM_SWITCHES = 2, RANDOM_SIZES = 64 };
enum { RANDOM_DIMS = 4, RANDOM_CATEGORIES = 3, RANDOM_LAYOUTS = 8 };

/* What a comparison compares. */
enum form {
    FORM_SIZE,      /* dim, with bound */
    FORM_REAL,      /* dim, with bound / 4.0 */
    FORM_CATEGORY,  /* dim, with the category of index bound */
    FORM_REMAINDER, /* dim % other, with bound */
    FORM_PAIR,      /* dim, with the dimension other */
    FORM_PRODUCT    /* dim times the dimension other, with bound */
};

struct rule {
    const char *symbol; /* "&&", "||", "!", a comparison, or NULL for something unknown. */
    const struct rule *left;
    const struct rule *right;
    enum form form;
    size_t dim, other;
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
    const char *dim_names; /* A letter each: 't' is a category, 'r' a real, and any other a size. */
    bool is_boxed;         /* Its conditions only compare a dimension with a constant. */
    bool has_product;
    struct hwpick_variant variants[RANDOM_VARIANTS];
    bool needs_hold[RANDOM_VARIANTS];
    const struct rule *rules[RANDOM_VARIANTS], *valid[RANDOM_VARIANTS];
    unsigned hint; /* Here and below, HWPICK_NO_VARIANT is none. */

    /* The operation's own variable, then HWPICK_DISPATCH. */
    struct override_entry overrides[2][RANDOM_ENTRIES];
    size_t override_counts[2];
    struct hwpick_switch switches[RANDOM_SWITCHES];
    unsigned switched_to[RANDOM_SWITCHES];

    bool timed[RANDOM_VARIANTS];
    double fixed_ns[RANDOM_VARIANTS];
    double each_ns[RANDOM_VARIANTS][RANDOM_DIMS];

    /* In each dimension: both ends, every bound with its neighbours, the values timed, and a NaN or
     * no category. */
    uint64_t sizes[RANDOM_DIMS][RANDOM_SIZES];
    size_t size_counts[RANDOM_DIMS];
    struct hwpick__arena arena;
};

/* For a context whose app is "app". Sets the environment to suit. Release its arena. */
void random_op_make(struct random_op *op, uint64_t seed);
unsigned random_below(struct random_op *op, size_t count);

/* Whether it holds, as docs/expressions.md has it. */
bool random_rule_holds(const struct random_op *op, const struct rule *rule, const uint64_t *dims);
bool random_op_is_valid(const struct random_op *op, unsigned variant, const uint64_t *dims);
/* Bit i: dimension i is a NaN or no category. */
unsigned random_op_strays(const struct random_op *op, const uint64_t *dims);

/* Imports timings for some variants, in place of any that they had. */
void random_op_import(struct random_op *op, hwpick_op *into);
/* The calls that it times, in turn. False past the last. */
bool random_op_timed_call(const struct random_op *op, size_t index, uint64_t *dims);
/* What was imported for that call. 0 if it was not timed. */
double random_op_time_ns(const struct random_op *op, unsigned variant, const uint64_t *dims);

/* Of the combinations of `sizes`. */
size_t random_op_point_count(const struct random_op *op);
void random_op_point(const struct random_op *op, size_t index, uint64_t dims[HWPICK_MAX_DIMS]);

#endif
