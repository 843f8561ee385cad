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

static void compare_stored(struct hwpick__learner *learner, struct hwpick__cell *cell)
{
    const struct hwpick__sighting *last = &cell->sightings[cell->sighting_count - 1];
    float best = INFINITY;
    for (const struct hwpick__sighting *other = cell->sightings; other < last; other++)
        best = fminf(best, other->mean);
    float level = fminf(best, last->mean);
    if (cell->holder == HWPICK__NOBODY)
        cell->level = level;
    if (cell->sighting_count == 2)
        hwpick__note_reach(learner, cell, cell->sightings->variant, level, best - last->mean);
    if (cell->sighting_count >= 2)
        hwpick__note_reach(learner, cell, last->variant, level, last->mean - best);
    learner->players[last->variant].news_at = ++learner->news;
    const struct hwpick__sighting *unlearnt = hwpick__sighting_find(cell, cell->unlearnt);
    if (unlearnt && cell->sighting_count >= 2)
        hwpick__note_saving(learner, unlearnt->mean - level - 2 * sqrtf(2 * unlearnt->variance));
}

/* The variant that has served most is the one that had won. */
static void restore_traffic(struct hwpick__learner *learner, struct hwpick__cell *cell,
                            struct hwpick__sighting *sighting, const struct hwpick__point *point)
{
    sighting->calls = (float)point->calls;
    cell->calls += (double)point->calls;
    cell->time_ns += (double)point->calls * exp(sighting->mean);
    learner->stored_calls += (double)point->calls;
    learner->stored_ns += (double)point->calls * exp(sighting->mean);
    if (cell->looks)
        return;
    if (point->marks & HWPICK__POINT_UNLEARNT)
        cell->unlearnt = sighting->variant;
    const struct hwpick__sighting *holder = hwpick__sighting_find(cell, cell->holder);
    if (holder && holder->calls >= sighting->calls)
        return;
    cell->holder = sighting->variant;
    cell->level = sighting->mean;
}

static bool restore_point(struct hwpick__learner *learner, size_t variant,
                          const struct hwpick__point *point, bool is_advice)
{
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, point->dims, NULL);
    learner->work_ns -= (double)(150 + 15 * learner->dim_count);
    struct hwpick__cell *cell =
        hwpick__cell_restore(learner, &spot, point->marks & HWPICK__POINT_WIDE);
    if (!cell || hwpick__sighting_find(cell, (unsigned)variant))
        return cell || learner->bytes > learner->terms.most_bytes ||
               learner->cell_count == HWPICK__MOST_CELLS;
    struct hwpick__sighting *sighting = hwpick__sighting_add(learner, cell, (unsigned)variant);
    if (!sighting)
        return learner->bytes > learner->terms.most_bytes;
    sighting->mean = logf((float)point->time_ps / 1000 + 1e-3f);
    sighting->samples = is_advice || !point->samples ? 1 : point->samples;
    sighting->is_advice = is_advice;
    learner->has_advice |= is_advice;
    float spread = hwpick__clampf((float)point->spread_permille / 1000, 0.01f, 2);
    sighting->variance =
        is_advice ? ADVICE_VARIANCE
                  : RUN_VARIANCE +
                        spread * spread / fminf((float)sighting->samples, HWPICK__MEMORY_SAMPLES);
    hwpick__set_bit(hwpick__cell_open(cell), variant);
    cell->is_stale = true;
    if (cell->sighting_count == 1)
        hwpick__plane_add(learner, spot.place, sighting->mean);
    if (!is_advice)
        restore_traffic(learner, cell, sighting, point);
    compare_stored(learner, cell);
    return true;
}

void hwpick__advice_correct(struct hwpick__learner *learner, unsigned variant, float change)
{
    for (size_t i = 0; i < learner->paired_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        for (struct hwpick__sighting *each = cell->sightings;
             each < cell->sightings + cell->sighting_count; each++) {
            each->mean += each->is_advice && each->variant == variant ? change : 0;
            each->variance += each->is_advice ? fminf(change * change, 2) : 0;
        }
    }
    hwpick__stir_up(learner, variant, 0, true, false);
    learner->zeal = 1;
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
    player->setup_ns = player->timed_calls ? 0 : (float)setup_ns;
    if (earlier && !player->earlier.timed_calls)
        player->earlier = *earlier;
}

void hwpick__learner_resume(struct hwpick__learner *learner, bool is_doubtful)
{
    double calls = 0, time_ns = 0, lost_ns = 0;
    for (size_t i = 0; i < learner->variant_count; i++) {
        struct hwpick__player *player = &learner->players[i];
        calls += (double)player->earlier.calls;
        time_ns += (double)player->earlier.time_ns;
        lost_ns += (double)player->earlier.lost_ns;
        player->stir += is_doubtful ? OTHER_BUILD_VARIANCE : 0;
    }
    if (!(calls > 0) || learner->has_resumed)
        return;
    learner->has_resumed = true;
    learner->credit_ns += fmin(fmax(learner->terms.trial_share * time_ns - lost_ns, 0),
                               CARRIED_CALLS * time_ns / calls);
    learner->dearest_ns = fmax(learner->dearest_ns, time_ns / calls);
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

static bool summarise_cell(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                           hwpick__point_fn *take, void *user)
{
    struct hwpick__point point = {0};
    memcpy(point.dims, hwpick__cell_call(learner, cell), learner->dim_count * sizeof *point.dims);
    /* The calls from before a change are counted for the variant that would get them now. */
    float most_calls = 0, spare_calls = 0;
    const struct hwpick__sighting *holder = hwpick__sighting_find(cell, cell->holder);
    for (size_t i = 0; holder && !holder->is_advice && i < cell->sighting_count; i++)
        spare_calls += &cell->sightings[i] == holder ? 0 : cell->sightings[i].calls;
    most_calls = holder && !holder->is_advice ? holder->calls + spare_calls : 0;
    for (size_t i = 0; i < cell->sighting_count; i++) {
        const struct hwpick__sighting *sighting = &cell->sightings[i];
        if (sighting->is_advice)
            continue;
        struct hwpick__belief now = hwpick__sighting_now(learner, cell, sighting);
        float samples = fminf((float)sighting->samples, HWPICK__MEMORY_SAMPLES);
        float time = now.mean + learner->players[sighting->variant].surcharge;
        point.time_ps = whole_count(fmax(exp(fmin(time, 36)) * 1000, 1));
        point.spread_permille =
            (uint32_t)(fminf(sqrtf(fmaxf(now.variance - RUN_VARIANCE, now.variance / 2) * samples),
                             2) *
                       1000);
        point.samples = sighting->samples;
        point.calls = whole_count(sighting == holder ? fmaxf(most_calls, 1)
                                  : most_calls > 0   ? 0
                                                     : sighting->calls);
        point.marks = (cell->is_wide ? HWPICK__POINT_WIDE : 0u) |
                      (sighting->variant == cell->unlearnt ? HWPICK__POINT_UNLEARNT : 0u);
        if (!take(user, sighting->variant, &point))
            return false;
    }
    return true;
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
        if (cell->calls > 0)
            ranked[count++] = (struct ranked_cell){hwpick__cell_worth(learner, cell) + bonus, i};
    }
    qsort(ranked, count, sizeof *ranked, compare_worths);
    bool ok = true;
    for (size_t i = 0; ok && i < count && i < HWPICK__MOST_SAVED_CALLS; i++)
        ok = summarise_cell(learner, learner->cells[ranked[i].index], take, user);
    free(ranked);
    return ok;
}
