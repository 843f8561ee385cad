/* Validity, categories and reals in picks, explanations and the listed routes. */
#include "support/heap.h"
#include "support/rig.h"

#include "route/op.h"

#include <math.h>
#include <stdio.h>

enum { DIRECT, WINOGRAD, PACKED, SPARSE, F16 = 0, F32, F64 };

static const struct hwpick_variant conv_variants[] = {
    {.name = "direct"},
    {.name = "winograd", .valid = "k == 3", .when = "c * h >= 64Ki"},
    {.name = "packed", .valid = "c % 16 == 0 && h % 2 == 0 && dtype != 'f64'"},
    {.name = "sparse", .valid = "density < 0.05 || k == 0", .when = "density < 0.01"},
};
#define CONV_DIMS "c, h, k, unused, dtype:{f16,f32,f64}, density:real"
#define CONV_OP HWPICK_OP(.name = "conv", .dims = CONV_DIMS, HWPICK_VARIANTS(conv_variants))
#define CALL(c, h, k, dtype, density) (const uint64_t[]){c, h, k, 0, dtype, hwpick_real(density)}, 6

static const struct hwpick_explanation *why;

static void explain(hwpick_op *op, const uint64_t *sizes, size_t count, const bool *allowed)
{
    hwpick_explanation_destroy(why);
    why = NULL;
    assert_ok(hwpick_explain_among(op, &why, sizes, count, allowed));
    assert_int_equal(why->variant, hwpick_pick_among(op, sizes, count, allowed));
}

static int forget_explanation(void **state)
{
    (void)state;
    hwpick_explanation_destroy(why);
    return 0;
}

/* Later variants are faster, wherever they are valid. */
static hwpick_status import_conv(hwpick_op *op)
{
    struct hwpick_timing timings[16];
    size_t count = 0;
    for (unsigned i = 0; i < 16; i++) {
        timings[count] = (struct hwpick_timing){
            .sizes = {16u << i / 4, 8, 3, 0, F32, hwpick_real(i / 4 % 2 ? 0.02 : 0.5)},
            .variant = i % 4,
            .time_ns = 800 >> i % 4};
        count += hwpick_op_valid(op, i % 4, timings[count].sizes, 6);
    }
    return hwpick_op_import(op, timings, count, sizeof *timings);
}

static void a_force_or_an_override_is_passed_over_where_it_is_not_valid(void **state)
{
    (void)state;
    struct rig rig = {0};
    setenv("HWPICK_DISPATCH", "conv:winograd, *:direct", 1);
    rig_open(&rig, CONV_OP);
    assert_ok(hwpick_op_force(rig.op, PACKED));
    explain(rig.op, CALL(32, 2, 3, F16, 1), NULL);
    assert_int_equal(why->source, HWPICK_SOURCE_FORCED);
    assert_null(strstr(why->text, "is passed over:"));

    explain(rig.op, CALL(32, 2, 5, F64, 1), NULL);
    assert_contains(why->text, "conv c=32 h=2 k=5 unused=0 dtype=f64 density=1: direct (override)\n"
                               "  why: HWPICK_DISPATCH entry '*:direct'\n"
                               "  decided by: k, dtype\n");
    assert_contains(why->text, "note: the force is passed over: packed is not valid for this call");
    assert_contains(why->text, "entry 'conv:winograd' is passed over: winograd is not valid for "
                               "this call: it takes k == 3");
    assert_false(why->candidates[PACKED]->valid);
    assert_true(why->candidates[PACKED]->eligible && why->candidates[PACKED]->allowed);
    assert_int_equal(rig.log.warnings, 0);
    rig_close(&rig);
}

static void the_caller_can_rule_variants_out(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, CONV_OP);
    explain(rig.op, CALL(16, 8, 3, F32, 0.5), (const bool[]){false, true, false, true});
    assert_int_equal(why->variant, WINOGRAD);
    assert_int_equal(why->source, HWPICK_SOURCE_DEFAULT);
    explain(rig.op, CALL(16, 8, 5, F32, 0.5), (const bool[]){false, true, false, true});
    assert_int_equal(why->variant, DIRECT);
    assert_contains(why->evidence, "none that is allowed can serve");

    assert_ok(import_conv(rig.op));
    explain(rig.op, CALL(16, 8, 3, F32, 0.5), (const bool[]){true, true, false, true});
    assert_int_equal(why->variant, WINOGRAD);
    assert_int_equal(why->runner_up, DIRECT);
    assert_float_equal(why->margin, 2, 0.05);
    assert_string_equal(why->candidates[PACKED]->reason, "is not allowed by the caller");
    assert_true(why->candidates[SPARSE]->time_ns < 0 && why->candidates[SPARSE]->measured_unix_us);
    rig_close(&rig);
}

