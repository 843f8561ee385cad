/* Which variants live calls may try, and what trials may cost. THIRD is always the fastest, so only
 * the guard under test keeps calls from it. */
#include "support/live.h"

#include <math.h>

static void open_with_third(struct live *live, struct hwpick_variant third)
{
    third.name = "third";
    const struct hwpick_variant variants[] = {live_misjudged.variants[PLAIN],
                                              live_misjudged.variants[WIDE], third};
    live_open(live, HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(variants)));
}

static const struct hwpick_variant open_to_trials = {.when = "false", .valid = "n >= 1"};

static void assert_learns_without_third(struct live *live)
{
    assert_int_equal(live_run(live, LIVE_CALLS).calls[THIRD], 0);
    assert_int_equal(hwpick_pick(live->op, LARGE_SIZE), WIDE);
}

static void assert_learns_third(struct live *live)
{
    live_run(live, 2 * LIVE_CALLS);
    assert_int_equal(hwpick_pick_among(live->op, (const uint64_t[]){LARGE_SIZE}, 1, live->allowed),
                     THIRD);
}

static void a_variant_that_declares_valid_is_tried_outside_its_when(void **state)
{
    (void)state;
    struct live live = {0};
    open_with_third(&live, open_to_trials);
    assert_false(live_explain(&live, LARGE_SIZE)->candidates[THIRD]->held_back);
    assert_learns_third(&live);
    live_close(&live);
}

static void an_ineligible_variant_is_never_tried(void **state)
{
    (void)state;
    struct live live = {0};
    open_with_third(&live, (struct hwpick_variant){.needs = "cpu.threads < 0"});
    assert_learns_without_third(&live);
    assert_false(live_explain(&live, LARGE_SIZE)->candidates[THIRD]->held_back);
    live_close(&live);
}

static void a_disabled_variant_is_not_tried_until_it_is_enabled(void **state)
{
    (void)state;
    struct live live = {0};
    open_with_third(&live, open_to_trials);
    assert_ok(hwpick_op_disable(live.op, THIRD));
    assert_learns_without_third(&live);
    assert_ok(hwpick_op_enable(live.op, THIRD));
    assert_learns_third(&live);
    assert_ok(hwpick_op_disable(live.op, THIRD));
    assert_learns_without_third(&live);
    live_close(&live);
}

static void a_rejected_variant_loses_its_routes_and_is_never_tried(void **state)
{
    (void)state;
    struct live live = {0};
    open_with_third(&live, open_to_trials);
    assert_learns_third(&live);
    assert_ok(hwpick_op_reject(live.op, THIRD, "it gave a wrong sum"));
    assert_learns_without_third(&live);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
    open_with_third(&live, open_to_trials);
    assert_learns_without_third(&live);
    live_close(&live);
}

static void third_has_only_even_sizes(struct live *live, const uint64_t *sizes, unsigned variant,
                                      struct hwpick_call *call)
{
    (void)live;
    (void)call;
    assert_true(variant != THIRD || sizes[0] % 2 == 0);
}

static void a_variant_is_never_tried_where_it_is_invalid(void **state)
{
    (void)state;
    struct live live = {.watch = third_has_only_even_sizes};
    open_with_third(&live, (struct hwpick_variant){.when = "false", .valid = "n % 2 == 0"});
    assert_learns_third(&live);
    assert_int_equal(live_explain(&live, LARGE_SIZE + 1)->variant, WIDE);
    live_close(&live);
}

static void a_variant_is_never_tried_where_it_is_not_allowed(void **state)
{
    (void)state;
    static const bool but_third[] = {true, true, false}, but_plain[] = {false, true, true};
    static const bool none[3];
    struct live live = {.allowed = but_third};
    open_with_third(&live, open_to_trials);
    assert_learns_without_third(&live);
    for (unsigned turn = 0; turn < 2 * LIVE_CALLS / 3; turn++) {
        live.allowed = but_plain;
        assert_int_equal(live_run(&live, 1).calls[PLAIN], 0);
        live.allowed = none;
        assert_int_equal(live_run(&live, 1).calls[PLAIN], 1);
        live.allowed = but_third;
        assert_int_equal(live_run(&live, 1).calls[THIRD], 0);
    }
    assert_int_equal(live_explain(&live, LARGE_SIZE)->variant, WIDE);
    live.allowed = but_plain;
    assert_int_equal(live_explain(&live, LARGE_SIZE)->variant, THIRD);
    live_close(&live);
}

