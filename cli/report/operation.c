/* An operation's charts, with its routes and variants as tables. */
#include "report/view.h"

#include <string.h>

enum { MOST_SLICES = 5, MOST_SLICED_DIMS = 4, OPEN_TABLE_ROWS = 12, MOST_NOTES = 12 };

/* Timings are drawn in slices if there are at least this many calls in one, on average. */
enum { LEAST_CALLS_A_SLICE = 3 };

/* The calls that share their values of the later dimensions. */
struct slice {
    const uint64_t *dims; /* Of the one with the largest first size. */
    size_t first_dim;     /* The first that they share. */
};

struct slices {
    struct slice *items; /* Sorted by the last dimension first. */
    size_t count;
    size_t capacity;
};

static int compare_slices(const void *a, const void *b)
{
    const struct slice *first = a, *second = b;
    return compare_from(first->dims, second->dims, first->first_dim);
}

/* Joins it to the last if they are the same. There must be room. */
static void add_slice(struct slices *slices, struct slice slice)
{
    struct slice *next = slices->items + slices->count;
    if (!slices->count || compare_slices(next - 1, &slice) != 0)
        slices->items[slices->count++] = slice;
    else if (slice.dims[0] > next[-1].dims[0])
        next[-1] = slice;
}

/* Release the items with free(). */
static struct slices list_slices(const struct view *view, size_t first_dim)
{
    struct slices slices = {0};
    for (size_t i = 0; i < view->variant_count; i++) {
        const struct hwpick_profile_series *series = view->variants[i].series;
        for (size_t at = 0; series && at < series->point_count; at++) {
            if (hwpick__reserve(&slices.items, &slices.capacity, slices.count + 1,
                                sizeof *slices.items))
                add_slice(&slices, (struct slice){series->points[at]->sizes, first_dim});
            else
                view->page->arena.failed = true;
        }
    }
    size_t count = slices.count;
    if (count)
        qsort(slices.items, count, sizeof *slices.items, compare_slices);
    slices.count = 0;
    for (size_t i = 0; i < count; i++)
        add_slice(&slices, slices.items[i]);
    return slices;
}

/* None if the dimensions before `first_dim` are not all sizes, or the timings lie anywhere. */
static struct slices drawable_slices(const struct view *view, size_t first_dim)
{
    for (size_t dim = 0; dim < first_dim; dim++)
        if (dim >= view->dims.count || view->dims.dims[dim].kind != HWPICK_DIM_SIZE)
            return (struct slices){0};
    struct slices slices = list_slices(view, first_dim);
    if (slices.count > 1 && view->timed_count &&
        slices.count > view->timed_count / LEAST_CALLS_A_SLICE)
        slices.count = 0;
    return slices;
}

/* The first and last, and between them the longest of each stretch. */
static const struct slice *choose_slice(const struct slices *slices, size_t nth, size_t shown)
{
    size_t middle = spread_index(nth, shown, slices->count);
    size_t reach = nth && nth + 1 < shown ? slices->count / shown / 3 : 0;
    const struct slice *best = &slices->items[middle];
    for (size_t i = middle - reach; i <= middle + reach; i++)
        if (slices->items[i].dims[0] > best->dims[0])
            best = &slices->items[i];
    return best;
}

static const char *slice_caption(const struct view *view, const struct slice *slice)
{
    struct page *page = view->page;
    const struct hwpick_dim *dims = view->dims.dims;
    const char *caption = slice->first_dim == 1 ? page_phrase(page, "Time against %s", dims[0].name)
                                                : page_phrase(page, "Winner by %s and %s",
                                                              dims[0].name, dims[1].name);
    for (size_t dim = slice->first_dim; dim < view->dims.count; dim++)
        caption = page_phrase(page, "%s%s %s = %s", caption, dim > slice->first_dim ? "," : " at",
                              dims[dim].name, view_value_text(view, dim, slice->dims[dim]));
    return caption;
}

static void draw_slices(const struct view *view, const struct slices *slices,
                        void (*draw)(const struct view *, const uint64_t *, const char *))
{
    size_t shown = at_most(slices->count, MOST_SLICES);
    for (size_t i = 0; i < shown; i++) {
        const struct slice *slice = choose_slice(slices, i, shown);
        draw(view, slice->dims, slice_caption(view, slice));
    }
}

void draw_key(const struct view *view, bool has_lines)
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
        if (has_lines ? !is_named : !variant->is_chosen)
            continue;
        page_printf(page, "<span>");
        if (has_lines && variant->series)
            page_line_swatch(page, variant->flaw ? STYLE_FAINT : variant->style);
        if (variant->is_chosen)
            page_area_swatch(page, variant->style);
        page_printf(page, "%s</span>\n", view_variant_text(view, variant, NAME_COLUMNS));
    }
    if (has_lines && unnamed) {
        page_printf(page, "<span>");
        page_line_swatch(page, STYLE_FAINT);
        page_printf(page, "%zu more, never chosen</span>", unnamed);
    }
    page_printf(page, "</p>\n");
}

