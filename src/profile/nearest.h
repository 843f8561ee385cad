/* How near another CPU model is to this one, and whose timings may be borrowed. */
#ifndef HWPICK_PROFILE_NEAREST_H
#define HWPICK_PROFILE_NEAREST_H

#include "base/text.h"
#include "profile/entry.h"

struct hwpick__nearness {
    unsigned shared_parts; /* How many of the ids' leading parts agree. 0: another architecture. */
    bool same_product;     /* Only the stepping differs. */
};

struct hwpick__nearness hwpick__nearness(const char *machine, const char *other);
/* Parts end at '-', and in Arm's and RISC-V's ids also at '.' and '+'. */
unsigned hwpick__shared_parts(struct hwpick__span machine, struct hwpick__span other);

/* Takes a list over, and returns its operations from other models of the same architecture. */
struct hwpick__entry *hwpick__entries_keep_lenders(struct hwpick__entry *list, const char *machine);

#endif
