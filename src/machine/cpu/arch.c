/* The architecture, as the process knows it or as a copy's files betray it. */
#include "machine/state.h"

static const struct hwpick__arch architectures[] = {
    {"x86_64", HWPICK__X86},    {"x86", HWPICK__X86},           {"aarch64", HWPICK__ARM},
    {"arm", HWPICK__ARM},       {"riscv64", HWPICK__RISCV},     {"riscv32", HWPICK__RISCV},
    {"ppc64le", HWPICK__OTHER}, {"ppc64", HWPICK__OTHER},       {"s390x", HWPICK__OTHER},
    {"ia64", HWPICK__OTHER},    {"loongarch64", HWPICK__OTHER}, {"sparc64", HWPICK__OTHER},
    {NULL, HWPICK__OTHER},
};

static const struct hwpick__arch *arch_named(struct hwpick__span name)
{
    const struct hwpick__arch *arch = architectures;
    while (arch->name && !hwpick__span_is(name, arch->name))
        arch++;
    return arch;
}

static bool info_starts(const struct hwpick__cpuinfo *info, enum hwpick__info field,
                        const char *prefix)
{
    struct hwpick__span value = hwpick__cpuinfo_first(info, field);
    return hwpick__span_skip(&value, prefix);
}

static const char *arm_arch_from_cpuinfo(const struct hwpick__cpuinfo *info)
{
    /* A 32-bit kernel on a 64-bit core says 7, and a 64-bit one may show a 32-bit reader the flags
     * that it could use. */
    struct hwpick__span flags = hwpick__cpuinfo_first(info, HWPICK__INFO_FLAGS);
    bool wide = hwpick__list_has(flags, ' ', "asimd") ||
                (!hwpick__list_has(flags, ' ', "vfp") &&
                 (info_starts(info, HWPICK__INFO_ARM_ARCHITECTURE, "8") ||
                  info_starts(info, HWPICK__INFO_ARM_ARCHITECTURE, "AArch64")));
    return wide ? "aarch64" : "arm";
}

/* Each architecture's kernel writes fields of its own. POWER's do not tell the byte order. */
static const char *arch_from_cpuinfo(const struct hwpick__cpuinfo *info)
{
    static const struct {
        enum hwpick__info field;
        char prefix[12], arch[12];
    } signs[] = {
        {HWPICK__INFO_ISA, "rv32", "riscv32"},          {HWPICK__INFO_ISA, "rv", "riscv64"},
        {HWPICK__INFO_ISA, "loongarch", "loongarch64"}, {HWPICK__INFO_ISA, "IA-64", "ia64"},
        {HWPICK__INFO_ISA, "sun4u", "sparc64"},         {HWPICK__INFO_ISA, "sun4v", "sparc64"},
        {HWPICK__INFO_POWER_CPU, "PPC970", "ppc64"},    {HWPICK__INFO_POWER_CPU, "Cell", "ppc64"},
        {HWPICK__INFO_POWER_CPU, "PA6T", "ppc64"},      {HWPICK__INFO_POWER_CPU, "e5500", "ppc64"},
        {HWPICK__INFO_POWER_CPU, "e6500", "ppc64"},
    };
    struct hwpick__span flags = hwpick__cpuinfo_first(info, HWPICK__INFO_FLAGS);
    if (hwpick__cpuinfo_first(info, HWPICK__INFO_IMPLEMENTER).len ||
        hwpick__list_has(flags, ' ', "asimd"))
        return arm_arch_from_cpuinfo(info);
    for (size_t i = 0; i < HWPICK__COUNT(signs); i++)
        if (info_starts(info, signs[i].field, signs[i].prefix))
            return signs[i].arch;
    if (hwpick__cpuinfo_is_ibm_z(info))
        return "s390x";
    if (hwpick__power_design(hwpick__cpuinfo_first(info, HWPICK__INFO_POWER_CPU)).name)
        return "ppc64";
    if (hwpick__cpuinfo_first(info, HWPICK__INFO_FAMILY).len &&
        hwpick__cpuinfo_first(info, HWPICK__INFO_VENDOR).len)
        return !flags.len || hwpick__list_has(flags, ' ', "lm") ? "x86_64" : "x86";
    return NULL;
}

static const char *arch_from_evidence(struct hwpick__machine *machine)
{
    enum { LONG_MODE_BIT = 29 };
    const char *name = arch_from_cpuinfo(hwpick__machine_cpuinfo(machine));
    if (name)
        return name;
    if (hwpick__machine_cpuid(machine, 1, 0).eax)
        return hwpick__machine_cpuid(machine, 0x80000001, 0).edx >> LONG_MODE_BIT & 1 ? "x86_64"
                                                                                      : "x86";
    struct hwpick__span brand;
    hwpick__source_text(&machine->source, &brand, "sysctl/machdep.cpu.brand_string");
    bool arm = hwpick__span_skip(&brand, "Apple ") || hwpick__machine_arm_core(machine, 0, NULL) ||
               hwpick__machine_mac_number(machine, "hw.optional.arm64");
    return arm ? "aarch64" : NULL;
}

const struct hwpick__arch *hwpick__machine_arch(struct hwpick__machine *machine)
{
    if (machine->arch)
        return machine->arch;
    struct hwpick__span name;
    hwpick__source_text(&machine->source, &name, "os/arch");
    const struct hwpick__arch *arch = arch_named(name);
    if (!arch->name)
        arch = arch_named(hwpick__span_of(arch_from_evidence(machine)));
    if (!machine->source.failed)
        machine->arch = arch;
    return arch;
}
