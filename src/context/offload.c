/* The operation that chooses between the CPU and the GPU. */
#include "route/offload.h"
#include "context/context.h"
#include "profile/declaration.h"
#include "route/gpu_variant.h"

#include <hwpick/offload.h>

static hwpick_status copy_with_defaults(struct hwpick__arena *arena, struct hwpick_op_params *out,
                                        const struct hwpick_op_params *given)
{
    static const struct hwpick_variant variants[] = {
        [HWPICK_OFFLOAD_CPU] = {.name = "cpu"},
        [HWPICK_OFFLOAD_GPU] = {.name = "gpu", .needs = "gpu.usable"},
    };
    struct hwpick_op_params params;
    hwpick_status status = hwpick__params_copy(&params, sizeof params, given, "hwpick_op_params");
    if (status != HWPICK_OK)
        return status;
    params.struct_size = sizeof params;
    if (!params.variants && !params.variant_count) {
        params.variants = variants;
        params.variant_count = HWPICK__COUNT(variants);
        params.variant_size = sizeof *variants;
    }
    status = hwpick__declaration_copy(arena, out, &params);
    if (status == HWPICK_OK && !out->dims)
        out->dims = "bytes,patterns";
    return status;
}

/* NULL unless the first dimension is a size. The second counts only if it is one too. */
static const char *tier_rule(struct hwpick__arena *arena, const char *text)
{
    struct hwpick__dims dims;
    if (hwpick__dims_parse(arena, text, &dims) != HWPICK_OK || dims.dims[0].kind != HWPICK_DIM_SIZE)
        return NULL;
    const char *bytes = dims.dims[0].name;
    if (dims.count < 2 || dims.dims[1].kind != HWPICK_DIM_SIZE)
        return hwpick__arena_printf(arena, "%s >= gpu.solo_bytes", bytes);
    return hwpick__arena_printf(
        arena, "%s >= gpu.solo_bytes || (%s >= gpu.min_bytes && %s >= gpu.pattern_breakeven)",
        bytes, bytes, dims.dims[1].name);
}

/* Leaves `needs` that do not parse to hwpick_op_create(), which says where they go wrong. */
static hwpick_status add_tier_rules(struct hwpick__arena *arena, const struct hwpick__scope *facts,
                                    const struct hwpick_op_params *copy)
{
    struct hwpick_variant *variants = (struct hwpick_variant *)copy->variants;
    const char *rule = tier_rule(arena, copy->dims);
    if (arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    const char *on_gpu = NULL;
    for (size_t i = 0; i < copy->variant_count; i++) {
        struct hwpick_variant *variant = &variants[i];
        const struct hwpick__expr *needs = NULL;
        if (variant->needs && hwpick__expr_parse(arena, variant->needs, facts, &needs) != HWPICK_OK)
            return HWPICK_OK;
        if (hwpick__needs_gpu(needs)) {
            if (!variant->when && !rule)
                return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                    "operation '%s': the first dimension must be a size in bytes, "
                                    "unless '%s' has a `when`",
                                    copy->name, variant->name);
            on_gpu = variant->name;
            variant->when = variant->when ? variant->when : rule;
        } else if (on_gpu) {
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "operation '%s': put '%s' before '%s', or its rule would hide the "
                                "GPU's",
                                copy->name, variant->name, on_gpu);
        }
    }
    if (!on_gpu)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "operation '%s': no variant's `needs` names a fact such as gpu.cuda",
                            copy->name);
    return HWPICK_OK;
}

hwpick_status hwpick_offload_create(hwpick_context *context, hwpick_op **out,
                                    const struct hwpick_op_params *params)
{
    if (!context || !out || !params)
        return hwpick_op_create(context, out, NULL);
    *out = NULL;
    struct hwpick__arena arena = {0};
    struct hwpick_op_params copy;
    hwpick_status status = copy_with_defaults(&arena, &copy, params);
    if (status == HWPICK_OK)
        status = add_tier_rules(&arena, hwpick__machine_facts(context->machine), &copy);
    if (arena.failed)
        status = HWPICK_ERR_NO_MEMORY;
    if (status == HWPICK_OK)
        status = hwpick_op_create(context, out, &copy);
    hwpick__arena_release(&arena);
    return status;
}

bool hwpick_offload_possible(hwpick_op *op, uint64_t bytes, uint64_t patterns)
{
    if (!op)
        return false;
    uint64_t dims[HWPICK_MAX_DIMS] = {0};
    hwpick__call_fill(&op->dims, (const uint64_t[]){bytes, patterns}, 2, dims);
    bool possible = false;
    hwpick__mutex_lock(op->router->mutex);
    hwpick_status status = hwpick__offload_possible(op, dims, &possible);
    hwpick_status gathering = hwpick__machine_take_error(op->router->machine);
    hwpick__mutex_unlock(op->router->mutex);
    return possible || status != HWPICK_OK || gathering != HWPICK_OK;
}
