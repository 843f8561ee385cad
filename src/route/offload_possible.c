/* Whether a driver is worth starting. The ladder is climbed with the best GPU that the drivers
 * could still find, so overrides, hints and rules count as they would then. */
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

/* Whether an answer from the drivers could change the variant's lot. */
static bool awaits_drivers(const hwpick_op *op, size_t index)
{
    const struct hwpick__variant *variant = &op->variants[index];
    return hwpick__needs_gpu(variant->needs) && !(variant->needs_hold && variant->match.timings) &&
           hwpick__gpu_unanswered(op->router->machine, hwpick__needs_apis(variant->needs));
}

struct gpu_hope {
    hwpick_op *op;
    const uint64_t *dims;
    const struct hwpick__lane *actual;
    struct hwpick__lane lane;
    struct hwpick__arena arena;
};

/* With `doubt_holds`, NULL if it is unknown for the call. Failure shows in the arena. */
static const struct hwpick__guard *hoped_guard(struct gpu_hope *hope,
                                               const struct hwpick__expr *expr, bool doubt_holds)
{
    struct hwpick__scope *facts = &hope->op->facts;
    const struct hwpick__scope hoped = {hoped_fact_name, hoped_fact_value, facts, facts->outer};
    const struct hwpick__guard *guard =
        hwpick__clause_bind(&(struct hwpick__clause){.expr = expr}, &hope->arena, &hoped);
    return doubt_holds && hwpick__guard_is_unknown(guard, hope->dims) ? NULL : guard;
}

static hwpick_status climb_in_hope(struct gpu_hope *hope, const struct hwpick__lane *measured,
                                   bool *out)
{
    const hwpick_op *op = hope->op;
    struct hwpick__decision commands[HWPICK_MAX_VARIANTS];
    struct hwpick__ladder_params params = hwpick__lane_params(measured);
    params.entrants = hope->lane.entrants;
    params.commands = commands;
    params.command_count = hwpick__op_commands(op, commands);
    struct hwpick__shelf shelf = {.all = NULL};
    hwpick_status status =
        hope->arena.failed ? HWPICK_ERR_NO_MEMORY : hwpick__shelf_put(&shelf, &params);
    *out = hwpick__needs_gpu(op->variants[hwpick__shelf_pick(&shelf, hope->dims, NULL)].needs);
    hwpick__shelf_release(&shelf);
    return status;
}

/* One that nothing has been timed on. */
static hwpick_status hope_for_new_gpu(struct gpu_hope *hope, bool *out)
{
    const hwpick_op *op = hope->op;
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        bool awaited = awaits_drivers(op, i);
        const struct hwpick__variant *variant = &op->variants[i];
        struct hwpick__entrant *entrant = &hope->lane.entrants[i];
        *entrant = awaited ? (struct hwpick__entrant){0} : hope->actual->entrants[i];
        entrant->valid = hoped_guard(hope, variant->valid.expr, awaited);
        entrant->when = hoped_guard(hope, variant->when.expr, awaited);
        entrant->eligible = (awaited || variant->needs_hold) && !variant->match.rejection &&
                            !hwpick__op_disabled(op, i);
    }
    return climb_in_hope(hope, hope->actual, out);
}

/* After the other: the one that was timed before, if there is one. */
static hwpick_status hope_for_timed_gpu(struct gpu_hope *hope, bool *out)
{
    const hwpick_op *op = hope->op;
    struct hwpick__store store = hwpick__op_store(op);
    store.any_gpu = true;
    bool any = false;
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        hope->lane.timings[i] = hope->actual->timings[i];
        hope->lane.verdicts[i] = hope->actual->verdicts[i];
        if (!awaits_drivers(op, i) || op->variants[i].match.rejection)
            continue;
        const struct hwpick__series *series =
            hwpick__store_match(&store, &op->declaration, i).timings;
        hope->lane.timings[i] = series && series->points.count ? series : NULL;
        any |= hope->lane.timings[i] != NULL;
    }
    hope->lane.basis.expected_calls = op->controls.expected_calls;
    hwpick_status status = any ? hwpick__lane_update(&hope->lane) : HWPICK_OK;
    return any && status == HWPICK_OK ? climb_in_hope(hope, &hope->lane, out) : status;
}

hwpick_status hwpick__offload_possible(hwpick_op *op, const uint64_t *dims, bool *out)
{
    size_t index;
    hwpick_status status = hwpick__op_open_lane(op, hwpick__cores_peek(op->router->cores), &index);
    *out =
        hwpick__needs_gpu(op->variants[hwpick__shelf_pick(&op->shelves[index], dims, NULL)].needs);
    bool awaited = false;
    for (size_t i = 0; i < op->declaration.variant_count; i++)
        awaited |= awaits_drivers(op, i);
    if (status != HWPICK_OK || *out || !awaited)
        return status;

    struct gpu_hope hope = {.op = op, .dims = dims, .actual = &op->lanes[index]};
    hwpick__lane_init(&hope.lane, &hope.arena, &op->declaration, &op->dims, &op->router->store);
    status = hope.arena.failed ? HWPICK_ERR_NO_MEMORY : hope_for_new_gpu(&hope, out);
    if (status == HWPICK_OK && !*out)
        status = hope_for_timed_gpu(&hope, out);
    hwpick__lane_release(&hope.lane);
    hwpick__arena_release(&hope.arena);
    return status;
}
