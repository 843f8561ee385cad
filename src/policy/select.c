#include "policy/select.h"

#include "policy/fit.h"

#include <inttypes.h>
#include <string.h>

struct owned_choice {
    struct hwpick_policy_choice shown; /* First, so that a pointer to it leads back here. */
    struct hwpick__policy_device device;
    struct hwpick__notes notes;
    const char *row_note;
    struct hwpick__arena arena;
};

const char *hwpick_policy_level_name(hwpick_policy_level level)
{
    static const char names[][16] = {"measured", "product", "architecture",
                                     "vendor",   "default", "none"};
    return (size_t)level < HWPICK__COUNT(names) ? names[level] : NULL;
}

static bool is_this_product(const char *product, const struct hwpick__policy_device *device)
{
    return product && device->product && strcmp(product, device->product) == 0;
}

static bool step_is_for(const struct hwpick__step *step, const struct hwpick__policy_device *device)
{
    const struct hwpick_policy_step *shown = &step->shown;
    switch (shown->level) {
    case HWPICK_LEVEL_MEASURED:
    case HWPICK_LEVEL_PRODUCT:
        return is_this_product(shown->product, device);
    case HWPICK_LEVEL_ARCHITECTURE:
        /* The product's own tuned rows have had their turn. */
        return !(step->is_tuned && is_this_product(shown->measured_on, device)) &&
               hwpick_capability_at_least(&device->capability, shown->vendor, shown->arch);
    case HWPICK_LEVEL_VENDOR:
        return device->capability.vendor == shown->vendor;
    default:
        return true;
    }
}

/* Leaves the step's values in `scope`. Returns NULL, or why the step does not serve. */
static const char *try_step(const struct hwpick__policy_plan *plan, const struct hwpick__step *step,
                            struct hwpick__policy_scope *scope, struct hwpick__arena *arena)
{
    if (step->when && !hwpick__expr_holds(step->when, &scope->workload))
        return "its condition does not hold";
    memcpy(scope->values.items, step->values, scope->values.count * sizeof *step->values);
    struct hwpick__misfit misfit = hwpick__policy_fit(plan, scope, step->shown.scales);
    if (!misfit.kind)
        return NULL;
    const char *reason = hwpick__misfit_text(plan, misfit, arena);
    return reason ? reason : "it does not fit";
}

static const struct hwpick__step *find_step(const struct hwpick__policy_plan *plan,
                                            struct hwpick__policy_scope *scope,
                                            struct owned_choice *choice)
{
    for (const struct hwpick__step *step = plan->steps; step < plan->steps + plan->step_count;
         step++) {
        if (!step_is_for(step, &choice->device))
            continue;
        const char *reason = try_step(plan, step, scope, &choice->arena);
        if (!reason)
            return step;
        hwpick__notes_add(
            &choice->notes, &choice->arena,
            hwpick__arena_printf(&choice->arena, "passed over: %s: %s", step->shown.row, reason));
    }
    return NULL;
}

static int64_t figure_of(const struct hwpick__expr *expr, const struct hwpick__policy_scope *scope)
{
    struct hwpick__value value =
        expr ? hwpick__expr_eval(expr, &scope->parameters) : hwpick__unknown();
    return value.type == HWPICK__NUMBER ? value.number : HWPICK_UNKNOWN;
}

static void adopt_step(const struct hwpick__policy_plan *plan, const struct hwpick__step *step,
                       struct hwpick__policy_scope *scope, struct owned_choice *choice)
{
    struct hwpick__arena *arena = &choice->arena;
    struct hwpick_policy_choice *shown = &choice->shown;
    hwpick__policy_note_unchecked(plan, scope, &choice->notes, arena);
    shown->level = step->shown.level;
    shown->row = hwpick__arena_strdup(arena, step->shown.row);
    shown->measured_on = hwpick__arena_strdup(arena, step->shown.measured_on);
    shown->threads = figure_of(plan->threads, scope);
    shown->shared_bytes = figure_of(plan->shared_bytes, scope);
    choice->row_note = hwpick__arena_strdup(arena, step->shown.note);

