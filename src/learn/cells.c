/* Which cell a call belongs to. A shape that recurs has its own, since its neighbours may differ in
 * any way. Calls that never recur share a wide one, or variants could never be compared. */
#include "learn/parts.h"
#include "stats/random.h"

#include <string.h>

/* Reals nearer to 0 than this are alike. */
#define LEAST_REAL 0x1p-30
/* What mixing categories is taken to blur, in the logarithm of time. */
#define CATEGORY_BLUR 4.0f

enum {
    CENSUS_LOOKS = 48,
    MOST_WIDE_CELLS = 640,
    /* A shape leaves a wide cell once it has been about a third of its calls. */
    RECURRENCE_STEP = 2,
    RECURRENCE_BAR = 7,
    EVICTION_SAMPLE = 12
};

static uint64_t stir_digest(uint64_t digest, uint64_t number)
{
    digest = (digest ^ number) * UINT64_C(0xbf58476d1ce4e5b9) + 1;
    return digest ^ digest >> 29;
}

static float place_of_value(const struct hwpick_dim *dim, uint64_t value)
{
    if (dim->kind == HWPICK_DIM_SIZE)
        return value ? log2f((float)value) : -1;
    if (dim->kind == HWPICK_DIM_CATEGORY)
        return (float)value;
    double real = hwpick_real_value(value);
    return (float)copysign(log2(1 + fmin(fabs(real), 1e100) / LEAST_REAL), real);
}

/* To three digits, since people read routes. */
static double rounded_real(double real)
{
    double digits = real > 0 ? 2 - floor(log10(real)) : 0, scale = pow(10, fabs(digits));
    return digits < 0 ? round(real / scale) * scale : round(real * scale) / scale;
}

uint64_t hwpick__value_at_place(const struct hwpick__learner *learner, size_t dim, float place)
{
    if (learner->dims->dims[dim].kind == HWPICK_DIM_REAL)
        return hwpick_real(
            copysign(rounded_real((exp2(fabs((double)place)) - 1) * LEAST_REAL), (double)place));
    return learner->dims->dims[dim].kind == HWPICK_DIM_SIZE ? hwpick__size_at(place)
                                                            : (uint64_t)place;
}

static uint64_t patch_of(const struct hwpick__learner *learner, const float *place)
{
    uint64_t patch = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        bool is_category = learner->dims->dims[dim].kind == HWPICK_DIM_CATEGORY;
        /* The offset keeps it positive, and a power of two off a border. */
        if (!(learner->ignored >> dim & 1))
            patch = stir_digest(
                patch, (uint32_t)(is_category ? place[dim]
                                              : place[dim] / learner->grains[dim] + 4096.03f));
    }
    return patch;
}

void hwpick__spot_init(struct hwpick__spot *spot, const struct hwpick__learner *learner,
                       const uint64_t *call, const struct hwpick__offer *offer)
{
    spot->call = call;
    spot->offer = offer;
    spot->shape = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        spot->place[dim] = place_of_value(&learner->dims->dims[dim], call[dim]);
        spot->shape = stir_digest(spot->shape, call[dim]);
    }
    spot->patch = patch_of(learner, spot->place);
}

static struct hwpick__cell **bucket_of(const struct hwpick__learner *learner, uint64_t patch)
{
    return (struct hwpick__cell **)&learner->buckets[patch % HWPICK__CELL_BUCKETS];
}

/* A border of a rule or of `valid` that runs through a patch is kept. */
static bool is_of_guise(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                        const struct hwpick__offer *offer)
{
    if (cell->guise)
        return cell->guise == offer->guise;
    for (size_t word = 0; word < learner->words; word++)
        if (hwpick__cell_open(cell)[word] & ~offer->open[word])
            return false;
    return cell->unlearnt == offer->unlearnt || cell->unlearnt == HWPICK__NOBODY;
}

