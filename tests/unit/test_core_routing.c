/* Operations that route and are calibrated by the kind of core. */
#include "support/cores.h"
#include "support/heap.h"
#include "support/machines.h"
#include "support/rig.h"

#include "core/thread.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PLAIN, STAGGERED };
#define BUDGET_NS (200 * HWPICK_MS)

static const struct hwpick_variant ruled[] = {
    {.name = "plain"},
    {.name = "staggered", .when = "core.in_order && n >= 100"},
};
static const struct hwpick_variant unruled[] = {{.name = "plain"}, {.name = "staggered"}};
#define RULED_OP HWPICK_OP(.name = "mul", .dims = "n", HWPICK_VARIANTS(ruled))
#define UNRULED_OP(how)                                                                            \
    HWPICK_OP(.name = "mul", .dims = "n", HWPICK_VARIANTS(unruled), .flags = (how))

/* One of this machine's CPUs plays a little core, where `staggered` wins from a size of 1000. */
static struct core_script script;
static unsigned big_cpu;
static struct {
    pthread_t caller;
    unsigned setups, calls_elsewhere;
} seen;

static bool on_little_core(void)
{
    return hwpick__this_cpu() == script.little_cpu;
}

static double cost_ns(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    seen.calls_elsewhere += !pthread_equal(pthread_self(), seen.caller);
    double n = (double)dims[0];
    if (variant == PLAIN)
        return 1000 + n * (on_little_core() ? 4 : 1);
    return 3000 + n * 2;
}

static int count_setup(struct hwpick_trial *trial)
{
    (void)trial;
    seen.setups++;
    return 0;
}

#define WORKLOAD(rig, ...) HWPICK_WORKLOAD(.user = (rig), .min = {1}, .max = {100000}, __VA_ARGS__)

static void open_mixed(struct rig *rig, const struct hwpick_op_params *params)
{
    big_cpu = allowed_cpu(0);
    script = (struct core_script){.real_cpu = true, .little_cpu = allowed_cpu(1)};
    seen.caller = pthread_self();
    seen.setups = seen.calls_elsewhere = 0;
    *rig = (struct rig){.cost_ns = cost_ns};
    rig_open(rig, HWPICK_OP(.name = "other", HWPICK_VARIANTS(unruled)));
    script_cores(rig->context, &script);
    /* On a busy machine a measurement can run out of patience. */
    hwpick_core_source source = HWPICK_CORE_SOURCE_DEFAULT;
    for (hwpick_core_order order; source == HWPICK_CORE_SOURCE_DEFAULT;)
        assert_ok(hwpick_core_of(rig->context, script.little_cpu, &order, &source));
    assert_ok(hwpick_op_create(rig->context, &rig->op, params));
}

static void assert_picks(struct rig *rig, uint64_t size, unsigned on_big, unsigned on_little)
{
    cpu_set_t before = allowed_cpus();
    move_to_cpu(big_cpu);
    assert_int_equal(rig_explain(rig, size)->variant, on_big);
    move_to_cpu(script.little_cpu);
    assert_int_equal(rig_explain(rig, size)->variant, on_little);
    assert_int_equal(hwpick_pick2(rig->op, size, 1000), on_little);
    assert_int_equal(hwpick_pick_n(rig->op, &size, 1), on_little);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
}

static bool picks_inline(const hwpick_op *op)
{
    return ((const struct hwpick_private_op *)(const void *)op)->line[0].below != 0;
}

static void a_rule_on_the_core_follows_the_thread(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, RULED_OP);
    assert_picks(&rig, 99, PLAIN, PLAIN);
    assert_picks(&rig, 100, PLAIN, STAGGERED);
    assert_picks(&rig, UINT64_MAX, PLAIN, STAGGERED);
    assert_ok(hwpick_op_disable(rig.op, STAGGERED));
    assert_picks(&rig, 100, PLAIN, PLAIN);
    assert_true(picks_inline(rig.op));
    assert_ok(hwpick_op_enable(rig.op, STAGGERED));
    assert_picks(&rig, 100, PLAIN, STAGGERED);
    assert_ok(hwpick_core_set(rig.context, HWPICK_CORE_IN_ORDER));
    assert_picks(&rig, 100, STAGGERED, STAGGERED);
    assert_true(picks_inline(rig.op));
    rig_close(&rig);
}

