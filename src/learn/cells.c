/* Which cell a call belongs to. A shape that recurs has its own, since its neighbours may differ in
 * any way. Calls that never recur share a wide one, or variants could never be compared. */
#include "learn/parts.h"
#include "stats/random.h"

#include <string.h>

enum {
    /* A shape leaves a wide cell once it has been about a third of its calls. */
    RECURRENCE_STEP = 2,
    RECURRENCE_BAR = 7,
    /* A cell that has not been seen for this many looks is worth a quarter. */
    AGEING_LOOKS = 16384,
    EVICTION_SAMPLE = 12,
    MOST_EVICTIONS = 8
};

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

void hwpick__cell_visit(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__spot *spot)
{
    struct hwpick__patches *patches = &learner->patches;
    patches->looks++;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        patches->lowest[dim] = hwpick__less(patches->lowest[dim], spot->place[dim]);
        patches->highest[dim] = hwpick__more(patches->highest[dim], spot->place[dim]);
    }
    if (!cell)
        return;
    cell->looks += cell->looks < UINT32_MAX;
    cell->seen_at = learner->looks;
    cell->guise = spot->offer->guise;
    patches->repeats += cell->shape == spot->shape;
    if (!cell->is_wide)
        return;
    if (cell->shape == spot->shape && cell->recurrences < RECURRENCE_BAR)
        cell->recurrences += RECURRENCE_STEP;
    else if (cell->shape != spot->shape && cell->recurrences)
        cell->recurrences--;
    else
        cell->shape = spot->shape;
}

double hwpick__cell_worth(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    double age = 1 + (double)(learner->looks - cell->seen_at) / AGEING_LOOKS;
    return (cell->time_ns + 0.02 * cell->calls * hwpick__mean_call_ns(learner)) / (age * age);
}

float hwpick__cell_rise(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                        const struct hwpick__spot *spot)
{
    return cell->is_wide
               ? hwpick__plane_rise(learner, hwpick__cell_place(learner, cell), spot->place)
               : 0;
}

static void link_cell(struct hwpick__learner *learner, struct hwpick__cell *cell)
{
    struct hwpick__cell **bucket = bucket_of(learner, cell->patch);
    cell->next = *bucket;
    *bucket = cell;
}

/* Wide cells that now share a patch stay, as neighbours, and the busiest gets its calls. */
static void refile_cells(struct hwpick__learner *learner)
{
    memset(learner->buckets, 0, sizeof learner->buckets);
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        cell->patch = hwpick__patch_at(learner, hwpick__cell_place(learner, cell));
        link_cell(learner, cell);
    }
    learner->accounts.work_ns -= (double)(learner->cell_count * (10 + 2 * learner->dim_count));
}

static void swap_cells(struct hwpick__learner *learner, size_t a, size_t b)
{
    struct hwpick__cell *cell = learner->cells[a];
    learner->cells[a] = learner->cells[b];
    learner->cells[b] = cell;
    learner->cells[a]->index = (uint16_t)a;
    cell->index = (uint16_t)b;
}

static bool may_drop(const struct hwpick__learner *learner, const struct hwpick__cell *cell)
{
    return !(cell->is_item && learner->grower);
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
    learner->patches.wide_count -= cell->is_wide && learner->patches.wide_count;
    free(cell->sightings);
    free(cell);
}

static void evict_cell(struct hwpick__learner *learner)
{
    struct hwpick__cell *least = NULL;
    for (size_t i = 0; i < EVICTION_SAMPLE; i++) {
        struct hwpick__cell *cell =
            learner->cells[hwpick__random(&learner->random) % learner->cell_count];
        if (may_drop(learner, cell) &&
            (!least || hwpick__cell_worth(learner, cell) < hwpick__cell_worth(learner, least)))
            least = cell;
    }
    if (least)
        drop_cell(learner, least);
}

/* Sightings may take it past the limit at which cells are evicted, but not far. */
static bool is_overfull(const struct hwpick__learner *learner)
{
    return learner->bytes > learner->terms.most_bytes / 8 * 9;
}

/* It must be zeroed. */
static void fill_cell(const struct hwpick__learner *learner, struct hwpick__cell *cell,
                      const struct hwpick__spot *spot, bool is_wide)
{
    *cell = (struct hwpick__cell){.shape = spot->shape,
                                  .patch = spot->patch,
                                  .noise = learner->noise[is_wide],
                                  .looks = spot->offer != NULL,
                                  .seen_at = learner->looks,
                                  .holder = HWPICK__NOBODY,
                                  .unlearnt = spot->offer ? spot->offer->unlearnt : HWPICK__NOBODY,
                                  .ruled = HWPICK__NOBODY,
                                  .guise = spot->offer ? spot->offer->guise : 0,
                                  .fresh_pair = HWPICK__NOBODY,
                                  .is_wide = is_wide,
                                  .is_stale = true};
    memcpy(hwpick__cell_place(learner, cell), spot->place, learner->dim_count * sizeof(float));
    memcpy(hwpick__cell_call(learner, cell), spot->call, learner->dim_count * sizeof(uint64_t));
}

struct hwpick__cell *hwpick__cell_imagine(const struct hwpick__learner *learner,
                                          const struct hwpick__spot *spot,
                                          union hwpick__loose_cell *room)
{
    memset(room, 0, learner->cell_bytes);
    fill_cell(learner, &room->cell, spot, false);
    room->cell.holder = spot->offer->pick;
    memcpy(hwpick__cell_open(&room->cell), spot->offer->open, learner->words * sizeof(uint64_t));
    return &room->cell;
}

