/* The live tree, grown on the cells a step at a time. A step ranks one node or tries one of its
 * dimensions, so none takes long. Calls far from every cell are left to the rungs below. */
#include "learn/parts.h"

#include <string.h>

enum {
    MOST_ITEMS = 1536,
    MOST_LIVE_FORKS = 1536,
    MOST_LIVE_DEPTH = 28,
    /* Leaves room in HWPICK__MAX_TREE_DEPTH for the nodes and a leaf's own fences. */
    MOST_OUTER_FENCES = 28,
    /* With more dimensions varying, nearly every call is outside a leaf's cells in some. */
    MOST_FENCED_DIMS = 3,
    MOST_LEAF_RANKS = 40,
    SPLIT_BINS = 32
};

/* How far past its cells a route reaches, in octaves. */
#define REACH 2.0f
/* What a test adds to each pick below it. */
#define FORK_NS 1.0

struct node {
    size_t first, count; /* Its items. */
    size_t fork, rank;   /* Where its part of the tree starts. */
    size_t dim;          /* The next to try. */
    size_t middle;       /* Once it is split, how many items the test holds for. */
    struct hwpick__ranking ranking;
    double toll;     /* What a fork here must save. */
    double children; /* The regrets and tolls of the branches that are done. */
    double best_score;
    struct hwpick__fork best;
    float best_place;
    enum { NODE_NEW, NODE_SPLITTING, NODE_IN_YES, NODE_IN_NO } stage;
};

struct hwpick__grower {
    struct hwpick__item *items, *spare;
    uint8_t *rows;
    struct node nodes[MOST_LIVE_DEPTH];
    size_t depth;
    struct hwpick__tree tree;
    size_t fork_capacity, rank_capacity;
    size_t outer_fences;
    uint32_t varying; /* By dimension. */
    float outer_low[HWPICK_MAX_DIMS], outer_high[HWPICK_MAX_DIMS];
    double weight, cost_ns;
    bool failed;
};

void hwpick__grower_destroy(struct hwpick__grower *grower)
{
    if (!grower)
        return;
    hwpick__tree_release(&grower->tree);
    free(grower->items);
    free(grower);
}

static float item_place(const struct hwpick__learner *learner, const struct hwpick__item *item,
                        size_t dim)
{
    return hwpick__cell_place(learner, item->cell)[dim];
}

static bool is_category(const struct hwpick__learner *learner, size_t dim)
{
    return learner->dims->dims[dim].kind == HWPICK_DIM_CATEGORY;
}

/* Writing the tree */

static size_t add_fork(struct hwpick__grower *grower, struct hwpick__fork fork)
{
    struct hwpick__tree *tree = &grower->tree;
    grower->failed |=
        !hwpick__reserve(&tree->forks, &grower->fork_capacity, tree->fork_count + 1, sizeof fork);
    if (grower->failed)
        return 0;
    tree->forks[tree->fork_count] = fork;
    return tree->fork_count++;
}

static void add_leaf(struct hwpick__grower *grower, const uint8_t *variants, size_t count)
{
    struct hwpick__tree *tree = &grower->tree;
    add_fork(grower, (struct hwpick__fork){.otherwise = (uint32_t)tree->rank_count,
                                           .rank_count = (uint16_t)count});
    grower->failed |= !hwpick__reserve(&tree->ranks, &grower->rank_capacity,
                                       tree->rank_count + MOST_LEAF_RANKS, 1);
    for (size_t i = 0; !grower->failed && i < count; i++)
        tree->ranks[tree->rank_count++] = variants[i];
}

static void start_other_branch(struct hwpick__grower *grower, size_t fork)
{
    if (!grower->failed)
        grower->tree.forks[fork].otherwise = (uint32_t)grower->tree.fork_count;
}

static struct hwpick__fork at_most(const struct hwpick__learner *learner, size_t dim, float place)
{
    return (struct hwpick__fork){.kind = HWPICK__FORK_AT_MOST,
                                 .dim = (uint8_t)dim,
                                 .limit = hwpick__value_at_place(learner, dim, place)};
}

