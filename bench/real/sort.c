/* Sorting random keys. */
#include "real.h"

#include "sorts.h"
#include "stats/random.h"

#include <string.h>

/* The pool fits in a cache, as keys that were just made do, and is too long to be learnt. */
#define PLACES (1 << 15)

enum { U32, U64 };

/* The rule is the usual advice: vqsort once it has vectors to fill, and radix where it has none. */
static const struct hwpick_variant variants[] = {
    [STD_SORT] = {.name = "std::sort"},
    [PDQSORT] = {.name = "pdqsort", .when = "n > 16"},
    [VQSORT] = {.name = "vqsort", .when = "n > 64"},
    [RADIX] = {.name = "radix", .when = "n >= 1Ki && !cpu.avx2 && !cpu.neon"},
};

static uint64_t pool[PLACES + MAX_KEYS];

static int prepare(struct hwpick_trial *trial)
{
    static uint64_t filled, state;
    for (; filled < PLACES + MAX_KEYS; filled++)
        pool[filled] = hwpick__random(&state);
    trial->output_bytes = trial->sizes[0] * (trial->sizes[1] == U32 ? 4 : 8);
    return 0;
}

/* The copy is timed. It is the same for all, and spares reading the clock around each call. */
static int run(struct hwpick_trial *trial)
{
    memcpy(trial->output, pool + trial->input % PLACES, trial->output_bytes);
    if (trial->sizes[1] == U32)
        sort_u32(trial->variant, trial->output, trial->sizes[0]);
    else
        sort_u64(trial->variant, trial->output, trial->sizes[0]);
    return 0;
}

const struct subject sort_subject = {
    .name = "sort",
    .params = HWPICK_OP(.name = "sort", .dims = "n, key:{u32,u64}", HWPICK_VARIANTS(variants)),
    .workload = HWPICK_WORKLOAD(.min = {2}, .max = {MAX_KEYS}, .prepare = prepare, .run = run),
    .call_count = 200,
    .shows_repeated_input = true,
};
