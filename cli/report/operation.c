/* An operation's charts, with its routes and variants as tables. */
#include "report/view.h"

#include <string.h>

enum { MOST_SLICES = 5, OPEN_TABLE_ROWS = 12, MOST_ROUTE_ROWS = 300, MOST_NOTES = 12 };

/* The sizes of the later dimensions, along which the first was measured. */
struct row {
    uint64_t dims[HWPICK_MAX_DIMS]; /* The first is the largest size measured. */
};

struct rows {
    struct row *items; /* Sorted by the last dimension first. */
    size_t count;
    size_t capacity;
};

static int compare_rows(const void *a, const void *b)
{
    const uint64_t *first = ((const struct row *)a)->dims, *second = ((const struct row *)b)->dims;
    size_t dim = first[2] != second[2] ? 2 : 1;
    return (first[dim] > second[dim]) - (first[dim] < second[dim]);
}

/* The distinct sizes from `first_dim` on. Release the items with free(). */
static struct rows list_rows(const struct view *view, size_t first_dim)
{
    struct rows rows = {0};
    for (size_t i = 0; i < view->variant_count; i++) {
        const struct hwpick_profile_series *series = view->variants[i].series;
        for (size_t at = 0; series && at < series->point_count; at++) {
            const uint64_t *dims = series->points[at]->sizes;
            struct row row = {{dims[0], first_dim > 1 ? 0 : dims[1], dims[2]}};
            if (rows.count && compare_rows(&row, &rows.items[rows.count - 1]) == 0)
                rows.items[rows.count - 1] = row;
            else if (hwpick__reserve(&rows.items, &rows.capacity, rows.count + 1, sizeof row))
                rows.items[rows.count++] = row;
            else
                view->page->arena.failed = true;
        }
    }
    if (!rows.count)
        return rows;
    qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
    size_t kept = 1;
    for (size_t i = 1; i < rows.count; i++) {
        if (compare_rows(&rows.items[i], &rows.items[kept - 1]) != 0)
            rows.items[kept++] = rows.items[i];
        else if (rows.items[i].dims[0] > rows.items[kept - 1].dims[0])
            rows.items[kept - 1] = rows.items[i];
    }
    rows.count = kept;
    return rows;
}

/* The first and last rows, and between them the longest of each stretch. */
static const struct row *choose_row(const struct rows *rows, size_t nth, size_t shown)
{
    size_t middle = spread_index(nth, shown, rows->count);
    size_t reach = nth && nth + 1 < shown ? rows->count / shown / 3 : 0;
    const struct row *best = &rows->items[middle];
    for (size_t i = middle - reach; i <= middle + reach; i++)
        if (rows->items[i].dims[0] > best->dims[0])
            best = &rows->items[i];
    return best;
}

/* Draws a few of the charts that have the dimensions from `first_dim` on fixed, and returns how
 * many there are. */
static size_t draw_slices(const struct view *view, size_t first_dim, const char *subject,
                          void (*draw)(const struct view *, const uint64_t *, const char *))
{
    struct rows rows = list_rows(view, first_dim);
    size_t shown = at_most(rows.count, MOST_SLICES);
    for (size_t i = 0; i < shown; i++) {
        const uint64_t *dims = choose_row(&rows, i, shown)->dims;
        const char *caption = subject;
        for (size_t dim = first_dim; dim < view->routes->dim_count; dim++)
            caption =
                page_phrase(view->page, "%s%s %s = %s", caption, dim > first_dim ? "," : " at",
                            view->routes->dims[dim], hwpick__size_text(dims[dim]).text);
        draw(view, dims, caption);
    }
    free(rows.items);
    return rows.count;
}

void draw_key(const struct view *view)
{
    struct page *page = view->page;
    size_t unnamed = 0, flawed = 0;
    page_printf(page, "<p class=\"key\">");
    for (size_t i = 0; i < view->variant_count; i++) {
        const struct view_variant *variant = &view->variants[i];
        flawed += variant->series && variant->flaw;
        bool is_named = variant->style != STYLE_FAINT ||
                        (variant->series && variant->flaw && flawed <= STYLE_COUNT);
        unnamed += variant->series && !is_named;
        if (!is_named)
            continue;
        page_printf(page, "<span>");
        if (variant->series)
            page_line_swatch(page, variant->flaw ? STYLE_FAINT : variant->style);
        if (variant->is_chosen)
            page_area_swatch(page, variant->style);
        page_printf(page, "%s</span>\n", view_variant_text(view, variant, NAME_COLUMNS));
    }
    if (unnamed) {
        page_printf(page, "<span>");
        page_line_swatch(page, STYLE_FAINT);
        page_printf(page, "%zu more, never chosen</span>", unnamed);
    }
    page_printf(page, "</p>\n");
}

static void add_charts(const struct view *view)
{
    struct page *page = view->page;
    const char *const *dims = view->routes->dims;
    size_t dim_count = view->routes->dim_count, map_count = 0, row_count = 0;
    if (dim_count)
        draw_key(view);
    page_printf(page, "<div class=\"figures\">\n");
    if (dim_count > 1)
        map_count = draw_slices(view, 2, page_phrase(page, "Winner by %s and %s", dims[0], dims[1]),
                                draw_map);
    if (dim_count)
        row_count =
            draw_slices(view, 1, page_phrase(page, "Time against %s", dims[0]), draw_curves);
    else
        draw_bars(view);
    page_printf(page, "</div>\n");
    if (dim_count)
        page_printf(
            page,
            "<p class=\"dim\">Shading shows the chosen variant, and a dotted outline a tie. "
            "Beyond the dashed lines nothing was measured, and the choice is extrapolated. "
            "A line's band is one standard deviation.%s</p>\n",
            dim_count > 1 ? " Dots are measured sizes." : "");
    page_note_left_out(page, MOST_SLICES, map_count, "maps", "");
    page_note_left_out(page, MOST_SLICES, row_count, "charts of time",
                       "Those shown are spread over the range.");
}

