/* The picks that reach the library. */
#include "base/hot.h"
#include "route/op.h"

void hwpick__call_fill(const struct hwpick__dims *dims, const uint64_t *sizes, size_t size_count,
                       uint64_t *call)
{
    for (size_t i = 0; i < dims->count; i++)
        call[i] = sizes && i < size_count                 ? sizes[i]
                  : dims->dims[i].kind == HWPICK_DIM_REAL ? hwpick_real(0)
                                                          : 0;
}

/* Which of two kinds of core the caller is on. */
static inline size_t callers_kind(const hwpick_op *op)
{
    hwpick_core_order order = hwpick_private_core(op->router->cores);
    return (order ? order : hwpick__cores_peek(op->router->cores)) == HWPICK_CORE_IN_ORDER;
}

size_t hwpick__op_callers_kind(const hwpick_op *op)
{
    return HWPICK__LOAD_ACQUIRE(&op->has_two_kinds) ? callers_kind(op) : 0;
}

static const struct hwpick__shelf *callers_shelf(const hwpick_op *op)
{
    return &op->shelves[hwpick__op_callers_kind(op)];
}

static HWPICK__NOINLINE unsigned pick_filled(const hwpick_op *op, const uint64_t *sizes,
                                             size_t size_count, const bool *allowed)
{
    uint64_t call[HWPICK_MAX_DIMS];
    hwpick__call_fill(&op->dims, sizes, size_count, call);
    return hwpick__shelf_pick(callers_shelf(op), call, allowed);
}

static inline unsigned pick_call(const hwpick_op *op, const uint64_t *sizes, size_t size_count,
                                 const bool *allowed)
{
    if (!op)
        return 0;
    if (!sizes || size_count < op->dims.count || HWPICK__LOAD_ACQUIRE(&op->has_two_kinds))
        return pick_filled(op, sizes, size_count, allowed);
    return hwpick__shelf_pick(op->shelves, sizes, allowed);
}

unsigned hwpick_pick_n(const hwpick_op *op, const uint64_t *sizes, size_t size_count)
{
    return pick_call(op, sizes, size_count, NULL);
}

unsigned hwpick_pick_among(const hwpick_op *op, const uint64_t *sizes, size_t size_count,
                           const bool *allowed)
{
    return pick_call(op, sizes, size_count, allowed);
}

unsigned hwpick_private_pick1(const hwpick_op *op, uint64_t x)
{
    size_t variant = op && HWPICK__LOAD_ACQUIRE(&op->has_two_kinds)
                         ? hwpick_private_line(&op->kind_fronts[callers_kind(op)], x)
                         : HWPICK_MAX_VARIANTS;
    return variant < HWPICK_MAX_VARIANTS ? (unsigned)variant : pick_call(op, &x, 1, NULL);
}

unsigned hwpick_private_pick2(const hwpick_op *op, uint64_t x, uint64_t y)
{
    size_t variant = op && HWPICK__LOAD_ACQUIRE(&op->has_two_kinds)
                         ? hwpick_private_plane(&op->kind_fronts[callers_kind(op)], x, y)
                         : HWPICK_MAX_VARIANTS;
    return variant < HWPICK_MAX_VARIANTS ? (unsigned)variant
                                         : pick_call(op, (const uint64_t[]){x, y}, 2, NULL);
}

bool hwpick_op_valid(const hwpick_op *op, unsigned variant, const uint64_t *sizes,
                     size_t size_count)
{
    if (!op || variant >= op->declaration.variant_count)
        return false;
    uint64_t call[HWPICK_MAX_DIMS];
    hwpick__call_fill(&op->dims, sizes, size_count, call);
    return !op->declaration.variants[variant].valid ||
           hwpick__shelf_valid(callers_shelf(op), variant, call);
}
