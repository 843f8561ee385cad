/* Operations that route by core kind. Their rules and measurements are resolved for one kind at a
 * time, the one in focus, so that the ladder and the model need know nothing of kinds. The caller
 * holds the context's mutex. */
#ifndef HWPICK_ROUTE_KIND_H
#define HWPICK_ROUTE_KIND_H

#include "route/op.h"

static inline bool hwpick__op_by_core(const hwpick_op *op)
{
    return op->declaration.flags & HWPICK_OP_BY_CORE;
}

/* After parsing: refuses a `needs` or `valid` that names the core, and notes a `when` that does. */
hwpick_status hwpick__op_init_kinds(hwpick_op *op);

/* The kinds that need a ladder, and how many: HWPICK_CORE_AUTO alone if it is not by core. */
size_t hwpick__op_kinds(const hwpick_op *op, hwpick_core_order kinds[2]);
/* Does nothing to an operation that is not by core. */
void hwpick__op_focus(hwpick_op *op, hwpick_core_order kind);
/* A view of the context's store in which the facts are those of the kind in focus. */
struct hwpick__store hwpick__op_store(const hwpick_op *op);

#endif
