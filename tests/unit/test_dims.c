/* Declaring dimensions, their values as text, and the usual comparison of floating-point output. */
#include "support/test.h"

#include "base/dims.h"
#include "stats/random.h"

#include <float.h>
#include <math.h>

static void a_declaration_has_one_spelling(void **state)
{
    (void)state;
    struct hwpick__arena arena = {0};
    struct hwpick__dims dims;
    assert_ok(
        hwpick__dims_parse(&arena, " m n:size,, dtype : { f16, bf 16 } density: real", &dims));
    assert_string_equal(dims.text, "m,n,dtype:{f16,bf 16},density:real");
    assert_int_equal(dims.count, 4);
    assert_int_equal(dims.dims[2].kind, HWPICK_DIM_CATEGORY);
    assert_string_equal(dims.dims[2].categories[1], "bf 16");
    assert_int_equal(dims.dims[3].kind, HWPICK_DIM_REAL);

    uint64_t value;
    assert_ok(hwpick__dim_parse(&dims.dims[2], hwpick__span_of("BF 16"), &value));
    assert_int_equal(value, 1);
    assert_fails(hwpick__dim_parse(&dims.dims[2], hwpick__span_of("f15"), &value),
                 HWPICK_ERR_INVALID, "dtype has no category 'f15'; did you mean 'f16'?");
    assert_fails(hwpick__dim_parse(&dims.dims[3], hwpick__span_of("nan"), &value),
                 HWPICK_ERR_INVALID, "density is 'nan'");
    hwpick__arena_release(&arena);
}

static void a_bad_declaration_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"t:{a,b", "the categories of 't' have no closing brace"},
        {"t:{}", "the category '' of 't' is empty"},
        {"t:{a,}", "is empty"},
        {"t:{a,A}", "the category 'A' of 't' is listed twice"},
        {"t:{a'}", "has a brace or a quote"},
        {"t:{a|b}", "the category 'a|b' of 't' has a '|': separate categories with commas"},
        {"x:float", "the dimension 'x' cannot be of the kind 'float'"},
        {":real", "'' cannot name a dimension"},
        {"n, n:real", "two dimensions are named 'n'"},
        {"a b c d e f g h i j k l m n o p q r s t u v w x y z A B C D E F G", "more than 32"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct hwpick__arena arena = {0};
        struct hwpick__dims dims;
        assert_fails(hwpick__dims_parse(&arena, cases[i][0], &dims), HWPICK_ERR_INVALID,
                     cases[i][1]);
        hwpick__arena_release(&arena);
    }
}

static void reals_keep_their_order_and_their_value(void **state)
{
    (void)state;
    static const double rising[] = {-INFINITY, -DBL_MAX, -1, -DBL_MIN, 0,
                                    DBL_MIN,   0.02,     1,  DBL_MAX,  INFINITY};
    for (size_t i = 0; i < sizeof rising / sizeof *rising; i++) {
        assert_true(hwpick_real_value(hwpick_real(rising[i])) == rising[i]);
        assert_true(!i || hwpick_real(rising[i - 1]) < hwpick_real(rising[i]));
    }
    assert_true(hwpick_real(-0.0) == hwpick_real(0));
    assert_true(isnan(hwpick_real_value(hwpick_real(NAN))));
    assert_true(isnan(hwpick_real_value(0)) && isnan(hwpick_real_value(5)));
}

static void reals_are_written_briefly_and_read_back_exactly(void **state)
{
    (void)state;
    assert_string_equal(hwpick__real_text(0.02).text, "0.02");
    assert_string_equal(hwpick__real_text(-1200).text, "-1200");
    assert_string_equal(hwpick__real_text(12.5).text, "12.5");
    assert_string_equal(hwpick__real_text(0).text, "0");
    assert_string_equal(hwpick__real_text(1.5e-9).text, "1.5e-9");
    uint64_t seed = 0;
    double back;
    for (int i = 0; i < 300; i++) {
        double real = (hwpick__random_unit(&seed) - 0.5) * pow(10, i % 60 - 30);
        assert_true(hwpick__parse_real(hwpick__span_of(hwpick__real_text(real).text), &back));
        assert_true(back == real);
    }
    static const char *const bad[] = {"", ".", "-", "1e", "1e999", "1,5", "inf", "0x10", "1 "};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(hwpick__parse_real(hwpick__span_of(bad[i]), &back));
}

static bool floats_agree(float a, float b, float c)
{
    float expected[] = {1000, 0.001f, NAN, INFINITY, 0};
    float given[] = {a, b, c, INFINITY, 0};
    /* What neither wrote is huge, and must not widen the tolerance. */
    memset(&expected[4], 0x7b, sizeof(float));
    memset(&given[4], 0x7b, sizeof(float));
    return hwpick_agree_floats(
        &(struct hwpick_trial){.output = expected, .output_bytes = sizeof expected},
        &(struct hwpick_trial){.output = given, .output_bytes = sizeof given});
}

static void rounding_agrees_and_errors_do_not(void **state)
{
    (void)state;
    assert_true(floats_agree(1000.01f, 0.001f, NAN));
    assert_true(floats_agree(1000, -0.001f, NAN));
    assert_false(floats_agree(1002, 0.001f, NAN));
    assert_false(floats_agree(1000, 1, NAN));
    assert_false(floats_agree(NAN, 0.001f, NAN));
    assert_false(floats_agree(1000, 0.001f, 0));

    double expected[] = {1, 2}, close[] = {1, 2 + 1e-12}, far[] = {1, 2 + 1e-6};
    struct hwpick_trial reference = {.output = expected, .output_bytes = sizeof expected};
    assert_true(hwpick_agree_doubles(&reference,
                                     &(struct hwpick_trial){.output = close, .output_bytes = 16}));
    assert_false(hwpick_agree_doubles(&reference,
                                      &(struct hwpick_trial){.output = far, .output_bytes = 16}));
    assert_false(hwpick_agree_doubles(&reference,
                                      &(struct hwpick_trial){.output = close, .output_bytes = 8}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_declaration_has_one_spelling),
        cmocka_unit_test(a_bad_declaration_is_named),
        cmocka_unit_test(reals_keep_their_order_and_their_value),
        cmocka_unit_test(reals_are_written_briefly_and_read_back_exactly),
        cmocka_unit_test(rounding_agrees_and_errors_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
