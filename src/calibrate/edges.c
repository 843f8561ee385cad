/* The calls at which variants are checked whether or not they are timed there. */
#include "calibrate/check.h"
#include "calibrate/fault.h"
#include "stats/random.h"

#include <math.h>
#include <string.h>

/* The short sizes span two 64-byte vectors and a tail. A prime, so that a stride visits them all
 * and a small budget still gets a spread. */
enum { SHORT_SIZES = 131, SHORT_STRIDE = 37, FIRST_SIZES = 4 };
enum { SHORT_CALLS = FIRST_SIZES + SHORT_SIZES, LISTED_EDGE_CALLS = 16 };
/* Shares of the budget. Past the first, one check is beyond what the reference can run. Past the
 * second, so is a call of the reference that is larger than any that it was timed on. */
#define DEAREST_CHECK_SHARE 0.25
#define DEAREST_CALL_SHARE 0.0625
/* The range's end follows the powers. */
enum { TOP_POWER = 64, NEIGHBOURS = 3, MOST_NEAR_CHECKS = 4 };

/* Checks those that are `wanted`, or all if that is NULL. False if the session must stop. */
static bool check_call(struct hwpick__session *session, const uint64_t *call, const bool *wanted)
{
    bool is_new = false;
    for (unsigned variant = 0; !is_new && variant < session->variant_count; variant++)
        is_new = (!wanted || wanted[variant]) && hwpick__may_call(session, variant, call) &&
                 (session->rechecks || !hwpick__was_checked_at(session, variant, call));
    if (!is_new)
        return true;
    if (!hwpick__trial_prepare(session, call))
        return false;
    struct hwpick__timed timed;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        if (wanted && !wanted[variant])
            continue;
        if (!hwpick__session_proceed(session, HWPICK_NO_VARIANT))
            return false;
        hwpick__check_variant(session, variant, &timed);
    }
    return true;
}

/* Moves `call` to one nearby that a variant is valid for. False if it is already, or there is none.
 */
static bool move_near(struct hwpick__session *session, unsigned variant, double octaves,
                      uint64_t *call)
{
    const struct hwpick__space *space = &session->space;
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    double limit = hwpick__space_volume(space, call) + octaves * (double)space->dim_count;
    return contestant->running && !hwpick__guard_holds(contestant->valid, call) &&
           hwpick__space_mend(space, contestant->valid, call, &session->seed) &&
           hwpick__space_volume(space, call) <= limit;
}

/* Short calls */

/* How many multiples above the least size the `index`th lies: 0, 1, 3, 2, then the others. */
static uint64_t short_offset(unsigned index)
{
    return index < FIRST_SIZES ? index ^ index >> 1
                               : (index - FIRST_SIZES + 1) * SHORT_STRIDE % SHORT_SIZES;
}

/* The first size runs through its short values, and small, coprime cycles mix in the tails and
 * codes of the other dimensions. False if that check lies outside the workload's range or repeats
 * another.
 */
static bool edge_call(struct hwpick__session *session, unsigned index, uint64_t *call)
{
    static const uint8_t cycles[] = {19, 17, 23, 13, 11};
    const struct hwpick__space *space = &session->space;
    uint64_t offset = short_offset(index);
    if (index >= FIRST_SIZES && offset < FIRST_SIZES)
        return false;
    size_t others = 0;
    bool has_lead = false;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__axis_extent *extent = &space->dims[dim];
        uint64_t room = (extent->most - extent->least) / extent->step;
        uint64_t cycle = cycles[others % HWPICK__COUNT(cycles)];
        bool leads = !has_lead && extent->kind == HWPICK_DIM_SIZE;
        if (leads && offset > room)
            return false;
        if (extent->kind != HWPICK_DIM_SIZE)
            call[dim] =
                hwpick__space_along(space, dim, index ? hwpick__random_unit(&session->seed) : 0);
        else
            call[dim] = extent->least +
                        extent->step * (leads ? offset : index % (room < cycle ? room + 1 : cycle));
        others += extent->kind == HWPICK_DIM_SIZE && !leads;
        has_lead |= leads;
    }
    return (has_lead || index < (space->dim_count ? LISTED_EDGE_CALLS : 1)) &&
           hwpick__space_mend(space, NULL, call, &session->seed);
}

