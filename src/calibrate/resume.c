#include "calibrate/resume.h"

#include "calibrate/check.h"
#include "calibrate/fault.h"
#include "calibrate/need.h"
#include "profile/fetch.h"

#include <math.h>
#include <string.h>

#define PROBED_SITE_SHARE 0.01
/* A time that has moved so far, as a logarithm, shows that the workload is no longer the same. */
#define STALE_DRIFT 0.2

/* NULL: it has none that this build may call its own. */
static const struct hwpick__series *inheritance(const struct hwpick__session *session,
                                                unsigned variant)
{
    const struct hwpick__match *match = &session->op->variants[variant].match;
    return session->contestants[variant].entered && match->timings && match->timings->budget_ns &&
                   !match->borrowed && !match->other_build && !match->rejection
               ? match->timings
               : NULL;
}

/* A calibration that is asked for measures afresh, unless it repeats one that was cut short. */
static bool is_fit_to_resume(const struct hwpick__session *session,
                             const struct hwpick__series *series)
{
    bool is_unchecked = session->params.flags & HWPICK_CALIBRATE_NO_CHECK;
    if (!series->points.count || is_unchecked != !!(series->marks & HWPICK__MARK_UNCHECKED))
        return false;
    /* It holds older points too, which it was to replace. */
    if (series->marks & HWPICK__MARK_INTERRUPTED && !series->coverage.asked)
        return false;
    bool is_cut_short = series->marks & (HWPICK__MARK_SHORT | HWPICK__MARK_INTERRUPTED);
    if (session->at_start)
        return is_cut_short || !(series->marks & HWPICK__MARK_DISTURBED);
    return is_cut_short && series->entry->build && !session->op->variants[0].match.shipped &&
           series->coverage.starts < HWPICK__MOST_STARTS &&
           !(session->params.flags & HWPICK_CALIBRATE_RECHECK) &&
           !hwpick__affords_more(series, session->params.budget_ns);
}

static void inherit_cell(struct hwpick__site_cell *cell, const struct hwpick__point *point)
{
    double ns = (double)point->time_ps / 1000;
    *cell = (struct hwpick__site_cell){.log_ns = log(fmax(ns, 1e-3)),
                                       .spread = point->spread_permille / 1000.0,
                                       .call_ns = ns,
                                       .inherited = true};
    cell->count = cell->kept = (unsigned)fmin(fmax(point->samples, 1), HWPICK__MAX_SAMPLES - 1);
    /* Samples that have that median, and about that spread. */
    for (unsigned i = 0; i < cell->count; i++)
        cell->samples[i] = (float)(cell->log_ns + 0.7 * cell->spread * ((int)((i + 1) % 3) - 1));
}

/* Each variant's points are sorted, so they merge like lists. */
static void inherit_sites(struct hwpick__session *session, struct hwpick__packed *rests)
{
    for (;;) {
        struct hwpick__point least = {0}, point;
        bool found = false;
        for (unsigned variant = 0; variant < session->variant_count; variant++) {
            struct hwpick__packed rest = rests[variant];
            if (!hwpick__packed_next(&rest, &point))
                continue;
            least = !found || hwpick__compare_dims(point.dims, least.dims) < 0 ? point : least;
            found = true;
        }
        if (!found || session->status != HWPICK_OK)
            return;
        struct hwpick__site *site = hwpick__space_allows(&session->space, least.dims)
                                        ? hwpick__site_create(session, least.dims)
                                        : NULL;
        for (unsigned variant = 0; variant < session->variant_count; variant++) {
            struct hwpick__packed rest = rests[variant];
            if (!hwpick__packed_next(&rest, &point) || hwpick__compare_dims(point.dims, least.dims))
                continue;
            rests[variant] = rest;
            if (!site)
                continue;
            inherit_cell(&site->cells[variant], &point);
            session->contestants[variant].latest = site->cells[variant];
            site->counts = true;
        }
    }
}

static void inherit_progress(struct hwpick__session *session, const struct hwpick__series *series)
{
    const struct hwpick__coverage *coverage = &series->coverage;
    bool is_new_work = hwpick__asks_for_more(session, series) ||
                       hwpick__affords_more(series, session->params.budget_ns);
    session->starts =
        is_new_work || !(session->at_start || session->resumes) ? 0 : coverage->starts;
    if (!session->resumes || is_new_work || coverage->workload != hwpick__workload_digest(session))
        return;
    session->short_checks = coverage->short_checks;
    session->round_checks = coverage->round_checks;
    session->inherited_checks = session->short_checks + session->round_checks;
}

