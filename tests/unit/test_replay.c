#include "stats/random.h"
#include "support/machines.h"

#include <stdio.h>

static hwpick_status open_text(const char *capture)
{
    hwpick_context *context;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.machine_text = capture));
    hwpick_close(context);
    return status;
}

static void a_capture_replays_every_fact(void **state)
{
    (void)state;
    hwpick_context *live;
    const char *capture;
    assert_ok(hwpick_open(&live, NULL));
    assert_ok(hwpick_capture_create(live, &capture));
    hwpick_context *copy = replay(capture);
    const char *name;
    for (size_t i = 0; (name = hwpick_fact_name_at(live, i)) != NULL; i++) {
        assert_int_equal(fact_number(copy, name), fact_number(live, name));
        assert_string_equal(fact_text(copy, name), fact_text(live, name));
    }
    const char *again;
    assert_ok(hwpick_capture_create(copy, &again));
    assert_string_equal(again, capture);
    hwpick_capture_destroy(again);
    hwpick_capture_destroy(capture);
    hwpick_close(copy);
    hwpick_close(live);
}

static void disabled_features_are_still_captured(void **state)
{
    (void)state;
    hwpick_context *context;
    const char *capture;
    assert_ok(hwpick_open(&context,
                          HWPICK_PARAMS(.machine_text = CAPTURE(BIG_LITTLE), .disable = "neon")));
    assert_ok(hwpick_capture_create(context, &capture));
    assert_int_equal(number_on(capture, "cpu.dotprod"), 1);
    hwpick_capture_destroy(capture);
    hwpick_close(context);
}

static void a_capture_that_is_cut_anywhere_is_refused(void **state)
{
    (void)state;
    char text[] = CAPTURE(WIDE_X86("306c3") BIG_LITTLE);
    for (size_t len = sizeof text - sizeof "d\n"; len > 0; len--) {
        text[len] = '\0';
        assert_fails(open_text(text), HWPICK_ERR_DAMAGED,
                     len < strlen("hwpick-capture 1") ? "not a capture" : "cut short");
    }
}

static void nonsense_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "machine_text:1: not a capture"},
        {"processor: 0\n", "machine_text:1: not a capture"},
        {CAPTURE("os/arch arm\nwhat is this\n"), ":3: expected a fact's name"},
        {CAPTURE("os/arch \x1b[1marm\n"), ":2: this line has a control character"},
        {CAPTURE("| stray\n"), ":2: expected a fact's name"},
        {CAPTURE("os/arch arm\n\nos/arch x86\n"), ":4: os/arch was already given on line 2"},
        {CAPTURE("os/affinity 3-1\n"), ":2: os/affinity should be a list of CPUs"},
        {CAPTURE("os/affinity 0-99999999\n"), "below 8192"},
        {CAPTURE("cpuid/1.0 1 2 3\n"), ":2: cpuid/1.0 should be four hexadecimal registers"},
        {CAPTURE("os/xcr0 lots\n"), ":2: os/xcr0 should be a number, not 'lots'"},
        {CAPTURE("") CAPTURE(""), ":3: there is more after"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(open_text(cases[i][0]), HWPICK_ERR_DAMAGED, cases[i][1]);
    assert_fails(open_text("hwpick-capture 2\nend\n"), HWPICK_ERR_TOO_NEW, "format 2");
}

static void an_edited_capture_reads_the_same(void **state)
{
    (void)state;
    assert_int_equal(number_on("\xef\xbb\xbf# From a bug report\r\nhwpick-capture 1\r\n\r\n"
                               "  os/affinity\t0-5 \r\ncgroup/quota\r\n| max 10\r\n| 30\xc2\xa0"
                               "10\r"
                               "later/addition 1\r\nend",
                               "cpu.threads"),
                     3);
}

static void a_damaged_capture_is_refused_or_described(void **state)
{
    (void)state;
    static const char bytes[] = "0123456789fx-,:|/ \n\xff";
    static const char whole[] =
        CAPTURE(BIG_LITTLE
                "cgroup/quota 3 2\nsys/devices/system/cpu/online 0-3\n"
                "sys/devices/system/cpu/cpu0/topology/thread_siblings_list 0-3\n"
                "sys/devices/system/cpu/cpu0/cache/index0/type Data\n"
                "sys/devices/system/cpu/cpu0/cache/index0/level 1\n"
                "sys/devices/system/cpu/cpu0/cache/index0/shared_cpu_map 0f\n"
                "sys/devices/system/node/online 0-1\nsys/devices/system/node/node0/cpulist 0-3\n");
    uint64_t seed = 1;
    unsigned described = 0;
    for (int round = 0; round < 1500; round++) {
        char text[sizeof whole];
        memcpy(text, whole, sizeof whole);
        for (int edit = 0; edit < 3; edit++)
            text[hwpick__random(&seed) % (sizeof whole - 1)] =
                bytes[hwpick__random(&seed) % (sizeof bytes - 1)];
        hwpick_context *context;
        const struct hwpick_cpu *cpu;
        if (hwpick_open(&context, HWPICK_PARAMS(.machine_text = text)) != HWPICK_OK)
            continue;
        assert_ok(hwpick_cpu_describe(context, &cpu));
        assert_in_range(cpu->fast_cores, 1, cpu->threads);
        hwpick_close(context);
        described++;
    }
    assert_true(described > 100);
}

static void the_variable_names_a_capture(void **state)
{
    (void)state;
    hwpick_context *context;
    setenv("HWPICK_MACHINE", "board.txt", 1);
    assert_fails(hwpick_open(&context, NULL), HWPICK_ERR_NOT_FOUND, "HWPICK_MACHINE: cannot open");
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    hwpick_close(context);
    write_file("board.txt", CAPTURE(BIG_LITTLE));
    assert_ok(hwpick_open(&context, NULL));
    assert_string_equal(fact_text(context, "cpu.uarch"), "cortex_a76");
    hwpick_close(context);
}

