/* What to do with a call that is looked at: which variant runs, and whether it is timed. */
#include "learn/parts.h"
#include "stats/random.h"

#include <string.h>

/* Shares of the operation's time: for looking at calls, and for the rest of learning. */
#define LOOKING_SHARE K(LOOK, 0.003)
#define WORKING_SHARE 0.004
#define GROWING_SHARE 0.0015
/* How much slower than the holder a variant that has never run is feared to be. */
#define FEARED_SLOWDOWN 1000

enum { FIRST_SAMPLES = 3, MONITOR_PERIOD = 16, LOOKS_A_DOUBLING = 96, FADING_LOOKS = 1024 };

/* Learning takes more time while it is finding things. */
static double eagerness(const struct hwpick__learner *learner)
{
    return 1 + K(EAGER, 4) * learner->zeal;
}

void hwpick__learner_odds(const struct hwpick__learner *learner, struct hwpick__odds *out)
{
    double look_ns = 600 + 3 * learner->terms.clock_ns + 20.0 * (double)learner->dim_count +
                     5.0 * (double)learner->variant_count;
    double mean_ns = learner->mean_calls > 0 ? learner->mean_ns / learner->mean_calls : 0;
    double period = look_ns / (LOOKING_SHARE * eagerness(learner)) / fmax(mean_ns, 1);
    /* The first few hundred looks cost little in all, and find the worst of the rules' mistakes. */
    if (learner->looks < 20 * LOOKS_A_DOUBLING)
        period = fmin(period, exp2((double)learner->looks / LOOKS_A_DOUBLING));
    out->period = fmax(period / K(GLANCES, 12), 1);
    double chance = out->period / period;
    out->least =
        chance >= 1 || !(mean_ns > 0) ? 1 : (float)fmax(chance * K(EVEN, 0.25), 2 * chance - 1);
    out->period = out->least < 1 ? out->period : fmax(period, 1);
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        bool is_size = learner->dims->dims[dim].kind == HWPICK_DIM_SIZE;
        out->slopes[dim] = is_size ? (float)(learner->plane[dim] / log(2)) : 0;
    }
    out->origin = (float)(log2(chance * (1 - K(EVEN, 0.25))) +
                          (learner->usual_level - log(fmax(mean_ns, 1))) / log(2));
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        out->origin -= out->slopes[dim] * learner->usual_place[dim];
}

static double share_of(const struct hwpick__learner *learner)
{
    return learner->terms.trial_share / learner->terms.nesting;
}

double hwpick__overdraft_ns(const struct hwpick__learner *learner)
{
    double distrust = hwpick__distrust(learner);
    return fmax(learner->credit_ns, 0) + (K(OVER, 0.5) + K(OVERD, 27) * distrust * distrust) *
                                             share_of(learner) * learner->time_ns;
}

/* The level alone would not do, since the holder's may be mostly overhead. */
float hwpick__beyond(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                     unsigned variant)
{
    const struct hwpick__player *player = &learner->players[variant];
    const float *place = hwpick__cell_place(learner, cell);
    float rise = fmaxf(0, hwpick__cell_size(cell) - player->top.level), octaves = 0, count = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        bool counts = learner->dims->dims[dim].kind == HWPICK_DIM_SIZE;
        octaves += counts ? fmaxf(0, place[dim] - player->extent[dim]) : 0;
        count += counts;
    }
    /* Of many sizes, most are not factors of the work. */
    return fmaxf(rise, 2 * 0.693f * octaves / fmaxf(1, count - 1) - rise);
}

double hwpick__rival_risk_ns(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                             const struct hwpick__rival *rival)
{
    const struct hwpick__player *player = &learner->players[rival->variant];
    double cost_ns = exp(cell->level);
    if (rival->is_sighted && !hwpick__is_on_probation(player))
        return cost_ns * expm1(rival->gap + fminf(rival->doubt, 0.5f)) + player->setup_ns;
    /* If the calls are all alike, the first trial is a bet that no waiting makes smaller. */
    if (!player->comparisons || hwpick__is_on_probation(player))
        return K(BET, 3) * cost_ns + player->setup_ns + player->first_ns +
               FEARED_SLOWDOWN * fmax(0, cost_ns - K(CHEAP, 2) * exp(player->cheap));
    /* Past the dearest call that it has run, it may be quadratic where the holder is linear. */
    double beyond = hwpick__beyond(learner, cell, rival->variant);
    double gap = beyond > 0 ? fmax(rival->gap, player->top.gap) : rival->gap;
    double step = fmin(beyond, K(STEP, 1.5));
    beyond = fmin(beyond - step, log(FEARED_SLOWDOWN)) +
             step * hwpick__clampf(hwpick__top_slope(player) +
                                       K(SLOPEU, 0.7) /
                                           fmaxf(player->top.level - player->lower.level, 0.1f),
                                   K(SLOPEMIN, 0.2), 1);
    return cost_ns * (expm1(gap - fmax(0, cell->excess + fmin(gap, 0)) * K(EXRISK, 1) +
                            K(RISKZ, 1.7) * rival->doubt + K(QUAD, 1) * beyond) +
                      expf(-cell->excess) * K(WORST, 0) * player->worst_overrun *
                          fminf(1, 3 * rival->doubt)) +
           player->setup_ns;
}

