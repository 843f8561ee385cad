/* The first difference between two answers. */
#include "common/answer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SHOWN_BYTES = 40 };

static bool numbers_agree(const struct answer_options *options, long double expected,
                          long double actual)
{
    if (!isfinite(expected) || !isfinite(actual))
        return expected == actual || (isnan(expected) && isnan(actual));
    return fabsl(actual - expected) <=
           options->tolerance.value * fabsl(expected) + options->abs_tolerance.value;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_in_name(char c)
{
    return hwpick__is_alphanumeric(c) || c == '_';
}

/* The length of the decimal number, NaN or infinity at `at`, with any padding before it, or 0.
 * Digits that belong to a name, a checksum or a version are text, but a unit may follow. */
static size_t number_at(struct hwpick__span text, size_t at, long double *out)
{
    if (at && is_blank(text.at[at - 1]) && is_blank(text.at[at]))
        return 0; /* The padding's start has been looked at. */
    const char *start = text.at + at + strspn(text.at + at, " \t");
    const char *digits = start + (*start == '-' || *start == '+');
    bool is_word = hwpick__lower(*digits) == 'n' || hwpick__lower(*digits) == 'i';
    if (!is_word && !hwpick__is_digit(digits[*digits == '.']))
        return 0;
    if ((digits > text.at && is_in_name(digits[-1])) ||
        (digits[0] == '0' && hwpick__lower(digits[1]) == 'x'))
        return 0;
    char *end;
    errno = 0;
    *out = strtold(start, &end);
    if (end == start || (errno == ERANGE && isinf(*out)) || (is_word && is_in_name(*end)))
        return 0;
    const char *unit_end = end;
    while (hwpick__is_letter(*unit_end))
        unit_end++;
    if (hwpick__is_digit(unit_end[*unit_end == '.']))
        return 0;
    return (size_t)(end - (text.at + at));
}

static bool is_in_word(char c)
{
    return !hwpick__is_space(c) && !strchr(",;:=()[]{}\"'", c);
}

/* The word around `at`, or else the one character there. */
static struct hwpick__span word_at(struct hwpick__span text, size_t at)
{
    size_t start = at, end = at;
    while (start && at - start < SHOWN_BYTES / 2 && is_in_word(text.at[start - 1]))
        start--;
    while (end < text.len && end - start < SHOWN_BYTES && is_in_word(text.at[end]))
        end++;
    return (struct hwpick__span){text.at + start, end > start ? end - start : at < text.len};
}

static bool has_digit(struct hwpick__span word)
{
    for (size_t i = 0; i < word.len; i++)
        if (hwpick__is_digit(word.at[i]))
            return true;
    return false;
}

/* Or stands where a number would. */
static bool is_like_number(struct hwpick__span word)
{
    hwpick__span_skip(&word, "-");
    return has_digit(word) || hwpick__span_is_nocase(word, "nan") ||
           hwpick__span_is_nocase(word, "inf");
}

struct shown {
    char text[SHOWN_BYTES + 8];
};

static struct shown show_word(struct hwpick__span word)
{
    struct shown out = {"the end of the output"};
    if (word.len && *word.at == '\n')
        out = (struct shown){"the end of the line"};
    else if (word.len && !hwpick__is_printable(word))
        snprintf(out.text, sizeof out.text, "the byte 0x%02x", (unsigned char)*word.at);
    else if (word.len)
        snprintf(out.text, sizeof out.text, "'%.*s'", (int)word.len, word.at);
    return out;
}

static struct shown show_place(struct hwpick__span text, size_t at, bool is_between_words)
{
    struct hwpick__span word = word_at(text, at);
    return show_word(hwpick__is_printable(word) && !is_between_words
                         ? word
                         : (struct hwpick__span){text.at + at, at < text.len});
}

static void describe(struct difference *difference, struct hwpick__span expected,
                     size_t expected_at, struct hwpick__span actual, size_t at)
{
    size_t line = 1;
    for (size_t i = 0; i < at; i++)
        line += actual.at[i] == '\n';
    bool is_between = !is_in_word(expected.at[expected_at]) && !is_in_word(actual.at[at]);
    bool is_binary = memchr(expected.at, '\0', expected.len) != NULL;
    snprintf(difference->text, sizeof difference->text, "%s %zu has %s where %s is expected",
             is_binary ? "offset" : "line", is_binary ? at : line,
             show_place(actual, at, is_between).text,
             show_place(expected, expected_at, is_between).text);
    difference->is_in_numbers =
        is_like_number(word_at(expected, expected_at)) && is_like_number(word_at(actual, at));
}

static struct hwpick__span without_last_spaces(struct hwpick__span text)
{
    while (text.len && hwpick__is_space(text.at[text.len - 1]))
        text.len--;
    return text;
}

/* Each run of blanks is scanned once, at its start. */
static size_t past_line_end_blanks(struct hwpick__span text, size_t at)
{
    if (at && (is_blank(text.at[at - 1]) || text.at[at - 1] == '\r'))
        return at;
    size_t end = at + strspn(text.at + at, " \t\r");
    return end < text.len && text.at[end] == '\n' ? end : at;
}

/* Both end in a NUL. */
static bool texts_agree(const struct answer_options *options, struct hwpick__span expected,
                        struct hwpick__span actual, struct difference *difference)
{
    bool is_tolerant = answer_is_tolerant(options);
    if (is_tolerant) {
        expected = without_last_spaces(expected);
        actual = without_last_spaces(actual);
    }
    size_t i = 0, j = 0;
    while (i < expected.len && j < actual.len) {
        if (is_tolerant) {
            i = past_line_end_blanks(expected, i);
            j = past_line_end_blanks(actual, j);
        }
        long double wanted = 0, given = 0;
        size_t wanted_len = is_tolerant ? number_at(expected, i, &wanted) : 0;
        size_t given_len = wanted_len ? number_at(actual, j, &given) : 0;
        if (given_len && !numbers_agree(options, wanted, given)) {
            describe(difference, expected, i + wanted_len - 1, actual, j + given_len - 1);
            return false;
        }
        if (!given_len && expected.at[i] != actual.at[j])
            break;
        i += given_len ? wanted_len : 1;
        j += given_len ? given_len : 1;
    }
    if (i == expected.len && j == actual.len)
        return true;
    describe(difference, expected, i, actual, j);
    return false;
}

static double element(const char *bytes, size_t size)
{
    float narrow;
    double wide;
    memcpy(size == sizeof narrow ? (void *)&narrow : (void *)&wide, bytes, size);
    return size == sizeof narrow ? (double)narrow : wide;
}

static bool arrays_agree(const struct answer_options *options, struct hwpick__span expected,
                         struct hwpick__span actual, struct difference *difference)
{
    size_t size = options->format == ANSWER_F32 ? sizeof(float) : sizeof(double);
    int digits = options->format == ANSWER_F32 ? 9 : 17;
    size_t at = 0;
    for (; at + size <= expected.len && at + size <= actual.len; at += size) {
        double wanted = element(expected.at + at, size), given = element(actual.at + at, size);
        if (numbers_agree(options, wanted, given))
            continue;
        snprintf(difference->text, sizeof difference->text,
                 "element %zu is %.*g where %.*g is expected", at / size, digits, given, digits,
                 wanted);
        difference->is_in_numbers = true;
        return false;
    }
    return expected.len == actual.len &&
           memcmp(expected.at + at, actual.at + at, actual.len - at) == 0;
}

bool answers_agree(const struct answer_options *options, const struct answer *expected,
                   const struct answer *actual, struct difference *difference)
{
    if (expected->hash == actual->hash && expected->bytes == actual->bytes)
        return true;
    *difference = (struct difference){0};
    struct hwpick__span wanted = hwpick__text_of(&expected->start);
    struct hwpick__span given = hwpick__text_of(&actual->start);
    bool are_whole = wanted.len == expected->bytes && given.len == actual->bytes;
    if (!are_whole)
        wanted.len = given.len = wanted.len < given.len ? wanted.len : given.len;
    bool agree = options->format == ANSWER_TEXT ? texts_agree(options, wanted, given, difference)
                                                : arrays_agree(options, wanted, given, difference);
    if (agree && are_whole)
        return true;
    if (*difference->text)
        return false;
    if (expected->bytes != actual->bytes)
        snprintf(difference->text, sizeof difference->text,
                 "it has %" PRIu64 " bytes where %" PRIu64 " are expected", actual->bytes,
                 expected->bytes);
    else
        snprintf(difference->text, sizeof difference->text, "it differs at its end");
    return false;
}
