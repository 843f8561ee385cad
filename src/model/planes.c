/* Estimates in few dimensions: a plane through each variant's neighbours, on logarithmic axes,
 * weighted so steeply by distance that it passes through a call that was timed. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

enum { AXES = HWPICK__FEW_AXES, MOST_NEAR = 48 };
/* For a variant that the neighbours lack: how many calls to fetch, and among how many to look. */
enum { FETCHED_CALLS = 6, FETCHED_AMONG = 256 };
/* Running times grow no faster than the cube of a size. */
#define STEEPEST_SLOPE (3 * 0.693)
/* The doubt for each octave to a variant's nearest point, between its points and beyond them, and
 * for each unit by which its gaps differ there. */
#define DOUBT_AN_OCTAVE 0.04
#define DOUBT_AN_OCTAVE_BEYOND 0.35
#define DOUBT_BY_SPREAD 0.6
/* A gap may lie beyond those of its points by this share of their range. */
#define GAP_SLACK 0.3
/* A time may lie below the least of its points by this, as a logarithm. */
#define FLOOR_SLACK 0.1
/* In octaves above its points. */
#define FURTHEST_UNTIMED 1

struct plane_call {
    uint32_t call;
    float likeness;
    float distance; /* Squared. */
    double weight;
    double offsets[AXES];
};

/* The calls that have one variant, with something to fit at each. */
struct plane_points {
    size_t count;
    const struct plane_call *calls[MOST_NEAR + FETCHED_CALLS];
    const struct hwpick__timing *timings[MOST_NEAR + FETCHED_CALLS];
    double values[MOST_NEAR + FETCHED_CALLS];
    struct plane_call fetched[FETCHED_CALLS];
};

/* What depends only on where the points lie, and so serves each variant that has them all. */
struct plane_frame {
    double centre[AXES];
    double factor[AXES][AXES];                /* Cholesky's, of their covariance. */
    double shares[MOST_NEAR + FETCHED_CALLS]; /* Their weights, which sum to 1. */
    double mild[MOST_NEAR + FETCHED_CALLS];   /* The same, less steep. */
    double reach;                             /* To the nearest. */
};

struct plane {
    double value; /* At the call. */
    double slopes[AXES];
};

struct plane_job {
    const struct hwpick__model *model;
    const float *places, *beyond;
    uint32_t left_out;
    size_t count;
    struct plane_call near[MOST_NEAR];
    struct plane_frame whole;
    size_t anchor;
    const struct hwpick__timing *anchor_timings[MOST_NEAR];
    struct plane base; /* The anchor's. */
};

static struct plane_call weigh_call(const struct plane_job *job, uint32_t call, float likeness)
{
    const struct hwpick__model *model = job->model;
    struct plane_call out;
    out.call = call;
    out.likeness = likeness;
    out.distance = hwpick__model_distance(model, job->places, hwpick__places_of(model, call));
    out.weight =
        model->smoothing.by_distance ? likeness * likeness / (out.distance + 1e-9) : likeness;
    return out;
}

/* Keeps the heaviest `most`, in order. */
static void keep_if_heavy(struct plane_call *kept, size_t *count, size_t most,
                          const struct plane_call *call)
{
    if (!most || (*count == most && kept[most - 1].weight >= call->weight))
        return;
    size_t at = *count < most ? (*count)++ : most - 1;
    for (; at && kept[at - 1].weight < call->weight; at--)
        memcpy(&kept[at], &kept[at - 1], offsetof(struct plane_call, offsets));
    memcpy(&kept[at], call, offsetof(struct plane_call, offsets));
}

static void find_offsets(const struct plane_job *job, struct plane_call *calls, size_t count)
{
    const struct hwpick__model *model = job->model;
    for (size_t i = 0; i < count; i++) {
        const float *places = hwpick__places_of(model, calls[i].call);
        calls[i].offsets[0] = 0;
        for (size_t axis = 0; axis < model->axis_count; axis++)
            calls[i].offsets[axis] = places[model->axes[axis]] - job->places[model->axes[axis]];
    }
}

