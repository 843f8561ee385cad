/* The ladder: forced, override, switch, measured, hint, rule, default. Tables and explanations both
 * come from here, so they cannot disagree. */
#ifndef HWPICK_ROUTE_LADDER_H
#define HWPICK_ROUTE_LADDER_H

#include "route/fit.h"

struct hwpick__decision {
    unsigned variant;
    hwpick_source source;
};

struct hwpick__ladder {
    const hwpick_op *op;
    struct hwpick__fit fit;
    bool partial;
    unsigned hint; /* HWPICK_NO_VARIANT unless there is one that is eligible. */
};

/* Release the ladder whatever the result. */
hwpick_status hwpick__ladder_init(struct hwpick__ladder *ladder, const hwpick_op *op);
void hwpick__ladder_release(struct hwpick__ladder *ladder);

/* Lowers `last` as a hwpick__map_fn does. */
hwpick_status hwpick__ladder_decide(struct hwpick__ladder *ladder, const uint64_t *dims,
                                    uint64_t *last, struct hwpick__decision *out);

/* With `by_source`, a map's values are variant + source * HWPICK_MAX_VARIANTS. Release the map
 * whatever the result. */
hwpick_status hwpick__ladder_map(const hwpick_op *op, bool by_source, struct hwpick__map *map);

#endif
