/* The explanation of one call. */
#include "base/text.h"
#include "base/width.h"
#include "route/control.h"
#include "route/evidence.h"
#include "route/explainer.h"
#include "route/kind.h"
#include "route/offload.h"
#include "route/probe.h"
#include "route/table.h"

#include <math.h>

struct explanation_result {
    struct hwpick_explanation explanation; /* First, so that the two share an address. */
    struct hwpick__arena arena;
};

const char *hwpick__phrase_finish(struct hwpick__explainer *explainer)
{
    struct hwpick__buffer *phrase = &explainer->phrase;
    char *copy = hwpick__arena_strndup(explainer->arena, phrase->text, phrase->len);
    phrase->len = 0;
    if (copy)
        hwpick__make_printable(copy);
    return copy ? copy : "";
}

const char *hwpick__explained_name(const struct hwpick__explainer *explainer, size_t variant)
{
    return explainer->op->declaration.variants[variant].name;
}

static bool is_valid_here(const struct hwpick__explainer *explainer, size_t variant)
{
    return hwpick__guard_holds(explainer->lane->entrants[variant].valid, explainer->call);
}

static bool is_allowed_here(const struct hwpick__explainer *explainer, size_t variant)
{
    return !explainer->allowed || explainer->allowed[variant];
}

bool hwpick__could_serve(const struct hwpick__explainer *explainer, size_t variant)
{
    return variant != HWPICK_NO_VARIANT && hwpick__op_eligible(explainer->op, variant) &&
           is_valid_here(explainer, variant) && is_allowed_here(explainer, variant);
}

static bool is_aside_here(const struct hwpick__explainer *explainer, size_t variant)
{
    return hwpick__zone_holds(explainer->lane, explainer->lane->entrants[variant].aside,
                              explainer->call);
}

static bool was_checked_here(const struct hwpick__explainer *explainer, size_t variant)
{
    const struct hwpick__series *series = explainer->lane->timings[variant];
    struct hwpick__box checked;
    if (!series || !is_valid_here(explainer, variant) || is_aside_here(explainer, variant))
        return false;
    hwpick__series_checked(series, explainer->op->dims.count, &checked);
    uint64_t bulk = series->coverage.bulk;
    return !explainer->op->variants[variant].match.other_build &&
           hwpick__box_holds(&checked, explainer->call, explainer->op->dims.count) &&
           (!bulk || hwpick__call_bulk(&explainer->op->dims, explainer->call) <= bulk);
}

void hwpick__write_why_barred(struct hwpick__explainer *explainer, size_t variant)
{
    if (!hwpick__op_eligible(explainer->op, variant))
        hwpick__op_why_ineligible(explainer->op, variant, &explainer->phrase);
    else if (!is_valid_here(explainer, variant))
        hwpick__buffer_printf(&explainer->phrase, "is not valid for this call: it takes %s",
                              explainer->op->declaration.variants[variant].valid);
    else
        hwpick__buffer_puts(&explainer->phrase, "is not allowed by the caller");
}

static bool has_time(const struct hwpick__explainer *explainer, size_t variant)
{
    return explainer->is_weighed && is_valid_here(explainer, variant) &&
           hwpick__lane_has_figure(explainer->lane, variant, explainer->out->variant);
}

static hwpick_status weigh_measurements(struct hwpick__explainer *explainer)
{
    struct hwpick_explanation *out = explainer->out;
    struct hwpick__lane *lane = explainer->lane;
    bool measured = out->source == HWPICK_SOURCE_MEASURED;
    for (size_t i = 0; measured && i < explainer->op->declaration.variant_count; i++)
        out->disturbed |= lane->entrants[i].eligible && lane->timings[i] &&
                          lane->timings[i]->marks & HWPICK__MARK_DISTURBED;
    if (!hwpick__lane_has(lane, true))
        return HWPICK_OK;
    hwpick_status status = hwpick__lane_fit(lane);
    if (status == HWPICK_ERR_NOT_FOUND) {
        hwpick__buffer_printf(&explainer->phrase, "no times can be shown: %s", hwpick_last_error());
        explainer->lost_times = hwpick__phrase_finish(explainer);
        return HWPICK_OK;
    }
    if (status != HWPICK_OK)
        return status;
    struct hwpick__standing standing =
        hwpick__lane_weigh(lane, explainer->call, explainer->allowed, out->variant);
    explainer->is_weighed = true;
    out->runner_up = standing.runner_up;
    out->margin = standing.margin;
    out->tie = standing.tie;
    out->extrapolated = measured && (!standing.in_range || !lane->estimates[out->variant].timed);
    return HWPICK_OK;
}

