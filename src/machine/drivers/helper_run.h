/* One run of the helper, in helper_posix.c or helper_windows.c. */
#ifndef HWPICK_MACHINE_DRIVERS_HELPER_RUN_H
#define HWPICK_MACHINE_DRIVERS_HELPER_RUN_H

#include "base/file.h"
#include "machine/gpu/api.h"

struct hwpick__helper_run {
    bool started;
    hwpick__descriptor process; /* Its id, or on Windows its handle. */
    hwpick__descriptor fd;      /* -1: nothing more will come. */
    uint32_t exit_code;         /* Only Windows, where the host cannot reap it, tells this. */
    struct hwpick__buffer output;
};

hwpick_status hwpick__helper_find(char path[HWPICK__PATH_BYTES]);
hwpick_status hwpick__helper_start(struct hwpick__helper_run *run, const char *path,
                                   const char *api, const char *wait_ms);
/* Until nothing more will come from any, or the deadline. */
void hwpick__helpers_read(struct hwpick__helper_run runs[HWPICK__API_COUNT], uint64_t deadline_ns);
/* Ends the process if it has not ended, and closes all that is left open. */
void hwpick__helper_end(struct hwpick__helper_run *run, uint64_t deadline_ns);

/* For those two files: appends to the output, and says whether to go on reading. */
bool hwpick__helper_took(struct hwpick__helper_run *run, const char *chunk, size_t len);

#endif
