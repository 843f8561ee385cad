/* Finding a call for which some conditions hold. One drawn at random seldom meets `k == 3 &&
 * m % 16 == 0`, so the search changes a value or a few at a time, by the conditions' own numbers.
 */
#include "calibrate/space.h"

#include "stats/random.h"

#include <math.h>
#include <string.h>

enum { MOST_HINTS = 32, TRIES_A_DIMENSION = 24, FRUITLESS_ROUNDS = 4 };

struct mender {
    const struct hwpick__space *space;
    const struct hwpick__guard *valid;
    uint64_t *seed;
    double hints[MOST_HINTS + 1];
    size_t hint_count;
};

static size_t mender_below(const struct mender *mender, size_t count)
{
    return (size_t)(hwpick__random(mender->seed) % count);
}

static unsigned count_misses(const struct mender *mender, const uint64_t *call)
{
    if (hwpick__guard_holds(mender->space->where, call) && hwpick__guard_holds(mender->valid, call))
        return 0;
    return 1 + hwpick__guard_misses(mender->space->where, call) +
           hwpick__guard_misses(mender->valid, call);
}

static uint64_t whole_value(double number)
{
    return number <= 0 ? 0 : number < 0x1p64 ? (uint64_t)number : UINT64_MAX;
}

static uint64_t changed_size(const struct mender *mender, size_t dim, const uint64_t *call,
                             size_t way, double hint)
{
    uint64_t value = call[dim], step = mender->space->dims[dim].step, number = whole_value(hint);
    uint64_t other = call[mender_below(mender, mender->space->dim_count)];
    uint64_t nudge = step * mender_below(mender, 3) - step;
    if (way == 0)
        return number + nudge;
    if (way == 1)
        return other + nudge;
    if (way == 2)
        return value + nudge * (1 + mender_below(mender, 4));
    uint64_t unit = way == 3 ? other : way == 4 ? UINT64_C(1) << mender_below(mender, 13) : number;
    return unit ? value - value % unit + unit * mender_below(mender, 2) : value;
}

static void change_value(const struct mender *mender, size_t dim, size_t way, double hint,
                         uint64_t *call)
{
    const struct hwpick__space *space = mender->space;
    const struct hwpick__axis_extent *extent = &space->dims[dim];
    double share = hwpick__random_unit(mender->seed);
    uint64_t value;
    if (extent->kind == HWPICK_DIM_CATEGORY || way == 7)
        value = hwpick__space_along(space, dim, share);
    else if (way == 8)
        value = hwpick__space_value(
            space, dim,
            extent->from + share * (hwpick__space_place(space, dim, call[dim]) - extent->from));
    else if (extent->kind == HWPICK_DIM_REAL)
        value = hwpick_real(hint * (way % 2 ? 1 : 0.9 + 0.2 * share));
    else
        value = changed_size(mender, dim, call, way, hint);
    if (value >= extent->least && value <= extent->most && value % extent->step == 0 &&
        (value || extent->code_count))
        call[dim] = value;
}

/* One dimension, two, or all of them in the same way. */
static void change_call(const struct mender *mender, uint64_t *call)
{
    size_t count = mender->space->dim_count, scope = mender_below(mender, 6);
    size_t way = 0;
    double hint = 0;
    for (size_t i = 0; i < (scope == 0 ? count : scope == 1 ? 2 : 1); i++) {
        if (!i || scope) {
            way = mender_below(mender, 9);
            hint = mender->hints[mender_below(mender, mender->hint_count)];
        }
        change_value(mender, scope ? mender_below(mender, count) : i, way, hint, call);
    }
}

static double displacement(const struct hwpick__space *space, const uint64_t *from,
                           const uint64_t *to)
{
    double sum = 0;
    for (size_t dim = 0; dim < space->dim_count; dim++)
        if (from[dim] != to[dim])
            sum += 0.01 + fabs(hwpick__space_place(space, dim, from[dim]) -
                               hwpick__space_place(space, dim, to[dim]));
    return sum;
}

/* Takes the nearest of the changes that leave the fewest misses, and returns how many those are. */
static unsigned improve_call(const struct mender *mender, uint64_t *call, unsigned misses)
{
    size_t bytes = mender->space->dim_count * sizeof *call;
    uint64_t start[HWPICK_MAX_DIMS], tried[HWPICK_MAX_DIMS];
    memcpy(start, call, bytes);
    double nearest = 0;
    for (size_t i = 0; i < TRIES_A_DIMENSION * mender->space->dim_count; i++) {
        memcpy(tried, start, bytes);
        change_call(mender, tried);
        unsigned left = count_misses(mender, tried);
        double moved = left <= misses ? displacement(mender->space, start, tried) : 0;
        if (left < misses || (left == misses && moved < nearest)) {
            memcpy(call, tried, bytes);
            misses = left;
            nearest = moved;
        }
    }
    return misses;
}

bool hwpick__space_mend(const struct hwpick__space *space, const struct hwpick__guard *valid,
                        uint64_t *call, uint64_t *seed)
{
    struct mender mender = {.space = space, .valid = valid};
    mender.seed = seed;
    unsigned misses = count_misses(&mender, call);
    if (!misses || space->listed)
        return !misses;
    mender.hint_count = hwpick__guard_numbers(valid, mender.hints, MOST_HINTS);
    mender.hint_count += hwpick__guard_numbers(space->where, mender.hints + mender.hint_count,
                                               MOST_HINTS - mender.hint_count);
    mender.hints[mender.hint_count++] = 1;
    uint64_t moved[HWPICK_MAX_DIMS];
    memcpy(moved, call, space->dim_count * sizeof *call);
    for (unsigned fruitless = 0; misses && fruitless < FRUITLESS_ROUNDS;) {
        unsigned left = improve_call(&mender, moved, misses);
        fruitless += left == misses;
        misses = left;
    }
    if (!misses)
        memcpy(call, moved, space->dim_count * sizeof *call);
    return !misses;
}
