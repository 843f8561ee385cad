#include "common/route_table.h"

#include "common/call.h"
#include "common/message.h"

enum { MOST_BRIEF_ROUTES = 40, MOST_BRIEF_VARIANTS = 12 };

json_t *core_json(hwpick_core_order core)
{
    return jsonl_text(core ? hwpick_core_order_name(core) : NULL);
}

/* A category's bound is its index, as only that has an order. */
static json_t *bound_json(const struct hwpick_dim *dim, uint64_t bound)
{
    if (dim->kind == HWPICK_DIM_REAL)
        return jsonl_exact(hwpick_real_value(bound));
    return bound == UINT64_MAX ? json_null() : jsonl_u64(bound);
}

static json_t *route_json(const hwpick_op *op, const struct hwpick_routes *routes,
                          const struct hwpick_route *route)
{
    json_t *min = json_array();
    json_t *max = json_array();
    for (size_t i = 0; i < routes->dim_count; i++) {
        const struct hwpick_dim *dim = routes->dim_details[i];
        jsonl_append(&min, dim->kind == HWPICK_DIM_REAL ? bound_json(dim, route->min[i])
                                                        : jsonl_u64(route->min[i]));
        jsonl_append(&max, bound_json(dim, route->max[i]));
    }
    return json_pack("{so so so so ss so so sb so sb}", "min", min, "max", max, "condition",
                     jsonl_text(route->condition), "variant",
                     jsonl_text(hwpick_op_variant_name(op, route->variant)), "source",
                     hwpick_source_name(route->source), "runner_up",
                     jsonl_text(hwpick_op_variant_name(op, route->runner_up)), "margin",
                     jsonl_number(route->margin, route->margin > 0), "tie", route->tie, "core",
                     core_json(route->core), "live", route->live);
}

static json_t *dim_details_json(const struct hwpick_routes *routes)
{
    static const char *const kinds[] = {
        [HWPICK_DIM_SIZE] = "size", [HWPICK_DIM_CATEGORY] = "category", [HWPICK_DIM_REAL] = "real"};
    json_t *details = json_array();
    for (size_t i = 0; i < routes->dim_count; i++) {
        const struct hwpick_dim *dim = routes->dim_details[i];
        jsonl_append(&details, json_pack("{so ss so}", "name", jsonl_text(dim->name), "kind",
                                         kinds[dim->kind], "categories",
                                         jsonl_texts(dim->categories, dim->category_count)));
    }
    return details;
}

static json_t *fault_json(const char *variant, const char *reason)
{
    return json_pack("{so so}", "variant", jsonl_text(variant), "reason", jsonl_text(reason));
}

static hwpick_status print_json(const struct route_table *table, const struct hwpick_routes *routes,
                                const struct hwpick_explanation *explanation)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < routes->route_count; i++)
        jsonl_append(&rows, route_json(table->op, routes, routes->routes[i]));
    json_t *rejected = json_array(), *set_aside = json_array(), *unchecked = json_array();
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        const struct hwpick_candidate *candidate = explanation->candidates[i];
        if (candidate->rejected)
            jsonl_append(&rejected, fault_json(candidate->name, candidate->reason));
        if (candidate->failure && !candidate->rejected)
            jsonl_append(&set_aside, fault_json(candidate->name, candidate->failure));
        if (candidate->unchecked)
            jsonl_append(&unchecked, jsonl_text(candidate->name));
    }
    return jsonl_print(json_pack(
        "{so so so so so so so so sb so so so}", "app", jsonl_text(table->app), "op",
        jsonl_text(table->name), "dims", jsonl_texts(routes->dims, routes->dim_count),
        "dim_details", dim_details_json(routes), "deciding_dims",
        dim_names_json(table->op, routes->deciding_dims), "routes", rows, "rejected", rejected,
        "set_aside", set_aside, "checked", table->timed_count && !table->unchecked_count,
        "unchecked", unchecked, "notes", jsonl_texts(explanation->notes, explanation->note_count),
        "unmatched", jsonl_texts(explanation->unmatched, explanation->unmatched_count)));
}

