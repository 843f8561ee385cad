/* Points in and out: what earlier runs and calibrations knew, and what this one can tell. */
#include "learn/parts.h"

#include <string.h>

/* How far a time may be off in another run, and in a calibration with other data. */
#define RUN_VARIANCE (0.02f * 0.02f)
#define ADVICE_VARIANCE (0.25f * 0.25f)
#define OTHER_BUILD_VARIANCE (0.3f * 0.3f)
/* A run may spend what earlier ones left on this many of its calls, or one that makes a single call
 * could never try anything. */
#define CARRIED_CALLS 8

/* How many samples its mean is worth. */
static float remembered(const struct hwpick__sighting *sighting)
{
    return hwpick__less((float)sighting->samples, HWPICK__MEMORY_SAMPLES);
}

static void compare_stored(struct hwpick__learner *learner, struct hwpick__cell *cell)
{
    const struct hwpick__sighting *last = &cell->sightings[cell->sighting_count - 1];
    float best = HWPICK__VAST;
    for (const struct hwpick__sighting *other = cell->sightings; other < last; other++)
        best = hwpick__less(best, other->mean);
    float level = hwpick__less(best, last->mean);
    if (cell->holder == HWPICK__NOBODY)
        cell->level = level;
    if (cell->sighting_count == 2)
        hwpick__record_comparison(learner, cell, cell->sightings->variant, level,
                                  best - last->mean);
    if (cell->sighting_count >= 2)
        hwpick__record_comparison(learner, cell, last->variant, level, last->mean - best);
    hwpick__announce(learner, last->variant);
    const struct hwpick__sighting *unlearnt = hwpick__sighting_find(cell, cell->unlearnt);
    if (unlearnt && cell->sighting_count >= 2)
        hwpick__note_saving(learner, unlearnt->mean - level - 2 * sqrtf(2 * unlearnt->variance));
}

/* The variant that has served most is the one that had won. */
static void restore_traffic(struct hwpick__learner *learner, struct hwpick__cell *cell,
                            struct hwpick__sighting *sighting, const struct hwpick__point *point)
{
    bool has_served_most = (double)point->calls >= cell->calls;
    cell->calls += (double)point->calls;
    cell->time_ns += (double)point->calls * hwpick__unlog(sighting->mean);
    learner->accounts.stored_calls += (double)point->calls;
    learner->accounts.stored_ns += (double)point->calls * hwpick__unlog(sighting->mean);
    if (cell->looks)
        return;
    if (point->marks & HWPICK__POINT_UNLEARNT)
        cell->unlearnt = sighting->variant;
    if (!has_served_most)
        return;
    cell->holder = sighting->variant;
    cell->level = sighting->mean;
}

static bool restore_point(struct hwpick__learner *learner, size_t variant,
                          const struct hwpick__point *point, bool is_advice)
{
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, point->dims, NULL);
    learner->accounts.work_ns -= (double)(300 + 20 * learner->dim_count);
    learner->has_lacked_memory = false;
    struct hwpick__cell *cell =
        hwpick__cell_restore(learner, &spot, point->marks & HWPICK__POINT_WIDE);
    struct hwpick__sighting *sighting = cell && !hwpick__sighting_find(cell, (unsigned)variant)
                                            ? hwpick__sighting_add(learner, cell, (unsigned)variant)
                                            : NULL;
    if (!sighting)
        return !learner->has_lacked_memory;
    sighting->mean = logf((float)point->time_ps / 1000 + 1e-3f);
    sighting->stored_mean = sighting->mean;
    sighting->samples = is_advice || !point->samples ? 1 : point->samples;
    sighting->is_advice = is_advice;
    sighting->is_stored = !is_advice;
    learner->has_advice |= is_advice;
    float spread = hwpick__clampf((float)point->spread_permille / 1000, 0.01f, 2);
    sighting->variance =
        is_advice ? ADVICE_VARIANCE : RUN_VARIANCE + spread * spread / remembered(sighting);
    hwpick__set_bit(hwpick__cell_open(cell), variant);
    cell->is_stale = true;
    if (cell->sighting_count == 1)
        hwpick__plane_add(learner, spot.place, sighting->mean);
    if (!is_advice)
        restore_traffic(learner, cell, sighting, point);
    compare_stored(learner, cell);
    return true;
}

