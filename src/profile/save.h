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
    size_t paid_calls;                 /* The store's. */
};

/* A save that another writer has taken over from is begun again, with a longer lease. */
struct hwpick__save_tries {
    uint64_t wait_ns; /* What is left, for all of them. */
    uint64_t lease_ns;
    unsigned count;
};

/* Waits for the right to write the file. After any result, call hwpick__save_end(). */
hwpick_status hwpick__save_begin(struct hwpick__save *save, const char *path,
                                 struct hwpick__save_tries *tries);
/* Whether a save that ended with this status is worth another try. */
bool hwpick__save_again(const struct hwpick__save_tries *tries, hwpick_status status);

/* Reads the file, which need not exist. */
hwpick_status hwpick__save_read(struct hwpick__save *save, bool carries);
/* Adds to the message of its failure. */
hwpick_status hwpick__save_refuse(hwpick_status status);
/* In place of reading it, for an addition. */
hwpick_status hwpick__save_survey(const struct hwpick__save *save,
                                  struct hwpick__contents *contents, const char *machine);
/* Copies what the store has measured or grown, and the file lacks: by `contents` after a survey,
 * and otherwise that is NULL. */
hwpick_status hwpick__save_gather(struct hwpick__save *save, struct hwpick__store *store,
                                  const struct hwpick__contents *contents);
/* Appends that to the file if there is room. If not, the save is as it was begun. */
hwpick_status hwpick__save_append(struct hwpick__save *save,
                                  const struct hwpick__contents *contents, bool *done);
/* Adds what was gathered to `entries`. */
hwpick_status hwpick__save_merge(struct hwpick__save *save);
hwpick_status hwpick__save_commit(struct hwpick__save *save);
/* After a commit or an addition, tells the store what need not be gathered again. */
void hwpick__save_acknowledge(const struct hwpick__save *save, struct hwpick__store *store);
void hwpick__save_end(struct hwpick__save *save);

#endif
