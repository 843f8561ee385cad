/* Raw facts by name, from this machine, a copied file tree or a capture. Everything that
 * interprets reads through here and nowhere else, which is why a capture replays exactly. */
#ifndef HWPICK_MACHINE_SOURCE_H
#define HWPICK_MACHINE_SOURCE_H

#include "base/env.h"
#include "machine/capture.h"
#include "machine/cpuset.h"

#include <hwpick/cpu.h>

#define HWPICK__SYS_CPU "sys/devices/system/cpu/"
#define HWPICK__MIDR_FILE HWPICK__SYS_CPU "cpu%u/regs/identification/midr_el1"
#define HWPICK__SYS_NODE "sys/devices/system/node/"

enum hwpick__source_kind { HWPICK__LIVE, HWPICK__TREE, HWPICK__CAPTURE };

/* A zeroed one is this machine. */
struct hwpick__source {
    enum hwpick__source_kind kind;
    int tree_fd;
    char *tree_path;               /* In its place on Windows. */
    const struct hwpick__env *env; /* NULL: empty. */
    struct hwpick__capture capture;
    struct hwpick__capture *record; /* If set, gets every fact that is read. */
    struct hwpick__buffer value;
    /* Kept from one read to the next, until hwpick__tree_rest(). */
    struct hwpick__buffer cgroups;
    int cpu_folder_fd;
    bool holds_cpu_folder;
    /* Memory ran out, so an absent fact may not be. Set by interpreters too; the owner clears it.
     */
    bool failed;
};

/* `path` is a capture, or a folder that holds a copied sys/ and proc/. After any result, call
 * hwpick__source_release(). */
hwpick_status hwpick__source_open(struct hwpick__source *source, const char *path);
hwpick_status hwpick__source_open_text(struct hwpick__source *source, struct hwpick__span text,
                                       const char *place);
void hwpick__source_release(struct hwpick__source *source);

/* Each is false if the fact is absent or is not of that form. Text is trimmed, and is valid until
 * the next read. */
bool hwpick__source_text(struct hwpick__source *source, struct hwpick__span *out,
                         const char *format, ...) HWPICK__PRINTF(3, 4);
bool hwpick__source_number(struct hwpick__source *source, uint64_t *out, const char *format, ...)
    HWPICK__PRINTF(3, 4); /* Decimal, or hexadecimal after "0x". */
bool hwpick__source_list(struct hwpick__source *source, struct hwpick__cpuset *out,
                         const char *format, ...) HWPICK__PRINTF(3, 4);

/* Older kernels have only the file with the mask. */
bool hwpick__source_members(struct hwpick__source *source, struct hwpick__cpuset *out,
                            const char *folder, const char *list, const char *mask);
/* "64", "32K" or "16384 kB". HWPICK_UNKNOWN for anything else, and for 0. */
int64_t hwpick__source_amount(struct hwpick__source *source, const char *format, ...)
    HWPICK__PRINTF(2, 3);

struct hwpick__cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* Only a dump has answers for a given CPU: asking a live one would mean moving onto it. */
#define HWPICK__ANY_CPU (~0u)

/* All zero if the leaf is absent. */
struct hwpick__cpuid hwpick__source_cpuid(struct hwpick__source *source, unsigned cpu,
                                          uint32_t leaf, uint32_t subleaf);

/* Decimal, or hexadecimal after "0x". */
bool hwpick__parse_raw_number(struct hwpick__span text, uint64_t *out);

#endif
