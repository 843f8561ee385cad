/* Preloaded into one program, this makes glibc fail. FAULTY_PLAN is "KIND NTH LASTS":
 *
 *   memory   the NTH allocation fails, whoever makes it, and with LASTS all that follow
 *   file     the same for calls on files and folders, with EIO
 *   room     the disk is full from the NTH byte written
 *
 * An NTH of 0 fails nothing. The file FAULTY_TALLY, of 8 bytes, is left holding how many there
 * were. Forked children share the count, and programs that are run are left alone. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum kind { NO_KIND, MEMORY = 'm', FILE_CALL = 'f', ROOM = 'r' };

static enum kind planned;
static uint64_t nth;
static bool lasts;
static uint64_t *tally;

__attribute__((constructor)) static void read_plan(void)
{
    const char *plan = getenv("FAULTY_PLAN");
    const char *path = getenv("FAULTY_TALLY");
    if (!plan || !path)
        return;
    int fd = open(path, O_RDWR);
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    *tally = 0;
    char *rest;
    nth = strtoull(plan + strcspn(plan, " "), &rest, 10);
    lasts = strtoull(rest, NULL, 10) != 0;
    planned = (enum kind)plan[0];
    unsetenv("FAULTY_PLAN");
}

static bool fails(enum kind kind)
{
    if (kind != planned)
        return false;
    uint64_t count = __atomic_add_fetch(tally, 1, __ATOMIC_RELAXED);
    bool is_due = nth && (lasts ? count >= nth : count == nth);
    if (is_due)
        errno = kind == MEMORY ? ENOMEM : EIO;
    return is_due;
}

#define FIND_REAL(name)                                                                            \
    static __typeof__(name) *real;                                                                 \
    if (!real)                                                                                     \
    *(void **)&real = dlsym(RTLD_NEXT, #name)

#define WRAP(kind, type, name, failure, parameters, arguments)                                     \
    EXPORTED type name parameters                                                                  \
    {                                                                                              \
        FIND_REAL(name);                                                                           \
        return fails(kind) ? (failure) : real arguments;                                           \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
/* clang-format off */
WRAP(MEMORY, void *, calloc, NULL, (size_t count, size_t bytes), (count, bytes))
WRAP(MEMORY, void *, malloc, NULL, (size_t bytes), (bytes))
WRAP(MEMORY, void *, realloc, NULL, (void *block, size_t bytes), (block, bytes))
WRAP(FILE_CALL, int, access, -1, (const char *path, int mode), (path, mode))
WRAP(FILE_CALL, int, fchmod, -1, (int fd, mode_t mode), (fd, mode))
WRAP(FILE_CALL, int, fchown, -1, (int fd, uid_t user, gid_t group), (fd, user, group))
WRAP(FILE_CALL, int, flock, -1, (int fd, int how), (fd, how))
WRAP(FILE_CALL, int, fstat64, -1, (int fd, struct stat64 *info), (fd, info))
WRAP(FILE_CALL, int, ftruncate64, -1, (int fd, off64_t bytes), (fd, bytes))
WRAP(FILE_CALL, int, lstat64, -1, (const char *path, struct stat64 *info), (path, info))
WRAP(FILE_CALL, int, mkdir, -1, (const char *path, mode_t mode), (path, mode))
WRAP(FILE_CALL, DIR *, opendir, NULL, (const char *path), (path))
WRAP(FILE_CALL, ssize_t, pread64, -1, (int fd, void *to, size_t bytes, off64_t at),
     (fd, to, bytes, at))
WRAP(FILE_CALL, struct dirent64 *, readdir64, NULL, (DIR *folder), (folder))
WRAP(FILE_CALL, ssize_t, readlink, -1, (const char *path, char *to, size_t bytes),
     (path, to, bytes))
WRAP(FILE_CALL, char *, realpath, NULL, (const char *path, char *to), (path, to))
WRAP(FILE_CALL, int, rename, -1, (const char *from, const char *to), (from, to))
WRAP(FILE_CALL, int, stat64, -1, (const char *path, struct stat64 *info), (path, info))
/* clang-format on */

/* Nothing here outlasts the test, so it need not wait for the disk. */
EXPORTED int fsync(int fd)
{
    (void)fd;
    return fails(FILE_CALL) ? -1 : 0;
}

EXPORTED int open64(const char *path, int flags, ...)
{
    FIND_REAL(open64);
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    return fails(FILE_CALL) ? -1 : real(path, flags, mode);
}

/* Pipes to children do not fail. */
static bool is_on_disk(int fd)
{
    FIND_REAL(fstat64);
    struct stat64 info;
    return real(fd, &info) == 0 && S_ISREG(info.st_mode);
}

EXPORTED ssize_t read(int fd, void *to, size_t bytes)
{
    FIND_REAL(read);
    return is_on_disk(fd) && fails(FILE_CALL) ? -1 : real(fd, to, bytes);
}

EXPORTED ssize_t write(int fd, const void *from, size_t bytes)
{
    FIND_REAL(write);
    if (!is_on_disk(fd))
        return real(fd, from, bytes);
    if (planned == ROOM) {
        uint64_t room = nth ? nth - 1 - *tally : bytes;
        if (bytes && !room) {
            errno = ENOSPC;
            return -1;
        }
        bytes = bytes < room ? bytes : (size_t)room;
        *tally += bytes;
    }
    return fails(FILE_CALL) ? -1 : real(fd, from, bytes);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
