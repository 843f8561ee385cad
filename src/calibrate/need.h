/* Whether a start-up should calibrate. The caller holds the context's mutex. A session here need
 * only have been initialised, and `budget_ns` is what it would have on this kind of core. */
#ifndef HWPICK_CALIBRATE_NEED_H
#define HWPICK_CALIBRATE_NEED_H

#include "calibrate/session.h"

/* For timings, or to try a variant again. */
bool hwpick__calibration_needed(const struct hwpick__session *session, uint64_t budget_ns);
bool hwpick__lacks_timings(const struct hwpick__session *session, size_t variant,
                           uint64_t budget_ns);

/* Whether the workload has calls well beyond those that the series was asked for, */
bool hwpick__asks_for_more(const struct hwpick__session *session,
                           const struct hwpick__series *series);
/* and whether the budget is so much larger that it may reach what the series' could not. */
bool hwpick__affords_more(const struct hwpick__series *series, uint64_t budget_ns);

void hwpick__asked_box(const struct hwpick__space *space, struct hwpick__box *out);
/* Of what leaves out calls within the ranges. 0: nothing does. */
uint64_t hwpick__workload_digest(const struct hwpick__session *session);

#endif
