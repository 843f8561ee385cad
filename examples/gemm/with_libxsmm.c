#include "kernels.h"

#include <libxsmm.h>

/* libxsmm_sgemm() would hand what it cannot do to a BLAS, in silence. This asks for libxsmm's own
 * code, which it generates on a shape's first call. */
bool gemm_libxsmm(const struct gemm *call)
{
    const float one = 1, zero = 0;
    const int flags = (call->trans_a ? LIBXSMM_GEMM_FLAG_TRANS_A : 0) |
                      (call->trans_b ? LIBXSMM_GEMM_FLAG_TRANS_B : 0);
    const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    libxsmm_smmfunction kernel = libxsmm_smmdispatch(call->m, call->n, call->k, NULL, NULL, NULL,
                                                     &one, &zero, &flags, &prefetch);
    if (kernel)
        kernel(call->a, call->b, call->c);
    return kernel != NULL;
}
