/* A profile's bytes, in a file or in memory, and reading them by lines. */
#ifndef HWPICK_PROFILE_SOURCE_H
#define HWPICK_PROFILE_SOURCE_H

#include "base/file.h"

struct hwpick__profile_source {
    const struct hwpick__file *file; /* NULL: `text`. */
    const char *text;
    uint64_t bytes;
    const char *origin; /* For messages. */
    /* Where the `end` line ends. 0: nothing follows, or nobody has looked. */
    uint64_t additions_at;
};

struct hwpick__profile_source hwpick__profile_in_file(const struct hwpick__file *file);
struct hwpick__profile_source hwpick__profile_in_text(struct hwpick__span text, const char *origin);

/* Appends the bytes in [from, to), or those of them that there are. */
hwpick_status hwpick__profile_bytes(const struct hwpick__profile_source *source, uint64_t from,
                                    uint64_t to, struct hwpick__buffer *out);

/* A file goes through a small window, since fresh pages cost more than reading does. */
struct hwpick__cursor {
    const struct hwpick__profile_source *source;
    struct hwpick__span rest; /* Fetched, and not yet taken. */
    uint64_t fetched_to, end;
    size_t step;
    struct hwpick__buffer window; /* The caller releases it. */
    hwpick_status status;
};

/* Sets `source` first. Reading goes on from `from`, and stops at `end`. */
void hwpick__cursor_aim(struct hwpick__cursor *cursor, uint64_t from, uint64_t end);
/* The line is valid until the next call. False at the end, or after a failure. */
bool hwpick__cursor_line(struct hwpick__cursor *cursor, struct hwpick__span *line);
/* The same, but the line is still to come. */
bool hwpick__cursor_peek(struct hwpick__cursor *cursor, struct hwpick__span *line);

static inline uint64_t hwpick__cursor_offset(const struct hwpick__cursor *cursor)
{
    return cursor->fetched_to - cursor->rest.len;
}

/* Moves on by `bytes`, but only if a line ends there and `lands` accepts the text that follows. */
bool hwpick__cursor_hop(struct hwpick__cursor *cursor, uint64_t bytes,
                        bool (*lands)(struct hwpick__span after, uint64_t bytes));

#endif
