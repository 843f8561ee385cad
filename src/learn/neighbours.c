/* What the comparisons in other cells say of a cell's variants. The distance between two cells is
 * the variance between their gaps, and is itself learnt from each new comparison. */
#include "learn/parts.h"
#include "stats/random.h"

/* Weights fall with the fourth power of the distance, so one that is this many times as far as the
 * nearest is not worth hearing. */
#define FARTHEST_HEARD 1.6f

enum {
    /* Sightings: with those in the nearest cell for each variant, and with any others. */
    MOST_HEARD = 192,
    ENOUGH_HEARD = 64,
    FIT_ROUNDS = 4,
    MOST_TEACHERS = 12,
    AT_ONCE = 4
};

/* A sighting in a neighbour. Those of one cell are adjacent. */
struct heard {
    float mean, variance;
    float share;  /* Its weight within its cell. */
    float weight; /* That of its comparison with the rest of its cell. */
    float distance, level;
    uint8_t variant;
    bool ends;
};

/* A cell that compares variants, and may be near enough to be heard. */
struct peer {
    const struct hwpick__cell *cell;
    float distance;
    float remoteness; /* Over that of the nearest, for the variant that it is nearest for. */
};

struct survey {
    struct hwpick__learner *learner;
    struct hwpick__cell *cell;
    struct peer *peers;
    struct heard *heard;
    size_t peer_count, heard_count;
    float nearest_refuter; /* Where the cell's unlearnt choice was that too. */
    float level_sum, level_weight;
};

/* The metric */

void hwpick__metric_init(struct hwpick__learner *learner)
{
    struct hwpick__metric *metric = &learner->metric;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        bool is_category = hwpick__is_category(learner, dim);
        metric->places[dim] = is_category ? 0.32f : 0.058f / sqrtf((float)learner->dim_count);
        metric->caps[dim] = is_category ? 1 : 64;
    }
    metric->level = 0.024f;
    metric->open = 0.05f;
    metric->nugget = 0.003f;
}

/* How many variants are open in one and not the other. A stored cell does not say. */
static float open_distance(const struct hwpick__learner *learner, const struct hwpick__cell *a,
                           const struct hwpick__cell *b)
{
    uint64_t bits = 0;
    for (size_t word = 0; word < learner->words; word++)
        bits |= hwpick__cell_open(a)[word] ^ hwpick__cell_open(b)[word];
    if (!bits || !a->looks || !b->looks)
        return 0;
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (float)(bits * UINT64_C(0x0101010101010101) >> 56);
}

static float level_distance(const struct hwpick__cell *a, const struct hwpick__cell *b)
{
    return a->sighting_count ? fabsf(hwpick__cell_size(a) - hwpick__cell_size(b)) : 0;
}

/* Apart from their levels. */
static inline float call_distance(const struct hwpick__learner *learner,
                                  const struct hwpick__cell *a, const struct hwpick__cell *b)
{
    const struct hwpick__metric *metric = &learner->metric;
    const float *here = hwpick__cell_place(learner, a), *there = hwpick__cell_place(learner, b);
    float sums[AT_ONCE] = {0};
    for (size_t block = 0, count = learner->place_count; block < count; block += AT_ONCE)
        for (size_t i = 0; i < AT_ONCE; i++)
            sums[i] +=
                metric->places[block + i] *
                hwpick__less(fabsf(here[block + i] - there[block + i]), metric->caps[block + i]);
    return sums[0] + sums[1] + sums[2] + sums[3] + metric->nugget +
           metric->open * open_distance(learner, a, b);
}

static void scale_metric(float *factor, float step, float apart)
{
    *factor = hwpick__clampf(*factor * (1 + step * *factor * apart), 2e-4f, 1);
}

