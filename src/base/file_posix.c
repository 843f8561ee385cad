#include "base/file.h"

#if !defined(_WIN32)

#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, LINK_BYTES = 4096, LOCK_POLL_NS = 1000000 };

static hwpick_status read_to_end(int fd, const char *path, size_t max_bytes,
                                 struct hwpick__buffer *out)
{
    size_t start = out->len;
    for (;;) {
        char chunk[4096];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return hwpick__fail_errno(errno, "read", path);
        hwpick_status status = hwpick__file_took(out, start, max_bytes, path, chunk, (size_t)got);
        if (status != HWPICK_OK || got == 0)
            return status;
    }
}

hwpick_status hwpick__file_read(const char *path, size_t max_bytes, struct hwpick__buffer *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return hwpick__fail_errno(errno, "open", path);
    hwpick_status status = read_to_end(fd, path, max_bytes, out);
    close(fd);
    return status;
}

hwpick_status hwpick__file_open(struct hwpick__file *file, const char *path)
{
    *file =
        (struct hwpick__file){open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), 0, path};
    if (file->fd < 0)
        return hwpick__fail_errno(errno, "open", path);
    struct stat info;
    hwpick_status status = HWPICK_OK;
    if (fstat(file->fd, &info) != 0)
        status = hwpick__fail_errno(errno, "read", path);
    else if (S_ISREG(info.st_mode))
        file->bytes = (uint64_t)info.st_size;
    else if (strcmp(path, "/dev/null") != 0)
        status = HWPICK__FAIL(HWPICK_ERR_IO, "cannot read %s: it is %s", path,
                              S_ISDIR(info.st_mode) ? "a folder" : "not a regular file");
    if (status != HWPICK_OK)
        hwpick__file_close(file);
    return status;
}

hwpick_status hwpick__file_read_at(const struct hwpick__file *file, uint64_t offset, char *out,
                                   size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t got = pread(file->fd, out + done, len - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return hwpick__fail_errno(errno, "read", file->path);
        if (got == 0)
            return HWPICK__FAIL(HWPICK_ERR_IO, "%s shrank while it was read", file->path);
        done += got > 0 ? (size_t)got : 0;
    }
    return HWPICK_OK;
}

