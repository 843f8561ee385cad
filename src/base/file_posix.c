#include "base/file.h"

#if !defined(_WIN32)

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* NFS gives ESTALE for a file that another host has replaced. */
static hwpick_status fail_read(int error, const char *verb, const char *path)
{
    hwpick_status status = hwpick__fail_errno(error, verb, path);
    return error == ESTALE ? HWPICK_ERR_BUSY : status;
}

uint64_t hwpick__changed_ns(const struct stat *info)
{
#if defined(__APPLE__) && defined(__MACH__)
    const struct timespec *changed = &info->st_mtimespec;
#else
    const struct timespec *changed = &info->st_mtim;
#endif
    return (uint64_t)changed->tv_sec * 1000000000 + (uint64_t)changed->tv_nsec;
}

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
    *file = (struct hwpick__file){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK),
                                  .path = path};
    if (file->fd < 0)
        return fail_read(errno, "open", path);
    struct stat info;
    hwpick_status status = HWPICK_OK;
    if (fstat(file->fd, &info) != 0)
        status = fail_read(errno, "read", path);
    else if (S_ISREG(info.st_mode))
        *file = (struct hwpick__file){file->fd, (uint64_t)info.st_size, path, (uint64_t)info.st_ino,
                                      hwpick__changed_ns(&info)};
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
            return fail_read(errno, "read", file->path);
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

hwpick_status hwpick__fail_write(int error, const char *verb, const char *path)
{
    if (error == ENOMEM)
        return HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "cannot %s %s: out of memory", verb, path);
    hwpick__fail_errno(error, verb, path);
    return HWPICK_ERR_IO;
}

bool hwpick__file_may_reach(uint64_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
           bytes <= limit.rlim_cur;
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
            status = hwpick__fail_write(errno, "create the folder", folder);
        *at = '/';
    }
    free(folder);
    return status;
}

#endif
