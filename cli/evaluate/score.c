#include "evaluate.h"

#include <assert.h>
#include <math.h>

/* cost_count if it was not timed there. */
static size_t find_cost(const struct timed_call *call, unsigned variant)
{
    size_t at = 0;
    while (at < call->cost_count && call->costs[at].variant != variant)
        at++;
    return at;
}

double score_picks(const hwpick_op *op, size_t dim_count, struct timed_calls *calls)
{
    double log_sum = 0;
    for (struct timed_call *call = calls->calls; call < calls->calls + calls->count; call++) {
        bool allowed[HWPICK_MAX_VARIANTS] = {0};
        for (size_t i = 0; i < call->cost_count; i++)
            allowed[call->costs[i].variant] = true;
        /* All of them are eligible and valid, so the pick is one of them. */
        size_t at = find_cost(call, hwpick_pick_among(op, call->values, dim_count, allowed));
        assert(at < call->cost_count);
        call->routed = call->costs[at];
        log_sum += log(call->routed.ns / call->best.ns);
    }
    return exp(log_sum / (double)calls->count);
}

/* How each variant would do on the calls that no earlier one has taken. */
struct tally {
    double log_sums[HWPICK_MAX_VARIANTS];
    size_t counts[HWPICK_MAX_VARIANTS];
};

static void tally_calls(struct tally *tally, const struct timed_calls *calls, const bool *is_taken)
{
    *tally = (struct tally){0};
    for (size_t at = 0; at < calls->count; at++) {
        const struct timed_call *call = &calls->calls[at];
        for (size_t i = 0; !is_taken[at] && i < call->cost_count; i++) {
            tally->log_sums[call->costs[i].variant] += log(call->costs[i].ns / call->best.ns);
            tally->counts[call->costs[i].variant]++;
        }
    }
}

static unsigned best_of_tally(const struct tally *tally)
{
    unsigned best = HWPICK_NO_VARIANT;
    double least = HUGE_VAL;
    for (unsigned i = 0; i < HWPICK_MAX_VARIANTS; i++) {
        double mean = tally->counts[i] ? tally->log_sums[i] / (double)tally->counts[i] : HUGE_VAL;
        if (mean < least) {
            least = mean;
            best = i;
        }
    }
    return best;
}

hwpick_status score_fixed_order(const struct timed_calls *calls, struct fixed_order *out)
{
    bool *is_taken = hwpick__alloc(calls->count, sizeof *is_taken);
    if (!is_taken)
        return HWPICK_ERR_NO_MEMORY;
    *out = (struct fixed_order){0};
    double log_sum = 0;
    for (size_t left = calls->count, most = 0; left;) {
        struct tally tally;
        tally_calls(&tally, calls, is_taken);
        unsigned variant = out->variants[out->count++] = best_of_tally(&tally);
        for (size_t at = 0; at < calls->count; at++)
            is_taken[at] =
                is_taken[at] || find_cost(&calls->calls[at], variant) < calls->calls[at].cost_count;
        log_sum += tally.log_sums[variant];
        left -= tally.counts[variant];
        if (tally.counts[variant] > most) {
            most = tally.counts[variant];
            out->busiest = variant;
        }
    }
    out->ratio = exp(log_sum / (double)calls->count);
    free(is_taken);
    return HWPICK_OK;
}
