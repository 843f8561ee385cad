#include "common/folder.h"

#include "common/message.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

void names_add(struct hwpick__arena *arena, struct names *names, const char *name)
{
    if (names->count == names->capacity) {
        size_t capacity = 2 * names->capacity + 4;
        const char **items = hwpick__arena_alloc(arena, capacity, sizeof *items);
        if (!items)
            return;
        if (names->count)
            memcpy(items, names->items, names->count * sizeof *items);
        *names = (struct names){items, names->count, capacity};
    }
    if (name)
        names->items[names->count++] = name;
}

bool names_include(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return true;
    return false;
}

bool is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

const char *path_join(struct hwpick__arena *arena, const char *folder, const char *name)
{
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    const char *path = hwpick__arena_printf(arena, "%s%s%s", folder, has_slash ? "" : "/", name);
    return arena->failed ? "" : path;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

hwpick_status folder_list(struct hwpick__arena *arena, const char *path, bool folders,
                          struct names *out)
{
    *out = (struct names){0};
    DIR *folder = opendir(path);
    if (!folder && errno != ENOENT && errno != ENOTDIR)
        return as_input(hwpick__fail_errno(errno, "list", path));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat info;
        if (entry->d_name[0] != '.' && fstatat(dirfd(folder), entry->d_name, &info, 0) == 0 &&
            (folders ? S_ISDIR(info.st_mode) : S_ISREG(info.st_mode)))
            names_add(arena, out, hwpick__arena_strdup(arena, entry->d_name));
    }
    if (folder)
        closedir(folder);
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_names);
    return arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}
