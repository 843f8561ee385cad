/* Reading files. No child process inherits a descriptor. Paths are UTF-8 on Windows. */
#ifndef HWPICK_BASE_FILE_H
#define HWPICK_BASE_FILE_H

#include "base/alloc.h"
#include "base/buffer.h"

/* -1: none. */
#if defined(_WIN32)
typedef intptr_t hwpick__descriptor;
#else
#include <sys/stat.h>
typedef int hwpick__descriptor;
#endif

/* Appends all of a file or pipe to `out`, whose text is then not NULL. More than `max_bytes` is
 * HWPICK_ERR_DAMAGED. */
hwpick_status hwpick__file_read(const char *path, size_t max_bytes, struct hwpick__buffer *out);

/* A step of that: appends `chunk` to what has been read since `start`, and checks the limit. */
hwpick_status hwpick__file_took(struct hwpick__buffer *out, size_t start, size_t max_bytes,
                                const char *path, const char *chunk, size_t len);

/* A regular file, open for reading at any offset. */
struct hwpick__file {
    hwpick__descriptor fd;
    uint64_t bytes;
    const char *path;    /* The caller's. */
    uint64_t id;         /* Another file may have it once this one is gone. */
    uint64_t changed_ns; /* By its file system's clock. */
};

/* HWPICK_ERR_BUSY from the next two means that the file was replaced on another host, and may be
 * opened again. This many tries are worth making. */
enum { HWPICK__READ_TRIES = 5 };

/* Refuses folders, pipes and devices rather than block on them. The null device reads as empty. */
hwpick_status hwpick__file_open(struct hwpick__file *file, const char *path);
hwpick_status hwpick__file_read_at(const struct hwpick__file *file, uint64_t offset, char *out,
                                   size_t len);
void hwpick__file_close(struct hwpick__file *file);

#if !defined(_WIN32)
/* Like pipe(): false leaves the cause in errno. */
bool hwpick__pipe_open(int ends[2]);
uint64_t hwpick__changed_ns(const struct stat *info);
/* Whatever the cause, a failure to write is not a missing input. */
hwpick_status hwpick__fail_write(int error, const char *verb, const char *path);
/* Whether the process's limit lets a file be so long. Writing past it raises SIGXFSZ, which would
 * kill the host. */
bool hwpick__file_may_reach(uint64_t bytes);
#endif

enum { HWPICK__FOLDER_BYTES = 4096 };

/* False if it has no name, or one that does not fit. */
bool hwpick__working_folder(char out[HWPICK__FOLDER_BYTES]);

/* A path that names the same file after the working folder changes. */
struct hwpick__pinned_path {
    const char *given;  /* The caller's. May be NULL. */
    const char *folder; /* Where it started from. NULL: it is absolute, or that is not known. */
    const char *whole;
};

/* Failure shows in the arena. */
struct hwpick__pinned_path hwpick__path_pin(struct hwpick__arena *arena, const char *given);
/* As given while that still serves: messages show it, and it needs no right to search the folders
 * above. */
const char *hwpick__path_now(const struct hwpick__pinned_path *path);

/* Creates the folders that lead to `path`. */
hwpick_status hwpick__file_make_parents(const char *path);

#endif
