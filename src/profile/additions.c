#include "profile/additions.h"

#include <string.h>

enum { FIRST_LOOK_BYTES = 256 };

static bool line_has_keyword(struct hwpick__span line, const char *keyword)
{
    return line.len && line.at[0] == keyword[0] && hwpick__span_skip(&line, keyword) &&
           (!line.len || hwpick__is_space(line.at[0]));
}

/* Where the last whole line with the keyword ends, or 0. */
static size_t after_last_line(struct hwpick__span text, const char *keyword)
{
    size_t end = 0; /* Of the line that is being looked at. */
    for (size_t at = text.len; at-- > 0;) {
        if (text.at[at] != '\n')
            continue;
        if (end && line_has_keyword((struct hwpick__span){text.at + at + 1, end - at - 1}, keyword))
            return end;
        end = at + 1;
    }
    return 0;
}

/* A power cut can leave zeros in place of any part of the last write. */
static size_t untorn_bytes(struct hwpick__span text, bool may_be_zeros)
{
    size_t whole = after_last_line(text, HWPICK__ADDITION_END);
    if (whole && whole == text.len) {
        size_t last =
            after_last_line((struct hwpick__span){text.at, whole - 1}, HWPICK__ADDITION_END);
        whole = memchr(text.at + last, '\0', whole - last) ? last : whole;
    }
    const char *rest = text.at + whole;
    size_t same = 0;
    while (whole + same < text.len && rest[same] && rest[same] == HWPICK__ADDITION_START[same])
        same++;
    bool is_torn = whole + same == text.len || same == strlen(HWPICK__ADDITION_START) ||
                   (!rest[same] && may_be_zeros);
    return is_torn ? whole : text.len;
}

size_t hwpick__additions_whole(struct hwpick__span text)
{
    return untorn_bytes(text, true);
}

static void settle_additions(struct hwpick__profile_source *source, struct hwpick__span after_end)
{
    uint64_t start = source->bytes - after_end.len;
    size_t whole = untorn_bytes(after_end, start > HWPICK__SMALL_PROFILE_BYTES);
    source->additions_at = whole ? start : 0;
    source->bytes = start + whole;
}

hwpick_status hwpick__additions_find(struct hwpick__profile_source *source)
{
    struct hwpick__buffer copy = {0};
    hwpick_status status = HWPICK_OK;
    for (uint64_t look = FIRST_LOOK_BYTES, from = 1; from && status == HWPICK_OK; look *= 4) {
        from = source->file && look < source->bytes ? source->bytes - look : 0;
        copy.len = 0;
        if (source->file)
            status = hwpick__profile_bytes(source, from, source->bytes, &copy);
        struct hwpick__span tail = source->file
                                       ? hwpick__text_of(&copy)
                                       : (struct hwpick__span){source->text, (size_t)source->bytes};
        size_t start = status == HWPICK_OK ? after_last_line(tail, "end") : 0;
        if (start) {
            settle_additions(source, (struct hwpick__span){tail.at + start, tail.len - start});
            break;
        }
    }
    hwpick__buffer_release(&copy);
    return status;
}
