/* Growing a tree until its leaves lose next to nothing, and pruning it to those that earn their
 * place. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

/* Below this depth, tests must part the questions evenly, which bounds the depth and the work. */
enum { UNEVEN_DEPTH = 24 };
/* A leaf must save a share of the whole, but no more than this if the timings are exact. */
#define PRICE_A_CALL 2e-5
#define EXACT_PRICE 0.003
#define MANY_CALLS 200
/* In log cost times octaves. On real noisy sweeps any limit from 0.04 to 0.15 scores about the
 * same, and a low one spares narrow ranges. */
#define MOST_ZIGZAG_PRICE 0.045
/* A leaf loses more on calls to come than on its questions, by about so many drawn calls. */
#define LEAF_OPTIMISM 0.7
/* And so many times that while the calibration is rough. */
#define ROUGH_OPTIMISM 8

struct grown_node {
    struct hwpick__fork fork;                 /* Its `otherwise` is among these nodes. */
    double loss;                              /* As a leaf. */
    double toll;                              /* As a fork. */
    double rule_loss;                         /* Left to the rules. */
    uint64_t asked[HWPICK_MAX_VARIANTS / 64]; /* The variants that some question does not bar. */
    uint32_t first_rank;
    uint16_t rank_count;
    uint32_t call; /* Of one of its questions. */
    bool pruned, yields;
};

struct tree_grower {
    struct hwpick__model *model;
    struct hwpick__quiz quiz;
    struct hwpick__splitter *splitter;
    uint32_t *questions, *scratch;
    float *losses;
    struct grown_node *nodes;
    size_t node_count, node_capacity;
    uint8_t *ranks;
    size_t rank_count, rank_capacity;
    double leaf_price;
    struct hwpick__estimate estimates[HWPICK_MAX_VARIANTS];
};

static const uint64_t *question_call(const struct tree_grower *grower, uint32_t question)
{
    return grower->quiz.calls + grower->quiz.questions[question].call * grower->model->dim_count;
}

/* Keeps their order, so that they are read in that of their memory. */
static size_t part_questions(struct tree_grower *grower, const struct hwpick__answers *answers,
                             const struct hwpick__fork *fork)
{
    size_t holding = 0, failing = 0;
    for (size_t i = 0; i < answers->count; i++) {
        uint32_t question = answers->questions[i];
        if (hwpick__fork_holds(fork, question_call(grower, question)))
            answers->questions[holding++] = question;
        else
            grower->scratch[failing++] = question;
    }
    memcpy(answers->questions + holding, grower->scratch, failing * sizeof *grower->scratch);
    return holding;
}

static bool grow_node(struct tree_grower *grower, uint32_t *questions, size_t count, unsigned depth)
{
    if (!hwpick__reserve(&grower->nodes, &grower->node_capacity, grower->node_count + 1,
                         sizeof *grower->nodes) ||
        !hwpick__reserve(&grower->ranks, &grower->rank_capacity,
                         grower->rank_count + HWPICK_MAX_VARIANTS, 1))
        return false;
    size_t at = grower->node_count++;
    struct grown_node *node = &grower->nodes[at];
    struct hwpick__answers answers = {&grower->quiz, questions, count, grower->losses};
    *node = (struct grown_node){.first_rank = (uint32_t)grower->rank_count,
                                .call = grower->quiz.questions[questions[count / 2]].call};
    node->rank_count = (uint16_t)hwpick__rank(&answers, grower->scratch,
                                              grower->ranks + grower->rank_count, &node->loss);
    grower->rank_count += node->rank_count;
    for (size_t i = 0, words = grower->model->set_words; i < count; i++) {
        const struct hwpick__question *question = &grower->quiz.questions[questions[i]];
        node->toll += question->weight * question->toll;
        node->rule_loss += question->weight * question->rule_loss;
        for (size_t word = 0; word < words; word++)
            node->asked[word] |= ~grower->quiz.barred[questions[i] * words + word];
    }

    struct hwpick__fork fork = {0};
    if (node->loss <= grower->leaf_price + node->toll || depth + 1 == HWPICK__MAX_TREE_DEPTH ||
        !((depth >= UNEVEN_DEPTH && hwpick__split(grower->splitter, &answers, true, &fork)) ||
          hwpick__split(grower->splitter, &answers, false, &fork)))
        return true;
    size_t holding = part_questions(grower, &answers, &fork);
    if (!holding || holding == count)
        return true;
    node->fork = fork;
    if (!grow_node(grower, questions, holding, depth + 1))
        return false;
    grower->nodes[at].fork.otherwise = (uint32_t)grower->node_count;
    return grow_node(grower, questions + holding, count - holding, depth + 1);
}

