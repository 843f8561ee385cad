/* If `run` changes its input and nothing restores it, a sort is timed on sorted data, and one that
 * does nothing passes its checks. The library cannot see the input, only what calls make of it. */
#include "calibrate/check.h"
#include "calibrate/fault.h"

#include <math.h>
#include <string.h>

/* Small, and among the short checks, so that those have changed more of the input since. */
enum { REMEMBERED_SIZE = 29 };
enum { FIRST_PROBED_SIZE = 64, PROBED_SIZE_STEP = 8, PROBED_SIZES = 3 };
#define PROBE_SHARE 0.05
/* A second call on one input this much quicker, or slower, than the first suggests a change. Cold
 * caches and dozing threads do too, but theirs is a small gap that does not grow with the size. */
#define SUSPECT_RATIO 2.5
#define SUSPECT_GROWTH 3
#define SUSPECT_GAP_NS 1e6

static bool call_of_size(struct hwpick__session *session, uint64_t size, uint64_t *call)
{
    const struct hwpick__space *space = &session->space;
    memset(call, 0, HWPICK_MAX_DIMS * sizeof *call);
    /* The sizes share it, since work goes with their product. */
    double place = hwpick__octaves(size) / sqrt(fmax((double)space->wide_count, 1));
    for (size_t dim = 0; !space->listed && dim < space->dim_count; dim++)
        call[dim] = space->dims[dim].kind == HWPICK_DIM_SIZE
                        ? hwpick__space_value(space, dim, place)
                        : hwpick__space_along(space, dim, 0.5);
    if (!space->listed)
        return hwpick__space_mend(space, NULL, call, &session->seed);
    size_t at = hwpick__space_listed_from(space, hwpick__octaves(size));
    at -= at && hwpick__space_volume(space, space->listed[at]) > hwpick__octaves(size);
    memcpy(call, space->listed[at], space->dim_count * sizeof *call);
    return true;
}

static bool may_change_unseen(const struct hwpick__session *session)
{
    return !session->workload.reset;
}

void hwpick__input_remember(struct hwpick__session *session)
{
    uint64_t call[HWPICK_MAX_DIMS];
    struct hwpick__timed timed;
    const struct hwpick__contestant *reference = &session->contestants[0];
    /* The smallest call comes first, since nothing is known yet of what a call costs. */
    session->has_remembered =
        may_change_unseen(session) && !session->workload.prepare && !session->resumes &&
        session->space.wide_count && call_of_size(session, 0, call) &&
        hwpick__trial_prepare(session, call) && hwpick__check_variant(session, 0, &timed) &&
        reference->expected_ns < PROBE_SHARE / 8 * session->budget->total_ns &&
        call_of_size(session, REMEMBERED_SIZE, call) && hwpick__trial_prepare(session, call) &&
        hwpick__trial_answer(session, 0, &session->answers[HWPICK__REMEMBERED], &timed);
    session->remembered_poison = session->poison;
}

static void refuse_changed_input(struct hwpick__session *session)
{
    session->is_discredited = true;
    session->status = HWPICK__FAIL(
        HWPICK_ERR_WORKLOAD,
        "%s: the workload's `run` seems to change its input%s, so checks and timings would "
        "mislead: give the workload a `reset` that restores it, or work on a copy",
        session->op->declaration.name,
        hwpick__place_text(&session->op->dims, session->prepared.sizes).text);
}

/* On the same poison, since an answer may leave some of it. */
static bool prepare_again(struct hwpick__session *session, const struct hwpick__answer *earlier,
                          unsigned char poison)
{
    bool ready = hwpick__trial_prepare_anew(session, earlier->trial.sizes, earlier->input);
    session->poison = poison;
    return ready;
}

static void compare_with_remembered(struct hwpick__session *session)
{
    const struct hwpick__answer *before = &session->answers[HWPICK__REMEMBERED];
    struct hwpick__answer *now = &session->answers[HWPICK__LATEST];
    struct hwpick__timed timed;
    if (prepare_again(session, before, session->remembered_poison) &&
        hwpick__trial_answer(session, 0, now, &timed) && !hwpick__trial_agree(session, before, now))
        refuse_changed_input(session);
}

struct input_probe {
    double gap_ns; /* Between a first and a second call, if it is suspect. */
    bool answers_differ;
};

