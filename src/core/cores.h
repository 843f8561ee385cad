/* A context's verdict on each CPU: in-order or out-of-order. */
#ifndef HWPICK_CORE_CORES_H
#define HWPICK_CORE_CORES_H

#include "base/atomic.h"
#include "base/mutex.h"
#include "core/ratio.h"
#include "machine/machine.h"

struct hwpick__cores {
    /* First, and laid out as struct hwpick_private_cores. */
    HWPICK__ATOMIC(ptrdiff_t) cpu_offset;
    HWPICK__ATOMIC(uint8_t) * verdicts;

    HWPICK__ATOMIC(int) setting; /* hwpick_core_order */
    HWPICK__ATOMIC(bool) loaded; /* Publishes `verdicts` and `common`. */
    /* What every core is listed as, or HWPICK_CORE_AUTO. */
    hwpick_core_order common;

    struct hwpick__machine *machine;
    struct hwpick__mutex *mutex; /* The machine's. */
    struct hwpick__core_gauge gauge;
};

/* Gathers nothing yet. */
void hwpick__cores_init(struct hwpick__cores *cores, struct hwpick__machine *machine,
                        struct hwpick__mutex *mutex);
void hwpick__cores_release(struct hwpick__cores *cores);

/* The caller holds the mutex for these four. */

/* Applies a value of HWPICK_CORE, or warns that it is not one. NULL changes nothing. */
void hwpick__cores_configure(struct hwpick__cores *cores, const char *setting,
                             const struct hwpick__log *log);
void hwpick__cores_set(struct hwpick__cores *cores, hwpick_core_order order);
/* Reads the table, once. */
hwpick_status hwpick__cores_load(struct hwpick__cores *cores);
/* The only kind that a thread can be on, or HWPICK_CORE_AUTO if there may be both. */
hwpick_core_order hwpick__cores_sole(const struct hwpick__cores *cores);

/* These two are fit for a pick. */

hwpick_core_order hwpick__cores_setting(const struct hwpick__cores *cores);
/* The current core's kind as far as it is known, else out-of-order. */
hwpick_core_order hwpick__cores_peek(const struct hwpick__cores *cores);

/* The rest take the mutex themselves, and never measure while they hold it. */

hwpick_core_order hwpick__cores_current(struct hwpick__cores *cores);
hwpick_status hwpick__cores_measure(struct hwpick__cores *cores, unsigned cpu, double *ratio);
hwpick_status hwpick__cores_of(struct hwpick__cores *cores, unsigned cpu, hwpick_core_order *order,
                               hwpick_core_source *source);

/* The CPUs of one kind that this process may use. */
struct hwpick__core_group {
    hwpick_core_order order;
    bool needs_pinning; /* Otherwise any thread will do. */
    struct hwpick__cpuset cpus;
};

struct hwpick__core_groups {
    struct hwpick__core_group groups[2];
    size_t count; /* At least 1. */
};

/* Measures the unlisted ones among them. With a setting, there is only that kind's group. */
hwpick_status hwpick__cores_group(struct hwpick__cores *cores, struct hwpick__core_groups *out);

#endif
