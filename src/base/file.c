/* What file_posix.c and file_windows.c share. */
#include "base/file.h"

#include <string.h>

hwpick_status hwpick__file_took(struct hwpick__buffer *out, size_t start, size_t max_bytes,
                                const char *path, const char *chunk, size_t len)
{
    hwpick__buffer_add(out, chunk, len);
    if (out->failed)
        return HWPICK_ERR_NO_MEMORY;
    if (out->len - start > max_bytes)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is larger than the limit of %sB", path,
                            hwpick__size_text(max_bytes).text);
    return HWPICK_OK;
}

static bool starts_from_working_folder(const char *path)
{
#if defined(_WIN32)
    if (path[0] == '\\' || (path[0] && path[1] == ':'))
        return false;
#endif
    return path[0] && path[0] != '/';
}

struct hwpick__pinned_path hwpick__path_pin(struct hwpick__arena *arena, const char *given)
{
    struct hwpick__pinned_path path = {.given = given};
    char folder[HWPICK__FOLDER_BYTES];
    if (given && starts_from_working_folder(given) && hwpick__working_folder(folder)) {
        path.folder = hwpick__arena_strdup(arena, folder);
        path.whole = hwpick__arena_printf(arena, "%s/%s", strcmp(folder, "/") ? folder : "", given);
    }
    return path;
}

const char *hwpick__path_now(const struct hwpick__pinned_path *path)
{
    char folder[HWPICK__FOLDER_BYTES];
    if (!path->folder || (hwpick__working_folder(folder) && strcmp(folder, path->folder) == 0))
        return path->given;
    return path->whole;
}
