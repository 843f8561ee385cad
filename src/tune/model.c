#include "tune/model.h"

#include <string.h>

/* The weights to expect before any measurement, for a space of six tunables. */
#define USUAL_POSITION_WEIGHT 0.4
#define USUAL_IDENTITY_WEIGHT 0.015
#define USUAL_CHOICE_WEIGHT 0.15
#define USUAL_POWER_WEIGHT 0.15
#define USUAL_SOURCE_WEIGHT 3.0

enum {
    /* A logarithm squeezes most of a longer list of numbers into a corner, so it gets a rank too.
     */
    SHORT_AXIS = 8,
    /* In a longer one few values are tried twice. An identity would explain any misfit, and the
     * search would never leave the value that it happens to be at. */
    MEDIUM_AXIS = 16
};

double hwpick__dot(const double *a, const double *b, size_t count)
{
    /* Four sums, since a compiler may not reorder one. */
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static bool axis_mixes_powers(const struct hwpick__axis *axis)
{
    size_t powers = 0;
    for (size_t i = 0; i < axis->count; i++)
        powers += hwpick__level_is_power(&axis->levels[i]);
    return !axis->has_fractions && powers > 1 && powers < axis->count;
}

static void add_trait(struct hwpick__tune_model *model, enum hwpick__trait_kind kind, size_t index,
                      double weight)
{
    model->weights[model->width] = (float)weight;
    model->traits[model->width++] = (struct hwpick__trait){kind, index, log(weight)};
}

hwpick_status hwpick__tune_model_init(struct hwpick__tune_model *model,
                                      const struct hwpick__tuning_space *space, size_t source_count)
{
    size_t varied = 0;
    for (size_t i = 0; i < space->width; i++)
        varied += space->axes[i].count > 1;
    /* The more tunables, the less each is likely to matter. */
    double share = 6 / fmax((double)varied, 3);
    for (size_t i = 0; i < space->width; i++) {
        const struct hwpick__axis *axis = &space->axes[i];
        bool ordered = axis->count > 2 && !axis->has_words;
        if (axis->count > 1 && !(ordered && axis->count > MEDIUM_AXIS))
            add_trait(model, HWPICK__TRAIT_IDENTITY, i,
                      share * (ordered ? USUAL_IDENTITY_WEIGHT : USUAL_CHOICE_WEIGHT));
        if (ordered)
            add_trait(model, HWPICK__TRAIT_POSITION, i, share * USUAL_POSITION_WEIGHT);
        if (ordered && axis->count > SHORT_AXIS)
            add_trait(model, HWPICK__TRAIT_RANK, i, share * USUAL_POSITION_WEIGHT);
        if (ordered && axis_mixes_powers(axis))
            add_trait(model, HWPICK__TRAIT_POWER, i, share * USUAL_POWER_WEIGHT);
    }
    for (size_t i = 0; i < source_count; i++)
        add_trait(model, HWPICK__TRAIT_SOURCE, i, USUAL_SOURCE_WEIGHT / (double)source_count);
    model->noise = 0.01;
    model->rows = hwpick__alloc(HWPICK__MODEL_ROWS * model->width, sizeof *model->rows);
    model->factor = hwpick__alloc(HWPICK__MODEL_ROWS * HWPICK__MODEL_ROWS, sizeof *model->factor);
    return model->rows && model->factor ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

void hwpick__tune_model_release(struct hwpick__tune_model *model)
{
    free(model->rows);
    free(model->factor);
    memset(model, 0, sizeof *model);
}

static float level_rank(const struct hwpick__axis *axis, uint32_t index)
{
    return (float)index / (float)(axis->count - 1);
}

/* From 0 to 1. Sizes act by their ratios, so the scale is logarithmic where it can be. */
static float level_position(const struct hwpick__axis *axis, uint32_t index)
{
    double low = axis->levels[0].real;
    double span = low > 0 ? log(axis->levels[axis->count - 1].real) - log(low) : 0;
    if (span > 0)
        return (float)((log(axis->levels[index].real) - log(low)) / span);
    return level_rank(axis, index);
}

void hwpick__surrogate_describe(const struct hwpick__tune_model *model,
                                const struct hwpick__tuning_space *space, const uint32_t *point,
                                const float *source_merits, float *features)
{
    for (size_t f = 0; f < model->width; f++) {
        size_t i = model->traits[f].index;
        switch (model->traits[f].kind) {
        case HWPICK__TRAIT_IDENTITY:
            features[f] = (float)point[i];
            break;
        case HWPICK__TRAIT_POSITION:
            features[f] = level_position(&space->axes[i], point[i]);
            break;
        case HWPICK__TRAIT_RANK:
            features[f] = level_rank(&space->axes[i], point[i]);
            break;
        case HWPICK__TRAIT_POWER:
            features[f] = hwpick__level_is_power(&space->axes[i].levels[point[i]]);
            break;
        case HWPICK__TRAIT_SOURCE:
            features[f] = source_merits[i];
            break;
        }
    }
}

float hwpick__surrogate_distance(const struct hwpick__tune_model *model, const float *a,
                                 const float *b)
{
    float sum = 0;
    for (size_t f = 0; f < model->width; f++)
        sum += model->weights[f] * hwpick__feature_distance(a[f], b[f]);
    return sum;
}

static void factor_row(struct hwpick__tune_model *model, size_t i)
{
    double *row = model->factor + i * HWPICK__MODEL_ROWS;
    for (size_t j = 0; j < i; j++) {
        const double *above = model->factor + j * HWPICK__MODEL_ROWS;
        float distance = hwpick__surrogate_distance(model, model->rows + i * model->width,
                                                    model->rows + j * model->width);
        row[j] = (hwpick__correlation(distance) - hwpick__dot(row, above, j)) / above[j];
    }
    row[i] = sqrt(fmax(1 - hwpick__dot(row, row, i), 0) + model->noise);
}

void hwpick__surrogate_append(struct hwpick__tune_model *model, const float *features)
{
    memcpy(model->rows + model->count * model->width, features, model->width * sizeof *features);
    factor_row(model, model->count++);
}

void hwpick__surrogate_refactor(struct hwpick__tune_model *model)
{
    for (size_t i = 0; i < model->count; i++)
        factor_row(model, i);
}

void hwpick__surrogate_solve(struct hwpick__tune_model *model)
{
    size_t n = model->count;
    double *residuals = model->residuals;
    double ones[HWPICK__MODEL_ROWS];
    double told = 0;
    for (size_t i = 0; i < n; i++) {
        const double *row = model->factor + i * HWPICK__MODEL_ROWS;
        /* A running measurement is taken to come out as predicted. That leaves the predictions
         * alone and removes the doubt around it, so the next ask goes elsewhere. */
        bool running = isnan(model->merits[i]);
        residuals[i] = running ? 0 : (model->merits[i] - hwpick__dot(row, residuals, i)) / row[i];
        ones[i] = running ? 0 : (1 - hwpick__dot(row, ones, i)) / row[i];
        told += !running;
    }
    model->mean = told > 0 ? hwpick__dot(ones, residuals, n) / hwpick__dot(ones, ones, n) : 0;
    for (size_t i = 0; i < n; i++)
        residuals[i] -= model->mean * ones[i];
    model->variance = hwpick__dot(residuals, residuals, n) / fmax(told, 1) + HWPICK__LEAST_VARIANCE;
}

void hwpick__surrogate_coefficients(const struct hwpick__tune_model *model, double *out)
{
    memcpy(out, model->residuals, model->count * sizeof *out);
    for (size_t i = model->count; i-- > 0;) {
        const double *row = model->factor + i * HWPICK__MODEL_ROWS;
        out[i] /= row[i];
        for (size_t j = 0; j < i; j++)
            out[j] -= row[j] * out[i];
    }
}
