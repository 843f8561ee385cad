#include "expr/test.h"

#include "expr/node.h"

#include <string.h>

uint32_t hwpick__test_dims(const struct hwpick__test *test)
{
    if (test->kind == HWPICK__TEST_EXPR)
        return test->expr->dims;
    return UINT32_C(1) << test->dim | (uint32_t)(test->kind >= HWPICK__TEST_ORDER) << test->other;
}

bool hwpick__exprs_equal(const struct hwpick__expr *a, const struct hwpick__expr *b)
{
    if (a == b || !a || !b)
        return a == b;
    return a->kind == b->kind && a->type == b->type && a->is_large == b->is_large &&
           a->number == b->number && hwpick__compare_strings(a->string, b->string) == 0 &&
           hwpick__exprs_equal(a->left, b->left) && hwpick__exprs_equal(a->right, b->right);
}

bool hwpick__tests_equal(const struct hwpick__test *a, const struct hwpick__test *b)
{
    if (a->kind != b->kind || a->dim != b->dim || a->other != b->other)
        return false;
    switch (a->kind) {
    case HWPICK__TEST_AMONG:
        return memcmp(a->set, b->set, sizeof a->set) == 0;
    case HWPICK__TEST_ORDER:
        return true;
    case HWPICK__TEST_PRODUCT:
    case HWPICK__TEST_RATIO:
        return !(a->limit < b->limit || a->limit > b->limit);
    case HWPICK__TEST_EXPR:
        return a->truth == b->truth && hwpick__exprs_equal(a->expr, b->expr);
    default:
        return a->low == b->low && a->high == b->high;
    }
}
