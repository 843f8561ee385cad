/* The first calls to be timed. Nothing is known yet of what a call costs, so they climb from the
 * smallest to the largest in short steps, and then spread out below where the climb has been. */
#include "calibrate/search.h"

#include "calibrate/fault.h"
#include "stats/random.h"

#include <math.h>
#include <string.h>

/* In octaves of one dimension. Cheap calls are odd and round by turns. The usual stride is off a
 * whole number, so that odd sizes do not keep one distance from the powers of two. */
#define USUAL_STRIDE 1.87
#define LONGEST_STRIDE 4.0
#define SHORTEST_STRIDE 0.45
/* The share of the budget that a second call at one step of the climb may take. */
#define TWIN_SHARE 0.02
/* How far a drawn call may lie beyond every timed one, in octaves. */
#define FURTHEST_LEAP 1.0
/* Of drawn calls. Callers use round sizes far more often than chance would have it. */
#define ROUND_SHARE 0.4
enum { ROUNDEST = 64 };

static double session_chance(struct hwpick__session *session)
{
    return hwpick__random_unit(&session->seed);
}

static void align_call(const struct hwpick__space *space, unsigned bits, uint64_t *call)
{
    for (size_t dim = 0; dim < space->dim_count; dim++)
        hwpick__space_align(space, dim, bits, call);
}

/* The first listed call that is at least so far up, or else the last. Returns how far up it is. */
static double listed_call_at(const struct hwpick__space *space, double share, uint64_t *call)
{
    double from = hwpick__space_volume(space, space->listed[0]);
    double width = hwpick__space_volume(space, space->listed[space->listed_count - 1]) - from;
    memcpy(call, space->listed[hwpick__space_listed_from(space, from + share * width)],
           space->dim_count * sizeof *call);
    return width > 0 ? fmax((hwpick__space_volume(space, call) - from) / width, share) : 1;
}

/* Every wide dimension so far along its range, with each code's values in turn. Returns how far up
 * the call is, or a negative number if the workload allows none there. */
static double call_on_climb(struct hwpick__session *session, double share, unsigned bits,
                            uint64_t *call)
{
    const struct hwpick__space *space = &session->space;
    memset(call, 0, HWPICK_MAX_DIMS * sizeof *call);
    if (space->listed)
        return listed_call_at(space, share, call);
    size_t turn = session->climb_steps;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__axis_extent *extent = &space->dims[dim];
        bool is_category = extent->kind == HWPICK_DIM_CATEGORY;
        call[dim] = is_category ? extent->least + turn % extent->code_count
                                : hwpick__space_along(space, dim, share);
        turn += is_category ? turn / extent->code_count : 0;
    }
    if (share > 0 && (share < 1 || bits))
        align_call(space, bits, call);
    return hwpick__space_mend(space, NULL, call, &session->seed) ? share : -1;
}

/* Times the plan's call, unless it has been or would take more than `most_ns`. */
static bool add_if_within(struct hwpick__session *session, struct hwpick__plan *plan, bool frontier,
                          double most_ns)
{
    hwpick__plan_site(session, plan, frontier);
    if (plan->distance <= 0 || !plan->able[0] ||
        plan->cost_ns > fmin(most_ns, hwpick__session_left_ns(session)))
        return false;
    return hwpick__site_add(session, plan);
}

static bool ran_lately(const struct hwpick__session *session, unsigned variant, size_t since)
{
    for (size_t i = since; i < session->site_count; i++)
        if (hwpick__guard_holds(session->contestants[variant].valid, session->sites[i]->call))
            return true;
    return false;
}

/* Adds a round call below the step just taken, and one for each variant that neither could serve.
 */
static void add_twins(struct hwpick__session *session, struct hwpick__plan *plan, double from,
                      size_t since, double most_ns)
{
    const struct hwpick__space *space = &session->space;
    uint64_t step[HWPICK_MAX_DIMS];
    memcpy(step, plan->call, sizeof step);
    if (space->listed)
        return;
    if (space->wide_count && session->climbed > 0 &&
        call_on_climb(session, 0.3 * from + 0.7 * session->climbed, ROUNDEST, plan->call) >= 0 &&
        !add_if_within(session, plan, true, most_ns / 4))
        add_if_within(session, plan, false, most_ns);
    for (unsigned variant = 1; variant < session->variant_count; variant++) {
        const struct hwpick__contestant *contestant = &session->contestants[variant];
        memcpy(plan->call, step, sizeof step);
        if (contestant->running && !ran_lately(session, variant, since) &&
            hwpick__space_mend(space, contestant->valid, plan->call, &session->seed) &&
            hwpick__space_volume(space, plan->call) <
                hwpick__space_volume(space, step) + LONGEST_STRIDE &&
            (session->model || hwpick__refit(session)))
            add_if_within(session, plan, false, contestant->latest.count ? most_ns : 4 * most_ns);
    }
}

/* In octaves. Were it the sum of the widths, a climb in many dimensions would take too many steps.
 */
