/* What is made of Windows's raw facts, on captures written for these tests. */
#include "support/heap.h"
#include "support/machines.h"

#define DXGI HWPICK_API_BIT(HWPICK_API_DXGI)

/* Two performance cores with two threads each, then four efficiency cores around one L2. */
#define HYBRID_LAYOUT "windows/cores\n| 0-1\n| 2-3\n| 4\n| 5\n| 6\n| 7\nwindows/packages 0-7\n"
#define TWO_CLASSES "windows/cpu_sets\n| 1 0 0-3\n| 0 0 4-7\n"
#define ALDER_LAKE WIDE_X86("90672") HYBRID_LAYOUT
#define HYBRID_CACHES                                                                              \
    "windows/caches\n| 1 2 49152 64 12 0-1\n| 1 2 49152 64 12 2-3\n| 1 1 32768 64 8 0-1\n"         \
    "| 2 0 1310720 64 10 0-1\n| 2 0 1310720 64 10 2-3\n| 2 0 2097152 64 16 4-7\n"                  \
    "| 3 0 12582912 64 255 0-7\n| 1 3 12288 0 8 0-1\n"

/* Two groups of 48 CPUs, whose numbers therefore have a gap. */
#define TWO_GROUPS                                                                                 \
    "os/arch x86_64\nwindows/cores\n| 0-47\n| 64-111\nwindows/packages 0-47,64-111\n"              \
    "windows/nodes\n| 0 0-47\n| 1 64-111\n| 2\n"

#define ARM_PAIR "os/arch aarch64\nwindows/cores\n| 0\n| 1\n"

static const struct hwpick_cpu *describe(hwpick_context *context)
{
    const struct hwpick_cpu *cpu;
    assert_ok(hwpick_cpu_describe(context, &cpu));
    return cpu;
}

static void efficiency_classes_become_kinds_of_core(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(ALDER_LAKE TWO_CLASSES));
    const struct hwpick_cpu *cpu = describe(context);
    assert_int_equal(cpu->logical, 8);
    assert_int_equal(cpu->cores, 6);
    assert_int_equal(cpu->packages, 1);
    assert_int_equal(cpu->fast_cores, 2);
    assert_int_equal(cpu->kind_count, 2);
    assert_string_equal(cpu->kinds[1]->uarch, "gracemont");
    assert_true(cpu->kinds[1]->efficiency);
    assert_int_equal(cpu->kinds[1]->cpus[0], 4);
    assert_int_equal(fact_number(context, "cpu.smt"), 2);
    hwpick_close(context);

    assert_int_equal(number_on(CAPTURE(ALDER_LAKE "windows/cpu_sets 0 0 0-7\n"), "cpu.kinds"), 1);
    /* A chip of one design has one kind, however Windows ranks its cores. */
    assert_int_equal(number_on(CAPTURE(WIDE_X86("806f8") HYBRID_LAYOUT TWO_CLASSES), "cpu.kinds"),
                     1);
}

static void caches_are_counted_once_each(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(ALDER_LAKE TWO_CLASSES HYBRID_CACHES));
    assert_int_equal(fact_number(context, "cpu.l1d_bytes"), 49152);
    assert_int_equal(fact_number(context, "cpu.l2_bytes"), 1310720);
    assert_int_equal(fact_number(context, "cpu.line_bytes"), 64);
    const struct hwpick_cpu *cpu = describe(context);
    assert_int_equal(cpu->cache_count, 5);
    assert_int_equal(cpu->caches[0]->type, HWPICK_CACHE_DATA);
    assert_int_equal(cpu->caches[0]->count, 2);
    assert_int_equal(cpu->caches[2]->shared_by, 4);
    assert_int_equal(cpu->caches[4]->bytes, 12582912);
    assert_int_equal(cpu->caches[4]->ways, HWPICK_UNKNOWN);
    hwpick_close(context);
}

static void processor_groups_reach_past_64_cpus(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(TWO_GROUPS "os/affinity 64-111\n"));
    const struct hwpick_cpu *cpu = describe(context);
    assert_int_equal(cpu->logical, 96);
    assert_int_equal(cpu->threads, 48);
    assert_int_equal(cpu->numa_node_count, 3);
    assert_int_equal(cpu->numa_nodes[1]->id, 1);
    assert_int_equal(cpu->numa_nodes[1]->cpus[47], 111);
    assert_int_equal(cpu->numa_nodes[2]->cpu_count, 0);
    hwpick_close(context);
}

