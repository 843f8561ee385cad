/* What the benchmarks of live learning ask of the system. Each exits with 2 if it fails. */
#ifndef HWPICK_BENCH_HOST_H
#define HWPICK_BENCH_HOST_H

#include "timing.h"

#include <pthread.h>

enum { HOST_MAX_THREADS = 256 };

double host_thread_cpu_ns(void);
unsigned host_cpus(void);
pthread_t host_start(void *(*run)(void *user), void *user);

/* hwpick_begin() keeps its dice by thread, so only a new thread repeats a run exactly. */
void host_run_afresh(void *(*run)(void *user), void *user);

/* The number that an option was given. */
unsigned host_number(const char *text);

/* A clock that moves only when told. */
struct script {
    uint64_t now_ns;
    uint64_t reads;
};

/* A context that reads no variable and no profile. `script` and `profile_path` may be NULL. */
hwpick_context *host_open(struct script *script, const char *profile_path);

#endif
