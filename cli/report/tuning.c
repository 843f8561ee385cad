/* The course of a search, from its journal. */
#include "common/text_file.h"
#include "report/chart.h"
#include "report/sections.h"
#include "tune/journal.h"

#include <math.h>
#include <string.h>

enum { HEIGHT = 280, FAILURE_LANE = 22, MOST_MARKS = 600, MOST_ROWS = 300 };
/* Far more than real finals have. It bounds the time that any journal can take. */
enum { MOST_RULED_OUT = 256 };

struct evaluation {
    const char *config; /* "block=256 how=tree" */
    double cost;        /* NAN if it failed. */
    const char *error;
};

struct evaluations {
    struct evaluation *items;
    size_t count;
    size_t capacity;
};

struct search {
    struct page *page;
    struct journal journal;
    struct evaluations tried;
    struct evaluations finals; /* The latest: a resumed search holds them again. */
    /* Its config is NULL unless the search has ended. */
    struct evaluation winner;
    const char *tied;
    double default_cost;
    size_t ruled_out;
};

/* NULL if it is no configuration. */
static const char *config_of(struct page *page, json_t *object)
{
    struct hwpick__buffer text = {0};
    bool is_valid = json_object_size(object) > 0;
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        is_valid &= json_is_string(value);
        if (is_valid)
            hwpick__buffer_printf(&text, "%s%s=%s", text.len ? " " : "", name,
                                  json_string_value(value));
    }
    page->arena.failed |= text.failed;
    const char *config = is_valid ? hwpick__arena_strdup(&page->arena, text.text) : NULL;
    hwpick__buffer_release(&text);
    return config;
}

/* A failure in the finals undoes the cost that the search found. */
static void rule_out(struct search *search, const struct evaluation *failure)
{
    for (size_t i = 0; search->ruled_out < MOST_RULED_OUT && i < search->tried.count; i++)
        if (strcmp(search->tried.items[i].config, failure->config) == 0)
            search->tried.items[i] = *failure;
    search->ruled_out++;
}

static hwpick_status take_line(void *user, json_t *line, double cost)
{
    struct search *search = user;
    struct page *page = search->page;
    const char *error = json_string_value(json_object_get(line, "error"));
    struct evaluation evaluation = {config_of(page, json_object_get(line, "config")), cost,
                                    error ? page_phrase(page, "%s", error) : ""};
    if (page->arena.failed)
        return page_status(page);
    if (!evaluation.config)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the entry has no configuration");
    bool is_final = json_is_true(json_object_get(line, "final"));
    if (search->winner.config || !is_final)
        search->finals.count = 0;
    search->winner.config = NULL;
    if (json_is_true(json_object_get(line, "winner")) && !isnan(cost)) {
        json_t *usual = json_object_get(line, "default_cost");
        search->winner = evaluation;
        search->tied = config_of(page, json_object_get(line, "tied"));
        search->default_cost = json_is_number(usual) ? json_number_value(usual) : NAN;
        return HWPICK_OK;
    }
    if (is_final && isnan(cost))
        rule_out(search, &evaluation);
    struct evaluations *list = is_final ? &search->finals : &search->tried;
    if (!hwpick__reserve(&list->items, &list->capacity, list->count + 1, sizeof evaluation))
        return HWPICK_ERR_NO_MEMORY;
    list->items[list->count++] = evaluation;
    return HWPICK_OK;
}

static hwpick_status read_search(struct search *search, const char *path)
{
    struct hwpick__buffer buffer = {0};
    hwpick_status status = text_file_read(path, HWPICK__A_JOURNAL, JOURNAL_MAX_BYTES, &buffer);
    path = text_file_name(path);
    struct hwpick__span text = {buffer.text, buffer.len};
    if (status == HWPICK_OK && journal_is_one(text))
        status = journal_scan(&search->journal, path, text, take_line, search);
    if (status == HWPICK_OK && !search->journal.hardware)
        status = HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                              "%s:1: this is not a journal that 'hwpick tune' wrote", path);
    hwpick__buffer_release(&buffer);
    return status;
}

static const char *cost_phrase(const struct search *search, double cost)
{
    if (isnan(cost))
        return "failed";
    if (search->journal.is_wall_time && cost >= 0 && cost < 1e18)
        return page_phrase(search->page, "%s", hwpick__duration_text(cost).text);
    return page_phrase(search->page, "%.6g", cost);
}

