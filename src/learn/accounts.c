/* What the calls have taken, and what that pays for: looks, weighing, trees and trials. */
#include "learn/parts.h"

/* Shares of the operation's time. */
#define LOOKING_SHARE 0.003
#define WEIGHING_SHARE 0.005
#define GROWING_SHARE 0.0015
/* The same of one cell's time, which it may spend even when the rest is gone. */
#define OWN_SHARE 0.003
/* Of the looks, the share that goes by the calls' number and not by their time. */
#define EVEN_LOOKS 0.25
/* Rules that lose this share of the time are not trusted at all. */
#define POOR_RULES 0.3f

enum { GLANCES_A_LOOK = 12, LOOKS_A_DOUBLING = 96, FADING_LOOKS = 1024, ZEAL_LOOKS = 400 };

double hwpick__mean_call_ns(const struct hwpick__learner *learner)
{
    const struct hwpick__accounts *accounts = &learner->accounts;
    return (accounts->time_ns + accounts->stored_ns + 1) /
           (accounts->calls + accounts->stored_calls + 1);
}

double hwpick__recent_call_ns(const struct hwpick__learner *learner)
{
    const struct hwpick__accounts *accounts = &learner->accounts;
    return accounts->recent_ns > accounts->recent_calls
               ? accounts->recent_ns / accounts->recent_calls
               : 1;
}

float hwpick__distrust(const struct hwpick__learner *learner)
{
    const struct hwpick__accounts *accounts = &learner->accounts;
    float saved = (float)(accounts->saved_ns / (accounts->time_ns + 1));
    return sqrtf(hwpick__less(1, hwpick__more(saved, accounts->usual_saving) / POOR_RULES));
}

void hwpick__note_saving(struct hwpick__learner *learner, float gap)
{
    float *usual = &learner->accounts.usual_saving;
    *usual += (hwpick__clampf(gap, 0, 1) - *usual) / 24;
}

double hwpick__trial_share(const struct hwpick__learner *learner)
{
    return learner->terms.trial_share / learner->terms.nesting;
}

/* Against poor rules, it is waiting that costs most. */
double hwpick__overdraft_ns(const struct hwpick__learner *learner)
{
    const struct hwpick__accounts *accounts = &learner->accounts;
    double distrust = hwpick__distrust(learner);
    return (accounts->credit_ns > 0 ? accounts->credit_ns : 0) +
           (0.5 + 27 * distrust * distrust) * hwpick__trial_share(learner) * accounts->time_ns;
}

bool hwpick__has_paid(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return OWN_SHARE * (cell->time_ns - cell->asked_ns + hwpick__unlog(cell->level)) >
           learner->accounts.asking_ns;
}

bool hwpick__may_ask(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return learner->accounts.work_ns > 0 || hwpick__has_paid(learner, cell);
}

/* Learning takes more time while it is finding things. On very short calls those may be noise, so
 * there they must have saved something. */
static double eagerness(const struct hwpick__learner *learner)
{
    const struct hwpick__accounts *accounts = &learner->accounts;
    double grounds =
        hwpick__recent_call_ns(learner) / 2000 + 2 * accounts->saved_ns / (accounts->time_ns + 1);
    return 1 + 4 * accounts->zeal * (grounds < 1 ? grounds : 1);
}

/* One call in this many can be looked at. */
static double looking_period(const struct hwpick__learner *learner)
{
    /* With cold caches, as between the calls of a real program. */
    double look_ns = 600 + 3 * learner->terms.clock_ns +
                     (double)(20 * learner->dim_count + 5 * learner->variant_count);
    /* A very short call takes far longer when it is timed. */
    double call_ns = hwpick__recent_call_ns(learner);
    call_ns *= call_ns / (call_ns + 200);
    double period = look_ns / (LOOKING_SHARE * eagerness(learner)) / call_ns;
    /* The first few hundred looks cost little in all, and find the worst of the rules' mistakes.
     * A run that follows others needs only a few, to see what its calls take. */
    double haste = 1;
    for (size_t i = 0; i < learner->variant_count; i++)
        haste += (double)learner->players[i].earlier.timed_calls / LOOKS_A_DOUBLING;
    double doublings = (double)learner->looks * fmin(haste / LOOKS_A_DOUBLING, 0.25);
    return doublings < 20 ? fmin(period, exp2(doublings)) : period;
}

void hwpick__learner_odds(const struct hwpick__learner *learner, struct hwpick__odds *out)
{
    const struct hwpick__accounts *accounts = &learner->accounts;
    double period = fmax(looking_period(learner), 1);
    bool knows_times = accounts->recent_ns > 0;
    out->period = knows_times ? fmax(period / GLANCES_A_LOOK, 1) : period;
    double chance = out->period / period;
    out->least = (float)fmax(chance * EVEN_LOOKS, 2 * chance - 1);
    out->origin = (float)(log2(chance * (1 - EVEN_LOOKS) / hwpick__recent_call_ns(learner)) +
                          accounts->usual_level / log(2));
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        bool is_size = learner->dims->dims[dim].kind == HWPICK_DIM_SIZE;
        out->slopes[dim] = is_size ? (float)(learner->plane[dim] / log(2)) : 0;
        out->origin -= out->slopes[dim] * accounts->usual_place[dim];
    }
}

