/* Which hardware a run was made on: what its file says, and else this machine. */
#ifndef HWPICK_CLI_GATE_HARDWARE_H
#define HWPICK_CLI_GATE_HARDWARE_H

#include "gate/gate.h"

#include <hwpick.h>

/* Strings from here last as long as it does. */
struct hardware {
    hwpick_context *context;
    const struct hwpick_cpu *cpu;
    struct hwpick__arena arena;
};

/* Close it after any result. */
hwpick_status hardware_open(struct hardware *hardware);
void hardware_close(struct hardware *hardware);

/* Whether nothing in the fingerprint says that it comes from another machine. */
bool hardware_may_be_here(const struct hardware *hardware, const struct fingerprint *fingerprint);
/* The kind of the GPU in use here, as far as the kernel shows. False if there is none. */
bool hardware_has_gpu(struct hardware *hardware, hwpick_gpu_kind *kind);

/* Fills what a run's fingerprint lacks from this machine, unless it comes from another. Only with
 * `wants_gpu` are the GPU's drivers started. */
hwpick_status hardware_complete(struct hardware *hardware, struct result *run, bool wants_gpu);

/* What the fingerprint is filed under: perhaps "unknown". */
const char *hardware_key(struct hardware *hardware, const struct fingerprint *fingerprint,
                         enum filing filing);

/* Whether two fingerprints show the same GPU, or CPU, though perhaps under different keys. */
bool hardware_is_same(struct hardware *hardware, const struct fingerprint *a,
                      const struct fingerprint *b, enum filing filing);
/* Whether they name different hardware. What either leaves out is no difference. */
bool hardware_conflicts(struct hardware *hardware, const struct fingerprint *a,
                        const struct fingerprint *b);
/* Whether the counts of CPUs or the sizes of caches show two machines, whatever their names. */
bool hardware_shapes_differ(const struct fingerprint *a, const struct fingerprint *b);
/* For messages. */
const char *hardware_text(struct hardware *hardware, const struct fingerprint *fingerprint);

/* Notes a changed driver, GPU count and so on. */
void hardware_note_changes(struct comparison *comparison, const struct fingerprint *before,
                           const struct fingerprint *after);
/* A note for each kind of disturbance, however many runs met it. */
void hardware_note_disturbance(struct comparison *comparison, const struct runs *runs);

#endif
