/* The public calls that calibrate: taking turns, measuring, and saving. */
#include "context/context.h"

#include "base/hash.h"
#include "calibrate/fault.h"
#include "calibrate/passes.h"
#include "route/build.h"
#include "route/control.h"
#include "route/kind.h"

#include <stdio.h>

/* A start-up keeps this part of its budget for saving, */
#define SAVING_PARTS 16
#define LONGEST_SAVING_NS (10 * HWPICK_MS)
/* and waits no longer than leaves it this part to measure in. */
#define MEASURING_PARTS 8

static hwpick_status adopt_build(hwpick_op *op, const struct hwpick__session *session,
                                 bool distrust_others)
{
    hwpick__mutex_lock(op->router->mutex);
    hwpick_status status =
        hwpick__op_adopt_build(op, (uintptr_t)session->workload.run, distrust_others);
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}

hwpick_status hwpick_calibrate(hwpick_op *op, const struct hwpick_workload *workload,
                               const struct hwpick_calibrate_params *params)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    const hwpick_context *context = op->router->context;
    struct hwpick__session session;
    status = hwpick__session_init(&session, op, workload, params, &context->timer);
    struct hwpick__turn_request request = {.lock_path = context->lock_path,
                                           .patience_ns = session.params.wait_ns};
    if (status == HWPICK_OK)
        status = hwpick__machine_check_measurable(context->machine);
    if (status == HWPICK_OK)
        status = adopt_build(op, &session, false);
    if (status == HWPICK_OK)
        status = hwpick__turn_begin(&session, &request);
    if (status == HWPICK_OK)
        status = hwpick__turn_take(session.turn);
    if (status == HWPICK_OK)
        status = hwpick__passes_run(op, &session);
    hwpick__turn_end(session.turn);
    hwpick__session_release(&session);
    return status;
}

struct start_up {
    hwpick_op *op;
    hwpick_context *context;
    struct hwpick__session session;
    char *build;
    bool is_unreadable; /* The profile, of which opening has already warned. */
    bool has_news;      /* Another has worked on the operation since this context read of it. */
};

/* Whether the user has settled which variant runs, perhaps to keep another from running at all. */
static bool is_commanded(hwpick_op *op)
{
    struct hwpick__decision commands[HWPICK_MAX_VARIANTS];
    bool found = false;
    hwpick__mutex_lock(op->router->mutex);
    for (size_t i = 0, count = hwpick__op_commands(op, commands); i < count; i++)
        found |= hwpick__op_eligible(op, commands[i].variant);
    hwpick__mutex_unlock(op->router->mutex);
    return found;
}

/* Changes with any record that the operation goes by. The caller holds the mutex. */
static uint64_t digest_records(hwpick_op *op)
{
    hwpick_core_order kinds[2];
    uint64_t digest = HWPICK__HASH_START;
    for (size_t kind = 0, count = hwpick__op_kinds(op, kinds); kind < count; kind++) {
        hwpick__op_focus(op, kinds[kind]);
        for (size_t i = 0; i < op->declaration.variant_count; i++) {
            const struct hwpick__match *match = &op->variants[i].match;
            digest = hwpick__hash_number(digest, match->timings ? match->timings->updated_us : 0);
        }
    }
    return digest;
}

/* Fails only for lack of memory. */
static hwpick_status read_news(struct start_up *start)
{
    if (!start->context->profile_path)
        return HWPICK_OK;
    hwpick__mutex_lock(&start->context->mutex);
    uint64_t before = digest_records(start->op);
    hwpick_status status = hwpick__context_reload_op(start->op);
    start->has_news |= digest_records(start->op) != before;
    hwpick__mutex_unlock(&start->context->mutex);
    start->is_unreadable = status != HWPICK_OK && status != HWPICK_ERR_NOT_FOUND;
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_OK;
}

static uint64_t saving_share_ns(const struct start_up *start)
{
    uint64_t share_ns = start->session.params.budget_ns / SAVING_PARTS;
    return share_ns < LONGEST_SAVING_NS ? share_ns : LONGEST_SAVING_NS;
}

