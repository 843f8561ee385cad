#include "machine/cpu/feature.h"
#include "support/machines.h"

#define SAVES_ALL "os/xcr0 0x602e7\n"
#define SAPPHIRE WIDE_X86("806f8")

static void every_prerequisite_is_a_feature_and_every_name_is_unique(void **state)
{
    (void)state;
    for (size_t i = 0; i < hwpick__feature_count; i++) {
        assert_int_equal(hwpick__feature_find(hwpick__span_of(hwpick__feature_name(i))), i);
        struct hwpick__span needs = hwpick__span_of(hwpick__feature_needs(i));
        for (struct hwpick__span name; hwpick__span_word(&needs, &name);)
            assert_true(hwpick__feature_find(name) < hwpick__feature_count);
    }
}

/* C lets a string fill its array and lose its NUL. */
static void every_text_of_the_table_has_room_to_end(void **state)
{
    (void)state;
    for (size_t i = 0; i < hwpick__feature_count; i++) {
        const struct hwpick__feature *row = &hwpick__features[i];
        assert_false(row->fact[sizeof row->fact - 1] || row->needs[sizeof row->needs - 1] ||
                     row->flag[sizeof row->flag - 1] || row->sysctl[sizeof row->sysctl - 1]);
    }
}

static void a_feature_counts_only_if_the_os_saves_its_registers(void **state)
{
    (void)state;
    assert_int_equal(number_on(CAPTURE(SAPPHIRE SAVES_ALL), "cpu.x86_level"), 4);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE SAVES_ALL), "cpu.vector_bits"), 512);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE "os/xcr0 0x7\n"), "cpu.x86_level"), 3);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE "os/xcr0 0x7\n"), "cpu.avx512bw"), 0);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE "os/xcr0 0x3\n"), "cpu.avx2"), 0);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE "os/xcr0 0x3\n"), "cpu.x86_level"), 2);
}

static void avx2_is_absent_when_xsave_is_off(void **state)
{
    (void)state;
    const char *no_osxsave = CAPTURE("os/arch x86_64\ncpuid/1.0 306c3 0 77fafbff bfebfbff\n"
                                     "cpuid/7.0 0 129 0 0\ncpuid/d.0 7 0 0 0\n");
    assert_int_equal(number_on(no_osxsave, "cpu.avx2"), 0);
    assert_int_equal(number_on(no_osxsave, "cpu.bmi2"), 1);
}

static void macos_enables_avx512_lazily(void **state)
{
    (void)state;
#define MAC SAPPHIRE "os/xcr0 0x7\nsysctl/hw.optional.avx512f "
    assert_int_equal(number_on(CAPTURE(MAC "1\n"), "cpu.avx512f"), 1);
    assert_int_equal(number_on(CAPTURE(MAC "0\n"), "cpu.avx512f"), 0);
}

static void amx_needs_the_kernels_permission(void **state)
{
    (void)state;
    const char *refused = CAPTURE(SAPPHIRE SAVES_ALL "os/xstate_permitted 0x202e7\n");
    assert_int_equal(number_on(refused, "cpu.amx_present"), 1);
    assert_int_equal(number_on(refused, "cpu.amx_int8"), 0);
    assert_int_equal(
        number_on(CAPTURE(SAPPHIRE SAVES_ALL "os/xstate_permitted 0x602e7\n"), "cpu.amx_int8"), 1);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE "os/xcr0 0xe7\n"), "cpu.amx_present"), 0);
    /* The process could not ask. */
    assert_int_equal(number_on(CAPTURE(SAPPHIRE SAVES_ALL), "cpu.amx_int8"), 0);
}

static void apx_needs_its_registers_saved(void **state)
{
    (void)state;
#define APX "cpuid/7.1 0 0 0 200000\n"
    assert_int_equal(number_on(CAPTURE(SAPPHIRE APX "os/xcr0 0xe02e7\n"), "cpu.apx"), 1);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE APX SAVES_ALL), "cpu.apx"), 0);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE "os/xcr0 0xe02e7\n"), "cpu.apx"), 0);
}

static void a_32_bit_process_has_neither_amx_nor_apx(void **state)
{
    (void)state;
    const char *narrow =
        CAPTURE("os/arch x86\nos/xcr0 0xe02e7\n" APX "cpuid/1.0 806f8 0 7ffafbff bfebfbff\n"
                "cpuid/7.0 1 f1bf2ba9 5f42 3c00000\n");
    assert_int_equal(number_on(narrow, "cpu.avx512f"), 1);
    assert_int_equal(number_on(narrow, "cpu.amx_present"), 0);
    assert_int_equal(number_on(narrow, "cpu.apx"), 0);
}