#define EVERY_X86 CAPTURE(WIDE_X86("806f8") "os/xcr0 0x602e7\nos/xstate_permitted 0x602e7\n")
#define EVERY_ARM CAPTURE("os/arch aarch64\nos/hwcap 0xffffffff\nos/hwcap2 0xffffffffffff\n")

static void a_replay_never_adds_a_feature(void **state)
{
    (void)state;
    const char *const captures[] = {EVERY_X86, EVERY_ARM};
    hwpick_context *live;
    assert_ok(hwpick_open(&live, NULL));
    for (size_t i = 0; i < 2; i++) {
        hwpick_context *context;
        const struct hwpick_cpu *cpu;
        assert_ok(hwpick_open(&context, HWPICK_PARAMS(.machine_text = captures[i])));
        assert_ok(hwpick_cpu_describe(context, &cpu));
        /* By the first letter, since a 32-bit program shares features with a 64-bit capture. */
        if (cpu->arch[0] != fact_text(live, "cpu.arch")[0])
            assert_int_equal(cpu->feature_count, 0);
        for (size_t f = 0; f < cpu->feature_count; f++) {
            char name[64];
            snprintf(name, sizeof name, "cpu.%s", cpu->features[f]);
            assert_int_equal(fact_number(live, name), 1);
        }
        hwpick_close(context);
    }
    hwpick_close(live);
}

enum { PLAIN, NAMED, AMX, SME, THREADS };

static hwpick_op *create_op(hwpick_context **context, const char *capture, uint64_t flags)
{
    static const struct hwpick_variant variants[] = {
        [PLAIN] = {.name = "plain"},
        [NAMED] = {.name = "named", .needs = "cpu.id == 'aarch64-41.fff'"},
        [AMX] = {.name = "amx", .needs = "cpu.amx_int8"},
        [SME] = {.name = "sme", .needs = "cpu.sme2 && cpu.sve"},
        [THREADS] = {.name = "threads", .when = "n > 10 && cpu.threads == 8"},
    };
    hwpick_op *op;
    assert_ok(hwpick_open(context,
                          HWPICK_PARAMS(.app = "demo", .flags = flags, .machine_text = capture)));
    assert_ok(hwpick_op_create(*context, &op,
                               HWPICK_OP(.name = "op", .dims = "n", HWPICK_VARIANTS(variants))));
    return op;
}

static void only_a_dry_run_routes_to_what_this_cpu_lacks(void **state)
{
    (void)state;
    static const struct {
        const char *capture;
        unsigned variant;
    } cases[] = {
        {EVERY_X86, AMX},
        {EVERY_ARM, SME},
        {CAPTURE("proc/cpuinfo\n| Features: asimd\n" ARM_CPU("0", "0x41", "0xfff")), NAMED},
    };
    hwpick_context *live;
    hwpick_op *here = create_op(&live, NULL, 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        hwpick_context *context;
        unsigned variant = cases[i].variant;
        assert_int_equal(hwpick_pick(create_op(&context, cases[i].capture, HWPICK_OPEN_DRY_RUN), 1),
                         variant);
        hwpick_close(context);
        hwpick_op *op = create_op(&context, cases[i].capture, 0);
        if (!hwpick_op_eligible(here, variant)) {
            assert_int_equal(hwpick_pick(op, 1), PLAIN);
            assert_fails(hwpick_op_force(op, variant), HWPICK_ERR_UNAVAILABLE,
                         "both the replayed machine and this one");
        }
        hwpick_close(context);
    }
    hwpick_close(live);
}

static void rules_see_the_replayed_machine(void **state)
{
    (void)state;
    hwpick_context *context;
    assert_int_equal(hwpick_pick(create_op(&context, EVERY_X86, 0), 11), THREADS);
    hwpick_close(context);
}

static int count_calls(struct hwpick_trial *trial)
{
    ++*(unsigned *)trial->user;
    return 0;
}

static void nothing_is_calibrated_under_a_replay(void **state)
{
    (void)state;
    hwpick_context *context;
    hwpick_op *op = create_op(&context, EVERY_X86, HWPICK_OPEN_DRY_RUN);
    unsigned calls = 0;
    const struct hwpick_workload *workload =
        HWPICK_WORKLOAD(.user = &calls, .max = {100}, .run = count_calls);
    const struct hwpick_timing timing = {.sizes = {1}, .time_ns = 1};
    assert_ok(hwpick_calibrate_if_needed(op, workload, 0));
    assert_fails(hwpick_calibrate(op, workload, NULL), HWPICK_ERR_UNAVAILABLE, "replaying");
    assert_fails(hwpick_op_import(op, &timing, 1, sizeof timing), HWPICK_ERR_UNAVAILABLE,
                 "replaying");
    assert_int_equal(calls, 0);
    hwpick_close(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_capture_replays_every_fact),
        scratch_test(disabled_features_are_still_captured),
        scratch_test(a_capture_that_is_cut_anywhere_is_refused),
        scratch_test(nonsense_is_refused_with_its_line),
        scratch_test(an_edited_capture_reads_the_same),
        scratch_test(a_damaged_capture_is_refused_or_described),
        scratch_test(the_variable_names_a_capture),
        scratch_test(a_replay_never_adds_a_feature),
        scratch_test(only_a_dry_run_routes_to_what_this_cpu_lacks),
        scratch_test(rules_see_the_replayed_machine),
        scratch_test(nothing_is_calibrated_under_a_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