void hwpick__account_look(struct hwpick__learner *learner, float weight)
{
    struct hwpick__accounts *accounts = &learner->accounts;
    accounts->zeal = accounts->zeal > 1e-3f ? accounts->zeal * (1 - 1.0f / ZEAL_LOOKS) : 0;
    accounts->recent_calls += weight;
    if (++learner->looks % FADING_LOOKS == 0) {
        accounts->recent_calls /= 2;
        accounts->recent_ns /= 2;
    }
}

/* A variant's time over the holder's, as far as it has been seen. */
static double known_ratio(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                          unsigned variant)
{
    const struct hwpick__rival *rival =
        variant == cell->holder ? NULL : hwpick__rival_find(learner, cell, variant);
    if (!rival)
        return 1;
    return hwpick__unlog(rival->is_sighted
                             ? hwpick__less(rival->gap, 9)
                             : hwpick__clampf(rival->gap - rival->doubt / 2, 0, 1.5f));
}

/* For the tallies, where a lone stall would pass for a vast saving. */
static double sure_ratio(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         unsigned variant)
{
    const struct hwpick__sighting *sighting = hwpick__sighting_find(cell, variant);
    double ratio = known_ratio(learner, cell, variant);
    return sighting && sighting->samples == 1 && ratio > 4 ? 4 : ratio;
}

static bool has_choice(const struct hwpick__learner *learner, const struct hwpick__offer *offer)
{
    for (size_t word = 0; word < learner->words; word++)
        if (offer->open[word] & ~((uint64_t)(word == offer->pick / 64u) << offer->pick % 64))
            return true;
    return false;
}

static void add_traffic(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__errand *errand, double time_ns)
{
    struct hwpick__accounts *accounts = &learner->accounts;
    cell->calls += errand->weight;
    cell->time_ns += time_ns;
    accounts->calls += errand->weight;
    accounts->time_ns += time_ns;
    accounts->recent_ns += time_ns;
    float share = (float)(time_ns / accounts->recent_ns);
    accounts->usual_level += share * (cell->level - accounts->usual_level);
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        accounts->usual_place[dim] +=
            share * (hwpick__cell_place(learner, cell)[dim] - accounts->usual_place[dim]);
    if (!has_choice(learner, &errand->offer))
        return;
    for (size_t i = 0; i < learner->variant_count; i++) {
        if (!hwpick__bit(errand->offer.open, i))
            continue;
        hwpick__wake_if_slight(learner, i);
        struct hwpick__player *player = &learner->players[i];
        player->cheap = hwpick__less(player->cheap + 0.02f, cell->level);
        player->open_ns += time_ns;
        player->above_ns += cell->level > player->record.top.level ? time_ns : 0;
    }
}

void hwpick__account(struct hwpick__learner *learner, struct hwpick__cell *cell,
                     const struct hwpick__errand *errand, double usual_ns)
{
    const struct hwpick__offer *offer = &errand->offer;
    double time_ns = errand->weight * usual_ns;
    add_traffic(learner, cell, errand, time_ns);

    /* The calls that were not looked at went to the pick. */
    double picked = known_ratio(learner, cell, offer->pick);
    double own = errand->is_trial ? 1 : known_ratio(learner, cell, errand->variant);
    double spent_ns = (time_ns - usual_ns) * picked + usual_ns * own;
    struct hwpick__player *player = &learner->players[offer->pick];
    player->calls += errand->weight;
    player->time_ns += spent_ns;
    player->rules_time_ns +=
        time_ns * (offer->ruled == offer->pick ? picked : sure_ratio(learner, cell, offer->ruled));

    struct hwpick__accounts *accounts = &learner->accounts;
    double saved_ns = hwpick__bit(hwpick__cell_sighted(learner, cell), offer->unlearnt)
                          ? time_ns * known_ratio(learner, cell, offer->unlearnt) - spent_ns
                          : 0;
    saved_ns = saved_ns < 4 * time_ns ? saved_ns : 4 * time_ns;
    accounts->saved_ns = accounts->saved_ns + saved_ns > 0 ? accounts->saved_ns + saved_ns : 0;
    /* Part of what learning has saved may be spent on more. */
    accounts->credit_ns +=
        hwpick__trial_share(learner) * (spent_ns + (saved_ns > 0 ? 5 * saved_ns : 0));

    double lag = picked > 1.02 ? picked - 1.02 : 0;
    learner->lag_ns += time_ns * lag;
    double paid_ns = eagerness(learner) * time_ns / learner->terms.nesting;
    accounts->work_ns += WEIGHING_SHARE * paid_ns;
    accounts->growth_ns += GROWING_SHARE * paid_ns + 0.1 * (time_ns - usual_ns) * lag;
}