static bool listed_edge_call(const struct hwpick__space *space, unsigned index, uint64_t *call)
{
    if (index >= space->listed_count || index >= LISTED_EDGE_CALLS)
        return false;
    /* The smallest calls of a list may be large, and only the climb knows what those cost. */
    if (hwpick__space_volume(space, space->listed[index]) >
        hwpick__space_volume(space, space->listed[0]) + 1)
        return false;
    memcpy(call, space->listed[index], space->dim_count * sizeof *call);
    return true;
}

void hwpick__check_short_calls(struct hwpick__session *session, double share)
{
    enum { FURTHEST_OCTAVES = 4 };
    double keep_ns = (1 - share) * hwpick__session_left_ns(session);
    uint64_t end = session->params.flags & HWPICK_CALIBRATE_NO_CHECK ? 1 : SHORT_CALLS;
    /* The first starts the variants, so each session makes it. */
    for (uint64_t next = 0; next < end; next = session->short_checks) {
        unsigned index = (unsigned)next;
        uint64_t call[HWPICK_MAX_DIMS] = {0};
        bool exists = session->space.listed ? listed_edge_call(&session->space, index, call)
                                            : edge_call(session, index, call);
        if (exists && !check_call(session, call, NULL))
            return;
        /* The variants that have a `valid` take turns to get a check of their own. */
        if (exists && move_near(session, index % session->variant_count, FURTHEST_OCTAVES, call))
            check_call(session, call, NULL);
        session->short_checks += session->short_checks == next;
        if (session->short_checks < end && hwpick__session_left_ns(session) < fmax(keep_ns, 0))
            return;
    }
    session->short_checks = HWPICK__CHECKS_DONE;
}

/* Round calls */

/* Each size has a line of checks, on which the others stay small. On the last, all rise together.
 */
struct round_walk {
    struct hwpick__session *session;
    struct hwpick__plan *plan;
    size_t line_count;
    uint32_t lines[HWPICK_MAX_DIMS + 1]; /* The dimensions that rise. */
    bool ended[HWPICK_MAX_DIMS + 1];
    double last_ns[HWPICK_MAX_DIMS + 1];
    double reference_volume; /* Of the largest call that it was timed on. */
    double keep_ns;
};

/* The multiple below a power of two, the power, or the multiple above. False if there is none. */
static bool round_value(const struct hwpick__axis_extent *extent, unsigned power,
                        unsigned neighbour, uint64_t *out)
{
    if (power == TOP_POWER) {
        *out = extent->most;
        return !neighbour;
    }
    uint64_t round = UINT64_C(1) << power, below = (round - 1) / extent->step * extent->step;
    uint64_t above = round / extent->step * extent->step + extent->step;
    *out = !neighbour ? below : neighbour == 1 ? round : above;
    return *out % extent->step == 0 && *out >= extent->least && *out <= extent->most;
}

static bool round_call(struct round_walk *walk, size_t line, unsigned power, unsigned neighbour,
                       uint64_t *call)
{
    struct hwpick__session *session = walk->session;
    const struct hwpick__space *space = &session->space;
    uint32_t rising = walk->lines[line];
    size_t risen = 0;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__axis_extent *extent = &space->dims[dim];
        /* Never 0, on which most calls do nothing. */
        uint64_t small = hwpick__space_along(space, dim, 0);
        small += small || !extent->most ? 0 : extent->step;
        uint64_t room = (extent->most - small) / extent->step;
        if (rising >> dim & 1 && round_value(extent, power, neighbour, &call[dim]))
            risen++;
        else if (rising >> dim & 1)
            call[dim] = extent->most >> (power % TOP_POWER) ? small : extent->most;
        else if (extent->kind == HWPICK_DIM_SIZE)
            call[dim] = small + extent->step * ((power + neighbour) % (room < 3 ? room + 1 : 3));
        else
            call[dim] = hwpick__space_along(space, dim, hwpick__random_unit(&session->seed));
    }
    return risen > ((rising & (rising - 1)) != 0) &&
           hwpick__space_mend(space, NULL, call, &session->seed);
}

