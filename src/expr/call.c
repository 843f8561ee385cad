/* The value of an expression on a call, once its facts are filled in. */
#include "expr/node.h"

#include <math.h>

static const struct hwpick__operand no_operand = {.type = HWPICK__UNKNOWN};

static struct hwpick__operand whole_operand(int64_t number)
{
    return (struct hwpick__operand){.type = HWPICK__NUMBER, .number = number};
}

static struct hwpick__operand size_operand(uint64_t size)
{
    return (struct hwpick__operand){HWPICK__NUMBER, size > INT64_MAX, {.number = (int64_t)size}};
}

static struct hwpick__operand real_operand(double real)
{
    return isnan(real) ? no_operand : (struct hwpick__operand){.type = HWPICK__REAL, .real = real};
}

struct hwpick__operand hwpick__dim_operand(const struct hwpick_dim *dim, uint64_t value)
{
    if (dim->kind == HWPICK_DIM_SIZE)
        return size_operand(value);
    if (dim->kind == HWPICK_DIM_REAL)
        return real_operand(hwpick_real_value(value));
    if (value >= dim->category_count)
        return no_operand;
    return (struct hwpick__operand){.type = HWPICK__STRING, .string = dim->categories[value]};
}

double hwpick__operand_real(struct hwpick__operand operand)
{
    if (operand.type == HWPICK__REAL)
        return operand.real;
    return operand.is_large ? (double)(uint64_t)operand.number : (double)operand.number;
}

int hwpick__operand_order(struct hwpick__operand a, struct hwpick__operand b)
{
    if (a.type == HWPICK__REAL || b.type == HWPICK__REAL) {
        double x = hwpick__operand_real(a), y = hwpick__operand_real(b);
        return (x > y) - (x < y);
    }
    if (a.is_large != b.is_large)
        return a.is_large ? 1 : -1;
    return (a.number > b.number) - (a.number < b.number);
}

bool hwpick__operand_is(struct hwpick__operand operand, bool truth)
{
    return operand.type != HWPICK__UNKNOWN &&
           (hwpick__operand_order(operand, whole_operand(0)) != 0) == truth;
}

bool hwpick__order_meets(enum hwpick__node_kind kind, int order)
{
    enum { BELOW = 1, AT = 2, ABOVE = 4 };
    static const uint8_t orders[] = {
        [HWPICK__NODE_EQ] = AT,    [HWPICK__NODE_NE] = BELOW | ABOVE,
        [HWPICK__NODE_LT] = BELOW, [HWPICK__NODE_LE] = BELOW | AT,
        [HWPICK__NODE_GT] = ABOVE, [HWPICK__NODE_GE] = AT | ABOVE,
    };
    return orders[kind] >> (order + 1) & 1;
}

enum hwpick__node_kind hwpick__node_opposite(enum hwpick__node_kind kind)
{
    static const enum hwpick__node_kind opposites[] = {
        [HWPICK__NODE_EQ] = HWPICK__NODE_NE, [HWPICK__NODE_NE] = HWPICK__NODE_EQ,
        [HWPICK__NODE_LT] = HWPICK__NODE_GE, [HWPICK__NODE_LE] = HWPICK__NODE_GT,
        [HWPICK__NODE_GT] = HWPICK__NODE_LE, [HWPICK__NODE_GE] = HWPICK__NODE_LT,
    };
    return opposites[kind];
}

static struct hwpick__operand real_arithmetic(enum hwpick__node_kind kind, double a, double b)
{
    /* A host may have asked for a trap on division by zero. */
    if (kind == HWPICK__NODE_DIVIDE && !(b < 0 || b > 0))
        return no_operand;
    double result = kind == HWPICK__NODE_ADD        ? a + b
                    : kind == HWPICK__NODE_SUBTRACT ? a - b
                    : kind == HWPICK__NODE_MULTIPLY ? a * b
                                                    : a / b;
    return isfinite(result) ? real_operand(result) : no_operand;
}

static struct hwpick__operand operand_arithmetic(enum hwpick__node_kind kind,
                                                 struct hwpick__operand a, struct hwpick__operand b)
{
    if (a.type == HWPICK__REAL || b.type == HWPICK__REAL)
        return real_arithmetic(kind, hwpick__operand_real(a), hwpick__operand_real(b));
    if (!a.is_large && !b.is_large) {
        struct hwpick__value value = hwpick__node_apply(kind, a.number, b.number);
        return value.type == HWPICK__UNKNOWN ? no_operand : whole_operand(value.number);
    }
    /* Every size has an alignment. Other arithmetic on so large a one counts as an overflow. */
    if (kind != HWPICK__NODE_REMAINDER || (!a.is_large && a.number < 0) ||
        (!b.is_large && b.number <= 0))
        return no_operand;
    return size_operand((uint64_t)a.number % (uint64_t)b.number);
}

