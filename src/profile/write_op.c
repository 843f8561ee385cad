#include "profile/write_op.h"

#include "profile/declaration.h"

#include <stdio.h>

/* Up to this many numbers, timings are read at every start, from `at` lines that are plain to a
 * person. That takes about 0.1 ms. */
enum { MOST_PLAIN_NUMBERS = 8192 };

/* If the text since `start` is bulky, puts its length before it and after it. */
static void write_bulk_hints(struct hwpick__buffer *text, size_t start, const char *indent,
                             const char *hint)
{
    size_t bytes = text->len - start;
    if (bytes <= HWPICK__BULKY_BYTES)
        return;
    char line[64];
    snprintf(line, sizeof line, "%s%s %zu\n", indent, hint, bytes);
    hwpick__write_insert(text, start, hwpick__span_of(line));
    hwpick__buffer_printf(text, "%s" HWPICK__HINT_END " %zu\n", indent, bytes);
}

static void write_call_values(struct hwpick__buffer *text, const char *lead, const uint64_t *call,
                              size_t rank)
{
    hwpick__buffer_puts(text, lead);
    for (size_t axis = 0; axis < rank; axis++)
        hwpick__write_number(text, ' ', call[axis]);
}

static void end_timing_line(struct hwpick__pen *pen, const uint64_t *call, size_t rank)
{
    hwpick__pen_end_line(pen, pen->extra_count ? hwpick__place_of_call(call, rank) : 0);
}

static void write_at_lines(const struct hwpick__series *series, size_t rank,
                           struct hwpick__pen *pen)
{
    struct hwpick__buffer *text = pen->out->text;
    struct hwpick__point point = {0};
    for (struct hwpick__packed rest = series->points; hwpick__packed_take(&rest, &point);) {
        write_call_values(text, "  at", point.dims, rank);
        hwpick__write_number(text, ' ', point.time_ps);
        hwpick__write_number(text, ' ', point.spread_permille);
        hwpick__write_number(text, ' ', point.samples);
        if (series->is_live) {
            hwpick__write_number(text, ' ', point.calls);
            hwpick__write_number(text, ' ', point.marks);
        }
        end_timing_line(pen, point.dims, rank);
    }
}

static void write_run(const struct hwpick__run *run, struct hwpick__pen *pen)
{
    const struct hwpick__live_tally *tally = &run->tally;
    const uint64_t numbers[] = {run->id,       tally->calls,   tally->timed_calls,
                                tally->trials, tally->time_ns, tally->rules_time_ns,
                                tally->lost_ns};
    write_call_values(pen->out->text, "  run", numbers, HWPICK__COUNT(numbers));
    hwpick__pen_end_line(pen, pen->extra_count ? hwpick__line_place("run", NULL, run->id) : 0);
}

/* `column` is 0 for a series that has its own lines. */
static void write_series(const struct hwpick__series *series, size_t rank, uint64_t column,
                         struct hwpick__output *out)
{
    struct hwpick__pen pen = hwpick__pen_open(out, series->extras);
    struct hwpick__series_line line = {*series, column, column ? series->points.count : 0,
                                       column ? series->points.digest : 0};
    if (!column)
        line.series.summary = (struct hwpick__summary){0};
    hwpick__record_write(series->is_live      ? &hwpick__live_record
                         : series->is_verdict ? &hwpick__verdict_record
                                              : &hwpick__series_record,
                         &line, 1, 0, &pen);
    for (size_t i = 0; i < series->condition_count; i++)
        hwpick__record_write(&hwpick__fact_record, &series->conditions[i], 2, 0, &pen);
    for (unsigned bit = 0; hwpick__mark_name(bit); bit++) {
        if (series->marks >> bit & 1) {
            hwpick__buffer_printf(out->text, "  mark %s", hwpick__mark_name(bit));
            hwpick__pen_end_line(&pen, hwpick__line_place("mark", NULL, bit));
        }
    }
    for (size_t i = 0; i < series->run_count; i++)
        write_run(&series->runs[i], &pen);
    if (!column)
        write_at_lines(series, rank, &pen);
    hwpick__pen_close(&pen);
}

