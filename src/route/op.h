/* An operation, and what the operations of one context share. Everything here is guarded by the
 * context's mutex, except what picks read: its fields up to `dims`. */
#ifndef HWPICK_ROUTE_OP_H
#define HWPICK_ROUTE_OP_H

#include "base/atomic.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "core/cores.h"
#include "machine/machine.h"
#include "profile/match.h"
#include "route/clause.h"
#include "route/front.h"
#include "route/lane.h"
#include "route/live.h"
#include "route/override.h"

struct hwpick__router {
    hwpick_context *context;
    struct hwpick__mutex *mutex;
    const struct hwpick__log *log;
    struct hwpick__machine *machine;
    struct hwpick__cores *cores;
    struct hwpick__store store;
    struct hwpick__settings settings;
    struct hwpick__modules *modules; /* As last seen, or NULL. */
    hwpick_op *ops;
    const struct hwpick__timer *timer;
    HWPICK__ATOMIC(unsigned) learning; /* hwpick_learning. Live calls read it with no lock. */
};

struct hwpick__variant {
    const struct hwpick__expr *needs;
    struct hwpick__clause valid, when;
    struct hwpick__match match;
    bool needs_hold;
};

/* What the program has set at run time. */
struct hwpick__controls {
    uint64_t disabled[HWPICK_MAX_VARIANTS / 64];
    uint64_t expected_calls;
    unsigned forced;
};

struct hwpick_op {
    struct hwpick__front front; /* First, for the inline picks. */
    /* Whether a thread may be on either kind of core. The second shelf is then for in-order ones.
     */
    HWPICK__ATOMIC(bool) has_two_kinds;
    struct hwpick__shelf shelves[2];
    struct hwpick__front *kind_fronts; /* For each shelf. NULL unless it is by core. */
    struct hwpick__dims dims;

    struct hwpick__router *router;
    hwpick_op *next;
    struct hwpick__arena arena;
    struct hwpick__arena clauses; /* Expressions, and guards, which are added as facts change. */
    struct hwpick_op_params declaration;
    struct hwpick__variant *variants;
    /* The kind of core that these facts and each variant's match are of: see kind.h. */
    hwpick_core_order focus;
    struct hwpick__scope facts;
    const struct hwpick__entry *lender; /* Another machine's entry that is in use, or NULL. */
    struct hwpick__build build;
    bool is_twin; /* An ordinal was added to its configuration. */
    struct hwpick__pins pins;
    struct hwpick__controls controls;
    struct hwpick__lane lanes[2]; /* What each shelf's ladder was made from. */
    bool has_had_start_up;        /* What that left undone waits for the next process. */
    bool has_lost_timings;        /* And the log has been told. */
    struct hwpick__live live;     /* Under its own lock. */
};

/* Takes a call as hwpick_pick_n() does, and gives a value for each dimension. */
void hwpick__call_fill(const struct hwpick__dims *dims, const uint64_t *sizes, size_t size_count,
                       uint64_t *call);

/* The index of the shelf for the caller's core. It needs no lock. */
size_t hwpick__op_callers_kind(const hwpick_op *op);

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

/* Fills in the force and the pins that name a variant, each variant once. Returns how many. */
size_t hwpick__op_commands(const hwpick_op *op, struct hwpick__decision *commands);

/* Gives picks the routes for the current controls. */
hwpick_status hwpick__op_publish(hwpick_op *op);
/* Gives picks another live tree, and `tree` the old one. It is quick, and leaves all as it was if
 * it gives false. */
bool hwpick__op_swap_learnt(hwpick_op *op, size_t index, struct hwpick__tree *tree);
/* Publishes if the last attempt failed, and gives the index of a kind's shelf and lane. */
hwpick_status hwpick__op_open_lane(hwpick_op *op, hwpick_core_order kind, size_t *index);

/* Must follow any change to the store or the facts: looks at them afresh for every operation. */
hwpick_status hwpick__router_refresh(struct hwpick__router *router);
/* The same, for a change that concerns only the operations of this one's name. */
hwpick_status hwpick__op_refresh(hwpick_op *op);

static inline bool hwpick__op_is_frozen(const hwpick_op *op)
{
    return HWPICK__LOAD_RELAXED(&op->router->learning) == HWPICK_LEARN_FROZEN;
}

#endif
