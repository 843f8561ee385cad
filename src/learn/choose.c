/* What to do with a call that is looked at: which variant runs, and whether it is timed. */
#include "learn/parts.h"
#include "stats/random.h"

enum { FIRST_SAMPLES = 3, MONITOR_PERIOD = 16 };

/* The reasons for a trial, of which the first counts most. */
#define AFTER_A_SURPRISE (-HWPICK__VAST)
#define TO_CLIMB 1e3f
#define ON_PATROL 2e3f
#define NO_TRIAL HWPICK__VAST

struct look {
    struct hwpick__learner *learner;
    struct hwpick__cell *cell;
    struct hwpick__errand *errand;
    float rise;
    double cost_ns; /* Of this call, by the holder. */
};

/* The holder, or if it may not run the best that may, unless the pick is about as good. */
static void find_best_open(struct look *look)
{
    const struct hwpick__cell *cell = look->cell;
    const struct hwpick__offer *offer = &look->errand->offer;
    const struct hwpick__rival *pick = hwpick__rival_find(look->learner, cell, offer->pick);
    look->errand->variant = offer->pick;
    look->cost_ns = hwpick__unlog(cell->level + look->rise);
    if (!pick || pick->variant == cell->holder)
        return;
    float least = pick->is_sighted
                      ? pick->gap - 0.01f
                      : hwpick__more(hwpick__handicap(look->learner, cell, pick) - 0.01f, 0.01f);
    const struct hwpick__rival *rivals = hwpick__cell_rivals(look->learner, cell);
    for (size_t i = 0; i < cell->rival_count; i++) {
        if (!hwpick__bit(offer->open, rivals[i].variant) || (i && !rivals[i].is_sighted) ||
            hwpick__is_dormant(look->learner, cell, rivals[i].variant))
            continue;
        float handicap = hwpick__handicap(look->learner, cell, &rivals[i]);
        look->errand->variant = handicap < least ? rivals[i].variant : look->errand->variant;
        least = hwpick__less(least, handicap);
    }
}

static bool can_afford(const struct look *look, const struct hwpick__rival *rival)
{
    const struct hwpick__learner *learner = look->learner;
    const struct hwpick__player *player = &learner->players[rival->variant];
    if ((player->unanswered && hwpick__is_later(player->quiet_until, learner->looks)) ||
        hwpick__is_dormant(learner, look->cell, rival->variant))
        return false;
    double loss_ns = look->cost_ns * rival->loss, overdraft_ns = hwpick__overdraft_ns(learner);
    /* That can do no worse than if nothing had been learnt. */
    if (rival->variant == look->cell->unlearnt && loss_ns < 0.02 * look->cell->time_ns)
        return true;
    /* If only first calls are known, it takes a second to tell a set-up from slowness. */
    return loss_ns + player->setup.due_ns * (player->record.comparisons ? 1.0f : 2.0f) <=
               learner->accounts.credit_ns + (rival->gain > rival->loss ? overdraft_ns : 0) &&
           hwpick__risk_ns(learner, look->cell, rival) <= overdraft_ns;
}

/* The same if its gap were another. */
static bool can_afford_at(const struct look *look, struct hwpick__rival rival, float gap)
{
    float loss = hwpick__unlog(gap) - 1;
    rival.loss = gap < rival.gap ? hwpick__more(0, loss) : hwpick__more(rival.loss, loss);
    rival.gap = gap;
    return can_afford(look, &rival);
}

/* A variant that loses by its overhead wins on calls that are dear enough. Nothing nearer foretells
 * that, so each is taken up in steps, eagerly while its gap is closing. With many dimensions nearly
 * every call is past its reach in some, so there only the level counts. */
static bool is_due_to_climb(const struct look *look, const struct hwpick__rival *rival)
{
    const struct hwpick__player *player = &look->learner->players[rival->variant];
    double loss_ns = look->cost_ns * rival->loss;
    if (rival->is_sighted || !player->record.comparisons || player->above_ns * 0.03 <= loss_ns)
        return false;
    bool has_few_dims = look->learner->dim_count <= 3;
    bool is_promising =
        hwpick__top_slope(player) < -0.3f || (has_few_dims && player->record.top.gap < 0.2f);
    float beyond = has_few_dims ? hwpick__beyond(look->learner, look->cell, rival->variant)
                                : hwpick__cell_size(look->cell) - player->record.top.level;
    return beyond > 0.7f && (is_promising || player->above_ns * 0.0018 > loss_ns);
}

