/* What holds of a variant over all calls, where an explanation speaks of one. */
#ifndef HWPICK_CLI_COMMON_STANDING_H
#define HWPICK_CLI_COMMON_STANDING_H

#include <hwpick.h>

struct standing {
    bool is_unchecked; /* It has timings in use, and nothing compared its answers. */
    /* Why it is set aside for some calls, or NULL. These read on from "it ", and last until the
     * operation changes. */
    const char *failure;
    const char *wrong_answer; /* Why it is rejected, if for that. */
};

/* No other thread may be using the operation. */
struct standing standing_of(const hwpick_op *op, size_t variant);

#endif
