/* The machine as routing sees it: named facts, each gathered when first asked for. The caller
 * serialises all calls on one machine. */
#ifndef HWPICK_MACHINE_MACHINE_H
#define HWPICK_MACHINE_MACHINE_H

#include "base/buffer.h"
#include "base/env.h"
#include "base/log.h"
#include "catalog/catalog.h"
#include "expr/expr.h"
#include "machine/cpuset.h"

#include <hwpick/core.h>
#include <hwpick/cpu.h>

struct hwpick__machine;

/* Reads the capture to replay, if there is one, and gathers nothing yet. `env` and `log` outlive
 * the machine; `params` does not. */
hwpick_status hwpick__machine_create(struct hwpick__machine **out,
                                     const struct hwpick_params *params,
                                     const struct hwpick__env *env, const struct hwpick__log *log);
void hwpick__machine_destroy(struct hwpick__machine *machine);

/* Every fact, such as cpu.avx2 and cpu.threads. Valid as long as the machine. */
const struct hwpick__scope *hwpick__machine_facts(struct hwpick__machine *machine);
/* That scope's `name`, which is the same for every machine and ignores `user`. */
const char *hwpick__fact_name(const void *user, size_t index, enum hwpick__type *type);

struct hwpick__catalog *hwpick__machine_catalog(struct hwpick__machine *machine);

/* A scope cannot return a status, so a fact whose gathering ran out of memory reads as unknown and
 * is tried again next time. This reports whether that has happened since the last call. */
hwpick_status hwpick__machine_take_error(struct hwpick__machine *machine);

/* What profiles file this machine under: the architecture and the CPU model's numbers, in letters,
 * digits and "_-.+". Users store it, so its form never changes. Never NULL. */
const char *hwpick__machine_id(struct hwpick__machine *machine);

/* Whether the facts come from a capture or a copied tree. */
bool hwpick__machine_is_replay(const struct hwpick__machine *machine);
/* Fails under a replay, where timings would be filed under the id of a machine they are not of. */
hwpick_status hwpick__machine_check_measurable(const struct hwpick__machine *machine);

/* Whether code with that requirement may run. It must hold on the real machine too, whatever a
 * capture or an extension of the catalogue says, unless this is a dry run of a capture. `needs` was
 * parsed in the scope of the facts alone. */
bool hwpick__machine_meets(struct hwpick__machine *machine, const struct hwpick__expr *needs);
/* Ends the sentence "it does not hold ...". */
const char *hwpick__machine_where(const struct hwpick__machine *machine);

/* These results are valid as long as the machine. */
hwpick_status hwpick__machine_describe(struct hwpick__machine *machine,
                                       const struct hwpick_cpu **out);
hwpick_status hwpick__machine_key(struct hwpick__machine *machine, const char **out);
/* The kind of the CPU that the OS numbers `cpu`, and its place among the description's kinds. NULL
 * if that CPU is not online, or if memory ran out. `index` may be NULL. */
const struct hwpick_core_kind *hwpick__machine_kind_of(struct hwpick__machine *machine,
                                                       unsigned cpu, size_t *index);

/* The CPUs that this process may use. Empty: unknown. */
const struct hwpick__cpuset *hwpick__machine_allowed(struct hwpick__machine *machine);

#define HWPICK__IN_ORDER_FACT "core.in_order"
/* What one CPU, or every one alike, is listed as. Otherwise HWPICK_CORE_AUTO. */
hwpick_core_order hwpick__machine_order_of(struct hwpick__machine *machine, unsigned cpu);
hwpick_core_order hwpick__machine_common_order(struct hwpick__machine *machine);
/* Gives that fact the explicit setting. */
void hwpick__machine_set_order(struct hwpick__machine *machine, hwpick_core_order order);

/* Appends a capture of every raw fact that any question reads. */
hwpick_status hwpick__machine_capture(struct hwpick__machine *machine, struct hwpick__buffer *out);

#endif
