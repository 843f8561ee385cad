#include "expr/gauge.h"

#include "expr/node.h"

#include <hwpick/pick.h>

#include <float.h>
#include <math.h>

/* Below this a double holds every whole number, so whole and real arithmetic agree. */
#define EXACT_WHOLES 0x1p53

/* False unless it is a product of different sizes, and perhaps of 1.0. */
static bool add_factors(const struct hwpick__expr *expr, uint32_t *factors)
{
    if (expr->kind == HWPICK__NODE_MULTIPLY)
        return add_factors(expr->left, factors) && add_factors(expr->right, factors);
    if (!expr->dims)
        return expr->type == HWPICK__REAL && expr->real >= 1 && expr->real <= 1;
    bool is_new = expr->dim && expr->type == HWPICK__NUMBER && !(*factors & expr->dims);
    *factors |= expr->dims;
    return is_new;
}

static double constant_value(const struct hwpick__expr *expr)
{
    return hwpick__operand_real(hwpick__call_eval(expr, NULL));
}

static bool is_numeral(const struct hwpick__expr *expr)
{
    return !expr->dims && (expr->type == HWPICK__NUMBER || expr->type == HWPICK__REAL);
}

/* Whether it is never negative, and neither it nor any part falls as a size grows. */
static bool only_grows(const struct hwpick__expr *expr)
{
    if (!expr->left)
        return expr->dim ? expr->type == HWPICK__NUMBER
                         : is_numeral(expr) && constant_value(expr) >= 0;
    return (expr->kind == HWPICK__NODE_ADD || expr->kind == HWPICK__NODE_MULTIPLY ||
            (expr->kind == HWPICK__NODE_DIVIDE && !expr->right->dims)) &&
           only_grows(expr->left) && only_grows(expr->right);
}

/* NULL unless `expr` compares it with a constant. */
static const struct hwpick__expr *compared_quantity(const struct hwpick__expr *expr)
{
    if (!hwpick__node_compares(expr->kind))
        return NULL;
    return is_numeral(expr->right) ? expr->left : is_numeral(expr->left) ? expr->right : NULL;
}

/* `side` is -1 if the constant is on the left. */
static bool set_gauge(struct hwpick__yardstick *gauge, enum hwpick__node_kind kind, int side,
                      double constant)
{
    bool is_whole = gauge->factors || gauge->quantity->type == HWPICK__NUMBER;
    if (fabs(constant) >= (is_whole ? EXACT_WHOLES - 1 : DBL_MAX))
        return false;
    double before = is_whole ? ceil(constant) - 1 : hwpick_real_value(hwpick_real(constant) - 1);
    double after = is_whole ? floor(constant) + 1 : hwpick_real_value(hwpick_real(constant) + 1);
    double low = is_whole ? before + 1 : constant, high = is_whole ? after - 1 : constant;
    bool under = hwpick__order_meets(kind, -side), at = hwpick__order_meets(kind, 0);
    bool is_point = under == hwpick__order_meets(kind, side), has_point = is_point || at == under;
    gauge->within = (struct hwpick__gamut){is_point ? low : -DBL_MAX, has_point ? high : before};
    gauge->is_outside = is_point ? !at : !under;
    gauge->below = is_point ? before : -INFINITY;
    gauge->above = has_point ? after : low;
    return true;
}

bool hwpick__gauge_read(const struct hwpick__test *test, const struct hwpick__dims *dims,
                        struct hwpick__yardstick *out)
{
    *out = (struct hwpick__yardstick){.factors = hwpick__test_dims(test)};
    if (test->kind == HWPICK__TEST_RANGE && dims->dims[test->dim].kind == HWPICK_DIM_SIZE)
        return set_gauge(out, HWPICK__NODE_LE, 1, (double)test->high);
    if (test->kind == HWPICK__TEST_PRODUCT && test->dim != test->other)
        return set_gauge(out, HWPICK__NODE_LE, 1, test->limit);
    const struct hwpick__expr *expr = test->kind == HWPICK__TEST_EXPR ? test->expr : NULL;
    out->quantity = expr ? compared_quantity(expr) : NULL;
    if (!out->quantity)
        return false;
    out->factors = 0;
    if (!add_factors(out->quantity, &out->factors))
        out->factors = 0;
    bool is_first = out->quantity == expr->left;
    return set_gauge(out, test->truth ? expr->kind : hwpick__node_opposite(expr->kind),
                     is_first ? 1 : -1, constant_value(is_first ? expr->right : expr->left));
}

