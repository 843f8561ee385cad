/* The scanner as hwpick sees it. The program, the plug-in and the benchmark all use these. */
#ifndef SCAN_OPERATION_H
#define SCAN_OPERATION_H

#include "kernels.h"

#include <hwpick.h>

#define SCAN_APP "scan"
/* The most that one job covers, unless the user says otherwise. A longer file is several jobs. */
#define DEFAULT_JOB_BYTES ((size_t)4 << 20)

/* The variants on the CPU, which are all that the plug-in and the benchmark measure. */
extern const struct hwpick_op_params scan_op_params;
/* Up to DEFAULT_JOB_BYTES. A copy may raise max[0]. */
extern const struct hwpick_workload scan_workload;

/* The operation with its GPU variants too. Starts no driver. */
hwpick_status scan_create_op(hwpick_context *context, hwpick_op **op);
void scan_allow_gpu(hwpick_op *op, bool allowed);
bool scan_has_gpu(hwpick_op *op);

/* Sizes the thread pool for this machine. Call it before the first job. */
hwpick_status scan_use_machine(hwpick_context *context);

/* `variant` must be eligible. Starting it is optional, and only moves a cost out of its first job.
 * These return NULL, or why the variant's GPU has failed. */
const char *scan_start_variant(unsigned variant);
const char *scan_try_variant(unsigned variant, const struct job *job, uint64_t *matches);

/* If a GPU has failed and is still in use, warns, takes it out of use and returns true. */
bool scan_retire_failed_gpu(hwpick_op *op);

/* Always gives the count: if the variant's GPU fails, it is retired and the CPU redoes the job. */
uint64_t scan_with_variant(hwpick_op *op, unsigned variant, const struct job *job);

/* The same with the variant that hwpick chooses, which learns from the time that it takes. */
uint64_t scan_and_learn(hwpick_op *op, const struct job *job);

/* The hot path. */
static inline unsigned scan_pick(const hwpick_op *op, const struct job *job)
{
    return hwpick_pick2(op, job->starts, job->matcher->pattern_count);
}

#endif
