/* The live tree, grown on the cells a step at a time. A step ranks one node or tries one of its
 * dimensions, so none takes long. */
#include "learn/parts.h"

#include <string.h>

/* What a live tree adds to each pick, and each of its tests. */
#define TREE_NS 4.0
#define FORK_NS 3.0

enum {
    MOST_ITEMS = 1536,
    MOST_LIVE_FORKS = 1536,
    /* With a leaf's own fences, these two stay within HWPICK__MAX_TREE_DEPTH. */
    MOST_LIVE_DEPTH = 28,
    MOST_OUTER_FENCES = 28,
    /* With more dimensions varying, nearly every call is outside a leaf's cells in some. */
    MOST_FENCED_DIMS = 3,
    MOST_LEAF_RANKS = 40
};

struct live_node {
    size_t first, count; /* Its items. */
    size_t fork, rank;   /* Where its part of the tree starts. */
    size_t dim;          /* The next to try. */
    size_t middle;       /* Once it is divided, how many items the test holds for. */
    struct hwpick__ranking ranking;
    struct hwpick__division division;
    double calls;
    double toll;     /* What a fork here must save. */
    double children; /* The regrets and tolls of the branches that are done. */
    enum { NODE_NEW, NODE_DIVIDING, NODE_IN_YES, NODE_IN_NO } stage;
};

struct hwpick__grower {
    struct hwpick__item *items, *spare;
    uint8_t *rows;
    struct live_node nodes[MOST_LIVE_DEPTH];
    size_t depth;
    struct hwpick__draft draft;
    size_t outer_forks;
    float outer_low[HWPICK_MAX_DIMS], outer_high[HWPICK_MAX_DIMS];
    uint32_t varying; /* By dimension. */
    uint32_t fenced;  /* The same: each leaf has its own fences. */
    double weight, cost_ns;
    bool pays; /* For what it adds to the picks. */
};

void hwpick__grower_destroy(struct hwpick__grower *grower)
{
    if (!grower)
        return;
    hwpick__tree_release(&grower->draft.tree);
    free(grower->items);
    free(grower);
}

/* Leaves */

/* A new call may have other variants open than the leaf's cells had. Once the rungs below have
 * proved poor, what the nodes above prefer is the better guess. Returns the count. */
static size_t inherit_ranks(const struct hwpick__learner *learner, const struct live_node *node,
                            uint8_t *ranks)
{
    size_t count = node->ranking.count;
    memcpy(ranks, node->ranking.variants, count);
    if (!count || hwpick__distrust(learner) <= 0.5f)
        return count;
    uint64_t judged[HWPICK__OFFER_WORDS];
    memcpy(judged, node->ranking.barred, sizeof judged);
    for (size_t i = 0; i < count; i++)
        hwpick__set_bit(judged, ranks[i]);
    for (size_t depth = (size_t)(node - learner->grower->nodes); depth-- > 0;) {
        const struct hwpick__ranking *above = &learner->grower->nodes[depth].ranking;
        for (size_t i = 0; i < above->count && count < MOST_LEAF_RANKS; i++) {
            if (!hwpick__bit(judged, above->variants[i]))
                ranks[count++] = above->variants[i];
            hwpick__set_bit(judged, above->variants[i]);
        }
    }
    return count;
}

static void fence_leaf(struct hwpick__learner *learner, const struct live_node *node, size_t dim)
{
    struct hwpick__grower *grower = learner->grower;
    float low = grower->outer_low[dim], high = grower->outer_high[dim];
    for (const struct live_node *above = grower->nodes; above < node; above++) {
        if (above->division.fork.dim == dim && above->stage == NODE_IN_YES)
            high = hwpick__less(high, above->division.place);
        else if (above->division.fork.dim == dim)
            low = hwpick__more(low, above->division.place);
    }
    hwpick__draft_fence(&grower->draft, learner, grower->items + node->first, node->count, dim,
                        &low, &high);
}

static void write_live_leaf(struct hwpick__learner *learner, const struct live_node *node)
{
    struct hwpick__draft *draft = &learner->grower->draft;
    draft->tree.fork_count = node->fork;
    draft->tree.rank_count = node->rank;
    for (size_t dim = 0; node->ranking.count && dim < learner->dim_count; dim++)
        if (learner->grower->fenced >> dim & 1)
            fence_leaf(learner, node, dim);
    size_t end = draft->tree.fork_count;
    uint8_t ranks[MOST_LEAF_RANKS];
    hwpick__draft_leaf(draft, ranks, inherit_ranks(learner, node, ranks));
    hwpick__draft_close(draft, node->fork, end);
}

/* The steps */