static void threads_follow_cpu_sets_and_a_jobs_cap(void **state)
{
    (void)state;
    static const struct {
        const char *capture;
        int64_t threads;
    } cases[] = {
        {CAPTURE(ALDER_LAKE TWO_CLASSES), 8},
        {CAPTURE(ALDER_LAKE TWO_CLASSES "windows/default_cpu_sets 2-4\n"), 3},
        /* Sets outside the affinity count for nothing. */
        {CAPTURE(ALDER_LAKE TWO_CLASSES "windows/default_cpu_sets 20\n"), 8},
        /* Two are kept for another process, and one for this. */
        {CAPTURE(ALDER_LAKE "windows/cpu_sets\n| 0 2 0-1\n| 0 6 2\n| 0 0 3-7\n"), 6},
        {CAPTURE(ALDER_LAKE "windows/job_cpu_rate 5 2500\n"), 2},
        {CAPTURE(ALDER_LAKE "windows/job_cpu_rate 5 2501\n"), 3},
        {CAPTURE(ALDER_LAKE "windows/job_cpu_rate 5 1\n"), 1},
        /* From 10% to 50%. */
        {CAPTURE(ALDER_LAKE "windows/job_cpu_rate 17 327681000\n"), 4},
        /* A weight, a soft cap, and a cap that is not enabled. */
        {CAPTURE(ALDER_LAKE "windows/job_cpu_rate 3 5\n"), 8},
        {CAPTURE(ALDER_LAKE "windows/job_cpu_rate 1 2500\n"), 8},
        {CAPTURE(ALDER_LAKE "windows/job_cpu_rate 4 2500\n"), 8},
        /* The rate is of the whole machine, not of the affinity. */
        {CAPTURE(TWO_GROUPS "os/affinity 0-47\nwindows/job_cpu_rate 5 2500\n"), 24},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(number_on(cases[i].capture, "cpu.threads"), cases[i].threads);
    assert_int_equal(number_on(CAPTURE("os/memory_bytes 9000\nwindows/job_memory\n| 700\n| 500\n"),
                               "memory.usable_bytes"),
                     500);
}

static void arm_features_come_from_windows_or_from_every_cpus_registers(void **state)
{
    (void)state;
    /* ISAR0 has RDM on both and SHA3 on one. PFR0 has half precision, and SVE in the silicon. */
    hwpick_context *context = replay(
        CAPTURE(ARM_PAIR "windows/features 19,29-31,43\n"
                         "windows/register/4030/0 0x110000000\nwindows/register/4030/1 0x10000000\n"
                         "windows/register/4020/0 0x100110000\n"
                         "windows/register/4020/1 0x100110000\n"));
    bool holds;
    assert_ok(hwpick_holds(
        context, "cpu.neon && cpu.aes && cpu.crc32 && cpu.dotprod && cpu.rdm && cpu.fp16", &holds));
    assert_true(holds);
    assert_int_equal(fact_number(context, "cpu.sha3"), 0);
    assert_int_equal(fact_number(context, "cpu.lse"), 0);
    assert_int_equal(fact_number(context, "cpu.sve"), 0);
    hwpick_close(context);
    assert_int_equal(number_on(CAPTURE(ARM_PAIR "windows/features 19,46-47\n"), "cpu.sve2"), 1);
    assert_int_equal(number_on(CAPTURE(ARM_PAIR "windows/features 19,47\n"), "cpu.sve2"), 0);
}

static void arm_cores_are_named_by_the_registry_or_else_ranked(void **state)
{
    (void)state;
    hwpick_context *context =
        replay(CAPTURE(ARM_PAIR "windows/name Some  Chip\nwindows/register/4000/0 0x410fd050\n"
                                "windows/register/4000/1 0x414fd0b1\n"));
    const struct hwpick_cpu *cpu = describe(context);
    assert_string_equal(cpu->id, "aarch64-41.d05+41.d0b");
    assert_string_equal(cpu->model, "Some Chip");
    assert_string_equal(cpu->uarch, "cortex_a76");
    assert_int_equal(cpu->kinds[1]->in_order, 1);
    hwpick_close(context);

    context = replay(CAPTURE(ARM_PAIR "windows/cpu_sets\n| 1 0 0\n| 0 0 1\n"));
    cpu = describe(context);
    assert_int_equal(cpu->kind_count, 2);
    assert_int_equal(cpu->kinds[0]->cpus[0], 0);
    assert_true(cpu->kinds[1]->efficiency);
    hwpick_close(context);
}

static void a_fact_of_the_wrong_form_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const captures[] = {
        CAPTURE("windows/cores\n| 0-1\n| 8192\n"), CAPTURE("windows/cpu_sets 1\n"),
        CAPTURE("windows/caches 1 2 big 64 8 0\n"), CAPTURE("windows/job_cpu_rate 5 -1\n"),
        CAPTURE("windows/register/4000/0 none\n")};
    for (size_t i = 0; i < sizeof captures / sizeof *captures; i++) {
        hwpick_context *context;
        assert_fails(hwpick_open(&context, HWPICK_PARAMS(.machine_text = captures[i])),
                     HWPICK_ERR_DAMAGED, "machine_text:2: windows/");
    }
}

