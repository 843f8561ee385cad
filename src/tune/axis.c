#include "tune/axis.h"

#include "base/text.h"

#include <hwpick/tune.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* "-0.25" or "1e-3". It only orders the values, so the last bits do not matter. */
static double parse_real_level(struct hwpick__span text)
{
    double sign = hwpick__span_skip(&text, "-") ? -1 : 1;
    double digits = 0;
    double scale = 0;
    bool saw_point = false;
    bool saw_digit = false;
    for (; text.len; text.at++, text.len--) {
        if (*text.at == '.' && !saw_point) {
            saw_point = true;
        } else if (hwpick__is_digit(*text.at)) {
            digits = 10 * digits + (*text.at - '0');
            scale -= saw_point;
            saw_digit = true;
        } else {
            break;
        }
    }
    int64_t exponent = 0;
    bool has_exponent = hwpick__span_skip(&text, "e") || hwpick__span_skip(&text, "E");
    if (has_exponent)
        hwpick__span_skip(&text, "+");
    if (!saw_digit || (has_exponent ? !hwpick__parse_signed_size(text, &exponent) : text.len > 0))
        return INFINITY;
    double real = sign * digits * pow(10, scale + (double)exponent);
    return isfinite(real) ? real : INFINITY;
}

static struct hwpick__level level_of(const char *text, bool *whole)
{
    struct hwpick__level level = {.text = text};
    *whole = hwpick__parse_signed_size(hwpick__span_of(text), &level.number);
    level.real = *whole ? (double)level.number : parse_real_level(hwpick__span_of(text));
    return level;
}

static int compare_levels(const void *left, const void *right)
{
    const struct hwpick__level *a = left;
    const struct hwpick__level *b = right;
    return a->real < b->real ? -1 : a->real > b->real ? 1 : strcmp(a->text, b->text);
}

static void sort_levels(struct hwpick__axis *axis)
{
    qsort(axis->levels, axis->count, sizeof *axis->levels, compare_levels);
    size_t kept = 0;
    for (size_t i = 0; i < axis->count; i++)
        if (!kept || compare_levels(&axis->levels[kept - 1], &axis->levels[i]) != 0)
            axis->levels[kept++] = axis->levels[i];
    axis->count = kept;
}

/* A NULL `text` is a copy that failed. */
static hwpick_status add_level(struct hwpick__axis *axis, const char *text, size_t room)
{
    if (!text)
        return HWPICK_ERR_NO_MEMORY;
    if (axis->count == room)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "there is room for only %zu values", room);
    struct hwpick__span span = hwpick__span_of(text);
    if (span.len > HWPICK_MAX_VALUE_BYTES || !hwpick__is_printable(span))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "a value must be UTF-8 with no control characters, of up to %d bytes",
                            HWPICK_MAX_VALUE_BYTES);
    if (!hwpick__reserve(&axis->levels, &axis->capacity, axis->count + 1, sizeof *axis->levels))
        return HWPICK_ERR_NO_MEMORY;
    bool whole;
    struct hwpick__level level = level_of(text, &whole);
    axis->levels[axis->count++] = level;
    axis->has_fractions |= !whole;
    axis->has_words |= !isfinite(level.real);
    return HWPICK_OK;
}

struct level_range {
    int64_t first, last, step;
    bool geometric;
};

/* False if it is not written as a range, and so is a value like any other. */
static bool parse_level_range(struct hwpick__span text, struct level_range *range)
{
    *range = (struct level_range){.step = 1};
    int64_t *fields[] = {&range->first, &range->last, &range->step};
    size_t count = 0;
    for (struct hwpick__span piece; hwpick__span_next(&text, ':', &piece); count++) {
        range->geometric = count == 2 && hwpick__span_skip(&piece, "*");
        if (count == HWPICK__COUNT(fields) || !hwpick__parse_signed_size(piece, fields[count]))
            return false;
    }
    return count >= 2;
}

static hwpick_status add_level_range(struct hwpick__axis *axis, struct hwpick__arena *arena,
                                     struct level_range range, size_t room)
{
    if (range.first > range.last || range.step < 1 ||
        (range.geometric && (range.first < 1 || range.step < 2)))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "a range must rise: LO:HI, LO:HI:STEP or LO:HI:*FACTOR");
    for (int64_t at = range.first;; at = range.geometric ? at * range.step : at + range.step) {
        hwpick_status status = add_level(axis, hwpick__arena_printf(arena, "%" PRId64, at), room);
        bool is_last = range.geometric ? at > range.last / range.step
                                       : (uint64_t)range.last - (uint64_t)at < (uint64_t)range.step;
        if (status != HWPICK_OK || is_last)
            return status;
    }
}

hwpick_status hwpick__axis_parse(struct hwpick__axis *axis, struct hwpick__arena *arena,
                                 const char *list, size_t room)
{
    struct hwpick__span rest = hwpick__span_of(list);
    for (struct hwpick__span item; hwpick__span_next(&rest, ',', &item);) {
        item = hwpick__span_trim(item);
        if (!item.len)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "a value is empty");
        struct level_range range;
        hwpick_status status =
            parse_level_range(item, &range)
                ? add_level_range(axis, arena, range, room)
                : add_level(axis, hwpick__arena_strndup(arena, item.at, item.len), room);
        if (status != HWPICK_OK)
            return status;
    }
    if (!axis->count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "it has no values");
    sort_levels(axis);
    return HWPICK_OK;
}

hwpick_status hwpick__axis_collect(struct hwpick__axis *axis, struct hwpick__arena *arena,
                                   const char *const *column, size_t stride, size_t count,
                                   size_t room)
{
    /* A column mostly repeats a few values, so look among those sorted so far before adding. */
    struct hwpick__axis sorted = {0};
    for (size_t row = 0; row < count; row++) {
        const char *text = column[row * stride];
        if (!text)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "candidate %zu has no value", row);
        uint32_t index;
        sorted.levels = axis->levels;
        if (hwpick__axis_find(&sorted, text, &index))
            continue;
        hwpick_status status = add_level(axis, hwpick__arena_strdup(arena, text), room);
        if (status != HWPICK_OK)
            return status;
        if (axis->count > 2 * sorted.count) {
            sort_levels(axis);
            sorted.count = axis->count;
        }
    }
    sort_levels(axis);
    return HWPICK_OK;
}

bool hwpick__axis_find(const struct hwpick__axis *axis, const char *text, uint32_t *index)
{
    if (!text || !axis->count)
        return false;
    bool whole;
    struct hwpick__level key = level_of(text, &whole);
    const struct hwpick__level *found =
        bsearch(&key, axis->levels, axis->count, sizeof key, compare_levels);
    if (found)
        *index = (uint32_t)(found - axis->levels);
    return found != NULL;
}
