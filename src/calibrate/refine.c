/* Each pass lists what could be measured next, with the slowdown that it is expected to prevent and
 * the time that it would take, and does what gives the most for its time. */
#include "calibrate/search.h"

#include "calibrate/fault.h"
#include "stats/random.h"

#include <math.h>
#include <string.h>

/* Calibration ends when as much time again would prevent less than this mean slowdown. A budget
 * above the usual one for each dimension lowers the bar, and so little time is never worth saving.
 */
#define WORTH_OF_DOUBLING 0.004
#define WORTH_BY_NOISE 0.3 /* Most of what noise makes doubtful is ties. */
#define USUAL_BUDGET_NS 2e9
#define TRIFLE_NS 2e7
/* A step must prevent this much slowdown on average, or this much over a site's share of the calls.
 */
#define LEAST_GAIN 2e-5
#define LEAST_LOSS 0.002
/* What the model takes for each site and dimension, and the most of the budget that it may. It is
 * not measured, so that a run on a scripted clock is as short, and the same on every machine. */
#define THOUGHT_NS 5e4
#define THOUGHT_SHARE 0.5
/* A pass takes the steps within this factor of its best, before the rest are valued again. */
#define PASS_SPAN 8
/* A cell this much slower than the other sites imply is repeated until so many samples agree. */
#define SUSPECT_EXCESS 0.3
enum { CONVINCING_SAMPLES = 4, LEAST_PROBES = 24, MOST_PROBES = 512, CHEAPLY_FITTED_SITES = 100 };

struct refine_step {
    double gain;
    double rate; /* Gain for each nanosecond. */
    double cost_ns;
    double reach;              /* Of a new call: its distance to the nearest site. */
    struct hwpick__site *site; /* To repeat, or NULL. */
    size_t order;
    uint64_t call[HWPICK_MAX_DIMS];
};

struct refine_pass {
    struct hwpick__session *session;
    struct hwpick__plan *plan;
    struct refine_step *steps;
    size_t count, capacity;
    double left_ns, least_rate;
    double gain;        /* Of all its steps. */
    double thought_ns;  /* What choosing a site, and fitting it ever after, is taken to cost. */
    double usual_reach; /* The mean distance from a random call to its nearest site. */
};

static void offer_step(struct refine_pass *pass, struct refine_step *step, double gain)
{
    step->cost_ns += pass->thought_ns / (step->site ? 4 : 1);
    step->rate = gain / (step->cost_ns + 1);
    step->order = pass->count;
    if (gain < fmin(LEAST_GAIN, LEAST_LOSS / (double)pass->session->site_count) ||
        step->rate < pass->least_rate || step->cost_ns > pass->session->budget->total_ns / 2)
        return;
    step->gain = gain;
    pass->session->open_gain += gain;
    if (step->cost_ns > pass->left_ns)
        return;
    pass->gain += gain;
    if (hwpick__reserve(&pass->steps, &pass->capacity, pass->count + 1, sizeof *step))
        pass->steps[pass->count++] = *step;
    else
        pass->session->status = HWPICK_ERR_NO_MEMORY;
}

/* The share of all calls that a site speaks for, if the next is `reach` away. */
static double share_within(const struct refine_pass *pass, double reach)
{
    const struct hwpick__session *session = pass->session;
    if (session->space.listed)
        return 1 / (double)session->space.listed_count;
    double rank = fmin(fmax((double)session->space.wide_count, 1), 2);
    return fmin(pow(fmin(reach / pass->usual_reach, 3), rank) / (double)session->site_count / 2, 1);
}

/* How far the model's fears have come true, with the benefit of the doubt. */
static double credence(const struct hwpick__session *session)
{
    const double prior = 0.5;
    return fmin(fmax(1.5 * (session->real_loss + prior) / (session->feared_loss + prior), 0.1), 1);
}

static void compare_with_plan(struct hwpick__session *session, const struct hwpick__plan *plan)
{
    const double memory = 0.98;
    const struct hwpick__site *site = session->sites[session->site_count - 1];
    unsigned leader = hwpick__site_leader(session, site);
    if (leader == HWPICK_NO_VARIANT || plan->leader == HWPICK_NO_VARIANT ||
        !site->cells[plan->leader].count)
        return;
    const struct hwpick__site_cell *chosen = &site->cells[plan->leader];
    double loss =
        chosen->log_ns - site->cells[leader].log_ns - 2 * hwpick__cell_error(session, chosen);
    session->real_loss = memory * session->real_loss + fmin(fmax(loss, 0), 1);
    session->feared_loss = memory * session->feared_loss + plan->loss;
}