bool hwpick__learner_seed(struct hwpick__learner *learner, size_t variant,
                          const struct hwpick__point *point)
{
    return restore_point(learner, variant, point, false);
}

bool hwpick__learner_advise(struct hwpick__learner *learner, size_t variant,
                            const struct hwpick__point *point)
{
    return restore_point(learner, variant, point, true);
}

void hwpick__learner_recall(struct hwpick__learner *learner, size_t variant, double setup_ns,
                            const struct hwpick__live_tally *earlier)
{
    struct hwpick__player *player = &learner->players[variant];
    if (!player->timed_calls)
        player->setup.due_ns = player->setup.stored_ns = (float)setup_ns;
    if (earlier && !player->earlier.timed_calls)
        player->earlier = *earlier;
}

void hwpick__learner_resume(struct hwpick__learner *learner, bool is_doubtful)
{
    double calls = 0, time_ns = 0, lost_ns = 0, setups_ns = 0;
    for (size_t i = 0; i < learner->variant_count; i++) {
        const struct hwpick__player *player = &learner->players[i];
        calls += (double)player->earlier.calls;
        time_ns += (double)player->earlier.time_ns;
        lost_ns += (double)player->earlier.lost_ns;
        setups_ns += player->record.comparisons ? 0 : 2 * player->setup.due_ns;
    }
    for (size_t i = 0; is_doubtful && i < learner->cell_count; i++)
        for (size_t k = 0; k < learner->cells[i]->sighting_count; k++)
            learner->cells[i]->sightings[k].stir += OTHER_BUILD_VARIANCE;
    if (!(calls > 0) || learner->has_resumed)
        return;
    learner->has_resumed = true;
    learner->accounts.credit_ns += fmin(fmax(learner->terms.trial_share * time_ns - lost_ns, 0),
                                        CARRIED_CALLS * time_ns / calls + setups_ns);
    learner->accounts.dearest_ns = fmax(learner->accounts.dearest_ns, time_ns / calls);
    for (size_t i = 0; i < learner->variant_count; i++)
        learner->players[i].open_ns += time_ns;
}

static uint64_t whole_count(double number)
{
    return number < 1 ? 0 : number < 0x1p62 ? (uint64_t)(number + 0.5) : UINT64_C(1) << 62;
}

struct hwpick__live_tally hwpick__learner_tally(const struct hwpick__learner *learner,
                                                size_t variant, bool with_earlier)
{
    const struct hwpick__player *player = &learner->players[variant];
    struct hwpick__live_tally tally =
        with_earlier ? player->earlier : (struct hwpick__live_tally){0};
    tally.calls += whole_count(player->calls);
    tally.timed_calls += player->timed_calls;
    tally.trials += player->trials;
    tally.time_ns += whole_count(player->time_ns);
    tally.rules_time_ns += whole_count(player->rules_time_ns);
    tally.lost_ns += whole_count(player->lost_ns);
    return tally;
}

uint64_t hwpick__learner_count(const struct hwpick__learner *learner,
                               const struct hwpick__tree *tree, const uint64_t *call)
{
    const struct hwpick__fork *leaf = hwpick__tree_leaf(tree, call);
    uint64_t count = 0;
    for (size_t i = 0; i < learner->cell_count; i++) {
        const struct hwpick__cell *cell = learner->cells[i];
        if (hwpick__tree_leaf(tree, hwpick__cell_call(learner, cell)) != leaf)
            continue;
        for (size_t k = 0; k < cell->sighting_count; k++)
            count += cell->sightings[k].is_advice ? 0 : cell->sightings[k].samples;
    }
    return count;
}

