/* What one timing teaches its cell. A sample that is far off is believed only when the next ones
 * agree. */
#include "learn/parts.h"

/* A sample is far off past both this and that many deviations. */
#define LEAST_ODD 0.2f
#define ODD_DEVIATIONS 3.3f
#define QUIETEST 1e-4f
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
    FLAP_SAMPLES = 4000
};

static void note_noise(struct hwpick__learner *learner, struct hwpick__cell *cell, float departure,
                       float variance)
{
    float sample = cell->noise * hwpick__less(departure * departure / (variance + cell->noise), 9);
    cell->noise = hwpick__clampf(cell->noise + (sample - cell->noise) / 12, QUIETEST, 16);
    float *usual = &learner->noise[cell->is_wide];
    *usual = hwpick__more(QUIETEST, *usual + (hwpick__less(sample, 9 * *usual) - *usual) / 48);
}

/* `drifts`: if it is the holder's mean that moves, the cell's other times may have too. */
static void move_mean(struct hwpick__cell *cell, struct hwpick__sighting *sighting,
                      struct hwpick__belief belief, bool drifts)
{
    if (drifts && sighting->variant == cell->holder)
        cell->drift += belief.mean - hwpick__sighting_now(cell, sighting).mean;
    sighting->mean = belief.mean;
    sighting->variance = hwpick__more(belief.variance, cell->noise / HWPICK__MEMORY_SAMPLES);
    sighting->stir = 0;
    sighting->drift_at = cell->drift;
    sighting->odd_count = 0;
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
    if (was_lone && !sighting->is_stored)
        hwpick__note_setup(learner, sighting->variant, hwpick__unlog(mean),
                           hwpick__unlog(mean + change));
    bool holds = sighting->variant == cell->holder;
    /* A cell with few samples or calls may only have been wrong about itself. */
    bool is_weighty =
        sighting->samples >= SETTLED_SAMPLES && cell->time_ns * 8 > learner->accounts.time_ns;
    if ((is_weighty && fabsf(change) > HWPICK__COMMON_CHANGE) ||
        (!holds && !was_lone && change < -0.5f))
        hwpick__stir_up(learner, sighting->variant, change, holds, false);
    move_mean(cell, sighting, (struct hwpick__belief){mean + change, cell->noise}, !was_lone);
    cell->is_stale = true;
    hwpick__announce(learner, sighting->variant);
}

static void take_sample(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        struct hwpick__sighting *sighting, float time)
{
    float *flap = &learner->players[sighting->variant].watch.flap;
    *flap = *flap > 0.01f ? *flap * (1 - 1.0f / FLAP_SAMPLES) : 0;
    float least_deviation = 0.7f * *flap;
    struct hwpick__belief now = hwpick__sighting_now(cell, sighting);
    /* A change that has made a sighting doubtful may be this very one, so that counts for little.
     */
    float usual = sqrtf(cell->noise + 0.9f * sighting->variance + 0.1f * now.variance);
    /* A lone sample may have been a stall, which a faster one only puts right. */
    if ((sighting->samples > 1 || time > now.mean || sighting->variant != cell->holder) &&
        hwpick__watch_sample(learner, cell, sighting->variant, time - now.mean,
                             hwpick__more(usual, least_deviation))) {
        now = hwpick__sighting_now(cell, sighting);
        sighting->odd_count = 0;
    }
    float departure = time - now.mean;
    float deviation = hwpick__more(sqrtf(now.variance + cell->noise), least_deviation);
    bool is_shaken = now.variance > 2 * (sighting->variance + cell->noise);
    if (!is_shaken && !sighting->odd_count)
        note_noise(learner, cell, departure, now.variance);
    if (fabsf(departure) > hwpick__more(ODD_DEVIATIONS * deviation, LEAST_ODD)) {
        take_odd_sample(learner, cell, sighting, now.mean, departure);
        return;
    }
    if (!is_shaken)
        hwpick__skew_add(learner, sighting, departure);
    float gain = now.variance / (now.variance + cell->noise);
    move_mean(cell, sighting,
              (struct hwpick__belief){now.mean + gain * departure, gain * cell->noise},
              is_shaken || sighting->samples >= SETTLED_SAMPLES);
    cell->is_stale |= is_shaken;
}

