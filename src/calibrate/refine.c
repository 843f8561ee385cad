/* Each pass lists what could be measured next, with the slowdown that it is expected to prevent and
 * the time that it would take, and does what gives the most for its time. */
#include "calibrate/refine.h"

#include "calibrate/doubt.h"
#include "calibrate/sweep.h"

#include <math.h>

/* A step must prevent this much slowdown, in log cost times octaves, */
#define LEAST_GAIN 1e-3
/* and at a rate that would make the whole budget worth this much over the whole range. */
#define BUDGET_WORTH 0.05
/* A smaller budget is too short to be worth saving. */
#define LEAST_WEIGHED_BUDGET_NS 2e9
/* A pass takes the steps within this factor of its best, before the rest are valued again. */
#define PASS_SPAN 4
enum { MAX_ROWS = 256 };

enum step_kind { STEP_REPEAT, STEP_ADD_SITE, STEP_ADD_ROWS };

struct refine_step {
    enum step_kind kind;
    double rate; /* Gain for each nanosecond. */
    double cost_ns;
    struct hwpick__row *row;
    struct hwpick__site *site; /* To repeat, or to add one after. */
    size_t axis;               /* That gets new rows. */
    uint64_t size;
};

struct refine_pass {
    struct hwpick__session *session;
    struct refine_step *steps;
    size_t count;
    size_t capacity;
    double left_ns;
    double least_rate;
    struct hwpick__field_view views[2];
};

static void offer_step(struct refine_pass *pass, struct refine_step step, double gain)
{
    step.rate = gain / (step.cost_ns + 1);
    if (gain < LEAST_GAIN || step.rate < pass->least_rate || step.cost_ns > pass->left_ns)
        return;
    if (hwpick__reserve(&pass->steps, &pass->capacity, pass->count + 1, sizeof step))
        pass->steps[pass->count++] = step;
    else
        pass->session->status = HWPICK_ERR_NO_MEMORY;
}

static double axis_width(const struct hwpick__session *session, size_t axis)
{
    return hwpick__octaves(session->workload.max[axis]) -
           hwpick__octaves(hwpick__session_snap(session, axis, 0));
}

/* The nearest row above or below on `axis`, level on the other one, or NULL. */
static struct hwpick__row *row_beside(const struct hwpick__session *session,
                                      const struct hwpick__row *row, size_t axis, bool above)
{
    struct hwpick__row *found = NULL;
    for (struct hwpick__row *other = session->rows; other; other = other->next) {
        if (other->dims[3 - axis] != row->dims[3 - axis] || other == row)
            continue;
        if (other->dims[axis] > row->dims[axis])
            return above ? other : found;
        found = other;
    }
    return above ? NULL : found;
}

/* The part of another dimension's range that a row speaks for. */
static double row_share(const struct hwpick__session *session, const struct hwpick__row *row,
                        size_t axis)
{
    const struct hwpick__row *below = row_beside(session, row, axis, false);
    const struct hwpick__row *above = row_beside(session, row, axis, true);
    double width = axis_width(session, axis);
    if (width <= 0)
        return 1;
    return (hwpick__octaves((above ? above : row)->dims[axis]) -
            hwpick__octaves((below ? below : row)->dims[axis])) /
           (2 * width);
}

static double site_width(const struct hwpick__site *site)
{
    if (!site->previous && !site->next)
        return 8;
    /* An end also speaks for the sizes beyond it. */
    double from = site->previous ? site->previous->octaves : site->octaves - 1;
    double to = site->next ? site->next->octaves : site->octaves + 1;
    return (to - from) / 2;
}

/* A size strictly between two, or 0. */
static uint64_t size_between(const struct hwpick__session *session, size_t axis, uint64_t low,
                             uint64_t high)
{
    uint64_t size =
        hwpick__sweep_size(session, axis, (hwpick__octaves(low) + hwpick__octaves(high)) / 2);
    if (size <= low || size >= high)
        size = low + session->workload.multiple[axis];
    return size < high ? size : 0;
}

static void offer_repeat(struct refine_pass *pass, struct hwpick__site *site,
                         const struct hwpick__field_view *view, double share)
{
    const struct hwpick__session *session = pass->session;
    bool wanted[HWPICK_MAX_VARIANTS];
    double gain = share * site_width(site) * hwpick__doubt_at(session, site, view, wanted);
    struct refine_step step = {.kind = STEP_REPEAT, .site = site, .cost_ns = site->prepare_ns};
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (wanted[variant])
            step.cost_ns += hwpick__sample_cost_ns(session, view->forecasts[variant].call_ns);
    offer_step(pass, step, gain);
}