static void avx10_has_a_version(void **state)
{
    (void)state;
#define AVX10 SAPPHIRE SAVES_ALL "cpuid/7.1 30 0 0 80000\ncpuid/24.0 0 "
    assert_int_equal(number_on(CAPTURE(AVX10 "70001 0 0\n"), "cpu.avx10_1"), 1);
    assert_int_equal(number_on(CAPTURE(AVX10 "70001 0 0\n"), "cpu.avx10_2"), 0);
    assert_int_equal(number_on(CAPTURE(AVX10 "70002 0 0\n"), "cpu.avx10_2"), 1);
    assert_int_equal(number_on(CAPTURE(AVX10 "70002 0 0\n"), "cpu.avx_vnni"), 1);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE SAVES_ALL), "cpu.avx10_1"), 0);
}

static void a_feature_that_the_kernel_withdrew_is_absent(void **state)
{
    (void)state;
    const char *withdrawn = CAPTURE(SAPPHIRE SAVES_ALL "proc/cpuinfo flags: fpu rdrand\n");
    assert_int_equal(number_on(withdrawn, "cpu.rdseed"), 0);
    assert_int_equal(number_on(withdrawn, "cpu.rtm"), 0);
    assert_int_equal(number_on(withdrawn, "cpu.rdrand"), 1);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE SAVES_ALL), "cpu.rdseed"), 1);
}

static void an_unlisted_model_keeps_its_features(void **state)
{
    (void)state;
    const char *future = CAPTURE(WIDE_X86("7000f10") SAVES_ALL);
    assert_string_equal(text_on(future, "cpu.uarch"), "unknown");
    assert_int_equal(number_on(future, "cpu.avx512bw"), 1);
}

static void a_feature_needs_its_prerequisites(void **state)
{
    (void)state;
    assert_int_equal(
        number_on(CAPTURE("os/arch aarch64\nos/hwcap 0x3\nos/hwcap2 0x2\n"), "cpu.sve2"), 0);
    const char *both =
        CAPTURE("os/arch aarch64\nos/hwcap 0x400003\nos/hwcap2 0x2\nos/sve_bytes 32\n");
    assert_int_equal(number_on(both, "cpu.sve2"), 1);
    assert_int_equal(number_on(both, "cpu.sve_bits"), 256);
    assert_int_equal(number_on(both, "cpu.vector_bits"), 256);
    assert_int_equal(number_on(both, "cpu.sme_bits"), 0);
}

static void a_feature_must_be_on_every_core(void **state)
{
    (void)state;
    const char *unequal = CAPTURE("proc/cpuinfo\n" ARM_CPU(
        "0", "0x41", "0xd05") "| Features: asimd "
                              "atomics crc32\n" ARM_CPU("1", "0x41",
                                                        "0xd09") "| Features: asimd crc32\n");
    assert_int_equal(number_on(unequal, "cpu.lse"), 0);
    assert_int_equal(number_on(unequal, "cpu.crc32"), 1);

    const char *misreported = CAPTURE("os/arch aarch64\nos/hwcap 0x7ff\nproc/cpuinfo\n" ARM_CPU(
        "0", "0x41", "0xd05") ARM_CPU("1", "0x53", "0x002"));
    assert_int_equal(number_on(misreported, "cpu.lse"), 0);
    assert_int_equal(number_on(misreported, "cpu.fp16"), 0);
    assert_int_equal(number_on(misreported, "cpu.aes"), 1);
}

static void a_32_bit_arm_kernel_has_its_own_names(void **state)
{
    (void)state;
    const char *narrow =
        CAPTURE("proc/cpuinfo\n| Features: vfp neon asimdbf16\n" ARM_CPU("0", "0x41", "0xd46"));
    assert_string_equal(text_on(narrow, "cpu.arch"), "arm");
    assert_int_equal(number_on(narrow, "cpu.neon"), 1);
    assert_int_equal(number_on(narrow, "cpu.bf16"), 1);
}

static void a_32_bit_arm_process_lacks_what_only_aarch64_has(void **state)
{
    (void)state;
    const char *narrow = CAPTURE("os/arch arm\nproc/cpuinfo Features: asimd asimddp atomics sve\n");
    assert_int_equal(number_on(narrow, "cpu.dotprod"), 1);
    assert_int_equal(number_on(narrow, "cpu.lse"), 0);
    assert_int_equal(number_on(narrow, "cpu.sve"), 0);
    assert_int_equal(number_on(narrow, "cpu.vector_bits"), 128);
}

