/* Routes as text for a person. */
#ifndef HWPICK_ROUTE_TABLE_H
#define HWPICK_ROUTE_TABLE_H

#include "route/roster.h"

/* Appends the line "decided by: m, k". */
void hwpick__deciding_write(const struct hwpick__dims *dims, uint64_t deciding,
                            struct hwpick__buffer *out);

/* A route's `calls_text`. Failure shows in the arena. */
const char *hwpick__calls_text(struct hwpick__arena *arena, const struct hwpick__dims *dims,
                               const struct hwpick__listed *item);

/* Appends a table of `items`, which are in order and have their `calls_text`. */
void hwpick__table_write(const struct hwpick_op_params *op, const struct hwpick__dims *dims,
                         uint32_t deciding, struct hwpick__listed *const *items, size_t count,
                         struct hwpick__buffer *out);

#endif
