#include "calibrate/trial.h"

#include "stats/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { OUTPUT_ALIGN = 64, GUARD_BYTES = 256, MAX_REPEATS = 1 << 17 };
/* Warming up goes on until a batch takes about as long for each call as the one before. */
enum { MOST_WARM_UPS = 5 };
#define STILL_WARMING 0.75
/* Read as floating point, both are huge yet finite: zero would hide a variant that adds to its
 * output without clearing it, and NaN slips through a careless tolerance test. */
enum { POISON_A = 0x7b, POISON_B = 0xf7 };

struct place_text {
    char text[HWPICK__MESSAGE_BYTES / 2];
};

/* " at bytes=17 patterns=3", or nothing for an operation with no dimensions. */
static struct place_text prepared_place(const struct hwpick__session *session)
{
    struct place_text place = {""};
    for (size_t i = 0; i < session->op->dims.count; i++) {
        const struct hwpick_dim *dim = &session->op->dims.dims[i];
        uint64_t value = session->prepared.sizes[i];
        struct hwpick__number_text number;
        snprintf(number.text, sizeof number.text, "%" PRIu64, value);
        if (dim->kind == HWPICK_DIM_REAL)
            number = hwpick__real_text(hwpick_real_value(value));
        size_t len = strlen(place.text);
        snprintf(place.text + len, sizeof place.text - len, "%s %s=%s", i ? "" : " at", dim->name,
                 dim->kind == HWPICK_DIM_CATEGORY ? dim->categories[value] : number.text);
    }
    return place;
}

/* A step of the sequence that `state` starts. It is cheap, since it is timed with the call. */
static uint64_t next_input(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return *state ^ *state >> 32;
}

static bool workload_failed(struct hwpick__session *session, const char *step, const char *detail)
{
    session->status = HWPICK__FAIL(
        HWPICK_ERR_WORKLOAD, "%s: the workload's %s failed%s%s%s", session->op->declaration.name,
        step, prepared_place(session).text, detail ? ": " : "", detail ? detail : "");
    return false;
}

void hwpick__trial_reject(struct hwpick__session *session, unsigned variant, const char *fault,
                          const char *detail)
{
    const struct hwpick_op_params *declaration = &session->op->declaration;
    struct hwpick__contestant *contestant = &session->contestants[variant];
    contestant->running = false;
    contestant->rejection =
        hwpick__arena_printf(&session->arena, "%s%s%s%.500s", fault, prepared_place(session).text,
                             detail ? ": " : "", detail ? detail : "");
    if (!contestant->rejection)
        session->status = HWPICK_ERR_NO_MEMORY;
    else if (variant == 0)
        session->status = HWPICK__FAIL(
            HWPICK_ERR_WORKLOAD, "%s: the reference variant, %s, cannot be used: it %s",
            declaration->name, declaration->variants[0].name, contestant->rejection);
    else
        hwpick__log(session->log, HWPICK_LOG_WARNING, "%s: variant %s is rejected: %s",
                    declaration->name, declaration->variants[variant].name, contestant->rejection);
}

bool hwpick__trial_prepare(struct hwpick__session *session, const uint64_t *dims)
{
    struct hwpick_trial *trial = &session->prepared;
    if (session->is_prepared && memcmp(trial->sizes, dims, sizeof trial->sizes) == 0)
        return hwpick__session_proceed(session, HWPICK_NO_VARIANT);
    *trial = (struct hwpick_trial){.user = session->workload.user,
                                   .output_bytes = session->workload.output_bytes,
                                   .input = hwpick__random(&session->seed)};
    memcpy(trial->sizes, dims, sizeof trial->sizes);
    session->is_prepared = session->has_baseline = false;
    session->poison = session->poison == POISON_A ? POISON_B : POISON_A;
    if (!hwpick__session_proceed(session, HWPICK_NO_VARIANT))
        return false;
    if (session->workload.prepare && session->workload.prepare(trial) != 0)
        return workload_failed(session, "prepare", trial->error);
    memcpy(trial->sizes, dims, sizeof trial->sizes);
    return session->is_prepared = true;
}

