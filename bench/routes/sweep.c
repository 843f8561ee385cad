#include "sweep.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_AXIS_SIZES 512

struct axis {
    uint64_t sizes[MAX_AXIS_SIZES];
    size_t count;
};

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "%s failed\n", what);
    exit(2);
}

void sweeper_init(struct sweeper *sweeper, const struct route_case *subject, hwpick_op *op)
{
    const struct hwpick_workload *workload = subject->workload;
    *sweeper = (struct sweeper){.subject = subject, .trial.user = workload->user};
    sweeper->trial.output = aligned_alloc(64, (workload->output_bytes / 64 + 1) * 64);
    require(sweeper->trial.output, "allocation");
    for (unsigned variant = 0; hwpick_op_variant_name(op, variant); variant++) {
        if (!hwpick_op_eligible(op, variant))
            continue;
        sweeper->variants[sweeper->variant_count++] = variant;
        sweeper->trial.variant = variant;
        require(!workload->setup || workload->setup(&sweeper->trial) == 0, "set-up");
    }
}

void sweeper_release(struct sweeper *sweeper)
{
    free(sweeper->trial.output);
}

static void run_calls(void *user, unsigned contender, uint64_t calls)
{
    struct sweeper *sweeper = user;
    hwpick_trial_fn *run = sweeper->subject->workload->run;
    sweeper->trial.variant = sweeper->variants[contender];
    while (calls--) {
        uint64_t state = sweeper->inputs += UINT64_C(0x9e3779b97f4a7c15);
        sweeper->trial.input = state ^ state >> 32;
        require(run(&sweeper->trial) == 0, "a variant");
    }
}

void sweeper_time(struct sweeper *sweeper, struct size size, unsigned repeats, uint64_t slice_ns,
                  double *time_ns)
{
    hwpick_trial_fn *prepare = sweeper->subject->workload->prepare;
    sweeper->trial.sizes[0] = size.dims[0];
    sweeper->trial.sizes[1] = size.dims[1];
    require(!prepare || prepare(&sweeper->trial) == 0, "preparing the input");
    bench_compare(run_calls, sweeper, sweeper->variant_count, repeats, slice_ns, time_ns);
}

uint64_t size_along(const struct hwpick_workload *workload, unsigned dim, double fraction)
{
    double least = (double)workload->min[dim];
    if (workload->min[dim] == 0)
        return 0;
    return (uint64_t)llround(least * pow((double)workload->max[dim] / least, fraction));
}

static struct axis make_axis(const struct sweeper *sweeper, const struct effort *effort,
                             unsigned dim)
{
    const struct hwpick_workload *workload = sweeper->subject->workload;
    struct axis axis = {.sizes = {workload->min[dim]}, .count = 1};
    if (workload->max[dim] == 0)
        return axis;
    double doublings = log2((double)workload->max[dim] / (double)workload->min[dim]);
    unsigned steps =
        (unsigned)fmin(ceil(doublings * effort->sizes_per_doubling), MAX_AXIS_SIZES - 1);
    for (unsigned step = 1; step <= steps; step++) {
        uint64_t size = size_along(workload, dim, (double)step / steps);
        if (size > axis.sizes[axis.count - 1])
            axis.sizes[axis.count++] = size;
    }
    return axis;
}

double sweeper_slices(const struct sweeper *sweeper, const struct effort *effort)
{
    size_t sizes = make_axis(sweeper, effort, 0).count * make_axis(sweeper, effort, 1).count;
    return (double)(sizes * sweeper->variant_count * effort->repeats);
}

void sweeper_fit(struct sweeper *sweeper, const struct effort *effort, hwpick_op *op)
{
    struct axis xs = make_axis(sweeper, effort, 0);
    struct axis ys = make_axis(sweeper, effort, 1);
    struct hwpick_timing *timings =
        calloc(xs.count * ys.count * sweeper->variant_count, sizeof *timings);
    require(timings, "allocation");
    size_t count = 0;
    for (size_t cell = 0; cell < xs.count * ys.count; cell++) {
        struct size size = {{xs.sizes[cell % xs.count], ys.sizes[cell / xs.count]}};
        double time_ns[BENCH_MAX_CONTENDERS];
        sweeper_time(sweeper, size, effort->repeats, effort->slice_ns, time_ns);
        for (unsigned i = 0; i < sweeper->variant_count; i++) {
            timings[count++] = (struct hwpick_timing){.sizes = {size.dims[0], size.dims[1]},
                                                      .time_ns = time_ns[i],
                                                      .variant = sweeper->variants[i]};
        }
    }
    bench_require(hwpick_op_import(op, timings, count, sizeof *timings));
    free(timings);
}
