/* What the comparisons in other cells say of a cell's variants. The distance between two cells is
 * the variance between their gaps, and is itself learnt from each new comparison. */
#include "learn/parts.h"
#include "stats/random.h"

#include <string.h>

enum { MOST_HEARD = 384, FIT_ROUNDS = 4, NEAR_BANDS = 12, MOST_TEACHERS = 12, LANES = 4 };

/* A sighting in a neighbour. Those of one cell are adjacent. */
struct heard {
    float mean, variance;
    float share;  /* Its weight within its cell. */
    float weight; /* That of its comparison with the rest of its cell. */
    float noise, distance;
    uint8_t variant;
    bool ends;
};

struct survey {
    struct hwpick__learner *learner;
    struct hwpick__cell *cell;
    float *distances; /* By cell. Negative: it has nothing to say. */
    struct heard *heard;
    size_t heard_count;
    float nearest[HWPICK_MAX_VARIANTS];
    double band_ns[NEAR_BANDS]; /* The other cells' time, by distance. */
    double level_sum, level_weight;
};

static unsigned count_bits(uint64_t bits)
{
    unsigned count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static float open_distance(const struct hwpick__learner *learner, const struct hwpick__cell *a,
                           const struct hwpick__cell *b)
{
    uint64_t differing = 0;
    for (size_t word = 0; word < learner->words; word++)
        differing |= hwpick__cell_open(a)[word] ^ hwpick__cell_open(b)[word];
    /* A stored cell does not say what was open. */
    return a->looks && b->looks ? (float)count_bits(differing) : 0;
}

static float level_distance(const struct hwpick__cell *a, const struct hwpick__cell *b)
{
    return a->sighting_count ? fabsf(a->level - b->level) : 0;
}

static float cell_distance(const struct hwpick__learner *learner, const struct hwpick__cell *a,
                           const struct hwpick__cell *b)
{
    const float *here = hwpick__cell_place(learner, a), *there = hwpick__cell_place(learner, b);
    float sums[LANES] = {0};
    for (size_t block = 0; block < learner->place_count; block += LANES) {
        for (size_t i = 0; i < LANES; i++) {
            float apart = fabsf(here[block + i] - there[block + i]), cap = learner->caps[block + i];
            sums[i] += learner->metric[block + i] * (apart < cap ? apart : cap);
        }
    }
    return sums[0] + sums[1] + sums[2] + sums[3] + learner->nugget +
           learner->level_metric * level_distance(a, b) +
           learner->open_metric * open_distance(learner, a, b);
}

static bool share_a_bit(const uint64_t *a, const uint64_t *b, size_t words)
{
    uint64_t both = 0;
    for (size_t word = 0; word < words; word++)
        both |= a[word] & b[word];
    return both != 0;
}

/* Bands are an octave wide, and the last ends at 2. */
static size_t band_of(float distance)
{
    uint32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    int band = (int)(bits >> 23) - 127 + NEAR_BANDS - 1;
    return band < 0 ? 0 : band >= NEAR_BANDS ? NEAR_BANDS - 1 : (size_t)band;
}

static void measure_distances(struct survey *survey)
{
    struct hwpick__learner *learner = survey->learner;
    const uint64_t *open = hwpick__cell_open(survey->cell);
    size_t measured = 0;
    for (size_t i = 0; i < learner->cell_count; i++) {
        const struct hwpick__cell *other = learner->cells[i];
        survey->distances[i] = -1;
        if (other == survey->cell ||
            !share_a_bit(open, hwpick__cell_sighted(learner, other), learner->words))
            continue;
        measured++;
        float distance = cell_distance(learner, survey->cell, other);
        survey->band_ns[band_of(distance)] += other->time_ns;
        if (!survey->cell->sighting_count) {
            double weight = 1 / (double)(distance * distance);
            survey->level_weight += weight * weight;
            survey->level_sum +=
                weight * weight *
                (other->level + hwpick__plane_rise(learner, hwpick__cell_place(learner, other),
                                                   hwpick__cell_place(learner, survey->cell)));
        }
        if (other->sighting_count < 2)
            continue;
        survey->distances[i] = distance;
        for (size_t k = 0; k < other->sighting_count; k++) {
            const struct hwpick__sighting *sighting = &other->sightings[k];
            float far = distance + sighting->variance + learner->players[sighting->variant].stir -
                        sighting->stir_at;
            float *nearest = &survey->nearest[sighting->variant];
            *nearest = far < *nearest ? far : *nearest;
        }
        measured += other->sighting_count / 4u;
    }
    learner->work_ns -= (double)(3 * learner->cell_count + measured * (8 + learner->place_count / 2));
}

static bool is_worth_hearing(const struct survey *survey, const struct hwpick__cell *other,
                             float distance, float reach)
{
    const uint64_t *open = hwpick__cell_open(survey->cell);
    for (size_t k = 0; k < other->sighting_count; k++) {
        unsigned variant = other->sightings[k].variant;
        if (distance <= reach * survey->nearest[variant] && hwpick__bit(open, variant))
            return true;
    }
    return false;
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
                                  .variant = other->sightings[k].variant,
                                  .ends = k + 1 == count};
        total += heard[k].share;
    }
    for (size_t k = 0; k < count; k++) {
        float spread = 1 / heard[k].share + 1 / fmaxf(total - heard[k].share, total * 1e-5f);
        heard[k].noise = heard[k].variance;
        heard[k].weight = powf(spread, -K(POWER, 4));
    }
    survey->heard_count += count;
}

