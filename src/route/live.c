/* The live calls. For now each is a plain pick. */
#include "route/op.h"

#include <hwpick/live.h>

unsigned hwpick_private_look(hwpick_op *op, const uint64_t *sizes, size_t size_count,
                             const bool *allowed, struct hwpick_call *call, uint32_t *dice)
{
    (void)dice;
    if (call)
        call->private_seal = 0;
    return hwpick_pick_among(op, sizes, size_count, allowed);
}

unsigned(hwpick_begin)(hwpick_op *op, const uint64_t *sizes, size_t size_count, const bool *allowed,
                       struct hwpick_call *call)
{
    return hwpick_private_look(op, sizes, size_count, allowed, call, NULL);
}

void(hwpick_end)(struct hwpick_call *call)
{
    hwpick_abandon(call);
}

bool hwpick_call_is_timed(const struct hwpick_call *call)
{
    return call && call->private_seal;
}

void hwpick_end_with_time(struct hwpick_call *call, double time_ns)
{
    (void)time_ns;
    hwpick_abandon(call);
}

void hwpick_abandon(struct hwpick_call *call)
{
    if (call)
        call->private_seal = 0;
}

hwpick_status hwpick_set_learning(hwpick_context *context, hwpick_learning learning)
{
    (void)learning;
    return hwpick_learn(context);
}

hwpick_status hwpick_learn(hwpick_context *context)
{
    return context ? HWPICK_OK : HWPICK_ERR_INVALID;
}

hwpick_status hwpick_op_set_trial_share(hwpick_op *op, double share)
{
    return op && share >= 0 ? HWPICK_OK : HWPICK_ERR_INVALID;
}

hwpick_status hwpick_op_live_totals(hwpick_op *op, struct hwpick_live_totals *totals)
{
    return op && totals ? HWPICK_OK : HWPICK_ERR_INVALID;
}
