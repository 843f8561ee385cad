/* The public calls that change an operation's routes at run time. */
#include "route/control.h"

#include <inttypes.h>

hwpick_status hwpick__op_check_variant(const hwpick_op *op, uint64_t variant)
{
    if (!op)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the operation is NULL");
    if (variant >= op->declaration.variant_count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "operation '%s' has no variant %" PRIu64,
                            op->declaration.name, variant);
    return HWPICK_OK;
}

hwpick_status hwpick__op_check_removable(const hwpick_op *op, size_t variant)
{
    hwpick_status status = hwpick__op_check_variant(op, variant);
    if (status == HWPICK_OK && variant == 0)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "'%s' is the fallback of operation '%s', and must stay in use",
                            op->declaration.variants[0].name, op->declaration.name);
    return status;
}

const char *hwpick_op_variant_name(const hwpick_op *op, unsigned variant)
{
    return op && variant < op->declaration.variant_count ? op->declaration.variants[variant].name
                                                         : NULL;
}

const struct hwpick_dim *hwpick_op_dim(const hwpick_op *op, size_t index)
{
    return op && index < op->dims.count ? &op->dims.dims[index] : NULL;
}

bool hwpick_op_eligible(hwpick_op *op, unsigned variant)
{
    if (!hwpick_op_variant_name(op, variant))
        return false;
    hwpick__mutex_lock(op->router->mutex);
    bool eligible = hwpick__op_eligible(op, variant);
    hwpick__mutex_unlock(op->router->mutex);
    return eligible;
}

static hwpick_status refuse_to_force(const hwpick_op *op, unsigned variant)
{
    struct hwpick__buffer why = {0};
    hwpick__op_why_ineligible(op, variant, &why);
    hwpick_status status = HWPICK_ERR_NO_MEMORY;
    if (!why.failed)
        status = HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "cannot force '%s', which %s",
                              op->declaration.variants[variant].name, why.text);
    hwpick__buffer_release(&why);
    return status;
}

hwpick_status hwpick_op_force(hwpick_op *op, unsigned variant)
{
    hwpick_status status = hwpick__op_check_variant(op, variant == HWPICK_NO_VARIANT ? 0 : variant);
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(op->router->mutex);
    if (variant == HWPICK_NO_VARIANT || hwpick__op_eligible(op, variant)) {
        op->controls.forced = variant;
        status = hwpick__op_publish(op);
    } else {
        status = refuse_to_force(op, variant);
    }
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}

static hwpick_status set_disabled(hwpick_op *op, unsigned variant, bool disabled)
{
    hwpick_status status =
        disabled ? hwpick__op_check_removable(op, variant) : hwpick__op_check_variant(op, variant);
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(op->router->mutex);
    hwpick__op_set_disabled(op, variant, disabled);
    status = hwpick__op_publish(op);
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}

hwpick_status hwpick_op_disable(hwpick_op *op, unsigned variant)
{
    return set_disabled(op, variant, true);
}

hwpick_status hwpick_op_enable(hwpick_op *op, unsigned variant)
{
    return set_disabled(op, variant, false);
}

hwpick_status hwpick_op_expect_calls(hwpick_op *op, uint64_t calls)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(op->router->mutex);
    op->controls.expected_calls = calls;
    status = hwpick__op_publish(op);
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}
