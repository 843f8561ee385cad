/* Argument checks for the public calls on an operation. They need no lock. */
#ifndef HWPICK_ROUTE_CONTROL_H
#define HWPICK_ROUTE_CONTROL_H

#include "route/op.h"

/* Also refuses a NULL `op`. */
hwpick_status hwpick__op_check_variant(const hwpick_op *op, uint64_t variant);
/* The same, and refuses the first variant. */
hwpick_status hwpick__op_check_removable(const hwpick_op *op, size_t variant);

#endif
