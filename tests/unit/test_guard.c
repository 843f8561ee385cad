/* Conditions on a call: reals, categories and the largest sizes. */
#include "support/heap.h"
#include "support/test.h"

#include "expr/node.h"
#include "stats/random.h"

#include <math.h>

static const char *const types[] = {"f16", "f32", "f64"};
static const struct hwpick_dim dim_list[] = {
    {.name = "m"},
    {.name = "k"},
    {"t", HWPICK_DIM_CATEGORY, types, 3},
    {"u", HWPICK_DIM_CATEGORY, types, 2},
    {.name = "d", .kind = HWPICK_DIM_REAL},
};
static const struct hwpick__dims dims = {dim_list, HWPICK__COUNT(dim_list), NULL};

#define LARGE (UINT64_C(1) << 63)
#define CALL(m, k, t, u, d) ((const uint64_t[]){m, k, t, u, hwpick_real(d)})

static const char *const fact_names[] = {"cpu.threads", "cpu.type", "gpu.bytes"};
static struct hwpick__value fact_values[] = {
    {HWPICK__NUMBER, 8, NULL}, {HWPICK__STRING, 0, "F32"}, {HWPICK__UNKNOWN, 0, NULL}};
static unsigned facts_read;

static const char *fact_name(const void *user, size_t index, enum hwpick__type *type)
{
    (void)user;
    *type = index == 1 ? HWPICK__STRING : HWPICK__NUMBER;
    return index < HWPICK__COUNT(fact_names) ? fact_names[index] : NULL;
}

static struct hwpick__value fact_value(void *user, size_t index)
{
    (void)user;
    facts_read++;
    return fact_values[index];
}

static const struct hwpick__scope facts = {fact_name, fact_value, NULL, NULL};
static struct hwpick__arena arena;

static int release(void **state)
{
    (void)state;
    hwpick__arena_release(&arena);
    return 0;
}

static const struct hwpick__guard *guard_of(const char *text)
{
    const struct hwpick__guard *guard;
    assert_ok(hwpick__guard_create(&arena, text, &dims, &facts, &guard));
    return guard;
}

/* The branches, the evaluator and the written text must agree. */
static bool holds(const char *text, const uint64_t *call)
{
    const struct hwpick__guard *guard = guard_of(text);
    struct hwpick__buffer written = {0};
    hwpick__expr_write(guard->whole, 0, &written);
    bool answer = hwpick__guard_holds(guard, call);
    if (answer != !hwpick__guard_misses(guard, call) ||
        answer != hwpick__guard_holds(guard_of(written.text), call))
        fail_msg("%s, written as %s, has two answers", text, written.text);
    hwpick__buffer_release(&written);
    return answer;
}

static hwpick_status check(void *text)
{
    struct hwpick__arena own = {0};
    const struct hwpick__guard *guard;
    hwpick_status status = hwpick__guard_create(&own, text, &dims, &facts, &guard);
    hwpick__arena_release(&own);
    return status;
}

static void reals_mix_with_whole_numbers(void **state)
{
    (void)state;
    const uint64_t *call = CALL(7, 2, 0, 0, 0.02);
    assert_true(holds("d < 0.05 && d > 1e-3 && d >= .02 && d <= 2E-2 && d != 0", call));
    assert_false(holds("d < 0.02", call));
    assert_true(holds("m / k == 3 && m / 2.0 == 3.5 && 1.5Mi % m == 6", call));
    assert_true(holds("d * m * 1e+2 > 13.9 && -d < 0 && m > 6.5 && m < 7.5 && m == 7.0", call));
    assert_false(holds("m == 7.5 || m / 0.0 > 1 || !(m / 0.0 > 1) || 1e308 * m > 0", call));
    assert_true(holds("d > 1e308", CALL(0, 0, 0, 0, INFINITY)));
    assert_true(holds("d == 0 && !d", CALL(0, 0, 0, 0, -0.0)));
}

static void categories_compare_by_name(void **state)
{
    (void)state;
    assert_true(holds("t == 'F32' && 'f64' != t && t == cpu.type", CALL(0, 0, 1, 0, 0)));
    assert_true(holds("t == u", CALL(0, 0, 1, 1, 0)));
    assert_false(holds("t == u", CALL(0, 0, 2, 1, 0)));
    fact_values[1].string = "it's none";
    assert_true(holds("t != cpu.type && !(cpu.type == t)", CALL(0, 0, 1, 0, 0)));
    fact_values[1].string = "F32";
}

static void no_category_and_nan_never_hold(void **state)
{
    (void)state;
    static const char *const conditions[] = {
        "t != 'f64' && d != 1",          "!(t == 'f64') && !(d > 1)",
        "m == 0 || t == 'f16' || d < 1", "cpu.threads || t == 'f16' || d < 1",
        "!(m && t == 'f16' && d < 1)",
    };
    for (size_t i = 0; i < HWPICK__COUNT(conditions); i++) {
        assert_true(holds(conditions[i], CALL(0, 0, 1, 9, 0.5)));
        assert_false(holds(conditions[i], CALL(0, 0, 3, 0, 0.5)));
        assert_false(holds(conditions[i], CALL(0, 0, 257, 0, 0.5)));
        assert_false(holds(conditions[i], CALL(0, 0, UINT64_MAX, 0, 0.5)));
        assert_false(holds(conditions[i], CALL(0, 0, 1, 0, NAN)));
    }
}

