/* A cell's own timings and its neighbours', joined: which variant should hold it, and what a trial
 * of each other would be worth. */
#include "learn/parts.h"
#include "stats/random.h"

#include <string.h>

/* A change in the holder's time up to about this is taken to be the machine's, and so everyone's.
 */
#define COMMON_DRIFT 0.25f
/* Doubt beyond this would only price in losses that the risk's limit already prevents. */
#define MOST_DOUBT K(MDOUBT, 0.63)
#define ADVICE_TOLERANCE 0.4f

struct hwpick__belief hwpick__sighting_now(const struct hwpick__learner *learner,
                                           const struct hwpick__cell *cell,
                                           const struct hwpick__sighting *sighting)
{
    float drift = cell->drift - sighting->drift_at, scaled = drift / COMMON_DRIFT;
    return (struct hwpick__belief){sighting->mean + drift / (1 + scaled * scaled),
                                   sighting->variance + K(DRIFTV, 0.3) * drift * drift +
                                       learner->players[sighting->variant].stir -
                                       sighting->stir_at};
}

/* One variant in the cell. */
struct verdict_here {
    float time;
    float variance; /* Apart from the level's. */
    float own;      /* The share of `time` that is from its own samples. */
    float fluke;    /* The chance that its only sample was a stall or a set-up. */
    float hope;     /* Its time, if so. */
};

struct scales {
    struct hwpick__learner *learner;
    struct hwpick__cell *cell;
    struct hwpick__hearsay hearsay[HWPICK_MAX_VARIANTS];
    struct verdict_here verdicts[HWPICK_MAX_VARIANTS];
    double dared_ns; /* What a route may lose at worst on a call. */
    float advised;
    float level, level_variance; /* The time of a variant whose gap is 0. */
};

static void find_level(struct scales *scales)
{
    const struct hwpick__cell *cell = scales->cell;
    float sum = 0, weight = 0;
    for (size_t i = 0; i < cell->sighting_count; i++) {
        struct hwpick__belief own =
            hwpick__sighting_now(scales->learner, cell, &cell->sightings[i]);
        const struct hwpick__hearsay *hearsay = &scales->hearsay[cell->sightings[i].variant];
        sum += (own.mean - hearsay->gap) / (own.variance + hearsay->variance);
        weight += 1 / (own.variance + hearsay->variance);
    }
    scales->level = sum / weight;
    scales->level_variance = 1 / weight;
}

/* Gaps have heavy tails: where a cell's own samples contradict its neighbours, those give way. */
static void heed_own_samples(struct scales *scales)
{
    float most = 0;
    const struct hwpick__cell *cell = scales->cell;
    for (size_t i = 0; i < cell->sighting_count; i++) {
        struct hwpick__belief own =
            hwpick__sighting_now(scales->learner, cell, &cell->sightings[i]);
        struct hwpick__hearsay *hearsay = &scales->hearsay[cell->sightings[i].variant];
        float apart = own.mean - hearsay->gap - scales->level;
        float surplus = apart * apart / 2 - 2 * own.variance - hearsay->variance;
        hearsay->variance += fmaxf(surplus, 0);
        most = fmaxf(most, surplus);
    }
    for (size_t i = 0; i < scales->learner->variant_count; i++)
        if (!hwpick__bit(hwpick__cell_sighted(scales->learner, cell), i))
            scales->hearsay[i].variance += K(ODDCELL, 0) * most;
}

