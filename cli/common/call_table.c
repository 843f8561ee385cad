#include "common/call_table.h"

#include <string.h>

/* The first dimension is in the column "size" unless it has one of its own. */
static hwpick_status claim_size(struct call_table *table)
{
    struct csv *csv = &table->csv;
    size_t *own = &table->dim_columns[0];
    if (*own != CSV_NO_COLUMN && strcmp(table->dims->dims[0].name, "size") != 0)
        return HWPICK_OK;
    /* As with our other names, a second column like it is refused and not passed over. */
    if (*own != CSV_NO_COLUMN)
        csv->is_claimed[*own] = false;
    hwpick_status status = csv_find_column(csv, "size", own);
    if (*own != CSV_NO_COLUMN)
        csv->is_claimed[*own] = true;
    return status;
}

hwpick_status call_table_open(struct call_table *table, const char *const *own, size_t own_count)
{
    size_t dim_count = table->dims->count;
    const char *names[HWPICK_MAX_DIMS + MOST_OWN_COLUMNS + 1];
    for (size_t dim = 0; dim < dim_count; dim++)
        names[dim] = table->dims->dims[dim].name;
    memcpy(names + dim_count, own, own_count * sizeof *own);
    names[dim_count + own_count] = "size";
    table->numbers = (struct csv_numbers){.csv = &table->csv, .stated = table->decimal};

    hwpick_status status = csv_open(&table->csv, table->path, names, dim_count + own_count + 1);
    if (status == HWPICK_OK)
        status = csv_claim_columns(&table->csv, names, dim_count, table->dim_columns);
    if (status == HWPICK_OK && dim_count)
        status = claim_size(table);
    for (size_t dim = 0; status == HWPICK_OK && dim < dim_count; dim++)
        if (table->dim_columns[dim] == CSV_NO_COLUMN)
            status = csv_require_column(&table->csv, names[dim], &table->dim_columns[dim]);
    return status;
}

struct survey {
    struct call_table *table;
    const size_t *columns;
    size_t count;
};

static hwpick_status survey_row(void *user, const struct csv_row *row)
{
    const struct survey *survey = user;
    struct call_table *table = survey->table;
    for (size_t dim = 0; dim < table->dims->count; dim++) {
        hwpick_dim_kind kind = table->dims->dims[dim].kind;
        if (kind != HWPICK_DIM_CATEGORY)
            csv_numbers_note(&table->numbers, csv_cell(row, table->dim_columns[dim]),
                             kind == HWPICK_DIM_SIZE);
    }
    for (size_t i = 0; i < survey->count; i++)
        csv_numbers_note(&table->numbers, csv_cell(row, survey->columns[i]), false);
    table->row_count++;
    return HWPICK_OK;
}

hwpick_status call_table_survey(struct call_table *table, const size_t *columns, size_t count)
{
    return csv_each_row(&table->csv, survey_row, &(struct survey){table, columns, count});
}

static hwpick_status read_value(const struct call_table *table, const struct csv_row *row,
                                size_t index, uint64_t *out)
{
    const struct hwpick_dim *dim = &table->dims->dims[index];
    size_t column = table->dim_columns[index];
    if (dim->kind == HWPICK_DIM_SIZE)
        return csv_size(&table->numbers, row, column, out);
    if (dim->kind == HWPICK_DIM_REAL) {
        double real;
        hwpick_status status = csv_number(&table->numbers, row, column, &real);
        *out = hwpick_real(real);
        return status;
    }
    const char *text = csv_cell(row, column);
    if (!*text)
        return CSV_FAIL(&table->csv, row->line, "%s is empty", dim->name);
    return hwpick__dim_parse(dim, hwpick__span_of(text), out) == HWPICK_OK
               ? HWPICK_OK
               : CSV_FAIL(&table->csv, row->line, "%s", hwpick_last_error());
}

hwpick_status call_table_read(const struct call_table *table, const struct csv_row *row,
                              uint64_t *call)
{
    hwpick_status status = HWPICK_OK;
    for (size_t dim = 0; status == HWPICK_OK && dim < table->dims->count; dim++)
        status = read_value(table, row, dim, &call[dim]);
    return status;
}
