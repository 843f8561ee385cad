/* The explanation of one call. */
#include "base/text.h"
#include "base/width.h"
#include "route/control.h"
#include "route/kind.h"
#include "route/ladder.h"
#include "route/offload.h"
#include "route/standing.h"

#include <math.h>

struct explanation_result {
    struct hwpick_explanation explanation; /* First, so that the two share an address. */
    struct hwpick__arena arena;
};

struct explainer {
    const hwpick_op *op;
    uint64_t dims[HWPICK_MAX_DIMS];
    struct hwpick_explanation *out;
    struct hwpick__arena *arena;
    struct hwpick__ladder ladder;
    struct hwpick__sheet sheet;
    struct hwpick__buffer phrase; /* The sentence being written. */
};

static const char *finish_phrase(struct explainer *explainer)
{
    struct hwpick__buffer *phrase = &explainer->phrase;
    char *copy = hwpick__arena_strndup(explainer->arena, phrase->text, phrase->len);
    phrase->len = 0;
    if (copy)
        hwpick__make_printable(copy);
    return copy ? copy : "";
}

static const char *variant_name(const struct explainer *explainer, size_t variant)
{
    return explainer->op->declaration.variants[variant].name;
}

static bool has_costs(const struct explainer *explainer, size_t variant)
{
    return explainer->sheet.knot_count && hwpick__op_timings(explainer->op, variant);
}

static struct hwpick__cost cost_of(const struct explainer *explainer, size_t variant)
{
    return hwpick__sheet_read(&explainer->sheet, variant, explainer->dims[0]);
}

/* For a variant that has costs. */
static bool is_absent_here(const struct explainer *explainer, size_t variant)
{
    if (!has_costs(explainer, explainer->out->variant))
        return false;
    struct hwpick__cost cost = cost_of(explainer, variant);
    struct hwpick__cost chosen = cost_of(explainer, explainer->out->variant);
    return hwpick__is_absent(&explainer->ladder.fit.model, variant, &cost, &chosen);
}

static void weigh_measurements(struct explainer *explainer)
{
    struct hwpick_explanation *out = explainer->out;
    const struct hwpick__grid *model = &explainer->ladder.fit.model;
    struct hwpick__standing standing =
        hwpick__standing(model, &explainer->sheet, out->variant, explainer->dims[0]);
    out->runner_up = standing.runner_up;
    out->margin = standing.margin;
    out->tie = standing.tie;
    if (out->source != HWPICK_SOURCE_MEASURED)
        return;
    out->extrapolated = !cost_of(explainer, out->variant).measured;
    for (size_t axis = 1; axis < HWPICK_MAX_DIMS; axis++) {
        const struct hwpick__sizes *sizes = &model->axes[axis];
        out->extrapolated |= explainer->dims[axis] < sizes->sizes[0] ||
                             explainer->dims[axis] > sizes->sizes[sizes->count - 1];
    }
    for (size_t i = 0; i < model->entrant_count; i++)
        out->disturbed |= model->curves[model->entrants[i]].series->marks & HWPICK__MARK_DISTURBED;
}

static void write_measured_evidence(struct explainer *explainer)
{
    const struct hwpick_explanation *out = explainer->out;
    struct hwpick__buffer *phrase = &explainer->phrase;
    hwpick__buffer_printf(phrase, "%s a call%s",
                          hwpick__duration_text(exp(cost_of(explainer, out->variant).total)).text,
                          out->extrapolated ? " at the edge of the measured range" : "");
    if (out->runner_up == HWPICK_NO_VARIANT) {
        hwpick__buffer_puts(phrase, "; no other variant was measured here");
        return;
    }
    const char *rival = variant_name(explainer, out->runner_up);
    if (out->tie)
        hwpick__buffer_printf(phrase, ", a tie with %s", rival);
    else if (out->margin < 1)
        hwpick__buffer_printf(phrase, "; %s is ahead here, but not over the sizes around", rival);
    else
        hwpick__buffer_printf(phrase, ", %sx as fast as %s",
                              hwpick__decimal_text(out->margin, 2).text, rival);
}

static const char *evidence(struct explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    struct hwpick__buffer *phrase = &explainer->phrase;
    const char *when = op->declaration.variants[explainer->out->variant].when;
    switch (explainer->out->source) {
    case HWPICK_SOURCE_FORCED:
        return "the program forced it";
    case HWPICK_SOURCE_OVERRIDE:
    case HWPICK_SOURCE_SWITCH:
        hwpick__pin_describe(op, &op->pins.pins[hwpick__pins_first_usable(op)], phrase);
        break;
    case HWPICK_SOURCE_MEASURED:
        write_measured_evidence(explainer);
        break;
    case HWPICK_SOURCE_HINT:
        return "it is the operation's hint";
    case HWPICK_SOURCE_RULE:
        if (!when)
            return "it has no rule, and no later variant applies";
        hwpick__buffer_printf(phrase, "its rule holds: %s", when);
        break;
    case HWPICK_SOURCE_DEFAULT:
        return "it is the first variant, and no other applies";
    }
    return finish_phrase(explainer);
}

