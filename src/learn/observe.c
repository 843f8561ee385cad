/* What one timing teaches. A sample that is far off is believed only when the next ones agree, and
 * is then a change: all that was known before it counts for less. */
#include "learn/parts.h"

/* Nothing nearer than this is far off. */
#define LEAST_ODD 0.2f
#define LEAST_NOISE 1e-4f
#define SLOPE_BASE K(SBASE, 3.0f)
#define ALARM_BAR K(ABAR, 7.0f)
#define ALARM_SLACK 1.2f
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

/* Routes cannot wait for every cell to be weighed, so a clear winner takes over at once. */
static void shift_in_cell(struct hwpick__learner *learner, struct hwpick__cell *cell,
                          unsigned variant, float change)
{
    struct hwpick__sighting *sighting = hwpick__sighting_find(cell, variant);
    if (sighting)
        sighting->mean += change;
    struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell), *best = rivals;
    cell->level += cell->holder == variant ? change : 0;
    cell->is_stale = true;
    for (struct hwpick__rival *rival = rivals + 1; rival < rivals + cell->rival_count; rival++) {
        rival->gap += rival->variant == variant ? change : cell->holder == variant ? -change : 0;
        if (rival->gap + rival->doubt < best->gap + best->doubt &&
            (rival->is_sighted || hwpick__rival_risk_ns(learner, cell, rival) < exp(cell->level)))
            best = rival;
    }
    if (best == rivals)
        return;
    struct hwpick__rival winner = *best;
    *best = *rivals;
    best->doubt = winner.doubt;
    *rivals = winner;
    for (struct hwpick__rival *rival = rivals; rival < rivals + cell->rival_count; rival++)
        rival->gap -= winner.gap;
    rivals->doubt = 0;
    rivals->is_risky = false;
    cell->holder = winner.variant;
    cell->level += winner.gap;
    learner->routes_lag = true;
}

/* A neighbour that is busy in short bursts is noise, and following it would only cost trials. */
static void note_flap(const struct hwpick__learner *learner, struct hwpick__player *player,
                      float change)
{
    if (change * player->last_change < 0 && learner->looks - player->changed_at < K(FLAPW, 400))
        player->flap = fminf(fmaxf(player->flap, fminf(fabsf(change), fabsf(player->last_change))),
                             K(FLAPM, 0.9));
    player->last_change = change;
    player->changed_at = learner->looks;
}

/* If it is the one in use that has changed, the data may have, and so may all the others. */
void hwpick__stir_up(struct hwpick__learner *learner, unsigned variant, float change, bool was_held,
                     bool is_general)
{
    float size = fminf(change * change, 4);
    for (unsigned i = 0; i < learner->variant_count; i++) {
        struct hwpick__player *player = &learner->players[i];
        player->stir += size * (i == variant ? (is_general ? K(STIRGEN, 0.3) : 1)
                                : was_held   ? K(STIRALL, 0.1)
                                             : K(STIRREST, 0.05));
        player->alarm = 0;
        player->owed = was_held && player->owed < K(OWED, 3) ? (uint8_t)K(OWED, 3) : player->owed;
        announce(learner, i);
    }
    for (size_t i = 0; is_general && i < learner->cell_count; i++)
        shift_in_cell(learner, learner->cells[i], variant, change);
    note_flap(learner, &learner->players[variant], change);
    learner->players[variant].top.gap += is_general ? change : 0;
    learner->players[variant].deposed = was_held && change > 0.3f;
    learner->stirred_at = learner->news;
    learner->sweep_left = learner->cell_count;
    learner->zeal = fminf(K(ZEALMAX, 3), learner->zeal + size);
}

/* A small change is most likely the machine's, and leaves the variants' order as it was. */
static void follow_machine(struct hwpick__learner *learner, float change)
{
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        cell->level += change;
        for (size_t k = 0; k < cell->sighting_count; k++)
            cell->sightings[k].mean += change;
    }
    for (size_t i = 0; i < learner->variant_count; i++) {
        learner->players[i].alarm = 0;
        learner->players[i].owed += !learner->players[i].owed;
        learner->players[i].stir += K(COMMONS, 0.01) * change * change;
    }
    learner->work_ns -= 5.0 * (double)learner->cell_count;
}

