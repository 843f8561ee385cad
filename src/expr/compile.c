/* From a bound condition to branches. Each part is asked either whether it is true or whether it is
 * false, so `!` costs nothing, and unknown is a no to both. */
#include "expr/guard.h"
#include "expr/node.h"

struct branch_ends {
    struct hwpick__arena *arena;
    const struct hwpick__branch *yes, *no;
};

static const struct hwpick__branch *branch_on(struct branch_ends ends, struct hwpick__test test,
                                              bool holds)
{
    if (ends.yes == ends.no)
        return ends.yes;
    struct hwpick__branch *branch = hwpick__arena_alloc(ends.arena, 1, sizeof *branch);
    if (!branch)
        return NULL;
    bool is_range = test.kind == HWPICK__TEST_RANGE;
    *branch = (struct hwpick__branch){.test = test,
                                      .yes = holds ? ends.yes : ends.no,
                                      .no = holds ? ends.no : ends.yes,
                                      .mask = is_range ? UINT64_MAX : test.divisor - 1,
                                      .low = is_range ? test.low : test.remainder,
                                      .span = is_range ? test.high - test.low : 0};
    return branch;
}

static const struct hwpick__branch *branch_on_range(struct branch_ends ends,
                                                    const struct hwpick__expr *name, uint64_t low,
                                                    uint64_t high)
{
    const struct hwpick__test test = {
        .kind = HWPICK__TEST_RANGE, .dim = (uint8_t)name->number, .low = low, .high = high};
    return high - low == UINT64_MAX ? ends.yes : branch_on(ends, test, true);
}

/* The first of `low` to `high` whose order against `bound` is at least `order`. `high`'s is, and
 * `low`'s is not. */
