/* A plain lock. C11's <threads.h> is missing on macOS and unseen by ThreadSanitizer. */
#ifndef HWPICK_BASE_MUTEX_H
#define HWPICK_BASE_MUTEX_H

#include "base/atomic.h"

#include <stdbool.h>

#if !defined(_WIN32)
#include <pthread.h>
#include <unistd.h>
#endif

#if defined(_WIN32)

/* An SRWLOCK, kept in win32.c so that not every file gets <windows.h>. */
struct hwpick__mutex {
    void *handle;
};

void hwpick__mutex_init(struct hwpick__mutex *mutex);
void hwpick__mutex_destroy(struct hwpick__mutex *mutex);
void hwpick__mutex_lock(struct hwpick__mutex *mutex);
void hwpick__mutex_unlock(struct hwpick__mutex *mutex);
bool hwpick__mutex_borrow(struct hwpick__mutex *mutex);

static inline void hwpick__mutex_give_back(struct hwpick__mutex *mutex)
{
    hwpick__mutex_unlock(mutex);
}

static inline bool hwpick__mutex_lock_to_free(struct hwpick__mutex *mutex)
{
    hwpick__mutex_lock(mutex);
    return true;
}

#else

struct hwpick__mutex {
    pthread_mutex_t handle;
    pid_t creator;
    HWPICK__ATOMIC(uint32_t) borrower; /* A process's id, or 0. */
};

void hwpick__mutex_init(struct hwpick__mutex *mutex);
void hwpick__mutex_destroy(struct hwpick__mutex *mutex);
void hwpick__mutex_lock(struct hwpick__mutex *mutex);
void hwpick__mutex_unlock(struct hwpick__mutex *mutex);

/* Takes it if it is free, for a caller whose changes are sound at every step. A child that is
 * forked meanwhile finds it free, since its program cannot have known that it was held. */
bool hwpick__mutex_borrow(struct hwpick__mutex *mutex);
void hwpick__mutex_give_back(struct hwpick__mutex *mutex);

/* A forked child runs its parent's destructors at exit, though the thread that held the lock may be
 * gone and its change half made. Then this gives false, and the caller frees nothing. */
bool hwpick__mutex_lock_to_free(struct hwpick__mutex *mutex);

#endif

#endif
