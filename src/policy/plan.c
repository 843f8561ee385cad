#include "policy/plan.h"

#include <inttypes.h>
#include <string.h>

void hwpick__notes_add(struct hwpick__notes *notes, struct hwpick__arena *arena, const char *line)
{
    if (notes->count == notes->capacity) {
        const char **lines = hwpick__arena_alloc(arena, 2 * notes->count + 4, sizeof *lines);
        if (!lines)
            return;
        for (size_t i = 0; i < notes->count; i++)
            lines[i] = notes->lines[i];
        *notes = (struct hwpick__notes){lines, notes->count, 2 * notes->count + 4};
    }
    if (line)
        notes->lines[notes->count++] = line;
}

static bool plan_is_cpu(const struct hwpick__policy_plan *plan)
{
    return plan->table.flags & HWPICK_POLICY_CPU;
}

void hwpick__plan_scope(const struct hwpick__policy_plan *plan, struct hwpick__policy_scope *scope)
{
    hwpick__policy_scope_init(scope, plan->defaults,
                              plan_is_cpu(plan) ? hwpick__machine_facts(plan->machine) : NULL);
}

static hwpick_status parse_plan_field(struct hwpick__policy_plan *plan, const char *field,
                                      const char *text, const struct hwpick__scope *scope,
                                      const struct hwpick__expr **out)
{
    return text ? hwpick__within(hwpick__expr_parse(&plan->arena, text, scope, out), "%s", field)
                : HWPICK_OK;
}

static hwpick_status take_scaled_name(struct hwpick__policy_plan *plan, const char **at,
                                      size_t *index)
{
    *at += strspn(*at, ", ");
    size_t len = strcspn(*at, ", ");
    if (!len)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "name two parameters: threads, then items");
    const char *name = hwpick__arena_strndup(&plan->arena, *at, len);
    if (!name)
        return HWPICK_ERR_NO_MEMORY;
    *at += len;
    const struct hwpick_policy_value *value = hwpick__values_require(&plan->defaults, name);
    if (!value)
        return HWPICK_ERR_INVALID;
    *index = (size_t)(value - plan->defaults.items);
    return value->is_text ? HWPICK__FAIL(HWPICK_ERR_INVALID, "%s is not a number", name)
                          : HWPICK_OK;
}

static hwpick_status parse_scaled(struct hwpick__policy_plan *plan)
{
    struct hwpick_policy_params *table = &plan->table;
    const char *at = table->scaled;
    hwpick_status status = take_scaled_name(plan, &at, &plan->scaled_threads);
    if (status == HWPICK_OK)
        status = take_scaled_name(plan, &at, &plan->scaled_items);
    if (status != HWPICK_OK)
        return status;
    if (*at || plan->scaled_threads == plan->scaled_items)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "name two parameters: threads, then items");
    const char *threads = plan->defaults.items[plan->scaled_threads].name;
    if (!table->threads)
        table->threads = threads;
    if (!table->shared_bytes)
        table->shared_bytes = hwpick__arena_printf(&plan->arena, "%s * %s * element_bytes", threads,
                                                   plan->defaults.items[plan->scaled_items].name);
    return table->shared_bytes ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static hwpick_status parse_head(struct hwpick__policy_plan *plan)
{
    const struct hwpick_policy_params *table = &plan->table;
    if (plan_is_cpu(plan) && (table->threads || table->shared_bytes || table->scaled))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "threads, shared_bytes and scaled are for GPUs; a CPU kernel has fits");
    hwpick_status status = hwpick__within(
        hwpick__values_parse(&plan->arena, table->defaults, &plan->defaults), "defaults");
    if (status == HWPICK_OK && !plan->defaults.count)
        status = HWPICK__FAIL(HWPICK_ERR_INVALID, "the defaults name no parameter");
    if (status == HWPICK_OK && table->scaled)
        status = hwpick__within(parse_scaled(plan), "scaled");
    struct hwpick__policy_scope scope;
    hwpick__plan_scope(plan, &scope);
    if (status == HWPICK_OK)
        status =
            parse_plan_field(plan, "threads", table->threads, &scope.parameters, &plan->threads);
    if (status == HWPICK_OK)
        status = parse_plan_field(plan, "shared_bytes", table->shared_bytes, &scope.parameters,
                                  &plan->shared_bytes);
    if (status == HWPICK_OK)
        status = parse_plan_field(plan, "fits", table->fits, &scope.parameters, &plan->fits);
    return status;
}