static void a_draft_vector_extension_is_not_rvv(void **state)
{
    (void)state;
#define HART "proc/cpuinfo\n| processor: 0\n| isa: rv64gcv_zba\n| marchid: 0x0\n| mvendorid: "
    assert_int_equal(number_on(CAPTURE(HART "0x710\n"), "cpu.rvv"), 1);
    assert_int_equal(number_on(CAPTURE(HART "0x710\n"), "cpu.zba"), 1);
    assert_int_equal(number_on(CAPTURE(HART "0x710\n"), "cpu.zbb"), 0);
    assert_int_equal(number_on(CAPTURE(HART "0x5b7\n"), "cpu.rvv"), 0);
    assert_int_equal(number_on(CAPTURE(HART "0x710\nos/hwcap 0x112d\n"), "cpu.rvv"), 0);
#define NO_VENDOR(isa) CAPTURE("os/hwcap 0x20112d\nproc/cpuinfo\n| processor: 0\n| isa: " isa "\n")
    assert_int_equal(number_on(NO_VENDOR("rv64imafdcvsu"), "cpu.rvv"), 0);
    assert_int_equal(number_on(NO_VENDOR("rv64imafdcv_zve64d"), "cpu.rvv"), 1);
}

static void another_architectures_feature_is_false_and_no_evidence_is_unknown(void **state)
{
    (void)state;
    assert_int_equal(number_on(CAPTURE(BIG_LITTLE), "cpu.avx2"), 0);
    assert_int_equal(number_on(CAPTURE(SAPPHIRE SAVES_ALL), "cpu.neon"), 0);
    assert_int_equal(number_on(CAPTURE("os/arch s390x\n"), "cpu.neon"), 0);
    assert_int_equal(number_on(CAPTURE("os/arch s390x\n"), "cpu.vector_bits"), HWPICK_UNKNOWN);
    assert_int_equal(number_on(CAPTURE("os/arch x86_64\n"), "cpu.avx2"), HWPICK_UNKNOWN);
    assert_int_equal(number_on(CAPTURE(""), "cpu.neon"), HWPICK_UNKNOWN);
}

static void disabling_a_feature_disables_its_dependants(void **state)
{
    (void)state;
    struct log_record record = {0};
    hwpick_context *context;
    setenv("HWPICK_DISABLE", " AVX-512; avx3,, sve avx3", 1);
    assert_ok(
        hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_DRY_RUN, .disable = "cpu.fma",
                                            .machine_text = CAPTURE(SAPPHIRE SAVES_ALL),
                                            .log = record_log, .log_user = &record)));
    assert_int_equal(fact_number(context, "cpu.avx512bw"), 0);
    assert_int_equal(fact_number(context, "cpu.avx2"), 1);
    assert_int_equal(fact_number(context, "cpu.x86_level"), 2);
    assert_int_equal(record.warnings, 1);
    assert_contains(record.text, "HWPICK_DISABLE: 'avx3' is not a feature");
    hwpick_close(context);
}

static void a_feature_is_disabled_by_its_familys_name_or_the_kernels(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"AMX", "cpu.amx_present"}, {"pni", "cpu.sse3"}, {"abm", "cpu.lzcnt"}};
    const char *sapphire = CAPTURE(SAPPHIRE SAVES_ALL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        hwpick_context *context;
        assert_ok(
            hwpick_open(&context, HWPICK_PARAMS(.machine_text = sapphire, .disable = cases[i][0],
                                                .flags = HWPICK_OPEN_DRY_RUN)));
        assert_int_equal(number_on(sapphire, cases[i][1]), 1);
        assert_int_equal(fact_number(context, cases[i][1]), 0);
        hwpick_close(context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_text_of_the_table_has_room_to_end),
        cmocka_unit_test(every_prerequisite_is_a_feature_and_every_name_is_unique),
        cmocka_unit_test(a_feature_counts_only_if_the_os_saves_its_registers),
        cmocka_unit_test(avx2_is_absent_when_xsave_is_off),
        cmocka_unit_test(macos_enables_avx512_lazily),
        cmocka_unit_test(amx_needs_the_kernels_permission),
        cmocka_unit_test(apx_needs_its_registers_saved),
        cmocka_unit_test(a_32_bit_process_has_neither_amx_nor_apx),
        cmocka_unit_test(avx10_has_a_version),
        cmocka_unit_test(a_feature_that_the_kernel_withdrew_is_absent),
        cmocka_unit_test(an_unlisted_model_keeps_its_features),
        cmocka_unit_test(a_feature_needs_its_prerequisites),
        cmocka_unit_test(a_feature_must_be_on_every_core),
        cmocka_unit_test(a_32_bit_arm_kernel_has_its_own_names),
        cmocka_unit_test(a_32_bit_arm_process_lacks_what_only_aarch64_has),
        cmocka_unit_test(a_draft_vector_extension_is_not_rvv),
        cmocka_unit_test(another_architectures_feature_is_false_and_no_evidence_is_unknown),
        cmocka_unit_test(a_feature_is_disabled_by_its_familys_name_or_the_kernels),
        scratch_test(disabling_a_feature_disables_its_dependants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
