/* Timing the variants at one call. */
#include "calibrate/search.h"

#include "calibrate/check.h"
#include "calibrate/fault.h"
#include "stats/random.h"
#include "stats/robust.h"

#include <math.h>
#include <string.h>

/* A sample this far above the fast ones stalled. Noise only ever adds time. */
#define SAMPLE_STALL_LOG_RATIO 0.7
/* A variant this close to the leader gets a second sample at once, if that is cheap. */
#define CLOSE_BEHIND 0.5
#define CHEAP_SHARE 0.0002
/* One that was left out runs after all if it is expected to be this close to the real leader. */
#define RECALLED_BEHIND 1.1
/* The share of the budget that repeating a laggard may be expected to take. */
#define LAGGARD_REPEAT_SHARE 0.001
/* What is assumed of the noise before any is seen, and how many samples that is worth. */
#define PRIOR_NOISE 0.04
#define PRIOR_WEIGHT 4
/* So many samples that agree are believed over the model. */
enum { CONFIRMING_SAMPLES = 3 };

double hwpick__session_noise(const struct hwpick__session *session)
{
    return (session->noise_sum + PRIOR_NOISE * PRIOR_WEIGHT) /
           (session->noise_count + PRIOR_WEIGHT);
}

double hwpick__cell_error(const struct hwpick__session *session,
                          const struct hwpick__site_cell *cell)
{
    /* A few samples that happen to agree say little, so the session's noise counts as two more. */
    double noise = hwpick__session_noise(session);
    double variance =
        (2 * noise * noise + (cell->kept - 1) * cell->spread * cell->spread) / (cell->kept + 1);
    /* Nothing vouches for a lone sample. */
    return 1.25 * sqrt(variance / cell->kept) + (cell->kept == 1 ? 0.15 : 0);
}

/* The median of the samples that did not stall. */
static void cell_summarise(struct hwpick__site_cell *cell)
{
    double sorted[HWPICK__MAX_SAMPLES];
    for (unsigned i = 0; i < cell->count; i++)
        sorted[i] = cell->samples[i];
    hwpick__sort_doubles(sorted, cell->count);
    double limit = sorted[cell->count / 5] + SAMPLE_STALL_LOG_RATIO;
    cell->kept = 1;
    while (cell->kept < cell->count && sorted[cell->kept] <= limit)
        cell->kept++;
    cell->log_ns = hwpick__quantile(sorted, cell->kept, cell->kept == 2 ? 0.25 : 0.5);
    cell->spread = hwpick__mad_sigma(sorted, cell->kept, cell->log_ns);
}

static void cell_add(struct hwpick__session *session, struct hwpick__site *site, unsigned variant,
                     struct hwpick__timed timed)
{
    struct hwpick__site_cell *cell = &site->cells[variant];
    float sample = (float)log(fmax(timed.ns, 1e-3));
    if (cell->count) {
        session->noise_sum += fmin(fabsf(sample - cell->samples[cell->count - 1]), 0.2);
        session->noise_count++;
    }
    cell->call_ns = cell->count ? fmin(cell->call_ns, timed.call_ns) : timed.call_ns;
    cell->samples[cell->count++] = sample;
    session->sample_count++;
    cell_summarise(cell);
    cell->dubious &= cell->count == 1;
    session->contestants[variant].latest = *cell;
}

bool hwpick__site_point(const struct hwpick__site *site, unsigned variant,
                        struct hwpick__point *out)
{
    const struct hwpick__site_cell *cell = &site->cells[variant];
    if (!cell->count || !site->counts)
        return false;
    memcpy(out->dims, site->call, sizeof out->dims);
    out->time_ps = hwpick__picoseconds(exp(cell->log_ns));
    out->time_ps += !out->time_ps;
    out->spread_permille = (uint32_t)(cell->spread * 1000 + 0.5);
    out->samples = cell->kept;
    return true;
}

