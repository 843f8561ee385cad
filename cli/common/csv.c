#include "common/csv.h"

#include "base/text.h"
#include "common/text_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TITLE_LINES = 200 };

static const char too_many_columns[] = "there are more columns than the limit of 1024";

/* libcsv would replace only the scanner, and gives neither lines nor a way to try a delimiter. */
struct scanner {
    const char *at; /* The text ends with a NUL. */
    size_t line;
    char delimiter;
    bool one_line; /* While the header is sought, a title's stray quote must not swallow it. */
};

struct cell {
    struct hwpick__span text;
    bool quoted; /* Its own quotes are still doubled. */
};

struct record {
    struct cell cells[CSV_MAX_COLUMNS];
    size_t width;  /* Counts empty cells at the end too, so it may exceed the array. */
    size_t filled; /* Up to the last cell that is not empty. */
    size_t line;
};

void csv_set_error(const struct csv *csv, size_t line, const char *format, ...)
{
    char cause[HWPICK__MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    hwpick__set_error("%s:%zu: %s", csv->name, line, cause);
}

/* A word processor curls the quotes that someone typed around a value. */
static struct hwpick__span trim_cell(struct hwpick__span text)
{
    static const char opening[] = "\xe2\x80\x9c", closing[] = "\xe2\x80\x9d";
    enum { QUOTE_BYTES = sizeof opening - 1 };
    struct hwpick__span inside = text = hwpick__span_trim(text);
    if (!hwpick__span_skip(&inside, opening) || inside.len < QUOTE_BYTES)
        return text;
    inside.len -= QUOTE_BYTES;
    return memcmp(inside.at + inside.len, closing, QUOTE_BYTES) == 0 ? hwpick__span_trim(inside)
                                                                     : text;
}

static void skip_spaces(struct scanner *scanner)
{
    while (*scanner->at == ' ' || (*scanner->at == '\t' && scanner->delimiter != '\t'))
        scanner->at++;
}

static bool at_cell_end(const struct scanner *scanner)
{
    return !*scanner->at || *scanner->at == '\n' || *scanner->at == scanner->delimiter;
}

/* The scanning functions return what is wrong, or NULL. */
static const char *scan_cell(struct scanner *scanner, struct cell *cell)
{
    skip_spaces(scanner);
    cell->quoted = *scanner->at == '"';
    const char *start = scanner->at += cell->quoted;
    while (cell->quoted ? scanner->at[0] != '"' || scanner->at[1] == '"' : !at_cell_end(scanner)) {
        if (!*scanner->at || (*scanner->at == '\n' && scanner->one_line))
            return "a quote is never closed";
        scanner->line += *scanner->at == '\n';
        scanner->at += cell->quoted && *scanner->at == '"' ? 2 : 1;
    }
    cell->text = trim_cell((struct hwpick__span){start, (size_t)(scanner->at - start)});
    scanner->at += cell->quoted;
    skip_spaces(scanner);
    return at_cell_end(scanner) ? NULL : "there is text after a closing quote";
}

static void skip_line(struct scanner *scanner)
{
    scanner->at += strcspn(scanner->at, "\n");
    scanner->at += *scanner->at == '\n';
    scanner->line++;
}

/* "#N/A" in the first column is a value, and must be refused rather than dropped. */
static bool is_comment(const char *line, char delimiter)
{
    const char stops[] = {delimiter, '\n', '\0'};
    return strncmp(line, "```", 3) == 0 ||
           (line[0] == '#' && (line[1] == ' ' || line[strcspn(line, stops)] != delimiter));
}

static const char *scan_record(struct scanner *scanner, struct record *record)
{
    record->width = record->filled = 0;
    record->line = scanner->line;
    for (bool more = !is_comment(scanner->at, scanner->delimiter); more;) {
        struct cell cell;
        const char *fault = scan_cell(scanner, &cell);
        if (fault)
            return fault;
        if (record->width < CSV_MAX_COLUMNS)
            record->cells[record->width] = cell;
        else if (cell.text.len)
            return too_many_columns;
        record->width++;
        record->filled = cell.text.len ? record->width : record->filled;
        more = *scanner->at == scanner->delimiter;
        scanner->at += more;
    }
    skip_line(scanner);
    return NULL;
}

/* The next byte that counts in a column's name, or 0. */
static char next_name_byte(struct hwpick__span *name)
{
    while (name->len) {
        /* The micro sign and the Greek mu, so that a unit may be spelt either way. */
        if (hwpick__span_skip(name, "\xc2\xb5") || hwpick__span_skip(name, "\xce\xbc"))
            return 'u';
        char c = *name->at++;
        name->len--;
        if (hwpick__is_letter(c) || hwpick__is_digit(c) || (unsigned char)c >= 0x80)
            return hwpick__lower(c);
    }
    return 0;
}

static bool names_match(struct hwpick__span a, const char *name)
{
    for (struct hwpick__span b = hwpick__span_of(name);;) {
        char c = next_name_byte(&a);
        if (c != next_name_byte(&b))
            return false;
        if (!c)
            return true;
    }
}

struct header_search {
    const char *const *expected;
    size_t expected_count;
    struct record *record;
    struct scanner best;
    size_t best_score;
};

/* Expected names count most, then a next row of the same width, then cells that are words. */
static size_t header_score(const struct header_search *search, struct scanner scanner)
{
    struct record *record = search->record;
    scanner.one_line = true;
    /* Too wide a line may still be the header, and is then refused as that. */
    const char *fault = scan_record(&scanner, record);
    if ((fault && fault != too_many_columns) || !record->filled)
        return 0;
    size_t expected = 0;
    size_t words = 0;
    for (const struct cell *cell = record->cells; cell < record->cells + record->filled; cell++) {
        words += cell->text.len && !strchr("0123456789+-.", cell->text.at[0]);
        for (size_t i = 0; i < search->expected_count; i++)
            expected += names_match(cell->text, search->expected[i]);
    }
    /* With the wrong delimiter every line has one cell, and that is no fit. */
    struct hwpick__span first = record->cells[0].text;
    bool is_unsplit =
        record->width == 1 && !record->cells[0].quoted && strcspn(first.at, ",;\t\n") < first.len;
    size_t width = record->width, filled = record->filled;
    bool fits = !is_unsplit && !scan_record(&scanner, record) && record->filled &&
                (record->width == width || (filled > 1 && record->filled == filled));
    return (expected * 2 + (fits && words)) * (CSV_MAX_COLUMNS + 1) + words;
}

/* Excel's "sep=;" line. */
static char stated_delimiter(const char *text)
{
    struct hwpick__span line = {text, strcspn(text, "\n")};
    hwpick__span_skip(&line, "\"");
    bool stated = line.len > 4 && hwpick__span_is_nocase((struct hwpick__span){line.at, 4}, "sep=");
    return (char)(stated && line.at[4] != '"' ? line.at[4] : '\0');
}

static void find_header(struct header_search *search, const char *text)
{
    struct scanner scanner = {.at = text, .line = 1};
    const char stated[] = {stated_delimiter(text), '\0'};
    if (*stated)
        skip_line(&scanner);
    for (; *scanner.at && scanner.line <= MAX_TITLE_LINES; skip_line(&scanner)) {
        for (const char *delimiter = *stated ? stated : ",;\t"; *delimiter; delimiter++) {
            scanner.delimiter = *delimiter;
            size_t score = header_score(search, scanner);
            if (score > search->best_score) {
                search->best = scanner;
                search->best_score = score;
            }
        }
    }
}

/* A record's cells as strings. The next record's take their place. */
struct reader {
    struct record record;
    const char *cells[CSV_MAX_COLUMNS];
    char *bytes;
    size_t capacity;
};

static char *copy_cell(char *out, struct cell cell)
{
    for (size_t from = 0; from < cell.text.len; from++) {
        *out++ = cell.text.at[from];
        from += cell.quoted && cell.text.at[from] == '"';
    }
    *out = '\0';
    return out + 1;
}

static hwpick_status row_of_record(struct reader *reader, struct csv_row *row)
{
    const struct record *record = &reader->record;
    size_t bytes = 0;
    for (size_t i = 0; i < record->filled; i++)
        bytes += record->cells[i].text.len + 1;
    if (!hwpick__reserve(&reader->bytes, &reader->capacity, bytes, 1))
        return HWPICK_ERR_NO_MEMORY;
    char *out = reader->bytes;
    for (size_t i = 0; i < record->filled; i++) {
        reader->cells[i] = out;
        out = copy_cell(out, record->cells[i]);
    }
    *row = (struct csv_row){reader->cells, record->filled, record->line};
    return HWPICK_OK;
}

static void reader_destroy(struct reader *reader)
{
    free(reader->bytes);
    free(reader);
}

static hwpick_status keep_row(struct csv *csv, const struct csv_row *row, struct csv_row *out)
{
    const char **cells = hwpick__arena_alloc(&csv->arena, row->cell_count, sizeof *cells);
    if (!cells)
        return HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; i < row->cell_count; i++)
        cells[i] = *row->cells[i] ? hwpick__arena_strdup(&csv->arena, row->cells[i]) : "";
    *out = (struct csv_row){cells, row->cell_count, row->line};
    return csv->arena.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static bool repeats_header(const struct csv *csv, const struct record *record)
{
    for (size_t i = 0; i < record->filled; i++)
        if (!hwpick__span_is(record->cells[i].text, csv_cell(&csv->header, i)))
            return false;
    return record->filled == csv->header.cell_count;
}

/* Whether "12,5" or "1,024" may have been split in two. */
static bool has_split_number(const struct record *record)
{
    uint64_t digits;
    for (size_t i = 1; i < record->filled; i++)
        if (hwpick__parse_u64(record->cells[i - 1].text, &digits) &&
            hwpick__is_digit(record->cells[i].text.at[0]))
            return true;
    return false;
}

static hwpick_status fail_too_wide(const struct csv *csv, size_t line, size_t width)
{
    return CSV_FAIL(csv, line, "this row has %zu cells, but the header has %zu%s", width,
                    csv->header.cell_count,
                    csv->delimiter == ',' ? "; a value with a comma in it needs quotes" : "");
}

static hwpick_status visit_rows(const struct csv *csv, struct reader *reader, csv_visit_fn *visit,
                                void *user)
{
    struct scanner scanner = {.at = csv->body, .line = csv->body_line, .delimiter = csv->delimiter};
    struct record *record = &reader->record;
    /* A split number can hide in an empty last column. It shows as a row that is wider than both
     * the header and some other row. */
    size_t least_width = SIZE_MAX;
    size_t suspect_width = csv->header_width;
    size_t suspect_line = 0;
    size_t count = 0;
    while (*scanner.at) {
        const char *fault = scan_record(&scanner, record);
        if (fault)
            return CSV_FAIL(csv, record->line, "%s", fault);
        if (!record->filled || repeats_header(csv, record))
            continue;
        if (record->filled > csv->header.cell_count)
            return fail_too_wide(csv, record->line, record->filled);
        if (count++ == CSV_MAX_STREAM_ROWS)
            return CSV_FAIL(csv, record->line, "this row is past the limit of %d rows",
                            CSV_MAX_STREAM_ROWS);
        least_width = record->width < least_width ? record->width : least_width;
        if (csv->delimiter == ',' && record->width > suspect_width && has_split_number(record)) {
            suspect_width = record->width;
            suspect_line = record->line;
        }
        struct csv_row row;
        hwpick_status status = row_of_record(reader, &row);
        if (status != HWPICK_OK || (status = visit(user, &row)) != HWPICK_OK)
            return status;
    }
    if (suspect_line && suspect_width > least_width)
        return fail_too_wide(csv, suspect_line, suspect_width);
    return count ? HWPICK_OK
                 : CSV_FAIL(csv, csv->header.line, "there are no rows below the header");
}

hwpick_status csv_each_row(const struct csv *csv, csv_visit_fn *visit, void *user)
{
    struct reader *reader = hwpick__alloc(1, sizeof *reader);
    if (!reader)
        return HWPICK_ERR_NO_MEMORY;
    hwpick_status status = visit_rows(csv, reader, visit, user);
    reader_destroy(reader);
    return status;
}

static hwpick_status take_header(struct csv *csv, struct header_search *search,
                                 struct reader *reader, const char *text)
{
    find_header(search, text);
    if (!search->best_score)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s %s", csv->name,
                            text[strspn(text, " \t\n")] ? "has no row of column names"
                                                        : "is empty");
    const char *fault = scan_record(&search->best, &reader->record);
    if (fault)
        return CSV_FAIL(csv, reader->record.line, "%s", fault);
    csv->delimiter = search->best.delimiter;
    csv->body = search->best.at;
    csv->body_line = search->best.line;
    csv->header_width = reader->record.width;
    struct csv_row row;
    hwpick_status status = row_of_record(reader, &row);
    return status == HWPICK_OK ? keep_row(csv, &row, &csv->header) : status;
}

