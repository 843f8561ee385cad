/* A pick and the call that follows it, beside the `if` chain that it replaces. The variants do next
 * to nothing, which is the worst case for the ratio. */
#include "timing.h"

#include "stats/random.h"

#include <stdio.h>
#include <stdlib.h>

/* More random sizes than a branch predictor can learn. */
enum { CALLS = 1 << 16, MAX_THRESHOLDS = 4, ROUNDS = 21, SLICE_NS = 1000000 };

struct call {
    uint32_t x;
    uint32_t y;
};

struct trial {
    const hwpick_op *op;
    uint64_t (*loops[2])(const hwpick_op *op, const struct call *calls);
    struct call calls[CALLS];
};

#define ALIGNED __attribute__((noinline, aligned(64)))

/* The empty assembly keeps the compiler from learning anything about the body. */
#define VARIANT(n)                                                                                 \
    static ALIGNED uint64_t variant_##n(uint64_t size)                                             \
    {                                                                                              \
        __asm__ volatile("" : "+r"(size) : : "memory");                                            \
        return size + (n);                                                                         \
    }
VARIANT(0)
VARIANT(1)
VARIANT(2)
VARIANT(3)
VARIANT(4)

static uint64_t (*const implementations[])(uint64_t) = {variant_0, variant_1, variant_2, variant_3,
                                                        variant_4};

/* Each way of choosing sits in a function of its own, as a library's entry point would. */
#define ENTRY(name, choice)                                                                        \
    static ALIGNED uint64_t name(const hwpick_op *op, uint64_t x, uint64_t y)                      \
    {                                                                                              \
        (void)op;                                                                                  \
        (void)y;                                                                                   \
        return choice;                                                                             \
    }                                                                                              \
    static ALIGNED uint64_t loop_##name(const hwpick_op *op, const struct call *calls)             \
    {                                                                                              \
        uint64_t sum = 0;                                                                          \
        for (size_t i = 0; i < CALLS; i++)                                                         \
            sum += name(op, calls[i].x, calls[i].y);                                               \
        return sum;                                                                                \
    }

#define CHAIN_1(rest) x < 64 ? variant_0(x) : (rest)
#define CHAIN_2(rest) CHAIN_1(x < 1024 ? variant_1(x) : (rest))
#define CHAIN_3(rest) CHAIN_2(x < 16384 ? variant_2(x) : (rest))
#define CHAIN_4(rest) CHAIN_3(x < 262144 ? variant_3(x) : (rest))
ENTRY(chain_1, CHAIN_1(variant_1(x)))
ENTRY(chain_2, CHAIN_2(variant_2(x)))
ENTRY(chain_3, CHAIN_3(variant_3(x)))
ENTRY(chain_4, CHAIN_4(variant_4(x)))
ENTRY(picked, implementations[hwpick_pick(op, x)](x))

#define PLANE_1(rest) x < 64 || y < 4 ? variant_0(x) : (rest)
#define PLANE_2(rest) PLANE_1(x < 1024 || y < 16 ? variant_1(x) : (rest))
#define PLANE_3(rest) PLANE_2(x < 16384 || y < 64 ? variant_2(x) : (rest))
#define PLANE_4(rest) PLANE_3(x < 262144 || y < 256 ? variant_3(x) : (rest))
ENTRY(plane_1, PLANE_1(variant_1(x)))
ENTRY(plane_2, PLANE_2(variant_2(x)))
ENTRY(plane_3, PLANE_3(variant_3(x)))
ENTRY(plane_4, PLANE_4(variant_4(x)))
ENTRY(picked2, implementations[hwpick_pick2(op, x, y)](x))

static const struct hwpick_variant rules[2][MAX_THRESHOLDS + 1] = {
    {{.name = "0"},
     {.name = "1", .when = "x >= 64"},
     {.name = "2", .when = "x >= 1Ki"},
     {.name = "3", .when = "x >= 16Ki"},
     {.name = "4", .when = "x >= 256Ki"}},
    {{.name = "0"},
     {.name = "1", .when = "x >= 64 && y >= 4"},
     {.name = "2", .when = "x >= 1Ki && y >= 16"},
     {.name = "3", .when = "x >= 16Ki && y >= 64"},
     {.name = "4", .when = "x >= 256Ki && y >= 256"}},
};

