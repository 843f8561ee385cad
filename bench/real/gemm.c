/* The example's matrix product. */
#include "real.h"

#include "operation.h"

const struct subject gemm_subject = {
    .name = "gemm",
    .params = &gemm_op_params,
    .workload = &gemm_workload,
    .call_count = 360,
    .round_multiple = 16,
};
