/* A pick among 128 leaves in 12 dimensions, beside the same tree compiled as `if`s. The tree is put
 * into the operation directly, since no timings would grow exactly this one. */
#include "timing.h"

#include "route/op.h"
#include "stats/random.h"

#include <stdio.h>

/* More random calls than a branch predictor can learn. */
enum { DIMS = 12, LEAVES = 128, VARIANTS = 16, CALLS = 1 << 14, FIXED_CALLS = 16 };
enum { ROUNDS = 21, SLICE_NS = 1000000 };

/* Forks are numbered as in a heap, from 1. No path meets a dimension twice, so every leaf is
 * reached. One fork in five asks for a multiple of 2, and the rest compare with a bound. */
#define DIM(fork, depth) ((depth) + ((depth) < 4 ? (fork) % 2 * 8 : 0))
#define IS_ALIGNED(fork) ((fork) % 5 == 0)
#define LIMIT(fork) (IS_ALIGNED(fork) ? 1u : (100u << (fork) % 3) + (fork))
#define WINNER(leaf) ((leaf)*7u % VARIANTS)

#define HOLDS(fork, depth)                                                                         \
    (IS_ALIGNED(fork) ? !(call[DIM(fork, depth)] & LIMIT(fork))                                    \
                      : call[DIM(fork, depth)] <= LIMIT(fork))
#define IFS_1(leaf, depth) WINNER(leaf)
#define IFS_2(fork, depth)                                                                         \
    (HOLDS(fork, depth) ? IFS_1(2 * (fork), (depth) + 1) : IFS_1(2 * (fork) + 1, (depth) + 1))
#define IFS_4(fork, depth)                                                                         \
    (HOLDS(fork, depth) ? IFS_2(2 * (fork), (depth) + 1) : IFS_2(2 * (fork) + 1, (depth) + 1))
#define IFS_8(fork, depth)                                                                         \
    (HOLDS(fork, depth) ? IFS_4(2 * (fork), (depth) + 1) : IFS_4(2 * (fork) + 1, (depth) + 1))
#define IFS_16(fork, depth)                                                                        \
    (HOLDS(fork, depth) ? IFS_8(2 * (fork), (depth) + 1) : IFS_8(2 * (fork) + 1, (depth) + 1))
#define IFS_32(fork, depth)                                                                        \
    (HOLDS(fork, depth) ? IFS_16(2 * (fork), (depth) + 1) : IFS_16(2 * (fork) + 1, (depth) + 1))
#define IFS_64(fork, depth)                                                                        \
    (HOLDS(fork, depth) ? IFS_32(2 * (fork), (depth) + 1) : IFS_32(2 * (fork) + 1, (depth) + 1))

/* Like a grown tree, it is deeper in some parts: these are the leaves under forks 4 to 7. */
static const unsigned quarters[] = {64, 16, 32, 16};

static __attribute__((noinline)) unsigned compiled_tree(const uint64_t *call)
{
    if (HOLDS(1, 0))
        return HOLDS(2, 1) ? IFS_64(4, 2) : IFS_16(5, 2);
    return HOLDS(3, 1) ? IFS_32(6, 2) : IFS_16(7, 2);
}

enum { IFS, PICK, AMONG, ONE_TERM, FIVE_TERMS, PRODUCT, CONTENDERS };

struct trial {
    hwpick_op *ops[CONTENDERS];
    bool allowed[VARIANTS];
    uint64_t calls[CALLS][DIMS];
    size_t first, mask; /* Choose the calls in use. */
    uint64_t sums[CONTENDERS];
};

static void add_forks(struct hwpick__tree *tree, unsigned number, unsigned depth, unsigned leaves)
{
    struct hwpick__fork *fork = &tree->forks[tree->fork_count++];
    leaves = depth == 2 ? quarters[number - 4] : leaves;
    if (leaves == 1) {
        *fork = (struct hwpick__fork){.otherwise = (uint32_t)tree->rank_count, .rank_count = 1};
        tree->ranks[tree->rank_count++] = (uint8_t)WINNER(number);
        return;
    }
    *fork = (struct hwpick__fork){.kind = IS_ALIGNED(number) ? HWPICK__FORK_ALIGNED
                                                             : HWPICK__FORK_AT_MOST,
                                  .dim = (uint8_t)DIM(number, depth),
                                  .limit = LIMIT(number)};
    add_forks(tree, 2 * number, depth + 1, leaves / 2);
    fork->otherwise = (uint32_t)tree->fork_count;
    add_forks(tree, 2 * number + 1, depth + 1, leaves / 2);
}