/* What a check would take, or INFINITY if the reference cannot run it. Leaves out of `wanted` the
 * variants that are far too slow to be picked there. */
static double forecast_check(struct round_walk *walk, size_t line, const uint64_t *call,
                             bool *wanted)
{
    struct hwpick__session *session = walk->session;
    double volume = hwpick__space_volume(&session->space, call);
    double total_ns = session->budget->total_ns;
    memset(wanted, true, session->variant_count * sizeof *wanted);
    if (!walk->plan) {
        double ns = session->prepare_ns * exp2(fmax(volume - session->prepare_volume, 0));
        for (unsigned variant = 0; variant < session->variant_count; variant++)
            if (hwpick__may_call(session, variant, call))
                ns += hwpick__expect_at_worst(session, variant, volume);
        return ns;
    }
    struct hwpick__plan *plan = walk->plan;
    memcpy(plan->call, call, sizeof plan->call);
    hwpick__plan_site(session, plan, false);
    double ns = plan->prepare_ns;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        wanted[variant] =
            plan->call_ns[variant] <= fmax(DEAREST_CALL_SHARE * total_ns, 2 * plan->call_ns[0]);
        ns += wanted[variant] && plan->able[variant] ? plan->call_ns[variant] : 0;
        session->contestants[variant].expected_ns = plan->call_ns[variant];
    }
    ns = fmax(ns, walk->last_ns[line]);
    bool is_dear = plan->call_ns[0] > DEAREST_CALL_SHARE * total_ns;
    return ns > DEAREST_CHECK_SHARE * total_ns ||
                   (is_dear && volume > walk->reference_volume + 0.01)
               ? INFINITY
               : ns;
}

/* False if it must wait for more time. */
static bool check_on_line(struct round_walk *walk, size_t line, const uint64_t *call)
{
    struct hwpick__session *session = walk->session;
    bool wanted[HWPICK_MAX_VARIANTS];
    double cost_ns = forecast_check(walk, line, call, wanted);
    walk->ended[line] = isinf(cost_ns);
    if (walk->ended[line])
        return true;
    double left_ns = hwpick__session_left_ns(session);
    if (cost_ns > left_ns - walk->keep_ns || !check_call(session, call, wanted))
        return false;
    double taken_ns = left_ns - hwpick__session_left_ns(session);
    /* It may have stalled. */
    walk->last_ns[line] = fmin(taken_ns, 2 * cost_ns);
    return true;
}

static bool take_round_step(struct round_walk *walk, uint64_t index)
{
    struct hwpick__session *session = walk->session;
    size_t line = index / NEIGHBOURS % walk->line_count;
    uint64_t call[HWPICK_MAX_DIMS] = {0}, near[HWPICK_MAX_DIMS];
    if (walk->ended[line] ||
        !round_call(walk, line, (unsigned)(index / NEIGHBOURS / walk->line_count),
                    (unsigned)(index % NEIGHBOURS), call))
        return true;
    if (!check_on_line(walk, line, call))
        return false;
    for (unsigned i = 0, made = 0; i < session->variant_count && made < MOST_NEAR_CHECKS; i++) {
        memcpy(near, call, sizeof near);
        unsigned variant = (unsigned)((index + i) % session->variant_count);
        made += !hwpick__guard_holds(session->contestants[variant].valid, call);
        if (!walk->ended[line] && move_near(session, variant, 1, near) &&
            !check_on_line(walk, line, near))
            return false;
    }
    return true;
}

