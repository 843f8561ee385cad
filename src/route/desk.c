/* The life of an operation's learners, and what passes between them and its lanes. */
#include "base/process.h"
#include "route/op.h"

#include <math.h>
#include <string.h>

#define DEFAULT_TRIAL_SHARE 0.02
/* With the learner's other parts and the ladders, an operation stays under 2 MB. */
#define CELL_BYTES ((size_t)1100 * 1024)
/* Beyond this it is not the clock that is slow, but another thread that has moved it. */
#define MOST_CLOCK_NS 5000.0

enum {
    BRIEFING_BATCH = 128,
    /* Of a calibration's calls. More would crowd out the program's own. */
    MOST_ADVISED_CALLS = 192,
    MOST_ADVISING_POINTS = 200000
};

void hwpick__live_init(hwpick_op *op)
{
    op->live.trial_share = DEFAULT_TRIAL_SHARE;
}

void hwpick__pupil_forget(struct hwpick__pupil *pupil)
{
    hwpick__learner_destroy(pupil->learner);
    hwpick__tree_release(&pupil->tree);
    *pupil = (struct hwpick__pupil){0};
}

void hwpick__live_release(hwpick_op *op)
{
    hwpick__live_lock(op);
    struct hwpick__desk *desk = HWPICK__LOAD_RELAXED(&op->live.desk);
    for (size_t kind = 0; desk && kind < HWPICK__COUNT(desk->pupils); kind++)
        hwpick__pupil_forget(&desk->pupils[kind]);
    free(desk);
}

void hwpick__live_wake(hwpick_op *op)
{
    HWPICK__STORE_RELEASE(&op->live.revision, HWPICK__LOAD_RELAXED(&op->live.revision) + 1);
    HWPICK__STORE_RELAXED(&op->front.look_at, UINT32_MAX);
}

static void clear_slots(struct hwpick__desk *desk)
{
    desk->busy_count = 0;
    for (size_t i = 0; i < HWPICK__DESK_SLOTS; i++) {
        uint32_t state = HWPICK__LOAD_RELAXED(&desk->slots[i].state);
        HWPICK__STORE_RELAXED(&desk->slots[i].state, state - state % HWPICK__SLOT_PHASES);
        desk->order[i] = (uint8_t)i;
    }
}

bool hwpick__live_try_lock(hwpick_op *op)
{
    uint32_t self = hwpick__process_id(), holder = HWPICK__LOAD_RELAXED(&op->live.holder);
    if (holder == self || !hwpick__replace_word(&op->live.holder, holder, self))
        return false;
    /* This is a forked child, and the thread that held it is gone. What it was changing cannot even
     * be freed. */
    struct hwpick__desk *desk = holder ? HWPICK__LOAD_ACQUIRE(&op->live.desk) : NULL;
    if (desk) {
        memset(desk->pupils, 0, sizeof desk->pupils);
        clear_slots(desk);
    }
    return true;
}

void hwpick__live_lock(hwpick_op *op)
{
    while (!hwpick__live_try_lock(op))
        hwpick__sleep_ns(20000);
}

void hwpick__live_unlock(hwpick_op *op)
{
    HWPICK__STORE_RELEASE(&op->live.holder, 0);
}

static struct hwpick__desk *desk_create(hwpick_op *op)
{
    struct hwpick__desk *desk =
        hwpick__alloc(1, sizeof *desk + HWPICK__DESK_SLOTS * op->dims.count * sizeof(uint64_t));
    if (!desk)
        return NULL;
    const struct hwpick__timer *timer = op->router->timer;
    desk->first_ns = timer->now_ns(timer->user);
    desk->clock_ns = MOST_CLOCK_NS;
    for (int i = 0; i < 4; i++) {
        uint64_t now_ns = timer->now_ns(timer->user);
        desk->clock_ns = fmin(desk->clock_ns, (double)(now_ns - desk->first_ns));
        desk->first_ns = now_ns;
    }
    desk->nesting = 1;
    clear_slots(desk);
    HWPICK__STORE_RELEASE(&op->live.desk, desk);
    return desk;
}

void hwpick__pupils_set_terms(hwpick_op *op)
{
    struct hwpick__desk *desk = HWPICK__LOAD_RELAXED(&op->live.desk);
    for (size_t kind = 0; desk && kind < HWPICK__COUNT(desk->pupils); kind++) {
        struct hwpick__learner_terms terms = {
            .trial_share = op->live.trial_share,
            .clock_ns = desk->clock_ns,
            .nesting = desk->nesting,
            .most_bytes = op->kind_fronts ? CELL_BYTES / 2 : CELL_BYTES};
        if (desk->pupils[kind].learner)
            hwpick__learner_set_terms(desk->pupils[kind].learner, &terms);
    }
}

