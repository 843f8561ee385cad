/* Expressions, and the numbers in them. The input is one, over the facts and some dimensions. A
 * first line that starts with "dims" declares others for it as a condition on a call. */
#include "base/buffer.h"
#include "context/context.h"
#include "expr/node.h"
#include "harness.h"
#include "stats/random.h"

#include <math.h>
#include <string.h>

enum { DIMS = 3, CALLS = 48 };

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

/* Near the guard's own numbers, where its answer turns, or at an extreme. */
static uint64_t telling_value(const struct hwpick_dim *dim, const struct hwpick__guard *guard,
                              uint64_t *seed)
{
    static const uint64_t extremes[] = {0, 1, 2, 16, INT64_MAX, UINT64_C(1) << 63, UINT64_MAX};
    double numbers[8];
    size_t count = hwpick__guard_numbers(guard, numbers, HWPICK__COUNT(numbers));
    uint64_t draw = hwpick__random(seed) >> 8, nudge = hwpick__random(seed) % 3 - 1;
    if (dim->kind == HWPICK_DIM_CATEGORY)
        return draw % (dim->category_count + 1);
    if (!count || hwpick__random(seed) % 3 == 0)
        return extremes[draw % HWPICK__COUNT(extremes)];
    double number = numbers[draw % count];
    if (dim->kind == HWPICK_DIM_REAL)
        return hwpick_real(number) + nudge;
    return (fabs(number) < 0x1p63 ? (uint64_t)fabs(number) : 0) + nudge;
}

static void note_named_dim(void *user, const char *name, size_t depth, size_t index)
{
    (void)name;
    *(uint32_t *)user |= depth ? 0 : UINT32_C(1) << index;
}

static bool is_no_value(const struct hwpick_dim *dim, uint64_t value)
{
    return dim->kind == HWPICK_DIM_CATEGORY
               ? value >= dim->category_count
               : dim->kind == HWPICK_DIM_REAL && isnan(hwpick_real_value(value));
}

/* The branches, the evaluator and the text that is written must agree. */
static void require_one_meaning(const struct hwpick__dims *dims, const struct hwpick__expr *expr)
{
    const struct hwpick__guard *guard, *again = NULL;
    REQUIRE_OK(hwpick__guard_bind(input_arena(), expr, facts(), &guard));
    REQUIRE(hwpick__guard_is_current(guard, facts()));
    struct hwpick__buffer text = {0};
    hwpick__expr_write(guard->whole, 0, &text);
    /* It may have outgrown the limits on length and depth. */
    if (hwpick__guard_create(input_arena(), text.text, dims, NULL, &again) != HWPICK_OK)
        REQUIRE(strstr(hwpick_last_error(), "the limit is"));
    hwpick__buffer_release(&text);
    uint32_t named = 0;
    hwpick__expr_each_name(expr, note_named_dim, &named);
    for (uint64_t i = 0, seed = 0; i < CALLS; i++) {
        uint64_t call[HWPICK_MAX_DIMS] = {0};
        bool is_barred = false;
        for (size_t dim = 0; dim < dims->count; dim++) {
            call[dim] = telling_value(&dims->dims[dim], guard, &seed);
            is_barred |= named >> dim & 1 && is_no_value(&dims->dims[dim], call[dim]);
        }
        bool holds = hwpick__guard_holds(guard, call);
        REQUIRE(holds == !hwpick__guard_misses(guard, call) && !(holds && is_barred));
        REQUIRE(!again || holds == hwpick__guard_holds(again, call));
    }
}

static void fuzz_condition(struct hwpick__span input)
{
    struct hwpick__span declared =
        hwpick__span_of("x, y, z, t:{a, b, c}, u:{c, d}, r:real, s:real");
    if (hwpick__span_skip(&input, "dims"))
        hwpick__span_next(&input, '\n', &declared);
    struct hwpick__dims dims, again;
    if (!accepted(hwpick__dims_parse(input_arena(), text_of(declared), &dims)))
        return;
    REQUIRE_OK(hwpick__dims_parse(input_arena(), dims.text, &again));
    REQUIRE(hwpick__compare_strings(dims.text, again.text) == 0);
    const struct hwpick__expr *expr;
    if (accepted(hwpick__expr_parse_call(input_arena(), text_of(input), &dims, facts(), &expr)))
        require_one_meaning(&dims, expr);
}

static void require_reals_read_back(struct hwpick__span text)
{
    double real, again;
    if (hwpick__parse_real(text, &real))
        REQUIRE(hwpick__parse_real(hwpick__span_of(hwpick__real_text(real).text), &again) &&
                hwpick_real(again) == hwpick_real(real));
}

void fuzz_expression(struct hwpick__span input)
{
    require_sizes_read_back(hwpick__span_trim(input));
    require_reals_read_back(hwpick__span_trim(input));
    fuzz_condition(input);
    struct point point = {0};
    const struct hwpick__scope scope = {dim_name, dim_value, &point, facts()};
    const struct hwpick__expr *expr;
    if (accepted(hwpick__expr_parse(input_arena(), text_of(input), &scope, &expr)))
        require_ranges(expr, &scope);
}