/* Returns the subtree's loss with the price of its leaves, and adds those to `leaves`. */
static double prune_node(struct tree_grower *grower, size_t at, size_t *leaves)
{
    struct grown_node *node = &grower->nodes[at];
    double as_leaf = node->loss + grower->leaf_price, as_fork = INFINITY;
    size_t below = 0;
    if (node->fork.kind != HWPICK__FORK_LEAF) {
        as_fork = node->toll + prune_node(grower, at + 1, &below);
        as_fork += prune_node(grower, node->fork.otherwise, &below);
    }
    node->pruned = !below || as_leaf <= as_fork;
    *leaves += node->pruned ? 1 : below;
    return fmin(as_leaf, as_fork);
}

/* Leaves to the rules each subtree that is not surely better. Returns what it is expected to lose,
 * and adds its leaves to `leaves`. */
static double yield_to_rules(struct tree_grower *grower, size_t at, size_t *leaves)
{
    struct grown_node *node = &grower->nodes[at];
    size_t below = node->pruned;
    double optimism =
        LEAF_OPTIMISM * grower->quiz.drawn_weight * (grower->model->is_rough ? ROUGH_OPTIMISM : 1);
    double loss =
        node->pruned ? node->loss + optimism : node->toll + yield_to_rules(grower, at + 1, &below);
    if (!node->pruned)
        loss += yield_to_rules(grower, node->fork.otherwise, &below);
    /* Asking the rules takes a pick longer, which matters once the timings can be relied on. */
    double ruled = node->rule_loss + optimism / 2 + (grower->model->is_rough ? 0 : node->toll);
    node->yields = ruled < loss - 1e-9;
    node->pruned |= node->yields;
    *leaves += node->yields ? 1 : below;
    return fmin(loss, ruled);
}

/* Appends the variants that a ranking lacks, by `costs`, until it has `most`. */
static size_t extend_ranking(const struct hwpick__model *model, uint8_t *ranking, size_t count,
                             size_t most, double *costs)
{
    size_t variant_count = model->params.variant_count;
    for (size_t variant = 0; variant < variant_count; variant++)
        costs[variant] = model->usual_gap[variant] < 0 ? INFINITY : costs[variant];
    for (size_t i = 0; i < count; i++)
        costs[ranking[i]] = INFINITY;
    for (; count < most; count++) {
        size_t best = 0;
        for (size_t variant = 1; variant < variant_count; variant++)
            best = costs[variant] < costs[best] - 1e-6 ? variant : best;
        if (!isfinite(costs[best]))
            break;
        ranking[count] = (uint8_t)best;
        costs[best] = INFINITY;
    }
    return count;
}

/* A variant that is valid for none of a leaf's questions may yet be for other calls there. It goes
 * before those that the model finds slower. */
static void promote_unasked(const struct tree_grower *grower, const struct grown_node *node,
                            uint8_t *ranking, size_t asked, size_t count)
{
    const struct hwpick__model_params *params = &grower->model->params;
    const struct hwpick__estimate *estimates = grower->estimates;
    for (size_t i = asked; params->valid && i < count; i++) {
        uint8_t variant = ranking[i];
        if (!estimates[variant].timed || hwpick__has_variant(node->asked, variant))
            continue;
        size_t at = i;
        for (; at && estimates[ranking[at - 1]].total > estimates[variant].total; at--)
            ranking[at] = ranking[at - 1];
        ranking[at] = variant;
    }
}

static void write_leaf(struct tree_grower *grower, const struct grown_node *node, size_t most_ranks,
                       struct hwpick__tree *out)
{
    struct hwpick__model *model = grower->model;
    uint8_t *ranking = out->ranks + out->rank_count;
    size_t count = node->rank_count < most_ranks ? node->rank_count : most_ranks;
    memcpy(ranking, grower->ranks + node->first_rank, count);
    if (count < most_ranks) {
        double costs[HWPICK_MAX_VARIANTS] = {0};
        hwpick__model_estimate(model, grower->quiz.calls + node->call * model->dim_count,
                               grower->estimates);
        for (size_t variant = 0; variant < model->params.variant_count; variant++)
            costs[variant] =
                grower->estimates[variant].share > 0 || hwpick__model_interpolates(model)
                    ? grower->estimates[variant].total
                    : INFINITY;
        size_t asked = count;
        count = extend_ranking(model, ranking, count, most_ranks, costs);
        promote_unasked(grower, node, ranking, asked, count);
    }
    out->forks[out->fork_count++] = (struct hwpick__fork){.otherwise = (uint32_t)out->rank_count,
                                                          .rank_count = (uint16_t)count};
    out->rank_count += count;
}

