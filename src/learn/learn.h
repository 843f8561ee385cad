/* What live calls teach, as a pure function of the calls and times that it is told. */
#ifndef HWPICK_LEARN_LEARN_H
#define HWPICK_LEARN_LEARN_H

#include "model/model.h"

/* What a profile keeps of an operation's live calls, at most. */
enum { HWPICK__MOST_SAVED_CALLS = 1024 };

/* One variant's share of the live calls. */
struct hwpick__live_tally {
    uint64_t calls, timed_calls, trials;
    uint64_t time_ns;
    uint64_t rules_time_ns; /* What those calls would have taken by the hint and the rules. */
    uint64_t lost_ns;       /* What its trials lost. */
};

struct hwpick__learner;

/* `dims` must outlive it. NULL: out of memory. */
struct hwpick__learner *hwpick__learner_create(const struct hwpick__dims *dims,
                                               size_t variant_count);
void hwpick__learner_destroy(struct hwpick__learner *learner);

/* Gives it a stored point. False: out of memory. */
bool hwpick__learner_seed(struct hwpick__learner *learner, size_t variant,
                          const struct hwpick__point *point);

/* Grows routes on all that it knows, at once. The same seeds in the same order give the same tree.
 * It has no `order`, and a call that no variant of its leaf can serve is left to the rungs below.
 * It has no forks if nothing was learnt. On failure `out` is empty. */
hwpick_status hwpick__learner_settle(struct hwpick__learner *learner, struct hwpick__tree *out);

#endif
