/* Costs that a variant's usual time does not show: set-ups, and rare long calls. */
#include "support/live.h"

#include "stats/random.h"

#include <errno.h>
#include <fenv.h>

/* At this size WIDE takes 0.73 ms, and PLAIN, which the rules choose, 3.4 ms. */
#define ONE_SIZE .min_size = LARGE_SIZE, .max_size = LARGE_SIZE
#define SETUP_NS 200e6

enum { SHORT_RUN = 10, FAIR_RUN = 1500 };

static double extra_ns;

static void set_up_wide(struct live *live, const uint64_t *sizes, unsigned variant,
                        struct hwpick_call *call)
{
    (void)sizes, (void)call;
    if (variant != WIDE || extra_ns > 0)
        return;
    extra_ns = SETUP_NS;
    live->now_ns += (uint64_t)SETUP_NS;
}

static double over_the_rules(struct live *live, unsigned calls)
{
    extra_ns = 0;
    double spent_ns = live_run(live, calls).spent_ns;
    return (spent_ns + extra_ns) / (calls * live_cost_ns(PLAIN, (uint64_t[]){LARGE_SIZE}));
}

static double run_with_setup(unsigned calls, uint64_t expected_calls)
{
    struct hwpick_op_params params = live_misjudged;
    params.expected_calls = expected_calls;
    struct live live = {ONE_SIZE, .watch = set_up_wide};
    live_open(&live, &params);
    double ratio = over_the_rules(&live, calls);
    assert_ok(hwpick_profile_save(live.context, NULL));
    live_close(&live);
    return ratio;
}

static void a_setup_is_not_paid_by_runs_that_say_they_are_short(void **state)
{
    (void)state;
    assert_at_most(run_with_setup(10 * FAIR_RUN, 0), 0.7);
    for (int run = 0; run < 3; run++)
        assert_at_most(run_with_setup(SHORT_RUN, SHORT_RUN), 1.001);
    assert_at_most(run_with_setup(FAIR_RUN, FAIR_RUN), 0.3);
}

static void otherwise_a_run_is_taken_to_be_as_long_as_the_last(void **state)
{
    (void)state;
    run_with_setup(10 * FAIR_RUN, 0);
    run_with_setup(SHORT_RUN, 0);
    for (int run = 0; run < 3; run++)
        assert_at_most(run_with_setup(SHORT_RUN, 0), 1.001);
    run_with_setup(FAIR_RUN / 3, 0);
    assert_at_most(run_with_setup(FAIR_RUN / 3, 0), 0.4);
}

static void a_setup_that_no_one_run_can_tell_from_slowness_is_found(void **state)
{
    (void)state;
    for (int run = 0; run < 10; run++)
        assert_at_most(run_with_setup(2000, 0), 1.05);
    assert_at_most(run_with_setup(2000, 0), 0.3);
}

static void make_wide_spike(struct live *live, const uint64_t *sizes, unsigned variant,
                            struct hwpick_call *call)
{
    (void)call;
    if (variant != WIDE || hwpick__random_unit(&live->seed) > 0.01)
        return;
    double spike_ns = 1000 * live_cost_ns(WIDE, sizes);
    extra_ns += spike_ns;
    live->now_ns += (uint64_t)spike_ns;
}

static void a_variant_with_one_very_long_call_in_a_hundred_loses(void **state)
{
    (void)state;
    struct live live = {ONE_SIZE, .watch = make_wide_spike};
    live_open(&live, &live_misjudged);
    live_run(&live, 20000);
    assert_at_most(over_the_rules(&live, 80000), 1.08);
    live_close(&live);
}

static double first_is_faster_ns(unsigned variant, const uint64_t *sizes)
{
    return (variant == PLAIN ? 100 : 200) * (double)sizes[0];
}

static void a_rule_is_challenged_though_cheaper_calls_have_no_choice(void **state)
{
    (void)state;
    static const struct hwpick_variant guarded[] = {{.name = "plain"},
                                                    {.name = "wide", .when = "n >= 5000"}};
    struct live live = {.cost_ns = first_is_faster_ns, .min_size = 10};
    live_open(&live, HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(guarded)));
    live_run(&live, LIVE_CALLS);
    assert_int_equal(hwpick_pick(live.op, LARGE_SIZE), PLAIN);
    live_close(&live);
}

static void errno_and_the_floating_point_flags_are_left_alone(void **state)
{
    (void)state;
    struct live live = {0};
    live_open(&live, &live_misjudged);
    for (unsigned i = 0; i < 5 * LIVE_CALLS; i++) {
        uint64_t sizes[LIVE_DIMS];
        struct hwpick_call call;
        live_draw(&live, sizes);
        feclearexcept(FE_ALL_EXCEPT);
        errno = EINTR;
        unsigned variant = hwpick_begin(live.op, sizes, 1, NULL, &call);
        live.now_ns += variant == PLAIN ? 100000 + 100 * sizes[0] : 400000 + 10 * sizes[0];
        hwpick_end(&call);
        assert_int_equal(errno, EINTR);
#ifdef FE_INEXACT
        assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
#endif
    }
    assert_learnt(&live);
    live_close(&live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_setup_is_not_paid_by_runs_that_say_they_are_short),
        scratch_test(otherwise_a_run_is_taken_to_be_as_long_as_the_last),
        scratch_test(a_setup_that_no_one_run_can_tell_from_slowness_is_found),
        scratch_test(a_variant_with_one_very_long_call_in_a_hundred_loses),
        scratch_test(a_rule_is_challenged_though_cheaper_calls_have_no_choice),
        scratch_test(errno_and_the_floating_point_flags_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
