/* The trees that a merge grows, with no program or machine to ask. */
#ifndef HWPICK_PROFILE_REGROW_H
#define HWPICK_PROFILE_REGROW_H

#include "profile/entry.h"

/* Gives a whole entry a tree for each set of its series that can hold at once, unless one that a
 * program saved serves. An entry with a `valid` that names a fact gets none. The result depends
 * only on the series and on the programs' trees, so merges may be made in any order and in stages.
 * A live entry gets one for each summary. */
hwpick_status hwpick__entry_regrow(struct hwpick__entry *entry);

#endif
