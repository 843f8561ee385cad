/* A crash or a hang costs a new start of the calibration, so each is remembered and `run` then
 * fails there without making the call. The more a variant has cost, the further that reaches from
 * each of its mishaps, but never near a call that has worked. */
#ifndef HWPICK_CLI_CALIBRATE_MISHAPS_H
#define HWPICK_CLI_CALIBRATE_MISHAPS_H

#include "common/call.h"

enum { MOST_PASSES = 8192 };

struct variant_call {
    unsigned variant;
    uint64_t sizes[HWPICK_MAX_DIMS];
};

/* Calls that have worked. It holds no pointer, so processes can share it. A zeroed one is empty. */
struct passes {
    bool is_used[MOST_PASSES];
    struct variant_call calls[MOST_PASSES];
};

/* A zeroed one is empty. */
struct mishaps {
    struct mishap *latest[HWPICK_MAX_VARIANTS];
    unsigned strikes[HWPICK_MAX_VARIANTS];
    size_t count;
    struct hwpick__arena arena;
};

void passes_add(struct passes *passes, size_t dim_count, unsigned variant, const uint64_t *sizes);

/* `what` is copied. NULL for `sizes`: it happens on every call. */
hwpick_status mishaps_add(struct mishaps *mishaps, unsigned variant, const uint64_t *sizes,
                          bool hung, const char *what);
/* Whether it is given no further call. */
bool mishaps_rule_out(const struct mishaps *mishaps, unsigned variant);
/* What happened at or near this call, or NULL if it may be made. */
const char *mishaps_foresee(const struct mishaps *mishaps, const struct passes *passes,
                            const struct hwpick__dims *dims, unsigned variant,
                            const uint64_t *sizes);

#endif