/* Follows departures in one direction over all cells, which is sooner than any one cell can. */
static bool sounds_alarm(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         unsigned variant, float departure, float deviation)
{
    struct hwpick__player *player = &learner->players[variant];
    float z = hwpick__clampf(departure / fmaxf(deviation, LEAST_ODD / 3), -3, 3);
    float side = player->alarm > 0 ? 1.0f : -1.0f;
    bool goes_on = fabsf(player->alarm) > 0 && z * side > -ALARM_SLACK;
    side = goes_on ? side : z > 0 ? 1.0f : -1.0f;
    player->alarm = side * fmaxf(0, (goes_on ? fabsf(player->alarm) : 0) + z * side - ALARM_SLACK);
    /* The size is pulled down at once and up by little, or a stall among them would be believed. */
    float size = side * departure, was = side * player->alarm_size;
    player->alarm_size = side * (!goes_on     ? size
                                 : size < was ? (size + fminf(was, 2 * fabsf(size))) / 2
                                              : fminf((size + was) / 2, was + 0.5f));
    uint32_t digest = (uint32_t)cell->patch | 1;
    player->alarm_cell = !goes_on || player->alarm_cell == digest ? digest : 0;
    if (fabsf(player->alarm) <= ALARM_BAR)
        return false;
    if (variant == cell->holder && fabsf(player->alarm_size) < K(COMMON, 0.4))
        follow_machine(learner, player->alarm_size);
    else
        hwpick__stir_up(learner, variant, player->alarm_size, variant == cell->holder,
                        !player->alarm_cell);
    return true;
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
    bool is_own =
        player->spikes >= HWPICK__LEAST_SPIKES && expected >= 4 + 3 * (spikes - player->spikes);
    float usual_lean = (lean - player->lean) / (steady - player->steady + 1);
    float excess = is_own ? (player->spike_sum - player->spike_most) / player->steady : 0;
    float trust = fminf(1, (steady - player->steady) / 32);
    excess +=
        trust * fmaxf(0, (player->lean - 2 * usual_lean * player->steady) / (player->steady + 32));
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
        float excess = expm1f(fminf(sighting->odd, 5)) * sighting->odd_count;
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
            if (learner->players[i].spikes >= HWPICK__LEAST_SPIKES ||
                &learner->players[i] == player)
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
    if ((sighting->samples >= SETTLED_SAMPLES && fabsf(change) > K(COMMON, 0.4) &&
         cell->time_ns * K(BUSY, 8) > learner->time_ns) ||
        (sighting->variant != cell->holder && !was_lone && change < -0.5f))
        hwpick__stir_up(learner, sighting->variant, change, sighting->variant == cell->holder,
                        false);
    move_mean(learner, cell, sighting, (struct hwpick__belief){mean + change, cell->noise},
              !was_lone);
    sighting->odd_count = 0;
    cell->is_stale = true;
    announce(learner, sighting->variant);
}

static void take_sample(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        struct hwpick__sighting *sighting, float time)
{
    struct hwpick__belief now = hwpick__sighting_now(learner, cell, sighting);
    float departure = time - now.mean, deviation = sqrtf(now.variance + cell->noise);
    struct hwpick__player *player = &learner->players[sighting->variant];
    player->flap *= 1 - 1 / K(FLAPT, 4000);
    deviation = fmaxf(deviation, K(FLAPZ, 0.7) * player->flap);
    /* A lone sample may have been a stall, which a faster one only puts right. */
    if ((sighting->samples > 1 || departure > 0 || sighting->variant != cell->holder) &&
        sounds_alarm(learner, cell, sighting->variant, departure,
                     fmaxf(K(FLAPZ, 0.7) * player->flap,
                           sqrtf(sighting->variance + cell->noise +
                                 K(ALSTIR, 0.1) * (now.variance - sighting->variance))))) {
        now = hwpick__sighting_now(learner, cell, sighting);
        departure = time - now.mean;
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
        float moved = learner->dims->dims[dim].kind == HWPICK_DIM_CATEGORY
                          ? 0
                          : share * (spot->place[dim] - place[dim]);
        place[dim] += moved;
        if (fabsf(moved) > 0)
            hwpick__cell_call(learner, cell)[dim] =
                hwpick__value_at_place(learner, dim, place[dim] + 1e-3f);
    }
    for (size_t i = 0; i < cell->sighting_count; i++)
        cell->sightings[i].mean += rise;
    cell->level += rise;
}

void hwpick__note_reach(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                        unsigned variant, float level, float gap)
{
    struct hwpick__player *player = &learner->players[variant];
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        float place = hwpick__cell_place(learner, cell)[dim];
        player->above_ns =
            place > player->extent[dim] && learner->dim_count == 1 ? 0 : player->above_ns;
        player->extent[dim] = player->comparisons ? fmaxf(player->extent[dim], place) : place;
    }
    player->worst_gap = player->comparisons ? fmaxf(player->worst_gap, gap) : gap;
    struct hwpick__reach_mark mark = {level, gap};
    if (!player->comparisons++)
        player->top = player->lower = player->spare = mark;
    float rise = level - player->top.level;
    if (rise > 0) {
        player->top = mark;
        player->above_ns = 0;
    } else if (rise > -0.3f) {
        player->top.gap = gap;
    }
    /* The lower mark trails the top by SLOPE_BASE or more, if it can. */
    if (player->top.level - player->spare.level >= SLOPE_BASE) {
        player->lower = player->spare.level > player->lower.level ? player->spare : player->lower;
        player->spare = player->top;
    }
    float wanted = player->top.level - SLOPE_BASE;
    if (player->lower.level > wanted ? level < player->lower.level
                                     : level > player->lower.level && level <= wanted)
        player->lower = mark;
}

