#include "kernels.h"

#include <blis.h>

/* Through BLIS's own interface, since its BLAS names lead to OpenBLAS here. */
bool gemm_blis(const struct gemm *call)
{
    float one = 1, zero = 0;
    rntm_t runtime = BLIS_RNTM_INITIALIZER;
    bli_rntm_set_num_threads(1, &runtime);
    bli_sgemm_ex(call->trans_a ? BLIS_TRANSPOSE : BLIS_NO_TRANSPOSE,
                 call->trans_b ? BLIS_TRANSPOSE : BLIS_NO_TRANSPOSE, call->m, call->n, call->k,
                 &one, (float *)call->a, 1, gemm_lda(call), (float *)call->b, 1, gemm_ldb(call),
                 &zero, call->c, 1, call->m, NULL, &runtime);
    return true;
}