static void write_measured_loss(struct explainer *explainer, size_t variant)
{
    struct hwpick__buffer *phrase = &explainer->phrase;
    if (!has_costs(explainer, variant)) {
        hwpick__buffer_puts(phrase, "has no valid measurements");
        return;
    }
    struct hwpick__cost cost = cost_of(explainer, variant);
    struct hwpick__cost winner = cost_of(explainer, explainer->out->variant);
    double gap = cost.total - winner.total;
    if (is_absent_here(explainer, variant)) {
        hwpick__buffer_puts(phrase, "was not measured at this size");
    } else if (hwpick__sheet_tied(&explainer->sheet, &cost, &winner)) {
        hwpick__buffer_puts(phrase, variant > explainer->out->variant
                                        ? "ties, and ties go to the earlier variant"
                                        : "ties here, and loses at the sizes around");
    } else if (gap < 0) {
        hwpick__buffer_puts(phrase, "is ahead here, but not over the sizes around");
    } else {
        hwpick__buffer_printf(phrase, "takes %sx as long", hwpick__decimal_text(exp(gap), 2).text);
        if (cost.total > cost.steady + 0.01)
            hwpick__buffer_puts(phrase, ", counting its set-up");
        if (!cost.measured && winner.measured)
            hwpick__buffer_puts(phrase, ", by estimate: it was not measured at this size");
    }
}

static void write_rule_loss(struct explainer *explainer, size_t variant)
{
    const hwpick_op *op = explainer->op;
    struct hwpick__call call;
    hwpick__call_init(&call, op, explainer->dims);
    const struct hwpick__expr *when = op->variants[variant].when;
    if (!when || hwpick__expr_holds(when, &call.scope)) {
        hwpick__buffer_printf(&explainer->phrase, "applies, but %s comes later and applies too",
                              variant_name(explainer, explainer->out->variant));
        return;
    }
    bool unknown = hwpick__expr_eval(when, &call.scope).type == HWPICK__UNKNOWN;
    hwpick__buffer_printf(&explainer->phrase, "its rule %s: %s",
                          unknown ? "depends on something unknown" : "does not hold",
                          op->declaration.variants[variant].when);
}

static const char *loss_reason(struct explainer *explainer, size_t variant)
{
    hwpick_source source = explainer->out->source;
    if (variant == explainer->out->variant)
        return "chosen";
    if (!hwpick__op_eligible(explainer->op, variant))
        hwpick__op_why_ineligible(explainer->op, variant, &explainer->phrase);
    else if (source == HWPICK_SOURCE_MEASURED)
        write_measured_loss(explainer, variant);
    else if (source == HWPICK_SOURCE_RULE || source == HWPICK_SOURCE_DEFAULT)
        write_rule_loss(explainer, variant);
    else
        hwpick__buffer_printf(&explainer->phrase, "is passed over for the %s%s",
                              hwpick_source_name(source),
                              source == HWPICK_SOURCE_FORCED ? " variant" : "");
    return finish_phrase(explainer);
}

static void list_explained_variants(struct explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    size_t count = op->declaration.variant_count;
    struct hwpick_candidate *all = hwpick__arena_alloc(explainer->arena, count, sizeof *all);
    const struct hwpick_candidate **list =
        hwpick__arena_alloc(explainer->arena, count, sizeof(void *));
    for (size_t i = 0; all && list && i < count; i++) {
        const struct hwpick__series *series = hwpick__op_timings(op, i);
        bool has_time = has_costs(explainer, i) && !is_absent_here(explainer, i);
        all[i] = (struct hwpick_candidate){
            .name = hwpick__arena_strdup(explainer->arena, variant_name(explainer, i)),
            .reason = loss_reason(explainer, i),
            .time_ns = has_time ? exp(cost_of(explainer, i).steady) : -1,
            .setup_ns = series ? (double)series->setup_ps / 1000 : -1,
            .eligible = hwpick__op_eligible(op, i),
            .rejected = op->variants[i].match.rejection != NULL,
            .measured_unix_us = series ? series->updated_us : 0,
        };
        list[i] = &all[i];
    }
    explainer->out->candidates = list;
    explainer->out->candidate_count = count;
}