/* One step up the likelihood of how two cells' gaps differ, by Student's t with 8 degrees. */
static void teach_metric(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         const struct peer *peer, struct hwpick__belief difference)
{
    struct hwpick__metric *metric = &learner->metric;
    float variance = peer->distance + difference.variance;
    float ratio = difference.mean * difference.mean / variance;
    float step = 0.1f * (9 * ratio / (8 + ratio) - 1) / variance;
    const float *here = hwpick__cell_place(learner, cell);
    const float *there = hwpick__cell_place(learner, peer->cell);
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        scale_metric(&metric->places[dim], step,
                     hwpick__less(fabsf(here[dim] - there[dim]), metric->caps[dim]));
    scale_metric(&metric->level, step, level_distance(cell, peer->cell));
    scale_metric(&metric->open, step, open_distance(learner, cell, peer->cell));
    scale_metric(&metric->nugget, step, 1);
}

/* False unless both are sighted. */
static bool find_gap(const struct hwpick__cell *cell, unsigned a, unsigned b,
                     struct hwpick__belief *out)
{
    const struct hwpick__sighting *first = hwpick__sighting_find(cell, a);
    const struct hwpick__sighting *second = hwpick__sighting_find(cell, b);
    if (!first || !second || a == b)
        return false;
    struct hwpick__belief x = hwpick__sighting_now(cell, first),
                          y = hwpick__sighting_now(cell, second);
    *out = (struct hwpick__belief){x.mean - y.mean, x.variance + y.variance};
    return true;
}

static void learn_from_pair(const struct survey *survey)
{
    struct hwpick__cell *cell = survey->cell;
    unsigned variant = cell->fresh_pair;
    cell->fresh_pair = HWPICK__NOBODY;
    struct hwpick__belief here, there;
    if (!survey->peer_count || !find_gap(cell, variant, cell->holder, &here))
        return;
    size_t start = (size_t)(hwpick__random(&survey->learner->random) % survey->peer_count);
    for (size_t step = 0, taught = 0; step < survey->peer_count && taught < MOST_TEACHERS; step++) {
        const struct peer *peer = &survey->peers[(start + step) % survey->peer_count];
        if (peer->remoteness > 4 || !find_gap(peer->cell, variant, cell->holder, &there))
            continue;
        teach_metric(
            survey->learner, cell, peer,
            (struct hwpick__belief){here.mean - there.mean, here.variance + there.variance});
        taught++;
    }
}

/* Finding the neighbours */

static void note_level(struct survey *survey, const struct hwpick__cell *other, float distance)
{
    const struct hwpick__learner *learner = survey->learner;
    float weight = 1 / (distance * distance * distance * distance);
    if (weight < survey->level_weight / 64)
        return;
    float rise = hwpick__plane_rise(learner, hwpick__cell_place(learner, other),
                                    hwpick__cell_place(learner, survey->cell));
    survey->level_weight += weight;
    survey->level_sum += weight * (hwpick__cell_size(other) + rise);
}

/* Whether it is within reach for some variant, as far as can be told yet. */
static bool note_nearness(struct survey *survey, const struct hwpick__cell *other, float distance)
{
    const struct hwpick__cell *cell = survey->cell;
    bool is_near = false;
    for (size_t k = 0; k < other->sighting_count; k++) {
        const struct hwpick__sighting *sighting = &other->sightings[k];
        if (!hwpick__bit(hwpick__cell_open(cell), sighting->variant))
            continue;
        float remoteness = distance + sighting->variance + sighting->stir;
        float *nearest = &survey->learner->pans[sighting->variant].nearest;
        *nearest = hwpick__less(*nearest, remoteness);
        is_near |= distance <= FARTHEST_HEARD * *nearest;
        if (sighting->variant == cell->unlearnt && other->unlearnt == cell->unlearnt)
            survey->nearest_refuter = hwpick__less(survey->nearest_refuter, remoteness);
    }
    return is_near;
}

static void find_remoteness(const struct survey *survey, struct peer *peer)
{
    for (size_t k = 0; k < peer->cell->sighting_count; k++) {
        float nearest = survey->learner->pans[peer->cell->sightings[k].variant].nearest;
        if (nearest < HWPICK__VAST)
            peer->remoteness = hwpick__less(peer->remoteness, peer->distance / nearest);
    }
}