static void the_largest_sizes_compare_exactly(void **state)
{
    (void)state;
    const uint64_t *call = CALL(LARGE, LARGE + 2, 0, 0, 0);
    assert_true(holds("m >= 8 && m > 9223372036854775807 && m == 0x8000000000000000", call));
    assert_true(holds("m < k && m % 16 == 0 && k % 3 == 1 && m % k == m && m > -1", call));
    assert_false(holds("m % 2 == 1 || k <= m || m == k || m <= 9223372036854775807", call));
    assert_false(holds("m + 1 < 8 || m * 2 == 0 || -m > 0 || m - k == 0", call));
}

static void facts_are_read_once_and_only_if_they_matter(void **state)
{
    (void)state;
    facts_read = 0;
    const struct hwpick__guard *guard = guard_of("m >= cpu.threads * 2 || (false && gpu.bytes)");
    assert_int_equal(facts_read, 1);
    assert_true(hwpick__guard_is_current(guard, &facts));
    fact_values[0].number = 9;
    assert_false(hwpick__guard_is_current(guard, &facts));
    assert_true(hwpick__guard_holds(guard, CALL(16, 0, 0, 0, 0)));
    fact_values[0].number = 8;

    guard = guard_of("k > 1 && !(m < gpu.bytes)");
    assert_true(hwpick__guard_is_unknown(guard, CALL(0, 2, 0, 0, 0)));
    assert_false(hwpick__guard_is_unknown(guard, CALL(0, 1, 0, 0, 0)));
}

static void a_search_is_given_misses_and_numbers(void **state)
{
    (void)state;
    const struct hwpick__guard *guard = guard_of("m % 16 == 0 && k == 2 * cpu.threads && d < 0.5");
    assert_int_equal(hwpick__guard_misses(guard, CALL(1, 1, 0, 0, 1)), 3);
    assert_int_equal(hwpick__guard_misses(guard, CALL(32, 1, 0, 0, 0)), 1);
    double numbers[5] = {0};
    assert_int_equal(hwpick__guard_numbers(guard, numbers, 5), 4);
    assert_int_equal(2 * (numbers[0] + numbers[1] + numbers[2] + numbers[3]), 65);
    assert_int_equal(hwpick__guard_numbers(guard, numbers, 1), 1);
}

static void errors_name_the_dimension(void **state)
{
    (void)state;
    static char *const cases[][2] = {
        {"t == 'f33'", "column 6: t has no category 'f33'; did you mean 'f32'?"},
        {"'f64' != u", "column 1: u has no category 'f64'"},
        {"t == 1", "column 3: t is a category, so compare it by name, as in t == 'f16'"},
        {"t == f32", "column 6: unknown name 'f32'; a category needs quotes, as in t == 'f32'"},
        {"t < 'f32'", "t is a category"},
        {"t", "t is a category"},
        {"d % 2 == 0", "column 3: % applies to whole numbers"},
        {"m % 2.0 == 0", "column 3: % applies to whole numbers"},
        {"d < 1e999", "column 5: '1e999' is not a finite number"},
        {"d < 1e-", "'1e-' is not a finite number"},
        {"d < 0.3Ki", "'0.3Ki' is not a whole number"},
        {"m < 18446744073709551616", "below 2^64"},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++)
        assert_fails(check(cases[i][0]), HWPICK_ERR_INVALID, cases[i][1]);
}

#define ANY(seed, array) (array)[hwpick__random(seed) % HWPICK__COUNT(array)]

static void write_random(uint64_t *seed, unsigned depth, struct hwpick__buffer *out)
{
    static const char *const leaves[] = {"m",   "k",     "m",         "k",        "d",
                                         "0",   "1",     "3",         "4",        "2",
                                         "2.5", "m % 4", "gpu.bytes", "(t == u)", "(t != 'f32')"};
    static const char *const operators[] = {
        "&&", "||", "&&", "||", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"};
    static const char *const prefixes[] = {"(", "(", "(", "!(", "-("};
    if (!depth || hwpick__random(seed) % 4 == 0) {
        hwpick__buffer_puts(out, ANY(seed, leaves));
        return;
    }
    hwpick__buffer_puts(out, ANY(seed, prefixes));
    write_random(seed, depth - 1, out);
    hwpick__buffer_puts(out, ANY(seed, operators));
    write_random(seed, depth - 1, out);
    hwpick__buffer_puts(out, ")");
}

static void compiling_and_writing_keep_the_meaning(void **state)
{
    static const uint64_t sizes[] = {0, 1, 2, 3, 4, 5, 8, INT64_MAX, LARGE, UINT64_MAX};
    static const double reals[] = {-1, 0, 1, 2.5, 3, INFINITY, NAN};
    unsigned held = 0;
    for (uint64_t round = 0; round < 4000; round++) {
        uint64_t seed = round;
        struct hwpick__buffer text = {0};
        write_random(&seed, 1 + round % 4, &text);
        for (uint64_t i = 0; i < 8 && check(text.text) == HWPICK_OK; i++) {
            uint64_t call[] = {0, 0, i % 4, i % 3, hwpick_real(ANY(&seed, reals))};
            call[0] = ANY(&seed, sizes);
            call[1] = ANY(&seed, sizes);
            held += holds(text.text, call);
        }
        hwpick__buffer_release(&text);
        release(state);
    }
    assert_in_range(held, 4000, 28000);
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    heap_fail_each(check, "(t == cpu.type || m % 16 == 0) && k <= m && d < 1.0 / cpu.threads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_mix_with_whole_numbers),
        cmocka_unit_test(categories_compare_by_name),
        cmocka_unit_test(no_category_and_nan_never_hold),
        cmocka_unit_test(the_largest_sizes_compare_exactly),
        cmocka_unit_test(facts_are_read_once_and_only_if_they_matter),
        cmocka_unit_test(a_search_is_given_misses_and_numbers),
        cmocka_unit_test(errors_name_the_dimension),
        cmocka_unit_test(compiling_and_writing_keep_the_meaning),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
