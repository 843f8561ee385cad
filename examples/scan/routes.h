/* Which variant serves which sizes, for one number of patterns. */
#ifndef SCAN_ROUTES_H
#define SCAN_ROUTES_H

#include <hwpick.h>

hwpick_status routes_print(hwpick_op *op, uint64_t patterns, uint64_t job_bytes);

#endif