static void write_measured_evidence(struct hwpick__explainer *explainer)
{
    const struct hwpick_explanation *out = explainer->out;
    struct hwpick__buffer *phrase = &explainer->phrase;
    if (!has_time(explainer, out->variant)) {
        hwpick__buffer_puts(phrase, "the stored routes rank it first");
        return;
    }
    const struct hwpick__estimate *own = &explainer->lane->estimates[out->variant];
    hwpick__buffer_printf(phrase, "%s a call%s", hwpick__duration_text(exp(own->total)).text,
                          !own->timed         ? " by estimate"
                          : out->extrapolated ? " at the edge of the measured range"
                                              : "");
    if (out->runner_up == HWPICK_NO_VARIANT) {
        hwpick__buffer_puts(phrase, explainer->allowed
                                        ? "; no other variant that is allowed was measured here"
                                        : "; no other variant was measured here");
        return;
    }
    const char *rival = hwpick__explained_name(explainer, out->runner_up);
    if (out->tie)
        hwpick__buffer_printf(phrase, ", a tie with %s", rival);
    else if (out->margin < 1)
        hwpick__buffer_printf(phrase, "; %s is ahead here, but not over the sizes around", rival);
    else
        hwpick__buffer_printf(phrase, ", %sx as fast as %s",
                              hwpick__decimal_text(out->margin, 2).text, rival);
}

size_t hwpick__deciding_pin(const struct hwpick__explainer *explainer)
{
    const struct hwpick__pins *pins = &explainer->op->pins;
    size_t i = 0;
    while (i < pins->count && !hwpick__could_serve(explainer, pins->pins[i].variant))
        i++;
    return i;
}

static const char *evidence(struct hwpick__explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    struct hwpick__buffer *phrase = &explainer->phrase;
    const char *when = op->declaration.variants[explainer->out->variant].when;
    switch (explainer->out->source) {
    case HWPICK_SOURCE_FORCED:
        return "the program forced it";
    case HWPICK_SOURCE_OVERRIDE:
    case HWPICK_SOURCE_SWITCH:
        hwpick__pin_describe(op, &op->pins.pins[hwpick__deciding_pin(explainer)], phrase);
        break;
    case HWPICK_SOURCE_MEASURED:
        if (explainer->is_live)
            hwpick__write_live_evidence(explainer);
        else
            write_measured_evidence(explainer);
        break;
    case HWPICK_SOURCE_HINT:
        return "it is the operation's hint";
    case HWPICK_SOURCE_RULE:
        if (when)
            hwpick__buffer_printf(phrase, "its rule holds: %s", when);
        else
            hwpick__buffer_puts(phrase, "it has no rule, and no later variant applies");
        if (explainer->lane->entrants[explainer->out->variant].timed)
            hwpick__buffer_puts(phrase, "; no timing of a call like this one says otherwise");
        break;
    case HWPICK_SOURCE_DEFAULT:
        if (!hwpick__could_serve(explainer, explainer->out->variant))
            return "it is the first variant, and none that is allowed can serve the call";
        return explainer->out->variant ? "it is the first that is allowed, and no other applies"
                                       : "it is the first variant, and no other applies";
    }
    return hwpick__phrase_finish(explainer);
}