static void offer_row_steps(struct refine_pass *pass, struct hwpick__row *row)
{
    const struct hwpick__session *session = pass->session;
    double share = row_share(session, row, 1) * row_share(session, row, 2);
    size_t index = 0;
    for (struct hwpick__site *site = row->first; site; site = site->next, index++) {
        struct hwpick__field_view *view = &pass->views[index % 2];
        hwpick__view_site(session, site, view);
        offer_repeat(pass, site, view, share);

        struct hwpick__site *left = site->previous;
        uint64_t size = left ? size_between(session, 0, left->dims[0], site->dims[0]) : 0;
        if (!size)
            continue;
        double width = site->octaves - left->octaves;
        double gain = share * width *
                      hwpick__doubt_between(session, &pass->views[(index + 1) % 2], view, width);
        if (gain < LEAST_GAIN)
            continue;
        double cost_ns = hwpick__site_cost_ns(session, left, hwpick__octaves(size));
        offer_step(pass, (struct refine_step){STEP_ADD_SITE, 0, cost_ns, row, left, 0, size}, gain);
    }
}

/* What a row between two would save for each octave of the first dimension, at one place on it. */
static double gain_between_rows(struct refine_pass *pass, const struct hwpick__row *low,
                                const struct hwpick__row *high, size_t axis, double octaves)
{
    const struct hwpick__session *session = pass->session;
    double width = hwpick__octaves(high->dims[axis]) - hwpick__octaves(low->dims[axis]);
    hwpick__view_row(session, low, octaves, &pass->views[0]);
    hwpick__view_row(session, high, octaves, &pass->views[1]);
    return hwpick__doubt_between(session, &pass->views[0], &pass->views[1], width) * width /
           axis_width(session, axis);
}

/* The nearest row on one side that goes further than `row`, or NULL. */
static const struct hwpick__row *longer_row(const struct hwpick__session *session,
                                            const struct hwpick__row *row, size_t axis, bool above)
{
    const struct hwpick__row *other = row;
    do
        other = row_beside(session, other, axis, above);
    while (other && (!other->last || other->last->octaves < row->last->octaves + 0.5));
    return other;
}

/* An inner row starts with its cheap sizes, and grows while the longer rows around it disagree. */
static void offer_longer_row(struct refine_pass *pass, struct hwpick__row *row, size_t axis)
{
    const struct hwpick__session *session = pass->session;
    const struct hwpick__row *low = row->last ? longer_row(session, row, axis, false) : NULL;
    const struct hwpick__row *high = low ? longer_row(session, row, axis, true) : NULL;
    if (!high)
        return;
    double end = fmin(low->last->octaves, high->last->octaves);
    double stride = fmin(end - row->last->octaves, HWPICK__USUAL_STRIDE);
    uint64_t size = hwpick__sweep_size(session, 0, row->last->octaves + stride);
    if (size <= row->last->dims[0])
        return;
    /* The way to a disputed size may lead through undisputed ones. */
    double gain = fmax(gain_between_rows(pass, low, high, axis, hwpick__octaves(size)),
                       gain_between_rows(pass, low, high, axis, end) / 4);
    double cost_ns = hwpick__site_cost_ns(session, row->last, hwpick__octaves(size));
    offer_step(pass, (struct refine_step){STEP_ADD_SITE, 0, cost_ns, row, row->last, 0, size},
               gain * stride * row_share(session, row, 3 - axis));
}

/* Adds to `step` the cost of a new row between two, as far as its sizes are cheap; gives its gain.
 */
static double value_new_row(struct refine_pass *pass, const struct hwpick__row *low,
                            const struct hwpick__row *high, struct refine_step *step)
{
    const struct hwpick__session *session = pass->session;
    if (!low->first || !high->first)
        return 0;
    double first_ns = (hwpick__site_cost_ns(session, low->first, low->first->octaves) +
                       hwpick__site_cost_ns(session, high->first, high->first->octaves)) /
                      2;
    double width = axis_width(session, 0);
    step->cost_ns += 2 * first_ns * (width / HWPICK__USUAL_STRIDE + 1);

    double end = fmin(low->last->octaves, high->last->octaves);
    double gain = 0;
    for (int octave = 0; low->first->octaves + octave <= end; octave++)
        gain += gain_between_rows(pass, low, high, step->axis, low->first->octaves + octave);
    return gain * row_share(session, low, 3 - step->axis);
}