    const struct hwpick_policy_value **list =
        hwpick__arena_alloc(arena, scope->values.count, sizeof(void *));
    for (size_t i = 0; list && i < scope->values.count; i++) {
        struct hwpick_policy_value *value = &scope->values.items[i];
        shown->scaled |= value->number != step->values[i].number;
        value->name = hwpick__arena_strdup(arena, value->name);
        value->text = value->is_text ? hwpick__arena_strdup(arena, value->text)
                                     : hwpick__arena_printf(arena, "%" PRId64, value->number);
        list[shown->value_count++] = value;
    }
    shown->values = list;
    shown->measured = !shown->scaled && is_this_product(shown->measured_on, &choice->device);
}

static void describe_answer(const struct owned_choice *choice, struct hwpick__buffer *out)
{
    const struct hwpick_policy_choice *shown = &choice->shown;
    struct hwpick__buffer values = {0};
    for (size_t i = 0; i < shown->value_count; i++)
        hwpick__values_append(&values, shown->values[i]->name, shown->values[i]->text);
    out->failed |= values.failed;
    hwpick__buffer_printf(out, "%s\n  level: %s, from the row: %s\n",
                          values.text ? values.text : "", hwpick_policy_level_name(shown->level),
                          shown->row);
    hwpick__buffer_release(&values);

    if (shown->measured)
        hwpick__buffer_puts(out, "  measured on this product\n");
    else if (shown->measured_on)
        hwpick__buffer_printf(out, "  unmeasured here: the row was timed on %s\n",
                              shown->measured_on);
    else
        hwpick__buffer_puts(out, "  unmeasured\n");
    if (shown->scaled)
        hwpick__buffer_puts(out, "  scaled from a row for 4-byte elements\n");
    if (choice->row_note)
        hwpick__buffer_printf(out, "  note: %s\n", choice->row_note);
}

static hwpick_status describe_choice(const struct hwpick__policy_plan *plan,
                                     struct owned_choice *choice)
{
    struct hwpick__buffer text = {0};
    hwpick__buffer_printf(&text, "%s on %s: ", plan->table.name,
                          choice->device.product ? choice->device.product : "no device");
    if (choice->shown.level == HWPICK_LEVEL_NONE)
        hwpick__buffer_puts(&text, "no row serves\n");
    else
        describe_answer(choice, &text);
    for (size_t i = 0; i < choice->notes.count; i++)
        hwpick__buffer_printf(&text, "  %s\n", choice->notes.lines[i]);
    choice->shown.text = text.failed ? NULL : hwpick__arena_strdup(&choice->arena, text.text);
    hwpick__buffer_release(&text);
    return choice->shown.text ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static hwpick_status find_query_device(const struct hwpick__policy_plan *plan,
                                       const struct hwpick_policy_query *query,
                                       struct owned_choice *choice)
{
    bool is_cpu = plan->table.flags & HWPICK_POLICY_CPU;
    if (is_cpu && (query->gpu || query->device || query->capability))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "kernel '%s' runs on the CPU, and takes no device",
                            plan->table.name);
    hwpick_status status = is_cpu ? hwpick__policy_cpu(plan->machine, &choice->device)
                                  : hwpick__policy_gpu(plan->machine, query->gpu, query->device,
                                                       &choice->arena, &choice->device);
    if (query->capability)
        choice->device.capability = *query->capability;
    choice->device.product = hwpick__arena_strdup(&choice->arena, choice->device.product);
    return status;
}

static int64_t saturate(uint64_t number)
{
    return number > INT64_MAX ? INT64_MAX : (int64_t)number;
}