/* The call that the plan has been made for. */
static void offer_new_call(struct refine_pass *pass, double least_loss)
{
    const struct hwpick__plan *plan = pass->plan;
    if (plan->distance <= 0 || !plan->able[0])
        return;
    struct refine_step step = {.cost_ns = plan->cost_ns, .reach = plan->distance};
    memcpy(step.call, plan->call, sizeof step.call);
    offer_step(pass, &step,
               share_within(pass, plan->distance) *
                   fmax(plan->loss * credence(pass->session), least_loss));
}

/* A stall can outlast a visit, and then all of its samples agree. Only the other sites show it. */
static double cell_doubt(const struct hwpick__session *session,
                         const struct hwpick__site_cell *cell, double excess)
{
    double error = hwpick__cell_error(session, cell);
    return cell->kept < CONVINCING_SAMPLES && excess > SUSPECT_EXCESS ? fmax(error, excess) : error;
}

/* What one more round at a site would save there. Marks the variants that it should include. */
static double value_repeat(const struct refine_pass *pass, const struct hwpick__site *site,
                           bool *wanted, double *cost_ns)
{
    struct hwpick__session *session = pass->session;
    const struct hwpick__estimate *others = pass->plan->estimates;
    unsigned leader = hwpick__site_leader(session, site);
    memset(wanted, 0, session->variant_count * sizeof *wanted);
    if (leader == HWPICK_NO_VARIANT || !site->counts)
        return 0;
    hwpick__model_second_opinion(session->model, site->call, pass->plan->estimates);
    const struct hwpick__site_cell *best = &site->cells[leader];
    double gains[HWPICK_MAX_VARIANTS], most = 0, total = 0;
    for (unsigned variant = 0; variant < session->variant_count; variant++) {
        const struct hwpick__site_cell *cell = &site->cells[variant];
        gains[variant] = 0;
        if (variant == leader || !cell->count || cell->count == HWPICK__MAX_SAMPLES ||
            !hwpick__may_call(session, variant, site->call))
            continue;
        double gap = cell->log_ns - best->log_ns;
        double excess = session->site_count > 2
                            ? fmin(gap - (others[variant].steady - others[leader].steady),
                                   cell->log_ns - others[variant].steady)
                            : 0;
        double doubt = hypot(cell_doubt(session, cell, excess), hwpick__cell_error(session, best));
        /* Each further sample removes a smaller part of the doubt. */
        gains[variant] = hwpick__expected_loss(gap, doubt) / (cell->count + 1);
        most = fmax(most, gains[variant]);
    }
    *cost_ns = site->prepare_ns;
    for (unsigned variant = 0; most > 0 && variant < session->variant_count; variant++) {
        wanted[variant] = variant == leader || gains[variant] > most / 8;
        total += wanted[variant] ? gains[variant] : 0;
        *cost_ns +=
            wanted[variant] ? hwpick__sample_cost_ns(session, site->cells[variant].call_ns) : 0;
    }
    return total;
}

struct site_neighbours {
    double reach;                     /* To the nearest. */
    const struct hwpick__site *rival; /* One of the nearest that another variant leads. */
    const struct hwpick__site *any;
};

static struct site_neighbours find_site_neighbours(struct refine_pass *pass, size_t index,
                                                   const uint16_t *leaders)
{
    struct hwpick__session *session = pass->session;
    struct site_neighbours found = {INFINITY, NULL, NULL};
    double rival_distance = INFINITY, any_distance = INFINITY;
    uint64_t jitter = hwpick__random(&session->seed);
    for (size_t i = 0; i < session->site_count; i++) {
        if (i == index)
            continue;
        const struct hwpick__site *other = session->sites[i];
        double distance =
            hwpick__site_distance(session, session->sites[index]->places, other->places);
        found.reach = distance < found.reach ? distance : found.reach;
        /* Chance varies which is taken from one pass to the next. */
        distance *= 1 + (double)((jitter += jitter << 5 | 1) >> 56) / 32;
        if (leaders[i] != leaders[index] && distance < rival_distance) {
            rival_distance = distance;
            found.rival = other;
        }
        if (distance < any_distance) {
            any_distance = distance;
            found.any = other;
        }
    }
    found.reach = sqrt(found.reach);
    return found;
}

