#include "report/view.h"

#include "common/call.h"

#include <math.h>
#include <string.h>

enum { TITLE_CALLS_COLUMNS = 120 };

hwpick_core_order series_core(const struct hwpick_profile_series *series)
{
    for (size_t i = 0; i < series->fact_count; i++)
        if (strcmp(series->fact_names[i], "core.in_order") == 0)
            return strcmp(series->fact_values[i], "1") == 0 ? HWPICK_CORE_IN_ORDER
                                                            : HWPICK_CORE_OUT_OF_ORDER;
    return HWPICK_CORE_AUTO;
}

static bool is_series_of(const struct view *view, const struct hwpick_profile_series *series,
                         size_t variant)
{
    return strcmp(series->variant, view->entry->params->variants[variant].name) == 0 &&
           (!view->core || !series_core(series) || series_core(series) == view->core);
}

/* Whether it fits the declaration. Only its own machine could say whether its facts hold. */
static bool is_current(const struct view *view, const struct hwpick_profile_series *series,
                       size_t variant)
{
    const struct hwpick_op_params *params = view->entry->params;
    if (series->version != params->variants[variant].version)
        return false;
    return series->rejection || (series->idle_ns == params->idle_ns &&
                                 (!view->core || !series->budget_ns || series_core(series)));
}

/* The newest, and one that is current if there is any. */
static const struct hwpick_profile_series *find_newest(const struct view *view, size_t variant,
                                                       bool wants_rejection)
{
    const struct hwpick_profile_series *best = NULL;
    for (size_t i = 0; i < view->entry->series_count; i++) {
        const struct hwpick_profile_series *series = view->entry->series[i];
        if (!is_series_of(view, series, variant) || (series->rejection != NULL) != wants_rejection)
            continue;
        int lead = best ? is_current(view, series, variant) - is_current(view, best, variant) : 1;
        if (lead > 0 || (lead == 0 && series->updated_unix_us > best->updated_unix_us))
            best = series;
    }
    return best;
}

static const struct hwpick_profile_series *find_dated(const struct view *view,
                                                      const struct hwpick_profile_entry *entry,
                                                      size_t variant, uint64_t unix_us)
{
    for (size_t i = 0; i < entry->series_count; i++) {
        const struct hwpick_profile_series *series = entry->series[i];
        if (series->point_count && series->updated_unix_us == unix_us &&
            is_series_of(view, series, variant) && is_current(view, series, variant))
            return series;
    }
    return NULL;
}

/* They may stand in another entry, such as one that serves any app. */
static const struct hwpick_profile_series *
find_in_use(const struct view *view, const struct hwpick_profile_index *index, size_t variant)
{
    const struct hwpick_candidate *candidate = view->explanation->candidates[variant];
    if (candidate->setup_ns < 0)
        return NULL;
    const struct hwpick_profile_series *series =
        find_dated(view, view->entry, variant, candidate->measured_unix_us);
    for (size_t i = 0; !series && i < index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = index->entries[i];
        if (strcmp(entry->machine, view->entry->machine) == 0 &&
            strcmp(entry->params->name, view->entry->params->name) == 0)
            series = find_dated(view, entry, variant, candidate->measured_unix_us);
    }
    return series;
}

static void judge_here(struct view *view, const struct stored *stored, size_t i)
{
    const struct hwpick_candidate *candidate = view->explanation->candidates[i];
    const struct hwpick_profile_series *in_use = find_in_use(view, stored->index, i);
    struct view_variant *variant = &view->variants[i];
    variant->series = in_use ? in_use : find_newest(view, i, false);
    variant->is_unchecked = candidate->unchecked;
    variant->failure = candidate->rejected ? NULL : candidate->failure;
    if (!candidate->eligible) {
        variant->flaw = candidate->rejected ? "rejected" : "excluded";
        variant->reason = candidate->reason;
    } else if (variant->series && !in_use) {
        variant->flaw = "stale";
    }
}

static void judge_elsewhere(struct view *view, size_t i)
{
    const struct hwpick_profile_series *verdict = find_newest(view, i, true);
    struct view_variant *variant = &view->variants[i];
    variant->series = find_newest(view, i, false);
    variant->is_unchecked = variant->series && !variant->series->budget_ns;
    if (i && verdict && is_current(view, verdict, i)) {
        variant->flaw = "rejected";
        variant->reason = verdict->rejection;
    } else if (variant->series && !is_current(view, variant->series, i)) {
        variant->flaw = "stale";
        variant->reason = "its declaration has changed since it was measured";
    }
}

static hwpick_status open_here(struct view *view, struct stored *stored)
{
    hwpick_status status = view->core ? hwpick_core_set(stored->context, view->core) : HWPICK_OK;
    if (status == HWPICK_OK)
        status = hwpick_routes_create(stored->op, &view->routes);
    if (status == HWPICK_OK)
        status = hwpick_explain(stored->op, &view->explanation, NULL, 0);
    for (size_t i = 0; status == HWPICK_OK && i < view->variant_count; i++)
        judge_here(view, stored, i);
    return status;
}