static void a_nan_or_no_category_is_routed_safely_and_not_explained(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, CONV_OP);
    assert_int_equal(hwpick_pick_n(rig.op, CALL(16, 2, 0, 3, 1)), DIRECT);
    assert_ok(hwpick_op_force(rig.op, SPARSE));
    assert_int_equal(hwpick_pick_n(rig.op, CALL(1, 1, 0, F32, 1)), SPARSE);
    assert_int_equal(hwpick_pick_n(rig.op, CALL(1, 1, 0, F32, NAN)), DIRECT);
    /* The density that is left out is 0, not the NaN that a value of 0 would be. */
    assert_int_equal(hwpick_pick_n(rig.op, (const uint64_t[]){1, 1, 1}, 3), SPARSE);
    assert_int_equal(hwpick_pick_n(rig.op, NULL, 0), SPARSE);

    const struct hwpick_explanation *none;
    assert_fails(hwpick_explain(rig.op, &none, CALL(1, 1, 1, F32, NAN)), HWPICK_ERR_INVALID,
                 "operation 'conv': density is NaN");
    assert_fails(hwpick_explain(rig.op, &none, CALL(1, 1, 1, 3, 1)), HWPICK_ERR_INVALID,
                 "dtype is category 3");
    assert_string_equal(hwpick_op_dim(rig.op, 4)->categories[F64], "f64");
    assert_null(hwpick_op_dim(rig.op, 6));
    assert_false(hwpick_op_valid(rig.op, 4, NULL, 0));
    rig_close(&rig);
}

static void only_new_timings_cause_a_fit(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, CONV_OP);
    assert_ok(import_conv(rig.op));
    assert_null(rig.op->lanes[0].model);
    explain(rig.op, CALL(32, 8, 3, F32, 0.02), NULL);
    assert_int_equal(why->variant, SPARSE);
    for (int i = 0; i < 2; i++)
        assert_ok(hwpick_op_enable(rig.op, SPARSE));

    unsigned long allocations = heap_allocations();
    assert_ok(hwpick_op_disable(rig.op, SPARSE));
    assert_int_equal(hwpick_pick_n(rig.op, CALL(32, 8, 3, F32, 0.02)), PACKED);
    assert_ok(hwpick_op_force(rig.op, DIRECT));
    assert_ok(hwpick_op_expect_calls(rig.op, 1));
    assert_ok(hwpick_core_set(rig.context, HWPICK_CORE_IN_ORDER));
    assert_int_equal(heap_allocations(), allocations);
    assert_non_null(rig.op->lanes[0].model);
    rig_close(&rig);
}

static void assert_table(const char *dims, const struct hwpick_variant *variants, size_t count,
                         const char *expected)
{
    struct rig rig = {0};
    rig_open(&rig, HWPICK_OP(.name = "op", .dims = dims, .variants = variants,
                             .variant_count = count, .variant_size = sizeof *variants));
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    rig_close(&rig);
    assert_string_equal(routes->text, expected);
    hwpick_routes_destroy(routes);
}

static void a_table_shows_the_dimensions_that_decide(void **state)
{
    (void)state;
    static const struct hwpick_variant boxed[] = {{.name = "a"},
                                                  {.name = "b", .when = "x >= 64 && y >= 4"}};
    assert_table("x, y", boxed, 2,
                 "y         x          variant  source   margin\n"
                 "0 to 3    any        a        default  -\n"
                 "4 and up  0 to 63    a        default  -\n"
                 "4 and up  64 and up  b        rule     -\n");
    static const struct hwpick_variant mixed[] = {
        {.name = "a"},
        {.name = "b", .when = "d < 0.05 && t != 'w'", .valid = "x % 16 == 0 && y <= x"}};
    assert_table(
        "x, y, z, t:{u,v,w}, d:real", mixed, 2,
        "d            t       y    x    variant  source   margin  where\n"
        "below 0.05   u or v  any  any  b        rule     -       x % 16 == 0 && y <= x\n"
        "below 0.05   u or v  any  any  a        default  -       !(x % 16 == 0 && y <= x)\n"
        "below 0.05   w       any  any  a        default  -       -\n"
        "0.05 and up  any     any  any  a        default  -       -\n"
        "decided by: x, y, t, d\n");
    static const struct hwpick_variant wide[] = {
        {.name = "a"}, {.name = "b", .when = "a > 3 && a * b * c * d * e >= 1Mi"}};
    assert_table("a b c d e f", wide, 2,
                 "variant  source   margin  calls\n"
                 "a        default  -       a 0 to 3\n"
                 "b        rule     -       a 4 and up, a * b * c * d * e >= 1Mi\n"
                 "a        default  -       a 4 and up, a * b * c * d * e < 1Mi\n"
                 "decided by: a, b, c, d, e\n");
}

