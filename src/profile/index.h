/* The records behind a public index. */
#ifndef HWPICK_PROFILE_INDEX_H
#define HWPICK_PROFILE_INDEX_H

#include "profile/entry.h"

#include <hwpick/profile.h>

/* NULL if `shown` is not one of the index's. */
const struct hwpick__entry *hwpick__index_entry(const struct hwpick_profile_index *index,
                                                const struct hwpick_profile_entry *shown);

#endif
