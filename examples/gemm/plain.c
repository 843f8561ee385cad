#include "kernels.h"

#include <stddef.h>

bool gemm_plain(const struct gemm *call)
{
    ptrdiff_t m = call->m, n = call->n, k = call->k;
    for (ptrdiff_t j = 0; j < n; j++) {
        for (ptrdiff_t i = 0; i < m; i++) {
            float sum = 0;
            for (ptrdiff_t p = 0; p < k; p++)
                sum += call->a[call->trans_a ? p + i * k : i + p * m] *
                       call->b[call->trans_b ? j + p * n : p + j * k];
            call->c[i + j * m] = sum;
        }
    }
    return true;
}
