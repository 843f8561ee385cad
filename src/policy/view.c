#include "policy/view.h"

#include "expr/node.h"

struct owned_table {
    struct hwpick_policy_table shown; /* First, so that a pointer to it leads back here. */
    struct hwpick__policy_plan plan;
};

static void settle_name(struct hwpick__policy_plan *plan, size_t depth, struct hwpick_term *term)
{
    if (depth != HWPICK__DEPTH_DEVICE) {
        term->kind = depth == HWPICK__DEPTH_WORKLOAD ? HWPICK_TERM_WORKLOAD : HWPICK_TERM_PARAMETER;
    } else if (!(plan->table.flags & HWPICK_POLICY_CPU)) {
        term->kind = HWPICK_TERM_LIMIT;
    } else {
        struct hwpick__value value;
        hwpick__scope_lookup(hwpick__machine_facts(plan->machine), term->text, &value);
        term->kind = value.type == HWPICK__UNKNOWN ? HWPICK_TERM_UNKNOWN : HWPICK_TERM_LITERAL;
        term->number = value.number;
        term->text = hwpick__arena_strdup(&plan->arena, value.string);
    }
}

/* `start` is the scope that the expression was parsed in. */
static const struct hwpick_term *term_of(struct hwpick__policy_plan *plan,
                                         const struct hwpick__expr *expr,
                                         enum hwpick__policy_depth start)
{
    struct hwpick_term *term = expr ? hwpick__arena_alloc(&plan->arena, 1, sizeof *term) : NULL;
    if (!term)
        return NULL;
    *term = (struct hwpick_term){.kind = HWPICK_TERM_LITERAL,
                                 .is_text = expr->type == HWPICK__STRING,
                                 .number = expr->number,
                                 .text = expr->string};
    if (expr->kind == HWPICK__NODE_NAME) {
        settle_name(plan, (size_t)start + expr->depth, term);
    } else if (expr->kind != HWPICK__NODE_LITERAL) {
        term->kind = HWPICK_TERM_OPERATOR;
        term->text = hwpick__node_spelling(expr->kind);
        term->left = term_of(plan, expr->left, start);
        term->right = term_of(plan, expr->right, start);
    }
    return term;
}

static const struct hwpick_policy_step *show_step(struct hwpick__policy_plan *plan,
                                                  struct hwpick__step *step)
{
    const struct hwpick_policy_value **values =
        hwpick__arena_alloc(&plan->arena, plan->defaults.count, sizeof(void *));
    for (size_t i = 0; values && i < plan->defaults.count; i++)
        values[i] = &step->values[i];
    step->shown.values = values;
    step->shown.when = term_of(plan, step->when, HWPICK__DEPTH_WORKLOAD);
    return &step->shown;
}

static hwpick_status show_plan(struct hwpick__policy_plan *plan, struct hwpick_policy_table *shown)
{
    const struct hwpick_policy_step **steps =
        hwpick__arena_alloc(&plan->arena, plan->step_count, sizeof(void *));
    for (size_t i = 0; steps && i < plan->step_count; i++)
        steps[i] = show_step(plan, &plan->steps[i]);
    *shown = (struct hwpick_policy_table){
        .name = plan->table.name,
        .version = plan->table.version,
        .flags = plan->table.flags,
        .steps = steps,
        .step_count = plan->step_count,
        .value_count = plan->defaults.count,
        .scaled_threads = plan->scaled_threads,
        .scaled_items = plan->scaled_items,
        .notes = plan->notes.lines,
        .note_count = plan->notes.count,
    };
    shown->threads = term_of(plan, plan->threads, HWPICK__DEPTH_PARAMETERS);
    shown->shared_bytes = term_of(plan, plan->shared_bytes, HWPICK__DEPTH_PARAMETERS);
    shown->fits = term_of(plan, plan->fits, HWPICK__DEPTH_PARAMETERS);
    hwpick_status status = hwpick__machine_take_error(plan->machine);
    return plan->arena.failed ? HWPICK_ERR_NO_MEMORY : status;
}

hwpick_status hwpick__policy_view(struct hwpick__machine *machine,
                                  const struct hwpick__store *store,
                                  const struct hwpick_policy_params *table,
                                  const struct hwpick_policy_table **out)
{
    struct owned_table *owned = hwpick__alloc(1, sizeof *owned);
    if (!owned)
        return HWPICK_ERR_NO_MEMORY;
    hwpick_status status = hwpick__plan_build(&owned->plan, machine, store, table);
    if (status == HWPICK_OK)
        status = show_plan(&owned->plan, &owned->shown);
    if (status == HWPICK_OK)
        *out = &owned->shown;
    else
        hwpick_policy_table_destroy(&owned->shown);
    return status;
}

void hwpick_policy_table_destroy(const struct hwpick_policy_table *table)
{
    struct owned_table *owned = (struct owned_table *)table;
    if (owned)
        hwpick__arena_release(&owned->plan.arena);
    free(owned);
}
