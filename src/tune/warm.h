/* What other devices' results say about any configuration, measured there or not. */
#ifndef HWPICK_TUNE_WARM_H
#define HWPICK_TUNE_WARM_H

#include "tune/history.h"
#include "tune/model.h"

struct hwpick__warm_source {
    const struct hwpick__history *history;
    struct hwpick__tune_model model; /* Fills the gaps in the history. */
    double coefficients[HWPICK__MODEL_ROWS];
};

/* A zeroed one has no sources. */
struct hwpick__warm {
    struct hwpick__history given[HWPICK__MAX_SOURCES];
    /* Set by hwpick__warm_prepare(): those in which something worked. */
    struct hwpick__warm_source *sources;
    size_t count;
};

hwpick_status hwpick__warm_prepare(struct hwpick__warm *warm,
                                   const struct hwpick__tuning_space *space);
void hwpick__warm_release(struct hwpick__warm *warm);

/* One for each source. */
void hwpick__warm_merits(const struct hwpick__warm *warm, const struct hwpick__tuning_space *space,
                         const uint32_t *point, float *out);

#endif
