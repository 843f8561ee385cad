/* Making again the calls on which a variant went wrong. */
#include "calibrate/check.h"
#include "calibrate/fault.h"

#include <math.h>
#include <string.h>

/* Failures that have taken more of the budget than this wait for the next calibration. */
#define RETRIED_FAILURES_SHARE 0.05
enum { CLOSING_STEPS = 7 };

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
    for (unsigned i = 0; i < CLOSING_STEPS && (upwards ? good - bad : bad - good) > 1; i++) {
        uint64_t middle = i ? (good + bad) / 2 : upwards ? bad + 1 : bad - 1;
        call[dim] = middle * extent->step;
        const struct hwpick__guard *valid = session->contestants[variant].valid;
        if (!hwpick__guard_holds(valid, call) &&
            (!hwpick__space_mend(&session->space, valid, call, &session->seed) ||
             call[dim] == bad * extent->step))
            continue;
        if (!hwpick__space_allows(&session->space, call) || !may_fail_again(session, variant))
            return;
        *(passes_again(session, variant, call, session->seed) ? &good : &bad) = middle;
    }
}

static void close_in_on_failures(struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__space *space = &session->space;
    uint64_t least[HWPICK_MAX_DIMS] = {0};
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
