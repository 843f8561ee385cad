/* A thread that repeats one piece of work until it is stopped, and counts its faults. */
#ifndef HWPICK_TESTS_WORKER_H
#define HWPICK_TESTS_WORKER_H

#include "support/test.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool stopping;

/* Whether the work takes no lock, and so need not pause. */
static bool is_hot(bool (*work)(unsigned turn));

struct worker {
    bool (*work)(unsigned turn);
    pthread_t thread;
    atomic_uint turns;
    unsigned faults;
};

static void *keep_working(void *argument)
{
    struct worker *worker = argument;
    for (; !stopping; worker->turns++) {
        if (!worker->work(worker->turns) && !worker->faults++)
            print_error("turn %u: %s\n", (unsigned)worker->turns, hwpick_last_error());
        /* The mutex is not fair, and a thread that never paused would keep it. */
        usleep(is_hot(worker->work) ? 0 : 500);
    }
    return NULL;
}

#endif
