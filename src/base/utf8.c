/* Characters of UTF-8, and which are safe to show. */
#include "base/text.h"

#include <string.h>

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
