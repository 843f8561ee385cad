/* Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) on best time / each variant's time.
 * Used only to find a call's neighbours, as in Meinshausen's quantile forests. */
#include "model/parts.h"

#include "stats/random.h"

#include <math.h>
#include <string.h>

/* More variants than this share lanes, with random signs, which keeps distances on average. */
enum { LANES = 8 };
/* A cut is judged on at most so many of a node's calls. */
enum { JUDGED_CALLS = 160, DEEPEST_CUT = 96 };
/* In many dimensions. On real shapes, half as many of either choose worse, and more no better. */
enum { MANY_AXES_TRIES = 12, MANY_AXES_TREES = HWPICK__FOREST_TREES };
/* How often a cut is by a pair of dimensions, and by an alignment, which in few dimensions is tried
 * only where it is known to matter. */
#define PAIR_CHANCE 0.5
#define ALIGNMENT_CHANCE 0.15
#define FEW_AXES_ALIGNMENT_CHANCE 0.5
/* Where the standings are level, even and wide cuts keep the nodes compact. */
#define COMPACTNESS 1e-4f

struct forest_grower {
    struct hwpick__forest *forest;
    const struct hwpick__model *model;
    uint64_t seed;
    uint32_t *order;
    float *standings;        /* By timing. */
    float (*targets)[LANES]; /* By call. */
    uint8_t varied[HWPICK_MAX_DIMS];
    unsigned varied_count;
    unsigned tries, leaf_calls;
};

static float cut_value(const struct hwpick__cut *cut, const float *places)
{
    return places[cut->a] + (float)cut->sign * places[cut->b];
}

static bool cut_sends_left(const struct hwpick__cut *cut, float value)
{
    return (value <= cut->limit) & (!cut->equal | (value >= cut->limit));
}

static unsigned grower_below(struct forest_grower *grower, size_t count)
{
    return (unsigned)((hwpick__random(&grower->seed) >> 32) * count >> 32);
}

static struct hwpick__cut draw_cut(struct forest_grower *grower)
{
    const struct hwpick__model *model = grower->model;
    struct hwpick__cut cut = {.a = grower->varied[grower_below(grower, grower->varied_count)]};
    hwpick_dim_kind kind = model->params.dims->dims[cut.a].kind;
    cut.equal = kind == HWPICK_DIM_CATEGORY;
    double form = hwpick__random_unit(&grower->seed);
    if (cut.equal)
        return cut;
    if (kind == HWPICK_DIM_SIZE && grower->forest->by_alignment &&
        form < (hwpick__model_interpolates(model) ? FEW_AXES_ALIGNMENT_CHANCE : ALIGNMENT_CHANCE)) {
        cut.a = (uint8_t)(cut.a + model->dim_count);
    } else if (model->axis_count > 1 && form > 1 - PAIR_CHANCE) {
        cut.b = model->axes[grower_below(grower, model->axis_count)];
        cut.sign = (int8_t)(cut.b == cut.a ? 0 : grower_below(grower, 2) ? 1 : -1);
    }
    return cut;
}

/* Gives the cut a random limit, and returns how much variance it explains. Negative: the calls all
 * fall on one side. */
