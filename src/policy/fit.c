#include "policy/fit.h"

#include <inttypes.h>

enum { NOMINAL_ELEMENT_BYTES = 4 };

/* A limit below 1 is not checked. */
struct block_limits {
    int64_t warp_size, threads, shared_bytes;
};

static struct block_limits limits_of(const struct hwpick__policy_plan *plan,
                                     const struct hwpick_capability *device)
{
    bool optin = plan->table.flags & HWPICK_POLICY_SHARED_OPTIN && device->shared_optin_bytes > 0;
    return (struct block_limits){device->warp_size, device->block_threads,
                                 optin ? device->shared_optin_bytes : device->shared_bytes};
}

static bool out_of_range(struct hwpick__value need, int64_t least, int64_t limit)
{
    if (need.type != HWPICK__NUMBER)
        return limit > 0;
    return need.number < least || (limit > 0 && need.number > limit);
}

static struct hwpick__misfit judge_fit(const struct hwpick__policy_plan *plan,
                                       const struct hwpick__policy_scope *scope,
                                       struct block_limits limits)
{
    struct hwpick__value need;
    if (plan->threads) {
        need = hwpick__expr_eval(plan->threads, &scope->parameters);
        if (out_of_range(need, 1, limits.threads))
            return (struct hwpick__misfit){HWPICK__TOO_MANY_THREADS, need, limits.threads};
        if (limits.warp_size > 0 && need.number % limits.warp_size)
            return (struct hwpick__misfit){HWPICK__PARTIAL_WARP, need, limits.warp_size};
    }
    if (plan->shared_bytes) {
        need = hwpick__expr_eval(plan->shared_bytes, &scope->parameters);
        if (out_of_range(need, 0, limits.shared_bytes))
            return (struct hwpick__misfit){HWPICK__TOO_MUCH_SHARED, need, limits.shared_bytes};
    }
    need = plan->fits ? hwpick__expr_eval(plan->fits, &scope->parameters) : hwpick__unknown();
    bool is_false = need.type == HWPICK__NUMBER && !need.number;
    return (struct hwpick__misfit){is_false ? HWPICK__FITS_IS_FALSE : HWPICK__FITS, need, 0};
}

/* Items keep the bytes that a thread handles, up to twice as many items, as in CUB. CUB then rounds
 * the threads up to a warp, which can overrun shared memory; here they step down until the block
 * fits. Only when one warp of single items is too much does the block become part of a warp. */
static struct hwpick__misfit scale_to_fit(const struct hwpick__policy_plan *plan,
                                          struct hwpick__policy_scope *scope,
                                          struct block_limits limits)
{
    int64_t *threads = &scope->values.items[plan->scaled_threads].number;
    int64_t *items = &scope->values.items[plan->scaled_items].number;
    int64_t most_threads = *threads;
    int64_t warp = limits.warp_size > 0 ? limits.warp_size : HWPICK_ASSUMED_WARP_SIZE;
    if (limits.shared_bytes < 1)
        limits.shared_bytes = HWPICK_ASSUMED_SHARED_BYTES;

    struct hwpick__misfit misfit = {0};
    int64_t bytes = scope->element_bytes < 2 ? 2 : scope->element_bytes;
    int64_t most_items = *items * NOMINAL_ELEMENT_BYTES / bytes;
    for (*items = most_items ? most_items : 1; *items; *items /= 2)
        for (*threads = most_threads; *threads; *threads = (*threads - 1) / warp * warp)
            if (!(misfit = judge_fit(plan, scope, limits)).kind)
                return misfit;

    *items = 1;
    limits.warp_size = 0;
    for (*threads = (most_threads < warp ? most_threads : warp) / 2; *threads; *threads /= 2)
        if (!(misfit = judge_fit(plan, scope, limits)).kind)
            return misfit;
    return misfit;
}

struct hwpick__misfit hwpick__policy_fit(const struct hwpick__policy_plan *plan,
                                         struct hwpick__policy_scope *scope, bool scales)
{
    struct block_limits limits = limits_of(plan, scope->capability);
    int64_t element_bytes = scope->element_bytes;
    if (scales)
        scope->element_bytes = NOMINAL_ELEMENT_BYTES;
    struct hwpick__misfit misfit = judge_fit(plan, scope, limits);
    scope->element_bytes = element_bytes;
    if (misfit.kind || !scales || element_bytes == NOMINAL_ELEMENT_BYTES)
        return misfit;
    return scale_to_fit(plan, scope, limits);
}

const char *hwpick__misfit_text(const struct hwpick__policy_plan *plan,
                                struct hwpick__misfit misfit, struct hwpick__arena *arena)
{
    int64_t need = misfit.need.number;
    const char *unit =
        misfit.kind == HWPICK__TOO_MUCH_SHARED ? "bytes of shared memory" : "threads";
    if (misfit.kind == HWPICK__FITS_IS_FALSE)
        return hwpick__arena_printf(arena, "it fails %s", plan->table.fits);
    if (misfit.need.type != HWPICK__NUMBER)
        return hwpick__arena_printf(arena, "its %s cannot be worked out", unit);
    if (need < 1)
        return hwpick__arena_printf(arena, "it comes to %" PRId64 " %s", need, unit);
    return hwpick__arena_printf(arena, "it needs %" PRId64 " %s, %s %" PRId64, need, unit,
                                misfit.kind == HWPICK__PARTIAL_WARP
                                    ? "which is not a multiple of the warp,"
                                    : "and a block may have",
                                misfit.limit);
}

void hwpick__policy_note_unchecked(const struct hwpick__policy_plan *plan,
                                   const struct hwpick__policy_scope *scope,
                                   struct hwpick__notes *notes, struct hwpick__arena *arena)
{
    struct block_limits limits = limits_of(plan, scope->capability);
    if (plan->threads && limits.threads < 1)
        hwpick__notes_add(notes, arena, "not checked: the device's limit on threads is unknown");
    if (plan->threads && limits.warp_size < 1)
        hwpick__notes_add(notes, arena, "not checked: the device's warp size is unknown");
    if (plan->shared_bytes && limits.shared_bytes < 1)
        hwpick__notes_add(notes, arena, "not checked: the device's shared memory is unknown");
    if (plan->fits && hwpick__expr_eval(plan->fits, &scope->parameters).type != HWPICK__NUMBER)
        hwpick__notes_add(
            notes, arena,
            hwpick__arena_printf(arena, "not checked: %s is unknown here", plan->table.fits));
}
