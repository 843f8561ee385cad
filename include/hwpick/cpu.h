/* What hwpick knows of the machine: named facts, a description of the CPU, and captures. Each fact
 * is gathered when first asked for, and then stays the same, unless a call in gpu.h changes it. */
#ifndef HWPICK_CPU_H
#define HWPICK_CPU_H

#include "common.h"

/* A number that could not be found out. An unknown string is NULL. */
#define HWPICK_UNKNOWN (-1)

#ifdef __cplusplus
extern "C" {
#endif

/* The name of each fact in turn, such as "cpu.avx2", or NULL past the last. Gathers nothing. */
HWPICK_API const char *hwpick_fact_name_at(hwpick_context *context, size_t index);

/* A fact is a number (1 or 0 for yes or no) or a text. The other output is HWPICK_UNKNOWN or NULL,
 * and both are if the fact is unknown. Pass NULL for one that you do not want. The text is valid as
 * long as the context. HWPICK_ERR_INVALID if no fact has that name. */
HWPICK_API hwpick_status hwpick_fact_get(hwpick_context *context, const char *name, int64_t *number,
                                         const char **text);

/* Tests a condition as a variant's `needs` would be: "cpu.avx2 && cpu.threads > 1". */
HWPICK_API hwpick_status hwpick_holds(hwpick_context *context, const char *condition, bool *out);

/* Cores of one design. Clock speed and cache size alone do not make a kind. */
struct hwpick_core_kind {
    const char *uarch;    /* "cortex_a55", "gracemont" */
    const unsigned *cpus; /* The OS's numbers for its online CPUs, ascending. */
    size_t cpu_count;
    int64_t cores;
    int64_t in_order; /* 1 or 0 for a core that hwpick lists, else HWPICK_UNKNOWN. */
    bool efficiency;  /* Never true of all of a machine's kinds. */
};

typedef enum hwpick_cache_type {
    HWPICK_CACHE_UNIFIED = 0,
    HWPICK_CACHE_DATA = 1,
    HWPICK_CACHE_INSTRUCTION = 2
} hwpick_cache_type;

/* Caches that are alike. */
struct hwpick_cache {
    int64_t level;
    hwpick_cache_type type;
    int64_t bytes; /* Of each. */
    int64_t line_bytes;
    int64_t ways;
    int64_t shared_by; /* The online CPUs that use each. */
    int64_t count;
};

struct hwpick_numa_node {
    unsigned id;
    const unsigned *cpus; /* None, for a node that is only memory. */
    size_t cpu_count;
    int64_t memory_bytes;
};

struct hwpick_cpu {
    const char *arch;   /* "x86_64", "aarch64", "riscv64" */
    const char *vendor; /* "intel", "amd", "arm", "apple" */
    const char *model;  /* For people. Different generations may share one. */
    const char *uarch;  /* "zen5", "alderlake". On Arm, that of the fastest kind of core. */
    const char *id;     /* The model by its numbers, as profiles file it. Never NULL. */

    /* What is online. */
    int64_t logical;
    int64_t cores;
    int64_t packages;
    /* What this process may use. Both are at least 1. */
    int64_t threads;    /* The least of its affinity, its cpuset and its quota. */
    int64_t fast_cores; /* Its physical cores outside the efficiency kinds, within the quota. */

    const char *const *features; /* Those that are usable, without "cpu.". */
    size_t feature_count;
    const struct hwpick_core_kind *const *kinds; /* The fastest first. */
    size_t kind_count;
    const struct hwpick_cache *const *caches; /* By level. */
    size_t cache_count;
    const struct hwpick_numa_node *const *numa_nodes; /* None if the OS shows none. */
    size_t numa_node_count;

    int64_t memory_bytes;
    int64_t memory_limit_bytes; /* The control group's. HWPICK_UNKNOWN if it has none. */

    const char *key; /* "cpu-ID-THREADSt": what baselines of CPU benchmarks are filed under. */
};

/* Gathers every fact about the CPU. *out is valid as long as the context. */
HWPICK_API hwpick_status hwpick_cpu_describe(hwpick_context *context,
                                             const struct hwpick_cpu **out);

/* The bits by which a CPU reports some features, for generating code that asks without hwpick.
 * Unlike other structs, this one never grows. Start from a zeroed one. */
struct hwpick_feature_bits {
    uint64_t hwcap[2]; /* AArch64: AT_HWCAP and AT_HWCAP2. */
    /* x86, as leaf.subleaf: 1.0 ECX and EDX; 7.0 EBX, ECX and EDX; 7.1 EAX and EDX; 0x80000001 ECX.
     */
    uint32_t cpuid[8];
    uint32_t xcr0;
    bool not_on_x86, not_on_arm; /* That architecture lacks one of the features. */
};

/* Adds a feature such as "cpu.avx2", with its prerequisites. False if the fact is no feature. */
HWPICK_API bool hwpick_feature_bits_add(struct hwpick_feature_bits *bits, const char *fact);

/* What benchmark baselines are filed under: the key of the GPU in use if a driver has named it, so
 * ask the drivers first; else the CPU's. Neither form ever changes. Valid as long as the
 * context. */
HWPICK_API hwpick_status hwpick_machine_key(hwpick_context *context, const char **out);

/* The machine's raw facts as text, for `machine_path`, `machine_text` or HWPICK_MACHINE to replay.
 * It holds no host name, user name or serial number, and disabled features play no part in it.
 * Release *out with hwpick_capture_destroy(). */
HWPICK_API hwpick_status hwpick_capture_create(hwpick_context *context, const char **out);
HWPICK_API void hwpick_capture_destroy(const char *capture);

#ifdef __cplusplus
}
#endif

#endif
