/* The strategy: an opening, then the member of the pool with the greatest expected improvement. */
#include "stats/random.h"
#include "tune/effect.h"
#include "tune/search.h"

#include <string.h>

/* A model fitted to a few results is too sure of itself, and would settle on the first hill. */
#define DOUBT_SCALE 1.7

/* The model suspects a tunable of doing nothing once its weights fall to this share of the usual.
 */
#define SUSPECT_SHARE 0.1

enum { WARM_OPENING = 4, OPENING_DRAWS = 32, BLIND_DRAWS = 4096, PROBE_PERIOD = 4 };

static bool is_untried(const struct hwpick__search *search, const uint32_t *point)
{
    return hwpick__points_find(&search->history.points, point) == HWPICK__NO_POINT;
}

static size_t count_non_powers(const struct hwpick__search *search, const uint32_t *point)
{
    size_t count = 0;
    for (size_t f = 0; f < search->model.width; f++) {
        size_t i = search->model.traits[f].index;
        count += search->model.traits[f].kind == HWPICK__TRAIT_POWER &&
                 !hwpick__level_is_power(&search->space->axes[i].levels[point[i]]);
    }
    return count;
}

/* Of `draws` random points, the one with the most powers of two: hardware tends to favour them. */
static bool choose_blindly(const struct hwpick__search *search, unsigned draws, uint32_t *point)
{
    uint64_t random = hwpick__search_random(search, HWPICK__DRAW_BLIND);
    size_t fewest = SIZE_MAX;
    for (unsigned i = 0; i < draws || (i < BLIND_DRAWS && fewest == SIZE_MAX); i++) {
        uint32_t drawn[HWPICK_MAX_TUNABLES];
        hwpick__space_sample(search->space, &random, drawn);
        size_t count = count_non_powers(search, drawn);
        if (count < fewest && is_untried(search, drawn)) {
            fewest = count;
            memcpy(point, drawn, search->space->width * sizeof *point);
        }
    }
    if (fewest != SIZE_MAX)
        return true;
    const struct hwpick__points *known = &search->space->known;
    for (size_t i = 0; i < known->count; i++) {
        memcpy(point, hwpick__point(known, i), known->width * sizeof *point);
        if (is_untried(search, point))
            return true;
    }
    return false;
}

/* The member that most raises the best merit so far on the other devices: first one that suits them
 * all, then the favourites of those that it suits least. */
static size_t best_for_sources(const struct hwpick__search *search)
{
    const struct hwpick__tune_model *model = &search->model;
    size_t first = model->width - search->warm.count;
    float reached[HWPICK__MAX_TRAITS] = {0};
    for (size_t i = 0; i < model->count; i++)
        for (size_t f = first; f < model->width; f++)
            reached[f] = fmaxf(reached[f], model->rows[i * model->width + f]);
    size_t best = HWPICK__NO_POINT;
    float best_gain = 0;
    for (size_t member = 0; member < search->pool.points.count; member++) {
        const struct hwpick__pool_block *block = &search->pool.blocks[member / HWPICK__LANES];
        size_t lane = member % HWPICK__LANES;
        float gain = 0;
        for (size_t f = first; f < model->width; f++)
            gain += fmaxf(block->features[f][lane] - reached[f], 0);
        if (gain > best_gain && !block->taken[lane]) {
            best = member;
            best_gain = gain;
        }
    }
    return best;
}

static double expected_improvement(double lead, double deviation)
{
    double z = lead / deviation;
    return lead * erfc(-z * 0.7071067811865476) / 2 + deviation * exp(-z * z / 2) * 0.3989422804014;
}

static size_t most_promising(const struct hwpick__search *search)
{
    const struct hwpick__points *points = &search->pool.points;
    size_t best = HWPICK__NO_POINT;
    double best_gain = -1;
    float best_mean = -INFINITY;
    float best_doubt = 0;
    for (size_t member = 0; member < points->count; member++) {
        const struct hwpick__pool_block *block = &search->pool.blocks[member / HWPICK__LANES];
        size_t lane = member % HWPICK__LANES;
        float mean = block->mean[lane];
        float doubt = block->doubt[lane];
        /* The gain rises with both, so most members need no more than this look. */
        if (block->taken[lane] || (mean <= best_mean && doubt <= best_doubt))
            continue;
        double gain = expected_improvement(
            mean - 1.0, DOUBT_SCALE * sqrt(fmax(doubt, 1e-6) * search->model.variance));
        if (gain > best_gain) {
            best = member;
            best_gain = gain;
            best_mean = mean;
            best_doubt = doubt;
        }
    }
    return best;
}

static bool is_suspect(const struct hwpick__tune_model *model, size_t axis)
{
    double weight = 0;
    double usual = 0;
    for (size_t f = 0; f < model->width; f++) {
        if (model->traits[f].kind != HWPICK__TRAIT_SOURCE && model->traits[f].index == axis) {
            weight += model->weights[f];
            usual += exp(model->traits[f].usual_log_weight);
        }
    }
    return weight < SUSPECT_SHARE * usual;
}

/* The best configuration that can be tried again with only this tunable changed. */
static bool vary_leader(const struct hwpick__search *search, size_t axis, uint32_t *point)
{
    const struct hwpick__history *history = &search->history;
    size_t count = search->space->axes[axis].count;
    for (size_t rank = 0; rank < history->ranked_count; rank++) {
        memcpy(point, hwpick__point(&history->points, history->ranking[rank].position),
               history->points.width * sizeof *point);
        point[axis] = (uint32_t)((point[axis] + count / 2) % count);
        if (is_untried(search, point) && hwpick__space_has(search->space, point))
            return true;
    }
    return false;
}

/* The model loses interest in a tunable that seems to do nothing, so left alone it would never
 * gather the pairs that prove it, or that show it wrong. */
static bool probe_suspect(const struct hwpick__search *search, uint32_t *point)
{
    size_t turn = search->history.points.count;
    if (turn <= HWPICK__OPENING || turn > HWPICK__MODEL_ROWS || turn % PROBE_PERIOD != 0)
        return false;
    uint64_t unproven = hwpick__unproven_tunables(&search->history);
    for (size_t axis = 0; axis < search->space->width; axis++)
        if (unproven >> axis & 1 && is_suspect(&search->model, axis) &&
            vary_leader(search, axis, point))
            return true;
    return false;
}

static size_t choose_member(struct hwpick__search *search)
{
    size_t turn = search->history.points.count;
    if (turn < HWPICK__OPENING)
        return search->warm.count && turn < WARM_OPENING ? best_for_sources(search)
                                                         : HWPICK__NO_POINT;
    hwpick__surrogate_solve(&search->model);
    /* Everything has failed so far, or cost the same. */
    if (search->model.variance < 2 * HWPICK__LEAST_VARIANCE)
        return HWPICK__NO_POINT;
    hwpick__pool_predict(&search->pool, &search->model);
    return most_promising(search);
}

bool hwpick__search_choose(struct hwpick__search *search, uint32_t *point)
{
    if (probe_suspect(search, point))
        return true;
    size_t member = choose_member(search);
    if (member == HWPICK__NO_POINT)
        return choose_blindly(
            search, search->history.points.count < HWPICK__OPENING ? OPENING_DRAWS : 1, point);
    memcpy(point, hwpick__point(&search->pool.points, member),
           search->space->width * sizeof *point);
    return true;
}
