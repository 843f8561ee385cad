/* A calibration as one session for each kind of core, if the operation routes by kind, and else as
 * a single one. The kinds share the budget. These calls take the context's mutex themselves. */
#ifndef HWPICK_CALIBRATE_PASSES_H
#define HWPICK_CALIBRATE_PASSES_H

#include "calibrate/session.h"

/* `plan` is a session that has been initialised and is never run. */
hwpick_status hwpick__passes_needed(hwpick_op *op, const struct hwpick__session *plan, bool *out);

/* Measures and commits. A start-up leaves out the kinds that lack nothing. */
hwpick_status hwpick__passes_run(hwpick_op *op, const struct hwpick__session *plan);

#endif
