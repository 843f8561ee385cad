/* Calls that are abandoned, nested or misused, and times that cannot be true. */
#include "support/heap.h"
#include "support/live.h"

#include "stats/random.h"

#include <float.h>
#include <math.h>

static uint64_t timings(struct live *live)
{
    assert_ok(hwpick_learn(live->context));
    return live_totals(live).timed_calls;
}

static unsigned begin_timed(struct live *live, uint64_t size, struct hwpick_call *call)
{
    for (int i = 0; i < 1000; i++) {
        unsigned variant = hwpick_begin(live->op, &size, 1, NULL, call);
        if (hwpick_call_is_timed(call))
            return variant;
    }
    fail_msg("none of 1,000 calls was timed");
    return 0;
}

static void abandon_all(struct live *live, const uint64_t *sizes, unsigned variant,
                        struct hwpick_call *call)
{
    (void)live;
    (void)sizes;
    (void)variant;
    hwpick_abandon(call);
    assert_false(hwpick_call_is_timed(call));
}

static void drop_all(struct live *live, const uint64_t *sizes, unsigned variant,
                     struct hwpick_call *call)
{
    (void)live;
    (void)sizes;
    (void)variant;
    memset(call, 0, sizeof *call);
}

static void calls_that_never_end_teach_nothing_and_block_nothing(void **state)
{
    (void)state;
    for (int dropped = 0; dropped < 2; dropped++) {
        struct live live = {.watch = dropped ? drop_all : abandon_all};
        live_open(&live, &live_misjudged);
        uint64_t by_rules = live_picks(&live);
        assert_at_most(live_run(&live, LIVE_CALLS).trials, LIVE_CALLS / 50.0);
        assert_int_equal(timings(&live), 0);
        assert_int_equal(live_picks(&live), by_rules);
        live.watch = NULL;
        live_run(&live, 2 * LIVE_CALLS);
        assert_learnt(&live);
        live_close(&live);
    }
}

static bool drops;

static void lose_wide(struct live *live, const uint64_t *sizes, unsigned variant,
                      struct hwpick_call *call)
{
    if (variant == WIDE)
        (drops ? drop_all : abandon_all)(live, sizes, variant, call);
}

static void a_variant_whose_calls_never_end_is_seldom_tried(void **state)
{
    (void)state;
    for (int dropped = 0; dropped < 2; dropped++) {
        struct live live = {.watch = lose_wide, .max_size = LARGE_SIZE};
        drops = dropped;
        live_open(&live, &live_misjudged);
        assert_in_range(live_run(&live, 2 * LIVE_CALLS).calls[WIDE], 1, 2 * LIVE_CALLS / 50);
        assert_int_equal(hwpick_pick(live.op, LARGE_SIZE), PLAIN);
        live_close(&live);
    }
}

static void calls_of_two_operations_nest(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    static const struct hwpick_variant ways[] = {{.name = "quick"}, {.name = "slow"}};
    hwpick_op *outer;
    assert_ok(
        hwpick_op_create(live.context, &outer, HWPICK_OP(.name = "outer", HWPICK_VARIANTS(ways))));
    for (unsigned i = 0; i < LIVE_CALLS; i++) {
        struct hwpick_call call;
        unsigned variant = hwpick_begin(outer, NULL, 0, NULL, &call);
        live_run(&live, 1);
        live.now_ns += variant ? 40 * HWPICK_MS : 10 * HWPICK_MS;
        hwpick_end(&call);
    }
    assert_int_equal(hwpick_pick(outer, 0), 0);
    assert_learnt(&live);
    live_close(&live);
}

/* As a merge sort: PLAIN is quadratic, and WIDE halves the call. They cross between 64 and 128. */
static void sort(struct live *live, uint64_t size)
{
    struct hwpick_call call;
    if (hwpick_begin(live->op, &size, 1, NULL, &call) == PLAIN) {
        live->now_ns += 100 * size * size;
    } else {
        sort(live, size / 2);
        sort(live, size / 2);
        live->now_ns += 4500 * size;
    }
    hwpick_end(&call);
}

