/* A simulated program that wraps its calls in begin and end, on a clock that only they advance. */
#ifndef HWPICK_TESTS_LIVE_H
#define HWPICK_TESTS_LIVE_H

#include "support/test.h"

/* By live_cost_ns(), PLAIN is the best under a size of 3,333 and WIDE above. Any other variant
 * takes half the time of the better of those. */
enum { PLAIN, WIDE, THIRD, LIVE_VARIANTS = 8, LIVE_DIMS = 3 };
enum { SMALL_SIZE = 256, LARGE_SIZE = 32768 };
/* Enough to learn from. */
enum { LIVE_CALLS = 4000 };

struct live_tally {
    unsigned calls[LIVE_VARIANTS];
    unsigned timed;
    unsigned trials; /* Calls that did not go where a pick would have sent them. */
    double spent_ns;
    double picked_ns; /* What the picks' variants would have taken. */
    double best_ns;
};

struct live {
    /* The script, which live_open() fills in where it is zero. It may be changed at any time. */
    double (*cost_ns)(unsigned variant, const uint64_t *sizes);
    double slowdown[LIVE_VARIANTS];
    uint64_t min_size, max_size; /* Of the first dimension. By default 64 and 256Ki. */
    bool recurring;              /* Only powers of two. */
    void (*draw_rest)(struct live *live, uint64_t *sizes); /* The other dimensions. */
    const bool *allowed;
    /* Is told of each call, before it ends. It may end it. */
    void (*watch)(struct live *live, const uint64_t *sizes, unsigned variant,
                  struct hwpick_call *call);

    uint64_t seed;
    uint64_t now_ns;
    hwpick_context *context;
    hwpick_op *op;
    struct log_record log;
    const struct hwpick_explanation *explanation;
};

/* PLAIN and WIDE over "n". The rules keep WIDE for sizes from 128Ki, which is far too late. */
extern const struct hwpick_op_params live_misjudged;
/* The same, with rules that are right. */
extern const struct hwpick_op_params live_well_judged;

double live_cost_ns(unsigned variant, const uint64_t *sizes);

/* Opens the app "live" with the profile "live.profile", and creates the operation. */
void live_open(struct live *live, const struct hwpick_op_params *params);
/* The same, with other context parameters, to which it adds the app, the clock and the log. */
hwpick_status live_try_open(struct live *live, struct hwpick_params open,
                            const struct hwpick_op_params *params);
void live_close(struct live *live);

void live_draw(struct live *live, uint64_t sizes[LIVE_DIMS]);
/* With up to 5% of noise. */
double live_time_ns(struct live *live, unsigned variant, const uint64_t *sizes);
struct live_tally live_run(struct live *live, unsigned calls);

/* Checks and times the variants over those sizes. */
void live_calibrate(struct live *live, uint64_t min_size, uint64_t max_size);

/* The time of plain picks over the best time, on the script's calls. */
double live_regret(struct live *live);

/* A hash of the picks at many sizes. */
uint64_t live_picks(const struct live *live);

/* Valid until the next call or live_close(). It has been checked against a pick. */
const struct hwpick_explanation *live_explain(struct live *live, uint64_t size);

struct hwpick_live_totals live_totals(const struct live *live);

/* PLAIN has small calls and WIDE large ones, and little is lost between them. */
#define assert_learnt(live)                                                                        \
    (assert_int_equal(hwpick_pick((live)->op, SMALL_SIZE), PLAIN),                                 \
     assert_int_equal(hwpick_pick((live)->op, LARGE_SIZE), WIDE),                                  \
     assert_at_most(live_regret(live), 1.04))

#endif