static void add_sliced_charts(const struct view *view, const struct slices *maps,
                              const struct slices *lines)
{
    struct page *page = view->page;
    draw_key(view, true);
    page_printf(page, "<div class=\"figures\">\n");
    draw_slices(view, maps, draw_map);
    draw_slices(view, lines, draw_curves);
    page_printf(
        page,
        "</div>\n<p class=\"dim\">Shading shows the chosen variant, and a dotted outline a "
        "tie. Beyond the dashed lines nothing was measured, and the choice is extrapolated. "
        "A line's band is one standard deviation.%s%s</p>\n",
        maps->count ? " Dots are measured sizes." : "",
        view_has_conditions(view)
            ? " Where shading is in stripes, the choice depends on what a size "
              "is a multiple of."
            : "");
    page_note_left_out(page, MOST_SLICES, maps->count, "maps", "");
    page_note_left_out(page, MOST_SLICES, lines->count, "charts of time",
                       "Those shown are spread over the range.");
}

static void add_charts(const struct view *view)
{
    if (!view->dims.count) {
        page_printf(view->page, "<div class=\"figures\">\n");
        draw_bars(view);
        page_printf(view->page, "</div>\n");
        return;
    }
    /* A few slices say little about many dimensions. */
    struct slices maps = {0}, lines = {0};
    if (view->dims.count <= MOST_SLICED_DIMS) {
        maps = drawable_slices(view, 2);
        lines = drawable_slices(view, 1);
    }
    if (view->timed_count && (!lines.count || !view_is_plain(view)))
        draw_overview(view);
    if (maps.count || lines.count)
        add_sliced_charts(view, &maps, &lines);
    free(maps.items);
    free(lines.items);
}

bool start_table(struct page *page, size_t count, const char *noun)
{
    bool is_folded = count > OPEN_TABLE_ROWS;
    page_start_table(page, is_folded ? page_count(page, count, noun) : NULL, "");
    return is_folded;
}

static void add_standing(struct page *page, const struct view_variant *variant)
{
    if (variant->flaw)
        page_printf(page, "<td class=\"%s\">%s", strcmp(variant->flaw, "excluded") ? "bad" : "dim",
                    variant->flaw);
    else if (variant->series)
        page_printf(page, "<td>%s%s%s", variant->is_chosen ? "chosen" : "never chosen",
                    variant->is_unchecked ? ", unchecked" : "",
                    variant->series->disturbed ? ", disturbed" : "");
    else
        page_printf(page, "<td>%s%s", variant->is_chosen ? "chosen, " : "",
                    variant->live && variant->live->point_count ? "only timed live"
                                                                : "not measured");
}

static void add_variants(const struct view *view)
{
    struct page *page = view->page;
    page_printf(page, "<h3>Variants</h3>\n");
    bool is_folded = start_table(page, view->variant_count, "variant");
    page_printf(page, "<th>variant<th>standing<th class=\"n\">calls<th class=\"n\">set-up"
                      "<th>details");
    for (size_t i = 0; i < view->variant_count; i++) {
        const struct view_variant *variant = &view->variants[i];
        const struct hwpick_profile_series *series = variant->series;
        const struct hwpick_profile_series *counted = series ? series : variant->live;
        page_printf(page, "\n<tr><td>%s", variant->name);
        add_standing(page, variant);
        page_printf(
            page, "<td class=\"n\">%zu<td class=\"n\">%s<td>%s", counted ? counted->point_count : 0,
            series && series->setup_ns > 0 ? hwpick__duration_text(series->setup_ns).text : "-",
            variant->reason ? variant->reason : "");
        if (variant->failure)
            page_printf(page, "%sset aside for some calls: it %s. ", variant->reason ? "; " : "",
                        variant->failure);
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
    /* The call explained may be one for which an override's variant is not valid. */
    const char *override = NULL;
    for (size_t i = 0; i < view->routes->route_count; i++)
        if (view->routes->routes[i]->source < HWPICK_SOURCE_MEASURED)
            override = "an override takes the calls for which its variant is valid";
    if (explanation && explanation->source < HWPICK_SOURCE_MEASURED)
        override = explanation->evidence;
    if (override)
        page_printf(page, "<p class=\"note\">The timings do not decide: %s</p>\n", override);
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
    if (view->live_summary)
        draw_live(view);
    if (view->live_summary && has_timings)
        page_printf(view->page, "<h3>Calibration</h3>\n<p class=\"dim\">Routes that were learnt "
                                "live may depart from these timings.</p>\n");
    if (has_timings)
        add_charts(view);
    else if (!view->live_summary)
        page_printf(view->page, "<p class=\"note\">There are no timings to draw.</p>\n");
    page_printf(view->page, "<div class=\"tables\"><div>");
    draw_routes(view);
    page_printf(view->page, "</div><div>");
    add_variants(view);
    page_printf(view->page, "</div></div>\n");
}
