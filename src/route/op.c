/* An operation's life: from its declaration to published ladders. */
#include "route/op.h"

#include "profile/declaration.h"
#include "profile/reload.h"
#include "route/build.h"
#include "route/kind.h"
#include "route/routes.h"
#include "route/twin.h"

#include <string.h>

bool hwpick__op_disabled(const hwpick_op *op, size_t variant)
{
    return op->controls.disabled[variant / 64] >> variant % 64 & 1;
}

void hwpick__op_set_disabled(hwpick_op *op, size_t variant, bool disabled)
{
    if (hwpick__op_disabled(op, variant) != disabled)
        op->controls.disabled[variant / 64] ^= UINT64_C(1) << variant % 64;
}

bool hwpick__op_eligible(const hwpick_op *op, size_t variant)
{
    return op->variants[variant].needs_hold && !op->variants[variant].match.rejection &&
           !hwpick__op_disabled(op, variant);
}

const struct hwpick__series *hwpick__op_timings(const hwpick_op *op, size_t variant)
{
    const struct hwpick__match *match = &op->variants[variant].match;
    return match->timings && match->timings->points.count && !match->rejection ? match->timings
                                                                               : NULL;
}

void hwpick__op_why_ineligible(const hwpick_op *op, size_t variant, struct hwpick__buffer *out)
{
    const struct hwpick__variant *state = &op->variants[variant];
    if (!state->needs_hold)
        hwpick__buffer_printf(out, "needs %s, which does not hold %s",
                              op->declaration.variants[variant].needs,
                              hwpick__machine_where(op->router->machine));
    else if (state->match.rejection)
        hwpick__buffer_printf(out, "is rejected%s: %s",
                              state->match.borrowed ? " on the nearest machine" : "",
                              state->match.rejection);
    else
        hwpick__buffer_puts(out, "is disabled by the program");
}

static size_t add_command(struct hwpick__decision *commands, size_t count, unsigned variant,
                          hwpick_source source)
{
    for (size_t i = 0; i < count; i++)
        if (commands[i].variant == variant)
            return count;
    if (variant != HWPICK_NO_VARIANT)
        commands[count++] = (struct hwpick__decision){variant, source, false};
    return count;
}

size_t hwpick__op_commands(const hwpick_op *op, struct hwpick__decision *commands)
{
    size_t count = add_command(commands, 0, op->controls.forced, HWPICK_SOURCE_FORCED);
    for (size_t i = 0; i < op->pins.count; i++)
        count =
            add_command(commands, count, op->pins.pins[i].variant,
                        op->pins.pins[i].override ? HWPICK_SOURCE_OVERRIDE : HWPICK_SOURCE_SWITCH);
    return count;
}

/* For the kind of core in focus. */
static hwpick_status update_lane(hwpick_op *op, struct hwpick__lane *lane)
{
    /* Frozen processes that load one profile must choose alike, whatever each had learnt. */
    lane->keeps_learnt &= HWPICK__LOAD_RELAXED(&op->router->learning) != HWPICK_LEARN_FROZEN;
    lane->basis.expected_calls = op->controls.expected_calls;
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        const struct hwpick__guard *valid =
            hwpick__clause_bind(&op->variants[i].valid, &op->clauses, &op->facts);
        if (valid != lane->entrants[i].valid)
            hwpick__lane_drop_model(lane);
        lane->timings[i] = hwpick__op_timings(op, i);
        lane->verdicts[i] = op->variants[i].match.verdict;
        lane->live[i] = op->variants[i].match.live;
        lane->is_live_doubtful =
            lane->live[i] ? op->variants[i].match.live_of_other_build : i && lane->is_live_doubtful;
        lane->entrants[i] =
            (struct hwpick__entrant){.valid = valid, .eligible = hwpick__op_eligible(op, i)};
        /* A rule's facts may be slow to gather. */
        if (lane->entrants[i].eligible)
            lane->entrants[i].when =
                hwpick__clause_bind(&op->variants[i].when, &op->clauses, &op->facts);
    }
    hwpick_status status = op->clauses.failed ? HWPICK_ERR_NO_MEMORY : hwpick__lane_update(lane);
    if (status == HWPICK_ERR_NOT_FOUND && !op->has_lost_timings)
        hwpick__log(op->router->log, HWPICK_LOG_WARNING, "%s: the rules decide, because %s",
                    op->declaration.name, hwpick_last_error());
    op->has_lost_timings = status == HWPICK_ERR_NOT_FOUND;
    return op->has_lost_timings ? HWPICK_OK : status;
}