static void write_measured_loss(struct hwpick__explainer *explainer, size_t variant)
{
    struct hwpick__buffer *phrase = &explainer->phrase;
    const struct hwpick__lane *lane = explainer->lane;
    if (!lane->entrants[variant].timed || !has_time(explainer, variant)) {
        hwpick__buffer_puts(phrase, !lane->entrants[variant].timed ? "has no valid measurements"
                                    : explainer->is_weighed        ? "was not measured at this size"
                                                            : "ranks lower in the stored routes");
        return;
    }
    const struct hwpick__estimate *cost = &lane->estimates[variant];
    const struct hwpick__estimate *winner = &lane->estimates[explainer->out->variant];
    double gap = cost->total - winner->total;
    if (hwpick__model_tied(lane->model, cost, winner)) {
        hwpick__buffer_puts(phrase, variant > explainer->out->variant
                                        ? "ties, and ties go to the earlier variant"
                                        : "ties here, and loses at the sizes around");
    } else if (gap < 0) {
        hwpick__buffer_puts(phrase, "is ahead here, but not over the sizes around");
    } else {
        hwpick__buffer_printf(phrase, "takes %sx as long", hwpick__decimal_text(exp(gap), 2).text);
        if (cost->total > cost->steady + 0.01)
            hwpick__buffer_puts(phrase, ", counting its set-up");
        if (!cost->timed && winner->timed)
            hwpick__buffer_puts(phrase, ", by estimate: it was not measured at this size");
    }
}

static void write_rule_loss(struct hwpick__explainer *explainer, size_t variant)
{
    const struct hwpick__guard *when = explainer->lane->entrants[variant].when;
    if (hwpick__guard_holds(when, explainer->call))
        hwpick__buffer_printf(&explainer->phrase, "applies, but %s comes later and applies too",
                              hwpick__explained_name(explainer, explainer->out->variant));
    else
        hwpick__buffer_printf(&explainer->phrase, "its rule %s: %s",
                              hwpick__guard_is_unknown(when, explainer->call)
                                  ? "depends on something unknown"
                                  : "does not hold",
                              explainer->op->declaration.variants[variant].when);
}

static const char *failure_text(const struct hwpick__series *verdict)
{
    return verdict->fault.failure ? verdict->fault.failure : "failed";
}

static const char *loss_reason(struct hwpick__explainer *explainer, size_t variant)
{
    hwpick_source source = explainer->out->source;
    if (variant == explainer->out->variant)
        return "chosen";
    if (!hwpick__could_serve(explainer, variant))
        hwpick__write_why_barred(explainer, variant);
    else if (source >= HWPICK_SOURCE_MEASURED && is_aside_here(explainer, variant))
        hwpick__buffer_printf(&explainer->phrase, "is set aside for calls like this one: it %s",
                              failure_text(explainer->lane->verdicts[variant]));
    else if (explainer->is_live)
        hwpick__write_live_loss(explainer, variant);
    else if (source == HWPICK_SOURCE_MEASURED &&
             hwpick__is_held_back(explainer->lane, variant, explainer->call))
        hwpick__buffer_printf(&explainer->phrase,
                              "was not checked and timed on calls like this one, and its rule "
                              "does not hold: %s",
                              explainer->op->declaration.variants[variant].when);
    else if (source == HWPICK_SOURCE_MEASURED)
        write_measured_loss(explainer, variant);
    else if (source == HWPICK_SOURCE_RULE || source == HWPICK_SOURCE_DEFAULT)
        write_rule_loss(explainer, variant);
    else
        hwpick__buffer_printf(&explainer->phrase, "is passed over for the %s%s",
                              hwpick_source_name(source),
                              source == HWPICK_SOURCE_FORCED ? " variant" : "");
    return hwpick__phrase_finish(explainer);
}

/* Those of the timings that decide, or else of any. */
static double candidate_time_ns(const struct hwpick__explainer *explainer, size_t variant)
{
    if (!explainer->is_weighed && explainer->live_times_ns)
        return explainer->live_times_ns[variant];
    return has_time(explainer, variant) ? exp(explainer->lane->estimates[variant].steady) : -1;
}