struct hwpick__cell *hwpick__cell_find(const struct hwpick__learner *learner,
                                       const struct hwpick__spot *spot)
{
    struct hwpick__cell *wide = NULL;
    for (struct hwpick__cell *cell = *bucket_of(learner, spot->patch); cell; cell = cell->next) {
        if (!cell->is_wide && cell->shape == spot->shape)
            return cell;
        if (cell->is_wide && cell->patch == spot->patch &&
            is_of_guise(learner, cell, spot->offer) && (!wide || cell->time_ns > wide->time_ns))
            wide = cell;
    }
    return wide;
}

static void link_cell(struct hwpick__learner *learner, struct hwpick__cell *cell)
{
    struct hwpick__cell **bucket = bucket_of(learner, cell->patch);
    cell->next = *bucket;
    *bucket = cell;
}

static void swap_cells(struct hwpick__learner *learner, size_t a, size_t b)
{
    struct hwpick__cell *cell = learner->cells[a];
    learner->cells[a] = learner->cells[b];
    learner->cells[b] = cell;
    learner->cells[a]->index = (uint16_t)a;
    cell->index = (uint16_t)b;
}

static void drop_cell(struct hwpick__learner *learner, struct hwpick__cell *cell)
{
    struct hwpick__cell **link = bucket_of(learner, cell->patch);
    while (*link != cell)
        link = &(*link)->next;
    *link = cell->next;
    if (cell->index < learner->paired_count)
        swap_cells(learner, cell->index, --learner->paired_count);
    swap_cells(learner, cell->index, --learner->cell_count);
    learner->bytes -= learner->cell_bytes + cell->sighting_count * sizeof *cell->sightings;
    learner->wide_count -= cell->is_wide;
    free(cell->sightings);
    free(cell);
}

double hwpick__cell_worth(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    double mean_ns = hwpick__mean_call_ns(learner);
    double age = 1 + (double)(learner->looks - cell->seen_at) / K(AGE, 16384);
    return (cell->time_ns + K(CALLW, 0.02) * cell->calls * mean_ns) / (age * age);
}

static void evict_cell(struct hwpick__learner *learner)
{
    size_t least = 0;
    double least_worth = INFINITY;
    double mean_ns = hwpick__mean_call_ns(learner);
    for (size_t i = 0; i < EVICTION_SAMPLE; i++) {
        size_t index = (size_t)(hwpick__random(&learner->random) % learner->cell_count);
        const struct hwpick__cell *cell = learner->cells[index];
        /* A comparison serves the neighbours too. */
        double worth =
            hwpick__cell_worth(learner, cell) + K(PAIRW, 0) * mean_ns * (cell->sighting_count > 1);
        if (worth < least_worth && !(cell->is_item && learner->grower)) {
            least = index;
            least_worth = worth;
        }
    }
    if (least_worth < INFINITY)
        drop_cell(learner, learner->cells[least]);
}

/* It must be zeroed. */
static void fill_cell(const struct hwpick__learner *learner, struct hwpick__cell *cell,
                      const struct hwpick__spot *spot, bool is_wide)
{
    *cell = (struct hwpick__cell){.shape = spot->shape,
                                  .patch = spot->patch,
                                  .noise = learner->noise[is_wide],
                                  .seen_at = learner->looks,
                                  .holder = HWPICK__NOBODY,
                                  .unlearnt = spot->offer ? spot->offer->unlearnt : HWPICK__NOBODY,
                                  .guise = spot->offer ? spot->offer->guise : 0,
                                  .ruled = HWPICK__NOBODY,
                                  .fresh_pair = HWPICK__NOBODY,
                                  .is_wide = is_wide,
                                  .is_stale = true};
    memcpy(hwpick__cell_place(learner, cell), spot->place, learner->dim_count * sizeof(float));
    memcpy(hwpick__cell_call(learner, cell), spot->call, learner->dim_count * sizeof(uint64_t));
}

