#include "calibrate/trial.h"

#include "calibrate/fault.h"
#include "stats/random.h"

#include <math.h>
#include <string.h>

enum { OUTPUT_ALIGN = 64, GUARD_BYTES = 256, MAX_REPEATS = 1 << 17 };
/* Warming up goes on until a batch takes about as long for each call as the one before. */
enum { MOST_WARM_UPS = 5 };
#define STILL_WARMING 0.75
/* Read as floating point, both are huge yet finite: zero would hide a variant that adds to its
 * output without clearing it, and NaN slips through a careless tolerance test. */
enum { POISON_A = 0x7b, POISON_B = 0xf7 };
/* A failure is tried again at once, unless the variant keeps failing or is slow to. */
enum { MOST_RETRIES = 3 };
#define RETRIED_SHARE 0.1

enum run_end { RUN_DONE, RUN_FAILED, RUN_STOPPED };

/* A step of the sequence that `state` starts. It is cheap, since it is timed with the call. */
static uint64_t next_input(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return *state ^ *state >> 32;
}

static uint64_t read_timer(const struct hwpick__session *session)
{
    return session->budget->timer.now_ns(session->budget->timer.user);
}

static void enter_workload(struct hwpick__session *session, unsigned variant,
                           enum hwpick__doing doing)
{
    hwpick__death_foresee(session, variant, doing);
    hwpick__budget_spent_ns(session->budget);
}

/* Returns the time since entering. */
static double leave_workload(struct hwpick__session *session, struct hwpick__attempt *attempt)
{
    double ns = hwpick__budget_lap_ns(session->budget);
    attempt->was_joined |= hwpick__turn_leave(session->turn);
    return ns;
}

static bool workload_failed(struct hwpick__session *session, const char *step, const char *detail)
{
    session->status = HWPICK__FAIL(
        HWPICK_ERR_WORKLOAD, "%s: the workload's %s failed%s%s%s", session->op->declaration.name,
        step, hwpick__place_text(&session->op->dims, session->prepared.sizes).text,
        detail ? ": " : "", detail ? detail : "");
    return false;
}

static bool call_prepare(struct hwpick__session *session, const uint64_t *dims)
{
    struct hwpick_trial *trial = &session->prepared;
    double volume = hwpick__space_volume(&session->space, dims);
    struct hwpick__attempt attempt = {
        .expected_ns = session->prepare_ns * exp2(fmax(volume - session->prepare_volume, 0))};
    do {
        trial->output_bytes = session->workload.output_bytes;
        enter_workload(
            session, 0,
            hwpick__box_holds(&session->contestants[0].survived, dims, session->space.dim_count)
                ? HWPICK__DOING_OLD_CALL
                : HWPICK__DOING_NEW_CALL);
        int failed = session->workload.prepare(trial);
        session->prepare_ns = leave_workload(session, &attempt);
        memcpy(trial->sizes, dims, sizeof trial->sizes);
        if (failed)
            return workload_failed(session, "prepare", trial->error);
    } while (hwpick__budget_doubts(session->budget, &attempt, session->prepare_ns));
    session->prepare_volume = volume;
    return true;
}

bool hwpick__trial_prepare_anew(struct hwpick__session *session, const uint64_t *dims,
                                uint64_t input)
{
    if (!hwpick__may_call(session, 0, dims))
        return false;
    struct hwpick_trial *trial = &session->prepared;
    *trial = (struct hwpick_trial){.user = session->workload.user,
                                   .output_bytes = session->workload.output_bytes,
                                   .input = input};
    memcpy(trial->sizes, dims, sizeof trial->sizes);
    session->is_prepared = session->has_baseline = session->has_dissent = false;
    session->poison = session->poison == POISON_A ? POISON_B : POISON_A;
    return session->is_prepared = hwpick__session_proceed(session, HWPICK_NO_VARIANT) &&
                                  (!session->workload.prepare || call_prepare(session, dims));
}