static void find_peers(struct survey *survey)
{
    struct hwpick__learner *learner = survey->learner;
    const struct hwpick__cell *cell = survey->cell;
    size_t measured = 0;
    for (size_t i = 0; i < learner->paired_count; i++) {
        const struct hwpick__cell *other = learner->cells[i];
        if (other == cell ||
            !hwpick__share_a_bit(hwpick__cell_open(cell), hwpick__cell_sighted(learner, other),
                                 learner->words))
            continue;
        measured++;
        float distance = call_distance(learner, cell, other);
        note_level(survey, other, distance);
        distance += learner->metric.level * level_distance(cell, other);
        if (note_nearness(survey, other, distance))
            survey->peers[survey->peer_count++] = (struct peer){other, distance, HWPICK__VAST};
    }
    for (size_t i = 0; i < survey->peer_count; i++)
        find_remoteness(survey, &survey->peers[i]);
    size_t measuring_ns = measured * (30 + learner->place_count / 2);
    learner->accounts.work_ns -=
        (double)(8 * learner->paired_count + 25 * survey->peer_count + measuring_ns);
}

/* The weight of the others in a cell whose shares add up to `total`. */
static float share_of_rest(float total, float share)
{
    return hwpick__more(total - share, total * 1e-5f);
}

static void hear_peer(struct survey *survey, const struct peer *peer)
{
    const struct hwpick__cell *other = peer->cell;
    struct heard *heard = survey->heard + survey->heard_count;
    size_t count = other->sighting_count;
    float total = 0;
    for (size_t k = 0; k < count; k++) {
        struct hwpick__belief now = hwpick__sighting_now(other, &other->sightings[k]);
        heard[k] = (struct heard){.mean = now.mean,
                                  .variance = now.variance,
                                  .share = 1 / (now.variance + peer->distance / 2),
                                  .distance = peer->distance,
                                  .level = hwpick__cell_size(other),
                                  .variant = other->sightings[k].variant,
                                  .ends = k + 1 == count};
        total += heard[k].share;
    }
    for (size_t k = 0; k < count; k++) {
        float nearness = 0.01f / (1 / heard[k].share + 1 / share_of_rest(total, heard[k].share));
        heard[k].weight = nearness * nearness * nearness * nearness;
    }
    survey->heard_count += count;
}

/* The nearest first, so that those which find no room are the ones that count least. */
static void hear_peers(struct survey *survey)
{
    const float reaches[] = {-1, 1.0001f, 1.35f, FARTHEST_HEARD};
    for (size_t round = 1; round < HWPICK__COUNT(reaches); round++) {
        size_t room = round == 1 ? MOST_HEARD : ENOUGH_HEARD;
        for (const struct peer *peer = survey->peers; peer < survey->peers + survey->peer_count;
             peer++)
            if (peer->remoteness > reaches[round - 1] && peer->remoteness <= reaches[round] &&
                survey->heard_count + peer->cell->sighting_count <= room)
                hear_peer(survey, peer);
    }
    survey->learner->accounts.work_ns -= (double)(80 * survey->heard_count);
}

/* Fitting the gaps */

/* Sums how far each of one cell's sightings is from what its others and the gaps imply. */
static void pull_by_cell(struct hwpick__pan *pans, const struct heard *heard, size_t count)
{
    float total = 0, level = 0, origin = heard->mean;
    for (size_t i = 0; i < count; i++) {
        total += heard[i].share;
        level += heard[i].share * (heard[i].mean - origin - pans[heard[i].variant].hearsay.gap);
    }
    for (size_t i = 0; i < count; i++) {
        struct hwpick__pull *pull = &pans[heard[i].variant].pull;
        float own = heard[i].mean - origin - pans[heard[i].variant].hearsay.gap;
        float weight = heard[i].weight;
        pull->weight += weight;
        pull->squares += (double)weight * weight;
        pull->departure += weight * (own * total - level) / share_of_rest(total, heard[i].share);
        pull->distance += weight * heard[i].distance;
        pull->noise += weight * heard[i].variance;
        pull->level += weight * heard[i].level;
    }
}