static void write_node(struct tree_grower *grower, size_t at, size_t most_ranks,
                       struct hwpick__tree *out)
{
    const struct grown_node *node = &grower->nodes[at];
    if (node->pruned) {
        write_leaf(grower, node, node->yields ? 0 : most_ranks, out);
        return;
    }
    struct hwpick__fork *fork = &out->forks[out->fork_count++];
    *fork = node->fork;
    write_node(grower, at + 1, most_ranks, out);
    fork->otherwise = (uint32_t)out->fork_count;
    write_node(grower, node->fork.otherwise, most_ranks, out);
}

static bool write_tree(struct tree_grower *grower, struct hwpick__tree *out)
{
    const struct hwpick__model *model = grower->model;
    size_t leaves = 1, variant_count = model->params.variant_count;
    while (grower->node_count) {
        leaves = 0;
        prune_node(grower, 0, &leaves);
        if (leaves <= HWPICK__MAX_LEAVES)
            break;
        grower->leaf_price *= 1.1;
    }
    if (grower->node_count && grower->quiz.weighs_rules) {
        leaves = 0;
        yield_to_rules(grower, 0, &leaves);
    }
    size_t most_ranks = (HWPICK__MAX_RANKS - variant_count) / leaves;
    most_ranks = most_ranks < variant_count ? most_ranks : variant_count;
    out->forks = hwpick__alloc(2 * leaves - 1, sizeof *out->forks);
    out->ranks = hwpick__alloc(variant_count + leaves * most_ranks, 1);
    if (!out->forks || !out->ranks)
        return false;
    double costs[HWPICK_MAX_VARIANTS] = {0};
    for (size_t variant = 0; variant < variant_count; variant++)
        costs[variant] = model->usual_gap[variant];
    out->rank_count = out->order_count = extend_ranking(model, out->ranks, 0, variant_count, costs);
    if (grower->node_count)
        write_node(grower, 0, most_ranks, out);
    else
        out->forks[out->fork_count++] =
            (struct hwpick__fork){.rank_count = (uint16_t)out->order_count};
    return true;
}

static bool grow_on_quiz(struct tree_grower *grower)
{
    size_t count = grower->quiz.count;
    grower->splitter = hwpick__splitter_create(&grower->quiz);
    grower->questions = hwpick__alloc(2 * count, sizeof *grower->questions);
    grower->losses = hwpick__alloc(count, sizeof *grower->losses);
    if (!grower->splitter || !grower->questions || !grower->losses)
        return false;
    grower->scratch = grower->questions + count;
    for (uint32_t i = 0; i < count; i++)
        grower->questions[i] = i;
    return !count || grow_node(grower, grower->questions, count, 0);
}

/* What a leaf must save, as a logarithm of time at one timed call. */
static double price_leaf(const struct hwpick__model *model)
{
    double calls = (double)model->call_count;
    /* Among few calls each speaks for a wide region, and a border that is missed costs more than
     * one that noise made. */
    double by_noise = model->noise + fmin(model->roughness, 2 * model->noise);
    double price = fmin(EXACT_PRICE, PRICE_A_CALL * calls) +
                   by_noise * (model->dim_count > 1 ? fmin(calls / MANY_CALLS, 1) / 2 : 1);
    if (model->noise > 0 && hwpick__model_interpolates(model))
        price += PRICE_A_CALL * calls / 2;
    if (model->axis_count != 1 || model->dim_count != 1)
        return price;
    /* Along one line, close timings that zigzag are noise. Those far apart may simply bend. */
    double octaves =
        hwpick__places_of(model, model->call_count - 1)[0] - hwpick__places_of(model, 0)[0];
    double density = fmin((calls - 1) / fmax(octaves, 1e-6), 2);
    double closeness = fmin(fmax((density - 0.55) / 0.3, 0), 1);
    return price + fmin(3 * model->roughness, MOST_ZIGZAG_PRICE) * density * closeness;
}

hwpick_status hwpick__tree_grow(struct hwpick__tree *out, struct hwpick__model *model)
{
    *out = (struct hwpick__tree){0};
    if (!model->call_count)
        return HWPICK_OK;
    struct tree_grower *grower = hwpick__alloc(1, sizeof *grower);
    if (!grower)
        return HWPICK_ERR_NO_MEMORY;
    grower->model = model;
    grower->leaf_price = price_leaf(model);
    bool ok = hwpick__quiz_write(&grower->quiz, model, grower->leaf_price) &&
              grow_on_quiz(grower) && write_tree(grower, out) && hwpick__tree_extend(out, model);
    hwpick__splitter_destroy(grower->splitter);
    hwpick__quiz_release(&grower->quiz);
    free(grower->questions);
    free(grower->losses);
    free(grower->nodes);
    free(grower->ranks);
    free(grower);
    if (!ok)
        hwpick__tree_release(out);
    return ok ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

void hwpick__tree_release(struct hwpick__tree *tree)
{
    free(tree->forks);
    free(tree->ranks);
    *tree = (struct hwpick__tree){0};
}
