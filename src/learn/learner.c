#include "learn/learn.h"

struct hwpick__learner *hwpick__learner_create(const struct hwpick__dims *dims,
                                               size_t variant_count)
{
    (void)dims;
    return hwpick__alloc(1, variant_count);
}

void hwpick__learner_destroy(struct hwpick__learner *learner)
{
    free(learner);
}

bool hwpick__learner_seed(struct hwpick__learner *learner, size_t variant,
                          const struct hwpick__point *point)
{
    (void)variant;
    return learner && point;
}

hwpick_status hwpick__learner_settle(struct hwpick__learner *learner, struct hwpick__tree *out)
{
    (void)learner;
    *out = (struct hwpick__tree){0};
    return HWPICK_OK;
}
