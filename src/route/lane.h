/* A declaration's variants and timings on one kind of core, and the tree and the model that they
 * give. Each of those is kept until the timings change. */
#ifndef HWPICK_ROUTE_LANE_H
#define HWPICK_ROUTE_LANE_H

#include "profile/basis.h"
#include "route/ladder.h"

struct hwpick__lane {
    struct hwpick__store *store;            /* As hwpick__basis_tree() takes it. */
    struct hwpick__basis basis;             /* Its owner sets `expected_calls`, */
    const struct hwpick__series **timings;  /* these, */
    const struct hwpick__series **verdicts; /* these, */
    const struct hwpick__series **live;     /* these, */
    struct hwpick__entrant *entrants;       /* and the guards and eligibility of these. */

    struct hwpick__arena *arena;
    const struct hwpick__remnant *remnants;
    struct hwpick__bound *bounds; /* Of the entrants' zones, and the fence. */
    size_t bound_count, bound_capacity;
    struct hwpick__zone fence;

    uint64_t digest;
    struct hwpick__tree tree;
    struct hwpick__model *model;
    struct hwpick__estimate *estimates; /* By variant, of the call last weighed. */

    /* The live tree is one of these, so that a fork never finds it half replaced. */
    struct hwpick__tree learnt[2];
    HWPICK__ATOMIC(unsigned) learnt_index;
    uint64_t live_digest;
    /* When every variant was last timed afresh, or failing that when the lane was made. What was
     * learnt before no longer counts. */
    uint64_t epoch_us;
    bool keeps_learnt;     /* It was grown in this process, and no stored one replaces it. */
    bool is_live_doubtful; /* Another build timed `live`. */
};

/* The lane must then stay where it is. Failure shows in the arena, which must outlive it. */
void hwpick__lane_init(struct hwpick__lane *lane, struct hwpick__arena *arena,
                       const struct hwpick_op_params *declaration, const struct hwpick__dims *dims,
                       struct hwpick__store *store);
void hwpick__lane_release(struct hwpick__lane *lane);

/* Brings the tree and the entrants up to date. With HWPICK_ERR_NOT_FOUND, nothing is timed. */
hwpick_status hwpick__lane_update(struct hwpick__lane *lane);
/* The ladder's inputs, with no commands. */
struct hwpick__ladder_params hwpick__lane_params(const struct hwpick__lane *lane);

static inline const struct hwpick__tree *hwpick__lane_learnt(const struct hwpick__lane *lane)
{
    return &lane->learnt[HWPICK__LOAD_RELAXED(&lane->learnt_index)];
}

/* Exchanges its live tree for `tree`. */
void hwpick__lane_swap_learnt(struct hwpick__lane *lane, struct hwpick__tree *tree);

/* Whether an eligible variant is timed, or whether one is not. */
bool hwpick__lane_has(const struct hwpick__lane *lane, bool timed);

/* Fits the model, which is slow, unless it has one or no eligible variant is timed. Fails as
 * hwpick__basis_model() does. */
hwpick_status hwpick__lane_fit(struct hwpick__lane *lane);
void hwpick__lane_drop_model(struct hwpick__lane *lane);

/* How a chosen variant stands against those that could have served the call. */
struct hwpick__standing {
    unsigned runner_up; /* HWPICK_NO_VARIANT, with a margin of 0, if there is no comparison. */
    double margin;
    bool tie;
    bool in_range;
};

/* Fills `estimates`. The lane must have its model. `allowed` may be NULL. */
struct hwpick__standing hwpick__lane_weigh(struct hwpick__lane *lane, const uint64_t *call,
                                           const bool *allowed, unsigned chosen);
/* After that: whether a variant's estimate is a figure to show. */
bool hwpick__lane_has_figure(const struct hwpick__lane *lane, size_t variant, unsigned chosen);

#endif
