#include "real.h"

#include "stats/random.h"
#include "stats/robust.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SLICE_NS (2 * HWPICK_MS)

static void fail(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    exit(2);
}

static uint64_t draw_size(uint64_t min, uint64_t max, uint64_t multiple, double share)
{
    uint64_t least = (min + multiple - 1) / multiple, most = max / multiple;
    return multiple * (uint64_t)((double)least * pow((double)(most + 1) / (double)least, share));
}

void truth_draw(struct truth *truth, const struct subject *subject, const hwpick_op *op)
{
    uint64_t state = 1;
    truth->call_count = subject->call_count;
    for (size_t i = 0; i < truth->call_count; i++) {
        uint64_t multiple = i % 3 == 0 && subject->round_multiple ? subject->round_multiple : 1;
        const struct hwpick_dim *dim;
        for (size_t d = 0; (dim = hwpick_op_dim(op, d)); d++) {
            double share = hwpick__random_unit(&state);
            if (d == 0)
                share = ((double)i + share) / (double)truth->call_count;
            truth->calls[i].sizes[d] = dim->kind == HWPICK_DIM_CATEGORY
                                           ? hwpick__random(&state) % dim->category_count
                                           : draw_size(subject->workload->min[d],
                                                       subject->workload->max[d], multiple, share);
        }
    }
}

struct runner {
    const struct hwpick_workload *workload;
    struct hwpick_trial trial;
    uint64_t state; /* Never rewound, so no input is seen twice, even by two variants. */
    uint64_t calls;
};

static void prepare(struct runner *runner, const struct call *call)
{
    memcpy(runner->trial.sizes, call->sizes, sizeof call->sizes);
    if (runner->workload->prepare(&runner->trial) != 0)
        fail("the workload", "it could not prepare");
}

static void run_calls(void *user, unsigned variant, uint64_t calls)
{
    struct runner *runner = user;
    runner->trial.variant = variant;
    runner->calls += calls;
    for (uint64_t i = 0; i < calls; i++) {
        runner->trial.input = hwpick__random(&runner->state);
        if (runner->workload->run(&runner->trial) != 0)
            fail("the workload", "a call failed");
    }
}

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Every variant works on this thread, whose own clock leaves out what other processes take. */
static double time_slice_ns(struct runner *runner, unsigned variant)
{
    bench_time_ns(run_calls, runner, variant, SLICE_NS / 10); /* Warms up. */
    runner->calls = 0;
    double start_ns = thread_ns();
    bench_time_ns(run_calls, runner, variant, SLICE_NS);
    return (thread_ns() - start_ns) / (double)runner->calls;
}

static void time_round(struct runner *runner, hwpick_op *op, struct call *call, unsigned round)
{
    prepare(runner, call);
    for (unsigned turn = 0; turn < MAX_WAYS; turn++) {
        unsigned variant = (turn + round) % MAX_WAYS;
        bool serves =
            hwpick_op_valid(op, variant, call->sizes, MAX_RANK) && hwpick_op_eligible(op, variant);
        call->time_ns[variant][round] = serves ? time_slice_ns(runner, variant) : INFINITY;
    }
}

/* A round visits every call, so a slow spell of the machine spoils one sample of each at most. */
void truth_measure(struct truth *truth, const struct subject *subject, hwpick_op *op)
{
    struct runner runner = {.workload = subject->workload, .trial.user = subject->workload->user};
    size_t most_bytes = 0;
    for (size_t i = 0; i < truth->call_count; i++) {
        prepare(&runner, &truth->calls[i]);
        most_bytes =
            runner.trial.output_bytes > most_bytes ? runner.trial.output_bytes : most_bytes;
    }
    if (posix_memalign(&runner.trial.output, 64, most_bytes) != 0)
        fail("the workload", "out of memory");
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < truth->call_count; i++)
            time_round(&runner, op, &truth->calls[i], round);
    }
    free(runner.trial.output);
}

bool truth_load(struct truth *truth, const char *path)
{
    static struct truth stored;
    FILE *file = fopen(path, "rb");
    if (!file && errno == ENOENT)
        return false;
    if (!file)
        fail(path, strerror(errno));
    bool same = fread(&stored, sizeof stored, 1, file) == 1 && fgetc(file) == EOF &&
                stored.call_count == truth->call_count;
    fclose(file);
    for (size_t i = 0; same && i < truth->call_count; i++)
        same = !memcmp(stored.calls[i].sizes, truth->calls[i].sizes, sizeof stored.calls->sizes);
    if (!same)
        fail(path, "it does not hold this benchmark's calls; name another file, or remove it");
    *truth = stored;
    return true;
}

void truth_save(const struct truth *truth, const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(truth, sizeof *truth, 1, file) != 1 || fclose(file) != 0)
        fail(path, strerror(errno));
}

double call_time_ns(const struct call *call, unsigned variant, unsigned first, unsigned step)
{
    if (isinf(call->time_ns[variant][0]))
        return INFINITY;
    double samples[ROUNDS];
    size_t count = 0;
    for (unsigned round = first; round < ROUNDS; round += step)
        samples[count++] = call->time_ns[variant][round];
    return hwpick__median(samples, count);
}

unsigned call_winner(const struct call *call, unsigned first, unsigned step)
{
    unsigned winner = 0;
    for (unsigned variant = 1; variant < MAX_WAYS; variant++) {
        if (call_time_ns(call, variant, first, step) < call_time_ns(call, winner, first, step))
            winner = variant;
    }
    return winner;
}
