/* Reading timings: a series' own `at` lines, and the `call` lines that several share. */
#include "profile/list.h"
#include "profile/live.h"
#include "profile/reader.h"

#include <string.h>

/* Nearly all of a profile is numbers, so they are read in one pass. Returns where the digits end,
 * or `at` if there are none or they overflow. */
static inline const char *scan_number(const char *at, const char *end, uint64_t *out)
{
    const char *start = at;
    const char *safe_end = end - at > 19 ? at + 19 : end;
    uint64_t value = 0;
    unsigned digit;
    for (; at < safe_end && (digit = (unsigned char)*at - (unsigned)'0') < 10; at++)
        value = value * 10 + digit;
    for (; at < end && (digit = (unsigned char)*at - (unsigned)'0') < 10; at++) {
        if (value > (UINT64_MAX - digit) / 10)
            return start;
        value = value * 10 + digit;
    }
    *out = value;
    return at;
}

/* Moves `*at` past `lead` and a number, if they are there. */
static bool scan_led_number(const char **at, const char *end, char lead, uint64_t *out)
{
    if (*at == end || **at != lead)
        return false;
    const char *after = scan_number(*at + 1, end, out);
    bool found = after > *at + 1;
    *at = found ? after : *at;
    return found;
}

static const char *past_spaces(const char *at, const char *end)
{
    while (at < end && hwpick__is_space(*at))
        at++;
    return at;
}

hwpick_status hwpick__take_numbers(struct hwpick__span *rest, uint64_t *out, size_t count,
                                   size_t *taken)
{
    const char *at = rest->at;
    const char *end = at + rest->len;
    size_t done = 0;
    for (; done < count && at < end; done++) {
        const char *start = past_spaces(at + (*at == ' '), end);
        const char *after = scan_number(start, end, &out[done]);
        if (after == start || (after < end && *after != ' ' && !hwpick__is_space(*after)))
            break;
        at = after;
    }
    *taken = done;
    *rest = (struct hwpick__span){at, (size_t)(end - at)};
    struct hwpick__span after = *rest, word;
    if (done == count || at == end || !hwpick__span_word(&after, &word) ||
        memchr(word.at, '=', word.len))
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%.*s' is not a whole number", HWPICK__SHOW(word));
}

/* `last` is the call before it, unless it is the first, and becomes this one. */
static hwpick_status check_next_call(const struct hwpick__reader *reader, const uint64_t *call,
                                     uint64_t *last, bool is_first)
{
    if (!is_first && hwpick__compare_calls(last, call, reader->rank) >= 0)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "this size is repeated or out of order");
    memcpy(last, call, reader->rank * sizeof *call);
    bool sound = !reader->dims.count || hwpick__dims_check(&reader->dims, call) == HWPICK_OK;
    return sound ? HWPICK_OK : HWPICK_ERR_DAMAGED;
}

/* `figures` are the time, the spread and the count, and if it is live the calls and the marks. */
static hwpick_status add_read_point(struct hwpick__series *series, size_t rank,
                                    struct hwpick__point *point, const uint64_t *figures)
{
    if (!figures[0] || figures[1] > UINT32_MAX || !figures[2] || figures[2] > UINT32_MAX)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the time, spread or count is out of range");
    if (series->is_live &&
        (figures[4] > UINT16_MAX || series->points.count == HWPICK__MOST_SAVED_CALLS))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                            "a 'live' has up to %d points, with 16 bits of marks",
                            HWPICK__MOST_SAVED_CALLS);
    point->calls = series->is_live ? figures[3] : 0;
    point->marks = series->is_live ? (unsigned)figures[4] : 0;
    point->time_ps = figures[0];
    point->spread_permille = (uint32_t)figures[1];
    point->samples = (uint32_t)figures[2];
    return hwpick__packed_add(&series->points, rank, point) ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

hwpick_status hwpick__read_at(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__series *series = reader->draft.series;
    if (reader->column_count && reader->columns[reader->column_count - 1].series == series)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a series with a column has no 'at' lines");
    uint64_t numbers[HWPICK_MAX_DIMS + 8];
    size_t rank = reader->rank;
    size_t count;
    hwpick_status status = hwpick__take_numbers(&rest, numbers, HWPICK__COUNT(numbers), &count);
    if (status != HWPICK_OK)
        return status;
    size_t wanted = rank + (series->is_live ? 5 : 3);
    if (count != wanted)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'at' has %zu numbers, not %zu", count, wanted);
    status = check_next_call(reader, numbers, reader->last_at, !series->points.count);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__point point;
    memcpy(point.dims, numbers, rank * sizeof *numbers);
    status = add_read_point(series, rank, &point, numbers + rank);
    if (status != HWPICK_OK || !rest.len)
        return status;
    return hwpick__reader_end_line(reader, "at", rest, &series->extras,
                                   hwpick__place_of_call(numbers, rank));
}

