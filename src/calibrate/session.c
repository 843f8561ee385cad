#include "calibrate/session.h"

#include "calibrate/check.h"
#include "calibrate/fault.h"
#include "calibrate/resume.h"
#include "profile/declaration.h"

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
/* The same for checks at short sizes, and at round ones before any timing and before refining. */
#define SHORT_CHECKS_SHARE 0.1
#define FIRST_CHECKS_SHARE 0.05
#define CHECKS_SHARE 0.5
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
    session->budget = hwpick__arena_alloc(&session->arena, 1, sizeof *session->budget);
    if (session->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    session->budget->timer = *timer;
    return check_size_ranges(op, &session->workload);
}

void hwpick__session_release(struct hwpick__session *session)
{
    for (size_t i = 0; i < HWPICK__COUNT(session->answers); i++)
        free(session->answers[i].block);
    hwpick__model_destroy(session->model);
    free(session->sites);
    free(session->outcomes);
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
        const struct hwpick_variant *declared = &op->declaration.variants[i];
        struct hwpick__contestant *contestant = &session->contestants[i];
        hwpick__verdict_recall(session, i);
        status = bind_condition(session, declared->valid, &contestant->valid);
        if (status == HWPICK_OK && contestant->entered)
            status = bind_condition(session, declared->when, &contestant->when);
        session->has_rules |= contestant->when != NULL;
        session->has_guards |= contestant->entered && contestant->valid;
    }
    session->hint =
        hwpick__declaration_find(&op->declaration, hwpick__span_of(op->declaration.hint));
    if (status == HWPICK_OK)
        status = session->arena.failed ? HWPICK_ERR_NO_MEMORY : hwpick__resume_load(session);
    return hwpick__within(status, "%s", op->declaration.name);
}

bool hwpick__has_rivals(const struct hwpick__session *session)
{
    for (unsigned variant = 1; variant < session->variant_count; variant++)
        if (session->contestants[variant].running && !session->contestants[variant].is_barred)
            return true;
    return false;
}

double hwpick__session_left_ns(const struct hwpick__session *session)
{
    double budget_ns = (double)session->params.budget_ns;
    return budget_ns - hwpick__budget_spent_ns(session->budget) -
           hwpick__tree_effort(session->starts + 1) *
               fmin(fmin(3 * (double)session->space.dim_count, FITS_FOR_THE_TREE) *
                        session->budget->thinking_ns,
                    MOST_SHARE_FOR_THE_TREE * budget_ns);
}

bool hwpick__session_proceed(struct hwpick__session *session, unsigned variant)
{
    if (session->status != HWPICK_OK)
        return false;
    struct hwpick_progress progress = {.stage = session->stage,
                                       .spent_ns =
                                           (uint64_t)hwpick__budget_spent_ns(session->budget),
                                       .budget_ns = session->params.budget_ns,
                                       .variant = variant};
    if (progress.spent_ns >= progress.budget_ns && !session->is_judging)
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
        uint64_t before = session->timer.now_ns(session->timer.user);
        uint64_t taken = session->timer.now_ns(session->timer.user) - before;
        least = taken < least ? taken : least;
    }
    return (double)least;
}

static void check_first(struct hwpick__session *session)
{
    hwpick__check_short_calls(session, SHORT_CHECKS_SHARE);
    if (hwpick__input_watch(session)) {
        session->short_checks *= session->resumes;
        session->rechecks = true;
        hwpick__check_short_calls(session, SHORT_CHECKS_SHARE);
    }
    if (!session->resumes)
        hwpick__check_round_calls(session, NULL,
                                  FIRST_CHECKS_SHARE * hwpick__session_left_ns(session));
}

static void search(struct hwpick__session *session, struct hwpick__plan *plan)
{
    session->stage = HWPICK_STAGE_SWEEPING;
    session->by_alignment = true; /* Until there are enough sites to show otherwise. */
    session->open_gain = INFINITY;
    double share = session->space.dim_count > 1 ? CLIMB_SHARE : LONE_CLIMB_SHARE;
    hwpick__climb(session, plan, share * hwpick__session_left_ns(session));
    hwpick__check_for_answers(session);
    hwpick__spread(session, plan, SPREAD_SHARE * hwpick__session_left_ns(session));
    hwpick__check_round_calls(session, plan, CHECKS_SHARE * hwpick__session_left_ns(session));
    session->stage = HWPICK_STAGE_REFINING;
    hwpick__retry_failures(session);
    size_t samples;
    do {
        while (hwpick__refine(session, plan))
            continue;
        /* What refining left goes on the checks and sizes that could not be afforded. */
        samples = session->sample_count;
        hwpick__check_round_calls(session, plan, hwpick__session_left_ns(session));
        hwpick__climb(session, plan, LAST_CLIMB_SHARE * hwpick__session_left_ns(session));
    } while (session->sample_count > samples);
    if (session->short_checks < HWPICK__CHECKS_DONE)
        hwpick__check_short_calls(session, 1);
}

static void warn_of_omissions(const struct hwpick__session *session)
{
    const struct hwpick_op_params *declaration = &session->op->declaration;
    for (unsigned i = 0; session->climbed >= 1 && i < session->variant_count; i++) {
        const struct hwpick__contestant *contestant = &session->contestants[i];
        if (contestant->running && contestant->valid && !contestant->latest.count &&
            !contestant->failure && !contestant->old.failure)
            hwpick__log(session->log, HWPICK_LOG_WARNING,
                        "%s: variant %s was not timed: no call was found in the workload for which "
                        "its `valid` holds. It is unchecked, and rules may still pick it",
                        declaration->name, declaration->variants[i].name);
    }
}

void hwpick__session_run(struct hwpick__session *session)
{
    session->clock_ns = measure_clock_ns(session);
    hwpick__budget_start(session->budget, session->params.budget_ns, session->spent_ns);
    double share_ns = (double)session->params.budget_ns / SAMPLES_PER_BUDGET;
    session->sample_ns =
        fmax(fmin(fmax(share_ns, SHORTEST_SAMPLE_NS), LONGEST_SAMPLE_NS), 100 * session->clock_ns);
    session->warm_ns = fmin((double)session->params.budget_ns * WARM_SHARE, LONGEST_WARMED_NS);
    session->seed = session->starts;

    struct hwpick__plan *plan = hwpick__alloc(1, sizeof *plan);
    if (!plan) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return;
    }
    session->stage = HWPICK_STAGE_CHECKING;
    hwpick__input_remember(session);
    hwpick__retry_stored(session);
    session->is_settled &= !session->has_recovered;
    if (!session->is_settled) {
        hwpick__resume_admit(session);
        check_first(session);
        hwpick__resume_probe(session);
        search(session, plan);
    }
    free(plan);
    hwpick__turn_rest(session->turn);
    if (session->status == HWPICK_OK)
        warn_of_omissions(session);
}
