/* What the program really calls, and what its routes have saved. */
#include "common/call.h"
#include "report/view.h"

enum { MOST_HEAVY_ROWS = 20, MOST_SHARE_ROWS = 16 };

/* Less than this share, either way, is within what the samples can tell. */
#define LEAST_SAVING 0.005

struct live_totals {
    double calls, timed_calls, trials, time_ns, rules_time_ns, trial_loss_ns;
};

static struct live_totals sum_tallies(const struct view *view)
{
    struct live_totals sum = {0};
    for (size_t i = 0; i < view->variant_count; i++) {
        const struct hwpick_profile_series *live = view->variants[i].live;
        if (!live)
            continue;
        sum.calls += (double)live->calls;
        sum.timed_calls += (double)live->timed_calls;
        sum.trials += (double)live->trials;
        sum.time_ns += live->time_ns;
        sum.rules_time_ns += live->rules_time_ns;
        sum.trial_loss_ns += live->trial_loss_ns;
    }
    return sum;
}

/* With no more digits than an estimate has. */
static const char *rough_count(struct page *page, double count)
{
    static const char *const words[] = {" million", " billion", " trillion"};
    if (count < 1000)
        return page_phrase(page, "%.0f", count);
    if (count < 999500) {
        double unit = pow(10, floor(log10(count)) - 2);
        unsigned rounded = (unsigned)(round(count / unit) * unit);
        return page_phrase(page, "%u,%03u", rounded / 1000, rounded % 1000);
    }
    size_t scale = 0;
    for (count /= 1e6; count >= 999.5 && scale + 1 < HWPICK__COUNT(words); scale++)
        count /= 1000;
    return page_phrase(page, "%.3g%s", count, words[scale]);
}

static void add_saving(struct page *page, struct live_totals sum)
{
    double saved_ns = sum.rules_time_ns - sum.time_ns;
    if (fabs(saved_ns) <= LEAST_SAVING * sum.rules_time_ns) {
        page_printf(page, "The rules alone would have taken about the same.");
        return;
    }
    page_printf(page,
                "The rules alone would have taken %s: <span class=\"%s\">%s %s (%.1f%%)</span>.",
                hwpick__duration_text(sum.rules_time_ns).text, saved_ns > 0 ? "good" : "bad",
                hwpick__duration_text(fabs(saved_ns)).text, saved_ns > 0 ? "saved" : "lost",
                100 * fabs(saved_ns) / sum.rules_time_ns);
}

static void add_totals(const struct view *view, struct live_totals sum)
{
    struct page *page = view->page;
    page_printf(page, "<p>About %s call%s took %s. ", rough_count(page, sum.calls),
                sum.calls == 1 ? "" : "s", hwpick__duration_text(sum.time_ns).text);
    if (sum.rules_time_ns > 0)
        add_saving(page, sum);
    page_printf(page,
                "</p>\n<p class=\"dim\">These are estimates from samples, over all runs up to %s. "
                "Timed: %.0f. Trials among those: %.0f, which lost %s of that time.%s</p>\n",
                page_date(page, view->live_summary->updated_unix_us), sum.timed_calls, sum.trials,
                hwpick__duration_text(sum.trial_loss_ns).text,
                view->has_older_live ? " Earlier runs under other conditions are left out." : "");
}

static size_t count_sizes(const struct view *view)
{
    return view_is_plain(view) ? view->dims.count : 0;
}

static void add_figures(const struct view *view)
{
    struct page *page = view->page;
    void (*draw)(const struct view *, enum live_measure) =
        count_sizes(view) == 1 ? draw_histogram : draw_live_map;
    draw_key(view, false);
    page_printf(page, "<div class=\"figures\">\n");
    draw(view, LIVE_CALLS);
    draw(view, LIVE_TIME);
    page_printf(page, "</div>\n<p class=\"dim\">Shading shows the routes as they are now.%s</p>\n",
                count_sizes(view) == 1 ? "" : " A circle's area is a call's share.");
}