static void a_pick_neither_measures_nor_allocates(void **state)
{
    (void)state;
    hwpick_context *context;
    hwpick_op *op;
    script = (struct core_script){.cpu = 9, .little_cpu = 9};
    assert_ok(hwpick_open(&context, NULL));
    script_cores(context, &script);
    assert_ok(hwpick_op_create(context, &op, RULED_OP));
    unsigned long allocations = heap_allocations();
    assert_int_equal(hwpick_pick(op, 100), PLAIN);
    assert_int_equal(script.loops, 0);
    assert_int_equal(hwpick_core_current(context), HWPICK_CORE_IN_ORDER);
    assert_int_equal(hwpick_pick(op, 100), STAGGERED);
    assert_int_equal(heap_allocations(), allocations);
    hwpick_close(context);
}

static void a_machine_of_one_kind_picks_inline(void **state)
{
    (void)state;
    hwpick_context *context =
        replay(CAPTURE("proc/cpuinfo\n| Features: fp\n" ARM_CPU("0", "0x41", "0xd03")));
    hwpick_op *op;
    assert_ok(hwpick_op_create(context, &op, RULED_OP));
    assert_true(picks_inline(op));
    assert_int_equal(hwpick_pick(op, 100), STAGGERED);
    hwpick_close(context);
}

static void needs_cannot_depend_on_the_core(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {{.name = "a"},
                                                     {.name = "b", .needs = "!core.in_order"}};
    hwpick_context *context = replay(CAPTURE(BIG_LITTLE));
    hwpick_op *op;
    assert_fails(hwpick_op_create(context, &op, HWPICK_OP(.name = "x", HWPICK_VARIANTS(variants))),
                 HWPICK_ERR_INVALID, "variant 'b': `needs` cannot name core.in_order");
    assert_fails(hwpick_op_create(context, &op, UNRULED_OP(UINT64_C(1) << 63)), HWPICK_ERR_TOO_NEW,
                 "flag");
    hwpick_close(context);
}

static void listings_and_explanations_say_which_kind(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, RULED_OP);
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    assert_string_equal(routes->text, "core          n           variant    source   margin\n"
                                      "out-of-order  any         plain      default  -\n"
                                      "in-order      0 to 99     plain      default  -\n"
                                      "in-order      100 and up  staggered  rule     -\n");
    assert_int_equal(routes->routes[2]->core, HWPICK_CORE_IN_ORDER);
    hwpick_routes_destroy(routes);
    move_to_cpu(big_cpu);
    assert_int_equal(rig_explain(&rig, 100)->core, HWPICK_CORE_OUT_OF_ORDER);
    assert_contains(rig_explain(&rig, 100)->text, "mul n=100 on an out-of-order core: plain");
    rig_close(&rig);
}

static void each_kind_is_calibrated_on_its_own_cores_and_stored(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, UNRULED_OP(HWPICK_OP_BY_CORE));
    cpu_set_t before = allowed_cpus();
    assert_ok(hwpick_calibrate_if_needed(
        rig.op, WORKLOAD(&rig, .run = rig_run, .setup = count_setup), BUDGET_NS));
    cpu_set_t after = allowed_cpus();
    assert_true(CPU_EQUAL(&before, &after));
    assert_int_equal(seen.calls_elsewhere, rig.calls);
    assert_int_equal(seen.setups, 2);
    assert_at_most(rig.now_ns, BUDGET_NS + 2 * rig.longest_call_ns);
    rig_close(&rig);
    assert_contains(read_file("rig.profile"), "flags=1");
    assert_contains(read_file("rig.profile"), "fact core.in_order value=1");

    open_mixed(&rig, UNRULED_OP(HWPICK_OP_BY_CORE));
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), BUDGET_NS));
    assert_int_equal(rig.calls, 0);
    assert_picks(&rig, 800, PLAIN, PLAIN);
    assert_picks(&rig, 1250, PLAIN, STAGGERED);
    rig_close(&rig);
}

