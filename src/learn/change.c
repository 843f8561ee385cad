/* Telling a change in a variant's times from noise, and following it. */
#include "learn/parts.h"

/* The alarm adds each departure's deviations, less the slack and at most 3, and sounds at the bar.
 * So it takes four samples, and a stall is never enough. */
#define ALARM_BAR 7.0f
#define ALARM_SLACK 1.2f
#define LEAST_DEVIATION 0.067f
/* Times that go back and forth by more are followed, however often. */
#define MOST_FLAP 0.9f
#define ADVICE_TOLERANCE 0.4f

enum { FLAP_LOOKS = 400, OWED_TRIALS = 3, ADVICE_CELLS = 3 };

static void hand_over(struct hwpick__learner *learner, struct hwpick__cell *cell,
                      struct hwpick__rival *best)
{
    struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell), winner = *best;
    *best = *rivals;
    best->doubt = winner.doubt;
    *rivals = winner;
    for (size_t i = 0; i < cell->rival_count; i++)
        rivals[i].gap -= winner.gap;
    rivals->doubt = 0;
    rivals->is_risky = false;
    cell->holder = winner.variant;
    cell->level += winner.gap;
    learner->routes_lag = true;
}

/* Routes cannot wait for every cell to be weighed, so a clear winner takes over at once. */
static void shift_in_cell(struct hwpick__learner *learner, struct hwpick__cell *cell,
                          unsigned variant, float change)
{
    struct hwpick__sighting *sighting = hwpick__sighting_find(cell, variant);
    if (sighting)
        sighting->mean += change;
    bool holds = cell->holder == variant;
    cell->level += holds ? change : 0;
    cell->is_stale = true;
    struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell), *best = rivals;
    for (size_t i = 1; i < cell->rival_count; i++) {
        struct hwpick__rival *rival = &rivals[i];
        rival->gap += rival->variant == variant ? change : holds ? -change : 0;
        if (rival->gap + rival->doubt < best->gap + best->doubt &&
            (rival->is_sighted || !rival->is_risky))
            best = rival;
    }
    if (best != rivals)
        hand_over(learner, cell, best);
}

/* A neighbour that is busy in short bursts is noise, and following it would only cost trials. */
static void note_flap(const struct hwpick__learner *learner, struct hwpick__watch *watch,
                      float change)
{
    float swing = hwpick__less(fabsf(change), fabsf(watch->last_change));
    if (change * watch->last_change < 0 && learner->looks - watch->changed_at < FLAP_LOOKS)
        watch->flap = hwpick__less(hwpick__more(watch->flap, swing), MOST_FLAP);
    watch->last_change = change;
    watch->changed_at = learner->looks;
}

/* Every variant is to be looked at again, and every cell. */
static void start_over(struct hwpick__learner *learner, bool owes_trials, float zeal)
{
    for (size_t i = 0; i < learner->variant_count; i++) {
        struct hwpick__player *player = &learner->players[i];
        player->watch.alarm = 0;
        player->owed = owes_trials ? OWED_TRIALS : player->owed;
        hwpick__announce(learner, i);
    }
    learner->stirred_at = learner->news;
    learner->sweep_left = learner->cell_count;
    learner->accounts.zeal = hwpick__less(3, learner->accounts.zeal + zeal);
    learner->accounts.work_ns -= 30.0 * (double)learner->cell_count;
}

/* If it is the one in use that has changed, the data may have, and so may all the others. */
void hwpick__stir_up(struct hwpick__learner *learner, unsigned variant, float change, bool was_held,
                     bool is_general)
{
    float size = hwpick__less(change * change, 4);
    float own = is_general ? 0.3f * size : size, others = (was_held ? 0.1f : 0.05f) * size;
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        for (size_t k = 0; k < cell->sighting_count; k++) {
            struct hwpick__sighting *sighting = &cell->sightings[k];
            sighting->stir =
                hwpick__less(sighting->stir + (sighting->variant == variant ? own : others), 16);
        }
        if (is_general)
            shift_in_cell(learner, cell, variant, change);
    }
    struct hwpick__player *player = &learner->players[variant];
    note_flap(learner, &player->watch, change);
    player->record.top.gap += is_general ? change : 0;
    player->watch.deposed = was_held && change > 0.3f ? 1.0f : 0.0f;
    start_over(learner, was_held, size);
}

/* That leaves the variants' order as it was, but one trial of each makes sure. */
static void follow_machine(struct hwpick__learner *learner, float change)
{
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        cell->level += change;
        for (size_t k = 0; k < cell->sighting_count; k++) {
            cell->sightings[k].mean += change;
            cell->sightings[k].stir += 0.01f * change * change;
        }
    }
    for (size_t i = 0; i < learner->variant_count; i++) {
        learner->players[i].watch.alarm = 0;
        learner->players[i].owed = learner->players[i].owed ? learner->players[i].owed : 1;
    }
    learner->accounts.work_ns -= 10.0 * (double)learner->cell_count;
}

/* It falls at once and rises by little, or a stall among the departures would be believed. */
static float next_alarm_size(float was, float size)
{
    return size < was ? (size + hwpick__less(was, 2 * fabsf(size))) / 2
                      : hwpick__less((size + was) / 2, was + 0.5f);
}

/* It follows all cells together, which is sooner than any one cell can. */
bool hwpick__watch_sample(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                          unsigned variant, float departure, float deviation)
{
    struct hwpick__watch *watch = &learner->players[variant].watch;
    float z = hwpick__clampf(departure / hwpick__more(deviation, LEAST_DEVIATION), -3, 3);
    bool goes_on = watch->alarm > 0 ? z > -ALARM_SLACK : watch->alarm < 0 && z < ALARM_SLACK;
    float side = (goes_on ? watch->alarm : z) > 0 ? 1.0f : -1.0f;
    float sum = hwpick__more(0, (goes_on ? side * watch->alarm : 0) + side * z - ALARM_SLACK);
    uint32_t digest = (uint32_t)cell->patch | 1;
    watch->alarm = side * sum;
    watch->alarm_size =
        goes_on ? side * next_alarm_size(side * watch->alarm_size, side * departure) : departure;
    watch->alarm_cell = !goes_on || watch->alarm_cell == digest ? digest : 0;
    if (sum <= ALARM_BAR)
        return false;
    bool was_held = variant == cell->holder;
    if (was_held && fabsf(watch->alarm_size) < HWPICK__COMMON_CHANGE)
        follow_machine(learner, watch->alarm_size);
    else
        hwpick__stir_up(learner, variant, watch->alarm_size, was_held, !watch->alarm_cell);
    return true;
}

/* A calibration that is wrong about the holder's time was of other data, or another day. */
void hwpick__watch_advice(struct hwpick__learner *learner, unsigned variant, float departure)
{
    int8_t *doubts = &learner->players[variant].watch.advice_doubts;
    int side = (departure > ADVICE_TOLERANCE) - (departure < -ADVICE_TOLERANCE);
    if (abs(*doubts) >= ADVICE_CELLS)
        return;
    *doubts = (int8_t)(side * *doubts > 0 ? *doubts + side : side);
    if (abs(*doubts) < ADVICE_CELLS)
        return;
    for (size_t i = 0; i < learner->paired_count; i++) {
        for (size_t k = 0; k < learner->cells[i]->sighting_count; k++) {
            struct hwpick__sighting *sighting = &learner->cells[i]->sightings[k];
            sighting->mean += sighting->is_advice && sighting->variant == variant ? departure : 0;
            sighting->variance += sighting->is_advice ? hwpick__less(departure * departure, 2) : 0;
        }
    }
    start_over(learner, true, 1);
}
