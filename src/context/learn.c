/* The controls on live learning. */
#include "context/context.h"
#include "route/control.h"

hwpick_status hwpick_set_learning(hwpick_context *context, hwpick_learning learning)
{
    if (!context)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context is NULL");
    if ((unsigned)learning > HWPICK_LEARN_FROZEN)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%d is not a hwpick_learning", (int)learning);
    hwpick__mutex_lock(&context->mutex);
    HWPICK__STORE_RELAXED(&context->router.learning,
                          context->may_learn ? learning : HWPICK_LEARN_FROZEN);
    for (hwpick_op *op = context->router.ops; op; op = op->next)
        hwpick__live_wake(op);
    hwpick__mutex_unlock(&context->mutex);
    return HWPICK_OK;
}

hwpick_status hwpick_learn(hwpick_context *context)
{
    if (!context)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context is NULL");
    while (!hwpick__mutex_borrow(&context->mutex))
        hwpick__sleep_ns(50000);
    for (hwpick_op *op = context->router.ops; op; op = op->next) {
        struct hwpick__desk *desk = hwpick__op_is_frozen(op) ? NULL : hwpick__desk_lock(op, false);
        if (desk)
            hwpick__desk_catch_up(desk);
        hwpick__desk_unlock(desk);
    }
    hwpick__mutex_give_back(&context->mutex);
    return HWPICK_OK;
}

hwpick_status hwpick_op_set_trial_share(hwpick_op *op, double share)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    if (!(share >= 0 && share <= 0.5))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the trials' share must be from 0 to 0.5");
    HWPICK__STORE_RELEASE(&op->live.trial_millionths, (uint32_t)(share * 1e6 + 0.5));
    struct hwpick__desk *desk = hwpick__desk_lock(op, false);
    if (desk)
        hwpick__pupils_set_terms(desk);
    hwpick__desk_unlock(desk);
    return HWPICK_OK;
}

static void add_totals(struct hwpick_live_totals *totals, const struct hwpick__learner *learner,
                       size_t variant_count)
{
    for (size_t i = 0; learner && i < variant_count; i++) {
        struct hwpick__live_tally tally = hwpick__learner_tally(learner, i, false);
        totals->calls += tally.calls;
        totals->timed_calls += tally.timed_calls;
        totals->trials += tally.trials;
        totals->time_ns += (double)tally.time_ns;
        totals->rules_time_ns += (double)tally.rules_time_ns;
        totals->trial_loss_ns += (double)tally.lost_ns;
    }
}

hwpick_status hwpick_op_live_totals(hwpick_op *op, struct hwpick_live_totals *totals)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    if (!totals || totals->struct_size < sizeof *totals)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the totals are NULL, or their struct_size is not their size");
    *totals = (struct hwpick_live_totals){.struct_size = totals->struct_size};
    struct hwpick__desk *desk = hwpick__desk_lock(op, false);
    for (size_t kind = 0; desk && kind < HWPICK__COUNT(desk->pupils); kind++)
        add_totals(totals, desk->pupils[kind].learner, op->declaration.variant_count);
    totals->route_changes = desk ? desk->route_changes : 0;
    hwpick__desk_unlock(desk);
    return HWPICK_OK;
}