static void note_overrun(struct hwpick__player *player, float level, float gap, float expected,
                         float doubt)
{
    float overrun = fmaxf(0, expf(fminf(gap, 8)) - expf(fmaxf(expected + 2 * doubt, 0)));
    float weight = expf(level * K(OVW, 0.5));
    player->overrun_ns += overrun * weight;
    player->doubted_ns += (doubt * doubt + 0.02f) * weight;
    player->worst_overrun = fmaxf(player->worst_overrun, overrun);
}

static void note_comparison(struct hwpick__learner *learner, struct hwpick__cell *cell,
                            const struct hwpick__sighting *sighting, bool is_first)
{
    struct hwpick__player *player = &learner->players[sighting->variant];
    float best = INFINITY;
    for (size_t i = 0; i < cell->sighting_count; i++)
        if (&cell->sightings[i] != sighting)
            best = fminf(best, hwpick__sighting_now(learner, cell, &cell->sightings[i]).mean);
    float gap = sighting->mean - best,
          level = fminf(fminf(best, sighting->mean), hwpick__cell_size(cell));
    const struct hwpick__rival *rival = hwpick__rival_of(learner, cell, sighting->variant);
    if (is_first && !player->comparisons)
        learner->usual_gap += (fminf(fabsf(gap), 3) - learner->usual_gap) / 8;
    if (is_first && rival && player->comparisons) {
        note_overrun(player, best, gap, rival->gap, rival->doubt);
        if (cell->sighting_count == 2 && sighting->variant != cell->holder)
            note_overrun(&learner->players[cell->holder], sighting->mean, -gap, -rival->gap,
                         rival->doubt);
        /* All that spoke against it was a calibration, an earlier run or a first call. */
        if (player->timed_calls <= 2 && level < player->top.level + 0.7f && gap < 0.5f &&
            rival->gap > gap + 0.7f)
            hwpick__stir_up(learner, sighting->variant, gap - rival->gap, false, false);
        else if (sighting->variant != cell->holder)
            sounds_alarm(learner, cell, sighting->variant, gap - rival->gap,
                         rival->doubt + sqrtf(cell->noise));
    }
    for (size_t i = 0; is_first && i < cell->sighting_count; i++)
        if (&cell->sightings[i] != sighting && cell->sighting_count == 2)
            hwpick__note_reach(learner, cell, cell->sightings[i].variant, level, -gap);
    hwpick__note_reach(learner, cell, sighting->variant, level, gap);
    if (sighting->samples <= 2)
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
    player->owed -= player->owed > 0;
    player->deposed *= K(DEPT, 0.99);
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
    /* It is soon as good as a plane can be. */
    if (learner->cell_count < 256 || learner->looks % 8 == 0)
        hwpick__plane_add(learner, hwpick__cell_place(learner, cell), time);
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
    float rise = cell->is_wide
                     ? hwpick__plane_rise(learner, hwpick__cell_place(learner, cell), spot.place)
                     : 0;
    float time = (float)log(time_ns) - rise;
    if (!cell->sighting_count)
        open_new_cell(learner, cell, errand, time);
    struct hwpick__player *player = &learner->players[errand->variant];
    /* Its first call paid a set-up, and told nothing of the others. */
    if (hwpick__is_on_probation(player) && time_ns < player->first_ns / 3) {
        hwpick__stir_up(learner, errand->variant, 0, false, false);
        player->stir += 16;
        player->comparisons = 0;
        player->overrun_ns = player->worst_overrun = 0;
    }
    player->first_ns = player->timed_calls++ ? 0 : (float)time_ns;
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
    sighting->timed_ns = (float)cell->time_ns;
    /* A stall is not the trial's doing. */
    if (errand->is_trial)
        settle_stake(learner, errand,
                     fmin(sighting->odd_count ? fmin(time_ns, exp(sighting->mean + rise)) : time_ns,
                          DEAREST_TRIAL * usual_ns) -
                         usual_ns);
    if (errand->variant == cell->holder)
        cell->level = hwpick__sighting_now(learner, cell, sighting).mean;
    if (cell->sighting_count > 1 && (is_first || errand->is_trial))
        note_comparison(learner, cell, sighting, is_first);
    usual_ns = fmin(exp(cell->level + rise), LEAP * learner->dearest_ns);
    learner->dearest_ns = fmax(learner->dearest_ns, usual_ns);
    hwpick__account(learner, cell, errand, usual_ns);
    /* At each doubling of its samples, and so ever more rarely. */
    cell->is_stale |= !(sighting->samples & (sighting->samples - 1)) && sighting->samples > 2;
    cell->is_stale |=
        errand->variant == cell->holder && fabsf(cell->drift - cell->drift_weighed) > 0.1f;
    if (cell->is_stale && cell->looks > 1)
        hwpick__cell_weigh(learner, cell,
                           (sighting->samples <= 2 || !cell->is_informed) &&
                               hwpick__may_weigh(learner, cell));
}
