#include "support/heap.h"
#include "support/test.h"

#include "expr/expr.h"

static const struct {
    const char *name;
    enum hwpick__type type;
    struct hwpick__value value;
} facts[] = {
    {"cpu.avx2", HWPICK__NUMBER, {HWPICK__NUMBER, 1, NULL}},
    {"cpu.sve", HWPICK__NUMBER, {HWPICK__NUMBER, 0, NULL}},
    {"cpu.threads", HWPICK__NUMBER, {HWPICK__NUMBER, 8, NULL}},
    {"cpu.arch", HWPICK__STRING, {HWPICK__STRING, 0, "x86_64"}},
    {"gpu.bytes", HWPICK__NUMBER, {HWPICK__UNKNOWN, 0, NULL}},
    {"gpu.tier", HWPICK__STRING, {HWPICK__UNKNOWN, 0, NULL}},
};
static unsigned facts_read;

static const char *fact_name(const void *user, size_t index, enum hwpick__type *type)
{
    (void)user;
    if (index >= HWPICK__COUNT(facts))
        return NULL;
    *type = facts[index].type;
    return facts[index].name;
}

static struct hwpick__value fact_value(void *user, size_t index)
{
    (void)user;
    facts_read++;
    return facts[index].value;
}

static const char *dim_name(const void *user, size_t index, enum hwpick__type *type)
{
    (void)user;
    *type = HWPICK__NUMBER;
    return index == 0 ? "bytes" : index == 1 ? "rows" : NULL;
}

static struct hwpick__value dim_value(void *user, size_t index)
{
    (void)user;
    return hwpick__number(index == 0 ? 4096 : 3);
}

static const struct hwpick__scope machine = {fact_name, fact_value, NULL, NULL};
static const struct hwpick__scope call = {dim_name, dim_value, NULL, &machine};

enum { UNKNOWN = -999 };

static int64_t evaluate(const char *text)
{
    struct hwpick__arena arena = {0};
    const struct hwpick__expr *expr;
    assert_ok(hwpick__expr_parse(&arena, text, &call, &expr));
    struct hwpick__value value = hwpick__expr_eval(expr, &call);
    assert_int_equal(hwpick__expr_holds(expr, &call), value.type && value.number);
    hwpick__arena_release(&arena);
    return value.type == HWPICK__UNKNOWN ? UNKNOWN : value.number;
}

static hwpick_status check(void *text)
{
    struct hwpick__arena arena = {0};
    const struct hwpick__expr *expr;
    hwpick_status status = hwpick__expr_parse(&arena, text, &call, &expr);
    hwpick__arena_release(&arena);
    return status;
}

static void arithmetic_follows_c_precedence(void **state)
{
    (void)state;
    assert_int_equal(evaluate("1 + 2 * 3"), 7);
    assert_int_equal(evaluate("(1 + 2) * 3"), 9);
    assert_int_equal(evaluate("10 - 4 - 3"), 3);
    assert_int_equal(evaluate("-7 / 2"), -3);
    assert_int_equal(evaluate("bytes % 1000 + rows"), 99);
    assert_int_equal(evaluate("1 || 0 && 0"), 1);
    assert_int_equal(evaluate("2 < 3 == true"), 1);
    assert_int_equal(evaluate("!cpu.sve && cpu.threads>=8 && cpu.threads<=8 && rows != 4"), 1);
}

static void suffixes_scale_numbers(void **state)
{
    (void)state;
    assert_int_equal(evaluate("4Ki"), 4096);
    assert_int_equal(evaluate("1.5Mi"), 1572864);
    assert_int_equal(evaluate("3Gi"), INT64_C(3221225472));
    assert_int_equal(evaluate("2k + 3M + 1G"), 1003002000);
    assert_int_equal(evaluate("0xd03"), 3331);
}

static void strings_compare_without_case(void **state)
{
    (void)state;
    assert_int_equal(evaluate("cpu.arch == 'X86_64'"), 1);
    assert_int_equal(evaluate("cpu.arch != \"aarch64\""), 1);
    assert_int_equal(evaluate("cpu.arch == 'x86'"), 0);
}

