#include "base/text.h"
#include "expr/node.h"

/* `last` may be NULL. */
static struct hwpick__value eval_node(const struct hwpick__expr *expr,
                                      const struct hwpick__scope *scope, uint64_t *last);

static struct hwpick__value eval_name(const struct hwpick__expr *expr,
                                      const struct hwpick__scope *scope)
{
    for (size_t i = 0; i < expr->depth; i++)
        scope = scope->outer;
    struct hwpick__value value = scope->value(scope->user, (size_t)expr->number);
    return value.type == expr->type ? value : hwpick__unknown();
}

/* Three-valued: one side can settle the answer even when the other is unknown. */
static struct hwpick__value eval_logic(const struct hwpick__expr *expr,
                                       const struct hwpick__scope *scope, uint64_t *last)
{
    bool settles = expr->kind == HWPICK__NODE_OR;
    struct hwpick__value left = eval_node(expr->left, scope, last);
    if (left.type != HWPICK__UNKNOWN && (left.number != 0) == settles)
        return hwpick__number(settles);
    struct hwpick__value right = eval_node(expr->right, scope, last);
    if (right.type != HWPICK__UNKNOWN && (right.number != 0) == settles)
        return hwpick__number(settles);
    if (left.type == HWPICK__UNKNOWN || right.type == HWPICK__UNKNOWN)
        return hwpick__unknown();
    return hwpick__number(!settles);
}

static bool product_overflows(int64_t a, int64_t b)
{
    /* This spares a pick the division. */
    if (((uint64_t)a | (uint64_t)b) <= INT32_MAX || a == 0 || b == 0)
        return false;
    if (a > 0)
        return b > 0 ? a > INT64_MAX / b : b < INT64_MIN / a;
    return b > 0 ? a < INT64_MIN / b : a < INT64_MAX / b;
}

/* Overflow and division by zero have no answer, which is what unknown means. */
struct hwpick__value hwpick__node_apply(enum hwpick__node_kind kind, int64_t a, int64_t b)
{
    switch (kind) {
    case HWPICK__NODE_EQ:
        return hwpick__number(a == b);
    case HWPICK__NODE_NE:
        return hwpick__number(a != b);
    case HWPICK__NODE_LT:
        return hwpick__number(a < b);
    case HWPICK__NODE_LE:
        return hwpick__number(a <= b);
    case HWPICK__NODE_GT:
        return hwpick__number(a > b);
    case HWPICK__NODE_GE:
        return hwpick__number(a >= b);
    case HWPICK__NODE_ADD:
        return (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) ? hwpick__unknown()
                                                               : hwpick__number(a + b);
    case HWPICK__NODE_SUBTRACT:
        return (b < 0 ? a > INT64_MAX + b : a < INT64_MIN + b) ? hwpick__unknown()
                                                               : hwpick__number(a - b);
    case HWPICK__NODE_MULTIPLY:
        return product_overflows(a, b) ? hwpick__unknown() : hwpick__number(a * b);
    default:
        if (b == 0 || (a == INT64_MIN && b == -1))
            return hwpick__unknown();
        return hwpick__number(kind == HWPICK__NODE_DIVIDE ? a / b : a % b);
    }
}

/* A comparison of an innermost name with a bound can change only on reaching or passing it. */
static void note_next_change(const struct hwpick__expr *expr, int64_t left, int64_t right,
                             uint64_t *last)
{
    bool on_left = hwpick__node_is_inner_name(expr->left);
    int64_t bound = on_left ? right : left;
    if ((!on_left && !hwpick__node_is_inner_name(expr->right)) || (on_left ? left : right) > bound)
        return;
    bool changes_on_reaching = hwpick__node_apply(expr->kind, left, right).number !=
                               hwpick__node_apply(expr->kind, bound, bound).number;
    uint64_t end = (uint64_t)bound - changes_on_reaching;
    uint64_t *entry = &last[(on_left ? expr->left : expr->right)->number];
    if (end < *entry && end < INT64_MAX)
        *entry = end;
}

static struct hwpick__value eval_node(const struct hwpick__expr *expr,
                                      const struct hwpick__scope *scope, uint64_t *last)
{
    if (expr->kind == HWPICK__NODE_LITERAL)
        return (struct hwpick__value){expr->type, expr->number, expr->string};
    if (expr->kind == HWPICK__NODE_NAME)
        return eval_name(expr, scope);
    if (expr->kind == HWPICK__NODE_AND || expr->kind == HWPICK__NODE_OR)
        return eval_logic(expr, scope, last);

    struct hwpick__value left = eval_node(expr->left, scope, last);
    if (left.type == HWPICK__UNKNOWN)
        return left;
    if (expr->kind == HWPICK__NODE_NOT)
        return hwpick__number(left.number == 0);
    if (expr->kind == HWPICK__NODE_NEGATE)
        return hwpick__node_apply(HWPICK__NODE_SUBTRACT, 0, left.number);

    struct hwpick__value right = eval_node(expr->right, scope, last);
    if (right.type == HWPICK__UNKNOWN)
        return right;
    if (left.type == HWPICK__NUMBER && last && hwpick__node_compares(expr->kind))
        note_next_change(expr, left.number, right.number, last);
    if (left.type == HWPICK__NUMBER)
        return hwpick__node_apply(expr->kind, left.number, right.number);
    bool equal = hwpick__span_is_nocase(hwpick__span_of(left.string), right.string);
    return hwpick__number(equal == (expr->kind == HWPICK__NODE_EQ));
}

struct hwpick__value hwpick__expr_eval(const struct hwpick__expr *expr,
                                       const struct hwpick__scope *scope)
{
    return eval_node(expr, scope, NULL);
}

bool hwpick__expr_holds_until(const struct hwpick__expr *expr, const struct hwpick__scope *scope,
                              uint64_t *last)
{
    struct hwpick__value value = eval_node(expr, scope, last);
    return value.type == HWPICK__NUMBER && value.number != 0;
}

bool hwpick__expr_holds(const struct hwpick__expr *expr, const struct hwpick__scope *scope)
{
    return hwpick__expr_holds_until(expr, scope, NULL);
}