static void print_deciding_dims(const struct hwpick_routes *routes)
{
    printf("%zu routes", routes->route_count);
    const char *lead = ", decided by";
    for (size_t dim = 0; dim < routes->dim_count; dim++) {
        if (!(routes->deciding_dims >> dim & 1))
            continue;
        printf("%s %s", lead, routes->dims[dim]);
        lead = ",";
    }
    puts(". 'hwpick explain' lists them, and 'hwpick evaluate' scores them.");
}

/* The variants with the most routes. */
static void print_summary(const hwpick_op *op, const struct hwpick_routes *routes)
{
    size_t counts[HWPICK_MAX_VARIANTS] = {0};
    size_t chosen = 0;
    for (size_t i = 0; i < routes->route_count; i++)
        chosen += !counts[routes->routes[i]->variant]++;
    print_deciding_dims(routes);
    puts("routes  variant");
    for (size_t shown = 0; shown < chosen && shown < MOST_BRIEF_VARIANTS; shown++) {
        unsigned most = 0;
        for (unsigned i = 1; i < HWPICK_MAX_VARIANTS; i++)
            most = counts[i] > counts[most] ? i : most;
        print_line(stdout, "%6zu  %s", counts[most], hwpick_op_variant_name(op, most));
        counts[most] = 0;
    }
    if (chosen > MOST_BRIEF_VARIANTS)
        printf("        and %zu more\n", chosen - MOST_BRIEF_VARIANTS);
}

static void print_unchecked(const struct route_table *table,
                            const struct hwpick_explanation *explanation)
{
    if (table->unchecked_count == table->timed_count) {
        puts("unchecked: no calibration compared the variants' answers");
        return;
    }
    for (unsigned i = 0; i < explanation->candidate_count; i++)
        if (explanation->candidates[i]->unchecked)
            print_line(stdout, "unchecked: no calibration compared the answers of %s",
                       hwpick_op_variant_name(table->op, i));
}

static void print_text(const struct route_table *table, const struct hwpick_routes *routes,
                       const struct hwpick_explanation *explanation)
{
    print_line(stdout, "%s%s%s:", table->app ? table->app : "", table->app ? "." : "", table->name);
    if (table->format == ROUTE_TABLE_BRIEF && routes->route_count > MOST_BRIEF_ROUTES)
        print_summary(table->op, routes);
    else
        print_lines(stdout, routes->text);
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        const struct hwpick_candidate *candidate = explanation->candidates[i];
        if (!candidate->eligible)
            print_line(stdout, "excluded: %s %s", candidate->name, candidate->reason);
        else if (candidate->failure)
            print_line(stdout, "set aside for some calls: %s %s", candidate->name,
                       candidate->failure);
    }
    if (table->unchecked_count)
        print_unchecked(table, explanation);
    for (size_t i = 0; i < explanation->note_count; i++)
        print_line(stdout, "note: %s", explanation->notes[i]);
    for (size_t i = 0; i < explanation->unmatched_count; i++)
        print_line(stdout, "override that matches no operation: %s", explanation->unmatched[i]);
}

hwpick_status route_table_print(struct route_table *table)
{
    const struct hwpick_routes *routes = NULL;
    /* Exclusions, notes and set-up costs are the same for every call. Times are not. */
    const struct hwpick_explanation *explanation = NULL;
    hwpick_status status =
        table->format == ROUTE_TABLE_NONE ? HWPICK_OK : hwpick_routes_create(table->op, &routes);
    if (status == HWPICK_OK)
        status = hwpick_explain(table->op, &explanation, NULL, 0);
    table->timed_count = table->rejected_count = table->set_aside_count = table->unchecked_count =
        0;
    for (size_t i = 0; status == HWPICK_OK && i < explanation->candidate_count; i++) {
        table->timed_count += explanation->candidates[i]->setup_ns >= 0;
        table->rejected_count += explanation->candidates[i]->rejected;
        table->set_aside_count +=
            explanation->candidates[i]->failure && !explanation->candidates[i]->rejected;
        table->unchecked_count += explanation->candidates[i]->unchecked;
    }
    if (status == HWPICK_OK && routes && table->format == ROUTE_TABLE_JSON)
        status = print_json(table, routes, explanation);
    else if (status == HWPICK_OK && routes)
        print_text(table, routes, explanation);
    hwpick_explanation_destroy(explanation);
    hwpick_routes_destroy(routes);
    return status;
}
