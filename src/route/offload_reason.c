/* Why a call is, or is not, sent to the GPU. */
#include "machine/gpu/gpu.h"
#include "route/gpu_variant.h"
#include "route/offload.h"

#include <inttypes.h>
#include <string.h>

struct offload_case {
    struct hwpick__ladder *ladder;
    const hwpick_op *op;
    const uint64_t *dims;
    const struct hwpick_gpus *gpus;
    const struct hwpick_gpu *in_use;
    struct hwpick_explanation *out;
    struct hwpick__buffer *words;
};

const char *hwpick_offload_reason_name(hwpick_offload_reason reason)
{
    static const char *const names[] = {
        [HWPICK_OFFLOAD_SELECTED] = "selected",
        [HWPICK_OFFLOAD_DISABLED] = "disabled",
        [HWPICK_OFFLOAD_NO_GPU] = "no GPU",
        [HWPICK_OFFLOAD_SOFTWARE] = "software renderer",
        [HWPICK_OFFLOAD_UNDER_THRESHOLD] = "under the threshold",
    };
    return (size_t)reason < HWPICK__COUNT(names) ? names[reason] : NULL;
}

/* Returns the buffer, for the rest of the sentence. */
static struct hwpick__buffer *give_reason(const struct offload_case *call,
                                          hwpick_offload_reason reason)
{
    call->out->offload = reason;
    hwpick__buffer_printf(call->words, "%s: ", hwpick_offload_reason_name(reason));
    return call->words;
}

static const char *device_label(const struct hwpick_gpu *gpu)
{
    return gpu && gpu->name ? gpu->name : "the GPU";
}

typedef bool gpu_variant_test(const struct offload_case *call, size_t variant);

/* The last GPU variant that passes, which is the preferred one, or HWPICK_NO_VARIANT. */
static unsigned find_gpu_variant(const struct offload_case *call, gpu_variant_test *passes)
{
    for (unsigned i = (unsigned)call->op->declaration.variant_count; i-- > 0;)
        if (hwpick__needs_gpu(call->op->variants[i].needs) && (!passes || passes(call, i)))
            return i;
    return HWPICK_NO_VARIANT;
}

static bool is_open(const struct offload_case *call, size_t variant)
{
    return hwpick__op_eligible(call->op, variant);
}

static bool is_withdrawn(const struct offload_case *call, size_t variant)
{
    return call->op->variants[variant].needs_hold || hwpick__op_disabled(call->op, variant);
}

static bool is_masked(const struct offload_case *call, size_t variant)
{
    uint32_t apis = hwpick__needs_apis(call->op->variants[variant].needs);
    for (size_t api = 0; api < call->gpus->driver_count; api++)
        if (apis & HWPICK_API_BIT(api) &&
            call->gpus->drivers[api]->status != HWPICK_DRIVER_DISABLED)
            return false;
    return true;
}

