/* Storing what live learning has found. */
#include "calibrate/series.h"
#include "context/context.h"
#include "profile/live.h"
#include "route/build.h"
#include "route/control.h"
#include "route/kind.h"

#include <math.h>
#include <string.h>

#define NS_A_WORN_POINT 100e3

enum { LEAST_WORN_POINTS = 8, FADING_RUNS = 32, WILD_SPREAD_PERMILLE = 2000 };

/* How much of what a learner knows is stored. The next run is taken to be as long as this one, and
 * has to read it all. A larger summary is only worn down, so that a short run among long ones
 * loses little. */
struct summary_cut {
    size_t paid_calls, owed_points;
    size_t calls, points; /* That stay. */
    bool drops_any;
    uint64_t last_call[HWPICK_MAX_DIMS];
};

/* The learner has lost all faith in its time. One that stalls have swollen would rank high, and so
 * stay and swell from run to run. */
static bool is_wild_point(const struct hwpick__point *point)
{
    return point->spread_permille >= WILD_SPREAD_PERMILLE;
}

static bool count_live_point(void *user, size_t variant, const struct hwpick__point *point)
{
    (void)variant;
    struct summary_cut *cut = user;
    bool is_new = !cut->calls || hwpick__compare_dims(cut->last_call, point->dims);
    cut->drops_any |= is_new && cut->calls >= cut->paid_calls && cut->points >= cut->owed_points;
    if (cut->drops_any || is_wild_point(point))
        return true;
    memcpy(cut->last_call, point->dims, sizeof cut->last_call);
    cut->calls += is_new;
    cut->points++;
    return true;
}

/* A call that stalls is counted for all those that it stands for, so the clock knows better. */
static double run_time_ns(const struct hwpick__desk *desk, const struct hwpick__learner *learner)
{
    const struct hwpick__timer *timer = desk->op->router->timer;
    double time_ns = hwpick__learner_time_ns(learner);
    return desk->clocked ? fmin(time_ns, (double)(timer->now_ns(timer->user) - desk->first_ns))
                         : time_ns;
}

/* False: out of memory. */
static bool cut_summary(struct summary_cut *cut, const struct hwpick__desk *desk, size_t kind)
{
    const struct hwpick__lane *lane = &desk->op->lanes[kind];
    const struct hwpick__learner *learner = desk->pupils[kind].learner;
    size_t stored = 0;
    for (size_t i = 0; i < lane->basis.op->variant_count; i++)
        stored += lane->live[i] ? lane->live[i]->points.count : 0;
    double time_ns = run_time_ns(desk, learner);
    size_t worn = (size_t)fmin(LEAST_WORN_POINTS + time_ns / NS_A_WORN_POINT, (double)stored);
    *cut = (struct summary_cut){.paid_calls = hwpick__summary_paid_calls(time_ns),
                                .owed_points = stored - worn};
    return hwpick__learner_summarise(learner, count_live_point, cut);
}

/* One variant's points are gathered at a time, since each takes 300 bytes until it is packed. */
struct live_points {
    size_t variant;
    const struct summary_cut *cut;
    size_t offered; /* Of all variants. */
    struct hwpick__point *points;
    size_t count, capacity;
};

static bool take_live_point(void *user, size_t variant, const struct hwpick__point *point)
{
    struct live_points *taken = user;
    if (is_wild_point(point) || taken->offered++ >= taken->cut->points || variant != taken->variant)
        return true;
    if (!hwpick__reserve(&taken->points, &taken->capacity, taken->count + 1, sizeof *point))
        return false;
    struct hwpick__point *kept = &taken->points[taken->count++];
    *kept = *point;
    /* Or the calls that are no longer made would keep the new ones out for ever. */
    if (taken->cut->drops_any && kept->calls > 1)
        kept->calls -= (kept->calls + FADING_RUNS - 1) / FADING_RUNS;
    return true;
}

static bool fill_live_series(struct hwpick__series *series, const hwpick_op *op,
                             const struct hwpick__learner *learner, size_t variant,
                             const struct summary_cut *cut)
{
    struct live_points taken = {.variant = variant, .cut = cut};
    bool ok = hwpick__learner_summarise(learner, take_live_point, &taken);
    if (ok && taken.count)
        hwpick__points_sort(taken.points, taken.count);
    /* A wide cell's middle may be a shape that has a cell of its own. */
    for (size_t i = 0; ok && i < taken.count; i++)
        ok = (i && !hwpick__compare_dims(taken.points[i - 1].dims, taken.points[i].dims)) ||
             hwpick__packed_add(&series->points, op->dims.count, &taken.points[i]);
    free(taken.points);
    return ok;
}

/* Fills in `by_variant`, which is zeroed, and links them. False: out of memory. */
static bool make_live_series(const hwpick_op *op, const struct hwpick__learner *learner,
                             const struct summary_cut *cut,
                             const struct hwpick__series **by_variant, struct hwpick__series **list)
{
    for (size_t i = 0; i < op->declaration.variant_count; i++) {
        struct hwpick__live_tally tally = hwpick__learner_tally(learner, i, true);
        if (!tally.calls && !tally.timed_calls)
            continue;
        struct hwpick__series *series = hwpick__op_new_series(op, i);
        if (!series)
            return false;
        series->is_live = true;
        series->tally = tally;
        series->setup_ps = (uint64_t)(1000 * hwpick__learner_setup_ns(learner, i));
        series->next = *list;
        by_variant[i] = *list = series;
        if (!fill_live_series(series, op, learner, i, cut))
            return false;
    }
    return true;
}

