/* The matrix example's stream: 256 shapes, some far more often than others. */
#include "streams.h"

#include "stats/random.h"
#include "stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct gemm slots[BATCH_CALLS];

static void draw(struct job *jobs, size_t count, uint64_t seed)
{
    struct stream stream;
    stream_init(&stream, seed);
    for (size_t i = 0; i < count; i++) {
        unsigned shape = stream_next(&stream);
        jobs[i] =
            (struct job){.shape = shape, .group = shape, .part = (unsigned)(i * PARTS / count)};
        memcpy(jobs[i].sizes, stream.shapes[shape], sizeof *stream.shapes);
    }
}

static void prepare(unsigned slot, const struct job *job, uint64_t *state)
{
    static _Alignas(64) float product[GEMM_MAX_SIDE * GEMM_MAX_SIDE];
    struct hwpick_trial operands = {.input = hwpick__random(state), .output = product};
    memcpy(operands.sizes, job->sizes, sizeof job->sizes);
    gemm_workload.prepare(&operands);
    slots[slot] = gemm_of_trial(&operands);
}

static void require_ran(bool ran)
{
    if (ran)
        return;
    fputs("a variant could not run\n", stderr);
    exit(2);
}

static void run(unsigned slot, unsigned variant)
{
    require_ran(gemm_kernels[variant](&slots[slot]));
}

static void run_and_learn(unsigned slot, hwpick_op *op)
{
    require_ran(gemm_learning(op, &slots[slot]));
}

const struct subject gemm_stream = {
    .name = "gemm",
    .params = &gemm_op_params,
    .call_count = 120000,
    .part_names = (const char *const[]){"first third", "second third", "last third"},
    .tries = 3, /* A shape's first call may generate code. */
    .fixed_stride = 1,
    .draw = draw,
    .prepare = prepare,
    .run = run,
    .run_and_learn = run_and_learn,
};
