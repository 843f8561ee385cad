#include "context/context.h"
#include "machine/state.h"
#include "support/heap.h"
#include "support/machines.h"

#include <pthread.h>
#include <unistd.h>

#define SYS "sys/devices/system/cpu/"
#define CPUINFO(lines) CAPTURE("proc/cpuinfo\n| " lines "\n")

static void models_are_named_by_their_numbers(void **state)
{
    (void)state;
#define AMD(signature)                                                                             \
    CAPTURE("cpuid/0.0 10 68747541 444d4163 69746e65\ncpuid/1.0 " signature " 0 0 0\n"             \
            "cpuid/80000001.0 0 0 0 20000000\n")
#define ARM(implementer, part)                                                                     \
    CAPTURE("proc/cpuinfo\n| Features: asimd\n" ARM_CPU("0", implementer, part))
    static const char *const cases[][3] = {
        {CAPTURE(WIDE_X86("50654")), "skylake_avx512", "x86_64-intel-6-85-4"},
        {CAPTURE(WIDE_X86("50657")), "cascadelake", "x86_64-intel-6-85-7"},
        {CAPTURE(WIDE_X86("a06d1")), "graniterapids", "x86_64-intel-6-173-1"},
        {CAPTURE(WIDE_X86("b06d1")), "lunarlake", "x86_64-intel-6-189-1"},
        {CAPTURE(WIDE_X86("300f10")), "novalake", "x86_64-intel-18-1-0"},
        {AMD("830f10"), "zen2", "x86_64-amd-23-49-0"},
        {AMD("a00f11"), "zen3", "x86_64-amd-25-1-1"},
        {AMD("a10f11"), "zen4", "x86_64-amd-25-17-1"},
        {AMD("b00f21"), "zen5", "x86_64-amd-26-2-1"},
        {ARM("0x41", "0xd4f"), "neoverse_v2", "aarch64-41.d4f"},
        {ARM("0x41", "0xd84"), "neoverse_v3", "aarch64-41.d84"},
        {ARM("0x41", "0xd85"), "cortex_x925", "aarch64-41.d85"},
        {ARM("0x61", "0x059"), "m4", "aarch64-61.059"},
        {ARM("0x53", "0x001"), "exynos_m1", "aarch64-53.001"},
        {ARM("0x53", "0x001\n| CPU variant: 0x4"), "exynos_m2", "aarch64-53.001"},
        {CPUINFO("vendor_id: IBM/S390\n| processor: 0\n| model: 8561"), "z15", "s390x-8561"},
        {CPUINFO("vendor_id: Shanghai\n| cpu family: 7\n| model: 91"), "yongfeng",
         "x86_64-zhaoxin-7-91-0"},
        {CPUINFO("cpu: UltraSparc T2\n| type: sun4v"), "unknown", "sparc64-ultrasparct2"},
        {CPUINFO("arch: IA-64\n| model name: Madison"), "unknown", "ia64-madison"},
        {CPUINFO("cpu: e6500\n| revision: 2.0 (pvr 8040 0020)"), "unknown", "ppc64-8040"},
        {ARM("0x41", "0xfff"), "unknown", "aarch64-41.fff"},
        {CAPTURE(BIG_LITTLE), "cortex_a76", "aarch64-41.d05+41.d0b"},
        {CAPTURE("os/arch aarch64\nsysctl/hw.logicalcpu 8\nsysctl/hw.cpufamily -634136515\n"), "m2",
         "aarch64-apple-da33d83d-0"},
        {CAPTURE(""), "unknown", "unknown"},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++) {
        assert_string_equal(text_on(cases[i][0], "cpu.uarch"), cases[i][1]);
        assert_string_equal(text_on(cases[i][0], "cpu.id"), cases[i][2]);
    }
}

static void the_key_is_the_model_and_the_thread_count(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(BIG_LITTLE "cgroup/quota 300000 100000\n"));
    const char *key;
    assert_ok(hwpick_machine_key(context, &key));
    assert_string_equal(key, "cpu-aarch64-41.d05+41.d0b-3t");
    hwpick_close(context);
}