/* Nothing shows that a variant has become faster but running it. Cheap calls are favoured. */
static bool is_due_for_patrol(const struct look *look, const struct hwpick__rival *rival)
{
    const struct hwpick__player *player = &look->learner->players[rival->variant];
    double dearness = look->cost_ns / hwpick__recent_call_ns(look->learner);
    if (!rival->is_sighted && dearness > 1)
        return false;
    if (player->owed && rival->is_sighted && dearness > 1.0 / 16 && dearness < 2)
        return true;
    double rivals = look->cell->rival_count - 1;
    double of_budget = (player->has_led ? 0.26 : 0.14) / rivals +
                       (rival->variant == look->cell->unlearnt ? 0.1 : 0) +
                       0.6 * player->watch.deposed;
    double chance = of_budget * hwpick__trial_share(look->learner) * (1 + 1 / dearness) / 2 /
                    (rival->loss + 0.1);
    double draw = hwpick__random_unit(&look->learner->random);
    return draw < chance * look->errand->weight && draw * rivals < 0.2 &&
           draw * rivals < 0.015 * look->errand->weight;
}

/* By how much a rival's latest samples were faster than expected, if that would make it a winner.
 */
static float pleasant_surprise(const struct look *look, const struct hwpick__rival *rival)
{
    const struct hwpick__sighting *sighting =
        rival->is_sighted ? hwpick__sighting_find(look->cell, rival->variant) : NULL;
    const struct hwpick__watch *watch = &look->learner->players[rival->variant].watch;
    float departure = sighting && sighting->odd_count ? sighting->odd
                      : watch->alarm < -1.5f          ? watch->alarm_size
                                                      : 0;
    return departure < 0 && rival->gap + departure < 0.3f ? -departure : 0;
}

static float urgency_of_trial(const struct look *look, const struct hwpick__rival *rival)
{
    const struct hwpick__cell *cell = look->cell;
    /* The doubt may be the holder's, which no trial settles. */
    if (cell->was_tried && rival->is_sighted)
        return NO_TRIAL;
    if (rival->due_ns > cell->time_ns && rival->due_ns > look->cost_ns)
        return is_due_to_climb(look, rival)     ? TO_CLIMB
               : is_due_for_patrol(look, rival) ? ON_PATROL
                                                : NO_TRIAL;
    /* A variant that behaves like the holder elsewhere may share its worst case. */
    float unlikeness = (fabsf(rival->gap) + rival->doubt) / (1 + fabsf(rival->gap) / 2);
    return rival->gap - rival->doubt - hwpick__less(cell->anomaly, 3) * 0.7f * unlikeness;
}

/* Not before the variant in use has a time, which is taken again if it may be a stall and is cheap.
 */
static bool is_ready_for_trials(const struct look *look)
{
    const struct hwpick__cell *cell = look->cell;
    const struct hwpick__sighting *own = hwpick__sighting_find(cell, look->errand->variant);
    return own && !cell->is_stale &&
           (own->samples > 1 || cell->anomaly <= 0.7f ||
            (!cell->is_wide && look->cost_ns >= 0.002 * look->learner->accounts.time_ns));
}

static const struct hwpick__rival *choose_trial(const struct look *look)
{
    const struct hwpick__rival *rivals = hwpick__cell_rivals(look->learner, look->cell),
                               *best = NULL;
    float soonest = NO_TRIAL;
    for (size_t i = is_ready_for_trials(look) ? 1 : SIZE_MAX; i < look->cell->rival_count; i++) {
        const struct hwpick__rival *rival = &rivals[i];
        if (rival->variant == look->errand->variant ||
            !hwpick__bit(look->errand->offer.open, rival->variant))
            continue;
        float surprise = pleasant_surprise(look, rival);
        float urgency = surprise > 0 ? AFTER_A_SURPRISE : urgency_of_trial(look, rival);
        if (urgency < soonest &&
            (surprise > 0 ? can_afford_at(look, *rival, rival->gap - surprise / 2)
                          : can_afford(look, rival))) {
            best = rival;
            soonest = urgency;
        }
    }
    return best;
}

/* Other cells may since have shown that the rival is dreadful. */
static const struct hwpick__rival *confirm_trial(struct look *look,
                                                 const struct hwpick__rival *rival, bool may_think)
{
    const struct hwpick__player *player = &look->learner->players[rival->variant];
    if (rival->is_sighted || rival->variant == look->cell->unlearnt ||
        !hwpick__is_later(player->news_at, look->cell->asked_at))
        return rival;
    if (may_think && hwpick__may_ask(look->learner, look->cell)) {
        hwpick__cell_weigh(look->learner, look->cell, true);
        find_best_open(look);
        return choose_trial(look);
    }
    look->cell->is_stale = !may_think;
    float feared = hwpick__more(rival->gap, player->record.worst_gap - 1);
    return feared < 1 && can_afford_at(look, *rival, feared) ? rival : NULL;
}

static void stake_trial(const struct look *look, const struct hwpick__rival *rival)
{
    struct hwpick__player *player = &look->learner->players[rival->variant];
    look->errand->variant = rival->variant;
    look->errand->is_trial = true;
    /* If it never ends it may have failed, and the call was lost. */
    look->errand->stake_ns = (float)(look->cost_ns * hwpick__clampf(rival->loss, 1, 1e6f));
    look->learner->accounts.credit_ns -= look->errand->stake_ns;
    if (player->unanswered < 16)
        player->unanswered++;
    player->quiet_until = look->learner->looks + (16u << player->unanswered);
    look->cell->is_stale = true;
}

