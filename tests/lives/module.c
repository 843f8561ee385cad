/* The simulated program's own code. It is linked once for each build, under another build id. */
#include "lives.h"

static int run(struct hwpick_trial *trial)
{
    return ((const struct callbacks *)trial->user)->run(trial);
}

static int prepare(struct hwpick_trial *trial)
{
    return ((const struct callbacks *)trial->user)->prepare(trial);
}

static int setup(struct hwpick_trial *trial)
{
    return ((const struct callbacks *)trial->user)->setup(trial);
}

__attribute__((visibility("default"))) struct module lives_module = {
    .op_name = "work",
    .names = {"v0", "v1", "v2", "v3", "v4"},
    .run = run,
    .prepare = prepare,
    .setup = setup,
};
