/* CPUID: the instruction, or a dump of it in a copied tree as hwloc-gather-cpuid writes one. */
#include "machine/gather/gather.h"

#include <stdio.h>
#include <string.h>

#if defined(_MSC_VER) && (defined(_M_X64) || defined(_M_IX86))

#include <intrin.h>

struct hwpick__cpuid hwpick__run_cpuid(uint32_t leaf, uint32_t subleaf)
{
    int words[4];
    /* Past its last leaf, an Intel CPU answers with that leaf's data. */
    __cpuidex(words, (int)(leaf & 0x80000000), 0);
    if ((uint32_t)words[0] < leaf)
        return (struct hwpick__cpuid){0};
    __cpuidex(words, (int)leaf, (int)subleaf);
    return (struct hwpick__cpuid){(uint32_t)words[0], (uint32_t)words[1], (uint32_t)words[2],
                                  (uint32_t)words[3]};
}

#if defined(__clang__)
__attribute__((target("xsave")))
#endif
bool hwpick__run_xgetbv(uint64_t *xcr0)
{
    enum { OS_USES_XSAVE = 1 << 27 };
    if (!(hwpick__run_cpuid(1, 0).ecx & OS_USES_XSAVE))
        return false;
    *xcr0 = _xgetbv(0);
    return true;
}

#elif defined(__x86_64__) || defined(__i386__)

#include <cpuid.h>

#if defined(__GLIBC__) && defined(__has_include)
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define HWPICK__GLIBC_CPUID 1
#endif
#endif

/* In a virtual machine each CPUID traps to the hypervisor, for microseconds. glibc has already paid
 * for the leaves that hold features. */
static bool cpuid_from_libc(uint32_t leaf, uint32_t subleaf, struct hwpick__cpuid *out)
{
#if defined(HWPICK__GLIBC_CPUID)
    static const uint32_t kept[][3] = {
        {1, 0, CPUID_INDEX_1},
        {7, 0, CPUID_INDEX_7},
        {7, 1, CPUID_INDEX_7_ECX_1},
        {0x80000001, 0, CPUID_INDEX_80000001},
    };
    for (size_t i = 0; i < HWPICK__COUNT(kept); i++) {
        if (kept[i][0] != leaf || kept[i][1] != subleaf)
            continue;
        const unsigned *saved = __x86_get_cpuid_feature_leaf(kept[i][2])->cpuid_array;
        *out = (struct hwpick__cpuid){saved[0], saved[1], saved[2], saved[3]};
        /* glibc leaves them empty for a vendor that it does not know. */
        return __x86_get_cpuid_feature_leaf(CPUID_INDEX_1)->cpuid_array[3] != 0 &&
               (leaf != 0x80000001 || out->edx != 0);
    }
#else
    (void)leaf, (void)subleaf, (void)out;
#endif
    return false;
}

struct hwpick__cpuid hwpick__run_cpuid(uint32_t leaf, uint32_t subleaf)
{
    struct hwpick__cpuid out = {0};
    if (cpuid_from_libc(leaf, subleaf, &out))
        return out;
    /* Past its last leaf, an Intel CPU answers with that leaf's data. */
    uint32_t first_leaf = leaf & 0x80000000;
    if (leaf != first_leaf && (uint32_t)__get_cpuid_max(first_leaf, NULL) < leaf)
        return (struct hwpick__cpuid){0};
    __cpuid_count(leaf, subleaf, out.eax, out.ebx, out.ecx, out.edx);
    return out;
}

bool hwpick__run_xgetbv(uint64_t *xcr0)
{
    if (!(hwpick__run_cpuid(1, 0).ecx & bit_OSXSAVE))
        return false;
    uint32_t low;
    uint32_t high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    *xcr0 = (uint64_t)high << 32 | low;
    return true;
}

#else

struct hwpick__cpuid hwpick__run_cpuid(uint32_t leaf, uint32_t subleaf)
{
    (void)leaf, (void)subleaf;
    return (struct hwpick__cpuid){0};
}

