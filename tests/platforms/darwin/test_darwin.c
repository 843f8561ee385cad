/* The library's macOS code, run on Linux against the stand-ins in this folder. */
#include "support/machines.h"
#include "system.h"

#include <stdbool.h>

/* clang-format off */
#define NARROW(name, value) {name, &(const int32_t){value}, sizeof(int32_t)}
#define WIDE(name, value) {name, &(const int64_t){value}, sizeof(int64_t)}
#define TEXT(name, value) {name, value, sizeof(value)}
/* clang-format on */

/* This CPU is an x86, so an Apple chip can only be under Rosetta. */
static const struct darwin_value m2[] = {
    NARROW("sysctl.proc_translated", 1),
    NARROW("hw.logicalcpu", 12),
    NARROW("hw.physicalcpu", 12),
    NARROW("hw.nperflevels", 2),
    NARROW("hw.perflevel0.logicalcpu", 8),
    NARROW("hw.perflevel1.logicalcpu", 4),
    NARROW("hw.perflevel0.l1dcachesize", 131072),
    WIDE("hw.memsize", INT64_C(16) << 30),
    TEXT("hw.perflevel1.name", "Efficiency"),
    TEXT("machdep.cpu.brand_string", "Apple M2 Pro"),
    TEXT("kern.osversion", "23F7999"), /* As long as a number. */
    {0},
};

static const struct darwin_value intel[] = {
    NARROW("hw.logicalcpu", 16),
    NARROW("hw.physicalcpu", 8),
    WIDE("hw.l1dcachesize", 32768),
    WIDE("hw.l1icachesize", 32768),
    WIDE("hw.l2cachesize", 262144),
    WIDE("hw.l3cachesize", 16 << 20),
    {"hw.cacheconfig", (const int64_t[10]){16, 2, 2, 16}, sizeof(int64_t[10])},
    {0},
};

static hwpick_context *open_on(const struct darwin_value *values, const char *gpus)
{
    darwin_values = values;
    setenv("STAND_IN_MAC", gpus, 1);
    hwpick_context *context;
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.app = "tool")));
    return context;
}

static const struct hwpick_gpus *ask(hwpick_context *context, const struct hwpick_ask_params *how)
{
    const struct hwpick_gpus *gpus;
    assert_ok(hwpick_gpu_ask_drivers(context, how));
    assert_ok(hwpick_gpu_list(context, &gpus));
    return gpus;
}

