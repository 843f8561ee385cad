/* What live calls teach, how the routes follow a change, and who says when to learn. */
#include "support/live.h"

#include "stats/random.h"

#include <math.h>

static void a_program_gets_faster_as_it_runs(void **state)
{
    (void)state;
    for (int recurring = 0; recurring < 2; recurring++) {
        struct live live = {.recurring = recurring};
        live_open(&live, &live_misjudged);
        assert_true(live_regret(&live) > 1.5);
        live_run(&live, LIVE_CALLS);
        assert_learnt(&live);
        struct live_tally later = live_run(&live, LIVE_CALLS);
        assert_at_most(later.spent_ns / later.best_ns, 1.05);
        assert_int_equal(live.log.warnings, 0);
        live_close(&live);
    }
}

static void rules_that_are_right_lose_little(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_well_judged);
    struct live_tally tally = live_run(&live, LIVE_CALLS);
    assert_true(tally.trials > 0);
    assert_at_most(tally.spent_ns / tally.best_ns, 1.05);
    assert_learnt(&live);
    live_close(&live);
}

static const struct hwpick_variant unruled[] = {{.name = "plain"}, {.name = "wide"}};

static void a_hint_gives_way_with_no_dimensions(void **state)
{
    (void)state;
    struct live live = {.min_size = LARGE_SIZE, .max_size = LARGE_SIZE};
    live_open(&live, HWPICK_OP(.name = "sum", HWPICK_VARIANTS(unruled), .hint = "plain"));
    assert_int_equal(live_explain(&live, 0)->source, HWPICK_SOURCE_HINT);
    live_run(&live, LIVE_CALLS);
    assert_int_equal(live_explain(&live, 0)->variant, WIDE);
    assert_true(live.explanation->live_calls > 0);
    live_close(&live);
}

static void draw_type_and_density(struct live *live, uint64_t *sizes)
{
    sizes[1] = hwpick__random(&live->seed) % 3;
    sizes[2] = hwpick_real(hwpick__random_unit(&live->seed));
}

static double cost_by_type_and_density(unsigned variant, const uint64_t *sizes)
{
    bool wide_wins = sizes[1] != 1 && hwpick_real_value(sizes[2]) > 0.5;
    return (200e3 + (double)sizes[0]) * (wide_wins == (variant == WIDE) ? 1 : 3);
}

static void categories_and_reals_are_learnt(void **state)
{
    (void)state;
    struct live live = {.cost_ns = cost_by_type_and_density, .draw_rest = draw_type_and_density};
    live_open(&live, HWPICK_OP(.name = "sum", .dims = "n, type:{f16,f32,f64}, density:real",
                               HWPICK_VARIANTS(unruled)));
    live_run(&live, 4 * LIVE_CALLS);
    for (uint64_t type = 0; type < 3; type++) {
        const uint64_t sparse[] = {5000, type, hwpick_real(0.2)};
        const uint64_t dense[] = {5000, type, hwpick_real(0.8)};
        assert_int_equal(hwpick_pick_n(live.op, sparse, 3), PLAIN);
        assert_int_equal(hwpick_pick_n(live.op, dense, 3), type == 1 ? PLAIN : WIDE);
    }
    assert_at_most(live_regret(&live), 1.2);
    live_close(&live);
}

static void a_clear_winner_is_found_in_any_number_of_dimensions(void **state)
{
    (void)state;
    for (size_t count = 4; count <= HWPICK_MAX_DIMS; count *= 2) {
        char dims[HWPICK_MAX_DIMS * 4 + 1];
        for (size_t d = 0; d < count; d++)
            snprintf(dims + 4 * d, 5, " d%02u", (unsigned)d % 100);
        struct live live = {0};
        live_open(&live, HWPICK_OP(.name = "sum", .dims = dims, HWPICK_VARIANTS(unruled)));
        unsigned late_wins = 0;
        for (unsigned i = 0; i < 2 * LIVE_CALLS; i++) {
            uint64_t sizes[HWPICK_MAX_DIMS];
            struct hwpick_call call;
            for (size_t d = 0; d < count; d++)
                sizes[d] = (uint64_t)exp2(4 + 10 * hwpick__random_unit(&live.seed));
            late_wins += i >= LIVE_CALLS && hwpick_pick_n(live.op, sizes, count) == PLAIN;
            unsigned variant = hwpick_begin(live.op, sizes, count, NULL, &call);
            hwpick_end_with_time(&call, live_time_ns(&live, PLAIN, sizes) * (1 + 2 * variant));
        }
        if (late_wins < LIVE_CALLS * 9 / 10)
            fail_msg("in %u dimensions, only %u picks were right", (unsigned)count, late_wins);
        live_close(&live);
    }
}

