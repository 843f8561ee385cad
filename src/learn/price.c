/* What a rival is worth to a cell: as its route, and as a trial. */
#include "learn/parts.h"

/* The calls still to come, over those so far. */
#define FUTURE 1.2f
/* What a call loses by going another way than the CPU has come to expect. */
#define DETOUR_NS 8.0f
/* What a trial costs the learner. */
#define TRIAL_NS 1500.0f

float hwpick__least_gap(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return 0.01f + ((float)learner->terms.clock_ns / 8 + DETOUR_NS) / hwpick__unlog(cell->level);
}

float hwpick__handicap(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                       const struct hwpick__rival *rival)
{
    if (rival->variant == cell->holder)
        return 0;
    float gap = rival->gap + rival->tail;
    /* The author's choice has the benefit of the doubt, until it has proved poor. */
    if (rival->variant == cell->unlearnt)
        return gap +
               (rival->is_sighted ? 0 : (1.5f * hwpick__distrust(learner) - 1) * rival->doubt);
    float caution = cell->sighting_count ? 0.46f : 0.46f - 0.29f * hwpick__distrust(learner);
    return gap + caution * rival->doubt + hwpick__least_gap(learner, cell);
}

static float normal_below(float z)
{
    return z < -9 ? 0 : 0.5f * erfcf(-z * 0.70710678f);
}

/* What a variant is expected to save where it turns out faster, as a share of the holder's time. */
static float expected_gain(float gap, float doubt)
{
    if (gap > 6 * doubt)
        return 0;
    return hwpick__more(0, normal_below(-gap / doubt) - hwpick__unlog(gap + doubt * doubt / 2) *
                                                            normal_below(-gap / doubt - doubt));
}

/* The most by which a variant has been slower here than its neighbours foretold. */
static float wildness_of(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    const struct hwpick__pan *held = &learner->pans[cell->holder];
    float most = 0;
    for (size_t i = 0; i < cell->sighting_count; i++) {
        const struct hwpick__pan *pan = &learner->pans[cell->sightings[i].variant];
        float foretold = hwpick__more(0, pan->hearsay.gap - held->hearsay.gap);
        most = hwpick__more(most, pan->time - held->time - foretold);
    }
    return hwpick__less(most, 7);
}

/* Gaps have heavy tails, both ways. */
static void price_unseen(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         struct hwpick__rival *rival)
{
    const struct hwpick__record_of_trials *record = &learner->players[rival->variant].record;
    rival->loss += 0.3f * expm1f(wildness_of(learner, cell)) +
                   0.5f * record->overruns / (record->doubts + 1) * rival->doubt * rival->doubt +
                   1.2f * hwpick__surprise(learner, cell, rival->variant, rival->doubt);
    if (!(cell->anomaly > 0))
        return;
    /* A holder that is far slower than in the cells around may have met its worst case. */
    float squared = cell->anomaly * cell->anomaly;
    float sureness = squared / (squared + 4.5f * learner->anomaly_variance + 0.1f);
    rival->gain += 0.35f * sureness * sureness *
                   hwpick__more(0, 1 - hwpick__unlog(rival->gap - cell->anomaly));
    rival->loss *= hwpick__unlog(-cell->excess / 2);
}

/* The first samples may have been a stall, a set-up or cold caches. */
static float gain_by_repeating(const struct hwpick__learner *learner,
                               const struct hwpick__cell *cell, float level,
                               const struct hwpick__rival *rival, uint32_t samples)
{
    float gain =
        samples < 4 ? 0.15f / (float)samples * expected_gain(rival->gap - 0.15f, 0.15f) : 0;
    if (samples > 1)
        return gain;
    const struct hwpick__hearsay *hearsay = &learner->pans[rival->variant].hearsay;
    float fluke = learner->players[rival->variant].timed_calls == 1 ? 0.3f : 0.04f;
    float hoped = level + hearsay->gap - learner->pans[cell->holder].time;
    return gain + fluke * (hearsay->is_known ? expected_gain(hoped, 0.3f) : expected_gain(0, 1));
}

void hwpick__price_trial(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         float level, struct hwpick__rival *rival)
{
    const struct hwpick__player *player = &learner->players[rival->variant];
    const struct hwpick__sighting *sighting = hwpick__sighting_find(cell, rival->variant);
    float variance = rival->doubt * rival->doubt, usual_ns = hwpick__unlog(cell->level);
    /* A sample settles only so much of the doubt. */
    rival->gain = expected_gain(rival->gap + hwpick__least_gap(learner, cell), rival->doubt) *
                  variance / (variance + cell->noise);
    rival->loss =
        hwpick__unlog(rival->gap + variance / 2) - 1 + expected_gain(rival->gap, rival->doubt);
    if (!sighting || sighting->is_advice)
        price_unseen(learner, cell, rival);
    else
        rival->gain += gain_by_repeating(learner, cell, level, rival, sighting->samples);
    float spikes = hwpick__untested_spikes(&learner->players[cell->holder].skew, &player->skew);
    if (spikes > 0.1f)
        rival->gain += 0.1f * hwpick__more(0, 1 - hwpick__unlog(rival->gap) / (1 + spikes));

    /* The first trial of a variant tells every cell something, as does the second after a slow one.
     */
    double cost_ns = (double)(rival->loss + 0.01f) * usual_ns + player->setup.due_ns + TRIAL_NS;
    double others_ns = player->record.comparisons ? 0 : player->open_ns * rival->gain;
    if (hwpick__is_on_probation(player)) {
        rival->loss = hwpick__more(player->first_ns / usual_ns, 1);
        cost_ns = player->first_ns + usual_ns;
        others_ns = 0.02 * player->open_ns;
    }
    double due_ns = (cost_ns / FUTURE - others_ns) / hwpick__more(rival->gain, 1e-9f);
    /* Times drift, so what a repeat finds is good only for about as long as the last was. */
    due_ns += sighting && sighting->samples >= 3 ? sighting->timed_ns : 0;
    rival->due_ns = due_ns < 0 ? 0 : due_ns < HWPICK__VAST ? (float)due_ns : HWPICK__VAST;
}
