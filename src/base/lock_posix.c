#include "base/lock.h"

#if !defined(_WIN32)

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static hwpick_status fail_to_lock(int error, const char *verb, const char *path)
{
    hwpick_status status = hwpick__fail_errno(error, verb, path);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_ERR_IO;
}

hwpick_status hwpick__lock_try(struct hwpick__lock *lock, const char *path)
{
    /* Linux refuses O_CREAT on another user's file in a sticky folder, so try without it first. */
    int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    int fd = open(path, flags);
    if (fd < 0 && errno == ENOENT) {
        fd = open(path, flags | O_CREAT | O_EXCL, 0444);
        if (fd >= 0)
            fchmod(fd, 0444);
        else if (errno == EEXIST)
            fd = open(path, flags);
    }
    lock->fd = -1;
    if (fd < 0)
        return fail_to_lock(errno, "open", path);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        lock->fd = fd;
        return HWPICK_OK;
    }
    int error = errno;
    close(fd);
    if (error == EWOULDBLOCK || error == EINTR)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process holds %s", path);
    return fail_to_lock(error, "lock", path);
}

void hwpick__lock_release(struct hwpick__lock *lock)
{
    if (lock->fd >= 0) {
        /* Closing alone would leave the lock with any child forked in the meantime. */
        flock(lock->fd, LOCK_UN);
        close(lock->fd);
    }
    lock->fd = -1;
}

#endif
