/* Knowing files by their contents, and finding the names of files in text. */
#ifndef HWPICK_CLI_TUNE_DIGEST_H
#define HWPICK_CLI_TUNE_DIGEST_H

#include "base/buffer.h"
#include "common/folder.h"
#include "common/words.h"

#include <sys/stat.h>

/* Passes on whether a call that sets errno worked on `path`. A failure that does not just mean
 * "absent" or "forbidden" is kept for digest_trouble(), lest the file go unwatched. */
bool digest_probed(bool worked, const char *path);
/* The first such failure on this thread since the last call. */
hwpick_status digest_trouble(void);

/* False for anything but a plain file. */
bool digest_examine(const char *path, struct stat *about);
/* Changes whenever the file is written. */
uint64_t digest_stamp(const struct stat *about);
/* Of its contents, or of its size and date if it is huge or may not be read. */
hwpick_status digest_file(const char *path, const struct stat *about, uint64_t *out);
/* Of the executable files that a command names by their paths. 0 if there is none. */
hwpick_status digest_programs(struct words command, uint64_t *out);

enum { NAME_BYTES = 512 };

/* Takes the next run of characters that could be a file's name, unless it follows a shell's '>'. */
bool next_name(struct hwpick__span *rest, char name[NAME_BYTES]);

/* libraries.c: the shared libraries that an ELF file names. Other files name none. */
struct libraries {
    struct names names;
    struct names folders; /* Where the loader looks before the system's own. */
};

hwpick_status libraries_read(struct hwpick__arena *arena, const char *path, struct libraries *out);
/* Appends the system's libraries of that name. `cache` is zeroed at first, and kept between calls.
 */
hwpick_status libraries_of_system(struct hwpick__arena *arena, struct hwpick__buffer *cache,
                                  const char *name, struct names *paths);

#endif
