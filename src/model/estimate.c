/* A call's neighbours, and what each variant is taken to cost there. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

/* Where a variant was not timed, it is taken to trail those that were by at least this. */
#define UNTIMED_HANDICAP 0.1
/* Unless its own trend has it three times as fast. */
#define FAR_AHEAD 1.1
/* Costs within 1% always tie. Noise widens that, to at most 4%, of which roughness may claim 2%. */
#define LEAST_TOLERANCE 0.01
#define MOST_TOLERANCE_FOR_ROUGHNESS 0.02
#define MOST_TOLERANCE 0.04
/* Nineteen in twenty strays are within three times their median. */
#define ROUGHNESS_TO_NOISE 3
/* As squared octaves: another category, one more bit of alignment, and the same again among the
 * first few bits, which decide most fast paths. */
#define CATEGORY_DISTANCE 4.0f
#define ALIGNMENT_DISTANCE 0.03f
#define ROUNDNESS_DISTANCE_A_BIT 1.0f
#define ROUND_BITS 6.0f
/* In many dimensions, one tree in so many also gives a wider node, at this share of the weight. A
 * variant that the nearest calls lack is then still known. */
enum { WIDER_TREES = 16, WIDER_NODE_CALLS = 16 };
#define WIDER_LIKENESS 0.3f

static float alignment_distance(float a, float b)
{
    float round_apart = (a < ROUND_BITS ? a : ROUND_BITS) - (b < ROUND_BITS ? b : ROUND_BITS);
    return ALIGNMENT_DISTANCE * (a - b) * (a - b) +
           ROUNDNESS_DISTANCE_A_BIT * round_apart * round_apart;
}

float hwpick__model_distance(const struct hwpick__model *model, const float *a, const float *b)
{
    size_t count = model->dim_count;
    float sum = 0, misaligned = 0;
    for (size_t dim = 0; dim < count; dim++) {
        float squared = (a[dim] - b[dim]) * (a[dim] - b[dim]);
        bool is_category = model->params.dims->dims[dim].kind == HWPICK_DIM_CATEGORY;
        sum += is_category && squared > 0 ? CATEGORY_DISTANCE : squared;
    }
    for (size_t dim = count; model->forest.by_alignment && dim < 2 * count; dim++)
        misaligned += alignment_distance(a[dim], b[dim]);
    return misaligned > 0 ? sum + misaligned / (float)(model->axis_count + !model->axis_count)
                          : sum;
}

static void meet_node(struct hwpick__model *model, struct hwpick__node_span node, float likeness,
                      uint32_t left_out)
{
    /* Calls that no cut could part may be very many. */
    enum { MOST_CALLS = 64 };
    uint32_t stride = (node.end - node.begin - 1) / MOST_CALLS + 1;
    likeness *= (float)stride / (float)(node.end - node.begin);
    for (uint32_t i = node.begin; i < node.end; i += stride) {
        uint32_t call = node.order[i];
        if (call == left_out)
            continue;
        model->neighbours[model->neighbour_count] = call;
        model->neighbour_count += !(model->likeness[call] > 0);
        model->likeness[call] += likeness;
    }
}

static void find_neighbours(struct hwpick__model *model, const float *places, uint32_t left_out)
{
    unsigned calls = model->smoothing.node_calls + (left_out != HWPICK__NO_CALL);
    model->neighbour_count = 0;
    struct hwpick__node_span nodes[HWPICK__FOREST_TREES];
    hwpick__forest_nodes(model, places, calls, nodes);
    for (size_t tree = 0; tree < model->forest.tree_count; tree++) {
        meet_node(model, nodes[tree], 1, left_out);
        if (!hwpick__model_interpolates(model) && tree % WIDER_TREES == 0)
            meet_node(model, hwpick__forest_node(model, tree, places, WIDER_NODE_CALLS),
                      WIDER_LIKENESS, left_out);
    }
}

static uint32_t find_timed_call(const struct hwpick__model *model, const uint64_t *call)
{
    size_t low = 0, high = model->call_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2, dim = model->dim_count;
        const uint64_t *other = hwpick__model_call(model, middle);
        while (dim && other[dim - 1] == call[dim - 1])
            dim--;
        if (dim && other[dim - 1] < call[dim - 1])
            low = middle + 1;
        else
            high = middle;
    }
    if (low == model->call_count ||
        memcmp(hwpick__model_call(model, low), call, model->dim_count * sizeof *call) != 0)
        return HWPICK__NO_CALL;
    return (uint32_t)low;
}

/* A call that was timed gets its own times, to the last digit. */
static void take_own_times(const struct hwpick__model *model, uint32_t call,
                           struct hwpick__estimate *out)
{
    if (call == HWPICK__NO_CALL)
        return;
    /* With many dimensions, a variant that a call lacks is seldom one that could have run it. */
    for (size_t i = 0; !hwpick__model_interpolates(model) && i < model->params.variant_count; i++)
        out[i].timed = false;
    for (size_t i = model->rows[call]; i < model->rows[call + 1]; i++) {
        const struct hwpick__timing *timing = &model->timings[i];
        struct hwpick__estimate *estimate = &out[timing->variant];
        estimate->steady = estimate->onward = timing->log_ns;
        estimate->error = estimate->doubt = timing->error;
        estimate->share = 1;
        estimate->timed = true;
    }
}

