/* One calibration in progress. It runs without the context's mutex, and reads only those parts of
 * the operation that never change. */
#ifndef HWPICK_CALIBRATE_SESSION_H
#define HWPICK_CALIBRATE_SESSION_H

#include "calibrate/budget.h"
#include "calibrate/space.h"
#include "calibrate/turn.h"
#include "profile/box.h"
#include "route/op.h"

#include <hwpick/calibrate.h>

enum { HWPICK__MAX_SAMPLES = 15, HWPICK__MAX_SITES = 4096 };
/* No more start-ups than this work on one calibration, or try a failing variant on one day. */
enum { HWPICK__MOST_STARTS = 8 };

/* One variant at one call. */
struct hwpick__site_cell {
    float samples[HWPICK__MAX_SAMPLES]; /* Logarithms of nanoseconds a call. */
    unsigned count;                     /* 0: not measured. */
    unsigned kept;                      /* Those that did not stall. */
    double log_ns;
    double spread;
    double call_ns; /* What a call takes from the budget, whatever it reports. */
    bool dubious;   /* Its one sample is far slower than expected. */
    bool inherited; /* From an earlier calibration, and not run in this one. */
};

/* One call that is timed. */
struct hwpick__site {
    uint64_t call[HWPICK_MAX_DIMS];
    const float *places;
    double volume;
    double prepare_ns;
    bool counts; /* Its timings are fit to route by. */
    struct hwpick__site_cell cells[];
};

/* A variant's dearest call, and the power by which its time may grow from there. */
struct hwpick__summit {
    const struct hwpick__site *site; /* NULL: it has too few. */
    double power;
};

struct hwpick__contestant {
    bool entered;
    bool running; /* Entered, and neither rejected nor unable to start. */
    bool started, has_run;
    bool unstartable;
    bool reports_time;
    const struct hwpick__guard *valid, *when;
    struct hwpick__site_cell latest;
    double setup_ns;
    double first_call_ns;              /* 0: not called yet. */
    double expected_ns;                /* Of its next call, by which a pause is told. */
    double largest_volume, largest_ns; /* Of the calls that it has answered. */
    struct hwpick__box checked, survived;
    bool was_checked_before; /* By the calibration that this one resumes. */
    uint64_t checked_bulk;
    double too_slow_from; /* The volume of a call that outlasted the budget, plus 1. 0: none has. */
    unsigned batches;
    struct hwpick__summit summits[2]; /* Among all its calls, and among the round ones. */

    /* What has gone wrong in this calibration. */
    const char *rejection, *failure;
    uint64_t wrong_call[HWPICK_MAX_DIMS], wrong_input;
    bool suspects_reference;
    unsigned retries, failures;
    double failing_ns;

    /* The stored verdict, less what this calibration has disproved. */
    struct hwpick__fault old;
    const char *old_rejection;
    bool has_verdict, is_foreign;
    bool is_barred; /* It has killed a start-up, and this is one. */
    bool was_retried, has_passed_again;
};

/* What one checked call answered. */
struct hwpick__answer {
    struct hwpick_trial trial;
    uint64_t input; /* Which the workload had prepared. */
    unsigned char *block;
    size_t capacity;
};

enum {
    HWPICK__BASELINE, /* That others are compared with. */
    HWPICK__LATEST,
    HWPICK__SPARE,
    HWPICK__DISSENT, /* The first wrong one on this input. */
    HWPICK__REMEMBERED,
    HWPICK__ANSWERS
};

/* Which variants answered a call, failed on it, or were checked there. */
struct hwpick__attendance {
    uint64_t call[HWPICK_MAX_DIMS];
    uint64_t passed[HWPICK_MAX_VARIANTS / 64], failed[HWPICK_MAX_VARIANTS / 64];
    uint64_t checked[HWPICK_MAX_VARIANTS / 64];
};

static inline bool hwpick__is_variant_set(const uint64_t *bits, unsigned variant)
{
    return bits[variant / 64] >> variant % 64 & 1;
}

static inline void hwpick__set_variant(uint64_t *bits, unsigned variant, bool on)
{
    bits[variant / 64] ^= (uint64_t)(hwpick__is_variant_set(bits, variant) != on) << variant % 64;
}