/* `best` is NAN until something has worked. */
static bool improves(const struct search *search, double cost, double best)
{
    return !isnan(cost) && (isnan(best) || (search->journal.maximizes ? cost > best : cost < best));
}

static struct axis cost_axis(const struct search *search)
{
    struct extent costs = EXTENT_EMPTY;
    for (size_t i = 0; i < search->tried.count; i++)
        if (!isnan(search->tried.items[i].cost))
            extent_add(&costs, search->tried.items[i].cost);
    if (costs.least > costs.most)
        return (struct axis){.high = 1};
    if (search->winner.config)
        extent_add(&costs, search->winner.cost);
    if (search->winner.config && !isnan(search->default_cost))
        extent_add(&costs, search->default_cost);
    const struct journal *journal = &search->journal;
    const char *title = journal->maximizes      ? "score (higher is better)"
                        : journal->is_wall_time ? "time"
                                                : "cost";
    struct axis axis = axis_of_values(title, costs, journal->is_wall_time ? "ns" : "",
                                      costs.least > 0 && costs.most > 4 * costs.least);
    axis.high += (axis.high - axis.low) * FAILURE_LANE / (HEIGHT - FAILURE_LANE);
    return axis;
}

/* Of a long search, evenly spread ones. */
static bool is_shown(const struct search *search, size_t index, size_t most)
{
    return index % ((search->tried.count + most - 1) / most) == 0;
}

static void draw_best_so_far(const struct search *search, const struct chart *chart)
{
    double best = NAN, drawn = NAN;
    page_printf(search->page, "<g class=\"best s0\">");
    chart_start_path(chart, "curve");
    for (size_t i = 0; i < search->tried.count; i++) {
        if (improves(search, search->tried.items[i].cost, best))
            best = search->tried.items[i].cost;
        bool is_step = best != drawn && is_shown(search, i, MOST_MARKS);
        if (isnan(best) || (!is_step && i + 1 < search->tried.count))
            continue;
        double x = chart_x(chart, (double)i + 1);
        if (!isnan(drawn))
            chart_add_to_path(chart, "L", x, chart_y(chart, drawn));
        chart_add_to_path(chart, isnan(drawn) ? "M" : "L", x, chart_y(chart, best));
        drawn = best;
    }
    chart_end_path(chart);
    page_printf(search->page, "</g>\n");
}

static const char *evaluation_text(const struct search *search, size_t index)
{
    const struct evaluation *evaluation = &search->tried.items[index];
    return page_phrase(search->page, "%zu: %.300s: %s%s%s", index + 1, evaluation->config,
                       cost_phrase(search, evaluation->cost), *evaluation->error ? ": " : "",
                       evaluation->error);
}

static size_t draw_evaluations(const struct search *search, const struct chart *chart)
{
    size_t shown = 0;
    for (size_t i = 0; i < search->tried.count; i++) {
        double cost = search->tried.items[i].cost, x = chart_x(chart, (double)i + 1);
        if (!is_shown(search, i, MOST_MARKS))
            continue;
        shown++;
        if (isnan(cost))
            chart_draw_marker(chart, "cross", "failure", x, FAILURE_LANE / 2.0,
                              evaluation_text(search, i));
        else
            chart_draw_marker(chart, "disc", "open s12", x, chart_y(chart, cost),
                              evaluation_text(search, i));
    }
    return shown;
}

static void draw_result(const struct search *search, const struct chart *chart)
{
    if (!search->winner.config)
        return;
    if (!isnan(search->default_cost)) {
        double y = chart_y(chart, search->default_cost);
        chart_draw_line(chart, (struct box){0, 100, y, y}, "limit");
    }
    for (size_t i = 0; i < search->tried.count; i++) {
        const struct evaluation *evaluation = &search->tried.items[i];
        if (!isnan(evaluation->cost) && strcmp(evaluation->config, search->winner.config) == 0) {
            chart_draw_marker(chart, "star", "winner marker s1", chart_x(chart, (double)i + 1),
                              chart_y(chart, evaluation->cost), evaluation_text(search, i));
            return;
        }
    }
}

