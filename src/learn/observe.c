/* What one timing teaches. A sample that is far off is believed only when the next ones agree, and
 * is then a change: all that was known before it counts for less. */
#include "learn/parts.h"

/* Nothing nearer than this is far off. */
#define LEAST_ODD 0.2f
#define LEAST_NOISE 1e-4f
#define ALARM_BAR 8.0f
/* One absurd time must not swell or drain the budget. A call counts for at most this many times the
 * dearest before it, and a trial for this many times its holder. */
#define LEAP 30.0
#define DEAREST_TRIAL 3000.0

enum {
    SETTLED_SAMPLES = 6,
    /* Stalls only ever slow a call down. */
    ODD_FAST_SAMPLES = 2,
    ODD_SLOW_SAMPLES = 3,
    CENTRING_LOOKS = 32,
    SPIKE_MEMORY = 2048
};

static void announce(struct hwpick__learner *learner, unsigned variant)
{
    learner->players[variant].news_at = ++learner->news;
}

/* If it is the one in use that has changed, the data may have, and so may all the others. */
static void stir_up(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                    unsigned variant, float change)
{
    float size = fminf(change * change, 4);
    for (unsigned i = 0; i < learner->variant_count; i++) {
        struct hwpick__player *player = &learner->players[i];
        player->stir += i == variant ? size : variant == cell->holder ? size * K(STIRALL, 0.3) : size * K(STIRREST, 0.05);
        player->alarm = 0;
        announce(learner, i);
    }
    learner->sweep_left = learner->cell_count;
}

/* Follows departures in one direction over all cells, which is sooner than any one cell can. */
static bool sounds_alarm(struct hwpick__player *player, float departure, float deviation)
{
    float z = hwpick__clampf(departure / fmaxf(deviation, LEAST_ODD / 3), -3, 3);
    if (z * player->alarm <= 0 && fabsf(z) > 1)
        player->alarm = player->alarm_size = 0;
    float sign = player->alarm < 0 || (!(player->alarm > 0) && z < 0) ? -1.0f : 1.0f;
    player->alarm = sign * fmaxf(0, sign * (player->alarm + z) - 1.2f);
    player->alarm_size = fabsf(player->alarm_size) > 0 && fabsf(player->alarm) > 0
                             ? player->alarm_size + (hwpick__clampf(departure, -2, 2) - player->alarm_size) / 2
                             : hwpick__clampf(departure, -2, 2);
    return fabsf(player->alarm) > ALARM_BAR;
}

/* Total time goes by the mean, which is above the usual time if a variant often runs long. Stalls
 * strike all variants, so spikes count only where the others have clearly fewer. */
static void reckon_surcharge(struct hwpick__learner *learner, struct hwpick__player *player)
{
    float steady = 0, spikes = 0, lean = 0;
    for (size_t i = 0; i < learner->variant_count; i++) {
        steady += learner->players[i].steady;
        spikes += learner->players[i].spikes;
        lean += learner->players[i].lean;
    }
    float expected = (steady - player->steady) * player->spikes / player->steady;
    bool is_own = player->spikes >= 4 && expected >= 4 + 3 * (spikes - player->spikes);
    float usual_lean = (lean - player->lean) / (steady - player->steady + 1);
    float excess = is_own ? (player->spike_sum - player->spike_most) / player->steady : 0;
    float trust = fminf(1, (steady - player->steady) / 32);
    excess += trust * fmaxf(0, (player->lean - 2 * usual_lean * player->steady) / (player->steady + 32));
    float surcharge = log1pf(excess);
    if (fabsf(surcharge - player->surcharge) > 0.1f) {
        learner->sweep_left = learner->cell_count;
        announce(learner, (unsigned)(player - learner->players));
    }
    player->surcharge = surcharge;
}

static void note_steadiness(struct hwpick__learner *learner, struct hwpick__sighting *sighting,
                            float departure)
{
    struct hwpick__player *player = &learner->players[sighting->variant];
    if (sighting->odd_count && sighting->odd > 0) {
        float excess = expm1f(fminf(sighting->odd, 7)) * sighting->odd_count;
        player->spikes += sighting->odd_count;
        player->steady += sighting->odd_count;
        player->spike_sum += excess;
        player->spike_most = fmaxf(player->spike_most, excess);
    }
    sighting->odd_count = 0;
    player->steady++;
    player->lean += sighting->samples >= 3 ? expm1f(fminf(departure, 3)) - fminf(departure, 3) : 0;
    if (player->steady > SPIKE_MEMORY) {
        float *sums[] = {&player->steady, &player->lean, &player->spikes, &player->spike_sum,
                         &player->spike_most};
        for (size_t i = 0; i < HWPICK__COUNT(sums); i++)
            *sums[i] /= 2;
    }
    if (player->timed_calls % 16 == 0)
        for (size_t i = 0; i < learner->variant_count; i++)
            if (learner->players[i].spikes >= 4 || &learner->players[i] == player)
                reckon_surcharge(learner, &learner->players[i]);
}

