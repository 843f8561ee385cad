/* One line of a profile: `keyword subject key=value ...`, where a value is bare or in double
 * quotes. A table of fields maps the keys to a struct, for reading and writing alike. */
#ifndef HWPICK_PROFILE_RECORD_H
#define HWPICK_PROFILE_RECORD_H

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/text.h"

struct hwpick__field {
    char key[28]; /* Empty for the subject, which comes first. */
    uint16_t offset;
    bool is_number; /* A uint64_t; otherwise a const char pointer. */
};

struct hwpick__record {
    const char *keyword;
    const struct hwpick__field *fields;
    size_t field_count;
};

/* Reads what follows the keyword into `target`, with strings in `arena`. */
hwpick_status hwpick__record_read(const struct hwpick__record *record, struct hwpick__span rest,
                                  struct hwpick__arena *arena, void *target);

/* Writes the whole line, less the fields that are 0 or NULL. */
void hwpick__record_write(const struct hwpick__record *record, const void *source, unsigned indent,
                          struct hwpick__buffer *out);

#endif