static void a_when_with_no_valid_is_a_guard(void **state)
{
    (void)state;
    for (int recurring = 0; recurring < 2; recurring++) {
        struct live live = {.recurring = recurring, .watch = third_has_only_even_sizes};
        live.min_size = recurring ? 63 : 64;
        open_with_third(&live, (struct hwpick_variant){.when = "n % 2 == 0"});
        assert_true(live_run(&live, 2 * LIVE_CALLS).calls[THIRD] > 0);
        for (uint64_t size = 1; size < 1 << 20; size += size / 16 * 2 + 2)
            assert_int_not_equal(hwpick_pick(live.op, size), THIRD);
        live_close(&live);
    }
}

static void the_explanation_says_when_a_guard_holds_a_variant_back(void **state)
{
    (void)state;
    struct live live = {0};
    open_with_third(&live, (struct hwpick_variant){.when = "n < 1000"});
    live_run(&live, LIVE_CALLS);
    assert_false(live_explain(&live, 999)->candidates[THIRD]->held_back);
    assert_null(strstr(live.explanation->text, "`valid`"));
    assert_true(live_explain(&live, 1000)->candidates[THIRD]->held_back);
    assert_false(live.explanation->candidates[WIDE]->held_back);
    assert_contains(live.explanation->text, "`valid`");
    live.allowed = (const bool[]){true, true, false};
    assert_false(live_explain(&live, 1000)->candidates[THIRD]->held_back);
    live_close(&live);
}

static void third_stays_near_its_checks(struct live *live, const uint64_t *sizes, unsigned variant,
                                        struct hwpick_call *call)
{
    (void)live;
    (void)call;
    assert_true(variant != THIRD || sizes[0] <= 2 * 4096);
}

static void a_calibration_lifts_a_guard_only_where_it_checked(void **state)
{
    (void)state;
    struct live live = {.watch = third_stays_near_its_checks, .slowdown[THIRD] = 3};
    open_with_third(&live, (struct hwpick_variant){.when = "n < 100"});
    live_calibrate(&live, 64, 4096);
    assert_int_not_equal(live_explain(&live, 1024)->variant, THIRD);
    assert_false(live.explanation->candidates[THIRD]->held_back);
    assert_true(live_explain(&live, LARGE_SIZE)->candidates[THIRD]->held_back);
    live.slowdown[PLAIN] = live.slowdown[WIDE] = 10;
    live_run(&live, 2 * LIVE_CALLS);
    assert_int_equal(hwpick_pick(live.op, 1024), THIRD);
    live_close(&live);
}

static int fail_third_on_large_calls(struct hwpick_trial *trial)
{
    trial->time_ns = live_cost_ns(trial->variant, trial->sizes);
    trial->result = trial->sizes[0];
    return trial->variant == THIRD && trial->sizes[0] >= 8192;
}

static void a_variant_is_not_tried_where_it_has_failed(void **state)
{
    (void)state;
    struct live live = {.min_size = LARGE_SIZE, .max_size = LARGE_SIZE};
    open_with_third(&live, open_to_trials);
    assert_ok(hwpick_calibrate(
        live.op,
        HWPICK_WORKLOAD(.min = {64}, .max = {LARGE_SIZE}, .run = fail_third_on_large_calls), NULL));
    assert_true(live_explain(&live, LARGE_SIZE)->candidates[THIRD]->set_aside);
    live.slowdown[WIDE] = 2;
    assert_learns_without_third(&live);
    live_close(&live);
}

static void assert_only_plain_runs(struct live *live, hwpick_source source)
{
    assert_int_equal(live_run(live, LIVE_CALLS).calls[PLAIN], LIVE_CALLS);
    assert_int_equal(live_explain(live, LARGE_SIZE)->source, source);
    assert_int_equal(live->explanation->live_calls, 0);
}

