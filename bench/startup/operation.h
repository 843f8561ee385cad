/* The operations whose start-up is timed. */
#ifndef HWPICK_BENCH_STARTUP_OPERATION_H
#define HWPICK_BENCH_STARTUP_OPERATION_H

#include <hwpick.h>

static const struct hwpick_variant startup_variants[] = {
    {.name = "scalar"},
    {.name = "neon", .needs = "cpu.neon", .when = "bytes >= 16"},
    {.name = "avx2", .needs = "cpu.avx2", .when = "bytes >= 32"},
    {.name = "avx512", .needs = "cpu.avx512f && cpu.avx512bw", .when = "bytes >= 64"},
    {.name = "threads", .needs = "cpu.threads > 1", .when = "bytes >= 1Mi"},
};

enum { VECTOR_VARIANTS = 4, ALL_VARIANTS = 5 };

static inline hwpick_status create_operation(hwpick_context *context, hwpick_op **op,
                                             const char *name, size_t variant_count)
{
    return hwpick_op_create(context, op,
                            HWPICK_OP(.name = name, .dims = "bytes", .variants = startup_variants,
                                      .variant_count = variant_count,
                                      .variant_size = sizeof *startup_variants));
}

/* An operation with many timings, of which the first variant's are always the worst. */
struct large_operation {
    const char *name;
    const char *dims;
    size_t rank, variant_count, calls;
    double noise; /* Enough of it grows a tree to its limit. */
};

#define SIXTEEN_DIMS "a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p"
static const struct large_operation large_operations[] = {
    {"gemm", "m, n, k", 3, 16, 2000, 0.02},
    {"wide", SIXTEEN_DIMS, 16, 60, 5000, 0.02},
    {"rough", SIXTEEN_DIMS, 16, 60, 5000, 3},
};

enum { MOST_LARGE_VARIANTS = 60 };

static inline hwpick_status create_large_operation(hwpick_context *context, hwpick_op **op,
                                                   const struct large_operation *large)
{
    char names[MOST_LARGE_VARIANTS][4];
    struct hwpick_variant variants[MOST_LARGE_VARIANTS];
    for (size_t i = 0; i < large->variant_count; i++) {
        names[i][0] = 'v';
        names[i][1] = (char)('0' + i / 10);
        names[i][2] = (char)('0' + i % 10);
        names[i][3] = '\0';
        variants[i] = (struct hwpick_variant){.name = names[i]};
    }
    return hwpick_op_create(context, op,
                            HWPICK_OP(.name = large->name, .dims = large->dims,
                                      .variants = variants, .variant_count = large->variant_count,
                                      .variant_size = sizeof *variants));
}

#endif