static void join_evidence(struct scales *scales)
{
    const struct hwpick__learner *learner = scales->learner;
    const struct hwpick__cell *cell = scales->cell;
    if (cell->sighting_count) {
        find_level(scales);
        heed_own_samples(scales);
        find_level(scales);
    }
    for (size_t i = 0; i < learner->variant_count; i++) {
        float beyond = hwpick__bit(hwpick__cell_open(cell), i)
                           ? hwpick__beyond(learner, cell, (unsigned)i)
                           : 0;
        const struct hwpick__hearsay *hearsay = &scales->hearsay[i];
        scales->verdicts[i] = (struct verdict_here){
            .time = scales->level + hearsay->gap + learner->players[i].surcharge,
            .variance = hearsay->variance *
                            (1 + K(GAPVAR, 0) *
                                     fmaxf(0, hearsay->gap - scales->hearsay[cell->holder].gap)) +
                        (hearsay->is_known ? K(BEYOND, 0) * beyond * beyond : 0)};
    }
    for (size_t i = 0; i < cell->sighting_count; i++) {
        const struct hwpick__sighting *sighting = &cell->sightings[i];
        struct hwpick__belief own = hwpick__sighting_now(learner, cell, sighting);
        const struct hwpick__hearsay *hearsay = &scales->hearsay[sighting->variant];
        struct verdict_here *verdict = &scales->verdicts[sighting->variant];
        verdict->hope = verdict->time;
        verdict->own = hearsay->variance / (hearsay->variance + own.variance);
        verdict->time += verdict->own * (own.mean - scales->level - hearsay->gap);
        verdict->variance = verdict->own * own.variance;
        if (sighting->samples == 1 && !sighting->is_advice)
            verdict->fluke =
                learner->players[sighting->variant].timed_calls == 1 ? 0.3f : K(FLUKE, 0.04);
        if (!hearsay->is_known)
            verdict->hope = -INFINITY;
    }
}

static float normal_below(float z)
{
    return 0.5f * erfcf(-z * 0.70710678f);
}

/* What a variant is expected to save where it turns out faster, as a share of the holder's time. */
static float expected_gain(float gap, float doubt)
{
    return fmaxf(0, normal_below(-gap / doubt) -
                        expf(gap + doubt * doubt / 2) * normal_below(-gap / doubt - doubt));
}

/* One that has once been far slower than its neighbours foretold may be so on any call, and the
 * more so the larger that is. */
static float surprise_tail(const struct scales *scales, unsigned variant, float doubt)
{
    const struct hwpick__learner *learner = scales->learner;
    float dearness = expf(hwpick__cell_size(scales->cell)) / (float)hwpick__mean_call_ns(learner);
    float worst = fminf(learner->players[variant].worst_overrun, K(WCAP, 300));
    return K(WL, 0.05) * worst * fminf(dearness / K(WDEAR, 4), K(WMOST, 3)) *
           (1 - (variant == scales->cell->unlearnt) * (1 - hwpick__distrust(learner))) *
           fminf(1, K(WD, 10) * doubt);
}

static struct hwpick__rival compare_with(const struct scales *scales, unsigned holder,
                                         unsigned variant)
{
    const struct verdict_here *held = &scales->verdicts[holder], *own = &scales->verdicts[variant];
    struct hwpick__rival rival = {.gap = own->time - held->time,
                                  .due_ns = INFINITY,
                                  .variant = (uint8_t)variant,
                                  .is_sighted = own->own > 0};
    float apart = own->own - held->own;
    rival.doubt = sqrtf(own->variance + held->variance + apart * apart * scales->level_variance);
    const struct hwpick__hearsay *hearsay = &scales->hearsay[variant];
    if (!rival.is_sighted && !hearsay->is_known)
        rival.gap = fmaxf(rival.gap * (K(UGAP, 2.1) > 0), K(UNKNOWN, 0.2) * !(K(UGAP, 2.1) > 0));
    /* A rule is not refuted by how its variant fares where the rule would not have sent it. */
    if (!rival.is_sighted && variant == scales->cell->unlearnt && rival.gap > 0) {
        float distrust = hwpick__distrust(scales->learner);
        float kept = expf(-fabsf(hwpick__cell_size(scales->cell) - hearsay->level) *
                          (1 - K(FADED, 0.9) * distrust) * K(FADE, 1));
        rival.gap = log1pf(expm1f(fminf(rival.gap, 20)) * kept) *
                    (hearsay->refuted + (1 - hearsay->refuted) * K(REF, 1) * distrust * distrust);
    }
    rival.gap = hwpick__clampf(rival.gap, -30, 30);
    rival.doubt =
        variant == holder
            ? 0
            : hwpick__clampf(rival.doubt, 1e-3f, rival.is_sighted ? K(SDOUBT, 1.2) : MOST_DOUBT);
    if (!rival.is_sighted)
        rival.tail =
            log1pf(surprise_tail(scales, variant, rival.doubt) * expf(-fmaxf(rival.gap, 0)));
    if (!(held->own > 0))
        rival.tail -=
            log1pf(surprise_tail(scales, holder, rival.doubt) * expf(fminf(rival.gap, 0)));
    return rival;
}

