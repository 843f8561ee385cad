/* Fields, listings and sysfs values, on top of tree_posix.c or tree_windows.c. */
#include "base/saved.h"
#include "machine/gather/gather.h"

#include <stdio.h>
#include <string.h>

enum { SYSFS_VALUE_MAX_BYTES = 65536 };

/* A copy may have come through an editor, a bug report or PowerShell. Binary files stay as they
 * are. */
bool hwpick__tree_read(struct hwpick__source *source, const char *path, struct hwpick__buffer *out)
{
    if (source->kind != HWPICK__TREE)
        return hwpick__tree_read_bytes(source, path, out);
    struct hwpick__buffer file = {0};
    bool whole = hwpick__tree_read_bytes(source, path, &file);
    if (whole && hwpick__saved_decode(&file, path) == HWPICK_ERR_NO_MEMORY)
        file.failed = true;
    out->failed |= file.failed;
    if (whole)
        hwpick__buffer_add(out, file.text, file.len);
    hwpick__buffer_release(&file);
    source->failed |= out->failed;
    return whole && !out->failed;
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

static int compare_listed_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool list_unless_hidden(void *user, const char *name)
{
    struct hwpick__listing *listing = user;
    if (name[0] == '.')
        return true;
    char *copy = hwpick__arena_strdup(&listing->arena, name);
    if (!copy ||
        !hwpick__reserve(&listing->names, &listing->capacity, listing->count + 1, sizeof copy))
        return false;
    listing->names[listing->count++] = copy;
    return true;
}

void hwpick__tree_list(struct hwpick__source *source, const char *folder,
                       struct hwpick__listing *listing)
{
    hwpick__tree_visit(source, folder, list_unless_hidden, listing);
    if (listing->count)
        qsort(listing->names, listing->count, sizeof *listing->names, compare_listed_names);
}

void hwpick__listing_release(struct hwpick__listing *listing)
{
    free(listing->names);
    hwpick__arena_release(&listing->arena);
}

struct numbered_names {
    const char *stem;
    struct hwpick__cpuset *numbers;
    bool any;
};

static bool note_if_numbered(void *user, const char *name)
{
    struct numbered_names *found = user;
    struct hwpick__span rest = hwpick__span_of(name);
    uint64_t number;
    if (hwpick__span_skip(&rest, found->stem) && hwpick__parse_u64(rest, &number)) {
        hwpick__cpuset_add(found->numbers, number);
        found->any = true;
    }
    return true;
}

bool hwpick__tree_numbers(struct hwpick__source *source, const char *folder, const char *stem,
                          struct hwpick__cpuset *numbers)
{
    struct numbered_names found = {stem, numbers, false};
    hwpick__tree_visit(source, folder, note_if_numbered, &found);
    return found.any;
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
    char path[HWPICK__TREE_PATH_BYTES];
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
