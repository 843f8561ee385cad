#include "calibrate/result.h"

#include "calibrate/check.h"
#include "calibrate/fault.h"
#include "calibrate/need.h"
#include "calibrate/series.h"
#include "profile/fetch.h"
#include "route/evidence.h"

#include <math.h>
#include <string.h>

#define DISTURBED_SHARE 0.2
/* In more, most sizes are modes and strides, and their product means nothing. */
enum { MOST_DIMS_OF_A_BULK = 6 };
/* A mean slowdown that is worth another start's budget. */
#define WORTHWHILE_GAIN 0.005
/* A variant that has lost so much ground on the leader will not make it up. */
#define OUTRUN_RATIO 3

static bool was_compared(const struct hwpick__contestant *contestant)
{
    return contestant->checked.filled || contestant->was_checked_before;
}

/* Returns how many there are. */
static size_t add_new_points(const struct hwpick__session *session, unsigned variant,
                             struct hwpick__series *series, struct hwpick__point *points)
{
    size_t count = 0;
    double samples = 0;
    double stalls = 0;
    for (size_t i = 0; i < session->site_count; i++) {
        const struct hwpick__site_cell *cell = &session->sites[i]->cells[variant];
        count += hwpick__site_point(session->sites[i], variant, &points[count]);
        /* Only a repeated cell can show a stall. */
        samples += cell->count > 1 && !cell->inherited ? cell->count : 0;
        stalls += cell->count - cell->kept;
    }
    if (stalls > 2 && stalls > DISTURBED_SHARE * samples)
        series->marks |= HWPICK__MARK_DISTURBED;
    /* Timings would route calls to a variant whose answers nobody has seen. */
    bool is_vouched_for = was_compared(&session->contestants[variant]) ||
                          session->params.flags & HWPICK_CALIBRATE_NO_CHECK;
    return is_vouched_for ? count : 0;
}

static unsigned unfinished_marks(const struct hwpick__session *session, unsigned variant,
                                 size_t count)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    unsigned marks = session->status == HWPICK_ERR_CANCELLED ? HWPICK__MARK_INTERRUPTED : 0;
    /* Its verdict says when to try it again. */
    if (!count && (!contestant->running || contestant->is_barred || contestant->too_slow_from > 0 ||
                   !hwpick__space_reaches(&session->space, contestant->valid)))
        return marks;
    if (!count || session->climbed < 1 || session->short_checks < HWPICK__CHECKS_DONE ||
        session->round_checks < HWPICK__CHECKS_DONE)
        marks |= HWPICK__MARK_SHORT;
    if (session->open_gain > WORTHWHILE_GAIN && hwpick__has_rivals(session))
        marks |= HWPICK__MARK_ROUGH;
    return marks;
}

static double gap_at(const struct hwpick__session *session, const struct hwpick__site *site,
                     unsigned variant)
{
    unsigned leader = hwpick__site_leader(session, site);
    return leader == HWPICK_NO_VARIANT ? 0
                                       : site->cells[variant].log_ns - site->cells[leader].log_ns;
}

static bool was_outrun(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__site *largest = NULL;
    double least_gap = INFINITY, top = 0, slowest_leader = -INFINITY;
    for (size_t i = 0; i < session->site_count; i++) {
        const struct hwpick__site *site = session->sites[i];
        unsigned leader = site->counts ? hwpick__site_leader(session, site) : HWPICK_NO_VARIANT;
        if (leader != HWPICK_NO_VARIANT) {
            top = fmax(top, site->volume);
            slowest_leader = fmax(slowest_leader, site->cells[leader].log_ns);
        }
        if (!site->cells[variant].count || !site->counts)
            continue;
        least_gap = fmin(least_gap, gap_at(session, site, variant));
        if (!largest || site->volume > largest->volume)
            largest = site;
    }
    return largest && largest->volume < top &&
           (gap_at(session, largest, variant) > fmax(least_gap, 0) + log(OUTRUN_RATIO) ||
            (session->contestants[variant].valid &&
             largest->cells[variant].log_ns > slowest_leader + 4 * log(OUTRUN_RATIO)));
}

