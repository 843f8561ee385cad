#include "base/width.h"

/* The blocks of Unicode that names are written in. wcwidth() would depend on the host's locale. */
static const struct {
    uint32_t first, last;
    unsigned columns;
} unusual_widths[] = {
    {0x0300, 0x036f, 0},   /* Accents, which macOS keeps apart from their letters. */
    {0x1100, 0x115f, 2},   /* Hangul in parts: the first has the syllable's width. */
    {0x1160, 0x11ff, 0},   /* The other parts. */
    {0x200b, 0x200f, 0},   /* Joiners and marks of direction. */
    {0x3099, 0x309a, 0},   /* Kana's voicing marks. */
    {0x2e80, 0xa4cf, 2},   /* Kana, Han and their punctuation. */
    {0xac00, 0xd7a3, 2},   /* Hangul. */
    {0xf900, 0xfaff, 2},   /* More Han. */
    {0xfe00, 0xfe0f, 0},   /* Variation selectors. */
    {0xff01, 0xff60, 2},   /* Full-width forms. */
    {0x1f300, 0x1f64f, 2}, /* Emoji. */
    {0x1f680, 0x1f6ff, 2}, /* More emoji. */
    {0x1f900, 0x1faff, 2}, /* More emoji. */
    {0x20000, 0x3fffd, 2}, /* More Han. */
};

static size_t character_width(uint32_t code)
{
    for (size_t i = 0; code >= unusual_widths[0].first && i < HWPICK__COUNT(unusual_widths); i++)
        if (code >= unusual_widths[i].first && code <= unusual_widths[i].last)
            return unusual_widths[i].columns;
    return 1;
}

size_t hwpick__text_width(const char *text)
{
    size_t width = 0;
    uint32_t code;
    for (struct hwpick__span rest = hwpick__span_of(text); rest.len;)
        width += hwpick__utf8_next(&rest, &code) ? character_width(code) : 1;
    return width;
}

int hwpick__padding(const char *text, size_t columns)
{
    size_t width = hwpick__text_width(text);
    return width < columns ? (int)(columns - width) : 0;
}
