/* Changing a file that other processes read and change too. */
#ifndef HWPICK_BASE_UPDATE_H
#define HWPICK_BASE_UPDATE_H

#include "base/bid.h"
#include "base/file.h"

#define HWPICK__UPDATE_SUFFIX ".hwpick-new"

/* The right to change one file, held from before it is read until after it is written. */
struct hwpick__update {
    char *path; /* With symbolic links followed, so that they stay links. */
    bool may_append;
#if defined(_WIN32)
    char *temp_path; /* Both the lock and the next contents. */
    hwpick__descriptor fd;
#else
    struct hwpick__bid bid;
    bool replaced;
#endif
};

/* A lease grows by this with the file, which takes time to read. */
enum { HWPICK__LEASE_NS_PER_BYTE = 100 };

/* Creates the folders and waits up to `wait_ns` for other writers. Except on Windows, they may take
 * the right away from a holder that stands still for `lease_ns`. Its writing then fails with
 * HWPICK_ERR_BUSY, and it may begin again. After any result, call hwpick__update_end(). */
hwpick_status hwpick__update_lease(struct hwpick__update *update, const char *path,
                                   uint64_t wait_ns, uint64_t lease_ns);

/* For a writer that does not begin again. */
static inline hwpick_status hwpick__update_begin(struct hwpick__update *update, const char *path,
                                                 uint64_t wait_ns)
{
    return hwpick__update_lease(update, path, wait_ns, 60000 * HWPICK_MS);
}

/* Readers, and whoever looks after a crash, see all of the old contents or all of the new. */
hwpick_status hwpick__update_commit(struct hwpick__update *update, const char *text, size_t len);
/* In place of that, if `may_append`, for a file of `offset` bytes. They may see part of the text.
 */
hwpick_status hwpick__update_append(struct hwpick__update *update, uint64_t offset,
                                    const char *text, size_t len);
/* Before a commit, gives the old contents another name, in place of any file that has it. */
hwpick_status hwpick__update_move_aside(struct hwpick__update *update, const char *aside);
void hwpick__update_end(struct hwpick__update *update);

#endif
