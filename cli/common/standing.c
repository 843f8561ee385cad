#include "common/standing.h"

#include "route/op.h"

struct standing standing_of(const hwpick_op *op, size_t variant)
{
    const struct hwpick__series *timings = hwpick__op_timings(op, variant);
    const struct hwpick__match *match = &op->variants[variant].match;
    const char *failure = match->verdict ? match->verdict->fault.failure : NULL;
    return (struct standing){
        .is_unchecked = timings && (!timings->budget_ns || timings->marks & HWPICK__MARK_UNCHECKED),
        .failure = match->rejection ? NULL : failure,
        .wrong_answer = failure ? NULL : match->rejection,
    };
}
