/* Judging the routes on shapes that calibration never timed. */
#ifndef GEMM_COMPARE_H
#define GEMM_COMPARE_H

#include "operation.h"

/* Leaves this shape out of the comparison. */
void compare_exclude(const uint64_t *sizes);

/* Prints the routed time beside each variant's. False, with a message, if a product is wrong. */
bool compare_print(hwpick_op *op);

#endif
