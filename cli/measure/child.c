/* Each device is timed in child processes, since drivers crash and hang, and start only once. */
#include "base/buffer.h"
#include "base/clock.h"
#include "common/interrupt.h"
#include "common/process.h"
#include "measure.h"
#include "stats/robust.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_NS (5 * HWPICK_MS)
/* A process that is stuck in a kernel driver may never die, and is then left behind. */
#define DYING_NS (2000 * HWPICK_MS)

enum { STARTS = 3 };

_Noreturn static void be_child(timing_fn *work, const struct subject *subject,
                               struct findings *findings)
{
    findings->status = work(subject, findings);
    snprintf(findings->error, sizeof findings->error, "%s", hwpick_last_error());
    findings->finished = true;
    /* Not exit(): a driver's destructors have nothing left to do but crash or hang. */
    _exit(0);
}

/* Whether it ended within the limit. */
static bool wait_within(pid_t pid, uint64_t limit_ns, bool interruptible, int *wait_status)
{
    for (struct stopwatch waited = {0}; waitpid(pid, wait_status, WNOHANG) == 0;) {
        if (stopwatch_read(&waited) > limit_ns || (interruptible && interrupted()))
            return false;
        hwpick__sleep_ns(POLL_NS);
    }
    return true;
}

static const char *stage_text(enum stage stage)
{
    static const char *const texts[STAGE_COUNT] = {
        [STAGE_STARTING] = "starting the driver", [STAGE_PREPARING] = "preparing the device",
        [STAGE_TRANSFERS] = "timing transfers",   [STAGE_LAUNCHES] = "timing launches",
        [STAGE_MEMORY] = "timing its memory",     [STAGE_CHECKING] = "checking the results",
    };
    /* A wild write in the child may have reached the shared memory too. */
    return (unsigned)stage < STAGE_COUNT ? texts[stage] : "measuring";
}

static hwpick_status run_child(timing_fn *work, const struct subject *subject,
                               struct findings *shared)
{
    *shared = (struct findings){0};
    pid_t pid;
    hwpick_status status = process_fork(&pid);
    if (status != HWPICK_OK)
        return status;
    if (pid == 0)
        be_child(work, subject, shared);

    int wait_status = 0;
    bool ended = wait_within(pid, subject->timeout_ns, true, &wait_status);
    if (!ended) {
        kill(pid, SIGKILL);
        wait_within(pid, DYING_NS, false, &wait_status);
    }
    const char *stage = stage_text(shared->stage);
    if (shared->finished && shared->status == HWPICK_OK)
        return HWPICK_OK;
    if (interrupted())
        return HWPICK__FAIL(HWPICK_ERR_CANCELLED, "interrupted while %s", stage);
    if (shared->finished)
        return HWPICK__FAIL(shared->status == HWPICK_ERR_WORKLOAD ? HWPICK_ERR_WORKLOAD
                                                                  : HWPICK_ERR_IO,
                            "while %s: %.*s", stage, REMARK_BYTES, shared->error);
    if (!ended)
        return HWPICK__FAIL(HWPICK_ERR_IO, "while %s: timed out after %s", stage,
                            hwpick__duration_text((double)subject->timeout_ns).text);
    return HWPICK__FAIL(HWPICK_ERR_IO, "while %s: the process %s", stage,
                        process_end_text(wait_status).text);
}

hwpick_status measure_in_children(const struct subject *subject, struct findings *out)
{
    /* A child that is left behind keeps its own mapping, and cannot spoil the next device's. */
    struct findings *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "out of memory");
    double starts_ns[STARTS];
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < STARTS; i++) {
        status = run_child(i + 1 < STARTS ? time_start : time_everything, subject, shared);
        starts_ns[i] = (double)shared->costs.startup_ns;
    }
    if (status == HWPICK_OK) {
        *out = *shared;
        out->no_pinned[REMARK_BYTES - 1] = out->no_graphs[REMARK_BYTES - 1] = '\0';
        out->costs.struct_size = sizeof out->costs;
        out->costs.api = subject->backend->api;
        out->costs.startup_ns = (uint64_t)hwpick__median(starts_ns, STARTS);
    }
    munmap(shared, sizeof *shared);
    return status;
}