static void measure_extents(struct view *view)
{
    for (size_t dim = 0; dim < DRAWN_DIMS; dim++) {
        view->measured[dim] = view->drawn[dim] = EXTENT_EMPTY;
        for (size_t i = 0; i < view->variant_count; i++) {
            const struct hwpick_profile_series *series = view->variants[i].series;
            for (size_t at = 0; series && at < series->point_count; at++) {
                extent_add(&view->drawn[dim], (double)series->points[at]->sizes[dim]);
                if (!view->variants[i].flaw)
                    extent_add(&view->measured[dim], (double)series->points[at]->sizes[dim]);
            }
        }
        for (size_t i = 0; i < view->routes->route_count; i++)
            if (view->routes->routes[i]->min[dim])
                extent_add(&view->drawn[dim], (double)view->routes->routes[i]->min[dim]);
    }
}

static bool serves_more(const struct view_variant *a, const struct view_variant *b)
{
    return a->routed_count != b->routed_count ? a->routed_count > b->routed_count
                                              : a->routed_live_ns > b->routed_live_ns;
}

static void order_by_share(struct view *view)
{
    for (unsigned i = 0; i < view->variant_count; i++) {
        size_t at = i;
        for (; at && serves_more(&view->variants[i], &view->variants[view->by_share[at - 1]]); at--)
            view->by_share[at] = view->by_share[at - 1];
        view->by_share[at] = i;
    }
}

/* Winners come first, and the rarest share styles if there are very many. The rest take what is
 * left. */
static void assign_styles(struct view *view)
{
    size_t spare = STYLE_COUNT;
    for (size_t i = 0; i < view->routes->route_count; i++) {
        struct view_variant *variant = &view->variants[view->routes->routes[i]->variant];
        spare -= spare && !variant->is_chosen;
        variant->is_chosen = true;
    }
    bool is_crowded = !spare;
    unsigned next = 0;
    for (size_t i = 0; i < view->variant_count; i++) {
        struct view_variant *variant = &view->variants[is_crowded ? view->by_share[i] : i];
        bool takes_spare = !variant->is_chosen && variant->series && !variant->flaw && spare;
        spare -= takes_spare;
        variant->style = variant->is_chosen || takes_spare ? next++ % STYLE_COUNT : STYLE_FAINT;
    }
}

hwpick_status view_open(struct view *view, struct stored *stored,
                        const struct report_settings *settings)
{
    const struct hwpick_op_params *params = view->entry->params;
    view->variant_count = params->variant_count;
    for (size_t i = 0; i < view->variant_count; i++) {
        view->variants[i].name = params->variants[i].name;
        if (!view->is_here)
            judge_elsewhere(view, i);
    }
    view_find_live(view);
    uint64_t calls = settings->calls.given ? settings->calls.value : params->expected_calls;
    hwpick_status status = view->is_here
                               ? open_here(view, stored)
                               : hwpick_profile_routes_create(stored->index, view->entry,
                                                              view->core, calls, &view->routes);
    if (status == HWPICK_OK)
        status = hwpick__dims_parse(&view->arena, params->dims, &view->dims);
    if (status == HWPICK_OK)
        status = view_compile_steps(view);
    if (status == HWPICK_OK)
        status = view_list_timed(view, calls);
    if (status == HWPICK_OK)
        status = view_list_live(view);
    if (status != HWPICK_OK)
        return status;
    measure_extents(view);
    order_by_share(view);
    assign_styles(view);
    return HWPICK_OK;
}

void view_close(struct view *view)
{
    hwpick_explanation_destroy(view->explanation);
    hwpick_routes_destroy(view->routes);
    hwpick__arena_release(&view->arena);
}

bool view_is_plain(const struct view *view)
{
    for (size_t dim = 0; dim < view->dims.count; dim++)
        if (view->dims.dims[dim].kind != HWPICK_DIM_SIZE)
            return false;
    return view->dims.count <= 3;
}

bool view_has_conditions(const struct view *view)
{
    for (size_t i = 0; i < view->routes->route_count; i++)
        if (view->routes->routes[i]->condition)
            return true;
    return false;
}

unsigned view_mark_style(const struct view *view, unsigned variant)
{
    for (size_t rank = 0; rank < at_most(view->variant_count, STYLE_COUNT); rank++)
        if (view->by_share[rank] == variant)
            return view->variants[variant].style;
    return STYLE_FAINT;
}

const char *route_source_text(const struct hwpick_route *route)
{
    return route->live ? "learnt" : hwpick_source_name(route->source);
}

