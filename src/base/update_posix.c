#include "base/update.h"

#if !defined(_WIN32)

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40, LINK_BYTES = 4096 };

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
        if (len < 0 && errno != EINVAL && errno != ENOENT && errno != ESTALE)
            return hwpick__fail_write(errno, "write", path);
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

hwpick_status hwpick__update_lease(struct hwpick__update *update, const char *path,
                                   uint64_t wait_ns, uint64_t lease_ns)
{
    *update = (struct hwpick__update){0};
    hwpick_status status = follow_links(path, &update->path);
    if (status != HWPICK_OK)
        return status;
    struct stat info;
    const char *slash = strrchr(update->path, '/');
    bool exists = lstat(update->path, &info) == 0;
    if ((slash && !slash[1]) || (exists && !S_ISREG(info.st_mode)))
        return HWPICK__FAIL(HWPICK_ERR_IO, "cannot write %s: it is not a regular file", path);
    /* A rename would get round the file's own permissions. */
    if (access(update->path, W_OK) != 0 && errno != ENOENT && errno != ESTALE)
        return hwpick__fail_write(errno, "write", path);

    status = exists ? HWPICK_OK : hwpick__file_make_parents(update->path);
    if (status != HWPICK_OK)
        return status;
    lease_ns += exists ? (uint64_t)info.st_size * HWPICK__LEASE_NS_PER_BYTE : 0;
    status = hwpick__bid_take(&update->bid,
                              join(update->path, strlen(update->path), HWPICK__UPDATE_SUFFIX),
                              wait_ns, lease_ns);
    update->may_append = !update->bid.ousted[0];
    update->replaced = !update->may_append && access(update->path, F_OK) != 0 && errno == ENOENT;
    return status == HWPICK_ERR_BUSY
               ? HWPICK__FAIL(status, "another process is writing %s", update->path)
               : status;
}

static bool is_unsupported(int error)
{
    if (error == EOPNOTSUPP) /* It is ENOTSUP on some systems only. */
        return true;
    return error == ENOTSUP || error == ENOSYS || error == EINVAL;
}

/* Writes where `fd` stands, which is `offset`, and closes it: NFS may report a failure only then.
 * Returns an errno value. */
static int write_and_close(int fd, uint64_t offset, const char *text, size_t len)
{
    int error = hwpick__file_may_reach(offset + len) ? 0 : EFBIG;
    for (size_t done = 0; !error && done < len;) {
        ssize_t put = write(fd, text + done, len - done);
        error = put < 0 && errno != EINTR ? errno : 0;
        done += put > 0 ? (size_t)put : 0;
    }
    if (!error && fsync(fd) != 0 && errno != EINTR && errno != EPERM && !is_unsupported(errno))
        error = errno;
    return close(fd) == 0 || error || errno == EINTR ? error : errno;
}

/* Returns an errno value. A private file must not come out readable by all. */
static int keep_permissions(const struct hwpick__update *update, int fd)
{
    struct stat old;
    if (stat(update->path, &old) != 0)
        return errno == ENOENT ? 0 : errno;
    /* Only root can keep another's ownership; for anyone else the group is what can be kept. */
    if (fchown(fd, geteuid() == 0 ? old.st_uid : (uid_t)-1, old.st_gid) != 0)
        old.st_mode &= (mode_t)~S_IWGRP;
    if (fchmod(fd, old.st_mode & 0777) == 0)
        return 0;
    return errno == EPERM || errno == EACCES || is_unsupported(errno) ? 0 : errno;
}

/* Takes `fd` over. Returns an errno value. */
static int fill_replacement(const struct hwpick__update *update, int fd, const char *text,
                            size_t len)
{
    int error = keep_permissions(update, fd);
    if (!error)
        return write_and_close(fd, 0, text, len);
    close(fd);
    return error;
}

static hwpick_status fail_update(const struct hwpick__update *update, int error, const char *verb)
{
    if (error == ESTALE || !hwpick__bid_holds(&update->bid))
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process took over the writing of %s",
                            update->path);
    return hwpick__fail_write(error, verb, update->path);
}

/* For a sandbox that lets no file change its folder, as Landlock's first version does. Returns an
 * errno value. */
static int replace_from_beside(const struct hwpick__update *update, const char *text, size_t len)
{
    char *beside = hwpick__strdup(update->bid.path);
    if (!beside)
        return ENOMEM;
    beside[strlen(update->bid.folder)] = '-';
    int fd = open(beside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int error = fd < 0 ? errno : fill_replacement(update, fd, text, len);
    if (!error && !hwpick__bid_holds(&update->bid))
        error = ESTALE;
    if (!error && rename(beside, update->path) != 0)
        error = errno;
    if (error && fd >= 0)
        unlink(beside);
    free(beside);
    return error;
}

hwpick_status hwpick__update_commit(struct hwpick__update *update, const char *text, size_t len)
{
    int error = fill_replacement(update, update->bid.fd, text, len);
    update->bid.fd = -1;
    if (error)
        return fail_update(update, error, "write");
    if (rename(update->bid.path, update->path) != 0)
        error = errno == EXDEV ? replace_from_beside(update, text, len) : errno;
    update->replaced |= !error;
    return error ? fail_update(update, error, "replace") : HWPICK_OK;
}

hwpick_status hwpick__update_append(struct hwpick__update *update, uint64_t offset,
                                    const char *text, size_t len)
{
    int fd = open(update->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return fail_update(update, errno == ENOENT ? ESTALE : errno, "write");
    /* Whoever ousts the bid after this look replaces the file, and ours is then nobody's. */
    if (lseek(fd, 0, SEEK_END) != (off_t)offset || !hwpick__bid_holds(&update->bid)) {
        close(fd);
        return fail_update(update, ESTALE, "write");
    }
    int error = write_and_close(fd, offset, text, len);
    if (!error && !hwpick__bid_holds(&update->bid))
        error = ESTALE;
    return error ? fail_update(update, error, "write") : HWPICK_OK;
}

hwpick_status hwpick__update_move_aside(struct hwpick__update *update, const char *aside)
{
    if (!hwpick__bid_holds(&update->bid))
        return fail_update(update, ESTALE, "move");
    return rename(update->path, aside) == 0 ? HWPICK_OK : fail_update(update, errno, "move");
}

void hwpick__update_end(struct hwpick__update *update)
{
    hwpick__bid_release(&update->bid, update->replaced);
    free(update->path);
    *update = (struct hwpick__update){0};
}

#endif
