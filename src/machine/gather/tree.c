/* Files under "/", or under a copy of it. */
#include "base/saved.h"
#include "machine/gather/gather.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if defined(__linux__) && !defined(__ANDROID__) && defined(__has_include)
#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#include <sys/syscall.h>
#endif
#endif

/* /proc/cpuinfo takes up to 3 KB for each CPU. */
enum { TREE_FILE_MAX_BYTES = 32 << 20, TREE_PATH_BYTES = 4096, SYSFS_VALUE_MAX_BYTES = 65536 };

bool hwpick__tree_open(struct hwpick__source *source, const char *path)
{
    source->tree_fd = open(path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (source->tree_fd >= 0)
        source->kind = HWPICK__TREE;
    return source->tree_fd >= 0;
}

void hwpick__tree_close(struct hwpick__source *source)
{
    if (source->kind == HWPICK__TREE)
        close(source->tree_fd);
}

/* An absolute link in a copy means a place in the copy, not on the host. */
static int open_in_copy(int tree_fd, const char *path, int flags)
{
#if defined(RESOLVE_IN_ROOT) && defined(SYS_openat2)
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_IN_ROOT};
    long fd = syscall(SYS_openat2, tree_fd, path, &how, sizeof how);
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN))
        return (int)fd;
#endif
    return openat(tree_fd, path, flags | O_NOFOLLOW);
}

void hwpick__tree_rest(struct hwpick__source *source)
{
    if (source->holds_cpu_folder && source->cpu_folder_fd >= 0)
        close(source->cpu_folder_fd);
    source->holds_cpu_folder = false;
    hwpick__buffer_release(&source->cgroups);
}

/* Most reads are of this one folder, and each step of a path through sysfs takes a lock. */
static int open_in_cpu_folder(struct hwpick__source *source, const char *path, int flags)
{
    if (!source->holds_cpu_folder)
        source->cpu_folder_fd = open("/" HWPICK__SYS_CPU, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    source->holds_cpu_folder = true;
    return source->cpu_folder_fd < 0 ? -1 : openat(source->cpu_folder_fd, path, flags);
}

static int open_in_tree(struct hwpick__source *source, const char *path, int flags)
{
    flags |= O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    while (*path == '/')
        path++;
    if (source->kind == HWPICK__TREE)
        return open_in_copy(source->tree_fd, *path ? path : ".", flags);
    struct hwpick__span rest = hwpick__span_of(path);
    if (hwpick__span_skip(&rest, HWPICK__SYS_CPU))
        return open_in_cpu_folder(source, rest.at, flags);
    char absolute[TREE_PATH_BYTES];
    if (rest.len + 2 > sizeof absolute)
        return -1;
    absolute[0] = '/';
    memcpy(absolute + 1, path, rest.len + 1);
    return open(absolute, flags);
}

static bool read_whole(int fd, bool in_pieces, struct hwpick__buffer *out)
{
    for (size_t total = 0; total <= TREE_FILE_MAX_BYTES && !out->failed;) {
        char chunk[4096];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return got == 0;
        hwpick__buffer_add(out, chunk, (size_t)got);
        total += (size_t)got;
        if (!in_pieces && (size_t)got < sizeof chunk)
            return !out->failed;
    }
    return false;
}

/* A copy may have come through an editor, a bug report or PowerShell. Binary files stay as they
 * are. */
static bool read_copied(int fd, const char *path, struct hwpick__buffer *out)
{
    struct hwpick__buffer file = {0};
    bool whole = read_whole(fd, true, &file);
    if (whole && hwpick__saved_decode(&file, path) == HWPICK_ERR_NO_MEMORY)
        file.failed = true;
    out->failed |= file.failed;
    hwpick__buffer_add(out, file.text, whole ? file.len : 0);
    hwpick__buffer_release(&file);
    return whole && !out->failed;
}

bool hwpick__tree_read(struct hwpick__source *source, const char *path, struct hwpick__buffer *out)
{
    int fd = open_in_tree(source, path, 0);
    if (fd < 0)
        return false;
    size_t start = out->len;
    /* Only /proc's tables come in short pieces. Elsewhere a short read is the end. */
    bool whole = source->kind == HWPICK__TREE
                     ? read_copied(fd, path, out)
                     : read_whole(fd, strncmp(path, "proc/", strlen("proc/")) == 0, out);
    close(fd);
    source->failed |= out->failed;
    if (!whole)
        out->len = start;
    return whole;
}

bool hwpick__tree_has(struct hwpick__source *source, const char *path)
{
    int fd = open_in_tree(source, path, 0);
    return fd >= 0 && close(fd) == 0;
}

bool hwpick__tree_field(struct hwpick__source *source, const char *path, const char *name,
                        struct hwpick__buffer *out)
{
    struct hwpick__buffer file = {0};
    hwpick__tree_read(source, path, &file);
    struct hwpick__span rest = hwpick__text_of(&file);
    for (struct hwpick__span line, key, value; !out->len && hwpick__span_next(&rest, '\n', &line);)
        if (hwpick__split_field(line, &key, &value) && hwpick__span_is(key, name) &&
            hwpick__is_printable(value))
            hwpick__buffer_add(out, value.at, value.len);
    hwpick__buffer_release(&file);
    return out->len > 0;
}

/* The kernel's check includes the process's control group. */
bool hwpick__tree_may_write(struct hwpick__source *source, const char *path)
{
    char absolute[TREE_PATH_BYTES];
    snprintf(absolute, sizeof absolute, "/%s", path + (*path == '/'));
    return source->kind == HWPICK__TREE ? faccessat(source->tree_fd, absolute + 1, W_OK, 0) == 0
                                        : access(absolute, R_OK | W_OK) == 0;
}

static DIR *open_listing(struct hwpick__source *source, const char *folder)
{
    int fd = open_in_tree(source, folder, O_DIRECTORY);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !listing) {
        source->failed |= errno == ENOMEM;
        close(fd);
    }
    return listing;
}