/* Follows the routes along the first dimension until one leads to the GPU. */
static hwpick_status find_threshold(const struct offload_case *call, struct hwpick__decision *there)
{
    uint64_t dims[HWPICK_MAX_DIMS];
    memcpy(dims, call->dims, sizeof dims);
    for (;;) {
        uint64_t last[HWPICK_MAX_DIMS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
        hwpick_status status = hwpick__ladder_decide(call->ladder, dims, last, there);
        if (status == HWPICK_OK && hwpick__needs_gpu(call->op->variants[there->variant].needs))
            call->out->offload_from = dims[0];
        if (status != HWPICK_OK || call->out->offload_from || last[0] == UINT64_MAX)
            return status;
        dims[0] = last[0] + 1;
    }
}

static void write_tier_figures(const struct offload_case *call, const char *rule)
{
    if (!call->in_use || !rule || !strstr(rule, "gpu.solo_bytes"))
        return;
    const struct hwpick_tier_thresholds *tier = call->in_use->identity->tier;
    hwpick__buffer_printf(call->words, "; the %s tier starts at %s", tier->name,
                          hwpick__size_text(tier->solo_bytes).text);
    if (call->op->dim_count > 1 && strstr(rule, "gpu.pattern_breakeven"))
        hwpick__buffer_printf(call->words, ", or at %s with %s >= %" PRIu64,
                              hwpick__size_text(tier->min_bytes).text, call->op->dim_names[1],
                              tier->pattern_breakeven);
}

static hwpick_status say_under_threshold(const struct offload_case *call)
{
    struct hwpick__decision there = {0};
    hwpick_status status = find_threshold(call, &there);
    struct hwpick__buffer *words = give_reason(call, HWPICK_OFFLOAD_UNDER_THRESHOLD);
    bool measured = there.source == HWPICK_SOURCE_MEASURED;
    if (!call->out->offload_from) {
        hwpick__buffer_printf(words, "%s is not %s at this size or above",
                              device_label(call->in_use), measured ? "measured faster" : "used");
        return status;
    }
    hwpick__buffer_printf(words, "%s is %s, and %s is %s from %s", call->op->dim_names[0],
                          hwpick__size_text(call->dims[0]).text, device_label(call->in_use),
                          measured ? "measured faster" : "used",
                          hwpick__size_text(call->out->offload_from).text);
    if (!measured)
        write_tier_figures(call, call->op->declaration.variants[there.variant].when);
    return status;
}

/* With none in use: real hardware says more than a software renderer does. */
static const struct hwpick_gpu *most_telling_device(const struct hwpick_gpus *gpus)
{
    for (size_t i = 0; i < gpus->device_count; i++)
        if (gpus->devices[i]->identity->kind != HWPICK_GPU_KIND_SOFTWARE)
            return gpus->devices[i];
    return gpus->device_count ? gpus->devices[0] : NULL;
}

static void say_what_is_missing(const struct offload_case *call)
{
    const struct hwpick_gpu *gpu = most_telling_device(call->gpus);
    if (call->in_use)
        hwpick__buffer_printf(give_reason(call, HWPICK_OFFLOAD_NO_GPU),
                              "no variant's needs hold for %s", device_label(call->in_use));
    else if (!gpu || !gpu->unusable)
        hwpick__buffer_puts(give_reason(call, HWPICK_OFFLOAD_NO_GPU),
                            gpu ? "the one that was bound is gone" : "none was found");
    else if (gpu->identity->kind == HWPICK_GPU_KIND_SOFTWARE)
        hwpick__buffer_printf(give_reason(call, HWPICK_OFFLOAD_SOFTWARE), "%s runs on the CPU",
                              device_label(gpu));
    else
        hwpick__buffer_printf(give_reason(call, strcmp(gpu->unusable, HWPICK__GPU_MASKED) == 0
                                                    ? HWPICK_OFFLOAD_DISABLED
                                                    : HWPICK_OFFLOAD_NO_GPU),
                              "%s cannot be used: %s", device_label(gpu), gpu->unusable);
}

static void say_why_none_is_eligible(const struct offload_case *call)
{
    const struct hwpick_variant *variants = call->op->declaration.variants;
    unsigned withdrawn = find_gpu_variant(call, is_withdrawn);
    unsigned masked = find_gpu_variant(call, is_masked);
    if (withdrawn != HWPICK_NO_VARIANT) {
        const char *rejection = call->op->variants[withdrawn].match.rejection;
        hwpick__buffer_printf(give_reason(call, HWPICK_OFFLOAD_DISABLED), "%s %s%s",
                              variants[withdrawn].name,
                              rejection ? "was rejected: " : "is disabled by the program",
                              rejection ? rejection : "");
    } else if (masked != HWPICK_NO_VARIANT) {
        hwpick__buffer_printf(give_reason(call, HWPICK_OFFLOAD_DISABLED),
                              "HWPICK_DISABLE or the program masks what %s needs",
                              variants[masked].name);
    } else {
        say_what_is_missing(call);
    }
}

hwpick_status hwpick__offload_explain(struct hwpick__ladder *ladder, const uint64_t *dims,
                                      struct hwpick_explanation *out, struct hwpick__buffer *words)
{
    const hwpick_op *op = ladder->op;
    struct offload_case call = {
        .ladder = ladder, .op = op, .dims = dims, .out = out, .words = words};
    /* If the first variant runs on the GPU too, there is no offload to decide. */
    if (op->declaration.flags & HWPICK_OP_ON_GPU ||
        find_gpu_variant(&call, NULL) == HWPICK_NO_VARIANT)
        return HWPICK_OK;
    hwpick_status status = hwpick__gpu_list(op->router->machine, &call.gpus, &call.in_use);
    if (status != HWPICK_OK)
        return status;

    const char *chosen = op->declaration.variants[out->variant].name;
    bool any_open = find_gpu_variant(&call, is_open) != HWPICK_NO_VARIANT;
    if (hwpick__needs_gpu(op->variants[out->variant].needs))
        hwpick__buffer_printf(give_reason(&call, HWPICK_OFFLOAD_SELECTED), "%s runs on %s", chosen,
                              device_label(call.in_use));
    else if (out->source < HWPICK_SOURCE_MEASURED ||
             (any_open && out->source == HWPICK_SOURCE_HINT))
        hwpick__buffer_printf(give_reason(&call, HWPICK_OFFLOAD_DISABLED), "%s is asked for (%s)",
                              chosen, out->evidence);
    else if (any_open)
        status = say_under_threshold(&call);
    else
        say_why_none_is_eligible(&call);
    return status;
}