static hwpick_status read_header(struct csv *csv, const char *text, const char *const *expected,
                                 size_t expected_count)
{
    struct reader *reader = hwpick__alloc(1, sizeof *reader);
    if (!reader)
        return HWPICK_ERR_NO_MEMORY;
    struct header_search search = {
        .expected = expected, .expected_count = expected_count, .record = &reader->record};
    hwpick_status status = take_header(csv, &search, reader, text);
    reader_destroy(reader);
    return status;
}

static hwpick_status add_row(void *user, const struct csv_row *row)
{
    struct csv *csv = user;
    if (csv->row_count == CSV_MAX_ROWS)
        return CSV_FAIL(csv, row->line, "this row is past the limit of %d rows", CSV_MAX_ROWS);
    if (csv->row_count == CSV_MAX_CELLS / csv->header.cell_count)
        return CSV_FAIL(csv, row->line, "this row is past the limit of %d cells", CSV_MAX_CELLS);
    if (!hwpick__reserve(&csv->rows, &csv->row_capacity, csv->row_count + 1, sizeof *csv->rows))
        return HWPICK_ERR_NO_MEMORY;
    return keep_row(csv, row, &csv->rows[csv->row_count++]);
}

hwpick_status csv_parse(struct csv *csv, const char *name, const char *text,
                        const char *const *expected, size_t expected_count)
{
    *csv = (struct csv){.name = name};
    hwpick_status status = read_header(csv, text, expected, expected_count);
    return status == HWPICK_OK ? csv_each_row(csv, add_row, csv) : status;
}

