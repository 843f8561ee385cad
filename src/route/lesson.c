/* From the calls that have ended to new routes. */
#include "route/op.h"

#include <math.h>
#include <string.h>

enum { NESTING_PERIOD = 64, MOST_CATCHING_UP_STEPS = 2000 };

/* Calls cannot take longer than their threads have run, unless they are inside each other. */
static void reckon_nesting(struct hwpick__desk *desk, uint64_t now_ns)
{
    double time_ns = 0, threads = 0;
    for (size_t kind = 0; kind < HWPICK__COUNT(desk->pupils); kind++)
        if (desk->pupils[kind].learner)
            time_ns += hwpick__learner_time_ns(desk->pupils[kind].learner);
    for (uint64_t bits = desk->threads; bits; bits &= bits - 1)
        threads++;
    if (now_ns > desk->first_ns && threads < 32)
        desk->nesting = fmin(fmax(time_ns / (double)(now_ns - desk->first_ns) / threads, 1), 32);
    hwpick__pupils_set_terms(desk);
}

void hwpick__desk_collect(struct hwpick__desk *desk, size_t most)
{
    /* The oldest first, since a change is told from the order of samples. */
    for (size_t i = 0; most && i < desk->busy_count; i++) {
        size_t index = desk->order[i];
        struct hwpick__live_slot *slot = &desk->slots[index];
        uint32_t state = HWPICK__LOAD_ACQUIRE(&slot->state);
        if (state % HWPICK__SLOT_PHASES != HWPICK__SLOT_ENDED)
            continue;
        struct hwpick__pupil *pupil = &desk->pupils[slot->kind];
        if (slot->time_ns > 0 && pupil->learner) {
            double time_ns = slot->ended_ns ? slot->time_ns - desk->clock_ns : slot->time_ns;
            hwpick__learner_observe(pupil->learner, desk->calls + index * desk->op->dims.count,
                                    &slot->errand, fmax(time_ns, slot->time_ns / 16));
            pupil->has_unsaved = true;
            if (slot->ended_ns && ++desk->clocked % NESTING_PERIOD == 0)
                reckon_nesting(desk, slot->ended_ns);
            most--;
        }
        HWPICK__STORE_RELAXED(&slot->state, state - HWPICK__SLOT_ENDED);
        hwpick__desk_retire(desk, i--);
    }
}

static bool trees_are_equal(const struct hwpick__tree *a, const struct hwpick__tree *b)
{
    if (a->fork_count != b->fork_count || a->rank_count != b->rank_count)
        return false;
    for (size_t i = 0; i < a->fork_count; i++) {
        const struct hwpick__fork *x = &a->forks[i], *y = &b->forks[i];
        if (x->limit != y->limit || x->otherwise != y->otherwise || x->kind != y->kind ||
            x->rank_count != y->rank_count || x->dim != y->dim || x->other != y->other)
            return false;
    }
    return !a->rank_count || memcmp(a->ranks, b->ranks, a->rank_count) == 0;
}

void hwpick__pupil_publish(struct hwpick__desk *desk, size_t kind)
{
    hwpick_op *op = desk->op;
    struct hwpick__pupil *pupil = &desk->pupils[kind];
    struct hwpick__lane *lane = &op->lanes[kind];
    if (!pupil->has_tree || pupil->epoch_us != lane->epoch_us || hwpick__op_is_frozen(op))
        return;
    if (!trees_are_equal(&pupil->tree, hwpick__lane_learnt(lane))) {
        if (!hwpick__op_swap_learnt(op, kind, &pupil->tree))
            return;
        desk->route_changes++;
    }
    hwpick__tree_release(&pupil->tree);
    pupil->tree = (struct hwpick__tree){0};
    pupil->has_tree = false;
    pupil->has_grown = lane->keeps_learnt = true;
}

static bool work_on_pupil(struct hwpick__pupil *pupil, bool is_free)
{
    /* A tree that lacked the stored points would undo what they taught. */
    bool any =
        pupil->summary.is_done && !pupil->has_tree && hwpick__learner_step(pupil->learner, is_free);
    pupil->has_tree = pupil->has_tree || hwpick__learner_take_tree(pupil->learner, &pupil->tree);
    return any;
}

void hwpick__pupil_step(struct hwpick__desk *desk, size_t kind)
{
    struct hwpick__pupil *pupil = &desk->pupils[kind];
    if (!pupil->learner)
        return;
    bool wants_briefing =
        pupil->revision != HWPICK__LOAD_ACQUIRE(&desk->op->live.revision) ||
        (!hwpick__pupil_is_briefed(desk, kind) && hwpick__learner_has_time(pupil->learner));
    if (!wants_briefing && !pupil->has_tree) {
        work_on_pupil(pupil, false);
        if (!pupil->has_tree)
            return;
    }
    if (!hwpick__mutex_borrow(desk->op->router->mutex))
        return;
    if (wants_briefing)
        hwpick__pupil_brief(desk, kind, false);
    hwpick__pupil_publish(desk, kind);
    hwpick__mutex_give_back(desk->op->router->mutex);
}

void hwpick__desk_catch_up(struct hwpick__desk *desk)
{
    for (size_t kind = 0; kind < HWPICK__COUNT(desk->pupils); kind++)
        if (desk->pupils[kind].learner && !hwpick__pupil_is_briefed(desk, kind))
            hwpick__pupil_brief(desk, kind, true);
    hwpick__desk_collect(desk, SIZE_MAX);
    for (size_t kind = 0; kind < HWPICK__COUNT(desk->pupils); kind++) {
        bool goes_on = desk->pupils[kind].learner != NULL;
        for (size_t i = 0; goes_on && i < MOST_CATCHING_UP_STEPS; i++) {
            goes_on = work_on_pupil(&desk->pupils[kind], true);
            hwpick__pupil_publish(desk, kind);
        }
    }
}
