/* Estimates in few dimensions: a plane through each variant's neighbours, on logarithmic axes,
 * weighted so steeply by distance that it passes through a call that was timed. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

enum { AXES = HWPICK__FEW_AXES, MOST_NEIGHBOURS = 96 };
/* For a variant that the neighbours lack: how many calls to fetch, and how far to look. */
enum { FETCHED_CALLS = 6, FETCHED_AMONG = 512 };
/* Running times grow no faster than the cube of a size. */
#define STEEPEST_SLOPE (3 * 0.693)

/* The neighbours that have one variant, with something to fit at each. */
struct plane_points {
    size_t count;
    const struct hwpick__neighbour *neighbours[MOST_NEIGHBOURS + FETCHED_CALLS];
    const struct hwpick__timing *timings[MOST_NEIGHBOURS + FETCHED_CALLS];
    double values[MOST_NEIGHBOURS + FETCHED_CALLS];
    struct hwpick__neighbour fetched[FETCHED_CALLS];
};

/* What depends only on where the points lie, and so serves each variant that has them all. */
struct plane_frame {
    double weight;
    double centre[AXES];
    double factor[AXES][AXES]; /* Cholesky's, of their covariance. */
};

struct plane {
    double value; /* At the call. */
    double slopes[AXES];
};

struct plane_job {
    struct hwpick__model *model;
    const float *places, *beyond;
    uint32_t left_out;
    size_t count; /* Of the neighbours in use. */
    float least[AXES], most[AXES];
    bool kin_are_near; /* Some neighbour has the call's categories. */
    struct plane_frame whole;
};

static void weigh_neighbour(const struct plane_job *job, struct hwpick__neighbour *neighbour)
{
    const struct hwpick__model *model = job->model;
    neighbour->distance =
        hwpick__model_distance(model, job->places, hwpick__places_of(model, neighbour->call));
    double nearness = 1 / (neighbour->distance + 1e-9);
    neighbour->weight = neighbour->likeness > 0 ? neighbour->likeness : 0.1;
    if (1)
        neighbour->weight *= neighbour->weight;
    for (unsigned i = 0; i < model->smoothing.sharpness; i++)
        neighbour->weight *= nearness;
}

static double offset_of(const struct plane_job *job, const struct hwpick__neighbour *neighbour,
                        size_t axis)
{
    size_t dim = job->model->axes[axis];
    return hwpick__places_of(job->model, neighbour->call)[dim] - job->places[dim];
}

static bool is_kin(const struct plane_job *job, uint32_t call)
{
    const float *places = hwpick__places_of(job->model, call);
    for (size_t dim = 0; dim < job->model->dim_count; dim++)
        if (job->model->params.dims->dims[dim].kind == HWPICK_DIM_CATEGORY &&
            fabsf(places[dim] - job->places[dim]) > 0)
            return false;
    return true;
}

static void frame_points(const struct plane_job *job, const struct plane_points *points,
                         struct plane_frame *frame)
{
    size_t axes = job->model->axis_count;
    *frame = (struct plane_frame){0};
    for (size_t i = 0; i < points->count; i++) {
        frame->weight += points->neighbours[i]->weight;
        for (size_t a = 0; a < axes; a++)
            frame->centre[a] +=
                points->neighbours[i]->weight * offset_of(job, points->neighbours[i], a);
    }
    for (size_t a = 0; a < axes; a++)
        frame->centre[a] /= frame->weight;
    double trace = 0;
    for (size_t i = 0; i < points->count; i++) {
        double offsets[AXES], weight = points->neighbours[i]->weight / frame->weight;
        for (size_t a = 0; a < axes; a++) {
            offsets[a] = offset_of(job, points->neighbours[i], a) - frame->centre[a];
            for (size_t b = 0; b <= a; b++)
                frame->factor[a][b] += weight * offsets[a] * offsets[b];
            trace += weight * offsets[a] * offsets[a];
        }
    }
    double ridge = (axes == 1 ? 1e-6 : job->model->smoothing.ridge) * trace / (double)axes + 1e-60;
    for (size_t a = 0; a < axes; a++) {
        for (size_t b = 0; b <= a; b++) {
            double sum = frame->factor[a][b] + (a == b ? ridge : 0);
            for (size_t k = 0; k < b; k++)
                sum -= frame->factor[a][k] * frame->factor[b][k];
            frame->factor[a][b] = a == b ? sqrt(fmax(sum, ridge)) : sum / frame->factor[b][b];
        }
    }
}