#define RTX "| name NVIDIA GeForce RTX 4090\n"
#define TWIN_CARDS                                                                                 \
    "gpu/driver/cuda\n| device 0 0\n" RTX "| system_id 70\n| device 0 1\n" RTX "| system_id 50\n"  \
    "| library C:\\Users\\A Name\\app\\nvcuda.dll\n| status ok\n"                                  \
    "gpu/driver/dxgi\n| device 0 0\n" RTX "| system_id 50\n| device 0 1\n" RTX "| system_id 60\n"  \
    "| device 0 2\n" RTX "| system_id 70\n"                                                        \
    "| device 0 3\n| name Microsoft Basic Render Driver\n| software 1\n"                           \
    "| library C:\\WINDOWS\\system32\\dxgi.dll\n| status ok\n"

static void alike_cards_are_joined_by_luid(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(TWIN_CARDS));
    const struct hwpick_gpus *gpus;
    assert_ok(hwpick_gpu_list(context, &gpus));
    assert_int_equal(gpus->device_count, 4);
    assert_int_equal(hwpick_gpu_link_of(gpus->devices[0], HWPICK_API_DXGI)->ordinal, 2);
    assert_int_equal(hwpick_gpu_link_of(gpus->devices[1], HWPICK_API_DXGI)->ordinal, 0);
    assert_int_equal(gpus->devices[2]->apis, DXGI);
    assert_contains(gpus->devices[3]->unusable, "software");
    assert_int_equal(fact_number(context, "gpu.count"), 3);
    assert_int_equal(fact_number(context, "gpu.dxgi"), 1);
    hwpick_close(context);
}

static void a_capture_keeps_the_facts_and_drops_the_users_folder(void **state)
{
    (void)state;
    hwpick_context *context = replay(CAPTURE(ALDER_LAKE TWO_CLASSES HYBRID_CACHES TWIN_CARDS));
    const char *capture;
    assert_ok(hwpick_capture_create(context, &capture));
    assert_contains(capture, "| library nvcuda.dll\n");
    assert_contains(capture, "| library C:\\WINDOWS\\system32\\dxgi.dll\n");
    assert_int_equal(number_on(capture, "cpu.fast_cores"), 2);
    assert_int_equal(number_on(capture, "cpu.l3_bytes"), 12582912);
    hwpick_capture_destroy(capture);
    hwpick_close(context);
}

static hwpick_status describe_groups(void *user)
{
    hwpick_context *context;
    const struct hwpick_cpu *cpu;
    hwpick_status status =
        hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_DRY_RUN, .machine_text = user));
    if (status == HWPICK_OK)
        status = hwpick_cpu_describe(context, &cpu);
    hwpick_close(context);
    return status;
}

static void each_failed_allocation_is_a_status(void **state)
{
    (void)state;
    static char capture[] = CAPTURE(TWO_GROUPS TWO_CLASSES HYBRID_CACHES);
    heap_fail_each(describe_groups, capture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(efficiency_classes_become_kinds_of_core),
        cmocka_unit_test(caches_are_counted_once_each),
        cmocka_unit_test(processor_groups_reach_past_64_cpus),
        cmocka_unit_test(threads_follow_cpu_sets_and_a_jobs_cap),
        cmocka_unit_test(arm_features_come_from_windows_or_from_every_cpus_registers),
        cmocka_unit_test(arm_cores_are_named_by_the_registry_or_else_ranked),
        scratch_test(a_fact_of_the_wrong_form_is_refused_with_its_line),
        cmocka_unit_test(alike_cards_are_joined_by_luid),
        cmocka_unit_test(a_capture_keeps_the_facts_and_drops_the_users_folder),
        scratch_test(each_failed_allocation_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
