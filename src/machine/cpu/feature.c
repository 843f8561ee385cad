/* Whether this process can use a feature: the CPU has it, on every core; the OS enables it; its
 * prerequisites hold; and the user has not disabled it. Models play no part. */
#include "machine/state.h"

#include <string.h>

enum {
    OSXSAVE_BIT = 27,
    RTM_ALWAYS_ABORT_BIT = 11,
    HWCAP_CPUID_BIT = 11,
    EXYNOS_M3 = HWPICK__ARM_CORE(0x53, 0x002),
    THEAD_VENDOR = 0x5b7
};

static enum hwpick__truth truth_of(bool holds)
{
    return holds ? HWPICK__YES : HWPICK__NO;
}

/* Empty if Linux does not show it. */
static const char *kernel_flag(size_t index)
{
    const struct hwpick__feature *feature = &hwpick__features[index];
    return feature->flag[0] || feature->unlisted ? feature->flag : hwpick__feature_name(index);
}

static bool flags_list(const struct hwpick__info_record *record, const char *flag)
{
    struct hwpick__span flags = record->fields[HWPICK__INFO_FLAGS];
    /* 32-bit Arm has its own names for two. */
    return hwpick__list_has(flags, ' ', flag) ||
           (strcmp(flag, "asimd") == 0 && hwpick__list_has(flags, ' ', "neon")) ||
           (strcmp(flag, "bf16") == 0 && hwpick__list_has(flags, ' ', "asimdbf16"));
}

/* T-Head's first cores say "v" for a draft whose instructions differ from version 1.0's. Linux gave
 * the vendor before it supported 1.0, so without one only 1.0's own subsets tell the two apart. */
static bool riscv_v_is_ratified(const struct hwpick__info_record *record)
{
    uint64_t vendor;
    uint64_t core;
    if (!hwpick__parse_hex(record->fields[HWPICK__INFO_MVENDORID], &vendor) ||
        !hwpick__parse_hex(record->fields[HWPICK__INFO_MARCHID], &core))
        return hwpick__list_has(record->fields[HWPICK__INFO_ISA], '_', "zve64d");
    return vendor != THEAD_VENDOR || core != 0;
}

/* "rv64imafdc_zba_zbb": single letters, then longer names. */
static bool riscv_lists(const struct hwpick__info_record *record, const char *flag)
{
    struct hwpick__span rest = record->fields[HWPICK__INFO_ISA];
    struct hwpick__span letters;
    hwpick__span_next(&rest, '_', &letters);
    if (flag[1])
        return hwpick__list_has(rest, '_', flag);
    if (flag[0] == 'v' && !riscv_v_is_ratified(record))
        return false;
    for (size_t i = strlen("rv64"); i < letters.len && !strchr("zx", letters.at[i]); i++)
        if (letters.at[i] == flag[0] || (letters.at[i] == 'g' && strchr("mafd", flag[0])))
            return true;
    return false;
}

static enum hwpick__truth every_cpu_lists(struct hwpick__machine *machine, size_t index)
{
    const struct hwpick__cpuinfo *info = hwpick__machine_cpuinfo(machine);
    bool riscv = hwpick__features[index].families == HWPICK__RISCV;
    enum hwpick__info field = riscv ? HWPICK__INFO_ISA : HWPICK__INFO_FLAGS;
    const char *flag = kernel_flag(index);
    if (!flag[0] || !hwpick__cpuinfo_first(info, field).len)
        return HWPICK__MAYBE;
    for (size_t i = 0; i < info->count; i++) {
        const struct hwpick__info_record *record = &info->records[i];
        bool seen = i && record->fields[field].at == record[-1].fields[field].at;
        if (!seen && !(riscv ? riscv_lists : flags_list)(record, flag))
            return HWPICK__NO;
    }
    return HWPICK__YES;
}

static bool cpuid_bit(struct hwpick__machine *machine, enum hwpick__cpuid_word word, unsigned bit)
{
    static const uint32_t places[][3] = {
        [HWPICK__1_0_ECX] = {1, 0, 2}, [HWPICK__1_0_EDX] = {1, 0, 3},
        [HWPICK__7_0_EBX] = {7, 0, 1}, [HWPICK__7_0_ECX] = {7, 0, 2},
        [HWPICK__7_0_EDX] = {7, 0, 3}, [HWPICK__7_1_EAX] = {7, 1, 0},
        [HWPICK__7_1_EDX] = {7, 1, 3}, [HWPICK__EXT1_ECX] = {0x80000001, 0, 2},
    };
    struct hwpick__cpuid leaf = hwpick__machine_cpuid(machine, places[word][0], places[word][1]);
    const uint32_t registers[] = {leaf.eax, leaf.ebx, leaf.ecx, leaf.edx};
    return registers[places[word][2]] >> bit & 1;
}

