/* Ways to multiply two float matrices, each on the caller's thread alone. */
#ifndef GEMM_KERNELS_H
#define GEMM_KERNELS_H

#include <stdbool.h>

/* c = op(a) x op(b), where op transposes or not. The matrices are dense and column-major. */
struct gemm {
    int m, n, k; /* op(a) is m x k, and op(b) is k x n. Each is at least 1. */
    bool trans_a, trans_b;
    const float *a, *b;
    float *c;
};

/* False if it could not run. */
typedef bool gemm_fn(const struct gemm *call);

gemm_fn gemm_plain, gemm_tile16;
gemm_fn gemm_openblas, gemm_blis, gemm_libxsmm; /* Under HAVE_OPENBLAS, and so on. */

#ifdef __x86_64__
#define TILE16_NEEDS "cpu.avx2 && cpu.fma"
#define TILE16_TARGET __attribute__((target("avx2,fma")))
#else
#define TILE16_NEEDS NULL
#define TILE16_TARGET
#endif

static inline int gemm_lda(const struct gemm *call)
{
    return call->trans_a ? call->k : call->m;
}

static inline int gemm_ldb(const struct gemm *call)
{
    return call->trans_b ? call->n : call->k;
}

#endif