static void a_call_may_recurse(void **state)
{
    (void)state;
    static const struct hwpick_variant ways[] = {
        {.name = "insert"}, {.name = "halve", .when = "n > 512", .valid = "n >= 2"}};
    struct live live = {0};
    live_open(&live, HWPICK_OP(.name = "sort", .dims = "n", HWPICK_VARIANTS(ways)));
    for (int i = 0; i < 400; i++)
        sort(&live, 2048);
    assert_int_equal(hwpick_pick(live.op, 2048), WIDE);
    assert_int_equal(hwpick_pick(live.op, 512), WIDE);
    assert_int_equal(hwpick_pick(live.op, 256), WIDE);
    live_close(&live);
}

static void deep_nesting_blocks_nothing(void **state)
{
    (void)state;
    enum { DEPTH = 5000 };
    static struct hwpick_call calls[DEPTH];
    struct live live = {0};
    live_open(&live, &live_misjudged);
    for (size_t i = 0; i < DEPTH; i++)
        assert_true(hwpick_begin(live.op, (const uint64_t[]){1 << 20}, 1, NULL, &calls[i]) <= WIDE);
    live.now_ns += 10 * HWPICK_MS;
    for (size_t i = DEPTH; i--;)
        hwpick_end(&calls[i]);
    live_run(&live, 2 * LIVE_CALLS);
    assert_learnt(&live);
    live_close(&live);
}

static void assert_unharmed(struct live *live, uint64_t timings_before)
{
    assert_int_equal(timings(live), timings_before);
    assert_learnt(live);
    live->watch = NULL;
    struct live_tally tally = live_run(live, LIVE_CALLS);
    assert_true(tally.timed > 0);
    assert_at_most(tally.spent_ns / tally.best_ns, 1.05);
    assert_true(isfinite(live_totals(live).time_ns));
    assert_ok(hwpick_profile_save(live->context, NULL));
    assert_ok(hwpick_profile_load(live->context, NULL));
}

static void end_with_a_bad_time(struct live *live, const uint64_t *sizes, unsigned variant,
                                struct hwpick_call *call)
{
    (void)sizes;
    (void)variant;
    const double times_ns[] = {0,        -0.0,      -1,      -1e9, NAN,    -NAN,
                               INFINITY, -INFINITY, DBL_MAX, 2e19, 8.64e13};
    hwpick_end_with_time(call, times_ns[hwpick__random(&live->seed) % 11]);
    assert_false(hwpick_call_is_timed(call));
}

static void times_that_cannot_be_true_are_ignored(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    uint64_t before = timings(&live);
    live.watch = end_with_a_bad_time;
    assert_true(live_run(&live, 1000).timed > 10);
    assert_unharmed(&live, before);
    live_close(&live);
}

static void a_clock_that_steps_back_stands_still_or_leaps_is_ignored(void **state)
{
    (void)state;
    const uint64_t year_ns = HWPICK_MS * 1000 * 86400 * 365;
    const uint64_t steps_ns[] = {UINT64_MAX, 0 - 500 * HWPICK_MS, 0, year_ns, 0 - year_ns};
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    uint64_t before = timings(&live);
    for (unsigned i = 0; i < 500; i++) {
        struct hwpick_call call;
        begin_timed(&live, i % 2 ? LARGE_SIZE : SMALL_SIZE, &call);
        live.now_ns += steps_ns[i % 5];
        hwpick_end(&call);
    }
    assert_unharmed(&live, before);
    live_close(&live);
}

