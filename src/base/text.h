/* Reading text. Nothing here depends on the host's locale, unlike <ctype.h> and strtod(). */
#ifndef HWPICK_BASE_TEXT_H
#define HWPICK_BASE_TEXT_H

#include "base/status.h"

/* A piece of someone else's string, not NUL-terminated. */
struct hwpick__span {
    const char *at;
    size_t len;
};

/* The arguments for "%.*s", cut short so that a huge input cannot crowd out the rest. */
#define HWPICK__SHOW(span) (int)((span).len < 200 ? (span).len : 200), (span).at

static inline bool hwpick__is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool hwpick__is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool hwpick__is_alphanumeric(char c)
{
    return hwpick__is_letter(c) || hwpick__is_digit(c);
}

static inline bool hwpick__is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char hwpick__lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* NULL gives an empty span. */
struct hwpick__span hwpick__span_of(const char *string);
struct hwpick__span hwpick__span_trim(struct hwpick__span span);
bool hwpick__span_is(struct hwpick__span span, const char *string);
bool hwpick__span_is_nocase(struct hwpick__span span, const char *string);
bool hwpick__span_starts_nocase(struct hwpick__span span, const char *prefix);
size_t hwpick__leading_digits(struct hwpick__span span);
/* NULL, empty or all white space. */
bool hwpick__is_blank(const char *string);
/* `b` must not be a zeroed span. A zeroed `a` equals nothing. */
bool hwpick__span_equals(struct hwpick__span a, struct hwpick__span b);
/* Removes `prefix` if the span starts with it. */
bool hwpick__span_skip(struct hwpick__span *span, const char *prefix);
/* Takes the text before the next `separator`, or all that is left. False once nothing is. */
bool hwpick__span_next(struct hwpick__span *rest, char separator, struct hwpick__span *piece);
/* Takes the next run of non-space bytes. */
bool hwpick__span_word(struct hwpick__span *rest, struct hwpick__span *word);
/* Splits "key : value" at the first colon, and trims both. */
bool hwpick__split_field(struct hwpick__span line, struct hwpick__span *key,
                         struct hwpick__span *value);
/* Whether `list`, split at `separator`, has `item`. */
bool hwpick__list_has(struct hwpick__span list, char separator, const char *item);

/* These take the whole span, and refuse signs, spaces and overflow. */
bool hwpick__parse_u64(struct hwpick__span span, uint64_t *out);
bool hwpick__parse_hex(struct hwpick__span span, uint64_t *out); /* With or without "0x". */
/* "4096", "64Ki", "1.5M": a whole number after k, M, G, T, Ki, Mi, Gi or Ti is applied. */
bool hwpick__parse_size(struct hwpick__span span, uint64_t *out);
/* The same after an optional '-'. */
bool hwpick__parse_signed_size(struct hwpick__span span, int64_t *out);
/* "-0.25", "1e-3": finite, and rounded as a compiler would. */
bool hwpick__parse_real(struct hwpick__span span, double *out);

/* As strcmp(), with NULL before every string. */
int hwpick__compare_strings(const char *a, const char *b);

/* The length of the well-formed UTF-8 character at the start of `span`, or 0. */
size_t hwpick__utf8_length(struct hwpick__span span);
/* Takes one character from text that is not empty. False if it had to take a stray byte instead. */
bool hwpick__utf8_next(struct hwpick__span *rest, uint32_t *code);
/* Whether it is UTF-8 with no control characters. */
bool hwpick__is_printable(struct hwpick__span span);
/* Replaces the bytes that keep it from being so with '?', for messages that quote input. */
void hwpick__make_printable(char *string);

/* Finds the name to suggest for a misspelt one. Set `typed`, then offer every valid name. */
struct hwpick__nearest {
    struct hwpick__span typed;
    const char *name; /* NULL until one is offered. */
    size_t distance;
};

void hwpick__nearest_offer(struct hwpick__nearest *nearest, const char *name);

#endif
