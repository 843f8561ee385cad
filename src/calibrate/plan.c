/* What the model expects of a call that has not been timed. */
#include "calibrate/search.h"

#include "calibrate/fault.h"

#include <math.h>
#include <string.h>

/* A variant that is expected to take three times the leader's time is far behind. */
#define FAR_BEHIND 1.1
/* Shares of the budget: what a variant that is far behind may take at the frontier, where it might
 * come back, and what a slow reference may take there just to check the others. */
#define LAGGARD_SHARE 0.004
#define REFERENCE_SHARE 0.12
/* Differences this small are ties, and not worth resolving. */
#define NEGLIGIBLE_GAP 0.015
/* As squared octaves: another value of a code, and an odd size beside a round one, before and
 * after the model finds that those differ. */
#define CODE_DISTANCE 4.0f
#define ROUNDNESS_DISTANCE 0.25f
#define HEEDED_ROUNDNESS_DISTANCE 5.0f
/* A variant is timed wherever it takes no longer than this, which choosing the call does anyway, */
#define SPARE_NS 1e5
#define SPARE_SHARE 0.002
/* and up to this share of the budget if it is within a few doubts of the leader. */
#define DOUBTED_SHARE 0.005
#define RULED_SHARE 0.01

static bool session_valid(void *user, size_t variant, const uint64_t *call)
{
    const struct hwpick__session *session = user;
    return hwpick__guard_holds(session->contestants[variant].valid, call);
}

static bool add_site_points(const struct hwpick__session *session, struct hwpick__model *model)
{
    struct hwpick__point point;
    for (size_t i = 0; i < session->site_count; i++)
        for (unsigned variant = 0; variant < session->variant_count; variant++)
            if (session->contestants[variant].running &&
                hwpick__site_point(session->sites[i], variant, &point) &&
                !hwpick__model_add(model, variant, &point))
                return false;
    return true;
}

bool hwpick__refit(struct hwpick__session *session)
{
    if (!hwpick__session_proceed(session, HWPICK_NO_VARIANT))
        return false;
    if (session->model && session->fitted_samples == session->sample_count)
        return true;
    hwpick__turn_rest(session->turn);
    double start_ns = hwpick__budget_spent_ns(session->budget);
    hwpick__model_destroy(session->model);
    session->model = hwpick__model_create(
        &(struct hwpick__model_params){&session->op->dims, session->variant_count,
                                       session->has_guards ? session_valid : NULL, session, NULL});
    if (session->model)
        hwpick__model_set_budget(session->model, session->budget->total_ns, true);
    hwpick__summits_find(session);
    bool afresh = session->stage == HWPICK_STAGE_REFINING &&
                  session->site_count >= 2 * session->settled_sites;
    session->settled_sites = afresh ? session->site_count : session->settled_sites;
    if (!session->model || !add_site_points(session, session->model))
        session->status = HWPICK_ERR_NO_MEMORY;
    else
        session->status = afresh ? hwpick__model_fit(session->model)
                                 : hwpick__model_fit_quickly(session->model, session->by_alignment);
    if (afresh && session->status == HWPICK_OK)
        session->by_alignment = hwpick__model_heeds_alignment(session->model);
    session->fitted_samples = session->sample_count;
    session->fitted_sites = session->site_count;
    session->budget->thinking_ns =
        fmax(hwpick__budget_spent_ns(session->budget) - start_ns - session->clock_ns, 0);
    return session->status == HWPICK_OK;
}

/* A dimension's place, then its roundness from 0 to 1 or its code. */
void hwpick__site_places(const struct hwpick__space *space, const uint64_t *call, float *places)
{
    enum { ROUND_BITS = 6 };
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__axis_extent *extent = &space->dims[dim];
        unsigned bits = 0;
        while (extent->kind == HWPICK_DIM_SIZE && bits < ROUND_BITS && !(call[dim] >> bits & 1))
            bits++;
        places[2 * dim] = (float)hwpick__space_place(space, dim, call[dim]);
        uint64_t code = extent->code_count ? (call[dim] - extent->least) / extent->step : 0;
        places[2 * dim + 1] = extent->code_count ? (float)code : (float)bits / ROUND_BITS;
    }
}

double hwpick__site_distance(const struct hwpick__session *session, const float *a, const float *b)
{
    const struct hwpick__space *space = &session->space;
    float roundness = session->by_alignment ? HEEDED_ROUNDNESS_DISTANCE /
                                                  (float)(space->wide_count + !space->wide_count)
                                            : ROUNDNESS_DISTANCE;
    float sum = 0;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        float along = a[2 * dim] - b[2 * dim], across = fabsf(a[2 * dim + 1] - b[2 * dim + 1]);
        sum += along * along;
        if (space->dims[dim].code_count)
            sum += across > 0 ? CODE_DISTANCE : 0;
        else
            sum += roundness * across * across;
    }
    return sum;
}

