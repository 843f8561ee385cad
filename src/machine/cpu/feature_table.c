/* x86 bits follow the Intel SDM and Linux's cpufeatures.h, AArch64 bits Linux's <asm/hwcap.h>, and
 * the levels the x86-64 psABI. A prerequisite is what compilers assume when they target a feature.
 */
#include "machine/cpu/feature.h"

#define X86(name, word_, bit_)                                                                     \
    .fact = "cpu." name, .families = HWPICK__X86, .word = HWPICK__##word_, .bit = (bit_)
#define X86_LEVEL(name)                                                                            \
    .fact = "cpu." name, .families = HWPICK__X86, .condition = HWPICK__ONLY_A_GROUP
#define ARM(name, bit_) .fact = "cpu." name, .families = HWPICK__ARM, .hwcap = (bit_)
#define RISCV(name) .fact = "cpu." name, .families = HWPICK__RISCV
#define HWCAP_2(bit_) (64 + (bit_))

enum { NEEDS_OF_AVX10_1 = 1, NEEDS_OF_X86_64_V2, NEEDS_OF_X86_64_V3, NEEDS_OF_X86_64_V4 };

static const char long_needs[][112] = {
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
    [NEEDS_OF_AVX10_1] = "x86_64_v4 avx512ifma avx512vbmi avx512_vbmi2 avx512_vnni avx512_bitalg "
                         "avx512_vpopcntdq avx512_bf16 avx512_fp16",
    [NEEDS_OF_X86_64_V2] = "sse4_2 popcnt cx16 lahf",
    [NEEDS_OF_X86_64_V3] = "x86_64_v2 avx2 fma f16c bmi1 bmi2 lzcnt movbe",
    [NEEDS_OF_X86_64_V4] = "x86_64_v3 avx512bw avx512cd avx512dq avx512vl",
};