static void add_overheads(const struct hwpick__model *model, const uint64_t *call,
                          struct hwpick__estimate *out)
{
    const struct hwpick__model_params *params = &model->params;
    double best = INFINITY;
    for (size_t i = 0; i < params->variant_count; i++) {
        double overhead_ns = model->overhead_ns[i];
        out[i].total = overhead_ns > 0 ? log(exp(out[i].steady) + overhead_ns) : out[i].steady;
        if (out[i].timed && out[i].total < best &&
            (!params->valid || params->valid(params->user, i, call)))
            best = out[i].total;
    }
    for (size_t i = 0; isfinite(best) && i < params->variant_count; i++) {
        /* Two calibrations' calls may be mixed, and then an absence says nothing. */
        out[i].timed |= hwpick__model_is_calibrated(model) && out[i].known &&
                        fmax(out[i].total, out[i].onward) + 2 * out[i].doubt < best - FAR_AHEAD;
        out[i].share = fmax(out[i].share, out[i].timed && hwpick__model_interpolates(model));
        if (!out[i].timed && out[i].total < best + UNTIMED_HANDICAP)
            out[i].total = best + UNTIMED_HANDICAP;
    }
}

/* With a call, those that are not valid for it are left out. */
static void clear_estimates(const struct hwpick__model *model, const uint64_t *call,
                            struct hwpick__estimate *out)
{
    const struct hwpick__model_params *params = &model->params;
    for (size_t i = 0; i < params->variant_count; i++)
        out[i] = (struct hwpick__estimate){
            .known = model->usual_gap[i] >= 0 &&
                     (!call || !params->valid || params->valid(params->user, i, call))};
}

static void estimate_at(struct hwpick__model *model, const float *places, const float *beyond,
                        uint32_t left_out, struct hwpick__estimate *out)
{
    if (!model->call_count)
        return;
    find_neighbours(model, places, left_out);
    if (hwpick__model_interpolates(model))
        hwpick__estimate_by_planes(model, places, beyond, left_out, out);
    else
        hwpick__estimate_by_means(model, out);
    for (size_t i = 0; i < model->neighbour_count; i++)
        model->likeness[model->neighbours[i]] = 0;
}

void hwpick__estimate_without(struct hwpick__model *model, const float *places, uint32_t left_out,
                              struct hwpick__estimate *out)
{
    clear_estimates(model, NULL, out);
    estimate_at(model, places, places, left_out, out);
}

void hwpick__model_second_opinion(struct hwpick__model *model, const uint64_t *call,
                                  struct hwpick__estimate *out)
{
    float places[HWPICK__MAX_PLACES];
    hwpick__places_fill(model, call, places);
    clear_estimates(model, call, out);
    estimate_at(model, places, places, find_timed_call(model, call), out);
}

static bool estimate_known(struct hwpick__model *model, const uint64_t *call,
                           struct hwpick__estimate *out)
{
    float places[HWPICK__MAX_PLACES], beyond[HWPICK__MAX_PLACES];
    hwpick__places_fill(model, call, beyond);
    memcpy(places, beyond, model->place_count * sizeof *places);
    bool inside = model->call_count > 0;
    for (size_t dim = 0; model->call_count && dim < model->dim_count; dim++) {
        const struct hwpick__model_dim *range = &model->dims[dim];
        if (call[dim] >= range->least && call[dim] <= range->most)
            continue;
        inside = false;
        if (model->params.dims->dims[dim].kind != HWPICK_DIM_CATEGORY)
            places[dim] = (float)hwpick__place(
                model, dim, call[dim] < range->least ? range->least : range->most);
    }
    estimate_at(model, places, beyond, HWPICK__NO_CALL, out);
    take_own_times(model, find_timed_call(model, call), out);
    add_overheads(model, call, out);
    return inside;
}

bool hwpick__model_estimate(struct hwpick__model *model, const uint64_t *call,
                            struct hwpick__estimate *out)
{
    clear_estimates(model, NULL, out);
    return estimate_known(model, call, out);
}

void hwpick__model_estimate_valid(struct hwpick__model *model, const uint64_t *call,
                                  struct hwpick__estimate *out)
{
    clear_estimates(model, call, out);
    estimate_known(model, call, out);
}

double hwpick__model_tolerance(const struct hwpick__model *model, const struct hwpick__estimate *a,
                               const struct hwpick__estimate *b)
{
    double error = sqrt(a->error * a->error + b->error * b->error);
    /* The spread of a few samples often understates the noise, and roughness is a second opinion.
     */
    double rough = error > 0 ? fmin(2 * model->roughness, MOST_TOLERANCE_FOR_ROUGHNESS) : 0;
    return fmin(fmax(LEAST_TOLERANCE, fmax(rough, 1.5 * error)), MOST_TOLERANCE);
}

bool hwpick__model_tied(const struct hwpick__model *model, const struct hwpick__estimate *a,
                        const struct hwpick__estimate *b)
{
    double noise = fmin(ROUGHNESS_TO_NOISE * model->roughness, MOST_TOLERANCE);
    return fabs(a->total - b->total) <= fmax(hwpick__model_tolerance(model, a, b), noise);
}
