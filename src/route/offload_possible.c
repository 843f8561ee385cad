/* Whether a driver is worth starting. The ladder is run on a copy of the operation that has the
 * best GPU that the drivers could still find, so overrides, hints and rules count as they would
 * then. */
#include "catalog/tier.h"
#include "machine/gpu/gpu.h"
#include "route/gpu_variant.h"
#include "route/kind.h"
#include "route/offload.h"

#include <string.h>

static const char *hoped_fact_name(const void *user, size_t index, enum hwpick__type *type)
{
    const struct hwpick__scope *facts = user;
    return facts->name(facts->user, index, type);
}

static struct hwpick__value hoped_fact_value(void *user, size_t index)
{
    const struct hwpick__scope *facts = user;
    const struct hwpick_tier_thresholds *best = hwpick__tier_thresholds(HWPICK_TIER_HIGH);
    enum hwpick__type type;
    const char *name = hoped_fact_name(user, index, &type);
    if (strcmp(name, "gpu.min_bytes") == 0)
        return hwpick__number((int64_t)best->min_bytes);
    if (strcmp(name, "gpu.solo_bytes") == 0)
        return hwpick__number((int64_t)best->solo_bytes);
    if (strcmp(name, "gpu.pattern_breakeven") == 0)
        return hwpick__number((int64_t)best->pattern_breakeven);
    /* The drivers may change any other, so a rule that turns on one cannot be ruled out. */
    return hwpick__is_gpu_fact(name) ? hwpick__unknown() : facts->value(facts->user, index);
}

static hwpick_status picks_gpu(const hwpick_op *op, const uint64_t *dims, bool *out)
{
    struct hwpick__ladder ladder;
    struct hwpick__decision decision = {0};
    uint64_t last[HWPICK_MAX_DIMS] = {0};
    hwpick_status status = hwpick__ladder_init(&ladder, op);
    if (status == HWPICK_OK)
        status = hwpick__ladder_decide(&ladder, dims, last, &decision);
    hwpick__ladder_release(&ladder);
    *out = hwpick__needs_gpu(op->variants[decision.variant].needs);
    return status;
}

/* Whether an answer from the drivers could change the variant's lot. */
static bool awaits_drivers(const hwpick_op *op, size_t index)
{
    const struct hwpick__variant *variant = &op->variants[index];
    return hwpick__needs_gpu(variant->needs) && !(variant->needs_hold && variant->match.timings) &&
           hwpick__gpu_unanswered(op->router->machine, hwpick__needs_apis(variant->needs));
}

/* The drivers may find a new GPU, or the one that was measured before. */
enum hoped_gpu { HOPED_NEW, HOPED_MEASURED };

static void hope_for(enum hoped_gpu gpu, const hwpick_op *op, hwpick_op *copy, const uint64_t *dims)
{
    struct hwpick__store store = hwpick__op_store(op);
    store.any_gpu = true;
    struct hwpick__call call;
    hwpick__call_init(&call, copy, dims);
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        struct hwpick__variant *variant = &copy->variants[i];
        *variant = op->variants[i];
        if (!awaits_drivers(op, i))
            continue;
        variant->needs_hold = true;
        variant->match.timings =
            gpu == HOPED_MEASURED ? hwpick__store_match(&store, &op->declaration, i).timings : NULL;
        if (variant->when && hwpick__expr_eval(variant->when, &call.scope).type == HWPICK__UNKNOWN)
            variant->when = NULL;
    }
}

hwpick_status hwpick__offload_possible(const hwpick_op *op, const uint64_t *dims, bool *out)
{
    hwpick_status status = picks_gpu(op, dims, out);
    bool awaited = false;
    for (size_t i = 0; i < op->declaration.variant_count; i++)
        awaited |= awaits_drivers(op, i);
    if (status != HWPICK_OK || *out || !awaited)
        return status;

    struct hwpick__scope facts = op->facts;
    hwpick_op copy = {
        .router = op->router,
        .declaration = op->declaration,
        .dim_count = op->dim_count,
        .variants = hwpick__alloc(op->declaration.variant_count, sizeof *copy.variants),
        .focus = op->focus,
        .facts = {hoped_fact_name, hoped_fact_value, &facts, facts.outer},
        .pins = op->pins,
        .controls = op->controls,
    };
    if (!copy.variants)
        return HWPICK_ERR_NO_MEMORY;
    for (enum hoped_gpu gpu = HOPED_NEW; status == HWPICK_OK && !*out && gpu <= HOPED_MEASURED;
         gpu++) {
        hope_for(gpu, op, &copy, dims);
        status = picks_gpu(&copy, dims, out);
    }
    free(copy.variants);
    return status;
}
