/* What live calls teach, as a pure function of the calls and times that it is told. It reads no
 * clock and takes no lock, so the same calls and times give the same trials and routes. */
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
    uint64_t lost_ns;       /* What its trials took beyond the routes' variants. */
};

struct hwpick__learner;

/* `dims` must outlive it. NULL: out of memory. */
struct hwpick__learner *hwpick__learner_create(const struct hwpick__dims *dims,
                                               size_t variant_count);
void hwpick__learner_destroy(struct hwpick__learner *learner);

/* A learner that knows only this one's tallies, which is destroyed. NULL: out of memory. */
struct hwpick__learner *hwpick__learner_renew(struct hwpick__learner *learner);

struct hwpick__learner_terms {
    double trial_share;
    double clock_ns;   /* What reading the clock takes. Finer differences cannot be told. */
    double nesting;    /* How often, at least 1, the same moment is counted in calls' times. */
    size_t most_bytes; /* For the calls that it remembers. */
};

void hwpick__learner_set_terms(struct hwpick__learner *learner,
                               const struct hwpick__learner_terms *terms);

/* Stored knowledge. These give false for lack of memory. */

/* A point of an earlier run. */
bool hwpick__learner_seed(struct hwpick__learner *learner, size_t variant,
                          const struct hwpick__point *point);
/* A point of a calibration or an import, which may have had other data. It only guides trials. */
bool hwpick__learner_advise(struct hwpick__learner *learner, size_t variant,
                            const struct hwpick__point *point);
/* What the variant's first call in a process takes beyond the others, and its earlier runs. */
void hwpick__learner_recall(struct hwpick__learner *learner, size_t variant, double setup_ns,
                            const struct hwpick__live_tally *earlier);
/* After the earlier runs' points and tallies. They are doubtful if another build took them. */
void hwpick__learner_resume(struct hwpick__learner *learner, bool is_doubtful);

/* After those too: a run makes this many calls, or 0 if that is unknown. A variant whose set-up
 * they do not repay is left out of the routes until this run has lasted long enough. */
void hwpick__learner_expect(struct hwpick__learner *learner, double calls);

/* A call */

/* What the ladder says of a call. */
struct hwpick__offer {
    uint64_t open[HWPICK_MAX_VARIANTS / 64]; /* The variants that may run, with the next two. */
    /* The same for calls to which the rules and `valid` give the same variants. Never 0. */
    uint16_t guise;
    uint8_t pick;
    uint8_t unlearnt; /* The pick, if nothing had been learnt. */
    uint8_t ruled;    /* The pick of the hint and the rules. */
};

/* What to do with a call, and what the learner needs back when it has ended. */
struct hwpick__errand {
    struct hwpick__offer offer;
    float weight;   /* How many calls this one stands for. */
    float stake_ns; /* What a trial has been charged in advance. */
    uint8_t variant;
    bool is_timed;
    bool is_trial;
};

enum hwpick__leave {
    HWPICK__MAY_TIME = 1 << 0,
    HWPICK__MAY_DEPART = 1 << 1, /* From the pick. */
    HWPICK__MAY_THINK = 1 << 2   /* About this call. Otherwise a look is a few lookups. */
};

/* Takes `offer` and `weight`, and fills in the rest. */
void hwpick__learner_look(struct hwpick__learner *learner, const uint64_t *call, unsigned leave,
                          struct hwpick__errand *errand);
/* For a timed errand. One that never comes back does no harm. */
void hwpick__learner_observe(struct hwpick__learner *learner, const uint64_t *call,
                             const struct hwpick__errand *errand, double time_ns);

/* Which calls to look at, for looking to cost next to nothing. One in `period` gets a glance, and
 * is then looked at with a chance of `least` plus 2 to the power of a plane over its sizes'
 * octaves. */
struct hwpick__odds {
    double period;
    float least;
    float origin, slopes[HWPICK_MAX_DIMS];
};

void hwpick__learner_odds(const struct hwpick__learner *learner, struct hwpick__odds *out);

/* Routes. A live tree has no `order`, and a call that no variant of its leaf can serve is left to
 * the rungs below. It has no forks if nothing was learnt. */

/* Does a bounded amount of the work that is due and that the calls have paid for, or with
 * `is_free`, that is due. False if there was none. */
bool hwpick__learner_step(struct hwpick__learner *learner, bool is_free);
/* Moves out the tree that the steps have grown, if they have finished one. */
bool hwpick__learner_take_tree(struct hwpick__learner *learner, struct hwpick__tree *out);

/* Grows routes on all that it knows, at once. The same seeds in the same order give the same tree.
 * On failure `out` is empty. */
hwpick_status hwpick__learner_settle(struct hwpick__learner *learner, struct hwpick__tree *out);

/* What it knows */

/* Whether the calls have paid for more work. */
bool hwpick__learner_has_time(const struct hwpick__learner *learner);
/* Of this run's calls. */
double hwpick__learner_time_ns(const struct hwpick__learner *learner);
struct hwpick__live_tally hwpick__learner_tally(const struct hwpick__learner *learner,
                                                size_t variant, bool with_earlier);

/* What a variant's first calls in a process take beyond the others. */
double hwpick__learner_setup_ns(const struct hwpick__learner *learner, size_t variant);
/* Whether its routes use just the set-ups that a new run of this many calls would repay. */
bool hwpick__learner_suits(const struct hwpick__learner *learner, double calls);

/* Each variant's time in nanoseconds on a call, or a negative number. `tied` is set for those that
 * cannot be told from the offer's pick. False: out of memory. */
bool hwpick__learner_estimate(struct hwpick__learner *learner, const uint64_t *call,
                              const struct hwpick__offer *offer, double *times_ns, bool *tied);
/* How many timed calls lie in the same leaf of `tree` as this one. */
uint64_t hwpick__learner_count(const struct hwpick__learner *learner,
                               const struct hwpick__tree *tree, const uint64_t *call);

typedef bool hwpick__point_fn(void *user, size_t variant, const struct hwpick__point *point);

/* Gives `take` the points of the calls that matter most, a call at a time and the weightiest first.
 * False if that gives false, or memory runs out. */
bool hwpick__learner_summarise(const struct hwpick__learner *learner, hwpick__point_fn *take,
                               void *user);

#endif