static float judge_cut(struct forest_grower *grower, struct hwpick__cut *cut, const uint32_t *calls,
                       unsigned count, const float *total)
{
    float values[JUDGED_CALLS];
    float least = INFINITY, most = -INFINITY;
    for (unsigned i = 0; i < count; i++) {
        values[i] = cut_value(cut, hwpick__places_of(grower->model, calls[i]));
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    if (!count || least >= most)
        return -1;
    cut->limit = cut->equal ? values[grower_below(grower, count)]
                            : least + (most - least) * (float)hwpick__random_unit(&grower->seed);
    cut->limit = cut->limit < most || cut->equal ? cut->limit : least;

    float left[LANES] = {0}, left_count = 0;
    for (unsigned i = 0; i < count; i++) {
        float side = cut_sends_left(cut, values[i]);
        left_count += side;
        for (unsigned lane = 0; lane < LANES; lane++)
            left[lane] += side * grower->targets[calls[i]][lane];
    }
    float share = left_count / (float)count, squares = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        squares += (left[lane] - share * total[lane]) * (left[lane] - share * total[lane]);
    float balance = left_count * (1 - share);
    return squares / balance + COMPACTNESS * balance * fminf(most - least, 8);
}

static bool choose_cut(struct forest_grower *grower, uint32_t begin, uint32_t end,
                       struct hwpick__cut *best)
{
    uint32_t calls[JUDGED_CALLS];
    unsigned count = end - begin < JUDGED_CALLS ? end - begin : JUDGED_CALLS;
    float total[LANES] = {0};
    for (unsigned i = 0; i < count; i++) {
        calls[i] =
            grower->order[begin + (count < end - begin ? grower_below(grower, end - begin) : i)];
        for (unsigned lane = 0; lane < LANES; lane++)
            total[lane] += grower->targets[calls[i]][lane];
    }
    float most = -1;
    bool has_choice = grower->varied_count > 1 || grower->forest->by_alignment || count >= 8;
    unsigned tries = count > 2 && has_choice ? grower->tries : 1;
    for (unsigned drawn = 0, judged = 0; judged < tries && drawn < tries + 4 * grower->varied_count;
         drawn++) {
        struct hwpick__cut cut = draw_cut(grower);
        float gain = judge_cut(grower, &cut, calls, count, total);
        judged += gain >= 0;
        if (gain > most) {
            most = gain;
            *best = cut;
        }
    }
    return most >= 0;
}

static uint32_t part_calls(const struct forest_grower *grower, const struct hwpick__cut *cut,
                           uint32_t begin, uint32_t end)
{
    uint32_t *order = grower->order;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t call = order[i];
        order[i] = order[begin];
        order[begin] = call;
        begin += cut_sends_left(cut, cut_value(cut, hwpick__places_of(grower->model, call)));
    }
    return begin;
}

static bool grow_cuts(struct forest_grower *grower, uint32_t begin, uint32_t end, unsigned depth)
{
    struct hwpick__forest *forest = grower->forest;
    if (!hwpick__reserve(&forest->cuts, &forest->cut_capacity, forest->cut_count + 1,
                         sizeof *forest->cuts))
        return false;
    size_t at = forest->cut_count++;
    struct hwpick__cut cut = {0};
    if (end - begin > grower->leaf_calls && depth < DEEPEST_CUT &&
        choose_cut(grower, begin, end, &cut))
        cut.middle = part_calls(grower, &cut, begin, end);
    cut.middle = cut.middle > begin && cut.middle < end ? cut.middle : 0;
    forest->cuts[at] = cut;
    if (!cut.middle)
        return true;
    if (!grow_cuts(grower, begin, cut.middle, depth + 1))
        return false;
    forest->cuts[at].right = (uint32_t)forest->cut_count;
    return grow_cuts(grower, cut.middle, end, depth + 1);
}

static void draw_targets(struct forest_grower *grower)
{
    const struct hwpick__model *model = grower->model;
    size_t variant_count = model->params.variant_count;
    uint8_t lanes[HWPICK_MAX_VARIANTS];
    float signs[HWPICK_MAX_VARIANTS];
    for (size_t i = 0; i < variant_count; i++) {
        lanes[i] = (uint8_t)(variant_count <= LANES ? i : grower_below(grower, LANES));
        signs[i] = grower_below(grower, 2) ? 1 : -1;
    }
    memset(grower->targets, 0, model->call_count * sizeof *grower->targets);
    for (size_t i = 0; i < model->timing_count; i++) {
        const struct hwpick__timing *timing = &model->timings[i];
        grower->targets[timing->call][lanes[timing->variant]] +=
            signs[timing->variant] * grower->standings[i];
    }
}

static bool grow_trees(struct forest_grower *grower)
{
    const struct hwpick__model *model = grower->model;
    struct hwpick__forest *forest = grower->forest;
    for (size_t i = 0; i < model->timing_count; i++)
        grower->standings[i] = expf(model->best[model->timings[i].call] - model->timings[i].log_ns);
    for (size_t tree = 0; tree < forest->tree_count; tree++) {
        if (!tree || model->params.variant_count > LANES)
            draw_targets(grower);
        grower->order = forest->orders + tree * model->call_count;
        for (uint32_t call = 0; call < model->call_count; call++)
            grower->order[call] = call;
        forest->roots[tree] = (uint32_t)forest->cut_count;
        if (!grow_cuts(grower, 0, (uint32_t)model->call_count, 0))
            return false;
    }
    return true;
}

