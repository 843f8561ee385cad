#include "base/mutex.h"

#if !defined(_WIN32)

#include <sched.h>

/* Beside a process's id: it is making the lock afresh. */
#define RENEWING UINT32_C(0x80000000)

void hwpick__mutex_init(struct hwpick__mutex *mutex)
{
    mutex->handle = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    mutex->creator = getpid();
    HWPICK__STORE_RELAXED(&mutex->borrower, 0);
}

void hwpick__mutex_destroy(struct hwpick__mutex *mutex)
{
    pthread_mutex_destroy(&mutex->handle);
}

/* Every thread of a child passes through here before it touches the handle. */
static void renew_if_orphaned(struct hwpick__mutex *mutex)
{
    for (uint32_t borrower; (borrower = HWPICK__LOAD_ACQUIRE(&mutex->borrower)) != 0;) {
        uint32_t self = (uint32_t)getpid();
        if (borrower == self)
            return;
        if (borrower == (self | RENEWING)) {
            sched_yield();
        } else if (hwpick__replace_word(&mutex->borrower, borrower, self | RENEWING)) {
            mutex->handle = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
            HWPICK__STORE_RELEASE(&mutex->borrower, 0);
        }
    }
}

void hwpick__mutex_lock(struct hwpick__mutex *mutex)
{
    renew_if_orphaned(mutex);
    pthread_mutex_lock(&mutex->handle);
}

void hwpick__mutex_unlock(struct hwpick__mutex *mutex)
{
    pthread_mutex_unlock(&mutex->handle);
}

bool hwpick__mutex_borrow(struct hwpick__mutex *mutex)
{
    renew_if_orphaned(mutex);
    /* While another has it for a change that may be half made, it is never marked as borrowed for
     * longer than this try takes. */
    if (!hwpick__replace_word(&mutex->borrower, 0, (uint32_t)getpid()))
        return false;
    if (pthread_mutex_trylock(&mutex->handle) == 0)
        return true;
    HWPICK__STORE_RELEASE(&mutex->borrower, 0);
    return false;
}

void hwpick__mutex_give_back(struct hwpick__mutex *mutex)
{
    pthread_mutex_unlock(&mutex->handle);
    HWPICK__STORE_RELEASE(&mutex->borrower, 0);
}

bool hwpick__mutex_lock_to_free(struct hwpick__mutex *mutex)
{
    renew_if_orphaned(mutex);
    if (getpid() != mutex->creator)
        return pthread_mutex_trylock(&mutex->handle) == 0;
    pthread_mutex_lock(&mutex->handle);
    return true;
}

#endif