static bool lies_beyond(const struct hwpick__session *session, const uint64_t *call)
{
    for (size_t dim = 0; dim < session->space.dim_count; dim++) {
        size_t i = 0;
        while (i < session->site_count &&
               (!session->sites[i]->counts || session->sites[i]->call[dim] < call[dim]))
            i++;
        if (i == session->site_count)
            return true;
    }
    return false;
}

/* A run that resumed keeps the earlier points that its workload does not allow, and one that was
 * interrupted keeps those that lie beyond its own. */
static size_t add_old_points(const struct hwpick__session *session, struct hwpick__packed old,
                             struct hwpick__point *points, size_t count)
{
    bool takes_all = !count;
    for (struct hwpick__point point; hwpick__packed_next(&old, &point);)
        if (takes_all || (session->resumes ? !hwpick__space_allows(&session->space, point.dims)
                                           : lies_beyond(session, point.dims)))
            points[count++] = point;
    return count;
}

/* With no progress, the same budget would make none again. */
static uint64_t starts_so_far(const struct hwpick__session *session)
{
    bool has_progressed = session->site_count > session->inherited_sites ||
                          session->short_checks + session->round_checks > session->inherited_checks;
    bool has_stalled = session->status == HWPICK_OK && session->resumes && !has_progressed &&
                       session->spent_ns < session->params.budget_ns / 4;
    return has_stalled ? HWPICK__MOST_STARTS : session->starts + 1;
}

static void describe_coverage(const struct hwpick__session *session, unsigned variant,
                              const struct hwpick__series *old, struct hwpick__series *series)
{
    size_t rank = session->space.dim_count;
    struct hwpick__box asked, checked = session->contestants[variant].checked, before;
    uint64_t bulk = session->contestants[variant].checked_bulk;
    hwpick__asked_box(&session->space, &asked);
    if (old && session->resumes && hwpick__box_read(old->coverage.asked, rank, &before))
        hwpick__box_join(&asked, &before, rank);
    if (old) {
        if (!hwpick__box_read(old->coverage.seen, rank, &before))
            hwpick__series_checked(old, rank, &before);
        hwpick__box_join(&checked, &before, rank);
        bulk = before.filled && (!old->coverage.bulk || old->coverage.bulk > bulk)
                   ? old->coverage.bulk
                   : bulk;
    }
    if (session->params.flags & HWPICK_CALIBRATE_NO_CHECK) {
        series->marks |= HWPICK__MARK_UNCHECKED;
        checked.filled = false;
    }
    struct hwpick__box gapless = checked;
    bool has_gaps = checked.filled && hwpick__leave_out_gaps(session, &gapless);
    /* What was gapless stays so. */
    if (has_gaps && old && session->resumes &&
        hwpick__box_read(old->coverage.checked, rank, &before) &&
        hwpick__call_bulk(&session->op->dims, before.high) >
            hwpick__call_bulk(&session->op->dims, gapless.high))
        gapless = before;
    series->coverage = (struct hwpick__coverage){
        .seen = has_gaps ? hwpick__boxes_add(&series->arena, NULL, &checked, rank) : NULL,
        .bulk = session->space.wide_count > 1 && rank <= MOST_DIMS_OF_A_BULK && checked.filled
                    ? bulk
                    : 0,
        .asked = hwpick__boxes_add(&series->arena, NULL, &asked, rank),
        .checked = hwpick__boxes_add(&series->arena, NULL, &gapless, rank),
        .workload = hwpick__workload_digest(session),
        .short_checks = session->short_checks,
        .round_checks = session->round_checks,
        .starts = starts_so_far(session),
    };
}

/* The first call was on one of the smallest inputs. */
static double setup_cost_ns(const struct hwpick__contestant *contestant,
                            const struct hwpick__point *first)
{
    double steady_ns = first ? (double)first->time_ps / 1000 : INFINITY;
    double extra_ns = contestant->first_call_ns - steady_ns;
    return contestant->setup_ns + (extra_ns > steady_ns / 2 ? extra_ns : 0);
}