static struct hwpick__rival rival_here(const struct scales *scales, unsigned holder,
                                       unsigned variant)
{
    const struct hwpick__learner *learner = scales->learner;
    struct hwpick__rival rival = compare_with(scales, holder, variant);
    rival.is_risky = !rival.is_sighted && variant != scales->cell->unlearnt &&
                     hwpick__rival_risk_ns(learner, scales->cell, &rival) > scales->dared_ns;
    return rival;
}

static float least_gap(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return K(MARGIN, 0.01) + (float)learner->terms.clock_ns / 8 * expf(-cell->level);
}

float hwpick__rival_handicap(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                             const struct hwpick__rival *rival)
{
    if (rival->variant == cell->holder)
        return 0;
    float tails = K(TAILS, 1) * rival->tail;
    /* The author's choice needs no proof. */
    if (rival->variant == cell->unlearnt)
        return rival->gap + tails +
               (rival->is_sighted
                    ? 0
                    : (K(SUREB, 1.5) * hwpick__distrust(learner) - K(SUREC, 1)) * rival->doubt);
    return rival->gap + tails +
           K(SURE, 0.46) *
               (1 - K(SURED, 0.62) * hwpick__distrust(learner) * !cell->sighting_count) *
               rival->doubt +
           least_gap(learner, cell);
}

static unsigned choose_holder(const struct scales *scales)
{
    const struct hwpick__learner *learner = scales->learner;
    const struct hwpick__cell *cell = scales->cell;
    unsigned best = cell->holder;
    float least = 0;
    struct hwpick__rival *own = hwpick__cell_rivals(learner, cell);
    *own = rival_here(scales, cell->holder, cell->holder);
    if (own->is_risky && cell->unlearnt != HWPICK__NOBODY &&
        hwpick__distrust(learner) < K(RISKD, 0.8))
        return cell->unlearnt;
    for (unsigned i = 0; i < learner->variant_count; i++) {
        if (!hwpick__bit(hwpick__cell_open(cell), i))
            continue;
        struct hwpick__rival rival = rival_here(scales, cell->holder, i);
        float handicap = hwpick__rival_handicap(learner, cell, &rival);
        if (handicap < least && !rival.is_risky) {
            best = i;
            least = handicap;
        }
    }
    return best;
}

/* Its spikes count against the holder only once a rival has run often enough to have shown some. */
static float untested_spikes(const struct hwpick__player *holder,
                             const struct hwpick__player *rival)
{
    if (holder->spikes < HWPICK__LEAST_SPIKES ||
        rival->steady * holder->spikes > 8 * holder->steady)
        return 0;
    return (holder->spike_sum - holder->spike_most) / holder->steady;
}