static double climb_length(const struct hwpick__space *space)
{
    double width = 0, count = 0;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        width += space->dims[dim].width;
        count += space->dims[dim].width > 0;
    }
    return count > 0 ? width / sqrt(count) : 0;
}

/* Plans the next step, and returns how far up it is. Negative: even a short one costs more than
 * `most_ns`. */
static double plan_step(struct hwpick__session *session, struct hwpick__plan *plan, double most_ns,
                        double last_ns)
{
    double length = climb_length(&session->space), remaining = (1 - session->climbed) * length;
    /* Where every call is dear, as with commands, longer strides still reach the end. */
    double stride = fmin(fmax(USUAL_STRIDE, remaining * (last_ns + 1) / most_ns), LONGEST_STRIDE);
    stride = remaining < 1.25 * stride ? remaining : stride;
    for (;;) {
        double goal = stride < remaining ? session->climbed + stride / length : 1;
        double share = call_on_climb(session, goal, 0, plan->call);
        if (share < 0 || !hwpick__may_call(session, 0, plan->call)) {
            plan->distance = 0;
            return goal;
        }
        hwpick__plan_site(session, plan, true);
        if (plan->distance <= 0 || plan->cost_ns <= most_ns)
            return share;
        hwpick__plan_site(session, plan, false);
        if (plan->cost_ns <= most_ns)
            return share;
        stride /= 2;
        if (stride < SHORTEST_STRIDE)
            return -1;
    }
}

/* How far up the climb a call lies. */
static double height_of(const struct hwpick__space *space, const uint64_t *call)
{
    double share = 1;
    if (space->listed) {
        double from = hwpick__space_volume(space, space->listed[0]);
        double width = hwpick__space_volume(space, space->listed[space->listed_count - 1]) - from;
        return width > 0 ? (hwpick__space_volume(space, call) - from) / width : 1;
    }
    for (size_t dim = 0; dim < space->dim_count; dim++)
        if (space->dims[dim].width > 0 && call[dim] < space->dims[dim].most)
            share =
                fmin(share, (hwpick__space_place(space, dim, call[dim]) - space->dims[dim].from) /
                                space->dims[dim].width);
    return share;
}

/* From the smallest call that the workload allows, or from where an earlier calibration stopped. */
static bool start_climb(struct hwpick__session *session, struct hwpick__plan *plan)
{
    enum { STARTS = 64 };
    for (unsigned start = 0; start <= STARTS && hwpick__refit(session); start++) {
        double share = call_on_climb(session, (double)start / STARTS, 0, plan->call);
        if (share < 0 || !hwpick__may_call(session, 0, plan->call))
            continue;
        hwpick__plan_site(session, plan, true);
        if (plan->distance > 0 && !hwpick__site_add(session, plan))
            return false;
        session->climbed = climb_length(&session->space) > 0 ? share : 1;
        for (size_t i = 0; i < session->inherited_sites; i++)
            session->climbed =
                fmax(session->climbed, height_of(&session->space, session->sites[i]->call));
        return session->is_climbing = true;
    }
    return false;
}

void hwpick__climb(struct hwpick__session *session, struct hwpick__plan *plan, double allowance_ns)
{
    double keep_ns = hwpick__session_left_ns(session) - allowance_ns, last_ns = 0;
    if (!session->is_climbing && !start_climb(session, plan))
        return;
    while (session->climbed < 1 && hwpick__session_left_ns(session) > keep_ns &&
           hwpick__refit(session)) {
        double left_ns = hwpick__session_left_ns(session), from = session->climbed;
        size_t since = session->site_count;
        session->climb_steps++;
        double share = plan_step(session, plan, left_ns - keep_ns, last_ns);
        if (share < 0 || (plan->distance > 0 && !hwpick__site_add(session, plan)))
            return;
        if (session->site_count > since && !session->sites[since]->counts)
            return;
        session->climbed = share;
        if (session->site_count == since)
            continue;
        last_ns = left_ns - hwpick__session_left_ns(session);
        add_twins(session, plan, from, since,
                  fmin(TWIN_SHARE * (double)session->params.budget_ns,
                       (hwpick__session_left_ns(session) - keep_ns) / 8));
    }
}

static void vary_roundness(struct hwpick__session *session, uint64_t *call)
{
    const struct hwpick__space *space = &session->space;
    double kind = session_chance(session);
    for (size_t dim = 0; kind < ROUND_SHARE && dim < space->dim_count; dim++) {
        double share = session_chance(session);
        if (share < 0.8 || space->wide_count == 1)
            hwpick__space_align(
                space, dim, 2 + (unsigned)(share * 1.25 * fmin(hwpick__octaves(call[dim]) + 1, 12)),
                call);
    }
}