static void check_route_at(struct live *live, const struct hwpick_route *route, uint64_t size)
{
    const struct hwpick_explanation *explanation = live_explain(live, size);
    assert_int_equal(explanation->variant, route->variant);
    assert_int_equal(hwpick_pick(live->op, size), route->variant);
    assert_int_equal(hwpick_pick2(live->op, size, 7), route->variant);
    assert_int_equal(explanation->source, route->source);
    assert_int_equal(explanation->live_calls > 0, route->live);
}

static void picks_explanations_and_routes_agree_on_what_was_learnt(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    assert_int_equal(live_explain(&live, LARGE_SIZE)->live_calls, 0);
    struct live_tally tally = live_run(&live, LIVE_CALLS);

    const struct hwpick_explanation *explanation = live_explain(&live, LARGE_SIZE);
    assert_int_equal(explanation->variant, WIDE);
    assert_int_equal(explanation->source, HWPICK_SOURCE_MEASURED);
    assert_in_range(explanation->live_calls, 2, tally.timed);
    char count[32];
    snprintf(count, sizeof count, "%u", (unsigned)explanation->live_calls % 1000);
    assert_contains(explanation->text, count);
    assert_contains(explanation->evidence, "live");
    assert_false(explanation->candidates[WIDE]->checked);

    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(live.op, &routes));
    unsigned learnt = 0;
    for (size_t i = 0; i < routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i];
        learnt += route->live;
        if (route->condition)
            continue;
        check_route_at(&live, route, route->min[0]);
        check_route_at(&live, route, route->max[0]);
    }
    assert_true(learnt > 0);
    assert_contains(routes->text, "learnt");
    hwpick_routes_destroy(routes);
    live_close(&live);
}

static void the_totals_tell_the_time_saved(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    struct hwpick_live_totals totals = live_totals(&live);
    assert_int_equal(totals.calls + totals.timed_calls + totals.route_changes, 0);
    double by_rules = live_regret(&live);
    struct live_tally tally = live_run(&live, 2 * LIVE_CALLS);
    assert_ok(hwpick_learn(live.context));
    totals = live_totals(&live);
    assert_int_equal(totals.timed_calls, tally.timed);
    assert_in_range(totals.trials, 1, tally.trials + totals.route_changes);
    assert_true(totals.route_changes > 0);
    assert_at_most(fabs((double)totals.calls / (2 * LIVE_CALLS) - 1), 0.1);
    assert_at_most(fabs(totals.time_ns / tally.spent_ns - 1), 0.1);
    assert_at_most(fabs(totals.rules_time_ns / (by_rules * tally.best_ns) - 1), 0.25);
    assert_at_most(totals.trial_loss_ns / totals.time_ns, 0.03);
    live_close(&live);
}

static double short_cost_ns(unsigned variant, const uint64_t *sizes)
{
    return live_cost_ns(variant, sizes) / 10000;
}

static void few_short_calls_are_timed(void **state)
{
    (void)state;
    enum { CALLS = 100000 };
    struct live live = {.cost_ns = short_cost_ns, .recurring = true};
    live_open(&live, &live_misjudged);
    struct live_tally tally = live_run(&live, CALLS);
    assert_in_range(tally.timed, 1, CALLS / 50);
    assert_true(tally.trials <= tally.timed);
    assert_at_most(fabs((double)live_totals(&live).calls / CALLS - 1), 0.5);
    live_close(&live);
}

static void a_calibration_is_the_starting_point(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_calibrate(&live, live.min_size, live.max_size);
    struct live_tally first = live_run(&live, 200);
    assert_at_most(first.spent_ns / first.best_ns, 1.03);
    struct live_tally later = live_run(&live, LIVE_CALLS);
    assert_at_most(later.spent_ns / later.best_ns, 1.03);
    live_close(&live);
}

