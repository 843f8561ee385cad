/* Questions about an expression's form: which names it uses, and how. */
#include "expr/node.h"

void hwpick__expr_each_name(const struct hwpick__expr *expr,
                            void (*visit)(void *user, const char *name, size_t depth, size_t index),
                            void *user)
{
    if (!expr)
        return;
    if (expr->kind == HWPICK__NODE_NAME)
        visit(user, expr->string, expr->depth, (size_t)expr->number);
    hwpick__expr_each_name(expr->left, visit, user);
    hwpick__expr_each_name(expr->right, visit, user);
}

static const struct hwpick__expr *find_inner_name(const struct hwpick__expr *expr)
{
    if (!expr || hwpick__node_is_inner_name(expr))
        return expr;
    const struct hwpick__expr *found = find_inner_name(expr->left);
    return found ? found : find_inner_name(expr->right);
}

static bool is_logic(const struct hwpick__expr *expr)
{
    return expr->kind == HWPICK__NODE_AND || expr->kind == HWPICK__NODE_OR ||
           expr->kind == HWPICK__NODE_NOT;
}

hwpick_status hwpick__expr_check_bounds(const struct hwpick__expr *expr)
{
    if (is_logic(expr)) {
        hwpick_status status = hwpick__expr_check_bounds(expr->left);
        return status == HWPICK_OK && expr->right ? hwpick__expr_check_bounds(expr->right) : status;
    }
    const struct hwpick__expr *rest = expr;
    if (hwpick__node_compares(expr->kind) && hwpick__node_is_inner_name(expr->left))
        rest = expr->right;
    else if (hwpick__node_compares(expr->kind) && hwpick__node_is_inner_name(expr->right))
        rest = expr->left;
    const struct hwpick__expr *stray = find_inner_name(rest);
    if (!stray)
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_INVALID,
                        "column %u: the dimension '%s' must be compared, by itself, with something "
                        "free of dimensions; pass a derived value as a dimension of its own",
                        stray->column, stray->string);
}