static void bounds_on_one_quantity_are_listed_as_its_ranges(void **state)
{
    (void)state;
    static const struct hwpick_variant bands[] = {
        {.name = "a"},
        {.name = "b", .when = "m * n >= 87"},
        {.name = "c", .when = "n * m >= 605 && n * m < 12282", .valid = "n * m >= 7"},
        {.name = "d", .when = "m == 0 && n * m >= 605"}};
    assert_table("n, m", bands, 4,
                 "m         n    variant  source   margin  where\n"
                 "any       any  a        default  -       m * n < 87\n"
                 "1 and up  any  c        rule     -       n * m >= 605 && n * m < 12282\n"
                 "1 and up  any  b        rule     -       n * m >= 12282\n"
                 "1 and up  any  b        rule     -       n * m < 605 && m * n >= 87\n");
    static const struct hwpick_variant reals[] = {
        {.name = "a"},
        {.name = "b", .when = "d * n > 0.5"},
        {.name = "c", .when = "!(d * n <= 0.5) && 2.5 > d * n"}};
    assert_table("n, d:real", reals, 3,
                 "d    n    variant  source   margin  where\n"
                 "any  any  c        rule     -       d * n > 0.5 && 2.5 > d * n\n"
                 "any  any  b        rule     -       2.5 <= d * n\n"
                 "any  any  a        default  -       d * n <= 0.5\n"
                 "decided by: n, d\n");
}

static void a_guard_of_several_terms_answers_for_each(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {
        {.name = "a"},
        {.name = "b", .when = "n % 16 == 0 && n * m >= 4096"},
        {.name = "c", .when = "n % 2 == 0 && n * m >= 100"}};
    assert_table("n, m", variants, 3,
                 "m    n    variant  source   margin  where\n"
                 "any  any  c        rule     -       n % 2 == 0 && n * m >= 100\n"
                 "any  any  a        default  -       !(n % 2 == 0 && n * m >= 100)\n");
}

static void routes_that_differ_only_in_a_condition_are_joined(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {
        {.name = "a"},
        {.name = "b", .when = "n >= 100"},
        {.name = "c", .when = "n % 8 == 0", .valid = "n < 100"}};
    assert_table("n", variants, 3,
                 "n           variant  source   margin  where\n"
                 "0 to 99     c        rule     -       n % 8 == 0\n"
                 "0 to 99     a        default  -       n % 8 != 0\n"
                 "100 and up  b        rule     -       -\n");
}

/* Both rules fail there, though one or the other holds for any number. */
static void a_call_that_overflows_has_a_step_but_no_row(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {
        {.name = "a"}, {.name = "b", .when = "n * m >= 64"}, {.name = "c", .when = "n * m < 64"}};
    struct rig rig = {0};
    rig_open(&rig, HWPICK_OP(.name = "op", .dims = "n, m", HWPICK_VARIANTS(variants)));
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    assert_int_equal(routes->route_count, 2);
    assert_string_equal(routes->routes[0]->condition, "n * m < 64");
    assert_string_equal(routes->routes[1]->condition, "n * m >= 64");
    const struct hwpick_route *rest = routes->first_step[HWPICK_CORE_AUTO]->no->no->route;
    assert_int_equal(rest->variant, hwpick_pick2(rig.op, INT64_MAX, 2));
    assert_contains(rest->calls_text, "overflows");
    hwpick_routes_destroy(routes);
    rig_close(&rig);
}

/* As boxes, these rules would make 2^16 routes. */
static void rules_with_too_many_boxes_are_listed_as_conditions(void **state)
{
    (void)state;
    char dims[160] = "", names[17][4], rules[17][32];
    struct hwpick_variant variants[17] = {{.name = "first"}};
    for (int i = 1; i <= 16; i++) {
        snprintf(dims + strlen(dims), sizeof dims - strlen(dims), "a%d b%d ", i, i);
        snprintf(names[i], sizeof *names, "v%d", i);
        snprintf(rules[i], sizeof *rules, "a%d > 1 && b%d > 1", i, i);
        variants[i] = (struct hwpick_variant){.name = names[i], .when = rules[i]};
    }
    struct rig rig = {0};
    rig_open(&rig, HWPICK_OP(.name = "op", .dims = dims, HWPICK_VARIANTS(variants)));
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    assert_int_equal(routes->route_count, 17);
    assert_int_equal(routes->deciding_dims, UINT32_MAX);
    assert_string_equal(routes->first_step[HWPICK_CORE_AUTO]->test, rules[16]);
    assert_string_equal(routes->first_step[HWPICK_CORE_AUTO]->yes->route->condition, rules[16]);
    assert_null(routes->first_step[HWPICK_CORE_IN_ORDER]);
    hwpick_routes_destroy(routes);
    rig_close(&rig);
}