/* Waits for another writer as long as the budget allows, of which `spent_ns` is gone. */
static hwpick_status save_start_up(const struct start_up *start, uint64_t spent_ns)
{
    uint64_t budget_ns = start->session.params.budget_ns, least_ns = budget_ns / SAVING_PARTS;
    hwpick_status status = hwpick__context_save(
        start->context, spent_ns < budget_ns - least_ns ? budget_ns - spent_ns : least_ns);
    if (status != HWPICK_OK && status != HWPICK_ERR_NO_MEMORY && !start->is_unreadable)
        hwpick__log(&start->context->log, HWPICK_LOG_WARNING, "the measurements were not saved: %s",
                    hwpick_last_error());
    return status;
}

/* The note is the only record of the death until the profile has one. */
static hwpick_status settle_orphan(struct start_up *start, const struct hwpick__orphan *orphan)
{
    hwpick__mutex_lock(&start->context->mutex);
    bool is_ours = hwpick__op_is_build(start->op, *orphan->build ? orphan->build : NULL);
    hwpick__mutex_unlock(&start->context->mutex);
    hwpick_status status = is_ours ? hwpick__calibration_mourn(start->op, orphan->note) : HWPICK_OK;
    if (is_ours && status == HWPICK_OK)
        status = save_start_up(start, UINT64_MAX);
    hwpick__turn_bury(start->session.turn, status != HWPICK_OK);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_OK;
}

/* Ends with the whole turn, or with nothing `needed` any more, or with a failure. */
static hwpick_status claim_and_take(struct start_up *start, bool *needed)
{
    struct hwpick__turn_held *turn = start->session.turn;
    for (bool settled = false; !settled;) {
        struct hwpick__orphan orphan;
        hwpick_status claimed = hwpick__turn_claim(turn, &settled, &orphan);
        if (claimed != HWPICK_OK)
            return claimed;
        hwpick_status status = read_news(start);
        if (status == HWPICK_OK && orphan.build)
            status = settle_orphan(start, &orphan);
        if (status == HWPICK_OK)
            status = hwpick__passes_needed(start->op, &start->session, needed);
        *needed &= !start->has_news;
        if (status != HWPICK_OK || !*needed)
            return status;
    }
    return hwpick__turn_take(turn);
}

static hwpick_status await_turn(struct start_up *start, bool *needed)
{
    hwpick_context *context = start->context;
    uint64_t budget_ns = start->session.params.budget_ns;
    const char *build = NULL;
    hwpick__mutex_lock(&context->mutex);
    struct hwpick__turn_request request = {
        .lock_path = context->lock_path,
        .at_start = true,
        .patience_ns = budget_ns - saving_share_ns(start) - budget_ns / MEASURING_PARTS,
        .profile_path = hwpick__path_now(&context->router.store.path),
        .machine = hwpick__machine_id(context->machine),
    };
    hwpick_status status = hwpick__machine_take_error(context->machine);
    if (status == HWPICK_OK)
        status = hwpick__op_build_text(start->op, &build);
    if (status == HWPICK_OK && !(request.build = start->build = hwpick__strdup(build ? build : "")))
        status = HWPICK_ERR_NO_MEMORY;
    hwpick__mutex_unlock(&context->mutex);

    if (status == HWPICK_OK)
        status = hwpick__turn_begin(&start->session, &request);
    if (status == HWPICK_OK)
        status = claim_and_take(start, needed);
    /* The calibration that is under way will see to it. */
    if (hwpick__turn_recurses(start->session.turn)) {
        *needed = false;
        return HWPICK_OK;
    }
    /* One that claims nothing, as hwpick_calibrate() does, may have been saved meanwhile. */
    if (status != HWPICK_OK || !*needed || !hwpick__turn_waited_ns(start->session.turn))
        return status;
    status = read_news(start);
    *needed = !start->has_news;
    return status;
}

