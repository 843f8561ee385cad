#include "calibrate/need.h"

#include "base/clock.h"
#include "calibrate/fault.h"
#include "profile/fetch.h"

/* A machine that is always busy would otherwise pay for a calibration at every start. */
#define RETRY_DISTURBED_AFTER_US UINT64_C(3600000000)
/* A range counts as wider by this part, so that one which follows the data settles. */
enum { WIDER_BY_PART = 8 };
enum { MOST_DIGESTED_CALLS = 256 };

void hwpick__asked_box(const struct hwpick__space *space, struct hwpick__box *out)
{
    out->filled = true;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        out->low[dim] = space->dims[dim].least;
        out->high[dim] = space->dims[dim].most;
    }
}

uint64_t hwpick__workload_digest(const struct hwpick__session *session)
{
    const struct hwpick_workload *workload = &session->workload;
    size_t rank = session->space.dim_count, stride = workload->call_count / MOST_DIGESTED_CALLS + 1;
    uint64_t digest = workload->call_count;
    if (!hwpick__is_blank(workload->where))
        digest = hwpick__mix_string(digest, workload->where);
    for (size_t dim = 0; dim < rank; dim++) {
        if (session->space.dims[dim].step > 1)
            digest = hwpick__mix(hwpick__mix(digest, dim), session->space.dims[dim].step);
        for (size_t i = 0; i < workload->call_count; i += stride)
            digest = hwpick__mix(digest, workload->calls[i * rank + dim]);
    }
    return digest;
}

static bool is_wider(const struct hwpick__axis_extent *extent, uint64_t low, uint64_t high)
{
    if (extent->kind == HWPICK_DIM_REAL) {
        double from = hwpick_real_value(low), to = hwpick_real_value(high);
        double slack = to / WIDER_BY_PART - from / WIDER_BY_PART;
        return hwpick_real_value(extent->least) < from - slack ||
               hwpick_real_value(extent->most) > to + slack;
    }
    if (extent->code_count)
        return extent->least < low || extent->most > high;
    return (extent->least < low - low / WIDER_BY_PART && low > extent->step) ||
           (extent->most > high && extent->most - high > high / WIDER_BY_PART);
}

/* Version 1 did not record the range, so its timed calls stand for that. */
static void find_asked(const hwpick_op *op, const struct hwpick__series *series,
                       struct hwpick__box *out)
{
    size_t rank = op->dims.count;
    if (hwpick__box_read(series->coverage.asked, rank, out))
        return;
    for (size_t variant = 0; variant < op->declaration.variant_count; variant++) {
        const struct hwpick__series *other = hwpick__op_timings(op, variant);
        struct hwpick__box timed;
        if (other && hwpick__box_read(other->summary.timed, rank, &timed))
            hwpick__box_join(out, &timed, rank);
        else if (other && hwpick__store_read_points(&op->router->store, other) == HWPICK_OK)
            hwpick__box_add_points(out, other->points, rank);
    }
}

bool hwpick__asks_for_more(const struct hwpick__session *session,
                           const struct hwpick__series *series)
{
    struct hwpick__box asked;
    find_asked(session->op, series, &asked);
    for (size_t dim = 0; asked.filled && dim < session->space.dim_count; dim++)
        if (is_wider(&session->space.dims[dim], asked.low[dim], asked.high[dim]))
            return true;
    return !asked.filled;
}

bool hwpick__affords_more(const struct hwpick__series *series, uint64_t budget_ns)
{
    return budget_ns / 2 >= series->budget_ns;
}

bool hwpick__lacks_timings(const struct hwpick__session *session, size_t variant,
                           uint64_t budget_ns)
{
    const struct hwpick__match *match = &session->op->variants[variant].match;
    const struct hwpick__series *series = match->timings;
    if (!series || match->borrowed || match->other_build)
        return true;
    if (!series->budget_ns)
        return false;
    const struct hwpick__coverage *coverage = &series->coverage;
    /* Version 1 does not say why a variant went untimed. */
    if (!series->points.count && !coverage->asked && !match->shipped)
        return true;
    bool is_unfinished = series->marks & (HWPICK__MARK_SHORT | HWPICK__MARK_ROUGH);
    /* What a far larger budget left undone is out of reach. */
    bool could_go_on = budget_ns >= series->budget_ns / 2;
    if (match->shipped)
        return hwpick__asks_for_more(session, series) ||
               (series->marks & HWPICK__MARK_SHORT && hwpick__affords_more(series, budget_ns));
    if (hwpick__asks_for_more(session, series) ||
        (is_unfinished && hwpick__affords_more(series, budget_ns)))
        return true;
    return coverage->starts < HWPICK__MOST_STARTS &&
           ((is_unfinished && could_go_on && !session->op->has_had_start_up) ||
            series->marks & HWPICK__MARK_INTERRUPTED ||
            (coverage->workload && coverage->workload != hwpick__workload_digest(session)) ||
            (series->marks & HWPICK__MARK_DISTURBED &&
             hwpick__unix_us() - series->updated_us > RETRY_DISTURBED_AFTER_US));
}

bool hwpick__calibration_needed(const struct hwpick__session *session, uint64_t budget_ns)
{
    size_t eligible = 0;
    bool lacking = false;
    for (size_t variant = 0; variant < session->variant_count; variant++) {
        bool is_due = hwpick__retry_is_due(session->op, variant);
        if (!is_due && !hwpick__op_eligible(session->op, variant))
            continue;
        eligible++;
        lacking = lacking || is_due || hwpick__lacks_timings(session, variant, budget_ns);
    }
    return lacking && eligible > 1;
}