static void enter_node(struct hwpick__grower *grower, size_t first, size_t count)
{
    grower->nodes[grower->depth++] = (struct live_node){.first = first,
                                                        .count = count,
                                                        .fork = grower->draft.tree.fork_count,
                                                        .rank = grower->draft.tree.rank_count,
                                                        .division.score = -1};
}

static void leave_node(struct hwpick__learner *learner, struct live_node *node, bool as_leaf)
{
    if (as_leaf)
        write_live_leaf(learner, node);
    double regret = as_leaf ? node->ranking.regret : node->children + node->toll;
    if (--learner->grower->depth)
        node[-1].children += regret;
    else
        learner->grower->pays = regret + TREE_NS * node->calls < node->ranking.unlearnt_regret;
}

static void rank_node(struct hwpick__learner *learner, struct live_node *node)
{
    struct hwpick__grower *grower = learner->grower;
    const struct hwpick__item *items = grower->items + node->first;
    hwpick__items_rank(learner, items, node->count, grower->rows, &node->ranking);
    /* A test adds to each pick below it. The toll also rises as room runs out, so that what is
     * grown first does not take it all. */
    double calls = 0, fullness = (double)grower->draft.tree.fork_count / MOST_LIVE_FORKS;
    for (size_t i = 0; i < node->count; i++)
        calls += items[i].weight * items[i].cell->calls / (items[i].cell->time_ns + 1);
    node->toll =
        FORK_NS * calls + 1e-5 * grower->weight * (1 + 100 * fullness * fullness * fullness);
    node->calls = calls;
    node->stage = NODE_DIVIDING;
    if (node->ranking.regret <= node->toll || node->count < 2 || grower->depth == MOST_LIVE_DEPTH ||
        fullness >= 1)
        leave_node(learner, node, true);
}

/* Returns how many the test holds for, which come first. */
static size_t part_items(const struct hwpick__learner *learner, const struct live_node *node)
{
    struct hwpick__item *items = learner->grower->items + node->first;
    size_t middle = 0;
    for (size_t i = 0; i < node->count; i++) {
        struct hwpick__item item = items[i];
        if (!hwpick__fork_holds(&node->division.fork, hwpick__cell_call(learner, item.cell)))
            continue;
        items[i] = items[middle];
        items[middle++] = item;
    }
    return middle;
}

static void divide_node(struct hwpick__learner *learner, struct live_node *node)
{
    struct hwpick__grower *grower = learner->grower;
    while (node->dim < learner->dim_count && !(grower->varying >> node->dim & 1))
        node->dim++;
    if (node->dim < learner->dim_count) {
        hwpick__items_divide(learner, grower->items + node->first, node->count, node->dim++,
                             grower->spare, &node->division);
        return;
    }
    node->middle = node->division.score < 0 ? 0 : part_items(learner, node);
    if (!node->middle || node->middle == node->count) {
        leave_node(learner, node, true);
        return;
    }
    hwpick__draft_fork(&grower->draft, node->division.fork);
    node->stage = NODE_IN_YES;
    enter_node(grower, node->first, node->middle);
}

static void finish_tree(struct hwpick__learner *learner)
{
    struct hwpick__draft *draft = &learner->grower->draft;
    hwpick__draft_close(draft, 0, learner->grower->outer_forks);
    learner->accounts.tree_ns = learner->grower->cost_ns;
    learner->has_grown = !draft->failed;
    learner->routes_lag |= draft->failed;
    if (!draft->failed && draft->tree.rank_count && learner->grower->pays) {
        learner->grown = draft->tree;
        draft->tree = (struct hwpick__tree){0};
    }
    hwpick__grower_destroy(learner->grower);
    learner->grower = NULL;
}

bool hwpick__grower_step(struct hwpick__learner *learner)
{
    struct hwpick__grower *grower = learner->grower;
    if (!grower->depth || grower->draft.failed) {
        finish_tree(learner);
        return false;
    }
    struct live_node *node = &grower->nodes[grower->depth - 1];
    size_t cost_ns = 50;
    if (node->stage == NODE_NEW) {
        cost_ns +=
            200 + node->count * (20 + 12 * learner->most_rivals) + 4 * learner->variant_count;
        rank_node(learner, node);
    } else if (node->stage == NODE_DIVIDING) {
        cost_ns += 20 * node->count + learner->variant_count;
        divide_node(learner, node);
    } else if (node->stage == NODE_IN_YES) {
        hwpick__draft_otherwise(&grower->draft, node->fork);
        node->stage = NODE_IN_NO;
        enter_node(grower, node->first + node->middle, node->count - node->middle);
    } else {
        leave_node(learner, node, node->children + node->toll >= node->ranking.regret);
    }
    grower->cost_ns += (double)cost_ns;
    learner->accounts.growth_ns -= (double)cost_ns;
    return true;
}

/* The start */