const struct hwpick__rival *hwpick__rival_of(const struct hwpick__learner *learner,
                                             const struct hwpick__cell *cell, unsigned variant)
{
    const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
    for (size_t i = 0; i < cell->rival_count; i++)
        if (rivals[i].variant == variant)
            return &rivals[i];
    return NULL;
}

/* A variant's time over the holder's, as far as it has been seen. */
static double known_ratio(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                          unsigned variant)
{
    const struct hwpick__rival *rival = hwpick__rival_of(learner, cell, variant);
    if (!rival)
        return 1;
    return exp(rival->is_sighted ? rival->gap
                                 : hwpick__clampf(rival->gap - rival->doubt / 2, 0, 1.5f));
}

static void note_open(struct hwpick__learner *learner, const struct hwpick__offer *offer,
                      float level, double time_ns)
{
    for (size_t i = 0; i < learner->variant_count; i++) {
        if (!hwpick__bit(offer->open, i))
            continue;
        struct hwpick__player *player = &learner->players[i];
        player->cheap = fminf(player->cheap + K(CREEP, 0.02), level);
        player->open_ns += time_ns;
        player->above_ns += level > player->top.level ? time_ns : 0;
    }
}

void hwpick__account(struct hwpick__learner *learner, struct hwpick__cell *cell,
                     const struct hwpick__errand *errand, double usual_ns)
{
    double calls = errand->weight, time_ns = calls * usual_ns;
    const struct hwpick__offer *offer = &errand->offer;
    /* The calls that were not looked at went to the pick. */
    double picked = known_ratio(learner, cell, offer->pick);
    double own = errand->is_trial ? 1 : known_ratio(learner, cell, errand->variant);
    double spent_ns = usual_ns * ((calls - 1) * picked + own);
    double ruled_ns = time_ns * known_ratio(learner, cell, offer->ruled);
    bool is_compared = hwpick__bit(hwpick__cell_sighted(learner, cell), offer->unlearnt);
    double saved_ns =
        is_compared ? time_ns * known_ratio(learner, cell, offer->unlearnt) - spent_ns : 0;
    struct hwpick__player *player =
        &learner->players[errand->is_trial ? offer->pick : errand->variant];
    player->calls += calls;
    player->time_ns += spent_ns;
    player->rules_time_ns += ruled_ns;
    struct hwpick__sighting *sighting =
        hwpick__sighting_find(cell, errand->is_trial ? offer->pick : errand->variant);
    if (sighting)
        sighting->calls += (float)calls;

    cell->calls += calls;
    cell->time_ns += time_ns;
    learner->calls += calls;
    learner->time_ns += time_ns;
    learner->mean_ns += time_ns;
    note_open(learner, offer, cell->level, time_ns);
    learner->saved_ns = fmax(0, learner->saved_ns + fmin(saved_ns, 8 * time_ns));
    float share = (float)(time_ns / learner->mean_ns);
    learner->usual_level += share * (cell->level - learner->usual_level);
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        learner->usual_place[dim] +=
            share * (hwpick__cell_place(learner, cell)[dim] - learner->usual_place[dim]);
    /* Part of what learning has saved may be spent on more. */
    learner->credit_ns +=
        share_of(learner) * (spent_ns + K(REINVEST, 5) * fmin(fmax(saved_ns, 0), 4 * time_ns));
    double lag_ns = time_ns * fmax(picked - 1 - 0.02, 0);
    learner->lag_ns += lag_ns;
    double paid_ns = eagerness(learner) * time_ns / learner->terms.nesting;
    learner->work_ns += K(WORK, 0.005) * paid_ns;
    learner->growth_ns += K(GROWTH, GROWING_SHARE) * paid_ns +
                          K(LAGPAY, 0.1) * (errand->weight - 1) / errand->weight * lag_ns;
}

