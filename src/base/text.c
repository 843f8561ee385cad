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

size_t hwpick__utf8_length(struct hwpick__span span)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)span.at;
    if (!span.len || bytes[0] < 0x80)
        return span.len != 0;
    size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || len > span.len)
        return 0;
    uint32_t code = bytes[0] & (0xffu >> (len + 1));
    for (size_t i = 1; i < len; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[len] && code <= 0x10ffff && !surrogate ? len : 0;
}

bool hwpick__utf8_next(struct hwpick__span *rest, uint32_t *code)
{
    const unsigned char *bytes = (const unsigned char *)rest->at;
    size_t len = hwpick__utf8_length(*rest);
    *code = len > 1 ? bytes[0] & (0x7fu >> len) : bytes[0];
    for (size_t i = 1; i < len; i++)
        *code = *code << 6 | (bytes[i] & 0x3fu);
    rest->at += len ? len : 1;
    rest->len -= len ? len : 1;
    return len != 0;
}

/* The number of bytes before the first control character (C0, DEL or C1) or broken sequence. */
static size_t printable_prefix(struct hwpick__span span)
{
    size_t at = 0;
    while (at < span.len) {
        const unsigned char *c = (const unsigned char *)span.at + at;
        struct hwpick__span rest = {span.at + at, span.len - at};
        size_t len = c[0] < 0x80 ? 1 : hwpick__utf8_length(rest);
        if (!len || c[0] < 0x20 || c[0] == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0))
            break;
        at += len;
    }
    return at;
}

bool hwpick__is_printable(struct hwpick__span span)
{
    return printable_prefix(span) == span.len;
}

void hwpick__make_printable(char *string)
{
    size_t len = strlen(string);
    for (size_t at = 0; at < len; at++) {
        at += printable_prefix((struct hwpick__span){string + at, len - at});
        if (at < len)
            string[at] = '?';
    }
}

enum { MAX_COMPARED = 64 };

/* Edits needed, ignoring case, with a swap of neighbours counted as one. */
static size_t edit_distance(struct hwpick__span a, struct hwpick__span b)
{
    size_t n = a.len < MAX_COMPARED ? a.len : MAX_COMPARED;
    size_t m = b.len < MAX_COMPARED ? b.len : MAX_COMPARED;
    size_t rows[3][MAX_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= m; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= n; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= m; j++) {
            size_t best = above[j - 1] + (hwpick__lower(a.at[i - 1]) != hwpick__lower(b.at[j - 1]));
            size_t gap = (above[j] < row[j - 1] ? above[j] : row[j - 1]) + 1;
            bool swapped =
                i > 1 && j > 1 && a.at[i - 1] == b.at[j - 2] && a.at[i - 2] == b.at[j - 1];
            if (swapped && two_above[j - 2] + 1 < best)
                best = two_above[j - 2] + 1;
            row[j] = gap < best ? gap : best;
        }
    }
    return rows[n % 3][m];
}

void hwpick__nearest_offer(struct hwpick__nearest *nearest, const char *name)
{
    size_t distance = edit_distance(nearest->typed, hwpick__span_of(name));
    /* "avx2" for "cpu.avx2" is one slip, not four. */
    const char *dot = strchr(name, '.');
    if (dot) {
        size_t bare = edit_distance(nearest->typed, hwpick__span_of(dot + 1)) + 1;
        distance = bare < distance ? bare : distance;
    }
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}
