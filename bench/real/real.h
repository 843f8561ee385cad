/* Real code whose routes are scored, and the timings that they are scored against. */
#ifndef HWPICK_BENCH_REAL_H
#define HWPICK_BENCH_REAL_H

#include "timing.h"

#define MAX_CALLS 400
#define MAX_RANK 5
#define MAX_WAYS 4
#define ROUNDS 10

struct subject {
    const char *name;
    const struct hwpick_op_params *params; /* Its `when`s are the hand-written rule. */
    const struct hwpick_workload *workload;
    size_t call_count;
    uint64_t round_multiple; /* Every third call's sizes are multiples of this, unless it is 0. */
    bool shows_repeated_input;
};

extern const struct subject gemm_subject, sort_subject, memcpy_subject;

/* truth.c */

struct call {
    uint64_t sizes[MAX_RANK];
    double time_ns[MAX_WAYS][ROUNDS]; /* Infinite where the variant cannot serve it. */
};

struct truth {
    size_t call_count;
    struct call calls[MAX_CALLS];
};

/* The same calls on every run, spread evenly on a log scale. */
void truth_draw(struct truth *truth, const struct subject *subject, const hwpick_op *op);
/* Times them on fresh inputs, with nothing of calibration's but the workload. */
void truth_measure(struct truth *truth, const struct subject *subject, hwpick_op *op);

/* False if there is no such file. Exits if it holds other calls than those drawn. */
bool truth_load(struct truth *truth, const char *path);
void truth_save(const struct truth *truth, const char *path);

/* By the medians of the rounds from `first`, `step` apart. */
double call_time_ns(const struct call *call, unsigned variant, unsigned first, unsigned step);
unsigned call_winner(const struct call *call, unsigned first, unsigned step);

#endif
