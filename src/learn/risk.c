/* How bad a variant might be on a call like none that it has run. */
#include "learn/parts.h"

/* How much slower than the holder a variant that has never run is feared to be. */
#define FEARED_SLOWDOWN 1000
/* The levels over which a slope is taken. */
#define SLOPE_BASE 3.0f
/* A slope is believed this far past the top. */
#define TRUSTED_STEP 1.5f

static void raise_marks(struct hwpick__player *player, struct hwpick__mark_of_trial mark)
{
    struct hwpick__record_of_trials *record = &player->record;
    if (mark.level > record->top.level) {
        record->top = mark;
        player->above_ns = 0;
    } else if (mark.level > record->top.level - 0.3f) {
        record->top.gap = mark.gap;
    }
    /* The lower mark trails the top by the base or more, if it can. */
    float wanted = record->top.level - SLOPE_BASE;
    if (record->spare.level <= wanted) {
        record->lower = record->spare.level > record->lower.level ? record->spare : record->lower;
        record->spare = record->top;
    }
    if (record->lower.level > wanted ? mark.level < record->lower.level
                                     : mark.level > record->lower.level && mark.level <= wanted)
        record->lower = mark;
}

void hwpick__record_comparison(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                               unsigned variant, float level, float gap)
{
    struct hwpick__player *player = &learner->players[variant];
    struct hwpick__record_of_trials *record = &player->record;
    struct hwpick__mark_of_trial mark = {level, gap};
    bool is_first = !record->comparisons;
    record->comparisons += record->comparisons < UINT32_MAX;
    if (is_first)
        record->top = record->lower = record->spare = mark;
    record->worst_gap = is_first ? gap : hwpick__more(record->worst_gap, gap);
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        float place = hwpick__cell_place(learner, cell)[dim];
        if (!is_first && place <= record->extent[dim])
            continue;
        record->extent[dim] = place;
        player->above_ns = learner->dim_count == 1 ? 0 : player->above_ns;
    }
    raise_marks(player, mark);
}

void hwpick__record_overrun(struct hwpick__player *player, float level, float gap, float expected,
                            float doubt)
{
    struct hwpick__record_of_trials *record = &player->record;
    float feared = hwpick__unlog(hwpick__more(expected + 2 * doubt, 0));
    float overrun = hwpick__more(0, hwpick__unlog(hwpick__less(gap, 8)) - feared);
    float weight = hwpick__unlog(level / 2);
    record->overruns += overrun * weight;
    record->doubts += (doubt * doubt + 0.02f) * weight;
    record->worst_overrun = hwpick__more(record->worst_overrun, overrun);
}

bool hwpick__is_on_probation(const struct hwpick__player *player)
{
    return player->timed_calls == 1 && player->record.comparisons == 1 &&
           player->record.top.gap > 1;
}

float hwpick__top_slope(const struct hwpick__player *player)
{
    const struct hwpick__record_of_trials *record = &player->record;
    return (record->top.gap - record->lower.gap) /
           hwpick__more(record->top.level - record->lower.level, 0.5f);
}

/* The level alone would not do, since the holder's may be mostly overhead. */
float hwpick__beyond(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                     unsigned variant)
{
    const struct hwpick__record_of_trials *record = &learner->players[variant].record;
    const float *place = hwpick__cell_place(learner, cell);
    float rise = hwpick__more(0, hwpick__cell_size(cell) - record->top.level), octaves = 0,
          sizes = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        if (learner->dims->dims[dim].kind != HWPICK_DIM_SIZE)
            continue;
        octaves += hwpick__more(0, place[dim] - record->extent[dim]);
        sizes++;
    }
    /* Of many sizes, most are not factors of the work. */
    return hwpick__more(rise, 2 * logf(2) * octaves / hwpick__more(1, sizes - 1) - rise);
}

/* One that has once been far slower than its neighbours foretold may be so on any call, and the
 * more so the larger that is. */
float hwpick__surprise(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                       unsigned variant, float doubt)
{
    float worst = hwpick__less(learner->players[variant].record.worst_overrun, 300);
    if (!(worst > 0))
        return 0;
    float dearness =
        (float)(hwpick__unlog(hwpick__cell_size(cell)) / hwpick__mean_call_ns(learner));
    /* The unlearnt choice can do no worse than the rules, which is enough unless they are poor. */
    float distrust = hwpick__distrust(learner), heed = distrust > 0.5f ? distrust : 0;
    return worst / 80 * hwpick__less(dearness, 12) * hwpick__less(1, 10 * doubt) *
           (variant == cell->unlearnt ? heed : 1);
}

/* Past the dearest call that it has run, it may be quadratic where the holder is linear. */
static float worst_gap_unseen(const struct hwpick__learner *learner,
                              const struct hwpick__cell *cell, const struct hwpick__rival *rival)
{
    const struct hwpick__player *player = &learner->players[rival->variant];
    const struct hwpick__record_of_trials *record = &player->record;
    float beyond = hwpick__beyond(learner, cell, rival->variant);
    float gap = beyond > 0 ? hwpick__more(rival->gap, record->top.gap) : rival->gap;
    float step = hwpick__less(beyond, TRUSTED_STEP);
    float slope = hwpick__top_slope(player) +
                  0.7f / hwpick__more(record->top.level - record->lower.level, 0.1f);
    /* What the holder alone is to blame for, a rival need not share. */
    float spared = hwpick__more(0, cell->excess + hwpick__less(gap, 0));
    return gap - spared + 1.7f * rival->doubt + step * hwpick__clampf(slope, 0.2f, 1) +
           hwpick__less(beyond - step, logf(FEARED_SLOWDOWN));
}

double hwpick__risk_ns(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                       const struct hwpick__rival *rival)
{
    const struct hwpick__player *player = &learner->players[rival->variant];
    double cost_ns = hwpick__unlog(cell->level);
    if (player->record.comparisons && !hwpick__is_on_probation(player)) {
        float gap = rival->is_sighted ? rival->gap + hwpick__less(rival->doubt, 0.5f)
                                      : worst_gap_unseen(learner, cell, rival);
        return cost_ns * (hwpick__unlog(gap) - 1) + player->setup.due_ns;
    }
    /* On the cheapest calls that there are, it is a bet that no waiting makes smaller. */
    double dearer_ns = cost_ns - 2 * hwpick__unlog(player->cheap);
    /* If its first call was no set-up, a dearer one takes longer still. */
    float growth = hwpick__clampf(hwpick__unlog(cell->level - player->record.top.level), 1, 4);
    return 3 * cost_ns + player->setup.due_ns + player->first_ns * growth +
           (dearer_ns > 0 ? FEARED_SLOWDOWN * dearer_ns : 0);
}
