#include "route/lane.h"

#include "base/clock.h"
#include "profile/declaration.h"
#include "route/evidence.h"

#include <math.h>

static bool lane_allows(void *user, size_t variant, const uint64_t *call)
{
    const struct hwpick__lane *lane = user;
    const struct hwpick__series *verdict = variant ? lane->verdicts[variant] : NULL;
    return hwpick__guard_holds(lane->entrants[variant].valid, call) &&
           !(verdict &&
             hwpick__boxes_hold(verdict->fault.aside, call, lane->basis.model.dims->count));
}

static unsigned lane_rule(void *user, const uint64_t *call)
{
    const struct hwpick__lane *lane = user;
    unsigned variant = (unsigned)lane->basis.op->variant_count - 1;
    while (variant && !(lane->entrants[variant].eligible && lane_allows(user, variant, call) &&
                        hwpick__guard_holds(lane->entrants[variant].when, call)))
        variant--;
    return variant;
}

void hwpick__lane_init(struct hwpick__lane *lane, struct hwpick__arena *arena,
                       const struct hwpick_op_params *declaration, const struct hwpick__dims *dims,
                       struct hwpick__store *store)
{
    size_t count = declaration->variant_count;
    *lane = (struct hwpick__lane){.store = store, .arena = arena, .epoch_us = hwpick__unix_us()};
    lane->verdicts = hwpick__arena_alloc(arena, count, sizeof(void *));
    lane->timings = hwpick__arena_alloc(arena, count, sizeof(void *));
    lane->live = hwpick__arena_alloc(arena, count, sizeof(void *));
    lane->entrants = hwpick__arena_alloc(arena, count, sizeof *lane->entrants);
    lane->basis = (struct hwpick__basis){
        .op = declaration,
        .timings = lane->timings,
        .model = {.dims = dims, .variant_count = count, .valid = lane_allows, .user = lane}};
}

void hwpick__lane_drop_model(struct hwpick__lane *lane)
{
    if (lane->model)
        hwpick__model_destroy(lane->model);
    free(lane->estimates);
    lane->model = NULL;
    lane->estimates = NULL;
}

static void drop_measured(struct hwpick__lane *lane)
{
    hwpick__lane_drop_model(lane);
    hwpick__tree_release(&lane->tree);
    lane->tree = (struct hwpick__tree){0};
    free(lane->bounds);
    lane->bounds = NULL;
    lane->bound_count = lane->bound_capacity = 0;
}

void hwpick__lane_swap_learnt(struct hwpick__lane *lane, struct hwpick__tree *tree)
{
    unsigned old = HWPICK__LOAD_RELAXED(&lane->learnt_index);
    lane->learnt[!old] = *tree;
    HWPICK__STORE_RELEASE(&lane->learnt_index, !old);
    *tree = lane->learnt[old];
}

void hwpick__lane_release(struct hwpick__lane *lane)
{
    drop_measured(lane);
    struct hwpick__tree tree = {0};
    hwpick__lane_swap_learnt(lane, &tree);
    hwpick__tree_release(&tree);
}

/* The date of the oldest timings, or 0. */
static uint64_t calibrated_us(const struct hwpick__lane *lane)
{
    uint64_t date_us = 0;
    for (size_t i = 0; i < lane->basis.op->variant_count; i++)
        if (lane->timings[i] && (!date_us || lane->timings[i]->updated_us < date_us))
            date_us = lane->timings[i]->updated_us;
    return date_us;
}

static hwpick_status update_learnt(struct hwpick__lane *lane)
{
    uint64_t date_us = calibrated_us(lane);
    for (size_t i = 0; i < lane->basis.op->variant_count; i++)
        if (lane->live[i] && lane->live[i]->updated_us < date_us)
            lane->live[i] = NULL;
    bool is_afresh = date_us > lane->epoch_us;
    lane->keeps_learnt &= !is_afresh;
    struct hwpick__basis basis = {.op = lane->basis.op,
                                  .timings = lane->live,
                                  .model = lane->basis.model,
                                  .expected_calls = lane->basis.expected_calls,
                                  .live = true};
    uint64_t digest = hwpick__basis_digest(&basis);
    if ((digest != lane->live_digest || is_afresh) && !lane->keeps_learnt) {
        struct hwpick__tree tree;
        hwpick_status status = hwpick__basis_tree(lane->store, &basis, &tree);
        if (status != HWPICK_OK && status != HWPICK_ERR_NOT_FOUND)
            return status;
        hwpick__lane_swap_learnt(lane, &tree);
        hwpick__tree_release(&tree);
    }
    lane->live_digest = digest;
    lane->epoch_us = is_afresh ? date_us : lane->epoch_us;
    return HWPICK_OK;
}