static struct hwpick__cell *make_cell(struct hwpick__learner *learner,
                                      const struct hwpick__spot *spot, bool is_wide)
{
    for (int i = 0; i < MOST_EVICTIONS && learner->cell_count > 1 &&
                    (learner->cell_count == HWPICK__MOST_CELLS ||
                     learner->bytes + learner->cell_bytes > learner->terms.most_bytes);
         i++)
        evict_cell(learner);
    if (learner->cell_count == HWPICK__MOST_CELLS || is_overfull(learner))
        return NULL;
    struct hwpick__cell *cell = hwpick__reserve(&learner->cells, &learner->cell_capacity,
                                                learner->cell_count + 1, sizeof(void *))
                                    ? hwpick__alloc(1, learner->cell_bytes)
                                    : NULL;
    learner->has_lacked_memory |= !cell;
    if (!cell)
        return NULL;
    fill_cell(learner, cell, spot, is_wide);
    cell->index = (uint16_t)learner->cell_count;
    learner->cells[learner->cell_count++] = cell;
    learner->bytes += learner->cell_bytes;
    learner->patches.wide_count += is_wide;
    link_cell(learner, cell);
    return cell;
}

static bool is_shape_in_patch(const struct hwpick__cell *cell, const struct hwpick__spot *spot)
{
    return cell->patch == spot->patch && !cell->is_wide && cell->guise == spot->offer->guise;
}

/* The rarest of the patch's shapes, if they seem to be many more than will recur. */
static struct hwpick__cell *find_passing_shape(struct hwpick__learner *learner,
                                               const struct hwpick__spot *spot)
{
    struct hwpick__cell *rarest = NULL;
    unsigned cells = 0, shapes = 0, seen_once = 0;
    for (struct hwpick__cell *cell = *bucket_of(learner, spot->patch); cell; cell = cell->next) {
        cells += cell->patch == spot->patch;
        if (!is_shape_in_patch(cell, spot))
            continue;
        shapes++;
        seen_once += cell->looks == 1;
        rarest = !rarest || cell->looks < rarest->looks ? cell : rarest;
    }
    learner->patches.new_patches += !cells;
    bool are_many = seen_once >= (learner->patches.shapes_recur ? 3u : 1u) ||
                    (rarest && shapes >= 4 && rarest->looks <= 3);
    return are_many ? rarest : NULL;
}

/* It takes in the patch's other rare shapes. */
static void widen_cell(struct hwpick__learner *learner, struct hwpick__cell *wide,
                       const struct hwpick__spot *spot)
{
    wide->is_wide = true;
    wide->noise = learner->noise[true];
    for (size_t i = 0; i < wide->sighting_count; i++)
        wide->sightings[i].variance = hwpick__more(wide->sightings[i].variance, wide->noise);
    learner->patches.wide_count++;
    for (struct hwpick__cell *cell = *bucket_of(learner, spot->patch), *next; cell; cell = next) {
        next = cell->next;
        if (!is_shape_in_patch(cell, spot) || cell->looks > 2 || cell->sighting_count > 1 ||
            !may_drop(learner, cell))
            continue;
        wide->calls += cell->calls;
        wide->time_ns += cell->time_ns;
        drop_cell(learner, cell);
    }
}

struct hwpick__cell *hwpick__cell_settle(struct hwpick__learner *learner, struct hwpick__spot *spot)
{
    if (hwpick__patches_review(learner)) {
        refile_cells(learner);
        spot->patch = hwpick__patch_at(learner, spot->place);
    }
    struct hwpick__cell *cell = hwpick__cell_find(learner, spot);
    if (!cell) {
        cell = find_passing_shape(learner, spot);
        if (cell)
            widen_cell(learner, cell, spot);
        return cell ? cell : make_cell(learner, spot, false);
    }
    if (!cell->is_wide || cell->shape != spot->shape || cell->recurrences < RECURRENCE_BAR)
        return cell;
    cell->recurrences = 0;
    cell = make_cell(learner, spot, false);
    if (cell)
        cell->looks = 4;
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

const struct hwpick__rival *hwpick__rival_find(const struct hwpick__learner *learner,
                                               const struct hwpick__cell *cell, unsigned variant)
{
    const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
    for (size_t i = 0; i < cell->rival_count; i++)
        if (rivals[i].variant == variant)
            return &rivals[i];
    return NULL;
}

struct hwpick__sighting *hwpick__sighting_add(struct hwpick__learner *learner,
                                              struct hwpick__cell *cell, unsigned variant)
{
    if (cell->sighting_count > 1 && is_overfull(learner))
        return NULL;
    struct hwpick__sighting *all = hwpick__alloc(cell->sighting_count + 1u, sizeof *all);
    learner->has_lacked_memory |= !all;
    if (!all)
        return NULL;
    if (cell->sightings)
        memcpy(all, cell->sightings, cell->sighting_count * sizeof *all);
    free(cell->sightings);
    cell->sightings = all;
    learner->bytes += sizeof *all;
    hwpick__set_bit(hwpick__cell_sighted(learner, cell), variant);
    if (cell->sighting_count == 1)
        swap_cells(learner, cell->index, learner->paired_count++);
    all[cell->sighting_count] =
        (struct hwpick__sighting){.drift_at = cell->drift, .variant = (uint8_t)variant};
    return &all[cell->sighting_count++];
}
