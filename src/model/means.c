/* Estimates in many dimensions: each variant's mean gap to the best, over the neighbours. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

/* A variant counts as timed on calls like this one if it was on this share of them. */
#define LEAST_SHARE 0.05
/* Large gaps are squeezed before they are averaged, so that one wild record cannot swamp the rest.
 */
#define SQUEEZE ((float)0.5)

struct mean_sums {
    float weight, gap, squares, error, invalid;
};

static void add_invalid_weight(const struct hwpick__model *model, size_t call, float weight,
                               struct mean_sums *sums)
{
    const uint64_t *invalid = model->invalid + call * model->set_words;
    for (size_t variant = 0; variant < model->params.variant_count; variant++)
        sums[variant].invalid += hwpick__has_variant(invalid, variant) ? weight : 0;
}

void hwpick__estimate_by_means(const struct hwpick__model *model, struct hwpick__estimate *out)
{
    size_t variant_count = model->params.variant_count;
    struct mean_sums sums[HWPICK_MAX_VARIANTS];
    memset(sums, 0, variant_count * sizeof *sums);
    double total = 0, level = 0;
    for (size_t i = 0; i < model->neighbour_count; i++) {
        uint32_t call = model->neighbours[i];
        float weight = model->likeness[call], best = model->best[call];
        total += weight;
        level += weight * best;
        for (size_t at = model->rows[call]; at < model->rows[call + 1]; at++) {
            const struct hwpick__timing *timing = &model->timings[at];
            struct mean_sums *sum = &sums[timing->variant];
            float gap = timing->log_ns - best;
            gap /= 1 + SQUEEZE * gap;
            sum->weight += weight;
            sum->gap += weight * gap;
            sum->squares += weight * gap * gap;
            sum->error += weight * timing->error;
        }
        if (model->params.valid)
            add_invalid_weight(model, call, weight, sums);
    }
    level = total > 0 ? level / total : 0;
    for (size_t variant = 0; variant < variant_count; variant++) {
        const struct mean_sums *sum = &sums[variant];
        struct hwpick__estimate *estimate = &out[variant];
        estimate->steady = estimate->onward = level + model->usual_gap[variant];
        estimate->doubt = 1;
        if (!(sum->weight > 0))
            continue;
        double gap = sum->gap / sum->weight;
        estimate->share = fmin(sum->weight / fmax(total - sum->invalid, sum->weight), 1);
        estimate->timed = estimate->share >= LEAST_SHARE;
        estimate->steady = estimate->onward = level + gap / (1 - SQUEEZE * gap);
        estimate->error = sum->error / sum->weight;
        estimate->doubt = 0.05 + sqrt(fmax(sum->squares / sum->weight - gap * gap, 0)) +
                          (1 - estimate->share) / 2;
    }
}