static void the_least_and_the_greatest_times_harm_nothing(void **state)
{
    (void)state;
    const double times_ns[] = {DBL_MIN, 1e-9, 8.6e13};
    for (size_t i = 0; i < 3; i++) {
        struct live live = {0};
        struct hwpick_call call;
        live_open(&live, &live_misjudged);
        begin_timed(&live, LARGE_SIZE, &call);
        hwpick_end_with_time(&call, times_ns[i]);
        live_run(&live, 2 * LIVE_CALLS);
        assert_unharmed(&live, timings(&live));
        live_close(&live);
    }
}

static void end_in_every_way(struct hwpick_call call)
{
    struct hwpick_call copies[] = {call, call, call, call};
    hwpick_end(&copies[0]);
    (hwpick_end)(&copies[1]);
    hwpick_end_with_time(&copies[2], 1e9);
    hwpick_abandon(&copies[3]);
}

static void an_end_with_no_begin_is_ignored(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    uint64_t before = timings(&live);
    for (int i = 0; i < 1000; i++) {
        struct hwpick_call call;
        for (size_t at = 0; at < sizeof call; at++)
            ((uint8_t *)&call)[at] = (uint8_t)(i < 256 ? (uint64_t)i : hwpick__random(&live.seed));
        end_in_every_way(call);
    }
    assert_unharmed(&live, before);
    live_close(&live);
}

static void a_call_counts_once_however_often_it_ends(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    live_run(&live, LIVE_CALLS);
    uint64_t before = timings(&live);
    struct hwpick_call call;
    unsigned variant = begin_timed(&live, LARGE_SIZE, &call);
    struct hwpick_call copy = call;
    live.now_ns += (uint64_t)live_cost_ns(variant, (const uint64_t[]){LARGE_SIZE});
    hwpick_end(&call);
    assert_false(hwpick_call_is_timed(&call));
    end_in_every_way(call);
    end_in_every_way(copy);
    assert_int_equal(timings(&live), before + 1);

    /* Nor does the copy end a later call that has taken its place. */
    for (unsigned i = 1; i <= 1000; i++) {
        variant = begin_timed(&live, LARGE_SIZE, &call);
        end_in_every_way(copy);
        hwpick_end_with_time(&call, live_cost_ns(variant, (const uint64_t[]){LARGE_SIZE}));
        assert_int_equal(timings(&live), before + 1 + i);
    }
    assert_learnt(&live);
    live_close(&live);
}

static void a_call_that_has_ended_may_outlive_its_operation(void **state)
{
    (void)state;
    struct live live = {0};
    struct hwpick_call ended, abandoned, dropped;
    live_open(&live, &live_misjudged);
    begin_timed(&live, LARGE_SIZE, &dropped);
    begin_timed(&live, LARGE_SIZE, &abandoned);
    begin_timed(&live, LARGE_SIZE, &ended);
    hwpick_end_with_time(&ended, 1e6);
    hwpick_abandon(&abandoned);
    live_close(&live);
    assert_false(hwpick_call_is_timed(&ended) || hwpick_call_is_timed(&abandoned));
    end_in_every_way(ended);
    end_in_every_way(abandoned);
}

