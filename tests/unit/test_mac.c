/* Macs, from the output of `sysctl -a` and from reports of Metal. All are written for the tests. */
#include "support/heap.h"
#include "support/machines.h"

#define M2_PRO_CPUS                                                                                \
    "hw.logicalcpu: 12\nhw.physicalcpu: 12\nhw.packages: 1\nhw.memsize: 17179869184\n"             \
    "hw.nperflevels: 2\nhw.cachelinesize: 128\nhw.l1dcachesize: 65536\n"                           \
    "hw.perflevel0.name: Performance\nhw.perflevel0.logicalcpu: 8\n"                               \
    "hw.perflevel0.l1dcachesize: 131072\nhw.perflevel0.l1icachesize: 196608\n"                     \
    "hw.perflevel0.l2cachesize: 16777216\nhw.perflevel0.cpusperl2: 4\n"                            \
    "hw.perflevel1.name: Efficiency\nhw.perflevel1.logicalcpu: 4\n"                                \
    "hw.perflevel1.l1dcachesize: 65536\nhw.perflevel1.l1icachesize: 131072\n"                      \
    "hw.perflevel1.l2cachesize: 4194304\nhw.perflevel1.cpusperl2: 4\n"                             \
    "machdep.cpu.brand_string: Apple M2 Pro\nkern.osversion: 23F79\n"
#define M2_PRO                                                                                     \
    M2_PRO_CPUS "hw.cpufamily: -634136515\nhw.cpusubfamily: 4\nhw.optional.arm64: 1\n"             \
                "hw.optional.arm.FEAT_I8MM: 1\nhw.optional.arm.FEAT_SME: 0\n"

/* Family 6, model 85, with AVX-512, as macOS 10.15 shows it. */
#define XEON_W                                                                                     \
    "hw.logicalcpu: 16\nhw.physicalcpu: 8\nhw.packages: 1\nhw.cachelinesize: 64\n"                 \
    "hw.cacheconfig: 16 2 2 16 0 0 0 0 0 0\nhw.l1dcachesize: 32768\nhw.l1icachesize: 32768\n"      \
    "hw.l2cachesize: 1048576\nhw.l3cachesize: 11534336\nmachdep.cpu.max_basic: 22\n"               \
    "machdep.cpu.vendor: GenuineIntel\nmachdep.cpu.signature: 329300\n"                            \
    "machdep.cpu.brand_string: Intel(R) Xeon(R) W-2140B CPU @ 3.20GHz\n"                           \
    "machdep.cpu.feature_bits: 9223086162756500479\n"                                              \
    "machdep.cpu.leaf7_feature_bits: 3516878779 2048\n"                                            \
    "machdep.cpu.extfeature_bits: 1241984796928\n"                                                 \
    "machdep.cpu.xsave.extended_state: 231 2688 2688 0\n"

static hwpick_status try_open_mac(hwpick_context **out)
{
    return hwpick_open(out, HWPICK_PARAMS(.machine_path = "mac", .flags = HWPICK_OPEN_DRY_RUN));
}

static hwpick_context *open_mac(const char *sysctl)
{
    hwpick_context *context;
    write_file("mac/sysctl.txt", sysctl);
    assert_ok(try_open_mac(&context));
    return context;
}

static const struct hwpick_cpu *describe(hwpick_context *context)
{
    const struct hwpick_cpu *cpu;
    assert_ok(hwpick_cpu_describe(context, &cpu));
    return cpu;
}

static int64_t count_caches(const struct hwpick_cpu *cpu, int64_t level, int64_t bytes)
{
    for (size_t i = 0; i < cpu->cache_count; i++)
        if (cpu->caches[i]->level == level && cpu->caches[i]->bytes == bytes)
            return cpu->caches[i]->count;
    return 0;
}

static void performance_levels_are_kinds_with_their_own_caches(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac(M2_PRO);
    const struct hwpick_cpu *cpu = describe(mac);
    assert_string_equal(fact_text(mac, "cpu.id"), "aarch64-apple-da33d83d-4");
    assert_string_equal(cpu->model, "Apple M2 Pro");
    assert_int_equal(fact_number(mac, "cpu.fast_cores"), 8);
    assert_int_equal(cpu->kind_count, 2);
    assert_string_equal(cpu->kinds[0]->uarch, "m2");
    assert_string_equal(cpu->kinds[1]->uarch, "m2_e");
    assert_int_equal(cpu->kinds[1]->cpu_count, 4);
    assert_int_equal(count_caches(cpu, 2, 16 << 20), 2);
    assert_int_equal(count_caches(cpu, 2, 4 << 20), 1);
    assert_int_equal(fact_number(mac, "cpu.i8mm"), 1);
    assert_int_equal(fact_number(mac, "cpu.sme"), 0);
    hwpick_close(mac);
}

