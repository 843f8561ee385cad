/* One question about a call. Guards are made of them, and a tree's forks can be put as them. */
#ifndef HWPICK_EXPR_TEST_H
#define HWPICK_EXPR_TEST_H

#include "expr/expr.h"

enum hwpick__test_kind {
    HWPICK__TEST_RANGE,     /* A size or a real is from `low` to `high`. */
    HWPICK__TEST_LOW_BITS,  /* As the next, with a `divisor` that is a power of two. */
    HWPICK__TEST_REMAINDER, /* A size leaves `remainder` when divided by `divisor`. */
    HWPICK__TEST_AMONG,     /* A category is in `set`. */
    HWPICK__TEST_ORDER,     /* A size is at most the `other`. */
    HWPICK__TEST_PRODUCT,   /* A size times the `other` is at most `limit`. */
    HWPICK__TEST_RATIO,     /* A size is at most `limit` times the `other`. */
    HWPICK__TEST_EXPR       /* `expr` is known, and its truth is `truth`. */
};

enum { HWPICK__SET_WORDS = HWPICK_MAX_CATEGORIES / 64 };

/* What hwpick_real() gives for the infinities. Beyond them lies NaN. */
#define HWPICK__LEAST_REAL UINT64_C(0x0010000000000000)
#define HWPICK__MOST_REAL UINT64_C(0xfff0000000000000)

struct hwpick__branch;

struct hwpick__test {
    uint8_t kind;
    uint8_t dim;
    uint8_t other;
    bool truth;
    union {
        uint64_t set[HWPICK__SET_WORDS];
        struct {
            uint64_t low, high;
        };
        struct {
            uint64_t divisor, remainder;
        };
        double limit;
        struct {
            const struct hwpick__expr *expr;
            /* If it stands for several branches of a guard: it holds if they lead to `end`. */
            const struct hwpick__branch *from, *end;
        };
    };
};

static inline bool hwpick__has_category(const uint64_t *set, uint64_t index)
{
    return index < HWPICK_MAX_CATEGORIES && set[index / 64] >> index % 64 & 1;
}

bool hwpick__test_holds(const struct hwpick__test *test, const uint64_t *call);

/* Bit i: it consults dimension i. */
uint32_t hwpick__test_dims(const struct hwpick__test *test);

/* Either may be NULL. */
bool hwpick__exprs_equal(const struct hwpick__expr *a, const struct hwpick__expr *b);
bool hwpick__tests_equal(const struct hwpick__test *a, const struct hwpick__test *b);

enum hwpick__wording {
    HWPICK__WORD_FAILS = 1 << 0,   /* Say that it does not hold. */
    HWPICK__WORD_AS_TERM = 1 << 1, /* Fit to stand beside `&&`. */
    HWPICK__WORD_LOOSELY = 1 << 2  /* For a person, who does not care what overflows. */
};

/* Appends it as an expression. A range must start at its dimension's least value. Neither a test
 * nor its failure, so worded, holds where the test is unknown. */
void hwpick__test_write(const struct hwpick__test *test, const struct hwpick__dims *dims,
                        unsigned wording, struct hwpick__buffer *out);

#endif