/* Checks a variant that is new to a site, and takes its first sample. */
static void cell_open(struct hwpick__session *session, struct hwpick__site *site, unsigned variant)
{
    struct hwpick__timed timed;
    bool has_run = session->contestants[variant].has_run;
    if (!hwpick__check_variant(session, variant, &timed))
        return;
    site->cells[variant].inherited = false;
    /* A long call needs no warming up, so the check itself will do. */
    bool is_sample = has_run && timed.call_ns >= session->warm_ns &&
                     !session->op->declaration.idle_ns &&
                     session->prepares_each_check == session->prepares_each_sample;
    if (is_sample || hwpick__trial_sample(session, variant, &timed))
        cell_add(session, site, variant, timed);
}

static void sample_round(struct hwpick__session *session, struct hwpick__site *site,
                         const bool *wanted)
{
    /* A changing order keeps any one variant from always following another. */
    unsigned count = session->variant_count;
    unsigned round = (unsigned)(hwpick__random(&session->seed) >> 32);
    session->inputs = hwpick__random(&session->seed);
    for (unsigned i = 0; i < count; i++) {
        unsigned variant = (round / 2 + (round % 2 ? count - i : i)) % count;
        struct hwpick__site_cell *cell = &site->cells[variant];
        struct hwpick__timed timed = {0, cell->call_ns};
        if (!wanted[variant] || cell->count == HWPICK__MAX_SAMPLES)
            continue;
        if (cell->count)
            session->contestants[variant].expected_ns = cell->call_ns;
        if (!cell->count || cell->inherited)
            cell_open(session, site, variant);
        else if (hwpick__trial_sample(session, variant, &timed))
            cell_add(session, site, variant, timed);
    }
}

static bool site_prepare(struct hwpick__session *session, struct hwpick__site *site)
{
    double before_ns = hwpick__budget_spent_ns(session->budget);
    bool ready = hwpick__trial_prepare(session, site->call);
    if (site->prepare_ns == 0)
        site->prepare_ns = fmax(hwpick__budget_spent_ns(session->budget) - before_ns, 1e-3);
    return ready;
}

void hwpick__site_repeat(struct hwpick__session *session, struct hwpick__site *site,
                         const bool *wanted)
{
    if (site_prepare(session, site))
        sample_round(session, site, wanted);
}

struct hwpick__site *hwpick__site_create(struct hwpick__session *session, const uint64_t *call)
{
    size_t dim_count = session->space.dim_count;
    struct hwpick__site *site = hwpick__arena_alloc(
        &session->arena, 1, sizeof *site + session->variant_count * sizeof *site->cells);
    float *places = hwpick__arena_alloc(&session->arena, 2 * dim_count, sizeof *places);
    if (!site || !places ||
        !hwpick__reserve(&session->sites, &session->site_capacity, session->site_count + 1,
                         sizeof(void *))) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return NULL;
    }
    memcpy(site->call, call, dim_count * sizeof *call);
    hwpick__site_places(&session->space, call, places);
    site->places = places;
    site->volume = hwpick__space_volume(&session->space, call);
    for (size_t dim = 0; dim < dim_count; dim++)
        session->reached[dim] =
            session->site_count ? fmax(session->reached[dim], places[2 * dim]) : places[2 * dim];
    return session->sites[session->site_count++] = site;
}

unsigned hwpick__site_leader(const struct hwpick__session *session, const struct hwpick__site *site)
{
    unsigned leader = HWPICK_NO_VARIANT;
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (session->contestants[variant].running && site->cells[variant].count &&
            (leader == HWPICK_NO_VARIANT ||
             site->cells[variant].log_ns < site->cells[leader].log_ns))
            leader = variant;
    return leader;
}

static double site_best(const struct hwpick__session *session, const struct hwpick__site *site)
{
    unsigned leader = hwpick__site_leader(session, site);
    return leader == HWPICK_NO_VARIANT ? INFINITY : site->cells[leader].log_ns;
}

