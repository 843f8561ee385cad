/* Stored verdicts: trying again what once went wrong, and what to store afterwards. */
#include "base/clock.h"
#include "calibrate/check.h"
#include "calibrate/fault.h"
#include "calibrate/series.h"

#include <math.h>
#include <string.h>

#define RETRY_FAILURES_AFTER_US (24 * UINT64_C(3600000000))
/* Failures that have taken more of the budget than this wait for the next calibration. */
#define RETRIED_FAILURES_SHARE 0.05
enum { BISECTIONS = 7 };

/* Version 1 stored a failure as a rejection. */
static const char *failure_of(const struct hwpick__series *verdict)
{
    const char *text = verdict->rejection;
    return text && !verdict->entry->build && strncmp(text, "failed", 6) == 0 &&
                   (!text[6] || text[6] == ':' || strncmp(text + 6, " at ", 4) == 0)
               ? text
               : verdict->fault.failure;
}

static bool could_run(const hwpick_op *op, size_t variant)
{
    return op->variants[variant].needs_hold && !hwpick__op_disabled(op, variant);
}

bool hwpick__retry_is_due(const hwpick_op *op, size_t variant)
{
    const struct hwpick__match *match = &op->variants[variant].match;
    const struct hwpick__series *verdict = match->verdict;
    if (!verdict || !could_run(op, variant))
        return false;
    return match->may_be_mended ||
           (failure_of(verdict) && !verdict->fault.barred && !op->has_had_start_up &&
            (verdict->fault.tries < HWPICK__MOST_STARTS ||
             hwpick__unix_us() - verdict->updated_us > RETRY_FAILURES_AFTER_US));
}

bool hwpick__disable_unstartable(hwpick_op *op)
{
    bool found = false;
    for (size_t variant = 1; variant < op->declaration.variant_count; variant++) {
        const struct hwpick__match *match = &op->variants[variant].match;
        const struct hwpick__fault *fault = match->verdict ? &match->verdict->fault : NULL;
        if (!fault || !fault->failure || fault->aside || fault->barred || match->may_be_mended ||
            op->has_had_start_up || !hwpick__op_eligible(op, variant))
            continue;
        hwpick__op_set_disabled(op, variant, true);
        found = true;
    }
    return found;
}

void hwpick__verdict_recall(struct hwpick__session *session, unsigned variant)
{
    const hwpick_op *op = session->op;
    const struct hwpick__match *match = &op->variants[variant].match;
    struct hwpick__contestant *contestant = &session->contestants[variant];
    /* Another machine's verdict lapses with its timings, so this one needs its own. */
    bool is_foreign = match->may_be_mended || (match->borrowed && match->rejection);
    bool is_doubted = is_foreign || session->params.flags & HWPICK_CALIBRATE_RECHECK;
    if (match->verdict) {
        contestant->old = hwpick__fault_copy(&session->arena, match->verdict->fault);
        contestant->old.failure = hwpick__arena_strdup(&session->arena, failure_of(match->verdict));
        contestant->old_rejection = hwpick__arena_strdup(&session->arena, match->rejection);
    }
    struct hwpick__fault *old = &contestant->old;
    contestant->has_verdict = match->rejection || old->failure || old->deaths;
    contestant->is_barred = old->barred && session->at_start && !is_foreign;
    bool is_rejected = match->rejection && !is_doubted && (!old->failure || old->barred);
    contestant->running = contestant->entered = could_run(op, variant) && !is_rejected;
    contestant->is_foreign = is_foreign;
    old->tries *= !is_foreign;
    if (old->barred && !contestant->is_barred) {
        *old = (struct hwpick__fault){0};
        session->has_recovered |= contestant->entered;
    }
}

/* Whether it answered rightly. The reference comes first, to be compared with. */
static bool passes_again(struct hwpick__session *session, unsigned variant, const uint64_t *call,
                         uint64_t input)
{
    struct hwpick__timed timed;
    return hwpick__trial_prepare_anew(session, call, input) &&
           hwpick__check_variant(session, 0, &timed) &&
           hwpick__check_variant(session, variant, &timed);
}