static void share_weights(const struct plane_points *points, struct plane_frame *frame)
{
    double nearest = INFINITY, weight = 0, mild = 0;
    for (size_t i = 0; i < points->count; i++)
        nearest = points->calls[i]->distance < nearest ? points->calls[i]->distance : nearest;
    for (size_t i = 0; i < points->count; i++) {
        weight += points->calls[i]->weight;
        mild += frame->mild[i] =
            points->calls[i]->likeness / (points->calls[i]->distance + 2 * nearest + 1e-9);
    }
    for (size_t i = 0; i < points->count; i++) {
        frame->shares[i] = points->calls[i]->weight / weight;
        frame->mild[i] /= mild;
    }
    frame->reach = sqrt(nearest);
}

static void frame_points(const struct plane_job *job, const struct plane_points *points,
                         struct plane_frame *frame)
{
    size_t axes = job->model->axis_count;
    share_weights(points, frame);
    double trace = 0;
    for (size_t a = 0; a < axes; a++) {
        double centre = 0;
        for (size_t i = 0; i < points->count; i++)
            centre += frame->shares[i] * points->calls[i]->offsets[a];
        frame->centre[a] = centre;
        for (size_t b = 0; b <= a; b++) {
            double sum = 0;
            for (size_t i = 0; i < points->count; i++)
                sum += frame->shares[i] * (points->calls[i]->offsets[a] - centre) *
                       (points->calls[i]->offsets[b] - frame->centre[b]);
            frame->factor[a][b] = sum;
        }
        trace += frame->factor[a][a];
    }
    double ridge = (axes > 1 ? job->model->smoothing.ridge / (double)axes : 1e-6) * trace + 1e-60;
    for (size_t a = 0; a < axes; a++) {
        for (size_t b = 0; b <= a; b++) {
            double sum = frame->factor[a][b];
            for (size_t k = 0; k < b; k++)
                sum -= frame->factor[a][k] * frame->factor[b][k];
            frame->factor[a][b] =
                a == b ? sqrt((sum > 0 ? sum : 0) + ridge) : sum / frame->factor[b][b];
        }
    }
}

static double clamp_to(double value, double least, double most)
{
    return value < least ? least : value > most ? most : value;
}

static struct plane fit_plane(const struct plane_job *job, const struct plane_points *points,
                              const struct plane_frame *frame, bool is_trend)
{
    size_t axes = job->model->axis_count;
    struct plane plane = {0};
    for (size_t i = 0; i < points->count; i++)
        plane.value += frame->shares[i] * points->values[i];
    double *slopes = plane.slopes;
    for (size_t a = 0; a < axes; a++) {
        double sum = 0;
        for (size_t i = 0; i < points->count; i++)
            sum += frame->shares[i] * (points->values[i] - plane.value) *
                   (points->calls[i]->offsets[a] - frame->centre[a]);
        for (size_t k = 0; k < a; k++)
            sum -= frame->factor[a][k] * slopes[k];
        slopes[a] = sum / frame->factor[a][a];
    }
    for (size_t a = axes; a-- > 0;) {
        for (size_t k = a + 1; k < axes; k++)
            slopes[a] -= frame->factor[k][a] * slopes[k];
        slopes[a] /= frame->factor[a][a];
    }
    /* Two calls close together on either side of a step give any slope at all. */
    for (size_t a = 0; a < axes; a++) {
        slopes[a] = clamp_to(slopes[a], -2 * STEEPEST_SLOPE, 2 * STEEPEST_SLOPE);
        if (is_trend && job->model->params.dims->dims[job->model->axes[a]].kind == HWPICK_DIM_SIZE)
            slopes[a] = clamp_to(slopes[a], 0, STEEPEST_SLOPE);
        plane.value -= slopes[a] * frame->centre[a];
    }
    return plane;
}

static void add_plane_point(struct plane_points *points, const struct plane_call *call,
                            const struct hwpick__timing *timing)
{
    if (!timing)
        return;
    points->calls[points->count] = call;
    points->timings[points->count] = timing;
    points->values[points->count++] = timing->log_ns;
}

