/* A small file with a lock on it, which the system drops if its holder dies. */
#ifndef HWPICK_BASE_LOCK_H
#define HWPICK_BASE_LOCK_H

#include "base/file.h"

/* Nothing is read or written beyond this. */
enum { HWPICK__LOCK_BYTES = 8192 };

struct hwpick__lock {
    hwpick__descriptor fd;
    bool created; /* By this opening. */
    bool writable;
    bool held;
};

/* Creates the file if need be. Release the lock after any result. */
hwpick_status hwpick__lock_open(struct hwpick__lock *lock, const char *path, bool for_all_users);
/* Never waits: HWPICK_ERR_BUSY if it is held, and HWPICK_ERR_IO where locks do not work. */
hwpick_status hwpick__lock_take(struct hwpick__lock *lock, const char *path);
void hwpick__lock_release(struct hwpick__lock *lock);

/* These two work whoever holds the lock. Reading gives the number of bytes, which is 0 on failure.
 */
size_t hwpick__lock_read(const struct hwpick__lock *lock, size_t offset, void *out, size_t len);
bool hwpick__lock_write(const struct hwpick__lock *lock, size_t offset, const void *bytes,
                        size_t len);

/* Whether `path` still names this file. */
bool hwpick__lock_is_at(const struct hwpick__lock *lock, const char *path);
/* Leaves a successor of that name alone. False if this file is still there. */
bool hwpick__lock_remove(const struct hwpick__lock *lock, const char *path);

/* Whether there is a regular file at `path`, or nothing yet. */
bool hwpick__may_lock_beside(const char *path);
/* Removes the files that are named as `path` is, but for its last `varying` hexadecimal digits, and
 * that nobody has written for `age_s`. */
void hwpick__locks_sweep(const char *path, size_t varying, uint64_t age_s);

#endif
