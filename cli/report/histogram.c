/* Where the live calls, or their time, fall along the one size. */
#include "report/view.h"

enum { HEIGHT = 220, BINS = 48 };

/* Keeps the tallest bar clear of the strip of names. */
#define HEADROOM 1.18

struct histogram {
    const struct view *view;
    enum live_measure measure;
    struct chart chart;
};

static size_t bin_of(const struct histogram *histogram, const struct live_call *call)
{
    double share = axis_share(&histogram->chart.x, size_place(call->values[0]));
    return at_most((size_t)(share * BINS), BINS - 1);
}

struct bin {
    double percent;
    double percents[HWPICK_MAX_VARIANTS]; /* By the variant that the calls are routed to. */
    uint64_t least, most;
};

static struct bin fill_bin(const struct histogram *histogram, size_t index)
{
    const struct view *view = histogram->view;
    struct bin bin = {.least = UINT64_MAX};
    for (const struct live_call *call = view->live; call < view->live + view->live_count; call++) {
        if (bin_of(histogram, call) != index)
            continue;
        double percent = 100 * live_share(view, call, histogram->measure);
        bin.percent += percent;
        bin.percents[call->route->variant] += percent;
        bin.least = call->values[0] < bin.least ? call->values[0] : bin.least;
        bin.most = call->values[0] > bin.most ? call->values[0] : bin.most;
    }
    return bin;
}

static void draw_bin(const struct histogram *histogram, size_t index)
{
    const struct view *view = histogram->view;
    const struct chart *chart = &histogram->chart;
    struct bin bin = fill_bin(histogram, index);
    if (bin.percent == 0)
        return;
    const char *sizes = page_phrase(view->page, "%s%s%s", hwpick__size_text(bin.least).text,
                                    bin.least < bin.most ? " to " : "",
                                    bin.least < bin.most ? hwpick__size_text(bin.most).text : "");
    double left = ((double)index + 0.08) * 100 / BINS, below = 0;
    for (size_t i = 0; i < view->variant_count; i++) {
        if (bin.percents[i] == 0)
            continue;
        struct box box = {left, left + 0.84 * 100 / BINS, chart_y(chart, below + bin.percents[i]),
                          chart_y(chart, below)};
        box.top = fmin(box.top, box.bottom - 1);
        below += bin.percents[i];
        chart_draw_box(chart, box, page_phrase(view->page, "bar live s%u", view->variants[i].style),
                       page_phrase(view->page, "%s %s: %.1f%% of %s, routed to %s", chart->x.title,
                                   sizes, bin.percents[i], live_noun(histogram->measure),
                                   view->variants[i].name));
    }
}

void draw_histogram(const struct view *view, enum live_measure measure)
{
    struct page *page = view->page;
    struct histogram histogram = {view, measure, {page, live_axis(view, 0), {0}, HEIGHT, "live"}};
    struct chart *chart = &histogram.chart;
    double tallest = 0;
    for (size_t i = 0; i < BINS; i++)
        tallest = fmax(tallest, fill_bin(&histogram, i).percent);
    chart->y =
        axis_of_percents(page_phrase(page, "share of %s", live_noun(measure)), tallest * HEADROOM);
    struct patches *patches = patches_create(view, chart, view->live[0].values, false);
    if (!patches)
        return;
    const char *caption = page_phrase(page, "%s, by %s", live_caption(measure), chart->x.title);
    chart_start(chart, caption,
                page_phrase(page, "%s. The table of the heaviest calls has figures.", caption));
    draw_ranges(view, chart, patches);
    chart_draw_axes(chart);
    for (size_t i = 0; i < BINS; i++)
        draw_bin(&histogram, i);
    label_ranges(view, chart, patches);
    chart_end(chart);
    page_note_left_out(page, patches->count, patches->count + patches->left_out, "ranges",
                       "'hwpick explain' lists the routes.");
    page_printf(page, "</figure>\n");
    free(patches);
}
