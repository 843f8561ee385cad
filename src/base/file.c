/* What file_posix.c and file_windows.c share. */
#include "base/file.h"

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