struct ranked_cell {
    double worth;
    size_t index;
};

static int compare_worths(const void *left, const void *right)
{
    const struct ranked_cell *a = left, *b = right;
    return a->worth > b->worth   ? -1
           : a->worth < b->worth ? 1
                                 : (a->index > b->index) - (a->index < b->index);
}

/* The holder, or if live calls have not timed that, the best that they have. It may be NULL. */
static const struct hwpick__sighting *server_of(const struct hwpick__cell *cell)
{
    const struct hwpick__sighting *best = NULL;
    for (size_t i = 0; i < cell->sighting_count; i++) {
        const struct hwpick__sighting *sighting = &cell->sightings[i];
        if (!sighting->is_advice && sighting->variant == cell->holder)
            return sighting;
        best = !sighting->is_advice && (!best || sighting->mean < best->mean) ? sighting : best;
    }
    return best;
}

/* All of its calls are counted for the variant that would get them now. */
static bool summarise_cell(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                           hwpick__point_fn *take, void *user)
{
    struct hwpick__point point = {0};
    memcpy(point.dims, hwpick__cell_call(learner, cell), learner->dim_count * sizeof *point.dims);
    const struct hwpick__sighting *server = server_of(cell);
    for (size_t i = 0; i < cell->sighting_count; i++) {
        const struct hwpick__sighting *sighting = &cell->sightings[i];
        if (sighting->is_advice || hwpick__is_on_probation(&learner->players[sighting->variant]))
            continue;
        struct hwpick__belief now = hwpick__sighting_now(cell, sighting);
        /* What is only inferred would add up from each run to the next. */
        float time = cell->looks ? now.mean : sighting->stored_mean;
        if (!sighting->is_stored)
            time = now.mean + learner->players[sighting->variant].skew.surcharge;
        /* So that it does not grow from each run to the next. */
        float variance = hwpick__more(now.variance - RUN_VARIANCE, now.variance / 2);
        point.time_ps = whole_count(fmax(1000.0 * hwpick__unlog(time), 1));
        point.spread_permille =
            (uint32_t)(1000 * hwpick__less(sqrtf(variance * remembered(sighting)), 2));
        point.samples = sighting->samples;
        point.calls = sighting == server ? whole_count(fmax(cell->calls, 1)) : 0;
        point.marks = (cell->is_wide ? HWPICK__POINT_WIDE : 0u) |
                      (sighting->variant == cell->unlearnt ? HWPICK__POINT_UNLEARNT : 0u);
        if (!take(user, sighting->variant, &point))
            return false;
    }
    return true;
}

/* Its one sample is twenty times what its place suggests, and would pass for much of the time. */
static bool may_be_a_stall(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return cell->sighting_count == 1 && cell->sightings->samples == 1 &&
           cell->sightings->mean >
               hwpick__plane_level(learner, hwpick__cell_place(learner, cell)) + 3;
}

bool hwpick__learner_summarise(const struct hwpick__learner *learner, hwpick__point_fn *take,
                               void *user)
{
    struct ranked_cell *ranked = hwpick__alloc(learner->cell_count, sizeof *ranked);
    if (!ranked)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < learner->cell_count; i++) {
        const struct hwpick__cell *cell = learner->cells[i];
        /* A comparison serves the neighbours too. */
        double bonus = cell->sighting_count > 1 ? 8 * hwpick__mean_call_ns(learner) : 0;
        if (cell->calls > 0 && !may_be_a_stall(learner, cell))
            ranked[count++] = (struct ranked_cell){hwpick__cell_worth(learner, cell) + bonus, i};
    }
    qsort(ranked, count, sizeof *ranked, compare_worths);
    bool ok = true;
    for (size_t i = 0; ok && i < count && i < HWPICK__MOST_SAVED_CALLS; i++)
        ok = summarise_cell(learner, learner->cells[ranked[i].index], take, user);
    free(ranked);
    return ok;
}
