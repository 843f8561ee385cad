#include "export_needs.h"

#include "base/text.h"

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

static bool names_fact(const char *needs, const char *fact)
{
    for (const char *at = needs; (at = strstr(at, fact)); at++)
        if (!hwpick__is_alphanumeric(at[strlen(fact)]) && at[strlen(fact)] != '_')
            return true;
    return false;
}

static bool names_feature(const char *needs, const char *fact)
{
    static const char *const summaries[][2] = {
        {"cpu.x86_level", "cpu.x86_64_v2 cpu.x86_64_v3 cpu.x86_64_v4"},
        {"cpu.vector_bits", "cpu.avx cpu.avx512f cpu.sve"},
        {"cpu.sve_bits", "cpu.sve"},
        {"cpu.sme_bits", "cpu.sme"}};
    for (size_t i = 0; i < HWPICK__COUNT(summaries); i++)
        if (names_fact(needs, summaries[i][0]) &&
            hwpick__list_has(hwpick__span_of(summaries[i][1]), ' ', fact))
            return true;
    return names_fact(needs, fact);
}

static void write_questions(struct code *code, const struct hwpick_feature_bits *bits)
{
    static const char *const words[] = {"1, 0, 2", "1, 0, 3", "7, 0, 1", "7, 0, 2",
                                        "7, 0, 3", "7, 1, 0", "7, 1, 3", "0x80000001u, 0, 2"};
    code_printf(code, "#if defined(@ASKS_X86)\n        answer = 1 + (%d", !bits->not_on_x86);
    for (size_t i = 0; !bits->not_on_x86 && i < HWPICK__COUNT(words); i++)
        if (bits->cpuid[i])
            code_printf(code, "\n            && $cpuid_has(%s, 0x%" PRIx32 "u)", words[i],
                        bits->cpuid[i]);
    if (bits->xcr0)
        code_printf(code, "\n            && $os_saves(0x%" PRIx32 "u)", bits->xcr0);
    code_printf(code, ");\n#else\n        answer = 1 + (%d", !bits->not_on_arm);
    for (size_t i = 0; !bits->not_on_arm && i < HWPICK__COUNT(bits->hwcap); i++)
        if (bits->hwcap[i])
            code_printf(code, "\n            && !(~getauxval(AT_HWCAP%s) & 0x%" PRIx64 "u)",
                        i ? "2" : "", bits->hwcap[i]);
    code_puts(code, ");\n#endif\n");
}

bool needs_write(struct needs_writer *writer, const char *needs, unsigned variant)
{
    struct hwpick_feature_bits bits = {0};
    bool has_any = false;
    const char *fact;
    for (size_t i = 0; needs && (fact = hwpick_fact_name_at(writer->context, i)); i++) {
        int64_t has = 0;
        if (names_feature(needs, fact) &&
            hwpick_fact_get(writer->context, fact, &has, NULL) == HWPICK_OK && has == 1)
            has_any |= hwpick_feature_bits_add(&bits, fact);
    }
    if (!has_any)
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
    write_questions(code, &bits);
    code_puts(code, "        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);\n    }\n"
                    "    return answer == 2;\n#else\n    return 1;\n#endif\n}\n\n");
    return true;
}