/* Both ends of a comparison move, so each goes only a part of the way. */
static void move_gaps(const struct survey *survey, float part)
{
    struct hwpick__pan *pans = survey->learner->pans;
    for (size_t i = 0; i < survey->heard_count; i++)
        pans[survey->heard[i].variant].pull = (struct hwpick__pull){0};
    for (size_t first = 0, end = 0; first < survey->heard_count; first = end) {
        while (!survey->heard[end++].ends)
            continue;
        pull_by_cell(pans, survey->heard + first, end - first);
    }
    for (size_t i = 0; i < survey->learner->variant_count; i++)
        if (pans[i].pull.weight > 0)
            pans[i].hearsay.gap += part * pans[i].pull.departure / pans[i].pull.weight;
}

static void fit_gaps(const struct survey *survey)
{
    for (int round = 0; round < FIT_ROUNDS; round++)
        move_gaps(survey, round ? 0.7f : 0.5f);
    for (size_t i = 0; i < survey->learner->variant_count; i++) {
        const struct hwpick__pull *pull = &survey->learner->pans[i].pull;
        struct hwpick__hearsay *hearsay = &survey->learner->pans[i].hearsay;
        if (!(pull->weight > 0))
            continue;
        /* Noise averages out over the neighbours, but much of their distance does not. */
        float alone = (float)(pull->squares / pull->weight / pull->weight);
        hearsay->variance =
            (0.12f * pull->distance * (1 + alone) + pull->noise * alone) / pull->weight + 1e-6f;
        hearsay->level = pull->level / pull->weight;
        hearsay->is_known = true;
    }
}

/* Only a point that is so near that the plane can bridge the rest will do. */
static void find_advice(const struct survey *survey, struct hwpick__surroundings *out)
{
    const struct hwpick__learner *learner = survey->learner;
    const float *here = hwpick__cell_place(learner, survey->cell);
    float least = 2;
    for (const struct peer *peer = survey->peers; peer < survey->peers + survey->peer_count;
         peer++) {
        const struct hwpick__sighting *sighting =
            hwpick__sighting_find(peer->cell, survey->cell->holder);
        if (!sighting || !sighting->is_advice)
            continue;
        const float *there = hwpick__cell_place(learner, peer->cell);
        float apart = 0;
        for (size_t dim = 0; dim < learner->dim_count; dim++)
            apart +=
                fabsf(here[dim] - there[dim]) * (hwpick__is_category(learner, dim) ? 2.0f : 1.0f);
        if (apart >= least)
            continue;
        least = apart;
        out->advised = hwpick__sighting_now(peer->cell, sighting).mean +
                       hwpick__plane_rise(learner, there, here);
        out->has_advice = true;
    }
}

struct hwpick__surroundings hwpick__neighbours_ask(struct hwpick__learner *learner,
                                                   struct hwpick__cell *cell)
{
    for (size_t i = 0; i < learner->variant_count; i++) {
        learner->pans[i].hearsay = (struct hwpick__hearsay){.variance = 1};
        learner->pans[i].pull.weight = 0;
        learner->pans[i].nearest = HWPICK__VAST;
    }
    struct hwpick__surroundings around = {.level = cell->level};
    size_t heard_bytes = MOST_HEARD * sizeof(struct heard);
    if (!hwpick__reserve(&learner->scratch, &learner->scratch_bytes,
                         heard_bytes + learner->paired_count * sizeof(struct peer), 1)) {
        learner->has_lacked_memory = true;
        return around;
    }
    struct survey survey = {.learner = learner,
                            .cell = cell,
                            .heard = learner->scratch,
                            .peers = (void *)((char *)learner->scratch + heard_bytes),
                            .nearest_refuter = HWPICK__VAST};
    find_peers(&survey);
    if (cell->fresh_pair != HWPICK__NOBODY)
        learn_from_pair(&survey);
    hear_peers(&survey);
    fit_gaps(&survey);
    if (learner->has_advice)
        find_advice(&survey, &around);
    if (survey.nearest_refuter < HWPICK__VAST)
        learner->pans[cell->unlearnt].hearsay.refuted =
            learner->pans[cell->unlearnt].nearest / survey.nearest_refuter;
    around.level = survey.level_weight > 0 ? survey.level_sum / survey.level_weight : cell->level;
    return around;
}
