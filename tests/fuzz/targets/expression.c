/* Expressions, and the numbers in them. The input is one, over three dimensions and the facts. */
#include "base/buffer.h"
#include "context/context.h"
#include "harness.h"

enum { DIMS = 3, MAX_STEPS = 16 };

struct point {
    uint64_t dims[DIMS];
    bool is_unknown;
};

static const char *dim_name(const void *user, size_t index, enum hwpick__type *type)
{
    (void)user;
    static const char *const names[DIMS] = {"x", "y", "z"};
    *type = HWPICK__NUMBER;
    return index < DIMS ? names[index] : NULL;
}

static struct hwpick__value dim_value(void *user, size_t index)
{
    const struct point *point = user;
    return point->is_unknown ? hwpick__unknown() : hwpick__number((int64_t)point->dims[index]);
}

/* An Arm machine that says little, so that some facts are unknown. */
static const struct hwpick__scope *facts(void)
{
    static hwpick_context *context;
    if (!context)
        REQUIRE_OK(hwpick_open(
            &context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT | HWPICK_OPEN_DRY_RUN,
                                    .machine_text = "hwpick-capture 1\nos/arch aarch64\n"
                                                    "os/affinity 0-3\nos/hwcap 0x2\nend\n")));
    return hwpick__machine_facts(context->machine);
}

/* The answer holds for as far as it is said to, in each dimension in turn. */
static void require_bounds(const struct hwpick__expr *expr, const struct hwpick__scope *scope)
{
    struct point *point = scope->user;
    *point = (struct point){0};
    for (size_t step = 0; step < MAX_STEPS; step++) {
        uint64_t last[DIMS] = {INT64_MAX, INT64_MAX, INT64_MAX};
        bool holds = hwpick__expr_holds_until(expr, scope, last);
        struct point start = *point;
        for (uint64_t share = 1; share <= 2; share++) {
            for (size_t dim = 0; dim < DIMS; dim++) {
                REQUIRE(last[dim] >= start.dims[dim] && last[dim] <= INT64_MAX);
                point->dims[dim] = start.dims[dim] + (last[dim] - start.dims[dim]) / share;
            }
            REQUIRE(hwpick__expr_holds(expr, scope) == holds);
        }
        *point = start;
        if (last[step % DIMS] < INT64_MAX)
            point->dims[step % DIMS] = last[step % DIMS] + 1;
    }
}

/* The tuner prunes by ranges, which must never rule out a point that holds. */
static void require_ranges(const struct hwpick__expr *expr, const struct hwpick__scope *scope)
{
    static const int64_t values[] = {INT64_MIN, -7, -1, 0, 1, 2, 64, INT64_C(1) << 32, INT64_MAX};
    const size_t count = HWPICK__COUNT(values);
    struct point *point = scope->user;
    for (size_t i = 0; i < 2 * count; i++) {
        struct hwpick__interval ranges[DIMS];
        for (size_t dim = 0; dim < DIMS; dim++) {
            size_t at = (i + dim * (1 + i / 3)) % count;
            point->dims[dim] = (uint64_t)values[at];
            ranges[dim] = (struct hwpick__interval){values[at - (at > 0 && i % 2)],
                                                    values[at + (at + 1 < count && i % 3)]};
        }
        point->is_unknown = false;
        bool holds = hwpick__expr_holds(expr, scope);
        point->is_unknown = true;
        REQUIRE(hwpick__expr_may_hold(expr, scope, ranges) || !holds);
    }
}

static void require_sizes_read_back(struct hwpick__span text)
{
    uint64_t size, again;
    int64_t signed_size;
    if (hwpick__parse_size(text, &size))
        REQUIRE(hwpick__parse_size(hwpick__span_of(hwpick__size_text(size).text), &again) &&
                again == size);
    if (hwpick__parse_u64(text, &again))
        REQUIRE(hwpick__parse_size(text, &size) && size == again);
    if (hwpick__parse_signed_size(text, &signed_size) && !hwpick__span_skip(&text, "-"))
        REQUIRE(hwpick__parse_size(text, &size) && size == (uint64_t)signed_size);
}

void fuzz_expression(struct hwpick__span input)
{
    require_sizes_read_back(hwpick__span_trim(input));
    struct point point = {0};
    const struct hwpick__scope scope = {dim_name, dim_value, &point, facts()};
    const struct hwpick__expr *expr;
    if (!accepted(hwpick__expr_parse(input_arena(), text_of(input), &scope, &expr)))
        return;
    require_ranges(expr, &scope);
    if (accepted(hwpick__expr_check_bounds(expr)))
        require_bounds(expr, &scope);
}