static void each_cpu_has_a_kind(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(BIG_LITTLE));
    size_t index;
    const struct hwpick_core_kind *kind = hwpick__machine_kind_of(context->machine, 1, &index);
    assert_non_null(kind);
    assert_string_equal(kind->uarch, "cortex_a55");
    assert_true(index == 1 && kind->in_order == 1 && kind->efficiency && kind->cores == 2);
    kind = hwpick__machine_kind_of(context->machine, 3, &index);
    assert_non_null(kind);
    assert_true(index == 0 && kind->in_order == 0 && !kind->efficiency);
    assert_null(hwpick__machine_kind_of(context->machine, 4, NULL));
    assert_null(hwpick__machine_kind_of(context->machine, ~0u, NULL));
    hwpick_close(context);
}

static void in_order_cores_are_listed_and_others_are_unknown(void **state)
{
    (void)state;
    static const struct {
        const char *capture;
        int64_t in_order;
    } cases[] = {
        {ARM("0x41", "0xd03"), 1},       {ARM("0x41", "0xd04"), 1},
        {ARM("0x41", "0xd46"), 1},       {ARM("0x41", "0xd80"), 1},
        {ARM("0x51", "0x801"), 1},       {ARM("0x51", "0x805"), 1},
        {ARM("0x51", "0x804"), 0},       {ARM("0x48", "0xd03"), HWPICK_UNKNOWN},
        {CAPTURE(WIDE_X86("106c2")), 1}, {ARM("0x41", "0x926"), 1},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++) {
        hwpick_context *context = replay(cases[i].capture);
        const struct hwpick_cpu *cpu;
        assert_ok(hwpick_cpu_describe(context, &cpu));
        assert_int_equal(cpu->kinds[0]->in_order, cases[i].in_order);
        hwpick_close(context);
    }
}

static void fast_cores_leave_out_efficiency_cores_and_respect_limits(void **state)
{
    (void)state;
    assert_int_equal(number_on(CAPTURE(BIG_LITTLE), "cpu.fast_cores"), 2);
    assert_int_equal(number_on(CAPTURE(BIG_LITTLE "os/affinity 0-2\n"), "cpu.fast_cores"), 1);
    assert_int_equal(number_on(CAPTURE(BIG_LITTLE "os/affinity 0-1\n"), "cpu.fast_cores"), 2);
    assert_int_equal(number_on(CAPTURE(BIG_LITTLE "cgroup/quota 1 10\n"), "cpu.fast_cores"), 1);
    const char *one_prime = CAPTURE("proc/cpuinfo\n" ARM_CPU(
        "0", "0x41", "0xd81") "| processor: 1\n| processor: 2\n" ARM_CPU("3", "0x41", "0xd82"));
    assert_int_equal(number_on(one_prime, "cpu.fast_cores"), 4);
    const char *unlisted = CAPTURE("proc/cpuinfo\n" ARM_CPU("0", "0x51", "0xf01") ARM_CPU(
        "1", "0x51", "0xf00") SYS "cpu0/cpu_capacity 400\n" SYS "cpu1/cpu_capacity 1024\n");
    assert_int_equal(number_on(unlisted, "cpu.fast_cores"), 1);
}

static void clock_rates_alone_make_no_kind(void **state)
{
    (void)state;
#define TWO_RATES(model)                                                                           \
    CAPTURE("proc/cpuinfo\n| vendor_id: AuthenticAMD\n| cpu family: 26\n| model: " model "\n"      \
            "| processor: 0\n| processor: 1\n" SYS "cpu0/cpufreq/cpuinfo_max_freq 5100000\n" SYS   \
            "cpu1/cpufreq/cpuinfo_max_freq 3300000\n")
    assert_int_equal(number_on(TWO_RATES("68"), "cpu.kinds"), 1);
    /* This model is known to mix Zen 5 with Zen 5c. */
    assert_int_equal(number_on(TWO_RATES("36"), "cpu.kinds"), 2);

    /* GB10 runs each of its two designs at two rates. */
#define RATE(cpu, khz) SYS "cpu" cpu "/cpufreq/cpuinfo_max_freq " khz "\n"
#define GB10_CPUS                                                                                  \
    ARM_CPU("0", "0x41", "0xd87")                                                                  \
    "| processor: 1\n" ARM_CPU("2", "0x41", "0xd85") "| processor: 3\n"
#define GB10_RATES                                                                                 \
    RATE("0", "2808000") RATE("1", "2860000") RATE("2", "3900000") RATE("3", "4004000")
    const char *gb10 = CAPTURE("proc/cpuinfo\n" GB10_CPUS GB10_RATES);
    assert_int_equal(number_on(gb10, "cpu.logical"), 4);
    assert_int_equal(number_on(gb10, "cpu.kinds"), 2);
}

