/* Writing a ladder, and keeping the memory of those that picks may still be reading. */
#include "base/alloc.h"
#include "route/rungs.h"

enum { SHORTCUT_SPARE_FORKS = 128, LEAST_LEARNT_ROOM = 64 };

/* A zone is one word, so that it never reaches past the bounds. */
static uint64_t zone_word(struct hwpick__zone zone)
{
    return zone.count ? (uint64_t)zone.first << 32 | zone.count : 0;
}

static bool serves_all(const struct hwpick__entrant *entrant)
{
    return (!entrant->valid || entrant->valid->first == entrant->valid->end) &&
           !entrant->aside.count;
}

static size_t learnt_forks(const struct hwpick__ladder_params *params)
{
    return params->learnt ? params->learnt->fork_count : 0;
}

static size_t learnt_ranks(const struct hwpick__ladder_params *params)
{
    return params->learnt ? params->learnt->rank_count : 0;
}

/* 0 unless the first eligible variant in a leaf's ranking may serve all within the fence. */
static uint64_t settle_leaf(const struct hwpick__ladder_params *params,
                            const struct hwpick__fork *leaf)
{
    const struct hwpick__tree *tree = params->tree;
    for (size_t i = 0; leaf->rank_count && i < leaf->rank_count + tree->order_count; i++) {
        unsigned variant =
            tree->ranks[i < leaf->rank_count ? leaf->otherwise + i : i - leaf->rank_count];
        const struct hwpick__entrant *entrant = &params->entrants[variant];
        if (!entrant->eligible || !entrant->timed)
            continue;
        return serves_all(entrant) && !entrant->binding ? settled_on(variant) : 0;
    }
    return 0;
}

/* The same for the live tree, which has no fence. */
static uint64_t settle_learnt_leaf(const struct hwpick__ladder_params *params,
                                   const struct hwpick__fork *leaf)
{
    if (!leaf->rank_count)
        return 0;
    unsigned variant = params->learnt->ranks[leaf->otherwise];
    const struct hwpick__entrant *entrant = &params->entrants[variant];
    return entrant->eligible && entrant->liberty == HWPICK__TRIED_ANYWHERE && serves_all(entrant)
               ? settled_on(variant)
               : 0;
}

static void share_tree(struct hwpick__ladder *ladder, const struct hwpick__ladder_params *params,
                       bool is_learnt)
{
    const struct hwpick__tree *tree = is_learnt ? params->learnt : params->tree;
    struct shared_fork *forks = ladder->forks + (is_learnt ? ladder->fork_capacity : 0);
    size_t first_rank = is_learnt ? ladder->rank_capacity : 0;
    POKE(forks[0].shape, 0); /* An empty leaf, should there be no tree. */
    for (size_t i = tree->fork_count; i-- > 0;) {
        const struct hwpick__fork *fork = &tree->forks[i];
        if (fork->kind != HWPICK__FORK_LEAF)
            share_fork(forks, i, *fork);
        else
            POKE(forks[i].shape,
                 (uint64_t)(first_rank + fork->otherwise) << 32 | fork->rank_count |
                     (is_learnt ? settle_learnt_leaf(params, fork) : settle_leaf(params, fork)));
    }
    HWPICK__ATOMIC(uint8_t) *ranks = ladder->ranks + first_rank;
    const uint8_t *from = tree->ranks;
    for (size_t i = 0, count = tree->rank_count; i < count; i++)
        POKE(ranks[i], from[i]);
}

static void share_bounds(struct hwpick__ladder *ladder, const struct hwpick__ladder_params *params)
{
    for (size_t i = 0; i < params->bound_count; i++) {
        const struct hwpick__bound *bound = &params->bounds[i];
        POKE(ladder->bounds[i].low, bound->low);
        POKE(ladder->bounds[i].span, bound->high - bound->low);
        POKE(ladder->bounds[i].tag, bound->dim | (bound->is_category ? BOUND_CATEGORY : 0u) |
                                        (bound->ends ? BOUND_ENDS : 0u));
    }
    POKE(ladder->fence, zone_word(params->fence));
}

static void share_rungs(struct hwpick__ladder *ladder, const struct hwpick__ladder_params *params)
{
    unsigned first_untested = ladder->variant_count;
    bool all_timed = true;
    for (unsigned i = ladder->variant_count; i-- > 0;) {
        const struct hwpick__entrant *entrant = &params->entrants[i];
        struct shared_entrant *shared = &ladder->entrants[i];
        POKE(shared->valid, entrant->valid);
        POKE(shared->when, entrant->when);
        POKE(shared->binding, entrant->binding);
        POKE(shared->bulk, entrant->bulk);
        POKE(shared->eligible, entrant->eligible);
        POKE(shared->timed, entrant->timed);
        POKE(shared->has_gaps, entrant->has_gaps);
        POKE(shared->liberty, (uint8_t)entrant->liberty);
        POKE(shared->aside, zone_word(entrant->aside));
        POKE(shared->contested, zone_word(entrant->contested));
        POKE(shared->proven, zone_word(entrant->proven));
        all_timed &= !entrant->eligible || entrant->timed;
        if (entrant->eligible && (!entrant->timed || entrant->contested.count))
            first_untested = i;
    }
    for (size_t i = 0; i < params->command_count; i++) {
        POKE(ladder->entrants[i].command_variant, (uint8_t)params->commands[i].variant);
        POKE(ladder->entrants[i].command_source, (uint8_t)params->commands[i].source);
    }
    POKE(ladder->command_count, (unsigned)params->command_count);
    POKE(ladder->tree_decides, !params->command_count && all_timed && !learnt_forks(params));
    POKE(ladder->has_learnt, learnt_forks(params) != 0);
    POKE(ladder->order_count, (unsigned)params->tree->order_count);
    POKE(ladder->hint, params->hint);
    POKE(ladder->first_untested, first_untested);
}

