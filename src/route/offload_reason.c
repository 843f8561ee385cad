/* Why a call is, or is not, sent to the GPU. */
#include "machine/gpu/gpu.h"
#include "route/gpu_variant.h"
#include "route/offload.h"
#include "route/probe.h"

#include <inttypes.h>
#include <string.h>

struct offload_case {
    const hwpick_op *op;
    const struct hwpick__shelf *shelf;
    const uint64_t *dims;
    const bool *allowed;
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

static bool is_open_to_call(const struct offload_case *call, size_t variant)
{
    return is_open(call, variant) && (!call->allowed || call->allowed[variant]);
}

static bool is_valid_for_call(const struct offload_case *call, size_t variant)
{
    return is_open_to_call(call, variant) &&
           hwpick__shelf_valid(call->shelf, (unsigned)variant, call->dims);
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

/* For the call with another first dimension. `last` may be lowered, as by a probe. */
static struct hwpick__reach reach_at(const struct offload_case *call, uint64_t size, uint64_t *last)
{
    uint64_t dims[HWPICK_MAX_DIMS];
    memcpy(dims, call->dims, sizeof dims);
    dims[0] = size;
    return hwpick__shelf_probe(call->shelf, dims, call->allowed, last != NULL, last);
}

static bool goes_to_gpu(const struct offload_case *call, uint64_t size)
{
    return hwpick__needs_gpu(call->op->variants[reach_at(call, size, NULL).decision.variant].needs);
}

/* Where tests are more than bounds: tries the powers of two, then closes in by clearing bits, which
 * keeps to the aligned sizes that a kernel may need. `below` does not go to the GPU. */
static uint64_t search_threshold(const struct offload_case *call, uint64_t below)
{
    uint64_t size = 1;
    while (size && (size <= below || !goes_to_gpu(call, size)))
        size *= 2;
    for (uint64_t step = size / 2; step; step /= 2)
        if (size - step > below && goes_to_gpu(call, size - step))
            size -= step;
    return size;
}

/* Follows the routes along the first dimension until one leads to the GPU. 0: none does. */
static uint64_t find_threshold(const struct offload_case *call)
{
    if (!call->op->dims.count || call->op->dims.dims[0].kind != HWPICK_DIM_SIZE)
        return 0;
    for (uint64_t size = call->dims[0];;) {
        uint64_t last = UINT64_MAX;
        struct hwpick__reach reach = reach_at(call, size, &last);
        if (hwpick__needs_gpu(call->op->variants[reach.decision.variant].needs))
            return size;
        uint64_t found = reach.is_exact ? 0 : search_threshold(call, size);
        if (found || last == UINT64_MAX)
            return found;
        size = last + 1;
    }
}

static void write_tier_figures(const struct offload_case *call, const char *rule)
{
    if (!call->in_use || !rule || !strstr(rule, "gpu.solo_bytes"))
        return;
    const struct hwpick_tier_thresholds *tier = call->in_use->identity->tier;
    hwpick__buffer_printf(call->words, "; the %s tier starts at %s", tier->name,
                          hwpick__size_text(tier->solo_bytes).text);
    if (call->op->dims.count > 1 && strstr(rule, "gpu.pattern_breakeven"))
        hwpick__buffer_printf(call->words, ", or at %s with %s >= %" PRIu64,
                              hwpick__size_text(tier->min_bytes).text, call->op->dims.dims[1].name,
                              tier->pattern_breakeven);
}

static void say_under_threshold(const struct offload_case *call)
{
    uint64_t from = call->out->offload_from = find_threshold(call);
    struct hwpick__decision there =
        from ? reach_at(call, from, NULL).decision
             : (struct hwpick__decision){call->out->variant, call->out->source, false};
    struct hwpick__buffer *words = give_reason(call, HWPICK_OFFLOAD_UNDER_THRESHOLD);
    bool measured = there.source == HWPICK_SOURCE_MEASURED;
    if (!call->out->offload_from) {
        hwpick__buffer_printf(words, "%s is not %s at this size or above",
                              device_label(call->in_use), measured ? "measured faster" : "used");
        return;
    }
    hwpick__buffer_printf(words, "%s is %s, and %s is %s from %s", call->op->dims.dims[0].name,
                          hwpick__size_text(call->dims[0]).text, device_label(call->in_use),
                          measured ? "measured faster" : "used",
                          hwpick__size_text(call->out->offload_from).text);
    if (!measured)
        write_tier_figures(call, call->op->declaration.variants[there.variant].when);
}

/* One is eligible, but none could serve this call. */
static void say_what_bars_the_call(const struct offload_case *call)
{
    unsigned variant = find_gpu_variant(call, is_open_to_call);
    if (variant == HWPICK_NO_VARIANT) {
        hwpick__buffer_printf(give_reason(call, HWPICK_OFFLOAD_DISABLED),
                              "the caller allows no variant that runs on %s",
                              device_label(call->in_use));
        return;
    }
    const struct hwpick_variant *declared = &call->op->declaration.variants[variant];
    hwpick__buffer_printf(give_reason(call, HWPICK_OFFLOAD_DISABLED),
                          "%s is not valid for this call: it takes %s", declared->name,
                          declared->valid);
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

hwpick_status hwpick__offload_explain(const hwpick_op *op, const struct hwpick__shelf *shelf,
                                      const uint64_t *dims, const bool *allowed,
                                      struct hwpick_explanation *out, struct hwpick__buffer *words)
{
    struct offload_case call = {
        .op = op, .shelf = shelf, .dims = dims, .allowed = allowed, .out = out, .words = words};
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
    else if (find_gpu_variant(&call, is_valid_for_call) != HWPICK_NO_VARIANT)
        say_under_threshold(&call);
    else if (any_open)
        say_what_bars_the_call(&call);
    else
        say_why_none_is_eligible(&call);
    return HWPICK_OK;
}