static void offer_call_between(struct refine_pass *pass, const struct hwpick__site *from,
                               const struct hwpick__site *to)
{
    struct hwpick__session *session = pass->session;
    const struct hwpick__space *space = &session->space;
    uint64_t *call = pass->plan->call;
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        if (!hwpick__is_wide(&space->dims[dim])) {
            call[dim] = (hwpick__random(&session->seed) & 1 ? from : to)->call[dim];
            continue;
        }
        call[dim] =
            hwpick__space_value(space, dim, (from->places[2 * dim] + to->places[2 * dim]) / 2);
        /* The border may be one of alignment, too. */
        unsigned bits = (unsigned)((hwpick__alignment(from->call[dim] / space->dims[dim].step) +
                                    hwpick__alignment(to->call[dim] / space->dims[dim].step)) /
                                   2);
        if (session->by_alignment)
            hwpick__space_align(space, dim, bits, call);
    }
    if (session->has_guards && hwpick__random(&session->seed) & 1
            ? !hwpick__vary_call(session, call)
            : !hwpick__space_mend(space, NULL, call, &session->seed))
        return;
    hwpick__plan_site(session, pass->plan, false);
    offer_new_call(pass, 0);
}

static void offer_around_sites(struct refine_pass *pass, uint16_t *leaders)
{
    struct hwpick__session *session = pass->session;
    size_t count = session->site_count, stride = count / MOST_PROBES + 1;
    for (size_t i = 0; i < count; i++)
        leaders[i] = (uint16_t)hwpick__site_leader(session, session->sites[i]);
    for (size_t i = (size_t)(hwpick__random(&session->seed) % stride); i < count; i += stride) {
        struct hwpick__site *site = session->sites[i];
        struct site_neighbours near = find_site_neighbours(pass, i, leaders);
        bool wanted[HWPICK_MAX_VARIANTS];
        struct refine_step step = {.site = site};
        double gain = value_repeat(pass, site, wanted, &step.cost_ns);
        offer_step(
            pass, &step,
            gain * (count > 1 ? share_within(pass, fmax(near.reach, pass->usual_reach / 4)) : 1));
        const struct hwpick__site *other =
            near.rival && hwpick__random(&session->seed) % 4 ? near.rival : near.any;
        if (other && session->space.wide_count && !session->space.listed)
            offer_call_between(pass, site, other);
    }
}

static void offer_drawn_calls(struct refine_pass *pass)
{
    struct hwpick__session *session = pass->session;
    size_t count = LEAST_PROBES + session->site_count;
    double sum = 0, drawn = 0;
    for (size_t i = 0; i < count && i < MOST_PROBES; i++) {
        if (!hwpick__draw_call(session, pass->plan->call))
            continue;
        hwpick__plan_site(session, pass->plan, false);
        sum += pass->plan->distance;
        pass->usual_reach = (sum + 4 * session->usual_reach) / (++drawn + 4) + 1e-3;
        offer_new_call(pass, 0);
    }
    session->usual_reach = drawn > 0 ? sum / drawn : session->usual_reach;
}

/* Each listed call is worth timing, whatever the model says of it. */
static void offer_listed_calls(struct refine_pass *pass)
{
    struct hwpick__session *session = pass->session;
    const struct hwpick__space *space = &session->space;
    double least_rate = pass->least_rate;
    pass->least_rate = 0;
    size_t start = (size_t)(hwpick__random(&session->seed) % space->listed_count);
    size_t stride = (space->listed_count - 1) / HWPICK__MAX_SITES + 1;
    for (size_t i = start % stride; i < space->listed_count; i += stride) {
        memcpy(pass->plan->call, space->listed[i], space->dim_count * sizeof *pass->plan->call);
        hwpick__plan_site(session, pass->plan, false);
        offer_new_call(pass, fmax(0.01, 2 * LEAST_GAIN * (double)space->listed_count));
    }
    pass->least_rate = least_rate;
}