static bool wants_timing(const struct look *look)
{
    struct hwpick__learner *learner = look->learner;
    const struct hwpick__cell *cell = look->cell;
    const struct hwpick__sighting *own = hwpick__sighting_find(cell, look->errand->variant);
    if (!own || own->samples < FIRST_SAMPLES || own->odd_count || own->stir > cell->noise ||
        own->is_stored || hwpick__may_spike(&learner->players[own->variant].skew) ||
        cell->is_stale || (cell->was_tried && own->variance > cell->noise / 8) ||
        fabsf(learner->players[own->variant].watch.alarm) > 1.5f)
        return true;
    /* Only an end takes a step. */
    if (learner->grower && learner->accounts.growth_ns > 30e3)
        return true;
    double dearness = look->cost_ns / hwpick__recent_call_ns(learner);
    return hwpick__random_unit(&learner->random) * MONITOR_PERIOD <
           look->errand->weight * (1 + dearness) / 2;
}

static bool is_behind(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return !cell->has_asked || hwpick__is_later(learner->stirred_at, cell->asked_at) ||
           learner->news - cell->asked_at > learner->news / 10;
}

static void decide(struct look *look, bool may_think)
{
    struct hwpick__cell *cell = look->cell;
    bool asks =
        may_think && is_behind(look->learner, cell) && hwpick__has_paid(look->learner, cell);
    if (asks || (may_think && cell->is_stale))
        hwpick__cell_weigh(look->learner, cell, asks);
    find_best_open(look);
    const struct hwpick__rival *rival = choose_trial(look);
    rival = rival ? confirm_trial(look, rival, may_think) : NULL;
    if (rival)
        stake_trial(look, rival);
    look->errand->is_timed = rival || wants_timing(look);
    cell->was_tried = rival != NULL;
}

static void open_cell(const struct hwpick__learner *learner, struct hwpick__cell *cell,
                      const struct hwpick__offer *offer)
{
    uint64_t *open = hwpick__cell_open(cell);
    for (size_t word = 0; word < learner->words; word++) {
        cell->is_stale |= (offer->open[word] & ~open[word]) != 0;
        open[word] |= offer->open[word];
    }
    cell->is_stale |= !hwpick__rival_find(learner, cell, offer->pick);
    cell->unlearnt = offer->unlearnt;
    cell->ruled = offer->ruled;
    if (cell->holder == HWPICK__NOBODY)
        cell->holder = offer->pick;
}

/* For a call that has no cell yet, the neighbours know better than a tree. */
static uint8_t guess_variant(struct hwpick__learner *learner, const struct hwpick__spot *spot)
{
    const struct hwpick__accounts *accounts = &learner->accounts;
    if (!learner->paired_count ||
        (accounts->work_ns < 2 * accounts->asking_ns &&
         0.02 * hwpick__unlog(hwpick__plane_level(learner, spot->place)) < accounts->asking_ns))
        return spot->offer->pick;
    union hwpick__loose_cell room;
    struct hwpick__cell *cell = hwpick__cell_imagine(learner, spot, &room);
    hwpick__cell_weigh(learner, cell, true);
    return (uint8_t)cell->holder;
}

void hwpick__learner_look(struct hwpick__learner *learner, const uint64_t *call, unsigned leave,
                          struct hwpick__errand *errand)
{
    errand->variant = errand->offer.pick;
    errand->stake_ns = 0;
    errand->is_trial = false;
    errand->is_timed = leave & HWPICK__MAY_TIME;
    bool may_depart = leave & HWPICK__MAY_DEPART && errand->is_timed;
    bool may_think = leave & HWPICK__MAY_THINK;
    hwpick__account_look(learner, errand->weight);
    hwpick__wake(learner, errand->offer.pick);
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, call, &errand->offer);
    struct hwpick__cell *cell = hwpick__cell_find(learner, &spot);
    hwpick__cell_visit(learner, cell, &spot);
    if (!cell || !cell->sighting_count) {
        if (may_depart && may_think && learner->terms.trial_share > 0)
            errand->variant = guess_variant(learner, &spot);
        return;
    }
    open_cell(learner, cell, &errand->offer);
    struct look look = {learner, cell, errand, hwpick__cell_rise(learner, cell, &spot), 0};
    look.cost_ns = hwpick__unlog(cell->level + look.rise);
    if (may_depart && learner->terms.trial_share > 0)
        decide(&look, may_think);
    else if (may_depart)
        errand->is_timed = wants_timing(&look);
    if (!errand->is_timed)
        hwpick__account(learner, cell, errand, look.cost_ns);
}
