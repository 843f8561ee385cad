/* A plain lock. C11's <threads.h> is missing on macOS and unseen by ThreadSanitizer. */
#ifndef HWPICK_BASE_MUTEX_H
#define HWPICK_BASE_MUTEX_H

#include <stdbool.h>

#if defined(_WIN32)

/* An SRWLOCK, kept in win32.c so that not every file gets <windows.h>. */
struct hwpick__mutex {
    void *handle;
};

void hwpick__mutex_init(struct hwpick__mutex *mutex);
void hwpick__mutex_destroy(struct hwpick__mutex *mutex);
void hwpick__mutex_lock(struct hwpick__mutex *mutex);
void hwpick__mutex_unlock(struct hwpick__mutex *mutex);

static inline bool hwpick__mutex_lock_to_free(struct hwpick__mutex *mutex)
{
    hwpick__mutex_lock(mutex);
    return true;
}

#else

#include <pthread.h>
#include <unistd.h>

struct hwpick__mutex {
    pthread_mutex_t handle;
    pid_t creator;
};

static inline void hwpick__mutex_init(struct hwpick__mutex *mutex)
{
    *mutex = (struct hwpick__mutex){PTHREAD_MUTEX_INITIALIZER, getpid()};
}

static inline void hwpick__mutex_destroy(struct hwpick__mutex *mutex)
{
    pthread_mutex_destroy(&mutex->handle);
}

static inline void hwpick__mutex_lock(struct hwpick__mutex *mutex)
{
    pthread_mutex_lock(&mutex->handle);
}

static inline void hwpick__mutex_unlock(struct hwpick__mutex *mutex)
{
    pthread_mutex_unlock(&mutex->handle);
}

/* A forked child runs its parent's destructors at exit, though the thread that held the lock may be
 * gone and its change half made. Then this gives false, and the caller frees nothing. */
static inline bool hwpick__mutex_lock_to_free(struct hwpick__mutex *mutex)
{
    if (getpid() != mutex->creator)
        return pthread_mutex_trylock(&mutex->handle) == 0;
    hwpick__mutex_lock(mutex);
    return true;
}

#endif

#endif