static hwpick_status check_scalable(const struct hwpick_policy_value *value)
{
    if (value->number >= 1 && value->number <= HWPICK__MAX_SCALED)
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s is %s, and scaling needs 1 to %d", value->name,
                        value->text, HWPICK__MAX_SCALED);
}

/* Fills in all of a step but whom it is for. */
static hwpick_status parse_row(struct hwpick__policy_plan *plan,
                               const struct hwpick_policy_row *row, struct hwpick__step *step)
{
    struct hwpick__policy_scope scope;
    hwpick__plan_scope(plan, &scope);
    struct hwpick__values given;
    hwpick_status status = parse_plan_field(plan, "when", row->when, &scope.workload, &step->when);
    if (status == HWPICK_OK)
        status = hwpick__values_parse(&plan->arena, row->values, &given);
    if (status == HWPICK_OK)
        status = hwpick__values_overlay(&plan->arena, &plan->defaults, &given, &step->values);
    step->shown.note = hwpick__arena_strdup(&plan->arena, row->note);
    step->shown.scales = plan->table.scaled && !hwpick__names_element_bytes(step->when);
    if (status == HWPICK_OK && step->shown.scales)
        status = check_scalable(&step->values[plan->scaled_threads]);
    if (status == HWPICK_OK && step->shown.scales)
        status = check_scalable(&step->values[plan->scaled_items]);
    return status;
}

static void append_step(struct hwpick__policy_plan *plan, struct hwpick__step step,
                        const char *when)
{
    const struct hwpick_policy_step *shown = &step.shown;
    struct hwpick__arena *arena = &plan->arena;
    const char *whom = shown->product ? shown->product : hwpick_vendor_name(shown->vendor);
    if (shown->level == HWPICK_LEVEL_ARCHITECTURE)
        whom = hwpick__arena_printf(arena, "%s >= %" PRId64, whom, shown->arch);
    if (shown->level == HWPICK_LEVEL_VENDOR)
        whom = hwpick__arena_printf(arena, "vendor %s", whom);
    if (whom && step.is_tuned)
        whom = shown->product
                   ? hwpick__arena_printf(arena, "tuned on %s", whom)
                   : hwpick__arena_printf(arena, "%s, tuned on %s", whom, shown->measured_on);
    step.shown.row = hwpick__arena_printf(arena, "%s%s%s", whom ? whom : "any device",
                                          when ? " when " : "", when ? when : "");
    step.sequence = plan->step_count;
    plan->steps[plan->step_count++] = step;
}

static hwpick_status product_of(struct hwpick__policy_plan *plan, const char *name,
                                const char **out)
{
    struct hwpick__policy_device device = {.product = name};
    hwpick_status status = HWPICK_OK;
    if (name && !plan_is_cpu(plan))
        status = hwpick__policy_gpu(plan->machine, NULL, name, &plan->arena, &device);
    *out = device.product;
    return status;
}

static hwpick_status check_row_audience(const struct hwpick__policy_plan *plan,
                                        const struct hwpick_policy_row *row)
{
    const char *fault = NULL;
    if (row->product && (row->vendor || row->arch))
        fault = "give a product or a vendor, not both";
    else if (row->arch && !row->vendor)
        fault = "an arch means nothing without its vendor";
    else if (row->arch > INT32_MAX)
        fault = "the arch is out of range";
    else if (row->vendor && plan_is_cpu(plan))
        fault = "a CPU kernel names a vendor in its `when`: cpu.vendor == 'amd'";
    return fault ? HWPICK__FAIL(HWPICK_ERR_INVALID, "%s", fault) : HWPICK_OK;
}