static void null_arguments_are_plain_picks_or_errors(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    const uint64_t size = 1 << 20;
    for (int i = 0; i < 100; i++) {
        struct hwpick_call call;
        memset(&call, 0xff, sizeof call);
        assert_int_equal(i % 2 ? hwpick_begin(NULL, &size, 1, NULL, &call)
                               : (hwpick_begin)(NULL, &size, 1, NULL, &call),
                         0);
        assert_false(hwpick_call_is_timed(&call));
        assert_int_equal(hwpick_begin(live.op, &size, 1, NULL, NULL), WIDE);
        assert_int_equal((hwpick_begin)(live.op, &size, 1, NULL, NULL), WIDE);
        /* Sizes that are left out count as 0, for which WIDE is not valid. */
        assert_int_equal(hwpick_begin(live.op, NULL, (size_t)i % 3, NULL, &call), PLAIN);
        hwpick_end_with_time(&call, 1e6);
    }
    hwpick_end(NULL);
    (hwpick_end)(NULL);
    hwpick_end_with_time(NULL, 1);
    hwpick_abandon(NULL);
    assert_false(hwpick_call_is_timed(NULL));

    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    assert_status(hwpick_op_live_totals(NULL, &totals), HWPICK_ERR_INVALID);
    assert_status(hwpick_op_live_totals(live.op, NULL), HWPICK_ERR_INVALID);
    totals.struct_size = 0;
    assert_status(hwpick_op_live_totals(live.op, &totals), HWPICK_ERR_INVALID);
    assert_status(hwpick_op_set_trial_share(NULL, 0.1), HWPICK_ERR_INVALID);
    assert_status(hwpick_learn(NULL), HWPICK_ERR_INVALID);
    assert_status(hwpick_set_learning(NULL, HWPICK_LEARN_FROZEN), HWPICK_ERR_INVALID);
    assert_status(hwpick_set_learning(live.context, (hwpick_learning)3), HWPICK_ERR_INVALID);
    live_close(&live);
}

static void the_exported_functions_learn_as_the_inline_ones_do(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    for (unsigned i = 0; i < LIVE_CALLS; i++) {
        uint64_t sizes[LIVE_DIMS];
        struct hwpick_call call;
        live_draw(&live, sizes);
        sizes[1] = i; /* Extra sizes are ignored. */
        unsigned variant = (hwpick_begin)(live.op, sizes, LIVE_DIMS, NULL, &call);
        live.now_ns += (uint64_t)live_time_ns(&live, variant, sizes);
        (hwpick_end)(&call);
    }
    assert_learnt(&live);
    live_close(&live);
}

static void draw_extremes(struct live *live, uint64_t *sizes)
{
    const uint64_t values[] = {0,
                               1,
                               2,
                               255,
                               256,
                               hwpick_real(-1),
                               hwpick_real(0),
                               hwpick_real(DBL_MAX),
                               hwpick_real(INFINITY),
                               UINT64_MAX};
    for (size_t d = 0; d < LIVE_DIMS; d++)
        sizes[d] = values[hwpick__random(&live->seed) % 10];
    if (hwpick__random(&live->seed) % 4 == 0)
        memcpy(sizes, (const uint64_t[]){256, 1, hwpick_real(0)}, LIVE_DIMS * sizeof *sizes);
}

static double flat_cost_ns(unsigned variant, const uint64_t *sizes)
{
    (void)sizes;
    return variant == PLAIN ? 1e6 : 3e6;
}

static void values_that_no_dimension_can_have_spoil_no_profile(void **state)
{
    (void)state;
    static const struct hwpick_variant ways[] = {{.name = "plain"}, {.name = "wide"}};
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "sum", .dims = "n, type:{f16,f32}, density:real", HWPICK_VARIANTS(ways));
    const uint64_t sound[] = {256, 1, hwpick_real(0)};
    struct live live = {.cost_ns = flat_cost_ns, .draw_rest = draw_extremes};
    live_open(&live, params);
    live_run(&live, 2 * LIVE_CALLS);
    assert_int_equal(hwpick_pick_n(live.op, sound, 3), PLAIN);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
    live_open(&live, params);
    assert_ok(hwpick_profile_load(live.context, NULL));
    assert_int_equal(hwpick_pick_n(live.op, sound, 3), PLAIN);
    live_close(&live);
}

/* Begin and end have no status, so a failure there may only put learning off. */
static void each_allocation_of_a_live_call_may_fail(void **state)
{
    (void)state;
    unsigned nth = 1;
    for (bool tripped = true; tripped; nth += nth < 30 ? THINNING : nth / 4 * THINNING) {
        struct live live = {.recurring = true, .min_size = 8192, .max_size = LARGE_SIZE};
        live_open(&live, &live_misjudged);
        heap_fail_at(nth);
        live_run(&live, 600);
        tripped = heap_tripped();
        heap_fail_at(0);
        live_run(&live, 1000);
        if (hwpick_pick(live.op, LARGE_SIZE) != WIDE)
            fail_msg("nothing was learnt after allocation %u failed", nth);
        live_close(&live);
    }
    assert_true(nth > 2 * THINNING);
}

