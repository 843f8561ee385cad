#include "base/text.h"

#include <string.h>

struct hwpick__span hwpick__span_of(const char *string)
{
    return (struct hwpick__span){string ? string : "", string ? strlen(string) : 0};
}

struct hwpick__span hwpick__span_trim(struct hwpick__span span)
{
    while (span.len && hwpick__is_space(span.at[0])) {
        span.at++;
        span.len--;
    }
    while (span.len && hwpick__is_space(span.at[span.len - 1]))
        span.len--;
    return span;
}

bool hwpick__span_is(struct hwpick__span span, const char *string)
{
    for (size_t i = 0; i < span.len; i++)
        if (!string[i] || string[i] != span.at[i])
            return false;
    return !string[span.len];
}

bool hwpick__span_is_nocase(struct hwpick__span span, const char *string)
{
    for (size_t i = 0; i < span.len; i++)
        if (!string[i] || hwpick__lower(string[i]) != hwpick__lower(span.at[i]))
            return false;
    return !string[span.len];
}

bool hwpick__span_starts_nocase(struct hwpick__span span, const char *prefix)
{
    size_t i = 0;
    while (prefix[i] && i < span.len && hwpick__lower(span.at[i]) == hwpick__lower(prefix[i]))
        i++;
    return !prefix[i];
}

size_t hwpick__leading_digits(struct hwpick__span span)
{
    size_t len = 0;
    while (len < span.len && hwpick__is_digit(span.at[len]))
        len++;
    return len;
}

bool hwpick__is_blank(const char *string)
{
    return !hwpick__span_trim(hwpick__span_of(string)).len;
}

bool hwpick__span_equals(struct hwpick__span a, struct hwpick__span b)
{
    return a.at && a.len == b.len && memcmp(a.at, b.at, a.len) == 0;
}

bool hwpick__span_skip(struct hwpick__span *span, const char *prefix)
{
    size_t len = strlen(prefix);
    if (span->len < len || (len && memcmp(span->at, prefix, len) != 0))
        return false;
    span->at += len;
    span->len -= len;
    return true;
}

bool hwpick__span_next(struct hwpick__span *rest, char separator, struct hwpick__span *piece)
{
    *piece = *rest;
    if (!rest->len)
        return false;
    const char *end = memchr(rest->at, separator, rest->len);
    if (end)
        piece->len = (size_t)(end - rest->at);
    size_t taken = piece->len + (end != NULL);
    rest->at += taken;
    rest->len -= taken;
    return true;
}

bool hwpick__span_word(struct hwpick__span *rest, struct hwpick__span *word)
{
    size_t start = 0;
    while (start < rest->len && hwpick__is_space(rest->at[start]))
        start++;
    size_t end = start;
    while (end < rest->len && !hwpick__is_space(rest->at[end]))
        end++;
    *word = (struct hwpick__span){rest->at + start, end - start};
    rest->at += end;
    rest->len -= end;
    return word->len > 0;
}

bool hwpick__split_field(struct hwpick__span line, struct hwpick__span *key,
                         struct hwpick__span *value)
{
    size_t len = line.len;
    if (!hwpick__span_next(&line, ':', key) || key->len == len)
        return false;
    *key = hwpick__span_trim(*key);
    *value = hwpick__span_trim(line);
    return true;
}

bool hwpick__list_has(struct hwpick__span list, char separator, const char *item)
{
    for (struct hwpick__span piece; hwpick__span_next(&list, separator, &piece);)
        if (hwpick__span_is(piece, item))
            return true;
    return false;
}

bool hwpick__parse_u64(struct hwpick__span span, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < span.len; i++) {
        uint64_t digit = (uint64_t)(span.at[i] - '0');
        if (!hwpick__is_digit(span.at[i]) || (i >= 19 && value > (UINT64_MAX - digit) / 10))
            return false;
        value = value * 10 + digit;
    }
    if (span.len)
        *out = value;
    return span.len > 0;
}

bool hwpick__parse_hex(struct hwpick__span span, uint64_t *out)
{
    if (!hwpick__span_skip(&span, "0x"))
        hwpick__span_skip(&span, "0X");
    uint64_t value = 0;
    for (size_t i = 0; i < span.len; i++) {
        char c = hwpick__lower(span.at[i]);
        if (value >> 60 || !(hwpick__is_digit(c) || (c >= 'a' && c <= 'f')))
            return false;
        value = value << 4 | (uint64_t)(hwpick__is_digit(c) ? c - '0' : c - 'a' + 10);
    }
    if (span.len)
        *out = value;
    return span.len > 0;
}

/* 0 if it is not a suffix that we know. */
static uint64_t suffix_scale(struct hwpick__span suffix)
{
    static const struct {
        char suffix[4];
        uint64_t scale;
    } scales[] = {
        {"", 1},
        {"k", 1000},
        {"M", 1000000},
        {"G", 1000000000},
        {"T", UINT64_C(1000000000000)},
        {"Ki", UINT64_C(1) << 10},
        {"Mi", UINT64_C(1) << 20},
        {"Gi", UINT64_C(1) << 30},
        {"Ti", UINT64_C(1) << 40},
    };
    for (size_t i = 0; i < HWPICK__COUNT(scales); i++)
        if (hwpick__span_is(suffix, scales[i].suffix))
            return scales[i].scale;
    return 0;
}

bool hwpick__parse_size(struct hwpick__span span, uint64_t *out)
{
    struct hwpick__span number = {span.at, 0};
    while (number.len < span.len && !hwpick__is_letter(span.at[number.len]))
        number.len++;
    uint64_t scale =
        suffix_scale((struct hwpick__span){span.at + number.len, span.len - number.len});
    struct hwpick__span digits;
    uint64_t whole;
    uint64_t fraction = 0;
    hwpick__span_next(&number, '.', &digits);
    if (!scale || !hwpick__parse_u64(digits, &whole) || number.len > 6 ||
        (number.len && !hwpick__parse_u64(number, &fraction)))
        return false;

    uint64_t divisor = 1;
    for (size_t i = 0; i < number.len; i++)
        divisor *= 10;
    uint64_t extra = fraction * scale / divisor;
    if (fraction * scale % divisor != 0 || whole > (UINT64_MAX - extra) / scale)
        return false;
    *out = whole * scale + extra;
    return true;
}

bool hwpick__parse_signed_size(struct hwpick__span span, int64_t *out)
{
    bool negative = hwpick__span_skip(&span, "-");
    uint64_t size;
    if (!hwpick__parse_size(span, &size) || size > INT64_MAX)
        return false;
    *out = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

int hwpick__compare_strings(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}