static hwpick_status choose(const struct hwpick__policy_plan *plan,
                            const struct hwpick_policy_query *query, struct owned_choice *choice)
{
    struct hwpick__policy_scope scope;
    hwpick__plan_scope(plan, &scope);
    scope.values.items =
        hwpick__arena_alloc(&choice->arena, scope.values.count, sizeof *scope.values.items);
    if (!scope.values.items)
        return HWPICK_ERR_NO_MEMORY;
    scope.capability = &choice->device.capability;
    scope.size = saturate(query->size);
    scope.element_bytes = query->element_bytes ? saturate(query->element_bytes) : 4;
    scope.operation = query->operation ? query->operation : "";

    const struct hwpick__step *step = find_step(plan, &scope, choice);
    if (step)
        adopt_step(plan, step, &scope, choice);
    hwpick_status status = hwpick__machine_take_error(plan->machine);
    if (status != HWPICK_OK || choice->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    if (step || query->flags & HWPICK_QUERY_ALLOW_NONE)
        return HWPICK_OK;
    const struct hwpick__notes *notes = &choice->notes;
    return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "no row of kernel '%s' serves %s: %s",
                        plan->table.name,
                        choice->device.product ? choice->device.product : "a machine with no GPU",
                        notes->count ? notes->lines[notes->count - 1] : "none was tuned for it");
}

static hwpick_status finish_choice(const struct hwpick__policy_plan *plan, const char *trouble,
                                   struct owned_choice *choice)
{
    struct hwpick__arena *arena = &choice->arena;
    for (size_t i = 0; i < plan->notes.count; i++)
        hwpick__notes_add(&choice->notes, arena, hwpick__arena_strdup(arena, plan->notes.lines[i]));
    hwpick__notes_add(&choice->notes, arena, hwpick__arena_strdup(arena, trouble));
    choice->shown.notes = choice->notes.lines;
    choice->shown.note_count = choice->notes.count;
    choice->shown.product = choice->device.product;
    choice->shown.capability = &choice->device.capability;
    return arena->failed ? HWPICK_ERR_NO_MEMORY : describe_choice(plan, choice);
}

hwpick_status hwpick__policy_select(const struct hwpick__policy_plan *plan,
                                    const struct hwpick_policy_query *query, const char *trouble,
                                    const struct hwpick_policy_choice **out)
{
    struct owned_choice *choice = hwpick__alloc(1, sizeof *choice);
    if (!choice)
        return HWPICK_ERR_NO_MEMORY;
    choice->shown.level = HWPICK_LEVEL_NONE;
    choice->shown.threads = choice->shown.shared_bytes = HWPICK_UNKNOWN;
    hwpick_status status = find_query_device(plan, query, choice);
    if (status == HWPICK_OK)
        status = choose(plan, query, choice);
    if (status == HWPICK_OK)
        status = finish_choice(plan, trouble, choice);
    if (status == HWPICK_OK)
        *out = &choice->shown;
    else
        hwpick_policy_choice_destroy(&choice->shown);
    return status;
}

void hwpick_policy_choice_destroy(const struct hwpick_policy_choice *choice)
{
    struct owned_choice *owned = (struct owned_choice *)choice;
    if (owned)
        hwpick__arena_release(&owned->arena);
    free(owned);
}

static const struct hwpick_policy_value *chosen_value(const struct hwpick_policy_choice *choice,
                                                      const char *name)
{
    for (size_t i = 0; choice && name && i < choice->value_count; i++)
        if (strcmp(choice->values[i]->name, name) == 0)
            return choice->values[i];
    return NULL;
}

int64_t hwpick_policy_number(const struct hwpick_policy_choice *choice, const char *name)
{
    const struct hwpick_policy_value *value = chosen_value(choice, name);
    return value && !value->is_text ? value->number : HWPICK_UNKNOWN;
}

const char *hwpick_policy_text(const struct hwpick_policy_choice *choice, const char *name)
{
    const struct hwpick_policy_value *value = chosen_value(choice, name);
    return value ? value->text : NULL;
}