static void note_noise(struct hwpick__learner *learner, struct hwpick__cell *cell, float departure,
                       float variance)
{
    float ratio = departure * departure / (variance + cell->noise);
    float sample = cell->noise * fminf(ratio, 9);
    cell->noise = fmaxf(LEAST_NOISE, cell->noise + (sample - cell->noise) / 12);
    float *usual = &learner->noise[cell->is_wide];
    *usual = fmaxf(LEAST_NOISE, *usual + (fminf(sample, 9 * *usual) - *usual) / 48);
}

static void move_mean(struct hwpick__learner *learner, struct hwpick__cell *cell,
                      struct hwpick__sighting *sighting, struct hwpick__belief belief, bool drifts)
{
    if (drifts && sighting->variant == cell->holder)
        cell->drift += belief.mean - hwpick__sighting_now(learner, cell, sighting).mean;
    sighting->mean = belief.mean;
    sighting->variance = fmaxf(belief.variance, cell->noise / HWPICK__MEMORY_SAMPLES);
    sighting->drift_at = cell->drift;
    sighting->stir_at = learner->players[sighting->variant].stir;
    sighting->is_advice = false;
}

static void take_odd_sample(struct hwpick__learner *learner, struct hwpick__cell *cell,
                            struct hwpick__sighting *sighting, float mean, float departure)
{
    bool agrees = sighting->odd_count && sighting->odd * departure > 0;
    sighting->odd = agrees && fabsf(sighting->odd) < fabsf(departure) ? sighting->odd : departure;
    sighting->odd_count = agrees ? sighting->odd_count + 1 : 1;
    bool was_lone = sighting->samples == 1 && !sighting->is_advice;
    if (sighting->odd_count < (departure > 0 ? ODD_SLOW_SAMPLES : was_lone ? 1 : ODD_FAST_SAMPLES))
        return;
    float change = sighting->odd;
    /* A cell with few samples may only have been wrong about itself. */
    if (sighting->samples >= SETTLED_SAMPLES || (sighting->variant != cell->holder && !was_lone && change < -0.5f))
        stir_up(learner, cell, sighting->variant, change);
    move_mean(learner, cell, sighting, (struct hwpick__belief){mean + change, cell->noise}, !was_lone);
    sighting->odd_count = 0;
    cell->is_stale = true;
    announce(learner, sighting->variant);
}

static void take_sample(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        struct hwpick__sighting *sighting, float time)
{
    struct hwpick__player *player = &learner->players[sighting->variant];
    struct hwpick__belief now = hwpick__sighting_now(learner, cell, sighting);
    float departure = time - now.mean, deviation = sqrtf(now.variance + cell->noise);
    if (sighting->samples > 1 && sounds_alarm(player, departure, deviation)) {
        stir_up(learner, cell, sighting->variant, player->alarm_size);
        now = hwpick__sighting_now(learner, cell, sighting);
        deviation = sqrtf(now.variance + cell->noise);
        sighting->odd_count = 0;
    }
    bool is_shaken = now.variance > 2 * (sighting->variance + cell->noise);
    if (!is_shaken && !sighting->odd_count)
        note_noise(learner, cell, departure, now.variance);
    if (fabsf(departure) > fmaxf(K(ODD, 3.3) * deviation, LEAST_ODD)) {
        take_odd_sample(learner, cell, sighting, now.mean, departure);
        return;
    }
    if (is_shaken)
        sighting->odd_count = 0;
    else
        note_steadiness(learner, sighting, departure);
    float gain = now.variance / (now.variance + cell->noise);
    move_mean(learner, cell, sighting,
              (struct hwpick__belief){now.mean + gain * departure, gain * cell->noise},
              is_shaken || sighting->samples >= SETTLED_SAMPLES);
    cell->is_stale |= is_shaken;
}

/* A wide cell's place is the middle of its calls, and its times are those of a call there. */
static void centre_cell(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__spot *spot)
{
    float *place = hwpick__cell_place(learner, cell);
    float share = 1 / (float)(cell->looks + 1);
    float rise = share * hwpick__plane_rise(learner, place, spot->place);
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        float moved = share * (spot->place[dim] - place[dim]);
        place[dim] += moved;
        if (fabsf(moved) > 0)
            hwpick__cell_call(learner, cell)[dim] = hwpick__value_at_place(learner, dim, place[dim] + 1e-3f);
    }
    for (size_t i = 0; i < cell->sighting_count; i++)
        cell->sightings[i].mean += rise;
    cell->level += rise;
}

void hwpick__note_reach(struct hwpick__player *player, float level, float gap)
{
    float rise = level - player->top_level;
    if (!player->comparisons++ || rise > 0) {
        if (player->comparisons > 1 && rise > 0.3f)
            player->top_slope = (gap - player->top_gap) / rise;
        player->top_level = level;
        player->top_gap = gap;
        player->above_ns = 0;
    } else if (rise > -0.3f) {
        player->top_gap = gap;
    }
}