static void price_trial(const struct scales *scales, struct hwpick__rival *rival)
{
    const struct hwpick__learner *learner = scales->learner;
    const struct hwpick__cell *cell = scales->cell;
    const struct verdict_here *own = &scales->verdicts[rival->variant];
    float margin = least_gap(learner, cell), doubt = rival->doubt;
    float gain = expected_gain(rival->gap + margin, doubt);
    rival->loss = expf(rival->gap + doubt * doubt / 2) - 1 + expected_gain(rival->gap, doubt);
    /* A sample settles only so much of the doubt. */
    gain *= doubt * doubt / (doubt * doubt + cell->noise);
    const struct hwpick__player *player = &learner->players[rival->variant];
    const struct hwpick__sighting *sighting = hwpick__sighting_find(cell, rival->variant);
    if (!sighting || sighting->is_advice) {
        /* Gaps have heavy tails, both ways. */
        gain += fminf(K(TAIL, 0), doubt * K(TAILD, 0.16)) *
                expected_gain(rival->gap * K(TAILG, 0.71), 1);
        float wild = 0, opw = 0;
        for (size_t i = 0; i < cell->sighting_count; i++) {
            unsigned v = cell->sightings[i].variant;
            float g = scales->verdicts[v].time - scales->verdicts[cell->holder].time;
            wild = fmaxf(wild,
                         g - fmaxf(0, scales->hearsay[v].gap - scales->hearsay[cell->holder].gap));
        }
        for (size_t i = 0; i < learner->variant_count; i++)
            opw = fmaxf(opw, learner->players[i].worst_overrun);
        float dear =
            fminf(expf(hwpick__cell_size(cell)) / (float)hwpick__mean_call_ns(learner) / 4, 1) *
            fminf(1, 3 * doubt) * expf(-cell->excess);
        rival->loss += K(INCELL, 0.3) * expm1f(fminf(wild, 7)) +
                       dear * (K(WPRIOR, 0) + K(WOP, 0) * fminf(opw, 300));
        rival->loss += hwpick__overrun(player, doubt) +
                       K(WLT, 1.2) * surprise_tail(scales, rival->variant, doubt);
        /* A holder that is far slower than in the cells around may have met its worst case. */
        float squared = cell->anomaly > 0 ? cell->anomaly * cell->anomaly : 0;
        float chance =
            K(ANOM, 0.42) * squared / (squared + K(ANOMZ, 4.5) * learner->anomaly_variance + 0.1f);
        gain += chance * chance * 2 * fmaxf(0, 1 - expf(rival->gap - cell->anomaly));
    }
    /* A variant that seldom runs finds the caches cold. */
    if (sighting && sighting->samples < 4)
        gain += K(COLD, 0.15) / (float)sighting->samples * expected_gain(rival->gap - 0.15f, 0.15f);
    if (own->fluke > 0)
        gain +=
            own->fluke *
            expected_gain(isfinite(own->hope) ? own->hope - scales->verdicts[cell->holder].time : 0,
                          isfinite(own->hope) ? K(HOPE, 0.3) : 1);
    float spikes =
        untested_spikes(&learner->players[cell->holder], &learner->players[rival->variant]);
    gain += 0.1f * fmaxf(0, 1 - expf(rival->gap) / (1 + spikes)) * (spikes > 0.1f);
    rival->gain = gain;
    float near_ns = K(CUR, 0) * (float)hwpick__mean_call_ns(learner) * doubt * doubt * !sighting *
                    fminf(1, K(CURG, 9.9) * gain);
    if (!player->comparisons)
        near_ns = (float)player->open_ns * gain;
    if (!sighting)
        rival->loss *= expf(-cell->excess * K(EXLOSS, 0.5));
    float cost_ns = (rival->loss * K(LOSSM, 1) + K(FRICTION, 0.01)) * expf(cell->level) +
                    player->setup_ns + K(FRICN, 1500);
    if (hwpick__is_on_probation(player)) {
        rival->loss = fmaxf(player->first_ns * expf(-cell->level), 1);
        cost_ns = player->first_ns + expf(cell->level);
        near_ns = K(PROB, 0.02) * (float)player->open_ns;
    }
    rival->due_ns = (cost_ns / K(FUTURE, 1.2) - near_ns) / fmaxf(gain, 1e-9f);
    /* Times drift, so what a repeat finds is good only for about as long as the last was. */
    if (sighting && sighting->samples >= K(REPEAT, 3))
        rival->due_ns += sighting->timed_ns;
}

