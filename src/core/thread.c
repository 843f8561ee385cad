#include "core/thread.h"

#if defined(__linux__)

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

/* glibc 2.35 and later register a struct rseq for each thread. Weak, so that one binary serves
 * older and other C libraries too. */
extern const ptrdiff_t __rseq_offset __attribute__((weak, visibility("default")));
extern const unsigned int __rseq_size __attribute__((weak, visibility("default")));

/* Where <linux/rseq.h> puts cpu_id, which is negative in a thread that failed to register. */
enum { RSEQ_CPU_ID_OFFSET = 4 };

ptrdiff_t hwpick__this_cpu_offset(void)
{
    return &__rseq_offset && &__rseq_size && __rseq_size ? __rseq_offset + RSEQ_CPU_ID_OFFSET : 0;
}

unsigned hwpick__this_cpu(void)
{
    int saved = errno;
    int cpu = sched_getcpu();
    errno = saved;
    return cpu >= 0 && cpu < HWPICK__MAX_CPUS ? (unsigned)cpu : HWPICK__NO_CPU;
}

/* Semaphores, because a starved thread that held a mutex would make its creator wait too. */
struct pinned_run {
    void (*work)(void *user); /* NULL if the thread could not be pinned. */
    void *user;
    sem_t may_proceed;
    sem_t done;
};

static void semaphore_wait(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static bool semaphore_wait_for(sem_t *semaphore, uint64_t patience_ns)
{
    const uint64_t ns_per_s = 1000 * HWPICK_MS;
    struct timespec until = {0};
    clock_gettime(CLOCK_REALTIME, &until);
    patience_ns += (uint64_t)until.tv_nsec;
    until.tv_sec += (time_t)(patience_ns / ns_per_s);
    until.tv_nsec = (long)(patience_ns % ns_per_s);
    int result;
    while ((result = sem_timedwait(semaphore, &until)) != 0 && errno == EINTR)
        continue;
    return result == 0;
}

static void *pinned_main(void *user)
{
    struct pinned_run *run = user;
    semaphore_wait(&run->may_proceed);
    if (run->work)
        run->work(run->user);
    sem_post(&run->done);
    /* Moving a thread that has ended would move the caller instead, since its id is then 0. */
    semaphore_wait(&run->may_proceed);
    return NULL;
}

/* A thread inherits its creator's mask. Faults stay open, so that the host's handlers see them. */
static int start_without_signals(pthread_t *thread, struct pinned_run *run)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < HWPICK__COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = pthread_create(thread, NULL, pinned_main, run);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static int confine_thread(pthread_t thread, const struct hwpick__cpuset *cpus)
{
    cpu_set_t mask[HWPICK__MAX_CPUS / CPU_SETSIZE] = {0};
    HWPICK__EACH_CPU (cpu, cpus)
        CPU_SET_S(cpu, sizeof mask, mask);
#if defined(__ANDROID__)
    return sched_setaffinity(pthread_gettid_np(thread), sizeof mask, mask) == 0 ? 0 : errno;
#else
    return pthread_setaffinity_np(thread, sizeof mask, mask);
#endif
}

/* A real-time task could keep it from ever ending where it is, while our CPU is about to idle. */
static void recall_thread(pthread_t thread)
{
    struct hwpick__cpuset here = {0};
    hwpick__cpuset_add(&here, hwpick__this_cpu());
    confine_thread(thread, &here);
}

static hwpick_status refuse_thread(int error, const char *verb)
{
    hwpick__fail_errno(error, verb, "a thread");
    return HWPICK_ERR_UNAVAILABLE;
}

static hwpick_status supervise_run(struct pinned_run *run, const struct hwpick__cpuset *cpus,
                                   uint64_t patience_ns)
{
    pthread_t thread;
    int error = start_without_signals(&thread, run);
    if (error)
        return refuse_thread(error, "start");
    error = confine_thread(thread, cpus);
    if (error)
        run->work = NULL;
    sem_post(&run->may_proceed);
    bool late = patience_ns && !semaphore_wait_for(&run->done, patience_ns);
    if (patience_ns)
        recall_thread(thread);
    sem_post(&run->may_proceed);
    pthread_join(thread, NULL);
    if (error)
        return refuse_thread(error, "pin");
    return late ? HWPICK__FAIL(HWPICK_ERR_BUSY, "it was too busy to run a thread in time")
                : HWPICK_OK;
}

hwpick_status hwpick__run_pinned(const struct hwpick__cpuset *cpus, uint64_t patience_ns,
                                 void (*work)(void *user), void *user)
{
    struct pinned_run run = {.work = work, .user = user};
#if defined(PTHREAD_CANCEL_DISABLE)
    /* The new thread uses this stack, which a cancellation would take away. Android has none. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
#endif
    sem_init(&run.may_proceed, 0, 0);
    sem_init(&run.done, 0, 0);
    hwpick_status status = supervise_run(&run, cpus, patience_ns);
    sem_destroy(&run.may_proceed);
    sem_destroy(&run.done);
#if defined(PTHREAD_CANCEL_DISABLE)
    pthread_setcancelstate(cancel_state, NULL);
#endif
    return status;
}

#elif !defined(_WIN32)

ptrdiff_t hwpick__this_cpu_offset(void)
{
    return 0;
}

unsigned hwpick__this_cpu(void)
{
    return HWPICK__NO_CPU;
}

hwpick_status hwpick__run_pinned(const struct hwpick__cpuset *cpus, uint64_t patience_ns,
                                 void (*work)(void *user), void *user)
{
    (void)cpus;
    (void)patience_ns;
    (void)work;
    (void)user;
    return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "this system cannot pin a thread to a CPU");
}

#endif
