#include "calibrate/site.h"

#include "calibrate/check.h"
#include "stats/random.h"
#include "stats/robust.h"

#include <math.h>
#include <string.h>

/* A sample this far above the fast ones stalled. Noise only ever adds time. */
#define SAMPLE_STALL_LOG_RATIO 0.7
/* A variant predicted to take three times the leader's time is far behind. */
#define FAR_BEHIND 1.1
#define SLOPE_OCTAVES 0.9
/* Shares of the budget: a sample so cheap that even a laggard gets it, one so dear that it is not
 * repeated unasked, and the most that a slow reference may take just to check the others. */
#define CHEAP_SHARE 0.001
#define DEAR_SHARE 0.01
#define REFERENCE_SHARE 0.12
/* What is assumed of the noise before any is seen, and how many samples that is worth. */
#define PRIOR_NOISE 0.04
#define PRIOR_WEIGHT 4
/* So many samples that agree are believed over a forecast. */
enum { CONFIRMING_SAMPLES = 3 };

static const struct hwpick__site *measured_from(const struct hwpick__site *site, bool leftwards,
                                                unsigned variant)
{
    while (site && !site->cells[variant].count)
        site = leftwards ? site->previous : site->next;
    return site;
}

/* The nearest cell far enough before `site` to give a slope that is not mostly noise, or failing
 * that the furthest. */
static const struct hwpick__site *slope_base(const struct hwpick__site *site, unsigned variant)
{
    const struct hwpick__site *base = NULL;
    for (const struct hwpick__site *at = site; (at = measured_from(at->previous, true, variant));) {
        base = at;
        if (site->octaves - at->octaves >= SLOPE_OCTAVES)
            break;
    }
    return base;
}

/* Outside the two points, the slope is kept to what running times do: from flat to cubic. */
static double along_line(double x0, double y0, double x1, double y1, double x)
{
    double slope = x1 != x0 ? (y1 - y0) / (x1 - x0) : 0;
    if ((x - x0) * (x - x1) > 0)
        slope = fmin(fmax(slope, 0), 3 * log(2));
    return y0 + slope * (x - x0);
}

/* `far` may be NULL. */
static struct hwpick__forecast line_through(const struct hwpick__site *near,
                                            const struct hwpick__site *far, double octaves,
                                            unsigned variant)
{
    far = far ? far : near;
    const struct hwpick__cell *a = &near->cells[variant];
    const struct hwpick__cell *b = &far->cells[variant];
    return (struct hwpick__forecast){
        along_line(near->octaves, a->log_ns, far->octaves, b->log_ns, octaves),
        exp(along_line(near->octaves, log(a->call_ns + 1), far->octaves, log(b->call_ns + 1),
                       octaves)),
        true};
}

struct hwpick__forecast hwpick__forecast(const struct hwpick__site *left,
                                         const struct hwpick__site *right, double octaves,
                                         unsigned variant)
{
    left = measured_from(left, true, variant);
    right = measured_from(right, false, variant);
    if (!left && !right)
        return (struct hwpick__forecast){0};
    if (!left)
        return line_through(right, measured_from(right->next, false, variant), octaves, variant);
    if (right)
        return line_through(left, right, octaves, variant);

    const struct hwpick__site *second = slope_base(left, variant);
    struct hwpick__forecast forecast = line_through(left, second, octaves, variant);
    if (!second || left->cells[variant].kept >= CONFIRMING_SAMPLES)
        return forecast;
    /* A stall in its last cell must not put a variant out of the running for good. */
    const struct hwpick__site *third = slope_base(second, variant);
    double expected = line_through(second, third, left->octaves, variant).log_ns;
    bool jumped = third && left->cells[variant].log_ns > expected + SAMPLE_STALL_LOG_RATIO;
    return jumped ? line_through(second, third, octaves, variant) : forecast;
}

struct hwpick__forecast hwpick__site_estimate(const struct hwpick__site *site, unsigned variant)
{
    const struct hwpick__cell *cell = &site->cells[variant];
    if (cell->count)
        return (struct hwpick__forecast){cell->log_ns, cell->call_ns, true};
    return hwpick__forecast(site->previous, site->next, site->octaves, variant);
}

double hwpick__sample_cost_ns(const struct hwpick__session *session, double call_ns)
{
    if (session->op->declaration.idle_ns)
        return (double)session->op->declaration.idle_ns + call_ns;
    return call_ns < session->warm_ns ? fmax(1.25 * session->sample_ns, 2 * call_ns) : call_ns;
}

static double session_noise(const struct hwpick__session *session)
{
    return (session->noise_sum + PRIOR_NOISE * PRIOR_WEIGHT) /
           (session->noise_count + PRIOR_WEIGHT);
}

