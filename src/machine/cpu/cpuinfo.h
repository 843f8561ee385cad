/* /proc/cpuinfo, which every architecture lays out in its own way, as one record for each CPU. */
#ifndef HWPICK_MACHINE_CPU_CPUINFO_H
#define HWPICK_MACHINE_CPU_CPUINFO_H

#include "machine/source.h"

enum hwpick__info {
    HWPICK__INFO_PROCESSOR,
    HWPICK__INFO_FLAGS,
    HWPICK__INFO_NAME,
    HWPICK__INFO_VENDOR,
    HWPICK__INFO_FAMILY,
    HWPICK__INFO_MODEL,
    HWPICK__INFO_STEPPING,
    HWPICK__INFO_PACKAGE,
    HWPICK__INFO_CORE,
    HWPICK__INFO_PACKAGE_CPUS,
    HWPICK__INFO_PACKAGE_CORES,
    HWPICK__INFO_IMPLEMENTER,
    HWPICK__INFO_PART,
    HWPICK__INFO_VARIANT,
    HWPICK__INFO_ARM_ARCHITECTURE,
    HWPICK__INFO_HARDWARE,
    HWPICK__INFO_ISA,
    HWPICK__INFO_UARCH,
    HWPICK__INFO_MVENDORID,
    HWPICK__INFO_MARCHID,
    HWPICK__INFO_POWER_CPU,
    HWPICK__INFO_POWER_REVISION,
    HWPICK__INFO_COUNT
};

/* A field that a CPU's block lacks comes from the block before, or else from the one after: old Arm
 * kernels describe all CPUs once, at the end. Such fields share their `at`. */
struct hwpick__info_record {
    struct hwpick__span fields[HWPICK__INFO_COUNT];
};

struct hwpick__cpuinfo {
    struct hwpick__info_record *records;
    size_t count;
    char *text;
};

/* HWPICK__INFO_COUNT for a key that is of no interest. */
enum hwpick__info hwpick__cpuinfo_field(struct hwpick__span key);

/* Replaces the contents of `info`. Without the file there are no records. */
void hwpick__cpuinfo_read(struct hwpick__cpuinfo *info, struct hwpick__source *source);
void hwpick__cpuinfo_release(struct hwpick__cpuinfo *info);

/* The field of the first CPU. Empty if absent. */
struct hwpick__span hwpick__cpuinfo_first(const struct hwpick__cpuinfo *info,
                                          enum hwpick__info field);

/* Whether the only Arm part comes after the last of several processors. */
bool hwpick__cpuinfo_has_one_part_for_all(const struct hwpick__cpuinfo *info);

static inline bool hwpick__cpuinfo_is_ibm_z(const struct hwpick__cpuinfo *info)
{
    return hwpick__span_is(hwpick__cpuinfo_first(info, HWPICK__INFO_VENDOR), "IBM/S390");
}

#endif