static struct plane fit_plane(const struct plane_job *job, const struct plane_points *points,
                              const struct plane_frame *frame)
{
    size_t axes = job->model->axis_count;
    struct plane plane = {0};
    for (size_t i = 0; i < points->count; i++)
        plane.value += points->neighbours[i]->weight / frame->weight * points->values[i];
    double *slopes = plane.slopes;
    for (size_t i = 0; i < points->count; i++) {
        double pull =
            points->neighbours[i]->weight / frame->weight * (points->values[i] - plane.value);
        for (size_t a = 0; a < axes; a++)
            slopes[a] += pull * (offset_of(job, points->neighbours[i], a) - frame->centre[a]);
    }
    for (size_t a = 0; a < axes; a++) {
        for (size_t k = 0; k < a; k++)
            slopes[a] -= frame->factor[a][k] * slopes[k];
        slopes[a] /= frame->factor[a][a];
    }
    for (size_t a = axes; a-- > 0;) {
        for (size_t k = a + 1; k < axes; k++)
            slopes[a] -= frame->factor[k][a] * slopes[k];
        slopes[a] /= frame->factor[a][a];
    }
    /* Two calls close together on either side of a step give any slope at all. */
    for (size_t a = 0; a < axes; a++) {
        slopes[a] = fmin(fmax(slopes[a], -2 * STEEPEST_SLOPE), 2 * STEEPEST_SLOPE);
        plane.value -= slopes[a] * frame->centre[a];
    }
    return plane;
}

static void add_plane_point(struct plane_points *points, const struct hwpick__neighbour *neighbour,
                            const struct hwpick__timing *timing)
{
    points->neighbours[points->count] = neighbour;
    points->timings[points->count] = timing;
    points->values[points->count++] = timing->log_ns;
}

/* Adds the nearest calls that have the variant from a far wider node. */
static void fetch_points(const struct plane_job *job, size_t variant, struct plane_points *points)
{
    const struct hwpick__model *model = job->model;
    struct hwpick__node_span node = hwpick__forest_node(model, 0, job->places, FETCHED_AMONG);
    struct hwpick__neighbour *fetched = points->fetched;
    size_t count = 0;
    for (uint32_t i = node.begin; i < node.end; i++) {
        uint32_t call = node.order[i];
        if (!hwpick__set_has(model->present + call * model->set_words, variant) ||
            model->likeness[call] > 0 || call == job->left_out)
            continue;
        float distance = hwpick__model_distance(model, job->places, hwpick__places_of(model, call));
        size_t at = count < FETCHED_CALLS ? count++ : count;
        for (; at && fetched[at - 1].distance > distance; at--)
            if (at < FETCHED_CALLS)
                fetched[at] = fetched[at - 1];
        if (at < FETCHED_CALLS)
            fetched[at] = (struct hwpick__neighbour){.call = call, .distance = distance};
    }
    for (size_t i = 0; i < count; i++) {
        weigh_neighbour(job, &fetched[i]);
        add_plane_point(points, &fetched[i], hwpick__timing_of(model, fetched[i].call, variant));
    }
}

/* Whether its points reach as far towards the call as those of the others do, where it could have
 * been timed. */
