/* Timing a case with the benchmark's own loop, which shares nothing with calibration. */
#ifndef HWPICK_BENCH_ROUTES_SWEEP_H
#define HWPICK_BENCH_ROUTES_SWEEP_H

#include "case.h"
#include "timing.h"

struct size {
    uint64_t dims[2]; /* The second is 0 in a case of one dimension. */
};

struct sweeper {
    const struct route_case *subject;
    unsigned variants[BENCH_MAX_CONTENDERS]; /* The eligible ones. Times are in this order. */
    unsigned variant_count;
    struct hwpick_trial trial;
    uint64_t inputs; /* Where the input numbers of the trial have got to. */
};

/* A conventional sweep: every variant at every size of a geometric grid, for a fixed time. */
struct effort {
    double sizes_per_doubling;
    unsigned repeats;
    uint64_t slice_ns;
};

/* Starts the variants that `op` finds eligible. */
void sweeper_init(struct sweeper *sweeper, const struct route_case *subject, hwpick_op *op);
void sweeper_release(struct sweeper *sweeper);

/* Fills time_ns[0..variant_count) with the median of `repeats` slices. */
void sweeper_time(struct sweeper *sweeper, struct size size, unsigned repeats, uint64_t slice_ns,
                  double *time_ns);

/* Sweeps, and gives the timings to `op`. */
void sweeper_fit(struct sweeper *sweeper, const struct effort *effort, hwpick_op *op);

/* The number of slices in that sweep. */
double sweeper_slices(const struct sweeper *sweeper, const struct effort *effort);

/* The size `fraction` of the way from the least to the greatest, on a log scale. */
uint64_t size_along(const struct hwpick_workload *workload, unsigned dim, double fraction);

#endif
