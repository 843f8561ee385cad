/* Making sense of the raw facts under windows/, on any system. docs/replay.md has their forms.
 * Without those facts, each call here finds nothing and changes nothing. */
#ifndef HWPICK_MACHINE_CPU_WINDOWS_FACTS_H
#define HWPICK_MACHINE_CPU_WINDOWS_FACTS_H

#include "machine/cpu/feature.h"
#include "machine/source.h"

/* MIDR_EL1, for a CPU. */
#define HWPICK__WINDOWS_MIDR "windows/register/4000/%u"

/* A line of a fact: some numbers, then a list of CPUs. */
struct hwpick__windows_row {
    uint64_t numbers[5];
    struct hwpick__cpuset cpus;
};

/* The numbers in the rows of "cpu_sets" and of "caches". */
enum { HWPICK__SET_CLASS, HWPICK__SET_FLAGS, HWPICK__SET_NUMBERS };
enum {
    HWPICK__CACHE_LEVEL,
    HWPICK__CACHE_TYPE,
    HWPICK__CACHE_BYTES,
    HWPICK__CACHE_LINE_BYTES,
    HWPICK__CACHE_WAYS,
    HWPICK__CACHE_NUMBERS
};

/* Takes the next line. False at the end, and at one that is not of that form. */
bool hwpick__windows_row_next(struct hwpick__span *lines, size_t number_count,
                              struct hwpick__windows_row *row);
/* What a fact's value should have been, or NULL. `name` lacks the prefix. */
const char *hwpick__windows_fault(struct hwpick__span name, struct hwpick__span value);

bool hwpick__windows_online(struct hwpick__source *source, struct hwpick__cpuset *online);
/* Narrows an affinity to the CPUs on which the process's threads are scheduled. */
void hwpick__windows_narrow(struct hwpick__source *source, struct hwpick__cpuset *allowed);
/* The job's cap in whole CPUs, rounded up. 0: none. */
uint64_t hwpick__windows_quota(struct hwpick__source *source);
/* HWPICK__MAYBE if this is not Windows. */
enum hwpick__truth hwpick__windows_arm_feature(struct hwpick__source *source, const char *name);

#endif
