/* What the comparisons in other cells say of a cell's variants. The distance between two cells is
 * the variance between their gaps, and is itself learnt from each new comparison. */
#include "learn/parts.h"
#include "stats/random.h"

#include <string.h>

/* A cell this many times as far as the nearest has too little weight to be worth hearing. */
#define FARTHEST_HEARD K(FAR, 1.6)

enum { MOST_HEARD = 192, FIT_ROUNDS = 4, MOST_TEACHERS = 12, AT_ONCE = 4 };

/* A sighting in a neighbour. Those of one cell are adjacent. */
struct heard {
    float mean, variance;
    float share;  /* Its weight within its cell. */
    float weight; /* That of its comparison with the rest of its cell. */
    float noise, distance, level;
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
    float nearest[HWPICK_MAX_VARIANTS];
    float nearest_refuter; /* Where the cell's unlearnt choice was that too, and lost. */
    float tails[HWPICK_MAX_VARIANTS], tail_weights[HWPICK_MAX_VARIANTS];
    float level_sum, level_weight;
};

static float open_distance(const struct hwpick__learner *learner, const struct hwpick__cell *a,
                           const struct hwpick__cell *b)
{
    uint64_t bits = 0;
    for (size_t word = 0; word < learner->words; word++)
        bits |= hwpick__cell_open(a)[word] ^ hwpick__cell_open(b)[word];
    /* A stored cell does not say what was open. */
    if (!bits || !a->looks || !b->looks)
        return 0;
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return (float)(((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) *
                       UINT64_C(0x0101010101010101) >>
                   56);
}

static float level_distance(const struct hwpick__cell *a, const struct hwpick__cell *b)
{
    return a->sighting_count || a->level > 0 ? fabsf(hwpick__cell_size(a) - hwpick__cell_size(b))
                                             : 0;
}

/* Apart from their levels. */
static inline float call_distance(const struct hwpick__learner *learner,
                                  const struct hwpick__cell *a, const struct hwpick__cell *b)
{
    const float *here = hwpick__cell_place(learner, a), *there = hwpick__cell_place(learner, b);
    const float *metric = learner->metric, *caps = learner->caps;
    float sums[AT_ONCE] = {0};
    for (size_t block = 0, count = learner->place_count; block < count; block += AT_ONCE) {
        for (size_t i = 0; i < AT_ONCE; i++) {
            float apart = fabsf(here[block + i] - there[block + i]), cap = caps[block + i];
            sums[i] += metric[block + i] * (apart < cap ? apart : cap);
        }
    }
    return sums[0] + sums[1] + sums[2] + sums[3] + learner->nugget +
           learner->open_metric * open_distance(learner, a, b);
}

static float cell_distance(const struct hwpick__learner *learner, const struct hwpick__cell *a,
                           const struct hwpick__cell *b)
{
    return call_distance(learner, a, b) + learner->level_metric * level_distance(a, b);
}

static void note_level(struct survey *survey, const struct hwpick__cell *other, float distance)
{
    const struct hwpick__learner *learner = survey->learner;
    float weight = 1 / (distance * distance * distance * distance);
    if (weight < survey->level_weight / 64)
        return;
    survey->level_weight += weight;
    survey->level_sum += weight * (hwpick__cell_size(other) +
                                   hwpick__plane_rise(learner, hwpick__cell_place(learner, other),
                                                      hwpick__cell_place(learner, survey->cell)));
}

/* Whether it is within reach for some variant, as far as can be told yet. */
static bool note_nearness(struct survey *survey, const struct hwpick__cell *other, float distance)
{
    const struct hwpick__cell *cell = survey->cell;
    bool is_near = false;
    float weight = 1 / (distance + K(TW0, 0.011));
    float apart = level_distance(cell, other) * K(TLEV, 0.57);
    weight *= weight / (1 + apart * apart);
    for (size_t k = 0; k < other->sighting_count; k++) {
        const struct hwpick__sighting *sighting = &other->sightings[k];
        if (!hwpick__bit(hwpick__cell_open(cell), sighting->variant))
            continue;
        float far = distance + sighting->variance +
                    survey->learner->players[sighting->variant].stir - sighting->stir_at;
        survey->tails[sighting->variant] += weight * sighting->excess;
        survey->tail_weights[sighting->variant] += weight;
        float *nearest = &survey->nearest[sighting->variant];
        *nearest = far < *nearest ? far : *nearest;
        is_near |= distance <= FARTHEST_HEARD * *nearest;
        if (sighting->variant == cell->unlearnt && other->unlearnt == cell->unlearnt)
            survey->nearest_refuter = fminf(survey->nearest_refuter, far);
    }
    return is_near;
}

static void find_peers(struct survey *survey)
{
    struct hwpick__learner *learner = survey->learner;
    const struct hwpick__cell *cell = survey->cell;
    const uint64_t *open = hwpick__cell_open(cell);
    size_t measured = 0;
    for (size_t i = 0; i < learner->paired_count; i++) {
        const struct hwpick__cell *other = learner->cells[i];
        if (other == cell ||
            !hwpick__share_a_bit(open, hwpick__cell_sighted(learner, other), learner->words))
            continue;
        measured++;
        float distance = call_distance(learner, cell, other);
        note_level(survey, other, distance);
        distance += learner->level_metric * level_distance(cell, other);
        if (note_nearness(survey, other, distance))
            survey->peers[survey->peer_count++] = (struct peer){other, distance, INFINITY};
    }
    for (size_t i = 0; i < survey->peer_count; i++) {
        struct peer *peer = &survey->peers[i];
        for (size_t k = 0; k < peer->cell->sighting_count; k++) {
            float remoteness = peer->distance / survey->nearest[peer->cell->sightings[k].variant];
            peer->remoteness =
                remoteness > 0 && remoteness < peer->remoteness ? remoteness : peer->remoteness;
        }
    }
    learner->work_ns -= (double)(8 * learner->paired_count + 25 * survey->peer_count +
                                 measured * (40 + learner->place_count / 2));
}

static void hear_cell(struct survey *survey, const struct hwpick__cell *other, float distance)
{
    struct heard *heard = survey->heard + survey->heard_count;
    size_t count = other->sighting_count;
    float total = 0;
    for (size_t k = 0; k < count; k++) {
        struct hwpick__belief now =
            hwpick__sighting_now(survey->learner, other, &other->sightings[k]);
        heard[k] = (struct heard){.mean = now.mean,
                                  .variance = now.variance,
                                  .share = 1 / (now.variance + distance / 2),
                                  .distance = distance,
                                  .level = hwpick__cell_size(other),
                                  .variant = other->sightings[k].variant,
                                  .ends = k + 1 == count};
        total += heard[k].share;
    }
    for (size_t k = 0; k < count; k++) {
        float spread = 1 / heard[k].share + 1 / fmaxf(total - heard[k].share, total * 1e-5f);
        heard[k].noise = heard[k].variance;
        heard[k].weight = 0.01f / spread * (0.01f / spread);
        heard[k].weight *= heard[k].weight;
    }
    survey->heard_count += count;
}

/* The nearest first, so that those which find no room are the ones that count least. */
static void gather_heard(struct survey *survey)
{
    const float reaches[] = {0, 1.0001f, 1.35f, FARTHEST_HEARD};
    for (size_t round = 1; round < HWPICK__COUNT(reaches); round++)
        for (const struct peer *peer = survey->peers; peer < survey->peers + survey->peer_count;
             peer++)
            if (peer->remoteness > reaches[round - 1] && peer->remoteness <= reaches[round] &&
                survey->heard_count + peer->cell->sighting_count <=
                    (round == 1 ? MOST_HEARD : K(HEARD, 64)))
                hear_cell(survey, peer->cell, peer->distance);
    survey->learner->work_ns -= (double)(100 * survey->heard_count);
}

/* By variant. */
struct tally_of_gaps {
    double squares;
    float weight, pull, scatter, distance, noise, level;
};

/* Sums how far each sighting is from what its cell's others and the gaps imply. */
static void sum_departures(const struct survey *survey, const struct hwpick__hearsay *gaps,
                           bool is_robust, struct tally_of_gaps *sums)
{
    memset(sums, 0, survey->learner->variant_count * sizeof *sums);
    const struct heard *heard = survey->heard;
    for (size_t first = 0, end = 0; first < survey->heard_count; first = end) {
        float total = 0, level = 0, origin = heard[first].mean;
        do {
            total += heard[end].share;
            level += heard[end].share * (heard[end].mean - origin - gaps[heard[end].variant].gap);
        } while (!heard[end++].ends);
        for (size_t i = first; i < end; i++) {
            float own = heard[i].mean - origin - gaps[heard[i].variant].gap;
            float others = fmaxf(total - heard[i].share, total * 1e-5f);
            float departure = (own * total - level) / others;
            float weight = heard[i].weight;
            /* One wild record must not swamp the rest. */
            if (is_robust)
                weight /= 1 + departure * departure * K(ROBUST, 0);
            struct tally_of_gaps *sum = &sums[heard[i].variant];
            sum->weight += weight;
            sum->squares += (double)weight * weight;
            sum->level += weight * heard[i].level;
            sum->pull += weight * departure;
            sum->scatter += weight * departure * departure;
            sum->distance += weight * heard[i].distance;
            sum->noise += weight * heard[i].noise;
        }
    }
}

static void fit_gaps(const struct survey *survey, struct hwpick__hearsay *out)
{
    size_t count = survey->learner->variant_count;
    struct tally_of_gaps sums[HWPICK_MAX_VARIANTS];
    for (int round = 0; round < K(ROUNDS, FIT_ROUNDS); round++) {
        sum_departures(survey, out, round > 1, sums);
        /* Both ends of a comparison move, so each goes about half of the way. */
        for (size_t i = 0; i < count; i++)
            out[i].gap +=
                sums[i].weight > 0 ? (round ? 0.7f : 0.5f) * sums[i].pull / sums[i].weight : 0;
    }
    for (size_t i = 0; i < count; i++) {
        const struct tally_of_gaps *sum = &sums[i];
        out[i].is_known = sum->weight > 0;
        if (!out[i].is_known)
            continue;
        float alone = (float)(sum->squares / sum->weight / sum->weight);
        out[i].level = sum->level / sum->weight;
        out[i].tail = survey->tails[i] / (survey->tail_weights[i] + 1e-9f);
        float expected =
            (sum->distance * K(PD, 0.12) * (1 + alone) + sum->noise * alone) / sum->weight;
        float pull = sum->pull / sum->weight;
        float seen = fmaxf(0, (sum->scatter - 2 * sum->noise) / sum->weight - pull * pull) / 2;
        out[i].variance = expected + K(SEEN, 0) * (1 - alone) * (seen - expected * K(SEEN2, 0.5));
    }
}

static void scale_metric(float *metric, float step, float apart)
{
    *metric = hwpick__clampf(*metric * (1 + step * *metric * apart), 2e-4f, 1);
}

/* One step up the likelihood of how two cells' gaps differ. */
static void teach_metric(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         const struct hwpick__cell *other, float difference, float noise)
{
    float variance = cell_distance(learner, cell, other) + noise;
    float ratio = difference * difference / variance;
    /* As for Student's t with 4 degrees of freedom. */
    float step = K(ETA, 0.1) * ((K(NU, 8) + 1) * ratio / (K(NU, 8) + ratio) - 1) / variance;
    const float *here = hwpick__cell_place(learner, cell),
                *there = hwpick__cell_place(learner, other);
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        scale_metric(&learner->metric[dim], step,
                     fminf(fabsf(here[dim] - there[dim]), learner->caps[dim]));
    scale_metric(&learner->level_metric, step, level_distance(cell, other));
    scale_metric(&learner->open_metric, step, open_distance(learner, cell, other));
    scale_metric(&learner->nugget, step, 1);
}

static void learn_from_pair(const struct survey *survey)
{
    struct hwpick__learner *learner = survey->learner;
    struct hwpick__cell *cell = survey->cell;
    const struct hwpick__sighting *a = hwpick__sighting_find(cell, cell->fresh_pair);
    const struct hwpick__sighting *b = hwpick__sighting_find(cell, cell->holder);
    cell->fresh_pair = HWPICK__NOBODY;
    if (!a || !b || a == b)
        return;
    size_t start = (size_t)(hwpick__random(&learner->random) % (survey->peer_count + 1)),
           taught = 0;
    for (size_t step = 0; step < survey->peer_count && taught < MOST_TEACHERS; step++) {
        const struct peer *peer = &survey->peers[(start + step) % survey->peer_count];
        const struct hwpick__cell *other = peer->cell;
        if (peer->remoteness > K(TEACH, 4))
            continue;
        const struct hwpick__sighting *c = hwpick__sighting_find(other, a->variant);
        const struct hwpick__sighting *d = hwpick__sighting_find(other, b->variant);
        if (!c || !d)
            continue;
        struct hwpick__belief all[] = {
            hwpick__sighting_now(learner, cell, a), hwpick__sighting_now(learner, cell, b),
            hwpick__sighting_now(learner, other, c), hwpick__sighting_now(learner, other, d)};
        teach_metric(learner, cell, other, all[0].mean - all[1].mean - all[2].mean + all[3].mean,
                     all[0].variance + all[1].variance + all[2].variance + all[3].variance);
        taught++;
    }
}

/* NaN unless a point of advice is so near that the plane can bridge the rest. */
static float advised_time(const struct survey *survey)
{
    const struct hwpick__learner *learner = survey->learner;
    const float *here = hwpick__cell_place(learner, survey->cell);
    float least = 2, time = NAN;
    for (const struct peer *peer = survey->peers; peer < survey->peers + survey->peer_count;
         peer++) {
        const struct hwpick__sighting *sighting =
            hwpick__sighting_find(peer->cell, survey->cell->holder);
        if (!sighting || !sighting->is_advice)
            continue;
        const float *there = hwpick__cell_place(learner, peer->cell);
        float apart = 0;
        for (size_t dim = 0; dim < learner->dim_count; dim++)
            apart += fabsf(here[dim] - there[dim]) *
                     (learner->dims->dims[dim].kind == HWPICK_DIM_CATEGORY ? 2 : 1);
        if (apart >= least)
            continue;
        least = apart;
        time = hwpick__sighting_now(learner, peer->cell, sighting).mean +
               hwpick__plane_rise(learner, there, here);
    }
    return time;
}

struct hwpick__surroundings hwpick__neighbours_ask(struct hwpick__learner *learner,
                                                   struct hwpick__cell *cell,
                                                   struct hwpick__hearsay *out)
{
    memset(out, 0, learner->variant_count * sizeof *out);
    struct hwpick__surroundings around = {cell->level, NAN};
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
                            .nearest_refuter = INFINITY};
    for (size_t i = 0; i < learner->variant_count; i++)
        survey.nearest[i] = INFINITY;
    find_peers(&survey);
    if (cell->fresh_pair != HWPICK__NOBODY)
        learn_from_pair(&survey);
    gather_heard(&survey);
    fit_gaps(&survey, out);
    around.advised = learner->has_advice ? advised_time(&survey) : NAN;
    if (cell->unlearnt != HWPICK__NOBODY && survey.nearest_refuter < INFINITY)
        out[cell->unlearnt].refuted = survey.nearest[cell->unlearnt] / survey.nearest_refuter;
    around.level = survey.level_weight > 0 ? survey.level_sum / survey.level_weight : cell->level;
    return around;
}
