/* A command may take a millisecond or a minute, so no one budget suits all. A few trial runs find
 * what the cheapest calls cost, and the dearest. */
#include "base/clock.h"
#include "calibrate.h"
#include "common/progress.h"
#include "stats/random.h"

#include <math.h>
#include <string.h>

#define LEAST_BUDGET_NS 10e9
#define MOST_BUDGET_NS 1800e9
/* A budget pays for this many rounds of all the variants at the least size, and at the greatest. */
#define ROUNDS_AT_BOTTOM 60
#define ROUNDS_AT_TOP 12
#define ROUNDS_OF_LISTED_CALLS 4

enum { SEARCH_TRIES = 4000, MOST_NUMBERS = 32 };

struct climber {
    const struct hwpick__guard *valid;
    unsigned variant;
    uint64_t rung[HWPICK_MAX_DIMS]; /* Within ranges: none of its sizes may pass these. */
    size_t turn;                    /* Which of them rises next. */
    double work;                    /* Of its latest call. */
    double first_ns;
    double latest_ns;
    bool failed; /* Its latest call. */
};

struct pilot {
    const struct job *job;
    const struct hwpick_workload *workload;
    const struct hwpick__guard *where;
    struct climber climbers[HWPICK_MAX_VARIANTS];
    size_t count;
    uint64_t random;
    bool cancelled;
};

static bool is_size(const struct pilot *pilot, size_t dim)
{
    return pilot->job->dims.dims[dim].kind == HWPICK_DIM_SIZE;
}

/* The logarithm of the product of its sizes. */
static double work_of(const struct pilot *pilot, const uint64_t *call)
{
    double work = 0;
    for (size_t dim = 0; dim < pilot->job->dims.count; dim++)
        work += is_size(pilot, dim) ? log2((double)call[dim] + 1) : 0;
    return work;
}

static unsigned count_misses(const struct pilot *pilot, const struct climber *climber,
                             const uint64_t *call)
{
    return hwpick__guard_misses(pilot->where, call) + hwpick__guard_misses(climber->valid, call);
}

static bool may_run(const struct pilot *pilot, const struct climber *climber, const uint64_t *call)
{
    return hwpick__guard_holds(pilot->where, call) && hwpick__guard_holds(climber->valid, call);
}

/* A size is often compared with a number in the condition, or must be a multiple of one. */
static uint64_t other_value(struct pilot *pilot, const struct climber *climber, size_t dim)
{
    const struct hwpick_workload *workload = pilot->workload;
    uint64_t least = workload->min[dim], most = workload->max[dim];
    uint64_t choice = hwpick__random(&pilot->random);
    double share = hwpick__random_unit(&pilot->random);
    if (pilot->job->dims.dims[dim].kind == HWPICK_DIM_CATEGORY)
        return choice % (most + 1);
    if (!is_size(pilot, dim)) {
        double real = hwpick_real_value(least) * share + hwpick_real_value(most) * (1 - share);
        return hwpick_real(fmin(fmax(real, hwpick_real_value(least)), hwpick_real_value(most)));
    }
    double numbers[MOST_NUMBERS] = {1};
    size_t count = 1;
    count += hwpick__guard_numbers(climber->valid, numbers + count, MOST_NUMBERS / 2);
    count += hwpick__guard_numbers(pilot->where, numbers + count, MOST_NUMBERS - count);
    double number = fmax(fabs(numbers[choice / 4 % count]), 1), top = (double)climber->rung[dim];
    double wanted = choice % 4 == 0   ? number
                    : choice % 4 == 1 ? pow(top + 1, share)
                                      : floor(top * (1 - share * share) / number) * number;
    uint64_t size = wanted < top ? (uint64_t)wanted : climber->rung[dim];
    size -= size % workload->multiple[dim];
    return size > least ? size : least;
}