double hwpick__sample_cost_ns(const struct hwpick__session *session, double call_ns)
{
    if (session->op->declaration.idle_ns)
        return (double)session->op->declaration.idle_ns + call_ns;
    return call_ns < session->warm_ns ? fmax(1.25 * session->sample_ns, 2 * call_ns) : call_ns;
}

/* Laplace's tails suit timings better than Gauss's. */
double hwpick__expected_loss(double gap, double doubt)
{
    return doubt > 0 ? doubt / 2 * exp(-(gap + NEGLIGIBLE_GAP) / doubt) : 0;
}

static void find_nearest_site(const struct hwpick__session *session, struct hwpick__plan *plan)
{
    const struct hwpick__space *space = &session->space;
    float places[2 * HWPICK_MAX_DIMS];
    hwpick__site_places(space, plan->call, places);
    plan->nearest = NULL;
    plan->distance = INFINITY;
    for (size_t i = 0; i < session->site_count; i++) {
        struct hwpick__site *site = session->sites[i];
        double distance = hwpick__site_distance(session, places, site->places);
        if (distance <= 0 &&
            memcmp(site->call, plan->call, space->dim_count * sizeof *site->call) != 0)
            distance = 1e-12;
        if (distance < plan->distance) {
            plan->distance = distance;
            plan->nearest = site;
        }
    }
    plan->distance = sqrt(plan->distance);
}

/* The model knows what a call costs. What it takes from the budget also has its reset and, where
 * the workload reports its own times, whatever those leave out. */
static double forecast_call_ns(const struct hwpick__session *session,
                               const struct hwpick__plan *plan, unsigned variant, double growth)
{
    const struct hwpick__site_cell *near = &plan->nearest->cells[variant];
    near = near->count ? near : &session->contestants[variant].latest;
    double timed_ns = fmin(exp(near->log_ns), near->call_ns);
    double rest_ns = fmax(near->call_ns - timed_ns, 0) * (session->workload.reset ? growth : 1);
    double log_ns =
        fmax(plan->estimates[variant].onward, hwpick__past_summit(session, plan, variant, false));
    return timed_ns * exp(fmin(log_ns - near->log_ns, 600)) + rest_ns;
}

static void find_leader(const struct hwpick__session *session, struct hwpick__plan *plan)
{
    plan->leader = HWPICK_NO_VARIANT;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        const struct hwpick__estimate *estimate = &plan->estimates[variant];
        plan->able[variant] = hwpick__may_call(session, variant, plan->call);
        if (plan->able[variant] && estimate->known &&
            (plan->leader == HWPICK_NO_VARIANT ||
             estimate->onward < plan->estimates[plan->leader].onward))
            plan->leader = variant;
    }
}

static double rival_loss(const struct hwpick__plan *plan, unsigned variant)
{
    const struct hwpick__estimate *rival = &plan->estimates[variant];
    const struct hwpick__estimate *leader = &plan->estimates[plan->leader];
    double reach = fmin(plan->distance, 4);
    double gap = fmax(rival->onward - leader->onward, 0);
    /* Curves that run together on both sides seldom part in between. */
    double bend = fmin(0.06 + 0.3 * gap, 0.2) * reach;
    double doubt = fmax(hypot(rival->doubt, leader->doubt), bend);
    /* Any wide stretch may hide a winner that nothing around it hints at. */
    return hwpick__expected_loss(gap, doubt) + 0.006 * reach * reach * (gap < FAR_BEHIND);
}

static unsigned ruled_variant(const struct hwpick__session *session,
                              const struct hwpick__plan *plan)
{
    if (session->hint != HWPICK_NO_VARIANT && plan->able[session->hint])
        return session->hint;
    unsigned variant = session->variant_count - 1;
    while (variant && !(plan->able[variant] &&
                        hwpick__guard_holds(session->contestants[variant].when, plan->call)))
        variant--;
    return variant;
}

