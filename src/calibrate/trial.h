/* Calling the workload. Each function returns false if the session must stop, the budget is spent
 * or the variant has dropped out or is not valid for the call. */
#ifndef HWPICK_CALIBRATE_TRIAL_H
#define HWPICK_CALIBRATE_TRIAL_H

#include "calibrate/session.h"

/* Has the workload make its input for `dims`, unless it holds that already. */
bool hwpick__trial_prepare(struct hwpick__session *session, const uint64_t *dims);

struct hwpick__timed {
    double ns;      /* One call's cost. */
    double call_ns; /* What it took on the clock, with its reset. */
};

/* One call on poisoned output, whose answer is left in `answer`. */
bool hwpick__trial_answer(struct hwpick__session *session, unsigned variant,
                          struct hwpick__answer *answer, struct hwpick__timed *timed);

/* One sample, from as many calls as suit a variant whose call takes about timed->call_ns. */
bool hwpick__trial_sample(struct hwpick__session *session, unsigned variant,
                          struct hwpick__timed *timed);

/* Takes a variant out for a fault at the prepared size. The reference's fault ends the session. */
void hwpick__trial_reject(struct hwpick__session *session, unsigned variant, const char *fault,
                          const char *detail);

#endif
