/* The ladder: forced, override, switch, measured, hint, rule, default. Picks, explanations and the
 * list of routes all climb it in one function, so they cannot disagree. */
#ifndef HWPICK_ROUTE_LADDER_H
#define HWPICK_ROUTE_LADDER_H

#include "base/atomic.h"
#include "expr/guard.h"
#include "learn/learn.h"

#include <hwpick/explain.h>

struct hwpick__decision {
    unsigned variant;
    hwpick_source source;
    bool is_live; /* The live tree decided. */
};

static inline bool hwpick__decisions_equal(struct hwpick__decision a, struct hwpick__decision b)
{
    return a.variant == b.variant && a.source == b.source && a.is_live == b.is_live;
}

/* A box is the bounds up to one that `ends`, and leaves the other dimensions free. */
struct hwpick__bound {
    uint64_t low, high;
    uint8_t dim;
    bool is_category;
    bool ends;
};

/* The calls in any of some boxes, as a stretch of the ladder's bounds. */
struct hwpick__zone {
    uint32_t first, count;
};

/* Where live calls, whose answers nobody checks, may go to a variant that can serve them. */
enum hwpick__liberty {
    HWPICK__TRIED_NOWHERE,
    HWPICK__TRIED_WHERE_RULED,  /* Where its `when` holds, */
    HWPICK__TRIED_WHERE_PROVEN, /* and also where timings may overrule that. */
    HWPICK__TRIED_ANYWHERE
};

/* One variant, as the ladder sees it. */
struct hwpick__entrant {
    const struct hwpick__guard *valid, *when; /* They must outlive the ladder, as must `binding`. */
    bool eligible;
    bool timed;
    struct hwpick__zone aside; /* Only a command gives it these calls. */
    /* If this has bounds, it keeps the calls outside them that the rules give it. */
    struct hwpick__zone contested;
    /* If this has, timings overrule its `when` only within them, and where these two hold. */
    struct hwpick__zone proven;
    const struct hwpick__guard *binding, *bulk;
    /* Its checks have gaps. The tree was grown without them, so the rules decide there. */
    bool has_gaps;
    enum hwpick__liberty liberty;
};

struct hwpick__ladder_params {
    const struct hwpick__entrant *entrants;
    size_t variant_count;
    /* The force, the overrides and the switches, in that order. No variant comes twice. */
    const struct hwpick__decision *commands;
    size_t command_count;
    unsigned hint; /* Or HWPICK_NO_VARIANT. */
    const struct hwpick__tree *tree;
    const struct hwpick__tree *learnt; /* Comes before `tree`. May be NULL. */
    const struct hwpick__bound *bounds;
    size_t bound_count;
    struct hwpick__zone fence; /* One box within every `contested` and `proven`, or no bounds. */
};

struct hwpick__ladder;

/* Holds the ladder in use, which picks read with no lock while it is being replaced. Its memory is
 * reused, and freed only on release. Zeroed, it is empty: the first variant serves every call. */
struct hwpick__shelf {
    HWPICK__ATOMIC(struct hwpick__ladder *) current;
    struct hwpick__ladder *all; /* The largest first. */
};

/* `variant_count` and the dimensions are the same each time. On failure nothing changes. */
hwpick_status hwpick__shelf_put(struct hwpick__shelf *shelf,
                                const struct hwpick__ladder_params *params);
void hwpick__shelf_clear(struct hwpick__shelf *shelf);
void hwpick__shelf_release(struct hwpick__shelf *shelf);

/* These three need no lock. `call` has a value for each dimension, and `allowed` may be NULL. */
unsigned hwpick__shelf_pick(const struct hwpick__shelf *shelf, const uint64_t *call,
                            const bool *allowed);
bool hwpick__shelf_valid(const struct hwpick__shelf *shelf, unsigned variant, const uint64_t *call);
/* False if a command, which `out` takes no notice of, leaves live calls no choice. */
bool hwpick__shelf_offer(const struct hwpick__shelf *shelf, const uint64_t *call,
                         const bool *allowed, struct hwpick__offer *out);

/* Stands in for a call, or for many, by answering the ladder's questions about it. */
struct hwpick__asker {
    bool (*test)(struct hwpick__asker *asker, const struct hwpick__test *test);
    /* NULL: a guard is asked about test by test. */
    bool (*guard)(struct hwpick__asker *asker, const struct hwpick__guard *guard);
};

/* Must not overlap a change to the shelf. */
struct hwpick__decision hwpick__shelf_ask(const struct hwpick__shelf *shelf,
                                          struct hwpick__asker *asker, const bool *allowed);

#endif
