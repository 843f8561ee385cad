/* Keeping apart the results of live operations that were declared alike. */
#include "route/twin.h"

#include "base/hash.h"

#include <inttypes.h>
#include <string.h>

/* " #" and the digits of a size_t. */
enum { ORDINAL_BYTES = 22 };

static bool are_namesakes(const hwpick_op *a, const hwpick_op *b)
{
    return a != b && strcmp(a->declaration.name, b->declaration.name) == 0 &&
           a->declaration.version == b->declaration.version &&
           hwpick__compare_strings(a->declaration.dims, b->declaration.dims) == 0;
}

static bool is_configuration_taken(const hwpick_op *op, const char *configuration)
{
    const hwpick_op *other = op->router->ops;
    while (other &&
           !(are_namesakes(op, other) &&
             hwpick__compare_strings(other->declaration.configuration, configuration) == 0))
        other = other->next;
    return other != NULL;
}

/* What stands before the ordinal. A configuration with no room for one is known by its hash. */
static const char *twin_stem(hwpick_op *op)
{
    struct hwpick__span given = hwpick__span_of(op->declaration.configuration);
    if (given.len + ORDINAL_BYTES <= HWPICK_MAX_NAME_BYTES)
        return hwpick__arena_printf(&op->arena, "%s%s#", given.at, given.len ? " " : "");
    return hwpick__arena_printf(&op->arena, "%016" PRIx64 " #",
                                hwpick__hash_add(HWPICK__HASH_START, given.at, given.len));
}

/* The lowest from 2 that no namesake has after `stem`. 0: out of memory. */
static size_t free_ordinal(const hwpick_op *op, const char *stem)
{
    size_t room = 3;
    for (const hwpick_op *other = op->router->ops; other; other = other->next)
        room++;
    bool *taken = hwpick__alloc(room, sizeof *taken);
    if (!taken)
        return 0;
    for (const hwpick_op *other = op->router->ops; other; other = other->next) {
        struct hwpick__span rest = hwpick__span_of(other->declaration.configuration);
        uint64_t ordinal;
        if (are_namesakes(op, other) && hwpick__span_skip(&rest, stem) &&
            hwpick__parse_u64(rest, &ordinal) && ordinal < room)
            taken[ordinal] = true;
    }
    size_t ordinal = 2;
    while (taken[ordinal])
        ordinal++;
    free(taken);
    return ordinal;
}

hwpick_status hwpick__op_part_from_twins(hwpick_op *op)
{
    if (!is_configuration_taken(op, op->declaration.configuration))
        return HWPICK_OK;
    const char *stem = twin_stem(op);
    size_t ordinal = stem ? free_ordinal(op, stem) : 0;
    const char *own = ordinal ? hwpick__arena_printf(&op->arena, "%s%zu", stem, ordinal) : NULL;
    if (!own)
        return HWPICK_ERR_NO_MEMORY;
    op->declaration.configuration = own;
    op->is_twin = true;
    hwpick__log(op->router->log, HWPICK_LOG_WARNING,
                "%s: this context has such an operation already, so the new one keeps its own "
                "results under the configuration '%s'; give each a `configuration` or a name of "
                "its own, or share one operation",
                op->declaration.name, own);
    return HWPICK_OK;
}