struct hwpick__session {
    const hwpick_op *op;
    const struct hwpick__log *log;
    struct hwpick__timer timer;
    struct hwpick_workload workload;
    struct hwpick__space space;
    struct hwpick_calibrate_params params;
    struct hwpick__turn_held *turn; /* Set by whoever took it, or NULL. */
    uint64_t spent_ns;              /* Of the budget, on waiting or kept for saving. */
    bool at_start;
    bool follows; /* A session on another kind of core, which has settled the old verdicts. */
    unsigned variant_count;
    unsigned hint;
    struct hwpick__contestant *contestants;
    bool has_guards, has_rules; /* Some contestant has a `valid`, or a `when`. */

    hwpick_status status; /* Anything but HWPICK_OK ends the session. */
    bool is_discredited;  /* The workload is at fault, so that nothing it showed counts. */
    hwpick_stage stage;
    struct hwpick__budget *budget; /* Reading its clock changes it. */
    bool is_judging;               /* A dispute is settled even when the budget is spent. */
    double sample_ns;              /* How long a batch of calls should last. */
    double warm_ns;                /* Calls shorter than this are warmed up before each sample. */
    double clock_ns;               /* What reading the clock adds to a timing. */

    struct hwpick_trial prepared; /* The input that the workload now holds. */
    bool is_prepared;
    unsigned char poison;
    double prepare_ns, prepare_volume; /* Of the latest `prepare`. */
    bool prepares_each_check, prepares_each_sample;
    struct hwpick__answer answers[HWPICK__ANSWERS];
    bool has_baseline, has_dissent, has_remembered;
    unsigned char remembered_poison;
    bool agreed[HWPICK_MAX_VARIANTS];             /* With the current baseline. */
    bool has_answer, expects_output, has_written; /* Of the reference. */
    struct hwpick__attendance *outcomes;
    size_t outcome_count, outcome_capacity;
    uint64_t short_checks, round_checks; /* The next of each kind. */
    bool rechecks;                       /* Calls that were answered already, too. */

    bool resumes;       /* Its first `inherited_sites` are an earlier calibration's. */
    bool is_settled;    /* The stored timings lack nothing, so only the verdicts are at stake. */
    bool has_recovered; /* Some variant can now serve calls that it could not. */
    size_t inherited_sites;
    uint64_t inherited_checks;
    uint64_t starts; /* That have worked on this calibration before. */

    struct hwpick__site **sites;
    size_t site_count, site_capacity;
    size_t sample_count;
    double reached[HWPICK_MAX_DIMS]; /* The furthest place of any site. */
    double climbed;                  /* How far the climb has come, from 0 to 1. */
    bool is_climbing;
    size_t climb_steps;
    struct hwpick__model *model;
    size_t fitted_samples, fitted_sites;
    size_t settled_sites; /* When the model last chose its settings. */
    double open_gain;     /* The mean slowdown that more refining is expected to prevent. */
    /* Over the latest sites: the slowdown that the model feared, and that its choices really had.
     */
    double feared_loss, real_loss;
    double usual_reach; /* The mean distance from a drawn call to the nearest site. */
    bool by_alignment;  /* The model finds that it matters. */
    uint64_t seed;
    uint64_t inputs;  /* Where the input numbers of this round of samples start. */
    double noise_sum; /* Of the differences between successive samples. */
    double noise_count;
    struct hwpick__arena arena;
};

/* Checks the arguments. Release the session whatever the result. */
hwpick_status hwpick__session_init(struct hwpick__session *session, const hwpick_op *op,
                                   const struct hwpick_workload *workload,
                                   const struct hwpick_calibrate_params *params,
                                   const struct hwpick__timer *timer);
void hwpick__session_release(struct hwpick__session *session);

/* Settles which variants take part, on which calls, and what earlier calibrations have left. The
 * caller holds the mutex. */
hwpick_status hwpick__session_enter(struct hwpick__session *session);
/* Leaves its result in session->status. */
void hwpick__session_run(struct hwpick__session *session);

/* Whether more than one variant is running. */
bool hwpick__has_rivals(const struct hwpick__session *session);
double hwpick__session_left_ns(const struct hwpick__session *session);
/* Reports progress, and says whether `variant` may be called: there is time, and no reason to
 * stop. */
bool hwpick__session_proceed(struct hwpick__session *session, unsigned variant);

#endif
