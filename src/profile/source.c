#include "profile/source.h"

#include "base/alloc.h"

#include <string.h>

enum { FIRST_STEP_BYTES = 8192, LONGEST_STEP_BYTES = 16384 };
/* Enough for a seal and an operation's line, since one hop is often followed by another. */
enum { LANDING_BYTES = 768 };
/* With room for the line that a step cuts. */
enum { WINDOW_BYTES = LONGEST_STEP_BYTES + 2048 };

struct hwpick__profile_source hwpick__profile_in_file(const struct hwpick__file *file)
{
    return (struct hwpick__profile_source){file, NULL, file->bytes, file->path, 0};
}

struct hwpick__profile_source hwpick__profile_in_text(struct hwpick__span text, const char *origin)
{
    return (struct hwpick__profile_source){NULL, text.at ? text.at : "", text.len, origin, 0};
}

static hwpick_status copy_profile_bytes(const struct hwpick__profile_source *source, uint64_t from,
                                        char *out, size_t len)
{
    if (source->file)
        return hwpick__file_read_at(source->file, from, out, len);
    if (len)
        memcpy(out, source->text + from, len);
    return HWPICK_OK;
}

hwpick_status hwpick__profile_bytes(const struct hwpick__profile_source *source, uint64_t from,
                                    uint64_t to, struct hwpick__buffer *out)
{
    to = to < source->bytes ? to : source->bytes;
    size_t len = from < to ? (size_t)(to - from) : 0;
    if (out->failed || !hwpick__reserve(&out->text, &out->capacity, out->len + len + 1, 1))
        return HWPICK_ERR_NO_MEMORY;
    char *at = out->text + out->len;
    out->len += len;
    at[len] = '\0';
    return copy_profile_bytes(source, from, at, len);
}

void hwpick__cursor_aim(struct hwpick__cursor *cursor, uint64_t from, uint64_t end)
{
    const struct hwpick__profile_source *source = cursor->source;
    cursor->end = end;
    cursor->step = FIRST_STEP_BYTES;
    cursor->fetched_to = source->file ? from : end;
    cursor->rest = source->file ? hwpick__span_of(NULL)
                                : (struct hwpick__span){source->text + from, (size_t)(end - from)};
}

static void cursor_fetch(struct hwpick__cursor *cursor)
{
    struct hwpick__buffer *window = &cursor->window;
    if (cursor->rest.len)
        memmove(window->text, cursor->rest.at, cursor->rest.len);
    window->len = cursor->rest.len;
    uint64_t left = cursor->end - cursor->fetched_to;
    size_t room = left < WINDOW_BYTES ? (size_t)left : WINDOW_BYTES;
    window->failed = !hwpick__reserve(&window->text, &window->capacity, room + 1, 1);
    /* Doubling keeps the time for a huge line in proportion to it. */
    uint64_t to = cursor->fetched_to + (window->len > cursor->step ? window->len : cursor->step);
    to = to < cursor->end ? to : cursor->end;
    cursor->status = hwpick__profile_bytes(cursor->source, cursor->fetched_to, to, window);
    cursor->rest = hwpick__text_of(window);
    cursor->fetched_to = to;
    cursor->step = LONGEST_STEP_BYTES;
}

bool hwpick__cursor_line(struct hwpick__cursor *cursor, struct hwpick__span *line)
{
    while (cursor->status == HWPICK_OK) {
        const char *end = memchr(cursor->rest.at, '\n', cursor->rest.len);
        if (end) {
            *line = (struct hwpick__span){cursor->rest.at, (size_t)(end - cursor->rest.at)};
            cursor->rest = (struct hwpick__span){end + 1, cursor->rest.len - line->len - 1};
            return true;
        }
        if (cursor->fetched_to == cursor->end)
            return hwpick__span_next(&cursor->rest, '\n', line);
        cursor_fetch(cursor);
    }
    return false;
}

bool hwpick__cursor_peek(struct hwpick__cursor *cursor, struct hwpick__span *line)
{
    if (!hwpick__cursor_line(cursor, line))
        return false;
    cursor->rest =
        (struct hwpick__span){line->at, (size_t)(cursor->rest.at - line->at) + cursor->rest.len};
    return true;
}

bool hwpick__cursor_hop(struct hwpick__cursor *cursor, uint64_t bytes,
                        bool (*lands)(struct hwpick__span after, uint64_t bytes))
{
    uint64_t from = hwpick__cursor_offset(cursor);
    if (!bytes || bytes > cursor->end - from)
        return false;
    char copy[LANDING_BYTES];
    copy[0] = '\0';
    uint64_t to = from + bytes, left = cursor->source->bytes - (to - 1);
    size_t len = left < sizeof copy ? (size_t)left : sizeof copy;
    bool is_at_hand = bytes - 1 + len <= cursor->rest.len;
    const char *landing = is_at_hand ? cursor->rest.at + bytes - 1 : copy;
    if (!is_at_hand)
        cursor->status = copy_profile_bytes(cursor->source, to - 1, copy, len);
    if (cursor->status != HWPICK_OK || landing[0] != '\n' ||
        !lands((struct hwpick__span){landing + 1, len - 1}, bytes))
        return false;
    if (bytes <= cursor->rest.len) {
        cursor->rest =
            (struct hwpick__span){cursor->rest.at + bytes, cursor->rest.len - (size_t)bytes};
        return true;
    }
    /* Only a file has more than is at hand. */
    hwpick__cursor_aim(cursor, to, cursor->end);
    len = len - 1 < cursor->end - to ? len - 1 : (size_t)(cursor->end - to);
    cursor->window.len = 0;
    hwpick__buffer_add(&cursor->window, copy + 1, len);
    if (cursor->window.failed) {
        cursor->status = HWPICK_ERR_NO_MEMORY;
        return false;
    }
    cursor->rest = hwpick__text_of(&cursor->window);
    cursor->fetched_to += len;
    return true;
}
