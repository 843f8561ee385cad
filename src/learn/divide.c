/* The test of one dimension that best parts some cells by their holders. */
#include "learn/parts.h"

#include <string.h>

enum { SPLIT_BINS = 32 };

static float item_place(const struct hwpick__learner *learner, const struct hwpick__item *item,
                        size_t dim)
{
    return hwpick__cell_place(learner, item->cell)[dim];
}

void hwpick__items_extent(const struct hwpick__learner *learner, const struct hwpick__item *items,
                          size_t count, size_t dim, float *low, float *high)
{
    *low = HWPICK__VAST;
    *high = -HWPICK__VAST;
    for (size_t i = 0; i < count; i++) {
        *low = hwpick__less(*low, item_place(learner, &items[i], dim));
        *high = hwpick__more(*high, item_place(learner, &items[i], dim));
    }
}

/* Of the items' holders, by their stakes. */
struct purity {
    double stakes[HWPICK_MAX_VARIANTS];
    double total, squares;
};

static void clear_purity(struct purity *purity, size_t variant_count)
{
    memset(purity->stakes, 0, variant_count * sizeof *purity->stakes);
    purity->total = purity->squares = 0;
}

static void add_stakes(struct purity *purity, const struct hwpick__item *items, size_t count,
                       double sign)
{
    for (size_t i = 0; i < count; i++) {
        double stake = sign * items[i].stake;
        purity->squares += stake * (2 * purity->stakes[items[i].holder] + stake);
        purity->stakes[items[i].holder] += stake;
        purity->total += stake;
    }
}

static double purity_score(const struct purity *purity)
{
    return purity->total > 1e-9 ? fmin(purity->squares / purity->total, purity->total) : 0;
}

/* `ends` gets where each bin's items end. */
static void sort_into_bins(const struct hwpick__item *items, size_t count, struct hwpick__item *out,
                           size_t *ends)
{
    memset(ends, 0, SPLIT_BINS * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[items[i].bin]++;
    for (size_t bin = 0, start = 0; bin < SPLIT_BINS; bin++) {
        size_t in_bin = ends[bin];
        ends[bin] = start;
        start += in_bin;
    }
    for (size_t i = 0; i < count; i++)
        out[ends[items[i].bin]++] = items[i];
}

/* Between the items up to `middle` and the rest. A shape that has its own cell beside a wide one
 * may be special, and speaks for itself alone. */
static void place_border(const struct hwpick__learner *learner, const struct hwpick__item *items,
                         size_t count, size_t middle, struct hwpick__division *out)
{
    size_t dim = out->fork.dim;
    const struct hwpick__item *low = items, *high = items + middle;
    for (size_t i = 0; i < count; i++) {
        float place = item_place(learner, &items[i], dim);
        low = i < middle && place > item_place(learner, low, dim) ? &items[i] : low;
        high = i >= middle && place < item_place(learner, high, dim) ? &items[i] : high;
    }
    float from = item_place(learner, low, dim), to = item_place(learner, high, dim);
    out->place = from + (to - from) / 2;
    uint64_t limit = hwpick__value_at_place(learner, dim, out->place);
    uint64_t least = hwpick__cell_call(learner, low->cell)[dim];
    uint64_t most = hwpick__cell_call(learner, high->cell)[dim];
    bool one_is_special =
        to - from < learner->patches.grains[dim] && low->cell->is_wide != high->cell->is_wide;
    if (limit >= most || (one_is_special && low->cell->is_wide))
        limit = most - (most > 0);
    if (limit < least || (one_is_special && high->cell->is_wide))
        limit = least;
    out->fork.kind = HWPICK__FORK_AT_MOST;
    out->fork.limit = limit;
}

/* The bin that is best parted from the rest, `singly` or with those before it. SPLIT_BINS: none
 * beats `*score`. */
static size_t best_bin(const struct hwpick__learner *learner, const struct hwpick__item *sorted,
                       const size_t *ends, bool singly, double *score)
{
    size_t count = ends[SPLIT_BINS - 1], best = SPLIT_BINS;
    struct purity yes, no;
    clear_purity(&yes, learner->variant_count);
    clear_purity(&no, learner->variant_count);
    add_stakes(&no, sorted, count, 1);
    for (size_t bin = 0, start = 0; bin < SPLIT_BINS; start = ends[bin++]) {
        if (ends[bin] == start || (!singly && ends[bin] == count))
            continue;
        add_stakes(&yes, sorted + start, ends[bin] - start, 1);
        add_stakes(&no, sorted + start, ends[bin] - start, -1);
        double purity = purity_score(&yes) + purity_score(&no);
        best = purity > *score ? bin : best;
        *score = fmax(*score, purity);
        add_stakes(&yes, sorted + start, singly ? ends[bin] - start : 0, -1);
        add_stakes(&no, sorted + start, singly ? ends[bin] - start : 0, 1);
    }
    return best;
}

void hwpick__items_divide(const struct hwpick__learner *learner, struct hwpick__item *items,
                          size_t count, size_t dim, struct hwpick__item *spare,
                          struct hwpick__division *best)
{
    float low, high;
    hwpick__items_extent(learner, items, count, dim, &low, &high);
    if (!(high - low > 1e-7f))
        return;
    /* With few categories, each has a bin and is tried against the rest. */
    bool singly = hwpick__is_category(learner, dim) && high < SPLIT_BINS;
    float scale = singly ? 1 : (SPLIT_BINS - 0.01f) / (high - low), origin = singly ? 0 : low;
    for (size_t i = 0; i < count; i++)
        items[i].bin = (uint8_t)((item_place(learner, &items[i], dim) - origin) * scale);
    size_t ends[SPLIT_BINS];
    sort_into_bins(items, count, spare, ends);
    size_t bin = best_bin(learner, spare, ends, singly, &best->score);
    if (bin == SPLIT_BINS)
        return;
    best->fork = (struct hwpick__fork){.kind = HWPICK__FORK_AMONG, .dim = (uint8_t)dim};
    if (!hwpick__is_category(learner, dim)) {
        place_border(learner, spare, count, ends[bin], best);
        return;
    }
    /* Of many, the ones so far that share the last one's word. */
    unsigned last = (unsigned)item_place(learner, &spare[ends[bin] - 1], dim);
    best->fork.other = (uint8_t)(last / 64);
    best->fork.limit = singly ? UINT64_C(1) << last % 64 : UINT64_MAX >> (63 - last % 64);
}
