/* What a save drops, so that a profile does not grow with every release. */
#ifndef HWPICK_PROFILE_PRUNE_H
#define HWPICK_PROFILE_PRUNE_H

#include "profile/entry.h"

enum { HWPICK__KEPT_RELEASES = 8 };

/* A release is a version in a build. Of each of the machine's operations, in each configuration,
 * keeps the latest releases, and in those each variant's latest versions. Live entries are
 * counted apart, and whatever names no build stays. Entries may be carried. Trees are left to be
 * pruned. */
hwpick_status hwpick__entries_drop_superseded(struct hwpick__entry **list, const char *machine);

#endif
