/* The explanation of one call. */
#include "base/text.h"
#include "base/width.h"
#include "route/control.h"
#include "route/evidence.h"
#include "route/kind.h"
#include "route/offload.h"
#include "route/probe.h"
#include "route/table.h"

#include <inttypes.h>
#include <math.h>

struct explanation_result {
    struct hwpick_explanation explanation; /* First, so that the two share an address. */
    struct hwpick__arena arena;
};

struct explainer {
    const hwpick_op *op;
    uint64_t call[HWPICK_MAX_DIMS];
    const bool *allowed; /* NULL: all are. */
    struct hwpick_explanation *out;
    struct hwpick__arena *arena;
    struct hwpick__lane *lane;
    const struct hwpick__shelf *shelf;
    bool is_weighed;              /* The lane's estimates are of this call. */
    const char *lost_times;       /* Or why they could not be. */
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

static bool is_valid_here(const struct explainer *explainer, size_t variant)
{
    return hwpick__guard_holds(explainer->lane->entrants[variant].valid, explainer->call);
}

static bool is_allowed_here(const struct explainer *explainer, size_t variant)
{
    return !explainer->allowed || explainer->allowed[variant];
}

static bool could_serve(const struct explainer *explainer, size_t variant)
{
    return variant != HWPICK_NO_VARIANT && hwpick__op_eligible(explainer->op, variant) &&
           is_valid_here(explainer, variant) && is_allowed_here(explainer, variant);
}

static bool is_aside_here(const struct explainer *explainer, size_t variant)
{
    return hwpick__zone_holds(explainer->lane, explainer->lane->entrants[variant].aside,
                              explainer->call);
}

static bool was_checked_here(const struct explainer *explainer, size_t variant)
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

static void write_why_barred(struct explainer *explainer, size_t variant)
{
    if (!hwpick__op_eligible(explainer->op, variant))
        hwpick__op_why_ineligible(explainer->op, variant, &explainer->phrase);
    else if (!is_valid_here(explainer, variant))
        hwpick__buffer_printf(&explainer->phrase, "is not valid for this call: it takes %s",
                              explainer->op->declaration.variants[variant].valid);
    else
        hwpick__buffer_puts(&explainer->phrase, "is not allowed by the caller");
}

static bool has_time(const struct explainer *explainer, size_t variant)
{
    return explainer->is_weighed && is_valid_here(explainer, variant) &&
           hwpick__lane_has_figure(explainer->lane, variant, explainer->out->variant);
}

static hwpick_status weigh_measurements(struct explainer *explainer)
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
        explainer->lost_times = finish_phrase(explainer);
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

static void write_measured_evidence(struct explainer *explainer)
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
    const char *rival = variant_name(explainer, out->runner_up);
    if (out->tie)
        hwpick__buffer_printf(phrase, ", a tie with %s", rival);
    else if (out->margin < 1)
        hwpick__buffer_printf(phrase, "; %s is ahead here, but not over the sizes around", rival);
    else
        hwpick__buffer_printf(phrase, ", %sx as fast as %s",
                              hwpick__decimal_text(out->margin, 2).text, rival);
}

/* The first that could serve the call, or their count. */
static size_t deciding_pin(const struct explainer *explainer)
{
    const struct hwpick__pins *pins = &explainer->op->pins;
    size_t i = 0;
    while (i < pins->count && !could_serve(explainer, pins->pins[i].variant))
        i++;
    return i;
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
        hwpick__pin_describe(op, &op->pins.pins[deciding_pin(explainer)], phrase);
        break;
    case HWPICK_SOURCE_MEASURED:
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
        if (!could_serve(explainer, explainer->out->variant))
            return "it is the first variant, and none that is allowed can serve the call";
        return explainer->out->variant ? "it is the first that is allowed, and no other applies"
                                       : "it is the first variant, and no other applies";
    }
    return finish_phrase(explainer);
}

static void write_measured_loss(struct explainer *explainer, size_t variant)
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