double hwpick__cell_error(const struct hwpick__session *session, const struct hwpick__cell *cell)
{
    /* A few samples that happen to agree say little, so the session's noise counts as two more. */
    double noise = session_noise(session);
    double variance =
        (2 * noise * noise + (cell->kept - 1) * cell->spread * cell->spread) / (cell->kept + 1);
    /* Nothing vouches for a lone sample. */
    return 1.25 * sqrt(variance / cell->kept) + (cell->kept == 1 ? 0.15 : 0);
}

/* The median of the samples that did not stall. */
static void cell_summarise(struct hwpick__cell *cell)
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

static void cell_add(struct hwpick__session *session, struct hwpick__cell *cell,
                     struct hwpick__timed timed)
{
    float sample = (float)log(fmax(timed.ns, 1e-3));
    if (cell->count) {
        session->noise_sum += fmin(fabsf(sample - cell->samples[cell->count - 1]), 0.2);
        session->noise_count++;
    }
    cell->call_ns = cell->count ? fmin(cell->call_ns, timed.call_ns) : timed.call_ns;
    cell->samples[cell->count++] = sample;
    session->sample_count++;
    cell_summarise(cell);
}

/* Checks a variant that is new to a site, and takes its first sample. */
static void cell_open(struct hwpick__session *session, struct hwpick__site *site, unsigned variant)
{
    struct hwpick__timed timed;
    if (!hwpick__check_variant(session, variant, &timed))
        return;
    /* A long call needs no warming up, so the check itself will do. */
    bool is_sample = timed.call_ns >= session->warm_ns && !session->op->declaration.idle_ns;
    if (is_sample || hwpick__trial_sample(session, variant, &timed))
        cell_add(session, &site->cells[variant], timed);
}

static void sample_round(struct hwpick__session *session, struct hwpick__site *site,
                         const bool *wanted)
{
    /* A changing order keeps any one variant from always following another. */
    unsigned count = session->variant_count;
    unsigned round = (unsigned)(hwpick__random(&session->order_seed) >> 32);
    for (unsigned i = 0; i < count; i++) {
        unsigned variant = (round / 2 + (round % 2 ? count - i : i)) % count;
        struct hwpick__cell *cell = &site->cells[variant];
        struct hwpick__timed timed = {0, cell->call_ns};
        if (!wanted[variant] || cell->count == HWPICK__MAX_SAMPLES)
            continue;
        if (!cell->count)
            cell_open(session, site, variant);
        else if (hwpick__trial_sample(session, variant, &timed))
            cell_add(session, cell, timed);
    }
}

static bool site_prepare(struct hwpick__session *session, struct hwpick__site *site)
{
    uint64_t before = hwpick__session_now(session);
    bool ready = hwpick__trial_prepare(session, site->dims);
    if (site->prepare_ns == 0)
        site->prepare_ns = (double)(hwpick__session_now(session) - before);
    return ready;
}

void hwpick__site_repeat(struct hwpick__session *session, struct hwpick__site *site,
                         const bool *wanted)
{
    if (site_prepare(session, site))
        sample_round(session, site, wanted);
}

/* Who runs at a new site, as far as can be told before anyone has. */
struct site_plan {
    struct hwpick__forecast forecasts[HWPICK_MAX_VARIANTS];
    bool wanted[HWPICK_MAX_VARIANTS];
    bool contends[HWPICK_MAX_VARIANTS];
    bool twice[HWPICK_MAX_VARIANTS];
    double cost_ns;
};

static void plan_site(const struct hwpick__session *session, const struct hwpick__site *left,
                      const struct hwpick__site *right, double octaves, struct site_plan *plan)
{
    double best = INFINITY;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        struct hwpick__forecast forecast = hwpick__forecast(left, right, octaves, variant);
        if (session->contestants[variant].running && forecast.known)
            best = fmin(best, forecast.log_ns);
        plan->forecasts[variant] = forecast;
    }
    double budget_ns = (double)session->params.budget_ns;
    plan->cost_ns = left ? left->prepare_ns * exp2(octaves - left->octaves) : 0;
    plan->cost_ns = right ? fmin(plan->cost_ns, right->prepare_ns) : plan->cost_ns;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        const struct hwpick__forecast *forecast = &plan->forecasts[variant];
        double cost_ns = hwpick__sample_cost_ns(session, forecast->call_ns);
        bool contends = plan->contends[variant] =
            !forecast->known || forecast->log_ns - best < FAR_BEHIND;
        /* Faults that need a large input show only if the reference runs on one too. */
        bool checks = variant == 0 && !right &&
                      cost_ns < REFERENCE_SHARE * hwpick__session_left_ns(session) /
                                    (double)(1u << (session->op->dims.count / 2));
        plan->wanted[variant] = session->contestants[variant].running &&
                                (contends || checks || cost_ns < CHEAP_SHARE * budget_ns);
        plan->twice[variant] =
            plan->wanted[variant] && contends && cost_ns < DEAR_SHARE * budget_ns;
        plan->cost_ns += cost_ns * (plan->wanted[variant] + plan->twice[variant]);
    }
}

