/* Learning the model's weights: gradient ascent on the marginal likelihood, under log-normal priors
 * that keep a few measurements from settling anything. */
#include "tune/model.h"

/* These are all in natural logarithms. */
#define FIRST_FIT_STEP 0.4
#define WEIGHT_SPREAD 1.6
#define USUAL_LOG_NOISE (-6.0)
#define NOISE_SPREAD 1.5

/* Few are needed, since each fit starts where the last ended. */
enum { FIT_STEPS = 8 };

/* Row i of `out` becomes column i of the factor's inverse. */
static void invert_factor(const struct hwpick__tune_model *model, double *out)
{
    size_t n = model->count;
    for (size_t i = 0; i < n; i++) {
        double *column = out + i * n;
        for (size_t j = i; j < n; j++) {
            const double *row = model->factor + j * HWPICK__MODEL_ROWS;
            column[j] = ((i == j) - hwpick__dot(row + i, column + i, j - i)) / row[j];
        }
    }
}

/* Adds it to `out`, with respect to the logarithm of each weight, and last of the noise. */
static void likelihood_gradient(const struct hwpick__tune_model *model, double *inverse,
                                double *out)
{
    size_t n = model->count;
    size_t width = model->width;
    double coefficients[HWPICK__MODEL_ROWS];
    hwpick__surrogate_coefficients(model, coefficients);
    invert_factor(model, inverse);
    for (size_t i = 0; i < n; i++) {
        const float *a = model->rows + i * width;
        for (size_t j = 0; j <= i; j++) {
            double pull = coefficients[i] * coefficients[j] / model->variance -
                          hwpick__dot(inverse + i * n + i, inverse + j * n + i, n - i);
            if (i == j) {
                out[width] += pull * model->noise / 2;
                continue;
            }
            const float *b = model->rows + j * width;
            pull *= hwpick__correlation_slope(hwpick__surrogate_distance(model, a, b));
            for (size_t f = 0; f < width; f++)
                out[f] += pull * (model->weights[f] * hwpick__feature_distance(a[f], b[f]));
        }
    }
}

/* Resilient propagation: only the gradient's sign counts, so no line search is needed. */
struct climber {
    double step;
    double last_slope;
};

static double climb(struct climber *climber, double value, double slope, double usual_log,
                    double spread)
{
    slope -= (log(value) - usual_log) / (spread * spread);
    double agreement = slope * climber->last_slope;
    climber->step = agreement == 0 ? FIRST_FIT_STEP : climber->step * (agreement > 0 ? 1.2 : 0.5);
    climber->last_slope = slope;
    return value * exp(slope > 0 ? climber->step : -climber->step);
}

hwpick_status hwpick__surrogate_fit(struct hwpick__tune_model *model)
{
    double *inverse = hwpick__alloc(model->count * model->count, sizeof *inverse);
    if (!inverse)
        return HWPICK_ERR_NO_MEMORY;
    size_t width = model->width;
    struct climber climbers[HWPICK__MAX_TRAITS + 1] = {{0}};
    hwpick__surrogate_solve(model);
    for (int step = 0; step < FIT_STEPS; step++) {
        double gradient[HWPICK__MAX_TRAITS + 1] = {0};
        likelihood_gradient(model, inverse, gradient);
        for (size_t f = 0; f < width; f++)
            model->weights[f] = (float)climb(&climbers[f], model->weights[f], gradient[f],
                                             model->traits[f].usual_log_weight, WEIGHT_SPREAD);
        model->noise =
            fmax(HWPICK__LEAST_NOISE, climb(&climbers[width], model->noise, gradient[width],
                                            USUAL_LOG_NOISE, NOISE_SPREAD));
        hwpick__surrogate_refactor(model);
        hwpick__surrogate_solve(model);
    }
    free(inverse);
    return HWPICK_OK;
}