/* Doubling bounds what outgrown ladders keep by what the largest takes. */
static size_t grown_capacity(size_t had, size_t needed)
{
    return needed <= had ? had : needed > 2 * had ? needed : 2 * had;
}

/* `latest` may be NULL. */
static struct hwpick__ladder *ladder_create(const struct hwpick__ladder *latest,
                                            const struct hwpick__ladder_params *params)
{
    size_t forks = grown_capacity(latest ? latest->fork_capacity : 1, params->tree->fork_count);
    size_t ranks = grown_capacity(latest ? latest->rank_capacity : 0, params->tree->rank_count);
    size_t bounds = grown_capacity(latest ? latest->bound_capacity : 0, params->bound_count);
    /* A live tree grows often, and each ladder that it outgrows holds the other tree and a grid. */
    size_t room = learnt_forks(params) ? LEAST_LEARNT_ROOM + forks / 2 : 0;
    size_t more_forks = grown_capacity(latest ? latest->learnt_fork_capacity : 1,
                                       learnt_forks(params) > room ? learnt_forks(params) : room);
    size_t more_ranks = grown_capacity(latest ? latest->learnt_rank_capacity : 0,
                                       learnt_ranks(params) > 4 * more_forks ? learnt_ranks(params)
                                                                             : 4 * more_forks);
    size_t shortcut = more_forks > 1 ? more_forks + SHORTCUT_SPARE_FORKS : 1;
    size_t grids = shortcut > 1;
    struct hwpick__ladder *ladder = hwpick__alloc(
        1, sizeof *ladder + (forks + more_forks + shortcut) * sizeof *ladder->forks +
               bounds * sizeof *ladder->bounds + params->variant_count * sizeof *ladder->entrants +
               grids * sizeof *ladder->grid + (ranks + more_ranks) * sizeof *ladder->ranks);
    if (!ladder)
        return NULL;
    ladder->variant_count = (unsigned)params->variant_count;
    ladder->shortcut = ladder->forks + forks + more_forks;
    ladder->bounds = (void *)(ladder->shortcut + shortcut);
    ladder->entrants = (void *)(ladder->bounds + bounds);
    struct hwpick__grid *grid = (void *)(ladder->entrants + params->variant_count);
    ladder->grid = grids ? grid : NULL;
    ladder->ranks = (void *)(grid + grids);
    ladder->fork_capacity = forks;
    ladder->bound_capacity = bounds;
    ladder->rank_capacity = ranks;
    ladder->learnt_fork_capacity = more_forks;
    ladder->learnt_rank_capacity = more_ranks;
    ladder->shortcut_capacity = shortcut;
    return ladder;
}

/* One that is not in use and has room, or NULL for lack of memory. */
static struct hwpick__ladder *spare_ladder(struct hwpick__shelf *shelf,
                                           const struct hwpick__ladder_params *params)
{
    struct hwpick__ladder *ladder = shelf->all;
    for (; ladder; ladder = ladder->next)
        if (ladder != PEEK(shelf->current) && ladder->fork_capacity >= params->tree->fork_count &&
            ladder->bound_capacity >= params->bound_count &&
            ladder->rank_capacity >= params->tree->rank_count &&
            ladder->learnt_fork_capacity >= learnt_forks(params) &&
            ladder->learnt_rank_capacity >= learnt_ranks(params))
            return ladder;
    ladder = ladder_create(shelf->all, params);
    if (ladder) {
        ladder->next = shelf->all;
        shelf->all = ladder;
    }
    return ladder;
}

hwpick_status hwpick__shelf_put(struct hwpick__shelf *shelf,
                                const struct hwpick__ladder_params *params)
{
    struct hwpick__ladder *ladder = spare_ladder(shelf, params);
    if (!ladder)
        return HWPICK_ERR_NO_MEMORY;
    /* A fork may have left it odd. */
    size_t version = PEEK(ladder->version) & ~(size_t)1;
    POKE(ladder->version, version + 1);
    share_bounds(ladder, params);
    share_rungs(ladder, params);
    share_tree(ladder, params, false);
    if (learnt_forks(params)) {
        share_tree(ladder, params, true);
        hwpick__shortcut_write(ladder, params->learnt);
    }
    POKE(ladder->version, version + 2);
    POKE(shelf->current, ladder);
    return HWPICK_OK;
}

void hwpick__shelf_clear(struct hwpick__shelf *shelf)
{
    POKE(shelf->current, NULL);
}

void hwpick__shelf_release(struct hwpick__shelf *shelf)
{
    hwpick__shelf_clear(shelf);
    while (shelf->all) {
        struct hwpick__ladder *next = shelf->all->next;
        free(shelf->all);
        shelf->all = next;
    }
}
