/* The matrix product as hwpick sees it. */
#ifndef GEMM_OPERATION_H
#define GEMM_OPERATION_H

#include "kernels.h"

#include <hwpick.h>

#define GEMM_MAX_SIDE 512 /* Of what is calibrated. Larger calls are routed too. */

enum { GEMM_M, GEMM_N, GEMM_K, GEMM_TRANS_A, GEMM_TRANS_B, GEMM_DIMS };

extern const struct hwpick_op_params gemm_op_params;
extern const struct hwpick_workload gemm_workload;
extern gemm_fn *const gemm_kernels[]; /* By variant. */

/* The call that a trial stands for, after the workload's `prepare`. */
struct gemm gemm_of_trial(const struct hwpick_trial *trial);

/* The hot path. A category is passed as its index. */
static inline bool gemm_routed(const hwpick_op *op, const struct gemm *call)
{
    uint64_t sizes[] = {(uint64_t)call->m, (uint64_t)call->n, (uint64_t)call->k, call->trans_a,
                        call->trans_b};
    return gemm_kernels[hwpick_pick_n(op, sizes, GEMM_DIMS)](call);
}

/* The same, and it learns. A call that fails is no timing. */
static inline bool gemm_learning(hwpick_op *op, const struct gemm *call)
{
    uint64_t sizes[] = {(uint64_t)call->m, (uint64_t)call->n, (uint64_t)call->k, call->trans_a,
                        call->trans_b};
    struct hwpick_call live;
    if (!gemm_kernels[hwpick_begin(op, sizes, GEMM_DIMS, NULL, &live)](call)) {
        hwpick_abandon(&live);
        return false;
    }
    hwpick_end(&live);
    return true;
}

#endif
