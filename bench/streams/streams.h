/* The examples' streams of calls, and the contenders that run them on the real clock. */
#ifndef HWPICK_BENCH_STREAMS_H
#define HWPICK_BENCH_STREAMS_H

#include "timing.h"

#define MAX_WAYS 4
#define MAX_RANK 5
#define MAX_GROUPS 512
#define MAX_SHAPES 16384
#define MAX_CALLS 200000
#define PARTS 3
#define BATCH_CALLS 32 /* Their inputs are made together, outside the timing. */

struct job {
    uint64_t sizes[MAX_RANK];
    unsigned shape; /* The same for the same sizes. */
    unsigned group; /* The same for calls that are too alike to have different winners. */
    unsigned part;  /* Of the stream. */
};

struct subject {
    const char *name;
    const struct hwpick_op_params *params;
    size_t call_count;
    const char *const *part_names;
    unsigned tries;        /* How often try-all runs each variant on a new shape. */
    unsigned fixed_stride; /* The fixed variants run one turn in so many. */

    void (*draw)(struct job *jobs, size_t count, uint64_t seed);
    /* Gives a slot below BATCH_CALLS a fresh input. The other two run what is in it. */
    void (*prepare)(unsigned slot, const struct job *job, uint64_t *state);
    void (*run)(unsigned slot, unsigned variant);
    void (*run_and_learn)(unsigned slot, hwpick_op *op);
};

extern const struct subject sort_stream, gemm_stream;

/* oracle.c */

struct oracle {
    double time_ns[MAX_GROUPS][MAX_WAYS]; /* Infinite where the variant cannot serve. */
    unsigned winners[MAX_GROUPS];
};

bool serves(hwpick_op *op, unsigned variant, const struct job *job);
void oracle_measure(struct oracle *oracle, const struct subject *subject, hwpick_op *op,
                    const struct job *jobs);

/* contender.c */

enum { ORACLE, ORACLE_AGAIN, LEARNING, RULES, TRY_ALL, FIXED, MAX_CONTENDERS = FIXED + MAX_WAYS };

struct spent {
    double cpu_ns, wall_ns;
};

struct contender {
    unsigned kind; /* FIXED + v always runs variant v, or the first where that cannot serve. */
    const struct subject *subject;
    const struct oracle *oracle;
    hwpick_op *op;
    uint64_t state;
    unsigned char kept[MAX_SHAPES]; /* By try-all: 1 + the winner. */
};

struct spent contender_run(struct contender *contender, const struct job *jobs, size_t count);

#endif