static void an_unlisted_chip_keeps_its_features_and_levels(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac(
        "hw.logicalcpu: 18\nhw.cpufamily: 12345\nhw.optional.arm64: 1\nhw.nperflevels: 2\n"
        "hw.perflevel0.name: Super\nhw.perflevel0.logicalcpu: 6\nhw.perflevel1.name: Performance\n"
        "hw.perflevel1.logicalcpu: 12\nhw.optional.arm.FEAT_SME: 1\nhw.optional.arm.FEAT_SME2: 1\n"
        "hw.optional.arm.sme_max_svl_b: 64\nmachdep.cpu.brand_string: Apple M9 Max\n");
    assert_int_equal(fact_number(mac, "cpu.sme2"), 1);
    assert_int_equal(fact_number(mac, "cpu.sve"), 0);
    assert_int_equal(fact_number(mac, "cpu.sme_bits"), 512);
    assert_int_equal(fact_number(mac, "cpu.fast_cores"), 18);
    assert_int_equal(describe(mac)->kind_count, 2);
    assert_int_equal(describe(mac)->kinds[1]->in_order, 0);
    assert_string_equal(fact_text(mac, "cpu.uarch"), "unknown");
    hwpick_close(mac);
}

static void macos_11_has_the_m1s_features_without_naming_them(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac("hw.logicalcpu: 8\nhw.cpufamily: 458787763\n"
                                   "hw.optional.arm64: 1\nhw.optional.neon: 1\n"
                                   "hw.l1dcachesize: 65536\nhw.optional.armv8_2_sha3: 0\n");
    assert_int_equal(fact_number(mac, "cpu.aes"), 1);
    assert_int_equal(fact_number(mac, "cpu.dotprod"), 1);
    assert_int_equal(fact_number(mac, "cpu.sha3"), 0);
    assert_int_equal(fact_number(mac, "cpu.bf16"), 0);
    assert_int_equal(describe(mac)->cache_count, 0);
    hwpick_close(mac);
}

static void the_machdep_values_alone_name_the_chip(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac("machdep.cpu.core_count: 8\nmachdep.cpu.thread_count: 8\n"
                                   "machdep.cpu.brand_string: Apple M3\n");
    assert_string_equal(fact_text(mac, "cpu.id"), "aarch64-apple-m3");
    assert_string_equal(fact_text(mac, "cpu.uarch"), "m3");
    assert_int_equal(fact_number(mac, "cpu.cores"), 8);
    assert_int_equal(fact_number(mac, "cpu.neon"), 1);
    assert_int_equal(fact_number(mac, "cpu.bf16"), HWPICK_UNKNOWN);
    hwpick_close(mac);
}

static void an_intel_macs_values_stand_for_cpuid(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac(XEON_W);
    assert_string_equal(fact_text(mac, "cpu.id"), "x86_64-intel-6-85-4");
    assert_contains(describe(mac)->model, "W-2140B");
    assert_int_equal(fact_number(mac, "cpu.x86_level"), 4);
    assert_int_equal(fact_number(mac, "cpu.avx512_vnni"), 1);
    assert_int_equal(fact_number(mac, "cpu.gfni"), 0);
    assert_int_equal(fact_number(mac, "cpu.cores"), 8);
    assert_int_equal(count_caches(describe(mac), 2, 1 << 20), 8);
    assert_int_equal(count_caches(describe(mac), 3, 11534336), 1);
    hwpick_close(mac);
}

static void rosetta_is_not_taken_for_a_westmere(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac(M2_PRO_CPUS "sysctl.proc_translated: 1\nhw.optional.arm64: 1\n"
                                               "machdep.cpu.vendor: GenuineIntel\n"
                                               "machdep.cpu.signature: 132800\n"
                                               "machdep.cpu.feature_bits: 186936832616532757\n"
                                               "machdep.cpu.extfeature_bits: 4967106560\n");
    assert_string_equal(fact_text(mac, "cpu.id"), "x86_64-rosetta-m2pro");
    assert_string_equal(fact_text(mac, "cpu.vendor"), "apple");
    assert_string_equal(fact_text(mac, "cpu.uarch"), "m2");
    assert_int_equal(fact_number(mac, "cpu.fast_cores"), 8);
    assert_int_equal(fact_number(mac, "cpu.sse4_2"), 1);
    assert_int_equal(fact_number(mac, "cpu.avx"), 0);
    assert_int_equal(fact_number(mac, "cpu.neon"), 0);
    assert_string_equal(fact_text(mac, "gpu.name"), "Apple M2 Pro");
    hwpick_close(mac);
}

static void metal_is_known_with_no_driver_asked(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac(M2_PRO);
    assert_int_equal(fact_number(mac, "gpu.metal"), 1);
    assert_int_equal(fact_number(mac, "gpu.cuda"), 0);
    assert_int_equal(fact_number(mac, "gpu.version"), 8);
    assert_string_equal(fact_text(mac, "gpu.kind"), "integrated");
    assert_string_equal(fact_text(mac, "gpu.driver"), "macOS 23F79");
    hwpick_close(mac);

    mac = open_mac(XEON_W);
    assert_int_equal(fact_number(mac, "gpu.metal"), 1);
    assert_string_equal(fact_text(mac, "gpu.name"), "unknown");
    hwpick_close(mac);
    assert_int_equal(number_on(CAPTURE(BIG_LITTLE), "gpu.metal"), 0);
}

