/* Writing a live tree. A fence is a fork that sends the calls which are far from every cell to an
 * empty leaf. Where the inside is the branch that comes first, that leaf must follow it, so the
 * fork is left open until then. */
#include "learn/parts.h"

/* How far past its cells a route reaches, in octaves. */
#define ROUTE_REACH 2.0f

void hwpick__draft_fork(struct hwpick__draft *draft, struct hwpick__fork fork)
{
    struct hwpick__tree *tree = &draft->tree;
    draft->failed |=
        !hwpick__reserve(&tree->forks, &draft->fork_capacity, tree->fork_count + 1, sizeof fork);
    if (!draft->failed)
        tree->forks[tree->fork_count++] = fork;
}

void hwpick__draft_leaf(struct hwpick__draft *draft, const uint8_t *variants, size_t count)
{
    struct hwpick__tree *tree = &draft->tree;
    hwpick__draft_fork(draft, (struct hwpick__fork){.otherwise = (uint32_t)tree->rank_count,
                                                    .rank_count = (uint16_t)count});
    draft->failed |=
        !hwpick__reserve(&tree->ranks, &draft->rank_capacity, tree->rank_count + count + 1, 1);
    for (size_t i = 0; !draft->failed && i < count; i++)
        tree->ranks[tree->rank_count++] = variants[i];
}

void hwpick__draft_otherwise(struct hwpick__draft *draft, size_t fork)
{
    if (!draft->failed)
        draft->tree.forks[fork].otherwise = (uint32_t)draft->tree.fork_count;
}

static void add_bound_at(struct hwpick__draft *draft, const struct hwpick__learner *learner,
                         size_t dim, float place)
{
    hwpick__draft_fork(draft,
                       (struct hwpick__fork){.kind = HWPICK__FORK_AT_MOST,
                                             .dim = (uint8_t)dim,
                                             .limit = hwpick__value_at_place(learner, dim, place)});
}

static size_t fence_categories(struct hwpick__draft *draft, const struct hwpick__learner *learner,
                               const struct hwpick__item *items, size_t count, size_t dim)
{
    size_t categories = learner->dims->dims[dim].category_count;
    if (categories > 64 || learner->patches.ignored >> dim & 1)
        return 0;
    struct hwpick__fork fork = {.kind = HWPICK__FORK_AMONG, .dim = (uint8_t)dim};
    for (size_t i = 0; i < count; i++)
        fork.limit |= UINT64_C(1) << hwpick__cell_call(learner, items[i].cell)[dim] % 64;
    if (fork.limit == UINT64_MAX >> (64 - categories))
        return 0;
    hwpick__draft_fork(draft, fork);
    return 1;
}

size_t hwpick__draft_fence(struct hwpick__draft *draft, const struct hwpick__learner *learner,
                           const struct hwpick__item *items, size_t count, size_t dim, float *low,
                           float *high)
{
    if (hwpick__is_category(learner, dim))
        return fence_categories(draft, learner, items, count, dim);
    const struct hwpick__patches *patches = &learner->patches;
    float least, most, half = floorf(patches->grains[dim] / 2);
    hwpick__items_extent(learner, items, count, dim, &least, &most);
    least -= half;
    most += half;
    if (patches->ignored >> dim & 1) {
        least = hwpick__less(least, patches->lowest[dim]);
        most = hwpick__more(most, patches->highest[dim]);
    }
    /* Whole octaves, so that the fences do not move with each new call. */
    least = floorf(least - ROUTE_REACH);
    most = ceilf(most + ROUTE_REACH);
    bool is_size = learner->dims->dims[dim].kind == HWPICK_DIM_SIZE;
    bool below = least > *low && !(is_size && least < 2),
         above = most < *high && !(is_size && most > 63);
    if (below) {
        size_t fork = draft->tree.fork_count;
        add_bound_at(draft, learner, dim, *low = least);
        hwpick__draft_leaf(draft, NULL, 0);
        hwpick__draft_otherwise(draft, fork);
    }
    if (above)
        add_bound_at(draft, learner, dim, *high = most);
    return (size_t)below + above;
}

void hwpick__draft_close(struct hwpick__draft *draft, size_t first, size_t end)
{
    while (!draft->failed && end-- > first) {
        const struct hwpick__fork *fork = &draft->tree.forks[end];
        if (fork->kind == HWPICK__FORK_LEAF || fork->otherwise)
            continue;
        hwpick__draft_otherwise(draft, end);
        hwpick__draft_leaf(draft, NULL, 0);
    }
}