struct hwpick__pupil *hwpick__pupil_of(hwpick_op *op, size_t kind)
{
    struct hwpick__desk *desk = HWPICK__LOAD_RELAXED(&op->live.desk);
    if (!desk && !(desk = desk_create(op)))
        return NULL;
    struct hwpick__pupil *pupil = &desk->pupils[kind];
    if (pupil->learner)
        return pupil;
    pupil->learner = hwpick__learner_create(&op->dims, op->declaration.variant_count);
    hwpick__pupils_set_terms(op);
    return pupil->learner ? pupil : NULL;
}

/* Briefing */

struct briefer {
    struct hwpick__learner *learner;
    struct hwpick__briefing *briefing;
    const struct hwpick__series *const *series; /* By variant. */
    size_t variant_count;
    uint64_t stride; /* Of advice, one call in this many is given. 0: these are live points. */
    size_t points_left;
};

static bool is_sampled(const struct briefer *briefer, const struct hwpick__point *point, size_t rank)
{
    uint64_t digest = 0;
    for (size_t dim = 0; dim < rank; dim++)
        digest += point->dims[dim] ? hwpick__mix(hwpick__mix(0, point->dims[dim]), dim) : 0;
    return (digest >> 8) % briefer->stride == 0;
}

/* False if it had to stop before the series' end. */
static bool brief_on_variant(struct briefer *briefer)
{
    struct hwpick__briefing *briefing = briefer->briefing;
    const struct hwpick__series *series = briefer->series[briefing->variant];
    if (!series || !series->points.bytes || briefing->points_taken >= series->points.count)
        return true;
    struct hwpick__packed rest = series->points;
    rest.bytes += briefing->bytes_taken;
    rest.count -= briefing->points_taken;
    for (struct hwpick__point point; briefer->points_left && hwpick__packed_next(&rest, &point);) {
        bool ok = !briefer->stride ? hwpick__learner_seed(briefer->learner, briefing->variant, &point)
                  : is_sampled(briefer, &point, rest.rank)
                      ? hwpick__learner_advise(briefer->learner, briefing->variant, &point)
                      : true;
        if (!ok)
            return false;
        briefer->points_left--;
        briefing->points_taken++;
        briefing->bytes_taken = (size_t)(rest.bytes - series->points.bytes);
    }
    return !rest.count;
}

/* True if this finished it. */
static bool brief_on_series(struct briefer *briefer, uint64_t digest)
{
    struct hwpick__briefing *briefing = briefer->briefing;
    if (briefing->digest != digest)
        *briefing = (struct hwpick__briefing){.digest = digest};
    if (briefing->is_done)
        return false;
    for (; briefing->variant < briefer->variant_count; briefing->variant++) {
        if (!brief_on_variant(briefer))
            return false;
        briefing->points_taken = briefing->bytes_taken = 0;
    }
    return briefing->is_done = true;
}

void hwpick__pupil_brief(hwpick_op *op, size_t kind, bool wholly)
{
    struct hwpick__pupil *pupil = &HWPICK__LOAD_RELAXED(&op->live.desk)->pupils[kind];
    const struct hwpick__lane *lane = &op->lanes[kind];
    /* After a failure, a lane may point at series that are gone. */
    if (!HWPICK__LOAD_RELAXED(&op->shelves[kind].current) ||
        (kind && !HWPICK__LOAD_RELAXED(&op->has_two_kinds)))
        return;
    size_t count = op->declaration.variant_count, points = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hwpick__series *timings = lane->timings[i];
        hwpick__learner_recall(pupil->learner, i, timings ? (double)timings->setup_ps / 1000 : 0,
                               lane->live[i] && !pupil->has_saved ? &lane->live[i]->tally : NULL);
        points += timings ? timings->points.count : 0;
        most = timings && timings->points.count > most ? timings->points.count : most;
    }
    struct briefer briefer = {.learner = pupil->learner,
                              .briefing = &pupil->summary,
                              .series = lane->live,
                              .variant_count = count,
                              .points_left = wholly ? SIZE_MAX : BRIEFING_BATCH};
    if (brief_on_series(&briefer, lane->live_digest))
        hwpick__learner_resume(pupil->learner, lane->is_live_doubtful);
    briefer.briefing = &pupil->advice;
    briefer.series = lane->timings;
    briefer.stride = most / MOST_ADVISED_CALLS + 1;
    briefer.variant_count = points <= MOST_ADVISING_POINTS ? count : 0;
    if (pupil->summary.is_done)
        brief_on_series(&briefer, lane->digest);
    pupil->revision = HWPICK__LOAD_RELAXED(&op->live.revision);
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

void hwpick__pupil_publish(hwpick_op *op, size_t kind)
{
    struct hwpick__desk *desk = HWPICK__LOAD_RELAXED(&op->live.desk);
    struct hwpick__pupil *pupil = &desk->pupils[kind];
    struct hwpick__lane *lane = &op->lanes[kind];
    if (!pupil->has_tree || HWPICK__LOAD_RELAXED(&op->router->learning) == HWPICK_LEARN_FROZEN)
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
