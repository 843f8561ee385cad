/* New timings and verdicts of an operation, on their way to the store. The caller holds the
 * context's mutex. */
#ifndef HWPICK_CALIBRATE_SERIES_H
#define HWPICK_CALIBRATE_SERIES_H

#include "route/op.h"

/* An empty series for one variant, with the conditions that hold now. NULL: out of memory. */
struct hwpick__series *hwpick__op_new_series(const hwpick_op *op, size_t variant);
/* A verdict. A NULL `reason` lifts a rejection. */
struct hwpick__series *hwpick__op_new_verdict(const hwpick_op *op, size_t variant,
                                              const char *reason);
/* One that starts as this build's is now. */
struct hwpick__series *hwpick__op_amend_verdict(const hwpick_op *op, size_t variant);
/* Its texts are copied to `arena`, in which a failure shows. */
struct hwpick__fault hwpick__fault_copy(struct hwpick__arena *arena, struct hwpick__fault fault);
/* Stores a list of those as this build's, and routes by it. Takes the list over, whatever the
 * result. */
hwpick_status hwpick__op_commit(hwpick_op *op, struct hwpick__series *list);
/* The same, for timings that name no build. */
hwpick_status hwpick__op_commit_imported(hwpick_op *op, struct hwpick__series *list);

#endif
