/* The rungs of the ladder, from rules up to a forced variant, and what is said about each. */
#include "support/heap.h"
#include "support/rig.h"

enum { SCALAR, VECTOR, THREADS, MISSING };

/* No machine has no threads, so the last never runs. */
static const struct hwpick_variant variants[] = {
    {.name = "scalar"},
    {.name = "vector", .needs = "cpu.threads >= 1", .when = "bytes >= 64"},
    {.name = "threads", .when = "bytes >= 1Mi && bytes != 2Mi"},
    {.name = "missing", .needs = "cpu.threads < 1"},
};
static const struct hwpick_switch switches[] = {
    {.variable = "APP_THREADS", .on = "threads", .off = "scalar"},
    {.variable = "APP_NO_THREADS",
     .on = "vector",
     .replaced_by = "APP_THREADS",
     .removed_in = "4.0"},
};

#define COUNT_OP(...)                                                                              \
    HWPICK_OP(.name = "count", .dims = "bytes", HWPICK_VARIANTS(variants), __VA_ARGS__)
#define FULL_OP COUNT_OP(.override_variable = "APP_DISPATCH", HWPICK_SWITCHES(switches))

/* Measurements contradict the rules: threads win below 1000, and scalar above. */
static double contrary_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return variant == SCALAR ? 2000 : variant == VECTOR ? 3000 : 1000 + (double)dims[0];
}

static void assert_route(struct rig *rig, uint64_t size, unsigned variant, hwpick_source source)
{
    const struct hwpick_explanation *why = rig_explain(rig, size);
    assert_string_equal(hwpick_op_variant_name(rig->op, why->variant), variants[variant].name);
    assert_string_equal(hwpick_source_name(why->source), hwpick_source_name(source));
}

/* Opens afresh under the current environment, and checks the route for 100 bytes. */
static struct log_record assert_opens_to(unsigned variant, hwpick_source source)
{
    struct rig rig = {0};
    rig_open(&rig, FULL_OP);
    assert_route(&rig, 100, variant, source);
    rig_close(&rig);
    return rig.log;
}

static void the_last_eligible_variant_whose_rule_holds_wins(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, FULL_OP);
    assert_route(&rig, 0, SCALAR, HWPICK_SOURCE_DEFAULT);
    assert_route(&rig, 63, SCALAR, HWPICK_SOURCE_DEFAULT);
    assert_route(&rig, 64, VECTOR, HWPICK_SOURCE_RULE);
    assert_route(&rig, (2 << 20) - 1, THREADS, HWPICK_SOURCE_RULE);
    assert_route(&rig, 2 << 20, VECTOR, HWPICK_SOURCE_RULE);
    assert_route(&rig, UINT64_MAX, THREADS, HWPICK_SOURCE_RULE);
    assert_string_equal(rig_explain(&rig, 4096)->text,
                        "count bytes=4Ki: vector (rule)\n"
                        "  why: its rule holds: bytes >= 64\n"
                        "  scalar   applies, but vector comes later and applies too\n"
                        "  vector   chosen\n"
                        "  threads  its rule does not hold: bytes >= 1Mi && bytes != 2Mi\n"
                        "  missing  needs cpu.threads < 1, which does not hold here\n"
                        "  note: cannot open rig.profile: No such file or directory\n");
    assert_int_equal(rig.log.warnings, 0);
    rig_close(&rig);
}

static void each_rung_beats_those_below_it(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = contrary_cost};
    rig_open(&rig, COUNT_OP(.hint = "missing"));
    assert_route(&rig, 100, VECTOR, HWPICK_SOURCE_RULE);
    rig_close(&rig);

    rig_open(&rig, COUNT_OP(.hint = "scalar"));
    assert_route(&rig, 100, SCALAR, HWPICK_SOURCE_HINT);
    rig_import(&rig, 1 << 20, 7);
    assert_route(&rig, 100, THREADS, HWPICK_SOURCE_MEASURED);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);

    setenv("APP_THREADS", "off", 1);
    assert_opens_to(SCALAR, HWPICK_SOURCE_SWITCH);
    setenv("HWPICK_DISPATCH", "count:vector", 1);
    assert_opens_to(VECTOR, HWPICK_SOURCE_OVERRIDE);
    setenv("APP_DISPATCH", "*:threads", 1);
    rig_open(&rig, FULL_OP);
    assert_route(&rig, 100, THREADS, HWPICK_SOURCE_OVERRIDE);
    assert_ok(hwpick_op_force(rig.op, SCALAR));
    assert_route(&rig, 100, SCALAR, HWPICK_SOURCE_FORCED);
    assert_ok(hwpick_op_force(rig.op, HWPICK_NO_VARIANT));
    assert_route(&rig, 100, THREADS, HWPICK_SOURCE_OVERRIDE);
    rig_close(&rig);
}

