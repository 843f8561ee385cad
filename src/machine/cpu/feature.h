/* Instruction set features: where each is reported, and what it depends on. */
#ifndef HWPICK_MACHINE_CPU_FEATURE_H
#define HWPICK_MACHINE_CPU_FEATURE_H

#include "base/text.h"

/* Architectures that share their features and their way of naming cores. */
enum hwpick__family { HWPICK__OTHER = 0, HWPICK__X86 = 1, HWPICK__ARM = 2, HWPICK__RISCV = 4 };

enum hwpick__truth { HWPICK__UNASKED, HWPICK__NO, HWPICK__MAYBE, HWPICK__YES };

/* The words of CPUID that hold features, as LEAF_SUBLEAF_REGISTER. Their order is public. */
enum hwpick__cpuid_word {
    HWPICK__NO_WORD,
    HWPICK__1_0_ECX,
    HWPICK__1_0_EDX,
    HWPICK__7_0_EBX,
    HWPICK__7_0_ECX,
    HWPICK__7_0_EDX,
    HWPICK__7_1_EAX,
    HWPICK__7_1_EDX,
    HWPICK__EXT1_ECX
};

/* Bits of XCR0. */
enum { XSTATE_YMM = 0x6, XSTATE_ZMM = 0xe6, XSTATE_TILES = 0x60000, XSTATE_APX = 0x80000 };

/* What else must hold before an instruction works. */
enum hwpick__feature_condition {
    HWPICK__ALWAYS,
    HWPICK__OS_SAVES_YMM,
    HWPICK__OS_SAVES_ZMM,
    HWPICK__OS_SAVES_TILES,
    HWPICK__OS_SAVES_APX,
    HWPICK__AMX_PERMITTED,
    HWPICK__KERNEL_LISTS_IT, /* Linux withdraws it on some CPUs, and CPUID goes on showing it. */
    HWPICK__AVX10_VERSION_2,
    HWPICK__NO_ARMV8_0_CORE, /* Little cores have it, and have been paired with big ones without. */
    HWPICK__ONLY_A_GROUP     /* It stands for its prerequisites. */
};

/* Holds no pointer, so that loading the library does not touch the table. */
struct hwpick__feature {
    char fact[24];      /* "cpu.avx2" */
    char needs[16];     /* Read it through hwpick__feature_needs(). */
    char flag[12];      /* In /proc/cpuinfo. Empty: the same name. */
    char sysctl[20];    /* After "hw.optional.". Empty: no Mac has it. */
    bool unlisted;      /* Linux does not show it. */
    uint8_t long_needs; /* In place of `needs`: a row of feature_table.c's long lists. */
    uint8_t families;
    uint8_t word;      /* enum hwpick__cpuid_word */
    uint8_t bit;       /* In that word. */
    uint8_t condition; /* enum hwpick__feature_condition */
    uint8_t hwcap;     /* AArch64: the bit of AT_HWCAP, or 64 plus that of AT_HWCAP2. */
};

enum { HWPICK__MAX_FEATURES = 160 };

extern const struct hwpick__feature hwpick__features[];
extern const size_t hwpick__feature_count;

static inline const char *hwpick__feature_name(size_t index)
{
    return hwpick__features[index].fact + sizeof "cpu." - 1;
}

/* Features, split by spaces. Those of another family do not count. */
const char *hwpick__feature_needs(size_t index);

/* hwpick__feature_count if there is none of that name. */
size_t hwpick__feature_find(struct hwpick__span name);

#endif
