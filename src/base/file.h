/* Files: reading, replacing atomically, and locking. Descriptors are closed on exec. */
#ifndef HWPICK_BASE_FILE_H
#define HWPICK_BASE_FILE_H

#include "base/buffer.h"

/* Appends all of a file or pipe to `out`, whose text is then not NULL. More than `max_bytes` is
 * HWPICK_ERR_DAMAGED. */
hwpick_status hwpick__file_read(const char *path, size_t max_bytes, struct hwpick__buffer *out);

/* A regular file, open for reading at any offset. */
struct hwpick__file {
    int fd;
    uint64_t bytes;
    const char *path; /* The caller's. */
};

/* Refuses folders, pipes and devices rather than block on them. The null device reads as empty. */
hwpick_status hwpick__file_open(struct hwpick__file *file, const char *path);
hwpick_status hwpick__file_read_at(const struct hwpick__file *file, uint64_t offset, char *out,
                                   size_t len);
void hwpick__file_close(struct hwpick__file *file);

/* Like pipe(): false leaves the cause in errno. */
bool hwpick__pipe_open(int ends[2]);

/* Creates the folders that lead to `path`. */
hwpick_status hwpick__file_make_parents(const char *path);

/* The right to rewrite one file, held from before it is read until after it is replaced. */
struct hwpick__update {
    char *path;      /* With symbolic links followed, so that they stay links. */
    char *temp_path; /* Both the lock and the next contents. */
    int fd;
    bool committed;
};

/* Creates the folders and waits up to `wait_ns` for other writers. After any result, call
 * hwpick__update_end(). */
hwpick_status hwpick__update_begin(struct hwpick__update *update, const char *path,
                                   uint64_t wait_ns);
/* Readers, and whoever looks after a crash, see all of the old contents or all of the new. */
hwpick_status hwpick__update_commit(struct hwpick__update *update, const char *text, size_t len);
void hwpick__update_end(struct hwpick__update *update);

/* A lock between processes and threads, dropped by the system if its holder dies. */
struct hwpick__lock {
    int fd;
};

/* Never waits: HWPICK_ERR_BUSY if it is held. Any user may share the file. */
hwpick_status hwpick__lock_try(struct hwpick__lock *lock, const char *path);
void hwpick__lock_release(struct hwpick__lock *lock);

#endif
