/* Asking a guard about a call. */
#include "expr/guard.h"

#include "base/hot.h"
#include "expr/node.h"

bool hwpick__test_holds(const struct hwpick__test *test, const uint64_t *call)
{
    if (test->kind == HWPICK__TEST_EXPR)
        return hwpick__call_is(test->expr, call, test->truth);
    uint64_t value = call[test->dim];
    switch (test->kind) {
    case HWPICK__TEST_RANGE:
        return value >= test->low && value <= test->high;
    case HWPICK__TEST_AMONG:
        return hwpick__has_category(test->set, value);
    case HWPICK__TEST_ORDER:
        return value <= call[test->other];
    case HWPICK__TEST_PRODUCT:
        return (double)value * (double)call[test->other] <= test->limit;
    case HWPICK__TEST_RATIO:
        return (double)value <= test->limit * (double)call[test->other];
    default:
        return value % test->divisor == test->remainder;
    }
}

static HWPICK__NOINLINE bool holds_from(const struct hwpick__branch *branch,
                                        const struct hwpick__branch *end, const uint64_t *call)
{
    while (branch && branch != end)
        branch = hwpick__test_holds(&branch->test, call) ? branch->yes : branch->no;
    return branch != NULL;
}

/* The common tests call nothing, and an `if` for each is predicted better than a switch. */
bool hwpick__guard_holds(const struct hwpick__guard *guard, const uint64_t *call)
{
    if (!guard)
        return true;
    const struct hwpick__branch *branch = guard->first;
    while (branch && branch != guard->end) {
        const struct hwpick__test *test = &branch->test;
        bool holds;
        if (test->kind <= HWPICK__TEST_LOW_BITS)
            holds = (call[test->dim] & branch->mask) - branch->low <= branch->span;
        else if (test->kind == HWPICK__TEST_AMONG)
            holds = hwpick__has_category(test->set, call[test->dim]);
        else if (test->kind == HWPICK__TEST_ORDER)
            holds = call[test->dim] <= call[test->other];
        else
            return holds_from(branch, guard->end, call);
        if (holds) {
            HWPICK__KEEP_BRANCH();
            branch = branch->yes;
        } else {
            branch = branch->no;
        }
    }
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

/* `*bit` is the next term's. */
static uint64_t missed_terms_in(const struct hwpick__expr *expr, const uint64_t *call,
                                uint64_t *bit)
{
    if (expr->kind == HWPICK__NODE_AND) {
        uint64_t left = missed_terms_in(expr->left, call, bit);
        return left | missed_terms_in(expr->right, call, bit);
    }
    uint64_t own = *bit;
    *bit <<= 1;
    return hwpick__call_is(expr, call, true) ? 0 : own;
}

uint64_t hwpick__guard_missed_terms(const struct hwpick__guard *guard, const uint64_t *call)
{
    uint64_t bit = 1;
    return missed_terms_in(guard->whole, call, &bit);
}

uint32_t hwpick__guard_dims(const struct hwpick__guard *guard)
{
    return guard->whole->dims;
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
