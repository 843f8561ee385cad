/* Tables as spreadsheets save them. csv_number.h reads the numbers in them. */
#ifndef HWPICK_CLI_COMMON_CSV_H
#define HWPICK_CLI_COMMON_CSV_H

#include "base/alloc.h"
#include "base/buffer.h"

#define CSV_NO_COLUMN SIZE_MAX

enum {
    CSV_MAX_BYTES = 64 << 20,
    CSV_MAX_COLUMNS = 1024,
    CSV_MAX_ROWS = 2000000,
    CSV_MAX_CELLS = 16000000, /* Rows times the header's columns. */
    /* For csv_open(), which keeps no cells. */
    CSV_MAX_STREAM_BYTES = 500 << 20,
    CSV_MAX_STREAM_ROWS = 4000000
};

/* Cells are valid UTF-8, unquoted, with no spaces around them. */
struct csv_row {
    const char **cells;
    size_t cell_count; /* Up to the last that is not empty. */
    size_t line;
};

struct csv {
    const char *name; /* Of the file, for messages. */
    char delimiter;
    struct csv_row header;
    struct csv_row *rows; /* At least one. None is blank, or longer than the header. */
    size_t row_count;
    size_t row_capacity;
    struct hwpick__arena arena;

    struct hwpick__buffer text; /* After csv_open(). */
    const char *body;           /* What follows the header. */
    size_t body_line;
    size_t header_width; /* Counts empty cells at the end too. */
    bool is_claimed[CSV_MAX_COLUMNS];
};

/* Finds the delimiter and the header, which is the line with the most of the `expected` column
 * names (there need not be any), or else the first that looks like one. Passes over title rows,
 * blank rows, comments and repeats of the header. Release `csv` after any result. */
hwpick_status csv_read(struct csv *csv, const char *path, const char *const *expected,
                       size_t expected_count);
/* The same for what text_file_read() has already given. `name` is for messages, and is not copied.
 */
hwpick_status csv_parse(struct csv *csv, const char *name, const char *text,
                        const char *const *expected, size_t expected_count);
/* csv_read() for long files: it leaves `rows` empty, and csv_each_row() gives them. */
hwpick_status csv_open(struct csv *csv, const char *path, const char *const *expected,
                       size_t expected_count);
/* A row lasts only for its visit. It stops at the first failure, and may be called again. */
typedef hwpick_status csv_visit_fn(void *user, const struct csv_row *row);
hwpick_status csv_each_row(const struct csv *csv, csv_visit_fn *visit, void *user);
void csv_release(struct csv *csv);

/* Finds columns whose names are a user's, and so may resemble each other: by exact spelling, then
 * in any case, then as csv_find_column() does, which will pass these over. Gives CSV_NO_COLUMN
 * where there is none, and fails where there are two readings. */
hwpick_status csv_claim_columns(struct csv *csv, const char *const *names, size_t count,
                                size_t *out);

/* Compares only letters and digits, in any case, so "Time (ns)" is time_ns. Gives CSV_NO_COLUMN if
 * there is none, and fails if there are two. */
hwpick_status csv_find_column(const struct csv *csv, const char *name, size_t *out);
/* The same, and fails if there is none. */
hwpick_status csv_require_column(const struct csv *csv, const char *name, size_t *out);

/* "" where the row has no such cell. */
static inline const char *csv_cell(const struct csv_row *row, size_t column)
{
    return column < row->cell_count ? row->cells[column] : "";
}

/* Sets "FILE:LINE: cause". */
void csv_set_error(const struct csv *csv, size_t line, const char *format, ...)
    HWPICK__PRINTF(3, 4);
#define CSV_FAIL(csv, line, ...) (csv_set_error(csv, line, __VA_ARGS__), HWPICK_ERR_DAMAGED)

#endif