static hwpick_status shelve_lane(hwpick_op *op, size_t index, const struct hwpick__tree *learnt)
{
    struct hwpick__decision commands[HWPICK_MAX_VARIANTS];
    struct hwpick__ladder_params params = hwpick__lane_params(&op->lanes[index]);
    params.commands = commands;
    params.command_count = hwpick__op_commands(op, commands);
    params.learnt = learnt;
    return hwpick__shelf_put(&op->shelves[index], &params);
}

static hwpick_status publish_kind(hwpick_op *op, hwpick_core_order kind, size_t index)
{
    hwpick__op_focus(op, kind);
    hwpick_status status = update_lane(op, &op->lanes[index]);
    return status == HWPICK_OK ? shelve_lane(op, index, hwpick__lane_learnt(&op->lanes[index]))
                               : status;
}

static void write_fronts(hwpick_op *op, bool both)
{
    uint64_t blank[HWPICK_MAX_DIMS] = {0};
    hwpick__call_fill(&op->dims, NULL, 0, blank);
    for (size_t i = 0; both && i < HWPICK__COUNT(op->shelves); i++)
        hwpick__front_write(&op->kind_fronts[i], &op->shelves[i], NULL, blank);
    HWPICK__STORE_RELEASE(&op->has_two_kinds, both);
    hwpick__front_write(&op->front, &op->shelves[0], both ? &op->shelves[1] : NULL, blank);
}

hwpick_status hwpick__op_publish(hwpick_op *op)
{
    hwpick_core_order kinds[2];
    bool both = hwpick__op_kinds(op, kinds) == 2;
    /* An earlier failure left nothing half made. */
    op->clauses.failed = false;
    hwpick__pins_warn(op);
    hwpick_status status = publish_kind(op, kinds[0], 0);
    if (status == HWPICK_OK && both)
        status = publish_kind(op, kinds[1], 1);
    /* The old ladder might still select a variant that has just been disabled. */
    for (size_t i = 0; status != HWPICK_OK && i < HWPICK__COUNT(op->shelves); i++)
        hwpick__shelf_clear(&op->shelves[i]);
    write_fronts(op, both);
    hwpick__live_wake(op);
    return status;
}

bool hwpick__op_swap_learnt(hwpick_op *op, size_t index, struct hwpick__tree *tree)
{
    if (!HWPICK__LOAD_RELAXED(&op->shelves[index].current) ||
        shelve_lane(op, index, tree) != HWPICK_OK)
        return false;
    hwpick__lane_swap_learnt(&op->lanes[index], tree);
    write_fronts(op, HWPICK__LOAD_RELAXED(&op->has_two_kinds));
    return true;
}

hwpick_status hwpick__op_open_lane(hwpick_op *op, hwpick_core_order kind, size_t *index)
{
    hwpick_status status =
        HWPICK__LOAD_RELAXED(&op->shelves[0].current) ? HWPICK_OK : hwpick__op_publish(op);
    *index = kind == HWPICK_CORE_IN_ORDER && HWPICK__LOAD_RELAXED(&op->has_two_kinds);
    hwpick__op_focus(op, kind);
    return status;
}

static void log_staleness(const hwpick_op *op, size_t variant)
{
    struct hwpick__buffer why = {0};
    struct hwpick__store store = hwpick__op_store(op);
    hwpick__store_why_stale(&store, &op->declaration, variant, &why);
    if (why.len)
        hwpick__log(op->router->log, HWPICK_LOG_INFO, "%s: the measurements of %s are stale: %s",
                    op->declaration.name, op->declaration.variants[variant].name, why.text);
    hwpick__buffer_release(&why);
}

