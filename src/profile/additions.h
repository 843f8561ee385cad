/* Finding the additions that follow a profile's `end`. docs/formats.md describes them. */
#ifndef HWPICK_PROFILE_ADDITIONS_H
#define HWPICK_PROFILE_ADDITIONS_H

#include "profile/format.h"

/* Sets the source's `additions_at`, and takes a last addition that is torn off its `bytes`. */
hwpick_status hwpick__additions_find(struct hwpick__profile_source *source);

/* The same for text that starts where an addition may: gives the bytes that are not torn. */
size_t hwpick__additions_whole(struct hwpick__span text);

#endif
