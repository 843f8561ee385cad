#include "route/region.h"

#include "expr/guard.h"

#include <math.h>

/* A search may take exponential time. These bound one, and all that a region makes. */
enum { MOST_STEPS_A_SEARCH = 96, MOST_STEPS_A_REGION = 1 << 19 };
enum { MOST_NARROWINGS = 4 };

void hwpick__region_init(struct hwpick__region *region, const struct hwpick__dims *dims)
{
    *region = (struct hwpick__region){.dims = dims, .effort = MOST_STEPS_A_REGION};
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
        premise->is_gauge = hwpick__gauge_read(test, region->dims, &premise->gauge);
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

/* Quantities */

struct region_corners {
    uint64_t min[HWPICK_MAX_DIMS], max[HWPICK_MAX_DIMS];
};

static bool is_live_gauge(const struct hwpick__premise *premise)
{
    return premise->is_gauge && !premise->is_dropped;
}

static bool cannot_overflow(const struct hwpick__region *region, const struct region_corners *box,
                            const struct hwpick__yardstick *gauge)
{
    if (region->rigour == HWPICK__IF_NONE_OVERFLOWS)
        return true;
    for (const struct hwpick__premise *at = region->premises; at; at = at->earlier)
        if (is_live_gauge(at) && (at->holds || region->rigour == HWPICK__AS_WRITTEN) &&
            hwpick__exprs_equal(at->gauge.quantity, gauge->quantity))
            return true;
    return hwpick__gauge_extent(gauge, box->min, box->max, &(struct hwpick__gamut){0});
}

/* The box, narrowed by what the products say of their factors. False if nothing is left. */
static bool find_corners(const struct hwpick__region *region, struct region_corners *box)
{
    for (size_t i = 0; i < region->dims->count; i++) {
        box->min[i] = region->sides[i].min;
        box->max[i] = region->sides[i].max;
    }
    bool is_left = true, moves = true;
    for (int round = 0; moves && round < MOST_NARROWINGS; round++) {
        moves = false;
        for (const struct hwpick__premise *at = region->premises; at && is_left; at = at->earlier)
            if (is_live_gauge(at) && (at->holds || cannot_overflow(region, box, &at->gauge)))
                is_left =
                    hwpick__gauge_narrow_box(&at->gauge, at->holds, box->min, box->max, &moves);
    }
    return is_left;
}

static enum hwpick__reply answer_gauge(const struct hwpick__region *region,
                                       const struct hwpick__yardstick *gauge)
{
    struct region_corners box;
    if (!find_corners(region, &box))
        return HWPICK__ANSWER_NO;
    /* The values that are left below the test's own, within them and above. */
    struct hwpick__gamut all, parts[3];
    hwpick__gauge_extent(gauge, box.min, box.max, &all);
    parts[0] = (struct hwpick__gamut){all.low, fmin(all.high, gauge->below)};
    parts[1] = (struct hwpick__gamut){fmax(all.low, gauge->within.low),
                                      fmin(all.high, gauge->within.high)};
    parts[2] = (struct hwpick__gamut){fmax(all.low, gauge->above), all.high};
    for (const struct hwpick__premise *at = region->premises; at; at = at->earlier) {
        /* If a premise on this very quantity failed by overflowing, the test fails anyway. */
        if (!is_live_gauge(at) ||
            !(at->holds || hwpick__exprs_equal(at->gauge.quantity, gauge->quantity) ||
              cannot_overflow(region, &box, &at->gauge)))
            continue;
        for (size_t i = 0; i < 3; i++)
            if (parts[i].low <= parts[i].high)
                hwpick__gauge_narrow(gauge, &at->gauge, at->holds, box.min, box.max, &parts[i]);
    }
    bool never_within = parts[1].low > parts[1].high;
    bool never_outside = parts[0].low > parts[0].high && parts[2].low > parts[2].high;
    if (gauge->is_outside ? never_outside : never_within)
        return HWPICK__ANSWER_NO;
    return answer_from((never_within || never_outside) && cannot_overflow(region, &box, gauge),
                       false);
}

/* Without looking into guards. */
static enum hwpick__reply answer_directly(const struct hwpick__region *region,
                                          const struct hwpick__test *test)
{
    enum hwpick__reply answer = answer_by_sides(region, test);
    bool is_side = test->kind == HWPICK__TEST_RANGE || test->kind == HWPICK__TEST_AMONG;
    for (const struct hwpick__premise *premise = is_side ? NULL : region->premises;
         premise && answer == HWPICK__ANSWER_OPEN; premise = premise->earlier)
        answer = premise->is_dropped ? answer : answer_by_premise(premise, test);
    struct hwpick__yardstick gauge;
    if (answer == HWPICK__ANSWER_OPEN && (region->premises || !is_side) &&
        hwpick__gauge_read(test, region->dims, &gauge))
        return answer_gauge(region, &gauge);
    return answer;
}

/* Guards */

static bool is_guard_test(const struct hwpick__test *test)
{
    return test->kind == HWPICK__TEST_EXPR && test->from;
}

/* The first from `premise` on that stands for a guard's branches and names one of `dims`. */
static const struct hwpick__premise *next_guard(const struct hwpick__premise *premise,
                                                uint32_t dims)
{
    while (premise && (premise->is_dropped || !is_guard_test(premise->test) ||
                       !(hwpick__test_dims(premise->test) & dims)))
        premise = premise->earlier;
    return premise;
}

struct guard_search {
    struct hwpick__region *region;
    uint32_t dims;
    size_t steps_left;
};

/* False only if no call goes on from `branch` as `goal` has it, and meets the earlier guards. */
static bool may_follow(struct guard_search *search, const struct hwpick__premise *goal,
                       const struct hwpick__branch *branch)
{
    if (!branch || branch == goal->test->end) {
        if ((branch != NULL) != goal->holds)
            return false;
        goal = next_guard(goal->earlier, search->dims);
        return !goal || may_follow(search, goal, goal->test->from);
    }
    struct hwpick__region *region = search->region;
    if (!search->steps_left || !region->effort)
        return true;
    search->steps_left--;
    region->effort--;
    struct hwpick__test test = branch->test;
    const struct hwpick__branch *next[2] = {branch->no, branch->yes};
    if (test.kind == HWPICK__TEST_RANGE && region->sides[test.dim].min < test.low) {
        test.high = test.low - 1;
        next[0] = branch;
        next[1] = branch->no;
    }
    enum hwpick__reply answer = answer_directly(region, &test);
    bool may = false;
    for (unsigned holds = 0; !may && holds < 2; holds++) {
        if (answer != HWPICK__ANSWER_OPEN && answer != holds)
            continue;
        struct hwpick__premise premise = {.test = &test, .holds = holds};
        hwpick__region_assume(region, &premise);
        may = may_follow(search, goal, next[holds]);
        hwpick__region_retract(region, &premise);
    }
    return may;
}

static bool may_answer(struct hwpick__region *region, const struct hwpick__test *test, bool holds)
{
    struct guard_search search = {region, hwpick__test_dims(test), MOST_STEPS_A_SEARCH};
    const struct hwpick__branch end = {.yes = NULL}, only = {.test = *test, .yes = &end};
    const struct hwpick__test as_guard = {.kind = HWPICK__TEST_EXPR, .from = &only, .end = &end};
    const struct hwpick__premise goal = {.earlier = region->premises,
                                         .test = is_guard_test(test) ? test : &as_guard,
                                         .holds = holds};
    return may_follow(&search, &goal, goal.test->from);
}

enum hwpick__reply hwpick__region_answer(struct hwpick__region *region,
                                         const struct hwpick__test *test)
{
    enum hwpick__reply answer = answer_directly(region, test);
    /* The premises that a search adds are not written, so their opposites need not hold. */
    if (answer != HWPICK__ANSWER_OPEN || region->rigour == HWPICK__AS_WRITTEN ||
        !(is_guard_test(test) || next_guard(region->premises, hwpick__test_dims(test))))
        return answer;
    return answer_from(!may_answer(region, test, false), !may_answer(region, test, true));
}

/* Wording */

/* The earliest first, since a later premise tends to be the narrower. False at a contradiction. */
static bool thin_premises(struct hwpick__region *region, struct hwpick__premise *premise)
{
    if (!premise)
        return true;
    if (!thin_premises(region, premise->earlier))
        return false;
    /* As written, a failed premise says that it does not overflow, and others may rest on that. */
    if (premise->is_dropped || (region->rigour == HWPICK__AS_WRITTEN && !premise->holds))
        return true;
    premise->is_dropped = true;
    enum hwpick__reply answer = hwpick__region_answer(region, premise->test);
    premise->is_dropped = answer == (enum hwpick__reply)premise->holds;
    return premise->is_dropped || answer == HWPICK__ANSWER_OPEN;
}

void hwpick__region_thin(struct hwpick__region *region, enum hwpick__rigour rigour)
{
    region->rigour = rigour;
    thin_premises(region, region->premises);
}

void hwpick__region_restore(struct hwpick__region *region)
{
    region->rigour = HWPICK__FOR_EVERY_CALL;
    for (struct hwpick__premise *premise = region->premises; premise; premise = premise->earlier)
        premise->is_dropped = false;
}

bool hwpick__region_is_void(struct hwpick__region *region)
{
    if (!region->premises)
        return false;
    struct hwpick__region narrowed = *region;
    struct region_corners box = {0};
    narrowed.rigour = HWPICK__IF_NONE_OVERFLOWS;
    if (!find_corners(&narrowed, &box))
        return true;
    for (size_t i = 0; i < region->dims->count; i++) {
        narrowed.sides[i].min = box.min[i];
        narrowed.sides[i].max = box.max[i];
    }
    bool is_void = !thin_premises(&narrowed, narrowed.premises);
    hwpick__region_restore(&narrowed);
    region->effort = narrowed.effort;
    return is_void;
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