static hwpick_status add_written_row(struct hwpick__policy_plan *plan,
                                     const struct hwpick_policy_row *row)
{
    struct hwpick__step step = {.shown.arch = (int64_t)row->arch};
    step.shown.level = row->product  ? HWPICK_LEVEL_PRODUCT
                       : row->arch   ? HWPICK_LEVEL_ARCHITECTURE
                       : row->vendor ? HWPICK_LEVEL_VENDOR
                                     : HWPICK_LEVEL_DEFAULT;
    hwpick_status status = check_row_audience(plan, row);
    if (status == HWPICK_OK && row->vendor)
        status = hwpick__vendor_parse(row->vendor, &step.shown.vendor);
    if (status == HWPICK_OK)
        status = product_of(plan, row->product, &step.shown.product);
    if (status == HWPICK_OK)
        status = product_of(plan, row->measured_on, &step.shown.measured_on);
    if (status == HWPICK_OK)
        status = parse_row(plan, row, &step);
    if (status == HWPICK_OK)
        append_step(plan, step, row->when);
    return status;
}

static hwpick_status add_written_rows(struct hwpick__policy_plan *plan)
{
    for (size_t i = 0; i < plan->table.row_count; i++) {
        hwpick_status status = add_written_row(plan, &plan->table.rows[i]);
        if (status != HWPICK_OK)
            return hwpick__within(status, "row %zu", i + 1);
    }
    return hwpick__within(add_written_row(plan, &(struct hwpick_policy_row){0}), "defaults");
}

static hwpick_status add_tuned_row(struct hwpick__policy_plan *plan,
                                   const struct hwpick__kernel *tuned)
{
    const struct hwpick_policy_row *row = &tuned->tuned;
    if (tuned->table.version != plan->table.version)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the kernel's version was %" PRIu64 " and is now %" PRIu64,
                            tuned->table.version, plan->table.version);
    if ((tuned->table.flags ^ plan->table.flags) & HWPICK_POLICY_CPU)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the kernel now runs on a %s",
                            plan_is_cpu(plan) ? "CPU" : "GPU");
    struct hwpick__step step = {.shown.level = HWPICK_LEVEL_MEASURED, .is_tuned = true};
    hwpick_status status = parse_row(plan, row, &step);
    if (status != HWPICK_OK)
        return status;
    step.shown.product = step.shown.measured_on = hwpick__arena_strdup(&plan->arena, row->product);
    if (!step.shown.product)
        return HWPICK_ERR_NO_MEMORY;
    append_step(plan, step, row->when);

    if (row->vendor && row->arch && row->arch <= INT32_MAX &&
        hwpick__vendor_parse(row->vendor, &step.shown.vendor) == HWPICK_OK) {
        step.shown.level = HWPICK_LEVEL_ARCHITECTURE;
        step.shown.product = NULL;
        step.shown.arch = (int64_t)row->arch;
        append_step(plan, step, row->when);
    }
    return HWPICK_OK;
}

static hwpick_status add_tuned_rows(struct hwpick__policy_plan *plan,
                                    const struct hwpick__stored_kernel *stored)
{
    for (size_t i = 0; i < stored->count; i++) {
        const struct hwpick_policy_row *row = &stored->records[i]->tuned;
        hwpick_status status = add_tuned_row(plan, stored->records[i]);
        if (status == HWPICK_ERR_NO_MEMORY)
            return status;
        if (status != HWPICK_OK)
            hwpick__notes_add(&plan->notes, &plan->arena,
                              hwpick__arena_printf(&plan->arena, "not used: tuned on %s%s%s: %s",
                                                   row->product, row->when ? " when " : "",
                                                   row->when ? row->when : "",
                                                   hwpick_last_error()));
    }
    return HWPICK_OK;
}