bool hwpick__run_xgetbv(uint64_t *xcr0)
{
    *xcr0 = 0;
    return false;
}

#endif

/* Returns the folder that holds pu0, pu1 and so on, or NULL. */
static const char *dump_folder(struct hwpick__source *source, struct hwpick__cpuset *cpus)
{
    *cpus = (struct hwpick__cpuset){0};
    if (hwpick__tree_numbers(source, "cpuid", "pu", cpus))
        return "cpuid";
    return hwpick__tree_numbers(source, ".", "pu", cpus) ? "." : NULL;
}

/* A line is "MASK EAX EBX ECX EDX => EAX EBX ECX EDX", and the mask says which inputs matter. */
static bool dump_line_answers(struct hwpick__span *line, uint64_t leaf, uint64_t subleaf)
{
    enum { MASK, EAX, EBX, ECX, EDX, INPUTS, MASK_ECX = 4 };
    uint64_t in[INPUTS];
    struct hwpick__span word;
    for (size_t i = 0; i < INPUTS; i++)
        if (!hwpick__span_word(line, &word) || !hwpick__parse_hex(word, &in[i]))
            return false;
    return in[EAX] == leaf && (!(in[MASK] & MASK_ECX) || in[ECX] == subleaf) &&
           hwpick__span_word(line, &word) && hwpick__is_printable(hwpick__span_trim(*line));
}

static bool dump_read(struct hwpick__source *source, uint64_t cpu, uint64_t leaf, uint64_t subleaf,
                      struct hwpick__buffer *out)
{
    char path[40];
    snprintf(path, sizeof path, "cpuid/pu%u", (unsigned)cpu);
    struct hwpick__buffer file = {0};
    if (!hwpick__tree_read(source, path, &file))
        hwpick__tree_read(source, path + strlen("cpuid/"), &file);
    struct hwpick__span rest = hwpick__text_of(&file);
    for (struct hwpick__span line; !out->len && hwpick__span_next(&rest, '\n', &line);)
        if (dump_line_answers(&line, leaf, subleaf))
            hwpick__buffer_add(out, line.at, line.len);
    hwpick__buffer_release(&file);
    return out->len > 0;
}

bool hwpick__gather_cpuid(struct hwpick__source *source, const char *name,
                          struct hwpick__buffer *out)
{
    struct hwpick__cpuset cpus;
    if (strcmp(name, "cpus") == 0) {
        if (source->kind == HWPICK__TREE && dump_folder(source, &cpus))
            hwpick__cpuset_write_list(&cpus, out);
        return out->len > 0;
    }
    struct hwpick__span rest = hwpick__span_of(name);
    struct hwpick__span piece;
    uint64_t leaf;
    uint64_t subleaf;
    if (!hwpick__span_next(&rest, '.', &piece) || !hwpick__parse_hex(piece, &leaf) ||
        !hwpick__span_next(&rest, '/', &piece) || !hwpick__parse_hex(piece, &subleaf))
        return false;
    uint64_t cpu;
    if (hwpick__parse_u64(rest, &cpu))
        return source->kind == HWPICK__TREE && dump_read(source, cpu, leaf, subleaf, out);
    if (source->kind == HWPICK__TREE)
        return dump_folder(source, &cpus)
                   ? dump_read(source, hwpick__cpuset_next(&cpus, 0), leaf, subleaf, out)
                   : hwpick__sysctl_cpuid(source, leaf, subleaf, out);

    struct hwpick__cpuid live = hwpick__run_cpuid((uint32_t)leaf, (uint32_t)subleaf);
    /* The top byte numbers the CPU that happened to answer. */
    if (leaf == 1)
        live.ebx &= 0xffffff;
    hwpick__buffer_printf(out, "%x %x %x %x", (unsigned)live.eax, (unsigned)live.ebx,
                          (unsigned)live.ecx, (unsigned)live.edx);
    return (live.eax | live.ebx | live.ecx | live.edx) != 0;
}
