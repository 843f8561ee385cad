/* Timing the routed scanner beside one that learns and each fixed variant, on the same jobs. */
#ifndef SCAN_COMPARE_H
#define SCAN_COMPARE_H

#include "operation.h"

struct comparison;

/* NULL: out of memory. */
struct comparison *comparison_create(hwpick_op *op, size_t job_bytes);
void comparison_destroy(struct comparison *comparison);

/* A walk's run_job. Returns the routed count, and keeps a copy of the job to time. */
uint64_t comparison_add(void *user, const struct job *job);

/* Prints the table. Returns whether every variant found as many matches as routing did. */
bool comparison_finish(struct comparison *comparison);

#endif
