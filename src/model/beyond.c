/* Carrying a tree past the calls that were timed. A leaf's ranking holds there until one variant's
 * slope surely takes it ahead of another. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

/* In octaves. Four rungs give two opinions of an exponent, and the lesser is believed, since a step
 * at the edge of a cache looks like a steeper curve. */
#define RUNG 1.5
enum { RUNGS = 10, TREND_RUNGS = 4 };
#define LEAST_NOISE 0.005
#define LEAST_POWER_DOUBT 0.02
#define MOST_POWER 4
#define SURE_LEAD 0.97
/* With several sizes, timings are too sparse to tell more than a steeper curve. */
#define CLEAR_POWER_GAP 0.4
#define SEARCH_STEP 0.25
#define FURTHEST_OCTAVES 48
enum { MOST_CHANGES_A_SIDE = 3, WATCHED_RANKS = 2 };

/* Nanoseconds at `x` times the size of its outermost timing: ns + growing * (x ^ power - 1). */
struct trend {
    bool known;
    double inset; /* How many octaves short of the edge that timing is. */
    double ns, growing, power;
    double overhead_ns, growing_doubt, power_doubt;
};

/* Past `limit`, the leaf gives way to this ranking. */
struct change {
    uint64_t limit;
    uint8_t dim;
    bool upwards;
    uint8_t ranking[HWPICK_MAX_VARIANTS];
};

struct extender {
    struct hwpick__model *model;
    const struct hwpick__tree *from;
    struct hwpick__tree out;
    size_t fork_capacity, rank_capacity, spare_leaves, spare_ranks;
    uint32_t *leaves; /* By timed call. */
    bool failed;
    struct hwpick__estimate rungs[RUNGS][HWPICK_MAX_VARIANTS];
    struct trend trends[HWPICK_MAX_VARIANTS];
    struct change changes[2 * HWPICK__FEW_AXES * MOST_CHANGES_A_SIDE];
    size_t change_count;
};

/* Of three times that rise by rungs. NaN if noise may explain the lower step. */
static double power_of_steps(double low, double middle, double high, double noise)
{
    return middle - low > 3 * noise * middle
               ? log2(fmax(high - middle, 1e-9) / (middle - low)) / RUNG
               : NAN;
}

/* `ns` runs inwards from the outermost timing. */
static void fit_trend(struct trend *trend, const double *ns, size_t count, double noise,
                      bool upwards)
{
    double power = NAN, slope = INFINITY;
    for (size_t i = 0; i + 2 < count; i++)
        power = fmin(power, upwards ? power_of_steps(ns[i + 2], ns[i + 1], ns[i], noise)
                                    : power_of_steps(ns[i], ns[i + 1], ns[i + 2], noise));
    for (size_t i = 0; i + 1 < count && i < 2; i++)
        slope = fmin(slope, log2(upwards ? ns[i] / ns[i + 1] : ns[i + 1] / ns[i]) / RUNG);
    trend->power = fmin(fmax(fmax(power, slope), 1), MOST_POWER);
    double step = 1 - exp2((upwards ? -RUNG : RUNG) * trend->power);
    trend->ns = ns[0];
    trend->growing = fmin(fmax((ns[0] - ns[1]) / step, 0), ns[0]);
    trend->growing_doubt = noise * (ns[0] + ns[1]) / fabs(step);
    trend->power_doubt = LEAST_POWER_DOUBT + 2 * noise;
    trend->known = true;
}

/* From the timed call at `edge` inwards. */
static void find_trends(struct extender *extender, const uint64_t *edge, size_t dim, bool upwards)
{
    struct hwpick__model *model = extender->model;
    uint64_t call[HWPICK_MAX_DIMS];
    memcpy(call, edge, model->dim_count * sizeof *call);
    size_t rung_count = 0;
    for (; rung_count < RUNGS; rung_count++) {
        double size =
            round((double)edge[dim] * exp2((upwards ? -RUNG : RUNG) * (double)rung_count));
        if (size < fmax((double)model->dims[dim].least, 1) ||
            size > (double)model->dims[dim].most || size >= 0x1p64)
            break;
        call[dim] = (uint64_t)size;
        hwpick__model_estimate(model, call, extender->rungs[rung_count]);
    }
    for (size_t variant = 0; variant < model->params.variant_count; variant++) {
        size_t first = 0, count = 0;
        while (first < rung_count && !extender->rungs[first][variant].timed)
            first++;
        double ns[TREND_RUNGS], noise = fmax(LEAST_NOISE, fmax(model->noise, model->roughness / 4));
        for (; count < TREND_RUNGS && first + count < rung_count; count++)
            ns[count] = exp(extender->rungs[first + count][variant].steady);
        struct trend *trend = &extender->trends[variant];
        *trend = (struct trend){.inset = RUNG * (double)first,
                                .overhead_ns = model->overhead_ns[variant]};
        if (count > 1)
            fit_trend(trend, ns, count, noise, upwards);
    }
}