static void overrides_forgive_spaces_and_case_and_names_beat_wildcards(void **state)
{
    (void)state;
    static const char *const settings[] = {
        "  COUNT : Threads , ",   "*:scalar,count:threads",     "*:scalar,RIG.count:threads",
        "*:scalar,rig.*:threads", "count:threads,count:scalar", "other.count:scalar,,*:threads",
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        setenv("HWPICK_DISPATCH", settings[i], 1);
        assert_int_equal(assert_opens_to(THREADS, HWPICK_SOURCE_OVERRIDE).warnings, 0);
    }
}

static void a_bad_override_warns_once_by_name_and_the_next_rung_answers(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"count:thraeds", "count has no variant 'thraeds'; did you mean 'threads'?"},
        {"*:nothing", "'*:nothing' is ignored"},
        {"count=threads", "'count=threads' is ignored: the form is OPERATION:VARIANT"},
        {"count:", "'count:' is ignored"},
        {"count:missing", "missing needs cpu.threads < 1"},
        {"count:a\033[2Jb", "'a?[2Jb'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        setenv("HWPICK_DISPATCH", cases[i][0], 1);
        struct rig rig = {0};
        hwpick_op *twin;
        rig_open(&rig, FULL_OP);
        struct hwpick_op_params namesake = *FULL_OP;
        namesake.configuration = "other";
        assert_ok(hwpick_op_create(rig.context, &twin, &namesake));
        assert_ok(hwpick_op_disable(rig.op, THREADS));
        assert_route(&rig, 100, VECTOR, HWPICK_SOURCE_RULE);
        assert_int_equal(rig.log.warnings, 1);
        assert_contains(rig.log.text, cases[i][1]);
        assert_contains(rig_explain(&rig, 100)->text, cases[i][1]);
        rig_close(&rig);
    }
    setenv("HWPICK_DISPATCH", "count:missing,count:scalar", 1);
    assert_opens_to(SCALAR, HWPICK_SOURCE_OVERRIDE);
}

static void overrides_that_match_no_operation_are_listed(void **state)
{
    (void)state;
    setenv("HWPICK_DISPATCH", "cuont:scalar,sum:scalar", 1);
    struct rig rig = {0};
    rig_open(&rig, FULL_OP);
    assert_int_equal(rig_explain(&rig, 1)->unmatched_count, 2);
    hwpick_op *sum;
    assert_ok(hwpick_op_create(
        rig.context, &sum, HWPICK_OP(.name = "sum", .dims = "bytes", HWPICK_VARIANTS(variants))));
    assert_int_equal(rig_explain(&rig, 1)->unmatched_count, 1);
    assert_contains(rig_explain(&rig, 1)->text, "'cuont:scalar' matches no operation");
    rig_close(&rig);
}

static void switches_understand_the_usual_words_and_nothing_else(void **state)
{
    (void)state;
    static const char *const words[][3] = {
        {"1", "0", "2"}, {"TRUE", "False", ""}, {" on ", "OFF", "enable"}, {"yes", "no", "y"}};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        setenv("APP_THREADS", words[i][0], 1);
        assert_opens_to(THREADS, HWPICK_SOURCE_SWITCH);
        setenv("APP_THREADS", words[i][1], 1);
        assert_opens_to(SCALAR, HWPICK_SOURCE_SWITCH);
        setenv("APP_THREADS", words[i][2], 1);
        assert_int_equal(assert_opens_to(VECTOR, HWPICK_SOURCE_RULE).warnings, 0);
    }
}