/* With no table, the newest row names the parameters, and one that any row gives text is text. */
static hwpick_status infer_head(struct hwpick__policy_plan *plan,
                                const struct hwpick__stored_kernel *stored)
{
    uint64_t version = plan->table.version;
    for (size_t i = 0; i < stored->count; i++) {
        const struct hwpick__kernel *record = stored->records[i];
        if ((version || plan->defaults.count) && record->table.version != plan->table.version)
            continue;
        struct hwpick__values given;
        hwpick_status status = hwpick__values_parse(&plan->arena, record->tuned.values, &given);
        if (status == HWPICK_ERR_NO_MEMORY)
            return status;
        if (status == HWPICK_OK && !plan->defaults.count) {
            plan->defaults = given;
            plan->table.version = record->table.version;
            plan->table.flags = record->table.flags;
        }
        for (size_t j = 0; status == HWPICK_OK && j < given.count; j++) {
            struct hwpick_policy_value *slot =
                hwpick__values_find(&plan->defaults, given.items[j].name);
            if (slot)
                *slot = (struct hwpick_policy_value){
                    .name = slot->name, .is_text = slot->is_text || given.items[j].is_text};
        }
    }
    return plan->defaults.count
               ? HWPICK_OK
               : HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "the profile has no table or tuned row for it");
}

static int compare_steps(const void *left, const void *right)
{
    const struct hwpick__step *a = left;
    const struct hwpick__step *b = right;
    if (a->shown.level != b->shown.level)
        return a->shown.level < b->shown.level ? -1 : 1;
    if (a->shown.vendor != b->shown.vendor)
        return a->shown.vendor < b->shown.vendor ? -1 : 1;
    if (a->shown.arch != b->shown.arch)
        return a->shown.arch > b->shown.arch ? -1 : 1;
    if (a->is_tuned != b->is_tuned)
        return a->is_tuned ? 1 : -1;
    if (!a->when != !b->when)
        return a->when ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static hwpick_status fill_plan(struct hwpick__policy_plan *plan,
                               struct hwpick__stored_kernel *stored)
{
    bool has_table = plan->table.defaults != NULL;
    hwpick_status status = has_table ? parse_head(plan) : infer_head(plan, stored);
    if (status != HWPICK_OK)
        return status;
    hwpick__stored_keep_tuned(stored, plan->table.version);
    plan->steps = hwpick__arena_alloc(&plan->arena, plan->table.row_count + 1 + 2 * stored->count,
                                      sizeof *plan->steps);
    if (!plan->steps)
        return HWPICK_ERR_NO_MEMORY;
    status = has_table ? add_written_rows(plan) : HWPICK_OK;
    if (status == HWPICK_OK)
        status = add_tuned_rows(plan, stored);
    if (plan->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    if (status == HWPICK_OK && !plan->step_count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s", plan->notes.lines[0]);
    qsort(plan->steps, plan->step_count, sizeof *plan->steps, compare_steps);
    return status;
}

hwpick_status hwpick__plan_build(struct hwpick__policy_plan *plan, struct hwpick__machine *machine,
                                 const struct hwpick__store *store,
                                 const struct hwpick_policy_params *table)
{
    *plan = (struct hwpick__policy_plan){.machine = machine};
    struct hwpick__stored_kernel stored;
    hwpick_status status =
        hwpick__stored_kernel_find(store, table->name, false, &plan->arena, &stored);
    if (status != HWPICK_OK)
        return status;
    const struct hwpick__kernel *from_profile =
        table->defaults ? NULL : hwpick__stored_table(&stored, table->version);
    status = hwpick__kernel_copy_table(&plan->arena, &plan->table,
                                       from_profile ? &from_profile->table : table);
    if (status == HWPICK_OK)
        status = fill_plan(plan, &stored);
    if (status == HWPICK_ERR_INVALID && !table->defaults)
        status = HWPICK_ERR_DAMAGED;
    return hwpick__within(status, "kernel '%s'", table->name);
}

hwpick_status hwpick__plan_check_tuned(struct hwpick__machine *machine,
                                       const struct hwpick_policy_params *table,
                                       const struct hwpick_policy_row *row)
{
    struct hwpick__policy_plan plan = {.machine = machine, .table = *table};
    struct hwpick__step step = {0};
    hwpick_status status = table->defaults
                               ? parse_head(&plan)
                               : hwpick__values_parse(&plan.arena, row->values, &plan.defaults);
    if (status == HWPICK_OK)
        status = parse_row(&plan, row, &step);
    if (plan.arena.failed)
        status = HWPICK_ERR_NO_MEMORY;
    hwpick__arena_release(&plan.arena);
    return status;
}
