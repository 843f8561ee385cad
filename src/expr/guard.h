/* A condition on a call with the machine's facts filled in. It never changes and needs no lock. */
#ifndef HWPICK_EXPR_GUARD_H
#define HWPICK_EXPR_GUARD_H

#include "expr/expr.h"

struct hwpick__guard;

/* Parses `text` over the dimensions and `facts`, and reads those facts now. The result lives in
 * `arena`. The error message starts with the column. */
hwpick_status hwpick__guard_create(struct hwpick__arena *arena, const char *text,
                                   const struct hwpick__dims *dims,
                                   const struct hwpick__scope *facts,
                                   const struct hwpick__guard **out);

/* NULL always holds. Unknown does not, and nor does a guard that names a dimension whose value is
 * NaN or no category. */
bool hwpick__guard_holds(const struct hwpick__guard *guard, const uint64_t *call);

/* For searching out a call that it holds for: how many of its outermost `&&` terms do not hold, */
unsigned hwpick__guard_misses(const struct hwpick__guard *guard, const uint64_t *call);
/* and the first `room` of the numbers in it. Returns how many it gave. Both take NULL. */
size_t hwpick__guard_numbers(const struct hwpick__guard *guard, double *out, size_t room);

#endif
