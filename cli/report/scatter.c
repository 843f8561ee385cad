/* The timed calls on two dimensions, each marked by the variant that it is routed to. */
#include "common/call.h"
#include "report/view.h"
#include "stats/random.h"

#include <stdio.h>

enum { HEIGHT = 340, MOST_MARKS = 1200, CATEGORY_COLUMNS = 9 };
/* Marks that would lie on one another are moved apart by up to these. */
#define CATEGORY_JITTER 0.3
#define JITTER_SHARE 0.008
/* The other axis of an operation with one dimension. */
#define TIME_AXIS SIZE_MAX

static double value_along(const struct view *view, size_t dim, const struct timed_call *call)
{
    if (dim == TIME_AXIS)
        return call->best_ns;
    hwpick_dim_kind kind = view->dims.dims[dim].kind;
    return kind == HWPICK_DIM_REAL   ? hwpick_real_value(call->values[dim])
           : kind == HWPICK_DIM_SIZE ? size_place(call->values[dim])
                                     : (double)call->values[dim];
}

static struct axis axis_of_categories(struct page *page, const struct hwpick_dim *dim)
{
    struct axis axis = {.title = dim->name, .low = -0.5, .high = (double)dim->category_count - 0.5};
    for (size_t i = 0; i < dim->category_count; i += (dim->category_count - 1) / MOST_TICKS + 1) {
        struct tick *tick = &axis.ticks[axis.tick_count++];
        size_t columns = CATEGORY_COLUMNS;
        const char *label;
        do
            label = page_shorten(page, dim->categories[i], columns);
        while ((size_t)snprintf(tick->label, sizeof tick->label, "%s", label) >=
                   sizeof tick->label &&
               --columns > 2);
        tick->value = (double)i;
    }
    return axis;
}

static struct axis axis_along(const struct view *view, size_t index)
{
    struct extent extent = EXTENT_EMPTY;
    for (size_t i = 0; i < view->timed_count; i++)
        extent_add(&extent, value_along(view, index, &view->timed[i]));
    if (index == TIME_AXIS)
        return axis_of_values("best time", extent, "ns", true);
    const struct hwpick_dim *dim = &view->dims.dims[index];
    if (dim->kind == HWPICK_DIM_CATEGORY)
        return axis_of_categories(view->page, dim);
    if (dim->kind == HWPICK_DIM_SIZE)
        return axis_of_sizes(dim->name, extent);
    /* Densities and spreads cover many decades, and often 0 too, which then lies on the edge. */
    struct extent positive = EXTENT_EMPTY;
    for (size_t i = 0; i < view->timed_count; i++)
        if (value_along(view, index, &view->timed[i]) > 0)
            extent_add(&positive, value_along(view, index, &view->timed[i]));
    bool is_log = extent.least >= 0 && positive.most > 100 * positive.least;
    return axis_of_values(dim->name, is_log ? positive : extent, "", is_log);
}

/* From 0 to 1. */
static double place_along(const struct view *view, const struct axis *axis, size_t dim,
                          const struct timed_call *call, uint64_t *random)
{
    double jitter = 2 * hwpick__random_unit(random) - 1, value = value_along(view, dim, call);
    if (dim != TIME_AXIS && view->dims.dims[dim].kind == HWPICK_DIM_CATEGORY)
        return axis_share(axis, value + CATEGORY_JITTER * jitter);
    return fmin(fmax(axis_share(axis, value) + JITTER_SHARE * jitter, 0), 1);
}

static void draw_marks(const struct view *view, const struct chart *chart, const size_t dims[2])
{
    struct page *page = view->page;
    size_t shown = at_most(view->timed_count, MOST_MARKS);
    uint64_t random = 0;
    /* Those with no style lie beneath. Of the others, the rarer lie on top. */
    size_t styled = at_most(view->variant_count, STYLE_COUNT);
    for (size_t nth = 0; nth < view->variant_count; nth++) {
        unsigned variant = view->by_share[(styled + nth) % view->variant_count];
        unsigned style = view_mark_style(view, variant);
        for (size_t i = 0; i < shown; i++) {
            const struct timed_call *call = &view->timed[spread_index(i, shown, view->timed_count)];
            if (call->route->variant != variant)
                continue;
            double x = 100 * place_along(view, &chart->x, dims[0], call, &random);
            double y = HEIGHT * (1 - place_along(view, &chart->y, dims[1], call, &random));
            chart_draw_marker(chart, style == STYLE_FAINT ? "disc" : chart_shape(style),
                              page_phrase(page, "marker call s%u", style), x, y,
                              page_phrase(page, "%s at %s", view->variants[variant].name,
                                          call_text(&view->dims, call->values).text));
        }
    }
}

void draw_scatter(const struct view *view, size_t first_dim, size_t second_dim)
{
    struct page *page = view->page;
    size_t dims[2] = {first_dim, view->dims.count > 1 ? second_dim : TIME_AXIS};
    /* Names have more room beside a chart than below it. */
    if (dims[1] != TIME_AXIS && view->dims.dims[dims[0]].kind == HWPICK_DIM_CATEGORY) {
        dims[0] = second_dim;
        dims[1] = first_dim;
    }
    struct chart chart = {page, axis_along(view, dims[0]), axis_along(view, dims[1]), HEIGHT,
                          "map"};
    const char *caption =
        page_phrase(page, "Timed calls by %s and %s", chart.x.title, chart.y.title);
    chart_start(&chart, caption,
                page_phrase(page, "%s, each marked by the variant that it is routed to", caption));
    chart_draw_axes(&chart);
    draw_marks(view, &chart, dims);
    chart_end(&chart);
    page_printf(page,
                "<p class=\"dim\">A mark is a call, as the variant that it is routed to, and "
                "is moved a little to show those under it.%s</p>\n",
                view->dims.count > 2 ? " Calls at one place differ in the other dimensions." : "");
    page_note_left_out(page, MOST_MARKS, view->timed_count, "calls",
                       "Those shown are spread over the routes.");
    page_printf(page, "</figure>\n");
}
