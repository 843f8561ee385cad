/* A ladder laid out as a tree of tests, with a decision at each leaf. */
#ifndef HWPICK_ROUTE_STEPS_H
#define HWPICK_ROUTE_STEPS_H

#include "route/ladder.h"

struct hwpick__turn {
    struct hwpick__turn *yes, *no; /* NULL in a leaf. */
    struct hwpick__test test;      /* A range starts at its dimension's least value. */
    struct hwpick__decision decision;
    size_t route; /* Of a leaf, for the lister's use. */
};

/* These build in `arena`, and give NULL for lack of memory or past `most_leaves`. */

/* Cuts the last dimension into ranges, each of those along the dimension before, and so on, and
 * joins equal neighbours. Also NULL if some test is not a bound on a size. */
struct hwpick__turn *hwpick__steps_slice(const struct hwpick__shelf *shelf,
                                         const struct hwpick__dims *dims, size_t most_leaves,
                                         struct hwpick__arena *arena);

/* Takes the tests as the ladder meets them. With `whole_guards` a guard is one test, even if it is
 * made of bounds. */
struct hwpick__turn *hwpick__steps_unfold(const struct hwpick__shelf *shelf,
                                          const struct hwpick__dims *dims, bool whole_guards,
                                          size_t most_leaves, struct hwpick__arena *arena);

#endif