/* The nearest first, so that those which find no room are the ones that count least. */
static void gather_heard(struct survey *survey)
{
    struct hwpick__learner *learner = survey->learner;
    static const float reaches[] = {1.0001f, 1.4f, 2.2f};
    for (size_t round = 0; round < HWPICK__COUNT(reaches); round++) {
        for (size_t i = 0; i < learner->cell_count; i++) {
            float distance = survey->distances[i];
            if (distance < 0)
                continue;
            const struct hwpick__cell *other = learner->cells[i];
            if (survey->heard_count + other->sighting_count > MOST_HEARD ||
                !is_worth_hearing(survey, other, distance, reaches[round]))
                continue;
            hear_cell(survey, other, distance);
            survey->distances[i] = -1;
        }
    }
    learner->work_ns -= (double)(6 * learner->cell_count + 40 * survey->heard_count);
}

/* By variant. */
struct tally_of_gaps {
    float weight, squares, pull, scatter, distance, noise;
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
                weight /= 1 + departure * departure * K(ROBUST, 1);
            struct tally_of_gaps *sum = &sums[heard[i].variant];
            sum->weight += weight;
            sum->squares = hypotf(sum->squares, weight);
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
            out[i].gap += sums[i].weight > 0 ? (round ? 0.7f : 0.5f) * sums[i].pull / sums[i].weight : 0;
    }
    for (size_t i = 0; i < count; i++) {
        const struct tally_of_gaps *sum = &sums[i];
        out[i].is_known = sum->weight > 0;
        if (!out[i].is_known)
            continue;
        float alone = sum->squares / sum->weight * (sum->squares / sum->weight);
        float expected = (sum->distance * K(PD, 0.25) * (1 + alone) + sum->noise * alone) / sum->weight;
        float pull = sum->pull / sum->weight;
        float seen = fmaxf(0, (sum->scatter - 2 * sum->noise) / sum->weight - pull * pull) / 2;
        out[i].variance = expected + K(SEEN, 0.5) * (1 - alone) * (seen - expected * K(SEEN2, 0.5));
    }
}

static void find_learners(const struct survey *survey, struct hwpick__hearsay *hearsay)
{
    float distance = 1.5f / (1 << (NEAR_BANDS - 1));
    hearsay->near_ns = 0;
    for (size_t band = 0; band < NEAR_BANDS; band++, distance *= 2) {
        float told = 1 - distance / (K(NEARP, 4) * hearsay->variance);
        if (told > 0)
            hearsay->near_ns += (float)survey->band_ns[band] * told * told;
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
    float step = K(ETA, 0.05) * (5 * ratio / (4 + ratio) - 1) / variance;
    const float *here = hwpick__cell_place(learner, cell), *there = hwpick__cell_place(learner, other);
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
    float reach = K(TEACH, 4) * fmaxf(survey->nearest[a->variant], survey->nearest[b->variant]);
    size_t start = (size_t)(hwpick__random(&learner->random) % learner->cell_count), taught = 0;
    for (size_t step = 0; step < learner->cell_count && taught < MOST_TEACHERS; step++) {
        size_t i = (start + step) % learner->cell_count;
        if (survey->distances[i] < 0 || survey->distances[i] > reach)
            continue;
        const struct hwpick__cell *other = learner->cells[i];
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

float hwpick__neighbours_ask(struct hwpick__learner *learner, struct hwpick__cell *cell,
                             struct hwpick__hearsay *out)
{
    memset(out, 0, learner->variant_count * sizeof *out);
    size_t heard_bytes = MOST_HEARD * sizeof(struct heard);
    if (!hwpick__reserve(&learner->scratch, &learner->scratch_bytes,
                         heard_bytes + learner->cell_count * sizeof(float), 1))
        return cell->level;
    struct survey survey = {.learner = learner,
                            .cell = cell,
                            .heard = learner->scratch,
                            .distances = (float *)(void *)((char *)learner->scratch + heard_bytes)};
    for (size_t i = 0; i < learner->variant_count; i++)
        survey.nearest[i] = INFINITY;
    measure_distances(&survey);
    if (cell->fresh_pair != HWPICK__NOBODY)
        learn_from_pair(&survey);
    gather_heard(&survey);
    fit_gaps(&survey, out);
    for (size_t i = 0; i < learner->variant_count; i++) {
        if (!hwpick__bit(hwpick__cell_open(cell), i))
            continue;
        out[i].variance = out[i].is_known ? out[i].variance : 1;
        find_learners(&survey, &out[i]);
    }
    return survey.level_weight > 0 ? (float)(survey.level_sum / survey.level_weight) : cell->level;
}