static bool metal_is_loaded(void)
{
    return dlopen(STAND_IN_METAL, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static void numbers_of_both_widths_and_text_are_read(void **state)
{
    (void)state;
    hwpick_context *mac = open_on(m2, "m2");
    const struct hwpick_cpu *cpu;
    assert_ok(hwpick_cpu_describe(mac, &cpu));
    assert_string_equal(cpu->model, "Apple M2 Pro");
    assert_int_equal(cpu->memory_bytes, INT64_C(16) << 30);
    assert_int_equal(cpu->caches[0]->count, 8);
    assert_int_equal(fact_number(mac, "cpu.threads"), 12);
    assert_int_equal(fact_number(mac, "cpu.fast_cores"), 8);
    assert_string_equal(fact_text(mac, "gpu.driver"), "macOS 23F7999");
    hwpick_close(mac);
}

static void an_array_is_read(void **state)
{
    (void)state;
    hwpick_context *mac = open_on(intel, "intel");
    const struct hwpick_cpu *cpu;
    assert_ok(hwpick_cpu_describe(mac, &cpu));
    assert_int_equal(cpu->cache_count, 4);
    assert_int_equal(cpu->caches[2]->shared_by, 2);
    assert_int_equal(cpu->caches[3]->shared_by, 16);
    hwpick_close(mac);
}

static void the_default_profile_is_among_the_users_caches(void **state)
{
    (void)state;
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", "/Users/someone", 1);
    hwpick_context *mac = open_on(m2, "m2");
    assert_string_equal(hwpick_profile_path(mac),
                        "/Users/someone/Library/Caches/hwpick/tool.profile");
    hwpick_close(mac);
}

static void metal_is_asked_in_the_helper_beside_the_library(void **state)
{
    (void)state;
    hwpick_context *mac = open_on(m2, "m2");
    assert_int_equal(fact_number(mac, "gpu.metal"), 1);
    const struct hwpick_gpus *gpus = ask(mac, NULL);
    assert_false(metal_is_loaded());
    assert_int_equal(gpus->drivers[HWPICK_API_METAL]->status, HWPICK_DRIVER_OK);
    assert_int_equal(gpus->drivers[HWPICK_API_CUDA]->status, HWPICK_DRIVER_NOT_ASKED);
    assert_int_equal(gpus->device_count, 1);
    assert_int_equal(hwpick_gpu_link_of(gpus->devices[0], HWPICK_API_METAL)->system_id,
                     0x1000004d2);
    assert_int_equal(fact_number(mac, "gpu.memory_bytes"), INT64_C(11) << 30);
    const struct hwpick_capability *figures = gpus->devices[0]->identity->capability;
    const hwpick_limit limits[] = {HWPICK_LIMIT_VERSION, HWPICK_LIMIT_BLOCK_THREADS,
                                   HWPICK_LIMIT_SHARED_BYTES};
    const int64_t expected[] = {8, 1024, 32768};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        hwpick_origin origin;
        assert_int_equal(hwpick_capability_get(figures, limits[i], &origin), expected[i]);
        assert_int_equal(origin, HWPICK_ORIGIN_DRIVER);
    }
    hwpick_close(mac);
}

static void a_mac_whose_metal_lists_nothing_has_no_gpu(void **state)
{
    (void)state;
    hwpick_context *mac = open_on(intel, "none");
    assert_int_equal(ask(mac, NULL)->drivers[HWPICK_API_METAL]->status, HWPICK_DRIVER_NO_DEVICES);
    assert_int_equal(fact_number(mac, "gpu.usable"), 0);
    hwpick_close(mac);
}

static void the_discrete_gpu_of_two_is_used(void **state)
{
    (void)state;
    hwpick_context *mac = open_on(intel, "intel");
    const struct hwpick_gpus *gpus = ask(
        mac, HWPICK_ASK(.apis = HWPICK_API_BIT(HWPICK_API_METAL), .flags = HWPICK_ASK_IN_PROCESS));
    assert_true(metal_is_loaded());
    assert_int_equal(gpus->device_count, 2);
    assert_int_equal(gpus->devices[0]->identity->kind, HWPICK_GPU_KIND_INTEGRATED);
    assert_int_equal(gpus->devices[0]->identity->capability->block_threads, 448);
    assert_string_equal(fact_text(mac, "gpu.name"), "AMD Radeon Pro 5500M");
    assert_string_equal(fact_text(mac, "gpu.kind"), "discrete");
    hwpick_close(mac);
}

static int count_call(struct hwpick_trial *trial)
{
    ++*(unsigned *)trial->user;
    trial->result = 1;
    trial->time_ns = trial->variant ? 100 : 900;
    return 0;
}

static void another_uuid_is_another_build(void **state)
{
    (void)state;
    static const struct hwpick_variant ways[] = {{.name = "a"}, {.name = "b"}};
    for (unsigned start = 0; start < 4; start++) {
        darwin_uuid_byte = (unsigned char)(start / 2);
        hwpick_context *mac = open_on(intel, "intel");
        hwpick_op *op;
        unsigned calls = 0;
        assert_ok(hwpick_op_create(mac, &op, HWPICK_OP(.name = "op", HWPICK_VARIANTS(ways))));
        assert_ok(
            hwpick_calibrate_if_needed(op, HWPICK_WORKLOAD(.user = &calls, .run = count_call), 0));
        assert_int_equal(calls > 0, start % 2 == 0);
        hwpick_close(mac);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(numbers_of_both_widths_and_text_are_read),
        scratch_test(an_array_is_read),
        scratch_test(the_default_profile_is_among_the_users_caches),
        scratch_test(another_uuid_is_another_build),
        scratch_test(metal_is_asked_in_the_helper_beside_the_library),
        scratch_test(a_mac_whose_metal_lists_nothing_has_no_gpu),
        scratch_test(the_discrete_gpu_of_two_is_used), /* Last: Metal stays loaded. */
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
