/* Stored verdicts: what a calibration makes of them, and what it stores afterwards. */
#include "base/clock.h"
#include "calibrate/fault.h"
#include "calibrate/series.h"

#include <string.h>

#define RETRY_FAILURES_AFTER_US (24 * UINT64_C(3600000000))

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