hwpick_status hwpick__lane_update(struct hwpick__lane *lane)
{
    size_t count = lane->basis.op->variant_count;
    bool any_timings = false, any_rule = false;
    for (size_t i = 0; i < count; i++) {
        any_timings |= lane->timings[i] != NULL;
        any_rule |= lane->entrants[i].when != NULL;
    }
    lane->basis.model.rule = any_rule && !lane->basis.op->hint ? lane_rule : NULL;
    uint64_t digest = hwpick__basis_digest(&lane->basis);
    if (digest != lane->digest || !any_timings)
        drop_measured(lane);
    lane->digest = digest;
    hwpick_status status = update_learnt(lane);
    if (status != HWPICK_OK)
        return status;
    if (any_timings && !lane->tree.fork_count)
        status = hwpick__basis_tree(lane->store, &lane->basis, &lane->tree);
    for (size_t i = 0; i < count; i++)
        lane->entrants[i].timed = lane->timings[i] && lane->tree.fork_count;
    hwpick_status weighing = hwpick__evidence_weigh(lane);
    if (weighing == HWPICK_ERR_NOT_FOUND) {
        for (size_t i = 0; i < count; i++)
            lane->entrants[i].timed = false;
        status = weighing;
        weighing = hwpick__evidence_weigh(lane);
    }
    return weighing != HWPICK_OK ? weighing : status;
}

struct hwpick__ladder_params hwpick__lane_params(const struct hwpick__lane *lane)
{
    const struct hwpick_op_params *op = lane->basis.op;
    return (struct hwpick__ladder_params){
        .entrants = lane->entrants,
        .variant_count = op->variant_count,
        .hint = hwpick__declaration_find(op, hwpick__span_of(op->hint)),
        .tree = &lane->tree,
        .learnt = hwpick__lane_learnt(lane),
        .bounds = lane->bounds,
        .bound_count = lane->bound_count,
        .fence = lane->fence,
    };
}

bool hwpick__lane_has(const struct hwpick__lane *lane, bool timed)
{
    for (size_t i = 0; i < lane->basis.op->variant_count; i++)
        if (lane->entrants[i].eligible && lane->entrants[i].timed == timed)
            return true;
    return false;
}

hwpick_status hwpick__lane_fit(struct hwpick__lane *lane)
{
    if (lane->model || !hwpick__lane_has(lane, true))
        return HWPICK_OK;
    lane->estimates = hwpick__alloc(lane->basis.op->variant_count, sizeof *lane->estimates);
    hwpick_status status = lane->estimates
                               ? hwpick__basis_model(lane->store, &lane->basis, &lane->model)
                               : HWPICK_ERR_NO_MEMORY;
    if (status != HWPICK_OK)
        hwpick__lane_drop_model(lane);
    return status;
}

/* A calibration stops timing a variant that is far behind, so its guess there means something. An
 * import may leave one out for any reason. */
bool hwpick__lane_has_figure(const struct hwpick__lane *lane, size_t variant, unsigned chosen)
{
    const struct hwpick__estimate *own = &lane->estimates[variant];
    const struct hwpick__estimate *leader = &lane->estimates[chosen];
    return lane->timings[variant] && own->known &&
           (own->timed || !leader->known || !leader->timed || lane->timings[variant]->budget_ns);
}

struct hwpick__standing hwpick__lane_weigh(struct hwpick__lane *lane, const uint64_t *call,
                                           const bool *allowed, unsigned chosen)
{
    struct hwpick__standing standing = {.runner_up = HWPICK_NO_VARIANT};
    standing.in_range = hwpick__model_estimate(lane->model, call, lane->estimates);
    const struct hwpick__estimate *own = &lane->estimates[chosen], *best = NULL;
    for (unsigned i = 0; own->known && i < lane->basis.op->variant_count; i++) {
        if (i == chosen || !lane->entrants[i].eligible || (allowed && !allowed[i]) ||
            !hwpick__lane_has_figure(lane, i, chosen) || !lane_allows(lane, i, call) ||
            hwpick__is_held_back(lane, i, call) ||
            (best && lane->estimates[i].total >= best->total))
            continue;
        best = &lane->estimates[i];
        standing.runner_up = i;
    }
    if (best) {
        standing.margin = exp(best->total - own->total);
        standing.tie = hwpick__model_tied(lane->model, own, best);
    }
    return standing;
}
