/* Numbers in a CSV, with a decimal point or comma and perhaps thousands separators. "1,234" and
 * "1.234" each have two readings: the file's other numbers decide, or it is refused. */
#ifndef HWPICK_CLI_COMMON_CSV_NUMBER_H
#define HWPICK_CLI_COMMON_CSV_NUMBER_H

#include "common/csv.h"

/* The values of a command's --decimal option, which messages here refer to. */
#define CSV_DECIMAL_CHOICES "auto|point|comma"
enum csv_decimal { CSV_DECIMAL_AUTO, CSV_DECIMAL_POINT, CSV_DECIMAL_COMMA };

/* Set the first two fields, survey every numeric column, then read. */
struct csv_numbers {
    const struct csv *csv;
    enum csv_decimal stated;

    bool saw_point; /* A number that makes sense only with a decimal point. */
    bool saw_comma;
    bool saw_bare; /* A number with no mark, in a column that may hold fractions. */
};

/* Ignores CSV_NO_COLUMN. */
void csv_numbers_survey(struct csv_numbers *numbers, size_t column, bool whole);
/* The same for one cell. */
void csv_numbers_note(struct csv_numbers *numbers, const char *text, bool whole);

/* Finite. */
hwpick_status csv_number(const struct csv_numbers *numbers, const struct csv_row *row,
                         size_t column, double *out);
/* Whole and not negative. Also takes suffixes: "64Ki". */
hwpick_status csv_size(const struct csv_numbers *numbers, const struct csv_row *row, size_t column,
                       uint64_t *out);

#endif