static hwpick_status refresh_one(hwpick_op *op)
{
    struct hwpick__router *router = op->router;
    /* After a failure the matches must still be renewed, as their series may be gone. */
    hwpick_status looking = hwpick__op_know_build(op);
    struct hwpick__store store = hwpick__op_store(op);
    if (hwpick__op_by_core(op))
        op->focus = hwpick__cores_peek(router->cores);
    bool runs_here[HWPICK_MAX_VARIANTS];
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        struct hwpick__variant *variant = &op->variants[i];
        runs_here[i] = variant->needs_hold =
            !variant->needs || hwpick__machine_meets(router->machine, variant->needs);
    }
    store.lender = op->lender = hwpick__store_find_lender(&store, &op->declaration, runs_here);
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        struct hwpick__variant *variant = &op->variants[i];
        variant->match = hwpick__store_match(&store, &op->declaration, i);
        if (!variant->match.timings && hwpick__log_wants(router->log, HWPICK_LOG_INFO))
            log_staleness(op, i);
    }
    hwpick_status status = hwpick__op_publish(op);
    hwpick_status gathering = hwpick__machine_take_error(router->machine);
    if (status == HWPICK_OK)
        hwpick__routes_log(op);
    return status != HWPICK_OK ? status : looking != HWPICK_OK ? looking : gathering;
}

/* Whether a build has timed or judged each variant, so that earlier builds have nothing to add. */
static bool is_settled_by_a_build(const hwpick_op *op)
{
    struct hwpick__store store = hwpick__op_store(op);
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        const struct hwpick__expr *needs = op->variants[i].needs;
        struct hwpick__match match = hwpick__store_match(&store, &op->declaration, i);
        const struct hwpick__series *word = match.rejection ? match.verdict : match.timings;
        if (!(word && word->entry->build && !match.shipped) &&
            (!needs || hwpick__machine_meets(op->router->machine, needs)))
            return false;
    }
    return true;
}

/* Reads what the open passed over as superseded, if this operation has a use for it. */
static hwpick_status recall_older(hwpick_op *op, bool *changed)
{
    struct hwpick__store *store = &op->router->store;
    if (!hwpick__store_has_older(store, &op->declaration))
        return HWPICK_OK;
    hwpick_status status = hwpick__op_know_build(op);
    if (status == HWPICK_OK)
        status = hwpick__store_recall(store, &op->declaration, &op->build, changed);
    return status != HWPICK_OK || is_settled_by_a_build(op)
               ? status
               : hwpick__store_recall(store, &op->declaration, NULL, changed);
}

/* NULL: of any name. */
static hwpick_status refresh_named(struct hwpick__router *router, const char *name)
{
    hwpick_status result = HWPICK_OK;
    bool changed = false;
    for (hwpick_op *op = router->ops; op && result == HWPICK_OK; op = op->next)
        if (!name || strcmp(op->declaration.name, name) == 0)
            result = recall_older(op, &changed);
    for (hwpick_op *op = router->ops; op; op = op->next) {
        hwpick_status status =
            !name || strcmp(op->declaration.name, name) == 0 ? refresh_one(op) : HWPICK_OK;
        result = result != HWPICK_OK ? result : status;
    }
    return result;
}

hwpick_status hwpick__router_refresh(struct hwpick__router *router)
{
    return refresh_named(router, NULL);
}

hwpick_status hwpick__op_refresh(hwpick_op *op)
{
    return refresh_named(op->router, op->declaration.name);
}

/* A condition on the machine alone, or with `on_call` on a call too. `text` may be NULL. */
static hwpick_status parse_field(hwpick_op *op, size_t variant, const char *field, const char *text,
                                 bool on_call, const struct hwpick__expr **out)
{
    if (!text)
        return HWPICK_OK;
    hwpick_status status =
        on_call ? hwpick__expr_parse_call(&op->clauses, text, &op->dims, &op->facts, out)
                : hwpick__expr_parse(&op->clauses, text, &op->facts, out);
    return hwpick__within(status, "operation '%s', variant '%s', %s \"%.200s\"",
                          op->declaration.name, op->declaration.variants[variant].name, field,
                          text);
}