static void the_routes_follow_a_variant_that_slows_and_recovers(void **state)
{
    (void)state;
    for (int how = 0; how < 4; how++) {
        struct live live = {.recurring = how % 2, .max_size = LARGE_SIZE};
        live_open(&live, &live_misjudged);
        if (how / 2)
            live_calibrate(&live, live.min_size, live.max_size);
        live_run(&live, LIVE_CALLS);
        assert_learnt(&live);

        live.slowdown[WIDE] = 10;
        live_run(&live, LIVE_CALLS);
        assert_int_equal(live_explain(&live, 8192)->variant, PLAIN);
        assert_at_most(live_regret(&live), 1.1);

        live.slowdown[WIDE] = 1;
        live_run(&live, 3 * LIVE_CALLS);
        assert_int_equal(hwpick_pick(live.op, 16384), WIDE);
        assert_at_most(live_regret(&live), 1.1);
        live_close(&live);
    }
}

static void the_routes_stay_right_when_all_slow_down_alike(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    live.slowdown[PLAIN] = live.slowdown[WIDE] = 5;
    struct live_tally tally = live_run(&live, LIVE_CALLS);
    assert_at_most(tally.spent_ns / tally.best_ns, 1.1);
    assert_learnt(&live);
    live_close(&live);
}

static void a_lone_stall_changes_no_route(void **state)
{
    (void)state;
    for (int recurring = 0; recurring < 2; recurring++) {
        /* WIDE is the best for all of these, so any other pick is the stall's doing. */
        struct live live = {.recurring = recurring, .min_size = 8192, .max_size = LARGE_SIZE};
        live_open(&live, &live_misjudged);
        live_run(&live, LIVE_CALLS);
        for (int power = 1; power <= 5; power++) {
            live.slowdown[WIDE] = pow(10, power);
            struct live_tally one = {0};
            for (int i = 0; !one.timed || !one.calls[WIDE]; i++) {
                assert_true(i < 100);
                one = live_run(&live, 1);
            }
            live.slowdown[WIDE] = 1;
            struct live_tally after = live_run(&live, 400);
            assert_true(after.picked_ns == after.best_ns);
            assert_at_most(after.spent_ns / after.best_ns, 1.1);
        }
        live_close(&live);
    }
}

static void on_request_only_hwpick_learn_moves_the_routes(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    assert_ok(hwpick_set_learning(live.context, HWPICK_LEARN_ON_REQUEST));
    uint64_t by_rules = live_picks(&live);
    assert_true(live_run(&live, 2 * LIVE_CALLS).timed > 0);
    assert_int_equal(live_run(&live, 100).timed, 0);
    assert_int_equal(live_picks(&live), by_rules);

    for (unsigned i = 0; i < LIVE_CALLS / 20; i++) {
        assert_ok(hwpick_learn(live.context));
        uint64_t picks = hwpick_pick(live.op, LARGE_SIZE);
        live_run(&live, 20);
        assert_int_equal(hwpick_pick(live.op, LARGE_SIZE), picks);
    }
    assert_learnt(&live);
    live_close(&live);
}

static void calls_that_the_best_cannot_serve_get_the_next_best(void **state)
{
    (void)state;
    const struct hwpick_variant variants[] = {
        live_misjudged.variants[PLAIN],
        live_misjudged.variants[WIDE],
        {.name = "even", .when = "false", .valid = "n % 2 == 0"},
        {.name = "short", .when = "n < 100"},
        {.name = "slow", .when = "false", .valid = "n >= 1"}};
    for (uint64_t seed = 0; seed < 24 / THINNING; seed++) {
        struct live live = {.seed = seed, .slowdown[4] = 10};
        live_open(&live, HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(variants)));
        bool on_request = seed % 4 != 0;
        if (on_request)
            assert_ok(hwpick_set_learning(live.context, HWPICK_LEARN_ON_REQUEST));
        for (int turn = 0; hwpick_pick(live.op, LARGE_SIZE + 1) != WIDE; turn++) {
            assert_true(turn < 200);
            live_run(&live, 300);
            if (on_request)
                assert_ok(hwpick_learn(live.context));
        }
        live_close(&live);
    }
}