static void metal_is_absent_in_a_guest_and_when_disabled(void **state)
{
    (void)state;
    hwpick_context *mac = open_mac(M2_PRO "kern.hv_vmm_present: 1\n");
    assert_int_equal(fact_number(mac, "gpu.count"), 0);
    hwpick_close(mac);
    setenv("HWPICK_DISABLE", "metal", 1);
    mac = open_mac(M2_PRO);
    assert_int_equal(fact_number(mac, "gpu.usable"), 0);
    hwpick_close(mac);
}

#define M9 "os/arch aarch64\nsysctl/hw.logicalcpu 8\nsysctl/machdep.cpu.brand_string Apple M9\n"

static void metals_answer_refines_the_chips_gpu(void **state)
{
    (void)state;
    const char *asked = CAPTURE(M9 "gpu/driver/metal\n| device 0 0\n| name Apple M9\n"
                                   "| system_id 4294968000\n| apple_family 13\n| status ok\n");
    hwpick_context *mac = replay(asked);
    const struct hwpick_gpu *gpu;
    assert_ok(hwpick_gpu_in_use(mac, &gpu));
    assert_int_equal(hwpick_gpu_link_of(gpu, HWPICK_API_METAL)->system_id, 4294968000);
    assert_int_equal(fact_number(mac, "gpu.count"), 1);
    assert_int_equal(fact_number(mac, "gpu.version"), 13);
    assert_string_equal(fact_text(mac, "gpu.card"), text_on(CAPTURE(M9), "gpu.card"));
    hwpick_close(mac);
    assert_int_equal(number_on(CAPTURE(M9 "gpu/driver/metal status no devices\n"), "gpu.metal"), 0);
    assert_int_equal(number_on(CAPTURE(M9 "gpu/driver/metal status timed out\n"), "gpu.metal"), 1);
}

static void opencl_and_metal_see_the_same_two_gpus(void **state)
{
    (void)state;
    hwpick_context *mac = replay(CAPTURE(
        "os/arch x86_64\nsysctl/hw.logicalcpu 16\n"
        "gpu/driver/opencl\n| device 0 0\n| name Intel(R) Core(TM) i9\n| software 1\n| device 0 1\n"
        "| name Intel(R) UHD Graphics 630\n| device 0 2\n"
        "| name AMD Radeon Pro 5500M Compute Engine\n| status ok\n"
        "gpu/driver/metal\n| device 0 0\n| name AMD Radeon Pro 5500M\n| discrete 1\n| device 0 1\n"
        "| name Intel(R) UHD Graphics 630\n| integrated 1\n| status ok\n"));
    assert_int_equal(fact_number(mac, "gpu.count"), 2);
    assert_string_equal(fact_text(mac, "gpu.vendor"), "amd");
    assert_int_equal(fact_number(mac, "gpu.metal") + fact_number(mac, "gpu.opencl"), 2);
    hwpick_close(mac);
}

static hwpick_status describe_all(void *user)
{
    (void)user;
    hwpick_context *context;
    const struct hwpick_cpu *cpu;
    const struct hwpick_gpus *gpus;
    hwpick_status status = try_open_mac(&context);
    if (status == HWPICK_OK)
        status = hwpick_cpu_describe(context, &cpu);
    if (status == HWPICK_OK)
        status = hwpick_gpu_list(context, &gpus);
    hwpick_close(context);
    return status;
}

static void lack_of_memory_is_a_status(void **state)
{
    (void)state;
    /* It opens the file so often that wine takes most of a minute. */
    if (ON_WINDOWS)
        skip();
    write_file("mac/sysctl.txt", "hw.logicalcpu: 1\nmachdep.cpu.signature: 132800\n"
                                 "machdep.cpu.brand_string: Apple M1\nkern.osversion: 23F79\n");
    heap_fail_each(describe_all, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(performance_levels_are_kinds_with_their_own_caches),
        scratch_test(an_unlisted_chip_keeps_its_features_and_levels),
        scratch_test(macos_11_has_the_m1s_features_without_naming_them),
        scratch_test(the_machdep_values_alone_name_the_chip),
        scratch_test(an_intel_macs_values_stand_for_cpuid),
        scratch_test(rosetta_is_not_taken_for_a_westmere),
        scratch_test(metal_is_known_with_no_driver_asked),
        scratch_test(metal_is_absent_in_a_guest_and_when_disabled),
        cmocka_unit_test(metals_answer_refines_the_chips_gpu),
        cmocka_unit_test(opencl_and_metal_see_the_same_two_gpus),
        scratch_test(lack_of_memory_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
