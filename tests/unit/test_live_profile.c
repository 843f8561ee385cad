/* What a profile keeps of live calls: for the next run, for shipping and for a merge. */
#include "support/live.h"
#include "support/profiles.h"

static void learn_and_save(struct live live, const char *path)
{
    assert_ok(live_try_open(&live, (struct hwpick_params){.profile_path = path}, &live_misjudged));
    live_run(&live, LIVE_CALLS);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
}

static void the_next_run_starts_where_this_one_ended(void **state)
{
    (void)state;
    for (int recurring = 0; recurring < 2; recurring++) {
        remove("live.profile");
        struct live live = {.recurring = recurring};
        learn_and_save(live, "live.profile");
        live_open(&live, &live_misjudged);
        assert_learnt(&live);
        assert_int_equal(live_explain(&live, LARGE_SIZE)->source, HWPICK_SOURCE_MEASURED);
        assert_true(live.explanation->live_calls > 0);
        struct live_tally first = live_run(&live, 500);
        assert_at_most(first.spent_ns / first.best_ns, 1.05);
        assert_int_equal(live.log.warnings, 0);
        live_close(&live);
    }
}

static void nothing_is_written_unless_asked(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    assert_learnt(&live);
    live_close(&live);
    live_open(&live, &live_misjudged);
    assert_status(hwpick_profile_load(live.context, NULL), HWPICK_ERR_NOT_FOUND);
    live_close(&live);
}

static void an_operation_that_was_destroyed_is_still_saved(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    hwpick_op_destroy(live.op);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
    live_open(&live, &live_misjudged);
    assert_learnt(&live);
    live_close(&live);
}

static void a_shipped_profile_is_a_start_that_live_calls_correct(void **state)
{
    (void)state;
    struct live live = {.max_size = LARGE_SIZE};
    learn_and_save(live, "learnt.profile");
    live_open(&live, &live_misjudged);
    live_calibrate(&live, live.min_size, live.max_size);
    assert_ok(hwpick_profile_save(live.context, "calibrated.profile"));
    live_close(&live);

    static const char *const paths[] = {"learnt.profile", "calibrated.profile"};
    for (size_t i = 0; i < 2; i++) {
        live = (struct live){.max_size = LARGE_SIZE};
        assert_ok(live_try_open(&live, (struct hwpick_params){.profile_text = read_file(paths[i])},
                                &live_misjudged));
        assert_learnt(&live);
        live.slowdown[WIDE] = 10;
        live_run(&live, LIVE_CALLS);
        assert_int_equal(hwpick_pick(live.op, 8192), PLAIN);
        assert_at_most(live_regret(&live), 1.1);
        live_close(&live);
    }
}

static void a_correction_of_a_calibration_is_saved_with_it(void **state)
{
    (void)state;
    struct live live = {.max_size = LARGE_SIZE};
    live_open(&live, &live_misjudged);
    live_calibrate(&live, live.min_size, live.max_size);
    live.slowdown[WIDE] = 10;
    live_run(&live, LIVE_CALLS);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
    live_open(&live, &live_misjudged);
    assert_int_equal(live_explain(&live, 8192)->variant, PLAIN);
    assert_true(live.explanation->candidates[WIDE]->checked);
    live_close(&live);
}

static void a_later_calibration_outranks_what_was_learnt(void **state)
{
    (void)state;
    struct live live = {.max_size = LARGE_SIZE};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    assert_learnt(&live);
    live.slowdown[WIDE] = 10;
    live_calibrate(&live, live.min_size, live.max_size);
    assert_int_equal(live_explain(&live, 8192)->variant, PLAIN);
    live_close(&live);
}

static void a_merge_joins_what_two_runs_learnt(void **state)
{
    (void)state;
    /* The rules are wrong for both: WIDE wins the middling calls, and here loses the huge. */
    struct live huge = {.min_size = 1 << 20, .max_size = 1 << 22, .slowdown[WIDE] = 40};
    learn_and_save(huge, "huge.profile");
    learn_and_save((struct live){.max_size = LARGE_SIZE}, "small.profile");
    const char *const inputs[] = {"huge.profile", "small.profile", "huge.profile"};
    assert_ok(hwpick_profile_merge("live.profile", inputs, 2));
    assert_ok(hwpick_profile_merge("other.profile", inputs + 1, 2));
    assert_string_equal(read_file("live.profile"), read_file("other.profile"));

    struct live live = {.max_size = LARGE_SIZE};
    live_open(&live, &live_misjudged);
    assert_int_equal(live_explain(&live, 16384)->variant, WIDE);
    assert_true(live.explanation->live_calls > 0);
    assert_true(live_explain(&live, 1 << 21)->live_calls > 0);
    for (uint64_t size = huge.min_size; size < huge.max_size; size += size / 16)
        assert_int_equal(hwpick_pick(live.op, size), PLAIN);
    live_close(&live);
}

