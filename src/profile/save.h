/* Merging entries into a file. An operation there whose seal is unbroken was checked when it was
 * written, so unless something is added to it, it is carried over as bytes. And an entry that
 * remembers the seal which its twin still has is in the file already. */
#ifndef HWPICK_PROFILE_SAVE_H
#define HWPICK_PROFILE_SAVE_H

#include "base/update.h"
#include "profile/store.h"

#define HWPICK__SAVE_WAIT_NS (30000 * HWPICK_MS)

struct hwpick__save {
    struct hwpick__update update;
    const char *path;
    char machine[HWPICK_MAX_NAME_BYTES + 1]; /* Whose superseded entries go, or "". */
    struct hwpick__buffer old_text;
    struct hwpick__entry *entries; /* The file's. */
    struct hwpick__entry *added;
    struct hwpick__entry *added_trees; /* These add nothing to a file that lacks their twins. */
};

/* Waits for the file's lock and reads the file, which need not exist. After any result, call
 * hwpick__save_end(). */
hwpick_status hwpick__save_begin(struct hwpick__save *save, const char *path, bool carries,
                                 uint64_t wait_ns);
/* Copies what the store has measured or grown, and the file lacks. */
hwpick_status hwpick__save_gather(struct hwpick__save *save, struct hwpick__store *store);
/* Adds that to `entries`. */
hwpick_status hwpick__save_merge(struct hwpick__save *save);
hwpick_status hwpick__save_commit(struct hwpick__save *save);
/* After a commit, tells the store what need not be gathered again. */
void hwpick__save_acknowledge(const struct hwpick__save *save, struct hwpick__store *store);
void hwpick__save_end(struct hwpick__save *save);

#endif