static void write_ranking(struct hwpick__buffer *text, const uint8_t *ranks, size_t count)
{
    char digits[2 * HWPICK_MAX_VARIANTS + 1] = {' ', '-'};
    for (size_t i = 0; i < count; i++) {
        digits[2 * i + 1] = "0123456789abcdef"[ranks[i] / 16];
        digits[2 * i + 2] = "0123456789abcdef"[ranks[i] % 16];
    }
    hwpick__buffer_add(text, digits, count ? 2 * count + 1 : 2);
}

static void write_fork(const struct hwpick__tree *tree, const struct hwpick__fork *fork,
                       struct hwpick__buffer *text)
{
    hwpick__buffer_puts(text, "  ");
    hwpick__buffer_puts(text, hwpick__fork_keywords[fork->kind]);
    if (fork->kind == HWPICK__FORK_LEAF) {
        write_ranking(text, tree->ranks + fork->otherwise, fork->rank_count);
        return;
    }
    hwpick__write_number(text, ' ', fork->dim);
    if (fork->kind > HWPICK__FORK_ALIGNED)
        hwpick__write_number(text, ' ', fork->other);
    hwpick__write_number(text, ' ', fork->limit);
}

static void write_stored_tree(const struct hwpick__stored_tree *stored, struct hwpick__output *out)
{
    const struct hwpick__tree *tree = &stored->tree;
    struct hwpick__pen pen = hwpick__pen_open(out, stored->extras);
    struct hwpick__tree_line line = {(tree->fork_count + 1) / 2, tree->rank_count,
                                     stored->expected_calls, stored->updated_us};
    hwpick__record_write(&hwpick__tree_record, &line, 1, 0, &pen);
    for (size_t i = 0; i < stored->root_count; i++)
        hwpick__record_write(&hwpick__root_record, &stored->roots[i], 2, 0, &pen);
    size_t start = out->text->len;
    hwpick__buffer_puts(out->text, "  order");
    write_ranking(out->text, tree->ranks, tree->order_count);
    hwpick__pen_end_line(&pen, hwpick__line_place("order", NULL, 0));
    for (size_t i = 0; i < tree->fork_count; i++) {
        write_fork(tree, &tree->forks[i], out->text);
        hwpick__pen_end_line(&pen, pen.extra_count ? hwpick__line_place("fork", NULL, i) : 0);
    }
    write_bulk_hints(out->text, start, "  ", HWPICK__FORKS_HINT);
    hwpick__pen_close(&pen);
}

/* Shared lines */

struct column_cursor {
    struct hwpick__point point;
    struct hwpick__packed rest;
    uint64_t number;
};

/* The cursors that have a point, as a heap with the next cell to write on top. */
struct call_table {
    struct column_cursor *cursors;
    struct column_cursor **heap;
    size_t count, rank;
};

static bool is_earlier_cell(const struct call_table *table, size_t a, size_t b)
{
    const struct column_cursor *x = table->heap[a];
    const struct column_cursor *y = table->heap[b];
    int order = hwpick__compare_calls(x->point.dims, y->point.dims, table->rank);
    return order ? order < 0 : x->number < y->number;
}

static void sink_cursor(struct call_table *table, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < table->count; at = child) {
        child += child + 1 < table->count && is_earlier_cell(table, child + 1, child);
        if (!is_earlier_cell(table, child, at))
            return;
        struct column_cursor *sinking = table->heap[at];
        table->heap[at] = table->heap[child];
        table->heap[child] = sinking;
    }
}

static void write_top_cell(struct call_table *table, struct hwpick__buffer *text)
{
    struct column_cursor *top = table->heap[0];
    hwpick__write_number(text, ' ', top->number);
    hwpick__write_number(text, ':', top->point.time_ps);
    if (top->point.spread_permille || top->point.samples != 1) {
        hwpick__write_number(text, '/', top->point.spread_permille);
        hwpick__write_number(text, '/', top->point.samples);
    }
    if (!hwpick__packed_take(&top->rest, &top->point))
        table->heap[0] = table->heap[--table->count];
    sink_cursor(table, 0);
}