static void saving_again_counts_no_call_twice(void **state)
{
    (void)state;
    struct live live = {.min_size = LARGE_SIZE, .max_size = LARGE_SIZE};
    live_open(&live, &live_misjudged);
    struct live_tally tally = live_run(&live, LIVE_CALLS / 4);
    for (int run = 0; run < 3; run++) {
        assert_ok(hwpick_profile_save(live.context, NULL));
        assert_ok(hwpick_profile_load(live.context, NULL));
        assert_ok(hwpick_profile_save(live.context, NULL));
        live_close(&live);
        live_open(&live, &live_misjudged);
        assert_in_range(live_explain(&live, LARGE_SIZE)->live_calls, 1, tally.timed);
    }
    live_close(&live);
}

static void the_summary_stays_bounded_over_many_runs(void **state)
{
    (void)state;
    /* Each has sizes that no run has had before: 24,000 in all. */
    for (uint64_t run = 0; run < 6; run++)
        learn_and_save((struct live){.seed = run, .min_size = 1 << 16, .max_size = 1 << 24},
                       "live.profile");
    assert_contains(read_file("live.profile"), "wide");
    assert_at_most(strlen(read_file("live.profile")), 150e3);
}

static void draw_second_size(struct live *live, uint64_t *sizes)
{
    sizes[1] = 1 + (live->seed >> 20) % 4096;
}

/* A thousand calls take about 13 ms. */
static struct live_tally start_short_run(struct live *live, uint64_t seed, unsigned calls)
{
    *live = (struct live){.seed = seed,
                          .max_size = LARGE_SIZE,
                          .slowdown = {0.03, 0.03},
                          .draw_rest = draw_second_size};
    struct hwpick_op_params params = live_misjudged;
    params.dims = "n,m";
    live_open(live, &params);
    return live_run(live, calls);
}

/* Gives how many points the profile then has. */
static size_t end_short_run(struct live *live)
{
    assert_ok(hwpick_profile_save(live->context, NULL));
    live_close(live);
    return count_of(read_file("live.profile"), " at ");
}

enum { SHORT_CALLS = 1000 };

static void short_runs_store_and_time_only_what_they_pay_for(void **state)
{
    (void)state;
    struct live live;
    struct live_tally first = start_short_run(&live, 0, SHORT_CALLS);
    end_short_run(&live);
    double timed = 0, spent_ns = 0, best_ns = 0;
    for (uint64_t run = 1; run <= 60; run++) {
        struct live_tally tally = start_short_run(&live, run, SHORT_CALLS);
        timed += tally.timed;
        spent_ns += tally.spent_ns;
        best_ns += tally.best_ns;
        assert_in_range(end_short_run(&live), 1, 320);
    }
    assert_at_most(timed / 60, first.timed / 2.0);
    assert_at_most(spent_ns / best_ns, 1.05);
}

static void short_runs_that_overlap_do_not_pile_up_points(void **state)
{
    (void)state;
    for (uint64_t run = 0; run < 80; run += 2) {
        struct live one, other;
        start_short_run(&one, run, SHORT_CALLS);
        start_short_run(&other, run + 1, SHORT_CALLS);
        end_short_run(&one);
        assert_in_range(end_short_run(&other), 1, 640);
    }
}

/* Of calls that take about 0.4 ms. Gives how many points the profile then has. */
static size_t run_dear_calls(uint64_t seed, unsigned calls)
{
    struct live live;
    start_short_run(&live, seed, 0);
    live.slowdown[PLAIN] = live.slowdown[WIDE] = 1;
    live_run(&live, calls);
    return end_short_run(&live);
}

static void short_runs_wear_a_long_run_s_summary_down_slowly(void **state)
{
    (void)state;
    size_t points = run_dear_calls(0, 100000);
    assert_in_range(points, 420, 2048);
    assert_in_range(run_dear_calls(1, 1), points - 20, points);
    for (uint64_t run = 2; run < 20; run++)
        points = run_dear_calls(run, 30);
    assert_in_range(points, 1, 340);
}

