#include "base/lock.h"

#if !defined(_WIN32)

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

/* A profile may lie in a folder that is huge, and not ours. */
enum { MOST_SWEPT_NAMES = 2000 };

/* Linux refuses O_CREAT on another user's file in a sticky folder, so try without it first. */
static int open_lock_to_write(struct hwpick__lock *lock, const char *path, bool for_all_users)
{
    int fd = open(path, O_RDWR | LOCK_OPEN_FLAGS);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    fd = open(path, O_RDWR | LOCK_OPEN_FLAGS | O_CREAT | O_EXCL, 0666);
    lock->created = fd >= 0;
    if (lock->created && for_all_users)
        fchmod(fd, 0666);
    return fd < 0 && errno == EEXIST ? open(path, O_RDWR | LOCK_OPEN_FLAGS) : fd;
}

static bool is_fit_to_write(int fd)
{
    struct stat info;
    return hwpick__file_may_reach(HWPICK__LOCK_BYTES) && fstat(fd, &info) == 0 &&
           S_ISREG(info.st_mode) && info.st_nlink == 1 && info.st_size <= HWPICK__LOCK_BYTES;
}

/* Release 0.1 made the shared file read-only, and it stays until the machine restarts. */
static bool make_lock_writable(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 && info.st_mode == (S_IFREG | 0444) && info.st_nlink == 1 &&
           !info.st_size && fchmod(fd, 0666) == 0;
}

/* A host that has closed its standard output would otherwise print into the file. */
static int move_above_stdio(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int error = errno;
    close(fd);
    errno = error;
    return moved;
}

hwpick_status hwpick__lock_open(struct hwpick__lock *lock, const char *path, bool for_all_users)
{
    *lock = (struct hwpick__lock){.fd = -1};
    int fd = open_lock_to_write(lock, path, for_all_users);
    /* Its last holder has just removed it. */
    if (fd < 0 && errno == ENOENT)
        fd = open_lock_to_write(lock, path, for_all_users);
    bool may_write = fd >= 0;
    if (fd < 0 && errno != ENOENT) {
        int error = errno;
        fd = open(path, O_RDONLY | LOCK_OPEN_FLAGS);
        errno = error;
    }
    if (fd >= 0 && !may_write && for_all_users && make_lock_writable(fd)) {
        close(fd);
        fd = open(path, O_RDWR | LOCK_OPEN_FLAGS);
        may_write = true;
    }
    lock->fd = move_above_stdio(fd);
    if (lock->fd < 0)
        return hwpick__fail_write(errno, "open", path);
    lock->writable = may_write && is_fit_to_write(lock->fd);
    return HWPICK_OK;
}

hwpick_status hwpick__lock_take(struct hwpick__lock *lock, const char *path)
{
    lock->held = flock(lock->fd, LOCK_EX | LOCK_NB) == 0;
    if (lock->held)
        return HWPICK_OK;
    if (errno == EWOULDBLOCK || errno == EINTR)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process holds %s", path);
    return hwpick__fail_write(errno, "lock", path);
}

void hwpick__lock_release(struct hwpick__lock *lock)
{
    /* Closing alone would leave the lock with any child forked in the meantime. */
    if (lock->held)
        flock(lock->fd, LOCK_UN);
    if (lock->fd >= 0)
        close(lock->fd);
    *lock = (struct hwpick__lock){.fd = -1};
}

size_t hwpick__lock_read(const struct hwpick__lock *lock, size_t offset, void *out, size_t len)
{
    ssize_t got = lock->fd >= 0 ? pread(lock->fd, out, len, (off_t)offset) : 0;
    return got > 0 ? (size_t)got : 0;
}

bool hwpick__lock_write(const struct hwpick__lock *lock, size_t offset, const void *bytes,
                        size_t len)
{
    return lock->writable && pwrite(lock->fd, bytes, len, (off_t)offset) == (ssize_t)len;
}

bool hwpick__lock_is_at(const struct hwpick__lock *lock, const char *path)
{
    struct stat named, opened;
    if (lstat(path, &named) != 0)
        return errno != ENOENT;
    return fstat(lock->fd, &opened) != 0
               ? errno != ESTALE
               : named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

bool hwpick__lock_remove(const struct hwpick__lock *lock, const char *path)
{
    return !hwpick__lock_is_at(lock, path) || unlink(path) == 0 || errno == ENOENT;
}

bool hwpick__may_lock_beside(const char *path)
{
    struct stat info;
    return stat(path, &info) != 0 || S_ISREG(info.st_mode);
}

void hwpick__locks_sweep(const char *path, size_t varying, uint64_t age_s)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t stem = strlen(name) - varying;
    char folder[HWPICK__FOLDER_BYTES];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    DIR *names = opendir(folder);
    if (!names)
        return;
    int64_t before_s = (int64_t)(hwpick__unix_us() / 1000000) - (int64_t)age_s;
    const struct dirent *other;
    for (int i = 0; i < MOST_SWEPT_NAMES && (other = readdir(names)); i++) {
        struct stat info;
        if (strlen(other->d_name) == stem + varying && memcmp(other->d_name, name, stem) == 0 &&
            strspn(other->d_name + stem, "0123456789abcdef") == varying &&
            fstatat(dirfd(names), other->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
            info.st_mtime < before_s)
            unlinkat(dirfd(names), other->d_name, 0);
    }
    closedir(names);
}

#endif
