#include "machine/cpu/windows_facts.h"

#include <string.h>

/* From <winnt.h>. A job's rate is in parts of the whole machine. */
enum {
    CPU_SET_ALLOCATED = 2,
    CPU_SET_ALLOCATED_TO_US = 4,
    JOB_RATE_ENABLED = 1,
    JOB_RATE_HARD_CAP = 4,
    JOB_RATE_MIN_MAX = 16,
    JOB_RATE_WHOLE = 10000
};

bool hwpick__windows_row_next(struct hwpick__span *lines, size_t number_count,
                              struct hwpick__windows_row *row)
{
    struct hwpick__span line, word;
    if (!hwpick__span_next(lines, '\n', &line))
        return false;
    for (size_t i = 0; i < number_count; i++)
        if (!hwpick__span_word(&line, &word) || !hwpick__parse_u64(word, &row->numbers[i]) ||
            row->numbers[i] > INT64_MAX)
            return false;
    line = hwpick__span_trim(line);
    return hwpick__cpuset_parse_list(line, &row->cpus) || !line.len;
}

const char *hwpick__windows_fault(struct hwpick__span name, struct hwpick__span value)
{
    static const struct {
        char name[20];
        size_t number_count;
        char form[44];
    } forms[] = {
        {"cpu_sets", HWPICK__SET_NUMBERS, "lines of CLASS FLAGS CPUS"},
        {"default_cpu_sets", 0, "a list of CPUs below 8192"},
        {"cores", 0, "lists of CPUs below 8192"},
        {"packages", 0, "lists of CPUs below 8192"},
        {"caches", HWPICK__CACHE_NUMBERS, "lines of LEVEL TYPE BYTES LINE WAYS CPUS"},
        {"nodes", 1, "lines of NODE CPUS"},
        {"job_cpu_rate", 2, "FLAGS RATE"},
        {"job_memory", 1, "numbers of bytes"},
        {"features", 0, "a list of numbers"},
    };
    struct hwpick__windows_row row;
    if (hwpick__span_skip(&name, "register/"))
        return hwpick__parse_raw_number(value, row.numbers) ? NULL : "a number";
    for (size_t i = 0; i < HWPICK__COUNT(forms); i++)
        while (hwpick__span_is(name, forms[i].name) && value.len)
            if (!hwpick__windows_row_next(&value, forms[i].number_count, &row))
                return forms[i].form;
    return NULL;
}

bool hwpick__windows_online(struct hwpick__source *source, struct hwpick__cpuset *online)
{
    struct hwpick__span lines;
    *online = (struct hwpick__cpuset){0};
    if (!hwpick__source_text(source, &lines, "windows/cores"))
        return false;
    for (struct hwpick__windows_row core; hwpick__windows_row_next(&lines, 0, &core);)
        HWPICK__EACH_CPU (cpu, &core.cpus)
            hwpick__cpuset_add(online, cpu);
    return hwpick__cpuset_count(online) > 0;
}

/* Where CPU sets and an affinity have nothing in common, the affinity wins. */
static void narrow_unless_empty(struct hwpick__cpuset *allowed, struct hwpick__cpuset *kept)
{
    hwpick__cpuset_intersect(kept, allowed);
    if (hwpick__cpuset_count(kept))
        *allowed = *kept;
}

void hwpick__windows_narrow(struct hwpick__source *source, struct hwpick__cpuset *allowed)
{
    struct hwpick__span lines;
    if (!hwpick__source_text(source, &lines, "windows/cpu_sets"))
        return;
    struct hwpick__cpuset kept = {0};
    for (struct hwpick__windows_row set;
         hwpick__windows_row_next(&lines, HWPICK__SET_NUMBERS, &set);) {
        uint64_t flags = set.numbers[HWPICK__SET_FLAGS];
        if (flags & CPU_SET_ALLOCATED && !(flags & CPU_SET_ALLOCATED_TO_US))
            continue;
        HWPICK__EACH_CPU (cpu, &set.cpus)
            hwpick__cpuset_add(&kept, cpu);
    }
    narrow_unless_empty(allowed, &kept);
    if (hwpick__source_list(source, &kept, "windows/default_cpu_sets"))
        narrow_unless_empty(allowed, &kept);
}

/* A weight, or a rate that is not a hard cap, lets the job have whatever is idle. */
uint64_t hwpick__windows_quota(struct hwpick__source *source)
{
    struct hwpick__span text;
    struct hwpick__windows_row job;
    if (!hwpick__source_text(source, &text, "windows/job_cpu_rate") ||
        !hwpick__windows_row_next(&text, 2, &job) || !(job.numbers[0] & JOB_RATE_ENABLED))
        return 0;
    uint64_t rate = job.numbers[0] & JOB_RATE_HARD_CAP  ? job.numbers[1]
                    : job.numbers[0] & JOB_RATE_MIN_MAX ? job.numbers[1] >> 16
                                                        : 0;
    struct hwpick__cpuset online;
    if (!rate || rate >= JOB_RATE_WHOLE || !hwpick__windows_online(source, &online))
        return 0;
    return (rate * hwpick__cpuset_count(&online) - 1) / JOB_RATE_WHOLE + 1;
}