hwpick_status csv_open(struct csv *csv, const char *path, const char *const *expected,
                       size_t expected_count)
{
    *csv = (struct csv){.name = text_file_name(path)};
    hwpick_status status = text_file_read(path, "a CSV table", CSV_MAX_STREAM_BYTES, &csv->text);
    return status == HWPICK_OK ? read_header(csv, csv->text.text, expected, expected_count)
                               : status;
}

hwpick_status csv_read(struct csv *csv, const char *path, const char *const *expected,
                       size_t expected_count)
{
    *csv = (struct csv){0};
    struct hwpick__buffer text = {0};
    hwpick_status status = text_file_read(path, "a CSV table", CSV_MAX_BYTES, &text);
    if (status == HWPICK_OK)
        status = csv_parse(csv, text_file_name(path), text.text, expected, expected_count);
    hwpick__buffer_release(&text);
    return status;
}

void csv_release(struct csv *csv)
{
    free(csv->rows);
    hwpick__buffer_release(&csv->text);
    hwpick__arena_release(&csv->arena);
    *csv = (struct csv){0};
}

typedef bool likeness_fn(struct hwpick__span heading, const char *name);

static hwpick_status find_like(const struct csv *csv, const char *name, likeness_fn *is_like,
                               size_t *out)
{
    *out = CSV_NO_COLUMN;
    for (size_t i = 0; i < csv->header.cell_count; i++) {
        if (csv->is_claimed[i] || !is_like(hwpick__span_of(csv->header.cells[i]), name))
            continue;
        if (*out != CSV_NO_COLUMN)
            return CSV_FAIL(csv, csv->header.line, "columns %zu and %zu are both called '%s'",
                            *out + 1, i + 1, name);
        *out = i;
    }
    return HWPICK_OK;
}

