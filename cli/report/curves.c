/* Time against size: a line for each variant, over the ranges that each is chosen for. */
#include "base/width.h"
#include "report/view.h"

#include <math.h>
#include <string.h>

enum { HEIGHT = 300, MOST_POINTS = 150, MOST_MARKERS = 24, MOST_FAINT = 28 };
enum { MOST_CELLS = 1500, MOST_COLUMNS = 40 };

/* A variant's points in one row. */
struct curve {
    const struct view_variant *variant;
    const struct hwpick_profile_point *const *points;
    size_t count;
};

struct curves {
    const struct view *view;
    const uint64_t *dims;
    struct chart chart;
    struct patches *patches;
    struct curve items[HWPICK_MAX_VARIANTS]; /* The faint ones come last. */
    size_t count;
    size_t left_out;
    size_t longest;
};

static struct curve find_curve(const struct view_variant *variant, const uint64_t *dims)
{
    struct curve curve = {.variant = variant};
    for (size_t i = 0; variant->series && i < variant->series->point_count; i++) {
        const struct hwpick_profile_point *const *point = &variant->series->points[i];
        if (compare_from((*point)->sizes, dims, 1) == 0 && !curve.count++)
            curve.points = point;
    }
    return curve;
}

static void add_curves(struct curves *curves, bool faint)
{
    size_t room = faint ? MOST_FAINT : HWPICK_MAX_VARIANTS;
    for (size_t i = 0; i < curves->view->variant_count; i++) {
        struct curve curve = find_curve(&curves->view->variants[i], curves->dims);
        if (!curve.count || (curve.variant->style == STYLE_FAINT) != faint)
            continue;
        if (!room) {
            curves->left_out++;
            continue;
        }
        room--;
        curves->items[curves->count++] = curve;
        curves->longest = curve.count > curves->longest ? curve.count : curves->longest;
    }
}

static struct axis time_axis(const struct curves *curves)
{
    struct extent times = EXTENT_EMPTY;
    for (size_t i = 0; i < curves->count; i++) {
        for (size_t at = 0; at < curves->items[i].count; at++) {
            const struct hwpick_profile_point *point = curves->items[i].points[at];
            extent_add(&times, point->time_ns / (1 + fmin(point->spread, 1)));
            extent_add(&times, point->time_ns * (1 + fmin(point->spread, 1)));
        }
    }
    /* Keeps the lines clear of the strip of names. */
    times.most *= pow(times.most / times.least * 1.1, (double)STRIP_HEIGHT / HEIGHT);
    return axis_of_values("time a call", times, "ns", true);
}

/* `side` is -1 for the bottom of its spread, 0 for the time itself and 1 for the top. */
static void add_point(const struct chart *chart, const char *command,
                      const struct hwpick_profile_point *point, int side)
{
    chart_add_to_path(chart, command, chart_x(chart, size_place(point->sizes[0])),
                      chart_y(chart, point->time_ns * pow(1 + point->spread, side)));
}

static const struct hwpick_profile_point *nth_point(const struct curve *curve, size_t nth,
                                                    size_t shown)
{
    return curve->points[spread_index(nth, shown, curve->count)];
}

static void draw_spread(const struct chart *chart, const struct curve *curve, size_t shown)
{
    /* A band through one point would have no area. */
    chart_start_path(chart, shown > 1 ? "spread" : "whisker");
    for (size_t i = 0; i < shown; i++)
        add_point(chart, i ? "L" : "M", nth_point(curve, i, shown), 1);
    for (size_t i = shown; i-- > 0;)
        add_point(chart, "L", nth_point(curve, i, shown), -1);
    chart_end_path(chart);
}

static const char *point_text(struct page *page, const struct hwpick_profile_point *point)
{
    struct hwpick__number_text time = hwpick__duration_text(point->time_ns);
    if (point->samples < 2)
        return page_phrase(page, "%s (1)", time.text);
    return page_phrase(page, "%s \xc2\xb1%.1f%% (%zu)", time.text, 100 * point->spread,
                       (size_t)point->samples);
}

static void draw_curve(const struct curves *curves, const struct curve *curve)
{
    const struct chart *chart = &curves->chart;
    struct page *page = chart->page;
    unsigned style = curve->variant->flaw ? STYLE_FAINT : curve->variant->style;
    size_t shown = at_most(curve->count, MOST_POINTS);
    page_printf(page, "<g class=\"variant s%u\"><title>%s</title>\n", style,
                view_variant_text(curves->view, curve->variant, SIZE_MAX));
    if (style != STYLE_FAINT)
        draw_spread(chart, curve, shown);
    chart_start_path(chart, "curve");
    for (size_t i = 0; i < shown; i++)
        add_point(chart, i ? "L" : "M", nth_point(curve, i, shown), 0);
    chart_end_path(chart);

    /* Sizes crowd around a crossing, where markers would hide the lines. */
    double last_x = -HUGE_VAL;
    for (size_t i = 0; i < curve->count && (style != STYLE_FAINT || curve->count == 1); i++) {
        const struct hwpick_profile_point *point = curve->points[i];
        double x = chart_x(chart, size_place(point->sizes[0]));
        if (x - last_x < 100.0 / MOST_MARKERS && i + 1 < curve->count)
            continue;
        last_x = x;
        chart_draw_marker(chart, chart_shape(style), "marker", x, chart_y(chart, point->time_ns),
                          page_phrase(page, "%s at %s: %s", curve->variant->name,
                                      hwpick__size_text(point->sizes[0]).text,
                                      point_text(page, point)));
    }
    page_printf(page, "</g>\n");
}