/* Leaves the phrase empty if there is nothing to say. */
static void write_timings_note(struct explainer *explainer, size_t variant)
{
    const hwpick_op *op = explainer->op;
    struct hwpick__buffer *phrase = &explainer->phrase;
    const struct hwpick__series *series = op->variants[variant].match.timings;
    hwpick__buffer_printf(phrase, "the measurements of %s ", variant_name(explainer, variant));
    if (series && !series->points.count) {
        hwpick__buffer_puts(phrase, series->marks & HWPICK__MARK_DISTURBED
                                        ? "are missing: it would not start"
                                        : "are missing: the calibration ended before its turn");
    } else if (series && series->marks & HWPICK__MARK_INTERRUPTED) {
        hwpick__buffer_puts(phrase, "come from an interrupted calibration");
    } else if (series && series->marks & HWPICK__MARK_DISTURBED) {
        hwpick__buffer_puts(phrase, "were disturbed: many samples stalled");
    } else {
        hwpick__buffer_puts(phrase, "are stale: ");
        size_t len = phrase->len;
        struct hwpick__store store = hwpick__op_store(op);
        if (!series)
            hwpick__store_why_stale(&store, &op->declaration, variant, phrase);
        phrase->len = phrase->len == len ? 0 : phrase->len;
    }
}

/* Either makes a new calibration seem to have done nothing. */
static void add_calibration_notes(struct explainer *explainer, const char **notes)
{
    const hwpick_op *op = explainer->op;
    bool rejected = false, hidden = false;
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        const struct hwpick__match *match = &op->variants[i].match;
        rejected |= match->rejection && !match->borrowed;
        hidden |= match->hides_newer;
    }
    if (rejected)
        notes[explainer->out->note_count++] =
            "a rejection lasts until the variant's version changes or a calibration rechecks it";
    if (hidden)
        notes[explainer->out->note_count++] =
            "the measurements shipped in the program come before the newer ones in its file";
}

static size_t count_overrides(const struct hwpick__settings *settings)
{
    size_t count = 0;
    for (const struct hwpick__setting *setting = settings->list; setting; setting = setting->next)
        count += setting->override_count;
    return count;
}

/* With no log callback, this is the only sign of them. */
static void add_malformed_overrides(struct explainer *explainer, const char **notes)
{
    const struct hwpick__settings *settings = &explainer->op->router->settings;
    for (const struct hwpick__setting *setting = settings->list; setting; setting = setting->next) {
        for (size_t i = 0; i < setting->override_count; i++) {
            if (setting->overrides[i].op)
                continue;
            hwpick__buffer_printf(&explainer->phrase, HWPICK__MALFORMED_OVERRIDE, setting->name,
                                  setting->overrides[i].text);
            notes[explainer->out->note_count++] = finish_phrase(explainer);
        }
    }
}

static void list_notes(struct explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    struct hwpick_explanation *out = explainer->out;
    size_t room =
        4 + op->pins.count + count_overrides(&op->router->settings) + op->declaration.variant_count;
    const char **notes = hwpick__arena_alloc(explainer->arena, room, sizeof *notes);
    if (!notes)
        return;
    out->notes = notes;
    if (op->lender) {
        out->borrowed_from = hwpick__arena_strdup(explainer->arena, op->lender->machine);
        hwpick__buffer_printf(&explainer->phrase,
                              "the measurements are borrowed from %s, the nearest machine to %s",
                              op->lender->machine, op->router->store.machine);
        notes[out->note_count++] = finish_phrase(explainer);
    }
    if (op->router->store.trouble && out->source != HWPICK_SOURCE_MEASURED) {
        hwpick__buffer_puts(&explainer->phrase, op->router->store.trouble);
        notes[out->note_count++] = finish_phrase(explainer);
    }
    for (size_t i = 0; i < hwpick__pins_first_usable(op); i++) {
        hwpick__pin_describe(op, &op->pins.pins[i], &explainer->phrase);
        notes[out->note_count++] = finish_phrase(explainer);
    }
    add_malformed_overrides(explainer, notes);
    add_calibration_notes(explainer, notes);
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        if (hwpick__op_eligible(op, i))
            write_timings_note(explainer, i);
        if (explainer->phrase.len)
            notes[out->note_count++] = finish_phrase(explainer);
    }
}