static bool can_afford(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                       const struct hwpick__rival *rival, double cost_ns)
{
    const struct hwpick__player *player = &learner->players[rival->variant];
    if (player->unanswered && (int32_t)(player->quiet_until - learner->looks) > 0)
        return false;
    /* That can do no worse than if nothing had been learnt. */
    if (rival->variant == cell->unlearnt &&
        cost_ns * rival->loss < K(BASEFREE, 0.02) * cell->time_ns)
        return true;
    return cost_ns * rival->loss + player->setup_ns <=
               learner->credit_ns +
                   (rival->gain > K(EXPL, 1) * rival->loss
                        ? hwpick__overdraft_ns(learner) +
                              cost_ns * rival->gain * K(EXPL2, 0) * hwpick__distrust(learner)
                        : 0) &&
           hwpick__rival_risk_ns(learner, cell, rival) <= hwpick__overdraft_ns(learner);
}

/* A variant that loses by its overhead wins on calls that are dear enough. Nothing nearer foretells
 * that, so each is taken up in steps, eagerly while its gap is closing. */
static bool is_due_to_climb(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                            const struct hwpick__rival *rival, double cost_ns)
{
    const struct hwpick__player *player = &learner->players[rival->variant];
    if (rival->is_sighted || !player->comparisons || !(player->above_ns > cost_ns * rival->loss))
        return false;
    double chance = hwpick__top_slope(player) < -0.3f || player->top.gap < K(CLIMBG, 0.2)
                        ? K(CLIMB, 0.03)
                        : K(CLIMB0, 0.0018);
    return player->above_ns * chance > cost_ns * rival->loss &&
           (learner->dim_count <= K(CLD, 3) ? hwpick__beyond(learner, cell, rival->variant)
                                            : hwpick__cell_size(cell) - player->top.level) > 0.7f;
}

/* Nothing shows that a variant has become faster but running it. */
static bool is_due_for_patrol(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                              const struct hwpick__rival *rival, double cost_ns, double weight)
{
    double mean_ns = learner->mean_ns / learner->mean_calls;
    const struct hwpick__player *player = &learner->players[rival->variant];
    double share =
        share_of(learner) *
        (K(PATROL, 0.2) / (cell->rival_count - 1) * (player->has_led ? 1.3 : 0.7) +
         K(BASEPAT, 0.1) * (rival->variant == cell->unlearnt) + K(DEPOSED, 0.6) * player->deposed);
    double chance = share * weight * (cost_ns + mean_ns) / 2 / (cost_ns * (rival->loss + 0.1));
    if (!rival->is_sighted && (cost_ns > K(PATC, 1) * mean_ns || rival->doubt > K(PATD, 0.7)))
        return false;
    if (player->owed && rival->is_sighted && cost_ns > mean_ns / 16 && cost_ns < 2 * mean_ns)
        return true;
    double most = fmin(K(PATMOST, 0.015) * weight, 0.2) / (cell->rival_count - 1);
    return hwpick__random_unit(&learner->random) < fmin(chance, most);
}

static const struct hwpick__rival *choose_trial(struct hwpick__learner *learner,
                                                const struct hwpick__cell *cell,
                                                const struct hwpick__errand *errand, double cost_ns)
{
    const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell), *best = NULL;
    float soonest = INFINITY;
    const struct hwpick__sighting *own = hwpick__sighting_find(cell, errand->variant);
    /* A lone sample that is out of line may be a stall. It is taken again unless that is dear. */
    if (!own || (own->samples == 1 && cell->anomaly > K(RETIME, 0.7) &&
                 (cell->is_wide || cost_ns < K(RETIMES, 0.002) * learner->time_ns)))
        return NULL;
    for (size_t i = 1; i < cell->rival_count; i++) {
        const struct hwpick__rival *rival = &rivals[i];
        if (rival->variant == errand->variant || !hwpick__bit(errand->offer.open, rival->variant))
            continue;
        const struct hwpick__sighting *sighting = hwpick__sighting_find(cell, rival->variant);
        const struct hwpick__player *player = &learner->players[rival->variant];
        float surprise = sighting && sighting->odd_count ? sighting->odd
                         : player->alarm < -K(SUSP, 1.5) ? player->alarm_size
                                                         : 0;
        bool has_surprised = surprise < 0 && rival->gap + surprise < 0.3f;
        /* The doubt may be the holder's, which no trial settles. */
        if (cell->was_tried && !has_surprised && rival->is_sighted)
            continue;
        float urgency =
            has_surprised ? -INFINITY
            : rival->due_ns <= fmax(cell->time_ns, cost_ns)
                ? rival->gap - rival->doubt -
                      K(UNLIKE, 2.1) * fminf(cell->anomaly / 3, 1) *
                          (fabsf(rival->gap) + rival->doubt) / (1 + fabsf(rival->gap) / 2)
            : is_due_to_climb(learner, cell, rival, cost_ns)                   ? 50
            : is_due_for_patrol(learner, cell, rival, cost_ns, errand->weight) ? 100
                                                                               : INFINITY;
        struct hwpick__rival priced = *rival;
        if (has_surprised) {
            priced.gap += surprise / 2;
            priced.loss = fmaxf(0, expm1f(priced.gap));
        }
        if (urgency < soonest && can_afford(learner, cell, &priced, cost_ns)) {
            best = rival;
            soonest = urgency;
        }
    }
    return best;
}