hwpick_status hwpick__resume_load(struct hwpick__session *session)
{
    session->is_settled = session->at_start;
    for (unsigned variant = 0; session->is_settled && variant < session->variant_count; variant++)
        session->is_settled = !hwpick__op_eligible(session->op, variant) ||
                              !hwpick__lacks_timings(session, variant, session->params.budget_ns);
    const struct hwpick__series *reference = inheritance(session, 0);
    if (!reference)
        return HWPICK_OK;
    session->resumes = !session->is_settled && is_fit_to_resume(session, reference);
    struct hwpick__packed *rests =
        hwpick__arena_alloc(&session->arena, session->variant_count, sizeof *rests);
    for (unsigned variant = 0; rests && session->resumes && variant < session->variant_count;
         variant++) {
        const struct hwpick__series *series = inheritance(session, variant);
        if (!series || !series->points.count)
            continue;
        hwpick_status status = hwpick__store_read_points(&session->op->router->store, series);
        if (status == HWPICK_ERR_NO_MEMORY)
            return status;
        session->resumes = status == HWPICK_OK;
        rests[variant] = series->points;
    }
    if (!rests)
        return HWPICK_ERR_NO_MEMORY;
    inherit_progress(session, reference);
    if (session->resumes)
        inherit_sites(session, rests);
    session->inherited_sites = session->site_count;
    return session->status;
}

static void forget_inheritance(struct hwpick__session *session)
{
    session->resumes = false;
    session->site_count = session->inherited_sites = 0;
    session->short_checks = session->round_checks = session->inherited_checks = 0;
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        session->contestants[variant].latest.count = 0;
}

static bool was_absent(const struct hwpick__session *session, unsigned variant)
{
    for (size_t i = 0; !session->contestants[variant].latest.count && i < session->site_count; i++)
        if (hwpick__may_call(session, variant, session->sites[i]->call))
            return true;
    return false;
}

void hwpick__resume_admit(struct hwpick__session *session)
{
    /* One that keeps failing and recovering earns no more starts. */
    bool is_flaky = false;
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        is_flaky |= session->contestants[variant].old.tries >= HWPICK__MOST_STARTS &&
                    session->contestants[variant].failures;
    if (session->has_recovered && !is_flaky && session->starts > HWPICK__MOST_STARTS / 2)
        session->starts = HWPICK__MOST_STARTS / 2;
    bool lacks_one = session->has_recovered;
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        lacks_one = lacks_one || was_absent(session, variant);
    if (lacks_one)
        forget_inheritance(session);
    for (size_t i = 0; session->at_start && i < session->site_count; i++)
        hwpick__fault_pass_site(session, session->sites[i]);
}

/* The largest that is cheap, or else the smallest. */
static struct hwpick__site *site_to_probe(const struct hwpick__session *session)
{
    struct hwpick__site *best = NULL;
    double best_score = -INFINITY;
    for (size_t i = 0; i < session->site_count; i++) {
        struct hwpick__site *site = session->sites[i];
        double ns = 0;
        for (unsigned variant = 0; variant < session->variant_count; variant++)
            ns += site->cells[variant].call_ns;
        double score =
            ns < PROBED_SITE_SHARE * session->budget->total_ns ? site->volume : -1 - site->volume;
        if (score > best_score && hwpick__may_call(session, 0, site->call)) {
            best_score = score;
            best = site;
        }
    }
    return best;
}

/* What it takes to prepare a call, and to reset it, is taken to grow with its size. */
static void spread_costs(struct hwpick__session *session, const struct hwpick__site *probed,
                         unsigned variant, double rest_ns)
{
    for (size_t i = 0; i < session->site_count; i++) {
        struct hwpick__site *site = session->sites[i];
        double growth = exp2(site->volume - probed->volume);
        site->prepare_ns = site == probed ? site->prepare_ns : probed->prepare_ns * growth;
        if (site->cells[variant].count)
            site->cells[variant].call_ns += rest_ns * (session->workload.reset ? growth : 1);
    }
}

void hwpick__resume_probe(struct hwpick__session *session)
{
    struct hwpick__site *site = session->resumes ? site_to_probe(session) : NULL;
    bool is_stale = false;
    if (site && hwpick__trial_prepare(session, site->call)) {
        site->prepare_ns = fmax(session->prepare_ns - session->clock_ns, 1e-3);
        for (unsigned variant = 0; variant < session->variant_count; variant++) {
            const struct hwpick__site_cell *cell = &site->cells[variant];
            struct hwpick__timed timed;
            session->contestants[variant].expected_ns = cell->call_ns;
            if (!cell->count || !hwpick__check_variant(session, variant, &timed) ||
                !hwpick__trial_sample(session, variant, &timed))
                continue;
            is_stale |= fabs(log(fmax(timed.ns, 1e-3)) - cell->log_ns) > STALE_DRIFT;
            spread_costs(session, site, variant, fmax(timed.call_ns - timed.ns, 0));
        }
    }
    /* A start-up runs the same code on the same data, so there a drift is only the machine's. */
    if (is_stale && !session->at_start)
        forget_inheritance(session);
    for (unsigned variant = 0; session->resumes && variant < session->variant_count; variant++)
        session->contestants[variant].was_checked_before =
            session->contestants[variant].latest.count;
}
