#include "maze.h"

#include "stats/random.h"

#include <stdio.h>
#include <stdlib.h>

hwpick_op *maze_create(const struct maze *maze, hwpick_context *context)
{
    if (!maze->dim_count)
        abort();
    char dims[HWPICK_MAX_DIMS * 5 + 1];
    size_t len = 0;
    for (unsigned d = 0; d < maze->dim_count; d++)
        len += (size_t)snprintf(dims + len, sizeof dims - len, "%sd%u", d ? " " : "", d);
    char texts[HWPICK_MAX_VARIANTS][3][32];
    struct hwpick_variant variants[HWPICK_MAX_VARIANTS];
    for (unsigned v = 0; v < maze->variant_count; v++) {
        snprintf(texts[v][0], sizeof texts[v][0], "v%u", v);
        snprintf(texts[v][1], sizeof texts[v][1], "d0 >= %u", 64 * v);
        snprintf(texts[v][2], sizeof texts[v][2], "d%u %% %u != 1", v % maze->dim_count, 2 + v % 7);
        bool guarded = maze->guarded && v;
        variants[v] = (struct hwpick_variant){.name = texts[v][0],
                                              .when = guarded ? texts[v][1] : NULL,
                                              .valid = guarded ? texts[v][2] : NULL};
    }
    hwpick_op *op;
    bench_require(hwpick_op_create(context, &op,
                                   HWPICK_OP(.name = "maze", .dims = dims, .variants = variants,
                                             .variant_count = maze->variant_count,
                                             .variant_size = sizeof *variants)));
    return op;
}

void maze_draw(const struct maze *maze, uint64_t *random, uint64_t *sizes)
{
    uint64_t shape = hwpick__random(random);
    if (maze->shape_count)
        shape %= maze->shape_count;
    for (unsigned d = 0; d < maze->dim_count; d++) {
        uint64_t bits = hwpick__random(&shape);
        sizes[d] = (0x8000 | (bits & 0x7fff)) >> (bits >> 32) % 12;
    }
}

double maze_cost(const struct maze *maze, const uint64_t *sizes, unsigned variant, unsigned era)
{
    /* A variant's speed depends on the octaves of two dimensions, in no order. */
    uint64_t cell = variant + 256 * (uint64_t)era;
    for (unsigned i = 0; i < 2; i++)
        cell = cell * 64 + (uint64_t)__builtin_clzll(sizes[i * variant % maze->dim_count]);
    return (1 + 4 * hwpick__random_unit(&cell)) * (1 + (double)sizes[0] / 0x10000);
}
