/* --warm: other devices' results, from journals or tables. */
#include "common/csv_number.h"
#include "common/message.h"
#include "common/text_file.h"
#include "journal.h"

#include <math.h>
#include <string.h>

struct source {
    struct tune *tune;
    const char *path;
    unsigned index;
    size_t usable_count;
};

static hwpick_status add_result(struct source *source, const char *const *values, double cost)
{
    hwpick_status status = hwpick_tuner_warm(source->tune->tuner, source->index, values,
                                             tune_signed(source->tune, cost));
    source->usable_count += status == HWPICK_OK && isfinite(cost);
    return status;
}

/* Another device may have been given other values. */
static hwpick_status unless_unknown(hwpick_status status)
{
    return status == HWPICK_ERR_NOT_FOUND ? HWPICK_OK : status;
}

static hwpick_status read_journal(struct source *source, struct hwpick__span text)
{
    struct journal journal = {0};
    hwpick_status status = journal_parse(&journal, source->tune, source->path, text);
    for (size_t i = 0; status == HWPICK_OK && i < journal.count; i++)
        status =
            unless_unknown(add_result(source, journal.entries[i].values, journal.entries[i].cost));
    journal_close(&journal);
    return status;
}

/* The one named for a cost, or else the only one that is no parameter. */
static hwpick_status find_cost_column(const struct csv *csv, const size_t *columns, size_t width,
                                      size_t *out)
{
    size_t spare_count = 0;
    for (size_t column = 0; column < csv->header.cell_count; column++) {
        size_t i = 0;
        while (i < width && columns[i] != column)
            i++;
        if (i < width)
            continue;
        *out = column;
        spare_count++;
        if (is_cost_column(csv->header.cells[column]))
            return HWPICK_OK;
    }
    return spare_count == 1 ? HWPICK_OK
                            : CSV_FAIL(csv, csv->header.line, "no column is named cost or time");
}

/* pandas writes 64 as "64.0" in any column that has a gap. */
static const char *as_whole_number(struct hwpick__arena *arena, const char *cell)
{
    const char *point = cell + strspn(cell, "-0123456789");
    bool is_whole = point > cell && strcmp(point, ".0") == 0;
    const char *whole =
        is_whole ? hwpick__arena_strndup(arena, cell, (size_t)(point - cell)) : NULL;
    return whole ? whole : cell;
}

static hwpick_status add_row(struct source *source, struct csv *csv, const char **values,
                             double cost)
{
    hwpick_status status = add_result(source, values, cost);
    if (status != HWPICK_ERR_NOT_FOUND)
        return status;
    for (size_t i = 0; i < source->tune->width; i++)
        values[i] = as_whole_number(&csv->arena, values[i]);
    return csv->arena.failed ? HWPICK_ERR_NO_MEMORY
                             : unless_unknown(add_result(source, values, cost));
}

static hwpick_status read_rows(struct source *source, struct csv *csv)
{
    const struct tune *tune = source->tune;
    size_t columns[HWPICK_MAX_TUNABLES] = {0};
    size_t cost_column = CSV_NO_COLUMN;
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < tune->width; i++)
        status = csv_require_column(csv, tune->names[i], &columns[i]);
    if (status == HWPICK_OK)
        status = find_cost_column(csv, columns, tune->width, &cost_column);
    struct csv_numbers numbers = {.csv = csv, .stated = tune->settings->decimal};
    csv_numbers_survey(&numbers, cost_column, false);
    for (size_t row = 0; status == HWPICK_OK && row < csv->row_count; row++) {
        const char *values[HWPICK_MAX_TUNABLES];
        for (size_t i = 0; i < tune->width; i++)
            values[i] = csv_cell(&csv->rows[row], columns[i]);
        /* Other tuners write a word for a failure: "nan", "RuntimeFailedConfig". */
        const char *cell = csv_cell(&csv->rows[row], cost_column);
        double cost = NAN;
        if (*cell && !hwpick__is_letter(*cell))
            status = csv_number(&numbers, &csv->rows[row], cost_column, &cost);
        if (status == HWPICK_OK)
            status = add_row(source, csv, values, cost);
    }
    return status;
}

static hwpick_status read_table(struct source *source, const char *text)
{
    struct csv csv = {0};
    hwpick_status status =
        csv_parse(&csv, source->path, text, source->tune->names, source->tune->width);
    if (status == HWPICK_OK)
        status = read_rows(source, &csv);
    csv_release(&csv);
    return status;
}

static hwpick_status read_source(struct source *source, const char *path)
{
    struct hwpick__buffer file = {0};
    hwpick_status status =
        text_file_read(path, "a CSV table or " HWPICK__A_JOURNAL, JOURNAL_MAX_BYTES, &file);
    struct hwpick__span text = {file.text, file.len};
    if (status == HWPICK_OK)
        status = journal_is_one(text) ? read_journal(source, text) : read_table(source, file.text);
    hwpick__buffer_release(&file);
    return status;
}

hwpick_status warm_start(struct tune *tune)
{
    hwpick_status status = HWPICK_OK;
    for (unsigned i = 0; status == HWPICK_OK && i < tune->settings->warm.count; i++) {
        const char *path = tune->settings->warm.items[i];
        struct source source = {tune, text_file_name(path), i, 0};
        status = read_source(&source, path);
        if (status == HWPICK_OK && !source.usable_count)
            report_warning("%s has no result for these parameters' values", source.path);
    }
    return status;
}
