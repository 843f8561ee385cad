/* Comparing each variant's answer with the reference's. */
#ifndef HWPICK_CALIBRATE_CHECK_H
#define HWPICK_CALIBRATE_CHECK_H

#include "calibrate/search.h"
#include "calibrate/trial.h"

/* check.c */
/* Calls `variant` on the prepared input, and says whether it ran and agreed. The first variant
 * called on an input is the baseline for the others; if that is not the reference, the reference
 * settles any dispute. */
bool hwpick__check_variant(struct hwpick__session *session, unsigned variant,
                           struct hwpick__timed *timed);
/* Ends the session if the reference has given nothing to compare. */
void hwpick__check_for_answers(struct hwpick__session *session);

/* edges.c */
enum { HWPICK__CHECKS_DONE = 1 << 16 };
/* Goes on through the short and odd sizes, where vector code goes wrong, for that share of what is
 * left of the budget. */
void hwpick__check_short_calls(struct hwpick__session *session, double share);
/* Goes on through the powers of two and their neighbours, where counters and blocks go wrong, as
 * far as `allowance_ns` pays for. `plan` is NULL while nothing has been timed. */
void hwpick__check_round_calls(struct hwpick__session *session, struct hwpick__plan *plan,
                               double allowance_ns);

/* Narrows a box to where no such check is still to come. False if none is. */
bool hwpick__leave_out_gaps(const struct hwpick__session *session, struct hwpick__box *box);

/* input.c: a `run` that changes its input, in a workload with no `reset`. */
/* Keeps an answer from before any variant has seen a larger input, */
void hwpick__input_remember(struct hwpick__session *session);
/* and then ends the session, or has it prepare before each call. True if the checks so far were in
 * vain. */
bool hwpick__input_watch(struct hwpick__session *session);

#endif
