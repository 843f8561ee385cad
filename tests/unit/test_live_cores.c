/* Live calls of an operation that is routed by the kind of core. */
#include "support/cores.h"
#include "support/live.h"

static const struct hwpick_variant unruled[] = {{.name = "plain"}, {.name = "wide"}};

static void each_kind_of_core_learns_its_own_routes(void **state)
{
    (void)state;
    struct core_script cores = {.little_cpu = 1};
    struct live live = {.min_size = 8192, .max_size = LARGE_SIZE};
    live_open(&live, &live_misjudged);
    script_cores(live.context, &cores);
    for (unsigned cpu = 0; cpu < 2; cpu++) {
        cores.cpu = cpu;
        hwpick_core_order order = hwpick_core_current(live.context);
        assert_int_equal(order, cpu ? HWPICK_CORE_IN_ORDER : HWPICK_CORE_OUT_OF_ORDER);
    }
    assert_ok(hwpick_op_create(live.context, &live.op,
                               HWPICK_OP(.name = "mul", .dims = "n", HWPICK_VARIANTS(unruled),
                                         .flags = HWPICK_OP_BY_CORE)));
    for (unsigned turn = 0; turn < 2 * LIVE_CALLS / 10; turn++) {
        cores.cpu = turn % 2;
        live.slowdown[WIDE] = cores.cpu == cores.little_cpu ? 20 : 1;
        live_run(&live, 10);
    }
    for (cores.cpu = 0; cores.cpu < 2; cores.cpu++)
        assert_int_equal(live_explain(&live, 16384)->variant, cores.cpu ? PLAIN : WIDE);
    live_close(&live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_kind_of_core_learns_its_own_routes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