static void intel_kinds_are_found_from_whatever_evidence_there_is(void **state)
{
    (void)state;
    assert_int_equal(
        number_on(CAPTURE(WIDE_X86("7000f10") "sys/devices/cpu_core/cpus 0-2\n"), "cpu.fast_cores"),
        3);
#define CORE_IDS                                                                                   \
    "proc/cpuinfo\n| physical id: 0\n| processor: 0\n| core id: 0\n| processor: 1\n| core id: 4\n" \
    "| processor: 2\n| core id: 32\n| processor: 3\n| core id: 33\n"
    assert_int_equal(number_on(CAPTURE(WIDE_X86("b06d1") CORE_IDS), "cpu.fast_cores"), 2);
    assert_int_equal(number_on(CAPTURE(WIDE_X86("306c3") CORE_IDS), "cpu.kinds"), 1);
    assert_int_equal(
        number_on(CAPTURE(WIDE_X86("b06d1") CORE_IDS "| flags: hypervisor\n"), "cpu.kinds"), 1);
    /* The caches show that all four are performance cores. */
#define L1 SYS "cpu0/cache/index0/"
    const char *all_48k =
        CAPTURE(WIDE_X86("90675") CORE_IDS L1 "type Data\n" L1 "level 1\n" L1 "size 48K\n" L1
                                              "shared_cpu_list 0-3\n");
    assert_int_equal(number_on(all_48k, "cpu.kinds"), 1);
}

static void a_dump_tells_each_vendors_small_cores(void **state)
{
    (void)state;
    assert_int_equal(
        number_on(
            CAPTURE(WIDE_X86("90672") "cpuid/cpus 0-2\ncpuid/1a.0/0 40000001 0 0 0\n"
                                      "cpuid/1a.0/1 20000001 0 0 0\ncpuid/1a.0/2 20000001 0 0 0\n"),
            "cpu.kinds"),
        2);
#define STRIX(second_ebx)                                                                          \
    CAPTURE("cpuid/0.0 10 68747541 444d4163 69746e65\ncpuid/1.0 b20f40 0 0 0\ncpuid/cpus 0-1\n"    \
            "cpuid/80000026.0/0 40000000 2 0 0\ncpuid/80000026.0/1 40000000 " second_ebx " 0 0\n")
    assert_int_equal(number_on(STRIX("10000002"), "cpu.kinds"), 2);
    assert_int_equal(number_on(STRIX("2"), "cpu.kinds"), 1);
}

static void repeated_core_ids_are_not_threads_where_the_counts_deny_it(void **state)
{
    (void)state;
#define TWO_DIES(cores)                                                                            \
    CPUINFO("vendor_id: AuthenticAMD\n| cpu family: 16\n| physical id: 0\n| siblings: 4\n"         \
            "| processor: 0\n| core id: 0\n| processor: 1\n| core id: 1\n| processor: 2\n"         \
            "| core id: 0\n| processor: 3\n| core id: 1\n| cpu cores: " cores)
    assert_int_equal(number_on(TWO_DIES("4"), "cpu.cores"), 4);
    assert_int_equal(number_on(TWO_DIES("2"), "cpu.cores"), 2);
}