/* Fences. Each is a fork that sends what is outside to an empty leaf. Where the inside is the
 * branch that comes first, that leaf must follow it, so the fork is left open. */

static void fence_below(struct hwpick__learner *learner, size_t dim, float place)
{
    size_t fork = add_fork(learner->grower, at_most(learner, dim, place));
    add_leaf(learner->grower, NULL, 0);
    start_other_branch(learner->grower, fork);
}

static void close_fences(struct hwpick__grower *grower, size_t first, size_t end)
{
    while (!grower->failed && end-- > first) {
        const struct hwpick__fork *fork = &grower->tree.forks[end];
        if (fork->kind == HWPICK__FORK_LEAF || fork->otherwise)
            continue;
        start_other_branch(grower, end);
        add_leaf(grower, NULL, 0);
    }
}

static void find_extent(const struct hwpick__learner *learner, const struct hwpick__item *items,
                        size_t count, size_t dim, float *low, float *high)
{
    *low = INFINITY;
    *high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        float place = item_place(learner, &items[i], dim);
        *low = place < *low ? place : *low;
        *high = place > *high ? place : *high;
    }
}

static float reach_of(const struct hwpick__learner *learner, size_t dim)
{
    return REACH + floorf(learner->grains[dim] / 2);
}

/* Narrows `low` and `high` to the items' reach. Returns how many fences that took. */
static size_t fence_in(struct hwpick__learner *learner, const struct node *node, size_t dim,
                       float *low, float *high)
{
    float least, most;
    find_extent(learner, learner->grower->items + node->first, node->count, dim, &least, &most);
    if (learner->ignored >> dim & 1) {
        least = fminf(least, learner->lowest[dim] + learner->grains[dim] / 2);
        most = fmaxf(most, learner->highest[dim] - learner->grains[dim] / 2);
    }
    /* Whole octaves, so that the fences do not move with each new call. */
    least = floorf(least - reach_of(learner, dim));
    most = ceilf(most + reach_of(learner, dim));
    bool is_size = learner->dims->dims[dim].kind == HWPICK_DIM_SIZE;
    bool below = least > *low && !(is_size && least < 2),
         above = most < *high && !(is_size && most > 63);
    if (below)
        fence_below(learner, dim, *low = least);
    if (above)
        add_fork(learner->grower, at_most(learner, dim, *high = most));
    return (size_t)below + above;
}

static size_t fence_categories(struct hwpick__learner *learner, const struct node *node, size_t dim)
{
    struct hwpick__fork fork = {.kind = HWPICK__FORK_AMONG, .dim = (uint8_t)dim};
    size_t count = learner->dims->dims[dim].category_count;
    for (size_t i = 0; count <= 64 && i < node->count; i++)
        fork.limit |=
            UINT64_C(1) << (unsigned)item_place(learner, &learner->grower->items[i], dim) % 64;
    if (count > 64 || learner->ignored >> dim & 1 || fork.limit == UINT64_MAX >> (64 - count))
        return 0;
    add_fork(learner->grower, fork);
    return 1;
}

static void fence_all(struct hwpick__learner *learner, const struct node *root)
{
    struct hwpick__grower *grower = learner->grower;
    size_t fences = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++) {
        float least, most;
        find_extent(learner, grower->items, root->count, dim, &least, &most);
        grower->varying |= (uint32_t)(least < most) << dim;
        grower->outer_low[dim] = -INFINITY;
        grower->outer_high[dim] = INFINITY;
        /* A call that is too large does more harm than one that is too small. */
        float low =
            fences + 2 * (learner->dim_count - dim) > MOST_OUTER_FENCES ? INFINITY : -INFINITY;
        if (fences + 1 >= MOST_OUTER_FENCES)
            continue;
        fences += is_category(learner, dim)
                      ? fence_categories(learner, root, dim)
                      : fence_in(learner, root, dim, &low, &grower->outer_high[dim]);
        grower->outer_low[dim] = low < INFINITY ? low : -INFINITY;
    }
    grower->outer_fences = grower->tree.fork_count;
}

