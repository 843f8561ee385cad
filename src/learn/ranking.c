/* The ranking of a leaf. Its cells may have different variants open, so one ranking can give each
 * its own holder. */
#include "learn/parts.h"

#include <string.h>

/* An item's row has a byte for each candidate, and last for the rungs below. */
enum { ROW_BYTES = HWPICK__MOST_RANKED + 1, CLOSED = 255, WORST = 254 };

/* Bytes are on a square-root scale, up to this. */
#define MOST_REGRET 16.0f
/* For a variant that the cell knows too little of to have kept. */
#define UNLISTED_HANDICAP 1.5f

float hwpick__regret_at(float handicap)
{
    handicap -= 0.01f;
    return handicap > 0 ? hwpick__less(handicap + handicap * handicap, MOST_REGRET) : 0;
}

static uint8_t regret_byte(float handicap)
{
    return (uint8_t)(sqrtf(hwpick__regret_at(handicap) / MOST_REGRET) * WORST + 0.5f);
}

static float byte_regret(uint8_t byte)
{
    return (float)(byte * byte) * (MOST_REGRET / (WORST * WORST));
}

/* The heaviest holders, and then whatever else beats the rungs below. Returns how many. */
static size_t choose_candidates(const struct hwpick__learner *learner,
                                const struct hwpick__item *items, size_t count, uint8_t *out)
{
    float merits[HWPICK_MAX_VARIANTS];
    memset(merits, 0, learner->variant_count * sizeof *merits);
    for (size_t i = 0; i < count; i++) {
        const struct hwpick__cell *cell = items[i].cell;
        const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
        merits[items[i].holder] += items[i].weight;
        for (size_t k = 1; k < cell->rival_count; k++)
            if (rivals[k].is_sighted && cell->unlearnt != cell->holder)
                merits[rivals[k].variant] +=
                    items[i].weight * 1e-3f / (1 + rivals[k].gap * rivals[k].gap);
    }
    size_t chosen = 0;
    for (; chosen < HWPICK__MOST_RANKED; chosen++) {
        size_t best = 0;
        for (size_t i = 1; i < learner->variant_count; i++)
            best = merits[i] > merits[best] ? i : best;
        if (!(merits[best] > 0))
            break;
        out[chosen] = (uint8_t)best;
        merits[best] = 0;
    }
    return chosen;
}

/* It was guessed at, and has since been found far behind. */
static bool is_outdated(const struct hwpick__learner *learner, const struct hwpick__rival *rival)
{
    return rival->is_guess && learner->players[rival->variant].record.worst_gap > 1;
}

static void fill_row(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                     const uint8_t *candidates, size_t count, const uint8_t *columns, uint8_t *row)
{
    const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
    /* A stored cell does not say what was closed. */
    for (size_t k = 0; k < count; k++)
        row[k] = hwpick__bit(hwpick__cell_open(cell), candidates[k])
                     ? regret_byte(UNLISTED_HANDICAP)
                 : cell->looks ? CLOSED
                               : regret_byte(0.1f);
    row[ROW_BYTES - 1] = regret_byte(0.2f);
    for (size_t k = 0; k < cell->rival_count; k++) {
        uint8_t byte =
            regret_byte(hwpick__handicap(learner, cell, &rivals[k]) +
                        (rivals[k].is_risky || is_outdated(learner, &rivals[k]) ? 3.0f : 0.0f));
        if (columns[rivals[k].variant] < count)
            row[columns[rivals[k].variant]] = byte;
        if (rivals[k].variant == cell->unlearnt)
            row[ROW_BYTES - 1] = byte;
    }
    /* Under poor rules a tie goes to what was learnt, which is the better guess for new calls. */
    if (!row[ROW_BYTES - 1] && hwpick__distrust(learner) > 0.5f)
        row[ROW_BYTES - 1] = 1;
}

/* Over the items that no variant of the ranking serves yet, by candidate. */
struct standings {
    double weight[HWPICK__MOST_RANKED], regret[HWPICK__MOST_RANKED], below[HWPICK__MOST_RANKED];
    size_t open[HWPICK__MOST_RANKED];
};

static void add_standing(struct standings *sums, const uint8_t *row, size_t count, float weight)
{
    for (size_t k = 0; k < count; k++) {
        if (row[k] == CLOSED)
            continue;
        sums->open[k] += weight > 0 ? 1 : SIZE_MAX;
        sums->weight[k] += weight;
        sums->regret[k] += weight * byte_regret(row[k]);
        sums->below[k] += weight * byte_regret(row[ROW_BYTES - 1]);
    }
}

static size_t least_regretted(const struct standings *sums, size_t count, const bool *taken)
{
    size_t best = count;
    for (size_t k = 0; k < count; k++)
        if (!taken[k] && sums->open[k] &&
            (best == count ||
             sums->regret[k] * sums->weight[best] < sums->regret[best] * sums->weight[k]))
            best = k;
    return best;
}

void hwpick__items_rank(const struct hwpick__learner *learner, const struct hwpick__item *items,
                        size_t count, uint8_t *rows, struct hwpick__ranking *out)
{
    uint8_t candidates[HWPICK__MOST_RANKED], columns[HWPICK_MAX_VARIANTS];
    size_t width = choose_candidates(learner, items, count, candidates);
    memset(columns, CLOSED, learner->variant_count);
    for (size_t k = 0; k < width; k++)
        columns[candidates[k]] = (uint8_t)k;
    struct standings all = {0};
    double regret = 0, weight = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t *row = rows + i * ROW_BYTES;
        fill_row(learner, items[i].cell, candidates, width, columns, row);
        add_standing(&all, row, width, items[i].weight);
        regret += items[i].weight * byte_regret(row[ROW_BYTES - 1]);
        weight += items[i].weight;
    }

    *out = (struct hwpick__ranking){.regret = regret, .unlearnt_regret = regret};
    struct standings left = all;
    bool taken[HWPICK__MOST_RANKED] = {0};
    size_t length = 0;
    for (size_t best; (best = least_regretted(&left, width, taken)) < width;) {
        regret += left.regret[best] - left.below[best];
        taken[best] = true;
        out->variants[length++] = candidates[best];
        for (size_t i = 0; i < count; i++) {
            uint8_t *row = rows + i * ROW_BYTES;
            if (row[best] == CLOSED)
                continue;
            add_standing(&left, row, width, -items[i].weight);
            memset(row, CLOSED, width);
        }
        if (regret < out->regret - 1e-7 * weight) {
            out->regret = fmax(regret, 0);
            out->count = length;
        }
    }

    uint64_t ranked[HWPICK__OFFER_WORDS] = {0};
    for (size_t i = 0; i < out->count; i++)
        hwpick__set_bit(ranked, out->variants[i]);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *open = hwpick__cell_open(items[i].cell);
        for (size_t word = 0;
             !hwpick__share_a_bit(open, ranked, learner->words) && word < learner->words; word++)
            out->barred[word] |= open[word];
    }

    /* The next best, for when those may not run. */
    memset(taken, 0, sizeof taken);
    for (size_t i = 0; i < out->count; i++)
        taken[columns[out->variants[i]]] = true;
    for (size_t best; out->count && (best = least_regretted(&all, width, taken)) < width;) {
        taken[best] = true;
        if (!hwpick__bit(out->barred, candidates[best]) && all.regret[best] < all.below[best])
            out->variants[out->count++] = candidates[best];
    }
}
