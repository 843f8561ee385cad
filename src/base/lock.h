/* The lock by which calibrations take turns. */
#ifndef HWPICK_BASE_LOCK_H
#define HWPICK_BASE_LOCK_H

#include "base/file.h"

/* A lock between processes and threads, dropped by the system if its holder dies. */
struct hwpick__lock {
    hwpick__descriptor fd;
};

/* Never waits: HWPICK_ERR_BUSY if it is held. Any user may share the file. */
hwpick_status hwpick__lock_try(struct hwpick__lock *lock, const char *path);
void hwpick__lock_release(struct hwpick__lock *lock);

#endif