/* Its series would yield to the old one, and then the start would not be counted. */
static bool is_empty_start(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__series *old = hwpick__op_timings(session->op, variant);
    struct hwpick__point point;
    size_t i = 0;
    while (i < session->site_count && !hwpick__site_point(session->sites[i], variant, &point))
        i++;
    return session->at_start && old && old->budget_ns &&
           (i == session->site_count || !was_compared(&session->contestants[variant]));
}

static struct hwpick__series *timings_of(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    const struct hwpick__series *old =
        (session->resumes || session->status == HWPICK_ERR_CANCELLED ||
         is_empty_start(session, variant)) &&
                !session->op->lender && !session->op->variants[variant].match.other_build
            ? hwpick__op_timings(session->op, variant)
            : NULL;
    /* Those that their file has lost add nothing. */
    if (old && hwpick__store_read_points(&session->op->router->store, old) == HWPICK_ERR_NO_MEMORY)
        return NULL;
    struct hwpick__series *series = hwpick__op_new_series(session->op, variant);
    size_t room = session->site_count + (old ? old->points.count : 0);
    if (series) {
        series->valid =
            hwpick__arena_strdup(&series->arena, session->op->declaration.variants[variant].valid);
        describe_coverage(session, variant, old, series);
    }
    struct hwpick__point *points =
        series && !series->arena.failed ? hwpick__alloc(room, sizeof *points) : NULL;
    if (!points) {
        hwpick__series_destroy(series);
        return NULL;
    }
    series->budget_ns = session->params.budget_ns;
    size_t count = add_new_points(session, variant, series, points);
    series->setup_ps = hwpick__picoseconds(setup_cost_ns(contestant, count ? points : NULL));
    series->marks |= unfinished_marks(session, variant, count);
    if (count && was_outrun(session, variant))
        series->marks |= HWPICK__MARK_OUTRUN;
    if (old && session->resumes) {
        series->budget_ns = old->budget_ns > series->budget_ns ? old->budget_ns : series->budget_ns;
        series->setup_ps = old->setup_ps;
    }
    /* With no points of its own, the series yields to the old one as it is. */
    size_t own_count = count;
    if (old && (count || session->at_start))
        count = add_old_points(session, old->points, points, count);
    if (count > own_count && session->status == HWPICK_ERR_CANCELLED && !session->resumes)
        series->coverage.asked = NULL;
    hwpick__points_sort(points, count);
    return hwpick__series_fill(series, points, count);
}

/* Sound timings from a larger budget or an import outlast a start-up that did not build on them. */
static bool has_better_timings(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__series *old = hwpick__op_timings(session->op, variant);
    uint64_t budget_ns = session->params.budget_ns;
    return session->at_start && old &&
           (!old->budget_ns || (old->budget_ns > budget_ns && !session->resumes)) &&
           !hwpick__lacks_timings(session, variant, budget_ns);
}

static bool push_series(struct hwpick__series **list, struct hwpick__series *series)
{
    if (series) {
        series->next = *list;
        *list = series;
    }
    return series != NULL;
}

static bool push_results(const struct hwpick__session *session, unsigned variant,
                         struct hwpick__series **list)
{
    struct hwpick__series *verdict = NULL;
    if (!hwpick__verdict_write(session, variant, &verdict))
        return false;
    push_series(list, verdict);
    /* A workload that fails at once costs a start nothing, and should be heard of at each. */
    bool has_timed = !session->is_settled && (session->status != HWPICK_ERR_WORKLOAD ||
                                              session->site_count > session->inherited_sites);
    return !has_timed || (verdict && verdict->rejection) || has_better_timings(session, variant) ||
           push_series(list, timings_of(session, variant));
}

hwpick_status hwpick__session_commit(const struct hwpick__session *session, hwpick_op *op)
{
    struct hwpick__series *list = NULL;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        if (session->contestants[variant].entered && !push_results(session, variant, &list)) {
            hwpick__series_destroy(list);
            return HWPICK_ERR_NO_MEMORY;
        }
    }
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (session->contestants[variant].unstartable)
            hwpick__op_set_disabled(op, variant, true);
    return hwpick__op_commit(op, list);
}
