/* What can be said of an operation whose timings lie anywhere: which dimensions decide, which
 * variants serve, and how well. */
#include "report/view.h"

enum { MOST_SHARE_ROWS = 16 };

static double percent_of(size_t part, size_t whole)
{
    return 100 * (double)part / (double)whole;
}

static bool decides(const struct view *view, size_t dim)
{
    return view->routes->deciding_dims >> dim & 1;
}

static void order_dims(const struct view *view, size_t *order)
{
    for (size_t dim = 0; dim < view->dims.count; dim++) {
        size_t at = dim;
        for (; at && (view->weights[dim] > view->weights[order[at - 1]] ||
                      decides(view, dim) > decides(view, order[at - 1]));
             at--)
            order[at] = order[at - 1];
        order[at] = dim;
    }
}

static void add_dims(const struct view *view, const size_t *order)
{
    struct page *page = view->page;
    double total = 0;
    for (size_t dim = 0; dim < view->dims.count; dim++)
        total += view->weights[dim];
    page_printf(page, "<h3>Deciding dimensions</h3>\n");
    page_start_table(page, NULL, "dimension|#share of the choice|");
    size_t at = 0;
    for (; at < view->dims.count && decides(view, order[at]); at++) {
        page_printf(page, "\n<tr><td>%s", view->dims.dims[order[at]].name);
        page_share_cell(page, total > 0 ? 100 * view->weights[order[at]] / total : 0, STYLE_FAINT);
    }
    page_end_table(page, false);
    if (at == view->dims.count)
        return;
    page_printf(page, "<p class=\"dim narrow\">No route depends on");
    for (const char *lead = ""; at < view->dims.count; at++, lead = ",")
        page_printf(page, "%s %s", lead, view->dims.dims[order[at]].name);
    page_printf(page, ".</p>\n");
}

static void add_shares(const struct view *view)
{
    struct page *page = view->page;
    page_start_table(page, NULL, "variant|#routed to it|#fastest|");
    size_t count = 0;
    for (size_t rank = 0; rank < view->variant_count; rank++) {
        const struct view_variant *variant = &view->variants[view->by_share[rank]];
        if ((!variant->routed_count && !variant->fastest_count) || count++ >= MOST_SHARE_ROWS)
            continue;
        unsigned style = view_mark_style(view, view->by_share[rank]);
        page_printf(page, "\n<tr><td>");
        page_marker_swatch(page, style == STYLE_FAINT ? "disc" : chart_shape(style),
                           page_phrase(page, "marker s%u", style));
        page_printf(page, "%s", page_shorten(page, variant->name, NAME_COLUMNS));
        page_share_cell(page, percent_of(variant->routed_count, view->timed_count), style);
        page_printf(page, "<td class=\"n\">%.1f%%",
                    percent_of(variant->fastest_count, view->timed_count));
    }
    page_end_table(page, false);
    page_note_left_out(page, MOST_SHARE_ROWS, count, "variants, the rarest", "");
}

static void add_ratios(const struct view *view, size_t scored)
{
    static const struct {
        double most;
        const char *text;
    } bands[] = {{1.01, "up to 1.01"},
                 {1.05, "1.01 to 1.05"},
                 {1.25, "1.05 to 1.25"},
                 {2, "1.25 to 2"},
                 {HUGE_VAL, "over 2"}};
    page_start_table(view->page, NULL, "chosen / best|#calls|");
    for (size_t band = 0; band < HWPICK__COUNT(bands); band++) {
        size_t count = 0;
        for (size_t i = 0; i < view->timed_count; i++) {
            double ratio = view->timed[i].chosen_ns / view->timed[i].best_ns;
            count += ratio > (band ? bands[band - 1].most : 0) && ratio <= bands[band].most;
        }
        page_printf(view->page, "\n<tr><td>%s", bands[band].text);
        page_share_cell(view->page, percent_of(count, scored), STYLE_FAINT);
    }
    page_end_table(view->page, false);
}

static void add_score(const struct view *view)
{
    struct page *page = view->page;
    size_t scored = 0;
    double log_sum = 0;
    for (const struct timed_call *call = view->timed; call < view->timed + view->timed_count;
         call++) {
        scored += call->chosen_ns > 0;
        log_sum += call->chosen_ns > 0 ? log(call->chosen_ns / call->best_ns) : 0;
    }
    page_printf(page, "<h3>Chosen time / best time</h3>\n");
    if (scored) {
        add_ratios(view, scored);
        page_printf(page,
                    "<p class=\"narrow\">The geometric mean is %.3f on %s. The routes were fitted "
                    "to these: <code>hwpick evaluate</code> scores them on others.</p>\n",
                    exp(log_sum / (double)scored), page_count(page, scored, "timed call"));
    }
    if (scored < view->timed_count)
        page_printf(page,
                    "<p class=\"note narrow\">Not scored: %s, routed to a variant that was not "
                    "timed there. If it cannot run there, say so with <code>valid</code> or "
                    "<code>hwpick_pick_among()</code>.</p>\n",
                    page_count(page, view->timed_count - scored, "call"));
}

void draw_overview(const struct view *view)
{
    struct page *page = view->page;
    size_t order[HWPICK_MAX_DIMS] = {0};
    order_dims(view, order);
    page_printf(page, "<div class=\"figures\">\n");
    draw_scatter(view, order[0], order[1]);
    page_printf(page, "<figure><figcaption>Each variant's share of the %s</figcaption>\n",
                page_count(page, view->timed_count, "timed call"));
    add_shares(view);
    page_printf(page, "</figure></div>\n<div class=\"tables\"><div>");
    add_dims(view, order);
    page_printf(page, "</div><div>");
    add_score(view);
    page_printf(page, "</div></div>\n");
}
