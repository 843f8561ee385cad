#include "calibrate/check.h"

#include "calibrate/fault.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void swap_answers(struct hwpick__answer *a, struct hwpick__answer *b)
{
    struct hwpick__answer was = *a;
    *a = *b;
    *b = was;
}

static void blame_reference(struct hwpick__session *session, unsigned first, unsigned second)
{
    const struct hwpick_op_params *op = &session->op->declaration;
    const char *remark = hwpick__arena_printf(
        &session->arena,
        "%s and %s agree with each other there, so the reference, %s, is the suspect",
        op->variants[first].name, op->variants[second].name, op->variants[0].name);
    for (int i = session->contestants[first].suspects_reference; remark && i < 2; i++) {
        struct hwpick__contestant *contestant = &session->contestants[i ? second : first];
        const char *both =
            hwpick__arena_printf(&session->arena, "%s; but %s", contestant->rejection, remark);
        contestant->rejection = both ? both : contestant->rejection;
        contestant->suspects_reference = true;
    }
    if (session->arena.failed)
        session->status = HWPICK_ERR_NO_MEMORY;
    else
        hwpick__log(session->log, HWPICK_LOG_WARNING, "%s: %s", op->name, remark);
}

/* Keeps the first wrong answer on an input, and leaves another buffer in `wrong`. */
static void reject_answer(struct hwpick__session *session, const struct hwpick__answer *right,
                          struct hwpick__answer *wrong)
{
    const struct hwpick_trial *expected = &right->trial, *actual = &wrong->trial;
    char detail[256] = "";
    size_t shared = expected->output_bytes < actual->output_bytes ? expected->output_bytes
                                                                  : actual->output_bytes;
    size_t at = 0;
    while (at < shared &&
           ((const char *)expected->output)[at] == ((const char *)actual->output)[at])
        at++;
    if (!session->workload.agree && expected->result != actual->result)
        snprintf(detail, sizeof detail, "%" PRIu64 " instead of %" PRIu64, actual->result,
                 expected->result);
    else if (!session->workload.agree)
        snprintf(detail, sizeof detail,
                 "the output differs from byte %zu, and the workload has no `agree`", at);
    if (!actual->variant && !session->workload.reset)
        snprintf(detail + strlen(detail), sizeof detail - strlen(detail),
                 "%sif `run` changes its input, give the workload a `reset`", *detail ? "; " : "");
    hwpick__fault_reject(session, actual->variant,
                         actual->variant ? "gave a wrong answer" : "gave two different answers",
                         *detail ? detail : NULL);
    struct hwpick__answer *dissent = &session->answers[HWPICK__DISSENT];
    if (session->status != HWPICK_OK)
        return;
    if (!session->has_dissent)
        swap_answers(dissent, wrong);
    else if (hwpick__trial_agree(session, dissent, wrong))
        blame_reference(session, dissent->trial.variant, actual->variant);
    session->has_dissent = true;
}

/* One that its author lets serve the call can vouch for another. */
static void note_agreement(struct hwpick__session *session, unsigned variant, unsigned witness)
{
    const struct hwpick__contestant *other = &session->contestants[witness];
    const uint64_t *call = session->prepared.sizes;
    if (witness && !other->valid && !hwpick__guard_holds(other->when, call))
        return;
    struct hwpick__contestant *contestant = &session->contestants[variant];
    uint64_t bulk = hwpick__call_bulk(&session->op->dims, call);
    hwpick__box_add(&contestant->checked, call, session->space.dim_count);
    contestant->checked_bulk = bulk > contestant->checked_bulk ? bulk : contestant->checked_bulk;
}

/* The baseline and the latest answer differ. A fresh run of the reference becomes the baseline and
 * judges both, so a reference that cannot repeat itself is blamed and not its rivals. */
static void arbitrate(struct hwpick__session *session)
{
    struct hwpick__answer *baseline = &session->answers[HWPICK__BASELINE];
    struct hwpick__answer *latest = &session->answers[HWPICK__LATEST];
    struct hwpick__answer *judge = &session->answers[HWPICK__SPARE];
    unsigned first = baseline->trial.variant, second = latest->trial.variant;
    struct hwpick__timed timed;
    session->is_judging = true;
    bool judged = hwpick__trial_answer(session, 0, judge, &timed);
    session->is_judging = false;
    if (!judged)
        return;
    bool baseline_held = hwpick__trial_agree(session, judge, baseline);
    bool latest_held = hwpick__trial_agree(session, judge, latest);
    if (!latest_held && !second)
        reject_answer(session, judge, latest);
    if (!baseline_held && session->status == HWPICK_OK)
        reject_answer(session, judge, baseline);
    if (!latest_held && session->status == HWPICK_OK)
        reject_answer(session, judge, latest);
    note_agreement(session, 0, 0);
    note_agreement(session, latest_held ? second : first, 0);

    swap_answers(baseline, judge);
    for (unsigned variant = 1; !baseline_held && variant < session->variant_count; variant++) {
        bool sided_with_it = session->agreed[variant];
        session->agreed[variant] = false;
        session->is_judging = sided_with_it;
        if (sided_with_it)
            hwpick__check_variant(session, variant, &timed);
        session->is_judging = false;
    }
}

bool hwpick__check_variant(struct hwpick__session *session, unsigned variant,
                           struct hwpick__timed *timed)
{
    struct hwpick__answer *baseline = &session->answers[HWPICK__BASELINE];
    struct hwpick__answer *latest = &session->answers[HWPICK__LATEST];
    if (!hwpick__trial_answer(session, variant, session->has_baseline ? latest : baseline, timed))
        return false;
    hwpick__fault_pass(session, variant, true);
    if (!variant)
        note_agreement(session, 0, 0);
    if (!session->has_baseline) {
        memset(session->agreed, 0, sizeof session->agreed);
        session->has_baseline = true;
    } else if (!hwpick__trial_agree(session, baseline, latest)) {
        arbitrate(session);
    } else if (variant != baseline->trial.variant) {
        session->agreed[variant] = true;
        note_agreement(session, variant, baseline->trial.variant);
        note_agreement(session, baseline->trial.variant, variant);
    }
    return session->contestants[variant].running && session->status == HWPICK_OK;
}

void hwpick__check_for_answers(struct hwpick__session *session)
{
    if (session->status != HWPICK_OK || session->params.flags & HWPICK_CALIBRATE_NO_CHECK ||
        !session->sample_count || session->resumes || !(session->contestants[0].first_call_ns > 0))
        return;
    const char *name = session->op->declaration.name;
    if (!session->has_answer)
        session->status = HWPICK__FAIL(
            HWPICK_ERR_WORKLOAD,
            "%s: the workload gives no answer, so no variant can be checked: have `run` set "
            "trial->result, or give `output_bytes` and write to trial->output",
            name);
    else if (session->expects_output && !session->has_written)
        session->status = HWPICK__FAIL(
            HWPICK_ERR_WORKLOAD,
            "%s: the reference never wrote to trial->output, so no output can be checked: have "
            "`run` write or copy its answer there, or leave `output_bytes` out",
            name);
    session->is_discredited |= session->status != HWPICK_OK;
}
