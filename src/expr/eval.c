#include "base/text.h"
#include "expr/node.h"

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
                                       const struct hwpick__scope *scope)
{
    bool settles = expr->kind == HWPICK__NODE_OR;
    struct hwpick__value left = hwpick__expr_eval(expr->left, scope);
    if (left.type != HWPICK__UNKNOWN && (left.number != 0) == settles)
        return hwpick__number(settles);
    struct hwpick__value right = hwpick__expr_eval(expr->right, scope);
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

struct hwpick__value hwpick__expr_eval(const struct hwpick__expr *expr,
                                       const struct hwpick__scope *scope)
{
    if (expr->kind == HWPICK__NODE_LITERAL)
        return (struct hwpick__value){expr->type, expr->number, expr->string};
    if (expr->kind == HWPICK__NODE_NAME)
        return eval_name(expr, scope);
    if (expr->kind == HWPICK__NODE_AND || expr->kind == HWPICK__NODE_OR)
        return eval_logic(expr, scope);

    struct hwpick__value left = hwpick__expr_eval(expr->left, scope);
    if (left.type == HWPICK__UNKNOWN)
        return left;
    if (expr->kind == HWPICK__NODE_NOT)
        return hwpick__number(left.number == 0);
    if (expr->kind == HWPICK__NODE_NEGATE)
        return hwpick__node_apply(HWPICK__NODE_SUBTRACT, 0, left.number);

    struct hwpick__value right = hwpick__expr_eval(expr->right, scope);
    if (right.type == HWPICK__UNKNOWN)
        return right;
    if (left.type == HWPICK__NUMBER)
        return hwpick__node_apply(expr->kind, left.number, right.number);
    bool equal = hwpick__span_is_nocase(hwpick__span_of(left.string), right.string);
    return hwpick__number(equal == (expr->kind == HWPICK__NODE_EQ));
}

bool hwpick__expr_holds(const struct hwpick__expr *expr, const struct hwpick__scope *scope)
{
    struct hwpick__value value = hwpick__expr_eval(expr, scope);
    return value.type == HWPICK__NUMBER && value.number != 0;
}