double hwpick__site_cost_ns(const struct hwpick__session *session, const struct hwpick__site *left,
                            double octaves)
{
    struct site_plan plan;
    plan_site(session, left, left->next, octaves, &plan);
    return plan.cost_ns;
}

bool hwpick__site_catch_up(struct hwpick__session *session, struct hwpick__row *row, double octaves,
                           double allowance_ns)
{
    struct site_plan plan = {0};
    plan_site(session, row->last, NULL, octaves, &plan);
    size_t samples = session->sample_count;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        struct hwpick__site *site = plan.contends[variant] ? row->last : NULL;
        while (site && !site->cells[variant].count &&
               hwpick__sample_cost_ns(session, hwpick__site_estimate(site, variant).call_ns) >
                   allowance_ns)
            site = site->previous;
        if (site && !site->cells[variant].count && site_prepare(session, site))
            cell_open(session, site, variant);
    }
    return session->sample_count > samples;
}

static struct hwpick__site *site_insert(struct hwpick__session *session, struct hwpick__row *row,
                                        struct hwpick__site *left, uint64_t size)
{
    struct hwpick__site *site = hwpick__arena_alloc(
        &session->arena, 1, sizeof *site + session->variant_count * sizeof *site->cells);
    if (!site) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return NULL;
    }
    memcpy(site->dims, row->dims, sizeof site->dims);
    site->dims[0] = size;
    site->octaves = hwpick__octaves(size);
    site->previous = left;
    site->next = left ? left->next : NULL;
    *(left ? &left->next : &row->first) = site;
    *(site->next ? &site->next->previous : &row->last) = site;
    session->site_count++;
    return site;
}

/* Brings back the variants that were far behind the predicted leader but not the real one, as when
 * the leader falls out of a cache. */
static void recall_laggards(struct hwpick__session *session, struct hwpick__site *site,
                            const struct site_plan *plan)
{
    double best = INFINITY;
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (session->contestants[variant].running && site->cells[variant].count)
            best = fmin(best, site->cells[variant].log_ns);
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        const struct hwpick__forecast *forecast = &plan->forecasts[variant];
        if (!plan->wanted[variant] && forecast->log_ns - best < FAR_BEHIND &&
            forecast->call_ns < hwpick__session_left_ns(session))
            cell_open(session, site, variant);
    }
}

static bool is_surprise(const struct hwpick__site *site, const struct site_plan *plan,
                        unsigned variant)
{
    const struct hwpick__cell *cell = &site->cells[variant];
    const struct hwpick__forecast *forecast = &plan->forecasts[variant];
    return plan->contends[variant] && forecast->known && cell->count &&
           cell->kept < CONFIRMING_SAMPLES &&
           cell->log_ns > forecast->log_ns + SAMPLE_STALL_LOG_RATIO;
}

bool hwpick__site_is_dubious(const struct hwpick__session *session, const struct hwpick__site *site)
{
    if (site->next || !site->previous)
        return false;
    struct site_plan plan;
    plan_site(session, site->previous, NULL, site->octaves, &plan);
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (site->cells[variant].count == 1 && is_surprise(site, &plan, variant))
            return true;
    return false;
}

/* Repeats the contenders that came out far slower than forecast, while the input is at hand. */
static void repeat_surprises(struct hwpick__session *session, struct hwpick__site *site,
                             const struct site_plan *plan)
{
    for (unsigned round = 1; round < CONFIRMING_SAMPLES; round++) {
        bool wanted[HWPICK_MAX_VARIANTS];
        for (unsigned variant = 0; variant < session->variant_count; variant++)
            wanted[variant] =
                is_surprise(site, plan, variant) &&
                plan->forecasts[variant].call_ns < hwpick__session_left_ns(session) / 4;
        sample_round(session, site, wanted);
    }
}

bool hwpick__site_add(struct hwpick__session *session, struct hwpick__row *row,
                      struct hwpick__site *left, uint64_t size)
{
    if (session->site_count == HWPICK__MAX_SITES)
        return false;
    struct site_plan plan = {0};
    plan_site(session, left, left ? left->next : NULL, hwpick__octaves(size), &plan);
    struct hwpick__site *site = site_insert(session, row, left, size);
    if (!site || !site_prepare(session, site))
        return false;

    /* In order, so that the reference is the baseline whenever it runs. */
    site->complete = true;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        if (!plan.wanted[variant])
            continue;
        cell_open(session, site, variant);
        const struct hwpick__cell *cell = &site->cells[variant];
        site->complete &= cell->count || !session->contestants[variant].running;
        plan.twice[variant] &= cell->count && hwpick__sample_cost_ns(session, cell->call_ns) <
                                                  DEAR_SHARE * (double)session->params.budget_ns;
    }
    sample_round(session, site, plan.twice);
    repeat_surprises(session, site, &plan);
    recall_laggards(session, site, &plan);
    return hwpick__session_proceed(session, HWPICK_NO_VARIANT);
}