static void a_deprecated_switch_warns_once_and_only_if_reached(void **state)
{
    (void)state;
    setenv("APP_NO_THREADS", "0", 1);
    struct rig rig = {0};
    hwpick_op *twin;
    rig_open(&rig, FULL_OP);
    struct hwpick_op_params namesake = *FULL_OP;
    namesake.configuration = "other";
    assert_ok(hwpick_op_create(rig.context, &twin, &namesake));
    assert_route(&rig, 1, SCALAR, HWPICK_SOURCE_DEFAULT);
    assert_string_equal(
        rig.log.text, "APP_NO_THREADS is deprecated and will be removed in 4.0; use APP_THREADS\n");
    rig_close(&rig);

    setenv("APP_NO_THREADS", "1", 1);
    assert_int_equal(assert_opens_to(VECTOR, HWPICK_SOURCE_SWITCH).warnings, 1);
    setenv("APP_THREADS", "1", 1);
    assert_int_equal(assert_opens_to(THREADS, HWPICK_SOURCE_SWITCH).warnings, 0);
}

static void the_host_can_turn_the_environment_off(void **state)
{
    (void)state;
    setenv("HWPICK_DISPATCH", "*:scalar", 1);
    setenv("APP_DISPATCH", "*:scalar", 1);
    setenv("APP_THREADS", "0", 1);
    struct rig rig = {0};
    assert_ok(rig_try_open(
        &rig, (struct hwpick_params){.app = "rig", .flags = HWPICK_OPEN_NO_ENVIRONMENT}, FULL_OP));
    assert_route(&rig, 100, VECTOR, HWPICK_SOURCE_RULE);
    assert_null(hwpick_profile_path(rig.context));
    rig_close(&rig);
}

static void the_log_level_comes_from_the_environment(void **state)
{
    (void)state;
    setenv("HWPICK_LOG", "Info", 1);
    struct log_record log = assert_opens_to(VECTOR, HWPICK_SOURCE_RULE);
    assert_contains(log.text, "count: 64 to 1048575");
    setenv("HWPICK_LOG", "loud", 1);
    log = assert_opens_to(VECTOR, HWPICK_SOURCE_RULE);
    assert_contains(log.text, "HWPICK_LOG: 'loud'");
    setenv("HWPICK_LOG", "off", 1);
    setenv("HWPICK_DISPATCH", "nonsense", 1);
    assert_int_equal(assert_opens_to(VECTOR, HWPICK_SOURCE_RULE).warnings, 0);
}

static void the_next_best_takes_over_from_a_disabled_variant(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = contrary_cost};
    rig_open(&rig, FULL_OP);
    rig_import(&rig, 1 << 20, 7);
    assert_ok(hwpick_op_force(rig.op, THREADS));
    assert_ok(hwpick_op_disable(rig.op, THREADS));
    assert_route(&rig, 100, SCALAR, HWPICK_SOURCE_MEASURED);
    assert_string_equal(rig_explain(&rig, 100)->candidates[THREADS]->reason,
                        "is disabled by the program");
    assert_ok(hwpick_op_enable(rig.op, THREADS));
    assert_route(&rig, 100, THREADS, HWPICK_SOURCE_FORCED);

    assert_fails(hwpick_op_disable(rig.op, SCALAR), HWPICK_ERR_INVALID, "is the fallback");
    assert_fails(hwpick_op_disable(rig.op, 4), HWPICK_ERR_INVALID, "has no variant 4");
    assert_fails(hwpick_op_force(rig.op, MISSING), HWPICK_ERR_UNAVAILABLE, "needs cpu.threads < 1");
    assert_route(&rig, 100, THREADS, HWPICK_SOURCE_FORCED);
    rig_close(&rig);
}

static void disabling_holds_even_with_no_memory(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, FULL_OP);
    heap_fail_at(1);
    assert_status(hwpick_op_disable(rig.op, THREADS), HWPICK_ERR_NO_MEMORY);
    heap_fail_at(0);
    assert_int_equal(hwpick_pick(rig.op, 1 << 20), SCALAR);
    assert_int_equal(hwpick_pick2(rig.op, UINT64_MAX, 99), SCALAR);
    assert_ok(hwpick_op_disable(rig.op, THREADS));
    assert_route(&rig, 1 << 20, VECTOR, HWPICK_SOURCE_RULE);
    rig_close(&rig);
}

