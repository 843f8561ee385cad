#include "disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

static struct disk_plan current;
static unsigned operations;
static const char *failed;

void disk_follow(struct disk_plan plan)
{
    current = plan;
    operations = 0;
    failed = NULL;
}

const char *disk_failed(void)
{
    return failed;
}

static bool fail(const char *name, int error)
{
    failed = failed ? failed : name;
    errno = error;
    return true;
}

static bool fails(const char *name)
{
    operations++;
    bool due =
        current.nth && (current.lasts ? operations >= current.nth : operations == current.nth);
    return due && fail(name, current.error);
}

/* CMakeLists.txt reads the names to wrap from these lines. */
#define DECLARE(type, name, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters
#define WRAP(type, name, failure, parameters, arguments)                                           \
    DECLARE(type, name, parameters);                                                               \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(#name) ? (failure) : __real_##name arguments;                                 \
    }

/* clang-format off */
WRAP(int, access, -1, (const char *path, int mode), (path, mode))
WRAP(int, faccessat, -1, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
WRAP(int, fchmod, -1, (int fd, mode_t mode), (fd, mode))
WRAP(int, fchown, -1, (int fd, uid_t user, gid_t group), (fd, user, group))
WRAP(DIR *, fdopendir, NULL, (int fd), (fd))
WRAP(int, flock, -1, (int fd, int how), (fd, how))
WRAP(int, fstat64, -1, (int fd, struct stat *info), (fd, info))
WRAP(int, ftruncate64, -1, (int fd, off_t bytes), (fd, bytes))
WRAP(int, lstat64, -1, (const char *path, struct stat *info), (path, info))
WRAP(int, mkdir, -1, (const char *path, mode_t mode), (path, mode))
WRAP(int, pipe2, -1, (int ends[2], int flags), (ends, flags))
WRAP(ssize_t, pread64, -1, (int fd, void *to, size_t bytes, off_t at), (fd, to, bytes, at))
WRAP(ssize_t, read, -1, (int fd, void *to, size_t bytes), (fd, to, bytes))
WRAP(struct dirent *, readdir64, NULL, (DIR *folder), (folder))
WRAP(ssize_t, readlink, -1, (const char *path, char *to, size_t bytes), (path, to, bytes))
WRAP(char *, realpath, NULL, (const char *path, char *to), (path, to))
WRAP(int, rename, -1, (const char *from, const char *to), (from, to))
WRAP(int, stat64, -1, (const char *path, struct stat *info), (path, info))
WRAP(int, unlink, -1, (const char *path), (path))
DECLARE(int, fsync, (int fd));
DECLARE(int, open64, (const char *path, int flags, ...));
DECLARE(int, openat64, (int at, const char *path, int flags, ...));
DECLARE(ssize_t, write, (int fd, const void *from, size_t bytes));
/* clang-format on */

/* Nothing here outlasts the test, so it need not wait for the disk. */
int __wrap_fsync(int fd)
{
    (void)fd;
    return fails("fsync") ? -1 : 0;
}

int __wrap_open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    return fails("open") ? -1 : __real_open64(path, flags, mode);
}

/* The library creates nothing this way. */
int __wrap_openat64(int at, const char *path, int flags, ...)
{
    return fails("openat") ? -1 : __real_openat64(at, path, flags, 0);
}

ssize_t __wrap_write(int fd, const void *from, size_t bytes)
{
    if (fails("write") || (current.fills && !current.free_bytes && fail("write", ENOSPC)))
        return -1;
    if (current.fills) {
        bytes = bytes < current.free_bytes ? bytes : current.free_bytes;
        current.free_bytes -= bytes;
    }
    return __real_write(fd, from, bytes);
}
