/* An operation with no dimension: each variant's one time, the fastest first. */
#include "report/view.h"

#include <string.h>

enum { ROW_HEIGHT = 36, MOST_ROWS = 32, ROW_COLUMNS = 38 };

static const struct hwpick_profile_point *point_of(const struct view_variant *variant)
{
    return variant->series->points[0];
}

static int compare_times(const void *a, const void *b)
{
    double first = point_of(a)->time_ns, second = point_of(b)->time_ns;
    return (first > second) - (first < second);
}

static void draw_row(const struct view *view, const struct chart *chart,
                     const struct view_variant *variant, double top)
{
    struct page *page = view->page;
    const struct hwpick_profile_point *point = point_of(variant);
    const struct hwpick_route *route = view->routes->routes[0];
    double x = chart_x(chart, point->time_ns), y = top + 26;
    page_printf(page, "<g class=\"variant s%u\">", variant->flaw ? STYLE_FAINT : variant->style);
    if (variant->is_chosen)
        chart_draw_box(chart, (struct box){0, 100, top, top + ROW_HEIGHT}, "route tint",
                       view_route_text(view, route));
    chart_draw_line(chart, (struct box){0, x, y, y}, "leader");
    chart_draw_line(chart,
                    (struct box){chart_x(chart, point->time_ns / (1 + point->spread)),
                                 chart_x(chart, point->time_ns * (1 + point->spread)), y, y},
                    "range");
    chart_draw_marker(chart, variant->style == STYLE_FAINT ? "disc" : chart_shape(variant->style),
                      "marker", x, y, NULL);
    const char *choice = !variant->is_chosen ? "" : route->tie ? ", chosen, tie" : ", chosen";
    size_t room = ROW_COLUMNS - strlen(": 1.00 ms") - strlen(choice);
    const char *text = page_phrase(page, "%s: %s%s", view_variant_text(view, variant, room),
                                   hwpick__duration_text(point->time_ns).text, choice);
    chart_draw_text(chart, 0, top + 11, "name inset", text, ROW_COLUMNS);
    page_printf(page, "</g>\n");
}

void draw_bars(const struct view *view)
{
    struct page *page = view->page;
    struct view_variant timed[HWPICK_MAX_VARIANTS];
    size_t count = 0;
    for (size_t i = 0; i < view->variant_count; i++)
        if (view->variants[i].series)
            timed[count++] = view->variants[i];
    qsort(timed, count, sizeof *timed, compare_times);
    size_t shown = at_most(count, MOST_ROWS);
    struct extent times = EXTENT_EMPTY;
    for (size_t i = 0; i < shown; i++) {
        extent_add(&times, point_of(&timed[i])->time_ns / 1.5);
        extent_add(&times, point_of(&timed[i])->time_ns * 1.5);
    }
    struct chart chart = {.page = page,
                          .x = axis_of_values("time a call", times, "ns", true),
                          .height = (double)shown * ROW_HEIGHT,
                          .layout = "bare"};
    chart_start(&chart, "Time of each variant", "Each variant's time, on a logarithmic axis");
    chart_draw_axes(&chart);
    for (size_t i = 0; i < shown; i++)
        draw_row(view, &chart, &timed[i], (double)i * ROW_HEIGHT);
    chart_end(&chart);

    page_start_table(page, "Times", "variant|#time|#spread|#samples|");
    for (size_t i = 0; i < count; i++)
        page_printf(page, "\n<tr><td>%s<td class=\"n\">%s<td class=\"n\">%.1f%%<td class=\"n\">%zu",
                    view_variant_text(view, &timed[i], SIZE_MAX),
                    hwpick__duration_text(point_of(&timed[i])->time_ns).text,
                    100 * point_of(&timed[i])->spread, (size_t)point_of(&timed[i])->samples);
    page_end_table(page, true);
    page_note_left_out(page, shown, count, "variants, the slowest", "The table has them all.");
    page_printf(page, "</figure>\n");
}