static void write_rule_loss(struct explainer *explainer, size_t variant)
{
    const struct hwpick__guard *when = explainer->lane->entrants[variant].when;
    if (hwpick__guard_holds(when, explainer->call))
        hwpick__buffer_printf(&explainer->phrase, "applies, but %s comes later and applies too",
                              variant_name(explainer, explainer->out->variant));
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

static const char *loss_reason(struct explainer *explainer, size_t variant)
{
    hwpick_source source = explainer->out->source;
    if (variant == explainer->out->variant)
        return "chosen";
    if (!could_serve(explainer, variant))
        write_why_barred(explainer, variant);
    else if (source >= HWPICK_SOURCE_MEASURED && is_aside_here(explainer, variant))
        hwpick__buffer_printf(&explainer->phrase, "is set aside for calls like this one: it %s",
                              failure_text(explainer->lane->verdicts[variant]));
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
        const struct hwpick__match *match = &op->variants[i].match;
        const char *failure = match->verdict ? match->verdict->fault.failure : NULL;
        all[i] = (struct hwpick_candidate){
            .name = hwpick__arena_strdup(explainer->arena, variant_name(explainer, i)),
            .reason = loss_reason(explainer, i),
            .time_ns = has_time(explainer, i) ? exp(explainer->lane->estimates[i].steady) : -1,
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
    const struct hwpick__series *verdict = op->variants[variant].match.verdict;
    if (verdict && verdict->fault.failure) {
        hwpick__buffer_printf(phrase, "are %s: it %s",
                              series && series->points.count ? "incomplete" : "missing",
                              verdict->fault.failure);
        hwpick__buffer_puts(phrase, verdict->fault.barred
                                        ? "; only hwpick_calibrate() or a rebuild runs it again"
                                        : "; it is tried again at least daily");
    } else if (series && !series->points.count) {
        hwpick__buffer_puts(
            phrase, series->marks & HWPICK__MARK_DISTURBED ? "are missing: it would not start"
                    : series->marks ? "are missing: the calibration ended before its turn"
                                    : "are missing: it was valid for no call of the workload");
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

static const char *describe_checks(struct explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    const struct hwpick__series *series = explainer->lane->timings[0];
    struct hwpick__box checked = {0}, asked;
    if (series)
        hwpick__series_checked(series, op->dims.count, &checked);
    if (!checked.filled)
        return NULL;
    hwpick__buffer_puts(&explainer->phrase, "against the reference");
    hwpick__buffer_puts(&explainer->phrase, op->dims.count ? " up to" : "");
    hwpick__call_write(&op->dims, checked.high, &explainer->phrase);
    if (series->coverage.bulk && hwpick__call_bulk(&op->dims, checked.high) > series->coverage.bulk)
        hwpick__buffer_printf(&explainer->phrase, " and a product of %" PRIu64,
                              series->coverage.bulk);
    if (hwpick__box_read(series->coverage.asked, op->dims.count, &asked) &&
        !hwpick__box_holds(&checked, asked.high, op->dims.count)) {
        hwpick__buffer_puts(&explainer->phrase, ", of a range that ends at");
        hwpick__call_write(&op->dims, asked.high, &explainer->phrase);
    }
    if (series->coverage.seen)
        hwpick__buffer_puts(&explainer->phrase, "; the budget ended before all checks were made");
    if (op->variants[0].match.other_build)
        hwpick__buffer_puts(&explainer->phrase, "; that was in another build");
    return finish_phrase(explainer);
}

static void add_calibration_notes(struct explainer *explainer, const char **notes)
{
    const hwpick_op *op = explainer->op;
    if (explainer->lane->timings[0] && explainer->lane->timings[0]->marks & HWPICK__MARK_UNCHECKED)
        notes[explainer->out->note_count++] = "no answers were checked";
    /* These make a new calibration seem to have done nothing. */
    bool erred = false, failed = false;
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        const struct hwpick__match *match = &op->variants[i].match;
        if (match->rejection && !match->borrowed)
            *(match->verdict->fault.failure && !match->verdict->fault.barred ? &failed : &erred) =
                true;
    }
    if (erred)
        notes[explainer->out->note_count++] =
            "a rejection lasts until the code or its version changes, or a calibration rechecks it";
    if (failed)
        notes[explainer->out->note_count++] = "a variant that failed is tried again at least daily";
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

/* Ends the phrase that names a command, if this call alone is why it does not decide. */
static void write_passing_over(struct explainer *explainer, unsigned variant)
{
    if (variant == HWPICK_NO_VARIANT || !hwpick__op_eligible(explainer->op, variant))
        return;
    hwpick__buffer_printf(&explainer->phrase, " is passed over: %s ",
                          variant_name(explainer, variant));
    write_why_barred(explainer, variant);
}

static void add_command_notes(struct explainer *explainer, const char **notes)
{
    const hwpick_op *op = explainer->op;
    unsigned forced = op->controls.forced;
    if (forced != HWPICK_NO_VARIANT && hwpick__op_eligible(op, forced) &&
        !could_serve(explainer, forced)) {
        hwpick__buffer_puts(&explainer->phrase, "the force");
        write_passing_over(explainer, forced);
        notes[explainer->out->note_count++] = finish_phrase(explainer);
    }
    for (size_t i = 0, count = deciding_pin(explainer); i < count; i++) {
        hwpick__pin_describe(op, &op->pins.pins[i], &explainer->phrase);
        write_passing_over(explainer, op->pins.pins[i].variant);
        notes[explainer->out->note_count++] = finish_phrase(explainer);
    }
}

static void list_notes(struct explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    struct hwpick_explanation *out = explainer->out;
    size_t room =
        8 + op->pins.count + count_overrides(&op->router->settings) + op->declaration.variant_count;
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
    if (explainer->lost_times)
        notes[out->note_count++] = explainer->lost_times;
    add_command_notes(explainer, notes);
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
    hwpick__call_write(&op->dims, explainer->call, text);
    if (out->core)
        hwpick__buffer_printf(text, " on an %s core", hwpick_core_order_name(out->core));
    hwpick__buffer_printf(text, ": %s (%s%s%s%s%s)\n  why: %s\n",
                          variant_name(explainer, out->variant), hwpick_source_name(out->source),
                          out->tie ? ", tie" : "", out->partial ? ", partial" : "",
                          out->extrapolated ? ", extrapolated" : "",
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
        if (explainer->is_weighed)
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

static hwpick_status explain(struct explainer *explainer)
{
    struct hwpick_explanation *out = explainer->out;
    struct hwpick__reach reach =
        hwpick__shelf_probe(explainer->shelf, explainer->call, explainer->allowed, 0, NULL);
    out->variant = reach.decision.variant;
    out->source = reach.decision.source;
    out->deciding_dims = reach.consulted;
    out->partial =
        hwpick__lane_has(explainer->lane, true) && hwpick__lane_has(explainer->lane, false);
    out->core = explainer->op->focus;
    out->runner_up = HWPICK_NO_VARIANT;
    hwpick_status status = weigh_measurements(explainer);
    if (status != HWPICK_OK)
        return status;
    out->evidence = evidence(explainer);
    status = hwpick__offload_explain(explainer->op, explainer->shelf, explainer->call,
                                     explainer->allowed, out, &explainer->phrase);
    if (status != HWPICK_OK)
        return status;
    out->offload_text = out->offload ? finish_phrase(explainer) : NULL;
    list_explained_variants(explainer);
    out->checks = describe_checks(explainer);
    list_notes(explainer);
    list_unmatched(explainer);
    if (explainer->arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    write_text(explainer, &explainer->phrase);
    out->text = hwpick__arena_strdup(explainer->arena, explainer->phrase.text);
    return explainer->arena->failed || explainer->phrase.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static hwpick_status explain_on_this_core(hwpick_op *op, struct explainer *explainer)
{
    size_t index;
    hwpick_status status = hwpick__op_open_lane(op, hwpick__cores_peek(op->router->cores), &index);
    explainer->lane = &op->lanes[index];
    explainer->shelf = &op->shelves[index];
    return status == HWPICK_OK ? explain(explainer) : status;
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
    struct explainer explainer = {.op = op, .allowed = allowed};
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