static void list_explained_variants(struct hwpick__explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    size_t count = op->declaration.variant_count;
    struct hwpick_candidate *all = hwpick__arena_alloc(explainer->arena, count, sizeof *all);
    const struct hwpick_candidate **list =
        hwpick__arena_alloc(explainer->arena, count, sizeof(void *));
    for (size_t i = 0; all && list && i < count; i++) {
        const struct hwpick__series *series = hwpick__op_timings(op, i);
        const struct hwpick__match *match = &op->variants[i].match;
        const char *failure = match->verdict ? match->verdict->fault.failure : NULL;
        all[i] = (struct hwpick_candidate){
            .name = hwpick__arena_strdup(explainer->arena, hwpick__explained_name(explainer, i)),
            .reason = loss_reason(explainer, i),
            .time_ns = candidate_time_ns(explainer, i),
            .setup_ns = series ? (double)series->setup_ps / 1000 : -1,
            .eligible = hwpick__op_eligible(op, i),
            .rejected = op->variants[i].match.rejection != NULL,
            .measured_unix_us = series ? series->updated_us : 0,
            .valid = is_valid_here(explainer, i),
            .allowed = is_allowed_here(explainer, i),
            .set_aside = is_aside_here(explainer, i),
            .checked = was_checked_here(explainer, i),
            .unchecked = series && (!series->budget_ns || series->marks & HWPICK__MARK_UNCHECKED),
            .wrong_answer =
                hwpick__arena_strdup(explainer->arena, failure ? NULL : match->rejection),
            .failure = hwpick__arena_strdup(explainer->arena, failure),
            .held_back = hwpick__is_kept_from_trials(explainer, i),
        };
        list[i] = &all[i];
    }
    explainer->out->candidates = list;
    explainer->out->candidate_count = count;
}

static void write_text(const struct hwpick__explainer *explainer, struct hwpick__buffer *text)
{
    const hwpick_op *op = explainer->op;
    const struct hwpick_explanation *out = explainer->out;
    hwpick__buffer_puts(text, op->declaration.name);
    hwpick__call_write(&op->dims, explainer->call, text);
    if (out->core)
        hwpick__buffer_printf(text, " on an %s core", hwpick_core_order_name(out->core));
    hwpick__buffer_printf(
        text, ": %s (%s%s%s%s%s%s)\n  why: %s\n", hwpick__explained_name(explainer, out->variant),
        hwpick_source_name(out->source), explainer->is_live ? " live" : "", out->tie ? ", tie" : "",
        out->partial ? ", partial" : "", out->extrapolated ? ", extrapolated" : "",
        out->disturbed ? ", disturbed" : "", out->evidence);
    if (op->dims.count > 1 && out->deciding_dims) {
        hwpick__buffer_puts(text, "  ");
        hwpick__deciding_write(&op->dims, out->deciding_dims, text);
    }
    if (out->offload)
        hwpick__buffer_printf(text, "  offload: %s\n", out->offload_text);
    size_t width = 0;
    for (size_t i = 0; i < out->candidate_count; i++) {
        size_t name_width = hwpick__text_width(out->candidates[i]->name);
        width = name_width > width ? name_width : width;
    }
    for (size_t i = 0; i < out->candidate_count; i++) {
        const struct hwpick_candidate *candidate = out->candidates[i];
        hwpick__buffer_printf(text, "  %s%*s  ", HWPICK__PAD(candidate->name, width));
        if (explainer->is_weighed || explainer->live_times_ns)
            hwpick__buffer_printf(
                text, "%7s  ",
                candidate->time_ns < 0 ? "-" : hwpick__duration_text(candidate->time_ns).text);
        hwpick__buffer_printf(text, "%s\n", candidate->reason);
    }
    if (out->checks)
        hwpick__buffer_printf(text, "  checked: %s\n", out->checks);
    for (size_t i = 0; i < out->note_count; i++)
        hwpick__buffer_printf(text, "  note: %s\n", out->notes[i]);
    for (size_t i = 0; i < out->unmatched_count; i++)
        hwpick__buffer_printf(text, "  note: the override '%s' matches no operation\n",
                              out->unmatched[i]);
}

