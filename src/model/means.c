/* Estimates in many dimensions: each variant's mean gap to the best, over the neighbours. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

/* A variant counts as timed on calls like this one if it was on this share of them. */
#define LEAST_SHARE 0.05
/* Large gaps are squeezed before they are averaged, so that one wild record cannot swamp the rest.
 */
#define SQUEEZE 0.5f

enum { BLOCK = 8 };

/* By variant. */
struct mean_sums {
    float weight[HWPICK_MAX_VARIANTS], invalid[HWPICK_MAX_VARIANTS];
    float gap[HWPICK_MAX_VARIANTS], squares[HWPICK_MAX_VARIANTS];
    float full_weight; /* Of the calls that have every variant. */
};

void hwpick__means_init(struct hwpick__model *model)
{
    model->gaps = hwpick__arena_alloc(&model->arena, model->timing_count + BLOCK, sizeof(float));
    for (size_t i = 0; model->gaps && i < model->timing_count; i++) {
        float gap = model->timings[i].log_ns - model->best[model->timings[i].call];
        model->gaps[i] = gap / (1 + SQUEEZE * gap);
    }
}

/* In whole blocks, which compilers vectorise. What the last adds past the end is never read. */
static void add_full_row(struct mean_sums *restrict sums, const float *restrict gaps, size_t count,
                         float weight)
{
    sums->full_weight += weight;
    for (size_t block = 0; block < count; block += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++) {
            sums->gap[block + i] += weight * gaps[block + i];
            sums->squares[block + i] += weight * gaps[block + i] * gaps[block + i];
        }
    }
}

static void add_row(const struct hwpick__model *model, size_t call, float weight,
                    struct mean_sums *sums)
{
    size_t variant_count = model->params.variant_count;
    if (model->rows[call + 1] - model->rows[call] == variant_count) {
        add_full_row(sums, model->gaps + model->rows[call], variant_count, weight);
        return;
    }
    for (size_t at = model->rows[call]; at < model->rows[call + 1]; at++) {
        size_t variant = model->timings[at].variant;
        sums->weight[variant] += weight;
        sums->gap[variant] += weight * model->gaps[at];
        sums->squares[variant] += weight * model->gaps[at] * model->gaps[at];
    }
    const uint64_t *invalid = model->invalid + call * model->set_words;
    for (size_t variant = 0; model->params.valid && variant < variant_count; variant++)
        sums->invalid[variant] += weight * (float)hwpick__has_variant(invalid, variant);
}

void hwpick__estimate_by_means(const struct hwpick__model *model, struct hwpick__estimate *out)
{
    struct mean_sums sums = {0};
    double total = 0, level = 0, error = 0;
    for (size_t i = 0; i < model->neighbour_count; i++) {
        uint32_t call = model->neighbours[i];
        float weight = model->likeness[call];
        total += weight;
        level += weight * model->best[call];
        error += model->noise > 0 ? weight * model->timings[model->rows[call]].error : 0;
        add_row(model, call, weight, &sums);
    }
    level = total > 0 ? level / total : 0;
    for (size_t variant = 0; variant < model->params.variant_count; variant++) {
        struct hwpick__estimate *estimate = &out[variant];
        double weight = sums.weight[variant] + sums.full_weight;
        estimate->steady = estimate->onward = level + model->usual_gap[variant];
        estimate->doubt = 1;
        if (!(weight > 0))
            continue;
        double gap = sums.gap[variant] / weight, able = total - sums.invalid[variant];
        double variance = sums.squares[variant] / weight - gap * gap;
        estimate->share = weight < 0.9999 * able ? weight / able : 1;
        estimate->timed = estimate->share >= LEAST_SHARE;
        estimate->steady = estimate->onward = level + gap / (1 - SQUEEZE * gap);
        estimate->error = error / total;
        estimate->doubt = 0.05 + (variance > 0 ? sqrt(variance) : 0) + (1 - estimate->share) / 2;
    }
}