static void repeat_close_ones(struct hwpick__session *session, struct hwpick__site *site)
{
    double best = site_best(session, site);
    double cheap_ns = fmax(CHEAP_SHARE * (double)session->params.budget_ns, 2 * session->sample_ns);
    bool wanted[HWPICK_MAX_VARIANTS];
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        const struct hwpick__site_cell *cell = &site->cells[variant];
        wanted[variant] = cell->count && cell->log_ns < best + CLOSE_BEHIND &&
                          hwpick__sample_cost_ns(session, cell->call_ns) <= cheap_ns;
    }
    sample_round(session, site, wanted);
}

/* Whether it came out far slower than expected. */
static bool is_surprise(const struct hwpick__site *site, const struct hwpick__plan *plan,
                        unsigned variant)
{
    const struct hwpick__site_cell *cell = &site->cells[variant];
    const struct hwpick__estimate *estimate = &plan->estimates[variant];
    return estimate->known && cell->count && cell->kept < CONFIRMING_SAMPLES &&
           cell->log_ns >
               estimate->onward + SAMPLE_STALL_LOG_RATIO + 0.15 * fmin(plan->distance, 4);
}

/* If it was in the running, a surprise decides a route. A laggard's would keep it out for good. */
static bool is_worth_repeating(const struct hwpick__session *session,
                               const struct hwpick__site_cell *cell, double expected_ns,
                               bool in_running)
{
    if (in_running)
        return fmax(4 * expected_ns, cell->call_ns / 2) < hwpick__session_left_ns(session);
    double most_ns = LAGGARD_REPEAT_SHARE * (double)session->params.budget_ns;
    return cell->count == 1 && expected_ns < most_ns && cell->call_ns < 25 * most_ns;
}

/* While the input is at hand. */
static void repeat_surprises(struct hwpick__session *session, struct hwpick__site *site,
                             const struct hwpick__plan *plan)
{
    for (unsigned round = 1; round < CONFIRMING_SAMPLES; round++) {
        double best = site_best(session, site);
        bool wanted[HWPICK_MAX_VARIANTS];
        for (unsigned variant = 0; variant < session->variant_count; variant++) {
            struct hwpick__site_cell *cell = &site->cells[variant];
            const struct hwpick__estimate *estimate = &plan->estimates[variant];
            bool surprised = is_surprise(site, plan, variant);
            bool in_running = estimate->timed && estimate->onward < best + RECALLED_BEHIND;
            cell->dubious = surprised && in_running && cell->count == 1;
            wanted[variant] =
                surprised && is_worth_repeating(session, cell, plan->call_ns[variant], in_running);
        }
        sample_round(session, site, wanted);
    }
}

/* Brings back the variants that were far behind the expected leader but not the real one, as when
 * the leader falls out of a cache. */
static void recall_laggards(struct hwpick__session *session, struct hwpick__site *site,
                            const struct hwpick__plan *plan)
{
    double best = site_best(session, site);
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (plan->able[variant] && !plan->wanted[variant] &&
            plan->estimates[variant].onward - best < RECALLED_BEHIND &&
            plan->call_ns[variant] < hwpick__session_left_ns(session))
            cell_open(session, site, variant);
}

bool hwpick__site_add(struct hwpick__session *session, const struct hwpick__plan *plan)
{
    struct hwpick__site *site =
        session->site_count < HWPICK__MAX_SITES ? hwpick__site_create(session, plan->call) : NULL;
    if (!site || !site_prepare(session, site))
        return false;
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (plan->call_ns[variant] > 0)
            session->contestants[variant].expected_ns = plan->call_ns[variant];
    session->inputs = hwpick__random(&session->seed);
    /* In order, so that the reference is the baseline whenever it runs. */
    bool complete = true;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        if (!plan->wanted[variant])
            continue;
        cell_open(session, site, variant);
        complete &= site->cells[variant].count || !hwpick__may_call(session, variant, site->call);
    }
    repeat_close_ones(session, site);
    repeat_surprises(session, site, plan);
    recall_laggards(session, site, plan);
    /* Variants that the budget cut off would look absent here. And one slow sample that there was
     * no time to repeat might decide every larger size. */
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        complete &= !site->cells[variant].dubious;
    site->counts = complete || session->site_count == 1;
    return hwpick__session_proceed(session, HWPICK_NO_VARIANT);
}
