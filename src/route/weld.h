/* Joining routes whose conditions differ, where one box and one condition can say both. */
#ifndef HWPICK_ROUTE_WELD_H
#define HWPICK_ROUTE_WELD_H

#include "route/region.h"
#include "route/roster.h"

/* For the items from `first` on, which are the leaves of `root` and not yet joined. Sets `joined`,
 * and calls `describe` with the region of each item that grows. It leaves a large table as it is,
 * and one of boxes alone. Failure shows in the roster's arena. */
void hwpick__routes_weld(struct hwpick__roster *roster, size_t first,
                         const struct hwpick__turn *root, const struct hwpick__dims *dims,
                         void (*describe)(struct hwpick__roster *roster,
                                          struct hwpick__listed *item,
                                          struct hwpick__region *region));

#endif
