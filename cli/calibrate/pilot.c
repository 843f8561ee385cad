/* A command may take a millisecond or a minute, so no one budget suits all. A few trial runs find
 * what the two ends of the range cost. */
#include "base/clock.h"
#include "calibrate.h"
#include "common/progress.h"

#include <math.h>

#define LEAST_BUDGET_NS 10e9
#define MOST_BUDGET_NS 1800e9
/* A budget pays for this many rounds of all the variants at the least size, and at the greatest. */
#define ROUNDS_AT_BOTTOM 60
#define ROUNDS_AT_TOP 12

struct climber {
    struct hwpick_trial trial; /* Its latest. */
    double first_ns;
    double latest_ns;
};

static bool time_run(const struct job *job, const struct hwpick_workload *workload,
                     struct climber *climber)
{
    struct hwpick_trial *trial = &climber->trial;
    if (!job->settings->quiet)
        progress_show(0, "%s: trying %s at %s", job->params->name,
                      hwpick_op_variant_name(job->op, trial->variant),
                      dims_text(trial->sizes, job->params->dims).text);
    uint64_t start_ns = hwpick__now_ns();
    bool ran = workload->run(trial) == 0;
    climber->latest_ns = (double)(hwpick__now_ns() - start_ns + job->params->idle_ns);
    return ran;
}

/* False at the top. Steps shorten once the cost grows, lest one overshoot by minutes. */
static bool step_up(const struct hwpick_workload *workload, struct climber *climber)
{
    uint64_t factor = climber->latest_ns > 2 * climber->first_ns ? 4 : 16;
    bool moved = false;
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++) {
        uint64_t *size = &climber->trial.sizes[dim];
        moved |= *size < workload->max[dim];
        *size = *size > workload->max[dim] / factor ? workload->max[dim] : *size * factor;
    }
    return moved;
}

/* The cheapest variant always takes the next step, so one that scales badly is left behind early.
 * Returns the cost of the first to reach the top, or 0 if a run failed. */
static double climb(const struct job *job, const struct hwpick_workload *workload,
                    struct climber *climbers, size_t count)
{
    for (;;) {
        struct climber *cheapest = climbers;
        for (size_t i = 1; i < count; i++)
            cheapest = climbers[i].latest_ns < cheapest->latest_ns ? &climbers[i] : cheapest;
        if (cheapest->latest_ns * ROUNDS_AT_TOP * (double)count > MOST_BUDGET_NS ||
            !step_up(workload, cheapest))
            return cheapest->latest_ns;
        if (!time_run(job, workload, cheapest))
            return 0;
    }
}

uint64_t pilot_budget_ns(const struct job *job, const struct hwpick_workload *workload)
{
    struct hwpick_trial bottom = {.user = workload->user};
    double dim_count = 0;
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS && workload->max[dim]; dim++) {
        bottom.sizes[dim] = workload->min[dim] ? workload->min[dim] : workload->multiple[dim];
        dim_count++;
    }
    struct climber climbers[HWPICK_MAX_VARIANTS] = {0};
    size_t count = 0;
    double bottom_round_ns = 0;
    for (; bottom.variant < job->params->variant_count; bottom.variant++) {
        if (!hwpick_op_eligible(job->op, bottom.variant))
            continue;
        struct climber *climber = &climbers[count++];
        climber->trial = bottom;
        if (!time_run(job, workload, climber))
            return 0;
        climber->first_ns = climber->latest_ns;
        bottom_round_ns += climber->first_ns;
    }
    double top_round_ns = climb(job, workload, climbers, count) * (double)count;
    if (top_round_ns == 0)
        return 0;
    /* Each further dimension multiplies the rows to sweep, but few of them reach the top. */
    double needed_ns =
        fmax(ROUNDS_AT_BOTTOM * bottom_round_ns * dim_count, ROUNDS_AT_TOP * top_round_ns);
    return (uint64_t)fmin(fmax(needed_ns, LEAST_BUDGET_NS) * dim_count, MOST_BUDGET_NS);
}
