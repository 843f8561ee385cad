/* How a chosen variant stands against the others by measurement, at one size. */
#ifndef HWPICK_ROUTE_STANDING_H
#define HWPICK_ROUTE_STANDING_H

#include "route/model.h"

struct hwpick__standing {
    unsigned runner_up; /* HWPICK_NO_VARIANT, with a margin of 0, if there is no comparison. */
    double margin;
    bool tie;
};

struct hwpick__standing hwpick__standing(const struct hwpick__grid *model,
                                         const struct hwpick__sheet *sheet, unsigned chosen,
                                         uint64_t size);

/* Whether an import leaves `variant` out at a size where it has the chosen one. Its cost is then
 * only a handicap, and no figure to show. */
bool hwpick__is_absent(const struct hwpick__grid *model, size_t variant,
                       const struct hwpick__cost *cost, const struct hwpick__cost *chosen);

#endif
