/* Fitting: growing the forest, and choosing the settings under which each timed call is best
 * predicted from the others. */
#include "model/parts.h"

#include "stats/robust.h"

#include <math.h>

enum { TRIAL_CALLS = 320, LEAST_TRIAL_CALLS = 8 };
/* Routing by alignment makes picks slower and routes harder to read, so it must remove this share
 * of the error, and this much of it on all calls or on the round ones. */
#define ALIGNMENT_GAIN_SHARE 0.2
#define LEAST_ALIGNMENT_GAIN 0.01
#define LEAST_ROUND_GAIN 0.05
/* With three or more sizes, routes are no boxes anyway, and on rugged timings a little will do. */
#define RUGGED_ERROR 0.08
#define MANY_AXES_ALIGNED_ERROR 0.98
enum { LEAST_ROUND_CALLS = 4 };

struct trial_score {
    double error;       /* The mean, in best time / each variant's time. */
    double round_error; /* The same over the round calls. */
    unsigned round_count;
    double roughness; /* The median, in the logarithm of the gap between the two leaders. */
};

static double standing_error(const struct hwpick__model *model, size_t call,
                             const struct hwpick__estimate *guesses, double *stray)
{
    const struct hwpick__timing *row = model->timings + model->rows[call];
    size_t count = model->rows[call + 1] - model->rows[call];
    const struct hwpick__timing *first = row, *second = NULL;
    double guessed_best = INFINITY;
    for (size_t i = 0; i < count; i++) {
        guessed_best = fmin(guessed_best, guesses[row[i].variant].steady);
        if (i && row[i].log_ns < first->log_ns) {
            second = first;
            first = &row[i];
        } else if (i && (!second || row[i].log_ns < second->log_ns)) {
            second = &row[i];
        }
    }
    *stray = second ? fabs(second->log_ns - first->log_ns -
                           (guesses[second->variant].steady - guesses[first->variant].steady))
                    : 0;
    double error = 0;
    for (size_t i = 0; i < count; i++)
        error += fabs(exp((double)first->log_ns - row[i].log_ns) -
                      exp(guessed_best - guesses[row[i].variant].steady));
    return error;
}

static bool is_round_call(const struct hwpick__model *model, size_t call)
{
    enum { ROUND_CALL_BITS = 5 };
    for (size_t dim = model->dim_count; dim < 2 * model->dim_count; dim++)
        if (hwpick__places_of(model, call)[dim] >= ROUND_CALL_BITS)
            return true;
    return false;
}

static bool is_clear_gain(double before, double after, double least)
{
    return before - after > ALIGNMENT_GAIN_SHARE * before && before - after > least;
}

static struct trial_score leave_each_out(struct hwpick__model *model)
{
    struct hwpick__estimate guesses[HWPICK_MAX_VARIANTS];
    double strays[TRIAL_CALLS];
    size_t count = model->call_count < TRIAL_CALLS ? model->call_count : TRIAL_CALLS;
    struct trial_score score = {0};
    for (size_t i = 0; i < count; i++) {
        /* A prime stride, since sorted calls come in cycles. */
        uint32_t call =
            (uint32_t)(count < model->call_count ? i * UINT64_C(2654435761) % model->call_count
                                                 : i);
        hwpick__estimate_without(model, hwpick__places_of(model, call), call, guesses);
        double error = standing_error(model, call, guesses, &strays[i]);
        score.error += error / (double)count;
        if (is_round_call(model, call))
            score.round_error += (error - score.round_error) / ++score.round_count;
    }
    score.roughness = hwpick__median(strays, count);
    return score;
}

static bool alignments_differ(const struct hwpick__model *model)
{
    for (size_t call = 1; call < model->call_count; call++)
        for (size_t dim = model->dim_count; dim < 2 * model->dim_count; dim++)
            if (fabsf(hwpick__places_of(model, call)[dim] - hwpick__places_of(model, 0)[dim]) > 0)
                return true;
    return false;
}

static bool try_alignment(struct hwpick__model *model, struct trial_score *score)
{
    struct hwpick__forest plain = model->forest;
    bool grown = hwpick__forest_grow(&model->forest, model, true);
    struct trial_score aligned = grown ? leave_each_out(model) : *score;
    /* Round calls count by themselves too: callers make many, however few were timed. */
    if ((model->axis_count > 2 && score->error > RUGGED_ERROR &&
         aligned.error < MANY_AXES_ALIGNED_ERROR * score->error) ||
        is_clear_gain(score->error, aligned.error, LEAST_ALIGNMENT_GAIN) ||
        (aligned.round_count >= LEAST_ROUND_CALLS && aligned.error < score->error &&
         is_clear_gain(score->round_error, aligned.round_error, LEAST_ROUND_GAIN))) {
        hwpick__forest_release(&plain);
        *score = aligned;
    } else {
        hwpick__forest_release(&model->forest);
        model->forest = plain;
    }
    return grown;
}

/* Rugged or noisy timings are better averaged than followed. */
static void try_smoother(struct hwpick__model *model, unsigned node_calls,
                         struct trial_score *score)
{
    struct hwpick__smoothing sharper = model->smoothing;
    model->smoothing = (struct hwpick__smoothing){.node_calls = node_calls, .ridge = 1};
    struct trial_score smooth = leave_each_out(model);
    if (smooth.error < score->error)
        *score = smooth;
    else
        model->smoothing = sharper;
}

static hwpick_status fit_as_usual(struct hwpick__model *model, bool by_alignment, bool quickly)
{
    hwpick_status status = hwpick__points_index(model);
    if (status != HWPICK_OK || !model->call_count)
        return status;
    bool few = hwpick__model_interpolates(model);
    model->thorough = !quickly && model->dim_count > 1 && !(model->noise > 0);
    model->smoothing =
        (struct hwpick__smoothing){.node_calls = few ? 2 + (unsigned)model->axis_count : 1,
                                   .by_distance = true,
                                   .ridge = 0.01};
    return hwpick__forest_grow(&model->forest, model, !few || by_alignment) ? HWPICK_OK
                                                                            : HWPICK_ERR_NO_MEMORY;
}

hwpick_status hwpick__model_fit_quickly(struct hwpick__model *model, bool by_alignment)
{
    return fit_as_usual(model, by_alignment, true);
}

hwpick_status hwpick__model_fit(struct hwpick__model *model)
{
    hwpick_status status = fit_as_usual(model, false, false);
    if (status != HWPICK_OK || !hwpick__model_interpolates(model) ||
        model->call_count < LEAST_TRIAL_CALLS)
        return status;
    struct trial_score score = leave_each_out(model);
    if (score.error > LEAST_ALIGNMENT_GAIN && alignments_differ(model) &&
        !try_alignment(model, &score))
        return HWPICK_ERR_NO_MEMORY;
    for (unsigned node_calls = 1; model->dim_count > 1 && node_calls <= 6; node_calls *= 6)
        try_smoother(model, node_calls, &score);
    model->roughness = score.roughness;
    return HWPICK_OK;
}

bool hwpick__model_heeds_alignment(const struct hwpick__model *model)
{
    return model->forest.by_alignment;
}
