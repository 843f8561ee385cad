/* Finding the entries of one name in a long list, without allocating: a program with a thousand
 * operations looks for each many times at every start. */
#ifndef HWPICK_PROFILE_STRETCHES_H
#define HWPICK_PROFILE_STRETCHES_H

#include "profile/entry.h"

enum { HWPICK__MAX_STRETCHES = 32 };

/* The list in equal parts, and the range of the names in each. Valid until the list changes. */
struct hwpick__stretches {
    struct hwpick__stretch {
        const struct hwpick__entry *first;
        const char *least, *most;
    } items[HWPICK__MAX_STRETCHES];
    size_t count;
};

void hwpick__stretches_mark(struct hwpick__stretches *stretches, const struct hwpick__entry *list);
/* The next entry of the name after `entry`, or the first after NULL. `*passed` counts the stretches
 * that have been entered, and starts at 0. */
const struct hwpick__entry *hwpick__stretches_next(const struct hwpick__stretches *stretches,
                                                   const char *name,
                                                   const struct hwpick__entry *entry,
                                                   size_t *passed);

#endif
