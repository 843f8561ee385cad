/* Calling the workload. Each function returns false if the session must stop, the budget is spent,
 * the variant may not be called there, or it failed. */
#ifndef HWPICK_CALIBRATE_TRIAL_H
#define HWPICK_CALIBRATE_TRIAL_H

#include "calibrate/session.h"

/* Has the workload make its input for `dims`, unless it holds that already. */
bool hwpick__trial_prepare(struct hwpick__session *session, const uint64_t *dims);
/* The same, whatever it holds, and for the given trial->input. */
bool hwpick__trial_prepare_anew(struct hwpick__session *session, const uint64_t *dims,
                                uint64_t input);

/* Before there is a model: what a call of that volume takes if the variant is quadratic. That is
 * then expected of its next call. */
double hwpick__expect_at_worst(struct hwpick__session *session, unsigned variant, double volume);

struct hwpick__timed {
    double ns;      /* One call's cost. */
    double call_ns; /* What it took on the clock, with its reset. */
};

/* One call on poisoned output, whose answer is left in `answer`. */
bool hwpick__trial_answer(struct hwpick__session *session, unsigned variant,
                          struct hwpick__answer *answer, struct hwpick__timed *timed);
bool hwpick__trial_agree(struct hwpick__session *session, const struct hwpick__answer *expected,
                         const struct hwpick__answer *actual);

/* One sample, from as many calls as suit a variant whose call takes about timed->call_ns. It must
 * have answered before. */
bool hwpick__trial_sample(struct hwpick__session *session, unsigned variant,
                          struct hwpick__timed *timed);

#endif