/* A new call may have other variants open than the leaf's cells had. Once the rungs below have
 * proved poor, what the nodes above prefer is the better guess. */
static size_t inherit_ranks(const struct hwpick__learner *learner, const struct node *node,
                            uint8_t *ranks)
{
    const struct hwpick__grower *grower = learner->grower;
    size_t count = node->ranking.count;
    memcpy(ranks, node->ranking.variants, count);
    uint64_t judged[HWPICK__OFFER_WORDS] = {0};
    for (size_t i = 0; i < count; i++)
        hwpick__set_bit(judged, ranks[i]);
    for (size_t word = 0; word < learner->words; word++)
        judged[word] |= node->ranking.barred[word];
    for (const struct node *above = node;
         count && hwpick__distrust(learner) > K(INHERIT, 0.5) && above-- > grower->nodes;) {
        for (size_t i = 0; i < above->ranking.count && count < MOST_LEAF_RANKS; i++) {
            if (hwpick__bit(judged, above->ranking.variants[i]))
                continue;
            ranks[count++] = above->ranking.variants[i];
            hwpick__set_bit(judged, above->ranking.variants[i]);
        }
    }
    return count;
}

static void write_live_leaf(struct hwpick__learner *learner, const struct node *node)
{
    struct hwpick__grower *grower = learner->grower;
    grower->tree.fork_count = node->fork;
    grower->tree.rank_count = node->rank;
    size_t varying = 0;
    for (size_t dim = 0; dim < learner->dim_count; dim++)
        varying += grower->varying >> dim & 1 && !is_category(learner, dim);
    for (size_t dim = 0;
         node->ranking.count && varying <= MOST_FENCED_DIMS && dim < learner->dim_count; dim++) {
        if (!(grower->varying >> dim & 1) || is_category(learner, dim))
            continue;
        float low = grower->outer_low[dim], high = grower->outer_high[dim];
        for (const struct node *above = grower->nodes; above < node; above++) {
            if (above->best.dim == dim && above->stage == NODE_IN_YES)
                high = fminf(high, above->best_place);
            else if (above->best.dim == dim)
                low = fmaxf(low, above->best_place);
        }
        fence_in(learner, node, dim, &low, &high);
    }
    size_t end = grower->tree.fork_count;
    uint8_t ranks[MOST_LEAF_RANKS];
    add_leaf(grower, ranks, inherit_ranks(learner, node, ranks));
    close_fences(grower, node->fork, end);
}

/* Splitting */

/* Of the items' holders, by their stakes. The higher the score, the purer. */
struct purity {
    double stakes[HWPICK_MAX_VARIANTS];
    double total, squares;
};

static void add_stake(struct purity *purity, unsigned holder, double stake)
{
    purity->squares += stake * (2 * purity->stakes[holder] + stake);
    purity->stakes[holder] += stake;
    purity->total += stake;
}

static double purity_score(const struct purity *purity)
{
    return purity->total > 0 ? fmin(purity->squares / purity->total, purity->total) : 0;
}

/* Into the spare items, by bin. `ends` gets where each bin's items end. */
static void sort_into_bins(struct hwpick__grower *grower, const struct node *node, size_t *ends)
{
    const struct hwpick__item *items = grower->items + node->first;
    memset(ends, 0, SPLIT_BINS * sizeof *ends);
    for (size_t i = 0; i < node->count; i++)
        ends[items[i].bin]++;
    for (size_t bin = 0, start = 0; bin < SPLIT_BINS; bin++) {
        size_t count = ends[bin];
        ends[bin] = start;
        start += count;
    }
    for (size_t i = 0; i < node->count; i++)
        grower->spare[ends[items[i].bin]++] = items[i];
}

/* Between the items up to `middle` and the rest. A shape that has its own cell beside a wide one
 * may be special, and speaks for itself alone. */