static hwpick_status parse_variant(hwpick_op *op, size_t index)
{
    const struct hwpick_variant *given = &op->declaration.variants[index];
    struct hwpick__variant *variant = &op->variants[index];
    hwpick_status status = parse_field(op, index, "needs", given->needs, false, &variant->needs);
    if (status == HWPICK_OK)
        status = parse_field(op, index, "valid", given->valid, true, &variant->valid.expr);
    if (status == HWPICK_OK)
        status = parse_field(op, index, "when", given->when, true, &variant->when.expr);
    return status;
}

static hwpick_status op_init(hwpick_op *op, const struct hwpick_op_params *params)
{
    hwpick_status status = hwpick__declaration_copy(&op->arena, &op->declaration, params);
    if (status == HWPICK_OK)
        status = hwpick__dims_parse(&op->arena, op->declaration.dims, &op->dims);
    if (status != HWPICK_OK)
        return status;
    op->build.anchors.addresses[HWPICK__ANCHOR_TABLE] = (uintptr_t)params->variants;
    op->build.anchors.addresses[HWPICK__ANCHOR_NAME] = (uintptr_t)params->variants->name;
    op->controls.forced = HWPICK_NO_VARIANT;
    op->controls.expected_calls = op->declaration.expected_calls;
    op->variants =
        hwpick__arena_alloc(&op->arena, op->declaration.variant_count, sizeof *op->variants);
    if (op->arena.failed)
        return HWPICK_ERR_NO_MEMORY;

    op->facts = *op->router->store.facts;
    for (size_t i = 0; status == HWPICK_OK && i < op->declaration.variant_count; i++)
        status = parse_variant(op, i);
    if (status == HWPICK_OK)
        status = hwpick__op_init_kinds(op);
    if (status == HWPICK_OK)
        status = hwpick__pins_collect(op);
    if (status == HWPICK_OK)
        status = hwpick__op_part_from_twins(op);
    if (status != HWPICK_OK)
        return status;
    if (hwpick__op_by_core(op))
        op->kind_fronts = hwpick__arena_alloc(&op->arena, 2, sizeof *op->kind_fronts);
    for (size_t i = 0; i <= hwpick__op_by_core(op); i++)
        hwpick__lane_init(&op->lanes[i], &op->arena, &op->declaration, &op->dims,
                          &op->router->store);
    if (op->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    bool changed = false;
    status = recall_older(op, &changed);
    hwpick_status routing = changed ? hwpick__op_refresh(op) : refresh_one(op);
    return status != HWPICK_OK ? status : routing;
}

hwpick_status hwpick__op_create(struct hwpick__router *router, hwpick_op **out,
                                const struct hwpick_op_params *params)
{
    hwpick_op *op = hwpick__alloc(1, sizeof *op);
    if (!op)
        return HWPICK_ERR_NO_MEMORY;
    op->router = router;
    op->next = router->ops;
    hwpick__live_init(op);
    router->ops = op;
    hwpick_status status = op_init(op, params);
    if (status == HWPICK_OK)
        *out = op;
    else
        hwpick__op_destroy(op);
    return status;
}

void hwpick__op_destroy(hwpick_op *op)
{
    hwpick_op **link = &op->router->ops;
    while (*link != op)
        link = &(*link)->next;
    *link = op->next;
    hwpick__live_release(op);
    for (size_t i = 0; i < HWPICK__COUNT(op->lanes); i++) {
        hwpick__shelf_release(&op->shelves[i]);
        hwpick__lane_release(&op->lanes[i]);
    }
    hwpick__modules_hold(&op->build.modules, NULL);
    free(op->pins.pins);
    hwpick__arena_release(&op->clauses);
    hwpick__arena_release(&op->arena);
    free(op);
}