/* Unless the program says otherwise, its next run is taken to be as long as this one. */
static hwpick_status keep_routes(hwpick_op *op, size_t kind, const struct hwpick__learner *learner,
                                 const struct hwpick__basis *basis)
{
    uint64_t calls = basis->expected_calls;
    for (size_t i = 0; !basis->expected_calls && i < op->declaration.variant_count; i++)
        calls += hwpick__learner_tally(learner, i, false).calls;
    if (hwpick__learner_suits(learner, (double)calls))
        return hwpick__basis_keep(&op->router->store, basis, hwpick__lane_learnt(&op->lanes[kind]));
    struct hwpick__tree tree = {0};
    hwpick_status status = hwpick__basis_grow_live(basis, calls, &tree);
    if (status == HWPICK_OK)
        status = hwpick__basis_keep(&op->router->store, basis, &tree);
    hwpick__tree_release(&tree);
    return status;
}

static hwpick_status store_pupil(struct hwpick__desk *desk, size_t kind, const char *machine)
{
    hwpick_op *op = desk->op;
    struct hwpick__pupil *pupil = &desk->pupils[kind];
    hwpick__pupil_brief(desk, kind, true);
    if (!hwpick__pupil_is_briefed(desk, kind))
        return HWPICK_ERR_NO_MEMORY;
    if (!pupil->has_unsaved)
        return HWPICK_OK;
    struct summary_cut cut;
    if (!cut_summary(&cut, desk, kind))
        return HWPICK_ERR_NO_MEMORY;
    /* A short run has had no time to grow a tree. That takes the square of the number of calls, so
     * the routes of a far longer run stay. */
    if (!pupil->has_grown && !pupil->has_tree && cut.calls <= 2 * cut.paid_calls)
        pupil->has_tree = hwpick__learner_settle(pupil->learner, &pupil->tree) == HWPICK_OK;
    hwpick__pupil_publish(desk, kind);
    const struct hwpick__series *by_variant[HWPICK_MAX_VARIANTS] = {0};
    struct hwpick__series *list = NULL;
    if (!make_live_series(op, pupil->learner, &cut, by_variant, &list)) {
        hwpick__series_destroy(list);
        return HWPICK_ERR_NO_MEMORY;
    }
    if (!list)
        return HWPICK_OK;
    struct hwpick__store *store = &op->router->store, view = hwpick__op_store(op);
    const char *build = store->any_build ? NULL : hwpick__store_own_build(&view, &op->declaration);
    hwpick_status status = hwpick__store_add(store, machine, build, &op->declaration, list);
    if (status != HWPICK_OK)
        return status;
    store->paid_calls = cut.paid_calls > store->paid_calls ? cut.paid_calls : store->paid_calls;
    struct hwpick__basis basis = {.op = &op->declaration,
                                  .timings = by_variant,
                                  .model = {.dims = &op->dims},
                                  .expected_calls = op->lanes[kind].basis.expected_calls,
                                  .live = true};
    /* These are the pupil's own points, and it need not be told them. */
    pupil->summary.digest = op->lanes[kind].live_digest = hwpick__basis_digest(&basis);
    pupil->has_unsaved = false;
    pupil->has_saved = true;
    return keep_routes(op, kind, pupil->learner, &basis);
}

static bool has_unsaved_kind(hwpick_op *op, size_t kind)
{
    struct hwpick__desk *desk = hwpick__desk_lock(op, false);
    if (desk && !hwpick__op_is_frozen(op))
        hwpick__desk_collect(desk, SIZE_MAX);
    bool has = desk && desk->pupils[kind].has_unsaved;
    hwpick__desk_unlock(desk);
    return has;
}

hwpick_status hwpick__op_store_learnt(hwpick_op *op)
{
    struct hwpick__machine *machine = op->router->machine;
    hwpick_core_order kinds[2];
    size_t count = HWPICK__LOAD_ACQUIRE(&op->live.desk) && !hwpick__machine_is_replay(machine)
                       ? hwpick__op_kinds(op, kinds)
                       : 0;
    for (size_t kind = 0; kind < count; kind++) {
        if (!has_unsaved_kind(op, kind))
            continue;
        const char *id = hwpick__machine_id(machine), *build;
        size_t index;
        hwpick_status status = hwpick__machine_take_error(machine);
        /* The build is that of the calls, so one that is known is not looked at again. */
        if (status == HWPICK_OK && !op->build.modules)
            status = hwpick__op_build_text(op, &build);
        if (status == HWPICK_OK)
            status = hwpick__op_open_lane(op, kinds[kind], &index);
        if (status != HWPICK_OK)
            return status;
        struct hwpick__desk *desk = hwpick__desk_lock(op, false);
        if (desk && desk->pupils[kind].learner)
            status = store_pupil(desk, kind, id);
        hwpick__desk_unlock(desk);
        hwpick_status routing = hwpick__op_refresh(op);
        if (status != HWPICK_OK || routing != HWPICK_OK)
            return status != HWPICK_OK ? status : routing;
    }
    return HWPICK_OK;
}
