/* What begin and end cost beyond a pick, on the real clock, around kernels that do next to nothing.
 * Each round has a new operation, so all of its learning is counted. Then what a live tree adds
 * to a pick and the call that follows it, by the tree's depth. */
#include "host.h"

#include "route/op.h"
#include "stats/robust.h"

#include <math.h>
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

enum { DEEPEST = 8, OCTAVES = 12, SCATTERED = 1 << 16 };

static uint64_t scattered[SCATTERED][2];

static double draw_share(void)
{
    static uint64_t state;
    state = state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (double)(state >> 11) * 0x1p-53;
}

static uint64_t size_at(double share)
{
    return (uint64_t)exp2(4 + OCTAVES * share);
}

struct square {
    double low[2], high[2];
};

/* Cuts the dimensions in turn, near the middle. One leaf in four is left to the rules. */
static void grow_evenly(struct hwpick__tree *tree, struct square square, unsigned depth)
{
    struct hwpick__fork *fork = &tree->forks[tree->fork_count++];
    if (!depth) {
        unsigned variant = (unsigned)(4 * draw_share());
        *fork = (struct hwpick__fork){.otherwise = variant % 3, .rank_count = variant < 3};
        return;
    }
    uint8_t dim = depth % 2;
    double cut = square.low[dim] + (square.high[dim] - square.low[dim]) * (0.4 + draw_share() / 5);
    *fork = (struct hwpick__fork){.kind = HWPICK__FORK_AT_MOST, .dim = dim, .limit = size_at(cut)};
    struct square yes = square, no = square;
    yes.high[dim] = no.low[dim] = cut;
    grow_evenly(tree, yes, depth - 1);
    fork->otherwise = (uint32_t)tree->fork_count;
    grow_evenly(tree, no, depth - 1);
}

static hwpick_op *op_with_tree(hwpick_context *context, unsigned depth)
{
    hwpick_op *op;
    bench_require(hwpick_op_create(
        context, &op, HWPICK_OP(.name = "trivial", .dims = "a b", HWPICK_VARIANTS(variants))));
    if (!depth)
        return op;
    struct hwpick__tree tree = {.forks = calloc((size_t)2 << depth, sizeof *tree.forks),
                                .ranks = calloc(3, 1),
                                .rank_count = 3};
    if (!tree.forks || !tree.ranks) {
        perror("a live tree");
        exit(2);
    }
    for (uint8_t i = 0; i < 3; i++)
        tree.ranks[i] = i;
    grow_evenly(&tree, (struct square){{0, 0}, {1, 1}}, depth);
    bench_require(hwpick__op_swap_learnt(op, 0, &tree) ? HWPICK_OK : HWPICK_ERR_NO_MEMORY);
    hwpick__tree_release(&tree);
    return op;
}

struct forest {
    hwpick_op *ops[DEEPEST + 1];
    size_t shape_mask;
};

static ALIGNED void pick_at_depth(void *user, unsigned depth, uint64_t calls)
{
    const struct forest *forest = user;
    const hwpick_op *op = forest->ops[depth];
    static size_t next;
    uint64_t sum = 0;
    for (size_t i = next, mask = forest->shape_mask; i < next + calls; i++)
        sum = kernels[hwpick_pick2(op, scattered[i & mask][0], scattered[i & mask][1])](sum);
    next += calls;
}

static void compare_depths(void)
{
    for (size_t i = 0; i < SCATTERED; i++)
        for (size_t d = 0; d < 2; d++)
            scattered[i][d] = size_at(draw_share());
    hwpick_context *contexts[DEEPEST + 1];
    struct forest forest;
    for (unsigned depth = 0; depth <= DEEPEST; depth++) {
        contexts[depth] = host_open(NULL, NULL);
        forest.ops[depth] = op_with_tree(contexts[depth], depth);
    }
    static const size_t shape_counts[] = {SHAPES, SCATTERED};
    for (size_t i = 0; i < 2; i++) {
        double times_ns[DEEPEST + 1];
        forest.shape_mask = shape_counts[i] - 1;
        bench_compare(pick_at_depth, &forest, DEEPEST + 1, ROUNDS, 3000000, times_ns);
        printf("%zu shapes: a pick and its call %.1f ns, and with a live tree 1 to %d deep",
               shape_counts[i], times_ns[0], DEEPEST);
        for (unsigned depth = 1; depth <= DEEPEST; depth++)
            printf(" %+.1f", times_ns[depth] - times_ns[0]);
        puts(" ns");
    }
    for (unsigned depth = 0; depth <= DEEPEST; depth++)
        hwpick_close(contexts[depth]);
}

int main(void)
{
    for (unsigned i = 0; i < SHAPES; i++)
        for (unsigned d = 0; d < MAX_DIMS; d++)
            shapes[i][d] = d ? 1 + (i * 7 + d) % 24 : UINT64_C(3) << i;
    compare_depths();
    bool met = true;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        extra_ns(&forms[i], 1, FEW_CALLS);
        met &= bench_verdict("  ns beyond a pick", extra_ns(&forms[i], 1, CALLS), 2);
        met &= bench_verdict("  ns beyond a pick", extra_ns(&forms[i], host_cpus(), CALLS), 2);
    }
    return met ? 0 : 1;
}
