#include "calibrate/result.h"

#include "base/clock.h"
#include "calibrate/series.h"
#include "calibrate/site.h"
#include "calibrate/sweep.h"

#include <math.h>
#include <string.h>

/* A machine that is always busy would otherwise pay for a calibration at every start. */
#define RETRY_DISTURBED_AFTER_US UINT64_C(3600000000)
#define DISTURBED_SHARE 0.2

static bool lacks_timings(const hwpick_op *op, size_t variant, uint64_t budget_ns)
{
    const struct hwpick__match *match = &op->variants[variant].match;
    const struct hwpick__series *series = match->timings;
    if (match->borrowed)
        return true;
    /* Shipped timings would hide any new ones from the next start. */
    if (!series || match->shipped)
        return !series;
    if (series->marks & HWPICK__MARK_INTERRUPTED)
        return true;
    if (series->marks & HWPICK__MARK_DISTURBED &&
        hwpick__unix_us() - series->updated_us > RETRY_DISTURBED_AFTER_US)
        return true;
    /* The same budget would stop at the same place. */
    return series->marks & HWPICK__MARK_SHORT && budget_ns / 4 >= series->budget_ns;
}

bool hwpick__calibration_needed(const hwpick_op *op, uint64_t budget_ns)
{
    size_t eligible = 0;
    bool lacking = false;
    for (size_t variant = 0; variant < op->declaration.variant_count; variant++) {
        if (!hwpick__op_eligible(op, variant))
            continue;
        eligible++;
        lacking |= lacks_timings(op, variant, budget_ns);
    }
    return lacking && eligible > 1;
}

/* A site that some variants never reached would make them look absent there. */
static bool site_counts(const struct hwpick__session *session, const struct hwpick__site *site)
{
    return !site->previous || (site->complete && !hwpick__site_is_dubious(session, site));
}

static struct hwpick__point point_of(const struct hwpick__site *site, unsigned variant)
{
    const struct hwpick__cell *cell = &site->cells[variant];
    uint64_t time_ps = hwpick__picoseconds(exp(cell->log_ns));
    struct hwpick__point point = {
        {0}, time_ps ? time_ps : 1, (uint32_t)(cell->spread * 1000 + 0.5), cell->kept};
    memcpy(point.dims, site->dims, sizeof point.dims);
    return point;
}

/* Returns how many there are. */
static size_t add_new_points(const struct hwpick__session *session, unsigned variant,
                             struct hwpick__series *series, struct hwpick__point *points)
{
    size_t count = 0;
    double samples = 0;
    double stalls = 0;
    for (const struct hwpick__row *row = session->rows; row; row = row->next) {
        if (hwpick__row_is_short(session, row))
            series->marks |= HWPICK__MARK_SHORT;
        for (const struct hwpick__site *site = row->first; site; site = site->next) {
            const struct hwpick__cell *cell = &site->cells[variant];
            if (cell->count && site_counts(session, site))
                points[count++] = point_of(site, variant);
            /* Only a repeated cell can show a stall. */
            samples += cell->count > 1 ? cell->count : 0;
            stalls += cell->count - cell->kept;
        }
    }
    if (stalls > 2 && stalls > DISTURBED_SHARE * samples)
        series->marks |= HWPICK__MARK_DISTURBED;
    if (!count)
        series->marks |= HWPICK__MARK_SHORT;
    return count;
}

/* An interrupted run keeps the earlier points that lie beyond its own in their row. */
static size_t add_old_points(struct hwpick__packed old, struct hwpick__point *points, size_t fresh)
{
    size_t count = fresh;
    size_t next = 0;
    for (struct hwpick__point point; hwpick__packed_next(&old, &point);) {
        while (next < fresh && hwpick__compare_dims(points[next].dims, point.dims) < 0)
            next++;
        const uint64_t *above = points[next].dims;
        if (next == fresh || above[1] != point.dims[1] || above[2] != point.dims[2])
            points[count++] = point;
    }
    hwpick__points_sort(points, count);
    return count;
}

static double setup_cost_ns(const struct hwpick__contestant *contestant,
                            const struct hwpick__point *smallest)
{
    double steady_ns = smallest ? (double)smallest->time_ps / 1000 : INFINITY;
    double extra_ns = contestant->first_call_ns - steady_ns;
    return contestant->setup_ns + (extra_ns > steady_ns / 2 ? extra_ns : 0);
}

static struct hwpick__series *timings_of(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    bool interrupted = session->status == HWPICK_ERR_CANCELLED;
    const struct hwpick__series *old =
        interrupted && !session->op->lender ? hwpick__op_timings(session->op, variant) : NULL;
    struct hwpick__series *series = hwpick__op_new_series(session->op, variant);
    size_t room = session->site_count + (old ? old->points.count : 0);
    struct hwpick__point *points = series ? hwpick__alloc(room, sizeof *points) : NULL;
    if (!points) {
        hwpick__series_destroy(series);
        return NULL;
    }
    series->budget_ns = session->params.budget_ns;
    size_t count = add_new_points(session, variant, series, points);
    series->setup_ps = hwpick__picoseconds(setup_cost_ns(contestant, count ? points : NULL));
    if (contestant->unstartable)
        series->marks = HWPICK__MARK_DISTURBED;
    if (interrupted)
        series->marks |= HWPICK__MARK_INTERRUPTED;
    /* With no points of its own, the series yields to the old one as it is. */
    if (old && count)
        count = add_old_points(old->points, points, count);
    return hwpick__series_fill(series, points, count);
}

static bool has_better_timings(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__series *old = hwpick__op_timings(session->op, variant);
    uint64_t budget_ns = session->params.budget_ns;
    return old && !lacks_timings(session->op, variant, budget_ns) &&
           (!old->budget_ns || old->budget_ns > budget_ns);
}

static bool push_series(struct hwpick__series **list, struct hwpick__series *series)
{
    if (series) {
        series->next = *list;
        *list = series;
    }
    return series != NULL;
}

static bool push_results(const struct hwpick__session *session, unsigned variant, bool keep_better,
                         struct hwpick__series **list)
{
    const hwpick_op *op = session->op;
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    if (contestant->rejection)
        return push_series(list, hwpick__op_new_verdict(op, variant, contestant->rejection));
    /* Only a calibration that ran its course has met the sizes at which it once failed. */
    bool cleared = session->params.flags & HWPICK_CALIBRATE_RECHECK &&
                   op->variants[variant].match.rejection && session->status == HWPICK_OK &&
                   contestant->first_call_ns > 0;
    if (cleared && !push_series(list, hwpick__op_new_verdict(op, variant, NULL)))
        return false;
    return (keep_better && has_better_timings(session, variant)) ||
           push_series(list, timings_of(session, variant));
}

hwpick_status hwpick__session_commit(const struct hwpick__session *session, hwpick_op *op,
                                     bool keep_better)
{
    struct hwpick__series *list = NULL;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        if (session->contestants[variant].entered &&
            !push_results(session, variant, keep_better, &list)) {
            hwpick__series_destroy(list);
            return HWPICK_ERR_NO_MEMORY;
        }
    }
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (session->contestants[variant].unstartable)
            hwpick__op_set_disabled(op, variant, true);
    return hwpick__op_commit(op, list);
}
