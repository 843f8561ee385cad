/* The public API can test a condition on the machine, but not one that also names a call. This is
 * the one file of the command line that looks inside a context. */
#include "calibrate.h"
#include "context/context.h"
#include "machine/machine.h"

hwpick_status job_guard_create(struct job *job, const char *text, const struct hwpick__guard **out)
{
    *out = NULL;
    if (hwpick__is_blank(text))
        return HWPICK_OK;
    return hwpick__guard_create(&job->arena, text, &job->dims,
                                hwpick__machine_facts(job->context->machine), out);
}