/* A wide cell's place is the middle of its calls, and its times are those of a call there. */
static void centre_cell(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__spot *spot)
{
    float *place = hwpick__cell_place(learner, cell);
    float share = 1 / (float)(cell->looks + 1),
          rise = share * hwpick__cell_rise(learner, cell, spot);
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        float moved = share * (spot->place[dim] - place[dim]);
        if (hwpick__is_category(learner, dim) || !(fabsf(moved) > 0))
            continue;
        place[dim] += moved;
        hwpick__cell_call(learner, cell)[dim] =
            hwpick__value_at_place(learner, dim, place[dim] + 1e-3f);
    }
    for (size_t i = 0; i < cell->sighting_count; i++)
        cell->sightings[i].mean += rise;
    cell->level += rise;
}

/* A variant's first time in a cell puts to the test what was expected of it. */
static void test_expectation(struct hwpick__learner *learner, struct hwpick__cell *cell,
                             const struct hwpick__sighting *sighting, float level, float gap)
{
    struct hwpick__player *player = &learner->players[sighting->variant];
    if (!player->record.comparisons) {
        learner->usual_gap += (hwpick__less(fabsf(gap), 3) - learner->usual_gap) / 8;
        return;
    }
    const struct hwpick__rival *rival = hwpick__rival_find(learner, cell, sighting->variant);
    if (!rival)
        return;
    hwpick__record_overrun(player, sighting->mean - gap, gap, rival->gap, rival->doubt);
    bool holds = sighting->variant == cell->holder;
    if (cell->sighting_count == 2 && !holds)
        hwpick__record_overrun(&learner->players[cell->holder], sighting->mean, -gap, -rival->gap,
                               rival->doubt);
    /* All that spoke against it was a calibration, an earlier run or a first call. */
    if (player->timed_calls <= 2 && level < player->record.top.level + 0.7f && gap < 0.5f &&
        rival->gap > gap + 0.7f)
        hwpick__stir_up(learner, sighting->variant, gap - rival->gap, false, false);
    else if (!holds)
        hwpick__watch_sample(learner, cell, sighting->variant, gap - rival->gap,
                             rival->doubt + sqrtf(cell->noise));
}

static void note_comparison(struct hwpick__learner *learner, struct hwpick__cell *cell,
                            const struct hwpick__sighting *sighting)
{
    float best = HWPICK__VAST;
    for (size_t i = 0; i < cell->sighting_count; i++)
        if (&cell->sightings[i] != sighting)
            best = hwpick__less(best, hwpick__sighting_now(cell, &cell->sightings[i]).mean);
    float gap = sighting->mean - best;
    float level = hwpick__less(hwpick__less(best, sighting->mean), hwpick__cell_size(cell));
    if (sighting->samples == 1) {
        test_expectation(learner, cell, sighting, level, gap);
        cell->fresh_pair = sighting->variant;
        if (cell->sighting_count == 2)
            hwpick__record_comparison(learner, cell, cell->sightings->variant, level, -gap);
    }
    hwpick__record_comparison(learner, cell, sighting->variant, level, gap);
    if (sighting->samples <= 2)
        hwpick__announce(learner, sighting->variant);
    cell->is_stale = true;
}

/* If its first call paid a set-up, that told nothing of the others. */
static void count_timed_call(struct hwpick__learner *learner, unsigned variant, double time_ns)
{
    struct hwpick__player *player = &learner->players[variant];
    if (hwpick__is_on_probation(player) && time_ns < player->first_ns / 3) {
        for (size_t i = 0; i < learner->paired_count; i++) {
            struct hwpick__sighting *sighting = hwpick__sighting_find(learner->cells[i], variant);
            if (sighting)
                sighting->stir = 16;
        }
        hwpick__note_setup(learner, variant, player->first_ns, time_ns);
        player->record = (struct hwpick__record_of_trials){.extent = player->record.extent};
        hwpick__stir_up(learner, variant, 0, false, false);
    }
    player->first_ns = player->timed_calls++ ? 0 : (float)time_ns;
    player->setup.due_ns = 0;
}

static void settle_stake(struct hwpick__learner *learner, const struct hwpick__errand *errand,
                         double time_ns, double usual_ns)
{
    struct hwpick__player *player = &learner->players[errand->variant];
    double loss_ns = fmax(fmin(time_ns, DEAREST_TRIAL * usual_ns) - usual_ns, 0);
    player->unanswered = 0;
    player->trials++;
    player->owed = (uint8_t)(player->owed ? player->owed - 1 : 0);
    player->watch.deposed = player->watch.deposed > 0.01f ? player->watch.deposed * 0.99f : 0;
    player->lost_ns += loss_ns;
    player->time_ns += loss_ns;
    learner->accounts.credit_ns += errand->stake_ns - loss_ns;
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
    /* It is soon as good as a plane can be. */
    if (learner->cell_count < 256 || learner->looks % 8 == 0)
        hwpick__plane_add(learner, hwpick__cell_place(learner, cell), time);
}