static void label_curves(const struct curves *curves)
{
    const struct chart *chart = &curves->chart;
    struct end_label labels[HWPICK_MAX_VARIANTS];
    size_t count = 0;
    for (size_t i = 0; i < curves->count; i++) {
        const struct view_variant *variant = curves->items[i].variant;
        const struct hwpick_profile_point *last =
            curves->items[i].points[curves->items[i].count - 1];
        if (variant->style == STYLE_FAINT && !variant->flaw)
            continue;
        /* Where both do not fit, the name matters more: the key has the flaw too. */
        const char *text = view_variant_text(curves->view, variant, SIZE_MAX);
        labels[count++] = (struct end_label){
            hwpick__text_width(text) <= END_LABEL_COLUMNS ? text : variant->name,
            variant->flaw ? STYLE_FAINT : variant->style,
            chart_x(chart, size_place(last->sizes[0])), chart_y(chart, last->time_ns)};
    }
    chart_label_ends(chart, labels, count);
}

/* Writes the row of the least size that any column has left. False if none has. */
static bool add_table_row(struct page *page, struct curve *columns, size_t count)
{
    const uint64_t *size = NULL;
    for (size_t i = 0; i < count; i++)
        if (columns[i].count && (!size || columns[i].points[0]->sizes[0] < *size))
            size = &columns[i].points[0]->sizes[0];
    if (!size)
        return false;
    page_printf(page, "\n<tr><td class=\"n\">%s", hwpick__size_text(*size).text);
    for (size_t i = 0; i < count; i++) {
        bool has_size = columns[i].count && columns[i].points[0]->sizes[0] == *size;
        page_printf(page, "<td class=\"n\">%s",
                    has_size ? point_text(page, columns[i].points[0]) : "");
        columns[i].points += has_size;
        columns[i].count -= has_size;
    }
    return true;
}

static void add_table(const struct curves *curves)
{
    struct page *page = curves->view->page;
    struct curve columns[MOST_COLUMNS];
    size_t count = at_most(curves->count, MOST_COLUMNS), total = 0;
    memcpy(columns, curves->items, count * sizeof *columns);
    page_start_table(page, "Times, spreads and sample counts", "");
    page_printf(page, "<th class=\"n\">%s", curves->view->routes->dims[0]);
    for (size_t i = 0; i < count; i++)
        page_printf(page, "<th class=\"n\">%s",
                    view_variant_text(curves->view, columns[i].variant, NAME_COLUMNS));
    for (size_t cells = 0; cells < MOST_CELLS && add_table_row(page, columns, count);)
        cells += count;
    page_end_table(page, true);

    size_t shown = 0;
    for (size_t i = 0; i < curves->count; i++) {
        total += curves->items[i].count;
        shown += i < count ? curves->items[i].count - columns[i].count : 0;
    }
    page_note_left_out(page, shown, total, "times, from the table", "The profile has them all.");
}

void draw_curves(const struct view *view, const uint64_t *dims, const char *caption)
{
    struct page *page = view->page;
    struct curves curves = {.view = view, .dims = dims};
    add_curves(&curves, false);
    add_curves(&curves, true);
    curves.chart = (struct chart){page, axis_of_sizes(view->routes->dims[0], view->drawn[0]),
                                  time_axis(&curves), HEIGHT, "labelled"};
    curves.patches = patches_create(view, &curves.chart, dims, false);
    if (!curves.patches)
        return;
    chart_start(&curves.chart, caption,
                page_phrase(page, "%s, on logarithmic axes, for %s", caption,
                            page_count(page, curves.count, "variant")));
    draw_ranges(view, &curves.chart, curves.patches);
    view_veil_unmeasured(view, &curves.chart, dims, false);
    chart_draw_axes(&curves.chart);
    for (size_t i = curves.count; i-- > 0;)
        draw_curve(&curves, &curves.items[i]);
    label_ranges(view, &curves.chart, curves.patches);
    label_curves(&curves);
    chart_end(&curves.chart);
    /* A phone has no room for the lines' labels, and the key above is far away. */
    if (view->routes->dim_count > 1)
        draw_key(view, true);
    add_table(&curves);
    page_note_left_out(page, curves.count, curves.count + curves.left_out, "lines",
                       "None of those variants is ever chosen.");
    page_note_left_out(page, MOST_POINTS, curves.longest, "sizes, from the longest line", "");
    page_note_left_out(page, curves.patches->count,
                       curves.patches->count + curves.patches->left_out, "ranges",
                       "'hwpick explain' lists the routes.");
    page_printf(page, "</figure>\n");
    free(curves.patches);
}