static size_t find_lines(const struct hwpick__space *space, uint32_t *lines)
{
    size_t count = 0;
    uint32_t wide = 0;
    for (size_t dim = 0; !space->listed && dim < space->dim_count; dim++) {
        if (space->dims[dim].kind == HWPICK_DIM_SIZE &&
            space->dims[dim].least < space->dims[dim].most)
            lines[count++] = UINT32_C(1) << dim;
        wide |= (uint32_t)(space->dims[dim].kind == HWPICK_DIM_SIZE &&
                           hwpick__is_wide(&space->dims[dim]))
                << dim;
    }
    if (wide & (wide - 1))
        lines[count++] = wide;
    return count;
}

void hwpick__check_round_calls(struct hwpick__session *session, struct hwpick__plan *plan,
                               double allowance_ns)
{
    const struct hwpick__space *space = &session->space;
    struct round_walk walk = {.session = session,
                              .plan = plan,
                              .keep_ns = hwpick__session_left_ns(session) - allowance_ns};
    walk.line_count = find_lines(space, walk.lines);
    uint64_t end = (uint64_t)(TOP_POWER + 1) * NEIGHBOURS * walk.line_count;
    if (session->params.flags & HWPICK_CALIBRATE_NO_CHECK || !hwpick__has_rivals(session))
        end = 0;
    if (plan && session->round_checks < end && !(session->site_count && hwpick__refit(session)))
        return;
    for (size_t i = 0; i < session->site_count; i++)
        if (session->sites[i]->cells[0].count)
            walk.reference_volume = fmax(walk.reference_volume, session->sites[i]->volume);
    for (; session->round_checks < end; session->round_checks++)
        if (!take_round_step(&walk, session->round_checks))
            return;
    session->round_checks = HWPICK__CHECKS_DONE;
}

bool hwpick__leave_out_gaps(const struct hwpick__session *session, struct hwpick__box *box)
{
    const struct hwpick__space *space = &session->space;
    uint32_t lines[HWPICK_MAX_DIMS + 1];
    size_t line_count = find_lines(space, lines), lead = 0;
    bool has_short_gaps = session->short_checks < HWPICK__CHECKS_DONE;
    bool has_round_gaps = session->round_checks < HWPICK__CHECKS_DONE;
    if (!line_count || !(has_short_gaps || has_round_gaps))
        return false;
    while (space->dims[lead].kind != HWPICK_DIM_SIZE)
        lead++;
    const struct hwpick__axis_extent *extent = &space->dims[lead];
    uint64_t room = (extent->most - extent->least) / extent->step;
    uint64_t past_short =
        room < SHORT_SIZES ? extent->most : extent->least + SHORT_SIZES * extent->step;
    if (has_short_gaps && box->low[lead] < past_short)
        box->low[lead] = past_short;
    uint64_t power = session->round_checks / NEIGHBOURS / line_count;
    for (size_t dim = 0; has_round_gaps && power < TOP_POWER && dim < space->dim_count; dim++) {
        uint64_t most = power ? (UINT64_C(1) << power) - 2 : 0;
        most = dim == lead && !has_short_gaps && most < past_short ? past_short - 1 : most;
        if (space->dims[dim].kind == HWPICK_DIM_SIZE && box->high[dim] > most)
            box->high[dim] = most;
    }
    /* A box cannot be empty, so it keeps the one call that is always checked first. */
    bool is_empty = false;
    for (size_t dim = 0; dim < space->dim_count; dim++)
        is_empty |= box->low[dim] > box->high[dim];
    for (size_t dim = 0; is_empty && dim < space->dim_count; dim++)
        box->low[dim] = box->high[dim] = space->dims[dim].least;
    return true;
}
