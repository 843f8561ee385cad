/* An operation's routes as a table. */
#include "report/view.h"

enum { MOST_BOX_ROWS = 300, MOST_BUSY_ROWS = 50 };

/* Where a measured route reaches beyond its winner's timings. */
static const char *extrapolation_text(const struct view *view, const struct hwpick_route *route)
{
    const struct hwpick_profile_series *series = view->variants[route->variant].series;
    const char *text = "";
    if (!series || route->source != HWPICK_SOURCE_MEASURED || route->live)
        return text;
    for (size_t dim = 0; dim < view->routes->dim_count; dim++) {
        uint64_t least = UINT64_MAX, most = 0;
        for (size_t i = 0; i < series->point_count; i++) {
            uint64_t size = series->points[i]->sizes[dim];
            least = size < least ? size : least;
            most = size > most ? size : most;
        }
        const char *name = view->routes->dims[dim];
        if (route->min[dim] < least)
            text = page_phrase(view->page, "%s%s%s < %s", text, *text ? ", " : "", name,
                               hwpick__size_text(least).text);
        if (route->max[dim] > most)
            text = page_phrase(view->page, "%s%s%s > %s", text, *text ? ", " : "", name,
                               hwpick__size_text(most).text);
    }
    return text;
}

static void add_choice(const struct view *view, const struct hwpick_route *route)
{
    page_printf(view->page, "<td>");
    page_area_swatch(view->page, view->variants[route->variant].style);
    page_printf(view->page, "%s<td>%s<td>%s", view->variants[route->variant].name,
                route_source_text(route), view_margin_text(view, route));
}

static void add_boxes(const struct view *view)
{
    struct page *page = view->page;
    const struct hwpick_routes *routes = view->routes;
    bool has_conditions = view_has_conditions(view);
    bool is_folded = start_table(page, routes->route_count, "route");
    for (size_t dim = routes->dim_count; dim-- > 0;)
        page_printf(page, "<th>%s", routes->dims[dim]);
    if (has_conditions)
        page_printf(page, "<th>only if");
    page_printf(page, "<th>variant<th>source<th>margin<th>%s",
                routes->dim_count ? "extrapolated" : "");
    for (size_t i = 0; i < routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i];
        page_printf(page, "\n<tr>");
        for (size_t dim = routes->dim_count; dim-- > 0;)
            page_printf(page, "<td class=\"whole\">%s", view_side_text(view, route, dim));
        if (has_conditions)
            page_printf(page, "<td>%s", route->condition ? route->condition : "");
        add_choice(view, route);
        page_printf(page, "<td>%s", extrapolation_text(view, route));
    }
    page_end_table(page, is_folded);
}

struct traffic {
    const struct hwpick_route *route;
    size_t index;
    size_t calls;
    double live_share; /* Of the time. */
};

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct traffic *)a)->route;
    uintptr_t second = (uintptr_t)((const struct traffic *)b)->route;
    return (first > second) - (first < second);
}

static int compare_traffic(const void *a, const void *b)
{
    const struct traffic *first = a, *second = b;
    if (first->live_share != second->live_share)
        return first->live_share > second->live_share ? -1 : 1;
    if (first->calls != second->calls)
        return first->calls > second->calls ? -1 : 1;
    return (first->index > second->index) - (first->index < second->index);
}

static void sort_by_traffic(const struct view *view, struct traffic *list)
{
    size_t count = view->routes->route_count;
    for (size_t i = 0; i < count; i++)
        list[i] = (struct traffic){view->routes->routes[i], i, 0, 0};
    qsort(list, count, sizeof *list, compare_addresses);
    for (size_t i = 0; i < view->timed_count; i++) {
        struct traffic *found = bsearch(&(struct traffic){.route = view->timed[i].route}, list,
                                        count, sizeof *list, compare_addresses);
        if (found)
            found->calls++;
    }
    for (size_t i = 0; i < view->live_count; i++) {
        struct traffic *found = bsearch(&(struct traffic){.route = view->live[i].route}, list,
                                        count, sizeof *list, compare_addresses);
        if (found)
            found->live_share += live_share(view, &view->live[i], LIVE_TIME);
    }
    qsort(list, count, sizeof *list, compare_traffic);
}

static void add_busiest(const struct view *view)
{
    struct page *page = view->page;
    size_t count = view->routes->route_count, shown = at_most(count, MOST_BUSY_ROWS);
    struct traffic *list = hwpick__arena_alloc(&page->arena, count, sizeof *list);
    if (!list)
        return;
    sort_by_traffic(view, list);
    bool is_folded = start_table(page, count, "route");
    page_printf(page, "<th>calls<th class=\"n\">%s<th>variant<th>source<th>margin",
                view->live_count ? "of the live time" : "timed");
    for (size_t i = 0; i < shown; i++) {
        page_printf(page, "\n<tr><td class=\"long\">%s<td class=\"n\">%s",
                    list[i].route->calls_text,
                    view->live_count ? page_phrase(page, "%.1f%%", 100 * list[i].live_share)
                                     : page_phrase(page, "%zu", list[i].calls));
        add_choice(view, list[i].route);
    }
    page_end_table(page, is_folded);
    page_note_left_out(page, shown, count,
                       view->live_count ? "routes, those that took least time"
                                        : "routes, those with the fewest timed calls",
                       "'hwpick explain' lists them all.");
}

void draw_routes(const struct view *view)
{
    page_printf(view->page, "<h3>Routes</h3>\n");
    if (view_is_plain(view) && view->routes->route_count <= MOST_BOX_ROWS)
        add_boxes(view);
    else
        add_busiest(view);
}
