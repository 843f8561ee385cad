/* hwpick evaluate: how near to the best an operation's choices come on a file of timings. */
#ifndef HWPICK_CLI_EVALUATE_EVALUATE_H
#define HWPICK_CLI_EVALUATE_EVALUATE_H

#include "common/call_table.h"
#include "common/subject.h"

struct cost {
    unsigned variant;
    double ns;
};

/* A call, and what each variant that was timed on it and may serve it costs there. */
struct timed_call {
    const uint64_t *values;
    const struct cost *costs; /* At least one. */
    size_t cost_count;
    struct cost best;
    struct cost routed; /* Set by score_picks(). */
};

struct timed_calls {
    struct timed_call *calls;
    size_t count;
    size_t left_out; /* Rows of variants that are unknown, or that no pick could give there. */
};

/* calls.c. The result lives in the arena of `stored`, and points into `list`. A set-up cost is
 * spread over `expected_calls`, unless that is 0. */
hwpick_status timed_calls_gather(struct stored *stored, const struct timing_list *list,
                                 uint64_t expected_calls, struct timed_calls *out);

/* score.c. A score is the geometric mean of chosen / best. */
double score_picks(const hwpick_op *op, size_t dim_count, struct timed_calls *calls);

/* Each call goes to the first of these that was timed on it. */
struct fixed_order {
    unsigned variants[HWPICK_MAX_VARIANTS];
    size_t count;
    unsigned busiest; /* The one that takes the most calls. */
    double ratio;
};

hwpick_status score_fixed_order(const struct timed_calls *calls, struct fixed_order *out);

#endif
