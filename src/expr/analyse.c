/* Which names an expression uses. */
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