static void assert_frozen(struct live *live)
{
    uint64_t picks = live_picks(live);
    struct live_tally tally = live_run(live, LIVE_CALLS / 2);
    assert_ok(hwpick_learn(live->context));
    assert_int_equal(tally.timed + tally.trials, 0);
    assert_int_equal(live_picks(live), picks);
}

static void a_call_freezes_what_was_learnt_and_thaws_it(void **state)
{
    (void)state;
    struct live live = {.max_size = LARGE_SIZE};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    assert_ok(hwpick_set_learning(live.context, HWPICK_LEARN_FROZEN));
    assert_learnt(&live);
    live.slowdown[WIDE] = 10;
    assert_frozen(&live);

    hwpick_op *first = live.op;
    assert_ok(hwpick_op_create(live.context, &live.op,
                               HWPICK_OP(.name = "later", .dims = "n", HWPICK_VARIANTS(unruled))));
    assert_frozen(&live);

    live.op = first;
    assert_ok(hwpick_set_learning(live.context, HWPICK_LEARN_IN_END));
    live_run(&live, LIVE_CALLS);
    assert_int_equal(hwpick_pick(live.op, 8192), PLAIN);
    live_close(&live);
}

static void calls_that_end_after_a_freeze_move_no_route(void **state)
{
    (void)state;
    enum { IN_FLIGHT = 200 };
    struct live live = {.min_size = LARGE_SIZE, .max_size = LARGE_SIZE};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    struct hwpick_call calls[IN_FLIGHT];
    for (size_t i = 0; i < IN_FLIGHT; i++)
        hwpick_begin(live.op, &live.min_size, 1, NULL, &calls[i]);
    assert_ok(hwpick_set_learning(live.context, HWPICK_LEARN_FROZEN));
    for (size_t i = 0; i < IN_FLIGHT; i++)
        hwpick_end_with_time(&calls[i], 1e9);
    assert_ok(hwpick_learn(live.context));
    assert_int_equal(hwpick_pick(live.op, LARGE_SIZE), WIDE);
    live_close(&live);
}

static void the_variable_freezes_whatever_the_program_says(void **state)
{
    (void)state;
    struct live live = {0};
    setenv("HWPICK_LEARN", "off", 1);
    live_open(&live, &live_misjudged);
    assert_frozen(&live);
    assert_ok(hwpick_set_learning(live.context, HWPICK_LEARN_IN_END));
    assert_frozen(&live);
    live_close(&live);

    assert_ok(live_try_open(&live, (struct hwpick_params){.flags = HWPICK_OPEN_NO_ENVIRONMENT},
                            &live_misjudged));
    assert_true(live_run(&live, 100).timed > 0);
    live_close(&live);

    setenv("HWPICK_LEARN", "of", 1);
    live_open(&live, &live_misjudged);
    assert_contains(live.log.text, "HWPICK_LEARN");
    live_close(&live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_program_gets_faster_as_it_runs),
        scratch_test(rules_that_are_right_lose_little),
        scratch_test(a_hint_gives_way_with_no_dimensions),
        scratch_test(categories_and_reals_are_learnt),
        scratch_test(a_clear_winner_is_found_in_any_number_of_dimensions),
        scratch_test(picks_explanations_and_routes_agree_on_what_was_learnt),
        scratch_test(the_totals_tell_the_time_saved),
        scratch_test(few_short_calls_are_timed),
        scratch_test(a_calibration_is_the_starting_point),
        scratch_test(the_routes_follow_a_variant_that_slows_and_recovers),
        scratch_test(the_routes_stay_right_when_all_slow_down_alike),
        scratch_test(a_lone_stall_changes_no_route),
        scratch_test(on_request_only_hwpick_learn_moves_the_routes),
        scratch_test(calls_that_the_best_cannot_serve_get_the_next_best),
        scratch_test(a_call_freezes_what_was_learnt_and_thaws_it),
        scratch_test(calls_that_end_after_a_freeze_move_no_route),
        scratch_test(the_variable_freezes_whatever_the_program_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