bool hwpick__trial_prepare(struct hwpick__session *session, const uint64_t *dims)
{
    if (session->is_prepared &&
        memcmp(session->prepared.sizes, dims, sizeof session->prepared.sizes) == 0)
        return hwpick__session_proceed(session, HWPICK_NO_VARIANT);
    return hwpick__trial_prepare_anew(session, dims, hwpick__random(&session->seed));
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
    answer->input = session->prepared.input;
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
    enter_workload(session, trial.variant, HWPICK__DOING_SETUP);
    contestant->started = session->workload.setup(&trial) == 0;
    double ns = leave_workload(session, &(struct hwpick__attempt){0});
    hwpick__budget_refund(session->budget, ns);
    contestant->setup_ns = fmax(ns - session->clock_ns, 0);
    if (contestant->started)
        return hwpick__session_proceed(session, trial.variant);
    if (trial.variant == 0)
        return workload_failed(session, "setup of the reference", trial.error);
    contestant->running = false;
    contestant->unstartable = true;
    memcpy(contestant->wrong_call, trial.sizes, sizeof contestant->wrong_call);
    contestant->failure =
        hwpick__arena_printf(&session->arena, "would not start%s%.500s", trial.error ? ": " : "",
                             trial.error ? trial.error : "");
    const struct hwpick_op_params *declaration = &session->op->declaration;
    if (contestant->failure)
        hwpick__log(session->log, HWPICK_LOG_WARNING, "%s: variant %s %s", declaration->name,
                    declaration->variants[trial.variant].name, contestant->failure);
    else
        session->status = HWPICK_ERR_NO_MEMORY;
    return false;
}

/* Whether to make a call again that failed after `ns`. */
static bool is_retried(struct hwpick__session *session, const struct hwpick_trial *trial, double ns,
                       bool *has_failed)
{
    struct hwpick__contestant *contestant = &session->contestants[trial->variant];
    if (trial->cancelled) {
        session->status = HWPICK__FAIL(HWPICK_ERR_CANCELLED, "the calibration of '%s' was stopped",
                                       session->op->declaration.name);
        return false;
    }
    if (!*has_failed && contestant->retries < MOST_RETRIES &&
        (!contestant->retries || ns < RETRIED_SHARE * session->budget->total_ns)) {
        /* What paused the machine may also be what made the call fail. */
        if (!contestant->retries++)
            hwpick__budget_refund(session->budget, ns);
        return *has_failed = true;
    }
    contestant->failing_ns += ns;
    hwpick__fault_fail(session, trial->variant, trial->error);
    return false;
}

static bool restore_input(struct hwpick__session *session, struct hwpick_trial *trial)
{
    if (session->workload.reset)
        return session->workload.reset(trial) == 0 ||
               workload_failed(session, "reset", trial->error);
    if (!(trial->checking ? session->prepares_each_check : session->prepares_each_sample))
        return true;
    struct hwpick_trial again = session->prepared;
    again.input = trial->input;
    again.output_bytes = session->workload.output_bytes;
    return session->workload.prepare(&again) == 0 ||
           workload_failed(session, "prepare", again.error);
}