/* Lower is kept first: what the routes need, and then what is soonest worth a trial. */
static float urgency_of(const struct scales *scales, const struct hwpick__rival *rival,
                        unsigned place_by_gap, unsigned lucky)
{
    const struct hwpick__cell *cell = scales->cell;
    if (rival->variant == cell->unlearnt || rival->variant == cell->ruled ||
        rival->variant == lucky || place_by_gap < 4)
        return -INFINITY;
    return rival->due_ns;
}

static int compare_by_gap(const void *left, const void *right)
{
    const struct hwpick__rival *a = left, *b = right;
    float x = a->gap + a->doubt, y = b->gap + b->doubt;
    return x < y ? -1 : x > y ? 1 : a->variant - b->variant;
}

static void list_rivals(struct scales *scales)
{
    struct hwpick__learner *learner = scales->learner;
    struct hwpick__cell *cell = scales->cell;
    struct hwpick__rival all[HWPICK_MAX_VARIANTS], *kept = hwpick__cell_rivals(learner, cell);
    size_t count = 0;
    for (unsigned i = 0; i < learner->variant_count; i++) {
        if (i == cell->holder || !hwpick__bit(hwpick__cell_open(cell), i))
            continue;
        all[count] = rival_here(scales, cell->holder, i);
        price_trial(scales, &all[count++]);
    }
    learner->work_ns -= (double)(250 * count + 20 * learner->variant_count + 500);
    kept[0] = compare_with(scales, cell->holder, cell->holder);
    kept[0].gap = 0;
    cell->rival_count = 1;
    if (count < learner->most_rivals) {
        memcpy(kept + 1, all, count * sizeof *all);
        cell->rival_count += (uint8_t)count;
        return;
    }
    /* One place goes by lot, so that each variant is looked at again some day. */
    unsigned lucky = all[hwpick__random(&learner->random) % count].variant;
    qsort(all, count, sizeof *all, compare_by_gap);
    float urgencies[HWPICK_MAX_VARIANTS];
    for (unsigned i = 0; i < count; i++)
        urgencies[i] = urgency_of(scales, &all[i], i, lucky);
    while (cell->rival_count < learner->most_rivals) {
        size_t best = count;
        for (size_t i = 0; i < count; i++)
            if (!isnan(urgencies[i]) && (best == count || urgencies[i] < urgencies[best]))
                best = i;
        kept[cell->rival_count++] = all[best];
        urgencies[best] = NAN;
    }
}

static void recall_hearsay(struct scales *scales)
{
    const struct hwpick__learner *learner = scales->learner;
    const struct hwpick__cell *cell = scales->cell;
    for (unsigned i = 0; i < learner->variant_count; i++) {
        const struct hwpick__rival *rival =
            cell->is_informed ? hwpick__rival_of(learner, cell, i) : NULL;
        const struct hwpick__player *player = &learner->players[i];
        bool is_sighted = hwpick__bit(hwpick__cell_sighted(learner, cell), i);
        scales->hearsay[i] = (struct hwpick__hearsay){
            .gap = rival        ? rival->gap
                   : is_sighted ? 0
                                : fmaxf(player->top.gap, 0),
            .variance = i == cell->holder && !is_sighted            ? 0.1f
                        : rival && i != cell->holder && !is_sighted ? rival->doubt * rival->doubt
                        : i == cell->holder && cell->sighting_count == 1 ? 1e-3f
                                                                         : 1,
            .level = hwpick__cell_size(cell),
            .tail = rival ? rival->tail : 0,
            .refuted = rival != NULL,
            .is_known = rival || player->comparisons};
    }
    scales->level = cell->level;
    scales->advised = NAN;
    scales->level_variance = 0;
}

