#include "kernels.h"

#include <cblas.h>

/* BLIS exports cblas_sgemm() too. This is OpenBLAS's because that is linked first. */
bool gemm_openblas(const struct gemm *call)
{
    if (openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
    cblas_sgemm(CblasColMajor, call->trans_a ? CblasTrans : CblasNoTrans,
                call->trans_b ? CblasTrans : CblasNoTrans, call->m, call->n, call->k, 1, call->a,
                gemm_lda(call), call->b, gemm_ldb(call), 0, call->c, call->m);
    return true;
}
