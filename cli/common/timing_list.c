/* A CSV of timings: a call, a variant and a time in each row. */
#include "common/call_table.h"

/* Past these, a time is a slip of the unit or a marker for "failed". */
#define LEAST_TIME_NS 1e-3
#define MOST_TIME_NS 1e15

static const char *const own_columns[MOST_OWN_COLUMNS] = {"time_ns", "time_us", "time_ms",
                                                          "time_s",  "variant", "setup_ns"};
/* Of the first of those. */
static const double units_ns[] = {1, 1e3, 1e6, 1e9};

struct timing_reader {
    struct call_table table;
    struct variant_names *variants;
    struct hwpick__arena *arena;
    size_t variant_column;
    size_t time_column;
    size_t setup_column;
    double unit_ns;
    struct timing_list *list;
};

static hwpick_status find_time_column(struct timing_reader *reader)
{
    const struct csv *csv = &reader->table.csv;
    for (size_t i = 0; i < HWPICK__COUNT(units_ns); i++) {
        hwpick_status status = csv_find_column(csv, own_columns[i], &reader->time_column);
        reader->unit_ns = units_ns[i];
        if (status != HWPICK_OK || reader->time_column != CSV_NO_COLUMN)
            return status;
    }
    hwpick_status status = csv_require_column(csv, own_columns[0], &reader->time_column);
    return HWPICK__FAIL(status, "%s; times may also be in 'time_us', 'time_ms' or 'time_s'",
                        hwpick_last_error());
}

static hwpick_status find_columns(struct timing_reader *reader)
{
    const struct csv *csv = &reader->table.csv;
    hwpick_status status = call_table_open(&reader->table, own_columns, MOST_OWN_COLUMNS);
    if (status == HWPICK_OK)
        status = csv_require_column(csv, "variant", &reader->variant_column);
    if (status == HWPICK_OK)
        status = find_time_column(reader);
    return status == HWPICK_OK ? csv_find_column(csv, "setup_ns", &reader->setup_column) : status;
}

static hwpick_status read_time(const struct timing_reader *reader, const struct csv_row *row,
                               size_t column, double *out_ns)
{
    const struct csv *csv = &reader->table.csv;
    bool is_setup = column == reader->setup_column;
    if (is_setup && !*csv_cell(row, column))
        return HWPICK_OK;
    hwpick_status status = csv_number(&reader->table.numbers, row, column, out_ns);
    *out_ns *= is_setup ? 1 : reader->unit_ns;
    if (status != HWPICK_OK ||
        (*out_ns >= (is_setup ? 0 : LEAST_TIME_NS) && *out_ns <= MOST_TIME_NS))
        return status;
    return CSV_FAIL(csv, row->line, "%s '%s' is out of range: it must be %s",
                    csv_cell(&csv->header, column), csv_cell(row, column),
                    is_setup ? "from 0 to 1e15 ns" : "positive, from 0.001 to 1e15 ns");
}

static hwpick_status read_variant(const struct timing_reader *reader, const struct csv_row *row,
                                  uint64_t *out)
{
    struct hwpick__span name = hwpick__span_of(csv_cell(row, reader->variant_column));
    unsigned variant;
    hwpick_status status = variant_names_take(reader->variants, reader->arena, name, &variant);
    if (status == HWPICK_ERR_INVALID)
        return CSV_FAIL(&reader->table.csv, row->line, "%s", hwpick_last_error());
    if (status == HWPICK_OK && !reader->list->row_counts[variant]++)
        reader->list->first_lines[variant] = row->line;
    *out = variant;
    return status;
}

static hwpick_status read_timing(void *user, const struct csv_row *row)
{
    const struct timing_reader *reader = user;
    struct hwpick_timing *timing = &reader->list->timings[reader->list->count++];
    hwpick_status status = call_table_read(&reader->table, row, timing->sizes);
    if (status == HWPICK_OK)
        status = read_variant(reader, row, &timing->variant);
    if (status == HWPICK_OK)
        status = read_time(reader, row, reader->time_column, &timing->time_ns);
    return status == HWPICK_OK ? read_time(reader, row, reader->setup_column, &timing->setup_ns)
                               : status;
}

static hwpick_status read_timings(struct timing_reader *reader)
{
    hwpick_status status = find_columns(reader);
    const size_t times[] = {reader->time_column, reader->setup_column};
    if (status == HWPICK_OK)
        status = call_table_survey(&reader->table, times, HWPICK__COUNT(times));
    if (status != HWPICK_OK)
        return status;
    reader->list->timings = hwpick__alloc(reader->table.row_count, sizeof *reader->list->timings);
    return reader->list->timings ? csv_each_row(&reader->table.csv, read_timing, reader)
                                 : HWPICK_ERR_NO_MEMORY;
}

hwpick_status timing_list_read(struct call_table table, struct variant_names *variants,
                               struct hwpick__arena *arena, struct timing_list *out)
{
    *out = (struct timing_list){0};
    struct timing_reader reader = {
        .table = table, .variants = variants, .arena = arena, .list = out};
    hwpick_status status = read_timings(&reader);
    csv_release(&reader.table.csv);
    return status;
}