static uint64_t (*const chains[2][MAX_THRESHOLDS])(const hwpick_op *, const struct call *) = {
    {loop_chain_1, loop_chain_2, loop_chain_3, loop_chain_4},
    {loop_plane_1, loop_plane_2, loop_plane_3, loop_plane_4},
};

static void run_loop(void *user, unsigned contender, uint64_t calls)
{
    const struct trial *trial = user;
    for (uint64_t i = 0; i < calls; i++)
        trial->loops[contender](trial->op, trial->calls);
}

/* Gives nanoseconds a call for the chain and for the pick. */
static void time_trial(struct trial *trial, double *time_ns)
{
    if (trial->loops[0](trial->op, trial->calls) != trial->loops[1](trial->op, trial->calls)) {
        fputs("the pick and the chain chose differently\n", stderr);
        exit(2);
    }
    bench_compare(run_loop, trial, 2, ROUNDS, SLICE_NS, time_ns);
    time_ns[0] /= CALLS;
    time_ns[1] /= CALLS;
}

static struct call call_in_range(uint64_t x_range, uint64_t y_range)
{
    return (struct call){16u << 4 * x_range, 2u << 2 * y_range};
}

/* One size at a time, from each range in turn. */
static void time_fixed(struct trial *trial, unsigned ranges, double *time_ns)
{
    double each[2][MAX_THRESHOLDS + 1];
    for (unsigned range = 0; range < ranges; range++) {
        for (size_t i = 0; i < CALLS; i++)
            trial->calls[i] = call_in_range(range, range);
        time_trial(trial, time_ns);
        each[0][range] = time_ns[0];
        each[1][range] = time_ns[1];
    }
    time_ns[0] = bench_geometric_mean(each[0], ranges);
    time_ns[1] = bench_geometric_mean(each[1], ranges);
}

static void time_random(struct trial *trial, unsigned ranges, double *time_ns)
{
    uint64_t seed = ranges;
    for (size_t i = 0; i < CALLS; i++) {
        uint64_t x_range = hwpick__random(&seed) % ranges;
        trial->calls[i] = call_in_range(x_range, hwpick__random(&seed) % ranges);
    }
    time_trial(trial, time_ns);
}

static bool bench_dimensions(hwpick_context *context, unsigned dims, double fixed_target,
                             double random_target)
{
    static struct trial trial;
    double ratios[2][MAX_THRESHOLDS];
    printf("%u-D thresholds  fixed: chain     pick  ratio  random: chain     pick  ratio\n", dims);
    for (unsigned count = 1; count <= MAX_THRESHOLDS; count++) {
        hwpick_op *op;
        bench_require(
            hwpick_op_create(context, &op,
                             HWPICK_OP(.name = "bench", .dims = dims == 1 ? "x" : "x, y",
                                       .variants = rules[dims - 1], .variant_count = count + 1,
                                       .variant_size = sizeof **rules)));
        trial.op = op;
        trial.loops[0] = chains[dims - 1][count - 1];
        trial.loops[1] = dims == 1 ? loop_picked : loop_picked2;
        printf("%14u", count);
        for (int random = 0; random < 2; random++) {
            double time_ns[2];
            (random ? time_random : time_fixed)(&trial, count + 1, time_ns);
            ratios[random][count - 1] = time_ns[1] / time_ns[0];
            printf("%*.2f ns%6.2f ns%7.2f", 11 + random, time_ns[0], time_ns[1],
                   time_ns[1] / time_ns[0]);
        }
        putchar('\n');
        hwpick_op_destroy(op);
    }
    bool fixed = bench_verdict("pick / chain, fixed sizes",
                               bench_geometric_mean(ratios[0], MAX_THRESHOLDS), fixed_target);
    bool random = bench_verdict("pick / chain, random sizes",
                                bench_geometric_mean(ratios[1], MAX_THRESHOLDS), random_target);
    return fixed && random;
}

int main(void)
{
    hwpick_context *context;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    bool met = bench_dimensions(context, 1, 1.1, 1.25);
    met &= bench_dimensions(context, 2, 1.3, 1.3);
    hwpick_close(context);
    return met ? 0 : 1;
}
