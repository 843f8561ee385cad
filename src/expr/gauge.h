/* A test that compares some quantity with a constant, as `n * m >= 605` does. */
#ifndef HWPICK_EXPR_GAUGE_H
#define HWPICK_EXPR_GAUGE_H

#include "expr/test.h"

/* Inclusive, and empty if `low` is the greater. */
struct hwpick__gamut {
    double low, high;
};

struct hwpick__yardstick {
    const struct hwpick__expr
        *quantity;    /* NULL: the product of `factors`, which is always known. */
    uint32_t factors; /* The sizes that it is the product of, if it is one. */
    /* It holds if the quantity is known and `within` this, or with `is_outside`, if it is not. */
    struct hwpick__gamut within;
    bool is_outside;
    double below, above; /* The nearest values that are not within. */
};

/* False if it is no such test. A range is taken for its upper limit. */
bool hwpick__gauge_read(const struct hwpick__test *test, const struct hwpick__dims *dims,
                        struct hwpick__yardstick *out);

/* Whether it only joins comparisons of one quantity with constants. */
bool hwpick__expr_has_one_gauge(const struct hwpick__expr *expr);

/* The values that its quantity can have on the calls between two corners. Returns whether it is
 * sure to be known on all of them. */
bool hwpick__gauge_extent(const struct hwpick__yardstick *gauge, const uint64_t *min,
                          const uint64_t *max, struct hwpick__gamut *out);

/* Narrows an extent of `gauge`'s quantity by the answer to `known`, whose own is not unknown. */
void hwpick__gauge_narrow(const struct hwpick__yardstick *gauge,
                          const struct hwpick__yardstick *known, bool holds, const uint64_t *min,
                          const uint64_t *max, struct hwpick__gamut *extent);

/* Moves the corners in by what an answer says of its factors, and sets `*moved` if it does. False
 * if no call is left. */
bool hwpick__gauge_narrow_box(const struct hwpick__yardstick *known, bool holds, uint64_t *min,
                              uint64_t *max, bool *moved);

#endif