static hwpick_status explain(struct hwpick__explainer *explainer, size_t kind)
{
    struct hwpick_explanation *out = explainer->out;
    struct hwpick__reach reach =
        hwpick__shelf_probe(explainer->shelf, explainer->call, explainer->allowed, 0, NULL);
    out->variant = reach.decision.variant;
    out->source = reach.decision.source;
    out->deciding_dims = reach.consulted;
    explainer->is_live = reach.decision.is_live;
    out->partial = !explainer->is_live && hwpick__lane_has(explainer->lane, true) &&
                   hwpick__lane_has(explainer->lane, false);
    out->core = explainer->op->focus;
    out->runner_up = HWPICK_NO_VARIANT;
    hwpick_status status = hwpick__weigh_live(explainer, kind);
    if (status == HWPICK_OK && !explainer->is_live)
        status = weigh_measurements(explainer);
    if (status != HWPICK_OK)
        return status;
    out->evidence = evidence(explainer);
    status = hwpick__offload_explain(explainer->op, explainer->shelf, explainer->call,
                                     explainer->allowed, out, &explainer->phrase);
    if (status != HWPICK_OK)
        return status;
    out->offload_text = out->offload ? hwpick__phrase_finish(explainer) : NULL;
    list_explained_variants(explainer);
    hwpick__explain_notes(explainer);
    if (explainer->arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    write_text(explainer, &explainer->phrase);
    out->text = hwpick__arena_strdup(explainer->arena, explainer->phrase.text);
    return explainer->arena->failed || explainer->phrase.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static hwpick_status explain_on_this_core(hwpick_op *op, struct hwpick__explainer *explainer)
{
    size_t index;
    hwpick_status status = hwpick__op_open_lane(op, hwpick__cores_peek(op->router->cores), &index);
    explainer->lane = &op->lanes[index];
    explainer->shelf = &op->shelves[index];
    return status == HWPICK_OK ? explain(explainer, index) : status;
}

hwpick_status hwpick_explain(hwpick_op *op, const struct hwpick_explanation **out,
                             const uint64_t *sizes, size_t size_count)
{
    return hwpick_explain_among(op, out, sizes, size_count, NULL);
}

hwpick_status hwpick_explain_among(hwpick_op *op, const struct hwpick_explanation **out,
                                   const uint64_t *sizes, size_t size_count, const bool *allowed)
{
    if (!out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the output pointer is NULL");
    *out = NULL;
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__explainer explainer = {.op = op, .allowed = allowed};
    hwpick__call_fill(&op->dims, sizes, size_count, explainer.call);
    status = hwpick__dims_check(&op->dims, explainer.call);
    if (status != HWPICK_OK)
        return hwpick__within(status, "operation '%s'", op->declaration.name);
    struct explanation_result *result = hwpick__alloc(1, sizeof *result);
    if (!result)
        return HWPICK_ERR_NO_MEMORY;
    explainer.out = &result->explanation;
    explainer.arena = &result->arena;

    hwpick__mutex_lock(op->router->mutex);
    status = explain_on_this_core(op, &explainer);
    hwpick__mutex_unlock(op->router->mutex);
    hwpick__buffer_release(&explainer.phrase);
    if (status == HWPICK_OK)
        *out = &result->explanation;
    else
        hwpick_explanation_destroy(&result->explanation);
    return status;
}

void hwpick_explanation_destroy(const struct hwpick_explanation *explanation)
{
    struct explanation_result *result = (struct explanation_result *)explanation;
    if (result)
        hwpick__arena_release(&result->arena);
    free(result);
}
