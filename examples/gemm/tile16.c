/* A kernel with no code for edges. Unless m, n and k are multiples of 16, it gives wrong sums and
 * goes beyond its matrices. */
#include "kernels.h"

#include <stddef.h>

enum { ROWS = 16, COLUMNS = 4, MOST_DEPTH = 256 };

typedef float vector __attribute__((vector_size(32), aligned(4), may_alias));

/* ROWS rows of op(a), with each column's values side by side. */
struct panel {
    const float *values;
    ptrdiff_t step, depth;
};

TILE16_TARGET static void transpose(float *to, const float *from, ptrdiff_t step, ptrdiff_t depth)
{
    for (ptrdiff_t p = 0; p < depth; p++, from++) {
        for (const float *at = from; at != from + ROWS * step; at += 8 * step, to += 8)
            *(vector *)to = (vector){at[0],        at[step],     at[2 * step], at[3 * step],
                                     at[4 * step], at[5 * step], at[6 * step], at[7 * step]};
    }
}

/* Keeps a tile of c in registers. */
TILE16_TARGET static inline void multiply_tile(const struct gemm *call, struct panel a,
                                               const float *b, float *c, bool adds)
{
    ptrdiff_t down = call->trans_b ? call->n : 1, across = call->trans_b ? 1 : call->k;
    vector upper[COLUMNS] = {{0}}, lower[COLUMNS] = {{0}};
    for (ptrdiff_t done = 0; done < a.depth; done += 16) {
#pragma GCC unroll 4
        for (int p = 0; p < 16; p++, a.values += a.step, b += down) {
#pragma GCC unroll 4
            for (int j = 0; j < COLUMNS; j++) {
                upper[j] += ((const vector *)a.values)[0] * b[j * across];
                lower[j] += ((const vector *)a.values)[1] * b[j * across];
            }
        }
    }
#pragma GCC unroll 4
    for (int j = 0; j < COLUMNS; j++, c += call->m) {
        vector *column = (vector *)c;
        if (adds) {
            upper[j] += column[0];
            lower[j] += column[1];
        }
        column[0] = upper[j];
        column[1] = lower[j];
    }
}

TILE16_TARGET bool gemm_tile16(const struct gemm *call)
{
    _Alignas(64) float transposed[ROWS * MOST_DEPTH];
    ptrdiff_t m = call->m, n = call->n, k = call->k;
    for (ptrdiff_t p = 0; p < k; p += MOST_DEPTH) {
        ptrdiff_t depth = k - p < MOST_DEPTH ? k - p : MOST_DEPTH;
        for (ptrdiff_t i = 0; i < m; i += ROWS) {
            struct panel a = {call->a + i + p * m, m, depth};
            if (call->trans_a) {
                transpose(transposed, call->a + p + i * k, k, depth);
                a = (struct panel){transposed, ROWS, depth};
            }
            for (ptrdiff_t j = 0; j < n; j += COLUMNS)
                multiply_tile(call, a, call->b + (call->trans_b ? j + p * n : p + j * k),
                              call->c + i + j * m, p > 0);
        }
    }
    return true;
}
