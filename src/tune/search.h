/* Deciding which configuration to measure next. */
#ifndef HWPICK_TUNE_SEARCH_H
#define HWPICK_TUNE_SEARCH_H

#include "tune/pool.h"
#include "tune/warm.h"

/* How many configurations are measured before the model has a say. */
enum { HWPICK__OPENING = 8 };

/* Set the first two fields and history.points.width in a zeroed one. Its state follows from the
 * seed and the history alone, so one that is given a history again goes on as the first would. */
struct hwpick__search {
    const struct hwpick__tuning_space *space;
    uint64_t seed;
    struct hwpick__history history;
    struct hwpick__warm warm;

    bool started;
    struct hwpick__tune_model model;
    size_t modelled[HWPICK__MODEL_ROWS]; /* Each row's position in the history. */
    size_t seen_count;                   /* How much of the history the model has been offered. */
    size_t next_fit;                     /* The length of history at which to learn again. */

    struct hwpick__pool pool;
    size_t centre; /* The position whose neighbours last joined the pool. */
};

/* Brings the model and the pool up to date. Call it before each addition to the history. */
hwpick_status hwpick__search_update(struct hwpick__search *search);
/* After an update: a point that is not in the history. False if none is left. */
bool hwpick__search_choose(struct hwpick__search *search, uint32_t *point);
void hwpick__search_release(struct hwpick__search *search);

enum hwpick__draw { HWPICK__DRAW_BLIND, HWPICK__DRAW_NEIGHBOURS, HWPICK__DRAW_POOL, HWPICK__DRAWS };

/* A random state that depends only on the seed, the length of the history and what it is for. */
uint64_t hwpick__search_random(const struct hwpick__search *search, enum hwpick__draw purpose);

#endif
