/* A condition on a call with the machine's facts filled in. It never changes and needs no lock. */
#ifndef HWPICK_EXPR_GUARD_H
#define HWPICK_EXPR_GUARD_H

#include "expr/test.h"

/* A guard is compiled to these, and holds if they lead to hwpick__guard's `end`. */
struct hwpick__branch {
    struct hwpick__test test;
    const struct hwpick__branch *yes, *no; /* NULL: the guard does not hold. */
    /* A range or low bits, in one form for picks: (value & mask) - low <= span. */
    uint64_t mask, low, span;
};

struct hwpick__guard {
    /* The terms that only bound a dimension or list its categories come before `rest`. */
    const struct hwpick__branch *first, *rest, *end;
    const struct hwpick__expr *whole, *whole_rest; /* What `first` and `rest` were compiled from. */
    const struct hwpick__fact_read *facts;
};

/* Parses `text` over the dimensions and `facts`, and reads those facts now. The result lives in
 * `arena`, and points into `dims`. `facts` may be NULL. The error message starts with the column.
 */
hwpick_status hwpick__guard_create(struct hwpick__arena *arena, const char *text,
                                   const struct hwpick__dims *dims,
                                   const struct hwpick__scope *facts,
                                   const struct hwpick__guard **out);

/* The same for what hwpick__expr_parse_call() gave, which must outlive the result. */
hwpick_status hwpick__guard_bind(struct hwpick__arena *arena, const struct hwpick__expr *expr,
                                 const struct hwpick__scope *facts,
                                 const struct hwpick__guard **out);
/* Whether binding it to `facts` now would give the same. */
bool hwpick__guard_is_current(const struct hwpick__guard *guard, const struct hwpick__scope *facts);

/* NULL always holds. Unknown does not, and nor does a guard that names a dimension whose value is
 * NaN or no category. */
bool hwpick__guard_holds(const struct hwpick__guard *guard, const uint64_t *call);

/* Whether it neither holds nor is false. Takes NULL. */
bool hwpick__guard_is_unknown(const struct hwpick__guard *guard, const uint64_t *call);

/* Bit i: the i-th of its outermost `&&` terms does not hold. Only the first 64 have a bit. */
uint64_t hwpick__guard_missed_terms(const struct hwpick__guard *guard, const uint64_t *call);
/* A guard of the terms whose bit is not in `dropped`, or NULL if none is left. */
hwpick_status hwpick__guard_drop_terms(struct hwpick__arena *arena,
                                       const struct hwpick__guard *guard, uint64_t dropped,
                                       const struct hwpick__guard **out);
/* Bit i: it names dimension i. */
uint32_t hwpick__guard_dims(const struct hwpick__guard *guard);

/* For searching out a call that it holds for: how many of its outermost `&&` terms do not hold, */
unsigned hwpick__guard_misses(const struct hwpick__guard *guard, const uint64_t *call);
/* and the first `room` of the numbers in it. Returns how many it gave. Both take NULL. */
size_t hwpick__guard_numbers(const struct hwpick__guard *guard, double *out, size_t room);

#endif