static void add_key(const struct search *search)
{
    struct page *page = search->page;
    page_printf(page, "<p class=\"key\"><span>");
    page_marker_swatch(page, "disc", "open s12");
    page_printf(page, "evaluation</span><span>");
    page_marker_swatch(page, "cross", "failure");
    page_printf(page, "failure</span><span>");
    page_rule_swatch(page, "curve s0");
    page_printf(page, "best so far</span>");
    if (search->winner.config) {
        page_printf(page, "<span>");
        page_marker_swatch(page, "star", "marker s1");
        page_printf(page, "winner</span>");
    }
    if (search->winner.config && !isnan(search->default_cost)) {
        page_printf(page, "<span>");
        page_rule_swatch(page, "limit");
        page_printf(page, "default</span>");
    }
    page_printf(page, "</p>\n");
}

static void add_chart(const struct search *search)
{
    struct page *page = search->page;
    struct chart chart = {page, axis_of_counts("evaluation", search->tried.count),
                          cost_axis(search), HEIGHT, "tuning"};
    add_key(search);
    page_printf(page, "<div class=\"figures\">\n");
    chart_start(&chart, "Progress of the search",
                "The cost of each evaluation in turn, and the best so far");
    chart_draw_axes(&chart);
    draw_best_so_far(search, &chart);
    size_t shown = draw_evaluations(search, &chart);
    draw_result(search, &chart);
    chart_end(&chart);
    page_note_left_out(page, shown, search->tried.count, "evaluations, from the chart",
                       "The best so far counts them all.");
    page_printf(page, "</figure></div>\n");
}

static void add_table(const struct search *search, const struct evaluations *list, const char *noun)
{
    struct page *page = search->page;
    size_t shown = at_most(list->count, MOST_ROWS);
    if (!shown)
        return;
    page_start_table(page, page_count(page, list->count, noun),
                     "#number|configuration|#cost|error|");
    for (size_t i = 0; i < shown; i++)
        page_printf(page, "\n<tr><td class=\"n\">%zu<td>%s<td class=\"n\">%s<td>%s", i + 1,
                    list->items[i].config, cost_phrase(search, list->items[i].cost),
                    list->items[i].error);
    page_end_table(page, true);
    page_note_left_out(page, shown, list->count, "rows", "The journal has them all.");
}

static void add_summary(const struct search *search)
{
    struct page *page = search->page;
    struct evaluation best = {.cost = NAN};
    size_t failures = 0;
    for (size_t i = 0; i < search->tried.count; i++) {
        failures += isnan(search->tried.items[i].cost) != 0;
        if (improves(search, search->tried.items[i].cost, best.cost))
            best = search->tried.items[i];
    }
    page_printf(page, "<dl>");
    if (search->winner.config)
        page_printf(page, "<dt>winner<dd><b>%s</b><dt>cost<dd>%s%s", search->winner.config,
                    cost_phrase(search, search->winner.cost),
                    search->finals.count ? ", the median of its finals" : "");
    else if (best.config)
        page_printf(page,
                    "<dt>winner<dd>none yet: the search has not ended"
                    "<dt>best so far<dd><b>%s</b>: %s",
                    best.config, cost_phrase(search, best.cost));
    else
        page_printf(page, "<dt>winner<dd class=\"bad\">none: no configuration has worked");
    if (search->winner.config && search->tied)
        page_printf(page, "<dt>tied with<dd>%s", search->tied);
    if (search->winner.config && !isnan(search->default_cost))
        page_printf(page, "<dt>default<dd>%s", cost_phrase(search, search->default_cost));
    if (search->journal.is_unchecked)
        page_printf(page, "<dt>unchecked<dd>nothing compared the results");
    page_printf(page, "<dt>tried<dd>%s, %zu failed<dt>on<dd>%s</dl>\n",
                page_count(page, search->tried.count, "configuration"), failures,
                search->journal.hardware);
}

hwpick_status section_tuning(struct page *page, const char *journal_path)
{
    struct search search = {.page = page};
    hwpick_status status = read_search(&search, journal_path);
    if (status == HWPICK_OK) {
        page_start_section(page, "Tuning", page_file_name(text_file_name(journal_path)));
        add_summary(&search);
        if (search.tried.count)
            add_chart(&search);
        add_table(&search, &search.tried, "evaluation");
        add_table(&search, &search.finals, "repeated run");
        page_end_section(page);
    }
    free(search.tried.items);
    free(search.finals.items);
    journal_close(&search.journal);
    return status;
}
