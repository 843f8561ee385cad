#include "route/kind.h"

#include <string.h>

static const char *focused_fact_name(const void *user, size_t index, enum hwpick__type *type)
{
    const struct hwpick__scope *facts = ((const hwpick_op *)user)->router->store.facts;
    return facts->name(facts->user, index, type);
}

static struct hwpick__value focused_fact_value(void *user, size_t index)
{
    const hwpick_op *op = user;
    enum hwpick__type type;
    if (op->focus && strcmp(focused_fact_name(op, index, &type), HWPICK__IN_ORDER_FACT) == 0)
        return hwpick__number(op->focus == HWPICK_CORE_IN_ORDER);
    const struct hwpick__scope *facts = op->router->store.facts;
    return facts->value(facts->user, index);
}

static void spot_core_fact(void *found, const char *name, size_t depth, size_t index)
{
    (void)depth;
    (void)index;
    *(bool *)found |= strcmp(name, HWPICK__IN_ORDER_FACT) == 0;
}

static bool names_core_fact(const struct hwpick__expr *expr)
{
    bool found = false;
    hwpick__expr_each_name(expr, spot_core_fact, &found);
    return found;
}

hwpick_status hwpick__op_init_kinds(hwpick_op *op)
{
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        bool in_needs = names_core_fact(op->variants[i].needs);
        if (in_needs || names_core_fact(op->variants[i].valid.expr))
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "operation '%s', variant '%s': `%s` cannot name %s, since a "
                                "thread may move to another core at any time; use `when`",
                                op->declaration.name, op->declaration.variants[i].name,
                                in_needs ? "needs" : "valid", HWPICK__IN_ORDER_FACT);
        if (names_core_fact(op->variants[i].when.expr))
            op->declaration.flags |= HWPICK_OP_BY_CORE;
    }
    if (!hwpick__op_by_core(op))
        return HWPICK_OK;
    op->facts = (struct hwpick__scope){focused_fact_name, focused_fact_value, op, op->facts.outer};
    return hwpick__cores_load(op->router->cores);
}

size_t hwpick__op_kinds(const hwpick_op *op, hwpick_core_order kinds[2])
{
    kinds[0] = hwpick__op_by_core(op) ? hwpick__cores_sole(op->router->cores) : HWPICK_CORE_AUTO;
    if (kinds[0] || !hwpick__op_by_core(op))
        return 1;
    kinds[0] = HWPICK_CORE_OUT_OF_ORDER;
    kinds[1] = HWPICK_CORE_IN_ORDER;
    return 2;
}

void hwpick__op_focus(hwpick_op *op, hwpick_core_order kind)
{
    if (!hwpick__op_by_core(op) || op->focus == kind)
        return;
    op->focus = kind;
    struct hwpick__store store = hwpick__op_store(op);
    for (size_t i = 0; i < op->declaration.variant_count; i++)
        op->variants[i].match = hwpick__store_match(&store, &op->declaration, i);
}

struct hwpick__store hwpick__op_store(const hwpick_op *op)
{
    struct hwpick__store store = op->router->store;
    store.facts = &op->facts;
    store.lender = op->lender;
    store.build = &op->build;
    store.is_twin = op->is_twin;
    return store;
}
