/* Four ways to sort, of which the fastest depends on the keys as much as on their number. */
#ifndef SORT_SORTS_H
#define SORT_SORTS_H

#include <hwpick.h>

/* `spare` has room for `n` keys. */
typedef void sort_fn(uint32_t *keys, size_t n, uint32_t *spare);

extern const struct hwpick_op_params sort_op_params;
extern sort_fn *const sorts[]; /* By variant. */

/* The hot path, and all that learning needs. */
static inline void sort_and_learn(hwpick_op *op, uint32_t *keys, size_t n, uint32_t *spare)
{
    struct hwpick_call call;
    uint64_t size = n;
    sorts[hwpick_begin(op, &size, 1, NULL, &call)](keys, n, spare);
    hwpick_end(&call);
}

#endif
