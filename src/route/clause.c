#include "route/clause.h"

struct hwpick__binding {
    const struct hwpick__guard *guard;
    const struct hwpick__binding *next;
};

const struct hwpick__guard *hwpick__clause_bind(struct hwpick__clause *clause,
                                                struct hwpick__arena *arena,
                                                const struct hwpick__scope *facts)
{
    for (const struct hwpick__binding *old = clause->bindings; old; old = old->next)
        if (hwpick__guard_is_current(old->guard, facts))
            return old->guard;
    struct hwpick__binding *fresh =
        clause->expr ? hwpick__arena_alloc(arena, 1, sizeof *fresh) : NULL;
    if (!fresh || hwpick__guard_bind(arena, clause->expr, facts, &fresh->guard) != HWPICK_OK)
        return NULL;
    fresh->next = clause->bindings;
    clause->bindings = fresh;
    return fresh->guard;
}
