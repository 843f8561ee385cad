#include "learn.h"

#include "output.h"
#include "race.h"
#include "stream.h"

#include <inttypes.h>
#include <string.h>

static void find_busiest(const struct stream *stream, double *work, uint64_t *busiest)
{
    for (size_t place = 0; place < BUSIEST_SHAPES; place++) {
        unsigned most = 0;
        for (unsigned i = 1; i < STREAM_SHAPES; i++)
            most = work[i] > work[most] ? i : most;
        memcpy(busiest + place * GEMM_DIMS, stream->shapes[most], sizeof *stream->shapes);
        work[most] = -1;
    }
}

static void print_totals(hwpick_op *op, unsigned calls)
{
    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    hwpick_op_live_totals(op, &totals);
    printf("Of %u calls, %" PRIu64 " were timed and %" PRIu64 " were trials.\n"
           "They took about %.0f ms, and would have taken about %.0f ms by the rules.\n",
           calls, totals.timed_calls, totals.trials, totals.time_ns / 1e6,
           totals.rules_time_ns / 1e6);
}

bool learn_from_stream(hwpick_op *op, unsigned calls, uint64_t busiest[BUSIEST_SHAPES * GEMM_DIMS])
{
    static _Alignas(64) float product[GEMM_MAX_SIDE * GEMM_MAX_SIDE];
    struct hwpick_trial operands = {.output = product};
    double work[STREAM_SHAPES] = {0};
    struct stream stream;
    stream_init(&stream, 1);
    gemm_workload.prepare(&operands); /* Fills the pool of operands. */
    for (unsigned i = 0; i < calls; i++) {
        unsigned shape = stream_next(&stream);
        memcpy(operands.sizes, stream.shapes[shape], sizeof *stream.shapes);
        operands.input = next_input(operands.input);
        struct gemm call = gemm_of_trial(&operands);
        if (!gemm_learning(op, &call)) {
            complain("sgemm", "a variant could not run %d x %d x %d", call.m, call.n, call.k);
            return false;
        }
        work[shape] += call.m * call.n * call.k;
    }
    find_busiest(&stream, work, busiest);
    print_totals(op, calls);
    return true;
}