struct hwpick__cell *hwpick__cell_imagine(const struct hwpick__learner *learner,
                                          const struct hwpick__spot *spot,
                                          const struct hwpick__offer *offer,
                                          union hwpick__loose_cell *room)
{
    memset(room, 0, learner->cell_bytes);
    fill_cell(learner, &room->cell, spot, false);
    room->cell.looks = 1;
    room->cell.holder = offer->pick;
    memcpy(hwpick__cell_open(&room->cell), offer->open, learner->words * sizeof *offer->open);
    return &room->cell;
}

static struct hwpick__cell *make_cell(struct hwpick__learner *learner,
                                      const struct hwpick__spot *spot, bool is_wide)
{
    for (int i = 0; i < 8 && learner->cell_count > 1 &&
                    (learner->cell_count == HWPICK__MOST_CELLS ||
                     learner->bytes + learner->cell_bytes > learner->terms.most_bytes);
         i++)
        evict_cell(learner);
    if (learner->cell_count == HWPICK__MOST_CELLS ||
        learner->bytes > learner->terms.most_bytes / 8 * 9)
        return NULL;
    struct hwpick__cell *cell = hwpick__reserve(&learner->cells, &learner->cell_capacity,
                                                learner->cell_count + 1, sizeof(void *))
                                    ? hwpick__alloc(1, learner->cell_bytes)
                                    : NULL;
    if (!cell)
        return NULL;
    fill_cell(learner, cell, spot, is_wide);
    cell->index = (uint16_t)learner->cell_count;
    learner->cells[learner->cell_count++] = cell;
    learner->bytes += learner->cell_bytes;
    learner->wide_count += is_wide;
    link_cell(learner, cell);
    return cell;
}

/* How much a patch blurs along a dimension. */
static float blur_of(const struct hwpick__learner *learner, size_t dim)
{
    if (learner->dims->dims[dim].kind == HWPICK_DIM_CATEGORY)
        return CATEGORY_BLUR;
    return learner->grains[dim] *
           (K(GSLOPE, 0.5) * fabsf((float)learner->plane[dim]) + sqrtf(learner->metric[dim]));
}

/* Of the latest cells. */
static float range_of(const struct hwpick__learner *learner, size_t dim)
{
    float low = INFINITY, high = -INFINITY;
    for (size_t i = learner->cell_count; i-- > 0 && i + CENSUS_LOOKS >= learner->cell_count;) {
        float place = hwpick__cell_place(learner, learner->cells[i])[dim];
        low = place < low ? place : low;
        high = place > high ? place : high;
    }
    return high - low;
}

/* False if no side can be. */
static bool widen_a_side(struct hwpick__learner *learner, const float *ranges)
{
    size_t best = learner->dim_count;
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        if (!(learner->ignored >> dim & 1) && ranges[dim] > 0 &&
            (best == learner->dim_count || blur_of(learner, dim) < blur_of(learner, best)))
            best = dim;
    if (best == learner->dim_count)
        return false;
    learner->grains[best] *= 2;
    /* However wide they are, a border between patches may run through the calls. */
    if (learner->grains[best] >= ranges[best] ||
        learner->dims->dims[best].kind == HWPICK_DIM_CATEGORY)
        learner->ignored |= UINT32_C(1) << best;
    return true;
}

static bool coarsen(struct hwpick__learner *learner)
{
    float ranges[HWPICK_MAX_DIMS];
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        ranges[dim] = range_of(learner, dim);
    size_t widened = 0;
    while (widened <= learner->dim_count / 2 && widen_a_side(learner, ranges))
        widened++;
    learner->wide_count /= widened ? 2 : 1;
    return widened != 0;
}