void hwpick__file_close(struct hwpick__file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

bool hwpick__pipe_open(int ends[2])
{
#if defined(__APPLE__)
    if (pipe(ends) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
#else
    return pipe2(ends, O_CLOEXEC) == 0;
#endif
}

/* Whatever the cause, a failure to write is not a missing input. */
static hwpick_status fail_write(int error, const char *verb, const char *path)
{
    hwpick_status status = hwpick__fail_errno(error, verb, path);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_ERR_IO;
}

bool hwpick__working_folder(char out[HWPICK__FOLDER_BYTES])
{
    return getcwd(out, HWPICK__FOLDER_BYTES) && out[0] == '/';
}

hwpick_status hwpick__file_make_parents(const char *path)
{
    char *folder = hwpick__strdup(path);
    if (!folder)
        return HWPICK_ERR_NO_MEMORY;
    hwpick_status status = HWPICK_OK;
    for (char *at = folder; *at && status == HWPICK_OK; at++) {
        if (*at != '/' || at == folder)
            continue;
        *at = '\0';
        if (access(folder, F_OK) != 0 && mkdir(folder, 0777) != 0 && errno != EEXIST)
            status = fail_write(errno, "create the folder", folder);
        *at = '/';
    }
    free(folder);
    return status;
}

/* The first `len` bytes of `head`, then `tail`. */
static char *join(const char *head, size_t len, const char *tail)
{
    struct hwpick__buffer joined = {0};
    hwpick__buffer_add(&joined, head, len);
    hwpick__buffer_puts(&joined, tail);
    if (joined.failed)
        hwpick__buffer_release(&joined);
    return joined.text;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static hwpick_status follow_links(const char *path, char **out)
{
    *out = hwpick__strdup(path);
    for (int i = 0; *out && i < MAX_LINKS; i++) {
        char target[LINK_BYTES];
        ssize_t len = readlink(*out, target, sizeof target - 1);
        if (len < 0 && errno != EINVAL && errno != ENOENT)
            return fail_write(errno, "write", path);
        if (len <= 0)
            break;
        target[len] = '\0';
        const char *slash = target[0] == '/' ? NULL : strrchr(*out, '/');
        char *next = join(*out, slash ? (size_t)(slash + 1 - *out) : 0, target);
        free(*out);
        *out = next;
    }
    return *out ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

/* Returns an errno value: EWOULDBLOCK if `path` is no longer the file that is open. */
static int check_same_file(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    if (fstat(fd, &held) != 0 || lstat(path, &named) != 0)
        return errno == ENOENT || errno == ESTALE ? EWOULDBLOCK : errno;
    return held.st_dev == named.st_dev && held.st_ino == named.st_ino ? 0 : EWOULDBLOCK;
}

/* The temporary file doubles as the lock, so a finished update leaves nothing behind and a killed
 * one leaves only what the next reuses. A lock won on a file that its last holder has since renamed
 * or removed is worthless, hence the second look. */
static hwpick_status update_try_lock(struct hwpick__update *update)
{
    int fd = open(update->temp_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    if (fd < 0)
        return fail_write(errno, "write", update->temp_path);
    int error = flock(fd, LOCK_EX | LOCK_NB) == 0 ? check_same_file(fd, update->temp_path) : errno;
    if (!error) {
        update->fd = fd;
        return HWPICK_OK;
    }
    close(fd);
    if (error != EWOULDBLOCK && error != EINTR)
        return fail_write(error, "lock", update->temp_path);
    return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process is writing %s", update->path);
}

hwpick_status hwpick__update_begin(struct hwpick__update *update, const char *path,
                                   uint64_t wait_ns)
{
    *update = (struct hwpick__update){.fd = -1};
    hwpick_status status = follow_links(path, &update->path);
    if (status != HWPICK_OK)
        return status;
    update->temp_path = join(update->path, strlen(update->path), HWPICK__UPDATE_SUFFIX);
    if (!update->temp_path)
        return HWPICK_ERR_NO_MEMORY;
    struct stat info;
    const char *slash = strrchr(update->path, '/');
    if ((slash && !slash[1]) || (lstat(update->path, &info) == 0 && !S_ISREG(info.st_mode)))
        return HWPICK__FAIL(HWPICK_ERR_IO, "cannot write %s: it is not a regular file", path);
    /* A rename would get round the file's own permissions. */
    if (access(update->path, W_OK) != 0 && errno != ENOENT)
        return fail_write(errno, "write", path);

    status = hwpick__file_make_parents(update->path);
    if (status != HWPICK_OK)
        return status;
    uint64_t start_ns = hwpick__now_ns();
    while ((status = update_try_lock(update)) == HWPICK_ERR_BUSY &&
           hwpick__now_ns() - start_ns < wait_ns)
        hwpick__sleep_ns(LOCK_POLL_NS);
    return status;
}

/* Returns an errno value. */
static int write_all(int fd, const char *text, size_t len)
{
    /* Writing past this limit raises SIGXFSZ, which would kill the host. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        len > limit.rlim_cur)
        return EFBIG;
    if (ftruncate(fd, 0) != 0)
        return errno;
    for (size_t done = 0; done < len;) {
        ssize_t put = write(fd, text + done, len - done);
        if (put < 0 && errno != EINTR)
            return errno;
        done += put > 0 ? (size_t)put : 0;
    }
    return fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
}

/* Returns an errno value. A private file must not come out readable by all. */
static int keep_permissions(const struct hwpick__update *update)
{
    struct stat old;
    if (stat(update->path, &old) != 0)
        return errno == ENOENT ? 0 : errno;
    /* Only root can keep another's ownership; for anyone else the group is what can be kept. */
    if (fchown(update->fd, geteuid() == 0 ? old.st_uid : (uid_t)-1, old.st_gid) != 0)
        old.st_mode &= (mode_t)~S_IWGRP;
    if (fchmod(update->fd, old.st_mode & 0777) == 0)
        return 0;
    /* Some file systems have no modes, and a leftover of another user's cannot be changed. */
    return errno == EPERM || errno == ENOTSUP || errno == ENOSYS ? 0 : errno;
}

hwpick_status hwpick__update_commit(struct hwpick__update *update, const char *text, size_t len)
{
    int error = keep_permissions(update);
    if (!error)
        error = write_all(update->fd, text, len);
    if (error)
        return fail_write(error, "write", update->path);
    if (rename(update->temp_path, update->path) != 0)
        return fail_write(errno, "replace", update->path);
    update->committed = true;
    return HWPICK_OK;
}

/* Closing alone would leave the lock with any child forked in the meantime. */
static void unlock_and_close(int fd)
{
    flock(fd, LOCK_UN);
    close(fd);
}

void hwpick__update_end(struct hwpick__update *update)
{
    if (update->fd >= 0) {
        if (!update->committed)
            unlink(update->temp_path);
        unlock_and_close(update->fd);
    }
    free(update->path);
    free(update->temp_path);
    *update = (struct hwpick__update){.fd = -1};
}

#endif
