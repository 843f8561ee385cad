/* An operation, and what the operations of one context share. Everything here is guarded by the
 * context's mutex, except `index`. */
#ifndef HWPICK_ROUTE_OP_H
#define HWPICK_ROUTE_OP_H

#include "base/atomic.h"
#include "base/mutex.h"
#include "core/cores.h"
#include "machine/machine.h"
#include "profile/store.h"
#include "route/override.h"
#include "route/table.h"

struct hwpick__router {
    hwpick_context *context;
    struct hwpick__mutex *mutex;
    const struct hwpick__log *log;
    struct hwpick__machine *machine;
    struct hwpick__cores *cores;
    struct hwpick__store store;
    struct hwpick__settings settings;
    hwpick_op *ops;
};

struct hwpick__variant {
    const struct hwpick__expr *needs;
    const struct hwpick__expr *when;
    struct hwpick__match match;
    bool needs_hold;
};

/* What the program has set at run time. Has no padding, so it compares as bytes. */
struct hwpick__controls {
    uint64_t disabled[HWPICK_MAX_VARIANTS / 64];
    uint64_t expected_calls;
    uint64_t forced;
};

enum { HWPICK__RECENT_TABLES = 4 };

struct hwpick_op {
    /* First, for the inline picks. */
    HWPICK__ATOMIC(const struct hwpick_private_index *) index;

    struct hwpick__router *router;
    hwpick_op *next;
    struct hwpick__arena arena;
    struct hwpick_op_params declaration;
    const char *dim_names[HWPICK_MAX_DIMS];
    size_t dim_count;
    struct hwpick__variant *variants;
    /* The kind of core that these facts and each variant's match are of: see kind.h. */
    hwpick_core_order focus;
    struct hwpick__scope facts;
    const struct hwpick__entry *lender; /* Another machine's entry that is in use, or NULL. */
    struct hwpick__pins pins;
    struct hwpick__controls controls;

    /* Every table ever published, since a pick on another thread may still be reading any. */
    struct hwpick__table *tables;
    /* Lets a program toggle a variant without fitting the measurements again each time. */
    struct {
        struct hwpick__controls controls;
        const struct hwpick__table *table;
    } recent[HWPICK__RECENT_TABLES];
    size_t next_recent;
};

/* A scope of an operation's dimensions, in front of the machine's facts. */
struct hwpick__call {
    struct hwpick__scope scope;
    const hwpick_op *op;
    const uint64_t *dims;
};

void hwpick__call_init(struct hwpick__call *call, const hwpick_op *op, const uint64_t *dims);

/* The caller holds the mutex for all of these. */
hwpick_status hwpick__op_create(struct hwpick__router *router, hwpick_op **out,
                                const struct hwpick_op_params *params);
void hwpick__op_destroy(hwpick_op *op);

bool hwpick__op_disabled(const hwpick_op *op, size_t variant);
/* Takes effect at the next publication. */
void hwpick__op_set_disabled(hwpick_op *op, size_t variant, bool disabled);
bool hwpick__op_eligible(const hwpick_op *op, size_t variant);
/* The timings to route by: valid, not empty, and not of a rejected variant. Otherwise NULL. */
const struct hwpick__series *hwpick__op_timings(const hwpick_op *op, size_t variant);
/* Appends why a variant is not eligible. */
void hwpick__op_why_ineligible(const hwpick_op *op, size_t variant, struct hwpick__buffer *out);

/* Publishes the table for the current controls. */
hwpick_status hwpick__op_publish(hwpick_op *op);
/* Must follow any change to the store or the facts: looks at them afresh for every operation. */
hwpick_status hwpick__router_refresh(struct hwpick__router *router);

#endif