static bool refine(struct hwpick__learner *learner)
{
    size_t best = learner->dim_count;
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        if (learner->grains[dim] > 1.5f * HWPICK__FINEST_GRAIN &&
            (best == learner->dim_count || blur_of(learner, dim) > blur_of(learner, best)))
            best = dim;
    if (best == learner->dim_count)
        return false;
    learner->grains[best] /= 2;
    learner->has_refined = true;
    learner->ignored &= ~(UINT32_C(1) << best);
    /* Each now stands for only a part of the calls that it was timed on. */
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        for (size_t k = 0; cell->is_wide && k < cell->sighting_count; k++) {
            cell->sightings[k].variance = fmaxf(cell->sightings[k].variance, cell->noise / 2);
            cell->sightings[k].samples =
                cell->sightings[k].samples < 2 ? cell->sightings[k].samples : 2;
        }
        cell->looks = cell->is_wide && cell->looks > 4 ? 4 : cell->looks;
    }
    return true;
}

/* Wide cells that now share a patch stay, as neighbours, and the busiest gets its calls. */
static void refile_cells(struct hwpick__learner *learner)
{
    memset(learner->buckets, 0, sizeof learner->buckets);
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        cell->patch = patch_of(learner, hwpick__cell_place(learner, cell));
        link_cell(learner, cell);
    }
    learner->refiled_at = learner->looks;
    learner->work_ns -= (double)(learner->cell_count * (10 + 2 * learner->dim_count));
}

void hwpick__cell_visit(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__spot *spot)
{
    learner->lately.looks++;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        learner->lowest[dim] =
            spot->place[dim] < learner->lowest[dim] ? spot->place[dim] : learner->lowest[dim];
        learner->highest[dim] =
            spot->place[dim] > learner->highest[dim] ? spot->place[dim] : learner->highest[dim];
    }
    if (!cell)
        return;
    cell->looks++;
    cell->seen_at = learner->looks;
    cell->guise = spot->offer->guise;
    learner->lately.repeats += cell->shape == spot->shape;
    if (!cell->is_wide)
        return;
    if (cell->shape == spot->shape)
        cell->recurrences =
            (uint8_t)(cell->recurrences + (cell->recurrences < RECURRENCE_BAR) * RECURRENCE_STEP);
    else if (cell->recurrences)
        cell->recurrences--;
    else
        cell->shape = spot->shape;
}

/* True if patches have changed. */
static bool take_census(struct hwpick__learner *learner)
{
    uint32_t looks = learner->lately.looks;
    if (looks < CENSUS_LOOKS)
        return false;
    learner->shapes_recur = learner->lately.repeats * K(RECUR, 6) > (float)looks;
    bool is_sparse = !learner->shapes_recur && learner->lately.new_patches * K(SPARSE, 3) >
                                                   looks * (1 + learner->has_refined);
    /* Patches that are visited often enough to have been learnt can afford to be smaller. */
    bool is_dense =
        learner->lately.new_patches * 24 < looks &&
        learner->wide_count < K(WIDES, MOST_WIDE_CELLS) / 3 &&
        learner->looks - learner->refiled_at > K(DENSE, 12) * (float)(learner->wide_count + 4);
    memset(&learner->lately, 0, sizeof learner->lately);
    bool has_changed = is_sparse || learner->wide_count > K(WIDES, MOST_WIDE_CELLS)
                           ? coarsen(learner)
                           : is_dense && refine(learner);
    if (has_changed)
        refile_cells(learner);
    return has_changed;
}