/* A failure needs no reference, which may be far dearer. With `regardless`, it needs no budget. */
static bool answers_again(struct hwpick__session *session, unsigned variant, const uint64_t *call,
                          bool regardless)
{
    struct hwpick__timed timed;
    session->is_judging = regardless;
    bool answers =
        hwpick__trial_prepare_anew(session, call, session->seed) &&
        hwpick__trial_answer(session, variant, &session->answers[HWPICK__LATEST], &timed);
    session->is_judging = false;
    return answers;
}

/* A larger budget may have found the fault. This start pays for the call, or each would try to. */
static bool stands_retrial(struct hwpick__session *session, unsigned variant, const uint64_t *call,
                           uint64_t input)
{
    hwpick__check_short_calls(session, 0);
    double spent_ns = hwpick__budget_spent_ns(session->budget);
    session->contestants[0].expected_ns = session->contestants[variant].expected_ns = INFINITY;
    session->is_judging = true;
    bool passes = passes_again(session, variant, call, input);
    session->is_judging = false;
    hwpick__budget_refund(session->budget,
                          fmax(hwpick__budget_spent_ns(session->budget) - spent_ns, 0));
    return passes;
}

static bool holds_one_of(const struct hwpick__box *box, const char *calls, size_t rank)
{
    struct hwpick__span rest = hwpick__span_of(calls);
    for (struct hwpick__box call; hwpick__box_take(&rest, rank, &call);)
        if (hwpick__box_holds(box, call.low, rank))
            return true;
    return false;
}

/* If it still fails, keeps the boxes in which it has not passed. The calibration draws the others
 * anew. */
static void narrow_aside(struct hwpick__session *session, unsigned variant, const char *aside,
                         const char *failed, const char *passed)
{
    struct hwpick__fault *old = &session->contestants[variant].old;
    size_t rank = session->space.dim_count;
    struct hwpick__span rest = hwpick__span_of(aside);
    for (struct hwpick__box box; hwpick__box_take(&rest, rank, &box);) {
        if (failed && !holds_one_of(&box, passed, rank))
            old->aside = hwpick__boxes_add(&session->arena, old->aside, &box, rank);
        else
            session->has_recovered = true;
    }
}

/* The calibration that drew the box may have ended before it tried anything larger. Returns
 * `passed`, with the next call up if it passes there. */
static const char *pass_above(struct hwpick__session *session, unsigned variant,
                              const uint64_t *failed, const char *passed)
{
    const struct hwpick__space *space = &session->space;
    struct hwpick__box box = {0};
    uint64_t call[HWPICK_MAX_DIMS];
    memcpy(call, failed, sizeof call);
    for (size_t dim = 0; dim < space->dim_count; dim++)
        call[dim] += space->dims[dim].kind == HWPICK_DIM_SIZE && call[dim] < space->dims[dim].most
                         ? space->dims[dim].step
                         : 0;
    if (hwpick__space_allows(space, call) && answers_again(session, variant, call, false))
        hwpick__box_add(&box, call, space->dim_count);
    return hwpick__boxes_add(&session->arena, passed, &box, space->dim_count);
}

