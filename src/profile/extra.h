/* The fields and records of a profile that this version does not know. They stay with the entry,
 * series or tree that they were found in, and are written back on the line they came from. */
#ifndef HWPICK_PROFILE_EXTRA_H
#define HWPICK_PROFILE_EXTRA_H

#include "base/buffer.h"

struct hwpick__extra {
    struct hwpick__extra *next;
    uint64_t place;      /* Which of its owner's lines it is on, or under. */
    uint64_t updated_us; /* Its owner's, when it was read. */
    size_t key_len;
    char text[]; /* " key=value", or a record's lines, each after a newline. */
};

/* Tells a line from the others of its owner. `subject` may be NULL. */
uint64_t hwpick__line_place(const char *keyword, const char *subject, uint64_t number);

/* Puts `lead` and `text` at the head of `list`, with no place yet. The first `key_len` bytes of
 * `text` identify it there. False: out of memory. */
bool hwpick__extra_push(struct hwpick__extra **list, const char *lead, struct hwpick__span text,
                        size_t key_len);
/* Moves all of `*from` to `*list`, and returns how many that was. */
size_t hwpick__extras_move(struct hwpick__extra **list, struct hwpick__extra **from,
                           uint64_t place);
/* Dates and sorts a list that has been read. */
void hwpick__extras_settle(struct hwpick__extra **list, uint64_t updated_us);
/* Takes over both. Of two values for one field, the newer stays. */
struct hwpick__extra *hwpick__extras_merge(struct hwpick__extra *a, struct hwpick__extra *b);
void hwpick__extras_destroy(struct hwpick__extra *list);

/* A profile being written. */
struct hwpick__output {
    struct hwpick__buffer *text;
    size_t records; /* As the limit counts them. */
};

/* Writes the lines of one owner. */
struct hwpick__pen {
    struct hwpick__output *out;
    const struct hwpick__extra **extras;
    size_t extra_count;
};

/* Failure shows in the output's text. */
struct hwpick__pen hwpick__pen_open(struct hwpick__output *out, const struct hwpick__extra *extras);
void hwpick__pen_close(struct hwpick__pen *pen);
bool hwpick__pen_has_extra(const struct hwpick__pen *pen, uint64_t place);
/* Adds what belongs to the line, and a newline. */
void hwpick__pen_end_line(struct hwpick__pen *pen, uint64_t place);

#endif
