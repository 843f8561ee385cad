/* A variant's `valid` or `when`: parsed once, and bound to the facts whenever those differ. */
#ifndef HWPICK_ROUTE_CLAUSE_H
#define HWPICK_ROUTE_CLAUSE_H

#include "expr/guard.h"

struct hwpick__clause {
    const struct hwpick__expr *expr; /* NULL: the variant has none. */
    /* One for each set of facts seen. A pick on another thread may still be reading any. */
    const struct hwpick__binding *bindings;
};

/* NULL if there is no clause. Failure shows in the arena. */
const struct hwpick__guard *hwpick__clause_bind(struct hwpick__clause *clause,
                                                struct hwpick__arena *arena,
                                                const struct hwpick__scope *facts);

#endif