static void a_kind_that_was_out_of_reach_is_calibrated_later(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, RULED_OP);
    assert_ok(hwpick_core_set(rig.context, HWPICK_CORE_OUT_OF_ORDER));
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), BUDGET_NS));
    assert_ok(hwpick_core_set(rig.context, HWPICK_CORE_AUTO));
    assert_picks(&rig, 200, PLAIN, STAGGERED);
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), BUDGET_NS));
    assert_picks(&rig, 200, PLAIN, PLAIN);
    rig_close(&rig);
}

static void other_operations_calibrate_on_the_calling_thread(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, UNRULED_OP(0));
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), BUDGET_NS));
    assert_int_equal(seen.calls_elsewhere, 0);
    assert_true(picks_inline(rig.op));
    assert_int_equal(rig_explain(&rig, 1)->core, HWPICK_CORE_AUTO);
    rig_close(&rig);

    open_mixed(&rig, UNRULED_OP(HWPICK_OP_BY_CORE));
    assert_contains(rig_explain(&rig, 1)->text, "HWPICK_OP_BY_CORE was off and is now on");
    rig_close(&rig);
}

static bool wrong_on_big_cores(unsigned variant, const uint64_t *dims)
{
    (void)dims;
    return variant == STAGGERED && !on_little_core();
}

static void a_variant_that_is_wrong_on_one_kind_is_rejected_on_both(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, RULED_OP);
    rig.is_wrong = wrong_on_big_cores;
    for (int round = 0; round < 2; round++) {
        assert_ok(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = rig_run),
                                   HWPICK_CALIBRATE(.flags = HWPICK_CALIBRATE_RECHECK)));
        assert_picks(&rig, 50000, PLAIN, PLAIN);
    }
    rig_close(&rig);
}

static int fail_on_little_cores(struct hwpick_trial *trial)
{
    trial->error = "no input here";
    return on_little_core();
}

static void a_failure_on_the_second_kind_keeps_its_message_and_stores_nothing(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, RULED_OP);
    assert_fails(hwpick_calibrate(
                     rig.op, WORKLOAD(&rig, .run = rig_run, .prepare = fail_on_little_cores), NULL),
                 HWPICK_ERR_WORKLOAD, "no input here");
    move_to_cpu(big_cpu);
    assert_int_equal(rig_explain(&rig, 1)->source, HWPICK_SOURCE_DEFAULT);
    rig_close(&rig);
}

static void imports_serve_the_kind_that_is_set_or_both(void **state)
{
    (void)state;
    struct rig rig;
    open_mixed(&rig, RULED_OP);
    struct hwpick_timing timings[] = {{{8}, 10, 0, PLAIN}, {{8}, 5, 0, STAGGERED}};
    assert_ok(hwpick_op_import(rig.op, timings, 2, sizeof *timings));
    assert_picks(&rig, 8, STAGGERED, STAGGERED);
    timings[PLAIN].time_ns = 1;
    assert_ok(hwpick_core_set(rig.context, HWPICK_CORE_IN_ORDER));
    assert_ok(hwpick_op_import(rig.op, timings, 2, sizeof *timings));
    assert_ok(hwpick_core_set(rig.context, HWPICK_CORE_AUTO));
    assert_picks(&rig, 8, STAGGERED, PLAIN);
    rig_close(&rig);
}

struct asker {
    hwpick_context *context;
    hwpick_op *op;
    atomic_bool stop;
    atomic_ulong rounds, faults;
};