static void retry_variant(struct hwpick__session *session, unsigned variant)
{
    struct hwpick__contestant *contestant = &session->contestants[variant];
    struct hwpick__fault *old = &contestant->old, before = *old;
    size_t rank = session->space.dim_count;
    const char *standing = NULL, *passed = NULL;
    bool has_failed = false;
    old->aside = NULL;
    struct hwpick__span rest = hwpick__span_of(before.calls);
    for (struct hwpick__box box = {0};
         contestant->running && hwpick__box_take(&rest, rank, &box);) {
        uint64_t call[HWPICK_MAX_DIMS] = {0};
        memcpy(call, box.low, rank * sizeof *call);
        if (!hwpick__guard_holds(contestant->valid, call) || (passed && contestant->old_rejection))
            continue;
        /* What cannot be tried is not disproved, but another build's failure needs no disproof. */
        bool can_try =
            hwpick__space_allows(&session->space, call) && hwpick__may_call(session, 0, call);
        bool passes =
            can_try && (before.failure ? answers_again(session, variant, call, !has_failed)
                                       : stands_retrial(session, variant, call, before.input));
        if (passes)
            passed = hwpick__boxes_add(&session->arena, passed, &box, rank);
        has_failed |= can_try && !passes;
        if (can_try && !passes && !standing && !contestant->old_rejection)
            passed = pass_above(session, variant, call, passed);
        if (!passes && (can_try || !contestant->is_foreign))
            standing = hwpick__boxes_add(&session->arena, standing, &box, rank);
    }
    if (has_failed && !passed && !contestant->failure && !contestant->rejection) {
        /* The session was stopped before the variant had its say. */
        *old = before;
        contestant->running = contestant->entered = !contestant->old_rejection;
        return;
    }
    contestant->was_retried = true;
    contestant->has_passed_again = passed != NULL;
    if (contestant->old_rejection && has_failed && !passed)
        contestant->running = false;
    else if (contestant->old_rejection || !before.aside)
        session->has_recovered |= contestant->running;
    else
        narrow_aside(session, variant, before.aside, standing, passed);
    old->calls = old->aside ? standing : NULL;
    old->failure = old->aside ? old->failure : NULL;
}

void hwpick__retry_stored(struct hwpick__session *session)
{
    for (unsigned variant = 1; variant < session->variant_count; variant++) {
        const struct hwpick__contestant *contestant = &session->contestants[variant];
        if (contestant->running && !contestant->is_barred &&
            (contestant->old_rejection || contestant->old.failure))
            retry_variant(session, variant);
    }
    if (session->arena.failed)
        session->status = HWPICK_ERR_NO_MEMORY;
}

static bool may_fail_again(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    return contestant->running &&
           contestant->failing_ns < RETRIED_FAILURES_SHARE * session->budget->total_ns;
}

/* A variant that now answers a call on which it failed was only unlucky, as far as is known. */
static void retry_failures_of(struct hwpick__session *session, unsigned variant)
{
    struct hwpick__contestant *contestant = &session->contestants[variant];
    for (size_t i = 0, count = session->outcome_count; contestant->failures && i < count; i++) {
        if (!hwpick__is_variant_set(session->outcomes[i].failed, variant))
            continue;
        uint64_t call[HWPICK_MAX_DIMS];
        memcpy(call, session->outcomes[i].call, sizeof call);
        hwpick__set_variant(session->outcomes[i].failed, variant, false);
        unsigned failures = --contestant->failures;
        if (passes_again(session, variant, call, session->seed))
            continue;
        hwpick__set_variant(session->outcomes[i].failed, variant, true);
        contestant->failures = failures + 1;
        return;
    }
}

/* Checks calls ever nearer to a failure along one size, so that little is set aside in vain. */
static void close_in_on_failure(struct hwpick__session *session, unsigned variant,
                                const uint64_t *failed, size_t dim, bool upwards)
{
    const struct hwpick__axis_extent *extent = &session->space.dims[dim];
    uint64_t call[HWPICK_MAX_DIMS], bad = failed[dim] / extent->step;
    uint64_t good = upwards ? bad + 2 : bad / 4;
    memcpy(call, failed, sizeof call);
    for (unsigned i = 0; i < BISECTIONS && (upwards ? good - bad : bad - good) > 1; i++) {
        uint64_t middle = i ? (good + bad) / 2 : upwards ? bad + 1 : bad - 1;
        call[dim] = middle * extent->step;
        if (!hwpick__space_allows(&session->space, call) || !may_fail_again(session, variant))
            return;
        *(passes_again(session, variant, call, session->seed) ? &good : &bad) = middle;
    }
}

