/* The calls that give certain answers to certain tests. */
#ifndef HWPICK_ROUTE_REGION_H
#define HWPICK_ROUTE_REGION_H

#include "expr/gauge.h"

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
    bool is_dropped; /* It says nothing for now. */
    bool is_gauge;
    struct hwpick__yardstick gauge;
    struct hwpick__side side;
};

/* An expression that overflows fails, and so does its opposite. For which calls must an answer be
 * right? */
enum hwpick__rigour {
    HWPICK__FOR_EVERY_CALL,
    HWPICK__AS_WRITTEN, /* Those on which the opposite of each failed premise holds. */
    HWPICK__IF_NONE_OVERFLOWS
};

struct hwpick__region {
    const struct hwpick__dims *dims;
    struct hwpick__side sides[HWPICK_MAX_DIMS];
    struct hwpick__premise *premises; /* Those that no side can say, the latest first. */
    enum hwpick__rigour rigour;
    size_t effort; /* The steps left for searching through guards. */
};

enum hwpick__reply { HWPICK__ANSWER_NO, HWPICK__ANSWER_YES, HWPICK__ANSWER_OPEN };

/* Every call. */
void hwpick__region_init(struct hwpick__region *region, const struct hwpick__dims *dims);

/* A range must start at its dimension's least value. The latest premise is taken back first. */
void hwpick__region_assume(struct hwpick__region *region, struct hwpick__premise *premise);
void hwpick__region_retract(struct hwpick__region *region, const struct hwpick__premise *premise);

/* May be open where a deeper proof would settle it. Of a range, looks only at the upper limit. */
enum hwpick__reply hwpick__region_answer(struct hwpick__region *region,
                                         const struct hwpick__test *test);

/* Drops the premises that the rest make needless at that rigour, beside those dropped already. */
void hwpick__region_thin(struct hwpick__region *region, enum hwpick__rigour rigour);
/* Takes up the dropped premises again, for every call. */
void hwpick__region_restore(struct hwpick__region *region);

/* Whether it can be shown to have no call but those on which an expression is unknown. */
bool hwpick__region_is_void(struct hwpick__region *region);

/* Whether each of its calls has a NaN or an index that is no category. */
bool hwpick__region_is_stray(const struct hwpick__region *region);

#endif
