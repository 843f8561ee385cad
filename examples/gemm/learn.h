/* Learning the routes from a stream of calls, with no calibration. */
#ifndef GEMM_LEARN_H
#define GEMM_LEARN_H

#include "operation.h"

#define BUSIEST_SHAPES 12

/* Makes the calls, prints their totals, and fills in the shapes that had the most arithmetic.
 * False, with a message, if a variant could not run. */
bool learn_from_stream(hwpick_op *op, unsigned calls, uint64_t busiest[BUSIEST_SHAPES * GEMM_DIMS]);

#endif