static void *keep_asking(void *user)
{
    struct asker *asker = user;
    for (; !asker->stop; asker->rounds++)
        asker->faults += hwpick_core_current(asker->context) == HWPICK_CORE_AUTO ||
                         hwpick_pick(asker->op, 99) != PLAIN ||
                         hwpick_pick(asker->op, 100) > STAGGERED;
    return NULL;
}

static void threads_keep_asking_while_the_setting_changes(void **state)
{
    (void)state;
    struct asker asker = {.context = replay(CAPTURE(BIG_LITTLE))};
    assert_ok(hwpick_op_create(asker.context, &asker.op, RULED_OP));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_asking, &asker), 0);
    for (unsigned i = 0; i < 1000 || asker.rounds < 1000; i++)
        assert_ok(hwpick_core_set(asker.context, (hwpick_core_order)(i % 3)));
    asker.stop = true;
    pthread_join(thread, NULL);
    assert_int_equal(asker.faults, 0);
    hwpick_close(asker.context);
}

struct watcher {
    uint64_t spent_ns;
    bool went_back;
};

static bool stop_on_little_cores(void *user, const struct hwpick_progress *progress)
{
    struct watcher *watcher = user;
    watcher->went_back |=
        progress->spent_ns < watcher->spent_ns || progress->budget_ns != BUDGET_NS;
    watcher->spent_ns = progress->spent_ns;
    return !on_little_core();
}

static void progress_spans_both_kinds_and_a_stop_keeps_the_first(void **state)
{
    (void)state;
    struct rig rig;
    struct watcher watcher = {0};
    open_mixed(&rig, RULED_OP);
    assert_fails(
        hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = rig_run),
                         HWPICK_CALIBRATE(.budget_ns = BUDGET_NS, .progress = stop_on_little_cores,
                                          .progress_user = &watcher)),
        HWPICK_ERR_CANCELLED, "was stopped");
    assert_false(watcher.went_back);
    move_to_cpu(big_cpu);
    assert_int_equal(rig_explain(&rig, 200)->source, HWPICK_SOURCE_MEASURED);
    move_to_cpu(script.little_cpu);
    assert_int_equal(rig_explain(&rig, 200)->source, HWPICK_SOURCE_RULE);
    rig_close(&rig);
}

static hwpick_status create_and_list(void *user)
{
    (void)user;
    hwpick_context *context;
    hwpick_op *op;
    const struct hwpick_routes *routes = NULL;
    hwpick_status status =
        hwpick_open(&context, HWPICK_PARAMS(.machine_text = CAPTURE(BIG_LITTLE)));
    if (status == HWPICK_OK)
        status = hwpick_op_create(context, &op, RULED_OP);
    if (status == HWPICK_OK)
        status = hwpick_routes_create(op, &routes);
    hwpick_routes_destroy(routes);
    hwpick_close(context);
    return status;
}

static void every_allocation_may_fail(void **state)
{
    (void)state;
    heap_fail_each(create_and_list, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        moving_test(a_rule_on_the_core_follows_the_thread),
        scratch_test(a_pick_neither_measures_nor_allocates),
        scratch_test(a_machine_of_one_kind_picks_inline),
        scratch_test(needs_cannot_depend_on_the_core),
        moving_test(listings_and_explanations_say_which_kind),
        moving_test(each_kind_is_calibrated_on_its_own_cores_and_stored),
        moving_test(a_kind_that_was_out_of_reach_is_calibrated_later),
        moving_test(other_operations_calibrate_on_the_calling_thread),
        moving_test(a_variant_that_is_wrong_on_one_kind_is_rejected_on_both),
        moving_test(a_failure_on_the_second_kind_keeps_its_message_and_stores_nothing),
        moving_test(imports_serve_the_kind_that_is_set_or_both),
        scratch_test(threads_keep_asking_while_the_setting_changes),
        moving_test(progress_spans_both_kinds_and_a_stop_keeps_the_first),
        scratch_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