/* The most that it may take so many octaves past the edge, or with a `lean` of -1 the least. */
static double trend_ns(const struct trend *trend, double octaves, bool upwards, double lean)
{
    double sign = upwards ? 1 : -1;
    double growing = fmin(fmax(trend->growing + sign * lean * trend->growing_doubt, 0), trend->ns);
    double power = trend->power + sign * lean * trend->power_doubt;
    return trend->ns + trend->overhead_ns +
           growing * (exp2(sign * power * (octaves + trend->inset)) - 1);
}

/* Moves each variant ahead of the first that it surely beats, if that is among those watched. */
static bool rerank(const struct extender *extender, uint8_t *ranking, size_t count, double octaves,
                   bool upwards)
{
    bool changed = false;
    for (size_t place = 0; place < count && place < WATCHED_RANKS; place++) {
        const struct trend *holder = &extender->trends[ranking[place]];
        double bar = holder->known ? SURE_LEAD * trend_ns(holder, octaves, upwards, -1) : 0;
        size_t best = place;
        for (size_t i = place + 1; i < count; i++) {
            const struct trend *trend = &extender->trends[ranking[i]];
            bool is_credible = trend->known && trend->inset <= 0 &&
                               (extender->model->axis_count == 1 ||
                                holder->power > trend->power + CLEAR_POWER_GAP);
            double ns = is_credible ? trend_ns(trend, octaves, upwards, 1) : INFINITY;
            best = ns < bar ? i : best;
            bar = fmin(bar, ns);
        }
        uint8_t variant = ranking[best];
        memmove(ranking + place + 1, ranking + place, best - place);
        ranking[place] = variant;
        changed |= best != place;
    }
    return changed;
}

/* The leaf's timed call that lies furthest that way, and of those the dearest. NULL: it has none.
 */
static const uint64_t *find_edge(const struct extender *extender, size_t leaf, size_t dim,
                                 bool upwards)
{
    const struct hwpick__model *model = extender->model;
    const uint64_t *edge = NULL;
    float cost = 0;
    for (size_t i = 0; i < model->call_count; i++) {
        const uint64_t *call = hwpick__model_call(model, i);
        if (extender->leaves[i] != leaf ||
            (edge &&
             (call[dim] == edge[dim] ? model->best[i] < cost : (call[dim] > edge[dim]) != upwards)))
            continue;
        edge = call;
        cost = model->best[i];
    }
    return edge;
}

static void find_changes(struct extender *extender, size_t leaf, size_t dim, bool upwards)
{
    const struct hwpick__fork *fork = &extender->from->forks[leaf];
    const struct hwpick__model_dim *range = &extender->model->dims[dim];
    const uint64_t *edge = upwards || (range->least > 1 && extender->model->axis_count == 1)
                               ? find_edge(extender, leaf, dim, upwards)
                               : NULL;
    if (!edge || !edge[dim])
        return;
    find_trends(extender, edge, dim, upwards);
    struct change change = {.dim = (uint8_t)dim, .upwards = upwards};
    memcpy(change.ranking, extender->from->ranks + fork->otherwise, fork->rank_count);
    double from = hwpick__octaves(edge[dim]);
    double start = fabs(hwpick__octaves(upwards ? range->most : range->least) - from);
    for (unsigned step = 0, count = 0;
         step < FURTHEST_OCTAVES / SEARCH_STEP && count < MOST_CHANGES_A_SIDE; step++) {
        double octaves = start + SEARCH_STEP * step;
        uint64_t size = hwpick__size_at(from + (upwards ? octaves : -octaves));
        if (size <= 1 || size == UINT64_MAX || !extender->spare_leaves ||
            extender->spare_ranks < fork->rank_count)
            return;
        if (!rerank(extender, change.ranking, fork->rank_count, octaves + SEARCH_STEP, upwards))
            continue;
        change.limit = upwards ? (size > range->most ? size : range->most)
                               : (size < range->least ? size : range->least) - 1;
        extender->changes[extender->change_count++] = change;
        extender->spare_leaves--;
        extender->spare_ranks -= fork->rank_count;
        count++;
    }
}

