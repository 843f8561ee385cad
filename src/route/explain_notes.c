/* What an explanation says beside its answer: how far checks went, and what was passed over. */
#include "route/evidence.h"
#include "route/explainer.h"
#include "route/kind.h"

#include <inttypes.h>

/* Leaves the phrase empty if there is nothing to say. */
static void write_timings_note(struct hwpick__explainer *explainer, size_t variant)
{
    const hwpick_op *op = explainer->op;
    struct hwpick__buffer *phrase = &explainer->phrase;
    const struct hwpick__series *series = op->variants[variant].match.timings;
    hwpick__buffer_printf(phrase, "the measurements of %s ",
                          hwpick__explained_name(explainer, variant));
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

static const char *describe_checks(struct hwpick__explainer *explainer)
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
    return hwpick__phrase_finish(explainer);
}

static void add_calibration_notes(struct hwpick__explainer *explainer, const char **notes)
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
static void add_malformed_overrides(struct hwpick__explainer *explainer, const char **notes)
{
    const struct hwpick__settings *settings = &explainer->op->router->settings;
    for (const struct hwpick__setting *setting = settings->list; setting; setting = setting->next) {
        for (size_t i = 0; i < setting->override_count; i++) {
            if (setting->overrides[i].op)
                continue;
            hwpick__buffer_printf(&explainer->phrase, HWPICK__MALFORMED_OVERRIDE, setting->name,
                                  setting->overrides[i].text);
            notes[explainer->out->note_count++] = hwpick__phrase_finish(explainer);
        }
    }
}

/* Ends the phrase that names a command, if this call alone is why it does not decide. */
static void write_passing_over(struct hwpick__explainer *explainer, unsigned variant)
{
    if (variant == HWPICK_NO_VARIANT || !hwpick__op_eligible(explainer->op, variant))
        return;
    hwpick__buffer_printf(&explainer->phrase, " is passed over: %s ",
                          hwpick__explained_name(explainer, variant));
    hwpick__write_why_barred(explainer, variant);
}

static void add_command_notes(struct hwpick__explainer *explainer, const char **notes)
{
    const hwpick_op *op = explainer->op;
    unsigned forced = op->controls.forced;
    if (forced != HWPICK_NO_VARIANT && hwpick__op_eligible(op, forced) &&
        !hwpick__could_serve(explainer, forced)) {
        hwpick__buffer_puts(&explainer->phrase, "the force");
        write_passing_over(explainer, forced);
        notes[explainer->out->note_count++] = hwpick__phrase_finish(explainer);
    }
    for (size_t i = 0, count = hwpick__deciding_pin(explainer); i < count; i++) {
        hwpick__pin_describe(op, &op->pins.pins[i], &explainer->phrase);
        write_passing_over(explainer, op->pins.pins[i].variant);
        notes[explainer->out->note_count++] = hwpick__phrase_finish(explainer);
    }
}

static void add_live_notes(struct hwpick__explainer *explainer, const char **notes)
{
    const hwpick_op *op = explainer->op;
    if (!explainer->learns)
        return;
    if (!explainer->is_offered)
        notes[explainer->out->note_count++] =
            "nothing is learnt live under a force, an override or a switch";
    /* Under a live route, that is the variant's reason for losing. */
    for (size_t i = 0; !explainer->is_live && i < op->declaration.variant_count; i++) {
        if (!hwpick__is_kept_from_trials(explainer, i))
            continue;
        hwpick__buffer_printf(&explainer->phrase, "%s ", hwpick__explained_name(explainer, i));
        hwpick__write_why_untried(explainer, i);
        notes[explainer->out->note_count++] = hwpick__phrase_finish(explainer);
    }
}

static void list_notes(struct hwpick__explainer *explainer)
{
    const hwpick_op *op = explainer->op;
    struct hwpick_explanation *out = explainer->out;
    size_t room = 9 + op->pins.count + count_overrides(&op->router->settings) +
                  2 * op->declaration.variant_count;
    const char **notes = hwpick__arena_alloc(explainer->arena, room, sizeof *notes);
    if (!notes)
        return;
    out->notes = notes;
    if (op->lender) {
        out->borrowed_from = hwpick__arena_strdup(explainer->arena, op->lender->machine);
        hwpick__buffer_printf(&explainer->phrase,
                              "the measurements are borrowed from %s, the nearest machine to %s",
                              op->lender->machine, op->router->store.machine);
        notes[out->note_count++] = hwpick__phrase_finish(explainer);
    }
    if (op->router->store.trouble && out->source != HWPICK_SOURCE_MEASURED) {
        hwpick__buffer_puts(&explainer->phrase, op->router->store.trouble);
        notes[out->note_count++] = hwpick__phrase_finish(explainer);
    }
    if (explainer->lost_times)
        notes[out->note_count++] = explainer->lost_times;
    add_command_notes(explainer, notes);
    add_malformed_overrides(explainer, notes);
    add_calibration_notes(explainer, notes);
    add_live_notes(explainer, notes);
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        if (hwpick__op_eligible(op, i))
            write_timings_note(explainer, i);
        if (explainer->phrase.len)
            notes[out->note_count++] = hwpick__phrase_finish(explainer);
    }
}

static void list_unmatched(struct hwpick__explainer *explainer)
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
            unmatched[explainer->out->unmatched_count++] = hwpick__phrase_finish(explainer);
        }
    }
}

void hwpick__explain_notes(struct hwpick__explainer *explainer)
{
    explainer->out->checks = describe_checks(explainer);
    list_notes(explainer);
    list_unmatched(explainer);
}
