/* Configurations and what they cost, on one device. */
#ifndef HWPICK_TUNE_HISTORY_H
#define HWPICK_TUNE_HISTORY_H

#include "tune/points.h"

#include <math.h>

struct hwpick__tried {
    double cost;  /* NAN while it is being measured, and infinite if it failed. */
    double merit; /* What the model sees: 1 for the best, 0 for the worst or a failure. NAN with the
                     cost. */
};

/* Set points.width in a zeroed one. */
struct hwpick__history {
    struct hwpick__points points;
    struct hwpick__tried *outcomes;
    size_t capacity;

    /* Set by hwpick__history_rank(), with the merits. */
    struct hwpick__ranked *ranking; /* Those that worked, cheapest first. */
    size_t ranked_count;
    size_t ranking_capacity;
};

struct hwpick__ranked {
    double cost;
    size_t position;
};

/* How far apart two costs are, as a share of the larger. */
static inline double hwpick__cost_change(double a, double b)
{
    return a == b ? 0 : fabs(a - b) / fmax(fabs(a), fabs(b));
}

/* A point that is already there keeps the lower cost. */
hwpick_status hwpick__history_add(struct hwpick__history *history, const uint32_t *point,
                                  double cost);
void hwpick__history_rank(struct hwpick__history *history);
/* Chooses up to `room` positions that stand for a ranked history: all of them if they fit, else the
 * best, the latest and a spread of the rest. Returns how many. */
size_t hwpick__history_digest(const struct hwpick__history *history, size_t *positions,
                              size_t room);
void hwpick__history_release(struct hwpick__history *history);

#endif
