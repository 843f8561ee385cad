#include "calibrate/check.h"

#include "stats/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define EDGE_SHARE_OF_BUDGET 0.1
/* The short sizes span two 64-byte vectors and a tail. A prime, so that a stride visits them all
 * and a small budget still gets a spread. */
enum { SHORT_SIZES = 131, SHORT_STRIDE = 37, FIRST_SIZES = 4, POWER_SIZES = 12 };
enum { EDGE_CALLS = FIRST_SIZES + SHORT_SIZES + POWER_SIZES, LISTED_EDGE_CALLS = 16 };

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

/* The first size runs through its edges, and small, coprime cycles mix in the tails and codes of
 * the other dimensions. False if that check lies outside the workload's range or repeats another.
 */
static bool edge_call(struct hwpick__session *session, unsigned index, uint64_t *call)
{
    static const uint8_t cycles[] = {19, 17, 23, 13, 11};
    const struct hwpick__space *space = &session->space;
    uint64_t offset = edge_offset(index);
    if (index >= FIRST_SIZES && offset < FIRST_SIZES)
        return false;
    size_t others = 0;
    bool has_lead = false;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__extent *extent = &space->dims[dim];
        uint64_t room = (extent->most - extent->least) / extent->step;
        uint64_t cycle = cycles[others % HWPICK__COUNT(cycles)];
        bool leads = !has_lead && extent->kind == HWPICK_DIM_SIZE;
        if (leads && offset > room)
            return false;
        if (extent->kind != HWPICK_DIM_SIZE)
            call[dim] =
                hwpick__space_along(space, dim, index ? hwpick__random_unit(&session->seed) : 0);
        else
            call[dim] = extent->least +
                        extent->step * (leads ? offset : index % (room < cycle ? room + 1 : cycle));
        others += extent->kind == HWPICK_DIM_SIZE && !leads;
        has_lead |= leads;
    }
    return (has_lead || index < (space->dim_count ? LISTED_EDGE_CALLS : 1)) &&
           hwpick__space_mend(space, NULL, call, &session->seed);
}

static bool listed_edge_call(const struct hwpick__space *space, unsigned index, uint64_t *call)
{
    if (index >= space->listed_count || index >= LISTED_EDGE_CALLS)
        return false;
    /* The smallest calls of a list may be large, and only the climb knows what those cost. */
    if (hwpick__space_volume(space, space->listed[index]) >
        hwpick__space_volume(space, space->listed[0]) + 1)
        return false;
    memcpy(call, space->listed[index], space->dim_count * sizeof *call);
    return true;
}

static bool check_call(struct hwpick__session *session, const uint64_t *call)
{
    if (!hwpick__trial_prepare(session, call))
        return false;
    struct hwpick__timed timed;
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        hwpick__check_variant(session, variant, &timed);
    return true;
}

/* The variants that have a `valid` take turns to get a check of their own, near `call`. */
static void check_near(struct hwpick__session *session, unsigned index, uint64_t *call)
{
    enum { FURTHEST_OCTAVES = 4 };
    const struct hwpick__space *space = &session->space;
    const struct hwpick__contestant *contestant =
        &session->contestants[index % session->variant_count];
    if (!contestant->running || hwpick__guard_holds(contestant->valid, call))
        return;
    double limit = hwpick__space_volume(space, call) + FURTHEST_OCTAVES * (double)space->dim_count;
    if (hwpick__space_mend(space, contestant->valid, call, &session->seed) &&
        hwpick__space_volume(space, call) <= limit)
        check_call(session, call);
}

void hwpick__check_edges(struct hwpick__session *session)
{
    double until_left_ns = (1 - EDGE_SHARE_OF_BUDGET) * (double)session->params.budget_ns;
    for (unsigned index = 0; index < EDGE_CALLS; index++) {
        uint64_t call[HWPICK_MAX_DIMS] = {0};
        if (!(session->space.listed ? listed_edge_call(&session->space, index, call)
                                    : edge_call(session, index, call)))
            continue;
        if (!check_call(session, call))
            return;
        check_near(session, index, call);
        /* Starting the variants must not use up the share meant for checking them. */
        double left_ns = hwpick__session_left_ns(session);
        if (index == 0 && session->workload.setup)
            until_left_ns = (1 - EDGE_SHARE_OF_BUDGET) * left_ns;
        if (left_ns < until_left_ns)
            return;
    }
}