hwpick_status csv_find_column(const struct csv *csv, const char *name, size_t *out)
{
    return find_like(csv, name, names_match, out);
}

static hwpick_status claim_like(struct csv *csv, const char *const *names, size_t count,
                                likeness_fn *is_like, size_t *out)
{
    for (size_t i = 0; i < count; i++) {
        if (out[i] != CSV_NO_COLUMN)
            continue;
        hwpick_status status = find_like(csv, names[i], is_like, &out[i]);
        if (status != HWPICK_OK)
            return status;
        for (size_t other = 0; out[i] != CSV_NO_COLUMN && other < i; other++)
            if (out[other] == out[i])
                return CSV_FAIL(csv, csv->header.line,
                                "the column '%.200s' could be '%s' or '%s': spell it exactly",
                                csv->header.cells[out[i]], names[other], names[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (out[i] != CSV_NO_COLUMN)
            csv->is_claimed[out[i]] = true;
    return HWPICK_OK;
}

hwpick_status csv_claim_columns(struct csv *csv, const char *const *names, size_t count,
                                size_t *out)
{
    static likeness_fn *const likenesses[] = {hwpick__span_is, hwpick__span_is_nocase, names_match};
    for (size_t i = 0; i < count; i++)
        out[i] = CSV_NO_COLUMN;
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < HWPICK__COUNT(likenesses); i++)
        status = claim_like(csv, names, count, likenesses[i], out);
    return status;
}

hwpick_status csv_require_column(const struct csv *csv, const char *name, size_t *out)
{
    hwpick_status status = csv_find_column(csv, name, out);
    if (status != HWPICK_OK || *out != CSV_NO_COLUMN)
        return status;
    for (size_t i = 0; i < csv->header.cell_count; i++)
        if (names_match(hwpick__span_of(csv->header.cells[i]), name))
            return CSV_FAIL(csv, csv->header.line,
                            "there is no column for '%s', as '%.200s' holds a dimension: add one "
                            "that differs from it in letter case, or rename the dimension",
                            name, csv->header.cells[i]);
    char found[400] = "";
    for (size_t i = 0, len = 0; i < csv->header.cell_count && len < sizeof found; i++)
        len += (size_t)snprintf(found + len, sizeof found - len, "%s'%.60s'", i ? ", " : "",
                                csv->header.cells[i]);
    return CSV_FAIL(csv, csv->header.line, "there is no column '%s' in the header: %s", name,
                    found);
}
