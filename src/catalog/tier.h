/* The offload profiles. */
#ifndef HWPICK_CATALOG_TIER_H
#define HWPICK_CATALOG_TIER_H

#include <hwpick/identify.h>

const struct hwpick_tier_thresholds *hwpick__tier_thresholds(hwpick_tier tier);

#endif
