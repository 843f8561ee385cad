#include "common/route_table.h"

#include "common/jsonl.h"
#include "common/message.h"

json_t *core_json(hwpick_core_order core)
{
    return jsonl_text(core ? hwpick_core_order_name(core) : NULL);
}

static json_t *route_json(const hwpick_op *op, const struct hwpick_route *route, size_t dim_count)
{
    json_t *min = json_array();
    json_t *max = json_array();
    for (size_t dim = 0; dim < dim_count; dim++) {
        jsonl_append(&min, jsonl_u64(route->min[dim]));
        jsonl_append(&max,
                     route->max[dim] == UINT64_MAX ? json_null() : jsonl_u64(route->max[dim]));
    }
    return json_pack("{so so so ss so so sb so}", "min", min, "max", max, "variant",
                     jsonl_text(hwpick_op_variant_name(op, route->variant)), "source",
                     hwpick_source_name(route->source), "runner_up",
                     jsonl_text(hwpick_op_variant_name(op, route->runner_up)), "margin",
                     jsonl_number(route->margin, route->margin > 0), "tie", route->tie, "core",
                     core_json(route->core));
}

static hwpick_status print_json(const struct route_table *table, const struct hwpick_routes *routes,
                                const struct hwpick_explanation *explanation)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < routes->route_count; i++)
        jsonl_append(&rows, route_json(table->op, routes->routes[i], routes->dim_count));
    json_t *rejected = json_array();
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        const struct hwpick_candidate *candidate = explanation->candidates[i];
        if (candidate->rejected)
            jsonl_append(&rejected, json_pack("{so so}", "variant", jsonl_text(candidate->name),
                                              "reason", jsonl_text(candidate->reason)));
    }
    return jsonl_print(json_pack(
        "{so so so so so so so}", "app", jsonl_text(table->app), "op", jsonl_text(table->name),
        "dims", jsonl_texts(routes->dims, routes->dim_count), "routes", rows, "rejected", rejected,
        "notes", jsonl_texts(explanation->notes, explanation->note_count), "unmatched",
        jsonl_texts(explanation->unmatched, explanation->unmatched_count)));
}

static void print_text(const struct route_table *table, const struct hwpick_routes *routes,
                       const struct hwpick_explanation *explanation)
{
    print_line(stdout, "%s%s%s:", table->app ? table->app : "", table->app ? "." : "", table->name);
    print_lines(stdout, routes->text);
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        const struct hwpick_candidate *candidate = explanation->candidates[i];
        if (!candidate->eligible)
            print_line(stdout, "excluded: %s %s", candidate->name, candidate->reason);
    }
    for (size_t i = 0; i < explanation->note_count; i++)
        print_line(stdout, "note: %s", explanation->notes[i]);
    for (size_t i = 0; i < explanation->unmatched_count; i++)
        print_line(stdout, "override that matches no operation: %s", explanation->unmatched[i]);
}

hwpick_status route_table_print(struct route_table *table)
{
    const struct hwpick_routes *routes = NULL;
    /* Exclusions and notes are the same at every size. */
    const struct hwpick_explanation *explanation = NULL;
    hwpick_status status = hwpick_routes_create(table->op, &routes);
    if (status == HWPICK_OK)
        status = hwpick_explain(table->op, &explanation, NULL, 0);
    table->timed_count = table->rejected_count = 0;
    for (size_t i = 0; status == HWPICK_OK && i < explanation->candidate_count; i++) {
        table->timed_count += explanation->candidates[i]->time_ns >= 0;
        table->rejected_count += explanation->candidates[i]->rejected;
    }
    if (status == HWPICK_OK && table->format == ROUTE_TABLE_JSON)
        status = print_json(table, routes, explanation);
    if (status == HWPICK_OK && table->format == ROUTE_TABLE_TEXT)
        print_text(table, routes, explanation);
    hwpick_explanation_destroy(explanation);
    hwpick_routes_destroy(routes);
    return status;
}
