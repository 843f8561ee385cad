#include "export_needs.h"

#include "machine/cpu/feature.h"

#include <inttypes.h>
#include <string.h>

static const char helpers[] =
    "#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))\n"
    "#include <cpuid.h>\n"
    "#define @ASKS_X86\n"
    "static inline int $cpuid_has(unsigned leaf, unsigned subleaf, int word, unsigned bits)\n{\n"
    "    unsigned r[4];\n"
    "    return __get_cpuid_count(leaf, subleaf, r, r + 1, r + 2, r + 3) && (r[word] & bits) == "
    "bits;\n}\n\n"
    "static inline int $os_saves(unsigned state)\n{\n"
    "    unsigned low = 0, high;\n"
    "    if ($cpuid_has(1, 0, 2, 1u << 27))\n"
    "        __asm__ __volatile__(\"xgetbv\" : \"=a\"(low), \"=d\"(high) : \"c\"(0));\n"
    "#if defined(__APPLE__) /* It turns the state of AVX-512 on at first use. */\n"
    "    low |= 0xe0;\n"
    "#endif\n"
    "    return (low & state) == state;\n}\n"
    "#elif defined(__GNUC__) && defined(__aarch64__) && defined(__linux__)\n"
    "#include <sys/auxv.h>\n"
    "#define @ASKS_ARM\n"
    "#endif\n\n";

struct demand {
    uint32_t cpuid[HWPICK__EXT1_ECX + 1];
    uint32_t state; /* Bits of XCR0. */
    uint64_t hwcap[2];
};

static void demand_feature(struct demand *demand, size_t index)
{
    const struct hwpick__feature *feature = &hwpick__features[index];
    if (feature->word)
        demand->cpuid[feature->word] |= UINT32_C(1) << feature->bit;
    if (feature->families & HWPICK__ARM)
        demand->hwcap[feature->hwcap / 64] |= UINT64_C(1) << feature->hwcap % 64;
    demand->state |= feature->condition == HWPICK__OS_SAVES_YMM     ? 0x6
                     : feature->condition == HWPICK__OS_SAVES_ZMM   ? 0xe6
                     : feature->condition == HWPICK__OS_SAVES_TILES ? 0x60000
                     : feature->condition == HWPICK__OS_SAVES_APX   ? 0x80000
                                                                    : 0;
    struct hwpick__span rest = hwpick__span_of(hwpick__feature_needs(index));
    for (struct hwpick__span name; hwpick__span_next(&rest, ' ', &name);)
        if (hwpick__feature_find(name) < hwpick__feature_count)
            demand_feature(demand, hwpick__feature_find(name));
}

static bool names_fact(const char *needs, const char *fact)
{
    for (const char *at = needs; (at = strstr(at, fact)); at++)
        if (!hwpick__is_alphanumeric(at[strlen(fact)]) && at[strlen(fact)] != '_')
            return true;
    return false;
}

static bool names_feature(const char *needs, size_t index)
{
    static const char *const summaries[][2] = {{"cpu.x86_level", "x86_64_v2 x86_64_v3 x86_64_v4"},
                                               {"cpu.vector_bits", "avx avx512f sve"},
                                               {"cpu.sve_bits", "sve"},
                                               {"cpu.sme_bits", "sme"}};
    for (size_t i = 0; i < HWPICK__COUNT(summaries); i++)
        if (names_fact(needs, summaries[i][0]) &&
            hwpick__list_has(hwpick__span_of(summaries[i][1]), ' ', hwpick__feature_name(index)))
            return true;
    return names_fact(needs, hwpick__features[index].fact);
}

static void write_questions(struct code *code, const struct demand *demand, unsigned families)
{
    static const char *const words[] = {
        [HWPICK__1_0_ECX] = "1, 0, 2", [HWPICK__1_0_EDX] = "1, 0, 3",
        [HWPICK__7_0_EBX] = "7, 0, 1", [HWPICK__7_0_ECX] = "7, 0, 2",
        [HWPICK__7_0_EDX] = "7, 0, 3", [HWPICK__7_1_EAX] = "7, 1, 0",
        [HWPICK__7_1_EDX] = "7, 1, 3", [HWPICK__EXT1_ECX] = "0x80000001u, 0, 2"};
    code_printf(code, "#if defined(@ASKS_X86)\n        answer = 1 + (%d",
                !!(families & HWPICK__X86));
    for (size_t i = 1; families & HWPICK__X86 && i < HWPICK__COUNT(words); i++)
        if (demand->cpuid[i])
            code_printf(code, "\n            && $cpuid_has(%s, 0x%" PRIx32 "u)", words[i],
                        demand->cpuid[i]);
    if (demand->state)
        code_printf(code, "\n            && $os_saves(0x%" PRIx32 "u)", demand->state);
    code_printf(code, ");\n#else\n        answer = 1 + (%d", !!(families & HWPICK__ARM));
    for (size_t i = 0; families & HWPICK__ARM && i < HWPICK__COUNT(demand->hwcap); i++)
        if (demand->hwcap[i])
            code_printf(code, "\n            && !(~getauxval(AT_HWCAP%s) & 0x%" PRIx64 "u)",
                        i ? "2" : "", demand->hwcap[i]);
    code_puts(code, ");\n#endif\n");
}

bool needs_write(struct needs_writer *writer, const char *needs, unsigned variant)
{
    struct demand demand = {0};
    unsigned families = ~0U; /* Those that have all of the features. */
    for (size_t i = 0; needs && i < hwpick__feature_count; i++) {
        int64_t has = 0;
        if (names_feature(needs, i) &&
            hwpick_fact_get(writer->context, hwpick__features[i].fact, &has, NULL) == HWPICK_OK &&
            has == 1) {
            demand_feature(&demand, i);
            families &= hwpick__features[i].families;
        }
    }
    if (families == ~0U)
        return false;
    struct code *code = writer->code;
    code_puts(code, writer->has_helpers ? "" : helpers);
    writer->has_helpers = true;
    code_printf(code,
                "static inline int $runs_%u(void)\n{\n"
                "#if defined(@ASKS_X86) || defined(@ASKS_ARM)\n"
                "    static int known; /* 1: no. 2: yes. */\n"
                "    int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);\n"
                "    if (!answer) {\n",
                variant);
    write_questions(code, &demand, families);
    code_puts(code, "        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);\n    }\n"
                    "    return answer == 2;\n#else\n    return 1;\n#endif\n}\n\n");
    return true;
}
