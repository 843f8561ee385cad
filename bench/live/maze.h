/* Operations that give a learner as much as possible to keep and to do: any number of dimensions
 * and variants, and a best variant that changes all over the space. */
#ifndef HWPICK_BENCH_MAZE_H
#define HWPICK_BENCH_MAZE_H

#include "timing.h"

struct maze {
    const char *name;
    unsigned dim_count, variant_count;
    unsigned shape_count; /* 0: no two calls are alike. */
    bool guarded;         /* Each variant but the first has a `when` and a `valid` of its own. */
};

hwpick_op *maze_create(const struct maze *maze, hwpick_context *context);

/* Sizes are from 16 up to 64Ki. */
void maze_draw(const struct maze *maze, uint64_t *random, uint64_t *sizes);

/* From about 1 to 10. Each `era` has other winners. */
double maze_cost(const struct maze *maze, const uint64_t *sizes, unsigned variant, unsigned era);

#endif
