/* The time and memory that importing and fitting many timings takes, and how they grow. */
#include "timing.h"

#include "base/clock.h"
#include "stats/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { VARIANTS = 60, DIMS = 16, CALLS = 5000, SCALE = 10 };

/* Each variant is a tile over three of the sizes, and pays for its padding and its start. */
static double tile_cost_ns(size_t variant, const uint64_t *sizes)
{
    double work = 1, padded = 1, area = 1;
    for (size_t i = 0; i < 3; i++) {
        double tile = (double)(4 << (variant >> 2 * i) % 4);
        double size = (double)sizes[(variant + 5 * i) % DIMS];
        work *= (double)sizes[i];
        padded *= ceil(size / tile) * tile / size;
        area *= tile;
    }
    return 50 * sqrt(area) + work * padded / cbrt(area);
}

static struct hwpick_timing *make_timings(size_t calls)
{
    struct hwpick_timing *timings = calloc(calls * VARIANTS, sizeof *timings);
    bench_require(timings ? HWPICK_OK : HWPICK_ERR_NO_MEMORY);
    uint64_t seed = 1;
    for (size_t call = 0; call < calls; call++) {
        struct hwpick_timing timing = {0};
        for (size_t dim = 0; dim < DIMS; dim++)
            timing.sizes[dim] = (uint64_t)exp2(2 + 8 * hwpick__random_unit(&seed));
        for (timing.variant = 0; timing.variant < VARIANTS; timing.variant++) {
            timing.time_ns = tile_cost_ns(timing.variant, timing.sizes) *
                             (1 + 0.05 * hwpick__random_unit(&seed));
            timings[call * VARIANTS + timing.variant] = timing;
        }
    }
    return timings;
}

struct usage {
    double seconds, megabytes;
};

/* The memory is the process's peak, so it counts the caller's array of timings too. */
static struct usage import_calls(size_t calls)
{
    static char names[VARIANTS][8];
    struct hwpick_variant variants[VARIANTS];
    for (unsigned i = 0; i < VARIANTS; i++) {
        snprintf(names[i], sizeof *names, "v%u", i);
        variants[i] = (struct hwpick_variant){.name = names[i]};
    }
    hwpick_context *context;
    hwpick_op *op;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    bench_require(
        hwpick_op_create(context, &op,
                         HWPICK_OP(.name = "fit", .dims = "a b c d e f g h i j k l m n o p",
                                   HWPICK_VARIANTS(variants))));
    struct hwpick_timing *timings = make_timings(calls);
    uint64_t start_ns = hwpick__now_ns();
    bench_require(hwpick_op_import(op, timings, calls * VARIANTS, sizeof *timings));
    struct usage usage = {(double)(hwpick__now_ns() - start_ns) / 1e9, 0};
    free(timings);
    hwpick_close(context);
    struct rusage self;
    getrusage(RUSAGE_SELF, &self);
    usage.megabytes = (double)self.ru_maxrss * 1024 / 1e6;
    printf("%6zu calls x %d variants x %d dimensions: %5.2f s, %5.0f MB, of which the caller's "
           "timings are %.0f\n",
           calls, VARIANTS, DIMS, usage.seconds, usage.megabytes,
           (double)(calls * VARIANTS * sizeof *timings) / 1e6);
    return usage;
}

int main(void)
{
    struct usage small = import_calls(CALLS);
    struct usage large = import_calls((size_t)SCALE * CALLS);
    bool met = bench_verdict("seconds", small.seconds, 5);
    met &= bench_verdict("megabytes", small.megabytes, 300);
    met &= bench_verdict("ten times the calls, time / one time", large.seconds / small.seconds,
                         1.2 * SCALE);
    met &= bench_verdict("ten times the calls, memory / one time",
                         large.megabytes / small.megabytes, 1.2 * SCALE);
    return met ? 0 : 1;
}
