#include "calibrate/check.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define EDGE_SHARE_OF_BUDGET 0.1
/* The short sizes span two 64-byte vectors and a tail. A prime, so that a stride visits them all
 * and a small budget still gets a spread. */
enum { SHORT_SIZES = 131, SHORT_STRIDE = 37, FIRST_SIZES = 4, POWER_SIZES = 12 };

static bool answers_agree(const struct hwpick__session *session,
                          const struct hwpick_trial *expected, const struct hwpick_trial *actual)
{
    if (session->workload.agree)
        return session->workload.agree(expected, actual);
    return expected->result == actual->result && expected->output_bytes == actual->output_bytes &&
           memcmp(expected->output, actual->output, actual->output_bytes) == 0;
}

static void reject_answer(struct hwpick__session *session, const struct hwpick_trial *expected,
                          const struct hwpick_trial *actual)
{
    char detail[128];
    size_t shared = expected->output_bytes < actual->output_bytes ? expected->output_bytes
                                                                  : actual->output_bytes;
    size_t at = 0;
    while (at < shared &&
           ((const char *)expected->output)[at] == ((const char *)actual->output)[at])
        at++;
    if (expected->result != actual->result)
        snprintf(detail, sizeof detail, "%" PRIu64 " instead of %" PRIu64, actual->result,
                 expected->result);
    else
        snprintf(detail, sizeof detail,
                 "the output differs from byte %zu, and the workload has no `agree`", at);
    hwpick__trial_reject(session, actual->variant,
                         actual->variant ? "gave a wrong answer" : "gave two different answers",
                         session->workload.agree ? NULL : detail);
}

/* The baseline and the latest answer differ. A fresh run of the reference becomes the baseline and
 * judges both, so a reference that cannot repeat itself is blamed and not its rivals. */
static void arbitrate(struct hwpick__session *session)
{
    struct hwpick__answer *answers = session->answers;
    struct hwpick__timed timed;
    if (!hwpick__trial_answer(session, 0, &answers[2], &timed)) {
        /* Out of time. The reference's first answer is evidence enough; a peer's is not. */
        if (session->status == HWPICK_OK && answers[0].trial.variant == 0)
            reject_answer(session, &answers[0].trial, &answers[1].trial);
        return;
    }
    bool baseline_held = answers_agree(session, &answers[2].trial, &answers[0].trial);
    if (!baseline_held)
        reject_answer(session, &answers[2].trial, &answers[0].trial);
    if (session->status == HWPICK_OK &&
        !answers_agree(session, &answers[2].trial, &answers[1].trial))
        reject_answer(session, &answers[2].trial, &answers[1].trial);

    struct hwpick__answer old_baseline = answers[0];
    answers[0] = answers[2];
    answers[2] = old_baseline;
    for (unsigned variant = 1; !baseline_held && variant < session->variant_count; variant++) {
        bool sided_with_it = session->agreed[variant];
        session->agreed[variant] = false;
        if (sided_with_it)
            hwpick__check_variant(session, variant, &timed);
    }
}

bool hwpick__check_variant(struct hwpick__session *session, unsigned variant,
                           struct hwpick__timed *timed)
{
    struct hwpick__answer *answers = session->answers;
    if (!hwpick__trial_answer(session, variant, &answers[session->has_baseline], timed))
        return false;
    if (!session->has_baseline) {
        memset(session->agreed, 0, sizeof session->agreed);
        session->has_baseline = true;
    } else if (answers_agree(session, &answers[0].trial, &answers[1].trial)) {
        session->agreed[variant] = true;
    } else {
        arbitrate(session);
    }
    return session->contestants[variant].running && session->status == HWPICK_OK;
}

/* How many multiples above the least size the `index`th check lies: 0, 1, 3, 2, then the other
 * short sizes, then either side of each power of two from 256 to 8192. */
static uint64_t edge_offset(unsigned index)
{
    if (index < FIRST_SIZES)
        return index ^ index >> 1;
    index -= FIRST_SIZES;
    if (index < SHORT_SIZES)
        return (index + 1) * SHORT_STRIDE % SHORT_SIZES;
    index -= SHORT_SIZES;
    return (UINT64_C(256) << index / 2) + (index % 2 ? 1 : UINT64_MAX);
}

/* False if that check lies outside the workload's range or repeats another. */
static bool edge_dims(const struct hwpick__session *session, unsigned index, uint64_t *dims)
{
    const struct hwpick_workload *workload = &session->workload;
    uint64_t offset = edge_offset(index);
    if (index >= FIRST_SIZES && offset < FIRST_SIZES)
        return false;
    for (size_t axis = 0; axis < HWPICK_MAX_DIMS; axis++) {
        uint64_t room = (workload->max[axis] - workload->min[axis]) / workload->multiple[axis];
        if (axis == 0 && offset > room)
            return false;
        /* Small, coprime cycles mix the tails of the other dimensions in. */
        uint64_t cycle = axis == 1 ? 19 : 17;
        uint64_t steps = axis == 0 ? offset : index % (room < cycle ? room + 1 : cycle);
        dims[axis] = workload->min[axis] + steps * workload->multiple[axis];
    }
    return true;
}

void hwpick__check_edges(struct hwpick__session *session)
{
    double until_left_ns = (1 - EDGE_SHARE_OF_BUDGET) * (double)session->params.budget_ns;
    for (unsigned index = 0; index < FIRST_SIZES + SHORT_SIZES + POWER_SIZES; index++) {
        uint64_t dims[HWPICK_MAX_DIMS];
        if (!edge_dims(session, index, dims))
            continue;
        if (!hwpick__trial_prepare(session, dims))
            return;
        struct hwpick__timed timed;
        for (unsigned variant = 0; variant < session->variant_count; variant++)
            hwpick__check_variant(session, variant, &timed);
        /* Starting the variants must not use up the share meant for checking them. */
        double left_ns = hwpick__session_left_ns(session);
        if (index == 0 && session->workload.setup)
            until_left_ns = (1 - EDGE_SHARE_OF_BUDGET) * left_ns;
        if (left_ns < until_left_ns)
            return;
    }
}
