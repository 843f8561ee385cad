#include "calibrate/session.h"

#include "calibrate/check.h"
#include "calibrate/refine.h"
#include "calibrate/sweep.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define BUDGET_PER_DIMENSION_NS (2000 * HWPICK_MS)
#define DEFAULT_WAIT_NS (600000 * HWPICK_MS)
/* A batch must dwarf the clock's own cost, yet be short enough that most escape an interrupt. */
#define SHORTEST_SAMPLE_NS 8e3
#define LONGEST_SAMPLE_NS 24e3
#define SAMPLES_PER_BUDGET 16000
/* A 300 us matrix product still feels which variant ran before it. */
#define LONGEST_WARMED_NS 1e6
#define WARM_SHARE 0.01

static hwpick_status settle_axis(struct hwpick_workload *workload, const hwpick_op *op, size_t axis)
{
    uint64_t *min = &workload->min[axis];
    uint64_t *max = &workload->max[axis];
    uint64_t multiple = workload->multiple[axis] ? workload->multiple[axis] : 1;
    workload->multiple[axis] = multiple;
    if (axis >= op->dims.count) {
        if (*min || *max)
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "the workload has a range for dimension %zu, but '%s' has %zu",
                                axis + 1, op->declaration.name, op->dims.count);
        return HWPICK_OK;
    }
    uint64_t top = *max - *max % multiple;
    if (!top || top < *min)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the workload has no size to time for %s: min is %" PRIu64
                            ", max %" PRIu64 " and multiple %" PRIu64,
                            op->dims.dims[axis].name, *min, *max, multiple);
    *min += (multiple - *min % multiple) % multiple;
    *max = top;
    return HWPICK_OK;
}

hwpick_status hwpick__session_init(struct hwpick__session *session, const hwpick_op *op,
                                   const struct hwpick_workload *workload,
                                   const struct hwpick_calibrate_params *params,
                                   const struct hwpick__timer *timer)
{
    *session = (struct hwpick__session){.op = op, .log = op->router->log, .timer = *timer};
    hwpick_status status = hwpick__params_copy(&session->workload, sizeof session->workload,
                                               workload, "hwpick_workload");
    if (status == HWPICK_OK)
        status = hwpick__params_copy(&session->params, sizeof session->params, params,
                                     "hwpick_calibrate_params");
    if (status == HWPICK_OK && !session->workload.run)
        status = HWPICK__FAIL(HWPICK_ERR_INVALID, "the workload has no run function");
    if (status == HWPICK_OK)
        status = hwpick__check_flags(session->params.flags, HWPICK_CALIBRATE_RECHECK,
                                     "hwpick_calibrate_params");
    for (size_t axis = 0; status == HWPICK_OK && axis < HWPICK_MAX_DIMS; axis++)
        status = settle_axis(&session->workload, op, axis);
    if (status != HWPICK_OK)
        return status;

    if (!session->params.budget_ns)
        session->params.budget_ns = BUDGET_PER_DIMENSION_NS * (op->dims.count ? op->dims.count : 1) *
                                    (op->declaration.idle_ns ? 5 : 1);
    if (!session->params.wait_ns)
        session->params.wait_ns = DEFAULT_WAIT_NS;
    session->variant_count = (unsigned)op->declaration.variant_count;
    session->contestants =
        hwpick__arena_alloc(&session->arena, session->variant_count, sizeof *session->contestants);
    return session->contestants ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

void hwpick__session_release(struct hwpick__session *session)
{
    for (size_t i = 0; i < HWPICK__COUNT(session->answers); i++)
        free(session->answers[i].block);
    hwpick__arena_release(&session->arena);
}

void hwpick__session_enter(struct hwpick__session *session)
{
    const hwpick_op *op = session->op;
    for (unsigned i = 0; i < session->variant_count; i++) {
        /* Another machine's rejection lapses with its timings, so this one needs its own. */
        bool doubted =
            session->params.flags & HWPICK_CALIBRATE_RECHECK || op->variants[i].match.borrowed;
        bool rechecked = doubted && op->variants[i].needs_hold && !hwpick__op_disabled(op, i);
        struct hwpick__contestant *contestant = &session->contestants[i];
        contestant->running = contestant->entered = rechecked || hwpick__op_eligible(op, i);
    }
}

uint64_t hwpick__session_now(const struct hwpick__session *session)
{
    return session->timer.now_ns(session->timer.user);
}

double hwpick__session_left_ns(const struct hwpick__session *session)
{
    return (double)session->params.budget_ns -
           (double)(hwpick__session_now(session) - session->start_ns);
}

bool hwpick__session_proceed(struct hwpick__session *session, unsigned variant)
{
    if (session->status != HWPICK_OK)
        return false;
    struct hwpick_progress progress = {.stage = session->stage,
                                       .spent_ns = hwpick__session_now(session) - session->start_ns,
                                       .budget_ns = session->params.budget_ns,
                                       .variant = variant};
    if (progress.spent_ns >= progress.budget_ns)
        return false;
    memcpy(progress.sizes, session->prepared.sizes, sizeof progress.sizes);
    if (session->params.progress &&
        !session->params.progress(session->params.progress_user, &progress))
        session->status = HWPICK__FAIL(HWPICK_ERR_CANCELLED, "the calibration of '%s' was stopped",
                                       session->op->declaration.name);
    return session->status == HWPICK_OK;
}

uint64_t hwpick__session_snap(const struct hwpick__session *session, size_t axis, uint64_t size)
{
    const struct hwpick_workload *workload = &session->workload;
    uint64_t multiple = workload->multiple[axis];
    uint64_t least = workload->min[axis] ? workload->min[axis] : multiple;
    size = size < least ? least : size;
    if (size >= workload->max[axis])
        return workload->max[axis];
    uint64_t extra = size % multiple;
    return size - extra + (extra >= multiple - extra ? multiple : 0);
}

static double measure_clock_ns(const struct hwpick__session *session)
{
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before = hwpick__session_now(session);
        uint64_t taken = hwpick__session_now(session) - before;
        least = taken < least ? taken : least;
    }
    return (double)least;
}

void hwpick__session_run(struct hwpick__session *session)
{
    session->start_ns = hwpick__session_now(session);
    session->clock_ns = measure_clock_ns(session);
    double share_ns = (double)session->params.budget_ns / SAMPLES_PER_BUDGET;
    session->sample_ns =
        fmax(fmin(fmax(share_ns, SHORTEST_SAMPLE_NS), LONGEST_SAMPLE_NS), 100 * session->clock_ns);
    session->warm_ns = fmin((double)session->params.budget_ns * WARM_SHARE, LONGEST_WARMED_NS);

    session->stage = HWPICK_STAGE_CHECKING;
    hwpick__check_edges(session);
    session->stage = HWPICK_STAGE_SWEEPING;
    hwpick__sweep_corners(session);
    session->stage = HWPICK_STAGE_REFINING;
    hwpick__refine(session);

    if (session->status == HWPICK_OK && session->site_count && !session->has_answered)
        hwpick__log(session->log, HWPICK_LOG_WARNING,
                    "%s: the workload gives no result or output, so no variant was checked",
                    session->op->declaration.name);
}