bool hwpick__forest_grow(struct hwpick__forest *forest, const struct hwpick__model *model,
                         bool by_alignment)
{
    struct forest_grower grower = {.forest = forest, .model = model};
    for (uint8_t dim = 0; dim < model->dim_count; dim++)
        if (model->dims[dim].least < model->dims[dim].most)
            grower.varied[grower.varied_count++] = dim;
    bool few = hwpick__model_interpolates(model);
    grower.leaf_calls = few ? 2 : 1;
    grower.tries =
        few ? (model->thorough ? 8 : 4) + grower.varied_count + 2u * by_alignment : MANY_AXES_TRIES;
    size_t tree_count =
        (model->thorough ? 12 : 4) * ((size_t)grower.varied_count + 1 + by_alignment);
    *forest = (struct hwpick__forest){
        .by_alignment = by_alignment,
        .tree_count = few && tree_count < MANY_AXES_TREES ? tree_count : MANY_AXES_TREES};
    forest->orders = hwpick__alloc(forest->tree_count * model->call_count, sizeof(uint32_t));
    forest->roots = hwpick__alloc(forest->tree_count, sizeof(uint32_t));
    grower.standings = hwpick__alloc(model->timing_count, sizeof(float));
    grower.targets = hwpick__alloc(model->call_count, sizeof *grower.targets);
    bool ok = forest->orders && forest->roots && grower.standings && grower.targets &&
              grow_trees(&grower);
    free(grower.standings);
    free(grower.targets);
    return ok;
}

void hwpick__forest_release(struct hwpick__forest *forest)
{
    free(forest->orders);
    free(forest->roots);
    free(forest->cuts);
    *forest = (struct hwpick__forest){0};
}

struct hwpick__node_span hwpick__forest_node(const struct hwpick__model *model, size_t tree,
                                             const float *places, unsigned least_calls)
{
    const struct hwpick__forest *forest = &model->forest;
    struct hwpick__node_span node = {forest->orders + tree * model->call_count, 0,
                                     (uint32_t)model->call_count};
    for (const struct hwpick__cut *cut = forest->cuts + forest->roots[tree]; cut->middle;) {
        bool left = cut_sends_left(cut, cut_value(cut, places));
        uint32_t begin = left ? node.begin : cut->middle;
        uint32_t end = left ? cut->middle : node.end;
        if (end - begin < least_calls)
            break;
        node.begin = begin;
        node.end = end;
        cut = left ? cut + 1 : forest->cuts + cut->right;
    }
    return node;
}

/* The walks go in step and without branches, so that their loads overlap. */
void hwpick__forest_nodes(const struct hwpick__model *model, const float *places,
                          unsigned least_calls, struct hwpick__node_span *out)
{
    const struct hwpick__forest *forest = &model->forest;
    uint32_t at[HWPICK__FOREST_TREES];
    uint8_t walking[HWPICK__FOREST_TREES];
    size_t count = 0;
    for (size_t tree = 0; tree < forest->tree_count; tree++) {
        out[tree] = (struct hwpick__node_span){forest->orders + tree * model->call_count, 0,
                                               (uint32_t)model->call_count};
        at[tree] = forest->roots[tree];
        walking[count] = (uint8_t)tree;
        count += forest->cuts[at[tree]].middle != 0;
    }
    while (count) {
        size_t still = 0;
        for (size_t i = 0; i < count; i++) {
            uint8_t tree = walking[i];
            const struct hwpick__cut *cut = &forest->cuts[at[tree]];
            uint32_t left = 0 - (uint32_t)cut_sends_left(cut, cut_value(cut, places));
            uint32_t begin = (out[tree].begin & left) | (cut->middle & ~left);
            uint32_t end = (cut->middle & left) | (out[tree].end & ~left);
            uint32_t moves = 0 - (uint32_t)((cut->middle != 0) & (end - begin >= least_calls));
            out[tree].begin ^= (out[tree].begin ^ begin) & moves;
            out[tree].end ^= (out[tree].end ^ end) & moves;
            at[tree] = ((at[tree] + 1) & left) | (cut->right & ~left);
            walking[still] = tree;
            still += moves & 1;
        }
        count = still;
    }
}
