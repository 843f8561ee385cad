/* hwpick_routes_create() covers every number of patterns, and a route's `condition` may tie that
 * number to the size. For one number it is simpler to ask the picks. */
#include "routes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define FARTHEST_BYTES (UINT64_C(1) << 40)

/* The next size that goes to another variant. It looks ahead in steps of a sixteenth. */
static uint64_t end_of_range(const hwpick_op *op, uint64_t start, uint64_t patterns)
{
    unsigned variant = hwpick_pick2(op, start, patterns);
    uint64_t inside = start, beyond = start;
    while (hwpick_pick2(op, beyond, patterns) == variant) {
        if (beyond >= FARTHEST_BYTES)
            return FARTHEST_BYTES;
        inside = beyond;
        beyond += 1 + beyond / 16;
    }
    while (beyond - inside > 1) {
        uint64_t middle = inside + (beyond - inside) / 2;
        if (hwpick_pick2(op, middle, patterns) == variant)
            inside = middle;
        else
            beyond = middle;
    }
    return beyond;
}

static hwpick_status print_range(hwpick_op *op, uint64_t start, uint64_t last, uint64_t patterns)
{
    /* At either end the margin is nothing. */
    uint64_t middle = last > start ? (uint64_t)sqrt((double)(start + 1) * (double)last) : start;
    if (hwpick_pick2(op, middle, patterns) != hwpick_pick2(op, start, patterns))
        middle = start;
    const struct hwpick_explanation *why;
    hwpick_status status = hwpick_explain(op, &why, (uint64_t[]){middle, patterns}, 2);
    if (status != HWPICK_OK)
        return status;
    printf("from %7" PRIu64 " bytes: %s (%s", start, hwpick_op_variant_name(op, why->variant),
           hwpick_source_name(why->source));
    if (why->live_calls)
        printf(" live in %" PRIu64 " calls", why->live_calls);
    if (why->tie)
        printf(", a tie with %s", hwpick_op_variant_name(op, why->runner_up));
    else if (why->margin > 0)
        printf(", %.2fx over %s", why->margin, hwpick_op_variant_name(op, why->runner_up));
    puts(")");
    hwpick_explanation_destroy(why);
    return HWPICK_OK;
}

hwpick_status routes_print(hwpick_op *op, uint64_t patterns, uint64_t job_bytes)
{
    hwpick_status status = HWPICK_OK;
    for (uint64_t start = 0, end; status == HWPICK_OK && start < FARTHEST_BYTES; start = end) {
        end = end_of_range(op, start, patterns);
        status = print_range(op, start, end > job_bytes ? job_bytes : end - 1, patterns);
    }
    return status;
}