static void add_heavy_row(const struct view *view, const struct live_call *call)
{
    struct page *page = view->page;
    const struct view_variant *variant = &view->variants[call->route->variant];
    page_printf(page, "\n<tr>");
    for (size_t dim = 0; dim < view->dims.count; dim++)
        page_printf(page, "<td class=\"n\">%s", view_value_text(view, dim, call->values[dim]));
    page_share_cell(page, 100 * live_share(view, call, LIVE_TIME), variant->style);
    page_printf(page, "<td class=\"n\">%.1f%%<td class=\"whole\">",
                100 * live_share(view, call, LIVE_CALLS));
    page_area_swatch(page, variant->style);
    page_printf(page, "%s<td>%s<td class=\"n\">%s<td class=\"whole\">",
                page_shorten(page, variant->name, NAME_COLUMNS), route_source_text(call->route),
                call->routed_ns > 0 ? hwpick__duration_text(call->routed_ns).text : "-");
    if (call->rival_ns > 0)
        page_printf(page, "%s, %s",
                    page_shorten(page, view->variants[call->rival].name, NAME_COLUMNS),
                    hwpick__duration_text(call->rival_ns).text);
    else
        page_printf(page, "none timed");
}

static void add_heaviest(const struct view *view, bool is_folded)
{
    struct page *page = view->page;
    size_t shown = at_most(view->live_count, MOST_HEAVY_ROWS);
    if (!is_folded)
        page_printf(page, "<h3>The heaviest calls</h3>\n");
    page_start_table(page, is_folded ? "The heaviest calls" : NULL, "");
    for (size_t dim = 0; dim < view->dims.count; dim++)
        page_printf(page, "<th class=\"n\">%s", view->dims.dims[dim].name);
    page_printf(page, "<th class=\"n\">of the time<th class=\"n\">of the calls<th>routed to"
                      "<th>source<th class=\"n\">a call<th>best other");
    double rest = 0;
    for (size_t i = 0; i < view->live_count; i++) {
        if (i < shown)
            add_heavy_row(view, &view->live[i]);
        else
            rest += live_share(view, &view->live[i], LIVE_TIME);
    }
    page_end_table(page, is_folded);
    if (!is_folded)
        page_note_left_out(page, shown, view->live_count, "calls",
                           page_phrase(page, "They took %.1f%% of the time.", 100 * rest));
}

static int compare_served_most(const void *a, const void *b)
{
    const struct view_variant *first = *(const struct view_variant *const *)a;
    const struct view_variant *second = *(const struct view_variant *const *)b;
    if (first->live->time_ns != second->live->time_ns)
        return first->live->time_ns > second->live->time_ns ? -1 : 1;
    return (first > second) - (first < second);
}

static void add_tallies(const struct view *view, struct live_totals sum)
{
    struct page *page = view->page;
    const struct view_variant *served[HWPICK_MAX_VARIANTS];
    size_t count = 0;
    for (size_t i = 0; i < view->variant_count; i++)
        if (view->variants[i].live && view->variants[i].live->calls)
            served[count++] = &view->variants[i];
    qsort(served, count, sizeof(void *), compare_served_most);
    page_start_table(page, NULL, "served by|#of the calls|#time|#by the rules|#timed|#trials|");
    for (size_t i = 0; i < at_most(count, MOST_SHARE_ROWS); i++) {
        const struct hwpick_profile_series *live = served[i]->live;
        page_printf(page, "\n<tr><td>%s", view_variant_text(view, served[i], NAME_COLUMNS));
        page_share_cell(page, 100 * (double)live->calls / sum.calls, served[i]->style);
        page_printf(page,
                    "<td class=\"n\">%s<td class=\"n\">%s<td class=\"n\">%.0f<td class=\"n\">%.0f",
                    hwpick__duration_text(live->time_ns).text,
                    hwpick__duration_text(live->rules_time_ns).text, (double)live->timed_calls,
                    (double)live->trials);
    }
    page_end_table(page, false);
    page_note_left_out(page, MOST_SHARE_ROWS, count, "variants, those that took least", "");
}

void draw_live(const struct view *view)
{
    struct live_totals sum = sum_tallies(view);
    bool has_figures = count_sizes(view) == 1 || count_sizes(view) == 2;
    page_printf(view->page, "<h3>Live calls</h3>\n");
    add_totals(view, sum);
    if (sum.calls > 0)
        add_tallies(view, sum);
    if (view->live_count && has_figures)
        add_figures(view);
    if (view->live_count)
        add_heaviest(view, has_figures);
}
