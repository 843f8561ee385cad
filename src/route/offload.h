/* Questions about an operation that has GPU variants. The caller holds the context's mutex. */
#ifndef HWPICK_ROUTE_OFFLOAD_H
#define HWPICK_ROUTE_OFFLOAD_H

#include "route/op.h"

/* Sets `offload` and `offload_from` in an explanation that has its variant, source and evidence,
 * and appends the words. Does nothing for an operation with no GPU variant. */
hwpick_status hwpick__offload_explain(const hwpick_op *op, const struct hwpick__shelf *shelf,
                                      const uint64_t *dims, const bool *allowed,
                                      struct hwpick_explanation *out, struct hwpick__buffer *words);

/* As hwpick_offload_possible(). */
hwpick_status hwpick__offload_possible(hwpick_op *op, const uint64_t *dims, bool *out);

#endif