static int compare_listed_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void hwpick__tree_list(struct hwpick__source *source, const char *folder,
                       struct hwpick__listing *listing)
{
    DIR *entries = open_listing(source, folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries)) != NULL;) {
        if (entry->d_name[0] == '.')
            continue;
        char *name = hwpick__arena_strdup(&listing->arena, entry->d_name);
        if (name &&
            hwpick__reserve(&listing->names, &listing->capacity, listing->count + 1, sizeof name))
            listing->names[listing->count++] = name;
        else
            source->failed = true;
    }
    closedir(entries);
    if (listing->count)
        qsort(listing->names, listing->count, sizeof *listing->names, compare_listed_names);
}

void hwpick__listing_release(struct hwpick__listing *listing)
{
    free(listing->names);
    hwpick__arena_release(&listing->arena);
}

bool hwpick__tree_numbers(struct hwpick__source *source, const char *folder, const char *stem,
                          struct hwpick__cpuset *numbers)
{
    DIR *listing = open_listing(source, folder);
    if (!listing)
        return false;
    bool any = false;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        struct hwpick__span name = hwpick__span_of(entry->d_name);
        uint64_t number;
        if (hwpick__span_skip(&name, stem) && hwpick__parse_u64(name, &number)) {
            hwpick__cpuset_add(numbers, number);
            any = true;
        }
    }
    closedir(listing);
    return any;
}

static bool gather_numbered(struct hwpick__source *source, char *path, struct hwpick__buffer *out)
{
    char *slash = strrchr(path, '/');
    *slash = '\0';
    struct hwpick__cpuset numbers = {0};
    if (!hwpick__tree_numbers(source, path, slash + 1, &numbers))
        return false;
    hwpick__cpuset_write_list(&numbers, out);
    return true;
}

bool hwpick__gather_sysfs(struct hwpick__source *source, const char *name,
                          struct hwpick__buffer *out)
{
    char path[TREE_PATH_BYTES];
    snprintf(path, sizeof path, "sys/%s", name);
    if (strstr(name, "/meminfo"))
        return hwpick__gather_memtotal(source, path, out);
    char *star = strchr(path, '*');
    if (star) {
        *star = '\0';
        return gather_numbered(source, path, out);
    }
    if (!hwpick__tree_read(source, path, out) || out->len > SYSFS_VALUE_MAX_BYTES)
        return false;
    /* Some kernels, and tools that copy /sys, pad a file with NULs. */
    out->len = out->len ? strlen(out->text) : 0;
    return hwpick__is_printable(hwpick__span_trim(hwpick__text_of(out)));
}