static bool surrounds(const struct plane_job *job, size_t variant,
                      const struct plane_points *points)
{
    const struct hwpick__model *model = job->model;
    for (size_t axis = 0; axis < (model->axis_count ? model->axis_count : 1); axis++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < points->count; i++) {
            if (job->kin_are_near && !is_kin(job, points->neighbours[i]->call))
                continue;
            double offset = model->axis_count ? offset_of(job, points->neighbours[i], axis) : 0;
            least = fmin(least, offset);
            most = fmax(most, offset);
        }
        if (least <= 0 && most >= 0)
            continue;
        for (size_t i = 0; i < job->count; i++) {
            const struct hwpick__neighbour *other = &model->neighbours[i];
            double offset = model->axis_count ? offset_of(job, other, axis) : 0;
            if (((least > 0 && offset < least) || (most < 0 && offset > most)) &&
                !hwpick__set_has(model->invalid + other->call * model->set_words, variant) &&
                !hwpick__set_has(model->present + other->call * model->set_words, variant))
                return false;
        }
    }
    return points->count > 0;
}

/* Returns whether it has every neighbour. */
static bool gather_points(const struct plane_job *job, size_t variant, struct plane_points *points)
{
    points->count = 0;
    for (size_t i = 0; i < job->count; i++) {
        const struct hwpick__neighbour *neighbour = &job->model->neighbours[i];
        const struct hwpick__timing *timing =
            hwpick__timing_of(job->model, neighbour->call, variant);
        if (timing)
            add_plane_point(points, neighbour, timing);
    }
    return points->count == job->count;
}

/* Turns times into gaps to the anchor, if it was timed on nearly all of the same calls. Whatever
 * bends both curves then cancels. */
static bool subtract_anchor(const struct plane_job *job, size_t anchor, struct plane_points *points)
{
    double weight = 0, shared = 0;
    for (size_t i = 0; i < points->count; i++) {
        const struct hwpick__neighbour *neighbour = points->neighbours[i];
        weight += neighbour->weight;
        shared += hwpick__timing_of(job->model, neighbour->call, anchor) ? neighbour->weight : 0;
    }
    if (shared < 0.8 * weight)
        return false;
    size_t count = points->count;
    points->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hwpick__timing *base =
            hwpick__timing_of(job->model, points->neighbours[i]->call, anchor);
        if (!base)
            continue;
        add_plane_point(points, points->neighbours[i], points->timings[i]);
        points->values[points->count - 1] -= base->log_ns;
    }
    return true;
}

/* The doubt grows with the distance to the nearest point, and with how much the values differ. */
static void assess(const struct plane_points *points, const struct plane_frame *frame,
                   bool are_gaps, struct hwpick__estimate *out)
{
    double nearest = INFINITY, weight = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < points->count; i++)
        nearest = fmin(nearest, points->neighbours[i]->distance);
    for (size_t i = 0; i < points->count; i++) {
        const struct hwpick__neighbour *neighbour = points->neighbours[i];
        double soft = (neighbour->likeness + 0.1) / (neighbour->distance + 2 * nearest + 1e-9);
        out->error += neighbour->weight / frame->weight * points->timings[i]->error;
        weight += soft;
        sum += soft * points->values[i];
        squares += soft * points->values[i] * points->values[i];
    }
    double spread = are_gaps ? sqrt(fmax(squares / weight - sum * sum / (weight * weight), 0)) : 0;
    double reach = sqrt(nearest);
    out->doubt = out->error + 0.08 * fmin(reach, 8) + 0.5 * spread * fmin(2 * reach, 1);
}

static double within_values(const struct plane_points *points, double value)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < points->count; i++) {
        least = fmin(least, points->values[i]);
        most = fmax(most, points->values[i]);
    }
    double slack = 0.3 * (most - least);
    return fmin(fmax(value, least - slack), most + slack);
}

static double rise_beyond(const struct plane_job *job, const struct plane *plane)
{
    double rise = 0;
    for (size_t axis = 0; axis < job->model->axis_count; axis++) {
        size_t dim = job->model->axes[axis];
        rise += fmin(fmax(plane->slopes[axis], 0), STEEPEST_SLOPE) *
                (job->beyond[dim] - job->places[dim]);
    }
    return rise;
}

