/* Whether a core runs instructions in order, as a Cortex-A55 does, and so wants a schedule of its
 * own. An explicit setting decides first, then a table of designs, then a micro-benchmark. */
#ifndef HWPICK_CORE_H
#define HWPICK_CORE_H

#include "common.h"

/* A ratio from hwpick_core_measure() that is under this means in-order. */
#define HWPICK_IN_ORDER_THRESHOLD 0.65

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hwpick_core_order {
    HWPICK_CORE_AUTO = 0, /* As a setting: find out. In a result: any core. */
    HWPICK_CORE_OUT_OF_ORDER = 1,
    HWPICK_CORE_IN_ORDER = 2
} hwpick_core_order;

/* What decided, highest first. */
typedef enum hwpick_core_source {
    HWPICK_CORE_SOURCE_SETTING = 0,
    HWPICK_CORE_SOURCE_TABLE = 1,
    HWPICK_CORE_SOURCE_MEASURED = 2,
    HWPICK_CORE_SOURCE_DEFAULT = 3 /* Nothing could tell, so it counts as out-of-order. */
} hwpick_core_source;

/* "auto", "out-of-order" or "in-order", as HWPICK_CORE spells them. */
HWPICK_API const char *hwpick_core_order_name(hwpick_core_order order);

/* Takes every core to be of that kind, in place of what HWPICK_CORE said, and reroutes. */
HWPICK_API hwpick_status hwpick_core_set(hwpick_context *context, hwpick_core_order order);

/* The kind of the CPU that the OS numbers `cpu`. An unlisted one is measured, once, as by
 * hwpick_core_measure(). `source` may be NULL. */
HWPICK_API hwpick_status hwpick_core_of(hwpick_context *context, unsigned cpu,
                                        hwpick_core_order *order, hwpick_core_source *source);

/* Times 16 vector multiplies in two orders, and gives interleaved over adjacent: about 0.3 on a
 * Cortex-A53 and 1 on a big core. It runs on a pinned thread of the library's own, which is gone on
 * return, and gives up after 100 ms. The first ratio of an unlisted core becomes its verdict.
 *
 * HWPICK_ERR_UNAVAILABLE if the process may not use that CPU, under a replay, or where the
 * benchmark cannot run. HWPICK_ERR_BUSY if the CPU gave it no turn. *ratio is then 0. */
HWPICK_API hwpick_status hwpick_core_measure(hwpick_context *context, unsigned cpu, double *ratio);

/* hwpick_core_current() as an exported function, for other languages. NULL gives out-of-order. */
HWPICK_API hwpick_core_order hwpick_core_lookup(hwpick_context *context);

/* Private to the inline call. It is compiled into programs, so it changes only with the soname. A
 * context starts with it. */
#define HWPICK_PRIVATE_CPUS 8192
#define HWPICK_PRIVATE_ORDER_BITS 3
struct hwpick_private_cores {
    /* From the thread pointer to the CPU number that the kernel keeps there. 0: ask the library. */
    ptrdiff_t cpu_offset;
    const uint8_t *verdicts; /* By CPU. 0: not known yet. */
};

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__)) && defined(__GNUC__)
#if __GNUC__ >= 11 || (defined(__clang__) && __clang_major__ >= 14)
#define HWPICK_PRIVATE_RSEQ
#endif
#endif

/* HWPICK_CORE_AUTO: ask the library. */
static inline hwpick_core_order hwpick_private_core(const void *start)
{
#ifdef HWPICK_PRIVATE_RSEQ
    const struct hwpick_private_cores *cores = (const struct hwpick_private_cores *)start;
    ptrdiff_t offset = __atomic_load_n(&cores->cpu_offset, __ATOMIC_ACQUIRE);
    if (__builtin_expect(offset != 0, 1)) {
        const void *number = (const char *)__builtin_thread_pointer() + offset;
        uint32_t cpu = *(const volatile uint32_t *)number;
        if (__builtin_expect(cpu < HWPICK_PRIVATE_CPUS, 1))
            return (hwpick_core_order)(__atomic_load_n(&cores->verdicts[cpu], __ATOMIC_RELAXED) &
                                       HWPICK_PRIVATE_ORDER_BITS);
    }
#else
    (void)start;
#endif
    return HWPICK_CORE_AUTO;
}

/* The kind of core that this thread is on now: never HWPICK_CORE_AUTO. Cheap enough for every call
 * of a kernel. A context's first call locks it and reads the table, and the first on each unlisted
 * core measures that core, which takes 80 us on a Cortex-A53. `context` must not be NULL. */
static inline hwpick_core_order hwpick_core_current(hwpick_context *context)
{
    hwpick_core_order order = hwpick_private_core(context);
    return order != HWPICK_CORE_AUTO ? order : hwpick_core_lookup(context);
}

#ifdef __cplusplus
}
#endif

#endif