static void ask_neighbours(struct scales *scales)
{
    struct hwpick__learner *learner = scales->learner;
    struct hwpick__cell *cell = scales->cell;
    struct hwpick__surroundings around = hwpick__neighbours_ask(learner, cell, scales->hearsay);
    float level = around.level;
    scales->advised = around.advised;
    cell->level = cell->sighting_count ? cell->level : level;
    cell->anomaly = cell->sighting_count ? cell->level - level : 0;
    for (size_t i = 0; i < learner->variant_count; i++)
        if (!scales->hearsay[i].is_known)
            scales->hearsay[i].variance = 1;
    float best = INFINITY;
    for (size_t i = 0; i < learner->variant_count; i++)
        if (scales->hearsay[i].is_known && hwpick__bit(hwpick__cell_open(cell), i))
            best = fminf(best, scales->hearsay[i].gap);
    for (size_t i = 0; best < INFINITY && i < learner->variant_count; i++)
        if (!scales->hearsay[i].is_known)
            scales->hearsay[i].gap =
                best + K(UGAP, 2.1) * learner->usual_gap * hwpick__distrust(learner);
    scales->level = cell->level - scales->hearsay[cell->holder].gap;
    scales->level_variance = 0;
    float least = 0;
    for (size_t i = 0; scales->hearsay[cell->holder].is_known && cell->sighting_count &&
                       i < learner->variant_count;
         i++)
        if (scales->hearsay[i].is_known && hwpick__bit(hwpick__cell_open(cell), i) &&
            !hwpick__sighting_find(cell, (unsigned)i))
            least = fminf(least, scales->hearsay[i].gap - scales->hearsay[cell->holder].gap);
    /* An anomaly is the holder's alone as far as others are known to be faster, or it is vast. */
    cell->excess = fmaxf(
        0, fmaxf(fminf(-least, cell->anomaly),
                 cell->anomaly - K(SIZEZ, 3) * sqrtf(learner->anomaly_variance) - K(SIZE0, 0.5)));
    cell->anomaly = fmaxf(0, cell->anomaly + least);
}

static void fill_scales(struct scales *scales, struct hwpick__learner *learner,
                        struct hwpick__cell *cell, bool asks)
{
    scales->learner = learner;
    scales->cell = cell;
    scales->dared_ns = hwpick__overdraft_ns(learner) + K(DARE, 0) * learner->saved_ns;
    if (asks)
        ask_neighbours(scales);
    else
        recall_hearsay(scales);
    join_evidence(scales);
}

bool hwpick__learner_estimate(struct hwpick__learner *learner, const uint64_t *call,
                              const struct hwpick__offer *offer, double *times_ns, bool *tied)
{
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, call, offer);
    union hwpick__loose_cell room;
    struct hwpick__cell *cell = hwpick__cell_imagine(learner, &spot, offer, &room);
    const struct hwpick__cell *own = hwpick__cell_find(learner, &spot);
    float rise = 0;
    if (own && own->sighting_count) {
        cell->sightings = own->sightings;
        cell->sighting_count = own->sighting_count;
        cell->level = own->level;
        cell->drift = own->drift;
        cell->excess = own->excess;
        rise = hwpick__plane_rise(learner, hwpick__cell_place(learner, own), spot.place);
    }
    struct scales scales;
    double work_ns = learner->work_ns;
    learner->has_lacked_memory = false;
    fill_scales(&scales, learner, cell, true);
    learner->work_ns = work_ns;
    for (unsigned i = 0; i < learner->variant_count; i++) {
        struct hwpick__rival rival = compare_with(&scales, offer->pick, i);
        bool is_known =
            hwpick__bit(offer->open, i) && (rival.is_sighted || scales.hearsay[i].is_known);
        times_ns[i] = is_known ? exp(scales.verdicts[i].time + rise) : -1;
        tied[i] = fabsf(rival.gap) < fmaxf(least_gap(learner, cell), fminf(rival.doubt, 0.04f));
    }
    return !learner->has_lacked_memory;
}

