#include "calibrate/result.h"

#include "base/clock.h"
#include "calibrate/search.h"
#include "calibrate/series.h"

#include <math.h>
#include <string.h>

/* A machine that is always busy would otherwise pay for a calibration at every start. */
#define RETRY_DISTURBED_AFTER_US UINT64_C(3600000000)
#define DISTURBED_SHARE 0.2

static bool lacks_timings(const hwpick_op *op, size_t variant, uint64_t budget_ns)
{
    const struct hwpick__match *match = &op->variants[variant].match;
    const struct hwpick__series *series = match->timings;
    if (match->borrowed || match->other_build)
        return true;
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
        bool may_be_mended = op->variants[variant].match.may_be_mended &&
                             op->variants[variant].needs_hold && !hwpick__op_disabled(op, variant);
        if (!may_be_mended && !hwpick__op_eligible(op, variant))
            continue;
        eligible++;
        lacking |= may_be_mended || lacks_timings(op, variant, budget_ns);
    }
    return lacking && eligible > 1;
}

bool hwpick__was_out_of_reach(const hwpick_op *op, size_t variant)
{
    const struct hwpick__series *series = op->variants[variant].match.timings;
    return series && series->valid && !series->points.count && !series->marks &&
           hwpick__op_eligible(op, variant);
}

/* Returns how many there are. */
static size_t add_new_points(const struct hwpick__session *session, unsigned variant,
                             struct hwpick__series *series, struct hwpick__point *points)
{
    size_t count = 0;
    double samples = 0;
    double stalls = 0;
    for (size_t i = 0; i < session->site_count; i++) {
        const struct hwpick__cell *cell = &session->sites[i]->cells[variant];
        count += hwpick__site_point(session->sites[i], variant, &points[count]);
        /* Only a repeated cell can show a stall. */
        samples += cell->count > 1 ? cell->count : 0;
        stalls += cell->count - cell->kept;
    }
    if (stalls > 2 && stalls > DISTURBED_SHARE * samples)
        series->marks |= HWPICK__MARK_DISTURBED;
    if (count ? session->climbed < 1
              : hwpick__space_reaches(&session->space, session->contestants[variant].valid))
        series->marks |= HWPICK__MARK_SHORT;
    return count;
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

/* An interrupted run keeps the earlier points that lie beyond its own. */
static size_t add_old_points(const struct hwpick__session *session, struct hwpick__packed old,
                             struct hwpick__point *points, size_t count)
{
    for (struct hwpick__point point; hwpick__packed_next(&old, &point);)
        if (lies_beyond(session, point.dims))
            points[count++] = point;
    return count;
}

/* The first call was on one of the smallest inputs. */
static double setup_cost_ns(const struct hwpick__contestant *contestant,
                            const struct hwpick__point *first)
{
    double steady_ns = first ? (double)first->time_ps / 1000 : INFINITY;
    double extra_ns = contestant->first_call_ns - steady_ns;
    return contestant->setup_ns + (extra_ns > steady_ns / 2 ? extra_ns : 0);
}

static struct hwpick__series *timings_of(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    bool interrupted = session->status == HWPICK_ERR_CANCELLED;
    const struct hwpick__series *old =
        interrupted && !session->op->lender && !session->op->variants[variant].match.other_build
            ? hwpick__op_timings(session->op, variant)
            : NULL;
    /* Those that their file has lost add nothing. */
    if (old && hwpick__store_read_points(&session->op->router->store, old) == HWPICK_ERR_NO_MEMORY)
        return NULL;
    struct hwpick__series *series = hwpick__op_new_series(session->op, variant);
    size_t room = session->site_count + (old ? old->points.count : 0);
    if (series)
        series->valid =
            hwpick__arena_strdup(&series->arena, session->op->declaration.variants[variant].valid);
    struct hwpick__point *points =
        series && !series->arena.failed ? hwpick__alloc(room, sizeof *points) : NULL;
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
        count = add_old_points(session, old->points, points, count);
    hwpick__points_sort(points, count);
    return hwpick__series_fill(series, points, count);
}

static bool has_better_timings(const struct hwpick__session *session, unsigned variant)
{
    const struct hwpick__series *old = hwpick__op_timings(session->op, variant);
    uint64_t budget_ns = session->params.budget_ns;
    return old && old->points.count && !lacks_timings(session->op, variant, budget_ns) &&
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
    const struct hwpick__match *match = &op->variants[variant].match;
    bool rechecked = (session->params.flags & HWPICK_CALIBRATE_RECHECK || match->may_be_mended) &&
                     match->rejection && session->status == HWPICK_OK;
    bool cleared = contestant->first_call_ns > 0;
    /* One that had no call keeps its rejection, or every start would try it again. */
    if (rechecked && (cleared || match->may_be_mended) &&
        !push_series(list, hwpick__op_new_verdict(op, variant, cleared ? NULL : match->rejection)))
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
