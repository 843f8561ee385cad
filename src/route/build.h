/* Which build an operation takes itself to be. It looks at the loaded modules when it first meets a
 * record that names a build, and again only to calibrate or to store, so that a library that is
 * loaded in between changes no route. The caller holds the context's mutex. */
#ifndef HWPICK_ROUTE_BUILD_H
#define HWPICK_ROUTE_BUILD_H

#include "route/op.h"

/* Looks if it must, before the store is matched. */
hwpick_status hwpick__op_know_build(hwpick_op *op);

/* Before a calibration: the module that holds `run` is part of the operation's code from now on.
 * Once others are distrusted, other builds' timings route nothing. Refreshes the routes if they
 * change. */
hwpick_status hwpick__op_adopt_build(hwpick_op *op, uintptr_t run, bool distrust_others);

/* The build to store under: hex digits, at most 16 for each of HWPICK__MAX_MODULES. NULL in a
 * context for any build. Valid while the mutex is held and the store does not change. */
hwpick_status hwpick__op_build_text(hwpick_op *op, const char **out);

/* Whether such a text, from any process, is of this build. NULL is of any. False if memory runs
 * out. */
bool hwpick__op_is_build(hwpick_op *op, const char *text);

#endif