/* A calibration that is wrong about the holder's time was of other data, or another day. */
static void check_advice(const struct scales *scales)
{
    const struct hwpick__cell *cell = scales->cell;
    const struct hwpick__sighting *own = hwpick__sighting_find(cell, cell->holder);
    struct hwpick__player *player = &scales->learner->players[cell->holder];
    float apart = own && !own->is_advice ? own->mean - scales->advised : NAN;
    if (isnan(apart) || player->advice_doubts == INT8_MAX)
        return;
    int side = (apart > ADVICE_TOLERANCE) - (apart < -ADVICE_TOLERANCE);
    player->advice_doubts =
        (int8_t)(side * player->advice_doubts > 0 ? player->advice_doubts + side : side);
    if (abs(player->advice_doubts) < 3)
        return;
    player->advice_doubts = INT8_MAX;
    hwpick__advice_correct(scales->learner, cell->holder, apart);
}

void hwpick__cell_weigh(struct hwpick__learner *learner, struct hwpick__cell *cell, bool asks)
{
    struct scales scales;
    double work_ns = learner->work_ns;
    bool is_compared = asks && cell->fresh_pair != HWPICK__NOBODY;
    fill_scales(&scales, learner, cell, asks);
    check_advice(&scales);
    if (asks && cell->sighting_count && !cell->is_informed)
        learner->anomaly_variance +=
            (fminf(cell->anomaly * cell->anomaly, 4 * learner->anomaly_variance + 0.01f) -
             learner->anomaly_variance) /
            16;
    unsigned holder = choose_holder(&scales);
    float gain = scales.verdicts[cell->holder].time - scales.verdicts[holder].time;
    if (cell->sighting_count > 1 && gain > 0.05f)
        learner->zeal = fminf(fmaxf(1, learner->zeal),
                              learner->zeal + fminf(gain, 1) * K(ZEAL, 8) *
                                                  (float)(cell->time_ns / (learner->time_ns + 1)));
    learner->routes_lag |= holder != cell->holder;
    cell->holder = (uint16_t)holder;
    cell->excess = fmaxf(0, cell->excess - fmaxf(gain, 0));
    cell->anomaly =
        fmaxf(0, cell->anomaly - (hwpick__sighting_find(cell, holder) ? fmaxf(gain, 0) : 0));
    cell->level = scales.verdicts[holder].time - learner->players[holder].surcharge;
    learner->players[holder].has_led |= cell->sighting_count > 1;
    list_rivals(&scales);
    float best = INFINITY;
    for (size_t i = 0; i < cell->sighting_count; i++)
        best = fminf(best, scales.verdicts[cell->sightings[i].variant].time);
    for (size_t i = 0; i < cell->sighting_count; i++)
        cell->sightings[i].excess =
            expm1f(fminf(scales.verdicts[cell->sightings[i].variant].time - best, 7));
    const struct hwpick__rival *unlearnt = hwpick__rival_of(learner, cell, cell->unlearnt);
    if (is_compared && unlearnt && unlearnt->is_sighted)
        hwpick__note_saving(learner, unlearnt->gap - 2 * unlearnt->doubt);
    cell->is_stale = false;
    cell->drift_weighed = cell->drift;
    if (asks) {
        cell->is_informed = true;
        cell->weighed_at = learner->news;
        cell->weighed_ns = (float)cell->time_ns;
        learner->weighing_ns = work_ns - learner->work_ns;
    }
    /* What a cell has paid for itself leaves no debt. */
    learner->work_ns = fmax(learner->work_ns, fmin(work_ns, -learner->weighing_ns));
}

bool hwpick__has_paid(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return K(OWNW, 0.003) * (cell->time_ns - cell->weighed_ns + expf(cell->level)) >
           learner->weighing_ns;
}

bool hwpick__may_weigh(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return learner->work_ns > 0 || hwpick__has_paid(learner, cell);
}
