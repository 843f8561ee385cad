/* A plain lock. C11's <threads.h> is missing on macOS and unseen by ThreadSanitizer. */
#ifndef HWPICK_BASE_MUTEX_H
#define HWPICK_BASE_MUTEX_H

#if defined(_WIN32)

/* An SRWLOCK, kept in win32.c so that not every file gets <windows.h>. */
struct hwpick__mutex {
    void *handle;
};

void hwpick__mutex_init(struct hwpick__mutex *mutex);
void hwpick__mutex_destroy(struct hwpick__mutex *mutex);
void hwpick__mutex_lock(struct hwpick__mutex *mutex);
void hwpick__mutex_unlock(struct hwpick__mutex *mutex);

#else

#include <pthread.h>

struct hwpick__mutex {
    pthread_mutex_t handle;
};

static inline void hwpick__mutex_init(struct hwpick__mutex *mutex)
{
    *mutex = (struct hwpick__mutex){PTHREAD_MUTEX_INITIALIZER};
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

#endif

#endif
