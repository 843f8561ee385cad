/* The right to replace a file, on any POSIX file system, with or without locks.
 *
 * A bid is a file with a name of its own in a folder beside the target, and it holds if it is the
 * only one there. It is also the target's next contents. So a bid that is taken away, however
 * wrongly, can no longer be renamed over the target, and its owner finds that out. */
#ifndef HWPICK_BASE_BID_H
#define HWPICK_BASE_BID_H

#include "base/status.h"

#if !defined(_WIN32)

enum { HWPICK__BID_NAME_BYTES = 112 };

struct hwpick__bid {
    char *folder;
    char *path; /* NULL: none is held. */
    int folder_fd, fd;
    /* What is left of a bid that was taken away, or "". Until the target has been replaced, its
     * owner may wake and write into it. */
    char ousted[HWPICK__BID_NAME_BYTES];
};

/* Takes `folder` over, which may be NULL for lack of memory. Others may take the bid away once
 * it has stood still for `lease_ns`. After any result, call hwpick__bid_release(). */
hwpick_status hwpick__bid_take(struct hwpick__bid *bid, char *folder, uint64_t wait_ns,
                               uint64_t lease_ns);
bool hwpick__bid_holds(const struct hwpick__bid *bid);
/* `replaced`: the target is no longer the file that an earlier owner may have open. */
void hwpick__bid_release(struct hwpick__bid *bid, bool replaced);

#endif
#endif
