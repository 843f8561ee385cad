/* Finds each group's best variant. These timings only choose: the oracle is scored by a run. */
#include "streams.h"

#include "base/clock.h"
#include "stats/robust.h"

#include <math.h>

#define ROUNDS 63

bool serves(hwpick_op *op, unsigned variant, const struct job *job)
{
    return hwpick_op_valid(op, variant, job->sizes, MAX_RANK) && hwpick_op_eligible(op, variant);
}

/* The mean of the middle half. A time that depends on the keys has no sharp median. */
static double typical_ns(double *samples)
{
    hwpick__sort_doubles(samples, ROUNDS);
    double sum = 0;
    unsigned count = 0;
    for (unsigned i = ROUNDS / 4; i < ROUNDS - ROUNDS / 4; i++, count++)
        sum += samples[i];
    return sum / count;
}

static double time_once_ns(const struct subject *subject, hwpick_op *op, const struct job *job,
                           unsigned variant, uint64_t *state)
{
    if (!job || !serves(op, variant, job))
        return INFINITY;
    subject->prepare(0, job, state);
    uint64_t start_ns = hwpick__now_ns();
    subject->run(0, variant);
    return (double)(hwpick__now_ns() - start_ns);
}

/* As in the stream, a call has a fresh input and follows one of another shape. A pass over all the
 * groups takes some milliseconds, so a slow spell of the machine falls on every variant alike. */
void oracle_measure(struct oracle *oracle, const struct subject *subject, hwpick_op *op,
                    const struct job *jobs)
{
    static const struct job *examples[MAX_GROUPS];
    static double samples[MAX_GROUPS][MAX_WAYS][ROUNDS];
    uint64_t state = 0;
    for (size_t i = 0; i < subject->call_count; i++)
        examples[jobs[i].group] = &jobs[i];
    for (unsigned pass = 0; pass < ROUNDS * MAX_WAYS; pass++) {
        for (unsigned group = 0; group < MAX_GROUPS; group++) {
            unsigned variant = (pass + group) % MAX_WAYS;
            samples[group][variant][pass / MAX_WAYS] =
                time_once_ns(subject, op, examples[group], variant, &state);
        }
    }
    for (unsigned group = 0; group < MAX_GROUPS; group++) {
        double *time_ns = oracle->time_ns[group];
        for (unsigned variant = 0; variant < MAX_WAYS; variant++) {
            time_ns[variant] = typical_ns(samples[group][variant]);
            if (time_ns[variant] < time_ns[oracle->winners[group]])
                oracle->winners[group] = variant;
        }
    }
}