/* CPUID describes the silicon. Unless the OS also saves the registers, their first use faults. */
static bool os_saves(struct hwpick__machine *machine, uint64_t state)
{
    uint64_t saved;
    if (!cpuid_bit(machine, HWPICK__1_0_ECX, OSXSAVE_BIT))
        return false;
    /* A dump lacks XCR0. What the CPU is able to save is the nearest thing. */
    if (!hwpick__source_number(&machine->source, &saved, "os/xcr0"))
        saved = hwpick__machine_cpuid(machine, 0xd, 0).eax;
    /* macOS turns the AVX-512 state on for a thread when it first faults. */
    uint64_t lazily;
    if (state == XSTATE_ZMM && (saved & state) == XSTATE_YMM &&
        hwpick__source_number(&machine->source, &lazily, "sysctl/hw.optional.avx512f"))
        return lazily != 0;
    return (saved & state) == state;
}

/* A sandbox may refuse the question while the host's XCR0 shows through. Only a dump, which has no
 * process, has neither answer. */
static bool amx_is_permitted(struct hwpick__source *source)
{
    uint64_t state;
    if (hwpick__source_number(source, &state, "os/xstate_permitted"))
        return (state & XSTATE_TILES) == XSTATE_TILES;
    return !hwpick__source_number(source, &state, "os/xcr0");
}

static bool in_64_bit_mode(struct hwpick__machine *machine)
{
    return strcmp(hwpick__machine_arch(machine)->name, "x86_64") == 0;
}

static bool x86_condition_holds(struct hwpick__machine *machine, size_t index)
{
    switch (hwpick__features[index].condition) {
    case HWPICK__OS_SAVES_YMM:
        return os_saves(machine, XSTATE_YMM);
    case HWPICK__OS_SAVES_ZMM:
        return os_saves(machine, XSTATE_ZMM);
    case HWPICK__OS_SAVES_TILES:
        return in_64_bit_mode(machine) && os_saves(machine, XSTATE_TILES);
    case HWPICK__OS_SAVES_APX:
        return in_64_bit_mode(machine) && os_saves(machine, XSTATE_APX);
    case HWPICK__AMX_PERMITTED:
        return amx_is_permitted(&machine->source);
    case HWPICK__KERNEL_LISTS_IT:
        if (strcmp(hwpick__feature_name(index), "rtm") == 0 &&
            cpuid_bit(machine, HWPICK__7_0_EDX, RTM_ALWAYS_ABORT_BIT))
            return false;
        return every_cpu_lists(machine, index) != HWPICK__NO;
    case HWPICK__AVX10_VERSION_2:
        return (hwpick__machine_cpuid(machine, 0x24, 0).ebx & 0xff) >= 2;
    default:
        return true;
    }
}

static enum hwpick__truth x86_reports(struct hwpick__machine *machine, size_t index)
{
    const struct hwpick__feature *feature = &hwpick__features[index];
    if (feature->condition == HWPICK__ONLY_A_GROUP)
        return HWPICK__YES;
    if (!hwpick__machine_cpuid(machine, 1, 0).eax)
        return every_cpu_lists(machine, index);
    return truth_of(cpuid_bit(machine, feature->word, feature->bit) &&
                    x86_condition_holds(machine, index));
}

static enum hwpick__truth arm_kernel_reports(struct hwpick__machine *machine, size_t index)
{
    const struct hwpick__feature *feature = &hwpick__features[index];
    struct hwpick__source *source = &machine->source;
    uint64_t value;
    /* The kernel has already reduced these to what all cores share. A 32-bit process has others. */
    if (strcmp(hwpick__machine_arch(machine)->name, "aarch64") == 0 &&
        (feature->hwcap < 64 ? hwpick__source_number(source, &value, "os/hwcap")
                             : hwpick__source_number(source, &value, "os/hwcap2")))
        return truth_of(value >> feature->hwcap % 64 & 1);
    if (hwpick__machine_is_mac(machine))
        return hwpick__machine_mac_feature(machine, index);
    enum hwpick__truth truth = hwpick__windows_arm_feature(source, hwpick__feature_name(index));
    return truth != HWPICK__MAYBE ? truth : every_cpu_lists(machine, index);
}

/* The Exynos 9810's kernel reports its Cortex-A55's features, on which its Exynos M3 faults. */
static bool has_armv8_0_big_core(struct hwpick__machine *machine)
{
    /* A kernel that is new enough to set this bit is trusted, which saves reading a file. */
    uint64_t hwcap;
    if (hwpick__source_number(&machine->source, &hwcap, "os/hwcap") && hwcap >> HWCAP_CPUID_BIT & 1)
        return false;
    const struct hwpick__cpuinfo *info = hwpick__machine_cpuinfo(machine);
    for (size_t i = 0; i < info->count; i++)
        if (hwpick__machine_arm_core(machine, (unsigned)i, &info->records[i]) == EXYNOS_M3)
            return true;
    return false;
}

/* A 64-bit kernel shows a 32-bit process the flags of the 64-bit instruction set. */
static bool exists_in_aarch32(size_t index)
{
    static const char names[] =
        "neon aes pmull sha1 sha2 crc32 rdm fp16 fhm fcma jscvt dotprod i8mm bf16";
    return hwpick__list_has(hwpick__span_of(names), ' ', hwpick__feature_name(index));
}