static void a_failed_allocation_never_sends_calls_to_the_fallback(void **state)
{
    (void)state;
    for (unsigned nth = 1, tripped = true; tripped; nth += THINNING) {
        struct live live = {.min_size = LARGE_SIZE, .max_size = LARGE_SIZE};
        live_open(&live, &live_misjudged);
        heap_fail_at(nth);
        for (int i = 0; i < 400; i++) {
            live_run(&live, 1);
            assert_int_equal(hwpick_pick(live.op, 1 << 20), WIDE);
        }
        tripped = heap_tripped();
        heap_fail_at(0);
        live_close(&live);
    }
}

static hwpick_status start_and_explain(void *user)
{
    struct live live = {0};
    const struct hwpick_routes *routes = NULL;
    hwpick_status status =
        live_try_open(&live, (struct hwpick_params){.profile_text = user}, &live_misjudged);
    if (status == HWPICK_OK)
        status = hwpick_explain(live.op, &live.explanation, (const uint64_t[]){LARGE_SIZE}, 1);
    if (status == HWPICK_OK)
        status = hwpick_routes_create(live.op, &routes);
    hwpick_routes_destroy(routes);
    live_close(&live);
    return status;
}

/* A save may do without an allocation, but then its file must be as good. */
static void each_allocation_of_a_save_or_a_start_may_fail(void **state)
{
    (void)state;
    struct live live;
    for (unsigned nth = 1, tripped = true; tripped; nth += THINNING) {
        remove("live.profile");
        live = (struct live){.recurring = true, .min_size = 8192, .max_size = LARGE_SIZE};
        live_open(&live, &live_misjudged);
        live_run(&live, 600);
        heap_fail_at(nth);
        hwpick_status status = hwpick_profile_save(live.context, NULL);
        tripped = heap_tripped();
        heap_fail_at(0);
        if (status != HWPICK_OK) {
            assert_fails(status, HWPICK_ERR_NO_MEMORY, "out of memory");
            assert_ok(hwpick_profile_save(live.context, NULL));
        }
        live_close(&live);
        live_open(&live, &live_misjudged);
        if (hwpick_pick(live.op, LARGE_SIZE) != WIDE)
            fail_msg("what was learnt is lost after allocation %u failed", nth);
        live_close(&live);
    }
    heap_fail_thinly(start_and_explain, (void *)read_file("live.profile"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(calls_that_never_end_teach_nothing_and_block_nothing),
        scratch_test(a_variant_whose_calls_never_end_is_seldom_tried),
        scratch_test(calls_of_two_operations_nest),
        scratch_test(a_call_may_recurse),
        scratch_test(deep_nesting_blocks_nothing),
        scratch_test(times_that_cannot_be_true_are_ignored),
        scratch_test(a_clock_that_steps_back_stands_still_or_leaps_is_ignored),
        scratch_test(the_least_and_the_greatest_times_harm_nothing),
        scratch_test(an_end_with_no_begin_is_ignored),
        scratch_test(a_call_counts_once_however_often_it_ends),
        scratch_test(a_call_that_has_ended_may_outlive_its_operation),
        scratch_test(null_arguments_are_plain_picks_or_errors),
        scratch_test(the_exported_functions_learn_as_the_inline_ones_do),
        scratch_test(values_that_no_dimension_can_have_spoil_no_profile),
        scratch_test(each_allocation_of_a_live_call_may_fail),
        scratch_test(a_failed_allocation_never_sends_calls_to_the_fallback),
        scratch_test(each_allocation_of_a_save_or_a_start_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
