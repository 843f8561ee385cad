/* Checking an operation's variants, and measuring where its rules can be bettered. */
#ifndef HWPICK_CALIBRATE_H
#define HWPICK_CALIBRATE_H

#include "route.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a workload's callback is asked to do, and where it answers. The library owns it. */
struct hwpick_trial {
    void *user; /* The workload's. */
    uint64_t sizes[HWPICK_MAX_DIMS];
    unsigned variant;
    bool checking; /* This call's result and output will be compared with the reference's. */

    /* `run` leaves its answer in either or both of these. They are poisoned before a checked call,
     * so one variant cannot pass on what another left behind. */
    uint64_t result; /* A count, checksum or other scalar. */
    void *output;    /* The library's buffer, aligned to 64 bytes. Writing past it is caught. */
    /* Its size. `prepare` may set it for these dimensions, and a checked `run` may lower it to the
     * length written. */
    size_t output_bytes;

    /* `run` may report the call's cost, say from a device's timer, in place of the clock's. It must
     * then do so on every call. Negative on entry. */
    double time_ns;
    /* A callback that fails may say why. Must stay valid until the next callback. */
    const char *error;
    /* A `run` that fails through no fault of the variant, as after Ctrl-C, sets this. Nothing is
     * rejected, and the calibration ends with HWPICK_ERR_CANCELLED. */
    bool cancelled;

    /* Which data to use: a number that looks random, so `input % count` serves. It changes with
     * each timed call, and the variants that are compared get the same numbers. Choose or make the
     * data by it, in `run` or `reset`: on one repeated input the branch predictor and the caches
     * learn the answer, and the timings mislead. */
    uint64_t input;
};

/* Returns 0, or anything else for a failure. */
typedef int hwpick_trial_fn(struct hwpick_trial *trial);

/* How to exercise an operation. All callbacks run on the thread that calibrates, unless the
 * operation is HWPICK_OP_BY_CORE and the process may use both kinds of core. Then they run, one at
 * a time, on a thread of the library's that is pinned to each kind in turn and has signals blocked.
 * A thread started there would inherit both, so start any pool beforehand. */
struct hwpick_workload {
    size_t struct_size; /* Filled in by HWPICK_WORKLOAD. */
    void *user;

    /* The values to try in each dimension, inclusive. Start from the least that callers pass: short
     * inputs are where variants go wrong. A size with up to 32 values is taken for a code, and each
     * is timed; in a wider range, 0 is checked but not timed. Give a real through hwpick_real(). A
     * category whose `max` is 0 takes all of its values. */
    uint64_t min[HWPICK_MAX_DIMS];
    uint64_t max[HWPICK_MAX_DIMS];
    uint64_t multiple[HWPICK_MAX_DIMS]; /* Try only multiples of this. 0: any size. */
    size_t output_bytes;                /* The size of trial->output, unless `prepare` sets it. */

    /* Required: one call of trial->variant at trial->sizes. A failure sets that variant aside
     * for calls like this one, or ends the calibration if it is the reference. */
    hwpick_trial_fn *run;
    /* Makes the input for trial->sizes. Not timed. A failure ends the calibration. */
    hwpick_trial_fn *prepare;
    /* Restores an input that `run` changes, before every call. Not timed. */
    hwpick_trial_fn *reset;
    /* Starts trial->variant (a pool, a driver), once. Its time, and what the variant's first call
     * takes beyond the later ones, is stored as set-up cost. A failure disables the variant
     * in this process, and later start-ups try it again. */
    hwpick_trial_fn *setup;
    /* Whether `actual` is an acceptable answer, as for floating point or a compressor. NULL: the
     * results must be equal and the outputs identical. agree.h has the usual ones. */
    bool (*agree)(const struct hwpick_trial *reference, const struct hwpick_trial *actual);

    /* Only calls for which this expression holds are made: "k <= n". NULL: all in the ranges. */
    const char *where;
    /* The calls that matter, in place of the ranges: `call_count` of them, one after another, each
     * a value for each dimension. Only these are made. */
    const uint64_t *calls;
    size_t call_count;
    const void *reserved; /* NULL. Without it the struct would end in padding on 32-bit systems. */
};

/* C only: C++ cannot take this address, and uses a plain initialiser. */
#define HWPICK_WORKLOAD(...)                                                                       \
    (&(struct hwpick_workload){.struct_size = sizeof(struct hwpick_workload), __VA_ARGS__})

