/* A start-up calibration notes what it is about to run, so that if the process crashes or hangs
 * there, the next start does not. A kill from outside looks just the same. */
#include "calibrate/fault.h"
#include "calibrate/series.h"

#include <stddef.h>
#include <string.h>

/* A kill seldom falls in a call that should take no more than this share of the budget. */
#define BRIEF_SHARE 2e-4

/* Only the build that wrote one reads it. */
struct death_note {
    uint64_t variant; /* A digest of its name and version. */
    uint64_t doing, has_survived, is_brief;
    uint64_t values[3 * HWPICK_MAX_DIMS]; /* The call, and the corners of what it survived. */
};

_Static_assert(sizeof(struct death_note) <= HWPICK__NOTE_BYTES, "the turn must have room");

static size_t note_bytes(size_t rank)
{
    return offsetof(struct death_note, values) + 3 * rank * sizeof(uint64_t);
}

static uint64_t variant_digest(const hwpick_op *op, size_t variant)
{
    const struct hwpick_variant *declared = &op->declaration.variants[variant];
    return hwpick__mix_string(declared->version, declared->name);
}

void hwpick__death_foresee(const struct hwpick__session *session, unsigned variant,
                           enum hwpick__doing doing)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    size_t rank = session->space.dim_count, bytes = rank * sizeof(uint64_t);
    struct death_note note;
    note.variant = variant_digest(session->op, variant);
    note.doing = doing;
    note.has_survived = contestant->survived.filled;
    note.is_brief = contestant->expected_ns > 0 &&
                    contestant->expected_ns < BRIEF_SHARE * session->budget->total_ns;
    memcpy(note.values, session->prepared.sizes, bytes);
    memcpy(note.values + rank, contestant->survived.low, bytes);
    memcpy(note.values + 2 * rank, contestant->survived.high, bytes);
    hwpick__turn_enter(session->turn, !(contestant->first_call_ns > 0),
                       (struct hwpick__span){(const char *)&note, note_bytes(rank)});
}

/* All that lie past those it survived, on each side where the fatal call does. */
static void find_calls_beyond(size_t rank, const uint64_t *call, const struct hwpick__box *survived,
                              struct hwpick__box *out)
{
    out->filled = true;
    for (size_t dim = 0; dim < rank; dim++) {
        out->low[dim] = call[dim] > survived->high[dim] ? survived->high[dim] + 1 : 0;
        out->high[dim] = call[dim] < survived->low[dim] ? survived->low[dim] - 1 : UINT64_MAX;
    }
}

/* Any call that it has not made may be fatal too, so no start-up runs it again. */
static void bar_variant(const hwpick_op *op, const struct death_note *note,
                        struct hwpick__series *verdict)
{
    size_t rank = op->dims.count;
    struct hwpick__fault *fault = &verdict->fault;
    fault->barred = 1;
    fault->failure = hwpick__arena_printf(&verdict->arena, "crashed, hung or was killed%s",
                                          note->doing == HWPICK__DOING_SETUP
                                              ? " in its set-up"
                                              : hwpick__place_text(&op->dims, note->values).text);
    if (note->doing != HWPICK__DOING_NEW_CALL)
        return;
    struct hwpick__box survived = {0}, like = {0};
    if (note->has_survived) {
        hwpick__box_add(&survived, note->values + rank, rank);
        hwpick__box_add(&survived, note->values + 2 * rank, rank);
    }
    /* After what may well have been a kill, its rule keeps all the other calls. */
    if (note->is_brief && survived.filled && !hwpick__box_holds(&survived, note->values, rank))
        find_calls_beyond(rank, note->values, &survived, &like);
    else
        hwpick__box_add(&like, note->values, rank);
    const char *aside = hwpick__boxes_add(&verdict->arena, fault->aside, &like, rank);
    fault->aside = hwpick__boxes_are_sound(aside, rank) ? aside : fault->aside;
}

static hwpick_status record_death(hwpick_op *op, size_t variant, const struct death_note *note)
{
    struct hwpick__series *verdict = hwpick__op_amend_verdict(op, variant);
    if (!verdict)
        return HWPICK_ERR_NO_MEMORY;
    /* On a call that it had answered before, a kill is much the likelier, the first time. */
    if (verdict->fault.deaths++ || note->doing != HWPICK__DOING_OLD_CALL)
        bar_variant(op, note, verdict);
    if (verdict->arena.failed) {
        hwpick__series_destroy(verdict);
        return HWPICK_ERR_NO_MEMORY;
    }
    if (verdict->fault.barred)
        hwpick__log(op->router->log, HWPICK_LOG_WARNING,
                    "%s: in an earlier start-up's calibration, %s %s; only hwpick_calibrate() "
                    "or a rebuild runs it again",
                    op->declaration.name, op->declaration.variants[variant].name,
                    verdict->fault.failure);
    return hwpick__op_commit(op, verdict);
}

hwpick_status hwpick__calibration_mourn(hwpick_op *op, struct hwpick__span text)
{
    struct death_note note = {0};
    if (text.len != note_bytes(op->dims.count))
        return HWPICK_OK;
    memcpy(&note, text.at, text.len);
    size_t variant = 0, count = op->declaration.variant_count;
    while (variant < count && variant_digest(op, variant) != note.variant)
        variant++;
    if (variant == count || hwpick__dims_check(&op->dims, note.values) != HWPICK_OK)
        return HWPICK_OK;
    hwpick__mutex_lock(op->router->mutex);
    hwpick_status status = record_death(op, variant, &note);
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}
