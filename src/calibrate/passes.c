#include "calibrate/passes.h"

#include "calibrate/need.h"
#include "calibrate/result.h"
#include "route/kind.h"

#include <stdio.h>

struct calibration_pass {
    const struct hwpick__core_group *group;
    struct hwpick__session session;
    const struct hwpick__session *plan;
    uint64_t earlier_ns; /* The budgets of the passes before it. */
    char message[HWPICK__MESSAGE_BYTES];
};

static hwpick_status find_groups(const hwpick_op *op, struct hwpick__core_groups *groups)
{
    if (hwpick__op_by_core(op))
        return hwpick__cores_group(op->router->cores, groups);
    *groups = (struct hwpick__core_groups){.count = 1};
    return HWPICK_OK;
}

/* Never 0, which would ask for the default. */
static uint64_t budget_share_ns(const struct hwpick__session *plan,
                                const struct hwpick__core_groups *groups)
{
    return (plan->params.budget_ns - 1) / groups->count + 1;
}

static bool report_whole_progress(void *user, const struct hwpick_progress *progress)
{
    const struct calibration_pass *pass = user;
    const struct hwpick_calibrate_params *params = &pass->plan->params;
    struct hwpick_progress whole = *progress;
    whole.spent_ns += pass->earlier_ns;
    whole.budget_ns = params->budget_ns;
    return params->progress(params->progress_user, &whole);
}

static hwpick_status open_pass(hwpick_op *op, struct calibration_pass *pass, uint64_t budget_ns)
{
    const struct hwpick__session *plan = pass->plan;
    struct hwpick_calibrate_params params = plan->params;
    params.struct_size = sizeof params;
    params.budget_ns = budget_ns;
    params.progress = params.progress ? report_whole_progress : NULL;
    params.progress_user = pass;
    struct hwpick_workload workload = plan->workload;
    workload.struct_size = sizeof workload;
    hwpick_status status =
        hwpick__session_init(&pass->session, plan->op, &workload, &params, &plan->timer);
    if (status != HWPICK_OK)
        return status;
    pass->session.turn = plan->turn;
    pass->session.at_start = plan->at_start;
    pass->session.spent_ns =
        (uint64_t)((double)plan->spent_ns * (double)budget_ns / (double)plan->params.budget_ns);
    hwpick__mutex_lock(op->router->mutex);
    hwpick__op_focus(op, pass->group->order);
    status = hwpick__session_enter(&pass->session);
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}

static bool kind_needs_calibration(hwpick_op *op, const struct hwpick__session *plan,
                                   hwpick_core_order kind, uint64_t budget_ns)
{
    hwpick__mutex_lock(op->router->mutex);
    hwpick__op_focus(op, kind);
    bool needed = hwpick__calibration_needed(plan, budget_ns);
    hwpick__mutex_unlock(op->router->mutex);
    return needed;
}

hwpick_status hwpick__passes_needed(hwpick_op *op, const struct hwpick__session *plan, bool *out)
{
    *out = false;
    if (hwpick__machine_is_replay(op->router->machine))
        return HWPICK_OK;
    struct hwpick__core_groups groups;
    hwpick_status status = find_groups(op, &groups);
    for (size_t i = 0; status == HWPICK_OK && !*out && i < groups.count; i++)
        *out = kind_needs_calibration(op, plan, groups.groups[i].order,
                                      budget_share_ns(plan, &groups));
    return status;
}

/* A variant is started once, and one that is wrong on either kind is wrong on both. */
static void follow_pass(struct calibration_pass *pass, const struct calibration_pass *before)
{
    pass->earlier_ns = before->session.params.budget_ns;
    for (unsigned i = 0; i < pass->session.variant_count; i++) {
        const struct hwpick__contestant *earlier = &before->session.contestants[i];
        struct hwpick__contestant *contestant = &pass->session.contestants[i];
        contestant->entered &= !earlier->rejection;
        contestant->running = earlier->running;
        contestant->started = earlier->started;
        contestant->setup_ns = earlier->setup_ns;
    }
    pass->session.follows = true;
}

static void run_pass_pinned(void *user)
{
    struct calibration_pass *pass = user;
    hwpick__session_run(&pass->session);
    /* The message is this thread's own, and would end with it. */
    snprintf(pass->message, sizeof pass->message, "%s", hwpick_last_error());
}

static hwpick_status run_pass(struct calibration_pass *pass)
{
    struct hwpick__session *session = &pass->session;
    if (pass->group->needs_pinning) {
        hwpick_status status = hwpick__run_pinned(&pass->group->cpus, 0, run_pass_pinned, pass);
        if (status != HWPICK_OK)
            return hwpick__within(status, "cannot calibrate on the %s cores",
                                  hwpick_core_order_name(pass->group->order));
        hwpick__set_error("%s", pass->message);
    } else {
        hwpick__session_run(session);
    }
    hwpick__log(session->log, HWPICK_LOG_DEBUG, "%s: %zu samples at %zu calls",
                session->op->declaration.name, session->sample_count, session->site_count);
    return session->status;
}

static hwpick_status commit_passes(hwpick_op *op, const struct calibration_pass *passes,
                                   size_t count)
{
    hwpick_status status = HWPICK_OK;
    hwpick__mutex_lock(op->router->mutex);
    for (size_t i = 0; status == HWPICK_OK && i < count; i++) {
        hwpick__op_focus(op, passes[i].group->order);
        status = hwpick__session_commit(&passes[i].session, op);
    }
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}

hwpick_status hwpick__passes_run(hwpick_op *op, const struct hwpick__session *plan)
{
    struct hwpick__core_groups groups;
    struct calibration_pass passes[HWPICK__COUNT(groups.groups)];
    size_t count = 0;
    hwpick_status status = find_groups(op, &groups);
    for (size_t i = 0; status == HWPICK_OK && i < groups.count; i++) {
        uint64_t budget_ns = budget_share_ns(plan, &groups);
        if (plan->at_start && !kind_needs_calibration(op, plan, groups.groups[i].order, budget_ns))
            continue;
        struct calibration_pass *pass = &passes[count++];
        *pass = (struct calibration_pass){.group = &groups.groups[i], .plan = plan};
        status = open_pass(op, pass, budget_ns);
        if (status == HWPICK_OK && pass != passes)
            follow_pass(pass, pass - 1);
        if (status == HWPICK_OK)
            status = run_pass(pass);
    }
    /* Nothing is stored until all have run, so that a failure leaves things as they were. A
     * start-up keeps what came before a failing callback, or each would pay to get there again. */
    if (status == HWPICK_OK || status == HWPICK_ERR_CANCELLED ||
        (status == HWPICK_ERR_WORKLOAD && plan->at_start && count &&
         !passes[count - 1].session.is_discredited)) {
        char message[HWPICK__MESSAGE_BYTES];
        snprintf(message, sizeof message, "%s", hwpick_last_error());
        hwpick_status committed = commit_passes(op, passes, count);
        if (committed != HWPICK_OK)
            status = committed;
        else if (status != HWPICK_OK)
            hwpick__set_error("%s", message);
    }
    for (size_t i = 0; i < count; i++)
        hwpick__session_release(&passes[i].session);
    return status;
}