static inline struct hwpick__operand operand_of(const struct hwpick__expr *expr,
                                                const uint64_t *call)
{
    if (expr->type != HWPICK__NUMBER || expr->left)
        return hwpick__call_eval(expr, call);
    if (expr->dim)
        return size_operand(call[expr->number]);
    return (struct hwpick__operand){HWPICK__NUMBER, expr->is_large, {.number = expr->number}};
}

static struct hwpick__operand call_logic(const struct hwpick__expr *expr,
                                         struct hwpick__operand left, const uint64_t *call)
{
    bool settles = expr->kind == HWPICK__NODE_OR;
    if (hwpick__operand_is(left, settles))
        return whole_operand(settles);
    struct hwpick__operand right = operand_of(expr->right, call);
    if (hwpick__operand_is(right, settles))
        return whole_operand(settles);
    return left.type == HWPICK__UNKNOWN || right.type == HWPICK__UNKNOWN ? no_operand
                                                                         : whole_operand(!settles);
}

static struct hwpick__operand literal_operand(const struct hwpick__expr *expr)
{
    if (expr->type == HWPICK__STRING)
        return (struct hwpick__operand){.type = HWPICK__STRING, .string = expr->string};
    if (expr->type == HWPICK__REAL)
        return real_operand(expr->real);
    return (struct hwpick__operand){expr->type, expr->is_large, {.number = expr->number}};
}

struct hwpick__operand hwpick__call_eval(const struct hwpick__expr *expr, const uint64_t *call)
{
    if (!expr->left)
        return expr->dim ? hwpick__dim_operand(expr->dim, call[expr->number])
                         : literal_operand(expr);
    struct hwpick__operand left = operand_of(expr->left, call);
    if (hwpick__node_joins(expr->kind))
        return call_logic(expr, left, call);
    if (left.type == HWPICK__UNKNOWN)
        return left;
    if (expr->kind == HWPICK__NODE_NOT)
        return whole_operand(hwpick__operand_is(left, false));
    if (expr->kind == HWPICK__NODE_NEGATE)
        return operand_arithmetic(HWPICK__NODE_SUBTRACT, whole_operand(0), left);

    struct hwpick__operand right = operand_of(expr->right, call);
    if (right.type == HWPICK__UNKNOWN)
        return right;
    if (!hwpick__node_compares(expr->kind))
        return operand_arithmetic(expr->kind, left, right);
    int order = left.type == HWPICK__STRING
                    ? !hwpick__span_is_nocase(hwpick__span_of(left.string), right.string)
                    : hwpick__operand_order(left, right);
    return whole_operand(hwpick__order_meets(expr->kind, order));
}

/* The value of a sum or product of sizes, or a negative number if the evaluator must be asked. */
static int64_t quick_sum(const struct hwpick__expr *expr, const uint64_t *call);

static inline int64_t quick_term(const struct hwpick__expr *expr, const uint64_t *call)
{
    if (expr->type != HWPICK__NUMBER)
        return -1;
    return expr->dim    ? (int64_t)call[expr->number]
           : expr->left ? quick_sum(expr, call)
                        : expr->number;
}

static int64_t quick_sum(const struct hwpick__expr *expr, const uint64_t *call)
{
    if (expr->kind != HWPICK__NODE_MULTIPLY && expr->kind != HWPICK__NODE_ADD)
        return -1;
    int64_t a = quick_term(expr->left, call), b = quick_term(expr->right, call);
    if ((a | b) < 0)
        return -1;
    if (expr->kind == HWPICK__NODE_ADD)
        return a > INT64_MAX - b ? -1 : a + b;
    return (a | b) <= INT32_MAX || (double)a * (double)b < 0x1p62 ? a * b : -1;
}

/* A rule is often a volume against a bound, which takes the shortcut. */
bool hwpick__call_is(const struct hwpick__expr *expr, const uint64_t *call, bool truth)
{
    if (hwpick__node_compares(expr->kind)) {
        int64_t a = quick_term(expr->left, call), b = quick_term(expr->right, call);
        if ((a | b) >= 0)
            return hwpick__order_meets(expr->kind, (a > b) - (a < b)) == truth;
    }
    return hwpick__operand_is(hwpick__call_eval(expr, call), truth);
}