/* The encodings by which the registry names AArch64's ID registers. */
enum {
    ID_PFR0 = 0x4020,
    ID_ISAR0 = 0x4030,
    ID_ISAR1 = 0x4031,
    ID_ISAR2 = 0x4032,
    ID_MMFR2 = 0x403a
};

/* Windows learns of a feature years after chips have it, so an ID register's field counts too. Not
 * for SVE, SME or MOPS, which fault unless the OS has turned them on. */
/* clang-format off */
static const struct windows_arm_feature {
    char name[13];
    uint8_t number; /* PF_ARM_* in <winnt.h>. 0: it has none. */
    uint16_t id_register;
    uint8_t shift, least;
} windows_arm_features[] = {
    {"neon",   19, 0, 0, 0},
    {"aes",    30, ID_ISAR0,  4, 1}, {"pmull",   30, ID_ISAR0,  4, 2},
    {"sha1",   30, ID_ISAR0,  8, 1}, {"sha2",    30, ID_ISAR0, 12, 1},
    {"sha512", 65, ID_ISAR0, 12, 2}, {"crc32",   31, ID_ISAR0, 16, 1},
    {"lse",    34, ID_ISAR0, 20, 2}, {"rdm",      0, ID_ISAR0, 28, 1},
    {"sha3",   64, ID_ISAR0, 32, 1}, {"sm3",      0, ID_ISAR0, 36, 1},
    {"sm4",     0, ID_ISAR0, 40, 1}, {"dotprod", 43, ID_ISAR0, 44, 1},
    {"fhm",     0, ID_ISAR0, 48, 1}, {"rng",      0, ID_ISAR0, 60, 1},
    {"jscvt",  44, ID_ISAR1, 12, 1}, {"fcma",     0, ID_ISAR1, 16, 1},
    {"rcpc",   45, ID_ISAR1, 20, 1}, {"frint",    0, ID_ISAR1, 32, 1},
    {"bf16",   68, ID_ISAR1, 44, 1}, {"i8mm",    66, ID_ISAR1, 52, 1},
    {"cssc",    0, ID_ISAR2, 52, 1}, {"fp16",    67, ID_PFR0,  20, 1},
    {"lse2",   62, ID_MMFR2, 32, 1},
    {"sve",          46, 0, 0, 0}, {"sve2",       47, 0, 0, 0}, {"sve2p1",     48, 0, 0, 0},
    {"sve2_aes",     49, 0, 0, 0}, {"sve2_pmull", 50, 0, 0, 0}, {"sve_bf16",   52, 0, 0, 0},
    {"sve2_bitperm", 51, 0, 0, 0}, {"sve2_sha3",  55, 0, 0, 0}, {"sve2_sm4",   56, 0, 0, 0},
    {"sve_i8mm",     57, 0, 0, 0}, {"sve_f32mm",  58, 0, 0, 0}, {"sve_f64mm",  59, 0, 0, 0},
    {"sme",          70, 0, 0, 0}, {"sme2",       71, 0, 0, 0}, {"sme2p1",     72, 0, 0, 0},
    {"sme_f64f64",   85, 0, 0, 0}, {"sme_i16i64", 86, 0, 0, 0},
};
/* clang-format on */

/* Every CPU must show it. A field of all ones means that it is absent. */
static bool id_registers_show(struct hwpick__source *source,
                              const struct windows_arm_feature *feature)
{
    struct hwpick__cpuset online;
    if (!feature->id_register || !hwpick__windows_online(source, &online))
        return false;
    HWPICK__EACH_CPU (cpu, &online) {
        uint64_t value = 0;
        hwpick__source_number(source, &value, "windows/register/%X/%u",
                              (unsigned)feature->id_register, cpu);
        uint64_t field = value >> feature->shift & 0xf;
        if (field < feature->least || field == 0xf)
            return false;
    }
    return true;
}

enum hwpick__truth hwpick__windows_arm_feature(struct hwpick__source *source, const char *name)
{
    struct hwpick__cpuset present;
    if (!hwpick__source_list(source, &present, "windows/features"))
        return HWPICK__MAYBE;
    for (size_t i = 0; i < HWPICK__COUNT(windows_arm_features); i++) {
        const struct windows_arm_feature *feature = &windows_arm_features[i];
        if (strcmp(feature->name, name) == 0 &&
            ((feature->number && hwpick__cpuset_has(&present, feature->number)) ||
             id_registers_show(source, feature)))
            return HWPICK__YES;
    }
    return HWPICK__NO;
}
