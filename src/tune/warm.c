#include "tune/warm.h"

enum { SOURCE_ROWS = 128 };

static hwpick_status learn_source(struct hwpick__warm_source *source,
                                  const struct hwpick__tuning_space *space)
{
    struct hwpick__tune_model *model = &source->model;
    hwpick_status status = hwpick__tune_model_init(model, space, 0);
    if (status != HWPICK_OK)
        return status;
    size_t positions[SOURCE_ROWS];
    size_t count = hwpick__history_digest(source->history, positions, SOURCE_ROWS);
    for (size_t i = 0; i < count; i++) {
        float features[HWPICK__MAX_TRAITS];
        hwpick__surrogate_describe(
            model, space, hwpick__point(&source->history->points, positions[i]), NULL, features);
        model->merits[i] = source->history->outcomes[positions[i]].merit;
        hwpick__surrogate_append(model, features);
    }
    status = hwpick__surrogate_fit(model);
    hwpick__surrogate_coefficients(model, source->coefficients);
    return status;
}

static void release_sources(struct hwpick__warm *warm)
{
    for (size_t i = 0; i < warm->count; i++)
        hwpick__tune_model_release(&warm->sources[i].model);
    free(warm->sources);
    warm->sources = NULL;
    warm->count = 0;
}

hwpick_status hwpick__warm_prepare(struct hwpick__warm *warm,
                                   const struct hwpick__tuning_space *space)
{
    release_sources(warm);
    warm->sources = hwpick__alloc(HWPICK__MAX_SOURCES, sizeof *warm->sources);
    hwpick_status status = warm->sources ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < HWPICK__MAX_SOURCES; i++) {
        hwpick__history_rank(&warm->given[i]);
        if (!warm->given[i].ranked_count)
            continue;
        struct hwpick__warm_source *source = &warm->sources[warm->count++];
        source->history = &warm->given[i];
        status = learn_source(source, space);
    }
    return status;
}

void hwpick__warm_release(struct hwpick__warm *warm)
{
    release_sources(warm);
    for (size_t i = 0; i < HWPICK__MAX_SOURCES; i++)
        hwpick__history_release(&warm->given[i]);
}

static double guess_source_merit(const struct hwpick__warm_source *source,
                                 const struct hwpick__tuning_space *space, const uint32_t *point)
{
    const struct hwpick__tune_model *model = &source->model;
    float features[HWPICK__MAX_TRAITS];
    hwpick__surrogate_describe(model, space, point, NULL, features);
    double merit = model->mean;
    for (size_t i = 0; i < model->count; i++)
        merit += source->coefficients[i] * hwpick__correlation(hwpick__surrogate_distance(
                                               model, features, model->rows + i * model->width));
    /* A guess never outranks the best that was measured. */
    return fmin(fmax(merit, 0), 0.99);
}

void hwpick__warm_merits(const struct hwpick__warm *warm, const struct hwpick__tuning_space *space,
                         const uint32_t *point, float *out)
{
    for (size_t i = 0; i < warm->count; i++) {
        const struct hwpick__warm_source *source = &warm->sources[i];
        size_t position = hwpick__points_find(&source->history->points, point);
        out[i] = (float)(position == HWPICK__NO_POINT ? guess_source_merit(source, space, point)
                                                      : source->history->outcomes[position].merit);
    }
}
