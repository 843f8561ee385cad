/* What a calibration leaves in the store, and whether the store needs one. The caller holds the
 * context's mutex. */
#ifndef HWPICK_CALIBRATE_RESULT_H
#define HWPICK_CALIBRATE_RESULT_H

#include "calibrate/session.h"

/* Whether a calibration with this budget would add something that routing lacks. */
bool hwpick__calibration_needed(const hwpick_op *op, uint64_t budget_ns);

/* Whether the variant went untimed because its `valid` held for no call of that workload. */
bool hwpick__was_out_of_reach(const hwpick_op *op, size_t variant);

/* With `keep_better`, sound timings from a larger budget or an import stay as they are. */
hwpick_status hwpick__session_commit(const struct hwpick__session *session, hwpick_op *op,
                                     bool keep_better);

#endif