static enum hwpick__truth arm_reports(struct hwpick__machine *machine, size_t index)
{
    if (strcmp(hwpick__machine_arch(machine)->name, "arm") == 0 && !exists_in_aarch32(index))
        return HWPICK__NO;
    enum hwpick__truth truth = arm_kernel_reports(machine, index);
    if (truth == HWPICK__YES && hwpick__features[index].condition == HWPICK__NO_ARMV8_0_CORE &&
        has_armv8_0_big_core(machine))
        return HWPICK__NO;
    return truth;
}

/* AT_HWCAP has a bit for each single letter, and lacks V if this process may not use vectors. */
static enum hwpick__truth riscv_reports(struct hwpick__machine *machine, size_t index)
{
    const char *flag = kernel_flag(index);
    enum hwpick__truth listed = every_cpu_lists(machine, index);
    uint64_t letters;
    if (listed == HWPICK__NO || flag[1] ||
        !hwpick__source_number(&machine->source, &letters, "os/hwcap"))
        return listed;
    return truth_of(letters >> (flag[0] - 'a') & 1);
}

static bool real_cpu_has(struct hwpick__machine *machine, size_t index)
{
    /* The two families' "aes" are different instructions. */
    struct hwpick__machine *real = machine->real;
    bool has = hwpick__machine_arch(real)->family == hwpick__machine_arch(machine)->family &&
               hwpick__machine_feature(real, index) == HWPICK__YES;
    machine->source.failed |= !hwpick__machine_settle(real);
    return has;
}

static enum hwpick__truth feature_decide(struct hwpick__machine *machine, size_t index)
{
    const struct hwpick__arch *arch = hwpick__machine_arch(machine);
    if (!arch->name)
        return HWPICK__MAYBE;
    if (!(hwpick__features[index].families & arch->family))
        return HWPICK__NO;
    enum hwpick__truth truth = arch->family == HWPICK__X86   ? x86_reports(machine, index)
                               : arch->family == HWPICK__ARM ? arm_reports(machine, index)
                                                             : riscv_reports(machine, index);
    if (machine->real && truth != HWPICK__NO && !real_cpu_has(machine, index))
        return HWPICK__NO;
    struct hwpick__span needs = hwpick__span_of(hwpick__feature_needs(index));
    for (struct hwpick__span name; truth != HWPICK__NO && hwpick__span_word(&needs, &name);) {
        size_t needed = hwpick__feature_find(name);
        if (hwpick__features[needed].families & arch->family) {
            enum hwpick__truth other = hwpick__machine_feature(machine, needed);
            truth = other < truth ? other : truth;
        }
    }
    return truth;
}

enum hwpick__truth hwpick__machine_feature(struct hwpick__machine *machine, size_t index)
{
    enum hwpick__truth truth = machine->features[index];
    if (truth == HWPICK__UNASKED)
        truth = feature_decide(machine, index);
    if (!machine->source.failed)
        machine->features[index] = (uint8_t)truth;
    return truth;
}

enum hwpick__truth hwpick__machine_has(struct hwpick__machine *machine, const char *feature)
{
    return hwpick__machine_feature(machine, hwpick__feature_find(hwpick__span_of(feature)));
}

/* Forgives case and punctuation: "SSE4.2", "avx512-vnni", "x86-64-v3". */
static bool spells(struct hwpick__span typed, const char *name)
{
    for (size_t i = 0;; i++, name++) {
        while (i < typed.len && strchr("._-", typed.at[i]))
            i++;
        name += *name == '_';
        if (i == typed.len || !*name || hwpick__lower(typed.at[i]) != *name)
            return i == typed.len && !*name;
    }
}

static size_t feature_spelt(struct hwpick__span word)
{
    if (spells(word, "avx512"))
        word = hwpick__span_of("avx512f");
    if (spells(word, "amx"))
        word = hwpick__span_of("amx_present");
    if (spells(word, "avx10"))
        word = hwpick__span_of("avx10_1");
    for (size_t i = 0; i < hwpick__feature_count; i++)
        if (spells(word, hwpick__feature_name(i)))
            return i;
    for (size_t i = 0; i < hwpick__feature_count; i++)
        if (strlen(kernel_flag(i)) > 1 && spells(word, kernel_flag(i)))
            return i;
    return hwpick__feature_count;
}

bool hwpick__feature_disable(struct hwpick__machine *machine, struct hwpick__span word,
                             struct hwpick__nearest *nearest)
{
    hwpick__span_skip(&word, "cpu.");
    size_t index = feature_spelt(word);
    if (index < hwpick__feature_count) {
        machine->features[index] = HWPICK__NO;
        return true;
    }
    for (size_t i = 0; i < hwpick__feature_count; i++)
        hwpick__nearest_offer(nearest, hwpick__feature_name(i));
    return false;
}