static void nothing_is_tried_under_a_force(void **state)
{
    (void)state;
    struct live live = {0};
    open_with_third(&live, open_to_trials);
    assert_ok(hwpick_op_force(live.op, PLAIN));
    assert_only_plain_runs(&live, HWPICK_SOURCE_FORCED);
    assert_ok(hwpick_op_force(live.op, HWPICK_NO_VARIANT));
    assert_learns_third(&live);
    assert_ok(hwpick_op_force(live.op, PLAIN));
    assert_only_plain_runs(&live, HWPICK_SOURCE_FORCED);
    live_close(&live);
}

static void nothing_is_tried_under_an_override_or_a_switch(void **state)
{
    (void)state;
    static const struct hwpick_switch switches[] = {{.variable = "SUM_PLAIN", .on = "plain"}};
    static const struct {
        const char *variable, *value;
        hwpick_source source;
    } settings[] = {{"HWPICK_DISPATCH", "sum:plain", HWPICK_SOURCE_OVERRIDE},
                    {"SUM_DISPATCH", "sum:plain", HWPICK_SOURCE_OVERRIDE},
                    {"SUM_PLAIN", "1", HWPICK_SOURCE_SWITCH}};
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "sum", .dims = "n", .variants = live_misjudged.variants,
                  .variant_count = 2, .variant_size = sizeof(struct hwpick_variant),
                  .override_variable = "SUM_DISPATCH", HWPICK_SWITCHES(switches));
    struct live live = {0};
    live_open(&live, params);
    live_run(&live, LIVE_CALLS);
    assert_learnt(&live);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        setenv(settings[i].variable, settings[i].value, 1);
        live_open(&live, params);
        assert_only_plain_runs(&live, settings[i].source);
        live_close(&live);
        unsetenv(settings[i].variable);
    }
}

/* Seven variants that no rule chooses, each slower than PLAIN. */
static void open_with_losers(struct live *live)
{
    static const char *const names[LIVE_VARIANTS] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    struct hwpick_variant variants[LIVE_VARIANTS];
    for (size_t v = 0; v < LIVE_VARIANTS; v++)
        variants[v] = (struct hwpick_variant){.name = names[v]};
    live_open(live, HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(variants), .hint = "a"));
}

static double losers_cost_ns(unsigned variant, const uint64_t *sizes)
{
    return live_cost_ns(PLAIN, sizes) * (1 + variant);
}

static void trials_keep_to_their_share_all_along(void **state)
{
    (void)state;
    static const double shares[] = {0.002, 0.02, 0.2};
    unsigned trials[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        struct live live = {.cost_ns = losers_cost_ns};
        open_with_losers(&live);
        if (shares[i] != 0.02)
            assert_ok(hwpick_op_set_trial_share(live.op, shares[i]));
        double spent_ns = 0, best_ns = 0;
        for (int stretch = 0; stretch < 8; stretch++) {
            struct live_tally tally = live_run(&live, LIVE_CALLS / 4);
            trials[i] += tally.trials;
            spent_ns += tally.spent_ns;
            best_ns += tally.best_ns;
            assert_at_most(1 - best_ns / spent_ns, 1.5 * shares[i]);
        }
        live_close(&live);
    }
    assert_true(0 < trials[0] && trials[0] < trials[2]);
}

static void a_share_of_nothing_tries_nothing(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    assert_ok(hwpick_op_set_trial_share(live.op, 0));
    assert_int_equal(live_run(&live, LIVE_CALLS).trials, 0);
    assert_ok(hwpick_op_set_trial_share(live.op, 0.5));
    assert_true(live_run(&live, 200).trials > 0);
    assert_ok(hwpick_op_set_trial_share(live.op, 0));
    assert_int_equal(live_run(&live, LIVE_CALLS).trials, 0);
    live_close(&live);
}