static void list_unmatched(struct explainer *explainer)
{
    const struct hwpick__settings *settings = &explainer->op->router->settings;
    const char **unmatched =
        hwpick__arena_alloc(explainer->arena, count_overrides(settings), sizeof *unmatched);
    explainer->out->unmatched = unmatched;
    for (const struct hwpick__setting *setting = settings->list; setting; setting = setting->next) {
        for (size_t i = 0; unmatched && i < setting->override_count; i++) {
            if (setting->overrides[i].matched || !setting->overrides[i].op)
                continue;
            hwpick__buffer_puts(&explainer->phrase, setting->overrides[i].text);
            unmatched[explainer->out->unmatched_count++] = finish_phrase(explainer);
        }
    }
}

static void write_text(const struct explainer *explainer, struct hwpick__buffer *text)
{
    const hwpick_op *op = explainer->op;
    const struct hwpick_explanation *out = explainer->out;
    hwpick__buffer_puts(text, op->declaration.name);
    for (size_t axis = 0; axis < op->dim_count; axis++)
        hwpick__buffer_printf(text, " %s=%s", op->dim_names[axis],
                              hwpick__size_text(explainer->dims[axis]).text);
    if (out->core)
        hwpick__buffer_printf(text, " on an %s core", hwpick_core_order_name(out->core));
    hwpick__buffer_printf(text, ": %s (%s%s%s%s%s)\n  why: %s\n",
                          variant_name(explainer, out->variant), hwpick_source_name(out->source),
                          out->tie ? ", tie" : "", out->partial ? ", partial" : "",
                          out->extrapolated ? ", extrapolated" : "",
                          out->disturbed ? ", disturbed" : "", out->evidence);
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
        if (explainer->sheet.knot_count)
            hwpick__buffer_printf(
                text, "%7s  ",
                candidate->time_ns < 0 ? "-" : hwpick__duration_text(candidate->time_ns).text);
        hwpick__buffer_printf(text, "%s\n", candidate->reason);
    }
    for (size_t i = 0; i < out->note_count; i++)
        hwpick__buffer_printf(text, "  note: %s\n", out->notes[i]);
    for (size_t i = 0; i < out->unmatched_count; i++)
        hwpick__buffer_printf(text, "  note: the override '%s' matches no operation\n",
                              out->unmatched[i]);
}

static hwpick_status explain(struct explainer *explainer)
{
    struct hwpick_explanation *out = explainer->out;
    struct hwpick__ladder *ladder = &explainer->ladder;
    struct hwpick__decision decision = {0};
    uint64_t last[HWPICK_MAX_DIMS] = {0};
    hwpick_status status = hwpick__ladder_init(ladder, explainer->op);
    if (status == HWPICK_OK)
        status = hwpick__ladder_decide(ladder, explainer->dims, last, &decision);
    if (status == HWPICK_OK && ladder->fit.model.entrant_count)
        status = hwpick__sheet_build(&explainer->sheet, &ladder->fit.model, explainer->dims);
    if (status != HWPICK_OK)
        return status;

    out->variant = decision.variant;
    out->source = decision.source;
    out->partial = ladder->partial;
    out->core = explainer->op->focus;
    out->runner_up = HWPICK_NO_VARIANT;
    if (explainer->sheet.knot_count)
        weigh_measurements(explainer);
    out->evidence = evidence(explainer);
    status = hwpick__offload_explain(ladder, explainer->dims, out, &explainer->phrase);
    if (status != HWPICK_OK)
        return status;
    out->offload_text = out->offload ? finish_phrase(explainer) : NULL;
    list_explained_variants(explainer);
    list_notes(explainer);
    list_unmatched(explainer);
    if (explainer->arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    write_text(explainer, &explainer->phrase);
    out->text = hwpick__arena_strdup(explainer->arena, explainer->phrase.text);
    return explainer->arena->failed || explainer->phrase.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

hwpick_status hwpick_explain(hwpick_op *op, const struct hwpick_explanation **out,
                             const uint64_t *sizes, size_t size_count)
{
    if (!out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the output pointer is NULL");
    *out = NULL;
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    struct explanation_result *result = hwpick__alloc(1, sizeof *result);
    if (!result)
        return HWPICK_ERR_NO_MEMORY;
    struct explainer explainer = {.op = op, .out = &result->explanation, .arena = &result->arena};
    for (size_t axis = 0; sizes && axis < size_count && axis < op->dim_count; axis++)
        explainer.dims[axis] = sizes[axis];

    hwpick__mutex_lock(op->router->mutex);
    hwpick__op_focus(op, hwpick__cores_peek(op->router->cores));
    status = explain(&explainer);
    hwpick__mutex_unlock(op->router->mutex);
    hwpick__ladder_release(&explainer.ladder);
    hwpick__arena_release(&explainer.sheet.arena);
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
