/* The surrogate: a Gaussian process over a configuration's features, with a weight for each that is
 * learnt from the measurements. */
#ifndef HWPICK_TUNE_MODEL_H
#define HWPICK_TUNE_MODEL_H

#include "tune/space.h"

#include <math.h>

/* Correlations are floats, and less noise than this would not cover their rounding. */
#define HWPICK__LEAST_NOISE 1e-4
/* The variance when all merits are equal. */
#define HWPICK__LEAST_VARIANCE 1e-12

enum {
    HWPICK__MODEL_ROWS = 256, /* Its time is cubic in this, so long searches use a subset. */
    HWPICK__MAX_SOURCES = 16,
    HWPICK__MAX_TRAITS = 4 * HWPICK_MAX_TUNABLES + HWPICK__MAX_SOURCES
};

enum hwpick__trait_kind {
    HWPICK__TRAIT_IDENTITY, /* Which value it is. */
    HWPICK__TRAIT_POSITION, /* How large it is. */
    HWPICK__TRAIT_RANK,     /* How far along a long list it is. */
    HWPICK__TRAIT_POWER,    /* Whether it is a power of two. */
    HWPICK__TRAIT_SOURCE    /* The merit on another device. */
};

/* What one feature says of a value. */
struct hwpick__trait {
    enum hwpick__trait_kind kind;
    size_t index; /* Of the axis or the source. */
    double usual_log_weight;
};

struct hwpick__tune_model {
    struct hwpick__trait traits[HWPICK__MAX_TRAITS];
    size_t width;
    float weights[HWPICK__MAX_TRAITS];
    double noise; /* A variance, as a share of the signal's. */

    size_t count;
    float *rows;    /* HWPICK__MODEL_ROWS of `width` features. */
    double *factor; /* The Cholesky factor of their covariance, in rows of HWPICK__MODEL_ROWS. */
    /* Set by the caller; higher is better. NAN for a measurement that is still running. */
    double merits[HWPICK__MODEL_ROWS];

    /* Set by hwpick__surrogate_solve(). */
    double mean;
    double variance;
    double residuals[HWPICK__MODEL_ROWS]; /* The factor's inverse times (merits - mean). */
};

/* The cap makes one formula serve positions, which lie within 1 of each other, and identities. */
static inline float hwpick__feature_distance(float a, float b)
{
    float square = (a - b) * (a - b);
    return square < 1 ? square : 1;
}

/* The rational quadratic kernel, which needs no call to libm and so vectorises. */
static inline float hwpick__correlation(float distance)
{
    float root = 1 / (1 + distance / 2);
    return root * root;
}

static inline float hwpick__correlation_slope(float distance)
{
    float root = 1 / (1 + distance / 2);
    return -root * root * root;
}

double hwpick__dot(const double *a, const double *b, size_t count);

/* Fills a zeroed model. Release it after any result. */
hwpick_status hwpick__tune_model_init(struct hwpick__tune_model *model,
                                      const struct hwpick__tuning_space *space,
                                      size_t source_count);
void hwpick__tune_model_release(struct hwpick__tune_model *model);

/* `source_merits` has one for each source. */
void hwpick__surrogate_describe(const struct hwpick__tune_model *model,
                                const struct hwpick__tuning_space *space, const uint32_t *point,
                                const float *source_merits, float *features);
float hwpick__surrogate_distance(const struct hwpick__tune_model *model, const float *a,
                                 const float *b);

/* Adds a row, for which there must be room. */
void hwpick__surrogate_append(struct hwpick__tune_model *model, const float *features);
/* After the weights change. */
void hwpick__surrogate_refactor(struct hwpick__tune_model *model);
/* After the rows or merits change. */
void hwpick__surrogate_solve(struct hwpick__tune_model *model);
/* What each row's correlation is multiplied by in a prediction. */
void hwpick__surrogate_coefficients(const struct hwpick__tune_model *model, double *out);

/* fit.c: moves the weights and the noise towards the most probable, and solves. */
hwpick_status hwpick__surrogate_fit(struct hwpick__tune_model *model);

#endif