static bool is_among_points(const struct plane_points *points, uint32_t call)
{
    for (size_t i = 0; i < points->count; i++)
        if (points->calls[i]->call == call)
            return true;
    return false;
}

/* Adds the nearest calls that have the variant, from a far wider node. */
static void fetch_points(const struct plane_job *job, size_t variant, struct plane_points *points)
{
    const struct hwpick__model *model = job->model;
    struct hwpick__node_span node = hwpick__forest_node(model, 0, job->places, FETCHED_AMONG);
    size_t count = 0;
    for (uint32_t i = node.begin; i < node.end; i++) {
        uint32_t call = node.order[i];
        if (!hwpick__has_variant(model->present + call * model->set_words, variant) ||
            call == job->left_out || (model->likeness[call] > 0 && is_among_points(points, call)))
            continue;
        struct plane_call weighed = weigh_call(job, call, 0.1f + model->likeness[call]);
        /* Where distance has no say in the weights, it still chooses the calls. */
        weighed.weight /= model->smoothing.by_distance ? 1 : 1 + weighed.distance;
        keep_if_heavy(points->fetched, &count, FETCHED_CALLS, &weighed);
    }
    find_offsets(job, points->fetched, count);
    for (size_t i = 0; i < count; i++)
        add_plane_point(points, &points->fetched[i],
                        hwpick__timing_of(model, points->fetched[i].call, variant));
}

static bool has_same_categories(const struct plane_job *job, uint32_t call)
{
    const float *places = hwpick__places_of(job->model, call);
    for (size_t dim = 0; dim < job->model->dim_count; dim++)
        if (job->model->params.dims->dims[dim].kind == HWPICK_DIM_CATEGORY &&
            fabsf(places[dim] - job->places[dim]) > 0)
            return false;
    return true;
}

static bool was_passed_over(const struct hwpick__model *model, uint32_t call, size_t variant)
{
    return !hwpick__has_variant(model->present + call * model->set_words, variant) &&
           !hwpick__has_variant(model->invalid + call * model->set_words, variant);
}

/* False if its points stop short of the call on some side where it was passed over. Other
 * categories do not vouch for it. */
static bool surrounds(const struct plane_job *job, size_t variant,
                      const struct plane_points *points)
{
    bool by_category = false;
    for (size_t i = 0; !by_category && i < job->count; i++)
        by_category = was_passed_over(job->model, job->near[i].call, variant) &&
                      has_same_categories(job, job->near[i].call);
    for (size_t axis = 0; axis == 0 || axis < job->model->axis_count; axis++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < points->count; i++) {
            double offset = points->calls[i]->offsets[axis];
            if (by_category && !has_same_categories(job, points->calls[i]->call))
                continue;
            least = offset < least ? offset : least;
            most = offset > most ? offset : most;
        }
        /* Calls that it is not valid for say nothing for it either. */
        bool stops_far_short = hwpick__model_is_calibrated(job->model) && most < -FURTHEST_UNTIMED;
        for (size_t i = 0; (least > 0 || most < 0) && i < job->count; i++) {
            double offset = job->near[i].offsets[axis];
            if (((least > 0 && offset < least) || (most < 0 && offset > most)) &&
                (stops_far_short || was_passed_over(job->model, job->near[i].call, variant)))
                return false;
        }
    }
    return points->count > 0;
}

static const struct hwpick__timing *anchor_timing(const struct plane_job *job,
                                                  const struct plane_points *points, size_t i,
                                                  size_t near_count)
{
    return i < near_count ? job->anchor_timings[points->calls[i] - job->near]
                          : hwpick__timing_of(job->model, points->calls[i]->call, job->anchor);
}

