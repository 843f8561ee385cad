/* What a context knows of a large file that it reads and adds to once for each operation. Keeping
 * up with the file then costs only what was added to it. */
#ifndef HWPICK_PROFILE_CONTENTS_H
#define HWPICK_PROFILE_CONTENTS_H

#include "profile/format.h"

/* Zeroed, it knows nothing. */
struct hwpick__contents {
    /* The file is large, sound and of this version, and `listing` has all of this machine's
     * operations. If not, it can only be read and written whole. */
    bool is_listed;
    struct hwpick__op_listing listing;
    uint64_t id, changed_ns, bytes; /* As last seen. */
    uint64_t whole_bytes;           /* Less a torn addition. */
    uint64_t last_bytes_sum;        /* Tells a file that has grown from another with its id. */
    uint64_t sorted_bytes;          /* Before any addition. */
};

/* Damage is no failure here. After a failure it knows nothing. */
hwpick_status hwpick__contents_update(struct hwpick__contents *contents,
                                      const struct hwpick__file *file, const char *machine);
void hwpick__contents_release(struct hwpick__contents *contents);

/* Whether an addition of this size is better than writing the file afresh. */
bool hwpick__contents_have_room(const struct hwpick__contents *contents, size_t bytes,
                                size_t records);

#endif
