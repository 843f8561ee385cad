/* Text files as people save them: base/saved.h, and the colours and timestamps of logs. */
#ifndef HWPICK_CLI_COMMON_TEXT_FILE_H
#define HWPICK_CLI_COMMON_TEXT_FILE_H

#include "base/saved.h"

/* Fills the empty `out` with valid UTF-8 that has "\n" line ends and no NUL. A `path` of "-" is
 * standard input. `wanted` is as for hwpick__saved_check(). A file that cannot be read is bad
 * input. Release `out` after any result. */
hwpick_status text_file_read(const char *path, const char *wanted, size_t max_bytes,
                             struct hwpick__buffer *out);

/* Its two steps. The first appends the bytes as they are. */
hwpick_status text_file_load(const char *path, size_t max_bytes, struct hwpick__buffer *out);
hwpick_status text_file_decode(const char *path, const char *wanted, size_t max_bytes,
                               struct hwpick__buffer *text);

/* Replaces a file atomically. */
hwpick_status text_file_write(const char *path, const char *text, size_t len);

/* What to call it in a message. */
const char *text_file_name(const char *path);

#endif
