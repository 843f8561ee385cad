/* Writing text. Numbers come out the same in every locale, which "%f" does not promise. */
#ifndef HWPICK_BASE_BUFFER_H
#define HWPICK_BASE_BUFFER_H

#include "base/status.h"
#include "base/text.h"

/* A growing NUL-terminated string. A zeroed one is empty. `failed` is sticky, so a writer appends
 * freely and checks once. */
struct hwpick__buffer {
    char *text; /* NULL until something is added. */
    size_t len;
    size_t capacity;
    bool failed;
};

void hwpick__buffer_add(struct hwpick__buffer *buffer, const char *bytes, size_t len);
void hwpick__buffer_puts(struct hwpick__buffer *buffer, const char *string);
void hwpick__buffer_printf(struct hwpick__buffer *buffer, const char *format, ...)
    HWPICK__PRINTF(2, 3);
void hwpick__buffer_release(struct hwpick__buffer *buffer);

/* Returned by value, so that a call can sit among printf() arguments: hwpick__size_text(n).text */
struct hwpick__number_text {
    char text[32];
};

/* Exact, and accepted by hwpick__parse_size(): "4097", "64Ki". */
struct hwpick__number_text hwpick__size_text(uint64_t size);
/* Three significant digits: "12.5 ns", "1.20 ms". */
struct hwpick__number_text hwpick__duration_text(double ns);
/* At most six decimals: "1.25". */
struct hwpick__number_text hwpick__decimal_text(double value, unsigned decimals);
/* The shortest that hwpick__parse_real() reads back exactly: "0.02", "3", "1.5e-9". */
struct hwpick__number_text hwpick__real_text(double value);

static inline struct hwpick__span hwpick__text_of(const struct hwpick__buffer *buffer)
{
    struct hwpick__span text = {buffer->text ? buffer->text : "", buffer->len};
    return text;
}

#endif
