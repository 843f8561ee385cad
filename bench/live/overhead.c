/* What begin and end cost beyond a pick, on the real clock, around kernels that do next to nothing.
 * Each round has a new operation, so all of its learning is counted. */
#include "host.h"

#include "stats/robust.h"

#include <stdio.h>

enum { MAX_DIMS = 7, SHAPES = 16, ROUNDS = 11, CALLS = 20000000, FEW_CALLS = 1000000 };

#define ALIGNED __attribute__((noinline, aligned(64)))

#define KERNEL(name, step)                                                                         \
    static ALIGNED uint64_t name(uint64_t sum)                                                     \
    {                                                                                              \
        __asm__ volatile("");                                                                      \
        return sum + (step);                                                                       \
    }
KERNEL(small, 1)
KERNEL(medium, 2)
KERNEL(large, 3)

static uint64_t (*const kernels[])(uint64_t) = {small, medium, large};

static const struct hwpick_variant variants[] = {
    {.name = "small"},
    {.name = "medium", .when = "a >= 64", .valid = "true"},
    {.name = "large", .when = "a >= 4Ki", .valid = "true"},
};

static uint64_t shapes[SHAPES][MAX_DIMS];

#define LOOPS(dims, pick)                                                                          \
    static ALIGNED void pick_##dims(hwpick_op *op, unsigned calls)                                 \
    {                                                                                              \
        uint64_t sum = 0;                                                                          \
        for (unsigned i = 0; i < calls; i++) {                                                     \
            const uint64_t *sizes = shapes[i % SHAPES];                                            \
            sum = kernels[pick](sum);                                                              \
        }                                                                                          \
    }                                                                                              \
    static ALIGNED void live_##dims(hwpick_op *op, unsigned calls)                                 \
    {                                                                                              \
        uint64_t sum = 0;                                                                          \
        for (unsigned i = 0; i < calls; i++) {                                                     \
            struct hwpick_call call;                                                               \
            sum = kernels[hwpick_begin(op, shapes[i % SHAPES], dims, NULL, &call)](sum);           \
            hwpick_end(&call);                                                                     \
        }                                                                                          \
    }
LOOPS(1, hwpick_pick(op, sizes[0]))
LOOPS(2, hwpick_pick2(op, sizes[0], sizes[1]))
LOOPS(7, hwpick_pick_n(op, sizes, 7))

typedef void loop_fn(hwpick_op *op, unsigned calls);

static const struct form {
    const char *name, *dims;
    loop_fn *loops[2];
} forms[] = {
    {"1 dimension", "a", {pick_1, live_1}},
    {"2 dimensions", "a b", {pick_2, live_2}},
    {"7 dimensions", "a b c d e f g", {pick_7, live_7}},
};

struct runner {
    loop_fn *loop;
    hwpick_op *op;
    unsigned calls;
    pthread_barrier_t *start;
    double cpu_ns;
};

static void *run_loop(void *user)
{
    struct runner *runner = user;
    pthread_barrier_wait(runner->start);
    double start_ns = host_thread_cpu_ns();
    runner->loop(runner->op, runner->calls);
    runner->cpu_ns = host_thread_cpu_ns() - start_ns;
    return NULL;
}

/* The CPU time of one call, when each thread makes `calls` on one operation. */
static double call_ns(const char *dims, loop_fn *loop, unsigned thread_count, unsigned calls)
{
    hwpick_context *context = host_open(NULL, NULL);
    hwpick_op *op;
    bench_require(hwpick_op_create(
        context, &op, HWPICK_OP(.name = "trivial", .dims = dims, HWPICK_VARIANTS(variants))));
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, thread_count);
    pthread_t threads[HOST_MAX_THREADS];
    struct runner runners[HOST_MAX_THREADS];
    for (unsigned i = 0; i < thread_count; i++) {
        runners[i] = (struct runner){loop, op, calls, &start, 0};
        threads[i] = host_start(run_loop, &runners[i]);
    }
    double sum_ns = 0;
    for (unsigned i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        sum_ns += runners[i].cpu_ns;
    }
    pthread_barrier_destroy(&start);
    hwpick_close(context);
    return sum_ns / thread_count / calls;
}

static double extra_ns(const struct form *form, unsigned thread_count, unsigned calls)
{
    double times_ns[2][ROUNDS], extras_ns[ROUNDS];
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned turn = 0; turn < 2; turn++) {
            unsigned live = (round + turn) % 2;
            times_ns[live][round] = call_ns(form->dims, form->loops[live], thread_count, calls);
        }
        extras_ns[round] = times_ns[1][round] - times_ns[0][round];
    }
    printf("%s, %u thread%s, the first %u million calls: pick %.2f ns, begin and end %.2f ns\n",
           form->name, thread_count, thread_count > 1 ? "s" : "", calls / 1000000,
           hwpick__median(times_ns[0], ROUNDS), hwpick__median(times_ns[1], ROUNDS));
    return hwpick__median(extras_ns, ROUNDS);
}

int main(void)
{
    for (unsigned i = 0; i < SHAPES; i++)
        for (unsigned d = 0; d < MAX_DIMS; d++)
            shapes[i][d] = d ? 1 + (i * 7 + d) % 24 : UINT64_C(3) << i;
    bool met = true;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        extra_ns(&forms[i], 1, FEW_CALLS);
        met &= bench_verdict("  ns beyond a pick", extra_ns(&forms[i], 1, CALLS), 2);
        met &= bench_verdict("  ns beyond a pick", extra_ns(&forms[i], host_cpus(), CALLS), 2);
    }
    return met ? 0 : 1;
}