static int compare_step_rates(const void *left, const void *right)
{
    const struct refine_step *a = left, *b = right;
    if (a->rate < b->rate || a->rate > b->rate)
        return a->rate > b->rate ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void take_step(struct refine_pass *pass, const struct refine_step *step)
{
    struct hwpick__session *session = pass->session;
    if (step->site) {
        bool wanted[HWPICK_MAX_VARIANTS];
        double cost_ns;
        value_repeat(pass, step->site, wanted, &cost_ns);
        hwpick__site_repeat(session, step->site, wanted);
        return;
    }
    memcpy(pass->plan->call, step->call, sizeof step->call);
    hwpick__plan_site(session, pass->plan, false);
    /* An earlier step of this pass may have settled the same doubt. */
    if (pass->plan->distance > (session->space.listed ? 0 : 0.9 * step->reach) &&
        hwpick__site_add(session, pass->plan))
        compare_with_plan(session, pass->plan);
}

static void take_best_steps(struct refine_pass *pass)
{
    struct hwpick__session *session = pass->session;
    if (!pass->count)
        return;
    qsort(pass->steps, pass->count, sizeof *pass->steps, compare_step_rates);
    size_t most_sites = session->site_count + 4 + (size_t)((double)session->site_count * 0.4);
    /* Fits grow dearer, so they must come more seldom. */
    size_t least_steps = 2 + session->site_count / 8;
    for (size_t i = 0; i < pass->count && session->site_count < most_sites; i++) {
        const struct refine_step *step = &pass->steps[i];
        if (i >= least_steps && step->rate < pass->steps[0].rate / PASS_SPAN)
            break;
        if (step->cost_ns > hwpick__session_left_ns(session) ||
            !hwpick__session_proceed(session, HWPICK_NO_VARIANT))
            continue;
        take_step(pass, step);
        session->open_gain -= step->gain;
    }
}

bool hwpick__refine(struct hwpick__session *session, struct hwpick__plan *plan)
{
    if (!session->site_count || hwpick__session_left_ns(session) <= session->budget->thinking_ns ||
        !hwpick__refit(session))
        return false;
    double budget_ns = (double)session->params.budget_ns;
    double thought_ns =
        THOUGHT_NS * (double)(session->space.dim_count + 1) * (1 + session->variant_count / 8.0);
    double thoughts_ns = thought_ns * (double)session->site_count;
    if (thought_ns * (double)(session->site_count - session->inherited_sites) >
            THOUGHT_SHARE * budget_ns &&
        !session->space.listed)
        return false;
    double spent_ns =
        fmax(hwpick__budget_spent_ns(session->budget) + (double)session->starts * budget_ns,
             thoughts_ns);
    double usual_ns = USUAL_BUDGET_NS * fmax((double)session->space.dim_count, 1);
    /* In more dimensions, the same gain comes more slowly and keeps coming for longer. */
    double patience = fmax((double)session->space.dim_count / 2, 1);
    struct refine_pass pass = {
        .session = session,
        .plan = plan,
        .usual_reach = 1,
        .thought_ns = thought_ns,
        .left_ns = hwpick__session_left_ns(session),
        .least_rate = (WORTH_OF_DOUBLING + WORTH_BY_NOISE * hwpick__session_noise(session)) /
                      (patience * patience) /
                      (spent_ns * fmax(budget_ns / usual_ns, 1) + TRIFLE_NS)};
    uint16_t *leaders = hwpick__alloc(session->site_count, sizeof *leaders);
    if (!leaders) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return false;
    }
    double start_ns = hwpick__budget_spent_ns(session->budget);
    session->open_gain = 0;
    (session->space.listed ? offer_listed_calls : offer_drawn_calls)(&pass);
    offer_around_sites(&pass, leaders);
    session->budget->thinking_ns +=
        fmax(hwpick__budget_spent_ns(session->budget) - start_ns - session->clock_ns, 0);
    size_t samples = session->sample_count;
    /* A few last steps are not worth the fit and the pass that would follow them. */
    bool is_last = !session->space.listed && session->site_count > CHEAPLY_FITTED_SITES &&
                   pass.gain < 0.25 * pass.least_rate * thoughts_ns;
    take_best_steps(&pass);
    session->open_gain *= !is_last;
    free(leaders);
    free(pass.steps);
    return session->sample_count > samples && !is_last;
}
