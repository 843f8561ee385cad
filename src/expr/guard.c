/* Asking a guard about a call. */
#include "expr/guard.h"

#include "expr/node.h"

/* The commonest kinds come first: a switch would be an indirect jump, which is predicted worse. */
static inline bool test_holds_inline(const struct hwpick__test *test, const uint64_t *call)
{
    uint64_t value = call[test->dim];
    if (test->kind == HWPICK__TEST_RANGE)
        return value - test->low <= test->high - test->low;
    if (test->kind == HWPICK__TEST_LOW_BITS)
        return (value & (test->divisor - 1)) == test->remainder;
    if (test->kind <= HWPICK__TEST_AMONG)
        return test->kind == HWPICK__TEST_AMONG ? hwpick__has_category(test->set, value)
                                                : value % test->divisor == test->remainder;
    if (test->kind == HWPICK__TEST_ORDER)
        return value <= call[test->other];
    if (test->kind == HWPICK__TEST_EXPR)
        return hwpick__operand_is(hwpick__call_eval(test->expr, call), test->truth);
    double other = (double)call[test->other];
    return test->kind == HWPICK__TEST_PRODUCT ? (double)value * other <= test->limit
                                              : (double)value <= test->limit * other;
}

bool hwpick__test_holds(const struct hwpick__test *test, const uint64_t *call)
{
    return test_holds_inline(test, call);
}

bool hwpick__guard_holds(const struct hwpick__guard *guard, const uint64_t *call)
{
    if (!guard)
        return true;
    const struct hwpick__branch *branch = guard->first;
    while (branch && branch != guard->end)
        branch = test_holds_inline(&branch->test, call) ? branch->yes : branch->no;
    return branch != NULL;
}

bool hwpick__guard_is_unknown(const struct hwpick__guard *guard, const uint64_t *call)
{
    return guard && hwpick__call_eval(guard->whole, call).type == HWPICK__UNKNOWN;
}

static unsigned misses_in(const struct hwpick__expr *expr, const uint64_t *call)
{
    if (expr->kind == HWPICK__NODE_AND)
        return misses_in(expr->left, call) + misses_in(expr->right, call);
    return !hwpick__operand_is(hwpick__call_eval(expr, call), true);
}

unsigned hwpick__guard_misses(const struct hwpick__guard *guard, const uint64_t *call)
{
    return guard ? misses_in(guard->whole, call) : 0;
}

static size_t list_numbers(const struct hwpick__expr *expr, double *out, size_t room)
{
    if (!expr || !room)
        return 0;
    if (expr->kind != HWPICK__NODE_LITERAL) {
        size_t count = list_numbers(expr->left, out, room);
        return count + list_numbers(expr->right, out + count, room - count);
    }
    if (expr->type != HWPICK__NUMBER && expr->type != HWPICK__REAL)
        return 0;
    *out = hwpick__operand_real(hwpick__call_eval(expr, NULL));
    return 1;
}

size_t hwpick__guard_numbers(const struct hwpick__guard *guard, double *out, size_t room)
{
    return guard ? list_numbers(guard->whole, out, room) : 0;
}