/* What may be spent on a variant that is far behind. */
static double allowance_ns(const struct hwpick__session *session, const struct hwpick__plan *plan,
                           unsigned variant, bool frontier)
{
    double budget_ns = (double)session->params.budget_ns;
    const struct hwpick__estimate *estimate = &plan->estimates[variant];
    double leader_ns = hwpick__sample_cost_ns(session, plan->call_ns[plan->leader]);
    double most_ns =
        fmax(fmax(2 * session->sample_ns, leader_ns / 4), fmin(SPARE_NS, SPARE_SHARE * budget_ns));
    if (estimate->onward - plan->estimates[plan->leader].onward < 0.5 + 4 * estimate->doubt)
        most_ns = fmax(most_ns, DOUBTED_SHARE * budget_ns);
    if (frontier)
        most_ns = fmax(most_ns, LAGGARD_SHARE * budget_ns);
    /* In a program that makes few calls, it may win for want of the leader's set-up. */
    double setup_ns =
        session->contestants[plan->leader].setup_ns - session->contestants[variant].setup_ns;
    most_ns = fmax(most_ns, fmin(4 * setup_ns, RULED_SHARE * budget_ns));
    /* A rule stands until its variant has lost. */
    bool is_ruled = variant == ruled_variant(session, plan);
    if (is_ruled && session->has_rules)
        most_ns = fmax(most_ns, RULED_SHARE * budget_ns);
    /* Faults that need a large input show only if the reference runs on one too. */
    if (frontier && (variant == 0 || is_ruled))
        most_ns = fmax(most_ns, REFERENCE_SHARE * hwpick__session_left_ns(session));
    return most_ns;
}

static void choose_runners(const struct hwpick__session *session, struct hwpick__plan *plan,
                           bool frontier)
{
    unsigned led_nearby = hwpick__site_leader(session, plan->nearest);
    double least_behind = INFINITY;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        const struct hwpick__estimate *estimate = &plan->estimates[variant];
        double call_ns = plan->call_ns[variant], cost_ns = hwpick__sample_cost_ns(session, call_ns);
        double behind = estimate->onward - plan->estimates[plan->leader].onward;
        bool contends = !estimate->known || variant == led_nearby || behind < FAR_BEHIND;
        plan->wanted[variant] =
            plan->able[variant] &&
            (contends || cost_ns <= allowance_ns(session, plan, variant, frontier));
        if (plan->able[variant] && estimate->timed)
            least_behind = fmin(least_behind, behind);
        if (!plan->wanted[variant])
            continue;
        /* A long call's check is its sample too. */
        plan->cost_ns += cost_ns > call_ns ? cost_ns + call_ns : cost_ns;
        if (variant != plan->leader)
            plan->loss = fmax(plan->loss, estimate->known ? rival_loss(plan, variant) : 1);
    }
    /* Routes do not use a leader that has not been timed on such calls. */
    plan->loss += isfinite(least_behind) ? fmin(least_behind, 1) : 0;
}

/* Calls along the climb do not show which size a cost grows with. Where the author says that a
 * variant wins, it is taken to cost no more than on a larger call. */
static void trust_the_rule(const struct hwpick__session *session, struct hwpick__plan *plan)
{
    unsigned variant = ruled_variant(session, plan);
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    const struct hwpick__site *summit = contestant->summits[0].site;
    if (contestant->when && summit && plan->volume <= summit->volume)
        plan->call_ns[variant] = fmin(plan->call_ns[variant], summit->cells[variant].call_ns);
}

void hwpick__plan_site(struct hwpick__session *session, struct hwpick__plan *plan, bool frontier)
{
    plan->volume = hwpick__space_volume(&session->space, plan->call);
    find_nearest_site(session, plan);
    hwpick__model_estimate_valid(session->model, plan->call, plan->estimates);
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        plan->estimates[variant].onward = fmax(plan->estimates[variant].onward,
                                               hwpick__past_summit(session, plan, variant, true));
    find_leader(session, plan);
    plan->cost_ns = plan->prepare_ns = plan->loss = 0;
    if (plan->leader == HWPICK_NO_VARIANT || !plan->nearest) {
        memcpy(plan->wanted, plan->able, sizeof plan->wanted);
        memset(plan->call_ns, 0, sizeof plan->call_ns);
        return;
    }
    double growth = exp2(plan->volume - plan->nearest->volume);
    plan->cost_ns = plan->prepare_ns = plan->nearest->prepare_ns * growth;
    double slowest_ns = 0;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        bool known = plan->able[variant] && plan->estimates[variant].known;
        plan->call_ns[variant] = known ? forecast_call_ns(session, plan, variant, growth) : 0;
        slowest_ns = fmax(slowest_ns, plan->call_ns[variant]);
    }
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        if (!plan->estimates[variant].known)
            plan->call_ns[variant] = fmin(slowest_ns, 4 * plan->call_ns[plan->leader]);
    trust_the_rule(session, plan);
    choose_runners(session, plan, frontier);
}
