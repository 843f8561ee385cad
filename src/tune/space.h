/* The configurations that may be tried. A small space is listed; a large one is only sampled. */
#ifndef HWPICK_TUNE_SPACE_H
#define HWPICK_TUNE_SPACE_H

#include "expr/expr.h"
#include "tune/axis.h"
#include "tune/points.h"

#include <hwpick/tune.h>

/* In place of an index: not chosen yet. */
#define HWPICK__ANY_LEVEL UINT32_MAX

struct hwpick__tuning_space {
    struct hwpick__axis axes[HWPICK_MAX_TUNABLES];
    size_t width;
    const struct hwpick__expr *where; /* May be NULL. */
    struct hwpick__value *facts;      /* By index. Only those that `where` names are set. */
    struct hwpick__interval ranges[HWPICK_MAX_TUNABLES]; /* Of each axis's numbers. */
    /* The axes, those that `where` names first, so that a walk meets a dead end early. */
    size_t order[HWPICK_MAX_TUNABLES];
    size_t constrained_count;

    struct hwpick__points known; /* Never empty. */
    bool listed;                 /* `known` is the whole space. */
    struct hwpick__arena arena;
};

/* Fills a zeroed space. `facts` may be NULL, and is not kept. Release it after any result. */
hwpick_status hwpick__tuning_space_init(struct hwpick__tuning_space *space,
                                        const struct hwpick_tuner_params *params,
                                        const struct hwpick__scope *facts);
void hwpick__space_release(struct hwpick__tuning_space *space);

/* HWPICK_ERR_NOT_FOUND if a value is not its tunable's. Ignores `where` and the candidates. */
hwpick_status hwpick__space_locate(const struct hwpick__tuning_space *space,
                                   const char *const *values, uint32_t *point);
/* What `where` says. It may already be false of a point with some levels not chosen. */
struct hwpick__value hwpick__space_judge(const struct hwpick__tuning_space *space,
                                         const uint32_t *point);
/* False if the ranges of the levels not chosen show that `where` cannot hold. */
bool hwpick__space_may_have(const struct hwpick__tuning_space *space, const uint32_t *point);
bool hwpick__space_has(const struct hwpick__tuning_space *space, const uint32_t *point);

/* walk.c: lists the combinations, or finds some if they are too many. */
hwpick_status hwpick__space_explore(struct hwpick__tuning_space *space);
/* A random member, in a bounded time. */
void hwpick__space_sample(const struct hwpick__tuning_space *space, uint64_t *random,
                          uint32_t *point);
/* Gives `changes` random tunables other values. The result may be outside the space. */
void hwpick__space_mutate(const struct hwpick__tuning_space *space, uint64_t *random,
                          uint32_t *point, unsigned changes);

#endif
