/* One line of a profile: `keyword subject key=value ...`, where a value is bare or in double
 * quotes. A table of fields maps the keys to a struct, for reading and writing alike. */
#ifndef HWPICK_PROFILE_RECORD_H
#define HWPICK_PROFILE_RECORD_H

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/text.h"
#include "profile/extra.h"

struct hwpick__field {
    char key[28]; /* Empty for the subject, which comes first if there is one. */
    uint16_t offset;
    bool is_number; /* A uint64_t; otherwise a const char pointer. */
};

struct hwpick__record {
    const char *keyword;
    const struct hwpick__field *fields;
    size_t field_count;
};

/* Whether a word could be a keyword or a field's key. */
bool hwpick__is_key(struct hwpick__span word);

/* Reads what follows the keyword into `target`, with strings in `arena`. Fields that the table
 * lacks go on the list `unknown`, or are damage if that is NULL. */
hwpick_status hwpick__record_read(const struct hwpick__record *record, struct hwpick__span rest,
                                  struct hwpick__arena *arena, void *target,
                                  struct hwpick__extra **unknown);
/* The same for the end of a line that has no fields of its own. */
hwpick_status hwpick__fields_read(const char *keyword, struct hwpick__span rest,
                                  struct hwpick__extra **unknown);

/* `number` tells apart the lines that share a subject. */
uint64_t hwpick__record_place(const struct hwpick__record *record, const void *source,
                              uint64_t number);

/* Writes the whole line, less the fields that are 0 or NULL. */
void hwpick__record_write(const struct hwpick__record *record, const void *source, unsigned indent,
                          uint64_t number, struct hwpick__pen *pen);

/* Appends `lead` and a number, several times faster than printf() does. */
void hwpick__write_number(struct hwpick__buffer *text, char lead, uint64_t number);
/* For a hint, which is known only once what follows it is written. */
void hwpick__write_insert(struct hwpick__buffer *text, size_t at, struct hwpick__span piece);

#endif