hwpick_status hwpick__read_run(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__series *series = reader->draft.series;
    uint64_t numbers[7];
    size_t count, runs = series->run_count;
    hwpick_status status = hwpick__take_numbers(&rest, numbers, HWPICK__COUNT(numbers), &count);
    if (status != HWPICK_OK)
        return status;
    if (!series->is_live || count != HWPICK__COUNT(numbers))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'run' has 7 numbers, and follows a 'live' line");
    if (runs == HWPICK__MOST_RUNS || (runs && series->runs[runs - 1].id >= numbers[0]))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "runs are out of order, or too many");
    if (!hwpick__reserve(&series->runs, &reader->run_capacity, runs + 1, sizeof *series->runs))
        return HWPICK_ERR_NO_MEMORY;
    series->runs[series->run_count++] = (struct hwpick__run){
        numbers[0], {numbers[1], numbers[2], numbers[3], numbers[4], numbers[5], numbers[6]}};
    return rest.len ? hwpick__reader_end_line(reader, "run", rest, &series->extras,
                                              hwpick__line_place("run", NULL, numbers[0]))
                    : HWPICK_OK;
}

hwpick_status hwpick__reader_add_column(struct hwpick__reader *reader,
                                        const struct hwpick__series_line *line)
{
    size_t count = reader->column_count;
    if (reader->call_count || reader->calls_passed_over ||
        (count && reader->columns[count - 1].number >= line->column))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "columns must rise, and come before any 'call'");
    if (line->point_count > HWPICK__MAX_PROFILE_BYTES)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "points is out of range");
    if (!hwpick__reserve(&reader->columns, &reader->column_capacity, count + 1,
                         sizeof *reader->columns))
        return HWPICK_ERR_NO_MEMORY;
    reader->columns[reader->column_count++] = (struct hwpick__column){
        reader->draft.series, line->column, line->point_count, line->digest};
    return HWPICK_OK;
}

static int compare_number_with_column(const void *number, const void *column)
{
    return hwpick__order_of(*(const uint64_t *)number,
                            ((const struct hwpick__column *)column)->number);
}

static const struct hwpick__column *find_column(const struct hwpick__reader *reader,
                                                uint64_t number)
{
    if (number <= reader->column_count && reader->columns[number - 1].number == number)
        return &reader->columns[number - 1];
    return reader->column_count ? bsearch(&number, reader->columns, reader->column_count,
                                          sizeof *reader->columns, compare_number_with_column)
                                : NULL;
}

/* " COLUMN:TIME" or " COLUMN:TIME/SPREAD/SAMPLES". False if `rest` starts with neither. */
static bool take_cell(struct hwpick__span *rest, uint64_t *column, uint64_t *figures)
{
    const char *end = rest->at + rest->len;
    const char *start = past_spaces(rest->at, end);
    const char *at = scan_number(start, end, column);
    figures[1] = 0;
    figures[2] = 1;
    if (at == start || !scan_led_number(&at, end, ':', &figures[0]) ||
        (scan_led_number(&at, end, '/', &figures[1]) &&
         !scan_led_number(&at, end, '/', &figures[2])) ||
        (at < end && !hwpick__is_space(*at)))
        return false;
    *rest = (struct hwpick__span){at, (size_t)(end - at)};
    return true;
}

static hwpick_status read_cells(struct hwpick__reader *reader, struct hwpick__span *rest,
                                struct hwpick__point *point)
{
    uint64_t number, figures[5] = {0};
    for (uint64_t last = 0; take_cell(rest, &number, figures); last = number) {
        if (number <= last)
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a column is repeated or out of order");
        /* Whoever deletes a series need not go through every call. */
        const struct hwpick__column *column = find_column(reader, number);
        hwpick_status status =
            column ? add_read_point(column->series, reader->rank, point, figures) : HWPICK_OK;
        if (status != HWPICK_OK)
            return status;
    }
    struct hwpick__span after = *rest, word;
    if (hwpick__span_word(&after, &word) && !memchr(word.at, '=', word.len))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%.*s' is not COLUMN:TIME[/SPREAD/SAMPLES]",
                            HWPICK__SHOW(word));
    return HWPICK_OK;
}

hwpick_status hwpick__read_call(struct hwpick__reader *reader, struct hwpick__span rest)
{
    /* The thorough reading that follows damage takes them all. */
    if (reader->calls_passed_over)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a 'call' stands apart from the others");
    struct hwpick__point point;
    size_t count = 0;
    hwpick_status status = hwpick__take_numbers(&rest, point.dims, reader->rank, &count);
    if (status != HWPICK_OK)
        return status;
    if (count != reader->rank)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'call' has %zu values, not %zu", count,
                            reader->rank);
    status = check_next_call(reader, point.dims, reader->last_call, !reader->call_count++);
    if (status == HWPICK_OK)
        status = read_cells(reader, &rest, &point);
    if (status != HWPICK_OK)
        return status;
    reader->parent_count = 2;
    return hwpick__reader_end_line(reader, "call", rest, &reader->draft.extras,
                                   hwpick__place_of_call(point.dims, reader->rank));
}

hwpick_status hwpick__reader_end_columns(struct hwpick__reader *reader)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        const struct hwpick__column *column = &reader->columns[i];
        if (reader->calls_passed_over)
            column->series->points = (struct hwpick__packed){.count = (size_t)column->point_count,
                                                             .digest = column->digest};
        else if (!hwpick__packed_trim(&column->series->points))
            return HWPICK_ERR_NO_MEMORY;
    }
    return HWPICK_OK;
}