/* NULL if there is no room. */
static struct hwpick__sighting *add_sample(struct hwpick__learner *learner,
                                           struct hwpick__cell *cell, unsigned variant, float time)
{
    struct hwpick__sighting *sighting = hwpick__sighting_find(cell, variant);
    if (sighting)
        take_sample(learner, cell, sighting, time);
    else if ((sighting = hwpick__sighting_add(learner, cell, variant)))
        move_mean(cell, sighting, (struct hwpick__belief){time, cell->noise}, false);
    else
        return NULL;
    sighting->samples += sighting->samples < UINT32_MAX;
    sighting->timed_ns = (float)cell->time_ns;
    sighting->is_stored = false;
    if (variant == cell->holder) {
        cell->level = hwpick__sighting_now(cell, sighting).mean;
        cell->is_stale |= fabsf(cell->drift - cell->weighed_drift) > 0.1f;
    }
    /* At each doubling of its samples, and so ever more rarely. */
    cell->is_stale |= !(sighting->samples & (sighting->samples - 1)) && sighting->samples > 2;
    return sighting;
}

/* True if the call did a set-up, and so is no sample. `usual_ns` is the holder's time. */
static bool take_setup(struct hwpick__learner *learner, struct hwpick__cell *cell,
                       const struct hwpick__errand *errand, double time_ns, double usual_ns)
{
    struct hwpick__sighting *sighting = hwpick__sighting_find(cell, errand->variant);
    double own_ns = usual_ns * (sighting ? hwpick__unlog(sighting->mean - cell->level) : 1);
    if (!hwpick__is_setup(learner, cell, errand->variant, time_ns, own_ns))
        return false;
    struct hwpick__player *player = &learner->players[errand->variant];
    hwpick__note_setup(learner, errand->variant, time_ns, own_ns);
    count_timed_call(learner, errand->variant, own_ns);
    if (sighting)
        sighting->is_stored = false;
    if (errand->is_trial)
        settle_stake(learner, errand, time_ns, usual_ns);
    else if (errand->variant != errand->offer.ruled)
        player->time_ns += time_ns - own_ns;
    hwpick__account(learner, cell, errand, usual_ns);
    return true;
}

void hwpick__learner_observe(struct hwpick__learner *learner, const uint64_t *call,
                             const struct hwpick__errand *errand, double time_ns)
{
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, call, &errand->offer);
    struct hwpick__cell *cell = hwpick__cell_settle(learner, &spot);
    if (!cell)
        return;
    if (cell->is_wide && cell->looks < CENTRING_LOOKS)
        centre_cell(learner, cell, &spot);
    float rise = hwpick__cell_rise(learner, cell, &spot),
          time = (float)log(fmax(time_ns, 1e-3)) - rise;
    if (!cell->sighting_count)
        open_new_cell(learner, cell, errand, time);
    if (cell->holder == HWPICK__NOBODY)
        cell->holder = errand->offer.pick;
    double usual_ns = hwpick__unlog(cell->level + rise);
    if (take_setup(learner, cell, errand, time_ns, usual_ns))
        return;
    count_timed_call(learner, errand->variant, time_ns);
    const struct hwpick__sighting *sighting = add_sample(learner, cell, errand->variant, time);
    /* A stall is not the trial's doing. */
    if (sighting && sighting->odd_count)
        time_ns = fmin(time_ns, hwpick__unlog(sighting->mean + rise));
    if (errand->is_trial)
        settle_stake(learner, errand, time_ns, usual_ns);
    if (!sighting)
        return;
    if (cell->sighting_count > 1 && (sighting->samples == 1 || errand->is_trial))
        note_comparison(learner, cell, sighting);

    double *dearest_ns = &learner->accounts.dearest_ns;
    usual_ns = fmin(hwpick__unlog(cell->level + rise), LEAP * *dearest_ns);
    *dearest_ns = fmax(*dearest_ns, usual_ns);
    hwpick__account(learner, cell, errand, usual_ns);
    if (cell->is_stale && cell->looks > 1)
        hwpick__cell_weigh(learner, cell,
                           (sighting->samples <= 2 || !cell->has_asked) &&
                               hwpick__may_ask(learner, cell));
}