static void a_share_out_of_range_is_refused(void **state)
{
    (void)state;
    const double shares[] = {-0.01, 0.51, NAN, INFINITY};
    struct live live = {0};
    live_open(&live, &live_misjudged);
    assert_ok(hwpick_op_set_trial_share(live.op, 0));
    for (size_t i = 0; i < sizeof shares / sizeof *shares; i++)
        assert_fails(hwpick_op_set_trial_share(live.op, shares[i]), HWPICK_ERR_INVALID, "share");
    assert_int_equal(live_run(&live, 500).trials, 0);
    live_close(&live);
}

static void a_program_of_a_few_calls_tries_nothing(void **state)
{
    (void)state;
    struct live live = {.cost_ns = losers_cost_ns, .min_size = 4096, .max_size = 4096};
    open_with_losers(&live);
    assert_int_equal(live_run(&live, 10).trials, 0);
    live_close(&live);
}

static uint64_t first_tried_at[LIVE_VARIANTS];

static void note_first_trials(struct live *live, const uint64_t *sizes, unsigned variant,
                              struct hwpick_call *call)
{
    (void)live;
    (void)call;
    first_tried_at[variant] = first_tried_at[variant] ? first_tried_at[variant] : sizes[0];
}

static void an_unknown_variant_is_tried_on_cheap_calls_first(void **state)
{
    (void)state;
    struct live live = {.cost_ns = losers_cost_ns, .max_size = 1 << 22, .watch = note_first_trials};
    open_with_losers(&live);
    live_run(&live, LIVE_CALLS);
    /* Half of the calls are larger, and hold over 99% of the time. */
    for (size_t v = 1; v < LIVE_VARIANTS; v++)
        assert_in_range(first_tried_at[v], 1, 16384);
    live_close(&live);
}

/* THIRD wins the smallest calls, and is 1,000 times slower on the largest. */
static double quadratic_cost_ns(unsigned variant, const uint64_t *sizes)
{
    double n = (double)sizes[0];
    return variant == THIRD ? 50e3 + n * n / 23 : live_cost_ns(variant, sizes);
}

static void a_very_slow_variant_costs_little(void **state)
{
    (void)state;
    for (int how = 0; how < 24 / THINNING + 1; how++) {
        struct live live = {.recurring = how % 2, .seed = (uint64_t)how / 4};
        if (how % 4 / 2)
            live.cost_ns = quadratic_cost_ns;
        else
            live.slowdown[THIRD] = 2000;
        const struct hwpick_variant variants[] = {
            live_well_judged.variants[PLAIN],
            live_well_judged.variants[WIDE],
            {.name = "third", .when = "false", .valid = "n >= 1"}};
        live_open(&live, HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(variants)));
        struct live_tally tally = live_run(&live, 3 * LIVE_CALLS);
        assert_true(tally.calls[THIRD] > 0);
        assert_at_most(tally.spent_ns / tally.best_ns, 1.07);
        live_close(&live);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_variant_that_declares_valid_is_tried_outside_its_when),
        scratch_test(an_ineligible_variant_is_never_tried),
        scratch_test(a_disabled_variant_is_not_tried_until_it_is_enabled),
        scratch_test(a_rejected_variant_loses_its_routes_and_is_never_tried),
        scratch_test(a_variant_is_never_tried_where_it_is_invalid),
        scratch_test(a_variant_is_never_tried_where_it_is_not_allowed),
        scratch_test(a_when_with_no_valid_is_a_guard),
        scratch_test(the_explanation_says_when_a_guard_holds_a_variant_back),
        scratch_test(a_calibration_lifts_a_guard_only_where_it_checked),
        scratch_test(a_variant_is_not_tried_where_it_has_failed),
        scratch_test(nothing_is_tried_under_a_force),
        scratch_test(nothing_is_tried_under_an_override_or_a_switch),
        scratch_test(trials_keep_to_their_share_all_along),
        scratch_test(a_share_of_nothing_tries_nothing),
        scratch_test(a_share_out_of_range_is_refused),
        scratch_test(a_program_of_a_few_calls_tries_nothing),
        scratch_test(an_unknown_variant_is_tried_on_cheap_calls_first),
        scratch_test(a_very_slow_variant_costs_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
