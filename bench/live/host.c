#include "host.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double host_thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

unsigned host_cpus(void)
{
    cpu_set_t set;
    int count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
    return count < HOST_MAX_THREADS ? (unsigned)count : HOST_MAX_THREADS;
}

pthread_t host_start(void *(*run)(void *user), void *user)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, user);
    if (error) {
        fprintf(stderr, "cannot start a thread: %s\n", strerror(error));
        exit(2);
    }
    return thread;
}

void host_run_afresh(void *(*run)(void *user), void *user)
{
    pthread_join(host_start(run, user), NULL);
}

unsigned host_number(const char *text)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (end == text || *end || number > 1000000000) {
        fprintf(stderr, "'%s' is not a number from 0 to 1000000000\n", text);
        exit(2);
    }
    return (unsigned)number;
}

static uint64_t script_now(void *user)
{
    struct script *script = user;
    script->reads++;
    return script->now_ns;
}

static void script_sleep(void *user, uint64_t duration_ns)
{
    ((struct script *)user)->now_ns += duration_ns;
}

hwpick_context *host_open(struct script *script, const char *profile_path)
{
    hwpick_context *context;
    bench_require(hwpick_open(
        &context, HWPICK_PARAMS(.app = "live", .flags = HWPICK_OPEN_NO_ENVIRONMENT,
                                .profile_path = profile_path, .now_ns = script ? script_now : NULL,
                                .sleep_ns = script ? script_sleep : NULL, .clock_user = script)));
    return context;
}
