/* Where a call lies, and how large a patch is. Patches grow until calls come back to them, and
 * shrink once they come back often. */
#include "learn/parts.h"

/* Reals nearer to 0 than this are alike. */
#define LEAST_REAL 0x1p-30
/* What mixing categories is taken to blur. */
#define CATEGORY_BLUR 4.0f

enum { CENSUS_LOOKS = 48, MOST_WIDE_CELLS = 640, LOOKS_A_LEARNT_PATCH = 12 };

void hwpick__patches_init(struct hwpick__learner *learner)
{
    struct hwpick__patches *patches = &learner->patches;
    patches->shapes_recur = true;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        patches->grains[dim] = HWPICK__FINEST_GRAIN;
        patches->lowest[dim] = HWPICK__VAST;
        patches->highest[dim] = -HWPICK__VAST;
    }
}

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
    if (learner->dims->dims[dim].kind != HWPICK_DIM_REAL)
        return hwpick__is_category(learner, dim) ? (uint64_t)place
                                                 : hwpick__size_at(hwpick__less(place, 65));
    double size = (exp2((double)hwpick__less(fabsf(place), 900)) - 1) * LEAST_REAL;
    return hwpick_real(copysign(rounded_real(size), place));
}

uint64_t hwpick__patch_at(const struct hwpick__learner *learner, const float *place)
{
    const struct hwpick__patches *patches = &learner->patches;
    uint64_t patch = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        /* The offset keeps it positive. */
        float steps = hwpick__is_category(learner, dim)
                          ? place[dim]
                          : place[dim] / patches->grains[dim] + 4096.03f;
        patch = stir_digest(patch, patches->ignored >> dim & 1 ? 0 : (uint32_t)steps);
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
    spot->patch = hwpick__patch_at(learner, spot->place);
}

/* How much a patch blurs along a dimension. */
static float blur_of(const struct hwpick__learner *learner, size_t dim)
{
    if (hwpick__is_category(learner, dim))
        return CATEGORY_BLUR;
    return learner->patches.grains[dim] *
           (fabsf((float)learner->plane[dim]) / 2 + sqrtf(learner->metric.places[dim]));
}

/* Of the latest cells. */
static float range_of(const struct hwpick__learner *learner, size_t dim)
{
    float low = HWPICK__VAST, high = -HWPICK__VAST;
    for (size_t i = learner->cell_count; i-- > 0 && i + CENSUS_LOOKS >= learner->cell_count;) {
        float place = hwpick__cell_place(learner, learner->cells[i])[dim];
        low = hwpick__less(low, place);
        high = hwpick__more(high, place);
    }
    return high - low;
}

/* False if no side can be. */
static bool widen_a_side(struct hwpick__learner *learner, const float *ranges)
{
    struct hwpick__patches *patches = &learner->patches;
    size_t best = learner->dim_count;
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        if (!(patches->ignored >> dim & 1) && ranges[dim] > 0 &&
            (best == learner->dim_count || blur_of(learner, dim) < blur_of(learner, best)))
            best = dim;
    if (best == learner->dim_count)
        return false;
    patches->grains[best] *= 2;
    /* However wide they are, a border between patches may run through the calls. */
    if (patches->grains[best] >= ranges[best] || hwpick__is_category(learner, best))
        patches->ignored |= UINT32_C(1) << best;
    return true;
}

static bool coarsen_patches(struct hwpick__learner *learner)
{
    float ranges[HWPICK_MAX_DIMS];
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        ranges[dim] = range_of(learner, dim);
    size_t widened = 0;
    while (widened <= learner->dim_count / 2 && widen_a_side(learner, ranges))
        widened++;
    learner->patches.wide_count /= widened ? 2 : 1;
    return widened != 0;
}

/* It now stands for only a part of the calls that it was timed on. */
static void unsettle_cell(struct hwpick__cell *cell)
{
    for (size_t k = 0; k < cell->sighting_count; k++) {
        struct hwpick__sighting *sighting = &cell->sightings[k];
        sighting->variance = hwpick__more(sighting->variance, cell->noise / 2);
        sighting->samples = sighting->samples < 2 ? sighting->samples : 2;
    }
    cell->looks = cell->looks < 4 ? cell->looks : 4;
}

static bool refine_patches(struct hwpick__learner *learner)
{
    struct hwpick__patches *patches = &learner->patches;
    size_t best = learner->dim_count;
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        if (patches->grains[dim] > 1.5f * HWPICK__FINEST_GRAIN &&
            (best == learner->dim_count || blur_of(learner, dim) > blur_of(learner, best)))
            best = dim;
    if (best == learner->dim_count)
        return false;
    patches->grains[best] /= 2;
    patches->ignored &= ~(UINT32_C(1) << best);
    patches->has_refined = true;
    for (size_t i = 0; i < learner->cell_count; i++)
        if (learner->cells[i]->is_wide)
            unsettle_cell(learner->cells[i]);
    return true;
}

bool hwpick__patches_review(struct hwpick__learner *learner)
{
    struct hwpick__patches *patches = &learner->patches;
    uint32_t looks = patches->looks, fresh = patches->new_patches;
    if (looks < CENSUS_LOOKS)
        return false;
    patches->shapes_recur = patches->repeats * 6 > looks;
    patches->looks = patches->new_patches = patches->repeats = 0;
    bool are_too_many =
        (!patches->shapes_recur && fresh * 3 > looks * (1u + patches->has_refined)) ||
        patches->wide_count > MOST_WIDE_CELLS;
    bool are_learnt =
        fresh * 24 < looks && patches->wide_count < MOST_WIDE_CELLS / 3 &&
        learner->looks - patches->changed_at > LOOKS_A_LEARNT_PATCH * (patches->wide_count + 4);
    if (!(are_too_many ? coarsen_patches(learner) : are_learnt && refine_patches(learner)))
        return false;
    patches->changed_at = learner->looks;
    return true;
}
