/* One plane through the cells' levels, by recursive least squares. Its slopes bring the calls in a
 * wide cell to a common size. */
#include "learn/parts.h"

/* Of a slope, and of the level at the origin, over that of a cell about the plane. */
#define SLOPE_VARIANCE 4.0
#define ORIGIN_VARIANCE 1e5

bool hwpick__plane_init(struct hwpick__learner *learner)
{
    size_t count = learner->dim_count + 1;
    learner->plane = hwpick__alloc(count * (count + 1), sizeof(double));
    if (!learner->plane)
        return false;
    learner->plane_doubt = learner->plane + count;
    for (size_t i = 0; i < count; i++)
        learner->plane_doubt[i * count + i] =
            i < learner->dim_count ? SLOPE_VARIANCE : ORIGIN_VARIANCE;
    return true;
}

void hwpick__plane_add(struct hwpick__learner *learner, const float *place, float level)
{
    size_t count = learner->dim_count + 1;
    double at[HWPICK_MAX_DIMS + 1], pull[HWPICK_MAX_DIMS + 1], error = level, spread = 1;
    for (size_t i = 0; i < count; i++) {
        at[i] = i < learner->dim_count ? place[i] : 1;
        error -= at[i] * learner->plane[i];
    }
    for (size_t i = 0; i < count; i++) {
        pull[i] = 0;
        for (size_t k = 0; k < count; k++)
            pull[i] += learner->plane_doubt[i * count + k] * at[k];
        spread += pull[i] * at[i];
    }
    learner->accounts.work_ns -= (double)(count * count);
    if (!(spread >= 1))
        return;
    /* A stall must not tilt it. */
    error = fmax(fmin(error, 1.5 * sqrt(spread)), -1.5 * sqrt(spread));
    for (size_t i = 0; i < count; i++) {
        learner->plane[i] += pull[i] * error / spread;
        for (size_t k = 0; k < count; k++)
            learner->plane_doubt[i * count + k] -= pull[i] * pull[k] / spread;
    }
}

float hwpick__plane_rise(const struct hwpick__learner *learner, const float *from, const float *to)
{
    double rise = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        rise += learner->plane[dim] * (to[dim] - from[dim]);
    return hwpick__clampf((float)rise, -20, 20);
}

float hwpick__plane_level(const struct hwpick__learner *learner, const float *place)
{
    double level = learner->plane[learner->dim_count];
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        level += learner->plane[dim] * place[dim];
    return hwpick__clampf((float)level, -10, 40);
}
