/* What an explanation says of live calls. */
#include "route/evidence.h"
#include "route/explainer.h"

#include <inttypes.h>

static void find_live_runner_up(struct hwpick__explainer *explainer)
{
    struct hwpick_explanation *out = explainer->out;
    const double *times_ns = explainer->live_times_ns;
    for (unsigned i = 0; times_ns[out->variant] > 0 && i < explainer->op->declaration.variant_count;
         i++)
        if (i != out->variant && times_ns[i] > 0 &&
            (out->runner_up == HWPICK_NO_VARIANT || times_ns[i] < times_ns[out->runner_up]))
            out->runner_up = i;
    if (out->runner_up == HWPICK_NO_VARIANT)
        return;
    out->margin = times_ns[out->runner_up] / times_ns[out->variant];
    out->tie = explainer->live_ties[out->runner_up];
}

/* `desk` is locked, or NULL. */
static hwpick_status ask_pupil(struct hwpick__explainer *explainer, struct hwpick__desk *desk,
                               size_t kind)
{
    const hwpick_op *op = explainer->op;
    explainer->learns = explainer->is_live || explainer->lane->live_digest ||
                        (desk && desk->pupils[kind].has_looked);
    if (!explainer->learns || !(explainer->is_offered || explainer->is_live))
        return HWPICK_OK;
    size_t count = op->declaration.variant_count;
    struct hwpick__pupil *pupil = desk ? hwpick__pupil_of(desk, kind) : NULL;
    double *times_ns = hwpick__arena_alloc(explainer->arena, count, sizeof *times_ns);
    explainer->live_ties = hwpick__arena_alloc(explainer->arena, count, sizeof(bool));
    if (!pupil || explainer->arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    hwpick__pupil_brief(desk, kind, true);
    if (!hwpick__pupil_is_briefed(desk, kind))
        return HWPICK_ERR_NO_MEMORY;
    if (!hwpick__learner_estimate(pupil->learner, explainer->call, &explainer->offer, times_ns,
                                  explainer->live_ties))
        return HWPICK_ERR_NO_MEMORY;
    explainer->live_times_ns = times_ns;
    if (!explainer->is_live)
        return HWPICK_OK;
    uint64_t calls = hwpick__learner_count(pupil->learner, hwpick__lane_learnt(explainer->lane),
                                           explainer->call);
    /* The calls that a route was learnt from may since have been forgotten. */
    explainer->out->live_calls = calls ? calls : 1;
    find_live_runner_up(explainer);
    return HWPICK_OK;
}

hwpick_status hwpick__weigh_live(struct hwpick__explainer *explainer, size_t kind)
{
    hwpick_op *op = (hwpick_op *)explainer->op;
    explainer->is_offered = hwpick__shelf_offer(explainer->shelf, explainer->call,
                                                explainer->allowed, &explainer->offer);
    struct hwpick__desk *desk = hwpick__desk_lock(op, explainer->lane->live_digest != 0);
    hwpick_status status = ask_pupil(explainer, desk, kind);
    hwpick__desk_unlock(desk);
    return status;
}

void hwpick__write_live_evidence(struct hwpick__explainer *explainer)
{
    const struct hwpick_explanation *out = explainer->out;
    struct hwpick__buffer *phrase = &explainer->phrase;
    hwpick__buffer_printf(phrase, "learnt live from %" PRIu64 " timed call%s", out->live_calls,
                          out->live_calls == 1 ? "" : "s");
    if (explainer->live_times_ns[out->variant] > 0)
        hwpick__buffer_printf(phrase, ": %s a call",
                              hwpick__duration_text(explainer->live_times_ns[out->variant]).text);
    if (out->runner_up == HWPICK_NO_VARIANT)
        return;
    const char *rival = hwpick__explained_name(explainer, out->runner_up);
    if (out->tie)
        hwpick__buffer_printf(phrase, ", a tie with %s", rival);
    else if (out->margin < 1)
        hwpick__buffer_printf(phrase, "; %s seems ahead here", rival);
    else
        hwpick__buffer_printf(phrase, ", %sx as fast as %s",
                              hwpick__decimal_text(out->margin, 2).text, rival);
}

void hwpick__write_live_loss(struct hwpick__explainer *explainer, size_t variant)
{
    const double *times_ns = explainer->live_times_ns;
    double chosen_ns = times_ns[explainer->out->variant];
    if (hwpick__is_kept_from_trials(explainer, variant))
        hwpick__write_why_untried(explainer, variant);
    else if (times_ns[variant] < 0 || chosen_ns < 0)
        hwpick__buffer_puts(&explainer->phrase, "has not been tried on calls like this one");
    else if (explainer->live_ties[variant])
        hwpick__buffer_puts(&explainer->phrase, "ties");
    else if (times_ns[variant] < chosen_ns)
        hwpick__buffer_puts(&explainer->phrase,
                            "seems ahead here, but not by enough to move a route");
    else
        hwpick__buffer_printf(&explainer->phrase, "takes %sx as long",
                              hwpick__decimal_text(times_ns[variant] / chosen_ns, 2).text);
}

bool hwpick__is_kept_from_trials(const struct hwpick__explainer *explainer, size_t variant)
{
    return hwpick__could_serve(explainer, variant) && variant != explainer->out->variant &&
           !(explainer->offer.open[variant / 64] >> variant % 64 & 1);
}

void hwpick__write_why_untried(struct hwpick__explainer *explainer, size_t variant)
{
    const struct hwpick__entrant *entrant = &explainer->lane->entrants[variant];
    const struct hwpick_variant *declared = &explainer->op->declaration.variants[variant];
    if (entrant->liberty == HWPICK__TRIED_NOWHERE || declared->valid ||
        hwpick__zone_holds(explainer->lane, entrant->aside, explainer->call))
        hwpick__buffer_puts(&explainer->phrase,
                            "is not tried live where it has failed or may crash");
    else
        hwpick__buffer_printf(
            &explainer->phrase,
            "is not tried live where its rule fails, since that may be a guard: %s; "
            "declare its `valid`, or calibrate it there",
            declared->when);
}