static void one_trailing_part_is_doubted_if_the_clusters_differ(void **state)
{
    (void)state;
#define TRAILING(khz)                                                                              \
    CAPTURE("proc/cpuinfo\n| processor: 0\n" ARM_CPU("1", "0x41", "0xd03") SYS                     \
            "cpu0/cpufreq/cpuinfo_max_freq 1500000\n" SYS "cpu1/cpufreq/cpuinfo_max_freq " khz     \
            "\n")
    assert_int_equal(number_on(TRAILING("1500000"), "core.in_order"), 1);
    assert_int_equal(number_on(TRAILING("2000000"), "core.in_order"), HWPICK_UNKNOWN);
    assert_int_equal(number_on(TRAILING("2000000"), "cpu.fast_cores"), 1);
    assert_string_equal(text_on(TRAILING("2000000"), "cpu.vendor"), "arm");
}

static void a_containers_renumbered_cpuinfo_yields_to_sysfs(void **state)
{
    (void)state;
#define MIDR(cpu, value) SYS "cpu" cpu "/regs/identification/midr_el1 " value "\n"
#define TWO_MIDRS SYS "online 0-1\n" MIDR("0", "0x412fd050") MIDR("1", "0x414fd0b0")
    const char *on_the_big_core = CAPTURE(TWO_MIDRS "proc/cpuinfo\n" ARM_CPU("0", "0x41", "0xd0b"));
    assert_int_equal(number_on(on_the_big_core, "cpu.kinds"), 2);
}

static void a_process_alone_knows_its_threads(void **state)
{
    (void)state;
    const char *no_files = CAPTURE(WIDE_X86("306c3"));
    assert_int_equal(number_on(no_files, "cpu.threads"), 8);
    assert_int_equal(number_on(no_files, "cpu.fast_cores"), 8);
    assert_int_equal(number_on(no_files, "cpu.cores"), HWPICK_UNKNOWN);
    assert_int_equal(number_on(no_files, "cpu.l2_bytes"), HWPICK_UNKNOWN);
    assert_int_equal(number_on(CAPTURE(""), "cpu.threads"), 1);
    assert_int_equal(number_on(CAPTURE(""), "cpu.logical"), HWPICK_UNKNOWN);
}

static unsigned affinity_changes;

#if !defined(_WIN32)
/* Stands in front of the C library's, for the statically linked hwpick. */
int sched_setaffinity(pid_t pid, size_t cpusetsize, const cpu_set_t *cpuset)
{
    (void)pid, (void)cpusetsize, (void)cpuset;
    affinity_changes++;
    return 0;
}
#endif

static void describing_never_touches_the_callers_affinity(void **state)
{
    (void)state;
    cpu_set_t before;
    cpu_set_t after;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    hwpick_context *context;
    const struct hwpick_cpu *cpu;
    assert_ok(hwpick_open(&context, NULL));
    assert_ok(hwpick_cpu_describe(context, &cpu));
    assert_in_range(cpu->threads, 1, (unsigned)CPU_COUNT(&before));
    hwpick_close(context);
    assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
    assert_true(CPU_EQUAL(&before, &after));
    assert_int_equal(affinity_changes, 0);
}

static void vector_features_read_no_file(void **state)
{
    (void)state;
    hwpick_context *context;
    struct hwpick__capture record = {0};
    bool holds;
    assert_ok(hwpick_open(&context, NULL));
    context->machine->source.record = &record;
    assert_ok(hwpick_holds(context, "cpu.sve2 || cpu.avx512bw || cpu.avx2 || cpu.neon", &holds));
    assert_true(record.count > 0);
    for (size_t i = 0; i < record.count; i++)
        if (strncmp(record.facts[i].name, "os/", 3) != 0)
            assert_contains(record.facts[i].name, "cpuid/");
    hwpick__capture_release(&record);
    hwpick_close(context);
}

static int next_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

static void no_descriptor_stays_open(void **state)
{
    (void)state;
    skip_on_windows("numbered descriptors");
    int before = next_descriptor();
    hwpick_context *context;
    const char *capture;
    assert_ok(hwpick_open(&context, NULL));
    assert_true(fact_number(context, "cpu.logical") >= 1);
    assert_int_equal(next_descriptor(), before);
    assert_ok(hwpick_capture_create(context, &capture));
    assert_int_equal(next_descriptor(), before);
    hwpick_capture_destroy(capture);
    hwpick_close(context);
}