/* The variant goes first on a fresh input, and its answer stays as the one remembered. */
static bool probe_once(struct hwpick__session *session, unsigned variant, const uint64_t *call,
                       struct input_probe *out)
{
    struct hwpick__answer *first = &session->answers[HWPICK__REMEMBERED];
    struct hwpick__answer *later = &session->answers[HWPICK__LATEST];
    struct hwpick__timed fresh, again;
    if (!hwpick__trial_prepare_anew(session, call, session->seed) ||
        !hwpick__trial_answer(session, variant, first, &fresh) ||
        !hwpick__trial_answer(session, variant, later, &again))
        return false;
    double least_ns = fmin(fresh.ns, again.ns), most_ns = fmax(fresh.ns, again.ns);
    *out = (struct input_probe){
        most_ns > SUSPECT_RATIO * (least_ns + session->clock_ns) ? most_ns - least_ns : 0,
        !hwpick__trial_agree(session, first, later)};
    if (variant && hwpick__trial_answer(session, 0, later, &again))
        out->answers_differ |= !hwpick__trial_agree(session, later, first);
    return session->status == HWPICK_OK;
}

/* Only what shows twice counts. */
static bool probe_twice(struct hwpick__session *session, unsigned variant, const uint64_t *call,
                        struct input_probe *out)
{
    struct input_probe second;
    if (!probe_once(session, variant, call, out))
        return false;
    if (!(out->gap_ns > 0) && !out->answers_differ)
        return true;
    if (!probe_once(session, variant, call, &second))
        return false;
    *out = (struct input_probe){fmin(out->gap_ns, second.gap_ns),
                                out->answers_differ && second.answers_differ};
    return true;
}

/* Checks can share an input that is made afresh only if it comes out the same. */
static void cope_with_change(struct hwpick__session *session, unsigned variant, bool answers_differ)
{
    const struct hwpick__answer *first = &session->answers[HWPICK__REMEMBERED];
    struct hwpick__answer *again = &session->answers[HWPICK__LATEST];
    struct hwpick__timed timed;
    session->prepares_each_sample = true;
    if (!prepare_again(session, first, session->poison) ||
        !hwpick__trial_answer(session, variant, again, &timed))
        return;
    session->prepares_each_check = hwpick__trial_agree(session, first, again);
    bool agrees =
        !answers_differ || (hwpick__trial_prepare_anew(session, first->trial.sizes, first->input) &&
                            hwpick__check_variant(session, 0, &timed) &&
                            hwpick__check_variant(session, variant, &timed));
    if (!session->contestants[variant].running) {
        /* It was simply wrong. */
        session->prepares_each_sample = session->prepares_each_check = false;
        return;
    }
    if (answers_differ && agrees && !session->prepares_each_check)
        refuse_changed_input(session);
    hwpick__log(session->log, HWPICK_LOG_INFO,
                "%s: `run` seems to change its input, so `prepare` comes before each call",
                session->op->declaration.name);
}

static bool probe_prepared_inputs(struct hwpick__session *session)
{
    double gaps_ns[HWPICK_MAX_VARIANTS] = {0}, volume = -INFINITY;
    double keep_ns = hwpick__session_left_ns(session) - PROBE_SHARE * session->budget->total_ns;
    for (uint64_t i = 0, size = FIRST_PROBED_SIZE; i < PROBED_SIZES;
         i++, size *= PROBED_SIZE_STEP) {
        uint64_t call[HWPICK_MAX_DIMS];
        if (!call_of_size(session, size, call) ||
            hwpick__space_volume(&session->space, call) < volume + 1)
            continue;
        volume = hwpick__space_volume(&session->space, call);
        double prepare_ns = session->prepare_ns * exp2(fmax(volume - session->prepare_volume, 0));
        for (unsigned variant = 0; variant < session->variant_count; variant++) {
            struct input_probe probe;
            double cost_ns = prepare_ns + 2 * hwpick__expect_at_worst(session, variant, volume) +
                             hwpick__expect_at_worst(session, 0, volume);
            if (cost_ns > hwpick__session_left_ns(session) - keep_ns ||
                !hwpick__may_call(session, variant, call) ||
                !probe_twice(session, variant, call, &probe))
                continue;
            if (probe.answers_differ || probe.gap_ns > SUSPECT_GAP_NS ||
                (gaps_ns[variant] > 0 && probe.gap_ns > SUSPECT_GROWTH * gaps_ns[variant]))
                cope_with_change(session, variant, probe.answers_differ);
            if (session->prepares_each_sample)
                return session->prepares_each_check;
            gaps_ns[variant] = probe.gap_ns;
        }
    }
    return false;
}

bool hwpick__input_watch(struct hwpick__session *session)
{
    if (session->has_remembered)
        compare_with_remembered(session);
    bool in_vain =
        may_change_unseen(session) && session->workload.prepare && probe_prepared_inputs(session);
    session->is_prepared = false;
    return in_vain && session->status == HWPICK_OK;
}
