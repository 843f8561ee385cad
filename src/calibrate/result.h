/* What a calibration leaves in the store. */
#ifndef HWPICK_CALIBRATE_RESULT_H
#define HWPICK_CALIBRATE_RESULT_H

#include "calibrate/session.h"

/* The caller holds the context's mutex. */
hwpick_status hwpick__session_commit(const struct hwpick__session *session, hwpick_op *op);

#endif