static size_t put_fork(struct extender *extender, struct hwpick__fork fork)
{
    struct hwpick__tree *out = &extender->out;
    extender->failed = extender->failed || !hwpick__reserve(&out->forks, &extender->fork_capacity,
                                                            out->fork_count + 1, sizeof fork);
    if (!extender->failed)
        out->forks[out->fork_count++] = fork;
    return out->fork_count - 1;
}

static void start_otherwise(struct extender *extender, size_t fork)
{
    if (!extender->failed)
        extender->out.forks[fork].otherwise = (uint32_t)extender->out.fork_count;
}

static void put_ranks(struct extender *extender, const uint8_t *ranking, size_t count)
{
    struct hwpick__tree *out = &extender->out;
    extender->failed = extender->failed || !hwpick__reserve(&out->ranks, &extender->rank_capacity,
                                                            out->rank_count + count + 1, 1);
    if (!extender->failed)
        memcpy(out->ranks + out->rank_count, ranking, count);
    out->rank_count += count;
}

static void put_leaf(struct extender *extender, const uint8_t *ranking, uint16_t count)
{
    put_fork(extender, (struct hwpick__fork){.otherwise = (uint32_t)extender->out.rank_count,
                                             .rank_count = count});
    put_ranks(extender, ranking, count);
}

/* Behind the first `count` changes, the last of which is tested first. */
static void put_changed_leaf(struct extender *extender, const struct hwpick__fork *leaf,
                             size_t count)
{
    if (!count) {
        put_leaf(extender, extender->from->ranks + leaf->otherwise, leaf->rank_count);
        return;
    }
    const struct change *change = &extender->changes[count - 1];
    size_t fork = put_fork(extender, (struct hwpick__fork){.kind = HWPICK__FORK_AT_MOST,
                                                           .dim = change->dim,
                                                           .limit = change->limit});
    for (int holds = 1; holds >= 0; holds--) {
        if (!holds)
            start_otherwise(extender, fork);
        if (holds == change->upwards)
            put_changed_leaf(extender, leaf, count - 1);
        else
            put_leaf(extender, change->ranking, leaf->rank_count);
    }
}

/* In `closed`, bit 2 * dim says that a test on the way bounds it below, and the next above. */
static void extend_node(struct extender *extender, size_t at, uint64_t closed, unsigned depth)
{
    const struct hwpick__model *model = extender->model;
    const struct hwpick__fork *node = &extender->from->forks[at];
    if (node->kind != HWPICK__FORK_LEAF) {
        uint64_t below = node->kind == HWPICK__FORK_AT_MOST ? UINT64_C(1) << 2 * node->dim : 0;
        size_t fork = put_fork(extender, *node);
        extend_node(extender, at + 1, closed | below << 1, depth + 1);
        start_otherwise(extender, fork);
        extend_node(extender, node->otherwise, closed | below, depth + 1);
        return;
    }
    extender->change_count = 0;
    for (size_t side = 0; node->rank_count > 1 && side < 2 * model->axis_count; side++) {
        size_t dim = model->axes[side / 2];
        if (model->params.dims->dims[dim].kind == HWPICK_DIM_SIZE &&
            !(closed >> (2 * dim + side % 2) & 1) &&
            depth + extender->change_count + MOST_CHANGES_A_SIDE < HWPICK__MAX_TREE_DEPTH)
            find_changes(extender, at, dim, side % 2);
    }
    put_changed_leaf(extender, node, extender->change_count);
}

bool hwpick__tree_extend(struct hwpick__tree *tree, struct hwpick__model *model)
{
    if (!hwpick__model_interpolates(model))
        return true;
    struct extender *extender = hwpick__alloc(1, sizeof *extender);
    uint32_t *leaves = extender ? hwpick__alloc(model->call_count, sizeof *leaves) : NULL;
    if (!leaves) {
        free(extender);
        return false;
    }
    for (size_t i = 0; i < model->call_count; i++)
        leaves[i] = (uint32_t)(hwpick__tree_leaf(tree, hwpick__model_call(model, i)) - tree->forks);
    extender->model = model;
    extender->from = tree;
    extender->leaves = leaves;
    extender->spare_leaves = HWPICK__MAX_LEAVES - (tree->fork_count + 1) / 2;
    extender->spare_ranks = HWPICK__MAX_RANKS - tree->rank_count;
    extender->out.order_count = tree->order_count;
    put_ranks(extender, tree->ranks, tree->order_count);
    extend_node(extender, 0, 0, 0);
    bool ok = !extender->failed, grew = extender->out.fork_count > tree->fork_count;
    hwpick__tree_release(ok && grew ? tree : &extender->out);
    if (ok && grew)
        *tree = extender->out;
    free(leaves);
    free(extender);
    return ok;
}
