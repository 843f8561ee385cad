/* The routes along a chart's size axis: a strip of names, over a tint. */
#include "report/view.h"

/* A narrower range would not show on any screen. */
#define LEAST_PERCENT 0.02

void draw_ranges(const struct view *view, const struct chart *chart, const struct patches *patches)
{
    for (size_t i = 0; i < patches->count; i++) {
        const struct patch *patch = &patches->items[i];
        const struct hwpick_route *route = patch->route;
        struct box strip = patch_box(chart, patch, 0, STRIP_HEIGHT);
        if (strip.right - strip.left < LEAST_PERCENT)
            continue;
        unsigned style = view->variants[route->variant].style;
        double bottom = patch->stripe_count == 1 ? chart->height : strip.bottom;
        if (patch->stripe_count == 1)
            chart_draw_box(chart, (struct box){strip.left, strip.right, 0, chart->height},
                           page_phrase(view->page, "tint s%u", style), NULL);
        chart_shade(chart, strip, style, "route", view_route_text(view, route));
        if (route->tie)
            chart_draw_box(chart, strip, "tie", NULL);
        if (patch->min[0])
            chart_draw_line(chart, (struct box){strip.left, strip.left, strip.top, bottom},
                            "border");
    }
}

void label_ranges(const struct view *view, const struct chart *chart, const struct patches *patches)
{
    for (size_t i = 0; i < patches->count; i++) {
        const struct patch *patch = &patches->items[i];
        const struct hwpick_route *route = patch->route;
        const char *name = view->variants[route->variant].name;
        /* A learnt route is the usual kind where nothing was calibrated. */
        bool is_usual = route->live ? !view->timed_count : route->source == HWPICK_SOURCE_MEASURED;
        if (!is_usual || route->tie)
            name = page_phrase(view->page, "%s (%s)", name,
                               is_usual ? "tie" : route_source_text(route));
        chart_label_box(chart, patch_box(chart, patch, 0, STRIP_HEIGHT), name);
    }
}