bool hwpick__vary_call(struct hwpick__session *session, uint64_t *call)
{
    vary_roundness(session, call);
    const struct hwpick__contestant *contestant = NULL;
    for (unsigned i = 0; session->has_guards && i < 4 && !(contestant && contestant->valid); i++)
        contestant = &session->contestants[hwpick__random(&session->seed) % session->variant_count];
    if (contestant && contestant->running && session_chance(session) < 0.5)
        hwpick__space_mend(&session->space, contestant->valid, call, &session->seed);
    if (!hwpick__space_mend(&session->space, NULL, call, &session->seed))
        return false;
    for (size_t dim = 0; dim < session->space.dim_count; dim++)
        if (hwpick__space_place(&session->space, dim, call[dim]) >
            session->reached[dim] + 2 * FURTHEST_LEAP)
            return false;
    return true;
}

bool hwpick__draw_call(struct hwpick__session *session, uint64_t *call)
{
    const struct hwpick__space *space = &session->space;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__axis_extent *extent = &space->dims[dim];
        /* The ends stand for all that lies beyond them, so they come up more often. */
        double share = fmin(fmax(1.1 * session_chance(session) - 0.05, 0), 1);
        call[dim] =
            hwpick__space_along(space, dim, extent->code_count ? session_chance(session) : share);
        double limit = session->reached[dim] + FURTHEST_LEAP;
        if (hwpick__space_place(space, dim, call[dim]) > limit)
            call[dim] = hwpick__space_value(space, dim, limit - share * FURTHEST_LEAP);
    }
    return hwpick__vary_call(session, call);
}

static size_t sites_with(const struct hwpick__session *session, size_t dim, uint64_t value)
{
    size_t count = 0;
    for (size_t i = 0; i < session->site_count; i++)
        count += session->sites[i]->call[dim] == value;
    return count;
}

/* Of a few drawn calls that cost at most `most_ns`, times the furthest from any site. Those have
 * `value` in `dim`, if there is such a dimension. */
static void add_far_call(struct hwpick__session *session, struct hwpick__plan *plan, size_t dim,
                         uint64_t value, double most_ns)
{
    enum { DRAWS = 16, CHOICES = 3 };
    uint64_t furthest[HWPICK_MAX_DIMS];
    double distance = 0;
    for (unsigned draw = 0, choices = 0; draw < DRAWS && choices < CHOICES; draw++) {
        if (!hwpick__draw_call(session, plan->call))
            continue;
        if (dim < session->space.dim_count) {
            plan->call[dim] = value;
            if (!hwpick__space_mend(&session->space, NULL, plan->call, &session->seed) ||
                plan->call[dim] != value)
                continue;
        }
        hwpick__plan_site(session, plan, false);
        choices += plan->cost_ns <= most_ns;
        if (plan->cost_ns <= most_ns && plan->distance > distance) {
            distance = plan->distance;
            memcpy(furthest, plan->call, sizeof furthest);
        }
    }
    if (distance > 0) {
        memcpy(plan->call, furthest, sizeof furthest);
        add_if_within(session, plan, false, most_ns);
    }
}

static bool refit_if_grown(struct hwpick__session *session)
{
    return 2 * session->site_count > 3 * session->fitted_sites || !session->model
               ? hwpick__refit(session)
               : hwpick__session_proceed(session, HWPICK_NO_VARIANT);
}

/* Brings each value of each code to `wanted` sites. */
static void spread_codes(struct hwpick__session *session, struct hwpick__plan *plan, size_t wanted,
                         double most_ns, double keep_ns)
{
    const struct hwpick__space *space = &session->space;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__axis_extent *extent = &space->dims[dim];
        for (uint64_t code = 0; code < extent->code_count; code++) {
            uint64_t value = extent->least + code * extent->step;
            if (sites_with(session, dim, value) < wanted &&
                hwpick__session_left_ns(session) > keep_ns && refit_if_grown(session))
                add_far_call(session, plan, dim, value, most_ns);
        }
    }
}

void hwpick__spread(struct hwpick__session *session, struct hwpick__plan *plan, double allowance_ns)
{
    enum { SITES_A_CODE = 4, SITES_A_DIMENSION = 8 };
    const struct hwpick__space *space = &session->space;
    if (space->listed || !session->site_count || !hwpick__refit(session))
        return;
    double keep_ns = hwpick__session_left_ns(session) - allowance_ns;
    size_t count = space->wide_count > 1 ? SITES_A_DIMENSION * space->wide_count : 0;
    double most_ns = allowance_ns / (double)(count + 8);
    /* Every value is timed once, even if that leaves nothing for refining. */
    spread_codes(session, plan, 1, most_ns, 0);
    spread_codes(session, plan, 1, INFINITY, 0);
    for (size_t wanted = 2; space->dim_count > 1 && wanted <= SITES_A_CODE; wanted++)
        spread_codes(session, plan, wanted, most_ns, keep_ns);
    for (size_t i = session->inherited_sites / 4;
         i < count && hwpick__session_left_ns(session) > keep_ns && refit_if_grown(session); i++)
        add_far_call(session, plan, HWPICK_MAX_DIMS, 0, most_ns);
}