/* Where a measured route reaches beyond its winner's timings. */
static const char *extrapolation_text(const struct view *view, const struct hwpick_route *route)
{
    const struct hwpick_profile_series *series = view->variants[route->variant].series;
    const char *text = "";
    if (!series || route->source != HWPICK_SOURCE_MEASURED)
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

static bool start_table(struct page *page, size_t count, const char *noun)
{
    bool is_folded = count > OPEN_TABLE_ROWS;
    page_start_table(page, is_folded ? page_count(page, count, noun) : NULL, "");
    return is_folded;
}

static void add_routes(const struct view *view)
{
    struct page *page = view->page;
    const struct hwpick_routes *routes = view->routes;
    size_t shown = at_most(routes->route_count, MOST_ROUTE_ROWS);
    page_printf(page, "<h3>Routes</h3>\n");
    bool is_folded = start_table(page, routes->route_count, "route");
    for (size_t dim = routes->dim_count; dim-- > 0;)
        page_printf(page, "<th>%s", routes->dims[dim]);
    page_printf(page, "<th>variant<th>source<th>margin<th>%s",
                routes->dim_count ? "extrapolated" : "");
    for (size_t i = 0; i < shown; i++) {
        const struct hwpick_route *route = routes->routes[i];
        page_printf(page, "\n<tr>");
        for (size_t dim = routes->dim_count; dim-- > 0;)
            page_printf(page, "<td class=\"whole\">%s", view_side_text(view, route, dim));
        page_printf(page, "<td>");
        page_area_swatch(page, view->variants[route->variant].style);
        page_printf(page, "%s<td>%s<td>%s<td>%s", view->variants[route->variant].name,
                    hwpick_source_name(route->source), view_margin_text(view, route),
                    extrapolation_text(view, route));
    }
    page_end_table(page, is_folded);
    page_note_left_out(page, shown, routes->route_count, "routes, from the table",
                       "'hwpick explain' lists them all.");
}

static void add_standing(struct page *page, const struct view_variant *variant)
{
    if (variant->flaw)
        page_printf(page, "<td class=\"%s\">%s", strcmp(variant->flaw, "excluded") ? "bad" : "dim",
                    variant->flaw);
    else if (variant->series)
        page_printf(page, "<td>%s%s", variant->is_chosen ? "chosen" : "never chosen",
                    variant->series->disturbed ? ", disturbed" : "");
    else
        page_printf(page, "<td>%snot measured", variant->is_chosen ? "chosen, " : "");
}

static void add_variants(const struct view *view)
{
    struct page *page = view->page;
    page_printf(page, "<h3>Variants</h3>\n");
    bool is_folded = start_table(page, view->variant_count, "variant");
    page_printf(page, "<th>variant<th>standing<th class=\"n\">sizes<th class=\"n\">set-up"
                      "<th>details");
    for (size_t i = 0; i < view->variant_count; i++) {
        const struct view_variant *variant = &view->variants[i];
        const struct hwpick_profile_series *series = variant->series;
        page_printf(page, "\n<tr><td>%s", variant->name);
        add_standing(page, variant);
        page_printf(
            page, "<td class=\"n\">%zu<td class=\"n\">%s<td>%s", series ? series->point_count : 0,
            series && series->setup_ns > 0 ? hwpick__duration_text(series->setup_ns).text : "-",
            variant->reason ? variant->reason : "");
        for (size_t at = 0; series && !variant->reason && at < series->fact_count; at++)
            page_printf(page, "%s %s = %s", at ? "," : "measured with", series->fact_names[at],
                        series->fact_values[at]);
    }
    page_end_table(page, is_folded);
}

static void add_notes(const struct view *view)
{
    struct page *page = view->page;
    const struct hwpick_explanation *explanation = view->explanation;
    if (explanation && explanation->source < HWPICK_SOURCE_MEASURED)
        page_printf(page, "<p class=\"note\">The timings do not decide: %s</p>\n",
                    explanation->evidence);
    size_t count = explanation ? explanation->note_count : 0;
    for (size_t i = 0; i < at_most(count, MOST_NOTES); i++)
        page_printf(page, "<p class=\"note\">Note: %s</p>\n", explanation->notes[i]);
    page_note_left_out(page, MOST_NOTES, count, "notes", "'hwpick explain' has them all.");
}

void draw_operation(const struct view *view)
{
    bool has_timings = false;
    for (size_t i = 0; i < view->variant_count; i++)
        has_timings |= view->variants[i].series != NULL;
    add_notes(view);
    if (has_timings)
        add_charts(view);
    else
        page_printf(view->page, "<p class=\"note\">There are no timings to draw.</p>\n");
    page_printf(view->page, "<div class=\"tables\"><div>");
    add_routes(view);
    page_printf(view->page, "</div><div>");
    add_variants(view);
    page_printf(view->page, "</div></div>\n");
}