/* Whether the points that the anchor lacks are the only ones on some side of the call. */
static bool loses_a_side(const struct plane_job *job, const struct plane_points *points,
                         size_t near_count)
{
    unsigned all = 0, shared = 0;
    for (size_t i = 0; i < points->count; i++) {
        unsigned sides = 0;
        for (size_t axis = 0; axis < job->model->axis_count; axis++)
            sides |= 1u << (2 * axis + (points->calls[i]->offsets[axis] > 0));
        all |= sides;
        shared |= anchor_timing(job, points, i, near_count) ? sides : 0;
    }
    return shared != all;
}

/* Turns times into gaps to the anchor, if it was timed on nearly all of the same calls. Whatever
 * bends both curves then cancels. The first `near_count` points were not fetched. */
static bool subtract_anchor(const struct plane_job *job, struct plane_points *points,
                            size_t near_count)
{
    double weight = 0, shared = 0;
    for (size_t i = 0; i < points->count; i++) {
        weight += points->calls[i]->weight;
        shared += anchor_timing(job, points, i, near_count) ? points->calls[i]->weight : 0;
    }
    if (shared < 0.8 * weight || (shared < weight && loses_a_side(job, points, near_count)))
        return false;
    size_t count = points->count;
    points->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hwpick__timing *base = anchor_timing(job, points, i, near_count);
        if (!base)
            continue;
        add_plane_point(points, points->calls[i], points->timings[i]);
        points->values[points->count - 1] -= base->log_ns;
    }
    return true;
}

/* The doubt grows with the distance to the nearest point, and with how much the gaps differ. */
static void assess(const struct plane_points *points, const struct plane_frame *frame,
                   bool are_gaps, struct hwpick__estimate *out)
{
    double mean = 0, squares = 0, error = 0;
    for (size_t i = 0; i < points->count; i++) {
        error += frame->shares[i] * points->timings[i]->error;
        mean += frame->mild[i] * points->values[i];
        squares += frame->mild[i] * points->values[i] * points->values[i];
    }
    /* What noise explains is no reason to look closer. */
    double variance = squares - mean * mean - 4 * error * error;
    double spread = are_gaps && variance > 0 ? sqrt(variance) : 0;
    out->error = error;
    double an_octave = out->timed ? DOUBT_AN_OCTAVE : DOUBT_AN_OCTAVE_BEYOND;
    out->doubt = error / 2 + an_octave * clamp_to(frame->reach, 0, 8) +
                 DOUBT_BY_SPREAD * spread * clamp_to(2 * frame->reach, 0.5, 1);
}

static double within_values(const struct plane_points *points, double value)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < points->count; i++) {
        least = points->values[i] < least ? points->values[i] : least;
        most = points->values[i] > most ? points->values[i] : most;
    }
    double slack = GAP_SLACK * (most - least);
    return clamp_to(value, least - slack, most + slack);
}

/* The least time of its points, if one of them is nowhere larger than the call. Gaps to an anchor
 * that is itself climbing may promise far less. */
static double least_likely(const struct plane_job *job, const struct plane_points *points)
{
    double least = INFINITY;
    bool is_above_one = false;
    for (size_t i = 0; hwpick__model_is_calibrated(job->model) && i < points->count; i++) {
        size_t axis = 0;
        while (axis < job->model->axis_count && points->calls[i]->offsets[axis] <= 0)
            axis++;
        is_above_one |= axis == job->model->axis_count;
        least = points->timings[i]->log_ns < least ? points->timings[i]->log_ns : least;
    }
    return is_above_one ? least - FLOOR_SLACK : -INFINITY;
}

static double rise_beyond(const struct plane_job *job, const struct plane *plane)
{
    double rise = 0;
    for (size_t axis = 0; axis < job->model->axis_count; axis++) {
        size_t dim = job->model->axes[axis];
        rise += clamp_to(plane->slopes[axis], 0, STEEPEST_SLOPE) *
                (job->beyond[dim] - job->places[dim]);
    }
    return rise;
}