/* Changes as little of the rung as it must for the call to be one that the climber may make. */
static bool find_near_rung(struct pilot *pilot, const struct climber *climber, uint64_t *call)
{
    size_t dim_count = pilot->job->dims.count;
    memcpy(call, climber->rung, sizeof climber->rung);
    unsigned misses = count_misses(pilot, climber, call);
    for (unsigned attempt = 0; misses && attempt < SEARCH_TRIES; attempt++) {
        uint64_t other[HWPICK_MAX_DIMS];
        memcpy(other, call, sizeof other);
        for (unsigned changes = 0; changes <= attempt % 3; changes++) {
            size_t dim = (size_t)(hwpick__random(&pilot->random) % dim_count);
            other[dim] = other_value(pilot, climber, dim);
        }
        unsigned left = count_misses(pilot, climber, other);
        if (left < misses) {
            misses = left;
            memcpy(call, other, sizeof other);
        }
    }
    return may_run(pilot, climber, call);
}

/* One size at a time, as a cost may grow with the product of all. False at the top. */
static bool raise_rung(const struct pilot *pilot, struct climber *climber, uint64_t factor)
{
    size_t dim_count = pilot->job->dims.count;
    for (size_t tried = 0; tried < dim_count; tried++) {
        size_t dim = climber->turn++ % dim_count;
        uint64_t *size = &climber->rung[dim], most = pilot->workload->max[dim];
        if (is_size(pilot, dim) && *size < most) {
            *size = *size > most / factor ? most : *size * factor;
            return true;
        }
    }
    return false;
}

static bool next_in_ranges(struct pilot *pilot, struct climber *climber, uint64_t factor,
                           uint64_t *call)
{
    for (bool stays = climber->work < 0; stays || raise_rung(pilot, climber, factor); stays = false)
        if (find_near_rung(pilot, climber, call) && work_of(pilot, call) > climber->work)
            return true;
    return false;
}

/* The greatest within `factor` of its latest, or else the least beyond that. */
static bool next_listed(const struct pilot *pilot, const struct climber *climber, uint64_t factor,
                        uint64_t *call)
{
    size_t dim_count = pilot->job->dims.count;
    double reach = climber->work < 0 ? 0 : climber->work + log2((double)factor);
    double best = HUGE_VAL;
    for (size_t i = 0; i < pilot->workload->call_count; i++) {
        const uint64_t *listed = &pilot->workload->calls[i * dim_count];
        double work = work_of(pilot, listed);
        bool is_better = best > reach ? work < best : work > best && work <= reach;
        if (work > climber->work && is_better && may_run(pilot, climber, listed)) {
            best = work;
            memcpy(call, listed, dim_count * sizeof *call);
        }
    }
    return best < HUGE_VAL;
}

static void time_call(struct pilot *pilot, struct climber *climber, struct hwpick_trial trial)
{
    uint64_t start_ns = hwpick__now_ns();
    climber->failed = pilot->workload->run(&trial) != 0;
    pilot->cancelled = trial.cancelled;
    if (!climber->failed)
        climber->latest_ns = (double)(hwpick__now_ns() - start_ns + pilot->job->params->idle_ns);
}

/* Times its next call. False if it has none. Steps shorten once the cost grows, lest one overshoot
 * by minutes. */
static bool step_up(struct pilot *pilot, struct climber *climber)
{
    const struct job *job = pilot->job;
    struct hwpick_trial trial = {.user = pilot->workload->user, .variant = climber->variant};
    uint64_t factor = climber->latest_ns > 2 * climber->first_ns ? 4 : 16;
    if (pilot->workload->calls ? !next_listed(pilot, climber, factor, trial.sizes)
                               : !next_in_ranges(pilot, climber, factor, trial.sizes))
        return false;
    if (!job->settings->quiet)
        progress_show(0, "%s: trying %s at %s", job->params->name,
                      hwpick_op_variant_name(job->op, trial.variant),
                      call_text(&job->dims, trial.sizes).text);
    time_call(pilot, climber, trial);
    if (climber->failed && !pilot->cancelled)
        time_call(pilot, climber, trial);
    climber->work = work_of(pilot, trial.sizes);
    return true;
}