static void times_that_a_change_has_put_in_doubt_are_not_stored(void **state)
{
    (void)state;
    struct live live = {.recurring = true};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    live.min_size = LARGE_SIZE;
    live.slowdown[WIDE] = 30;
    live_run(&live, LIVE_CALLS);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
    assert_int_equal(count_of(read_file("live.profile"), " 2000 "), 0);
    live_open(&live, &live_misjudged);
    assert_int_equal(hwpick_pick(live.op, LARGE_SIZE), PLAIN);
    live_close(&live);
}

static void a_new_version_forgets_what_was_learnt(void **state)
{
    (void)state;
    struct live live = {0};
    learn_and_save(live, "live.profile");
    struct hwpick_op_params params = live_misjudged;
    params.version = 2;
    live_open(&live, &params);
    assert_int_equal(live_explain(&live, LARGE_SIZE)->variant, PLAIN);
    assert_int_equal(live.explanation->live_calls, 0);
    live_close(&live);

    struct hwpick_variant variants[] = {params.variants[PLAIN], params.variants[WIDE]};
    variants[WIDE].version = 2;
    live_open(&live, HWPICK_OP(.name = params.name, .dims = "n", HWPICK_VARIANTS(variants)));
    assert_int_equal(live_explain(&live, LARGE_SIZE)->variant, PLAIN);
    live_close(&live);
}

/* Live calls check nothing, so their timings cannot vouch for a variant. */
static void saved_live_timings_do_not_overrule_a_guard(void **state)
{
    (void)state;
    struct live live = {.max_size = 2 * LARGE_SIZE};
    learn_and_save(live, "learnt.profile");
    assert_ok(hwpick_profile_merge("live.profile", (const char *[]){"learnt.profile"}, 1));
    static const struct hwpick_variant guarded[] = {{.name = "plain"},
                                                    {.name = "wide", .when = "n >= 128Ki"}};
    live_open(&live, HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(guarded)));
    assert_int_equal(live_run(&live, LIVE_CALLS).calls[WIDE], 0);
    live_close(&live);
}

static void frozen_ranks_that_load_one_profile_choose_alike(void **state)
{
    (void)state;
    learn_and_save((struct live){0}, "live.profile");
    struct live by_call = {.seed = 1, .slowdown[WIDE] = 10}, by_variable = {.seed = 2};
    live_open(&by_call, &live_misjudged);
    assert_ok(hwpick_set_learning(by_call.context, HWPICK_LEARN_FROZEN));
    setenv("HWPICK_LEARN", "off", 1);
    live_open(&by_variable, &live_misjudged);
    assert_learnt(&by_variable);
    for (unsigned i = 0; i < LIVE_CALLS; i++) {
        uint64_t sizes[LIVE_DIMS];
        struct hwpick_call one, other;
        live_draw(&by_call, sizes);
        unsigned variant = hwpick_begin(by_call.op, sizes, 1, NULL, &one);
        assert_int_equal(hwpick_begin(by_variable.op, sizes, 1, NULL, &other), variant);
        hwpick_end_with_time(&one, live_time_ns(&by_call, variant, sizes));
        hwpick_end_with_time(&other, live_time_ns(&by_variable, variant, sizes));
    }
    live_close(&by_call);
    live_close(&by_variable);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_next_run_starts_where_this_one_ended),
        scratch_test(nothing_is_written_unless_asked),
        scratch_test(an_operation_that_was_destroyed_is_still_saved),
        scratch_test(a_shipped_profile_is_a_start_that_live_calls_correct),
        scratch_test(a_correction_of_a_calibration_is_saved_with_it),
        scratch_test(a_later_calibration_outranks_what_was_learnt),
        scratch_test(a_merge_joins_what_two_runs_learnt),
        scratch_test(saving_again_counts_no_call_twice),
        scratch_test(the_summary_stays_bounded_over_many_runs),
        scratch_test(short_runs_store_and_time_only_what_they_pay_for),
        scratch_test(short_runs_that_overlap_do_not_pile_up_points),
        scratch_test(short_runs_wear_a_long_run_s_summary_down_slowly),
        scratch_test(times_that_a_change_has_put_in_doubt_are_not_stored),
        scratch_test(a_new_version_forgets_what_was_learnt),
        scratch_test(saved_live_timings_do_not_overrule_a_guard),
        scratch_test(frozen_ranks_that_load_one_profile_choose_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