static void close_in_on_failures(struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__space *space = &session->space;
    uint64_t least[HWPICK_MAX_DIMS];
    double least_volume = INFINITY;
    for (size_t i = 0; i < session->outcome_count; i++) {
        double volume = hwpick__space_volume(space, session->outcomes[i].call);
        if (hwpick__is_variant_set(session->outcomes[i].failed, variant) && volume < least_volume) {
            least_volume = volume;
            memcpy(least, session->outcomes[i].call, sizeof least);
        }
    }
    for (size_t side = 0; isfinite(least_volume) && side < 2 * space->dim_count; side++)
        if (space->dims[side / 2].kind == HWPICK_DIM_SIZE)
            close_in_on_failure(session, variant, least, side / 2, side % 2);
}

void hwpick__retry_failures(struct hwpick__session *session)
{
    for (unsigned variant = 1; variant < session->variant_count; variant++) {
        if (!session->contestants[variant].failures || !may_fail_again(session, variant))
            continue;
        retry_failures_of(session, variant);
        if (!session->contestants[variant].old.aside)
            close_in_on_failures(session, variant);
    }
}

static void write_wrong_call(const struct hwpick__session *session, unsigned variant,
                             struct hwpick__series *verdict)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    struct hwpick__box box = {0};
    hwpick__box_add(&box, contestant->wrong_call, session->space.dim_count);
    verdict->fault.calls = hwpick__boxes_add(&verdict->arena, NULL, &box, session->space.dim_count);
    verdict->fault.input = contestant->wrong_input;
}

static void write_failures(const struct hwpick__session *session, unsigned variant,
                           struct hwpick__series *verdict)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    struct hwpick__fault *fault = &verdict->fault;
    *fault = hwpick__fault_copy(&verdict->arena, contestant->old);
    fault->input = 0;
    fault->deaths *= fault->barred || session->status != HWPICK_OK;
    if (!fault->barred && (contestant->unstartable || (variant && contestant->failures)))
        fault->failure = hwpick__arena_strdup(&verdict->arena, contestant->failure);
    if (contestant->unstartable && !fault->calls)
        write_wrong_call(session, variant, verdict);
    /* One that fails on every call is of no use until it recovers. */
    if (variant && contestant->failures &&
        hwpick__fault_map(session, variant, &verdict->arena, fault) && !fault->barred &&
        !contestant->old.aside)
        verdict->rejection = fault->failure;
    fault->tries = fault->failure ? fault->tries + 1 : 0;
}

bool hwpick__verdict_write(const struct hwpick__session *session, unsigned variant,
                           struct hwpick__series **out)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    bool has_fault =
        contestant->rejection || contestant->unstartable || (variant && contestant->failures);
    bool is_untried =
        (contestant->old_rejection || contestant->old.failure) && !contestant->was_retried;
    if (!has_fault && (!contestant->has_verdict || is_untried || session->follows))
        return true;
    /* Where the call is not known, only a calibration that ran its course has met its like. */
    bool is_cleared = contestant->has_passed_again ||
                      (contestant->first_call_ns > 0 && session->status == HWPICK_OK);
    if (!has_fault && contestant->old_rejection && !is_cleared && session->status != HWPICK_OK)
        return true;
    /* One that had no call keeps its rejection, or every start would try it again. */
    const char *rejection = contestant->rejection     ? contestant->rejection
                            : is_cleared || has_fault ? NULL
                                                      : contestant->old_rejection;
    struct hwpick__series *verdict = hwpick__op_new_verdict(session->op, variant, rejection);
    if (!verdict)
        return false;
    if (contestant->rejection)
        write_wrong_call(session, variant, verdict);
    else
        write_failures(session, variant, verdict);
    if (verdict->arena.failed)
        hwpick__series_destroy(verdict);
    else
        *out = verdict;
    return *out != NULL;
}