/* The holder, or if it may not run, the best that may. */
static unsigned best_open(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                          const struct hwpick__offer *offer)
{
    const struct hwpick__rival *best = hwpick__rival_of(learner, cell, offer->pick);
    if (!best)
        return offer->pick;
    const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
    float least = (best->is_sighted ? best->gap
                                    : fmaxf(hwpick__rival_handicap(learner, cell, best),
                                            best->variant == cell->holder ? 0 : 0.02f)) -
                  K(STICK, 0.01);
    for (size_t i = 0; i < cell->rival_count; i++) {
        float handicap = hwpick__rival_handicap(learner, cell, &rivals[i]);
        if (handicap < least && hwpick__bit(offer->open, rivals[i].variant) &&
            (!i || rivals[i].is_sighted)) {
            best = &rivals[i];
            least = handicap;
        }
    }
    return best->variant;
}

static bool wants_timing(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         const struct hwpick__errand *errand, double cost_ns)
{
    const struct hwpick__sighting *sighting = hwpick__sighting_find(cell, errand->variant);
    const struct hwpick__player *player = &learner->players[errand->variant];
    if (!sighting || sighting->samples < FIRST_SAMPLES || sighting->odd_count || cell->is_stale ||
        (cell->was_tried && sighting->variance > cell->noise / 8) || fabsf(player->alarm) > 1.5f ||
        player->stir > sighting->stir_at + cell->noise ||
        (learner->grower && learner->growth_ns > 30e3))
        return true;
    double dearness = cost_ns * learner->mean_calls / learner->mean_ns;
    return hwpick__random_unit(&learner->random) * MONITOR_PERIOD <
           errand->weight * (0.5 + dearness / 2);
}

static void open_cell(struct hwpick__learner *learner, struct hwpick__cell *cell,
                      const struct hwpick__offer *offer)
{
    uint64_t *open = hwpick__cell_open(cell);
    for (size_t word = 0; word < learner->words; word++) {
        cell->is_stale |= (offer->open[word] & ~open[word]) != 0;
        open[word] |= offer->open[word];
    }
    cell->is_stale |= !hwpick__rival_of(learner, cell, offer->pick);
    cell->unlearnt = offer->unlearnt;
    cell->ruled = offer->ruled;
    if (cell->holder == HWPICK__NOBODY)
        cell->holder = offer->pick;
}

/* Whether others have shown anything of a rival since the cell was weighed. */
static bool has_news_of(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                        unsigned variant)
{
    return (int32_t)(learner->players[variant].news_at - cell->weighed_at) > 0;
}

static void stake_trial(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__rival *rival, double cost_ns,
                        struct hwpick__errand *errand)
{
    struct hwpick__player *player = &learner->players[rival->variant];
    errand->variant = rival->variant;
    errand->is_trial = errand->is_timed = true;
    /* If it never ends it may have failed, and the call was lost. */
    errand->stake_ns = (float)(cost_ns * fmax(rival->loss, 1));
    learner->credit_ns -= errand->stake_ns;
    if (player->unanswered < 16)
        player->unanswered++;
    player->quiet_until = learner->looks + (16u << player->unanswered);
    cell->is_stale = true;
}