static void *describe_and_capture(void *context)
{
    const struct hwpick_cpu *cpu;
    const char *capture;
    hwpick_capture_create(context, &capture);
    hwpick_capture_destroy(capture);
    hwpick_cpu_describe(context, &cpu);
    return (void *)cpu;
}

static void threads_share_one_description(void **state)
{
    (void)state;
    hwpick_context *context;
    assert_ok(hwpick_open(&context, NULL));
    pthread_t other;
    void *theirs;
    assert_int_equal(pthread_create(&other, NULL, describe_and_capture, context), 0);
    void *ours = describe_and_capture(context);
    pthread_join(other, &theirs);
    assert_true(ours && ours == theirs);
    hwpick_close(context);
}

static void misuse_is_an_error_with_a_suggestion(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(BIG_LITTLE));
    int64_t number = 7;
    bool holds = true;
    assert_fails(hwpick_fact_get(context, "cpu.thraeds", &number, NULL), HWPICK_ERR_INVALID,
                 "cpu.threads");
    assert_int_equal(number, HWPICK_UNKNOWN);
    assert_fails(hwpick_holds(context, "cpu.noen", &holds), HWPICK_ERR_INVALID, "cpu.neon");
    assert_false(holds);
    assert_ok(hwpick_holds(context, "cpu.dotprod && cpu.uarch == 'cortex_a76'", &holds));
    assert_true(holds);
    assert_fails(hwpick_cpu_describe(context, NULL), HWPICK_ERR_INVALID, "NULL");
    hwpick_close(context);
}

/* After a failure the same context must go on to give the right answer. */
static hwpick_status ask_everything(void *capture)
{
    hwpick_context *context;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.machine_text = capture));
    if (status != HWPICK_OK)
        return status;
    const struct hwpick_cpu *cpu;
    const char *key;
    const char *text = NULL;
    status = hwpick_machine_key(context, &key);
    if (status == HWPICK_OK)
        status = hwpick_cpu_describe(context, &cpu);
    if (status == HWPICK_OK && capture)
        status = hwpick_capture_create(context, &text);
    hwpick_capture_destroy(text);
    assert_ok(hwpick_cpu_describe(context, &cpu));
    assert_true(cpu->arch && cpu->kind_count >= 1);
    if (capture)
        assert_true(cpu->kind_count == 2 && cpu->cores == 4 && cpu->fast_cores == 2);
    hwpick_close(context);
    return status;
}

static void every_allocation_may_fail(void **state)
{
    (void)state;
    heap_fail_each(ask_everything, CAPTURE(BIG_LITTLE));
    heap_fail_each(ask_everything, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_are_named_by_their_numbers),
        cmocka_unit_test(the_key_is_the_model_and_the_thread_count),
        cmocka_unit_test(each_cpu_has_a_kind),
        cmocka_unit_test(in_order_cores_are_listed_and_others_are_unknown),
        cmocka_unit_test(fast_cores_leave_out_efficiency_cores_and_respect_limits),
        cmocka_unit_test(clock_rates_alone_make_no_kind),
        cmocka_unit_test(intel_kinds_are_found_from_whatever_evidence_there_is),
        cmocka_unit_test(a_dump_tells_each_vendors_small_cores),
        cmocka_unit_test(repeated_core_ids_are_not_threads_where_the_counts_deny_it),
        cmocka_unit_test(one_trailing_part_is_doubted_if_the_clusters_differ),
        cmocka_unit_test(a_containers_renumbered_cpuinfo_yields_to_sysfs),
        cmocka_unit_test(a_process_alone_knows_its_threads),
        scratch_test(describing_never_touches_the_callers_affinity),
        scratch_test(vector_features_read_no_file),
        scratch_test(no_descriptor_stays_open),
        scratch_test(threads_share_one_description),
        cmocka_unit_test(misuse_is_an_error_with_a_suggestion),
        scratch_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