static void place_border(const struct hwpick__learner *learner, struct node *node, size_t dim,
                         size_t middle)
{
    const struct hwpick__item *items = learner->grower->spare, *low = items, *high = items + middle;
    for (size_t i = 0; i < node->count; i++) {
        float place = item_place(learner, &items[i], dim);
        low = i < middle && place > item_place(learner, low, dim) ? &items[i] : low;
        high = i >= middle && place < item_place(learner, high, dim) ? &items[i] : high;
    }
    const struct hwpick__cell *a = low->cell, *b = high->cell;
    float from = item_place(learner, low, dim), to = item_place(learner, high, dim);
    node->best_place = from + (to - from) / 2;
    node->best = at_most(learner, dim, node->best_place);
    uint64_t least = hwpick__cell_call(learner, a)[dim], most = hwpick__cell_call(learner, b)[dim];
    bool are_near = to - from < learner->grains[dim];
    if (node->best.limit >= most || (are_near && a->is_wide && !b->is_wide))
        node->best.limit = most - (most > 0);
    if (node->best.limit < least || (are_near && b->is_wide && !a->is_wide))
        node->best.limit = least;
}

static void try_dimension(struct hwpick__learner *learner, struct node *node, size_t dim)
{
    struct hwpick__grower *grower = learner->grower;
    struct hwpick__item *items = grower->items + node->first;
    float low, high;
    find_extent(learner, items, node->count, dim, &low, &high);
    if (!(low < high))
        return;
    /* With few categories, each has a bin and is tried against the rest. */
    bool singly = is_category(learner, dim) && high < SPLIT_BINS;
    float scale = singly ? 1 : (SPLIT_BINS - 0.01f) / (high - low);
    struct purity yes, no;
    memset(yes.stakes, 0, learner->variant_count * sizeof(double));
    memset(no.stakes, 0, learner->variant_count * sizeof(double));
    yes.total = yes.squares = no.total = no.squares = 0;
    for (size_t i = 0; i < node->count; i++) {
        items[i].bin =
            (uint8_t)((item_place(learner, &items[i], dim) - (singly ? 0 : low)) * scale);
        add_stake(&no, items[i].holder, items[i].stake);
    }
    size_t ends[SPLIT_BINS], best = SPLIT_BINS;
    sort_into_bins(grower, node, ends);
    for (size_t bin = 0, start = 0; bin < SPLIT_BINS && start < node->count; start = ends[bin++]) {
        if (ends[bin] == start || (!singly && ends[bin] == node->count))
            continue;
        for (size_t i = start; i < ends[bin]; i++) {
            add_stake(&yes, grower->spare[i].holder, grower->spare[i].stake);
            add_stake(&no, grower->spare[i].holder, -grower->spare[i].stake);
        }
        double score = purity_score(&yes) + purity_score(&no);
        if (score > node->best_score) {
            node->best_score = score;
            best = bin;
        }
        for (size_t i = start; singly && i < ends[bin]; i++) {
            add_stake(&yes, grower->spare[i].holder, -grower->spare[i].stake);
            add_stake(&no, grower->spare[i].holder, grower->spare[i].stake);
        }
    }
    if (best == SPLIT_BINS)
        return;
    if (!is_category(learner, dim)) {
        place_border(learner, node, dim, ends[best]);
        return;
    }
    /* Of many, the ones so far that share the last one's word. */
    unsigned last = (unsigned)item_place(learner, &grower->spare[ends[best] - 1], dim);
    node->best = (struct hwpick__fork){.kind = HWPICK__FORK_AMONG,
                                       .dim = (uint8_t)dim,
                                       .other = (uint8_t)(last / 64),
                                       .limit = singly ? UINT64_C(1) << last
                                                       : UINT64_MAX >> (63 - last % 64)};
}

