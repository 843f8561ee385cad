#include "base/buffer.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool buffer_make_room(struct hwpick__buffer *buffer, size_t len)
{
    if (!buffer->failed &&
        !hwpick__reserve(&buffer->text, &buffer->capacity, buffer->len + len + 1, 1))
        buffer->failed = true;
    return !buffer->failed;
}

void hwpick__buffer_add(struct hwpick__buffer *buffer, const char *bytes, size_t len)
{
    if (!buffer_make_room(buffer, len))
        return;
    if (len)
        memcpy(buffer->text + buffer->len, bytes, len);
    buffer->len += len;
    buffer->text[buffer->len] = '\0';
}

void hwpick__buffer_puts(struct hwpick__buffer *buffer, const char *string)
{
    hwpick__buffer_add(buffer, string, strlen(string));
}

void hwpick__buffer_printf(struct hwpick__buffer *buffer, const char *format, ...)
{
    /* Most pieces fit the first guess, and are formatted only once. */
    size_t room = 128;
    while (buffer_make_room(buffer, room)) {
        va_list args;
        va_start(args, format);
        int len = vsnprintf(buffer->text + buffer->len, room + 1, format, args);
        va_end(args);
        if (len >= 0 && (size_t)len <= room) {
            buffer->len += (size_t)len;
            return;
        }
        buffer->text[buffer->len] = '\0';
        buffer->failed = len < 0;
        room = (size_t)len;
    }
}

void hwpick__buffer_release(struct hwpick__buffer *buffer)
{
    free(buffer->text);
    *buffer = (struct hwpick__buffer){0};
}

struct hwpick__number_text hwpick__size_text(uint64_t size)
{
    static const char suffixes[][4] = {"", "Ki", "Mi", "Gi", "Ti"};
    size_t power = 0;
    for (; size && size % 1024 == 0 && power + 1 < HWPICK__COUNT(suffixes); power++)
        size /= 1024;
    struct hwpick__number_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 "%s", size, suffixes[power]);
    return out;
}

struct hwpick__number_text hwpick__decimal_text(double value, unsigned decimals)
{
    int width = decimals < 6 ? (int)decimals : 6;
    unsigned scale = 1;
    for (int i = 0; i < width; i++)
        scale *= 10;
    double scaled = (value < 0 ? -value : value) * scale + 0.5;
    struct hwpick__number_text out = {"?"};
    if (scaled < 1e19) {
        uint64_t units = (uint64_t)scaled;
        /* A precision of 0 prints nothing for a zero, which drops the fraction. */
        snprintf(out.text, sizeof out.text, "%s%" PRIu64 "%s%.*u", value < 0 && units ? "-" : "",
                 units / scale, width ? "." : "", width, (unsigned)(units % scale));
    }
    return out;
}

struct hwpick__number_text hwpick__duration_text(double ns)
{
    static const char units[][4] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < HWPICK__COUNT(units); unit++)
        ns /= 1000;
    unsigned decimals = ns < 9.995 ? 2 : ns < 99.95 ? 1 : 0;
    struct hwpick__number_text out;
    snprintf(out.text, sizeof out.text, "%.24s %.2s", hwpick__decimal_text(ns, decimals).text,
             units[unit]);
    return out;
}
