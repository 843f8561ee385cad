/* The right to replace a file, on any POSIX file system, with or without locks.
 *
 * A claim is a file with a name of its own in a folder beside the target, and it holds if it is the
 * only one there. It is also the target's next contents. So a claim that is taken away, however
 * wrongly, can no longer be renamed over the target, and its owner finds that out. */
#ifndef HWPICK_BASE_CLAIM_H
#define HWPICK_BASE_CLAIM_H

#include "base/status.h"

#if !defined(_WIN32)

enum { HWPICK__CLAIM_NAME_BYTES = 96 };

struct hwpick__claim {
    char *folder;
    char *path; /* NULL: none is held. */
    int folder_fd, fd;
    /* What is left of a claim that was taken away, or "". Until the target has been replaced, its
     * owner may wake and write into it. */
    char ousted[HWPICK__CLAIM_NAME_BYTES];
};

/* Takes `folder` over, which may be NULL for lack of memory. Others may take the claim away once
 * it has stood still for `lease_ns`. After any result, call hwpick__claim_release(). */
hwpick_status hwpick__claim_take(struct hwpick__claim *claim, char *folder, uint64_t wait_ns,
                                 uint64_t lease_ns);
bool hwpick__claim_holds(const struct hwpick__claim *claim);
/* `replaced`: the target is no longer the file that an earlier owner may have open. */
void hwpick__claim_release(struct hwpick__claim *claim, bool replaced);

#endif
#endif
