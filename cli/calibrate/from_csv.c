/* hwpick calibrate --from: timings taken by other means. */
#include "calibrate.h"
#include "common/csv_number.h"
#include "common/message.h"

/* Past these, a time is a slip of the unit or a marker for "failed". */
#define LEAST_TIME_NS 1e-3
#define MOST_TIME_NS 1e15

static const struct {
    const char *column;
    double ns;
} time_units[] = {{"time_ns", 1}, {"time_us", 1e3}, {"time_ms", 1e6}, {"time_s", 1e9}};

struct import {
    struct declaration declaration;
    struct csv csv;
    struct csv_numbers numbers;
    size_t dim_columns[HWPICK_MAX_DIMS];
    size_t variant_column;
    size_t time_column;
    size_t setup_column;
    double unit_ns;
    struct hwpick_timing *timings; /* One for each row. */
};

static hwpick_status read_file(struct import *import, const char *path)
{
    const char *expected[HWPICK_MAX_DIMS + HWPICK__COUNT(time_units) + 2] = {"size", "variant"};
    size_t count = 2;
    for (size_t i = 0; i < HWPICK__COUNT(time_units); i++)
        expected[count++] = time_units[i].column;
    for (size_t dim = 0; dim < import->declaration.dim_count; dim++)
        expected[count++] = import->declaration.dims[dim];
    return csv_read(&import->csv, path, expected, count);
}

static hwpick_status find_time_column(struct import *import)
{
    for (size_t i = 0; i < HWPICK__COUNT(time_units); i++) {
        hwpick_status status =
            csv_find_column(&import->csv, time_units[i].column, &import->time_column);
        import->unit_ns = time_units[i].ns;
        if (status != HWPICK_OK || import->time_column != CSV_NO_COLUMN)
            return status;
    }
    return csv_require_column(&import->csv, time_units[0].column, &import->time_column);
}

/* The first dimension is in the column "size" unless it has one of its own. */
static hwpick_status find_dim_column(struct import *import, size_t dim)
{
    const char *name = import->declaration.dims[dim];
    size_t *column = &import->dim_columns[dim];
    hwpick_status status = csv_find_column(&import->csv, name, column);
    if (status == HWPICK_OK && *column == CSV_NO_COLUMN && dim == 0)
        status = csv_find_column(&import->csv, "size", column);
    if (status == HWPICK_OK && *column == CSV_NO_COLUMN)
        status = csv_require_column(&import->csv, name, column);
    return status;
}

static hwpick_status find_columns(struct import *import)
{
    hwpick_status status = HWPICK_OK;
    for (size_t dim = 0; status == HWPICK_OK && dim < import->declaration.dim_count; dim++)
        status = find_dim_column(import, dim);
    if (status == HWPICK_OK)
        status = csv_require_column(&import->csv, "variant", &import->variant_column);
    if (status == HWPICK_OK)
        status = find_time_column(import);
    return status == HWPICK_OK ? csv_find_column(&import->csv, "setup_ns", &import->setup_column)
                               : status;
}

static hwpick_status read_time(const struct import *import, const struct csv_row *row,
                               size_t column, double *out_ns)
{
    bool is_setup = column == import->setup_column;
    if (is_setup && !*csv_cell(row, column))
        return HWPICK_OK;
    hwpick_status status = csv_number(&import->numbers, row, column, out_ns);
    *out_ns *= is_setup ? 1 : import->unit_ns;
    if (status != HWPICK_OK ||
        (*out_ns >= (is_setup ? 0 : LEAST_TIME_NS) && *out_ns <= MOST_TIME_NS))
        return status;
    return CSV_FAIL(&import->csv, row->line, "%s '%s' is out of range: it must be %s",
                    csv_cell(&import->csv.header, column), csv_cell(row, column),
                    is_setup ? "from 0 to 1e15 ns" : "positive, from 0.001 to 1e15 ns");
}

static hwpick_status read_row(struct import *import, const struct csv_row *row,
                              struct hwpick_timing *timing)
{
    hwpick_status status = HWPICK_OK;
    for (size_t dim = 0; status == HWPICK_OK && dim < import->declaration.dim_count; dim++)
        status = csv_size(&import->numbers, row, import->dim_columns[dim], &timing->sizes[dim]);
    size_t variant = 0;
    if (status == HWPICK_OK &&
        declaration_variant(&import->declaration, csv_cell(row, import->variant_column),
                            &variant) != HWPICK_OK)
        return CSV_FAIL(&import->csv, row->line, "%s", hwpick_last_error());
    timing->variant = variant;
    if (status == HWPICK_OK)
        status = read_time(import, row, import->time_column, &timing->time_ns);
    return status == HWPICK_OK ? read_time(import, row, import->setup_column, &timing->setup_ns)
                               : status;
}

static hwpick_status read_rows(struct import *import, enum csv_decimal decimal)
{
    import->numbers = (struct csv_numbers){.csv = &import->csv, .stated = decimal};
    for (size_t dim = 0; dim < import->declaration.dim_count; dim++)
        csv_numbers_survey(&import->numbers, import->dim_columns[dim], true);
    csv_numbers_survey(&import->numbers, import->time_column, false);
    csv_numbers_survey(&import->numbers, import->setup_column, false);

    import->timings = hwpick__alloc(import->csv.row_count, sizeof *import->timings);
    hwpick_status status = import->timings ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < import->csv.row_count; i++)
        status = read_row(import, &import->csv.rows[i], &import->timings[i]);
    return status;
}

/* A misspelt name makes a variant of its own, with one row where the others have several. */
static void warn_of_lone_rows(const struct import *import)
{
    size_t variant_count = import->declaration.params.variant_count;
    size_t rows[HWPICK_MAX_VARIANTS] = {0};
    for (size_t i = 0; i < import->csv.row_count; i++)
        rows[import->timings[i].variant]++;
    for (size_t i = 0; import->csv.row_count >= 2 * variant_count && i < import->csv.row_count; i++)
        if (rows[import->timings[i].variant] == 1)
            report_warning("%s:%zu: this is the only row of the variant '%s'; is it misspelt?",
                           import->csv.name, import->csv.rows[i].line,
                           csv_cell(&import->csv.rows[i], import->variant_column));
}

static hwpick_status read_timings(struct import *import, const struct calibrate_settings *settings)
{
    hwpick_status status = declaration_start(&import->declaration, settings);
    if (status == HWPICK_OK)
        status = read_file(import, settings->from);
    if (status == HWPICK_OK)
        status = find_columns(import);
    if (status == HWPICK_OK)
        status = read_rows(import, (enum csv_decimal)settings->decimal);
    if (status != HWPICK_OK)
        return status;
    warn_of_lone_rows(import);
    return declaration_finish(&import->declaration, settings);
}

int calibrate_from_csv(const struct calibrate_settings *settings)
{
    struct import import = {0};
    struct job job = {
        .settings = settings, .app = settings->app, .params = &import.declaration.params};
    hwpick_status status = read_timings(&import, settings);
    if (status == HWPICK_OK)
        status = job_open(&job);
    if (status == HWPICK_OK) {
        status =
            hwpick_op_import(job.op, import.timings, import.csv.row_count, sizeof *import.timings);
        if (status != HWPICK_OK)
            hwpick__set_error("%s: %s", import.csv.name, hwpick_last_error());
    }
    int exit_status = status == HWPICK_OK ? job_finish(&job) : report_status(status);
    job_close(&job);
    free(import.timings);
    csv_release(&import.csv);
    hwpick__arena_release(&import.declaration.arena);
    return exit_status;
}