static size_t part_items(const struct hwpick__learner *learner, const struct node *node)
{
    struct hwpick__item *items = learner->grower->items + node->first;
    size_t middle = 0;
    for (size_t i = 0; i < node->count; i++) {
        if (!hwpick__fork_holds(&node->best, hwpick__cell_call(learner, items[i].cell)))
            continue;
        struct hwpick__item item = items[i];
        items[i] = items[middle];
        items[middle++] = item;
    }
    return middle;
}

/* The steps */

static void enter_node(struct hwpick__grower *grower, size_t first, size_t count)
{
    grower->nodes[grower->depth++] = (struct node){.first = first,
                                                   .count = count,
                                                   .fork = grower->tree.fork_count,
                                                   .rank = grower->tree.rank_count,
                                                   .best_score = -1};
}

static void leave_node(struct hwpick__learner *learner, struct node *node, bool as_leaf)
{
    struct hwpick__grower *grower = learner->grower;
    if (as_leaf)
        write_live_leaf(learner, node);
    if (--grower->depth)
        node[-1].children += as_leaf ? node->ranking.regret : node->children + node->toll;
}

static void rank_node(struct hwpick__learner *learner, struct node *node)
{
    struct hwpick__grower *grower = learner->grower;
    const struct hwpick__item *items = grower->items + node->first;
    hwpick__items_rank(learner, items, node->count, grower->rows, &node->ranking);
    double calls = 0;
    for (size_t i = 0; i < node->count; i++) {
        const struct hwpick__cell *cell = items[i].cell;
        calls += items[i].weight * cell->calls / (cell->time_ns + 1) * (cell->time_ns > 0);
    }
    /* The toll rises as room runs out, so that what is grown first does not take it all. */
    double fullness = (double)grower->tree.fork_count / MOST_LIVE_FORKS;
    node->toll = K(FORKNS, FORK_NS) * calls * 0.1 +
                 grower->weight * K(TOLL, 1e-5) * (1 + 100 * fullness * fullness * fullness);
    node->stage = NODE_SPLITTING;
    if (node->ranking.regret <= node->toll || node->count < 2 || grower->depth == MOST_LIVE_DEPTH ||
        fullness >= 1)
        leave_node(learner, node, true);
}

static void split_node(struct hwpick__learner *learner, struct node *node)
{
    struct hwpick__grower *grower = learner->grower;
    while (node->dim < learner->dim_count && !(grower->varying >> node->dim & 1))
        node->dim++;
    if (node->dim < learner->dim_count) {
        try_dimension(learner, node, node->dim++);
        return;
    }
    node->middle = node->best_score < 0 ? 0 : part_items(learner, node);
    if (!node->middle || node->middle == node->count) {
        leave_node(learner, node, true);
        return;
    }
    add_fork(grower, node->best);
    node->stage = NODE_IN_YES;
    enter_node(grower, node->first, node->middle);
}

static void finish_tree(struct hwpick__learner *learner)
{
    struct hwpick__grower *grower = learner->grower;
    close_fences(grower, 0, grower->outer_fences);
    learner->growing_ns = grower->cost_ns;
    if (!grower->failed) {
        hwpick__tree_release(&learner->grown);
        learner->grown = (struct hwpick__tree){0};
        learner->has_grown = true;
    }
    if (!grower->failed && grower->tree.rank_count) {
        learner->grown = grower->tree;
        grower->tree = (struct hwpick__tree){0};
    }
    learner->routes_lag |= grower->failed;
    hwpick__grower_destroy(grower);
    learner->grower = NULL;
}

bool hwpick__grower_step(struct hwpick__learner *learner)
{
    struct hwpick__grower *grower = learner->grower;
    if (!grower->depth || grower->failed) {
        finish_tree(learner);
        return false;
    }
    struct node *node = &grower->nodes[grower->depth - 1];
    double cost_ns = 50;
    if (node->stage == NODE_NEW) {
        cost_ns += 200 + (double)(node->count * (20 + 12 * learner->most_rivals) +
                                  4 * learner->variant_count);
        rank_node(learner, node);
    } else if (node->stage == NODE_SPLITTING) {
        cost_ns += (double)(20 * node->count + learner->variant_count);
        split_node(learner, node);
    } else if (node->stage == NODE_IN_YES) {
        start_other_branch(grower, node->fork);
        node->stage = NODE_IN_NO;
        enter_node(grower, node->first + node->middle, node->count - node->middle);
    } else {
        leave_node(learner, node, node->children + node->toll >= node->ranking.regret);
    }
    grower->cost_ns += cost_ns;
    learner->growth_ns -= cost_ns;
    return true;
}