/* Saves with the turn held, so that whoever waits for it finds the result. */
static hwpick_status measure_and_save(struct start_up *start)
{
    struct hwpick__session *session = &start->session;
    uint64_t waited_ns = hwpick__turn_waited_ns(session->turn);
    /* A pause may have drawn out the last of the waiting. */
    uint64_t most_ns = session->params.budget_ns - session->params.budget_ns / MEASURING_PARTS;
    session->spent_ns = waited_ns + saving_share_ns(start);
    session->spent_ns = session->spent_ns < most_ns ? session->spent_ns : most_ns;

    const struct hwpick__timer *timer = &session->timer;
    uint64_t began_ns = timer->now_ns(timer->user);
    hwpick_status status = hwpick__passes_run(start->op, session);
    if ((status != HWPICK_OK && status != HWPICK_ERR_WORKLOAD) || !start->context->profile_path)
        return status;
    char message[HWPICK__MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", hwpick_last_error());
    if (save_start_up(start, waited_ns + (timer->now_ns(timer->user) - began_ns)) ==
        HWPICK_ERR_NO_MEMORY)
        return HWPICK_ERR_NO_MEMORY;
    return status == HWPICK_OK ? status : HWPICK__FAIL(status, "%s", message);
}

/* A tree that had to be grown, as for a profile of version 1, is saved so that the next start need
 * not grow it. Failing that costs only time. */
static hwpick_status save_grown_tree(const struct start_up *start)
{
    hwpick_context *context = start->context;
    hwpick__mutex_lock(&context->mutex);
    bool unsaved = hwpick__store_has_unsaved_tree(&context->router.store, &start->op->declaration);
    hwpick__mutex_unlock(&context->mutex);
    hwpick_status status = unsaved && context->profile_path
                               ? hwpick__context_save(context, saving_share_ns(start))
                               : HWPICK_OK;
    if (status == HWPICK_OK || status == HWPICK_ERR_NO_MEMORY)
        return status;
    hwpick__log(&context->log, HWPICK_LOG_INFO, "the routes were not saved: %s",
                hwpick_last_error());
    return HWPICK_OK;
}

static hwpick_status calibrate_at_start(struct start_up *start)
{
    bool needed = false;
    hwpick_status status = hwpick__passes_needed(start->op, &start->session, &needed);
    if (status != HWPICK_OK)
        return status;
    status = needed ? await_turn(start, &needed) : save_grown_tree(start);
    if (status == HWPICK_OK && needed)
        status = measure_and_save(start);
    hwpick__mutex_lock(&start->context->mutex);
    if (status == HWPICK_OK && !needed && hwpick__disable_unstartable(start->op))
        status = hwpick__op_publish(start->op);
    start->op->has_had_start_up |= status == HWPICK_OK || status == HWPICK_ERR_WORKLOAD;
    hwpick__mutex_unlock(&start->context->mutex);
    return status;
}

hwpick_status hwpick_calibrate_if_needed(hwpick_op *op, const struct hwpick_workload *workload,
                                         uint64_t budget_ns)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    hwpick_context *context = op->router->context;
    struct start_up start = {.op = op, .context = context};
    status = hwpick__session_init(&start.session, op, workload,
                                  HWPICK_CALIBRATE(.budget_ns = budget_ns), &context->timer);
    start.session.at_start = true;
    /* A replay measures nothing that could take the place of another build's timings. */
    if (status == HWPICK_OK)
        status = adopt_build(op, &start.session, !hwpick__machine_is_replay(context->machine));
    if (status == HWPICK_OK && context->calibrates_at_start && !is_commanded(op))
        status = calibrate_at_start(&start);
    hwpick__turn_end(start.session.turn);
    hwpick__session_release(&start.session);
    free(start.build);
    /* Callers may ignore the status, since picks work whatever it is. */
    if (status == HWPICK_ERR_WORKLOAD)
        hwpick__log(&context->log, HWPICK_LOG_WARNING, "the calibration stopped: %s",
                    hwpick_last_error());
    return status;
}
