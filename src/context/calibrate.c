/* The public calls that calibrate: taking turns with other processes, measuring, and saving. */
#include "context/context.h"

#include "base/lock.h"
#include "calibrate/passes.h"
#include "route/build.h"
#include "route/control.h"

#include <hwpick/profile.h>

#define TURN_POLL_NS (HWPICK_MS / 2)

/* Waits until no other calibration is running, since each would spoil the other's timings. */
static hwpick_status wait_for_turn(const hwpick_context *context, struct hwpick__session *session,
                                   struct hwpick__lock *lock, uint64_t *waited_ns)
{
    const struct hwpick_calibrate_params *params = &session->params;
    uint64_t start_ns = hwpick__session_now(session);
    for (*waited_ns = 0;; *waited_ns = hwpick__session_now(session) - start_ns) {
        hwpick_status status = hwpick__lock_try(lock, context->lock_path);
        if (status == HWPICK_ERR_IO) {
            /* A read-only disk is no reason to go unmeasured. */
            hwpick__log(&context->log, HWPICK_LOG_INFO, "calibrating without the lock: %s",
                        hwpick_last_error());
            return HWPICK_OK;
        }
        if (status != HWPICK_ERR_BUSY)
            return status;
        struct hwpick_progress progress = {.stage = HWPICK_STAGE_WAITING,
                                           .spent_ns = hwpick__session_now(session) - start_ns,
                                           .budget_ns = params->wait_ns,
                                           .variant = HWPICK_NO_VARIANT};
        if (progress.spent_ns + TURN_POLL_NS > params->wait_ns)
            return HWPICK__FAIL(HWPICK_ERR_BUSY, "another calibration is running: it holds %s",
                                context->lock_path);
        if (params->progress && !params->progress(params->progress_user, &progress))
            return HWPICK__FAIL(HWPICK_ERR_CANCELLED, "stopped while waiting for a turn");
        context->timer.sleep_ns(context->timer.user, TURN_POLL_NS);
    }
}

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
    struct hwpick__lock lock = {-1};
    uint64_t waited_ns;
    status = hwpick__session_init(&session, op, workload, params, &context->timer);
    if (status == HWPICK_OK)
        status = hwpick__machine_check_measurable(context->machine);
    if (status == HWPICK_OK)
        status = adopt_build(op, &session, false);
    if (status == HWPICK_OK)
        status = wait_for_turn(context, &session, &lock, &waited_ns);
    if (status == HWPICK_OK)
        status = hwpick__passes_run(op, &session, false);
    hwpick__lock_release(&lock);
    hwpick__session_release(&session);
    return status;
}

static hwpick_status reload_timings(hwpick_op *op)
{
    hwpick__mutex_lock(op->router->mutex);
    hwpick_status status = hwpick__context_reload_op(op);
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}

/* A tree that had to be grown, as for a profile of version 1, is saved so that the next start need
 * not grow it. Failing that costs only time. */
static hwpick_status save_grown_tree(hwpick_op *op, uint64_t wait_ns)
{
    hwpick_context *context = op->router->context;
    hwpick__mutex_lock(&context->mutex);
    bool unsaved = hwpick__store_has_unsaved_tree(&context->router.store, &op->declaration);
    hwpick__mutex_unlock(&context->mutex);
    hwpick_status status =
        unsaved && context->profile_path ? hwpick__context_save(context, wait_ns) : HWPICK_OK;
    if (status == HWPICK_OK || status == HWPICK_ERR_NO_MEMORY)
        return status;
    hwpick__log(&context->log, HWPICK_LOG_INFO, "the routes were not saved: %s",
                hwpick_last_error());
    return HWPICK_OK;
}

/* Runs with the turn held, so that whoever waits for it finds the result saved. */
static hwpick_status measure_unless_done(hwpick_op *op, struct hwpick__session *session,
                                         uint64_t waited_ns)
{
    hwpick_context *context = op->router->context;
    hwpick_status readable = context->profile_path ? reload_timings(op) : HWPICK_OK;
    if (readable == HWPICK_ERR_NO_MEMORY)
        return readable;
    bool needed;
    hwpick_status status = hwpick__passes_needed(op, session, &needed);
    if (status != HWPICK_OK || !needed)
        return status;
    /* What the rest of the budget could measure would be kept for good. */
    if (waited_ns > session->params.budget_ns / 2)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another calibration took most of the time");
    session->params.budget_ns -= waited_ns;

    uint64_t end_ns = hwpick__session_now(session) + session->params.budget_ns;
    status = hwpick__passes_run(op, session, true);
    if (status != HWPICK_OK || !context->profile_path)
        return status;
    uint64_t now_ns = hwpick__session_now(session);
    status = hwpick__context_save(context, end_ns > now_ns ? end_ns - now_ns : 0);
    /* Opening has already warned of a profile that cannot be read. */
    bool was_readable = readable == HWPICK_OK || readable == HWPICK_ERR_NOT_FOUND;
    if (status != HWPICK_OK && status != HWPICK_ERR_NO_MEMORY && was_readable)
        hwpick__log(&context->log, HWPICK_LOG_WARNING, "the measurements were not saved: %s",
                    hwpick_last_error());
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_OK;
}

hwpick_status hwpick_calibrate_if_needed(hwpick_op *op, const struct hwpick_workload *workload,
                                         uint64_t budget_ns)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    const hwpick_context *context = op->router->context;
    struct hwpick__session session;
    status = hwpick__session_init(&session, op, workload, HWPICK_CALIBRATE(.budget_ns = budget_ns),
                                  &context->timer);
    /* A replay measures nothing that could take their place. */
    if (status == HWPICK_OK)
        status = adopt_build(op, &session, !hwpick__machine_is_replay(context->machine));
    bool needed = false;
    if (status == HWPICK_OK)
        status = hwpick__passes_needed(op, &session, &needed);
    if (status == HWPICK_OK && !needed)
        status = save_grown_tree(op, session.params.budget_ns);
    if (status == HWPICK_OK && needed) {
        struct hwpick__lock lock = {-1};
        uint64_t waited_ns;
        session.params.wait_ns = session.params.budget_ns;
        status = wait_for_turn(context, &session, &lock, &waited_ns);
        if (status == HWPICK_OK)
            status = measure_unless_done(op, &session, waited_ns);
        hwpick__lock_release(&lock);
    }
    hwpick__session_release(&session);
    return status;
}