static void unknown_propagates_unless_the_other_side_settles_it(void **state)
{
    (void)state;
    assert_int_equal(evaluate("!gpu.bytes"), UNKNOWN);
    assert_int_equal(evaluate("!(bytes >= gpu.bytes + 1)"), UNKNOWN);
    assert_int_equal(evaluate("gpu.tier != 'high'"), UNKNOWN);
    assert_int_equal(evaluate("gpu.bytes && cpu.avx2"), UNKNOWN);
    assert_int_equal(evaluate("gpu.bytes || cpu.sve"), UNKNOWN);
    assert_int_equal(evaluate("gpu.bytes && cpu.sve"), 0);
    assert_int_equal(evaluate("gpu.bytes || cpu.avx2"), 1);
}

static void overflow_and_division_by_zero_are_unknown(void **state)
{
    (void)state;
    assert_int_equal(evaluate("1 / cpu.sve"), UNKNOWN);
    assert_int_equal(evaluate("1 % 0"), UNKNOWN);
    assert_int_equal(evaluate("4Gi * 4Gi"), UNKNOWN);
    assert_int_equal(evaluate("9223372036854775807 + 1"), UNKNOWN);
    assert_int_equal(evaluate("(-9223372036854775807 - 1) / -1"), UNKNOWN);
    assert_int_equal(evaluate("-(-9223372036854775807 - 1)"), UNKNOWN);
}

static void facts_that_cannot_matter_are_not_gathered(void **state)
{
    (void)state;
    facts_read = 0;
    assert_ok(check("cpu.threads > 1"));
    assert_int_equal(facts_read, 0);
    evaluate("cpu.sve && cpu.threads > 1");
    assert_int_equal(facts_read, 2); /* Once for the value and once for whether it holds. */
}

static void errors_give_the_column_and_the_cause(void **state)
{
    (void)state;
    static char *const cases[][2] = {
        {"bytes > 1 && cpu.avx3", "column 14: unknown name 'cpu.avx3'; did you mean 'cpu.avx2'?"},
        {"btyes > 1", "did you mean 'bytes'?"},
        {"threads > 1", "did you mean 'cpu.threads'?"},
        {"", "column 1: expected a name, number or string, but the expression ends"},
        {"bytes = 1", "column 7: expected an operator, not '=' (the operator is '==')"},
        {"(bytes & (bytes - 1)) == 0",
         "column 8: expected an operator or ')', not '&' (there are no bit"},
        {"bytes > 1 | bytes < 9", "&& and || join conditions"},
        {"bytes >= 1<<20", "column 11: there are no shifts: write 1Mi"},
        {"bytes >> 3 > 1", "column 7: there are no shifts"},
        {"(bytes > 1", "column 11: expected an operator or ')'"},
        {"bytes > 1MB", "column 9: '1MB' is not a whole number"},
        {"bytes > 1.5", "column 9: '1.5' is not a whole number"},
        {"bytes > 9223372036854775808", "below 2^63"},
        {"1 < bytes < 9", "column 11: comparisons do not chain"},
        {"cpu.arch == 'x86", "column 13: the string has no closing quote"},
        {"cpu.arch == 1", "column 10: a string is compared with a number"},
        {"gpu.tier >= 'mid'", "strings can only be compared with == and !="},
        {"!cpu.arch", "does not apply to a string"},
        {"cpu.arch", "a string is not a condition"},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++)
        assert_fails(check(cases[i][0]), HWPICK_ERR_INVALID, cases[i][1]);
}

static void deep_and_long_expressions_are_refused(void **state)
{
    (void)state;
    static char text[10000];
    memset(text, '(', 4000);
    assert_fails(check(text), HWPICK_ERR_INVALID, "nested too deeply");
    for (size_t i = 0; i < 4001; i++)
        text[i] = i % 2 ? '+' : '1';
    assert_fails(check(text), HWPICK_ERR_INVALID, "too many operators");
    memset(text, ' ', sizeof text - 1);
    assert_fails(check(text), HWPICK_ERR_INVALID, "too long");
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    heap_fail_each(check, "cpu.arch == 'x86_64' && (bytes >= 1Mi || !cpu.avx2) && rows < 2 * 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_follows_c_precedence),
        cmocka_unit_test(suffixes_scale_numbers),
        cmocka_unit_test(strings_compare_without_case),
        cmocka_unit_test(unknown_propagates_unless_the_other_side_settles_it),
        cmocka_unit_test(overflow_and_division_by_zero_are_unknown),
        cmocka_unit_test(facts_that_cannot_matter_are_not_gathered),
        cmocka_unit_test(errors_give_the_column_and_the_cause),
        cmocka_unit_test(deep_and_long_expressions_are_refused),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