/* Makes one of the patch's shapes that were seen only once stand for it, if there are enough. */
static struct hwpick__cell *widen_patch(struct hwpick__learner *learner,
                                        const struct hwpick__spot *spot)
{
    struct hwpick__cell *once = NULL;
    unsigned count = 0, alike = 0, all = 0;
    for (struct hwpick__cell *cell = *bucket_of(learner, spot->patch); cell; cell = cell->next) {
        all += cell->patch == spot->patch;
        if (cell->patch != spot->patch || cell->is_wide || cell->guise != spot->offer->guise)
            continue;
        alike++;
        count += cell->looks == 1;
        once = !once || cell->looks < once->looks ? cell : once;
    }
    learner->lately.new_patches += !all;
    if (!once || (count < (learner->shapes_recur ? K(ONCE, 3) : 1) &&
                  (alike < K(ALIKE, 4) || once->looks > K(ALIKEL, 3))))
        return NULL;
    for (struct hwpick__cell *cell = *bucket_of(learner, spot->patch), *next; cell; cell = next) {
        next = cell->next;
        if (cell != once && cell->patch == spot->patch && cell->guise == once->guise &&
            !cell->is_wide && cell->looks <= K(ABSORB, 2) && cell->sighting_count < 2 &&
            !(cell->is_item && learner->grower)) {
            once->calls += cell->calls;
            once->time_ns += cell->time_ns;
            drop_cell(learner, cell);
        }
    }
    once->is_wide = true;
    once->noise = learner->noise[true];
    for (size_t i = 0; i < once->sighting_count; i++)
        once->sightings[i].variance = fmaxf(once->sightings[i].variance, once->noise);
    learner->wide_count++;
    return once;
}

struct hwpick__cell *hwpick__cell_settle(struct hwpick__learner *learner,
                                         const struct hwpick__spot *spot)
{
    struct hwpick__spot moved;
    if (take_census(learner)) {
        moved = *spot;
        moved.patch = patch_of(learner, spot->place);
        spot = &moved;
    }
    struct hwpick__cell *cell = hwpick__cell_find(learner, spot);
    if (cell && cell->is_wide && cell->shape == spot->shape &&
        cell->recurrences >= RECURRENCE_BAR) {
        cell->recurrences = 0;
        cell = make_cell(learner, spot, false);
        if (cell)
            cell->looks = 2;
        return cell;
    }
    if (!cell)
        cell = widen_patch(learner, spot);
    if (cell)
        return cell;
    cell = make_cell(learner, spot, false);
    if (cell)
        cell->looks = 1;
    return cell;
}

struct hwpick__cell *hwpick__cell_restore(struct hwpick__learner *learner,
                                          const struct hwpick__spot *spot, bool is_wide)
{
    for (struct hwpick__cell *cell = *bucket_of(learner, spot->patch); cell; cell = cell->next)
        if (cell->is_wide == is_wide && memcmp(hwpick__cell_call(learner, cell), spot->call,
                                               learner->dim_count * sizeof(uint64_t)) == 0)
            return cell;
    return make_cell(learner, spot, is_wide);
}

void hwpick__cells_release(struct hwpick__learner *learner)
{
    for (size_t i = 0; i < learner->cell_count; i++) {
        free(learner->cells[i]->sightings);
        free(learner->cells[i]);
    }
    free(learner->cells);
}

struct hwpick__sighting *hwpick__sighting_find(const struct hwpick__cell *cell, unsigned variant)
{
    for (size_t i = 0; i < cell->sighting_count; i++)
        if (cell->sightings[i].variant == variant)
            return &cell->sightings[i];
    return NULL;
}

struct hwpick__sighting *hwpick__sighting_add(struct hwpick__learner *learner,
                                              struct hwpick__cell *cell, unsigned variant)
{
    /* Cells that are made later evict others, but these may be all that there ever are. */
    if (cell->sighting_count > 1 && learner->bytes > learner->terms.most_bytes / 8 * 9)
        return NULL;
    struct hwpick__sighting *all = hwpick__alloc(cell->sighting_count + 1u, sizeof *all);
    if (!all)
        return NULL;
    if (cell->sightings)
        memcpy(all, cell->sightings, cell->sighting_count * sizeof *all);
    free(cell->sightings);
    cell->sightings = all;
    learner->bytes += sizeof *all;
    hwpick__set_bit(hwpick__cell_sighted(learner, cell), variant);
    all[cell->sighting_count] = (struct hwpick__sighting){.drift_at = cell->drift,
                                                          .stir_at = learner->players[variant].stir,
                                                          .variant = (uint8_t)variant};
    if (cell->sighting_count == 1)
        swap_cells(learner, cell->index, learner->paired_count++);
    return &all[cell->sighting_count++];
}