const char *view_value_text(const struct view *view, size_t dim, uint64_t value)
{
    const struct hwpick_dim *details = &view->dims.dims[dim];
    return page_phrase(view->page, "%s",
                       details->kind == HWPICK_DIM_SIZE ? hwpick__size_text(value).text
                                                        : value_text(details, value).text);
}

const char *view_side_text(const struct view *view, const struct hwpick_route *route, size_t dim)
{
    struct hwpick__number_text min = hwpick__size_text(route->min[dim]);
    if (route->max[dim] == UINT64_MAX)
        return route->min[dim] ? page_phrase(view->page, "%s and up", min.text) : "any";
    if (route->min[dim] == route->max[dim])
        return page_phrase(view->page, "%s", min.text);
    return page_phrase(view->page, "%s to %s", min.text, hwpick__size_text(route->max[dim]).text);
}

const char *view_margin_text(const struct view *view, const struct hwpick_route *route)
{
    if (route->live)
        return "by live times";
    if (route->runner_up == HWPICK_NO_VARIANT)
        return view->live_summary ? "no rival calibrated" : "no rival measured";
    const char *rival = view->variants[route->runner_up].name;
    if (route->tie)
        return page_phrase(view->page, "tie with %s", rival);
    double ratio = fmax(route->margin, 1 / route->margin);
    return page_phrase(view->page, ratio < 100 ? "%.2fx %s %s" : "%.3gx %s %s", ratio,
                       route->margin < 1 ? "behind" : "over", rival);
}

const char *view_route_text(const struct view *view, const struct hwpick_route *route)
{
    const char *text = page_phrase(view->page, "%s:", view->variants[route->variant].name);
    if (route->condition || !view_is_plain(view))
        return page_phrase(view->page, "%s %s, %s, for %s", text, route_source_text(route),
                           view_margin_text(view, route),
                           page_shorten(view->page, route->calls_text, TITLE_CALLS_COLUMNS));
    for (size_t dim = 0; dim < view->routes->dim_count; dim++)
        text = page_phrase(view->page, "%s %s %s,", text, view->routes->dims[dim],
                           view_side_text(view, route, dim));
    return page_phrase(view->page, "%s %s, %s", text, route_source_text(route),
                       view_margin_text(view, route));
}

const char *view_variant_text(const struct view *view, const struct view_variant *variant,
                              size_t most_columns)
{
    if (!variant->flaw)
        return page_shorten(view->page, variant->name, most_columns);
    size_t room = most_columns - strlen(variant->flaw) - strlen(" ()");
    return page_phrase(view->page, "%s (%s)", page_shorten(view->page, variant->name, room),
                       variant->flaw);
}

int compare_from(const uint64_t *a, const uint64_t *b, size_t first_dim)
{
    for (size_t dim = HWPICK_MAX_DIMS; dim-- > first_dim;)
        if (a[dim] != b[dim])
            return a[dim] < b[dim] ? -1 : 1;
    return 0;
}

double size_place(uint64_t size)
{
    return size ? (double)size : 0.5;
}

double size_edge(uint64_t size)
{
    return size ? sqrt(size_place(size - 1) * size_place(size)) : 0;
}

double size_edge_after(uint64_t size)
{
    return size == UINT64_MAX ? HUGE_VAL : size_edge(size + 1);
}

void view_veil_unmeasured(const struct view *view, const struct chart *chart, const uint64_t *dims,
                          bool is_map)
{
    const struct extent *sizes = view->measured;
    if (sizes[0].least > sizes[0].most)
        return;
    double height = chart->height;
    struct box box = {chart_x(chart, fmax(sizes[0].least, size_place(0))),
                      chart_x(chart, fmax(sizes[0].most, size_place(0))), 0, height};
    chart_draw_box(chart, (struct box){0, box.left, 0, height}, "veil", NULL);
    chart_draw_box(chart, (struct box){box.right, 100, 0, height}, "veil", NULL);
    if (is_map) {
        box.top = chart_y(chart, fmax(sizes[1].most, size_place(0)));
        box.bottom = chart_y(chart, fmax(sizes[1].least, size_place(0)));
        chart_draw_box(chart, (struct box){box.left, box.right, 0, box.top}, "veil", NULL);
        chart_draw_box(chart, (struct box){box.left, box.right, box.bottom, height}, "veil", NULL);
        chart_draw_box(chart, box, "limit", NULL);
        return;
    }
    chart_draw_line(chart, (struct box){box.left, box.left, 0, height}, "limit");
    chart_draw_line(chart, (struct box){box.right, box.right, 0, height}, "limit");
    uint64_t beyond[HWPICK_MAX_DIMS];
    memcpy(beyond, dims, sizeof beyond);
    beyond[0] = INT64_MAX;
    if (view_route_of(view, beyond)->source == HWPICK_SOURCE_MEASURED)
        chart_draw_text(chart, (box.right + 100) / 2, height - 52, "upright mid w1", "extrapolated",
                        SIZE_MAX);
}
