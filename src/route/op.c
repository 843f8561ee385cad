/* An operation's life: from its declaration to published tables. */
#include "route/op.h"

#include "profile/declaration.h"
#include "route/kind.h"
#include "route/ladder.h"
#include "route/routes.h"

#include <string.h>

static const char *call_dim_name(const void *user, size_t index, enum hwpick__type *type)
{
    const struct hwpick__call *call = user;
    *type = HWPICK__NUMBER;
    return index < call->op->dim_count ? call->op->dim_names[index] : NULL;
}

static struct hwpick__value call_dim_value(void *user, size_t index)
{
    const struct hwpick__call *call = user;
    return hwpick__number(call->dims[index] < INT64_MAX ? (int64_t)call->dims[index] : INT64_MAX);
}

void hwpick__call_init(struct hwpick__call *call, const hwpick_op *op, const uint64_t *dims)
{
    *call = (struct hwpick__call){{call_dim_name, call_dim_value, call, &op->facts}, op, dims};
}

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

static hwpick_status build_kind_table(hwpick_op *op, hwpick_core_order kind,
                                      const struct hwpick__table **out)
{
    hwpick__op_focus(op, kind);
    struct hwpick__map map;
    hwpick_status status = hwpick__ladder_map(op, false, &map);
    if (status == HWPICK_OK)
        status = hwpick__table_intern(&op->tables, &map, out);
    hwpick__map_release(&map);
    return status;
}

static hwpick_status build_table(hwpick_op *op, const struct hwpick__table **out)
{
    hwpick_core_order kinds[2];
    if (hwpick__op_kinds(op, kinds) == 1)
        return build_kind_table(op, kinds[0], out);
    const struct hwpick__table *out_of_order = NULL;
    const struct hwpick__table *in_order = NULL;
    hwpick_status status = build_kind_table(op, HWPICK_CORE_OUT_OF_ORDER, &out_of_order);
    if (status == HWPICK_OK)
        status = build_kind_table(op, HWPICK_CORE_IN_ORDER, &in_order);
    return status == HWPICK_OK ? hwpick__table_pair(&op->tables, out_of_order, in_order, out)
                               : status;
}

hwpick_status hwpick__op_publish(hwpick_op *op)
{
    const struct hwpick__table *table = NULL;
    for (size_t i = 0; !table && i < HWPICK__RECENT_TABLES; i++)
        if (memcmp(&op->recent[i].controls, &op->controls, sizeof op->controls) == 0)
            table = op->recent[i].table;

    hwpick_status status = HWPICK_OK;
    if (!table) {
        hwpick__pins_warn(op);
        status = build_table(op, &table);
        size_t slot = op->next_recent++ % HWPICK__RECENT_TABLES;
        op->recent[slot].controls = op->controls;
        op->recent[slot].table = table;
    }
    /* With no table, the old one might still select a variant that has just been disabled. */
    HWPICK__STORE_RELEASE(&op->index, hwpick__table_index(table));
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

static hwpick_status op_refresh(hwpick_op *op)
{
    struct hwpick__router *router = op->router;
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
    memset(op->recent, 0, sizeof op->recent);
    hwpick_status status = hwpick__op_publish(op);
    hwpick_status gathering = hwpick__machine_take_error(router->machine);
    if (status == HWPICK_OK)
        hwpick__routes_log(op);
    return status != HWPICK_OK ? status : gathering;
}

hwpick_status hwpick__router_refresh(struct hwpick__router *router)
{
    hwpick_status result = HWPICK_OK;
    for (hwpick_op *op = router->ops; op; op = op->next) {
        hwpick_status status = op_refresh(op);
        result = result != HWPICK_OK ? result : status;
    }
    return result;
}

static hwpick_status parse_variant(hwpick_op *op, size_t index)
{
    const struct hwpick_variant *given = &op->declaration.variants[index];
    struct hwpick__variant *variant = &op->variants[index];
    struct hwpick__call call;
    hwpick__call_init(&call, op, NULL);

    hwpick_status status = HWPICK_OK;
    if (given->needs)
        status = hwpick__expr_parse(&op->arena, given->needs, call.scope.outer, &variant->needs);
    bool in_when = status == HWPICK_OK && given->when;
    if (in_when)
        status = hwpick__expr_parse(&op->arena, given->when, &call.scope, &variant->when);
    if (in_when && status == HWPICK_OK)
        status = hwpick__expr_check_bounds(variant->when);
    if (status == HWPICK_OK)
        return HWPICK_OK;
    return HWPICK__FAIL(status, "operation '%s', variant '%s', %s \"%.200s\": %s",
                        op->declaration.name, given->name, in_when ? "when" : "needs",
                        in_when ? given->when : given->needs, hwpick_last_error());
}

static hwpick_status op_init(hwpick_op *op, const struct hwpick_op_params *params)
{
    hwpick_status status = hwpick__declaration_copy(&op->arena, &op->declaration, params);
    if (status != HWPICK_OK)
        return status;
    op->controls.forced = HWPICK_NO_VARIANT;
    op->controls.expected_calls = op->declaration.expected_calls;
    struct hwpick__span rest = hwpick__span_of(op->declaration.dims);
    for (struct hwpick__span name; hwpick__span_next(&rest, ',', &name);)
        op->dim_names[op->dim_count++] = hwpick__arena_strndup(&op->arena, name.at, name.len);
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
    return status == HWPICK_OK ? op_refresh(op) : status;
}

hwpick_status hwpick__op_create(struct hwpick__router *router, hwpick_op **out,
                                const struct hwpick_op_params *params)
{
    hwpick_op *op = hwpick__alloc(1, sizeof *op);
    if (!op)
        return HWPICK_ERR_NO_MEMORY;
    op->router = router;
    op->next = router->ops;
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
    hwpick__tables_destroy(op->tables);
    free(op->pins.pins);
    hwpick__arena_release(&op->arena);
    free(op);
}
