/* CSV files with a column for each dimension: lists of calls, and timings. */
#ifndef HWPICK_CLI_COMMON_CALL_TABLE_H
#define HWPICK_CLI_COMMON_CALL_TABLE_H

#include "common/call.h"
#include "common/csv_number.h"

#include <hwpick/calibrate.h>

/* Set the first three fields. */
struct call_table {
    const char *path;
    enum csv_decimal decimal;
    const struct hwpick__dims *dims;

    struct csv csv;
    struct csv_numbers numbers;
    size_t dim_columns[HWPICK_MAX_DIMS];
    size_t row_count;
};

enum { MOST_OWN_COLUMNS = 6 };

/* Finds the dimensions' columns. `own` names those that the caller will then look for, which the
 * dimensions' come before. Release `csv` after any result. */
hwpick_status call_table_open(struct call_table *table, const char *const *own, size_t own_count);
/* Counts the rows and settles the decimal mark, by the dimensions and these columns of numbers. */
hwpick_status call_table_survey(struct call_table *table, const size_t *columns, size_t count);
hwpick_status call_table_read(const struct call_table *table, const struct csv_row *row,
                              uint64_t *call);

/* call_list.c. Everything lives in the arena. */
struct call_list {
    uint64_t *calls; /* One after another, each of call_width() values. */
    bool *allowed;   /* For each call, an entry for each variant. NULL: all are. */
    size_t count;
};

/* With no `variants`, the column "among" is ignored like any other. */
hwpick_status call_list_read(struct call_table table, const struct variant_names *variants,
                             struct hwpick__arena *arena, struct call_list *out);

/* timing_list.c */
struct timing_list {
    struct hwpick_timing *timings; /* Release them with free(), after any result. */
    size_t count;
    size_t first_lines[HWPICK_MAX_VARIANTS]; /* Of each variant. 0: it has no row. */
    size_t row_counts[HWPICK_MAX_VARIANTS];
};

/* Adds to `variants` the names that it lacks, copied into the arena. */
hwpick_status timing_list_read(struct call_table table, struct variant_names *variants,
                               struct hwpick__arena *arena, struct timing_list *out);

#endif
