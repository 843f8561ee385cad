/* One calibration in progress. It runs without the context's mutex, and reads only those parts of
 * the operation that never change. */
#ifndef HWPICK_CALIBRATE_SESSION_H
#define HWPICK_CALIBRATE_SESSION_H

#include "calibrate/space.h"
#include "calibrate/turn.h"
#include "route/op.h"

#include <hwpick/calibrate.h>

enum { HWPICK__MAX_SAMPLES = 15, HWPICK__MAX_SITES = 4096 };

struct hwpick__timer {
    uint64_t (*now_ns)(void *user);
    void (*sleep_ns)(void *user, uint64_t duration_ns);
    void *user;
};

/* One variant at one call. */
struct hwpick__cell {
    float samples[HWPICK__MAX_SAMPLES]; /* Logarithms of nanoseconds a call. */
    unsigned count;                     /* 0: not measured. */
    unsigned kept;                      /* Those that did not stall. */
    double log_ns;
    double spread;
    double call_ns; /* What a call takes from the budget, whatever it reports. */
    bool dubious;   /* Its one sample is far slower than expected. */
};

/* One call that is timed. */
struct hwpick__site {
    uint64_t call[HWPICK_MAX_DIMS];
    const float *places;
    double prepare_ns;
    bool counts; /* Its timings are fit to route by. */
    struct hwpick__cell cells[];
};

struct hwpick__contestant {
    bool entered;
    bool running; /* Entered, and neither rejected nor unable to start. */
    bool started;
    bool unstartable;
    bool reports_time;
    const char *rejection;
    const struct hwpick__guard *valid;
    struct hwpick__cell latest;
    double setup_ns;
    double first_call_ns; /* 0: not called yet. */
};

/* What one checked call answered. */
struct hwpick__answer {
    struct hwpick_trial trial;
    unsigned char *block;
    size_t capacity;
};

struct hwpick__session {
    const hwpick_op *op;
    const struct hwpick__log *log;
    struct hwpick__timer timer;
    struct hwpick_workload workload;
    struct hwpick__space space;
    struct hwpick_calibrate_params params;
    struct hwpick__turn_held *turn; /* Set by whoever took it, or NULL. */
    uint64_t spent_ns;              /* Of the budget, on waiting or kept for saving. */
    unsigned variant_count;
    struct hwpick__contestant *contestants;
    bool has_guards; /* Some contestant has a `valid`. */

    hwpick_status status; /* Anything but HWPICK_OK ends the session. */
    hwpick_stage stage;
    uint64_t start_ns;
    double sample_ns; /* How long a batch of calls should last. */
    double warm_ns;   /* Calls shorter than this are warmed up before each sample. */
    double clock_ns;  /* What reading the clock adds to a timing. */

    struct hwpick_trial prepared; /* The input that the workload now holds. */
    bool is_prepared;
    unsigned char poison;
    /* The baseline that others are compared with, the latest answer, and a spare. */
    struct hwpick__answer answers[3];
    bool has_baseline;
    bool agreed[HWPICK_MAX_VARIANTS]; /* With the current baseline. */
    bool has_answered;                /* Some call has given something to compare. */
    bool expects_output, has_written; /* Of the reference. */

    struct hwpick__site **sites;
    size_t site_count, site_capacity;
    size_t sample_count;
    double reached[HWPICK_MAX_DIMS]; /* The furthest place of any site. */
    double climbed;                  /* How far the climb has come, from 0 to 1. */
    size_t climb_steps;
    struct hwpick__model *model;
    size_t fitted_samples, fitted_sites;
    size_t settled_sites; /* When the model last chose its settings. */
    double thinking_ns;   /* What the latest fit took, with the choices that were made by it. */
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

/* Settles which variants take part, and on which calls. The caller holds the mutex. */
hwpick_status hwpick__session_enter(struct hwpick__session *session);
/* Leaves its result in session->status. */
void hwpick__session_run(struct hwpick__session *session);

uint64_t hwpick__session_now(const struct hwpick__session *session);
double hwpick__session_left_ns(const struct hwpick__session *session);
/* Reports progress, and says whether `variant` may be called: there is time, and no reason to
 * stop. */
bool hwpick__session_proceed(struct hwpick__session *session, unsigned variant);

#endif
