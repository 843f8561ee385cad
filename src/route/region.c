#include "route/region.h"

void hwpick__region_init(struct hwpick__region *region, const struct hwpick__dims *dims)
{
    *region = (struct hwpick__region){.dims = dims};
    for (size_t i = 0; i < dims->count; i++) {
        struct hwpick__side *side = &region->sides[i];
        side->min = dims->dims[i].kind == HWPICK_DIM_REAL ? HWPICK__LEAST_REAL : 0;
        side->max = UINT64_MAX;
        side->may_be_none = true;
        for (size_t index = 0; index < dims->dims[i].category_count; index++)
            side->set[index / 64] |= UINT64_C(1) << index % 64;
    }
}

void hwpick__region_assume(struct hwpick__region *region, struct hwpick__premise *premise)
{
    const struct hwpick__test *test = premise->test;
    struct hwpick__side *side = &region->sides[test->dim];
    premise->side = *side;
    premise->earlier = region->premises;
    if (test->kind == HWPICK__TEST_AMONG) {
        side->may_be_none &= !premise->holds;
        for (size_t i = 0; i < HWPICK__SET_WORDS; i++)
            side->set[i] &= premise->holds ? test->set[i] : ~test->set[i];
    } else if (test->kind != HWPICK__TEST_RANGE) {
        region->premises = premise;
    } else if (premise->holds) {
        side->max = test->high < side->max ? test->high : side->max;
    } else {
        side->min = test->high >= side->min ? test->high + 1 : side->min;
    }
}

void hwpick__region_retract(struct hwpick__region *region, const struct hwpick__premise *premise)
{
    region->sides[premise->test->dim] = premise->side;
    region->premises = premise->earlier;
}

static enum hwpick__reply answer_from(bool always, bool never)
{
    return always ? HWPICK__ANSWER_YES : never ? HWPICK__ANSWER_NO : HWPICK__ANSWER_OPEN;
}

static enum hwpick__reply answer_among(const struct hwpick__side *side, const uint64_t *set)
{
    uint64_t inside = 0, outside = side->may_be_none;
    for (size_t i = 0; i < HWPICK__SET_WORDS; i++) {
        inside |= side->set[i] & set[i];
        outside |= side->set[i] & ~set[i];
    }
    return answer_from(!outside, !inside);
}

static bool is_remainder_test(const struct hwpick__test *test)
{
    return test->kind == HWPICK__TEST_LOW_BITS || test->kind == HWPICK__TEST_REMAINDER;
}

static enum hwpick__reply answer_remainder(const struct hwpick__side *side,
                                           const struct hwpick__test *test)
{
    uint64_t left = side->min % test->divisor;
    uint64_t wait =
        test->remainder >= left ? test->remainder - left : test->divisor - (left - test->remainder);
    return answer_from(!wait && side->min == side->max,
                       test->remainder >= test->divisor || wait > side->max - side->min);
}

/* For a test of two sizes, which holds most easily at one corner and least at the opposite one. */
static enum hwpick__reply answer_pair(const struct hwpick__region *region,
                                      const struct hwpick__test *test)
{
    const struct hwpick__side *side = &region->sides[test->dim],
                              *other = &region->sides[test->other];
    bool is_product = test->kind == HWPICK__TEST_PRODUCT;
    uint64_t call[HWPICK_MAX_DIMS];
    call[test->dim] = side->max;
    call[test->other] = is_product ? other->max : other->min;
    bool always = hwpick__test_holds(test, call);
    call[test->dim] = side->min;
    call[test->other] = is_product ? other->min : other->max;
    return answer_from(always, !hwpick__test_holds(test, call));
}

static enum hwpick__reply answer_by_sides(const struct hwpick__region *region,
                                          const struct hwpick__test *test)
{
    const struct hwpick__side *side = &region->sides[test->dim];
    if (test->kind == HWPICK__TEST_RANGE)
        return answer_from(side->max <= test->high, side->min > test->high);
    if (test->kind == HWPICK__TEST_AMONG)
        return answer_among(side, test->set);
    if (is_remainder_test(test))
        return answer_remainder(side, test);
    return test->kind == HWPICK__TEST_EXPR ? HWPICK__ANSWER_OPEN : answer_pair(region, test);
}

/* Whether every call that passes `a` passes `b`. */
static bool test_implies(const struct hwpick__test *a, const struct hwpick__test *b)
{
    if (a->dim != b->dim || a->other != b->other)
        return false;
    if (is_remainder_test(a) && is_remainder_test(b))
        return a->divisor % b->divisor == 0 && a->remainder % b->divisor == b->remainder;
    if (a->kind == b->kind && (a->kind == HWPICK__TEST_PRODUCT || a->kind == HWPICK__TEST_RATIO))
        return a->limit <= b->limit;
    return hwpick__tests_equal(a, b);
}

static enum hwpick__reply answer_by_premise(const struct hwpick__premise *premise,
                                            const struct hwpick__test *test)
{
    const struct hwpick__test *known = premise->test;
    if (!premise->holds)
        return answer_from(false, test_implies(test, known));
    bool rivals = is_remainder_test(known) && is_remainder_test(test) && known->dim == test->dim &&
                  known->divisor % test->divisor == 0;
    return answer_from(test_implies(known, test), rivals);
}

enum hwpick__reply hwpick__region_answer(const struct hwpick__region *region,
                                         const struct hwpick__test *test)
{
    enum hwpick__reply answer = answer_by_sides(region, test);
    if (test->kind == HWPICK__TEST_RANGE || test->kind == HWPICK__TEST_AMONG)
        return answer;
    for (const struct hwpick__premise *premise = region->premises;
         premise && answer == HWPICK__ANSWER_OPEN; premise = premise->earlier)
        answer = answer_by_premise(premise, test);
    return answer;
}

bool hwpick__region_implies(const struct hwpick__region *region,
                            const struct hwpick__premise *premise)
{
    enum hwpick__reply answer = answer_by_sides(region, premise->test);
    for (const struct hwpick__premise *later = region->premises;
         later != premise && answer == HWPICK__ANSWER_OPEN; later = later->earlier)
        answer = answer_by_premise(later, premise->test);
    return answer == (premise->holds ? HWPICK__ANSWER_YES : HWPICK__ANSWER_NO);
}

bool hwpick__region_is_stray(const struct hwpick__region *region)
{
    for (size_t i = 0; i < region->dims->count; i++) {
        const struct hwpick__side *side = &region->sides[i];
        hwpick_dim_kind kind = region->dims->dims[i].kind;
        if (kind == HWPICK_DIM_REAL && side->min > HWPICK__MOST_REAL)
            return true;
        if (kind == HWPICK_DIM_CATEGORY && answer_among(side, side->set) == HWPICK__ANSWER_NO)
            return true;
    }
    return false;
}