static hwpick_op *create_op(hwpick_context *context, const char *valid)
{
    char names[VARIANTS][4];
    struct hwpick_variant variants[VARIANTS];
    struct hwpick__fork forks[2 * LEAVES];
    uint8_t ranks[VARIANTS + LEAVES];
    for (unsigned i = 0; i < VARIANTS; i++) {
        snprintf(names[i], sizeof names[i], "%u", i);
        variants[i] = (struct hwpick_variant){.name = names[i], .valid = i ? valid : NULL};
        ranks[i] = (uint8_t)i;
    }
    hwpick_op *op;
    bench_require(hwpick_op_create(
        context, &op,
        HWPICK_OP(.name = "bench", .dims = "a b c d e f g h i j k l", HWPICK_VARIANTS(variants))));
    struct hwpick__tree tree = {forks, 0, ranks, VARIANTS, VARIANTS};
    add_forks(&tree, 1, 0, LEAVES);
    for (size_t i = 0; i < VARIANTS; i++)
        op->lanes[0].entrants[i].timed = true;
    struct hwpick__ladder_params params = hwpick__lane_params(&op->lanes[0]);
    params.tree = &tree;
    bench_require(hwpick__shelf_put(&op->shelves[0], &params));
    return op;
}

#define SUM_OF(choice)                                                                             \
    for (size_t i = 0; i < CALLS; i++) {                                                           \
        const uint64_t *call = calls[i & mask];                                                    \
        sum += (choice);                                                                           \
    }

static void run_calls(void *user, unsigned contender, uint64_t passes)
{
    struct trial *trial = user;
    uint64_t(*calls)[DIMS] = trial->calls + trial->first;
    size_t mask = trial->mask;
    const hwpick_op *op = trial->ops[contender];
    for (uint64_t pass = 0; pass < passes; pass++) {
        uint64_t sum = 0;
        if (contender == IFS) {
            SUM_OF(compiled_tree(call))
        } else if (contender == AMONG) {
            SUM_OF(hwpick_pick_among(op, call, DIMS, trial->allowed))
        } else {
            SUM_OF(hwpick_pick_n(op, call, DIMS))
        }
        trial->sums[contender] = sum;
    }
}

static void time_calls(struct trial *trial, size_t first, size_t mask, double *time_ns)
{
    trial->first = first;
    trial->mask = mask;
    bench_compare(run_calls, trial, CONTENDERS, ROUNDS, SLICE_NS, time_ns);
    for (size_t i = 0; i < CONTENDERS; i++) {
        time_ns[i] /= CALLS;
        if (trial->sums[i] != trial->sums[IFS]) {
            fputs("the pick and the compiled tree chose differently\n", stderr);
            exit(2);
        }
    }
}

int main(void)
{
    /* Each `valid` holds for every call, so that all choose alike. */
    static const char *const rows[CONTENDERS][2] = {
        {"compiled as ifs"},
        {"hwpick_pick_n"},
        {"hwpick_pick_among"},
        {"a valid of one term", "a % 1Mi != 100k"},
        {"a valid of five terms", "a % 1Mi != 100k && b < 1Mi && c >= 1 && d % 64Ki != 0 && e > 0"},
        {"a valid with a product", "a * b * c >= 1"},
    };
    static struct trial trial;
    hwpick_context *context;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    for (size_t i = 0; i < CONTENDERS; i++)
        trial.ops[i] = create_op(context, rows[i][1]);
    for (size_t i = 0; i < VARIANTS; i++)
        trial.allowed[i] = true;
    uint64_t seed = 1;
    for (size_t i = 0; i < CALLS; i++) {
        for (size_t dim = 0; dim < DIMS; dim++) {
            uint64_t octave = UINT64_C(1) << hwpick__random(&seed) % 16;
            trial.calls[i][dim] = octave + hwpick__random(&seed) % octave;
        }
    }

    double random_ns[CONTENDERS], time_ns[CONTENDERS], fixed_ns[CONTENDERS][FIXED_CALLS];
    time_calls(&trial, 0, CALLS - 1, random_ns);
    for (size_t call = 0; call < FIXED_CALLS; call++) {
        time_calls(&trial, call, 0, time_ns);
        for (size_t i = 0; i < CONTENDERS; i++)
            fixed_ns[i][call] = time_ns[i];
    }
    printf("%-24s  random calls  ratio  one call  ratio\n", "128 leaves");
    for (size_t i = 0; i < CONTENDERS; i++) {
        time_ns[i] = bench_geometric_mean(fixed_ns[i], FIXED_CALLS);
        printf("%-24s%11.2f ns%7.2f%7.2f ns%7.2f\n", rows[i][0], random_ns[i],
               random_ns[i] / random_ns[IFS], time_ns[i], time_ns[i] / time_ns[IFS]);
    }
    hwpick_close(context);
    return !bench_verdict("pick / ifs, random calls", random_ns[PICK] / random_ns[IFS], 2);
}
