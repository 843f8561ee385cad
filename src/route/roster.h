/* The routes of one kind of core, from the leaves of its steps. */
#ifndef HWPICK_ROUTE_ROSTER_H
#define HWPICK_ROUTE_ROSTER_H

#include "route/lane.h"
#include "route/steps.h"

struct hwpick__listed {
    struct hwpick_route route; /* With no `calls_text`. */
    /* For a person: by dimension, the categories if not all; and the rest of the condition. */
    const char **categories;
    const char *where;
    const char *stray; /* If no sound call gets here, what does. It is then not listed. */
    size_t joined;     /* The index of the one that has taken it in, or its own. */
};

/* Zeroed, it is empty. */
struct hwpick__roster {
    struct hwpick__listed *items;
    size_t count, capacity;
    struct hwpick__turn *roots[3]; /* By hwpick_core_order. A leaf's `route` indexes `items`. */
    uint32_t deciding_dims;
    struct hwpick__arena arena;
};

/* Whether they are at most three sizes. */
bool hwpick__dims_are_plain(const struct hwpick__dims *dims);

/* Gives margins if the lane has its model. */
hwpick_status hwpick__roster_add(struct hwpick__roster *roster, struct hwpick__lane *lane,
                                 const struct hwpick__shelf *shelf, hwpick_core_order core);
void hwpick__roster_release(struct hwpick__roster *roster);

#endif
