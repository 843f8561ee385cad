#include "machine/cpu/cpuinfo.h"

static const struct {
    char key[20];
    enum hwpick__info field;
} cpuinfo_keys[] = {
    {"processor", HWPICK__INFO_PROCESSOR},
    /* x86, and others that follow it. */
    {"flags", HWPICK__INFO_FLAGS},
    {"model name", HWPICK__INFO_NAME},
    {"vendor_id", HWPICK__INFO_VENDOR},
    {"cpu family", HWPICK__INFO_FAMILY},
    {"model", HWPICK__INFO_MODEL},
    {"stepping", HWPICK__INFO_STEPPING},
    {"physical id", HWPICK__INFO_PACKAGE},
    {"core id", HWPICK__INFO_CORE},
    {"siblings", HWPICK__INFO_PACKAGE_CPUS},
    {"cpu cores", HWPICK__INFO_PACKAGE_CORES},
    /* Arm. */
    {"Features", HWPICK__INFO_FLAGS},
    {"CPU implementer", HWPICK__INFO_IMPLEMENTER},
    {"CPU part", HWPICK__INFO_PART},
    {"CPU variant", HWPICK__INFO_VARIANT},
    {"CPU architecture", HWPICK__INFO_ARM_ARCHITECTURE},
    {"Hardware", HWPICK__INFO_HARDWARE},
    /* RISC-V. */
    {"isa", HWPICK__INFO_ISA},
    {"uarch", HWPICK__INFO_UARCH},
    {"mvendorid", HWPICK__INFO_MVENDORID},
    {"marchid", HWPICK__INFO_MARCHID},
    /* POWER and SPARC. */
    {"cpu", HWPICK__INFO_POWER_CPU},
    {"revision", HWPICK__INFO_POWER_REVISION},
    {"type", HWPICK__INFO_ISA},
    /* Itanium. */
    {"arch", HWPICK__INFO_ISA},
    /* LoongArch and MIPS. */
    {"Model Name", HWPICK__INFO_NAME},
    {"cpu model", HWPICK__INFO_NAME},
    {"ISA", HWPICK__INFO_ISA},
    {"package", HWPICK__INFO_PACKAGE},
    {"core", HWPICK__INFO_CORE},
};

enum hwpick__info hwpick__cpuinfo_field(struct hwpick__span key)
{
    for (size_t i = 0; i < HWPICK__COUNT(cpuinfo_keys); i++)
        if (key.len && key.at[0] == cpuinfo_keys[i].key[0] &&
            hwpick__span_is(key, cpuinfo_keys[i].key))
            return cpuinfo_keys[i].field;
    return HWPICK__INFO_COUNT;
}

static bool cpuinfo_append(struct hwpick__cpuinfo *info, size_t *capacity,
                           const struct hwpick__info_record *record)
{
    if (!hwpick__reserve(&info->records, capacity, info->count + 1, sizeof *record))
        return false;
    info->records[info->count++] = *record;
    return true;
}

static bool cpuinfo_parse(struct hwpick__cpuinfo *info, struct hwpick__span rest)
{
    size_t capacity = 0;
    struct hwpick__info_record record = {0};
    for (struct hwpick__span line, key, value; hwpick__span_next(&rest, '\n', &line);) {
        enum hwpick__info field = hwpick__split_field(line, &key, &value)
                                      ? hwpick__cpuinfo_field(key)
                                      : HWPICK__INFO_COUNT;
        if (field == HWPICK__INFO_PROCESSOR && record.fields[field].at) {
            if (info->count + 1 == HWPICK__MAX_CPUS) {
                info->count = 0; /* Unknown, rather than too few. */
                return true;
            }
            if (!cpuinfo_append(info, &capacity, &record))
                return false;
        }
        if (field != HWPICK__INFO_COUNT)
            record.fields[field] = value;
    }
    return cpuinfo_append(info, &capacity, &record);
}

void hwpick__cpuinfo_read(struct hwpick__cpuinfo *info, struct hwpick__source *source)
{
    hwpick__cpuinfo_release(info);
    struct hwpick__span text;
    if (!hwpick__source_text(source, &text, "proc/cpuinfo"))
        return;
    text.at = info->text = hwpick__strndup(text.at, text.len);
    if (!info->text || !cpuinfo_parse(info, text)) {
        hwpick__cpuinfo_release(info);
        source->failed = true;
        return;
    }
    const struct hwpick__span none = hwpick__span_of(NULL);
    for (size_t i = info->count; i-- > 0;) {
        struct hwpick__span *fields = info->records[i].fields;
        for (size_t f = 0; f < HWPICK__INFO_COUNT; f++)
            if (!fields[f].at)
                fields[f] = i + 1 < info->count ? info->records[i + 1].fields[f] : none;
    }
}

void hwpick__cpuinfo_release(struct hwpick__cpuinfo *info)
{
    free(info->records);
    free(info->text);
    *info = (struct hwpick__cpuinfo){0};
}

struct hwpick__span hwpick__cpuinfo_first(const struct hwpick__cpuinfo *info,
                                          enum hwpick__info field)
{
    return info->count ? info->records[0].fields[field] : hwpick__span_of(NULL);
}

bool hwpick__cpuinfo_has_one_part_for_all(const struct hwpick__cpuinfo *info)
{
    struct hwpick__span part = hwpick__cpuinfo_first(info, HWPICK__INFO_PART);
    return part.len && info->count > 1 &&
           part.at > info->records[info->count - 1].fields[HWPICK__INFO_PROCESSOR].at;
}
