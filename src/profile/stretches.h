/* Finding the entries of one name in a long list, without allocating: a program with a thousand
 * operations looks for each many times at every start. */
#ifndef HWPICK_PROFILE_STRETCHES_H
#define HWPICK_PROFILE_STRETCHES_H

#include "profile/entry.h"

enum { HWPICK__MAX_STRETCHES = 32 };

/* A sorted list in parts of about one length, and the range of the names in each. */
struct hwpick__stretches {
    struct hwpick__stretch {
        struct hwpick__entry *first;
        const char *least, *most;
    } items[HWPICK__MAX_STRETCHES];
    size_t count;
    size_t room; /* For entries that are put in before the parts are made equal again. */
};

/* Merges `entries` into the list, which must change in no other way. */
void hwpick__stretches_join(struct hwpick__stretches *stretches, struct hwpick__entry **list,
                            struct hwpick__entry *entries);
/* The one with the same key, or NULL. */
struct hwpick__entry *hwpick__stretches_find(const struct hwpick__stretches *stretches,
                                             const struct hwpick__entry *key);
/* The next entry of the name after `entry`, or the first after NULL. `*passed` counts the stretches
 * that have been entered, and starts at 0. */
struct hwpick__entry *hwpick__stretches_next(const struct hwpick__stretches *stretches,
                                             const char *name, struct hwpick__entry *entry,
                                             size_t *passed);

#endif