static uint64_t first_in_order(const struct hwpick_dim *dim, struct hwpick__operand bound,
                               int order, uint64_t low, uint64_t high)
{
    if (dim->kind == HWPICK_DIM_SIZE && bound.type == HWPICK__NUMBER)
        return (uint64_t)bound.number + (order > 0);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (hwpick__operand_order(hwpick__dim_operand(dim, middle), bound) >= order)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A dimension's values lie below the bound, at it and above it, in three runs that may be empty.
 * `side` is -1 if the bound is on the left. */
static const struct hwpick__branch *compile_bound(struct branch_ends ends,
                                                  const struct hwpick__expr *name,
                                                  enum hwpick__node_kind kind, int side,
                                                  struct hwpick__operand bound)
{
    bool is_real = name->type == HWPICK__REAL;
    uint64_t low = is_real ? HWPICK__LEAST_REAL : 0,
             most = is_real ? HWPICK__MOST_REAL : UINT64_MAX;
    int last_order = hwpick__operand_order(hwpick__dim_operand(name->dim, most), bound);
    int order = hwpick__operand_order(hwpick__dim_operand(name->dim, low), bound);
    for (;;) {
        bool holds = hwpick__order_meets(kind, side * order);
        while (order < last_order && hwpick__order_meets(kind, side * (order + 1)) == holds)
            order++;
        if (order == last_order)
            return holds ? branch_on_range(ends, name, low, most) : ends.no;
        uint64_t next = first_in_order(name->dim, bound, order + 1, low, most);
        if (holds)
            ends.no = branch_on_range(ends, name, low, next - 1);
        low = next;
        order = hwpick__operand_order(hwpick__dim_operand(name->dim, low), bound);
    }
}

static bool is_size_name(const struct hwpick__expr *expr)
{
    return expr->dim && expr->type == HWPICK__NUMBER;
}

static bool is_natural(const struct hwpick__expr *expr)
{
    return !expr->dims && expr->type == HWPICK__NUMBER && (expr->is_large || expr->number >= 0);
}

/* As `m % 16`. */
static bool is_size_remainder(const struct hwpick__expr *expr)
{
    return expr->kind == HWPICK__NODE_REMAINDER && is_size_name(expr->left) &&
           is_natural(expr->right) && expr->right->number != 0;
}

static const struct hwpick__branch *compile_remainder(struct branch_ends ends,
                                                      const struct hwpick__expr *expr,
                                                      uint64_t remainder, bool equal)
{
    uint64_t divisor = (uint64_t)expr->right->number;
    const struct hwpick__test test = {.kind = divisor & (divisor - 1) ? HWPICK__TEST_REMAINDER
                                                                      : HWPICK__TEST_LOW_BITS,
                                      .dim = (uint8_t)expr->left->number,
                                      .divisor = divisor,
                                      .remainder = remainder};
    return branch_on(ends, test, equal);
}

static const struct hwpick__branch *
compile_order(struct branch_ends ends, const struct hwpick__expr *expr, enum hwpick__node_kind kind)
{
    struct hwpick__test at_most = {.kind = HWPICK__TEST_ORDER,
                                   .dim = (uint8_t)expr->left->number,
                                   .other = (uint8_t)expr->right->number};
    struct hwpick__test at_least = {
        .kind = HWPICK__TEST_ORDER, .dim = at_most.other, .other = at_most.dim};
    if (kind == HWPICK__NODE_LE || kind == HWPICK__NODE_GT)
        return branch_on(ends, at_most, kind == HWPICK__NODE_LE);
    if (kind == HWPICK__NODE_GE || kind == HWPICK__NODE_LT)
        return branch_on(ends, at_least, kind == HWPICK__NODE_GE);
    if (kind == HWPICK__NODE_NE)
        ends = (struct branch_ends){ends.arena, ends.no, ends.yes};
    ends.yes = branch_on(ends, at_least, true);
    return branch_on(ends, at_most, true);
}

static const struct hwpick__branch *compile_whole(struct branch_ends ends,
                                                  const struct hwpick__expr *expr, bool truth)
{
    return branch_on(
        ends, (struct hwpick__test){.kind = HWPICK__TEST_EXPR, .truth = truth, .expr = expr}, true);
}

static const struct hwpick__branch *compile_comparison(struct branch_ends ends,
                                                       const struct hwpick__expr *expr, bool truth)
{
    enum hwpick__node_kind kind = truth ? expr->kind : hwpick__node_opposite(expr->kind);
    bool swapped = !expr->left->dims;
    const struct hwpick__expr *open = swapped ? expr->right : expr->left;
    const struct hwpick__expr *other = swapped ? expr->left : expr->right;
    if (open->dim && !other->dims)
        return compile_bound(ends, open, kind, swapped ? -1 : 1, hwpick__call_eval(other, NULL));
    if (open->dim && open->dim == other->dim)
        return hwpick__order_meets(kind, 0) && open->type == HWPICK__REAL
                   ? branch_on_range(ends, open, HWPICK__LEAST_REAL, HWPICK__MOST_REAL)
               : hwpick__order_meets(kind, 0) ? ends.yes
                                              : ends.no;
    if (is_size_name(open) && is_size_name(other))
        return compile_order(ends, expr, kind);
    if (kind <= HWPICK__NODE_NE && is_size_remainder(open) && is_natural(other))
        return compile_remainder(ends, open, (uint64_t)other->number, kind == HWPICK__NODE_EQ);
    return compile_whole(ends, expr, truth);
}

/* The name of the one dimension in it, if that is a category. */
static const struct hwpick__expr *sole_category(const struct hwpick__expr *expr)
{
    if (expr->dims & (expr->dims - 1))
        return NULL;
    while (expr->left)
        expr = expr->left->dims ? expr->left : expr->right;
    return expr->type == HWPICK__STRING ? expr : NULL;
}

static const struct hwpick__branch *compile_categories(struct branch_ends ends,
                                                       const struct hwpick__expr *expr, bool truth)
{
    const struct hwpick__expr *name = sole_category(expr);
    struct hwpick__test test = {.kind = HWPICK__TEST_AMONG, .dim = (uint8_t)name->number};
    uint64_t call[HWPICK_MAX_DIMS] = {0};
    for (size_t i = 0; i < name->dim->category_count; i++) {
        call[test.dim] = i;
        test.set[i / 64] |= (uint64_t)hwpick__operand_is(hwpick__call_eval(expr, call), truth)
                            << i % 64;
    }
    return branch_on(ends, test, true);
}

static const struct hwpick__branch *compile_truth(struct branch_ends ends,
                                                  const struct hwpick__expr *expr, bool truth)
{
    if (!expr->dims)
        return hwpick__operand_is(hwpick__call_eval(expr, NULL), truth) ? ends.yes : ends.no;
    if (sole_category(expr))
        return compile_categories(ends, expr, truth);
    if (expr->kind == HWPICK__NODE_NOT)
        return compile_truth(ends, expr->left, !truth);
    if (hwpick__node_joins(expr->kind)) {
        const struct hwpick__branch *right = compile_truth(ends, expr->right, truth);
        *((expr->kind == HWPICK__NODE_AND) == truth ? &ends.yes : &ends.no) = right;
        return compile_truth(ends, expr->left, truth);
    }
    if (hwpick__node_compares(expr->kind))
        return compile_comparison(ends, expr, truth);
    if (expr->dim)
        return compile_bound(ends, expr, truth ? HWPICK__NODE_NE : HWPICK__NODE_EQ, 1,
                             (struct hwpick__operand){.type = HWPICK__NUMBER});
    return is_size_remainder(expr) ? compile_remainder(ends, expr, 0, !truth)
                                   : compile_whole(ends, expr, truth);
}

const struct hwpick__branch *hwpick__branches_compile(struct hwpick__arena *arena,
                                                      const struct hwpick__expr *expr,
                                                      const struct hwpick__branch *then)
{
    return expr && !arena->failed
               ? compile_truth((struct branch_ends){arena, then, NULL}, expr, true)
               : then;
}
