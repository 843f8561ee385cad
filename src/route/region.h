/* The calls that give certain answers to certain tests. */
#ifndef HWPICK_ROUTE_REGION_H
#define HWPICK_ROUTE_REGION_H

#include "expr/test.h"

/* What a dimension may be: a size or a real within bounds, or one of some categories. */
struct hwpick__side {
    uint64_t min, max;
    uint64_t set[HWPICK__SET_WORDS];
    bool may_be_none; /* Of its categories. */
};

/* One test's answer, and what to restore when it is taken back. */
struct hwpick__premise {
    struct hwpick__premise *earlier;
    const struct hwpick__test *test;
    bool holds;
    struct hwpick__side side;
};

struct hwpick__region {
    const struct hwpick__dims *dims;
    struct hwpick__side sides[HWPICK_MAX_DIMS];
    struct hwpick__premise *premises; /* Those that no side can say, the latest first. */
};

enum hwpick__reply { HWPICK__ANSWER_NO, HWPICK__ANSWER_YES, HWPICK__ANSWER_OPEN };

/* Every call. */
void hwpick__region_init(struct hwpick__region *region, const struct hwpick__dims *dims);

/* A range must start at its dimension's least value. The latest premise is taken back first. */
void hwpick__region_assume(struct hwpick__region *region, struct hwpick__premise *premise);
void hwpick__region_retract(struct hwpick__region *region, const struct hwpick__premise *premise);

/* May be open where a deeper proof would settle it. Of a range, looks only at the upper limit. */
enum hwpick__reply hwpick__region_answer(const struct hwpick__region *region,
                                         const struct hwpick__test *test);

/* Whether a later premise makes this one needless. */
bool hwpick__region_implies(const struct hwpick__region *region,
                            const struct hwpick__premise *premise);

/* Whether each of its calls has a NaN or an index that is no category. */
bool hwpick__region_is_stray(const struct hwpick__region *region);

#endif
