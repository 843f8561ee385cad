#include "common/csv_number.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

struct reading {
    bool valid;
    bool whole; /* And within uint64_t, where `size` has it exactly. */
    double value;
    uint64_t size;
};

/* The length of the thousands separator at `text`, or 0. */
static size_t separator_length(const char *text, char decimal_mark)
{
    /* Space, no-break space, narrow no-break space, thin space, and the Swiss apostrophes. */
    static const char *const others[] = {
        " ", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "'", "\xe2\x80\x99",
    };
    if (*text == (decimal_mark == '.' ? ',' : '.'))
        return 1;
    for (size_t i = 0; i < HWPICK__COUNT(others); i++)
        if (strncmp(text, others[i], strlen(others[i])) == 0)
            return strlen(others[i]);
    return 0;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* Rewrites the number as C spells it. `out` has room for all of `text`. */
static bool normalise(const char *text, char decimal_mark, char *out)
{
    if (*text == '+' || *text == '-')
        *out++ = *text++;
    size_t group = count_digits(text);
    bool may_group = group >= 1 && group <= 3 && *text != '0';
    for (;;) {
        memcpy(out, text, group);
        out += group;
        text += group;
        size_t separator = separator_length(text, decimal_mark);
        if (!separator)
            break;
        text += separator;
        group = count_digits(text);
        if (!may_group || group != 3)
            return false;
    }
    if (*text == decimal_mark) {
        *out++ = '.';
        text++;
    }
    memcpy(out, text, strlen(text) + 1);
    return !text[strspn(text, "0123456789eE+-")];
}

static struct reading read_with(const char *text, char decimal_mark)
{
    struct reading reading = {0};
    char plain[400];
    if (strlen(text) >= sizeof plain || !normalise(text, decimal_mark, plain))
        return reading;
    char *end;
    reading.value = strtod(plain, &end);
    reading.valid = end != plain && !*end && isfinite(reading.value);
    reading.whole = hwpick__parse_u64(hwpick__span_of(plain), &reading.size);
    if (!reading.whole && reading.valid && reading.value >= 0 && reading.value < 0x1p64 &&
        reading.value == floor(reading.value)) {
        reading.whole = true;
        reading.size = (uint64_t)reading.value;
    }
    return reading;
}

void csv_numbers_note(struct csv_numbers *numbers, const char *text, bool whole)
{
    const char *mark = text;
    while (*mark && *mark != '.' && *mark != ',')
        mark++;
    if (!*mark) {
        numbers->saw_bare |= *text && !whole;
        return;
    }
    /* One point and no comma can only confirm it, and reading a number is slow. */
    if (numbers->saw_point && !whole && *mark == '.' && !mark[1 + count_digits(mark + 1)])
        return;
    struct reading point = read_with(text, '.');
    struct reading comma = read_with(text, ',');
    /* Among sizes "4,096" can only be 4096. Between commas, "4.096" is more likely a slip. */
    if (whole && point.valid && comma.valid) {
        point.valid = point.whole || numbers->csv->delimiter == ',';
        comma.valid = comma.whole;
    }
    numbers->saw_point |= point.valid && !comma.valid;
    numbers->saw_comma |= comma.valid && !point.valid;
}

void csv_numbers_survey(struct csv_numbers *numbers, size_t column, bool whole)
{
    for (size_t i = 0; i < numbers->csv->row_count; i++)
        csv_numbers_note(numbers, csv_cell(&numbers->csv->rows[i], column), whole);
}

/* For a number with two readings. */
static enum csv_decimal decide(const struct csv_numbers *numbers, const char *text, bool whole)
{
    if (numbers->saw_point != numbers->saw_comma)
        return numbers->saw_point ? CSV_DECIMAL_POINT : CSV_DECIMAL_COMMA;
    if (numbers->saw_point)
        return CSV_DECIMAL_AUTO;
    /* Semicolons stand in for commas where commas are decimal. */
    if (strchr(text, ','))
        return numbers->csv->delimiter == ';' && !whole ? CSV_DECIMAL_COMMA : CSV_DECIMAL_AUTO;
    /* Three decimals on every number is what "%.3f" prints. */
    bool printed = !whole && !numbers->saw_bare;
    return numbers->csv->delimiter == ',' || printed ? CSV_DECIMAL_POINT : CSV_DECIMAL_AUTO;
}

static hwpick_status read_cell(const struct csv_numbers *numbers, const struct csv_row *row,
                               size_t column, bool whole, struct reading *out)
{
    const struct csv *csv = numbers->csv;
    const char *name = csv_cell(&csv->header, column);
    const char *text = csv_cell(row, column);
    if (!*text)
        return CSV_FAIL(csv, row->line, "%s is empty", name);
    struct reading point = read_with(text, '.');
    struct reading comma = strpbrk(text, ".,") ? read_with(text, ',') : point;
    enum csv_decimal mark = numbers->stated;
    if (mark == CSV_DECIMAL_AUTO && point.valid && comma.valid && point.value != comma.value)
        mark = decide(numbers, text, whole);
    else if (mark == CSV_DECIMAL_AUTO)
        mark = point.valid ? CSV_DECIMAL_POINT : CSV_DECIMAL_COMMA;
    if (mark == CSV_DECIMAL_AUTO)
        return CSV_FAIL(csv, row->line,
                        "%s '%s' is ambiguous: give --decimal point to read it as %g, or --decimal "
                        "comma for %g",
                        name, text, point.value, comma.value);
    *out = mark == CSV_DECIMAL_POINT ? point : comma;
    if (!out->valid || (whole && !out->whole))
        return CSV_FAIL(csv, row->line, "%s '%.200s' is not %s", name, text,
                        whole ? "a whole number from 0 to 2^64 - 1" : "a number");
    return HWPICK_OK;
}

hwpick_status csv_number(const struct csv_numbers *numbers, const struct csv_row *row,
                         size_t column, double *out)
{
    struct reading reading = {0};
    hwpick_status status = read_cell(numbers, row, column, false, &reading);
    *out = reading.value;
    return status;
}

hwpick_status csv_size(const struct csv_numbers *numbers, const struct csv_row *row, size_t column,
                       uint64_t *out)
{
    struct hwpick__span text = hwpick__span_of(csv_cell(row, column));
    if (hwpick__parse_u64(text, out) ||
        (text.len && hwpick__is_letter(text.at[text.len - 1]) && hwpick__parse_size(text, out)))
        return HWPICK_OK;
    struct reading reading = {0};
    hwpick_status status = read_cell(numbers, row, column, true, &reading);
    *out = reading.size;
    return status;
}
