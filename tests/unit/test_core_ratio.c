/* The micro-benchmark's decisions, on scripted times, and the thread that it runs on. */
#include "support/cores.h"

#include "base/clock.h"
#include "core/loops.h"
#include "core/ratio.h"

#include <pthread.h>
#include <signal.h>

enum { HOME_CPU = 5, OTHER_CPU = 6, MOST_LOOPS = 24 };

/* Adjacent and interleaved in turn. Those left out take no time. */
struct timings {
    uint64_t ns[MOST_LOOPS];
    unsigned away; /* A bit for each loop at whose end the thread is on another core. */
    unsigned loops;
    bool is_away;
};

static unsigned timings_cpu(void *user)
{
    struct timings *timings = user;
    bool was_away = timings->is_away;
    timings->is_away = false;
    return was_away ? OTHER_CPU : HOME_CPU;
}

static uint64_t timings_loop_ns(void *user, bool interleaved)
{
    struct timings *timings = user;
    assert_true(timings->loops < MOST_LOOPS);
    assert_int_equal(interleaved, timings->loops % 2);
    timings->is_away = timings->away >> timings->loops & 1;
    return timings->ns[timings->loops++];
}

static double ratio_of(struct timings *timings)
{
    return hwpick__core_ratio(
        &(struct hwpick__core_gauge){timings_cpu, timings_loop_ns, NULL, timings}, HOME_CPU);
}

static void the_least_of_four_repeats_counts(void **state)
{
    (void)state;
    struct timings timings = {.ns = {9000, 320, 1000, 7000, 1200, 400, 1100, 330, 1, 1}};
    assert_true(ratio_of(&timings) == 0.32);
    assert_int_equal(timings.loops, 8);
}

static void published_ratios_fall_on_the_right_side(void **state)
{
    (void)state;
    static const double in_order[] = {0.32, 0.33, 0.49, 0.6499};
    static const double out_of_order[] = {0.65, 0.73, 0.76, 0.92, 1.0, 1.3, 0};
    for (size_t i = 0; i < HWPICK__COUNT(in_order); i++)
        assert_int_equal(hwpick__order_by_ratio(in_order[i]), HWPICK_CORE_IN_ORDER);
    for (size_t i = 0; i < HWPICK__COUNT(out_of_order); i++)
        assert_int_equal(hwpick__order_by_ratio(out_of_order[i]), HWPICK_CORE_OUT_OF_ORDER);
}

static void a_zero_time_voids_its_sample(void **state)
{
    (void)state;
    struct timings timings = {.ns = {0, 1, 1, 0, 100, 92, 100, 92, 100, 92, 100, 92}};
    assert_true(ratio_of(&timings) == 0.92);
}

static void a_move_to_another_core_voids_its_sample(void **state)
{
    (void)state;
    struct timings timings = {.ns = {100, 10, 10, 100, 100, 92, 100, 92, 100, 92, 100, 92},
                              .away = 1 << 1 | 1 << 2};
    assert_true(ratio_of(&timings) == 0.92);
}

static void too_few_valid_samples_give_no_ratio(void **state)
{
    (void)state;
    struct timings timings = {.ns = {100, 30, 100, 30, 100, 30}};
    assert_true(ratio_of(&timings) == 0);
}

struct sighting {
    pthread_t thread;
    cpu_set_t cpus;
    bool blocks_interrupts, blocks_faults;
};

static void look_around(void *user)
{
    struct sighting *seen = user;
    seen->thread = pthread_self();
    sched_getaffinity(0, sizeof seen->cpus, &seen->cpus);
    seen->blocks_interrupts = seen->blocks_faults = false;
#if !defined(_WIN32)
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    seen->blocks_interrupts = sigismember(&blocked, SIGINT);
    seen->blocks_faults = sigismember(&blocked, SIGSEGV);
#endif
}

static struct hwpick__cpuset only(unsigned cpu)
{
    struct hwpick__cpuset cpus = {0};
    hwpick__cpuset_add(&cpus, cpu);
    return cpus;
}

static void work_runs_pinned_and_the_caller_stays_as_it_was(void **state)
{
    (void)state;
    struct sighting before;
    struct sighting inside;
    struct sighting after;
    struct hwpick__cpuset cpus = only(allowed_cpu(1));
    look_around(&before);
    assert_ok(hwpick__run_pinned(&cpus, 60000 * HWPICK_MS, look_around, &inside));
    look_around(&after);

    assert_false(pthread_equal(inside.thread, before.thread));
    assert_int_equal(CPU_COUNT(&inside.cpus), 1);
    assert_true(CPU_ISSET(allowed_cpu(1), &inside.cpus));
    assert_true(inside.blocks_interrupts || ON_WINDOWS);
    assert_false(inside.blocks_faults);
    assert_true(CPU_EQUAL(&before.cpus, &after.cpus));
    assert_int_equal(after.blocks_interrupts, before.blocks_interrupts);
}

/* As if its core were taken: it gets nowhere until it is moved. */
static void wait_to_be_moved(void *user)
{
    unsigned *busy_cpu = user;
    while (hwpick__this_cpu() == *busy_cpu)
        hwpick__sleep_ns(HWPICK_MS / 10);
    *busy_cpu = HWPICK__NO_CPU;
}

static void work_that_is_stuck_on_its_core_is_moved_and_joined(void **state)
{
    (void)state;
    unsigned busy_cpu = allowed_cpu(1);
    struct hwpick__cpuset cpus = only(busy_cpu);
    move_to_cpu(allowed_cpu(0));
    assert_fails(hwpick__run_pinned(&cpus, HWPICK_MS, wait_to_be_moved, &busy_cpu), HWPICK_ERR_BUSY,
                 "too busy");
    assert_int_equal(busy_cpu, HWPICK__NO_CPU);
}

static void work_does_not_run_where_it_cannot_be_pinned(void **state)
{
    (void)state;
    struct sighting seen = {0};
    struct hwpick__cpuset cpus = only(HWPICK__MAX_CPUS - 1);
    assert_fails(hwpick__run_pinned(&cpus, 0, look_around, &seen), HWPICK_ERR_UNAVAILABLE,
                 "cannot pin");
    assert_int_equal(CPU_COUNT(&seen.cpus), 0);
}

static void the_real_loops_run_on_this_cpu(void **state)
{
    (void)state;
    if (!HWPICK__HAS_LOOPS)
        skip();
    unsigned cpu = allowed_cpu(0);
    move_to_cpu(cpu);
    assert_true(hwpick__core_ratio(&hwpick__system_gauge, cpu) > 0);
    assert_true(hwpick__core_ratio(&hwpick__system_gauge, cpu + 1) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_of_four_repeats_counts),
        cmocka_unit_test(published_ratios_fall_on_the_right_side),
        cmocka_unit_test(a_zero_time_voids_its_sample),
        cmocka_unit_test(a_move_to_another_core_voids_its_sample),
        cmocka_unit_test(too_few_valid_samples_give_no_ratio),
        cmocka_unit_test(work_runs_pinned_and_the_caller_stays_as_it_was),
        moving_test(work_that_is_stuck_on_its_core_is_moved_and_joined),
        cmocka_unit_test(work_does_not_run_where_it_cannot_be_pinned),
        moving_test(the_real_loops_run_on_this_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