typedef enum hwpick_stage {
    HWPICK_STAGE_WAITING = 0,  /* For another calibration on this machine to end. */
    HWPICK_STAGE_CHECKING = 1, /* Comparing results at short and odd sizes. */
    HWPICK_STAGE_SWEEPING = 2, /* A first, coarse pass over the range. */
    HWPICK_STAGE_REFINING = 3  /* Closing in on crossovers, and repeating doubtful timings. */
} hwpick_stage;

struct hwpick_progress {
    hwpick_stage stage;
    uint64_t spent_ns;
    uint64_t budget_ns; /* It ends sooner when more measuring would change nothing. */
    uint64_t sizes[HWPICK_MAX_DIMS];
    unsigned variant; /* About to run, or HWPICK_NO_VARIANT. */
};

enum hwpick_calibrate_flags {
    /* Give rejected variants another chance, as after a fix to data or to code that is loaded. */
    HWPICK_CALIBRATE_RECHECK = 1 << 0,
    /* Compare no answers, so the workload need give none. Explanations say that nothing was
     * checked. */
    HWPICK_CALIBRATE_NO_CHECK = 1 << 1
};

struct hwpick_calibrate_params {
    size_t struct_size; /* Filled in by HWPICK_CALIBRATE. */
    /* Set-ups, long first calls and pauses do not count. 0: 2 s for each dimension, and five times
     * that if calls are occasional. */
    uint64_t budget_ns;
    uint64_t wait_ns; /* How long to wait for another calibration to end. 0: ten minutes. */
    uint64_t flags;   /* enum hwpick_calibrate_flags */
    /* Called between timings, thousands of times a second. Return false to stop. */
    bool (*progress)(void *user, const struct hwpick_progress *progress);
    void *progress_user;
};

/* C only: C++ cannot take this address, and uses a plain initialiser. */
#define HWPICK_CALIBRATE(...)                                                                      \
    (&(struct hwpick_calibrate_params){.struct_size = sizeof(struct hwpick_calibrate_params),      \
                                       __VA_ARGS__})

/* Checks and times the eligible variants, then routes by the result. Other threads may keep
 * picking. Saves nothing: see hwpick_profile_save(). `params` may be NULL.
 *
 * A variant that disagrees with the reference is rejected with a warning, and the status is still
 * HWPICK_OK. Later calibrations of this build leave it out, but for HWPICK_CALIBRATE_RECHECK. After
 * HWPICK_ERR_CANCELLED what was finished is in use and can be saved. After any other failure the
 * measurements are as they were. */
HWPICK_API hwpick_status hwpick_calibrate(hwpick_op *op, const struct hwpick_workload *workload,
                                          const struct hwpick_calibrate_params *params);

/* The one call for start-up. Returns at once if this build has nothing left to measure. Otherwise
 * calibrates, or goes on with an unfinished calibration, within `budget_ns` (0: the default), and
 * saves the profile if it can; a failure to save is only a warning. HWPICK_ERR_BUSY means that
 * another process was calibrating. Whatever it returns, picks work. */
HWPICK_API hwpick_status hwpick_calibrate_if_needed(hwpick_op *op,
                                                    const struct hwpick_workload *workload,
                                                    uint64_t budget_ns);

/* One timing taken by other means. Repeats of a variant and size are combined by their median. */
struct hwpick_timing {
    uint64_t sizes[HWPICK_MAX_DIMS];
    double time_ns;  /* One steady call. Positive and finite. */
    double setup_ns; /* The variant's one-time cost, or 0. */
    uint64_t variant;
};

/* Replaces the measurements of the variants that `timings` covers, and routes by the result. A
 * rejected variant stays rejected. The calls may lie anywhere, and each variant may have its own.
 * Under HWPICK_OP_BY_CORE they serve the kind that is set explicitly, or else both. */
HWPICK_API hwpick_status hwpick_op_import(hwpick_op *op, const struct hwpick_timing *timings,
                                          size_t timing_count, size_t timing_size);

/* Rejects a variant as a failed check does. Once saved, that holds on this CPU model until a
 * version changes, or a calibration of another build finds no fault. The first variant cannot be
 * rejected. */
HWPICK_API hwpick_status hwpick_op_reject(hwpick_op *op, unsigned variant, const char *reason);

#ifdef __cplusplus
}
#endif

#endif
