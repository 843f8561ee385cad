/* A program's time goes by each variant's mean, which is above its usual time if it often runs
 * long. Stalls strike all variants, so that counts only as far as the others have clearly less of
 * it. */
#include "learn/parts.h"

/* Fewer spikes are stalls, whatever their share of the samples. */
enum { LEAST_SPIKES = 8, SKEW_MEMORY = 2048, LONGEST_SKEW_MEMORY = 65536, SKEW_PERIOD = 16 };

/* What its spikes add to its time, as a share, less the largest. */
static float spiking_of(const struct hwpick__skew *skew)
{
    return skew->spikes < LEAST_SPIKES ? 0 : (skew->spike_sum - skew->spike_most) / skew->samples;
}

bool hwpick__may_spike(const struct hwpick__skew *skew)
{
    return skew->spikes < LEAST_SPIKES && skew->spike_sum > 0.2f * skew->samples;
}

float hwpick__untested_spikes(const struct hwpick__skew *holder, const struct hwpick__skew *rival)
{
    return rival->samples * holder->spikes > 8 * holder->samples ? 0 : spiking_of(holder);
}

static float surcharge_of(const struct hwpick__skew *own, const struct hwpick__skew *all)
{
    float others = hwpick__more(all->samples - own->samples, 0);
    float expected = others * own->spikes / own->samples;
    /* If the others do have them, that soon shows once they have its calls. */
    float enough = spiking_of(own) > 0.5f ? 1.0f : 4.0f;
    float excess = expected >= enough + 3 * (all->spikes - own->spikes) ? spiking_of(own) : 0;
    float usual_lean = (all->lean - own->lean) / (others + 1);
    float lean = (own->lean - 2 * usual_lean * own->samples) / (own->samples + 32);
    return log1pf(excess + hwpick__less(1, others / 32) * hwpick__more(0, lean));
}

static void reckon_surcharges(struct hwpick__learner *learner)
{
    struct hwpick__skew all = {0};
    for (size_t i = 0; i < learner->variant_count; i++) {
        all.samples += learner->players[i].skew.samples;
        all.spikes += learner->players[i].skew.spikes;
        all.lean += learner->players[i].skew.lean;
    }
    for (size_t i = 0; i < learner->variant_count; i++) {
        struct hwpick__skew *skew = &learner->players[i].skew;
        float surcharge = skew->samples > 0 ? surcharge_of(skew, &all) : 0;
        if (fabsf(surcharge - skew->surcharge) > 0.1f) {
            learner->sweep_left = learner->cell_count;
            hwpick__announce(learner, i);
        }
        skew->surcharge = surcharge;
    }
}

void hwpick__skew_add(struct hwpick__learner *learner, const struct hwpick__sighting *sighting,
                      float departure)
{
    struct hwpick__player *player = &learner->players[sighting->variant];
    struct hwpick__skew *skew = &player->skew;
    if (sighting->odd_count && sighting->odd > 0) {
        float excess = expm1f(hwpick__less(sighting->odd, 8)) * (float)sighting->odd_count;
        skew->samples += (float)sighting->odd_count;
        skew->spikes += (float)sighting->odd_count;
        skew->spike_sum += excess;
        skew->spike_most = hwpick__more(skew->spike_most, excess);
    }
    departure = hwpick__clampf(departure, -3, 3);
    skew->samples++;
    skew->lean += sighting->samples >= 3 ? expm1f(departure) - departure : 0;
    /* Rare spikes need a longer memory. */
    if (skew->samples >
        (float)(skew->spikes > 4 * LEAST_SPIKES ? SKEW_MEMORY : LONGEST_SKEW_MEMORY))
        *skew = (struct hwpick__skew){skew->samples / 2,   skew->lean / 2,       skew->spikes / 2,
                                      skew->spike_sum / 2, skew->spike_most / 2, skew->surcharge};
    if (player->timed_calls % SKEW_PERIOD == 0)
        reckon_surcharges(learner);
}
