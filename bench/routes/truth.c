#include "truth.h"

#include "stats/random.h"
#include "stats/robust.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SWEEPS 5
#define SLICE_NS (3 * HWPICK_MS)
#define DRAWS 20
#define TIMED_BITS (1 << 24)

/* The sizes timed so far, as bits by hash: a collision only costs a candidate. */
static uint8_t timed[TIMED_BITS / 8];
static hwpick_trial_fn *watched_run;

static size_t timed_bit(const uint64_t *dims)
{
    return (dims[0] + dims[1] * 4194319) % TIMED_BITS;
}

static int watch_run(struct hwpick_trial *trial)
{
    size_t bit = timed_bit(trial->sizes);
    if (!(timed[bit / 8] >> bit % 8 & 1) && !trial->checking)
        timed[bit / 8] |= (uint8_t)(1 << bit % 8);
    return watched_run(trial);
}

void calibrate_and_watch(hwpick_op *op, const struct hwpick_workload *workload, uint64_t budget_ns)
{
    struct hwpick_workload watched = *workload;
    watched_run = workload->run;
    watched.run = watch_run;
    bench_require(hwpick_calibrate(op, &watched, HWPICK_CALIBRATE(.budget_ns = budget_ns)));
}

static bool is_new(const struct truth *truth, struct size size)
{
    size_t bit = timed_bit(size.dims);
    for (size_t i = 0; i < truth->size_count; i++) {
        if (timed_bit(truth->sizes[i].dims) == bit)
            return false;
    }
    return !(timed[bit / 8] >> bit % 8 & 1);
}

/* One size from each cell of a logarithmic grid, unless the cell has none left. */
static void draw_sizes(struct truth *truth, const struct route_case *subject)
{
    uint64_t state = 1;
    unsigned columns = subject->test_sizes[0];
    unsigned rows = subject->test_sizes[1] ? subject->test_sizes[1] : 1;
    for (unsigned cell = 0; cell < columns * rows && truth->size_count < MAX_TEST_SIZES; cell++) {
        unsigned row = cell / columns;
        for (unsigned draw = 0; draw < DRAWS; draw++) {
            double x = (cell % columns + hwpick__random_unit(&state)) / columns;
            double y = (row + hwpick__random_unit(&state)) / rows;
            struct size size = {
                {size_along(subject->workload, 0, x), size_along(subject->workload, 1, y)}};
            if (is_new(truth, size)) {
                truth->sizes[truth->size_count++] = size;
                break;
            }
        }
    }
}

void truth_measure(struct truth *truth, struct sweeper *sweeper)
{
    static double time_ns[MAX_TEST_SIZES][SWEEPS][BENCH_MAX_CONTENDERS];
    *truth = (struct truth){.sweeper = sweeper};
    draw_sizes(truth, sweeper->subject);
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = 0; i < truth->size_count; i++)
            sweeper_time(sweeper, truth->sizes[i], 1, SLICE_NS, time_ns[i][sweep]);
    }
    for (size_t i = 0; i < truth->size_count; i++) {
        double best_ns = INFINITY;
        for (unsigned contender = 0; contender < sweeper->variant_count; contender++) {
            double samples[SWEEPS];
            for (unsigned sweep = 0; sweep < SWEEPS; sweep++)
                samples[sweep] = time_ns[i][sweep][contender];
            truth->loss[i][contender] = hwpick__median(samples, SWEEPS);
            best_ns = fmin(best_ns, truth->loss[i][contender]);
        }
        for (unsigned contender = 0; contender < sweeper->variant_count; contender++)
            truth->loss[i][contender] /= best_ns;
    }
}

static double loss_at(const struct truth *truth, size_t index, unsigned variant)
{
    for (unsigned contender = 0; contender < truth->sweeper->variant_count; contender++) {
        if (truth->sweeper->variants[contender] == variant)
            return truth->loss[index][contender];
    }
    abort(); /* A pick gave a variant that is not eligible. */
}

double truth_score(const struct truth *truth, const hwpick_op *op)
{
    double losses[MAX_TEST_SIZES];
    for (size_t i = 0; i < truth->size_count; i++)
        losses[i] = loss_at(truth, i, hwpick_pick_n(op, truth->sizes[i].dims, 2));
    return bench_geometric_mean(losses, truth->size_count);
}

double truth_drift(const struct truth *truth, struct sweeper *sweeper)
{
    static struct truth later;
    truth_measure(&later, sweeper);
    double losses[MAX_TEST_SIZES];
    for (size_t i = 0; i < truth->size_count; i++) {
        unsigned winner = 0;
        while (truth->loss[i][winner] > 1)
            winner++;
        losses[i] = later.loss[i][winner];
    }
    return bench_geometric_mean(losses, truth->size_count);
}

double truth_score_fixed(const struct truth *truth, unsigned contender)
{
    double losses[MAX_TEST_SIZES];
    for (size_t i = 0; i < truth->size_count; i++)
        losses[i] = truth->loss[i][contender];
    return bench_geometric_mean(losses, truth->size_count);
}

void truth_print_losses(const struct truth *truth, const hwpick_op *op)
{
    for (size_t i = 0; i < truth->size_count; i++) {
        const uint64_t *dims = truth->sizes[i].dims;
        unsigned variant = hwpick_pick_n(op, dims, 2);
        if (loss_at(truth, i, variant) > 1.1)
            printf("    at %" PRIu64 ", %" PRIu64 ": %s takes %.2fx\n", dims[0], dims[1],
                   hwpick_op_variant_name(op, variant), loss_at(truth, i, variant));
    }
}