/* Readies `answer` for a call of `variant`. Its output keeps whatever it held. */
static bool answer_open(struct hwpick__session *session, struct hwpick__answer *answer,
                        unsigned variant)
{
    size_t bytes = session->prepared.output_bytes;
    if (!answer->block || answer->capacity < bytes) {
        free(answer->block);
        answer->capacity = bytes < SIZE_MAX / 2 ? bytes : SIZE_MAX / 2;
        answer->block = hwpick__alloc(1, answer->capacity + OUTPUT_ALIGN + GUARD_BYTES);
    }
    if (!answer->block) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return false;
    }
    answer->trial = session->prepared;
    answer->trial.variant = variant;
    answer->trial.output = answer->block + (0 - (uintptr_t)answer->block) % OUTPUT_ALIGN;
    answer->trial.time_ns = -1;
    answer->trial.error = NULL;
    return true;
}

static bool start_variant(struct hwpick__session *session, struct hwpick_trial trial)
{
    struct hwpick__contestant *contestant = &session->contestants[trial.variant];
    if (contestant->started || !session->workload.setup)
        return true;
    uint64_t before = hwpick__session_now(session);
    contestant->started = session->workload.setup(&trial) == 0;
    contestant->setup_ns =
        fmax((double)(hwpick__session_now(session) - before) - session->clock_ns, 0);
    if (contestant->started)
        return hwpick__session_proceed(session, trial.variant);
    if (trial.variant == 0)
        return workload_failed(session, "setup of the reference", trial.error);
    contestant->running = false;
    contestant->unstartable = true;
    const struct hwpick_op_params *declaration = &session->op->declaration;
    hwpick__log(session->log, HWPICK_LOG_WARNING, "%s: variant %s would not start%s%s",
                declaration->name, declaration->variants[trial.variant].name,
                trial.error ? ": " : "", trial.error ? trial.error : "");
    return false;
}

static bool run_failed(struct hwpick__session *session, const struct hwpick_trial *trial)
{
    if (trial->cancelled)
        session->status = HWPICK__FAIL(HWPICK_ERR_CANCELLED, "the calibration of '%s' was stopped",
                                       session->op->declaration.name);
    else
        hwpick__trial_reject(session, trial->variant, "failed", trial->error);
    return false;
}

/* Times one call by itself, after its reset and any pause, and adds it to `sum`. */
static bool run_alone(struct hwpick__session *session, struct hwpick_trial *trial, bool pause,
                      struct hwpick__timed *sum)
{
    struct hwpick__contestant *contestant = &session->contestants[trial->variant];
    uint64_t start = hwpick__session_now(session);
    trial->output_bytes = session->prepared.output_bytes;
    if (session->workload.reset && session->workload.reset(trial) != 0)
        return workload_failed(session, "reset", trial->error);
    uint64_t reset_ns = hwpick__session_now(session) - start;
    if (pause)
        session->timer.sleep_ns(session->timer.user, session->op->declaration.idle_ns);

    trial->time_ns = -1;
    start = hwpick__session_now(session);
    int failed = session->workload.run(trial);
    double taken_ns = (double)(hwpick__session_now(session) - start);
    if (failed)
        return run_failed(session, trial);
    contestant->reports_time |= !(trial->time_ns < 0);
    if (contestant->reports_time && !(trial->time_ns >= 0 && isfinite(trial->time_ns)))
        return workload_failed(session, "run", "time_ns is not a time");
    sum->ns += contestant->reports_time ? trial->time_ns : fmax(taken_ns - session->clock_ns, 0);
    sum->call_ns += taken_ns + (double)reset_ns;
    return true;
}

static bool overran(const struct hwpick__session *session, const struct hwpick__answer *answer)
{
    size_t bytes = session->prepared.output_bytes;
    const unsigned char *guard = (const unsigned char *)answer->trial.output + bytes;
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (guard[i] != session->poison)
            return true;
    return answer->trial.output_bytes > bytes;
}

bool hwpick__trial_answer(struct hwpick__session *session, unsigned variant,
                          struct hwpick__answer *answer, struct hwpick__timed *timed)
{
    struct hwpick__contestant *contestant = &session->contestants[variant];
    *timed = (struct hwpick__timed){0};
    if (!contestant->running || !hwpick__guard_holds(contestant->valid, session->prepared.sizes) ||
        !hwpick__session_proceed(session, variant) || !answer_open(session, answer, variant) ||
        !start_variant(session, answer->trial))
        return false;
    struct hwpick_trial *trial = &answer->trial;
    void *output = trial->output;
    memset(output, session->poison, trial->output_bytes + GUARD_BYTES);
    memset(&trial->result, session->poison, sizeof trial->result);
    uint64_t poisoned = trial->result;
    trial->checking = true;
    if (!run_alone(session, trial, false, timed))
        return false;