static struct hwpick__item make_item(const struct hwpick__learner *learner, size_t index,
                                     double weight)
{
    const struct hwpick__cell *cell = learner->cells[index];
    const struct hwpick__rival *rivals = hwpick__cell_rivals(learner, cell);
    float least = 1;
    for (size_t i = 1; i < cell->rival_count; i++)
        least = fminf(least, hwpick__regret_at(hwpick__rival_handicap(learner, cell, &rivals[i])));
    /* A cell that compares nothing mostly echoes its neighbours. */
    weight *= cell->sighting_count > 1 ? 1 : K(ECHO, 0.21);
    return (struct hwpick__item){.weight = (float)weight,
                                 .stake =
                                     powf((float)weight, K(STAKEP, 1)) * (least + K(STAKE0, 0.02)),
                                 .cell = cell,
                                 .holder = (uint8_t)cell->holder};
}

/* Not if all that it knows may be one stall. */
static bool has_a_say(const struct hwpick__cell *cell)
{
    return cell->rival_count && (cell->looks != 1 || cell->anomaly < 0.7f);
}

/* Some cells must be left that may be evicted. */
static size_t most_items(const struct hwpick__learner *learner)
{
    size_t most = learner->terms.most_bytes / learner->cell_bytes / 3 * 2;
    return most < MOST_ITEMS ? most : MOST_ITEMS;
}

/* The weight that no more than that many cells have, within a factor of two. */
static double least_item_weight(const struct hwpick__learner *learner)
{
    enum { OCTAVES = 96 };
    size_t counts[OCTAVES] = {0}, count = 0;
    for (size_t i = 0; learner->cell_count > most_items(learner) && i < learner->cell_count; i++)
        if (learner->cells[i]->rival_count)
            counts[ilogb(fmin(1 + hwpick__cell_worth(learner, learner->cells[i]), 0x1p95))]++;
    for (int octave = OCTAVES; octave-- > 0;)
        if ((count += counts[octave]) > most_items(learner))
            return ldexp(1, octave);
    return 0;
}

bool hwpick__grower_begin(struct hwpick__learner *learner)
{
    size_t room = learner->cell_count < most_items(learner) ? learner->cell_count
                                                            : most_items(learner),
           count = 0;
    struct hwpick__grower *grower = hwpick__alloc(1, sizeof *grower);
    if (grower)
        grower->items = hwpick__alloc(room, 2 * sizeof *grower->items + HWPICK__MOST_RANKED + 1);
    if (!grower || !grower->items) {
        free(grower);
        return false;
    }
    grower->spare = grower->items + room;
    grower->rows = (uint8_t *)(grower->spare + room);
    double least = least_item_weight(learner);
    for (size_t i = 0; i < learner->cell_count; i++) {
        double weight = hwpick__cell_worth(learner, learner->cells[i]);
        learner->cells[i]->is_item = has_a_say(learner->cells[i]) && weight > least && count < room;
        if (!learner->cells[i]->is_item)
            continue;
        grower->items[count++] = make_item(learner, i, weight);
        grower->weight += weight;
    }
    learner->grower = grower;
    learner->routes_lag = false;
    learner->lag_ns = 0;
    /* Publishing the tree is charged here too. */
    grower->cost_ns = 15000 + (double)(learner->cell_count * (60 + 5 * learner->dim_count));
    learner->growth_ns -= grower->cost_ns;
    if (!count)
        return true;
    fence_all(learner, &(struct node){.count = count});
    enter_node(grower, 0, count);
    return true;
}
