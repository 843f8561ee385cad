/* Finding one machine's section in a large profile, without reading the others. */
#ifndef HWPICK_PROFILE_SECTIONS_H
#define HWPICK_PROFILE_SECTIONS_H

#include "profile/format.h"

/* Appends all that comes before the first section. */
hwpick_status hwpick__profile_header(const struct hwpick__profile_source *source,
                                     struct hwpick__buffer *out);

/* The source must have at least a kilobyte before any additions. */
hwpick_status hwpick__profile_excerpt(const struct hwpick__profile_source *source,
                                      const char *machine, struct hwpick__excerpt *out);

#endif