/* clang-format off */
const struct hwpick__feature hwpick__features[] = {
    {X86("sse", 1_0_EDX, 25)},
    {X86("sse2", 1_0_EDX, 26), .needs = "sse"},
    {X86("sse3", 1_0_ECX, 0), .needs = "sse2", .flag = "pni"},
    {X86("ssse3", 1_0_ECX, 9), .needs = "sse3"},
    {X86("sse4_1", 1_0_ECX, 19), .needs = "ssse3"},
    {X86("sse4_2", 1_0_ECX, 20), .needs = "sse4_1"},
    {X86("sse4a", EXT1_ECX, 6), .needs = "sse3"},
    {X86("popcnt", 1_0_ECX, 23)},
    {X86("lzcnt", EXT1_ECX, 5), .flag = "abm"},
    {X86("cx16", 1_0_ECX, 13)},
    {X86("lahf", EXT1_ECX, 0), .flag = "lahf_lm"},
    {X86("movbe", 1_0_ECX, 22)},
    {X86("bmi1", 7_0_EBX, 3)},
    {X86("bmi2", 7_0_EBX, 8)},
    {X86("adx", 7_0_EBX, 19)},
    {X86("erms", 7_0_EBX, 9)},
    {X86("fsrm", 7_0_EDX, 4)},
    {X86("clflushopt", 7_0_EBX, 23)},
    {X86("clwb", 7_0_EBX, 24)},
    {X86("movdiri", 7_0_ECX, 27)},
    {X86("movdir64b", 7_0_ECX, 28)},
    {X86("rdrand", 1_0_ECX, 30), .condition = HWPICK__KERNEL_LISTS_IT},
    {X86("rdseed", 7_0_EBX, 18), .condition = HWPICK__KERNEL_LISTS_IT},
    {X86("hle", 7_0_EBX, 4), .condition = HWPICK__KERNEL_LISTS_IT},
    {X86("rtm", 7_0_EBX, 11), .condition = HWPICK__KERNEL_LISTS_IT},
    {X86("waitpkg", 7_0_ECX, 5), .condition = HWPICK__KERNEL_LISTS_IT},
    {X86("pclmulqdq", 1_0_ECX, 1), .needs = "sse2"},
    {X86("sha_ni", 7_0_EBX, 29), .needs = "sse2"},
    {X86("gfni", 7_0_ECX, 8), .needs = "sse2"},
    {X86("avx", 1_0_ECX, 28), .needs = "sse4_2", .condition = HWPICK__OS_SAVES_YMM},
    {X86("f16c", 1_0_ECX, 29), .needs = "avx"},
    {X86("fma", 1_0_ECX, 12), .needs = "avx"},
    {X86("fma4", EXT1_ECX, 16), .needs = "avx"},
    {X86("xop", EXT1_ECX, 11), .needs = "fma4"},
    {X86("avx2", 7_0_EBX, 5), .needs = "avx"},
    {X86("vaes", 7_0_ECX, 9), .needs = "avx2 aes"},
    {X86("vpclmulqdq", 7_0_ECX, 10), .needs = "avx pclmulqdq"},
    {X86("avx_vnni", 7_1_EAX, 4), .needs = "avx2"},
    {X86("avx_vnni_int8", 7_1_EDX, 4), .needs = "avx2", .unlisted = true},
    {X86("avx_vnni_int16", 7_1_EDX, 10), .needs = "avx2", .unlisted = true},
    {X86("avx_ifma", 7_1_EAX, 23), .needs = "avx2", .unlisted = true},
    {X86("avx_ne_convert", 7_1_EDX, 5), .needs = "avx2", .unlisted = true},
    {X86("avx512f", 7_0_EBX, 16), .needs = "avx2 fma f16c", .condition = HWPICK__OS_SAVES_ZMM},
    {X86("avx512cd", 7_0_EBX, 28), .needs = "avx512f"},
    {X86("avx512dq", 7_0_EBX, 17), .needs = "avx512f"},
    {X86("avx512bw", 7_0_EBX, 30), .needs = "avx512f"},
    {X86("avx512vl", 7_0_EBX, 31), .needs = "avx512f"},
    {X86("avx512ifma", 7_0_EBX, 21), .needs = "avx512f"},
    {X86("avx512vbmi", 7_0_ECX, 1), .needs = "avx512bw"},
    {X86("avx512_vbmi2", 7_0_ECX, 6), .needs = "avx512bw"},
    {X86("avx512_vnni", 7_0_ECX, 11), .needs = "avx512f"},
    {X86("avx512_bitalg", 7_0_ECX, 12), .needs = "avx512bw"},
    {X86("avx512_vpopcntdq", 7_0_ECX, 14), .needs = "avx512f"},
    {X86("avx512_vp2intersect", 7_0_EDX, 8), .needs = "avx512f"},
    {X86("avx512_bf16", 7_1_EAX, 5), .needs = "avx512bw"},
    {X86("avx512_fp16", 7_0_EDX, 23), .needs = "avx512bw"},
    {X86("avx10_1", 7_1_EDX, 19), .unlisted = true,
     .long_needs = NEEDS_OF_AVX10_1},
    {X86("avx10_2", 7_1_EDX, 19), .needs = "avx10_1", .unlisted = true,
     .condition = HWPICK__AVX10_VERSION_2},
    {X86("apx", 7_1_EDX, 21), .needs = "avx2", .unlisted = true, .condition = HWPICK__OS_SAVES_APX},
    {X86("amx_present", 7_0_EDX, 24), .flag = "amx_tile", .condition = HWPICK__OS_SAVES_TILES},
    {X86("amx_tile", 7_0_EDX, 24), .needs = "amx_present", .condition = HWPICK__AMX_PERMITTED},
    {X86("amx_int8", 7_0_EDX, 25), .needs = "amx_tile"},
    {X86("amx_bf16", 7_0_EDX, 22), .needs = "amx_tile"},
    {X86("amx_fp16", 7_1_EAX, 21), .needs = "amx_tile", .unlisted = true},
    {X86("amx_complex", 7_1_EDX, 8), .needs = "amx_tile", .unlisted = true},
    {X86_LEVEL("x86_64_v2"), .long_needs = NEEDS_OF_X86_64_V2},
    {X86_LEVEL("x86_64_v3"), .long_needs = NEEDS_OF_X86_64_V3},
    {X86_LEVEL("x86_64_v4"), .long_needs = NEEDS_OF_X86_64_V4},

    {.fact = "cpu.aes", .families = HWPICK__X86 | HWPICK__ARM, .needs = "sse2 neon",
     .word = HWPICK__1_0_ECX, .bit = 25, .hwcap = 3, .sysctl = "arm.FEAT_AES"},

    {ARM("neon", 1), .flag = "asimd", .sysctl = "neon"},
    {ARM("pmull", 4), .needs = "neon", .sysctl = "arm.FEAT_PMULL"},
    {ARM("sha1", 5), .needs = "neon", .sysctl = "arm.FEAT_SHA1"},
    {ARM("sha2", 6), .needs = "neon", .sysctl = "arm.FEAT_SHA256"},
    {ARM("sha3", 17), .needs = "sha2", .sysctl = "armv8_2_sha3"},
    {ARM("sha512", 21), .needs = "sha2", .sysctl = "armv8_2_sha512"},
    {ARM("sm3", 18), .needs = "neon"},
    {ARM("sm4", 19), .needs = "neon"},
    {ARM("crc32", 7), .sysctl = "armv8_crc32"},
    {ARM("lse", 8), .flag = "atomics", .sysctl = "armv8_1_atomics",
     .condition = HWPICK__NO_ARMV8_0_CORE},
    {ARM("lse2", 25), .needs = "lse", .flag = "uscat", .sysctl = "arm.FEAT_LSE2"},
    {ARM("rcpc", 15), .flag = "lrcpc", .sysctl = "arm.FEAT_LRCPC",
     .condition = HWPICK__NO_ARMV8_0_CORE},
    {ARM("rng", HWCAP_2(16))},
    {ARM("mops", HWCAP_2(43))},
    {ARM("cssc", HWCAP_2(34)), .sysctl = "arm.FEAT_CSSC"},
    {ARM("rdm", 12), .needs = "neon", .flag = "asimdrdm", .sysctl = "arm.FEAT_RDM",
     .condition = HWPICK__NO_ARMV8_0_CORE},
    {ARM("fp16", 10), .needs = "neon", .flag = "asimdhp", .sysctl = "neon_fp16",
     .condition = HWPICK__NO_ARMV8_0_CORE},
    {ARM("fhm", 23), .needs = "fp16", .flag = "asimdfhm", .sysctl = "armv8_2_fhm"},
    {ARM("fcma", 14), .needs = "neon", .sysctl = "armv8_3_compnum"},
    {ARM("jscvt", 13), .needs = "neon", .sysctl = "arm.FEAT_JSCVT"},
    {ARM("frint", HWCAP_2(8)), .needs = "neon", .sysctl = "arm.FEAT_FRINTTS"},
    {ARM("dotprod", 20), .needs = "neon", .flag = "asimddp", .sysctl = "arm.FEAT_DotProd",
     .condition = HWPICK__NO_ARMV8_0_CORE},
    {ARM("i8mm", HWCAP_2(13)), .needs = "neon", .sysctl = "arm.FEAT_I8MM"},
    {ARM("bf16", HWCAP_2(14)), .needs = "neon", .sysctl = "arm.FEAT_BF16"},
    {ARM("sve", 22), .needs = "neon"},
    {ARM("sve_i8mm", HWCAP_2(9)), .needs = "sve i8mm", .flag = "svei8mm"},
    {ARM("sve_bf16", HWCAP_2(12)), .needs = "sve bf16", .flag = "svebf16"},
    {ARM("sve_f32mm", HWCAP_2(10)), .needs = "sve", .flag = "svef32mm"},
    {ARM("sve_f64mm", HWCAP_2(11)), .needs = "sve", .flag = "svef64mm"},
    {ARM("sve2", HWCAP_2(1)), .needs = "sve"},
    {ARM("sve2_aes", HWCAP_2(2)), .needs = "sve2 aes", .flag = "sveaes"},
    {ARM("sve2_pmull", HWCAP_2(3)), .needs = "sve2 pmull", .flag = "svepmull"},
    {ARM("sve2_bitperm", HWCAP_2(4)), .needs = "sve2", .flag = "svebitperm"},
    {ARM("sve2_sha3", HWCAP_2(5)), .needs = "sve2 sha3", .flag = "svesha3"},
    {ARM("sve2_sm4", HWCAP_2(6)), .needs = "sve2 sm4", .flag = "svesm4"},
    {ARM("sve2p1", HWCAP_2(36)), .needs = "sve2"},
    /* Apple's chips have SME and no SVE. */
    {ARM("sme", HWCAP_2(23)), .needs = "neon", .sysctl = "arm.FEAT_SME"},
    {ARM("sme_i16i64", HWCAP_2(24)), .needs = "sme", .flag = "smei16i64",
     .sysctl = "arm.FEAT_SME_I16I64"},
    {ARM("sme_f64f64", HWCAP_2(25)), .needs = "sme", .flag = "smef64f64",
     .sysctl = "arm.FEAT_SME_F64F64"},
    {ARM("sme2", HWCAP_2(37)), .needs = "sme", .sysctl = "arm.FEAT_SME2"},
    {ARM("sme2p1", HWCAP_2(38)), .needs = "sme2", .sysctl = "arm.FEAT_SME2p1"},

    {RISCV("rvm"), .flag = "m"},
    {RISCV("rva"), .flag = "a"},
    {RISCV("rvf"), .flag = "f"},
    {RISCV("rvd"), .needs = "rvf", .flag = "d"},
    {RISCV("rvc"), .flag = "c"},
    {RISCV("rvv"), .needs = "rvd", .flag = "v"},
    {RISCV("zba")},
    {RISCV("zbb")},
    {RISCV("zbc")},
    {RISCV("zbs")},
    {RISCV("zbkb")},
    {RISCV("zicond")},
    {RISCV("zicboz")},
    {RISCV("zacas"), .needs = "rva"},
    {RISCV("zfa"), .needs = "rvf"},
    {RISCV("zfh"), .needs = "rvf"},
    {RISCV("zvfh"), .needs = "rvv"},
    {RISCV("zvbb"), .needs = "rvv"},
    {RISCV("zvbc"), .needs = "rvv"},
    {RISCV("zvkned"), .needs = "rvv"},
};
/* clang-format on */

const size_t hwpick__feature_count = HWPICK__COUNT(hwpick__features);

_Static_assert(HWPICK__COUNT(hwpick__features) <= HWPICK__MAX_FEATURES, "raise the limit");

const char *hwpick__feature_needs(size_t index)
{
    const struct hwpick__feature *feature = &hwpick__features[index];
    return feature->long_needs ? long_needs[feature->long_needs] : feature->needs;
}

size_t hwpick__feature_find(struct hwpick__span name)
{
    size_t index = 0;
    while (index < hwpick__feature_count && !hwpick__span_is(name, hwpick__feature_name(index)))
        index++;
    return index;
}