/* Rows stay a full grid, so a new size on one axis needs a row for each size on the other. */
static void offer_new_rows(struct refine_pass *pass, const struct hwpick__row *from, size_t axis)
{
    const struct hwpick__session *session = pass->session;
    const struct hwpick__row *to = row_beside(session, from, axis, true);
    struct refine_step step = {.kind = STEP_ADD_ROWS, .axis = axis};
    step.size = to ? size_between(session, axis, from->dims[axis], to->dims[axis]) : 0;
    if (!step.size || row_beside(session, from, 3 - axis, false))
        return;
    double gain = 0;
    size_t rows = 0;
    for (const struct hwpick__row *low = session->rows; low; low = low->next, rows++) {
        const struct hwpick__row *high =
            low->dims[axis] == from->dims[axis] ? row_beside(session, low, axis, true) : NULL;
        if (high)
            gain += value_new_row(pass, low, high, &step);
    }
    if (rows < MAX_ROWS)
        offer_step(pass, step, gain);
}

static void add_rows(struct hwpick__session *session, const struct refine_step *step)
{
    size_t other = 3 - step->axis;
    uint64_t least = hwpick__session_snap(session, step->axis, 0);
    double count = 0;
    for (const struct hwpick__row *row = session->rows; row; row = row->next)
        count += row->dims[step->axis] == least;
    for (const struct hwpick__row *row = session->rows; row; row = row->next) {
        if (row->dims[step->axis] != least || !hwpick__session_proceed(session, HWPICK_NO_VARIANT))
            continue;
        uint64_t dims[HWPICK_MAX_DIMS] = {0};
        dims[step->axis] = step->size;
        dims[other] = row->dims[other];
        struct hwpick__row *added = hwpick__row_add(session, dims);
        if (added)
            hwpick__sweep_row(session, added, step->cost_ns / count);
    }
}

static void take_step(struct refine_pass *pass, const struct refine_step *step)
{
    struct hwpick__session *session = pass->session;
    if (step->kind == STEP_ADD_SITE) {
        /* Both of the other axes may have asked for the same row to grow. */
        if (!step->site->next || step->site->next->dims[0] > step->size)
            hwpick__site_add(session, step->row, step->site, step->size);
    } else if (step->kind == STEP_ADD_ROWS) {
        add_rows(session, step);
    } else {
        bool wanted[HWPICK_MAX_VARIANTS];
        hwpick__view_site(session, step->site, &pass->views[0]);
        hwpick__doubt_at(session, step->site, &pass->views[0], wanted);
        hwpick__site_repeat(session, step->site, wanted);
    }
}

/* False when nothing was worth doing, or nothing came of it. */
static bool run_refine_pass(struct refine_pass *pass)
{
    struct hwpick__session *session = pass->session;
    pass->count = 0;
    pass->left_ns = hwpick__session_left_ns(session);
    for (struct hwpick__row *row = session->rows; row; row = row->next) {
        offer_row_steps(pass, row);
        for (size_t axis = 1; axis < session->op->dims.count; axis++) {
            offer_new_rows(pass, row, axis);
            offer_longer_row(pass, row, axis);
        }
    }
    double best_rate = 0;
    for (size_t i = 0; i < pass->count; i++)
        best_rate = fmax(best_rate, pass->steps[i].rate);

    size_t samples = session->sample_count;
    for (size_t i = 0; i < pass->count; i++) {
        const struct refine_step *step = &pass->steps[i];
        if (step->rate >= best_rate / PASS_SPAN &&
            step->cost_ns <= hwpick__session_left_ns(session) &&
            hwpick__session_proceed(session, HWPICK_NO_VARIANT))
            take_step(pass, step);
    }
    return session->sample_count > samples;
}

/* Spends what refining left on the sizes that the sweep could not afford. */
static bool lengthen_corners(struct hwpick__session *session)
{
    size_t sites = session->site_count;
    double count = 0;
    for (const struct hwpick__row *row = session->rows; row; row = row->next)
        count += hwpick__row_is_short(session, row);
    for (struct hwpick__row *row = session->rows; row; row = row->next)
        if (hwpick__row_is_short(session, row))
            hwpick__sweep_row(session, row, 0.8 * hwpick__session_left_ns(session) / count--);
    return session->site_count > sites;
}

void hwpick__refine(struct hwpick__session *session)
{
    struct refine_pass *pass = session->status == HWPICK_OK ? hwpick__alloc(1, sizeof *pass) : NULL;
    if (!pass) {
        session->status = session->status == HWPICK_OK ? HWPICK_ERR_NO_MEMORY : session->status;
        return;
    }
    pass->session = session;
    pass->least_rate = BUDGET_WORTH * fmax(axis_width(session, 0), 1) /
                       fmax((double)session->params.budget_ns, LEAST_WEIGHED_BUDGET_NS);
    while (hwpick__session_proceed(session, HWPICK_NO_VARIANT) &&
           (run_refine_pass(pass) || lengthen_corners(session)))
        continue;
    free(pass->steps);
    free(pass);
}
