#include "calibrate/session.h"

#include "calibrate/check.h"
#include "calibrate/search.h"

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
/* The shares of what is left of the budget that the climb and then the spread may take. With one
 * dimension there is little to spread over. */
#define LONE_CLIMB_SHARE 0.65
#define CLIMB_SHARE 0.35
#define SPREAD_SHARE 0.35
#define LAST_CLIMB_SHARE 0.8
/* Growing the tree afterwards takes about so many fits, and is part of the budget. */
#define FITS_FOR_THE_TREE 8
#define MOST_SHARE_FOR_THE_TREE 0.2

/* A whole number that went through hwpick_real() lies near 1.4e19 and ends in many zero bits, as no
 * size that is meant does. */
static hwpick_status check_size_ranges(const hwpick_op *op, const struct hwpick_workload *workload)
{
    for (size_t i = 0; i < op->dims.count; i++) {
        uint64_t max = workload->max[i];
        if (op->dims.dims[i].kind != HWPICK_DIM_SIZE || max < hwpick_real(1) ||
            max > hwpick_real(0x1p40))
            continue;
        uint64_t meant = (uint64_t)hwpick_real_value(max);
        if (hwpick_real((double)meant) == max)
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "%s: the workload's max for %s is hwpick_real(%" PRIu64
                                "), but %s is a size: give the number itself",
                                op->declaration.name, op->dims.dims[i].name, meant,
                                op->dims.dims[i].name);
    }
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
        status = hwpick__check_flags(session->params.flags,
                                     HWPICK_CALIBRATE_RECHECK | HWPICK_CALIBRATE_NO_CHECK,
                                     "hwpick_calibrate_params");
    if (status == HWPICK_OK && session->workload.reserved)
        status = HWPICK__FAIL(HWPICK_ERR_TOO_NEW, "the workload sets a field that hwpick %s lacks",
                              HWPICK_VERSION);
    if (status == HWPICK_OK)
        status = hwpick__within(hwpick__space_init(&session->space, &op->dims, &session->workload),
                                "%s", op->declaration.name);
    if (status != HWPICK_OK)
        return status;

    if (!session->params.budget_ns)
        session->params.budget_ns = BUDGET_PER_DIMENSION_NS *
                                    (op->dims.count ? op->dims.count : 1) *
                                    (op->declaration.idle_ns ? 5 : 1);
    if (!session->params.wait_ns)
        session->params.wait_ns = DEFAULT_WAIT_NS;
    session->variant_count = (unsigned)op->declaration.variant_count;
    session->contestants =
        hwpick__arena_alloc(&session->arena, session->variant_count, sizeof *session->contestants);
    return session->contestants ? check_size_ranges(op, &session->workload) : HWPICK_ERR_NO_MEMORY;
}

void hwpick__session_release(struct hwpick__session *session)
{
    for (size_t i = 0; i < HWPICK__COUNT(session->answers); i++)
        free(session->answers[i].block);
    hwpick__model_destroy(session->model);
    free(session->sites);
    hwpick__arena_release(&session->arena);
}

static hwpick_status bind_condition(struct hwpick__session *session, const char *text,
                                    const struct hwpick__guard **out)
{
    const hwpick_op *op = session->op;
    if (hwpick__is_blank(text))
        return HWPICK_OK;
    return hwpick__guard_create(&session->arena, text, &op->dims, &op->facts, out);
}

hwpick_status hwpick__session_enter(struct hwpick__session *session)
{
    const hwpick_op *op = session->op;
    const struct hwpick__guard *where = NULL;
    hwpick_status status =
        hwpick__within(bind_condition(session, session->workload.where, &where),
                       "the workload's where \"%.200s\"", session->workload.where);
    if (status == HWPICK_OK)
        status =
            hwpick__space_constrain(&session->space, &session->workload, where, &session->arena);
    for (unsigned i = 0; status == HWPICK_OK && i < session->variant_count; i++) {
        /* Another machine's rejection lapses with its timings, so this one needs its own. */
        bool doubted = session->params.flags & HWPICK_CALIBRATE_RECHECK ||
                       op->variants[i].match.borrowed || op->variants[i].match.may_be_mended;
        bool rechecked = doubted && op->variants[i].needs_hold && !hwpick__op_disabled(op, i);
        struct hwpick__contestant *contestant = &session->contestants[i];
        contestant->running = contestant->entered = rechecked || hwpick__op_eligible(op, i);
        status = bind_condition(session, op->declaration.variants[i].valid, &contestant->valid);
        session->has_guards |= contestant->entered && contestant->valid;
    }
    return hwpick__within(status, "%s", op->declaration.name);
}