static void a_run_with_variants_missing_is_known_to_be_partial(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = contrary_cost};
    rig_open(&rig, FULL_OP);
    rig_import(&rig, 1 << 24, 1 << SCALAR | 1 << VECTOR);
    assert_route(&rig, 100, SCALAR, HWPICK_SOURCE_MEASURED);
    assert_true(rig_explain(&rig, 100)->partial);
    assert_route(&rig, 1 << 22, THREADS, HWPICK_SOURCE_RULE);
    assert_true(rig_explain(&rig, 1 << 22)->partial);
    rig_import(&rig, 1 << 24, 1 << THREADS);
    assert_route(&rig, 1 << 22, SCALAR, HWPICK_SOURCE_MEASURED);
    assert_false(rig_explain(&rig, 1 << 22)->partial);
    rig_close(&rig);
}

static void unseen_sizes_cost_no_measurement_and_extrapolation_is_said(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = contrary_cost};
    rig_open(&rig, FULL_OP);
    rig_import(&rig, 512, 7);
    assert_false(rig_explain(&rig, 300)->extrapolated);
    assert_true(rig_explain(&rig, 0)->extrapolated);
    assert_string_equal(
        rig_explain(&rig, 600)->text,
        "count bytes=600: scalar (measured, extrapolated)\n"
        "  why: 2.00 us a call at the edge of the measured range, 1.50x as fast as vector\n"
        "  scalar   2.00 us  chosen\n"
        "  vector   3.00 us  takes 1.50x as long\n"
        "  threads  1.51 us  was not checked and timed on calls like this one, and its rule does "
        "not hold: bytes >= 1Mi && bytes != 2Mi\n"
        "  missing        -  needs cpu.threads < 1, which does not hold here\n");
    assert_int_equal(rig.calls, 0);
    rig_close(&rig);
}

static hwpick_status route_and_explain(void *user)
{
    struct rig *rig = user;
    const struct hwpick_explanation *why = NULL;
    const struct hwpick_routes *routes = NULL;
    hwpick_status status = rig_try_open(
        rig, (struct hwpick_params){.app = "rig", .profile_path = "rig.profile"}, FULL_OP);
    if (status == HWPICK_OK)
        status = hwpick_explain(rig->op, &why, (uint64_t[]){100}, 1);
    if (status == HWPICK_OK)
        status = hwpick_routes_create(rig->op, &routes);
    hwpick_routes_destroy(routes);
    hwpick_explanation_destroy(why);
    rig_close(rig);
    return status;
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = contrary_cost};
    rig_open(&rig, FULL_OP);
    rig_import(&rig, 1 << 24, 3);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
    setenv("APP_DISPATCH", "count:missing,sum:scalar,nonsense", 1);
    setenv("APP_NO_THREADS", "0", 1);
    setenv("HWPICK_LOG", "off", 1);
    heap_fail_each(route_and_explain, &rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_last_eligible_variant_whose_rule_holds_wins),
        scratch_test(each_rung_beats_those_below_it),
        scratch_test(overrides_forgive_spaces_and_case_and_names_beat_wildcards),
        scratch_test(a_bad_override_warns_once_by_name_and_the_next_rung_answers),
        scratch_test(overrides_that_match_no_operation_are_listed),
        scratch_test(switches_understand_the_usual_words_and_nothing_else),
        scratch_test(a_deprecated_switch_warns_once_and_only_if_reached),
        scratch_test(the_host_can_turn_the_environment_off),
        scratch_test(the_log_level_comes_from_the_environment),
        scratch_test(the_next_best_takes_over_from_a_disabled_variant),
        scratch_test(disabling_holds_even_with_no_memory),
        scratch_test(a_run_with_variants_missing_is_known_to_be_partial),
        scratch_test(unseen_sizes_cost_no_measurement_and_extrapolation_is_said),
        scratch_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
