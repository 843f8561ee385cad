/* Building descriptors. */
#ifndef HWPICK_CATALOG_CAPABILITY_H
#define HWPICK_CATALOG_CAPABILITY_H

#include <hwpick/targets.h>

/* The shipped descriptor, or NULL. */
const struct hwpick_capability *hwpick__target_of_product(const char *product);

/* Gives `capability` the figures that it lacks and `from` has, with their origins. */
void hwpick__capability_fill(struct hwpick_capability *capability,
                             const struct hwpick_capability *from);

/* Sets a figure and its origin; one below 1 changes nothing. Leave the version alone: it comes from
 * `evidence->target`, which the catalogue knows when not to believe. */
void hwpick__capability_set(struct hwpick_capability *capability, hwpick_limit limit, int64_t value,
                            hwpick_origin origin);

#endif