/* `base` is the anchor's plane, which the anchor itself fills. */
static void estimate_variant(const struct plane_job *job, size_t variant, size_t anchor,
                             struct plane *base, struct hwpick__estimate *out)
{
    struct plane_points points;
    bool whole = gather_points(job, variant, &points);
    out->timed = whole || surrounds(job, variant, &points);
    if (!whole && (!out->timed || points.count <= job->model->axis_count)) {
        fetch_points(job, variant, &points);
        out->timed = surrounds(job, variant, &points);
    }
    out->share = out->timed;
    if (!points.count) {
        out->steady = out->onward = base->value + job->model->usual_gap[variant];
        out->doubt = 1;
        return;
    }
    bool are_gaps = variant != anchor && subtract_anchor(job, anchor, &points);
    struct plane_frame own;
    const struct plane_frame *frame = whole && points.count == job->count ? &job->whole : &own;
    if (frame == &own)
        frame_points(job, &points, &own);
    struct plane plane = fit_plane(job, &points, frame);
    assess(&points, frame, are_gaps, out);
    double held = variant == anchor ? plane.value : within_values(&points, plane.value);
    double onward = fmax(held, plane.value);
    for (size_t axis = 0; are_gaps && axis < AXES; axis++)
        plane.slopes[axis] += base->slopes[axis];
    if (variant == anchor)
        *base = plane;
    out->steady = held + (are_gaps ? base->value : 0);
    out->onward = onward + (are_gaps ? base->value : 0) + rise_beyond(job, &plane);
}

/* The variant that was timed on the most of the weight, and of those the fastest. */
static size_t choose_anchor(const struct plane_job *job)
{
    const struct hwpick__model *model = job->model;
    double merits[HWPICK_MAX_VARIANTS];
    memset(merits, 0, model->params.variant_count * sizeof *merits);
    for (size_t i = 0; i < job->count; i++) {
        const struct hwpick__neighbour *neighbour = &model->neighbours[i];
        double weight = neighbour->weight / job->whole.weight + 0.01;
        for (size_t at = model->rows[neighbour->call]; at < model->rows[neighbour->call + 1]; at++)
            merits[model->timings[at].variant] +=
                weight *
                (1 + 0.01 / (1 + model->timings[at].log_ns - model->best[neighbour->call]));
    }
    size_t anchor = 0;
    for (size_t variant = 1; variant < model->params.variant_count; variant++)
        anchor = merits[variant] > merits[anchor] ? variant : anchor;
    return anchor;
}

static int compare_neighbour_weights(const void *left, const void *right)
{
    const struct hwpick__neighbour *a = left, *b = right;
    if (a->weight < b->weight || a->weight > b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->call < b->call ? -1 : 1;
}

void hwpick__estimate_by_planes(struct hwpick__model *model, const float *places,
                                const float *beyond, uint32_t left_out,
                                struct hwpick__estimate *out)
{
    struct plane_job job = {
        .model = model, .places = places, .beyond = beyond, .left_out = left_out};
    for (size_t i = 0; i < model->neighbour_count; i++)
        weigh_neighbour(&job, &model->neighbours[i]);
    job.count = model->neighbour_count < MOST_NEIGHBOURS ? model->neighbour_count : MOST_NEIGHBOURS;
    if (job.count < model->neighbour_count)
        qsort(model->neighbours, model->neighbour_count, sizeof *model->neighbours,
              compare_neighbour_weights);
    if (!job.count)
        return;
    struct plane_points all;
    all.count = job.count;
    for (size_t i = 0; i < job.count; i++) {
        all.neighbours[i] = &model->neighbours[i];
        job.kin_are_near = job.kin_are_near || is_kin(&job, model->neighbours[i].call);
    }
    frame_points(&job, &all, &job.whole);

    size_t anchor = choose_anchor(&job);
    struct plane base = {0};
    estimate_variant(&job, anchor, anchor, &base, &out[anchor]);
    for (size_t variant = 0; variant < model->params.variant_count; variant++)
        if (variant != anchor && out[variant].known)
            estimate_variant(&job, variant, anchor, &base, &out[variant]);
}