uint64_t hwpick__session_now(const struct hwpick__session *session)
{
    return session->timer.now_ns(session->timer.user);
}

double hwpick__session_left_ns(const struct hwpick__session *session)
{
    double budget_ns = (double)session->params.budget_ns;
    return budget_ns - (double)(hwpick__session_now(session) - session->start_ns) -
           fmin(fmin(3 * (double)session->space.dim_count, FITS_FOR_THE_TREE) *
                    session->thinking_ns,
                MOST_SHARE_FOR_THE_TREE * budget_ns);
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

static void search(struct hwpick__session *session, struct hwpick__plan *plan)
{
    session->stage = HWPICK_STAGE_SWEEPING;
    session->by_alignment = true; /* Until there are enough sites to show otherwise. */
    double share = session->space.dim_count > 1 ? CLIMB_SHARE : LONE_CLIMB_SHARE;
    hwpick__climb(session, plan, share * hwpick__session_left_ns(session));
    hwpick__spread(session, plan, SPREAD_SHARE * hwpick__session_left_ns(session));
    session->stage = HWPICK_STAGE_REFINING;
    size_t samples;
    do {
        while (hwpick__refine(session, plan))
            continue;
        /* What refining left goes on the sizes that the climb could not afford. */
        samples = session->sample_count;
        hwpick__climb(session, plan, LAST_CLIMB_SHARE * hwpick__session_left_ns(session));
    } while (session->sample_count > samples);
}

static void warn_of_omissions(const struct hwpick__session *session)
{
    const struct hwpick_op_params *declaration = &session->op->declaration;
    if (session->site_count && !session->has_answered)
        hwpick__log(session->log, HWPICK_LOG_WARNING,
                    "%s: the workload gives no result or output, so no variant was checked",
                    declaration->name);
    else if (session->expects_output && !session->has_written)
        hwpick__log(session->log, HWPICK_LOG_WARNING,
                    "%s: the reference never wrote to trial->output, so no output was checked",
                    declaration->name);
    for (unsigned i = 0; session->climbed >= 1 && i < session->variant_count; i++) {
        const struct hwpick__contestant *contestant = &session->contestants[i];
        if (contestant->running && contestant->valid && !contestant->latest.count)
            hwpick__log(session->log, HWPICK_LOG_WARNING,
                        "%s: variant %s was not timed: no call was found in the workload for which "
                        "its `valid` holds. It is unchecked, and rules may still pick it",
                        declaration->name, declaration->variants[i].name);
    }
}

void hwpick__session_run(struct hwpick__session *session)
{
    session->start_ns = hwpick__session_now(session);
    session->clock_ns = measure_clock_ns(session);
    double share_ns = (double)session->params.budget_ns / SAMPLES_PER_BUDGET;
    session->sample_ns =
        fmax(fmin(fmax(share_ns, SHORTEST_SAMPLE_NS), LONGEST_SAMPLE_NS), 100 * session->clock_ns);
    session->warm_ns = fmin((double)session->params.budget_ns * WARM_SHARE, LONGEST_WARMED_NS);

    struct hwpick__plan *plan = hwpick__alloc(1, sizeof *plan);
    if (!plan) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return;
    }
    session->stage = HWPICK_STAGE_CHECKING;
    hwpick__check_edges(session);
    search(session, plan);
    free(plan);
    if (session->status == HWPICK_OK)
        warn_of_omissions(session);
}
