/* A start-up's claim to one operation of one profile: a locked file beside that profile. Others
 * that would do the same work wait for it, and it holds a note of what is being run, for the next
 * start to find if this one dies. */
#ifndef HWPICK_CALIBRATE_CLAIM_H
#define HWPICK_CALIBRATE_CLAIM_H

#include "base/lease.h"

/* Starts zeroed, but for a descriptor of -1. */
struct hwpick__claim {
    char *path; /* NULL: there is to be none. */
    struct hwpick__lease lease;
    unsigned openings;
    char build[HWPICK__LOCK_BYTES - HWPICK__LEASE_FREE_OFFSET]; /* Of a holder that died. */
};

enum hwpick__claim_answer {
    HWPICK__CLAIM_SETTLED, /* It is ours, or there can be none. */
    HWPICK__CLAIM_ENDED,   /* Its holder has finished, so the profile may have news. */
    /* Its holder died or hung in a callback, and left `lease.holder.note` and `build`. */
    HWPICK__CLAIM_ORPHANED,
    HWPICK__CLAIM_FOLLOW, /* Its holder is doing what we would, and no more. */
    HWPICK__CLAIM_WAIT,
    HWPICK__CLAIM_GIVE_UP,
    HWPICK__CLAIM_RECURSES
};

/* `profile_path` may be NULL. `key` stands for the machine and the operation. Fails only for lack
 * of memory. */
hwpick_status hwpick__claim_init(struct hwpick__claim *claim, const char *profile_path,
                                 uint64_t key);
/* Never waits. */
enum hwpick__claim_answer hwpick__claim_ask(struct hwpick__claim *claim,
                                            struct hwpick__posting *self, const char *build);
/* Follows HWPICK__CLAIM_ORPHANED. If the file is kept, there will be no claim. */
void hwpick__claim_bury(struct hwpick__claim *claim, bool keeps_file);
void hwpick__claim_end(struct hwpick__claim *claim);

#endif