/* Not if all that it knows may be one stall. */
static bool has_a_say(const struct hwpick__cell *cell)
{
    return cell->rival_count && (cell->looks != 1 || cell->anomaly < 0.7f);
}

/* The weight that no more than `room` cells exceed, within a factor of two. */
static double least_item_weight(const struct hwpick__learner *learner, size_t room)
{
    enum { WEIGHT_OCTAVES = 96 };
    size_t counts[WEIGHT_OCTAVES] = {0}, count = 0;
    for (size_t i = 0; learner->cell_count > room && i < learner->cell_count; i++)
        if (has_a_say(learner->cells[i]))
            counts[ilogb(fmin(1 + hwpick__cell_worth(learner, learner->cells[i]), 0x1p95))]++;
    for (int octave = WEIGHT_OCTAVES; octave-- > 0;)
        if ((count += counts[octave]) > room)
            return ldexp(1, octave);
    return 0;
}

static struct hwpick__item make_item(const struct hwpick__learner *learner,
                                     const struct hwpick__cell *cell, double worth)
{
    const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
    float least = HWPICK__VAST;
    for (size_t i = 1; i < cell->rival_count; i++)
        least = hwpick__less(least, rivals[i].gap + rivals[i].doubt / 2);
    /* A cell that compares nothing mostly echoes its neighbours. */
    float weight = (float)fmin(cell->sighting_count > 1 ? worth : worth / 5, 1e30);
    return (struct hwpick__item){.cell = cell,
                                 .weight = weight,
                                 .stake = weight *
                                          (hwpick__regret_at(hwpick__less(least, 0.65f)) + 0.02f),
                                 .holder = (uint8_t)cell->holder};
}

/* Returns how many there are. */
static size_t gather_items(struct hwpick__learner *learner, size_t room)
{
    struct hwpick__grower *grower = learner->grower;
    double least = least_item_weight(learner, room);
    size_t count = 0;
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        double worth = has_a_say(cell) ? hwpick__cell_worth(learner, cell) : 0;
        cell->is_item = worth > least && count < room;
        if (!cell->is_item)
            continue;
        grower->items[count++] = make_item(learner, cell, worth);
        grower->weight += worth;
    }
    return count;
}

static void fence_all(struct hwpick__learner *learner, size_t count)
{
    struct hwpick__grower *grower = learner->grower;
    size_t fences = 0, varying = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        float least, most;
        hwpick__items_extent(learner, grower->items, count, dim, &least, &most);
        bool is_fenced = least < most && !hwpick__is_category(learner, dim);
        grower->varying |= (uint32_t)(least < most) << dim;
        grower->fenced |= (uint32_t)is_fenced << dim;
        varying += is_fenced;
        /* A call that is too large does more harm than one that is too small. */
        bool has_room = fences + 2 * (learner->dim_count - dim) <= MOST_OUTER_FENCES;
        float low = has_room ? -HWPICK__VAST : HWPICK__VAST;
        grower->outer_high[dim] = HWPICK__VAST;
        if (fences < MOST_OUTER_FENCES)
            fences += hwpick__draft_fence(&grower->draft, learner, grower->items, count, dim, &low,
                                          &grower->outer_high[dim]);
        grower->outer_low[dim] = has_room ? low : -HWPICK__VAST;
    }
    grower->fenced = varying <= MOST_FENCED_DIMS ? grower->fenced : 0;
    grower->outer_forks = grower->draft.tree.fork_count;
}

bool hwpick__grower_begin(struct hwpick__learner *learner)
{
    /* Some cells must be left that may be evicted. */
    size_t room = learner->terms.most_bytes / learner->cell_bytes / 3 * 2;
    room = room < MOST_ITEMS ? room : MOST_ITEMS;
    room = room < learner->cell_count ? room : learner->cell_count;
    struct hwpick__grower *grower = hwpick__alloc(1, sizeof *grower);
    if (grower)
        grower->items = hwpick__alloc(room, 2 * sizeof *grower->items + HWPICK__MOST_RANKED + 1);
    if (!grower || !grower->items) {
        free(grower);
        return false;
    }
    grower->spare = grower->items + room;
    grower->rows = (uint8_t *)(grower->spare + room);
    /* Publishing the tree is charged here too. */
    grower->cost_ns = 15000 + (double)(learner->cell_count * (60 + 5 * learner->dim_count));
    learner->accounts.growth_ns -= grower->cost_ns;
    learner->grower = grower;
    learner->routes_lag = false;
    learner->lag_ns = 0;
    learner->grown_at_ns = learner->accounts.time_ns;
    size_t count = gather_items(learner, room);
    if (count) {
        fence_all(learner, count);
        enter_node(grower, 0, count);
    }
    return true;
}
