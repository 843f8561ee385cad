#include "mishaps.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

/* A hang takes a whole time-out, and so counts as several crashes. */
enum { STRIKES_OF_A_HANG = 3, STRIKES_TO_STOP_EXPLORING = 18, MOST_STRIKES = 24 };
/* Distances are in octaves. The reach doubles with each strike. */
#define FIRST_REACH 0.025
#define BETWEEN_CATEGORIES 8.0

struct mishap {
    struct mishap *earlier;
    uint64_t sizes[HWPICK_MAX_DIMS];
    const char *what;
};

void passes_add(struct passes *passes, size_t dim_count, unsigned variant, const uint64_t *sizes)
{
    uint64_t hash = hwpick__hash_add(hwpick__hash_number(HWPICK__HASH_START, variant),
                                     (const char *)sizes, dim_count * sizeof *sizes);
    size_t slot = (size_t)((hash ^ hash >> 32) % MOST_PASSES);
    passes->is_used[slot] = true;
    passes->calls[slot].variant = variant;
    memcpy(passes->calls[slot].sizes, sizes, dim_count * sizeof *sizes);
}

hwpick_status mishaps_add(struct mishaps *mishaps, unsigned variant, const uint64_t *sizes,
                          bool hung, const char *what)
{
    struct mishap *mishap = hwpick__arena_alloc(&mishaps->arena, 1, sizeof *mishap);
    const char *copy = hwpick__arena_strdup(&mishaps->arena, what);
    if (!mishap || !copy)
        return HWPICK_ERR_NO_MEMORY;
    *mishap = (struct mishap){.earlier = mishaps->latest[variant], .what = copy};
    if (sizes)
        memcpy(mishap->sizes, sizes, sizeof mishap->sizes);
    mishaps->latest[variant] = mishap;
    mishaps->count++;
    mishaps->strikes[variant] += !sizes ? MOST_STRIKES : hung ? STRIKES_OF_A_HANG : 1;
    return HWPICK_OK;
}

bool mishaps_rule_out(const struct mishaps *mishaps, unsigned variant)
{
    return mishaps->strikes[variant] >= MOST_STRIKES;
}

static double distance_along(const struct hwpick_dim *dim, uint64_t a, uint64_t b)
{
    if (a == b)
        return 0;
    if (dim->kind == HWPICK_DIM_CATEGORY)
        return BETWEEN_CATEGORIES;
    if (dim->kind == HWPICK_DIM_SIZE)
        return fabs(log2(((double)a + 1) / ((double)b + 1)));
    double x = hwpick_real_value(a), y = hwpick_real_value(b);
    return 2 * fabs(x - y) / fmax(fabs(x), fabs(y));
}

static double distance(const struct hwpick__dims *dims, const uint64_t *a, const uint64_t *b)
{
    double most = 0;
    for (size_t i = 0; i < dims->count; i++)
        most = fmax(most, distance_along(&dims->dims[i], a[i], b[i]));
    return most;
}

static bool has_passed_within(const struct passes *passes, const struct hwpick__dims *dims,
                              unsigned variant, const uint64_t *sizes, double reach)
{
    for (size_t i = 0; i < MOST_PASSES; i++)
        if (passes->is_used[i] && passes->calls[i].variant == variant &&
            distance(dims, passes->calls[i].sizes, sizes) <= reach)
            return true;
    return false;
}

const char *mishaps_foresee(const struct mishaps *mishaps, const struct passes *passes,
                            const struct hwpick__dims *dims, unsigned variant,
                            const uint64_t *sizes)
{
    const struct mishap *nearest = mishaps->latest[variant];
    if (!nearest || mishaps_rule_out(mishaps, variant))
        return nearest ? nearest->what : NULL;
    for (const struct mishap *other = nearest; other; other = other->earlier)
        if (distance(dims, other->sizes, sizes) < distance(dims, nearest->sizes, sizes))
            nearest = other;
    double away = distance(dims, nearest->sizes, sizes);
    unsigned strikes = mishaps->strikes[variant];
    if (away == 0)
        return nearest->what;
    if (strikes == 1 || away > ldexp(FIRST_REACH, (int)strikes))
        return NULL;
    double near = strikes < STRIKES_TO_STOP_EXPLORING ? away / 2 : 0;
    return has_passed_within(passes, dims, variant, sizes, near) ? NULL : nearest->what;
}
