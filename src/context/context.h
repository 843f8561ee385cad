/* The handle that owns and joins the other layers. */
#ifndef HWPICK_CONTEXT_CONTEXT_H
#define HWPICK_CONTEXT_CONTEXT_H

#include "calibrate/session.h"
#include "core/cores.h"
#include "machine/gpu/costs.h"

struct hwpick_context {
    struct hwpick__cores cores; /* First, for hwpick_core_current(). */
    /* Guards the machine, the router, every operation and the policies, except what picks read.
     * The other fields never change after opening. */
    struct hwpick__mutex mutex;
    struct hwpick__env env;
    struct hwpick__log log;
    struct hwpick__machine *machine;
    struct hwpick__router router;
    struct hwpick_policy *policies;
    bool policies_read;
    const char *policy_trouble; /* Why the profile gave no policies, or NULL. */
    struct hwpick__timer timer;
    const char *profile_path;
    bool has_default_cache; /* Nobody named the path. */
    bool borrows;           /* HWPICK_OPEN_NEAREST_MACHINE */
    const char *lock_path;
    bool calibrates_at_start; /* HWPICK_CALIBRATE */
    bool may_learn;           /* HWPICK_LEARN */
    struct hwpick__arena arena;
};

/* Settles the profile's path, and loads what there is. Fails only for lack of memory. */
hwpick_status hwpick__context_open_profile(hwpick_context *context,
                                           const struct hwpick_params *params);

/* Checks the context, and puts its own path in place of NULL. */
hwpick_status hwpick__context_settle_path(const hwpick_context *context, const char **path);

/* Reads again what the context's file, which it must have, holds under the operation's name, and
 * reroutes by it. The caller holds the mutex. */
hwpick_status hwpick__context_reload_op(hwpick_op *op);
/* For one whose timings the file has lost: takes what it has in their place, if anything. */
hwpick_status hwpick__context_replace_lost(hwpick_op *op);

/* A start-up's save to the context's file, which waits up to `wait_ns` for another writer. Call it
 * even if the file could not be read: it knows what may be replaced. The mutex must be free. */
hwpick_status hwpick__context_save(hwpick_context *context, uint64_t wait_ns);

/* Adds what the operation has learnt live to the store. The caller holds the mutex. */
hwpick_status hwpick__op_store_learnt(hwpick_op *op);

/* Checks a caller's evidence, which may be NULL. */
hwpick_status hwpick__evidence_copy(struct hwpick_evidence *copy,
                                    const struct hwpick_evidence *given);

/* Its `user` is the context's store. */
hwpick__costs_fn hwpick__context_find_costs;

#endif