/* The cheapest variant always takes the next step, so one that scales badly is left behind early.
 * Returns the cost of the first to reach the top. One that is valid only for some calls, or fails,
 * may end far below it, and so just drops out. */
static double climb(struct pilot *pilot)
{
    double dearest_ns = 0;
    for (size_t left = pilot->count; left && !pilot->cancelled;) {
        struct climber *cheapest = pilot->climbers;
        for (struct climber *other = cheapest; other < pilot->climbers + left; other++)
            cheapest = other->latest_ns < cheapest->latest_ns ? other : cheapest;
        dearest_ns = fmax(dearest_ns, cheapest->latest_ns);
        if (dearest_ns * ROUNDS_AT_TOP * (double)pilot->count > MOST_BUDGET_NS)
            break;
        if (step_up(pilot, cheapest) && !cheapest->failed)
            continue;
        if (!cheapest->valid && !cheapest->failed)
            break;
        *cheapest = pilot->climbers[--left];
    }
    return dearest_ns;
}

/* Runs it until a call works, if there is any for it. */
static hwpick_status add_climber(struct pilot *pilot, struct job *job, unsigned variant)
{
    const struct hwpick_workload *workload = pilot->workload;
    struct climber *climber = &pilot->climbers[pilot->count];
    *climber = (struct climber){.variant = variant, .work = -1};
    for (size_t dim = 0; dim < job->dims.count; dim++)
        climber->rung[dim] = workload->min[dim] ? workload->min[dim] : workload->multiple[dim];
    hwpick_status status =
        job_guard_create(job, job->params->variants[variant].valid, &climber->valid);
    while (status == HWPICK_OK && !pilot->cancelled && step_up(pilot, climber)) {
        if (climber->failed)
            continue;
        climber->first_ns = climber->latest_ns;
        pilot->count++;
        break;
    }
    return status;
}

static uint64_t climb_for_budget_ns(struct pilot *pilot)
{
    double dim_count = (double)pilot->job->dims.count, bottom_round_ns = 0;
    for (size_t i = 0; i < pilot->count; i++)
        bottom_round_ns += pilot->climbers[i].first_ns;
    double top_round_ns = climb(pilot) * (double)pilot->count;
    /* Each further dimension multiplies the calls to make, but few of them reach the top. */
    double needed_ns =
        fmax(ROUNDS_AT_BOTTOM * bottom_round_ns * dim_count, ROUNDS_AT_TOP * top_round_ns);
    double listed_ns = ROUNDS_OF_LISTED_CALLS * (double)pilot->workload->call_count * top_round_ns;
    return (uint64_t)fmin(fmax(fmax(needed_ns, LEAST_BUDGET_NS) * dim_count, listed_ns),
                          MOST_BUDGET_NS);
}

hwpick_status pilot_find_budget(struct job *job, const struct hwpick_workload *workload,
                                uint64_t *budget_ns)
{
    struct pilot *pilot = hwpick__arena_alloc(&job->arena, 1, sizeof *pilot);
    if (!pilot)
        return HWPICK_ERR_NO_MEMORY;
    pilot->job = job;
    pilot->workload = workload;
    hwpick_status status = job_guard_create(job, workload->where, &pilot->where);
    if (status != HWPICK_OK)
        return HWPICK__FAIL(status, "--where '%.200s': %s", workload->where, hwpick_last_error());
    for (unsigned i = 0; status == HWPICK_OK && !pilot->cancelled && i < job->params->variant_count;
         i++)
        if (hwpick_op_eligible(job->op, i))
            status = add_climber(pilot, job, i);
    if (status != HWPICK_OK)
        return status;
    *budget_ns = climb_for_budget_ns(pilot);
    return pilot->cancelled
               ? HWPICK__FAIL(HWPICK_ERR_CANCELLED, "interrupted before anything was measured")
               : HWPICK_OK;
}