static void write_call_lines(struct call_table *table, struct hwpick__pen *pen)
{
    struct hwpick__buffer *text = pen->out->text;
    size_t start = text->len;
    for (size_t at = table->count / 2; at-- > 0;)
        sink_cursor(table, at);
    while (table->count) {
        struct hwpick__point first = table->heap[0]->point;
        write_call_values(text, " call", first.dims, table->rank);
        while (table->count &&
               hwpick__compare_calls(table->heap[0]->point.dims, first.dims, table->rank) == 0)
            write_top_cell(table, text);
        end_timing_line(pen, first.dims, table->rank);
    }
    write_bulk_hints(text, start, " ", HWPICK__CALLS_HINT);
}

static bool has_extra_on_call(const struct hwpick__series *series, size_t rank,
                              const struct hwpick__pen *pen)
{
    struct hwpick__point point = {0};
    for (struct hwpick__packed rest = series->points;
         pen->extra_count && hwpick__packed_take(&rest, &point);)
        if (hwpick__pen_has_extra(pen, hwpick__place_of_call(point.dims, rank)))
            return true;
    return false;
}

/* An unknown field stays on the kind of line that it came on. Live points are never left to be
 * fetched, since other processes soon replace them. */
static bool can_share_lines(const struct hwpick__series *series, size_t rank,
                            struct hwpick__output *out)
{
    struct hwpick__pen pen = hwpick__pen_open(out, series->extras);
    bool can = series->points.count && !series->is_live && !has_extra_on_call(series, rank, &pen);
    hwpick__pen_close(&pen);
    return can;
}

/* How many series go in `call` lines: none, or all that can. */
static size_t count_columns(const struct hwpick__entry *entry, size_t rank, struct hwpick__pen *pen)
{
    size_t count = 0;
    uint64_t numbers = 0;
    bool wanted = false;
    for (const struct hwpick__series *series = entry->series; series; series = series->next) {
        if (!can_share_lines(series, rank, pen->out))
            continue;
        count++;
        numbers += (uint64_t)series->points.count * (rank + 3);
        wanted = wanted || numbers > MOST_PLAIN_NUMBERS || has_extra_on_call(series, rank, pen);
    }
    return wanted ? count : 0;
}

/* Returns its number. */
static uint64_t add_table_column(struct call_table *table, const struct hwpick__series *series)
{
    struct column_cursor *cursor = &table->cursors[table->count];
    table->heap[table->count++] = cursor;
    cursor->rest = series->points;
    hwpick__packed_take(&cursor->rest, &cursor->point);
    return cursor->number = table->count;
}

void hwpick__write_op(const struct hwpick__entry *entry, struct hwpick__pen *pen)
{
    const struct hwpick_op_params *declaration = &entry->declaration;
    hwpick__record_write(&hwpick__op_record, entry, 0, 0, pen);
    for (size_t i = 0; i < declaration->variant_count; i++)
        hwpick__record_write(&hwpick__variant_record, &declaration->variants[i], 1, 0, pen);
    for (size_t i = 0; i < declaration->switch_count; i++)
        hwpick__record_write(&hwpick__switch_record, &declaration->switches[i], 1, 0, pen);

    struct call_table table = {.rank = hwpick__declaration_dim_count(declaration)};
    size_t column_count = count_columns(entry, table.rank, pen);
    table.cursors = column_count ? hwpick__alloc(column_count, sizeof *table.cursors) : NULL;
    table.heap = table.cursors ? hwpick__alloc(column_count, sizeof(void *)) : NULL;
    pen->out->text->failed |= column_count && !table.heap;
    for (const struct hwpick__series *series = entry->series; series; series = series->next) {
        bool shares = table.heap && table.count < column_count &&
                      can_share_lines(series, table.rank, pen->out);
        write_series(series, table.rank, shares ? add_table_column(&table, series) : 0, pen->out);
    }
    for (const struct hwpick__stored_tree *stored = entry->trees; stored; stored = stored->next)
        write_stored_tree(stored, pen->out);
    write_call_lines(&table, pen);
    free(table.cursors);
    free(table.heap);
}