static hwpick_status list_stored(void *expected)
{
    const struct hwpick_profile_index *index;
    const struct hwpick_routes *routes = NULL;
    hwpick_status status = hwpick_profile_index_create(&index, "rig.profile");
    if (status == HWPICK_OK)
        status =
            hwpick_profile_routes_create(index, index->entries[0], HWPICK_CORE_AUTO, 0, &routes);
    hwpick_profile_index_destroy(index);
    if (routes)
        assert_string_equal(routes->text, expected);
    hwpick_routes_destroy(routes);
    return status;
}

static void a_profile_alone_gives_the_routes_of_its_machine(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, CONV_OP);
    assert_ok(import_conv(rig.op));
    assert_ok(hwpick_op_reject(rig.op, WINOGRAD, "wrong"));
    assert_ok(hwpick_profile_save(rig.context, NULL));
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    assert_contains(routes->text, "sparse   measured  2.00x over packed");
    assert_null(strstr(routes->text, "winograd"));
    heap_fail_each(list_stored, (void *)routes->text);
    hwpick_routes_destroy(routes);
    rig_close(&rig);
}

/* So many that a start passes over them. */
static void a_call_is_explained_without_timings_that_the_file_has_lost(void **state)
{
    (void)state;
    static struct hwpick_timing timings[12000];
    static const struct hwpick_variant pair[] = {{.name = "fast"}, {.name = "slow"}};
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "op", .dims = "a b c d e f", HWPICK_VARIANTS(pair));
    for (unsigned i = 0; i < HWPICK__COUNT(timings); i++)
        timings[i] =
            (struct hwpick_timing){.sizes = {i / 2}, .variant = i % 2, .time_ns = 9 << i % 2};
    struct rig rig = {0};
    rig_open(&rig, params);
    assert_ok(hwpick_op_import(rig.op, timings, HWPICK__COUNT(timings), sizeof *timings));
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);

    rig_open(&rig, params);
    assert_int_equal(remove("rig.profile"), 0);
    explain(rig.op, NULL, 0, NULL);
    assert_contains(why->text, "fast (measured)\n  why: the stored routes rank it first");
    assert_contains(why->text, "note: no times can be shown: ");
    assert_true(why->candidates[0]->time_ns < 0);
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    assert_contains(routes->text, "fast     measured  -\n");
    hwpick_routes_destroy(routes);
    rig_close(&rig);
}

static hwpick_status create_list_and_explain(void *user)
{
    (void)user;
    struct rig rig = {0};
    const struct hwpick_routes *routes = NULL;
    const struct hwpick_explanation *explanation = NULL;
    hwpick_status status = rig_try_open(&rig, (struct hwpick_params){0}, CONV_OP);
    if (status == HWPICK_OK)
        status = hwpick_routes_create(rig.op, &routes);
    if (status == HWPICK_OK)
        status = import_conv(rig.op);
    if (status == HWPICK_OK)
        status = hwpick_explain(rig.op, &explanation, CALL(32, 8, 3, F32, 0.02));
    assert_int_equal(hwpick_pick_n(rig.op, CALL(1, 1, 1, F64, 1)), DIRECT);
    hwpick_explanation_destroy(explanation);
    hwpick_routes_destroy(routes);
    rig_close(&rig);
    return status;
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    heap_fail_thinly(create_list_and_explain, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_force_or_an_override_is_passed_over_where_it_is_not_valid),
        scratch_test(the_caller_can_rule_variants_out),
        scratch_test(a_nan_or_no_category_is_routed_safely_and_not_explained),
        scratch_test(only_new_timings_cause_a_fit),
        scratch_test(a_table_shows_the_dimensions_that_decide),
        scratch_test(bounds_on_one_quantity_are_listed_as_its_ranges),
        scratch_test(a_guard_of_several_terms_answers_for_each),
        scratch_test(routes_that_differ_only_in_a_condition_are_joined),
        scratch_test(a_call_that_overflows_has_a_step_but_no_row),
        scratch_test(rules_with_too_many_boxes_are_listed_as_conditions),
        scratch_test(a_profile_alone_gives_the_routes_of_its_machine),
        scratch_test(a_call_is_explained_without_timings_that_the_file_has_lost),
        scratch_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, forget_explanation);
}
