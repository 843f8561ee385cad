/* A ladder as it lies in memory, for the files that write it and climb it.
 *
 * A pick may still be reading a ladder when its memory is reused. So each word is atomic, any index
 * ever written stays in bounds and leads forwards, and the pick starts again if the version has
 * moved. It never waits for the writer, which may be the code that a signal interrupted. */
#ifndef HWPICK_ROUTE_RUNGS_H
#define HWPICK_ROUTE_RUNGS_H

#include "route/grid.h"
#include "route/ladder.h"

#define PEEK(object) HWPICK__LOAD_ACQUIRE(&(object))
#define POKE(object, value) HWPICK__STORE_RELEASE(&(object), value)

/* `shape` holds, from its lowest byte: the other dimension and the dimension (in a leaf these two
 * count its ranks), a variant, the kind, and `otherwise`, which a fork gives as the bytes that it
 * skips. */
struct shared_fork {
    HWPICK__ATOMIC(uint64_t) shape;
    HWPICK__ATOMIC(uint64_t) limit;
};

/* Beside the kind: that variant is the measurements' answer to every call that gets here. */
#define FORK_SETTLED UINT64_C(0x80000000)
/* Or: it holds where the value, rotated right by `other` bits, is at most `limit`. That says both a
 * bound and an alignment, so a pick need not branch on the kind. */
#define FORK_ROTATES UINT64_C(0x40000000)

static inline unsigned shape_kind(uint64_t shape)
{
    return shape >> 24 & 0x3f;
}

static inline unsigned shape_variant(uint64_t shape)
{
    return (uint8_t)(shape >> 16);
}

/* `tag` holds the dimension, and these. */
struct shared_bound {
    HWPICK__ATOMIC(uint64_t) low;
    HWPICK__ATOMIC(uint64_t) span;
    HWPICK__ATOMIC(uint64_t) tag;
};

enum { BOUND_CATEGORY = 1 << 8, BOUND_ENDS = 1 << 9 };

struct shared_entrant {
    HWPICK__ATOMIC(uint64_t) aside;
    HWPICK__ATOMIC(uint64_t) contested;
    HWPICK__ATOMIC(uint64_t) proven;
    HWPICK__ATOMIC(const struct hwpick__guard *) binding;
    HWPICK__ATOMIC(const struct hwpick__guard *) bulk;
    HWPICK__ATOMIC(const struct hwpick__guard *) valid;
    HWPICK__ATOMIC(const struct hwpick__guard *) when;
    HWPICK__ATOMIC(bool) eligible;
    HWPICK__ATOMIC(bool) timed;
    HWPICK__ATOMIC(bool) has_gaps;
    HWPICK__ATOMIC(uint8_t) liberty;
    /* The command at this index, which has nothing to do with this variant. */
    HWPICK__ATOMIC(uint8_t) command_variant;
    HWPICK__ATOMIC(uint8_t) command_source;
};

/* One block: this, the forks, the bounds, the entrants, the grid and the ranks. The live tree's
 * forks and ranks follow the room for the other's, and the shortcut's forks come last. */
struct hwpick__ladder {
    HWPICK__ATOMIC(size_t) version;    /* Odd while it is being written. */
    HWPICK__ATOMIC(bool) tree_decides; /* Within the fence, nothing can come before it. */
    HWPICK__ATOMIC(bool) has_learnt;
    HWPICK__ATOMIC(bool) has_grid;
    HWPICK__ATOMIC(uint64_t) fence;
    HWPICK__ATOMIC(unsigned) command_count;
    HWPICK__ATOMIC(unsigned) hint;
    /* The first eligible variant whose rule may stand against the timings, or `variant_count`. */
    HWPICK__ATOMIC(unsigned) first_untested;
    HWPICK__ATOMIC(unsigned) order_count;

    unsigned variant_count;
    struct shared_fork *shortcut;
    struct hwpick__grid *grid; /* Over the shortcut. NULL if that has no room for a fork. */
    struct shared_bound *bounds;
    struct shared_entrant *entrants;
    HWPICK__ATOMIC(uint8_t) * ranks;
    size_t fork_capacity, bound_capacity, rank_capacity;
    size_t learnt_fork_capacity, learnt_rank_capacity, shortcut_capacity;
    struct hwpick__ladder *next;
    struct shared_fork forks[];
};

static inline uint64_t settled_on(unsigned variant)
{
    return FORK_SETTLED | (uint64_t)variant << 16;
}

/* Its later forks are written. */
static inline void share_fork(struct shared_fork *forks, size_t index, struct hwpick__fork fork)
{
    uint64_t yes = PEEK(forks[index + 1].shape) & settled_on(UINT8_MAX);
    uint64_t no = PEEK(forks[fork.otherwise].shape) & settled_on(UINT8_MAX);
    uint64_t marks = yes == no ? yes : 0;
    if (fork.kind <= HWPICK__FORK_ALIGNED) {
        marks = marks ? marks : FORK_ROTATES;
        fork.other = 0;
    }
    if (fork.kind == HWPICK__FORK_ALIGNED) {
        while (fork.other < 63 && fork.limit >> fork.other)
            fork.other++;
        fork.limit = UINT64_MAX >> fork.other;
    }
    POKE(forks[index].limit, fork.limit);
    POKE(forks[index].shape, (uint64_t)((fork.otherwise - index - 1) * sizeof *forks) << 32 |
                                 (uint64_t)fork.kind << 24 | (uint64_t)fork.dim << 8 | fork.other |
                                 marks);
}

/* For calls that are known to reach a fork of the live tree, and that allow every variant. */
unsigned hwpick__ladder_ask_from(const struct hwpick__ladder *ladder, struct hwpick__asker *asker,
                                 size_t learnt_fork);

/* The shortcut is the live tree with the other rungs worked into its leaves. A leaf is settled on
 * the pick, whatever its source, or has as `otherwise` the live tree's leaf to climb on from. The
 * rest of the ladder must be written first. */
void hwpick__shortcut_write(struct hwpick__ladder *ladder, const struct hwpick__tree *learnt);

#endif