    if (trial->output != output)
        return workload_failed(session, "run", "it must write to trial->output, not replace it");
    if (contestant->first_call_ns == 0)
        contestant->first_call_ns = fmax(timed->ns, 1e-3);
    session->has_answered |=
        trial->result != poisoned || session->prepared.output_bytes || session->workload.agree;
    session->expects_output |= !variant && session->prepared.output_bytes;
    for (size_t i = 0; !variant && !session->has_written && i < session->prepared.output_bytes; i++)
        session->has_written = ((const unsigned char *)output)[i] != session->poison;
    if (overran(session, answer))
        hwpick__trial_reject(session, variant, "wrote past the end of its output",
                             session->prepared.output_bytes ? NULL
                                                            : "the workload's output_bytes is 0");
    return contestant->running;
}

static bool run_batch(struct hwpick__session *session, struct hwpick_trial *trial, unsigned repeats,
                      uint64_t inputs, struct hwpick__timed *timed)
{
    struct hwpick__timed sum = {0};
    if (session->workload.reset || session->contestants[trial->variant].reports_time) {
        for (unsigned i = 0; i < repeats; i++) {
            trial->input = next_input(&inputs);
            if (!run_alone(session, trial, false, &sum))
                return false;
        }
    } else {
        hwpick_trial_fn *run = session->workload.run;
        size_t output_bytes = session->prepared.output_bytes;
        uint64_t start = hwpick__session_now(session);
        for (unsigned i = 0; i < repeats; i++) {
            trial->output_bytes = output_bytes;
            trial->input = next_input(&inputs);
            if (run(trial) != 0)
                return run_failed(session, trial);
        }
        sum.call_ns = (double)(hwpick__session_now(session) - start);
        sum.ns = fmax(sum.call_ns - session->clock_ns, 0);
    }
    *timed = (struct hwpick__timed){sum.ns / repeats, sum.call_ns / repeats};
    return true;
}

static unsigned repeats_for(const struct hwpick__session *session, double span_ns, double call_ns)
{
    span_ns = fmin(span_ns, hwpick__session_left_ns(session));
    return call_ns > 0 ? (unsigned)fmin(fmax(span_ns / call_ns, 1), MAX_REPEATS) : 1;
}

bool hwpick__trial_sample(struct hwpick__session *session, unsigned variant,
                          struct hwpick__timed *timed)
{
    struct hwpick__answer *scratch = &session->answers[1];
    if (!session->contestants[variant].running || !hwpick__session_proceed(session, variant) ||
        !answer_open(session, scratch, variant))
        return false;
    struct hwpick_trial *trial = &scratch->trial;
    double idle_ns = (double)session->op->declaration.idle_ns;
    if (idle_ns > 0) {
        *timed = (struct hwpick__timed){0};
        trial->input = session->inputs;
        return hwpick__session_left_ns(session) > idle_ns && run_alone(session, trial, true, timed);
    }

    /* The last variant left the data in its own cores' caches and let this one's threads doze,
     * which only a long call hardly notices. Warming up also corrects the estimate. It has inputs
     * of its own, or it would teach the branch predictor those that are timed. */
    double sample_ns = session->sample_ns;
    for (uint64_t pass = 0; pass < MOST_WARM_UPS && timed->call_ns < session->warm_ns; pass++) {
        double before_ns = timed->call_ns;
        unsigned repeats = repeats_for(session, sample_ns / 4, before_ns);
        if (!run_batch(session, trial, repeats, ~session->inputs * (2 * pass + 3), timed) ||
            hwpick__session_left_ns(session) <= 0)
            return false;
        if (timed->call_ns > STILL_WARMING * before_ns && timed->call_ns < 2 * before_ns)
            break;
    }
    return run_batch(session, trial, repeats_for(session, sample_ns, timed->call_ns),
                     session->inputs, timed);
}