static const struct hwpick__expr *sole_quantity(const struct hwpick__expr *expr)
{
    if (expr->kind != HWPICK__NODE_NOT && !hwpick__node_joins(expr->kind))
        return compared_quantity(expr);
    const struct hwpick__expr *left = sole_quantity(expr->left);
    return !expr->right || hwpick__exprs_equal(left, sole_quantity(expr->right)) ? left : NULL;
}

bool hwpick__expr_has_one_gauge(const struct hwpick__expr *expr)
{
    const struct hwpick__expr *quantity = sole_quantity(expr);
    return quantity && quantity->kind != HWPICK__NODE_REMAINDER;
}

/* Gives EXACT_WHOLES for that or more, which as an upper limit is none. */
static double corner_product(double product, uint32_t factors, const uint64_t *corner)
{
    product = fmin(product, EXACT_WHOLES);
    for (; factors; factors >>= 1, corner++)
        product = factors & 1 ? fmin(product * (double)*corner, EXACT_WHOLES) : product;
    return product;
}

bool hwpick__gauge_extent(const struct hwpick__yardstick *gauge, const uint64_t *min,
                          const uint64_t *max, struct hwpick__gamut *out)
{
    *out = (struct hwpick__gamut){-DBL_MAX, DBL_MAX};
    bool is_known = !gauge->quantity;
    if (gauge->quantity && only_grows(gauge->quantity)) {
        struct hwpick__operand least = hwpick__call_eval(gauge->quantity, min);
        struct hwpick__operand most = hwpick__call_eval(gauge->quantity, max);
        if (least.type == HWPICK__UNKNOWN) {
            *out = (struct hwpick__gamut){DBL_MAX, -DBL_MAX};
            return false;
        }
        is_known = most.type != HWPICK__UNKNOWN;
        out->low = hwpick__operand_real(least);
        out->high = is_known ? hwpick__operand_real(most) : DBL_MAX;
    }
    /* A product has a value even where working it out overflows. */
    if (gauge->factors)
        *out = (struct hwpick__gamut){corner_product(1, gauge->factors, min),
                                      corner_product(1, gauge->factors, max)};
    return is_known;
}

static void narrow_extent(struct hwpick__gamut *extent, const struct hwpick__yardstick *by,
                          bool holds)
{
    struct hwpick__gamut limits = by->within;
    if (holds == by->is_outside)
        limits = (struct hwpick__gamut){extent->low > by->below ? by->above : extent->low,
                                        extent->high < by->above ? by->below : extent->high};
    *extent =
        (struct hwpick__gamut){fmax(extent->low, limits.low), fmin(extent->high, limits.high)};
}

void hwpick__gauge_narrow(const struct hwpick__yardstick *gauge,
                          const struct hwpick__yardstick *known, bool holds, const uint64_t *min,
                          const uint64_t *max, struct hwpick__gamut *extent)
{
    if (gauge->factors ? gauge->factors == known->factors
                       : hwpick__exprs_equal(gauge->quantity, known->quantity)) {
        narrow_extent(extent, known, holds);
    } else if (gauge->factors & known->factors) {
        /* This product times the factors that it lacks is the other times those that it adds. */
        uint32_t lacks = known->factors & ~gauge->factors, adds = gauge->factors & ~known->factors;
        struct hwpick__gamut other = {0, EXACT_WHOLES};
        narrow_extent(&other, known, holds);
        double least = corner_product(other.low, adds, min),
               by_most = corner_product(1, lacks, max);
        double most = corner_product(fmax(other.high, 0), adds, max);
        double by_least = corner_product(1, lacks, min);
        if (by_most > 0)
            extent->low = fmax(extent->low, ceil(least / by_most));
        if (by_least > 0 && most < EXACT_WHOLES)
            extent->high = fmin(extent->high, floor(most / by_least));
    }
}

bool hwpick__gauge_narrow_box(const struct hwpick__yardstick *known, bool holds, uint64_t *min,
                              uint64_t *max, bool *moved)
{
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS && known->factors >> dim; dim++) {
        const struct hwpick__yardstick size = {.factors = UINT32_C(1) << dim};
        struct hwpick__gamut extent = {0, EXACT_WHOLES};
        hwpick__gauge_narrow(&size, known, holds, min, max, &extent);
        if (extent.low > extent.high)
            return false;
        uint64_t low = (uint64_t)extent.low;
        uint64_t high = extent.high < EXACT_WHOLES ? (uint64_t)extent.high : UINT64_MAX;
        if (low > max[dim] || high < min[dim])
            return false;
        *moved |= low > min[dim] || high < max[dim];
        min[dim] = low > min[dim] ? low : min[dim];
        max[dim] = high < max[dim] ? high : max[dim];
    }
    return true;
}