static void note_comparison(struct hwpick__learner *learner, struct hwpick__cell *cell,
                            const struct hwpick__sighting *sighting, bool is_first)
{
    struct hwpick__player *player = &learner->players[sighting->variant];
    float best = INFINITY;
    for (size_t i = 0; i < cell->sighting_count; i++)
        if (&cell->sightings[i] != sighting)
            best = fminf(best, cell->sightings[i].mean);
    float gap = sighting->mean - best, level = fminf(best, sighting->mean);
    /* All that spoke against it was a calibration, an earlier run or a first call. */
    if (is_first && player->comparisons && player->timed_calls <= 2 &&
        level < player->top_level + 0.7f && gap < 0.5f) {
        const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
        for (size_t i = 1; i < cell->rival_count; i++)
            if (rivals[i].variant == sighting->variant && rivals[i].gap > gap + 0.7f)
                stir_up(learner, cell, sighting->variant, rivals[i].gap - gap);
    }
    for (size_t i = 0; is_first && i < cell->sighting_count; i++)
        if (&cell->sightings[i] != sighting && cell->sighting_count == 2)
            hwpick__note_reach(&learner->players[cell->sightings[i].variant], level, -gap);
    hwpick__note_reach(player, level, gap);
    announce(learner, sighting->variant);
    cell->is_stale = true;
    if (is_first)
        cell->fresh_pair = sighting->variant;
}

static void settle_stake(struct hwpick__learner *learner, const struct hwpick__errand *errand,
                         double loss_ns)
{
    struct hwpick__player *player = &learner->players[errand->variant];
    player->unanswered = 0;
    player->trials++;
    player->lost_ns += fmax(loss_ns, 0);
    player->time_ns += fmax(loss_ns, 0);
    learner->credit_ns += errand->stake_ns - fmax(loss_ns, 0);
}

static void open_new_cell(struct hwpick__learner *learner, struct hwpick__cell *cell,
                          const struct hwpick__errand *errand, float time)
{
    for (size_t word = 0; word < learner->words; word++)
        hwpick__cell_open(cell)[word] |= errand->offer.open[word];
    cell->holder = errand->variant;
    cell->unlearnt = errand->offer.unlearnt;
    cell->ruled = errand->offer.ruled;
    cell->level = time;
    hwpick__plane_add(learner, hwpick__cell_place(learner, cell), time);
}

void hwpick__learner_observe(struct hwpick__learner *learner, const uint64_t *call,
                             const struct hwpick__errand *errand, double time_ns)
{
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, call, errand->offer.unlearnt);
    struct hwpick__cell *cell = hwpick__cell_settle(learner, &spot);
    if (!cell)
        return;
    if (cell->is_wide && cell->looks < CENTRING_LOOKS)
        centre_cell(learner, cell, &spot);
    float rise =
        cell->is_wide ? hwpick__plane_rise(learner, hwpick__cell_place(learner, cell), spot.place) : 0;
    float time = (float)log(time_ns) - rise;
    if (!cell->sighting_count)
        open_new_cell(learner, cell, errand, time);
    struct hwpick__player *player = &learner->players[errand->variant];
    player->timed_calls++;
    player->setup_ns = 0;
    double usual_ns = exp(cell->level + rise);
    struct hwpick__sighting *sighting = hwpick__sighting_find(cell, errand->variant);
    bool is_first = !sighting;
    if (sighting)
        take_sample(learner, cell, sighting, time);
    else if ((sighting = hwpick__sighting_add(learner, cell, errand->variant)))
        move_mean(learner, cell, sighting, (struct hwpick__belief){time, cell->noise}, false);
    else
        return;
    sighting->samples += sighting->samples < UINT32_MAX;
    /* A stall is not the trial's doing. */
    if (errand->is_trial)
        settle_stake(learner, errand,
                     fmin(sighting->odd_count ? fmin(time_ns, exp(sighting->mean + rise)) : time_ns,
                          DEAREST_TRIAL * usual_ns) - usual_ns);
    if (errand->variant == cell->holder)
        cell->level = sighting->mean;
    if (cell->sighting_count > 1 && (is_first || errand->is_trial))
        note_comparison(learner, cell, sighting, is_first);
    usual_ns = fmin(exp(cell->level + rise), LEAP * learner->dearest_ns);
    learner->dearest_ns = fmax(learner->dearest_ns, usual_ns);
    hwpick__account(learner, cell, errand, usual_ns);
    /* At each doubling of its samples, and so ever more rarely. */
    cell->is_stale |= !(sighting->samples & (sighting->samples - 1)) && sighting->samples > 2;
    cell->is_stale |= errand->variant == cell->holder && fabsf(cell->drift - cell->drift_weighed) > 0.1f;
    if (cell->is_stale && learner->work_ns > 0 && cell->looks > 1)
        hwpick__cell_weigh(learner, cell);
}
