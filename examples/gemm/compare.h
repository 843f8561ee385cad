/* Judging the routes by timing every variant afresh. */
#ifndef GEMM_COMPARE_H
#define GEMM_COMPARE_H

#include "operation.h"

/* Leaves this shape out of the comparison. */
void compare_exclude(const uint64_t *sizes);

/* These print the routed time beside each variant's, on the shapes that calibration never timed, or
 * on `count` others, end to end. False, with a message, if a product is wrong. */
bool compare_unseen(hwpick_op *op);
bool compare_shapes(hwpick_op *op, const char *title, const uint64_t *sizes, size_t count);

#endif