/* Times one call by itself, after its reset and any pause, and adds it to `sum`. */
static enum run_end run_alone(struct hwpick__session *session, struct hwpick_trial *trial,
                              uint64_t idle_ns, struct hwpick__timed *sum)
{
    struct hwpick__contestant *contestant = &session->contestants[trial->variant];
    uint64_t start = read_timer(session);
    trial->output_bytes = session->prepared.output_bytes;
    if (!restore_input(session, trial))
        return RUN_STOPPED;
    uint64_t reset_ns = read_timer(session) - start;
    if (idle_ns)
        session->budget->timer.sleep_ns(session->budget->timer.user, idle_ns);

    trial->time_ns = -1;
    start = read_timer(session);
    int failed = session->workload.run(trial);
    double taken_ns = (double)(read_timer(session) - start);
    if (failed)
        return RUN_FAILED;
    contestant->reports_time |= !(trial->time_ns < 0);
    if (contestant->reports_time && !(trial->time_ns >= 0 && isfinite(trial->time_ns))) {
        workload_failed(session, "run", "time_ns is not a time");
        return RUN_STOPPED;
    }
    sum->ns += contestant->reports_time ? trial->time_ns : fmax(taken_ns - session->clock_ns, 0);
    sum->call_ns += taken_ns + (double)reset_ns;
    return RUN_DONE;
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

static enum run_end run_on_poison(struct hwpick__session *session, struct hwpick__answer *answer,
                                  struct hwpick__timed *timed)
{
    struct hwpick_trial *trial = &answer->trial;
    void *output = trial->output;
    memset(output, session->poison, session->prepared.output_bytes + GUARD_BYTES);
    memset(&trial->result, session->poison, sizeof trial->result);
    trial->checking = true;
    *timed = (struct hwpick__timed){0};
    enum run_end end = run_alone(session, trial, 0, timed);
    if (end != RUN_DONE || trial->output == output)
        return end;
    session->is_discredited = true;
    workload_failed(session, "run", "it must write to trial->output, not replace it");
    return RUN_STOPPED;
}

static void note_what_is_answered(struct hwpick__session *session, const struct hwpick_trial *trial)
{
    uint64_t poisoned;
    memset(&poisoned, session->poison, sizeof poisoned);
    session->has_answer |=
        trial->result != poisoned || session->prepared.output_bytes || session->workload.agree;
    session->expects_output |= trial->output_bytes > 0;
    for (size_t i = 0; !session->has_written && i < trial->output_bytes; i++)
        session->has_written = ((const unsigned char *)trial->output)[i] != session->poison;
}

double hwpick__expect_at_worst(struct hwpick__session *session, unsigned variant, double volume)
{
    struct hwpick__contestant *contestant = &session->contestants[variant];
    if (!contestant->running)
        return 0;
    return contestant->expected_ns =
               contestant->largest_ns * exp2(2 * fmax(volume - contestant->largest_volume, 0));
}

/* A first call that takes about as long as the reference's steady one is no set-up. */
static double expected_call_ns(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    return session->contestants[contestant->first_call_ns > 0 ? variant : 0].expected_ns;
}

bool hwpick__trial_answer(struct hwpick__session *session, unsigned variant,
                          struct hwpick__answer *answer, struct hwpick__timed *timed)
{
    struct hwpick__contestant *contestant = &session->contestants[variant];
    *timed = (struct hwpick__timed){0};
    if (!hwpick__may_call(session, variant, session->prepared.sizes) ||
        !hwpick__session_proceed(session, variant) || !answer_open(session, answer, variant) ||
        !start_variant(session, answer->trial))
        return false;
    struct hwpick__attempt attempt = {expected_call_ns(session, variant),
                                      !(contestant->first_call_ns > 0), false, 0};
    for (bool again = true, has_failed = false; again;) {
        enter_workload(session, variant, HWPICK__DOING_NEW_CALL);
        enum run_end end = run_on_poison(session, answer, timed);
        double ns = leave_workload(session, &attempt);
        contestant->has_run = true;
        if (end == RUN_STOPPED ||
            (end == RUN_FAILED && !is_retried(session, &answer->trial, ns, &has_failed)))
            return false;
        if (end == RUN_FAILED)
            continue;
        if (!(contestant->first_call_ns > 0))
            contestant->first_call_ns = attempt.was_joined ? 1e-3 : fmax(timed->ns, 1e-3);
        contestant->expected_ns = ns;
        again = hwpick__budget_doubts(session->budget, &attempt, ns);
    }
    double volume = hwpick__space_volume(&session->space, session->prepared.sizes);
    /* The harm is done. This start goes on without such calls, or each would end on one. */
    if (variant && session->at_start && !session->is_judging && attempt.doubted_ns > 0 &&
        !attempt.is_first && contestant->expected_ns > session->budget->total_ns) {
        hwpick__budget_refund(session->budget, contestant->expected_ns + attempt.doubted_ns);
        contestant->too_slow_from = volume + 1;
    }
    if (volume >= contestant->largest_volume) {
        contestant->largest_volume = volume;
        contestant->largest_ns = contestant->expected_ns;
    }
    hwpick__fault_pass(session, variant, false);
    if (overran(session, answer))
        hwpick__fault_reject(session, variant, "wrote past the end of its output",
                             session->prepared.output_bytes ? NULL
                                                            : "the workload's output_bytes is 0");
    else if (!variant)
        note_what_is_answered(session, &answer->trial);
    return contestant->running && session->status == HWPICK_OK;
}

bool hwpick__trial_agree(struct hwpick__session *session, const struct hwpick__answer *expected,
                         const struct hwpick__answer *actual)
{
    const struct hwpick_trial *a = &expected->trial, *b = &actual->trial;
    if (session->params.flags & HWPICK_CALIBRATE_NO_CHECK)
        return true;
    if (!session->workload.agree)
        return a->result == b->result && a->output_bytes == b->output_bytes &&
               memcmp(a->output, b->output, b->output_bytes) == 0;
    enter_workload(session, b->variant, HWPICK__DOING_NEW_CALL);
    bool agrees = session->workload.agree(a, b);
    leave_workload(session, &(struct hwpick__attempt){0});
    return agrees;
}

static enum run_end run_together(struct hwpick__session *session, struct hwpick_trial *trial,
                                 unsigned repeats, uint64_t inputs, struct hwpick__timed *sum)
{
    hwpick_trial_fn *run = session->workload.run;
    size_t output_bytes = session->prepared.output_bytes;
    uint64_t start = read_timer(session);
    for (unsigned i = 0; i < repeats; i++) {
        trial->output_bytes = output_bytes;
        trial->input = next_input(&inputs);
        if (run(trial) != 0)
            return RUN_FAILED;
    }
    sum->call_ns = (double)(read_timer(session) - start);
    sum->ns = fmax(sum->call_ns - session->clock_ns, 0);
    return RUN_DONE;
}

static enum run_end run_repeats(struct hwpick__session *session, struct hwpick_trial *trial,
                                unsigned repeats, uint64_t inputs, struct hwpick__timed *sum)
{
    uint64_t idle_ns = session->op->declaration.idle_ns;
    *sum = (struct hwpick__timed){0};
    if (!idle_ns && !session->workload.reset && !session->prepares_each_sample &&
        !session->contestants[trial->variant].reports_time)
        return run_together(session, trial, repeats, inputs, sum);
    enum run_end end = RUN_DONE;
    for (unsigned i = 0; end == RUN_DONE && i < repeats; i++) {
        trial->input = next_input(&inputs);
        end = run_alone(session, trial, idle_ns, sum);
    }
    return end;
}

static bool run_batch(struct hwpick__session *session, struct hwpick_trial *trial, unsigned repeats,
                      uint64_t inputs, struct hwpick__timed *timed)
{
    /* One that dies in its first batches is no likelier to have been killed than in a new call. */
    enum { PROVING_BATCHES = 4 };
    struct hwpick__contestant *contestant = &session->contestants[trial->variant];
    struct hwpick__attempt attempt = {.expected_ns = repeats * timed->call_ns +
                                                     (double)session->op->declaration.idle_ns};
    struct hwpick__timed sum;
    for (bool again = true, has_failed = false; again;) {
        enter_workload(session, trial->variant,
                       contestant->batches++ < PROVING_BATCHES ? HWPICK__DOING_NEW_CALL
                                                               : HWPICK__DOING_OLD_CALL);
        enum run_end end = run_repeats(session, trial, repeats, inputs, &sum);
        double ns = leave_workload(session, &attempt);
        if (end == RUN_STOPPED ||
            (end == RUN_FAILED && !is_retried(session, trial, ns, &has_failed)))
            return false;
        again = end == RUN_FAILED || hwpick__budget_doubts(session->budget, &attempt, ns);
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
    struct hwpick__answer *scratch = &session->answers[HWPICK__LATEST];
    if (!hwpick__may_call(session, variant, session->prepared.sizes) ||
        !hwpick__session_proceed(session, variant) || !answer_open(session, scratch, variant))
        return false;
    struct hwpick_trial *trial = &scratch->trial;
    double idle_ns = (double)session->op->declaration.idle_ns;
    if (idle_ns > 0)
        return hwpick__session_left_ns(session) > idle_ns &&
               run_batch(session, trial, 1, session->inputs, timed);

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
