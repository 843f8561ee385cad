/* From the calls that have ended to new routes. */
#include "route/op.h"

#include <math.h>

enum { NESTING_PERIOD = 64, MOST_CATCHING_UP_STEPS = 2000 };

/* Calls cannot take longer than their threads have run, unless they are inside each other. */
static void reckon_nesting(hwpick_op *op, struct hwpick__desk *desk, uint64_t now_ns)
{
    double time_ns = 0, threads = 0;
    for (size_t kind = 0; kind < HWPICK__COUNT(desk->pupils); kind++)
        if (desk->pupils[kind].learner)
            time_ns += hwpick__learner_time_ns(desk->pupils[kind].learner);
    for (uint64_t bits = desk->threads; bits; bits &= bits - 1)
        threads++;
    if (now_ns > desk->first_ns && threads < 32)
        desk->nesting = fmin(fmax(time_ns / (double)(now_ns - desk->first_ns) / threads, 1), 32);
    hwpick__pupils_set_terms(op);
}

void hwpick__live_collect(hwpick_op *op, size_t most)
{
    struct hwpick__desk *desk = HWPICK__LOAD_RELAXED(&op->live.desk);
    /* The oldest first, since a change is told from the order of samples. */
    for (size_t i = 0; desk && most && i < desk->busy_count; i++) {
        size_t index = desk->order[i];
        struct hwpick__live_slot *slot = &desk->slots[index];
        uint32_t state = HWPICK__LOAD_ACQUIRE(&slot->state);
        if (state % HWPICK__SLOT_PHASES != HWPICK__SLOT_ENDED)
            continue;
        struct hwpick__pupil *pupil = &desk->pupils[slot->kind];
        if (slot->time_ns > 0 && pupil->learner) {
            double time_ns = slot->ended_ns ? slot->time_ns - desk->clock_ns : slot->time_ns;
            hwpick__learner_observe(pupil->learner, desk->calls + index * op->dims.count,
                                    &slot->errand, fmax(time_ns, slot->time_ns / 16));
            pupil->has_unsaved = true;
            if (slot->ended_ns && ++desk->clocked % NESTING_PERIOD == 0)
                reckon_nesting(op, desk, slot->ended_ns);
            most--;
        }
        HWPICK__STORE_RELAXED(&slot->state, state - HWPICK__SLOT_ENDED);
        hwpick__desk_retire(desk, i--);
    }
}

bool hwpick__pupil_is_briefed(const hwpick_op *op, const struct hwpick__pupil *pupil)
{
    return pupil->advice.is_done && pupil->summary.is_done &&
           pupil->revision == HWPICK__LOAD_ACQUIRE(&op->live.revision);
}

static bool work_on_pupil(struct hwpick__pupil *pupil, bool is_free)
{
    /* A tree that lacked the stored points would undo what they taught. */
    bool any = pupil->summary.is_done && !pupil->has_tree && hwpick__learner_step(pupil->learner, is_free);
    pupil->has_tree = pupil->has_tree || hwpick__learner_take_tree(pupil->learner, &pupil->tree);
    return any;
}

void hwpick__live_step(hwpick_op *op, size_t kind)
{
    struct hwpick__pupil *pupil = &HWPICK__LOAD_RELAXED(&op->live.desk)->pupils[kind];
    if (!pupil->learner)
        return;
    bool wants_briefing =
        !hwpick__pupil_is_briefed(op, pupil) && hwpick__learner_has_time(pupil->learner);
    if (!wants_briefing && !pupil->has_tree && work_on_pupil(pupil, false) && !pupil->has_tree)
        return;
    if (!(wants_briefing || pupil->has_tree) || !hwpick__mutex_borrow(op->router->mutex))
        return;
    if (wants_briefing)
        hwpick__pupil_brief(op, kind, false);
    hwpick__pupil_publish(op, kind);
    hwpick__mutex_give_back(op->router->mutex);
}

void hwpick__live_catch_up(hwpick_op *op)
{
    struct hwpick__desk *desk = HWPICK__LOAD_RELAXED(&op->live.desk);
    for (size_t kind = 0; desk && kind < HWPICK__COUNT(desk->pupils); kind++)
        if (desk->pupils[kind].learner && !hwpick__pupil_is_briefed(op, &desk->pupils[kind]))
            hwpick__pupil_brief(op, kind, true);
    hwpick__live_collect(op, SIZE_MAX);
    for (size_t kind = 0; desk && kind < HWPICK__COUNT(desk->pupils); kind++) {
        struct hwpick__pupil *pupil = &desk->pupils[kind];
        bool goes_on = pupil->learner != NULL;
        for (size_t i = 0; goes_on && i < MOST_CATCHING_UP_STEPS; i++) {
            goes_on = work_on_pupil(pupil, true);
            hwpick__pupil_publish(op, kind);
        }
    }
}
