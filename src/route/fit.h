/* From measured costs to the winner at every size. */
#ifndef HWPICK_ROUTE_FIT_H
#define HWPICK_ROUTE_FIT_H

#include "route/model.h"

/* The second and third dimensions are cut into bands, and each band gets its own fit along the
 * first. The latest is kept, since a table is built band by band. */
struct hwpick__fit {
    struct hwpick__grid model;
    struct hwpick__sizes band_sizes[HWPICK_MAX_DIMS]; /* Those that the bands lie around. */
    uint64_t band_centre[HWPICK_MAX_DIMS];
    struct hwpick__range *ranges; /* `first` is the variant. */
    size_t range_count;
    size_t range_capacity;
};

/* Fitting visits every combination of the sizes, at each start of the program, so there may be only
 * so many of those cells, or so many for each point that was timed. */
static inline bool hwpick__is_grid(double cells, size_t points)
{
    return cells <= 65536 || cells <= 256 * (double)points;
}

/* Release the fit whatever the result. */
hwpick_status hwpick__fit_init(struct hwpick__fit *fit, const hwpick_op *op);
void hwpick__fit_release(struct hwpick__fit *fit);

/* The winner at `dims`, as a hwpick__map_fn gives it. The model must have an entrant. */
hwpick_status hwpick__fit_winner(struct hwpick__fit *fit, const uint64_t *dims, uint64_t *last,
                                 unsigned *variant);

#endif