static void estimate_variant(struct plane_job *job, size_t variant, struct hwpick__estimate *out)
{
    struct plane_points points;
    points.count = 0;
    for (size_t i = 0; i < job->count; i++)
        add_plane_point(&points, &job->near[i],
                        hwpick__timing_of(job->model, job->near[i].call, variant));
    size_t near_count = points.count;
    bool whole = near_count == job->count;
    out->timed = whole || (near_count > job->model->axis_count && surrounds(job, variant, &points));
    if (!out->timed) {
        fetch_points(job, variant, &points);
        out->timed = surrounds(job, variant, &points);
    }
    out->share = out->timed;
    if (!points.count) {
        out->steady = out->onward = job->base.value + job->model->usual_gap[variant];
        out->doubt = 1;
        return;
    }
    /* Beyond its points, a variant's own trend says more than its gap to another's. */
    bool are_gaps =
        variant != job->anchor && out->timed && subtract_anchor(job, &points, near_count);
    struct plane_frame own;
    const struct plane_frame *frame = whole && points.count == job->count ? &job->whole : &own;
    if (frame == &own)
        frame_points(job, &points, &own);
    struct plane plane = fit_plane(job, &points, frame, !out->timed);
    assess(&points, frame, are_gaps, out);
    if (variant == job->anchor)
        job->base = plane;
    double held = are_gaps ? within_values(&points, plane.value) : plane.value;
    double base = are_gaps ? job->base.value : 0;
    for (size_t axis = 0; are_gaps && axis < AXES; axis++)
        plane.slopes[axis] += job->base.slopes[axis];
    held = fmax(held, least_likely(job, &points) - base);
    out->steady = base + held;
    out->onward = base + (held > plane.value ? held : plane.value) + rise_beyond(job, &plane);
}

/* The variant that was timed on the most of the weight, and of those the fastest. */
static void choose_anchor(struct plane_job *job)
{
    const struct hwpick__model *model = job->model;
    float merits[HWPICK_MAX_VARIANTS];
    memset(merits, 0, model->params.variant_count * sizeof *merits);
    for (size_t i = 0; i < job->count; i++) {
        uint32_t call = job->near[i].call;
        float weight = (float)job->whole.shares[i] + 0.01f;
        for (size_t at = model->rows[call]; at < model->rows[call + 1]; at++)
            merits[model->timings[at].variant] +=
                weight * (model->timings[at].log_ns > model->best[call] ? 1 : 1.01f);
    }
    job->anchor = 0;
    for (size_t variant = 1; variant < model->params.variant_count; variant++)
        job->anchor = merits[variant] > merits[job->anchor] ? variant : job->anchor;
    for (size_t i = 0; i < job->count; i++)
        job->anchor_timings[i] = hwpick__timing_of(model, job->near[i].call, job->anchor);
}

void hwpick__estimate_by_planes(const struct hwpick__model *model, const float *places,
                                const float *beyond, uint32_t left_out,
                                struct hwpick__estimate *out)
{
    struct plane_job job; /* It is large, and filled in as it is needed. */
    job.model = model;
    job.places = places;
    job.beyond = beyond;
    job.left_out = left_out;
    job.count = 0;
    job.base.value = 0;
    size_t most = model->smoothing.by_distance ? 3 * (model->dim_count + 1) : MOST_NEAR;
    most = most < MOST_NEAR ? most : MOST_NEAR;
    for (size_t i = 0; i < model->neighbour_count; i++) {
        struct plane_call call =
            weigh_call(&job, model->neighbours[i], model->likeness[model->neighbours[i]]);
        keep_if_heavy(job.near, &job.count, most, &call);
    }
    if (!job.count)
        return;
    find_offsets(&job, job.near, job.count);
    struct plane_points all;
    all.count = job.count;
    for (size_t i = 0; i < job.count; i++)
        all.calls[i] = &job.near[i];
    frame_points(&job, &all, &job.whole);
    choose_anchor(&job);
    estimate_variant(&job, job.anchor, &out[job.anchor]);
    for (size_t variant = 0; variant < model->params.variant_count; variant++)
        if (variant != job.anchor && out[variant].known)
            estimate_variant(&job, variant, &out[variant]);
}