static void decide(struct hwpick__learner *learner, struct hwpick__cell *cell, float rise,
                   bool may_think, struct hwpick__errand *errand)
{
    bool is_behind = !cell->is_informed || (int32_t)(learner->stirred_at - cell->weighed_at) > 0 ||
                     learner->news - cell->weighed_at > learner->news * K(BEHIND, 0.1);
    bool asks = may_think && is_behind && hwpick__has_paid(learner, cell);
    if (asks || (may_think && cell->is_stale))
        hwpick__cell_weigh(learner, cell, asks);
    errand->variant = (uint8_t)best_open(learner, cell, &errand->offer);
    double cost_ns = exp(cell->level + rise);
    const struct hwpick__rival *rival =
        cell->is_stale ? NULL : choose_trial(learner, cell, errand, cost_ns);
    if (rival && !rival->is_sighted && rival->variant != cell->unlearnt &&
        has_news_of(learner, cell, rival->variant)) {
        asks = may_think && hwpick__may_weigh(learner, cell);
        cell->is_stale = !may_think;
        if (asks)
            hwpick__cell_weigh(learner, cell, true);
        errand->variant = (uint8_t)best_open(learner, cell, &errand->offer);
        /* Otherwise it must be affordable whatever the others have shown. */
        struct hwpick__rival feared = *rival;
        feared.gap = fmaxf(rival->gap, learner->players[rival->variant].worst_gap - 1);
        feared.loss = fmaxf(rival->loss, expm1f(feared.gap));
        rival = asks ? choose_trial(learner, cell, errand, cost_ns)
                : feared.gap < K(FEAR, 1) && can_afford(learner, cell, &feared, cost_ns) ? rival
                                                                                         : NULL;
    }
    if (rival)
        stake_trial(learner, cell, rival, cost_ns, errand);
    else
        errand->is_timed = wants_timing(learner, cell, errand, cost_ns);
    cell->was_tried = rival != NULL;
}

static bool is_worth_a_guess(const struct hwpick__learner *learner, const struct hwpick__spot *spot)
{
    return learner->work_ns > K(GUESSW, 2) * learner->weighing_ns ||
           K(GUESS, 0.027) * exp(hwpick__plane_level(learner, spot->place)) > learner->weighing_ns;
}

/* For a call that has no cell yet. */
static void guess(struct hwpick__learner *learner, const struct hwpick__spot *spot,
                  struct hwpick__errand *errand)
{
    union hwpick__loose_cell room;
    struct hwpick__cell *cell = hwpick__cell_imagine(learner, spot, &errand->offer, &room);
    cell->level = K(GLEVEL, 0) > 0 ? hwpick__plane_level(learner, spot->place) : 0;
    bool lag = learner->routes_lag;
    hwpick__cell_weigh(learner, cell, true);
    learner->routes_lag = lag;
    errand->variant = (uint8_t)cell->holder;
}

void hwpick__learner_look(struct hwpick__learner *learner, const uint64_t *call, unsigned leave,
                          struct hwpick__errand *errand)
{
    errand->variant = errand->offer.pick;
    errand->stake_ns = 0;
    leave &= learner->terms.trial_share > 0 ? ~0u : ~(unsigned)HWPICK__MAY_DEPART;
    errand->is_trial = false;
    errand->is_timed = leave & HWPICK__MAY_TIME;
    learner->looks++;
    learner->zeal *= 1 - 1 / K(ZEALT, 400);
    learner->mean_calls += errand->weight;
    if (learner->looks % FADING_LOOKS == 0) {
        learner->mean_calls /= 2;
        learner->mean_ns /= 2;
    }
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, call, &errand->offer);
    struct hwpick__cell *cell = hwpick__cell_find(learner, &spot);
    hwpick__cell_visit(learner, cell, &spot);
    if (!cell || !cell->sighting_count) {
        if (leave & HWPICK__MAY_THINK && leave & HWPICK__MAY_DEPART && learner->paired_count &&
            is_worth_a_guess(learner, &spot))
            guess(learner, &spot, errand);
        return;
    }
    open_cell(learner, cell, &errand->offer);
    float rise = cell->is_wide
                     ? hwpick__plane_rise(learner, hwpick__cell_place(learner, cell), spot.place)
                     : 0;
    if (leave & HWPICK__MAY_DEPART && leave & HWPICK__MAY_TIME)
        decide(learner, cell, rise, leave & HWPICK__MAY_THINK, errand);
    if (!errand->is_timed)
        hwpick__account(learner, cell, errand, exp(cell->level + rise));
}
