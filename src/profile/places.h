/* Where sealed operations stand in a profile, so that one can be read without the others. */
#ifndef HWPICK_PROFILE_PLACES_H
#define HWPICK_PROFILE_PLACES_H

#include "profile/entry.h"

struct hwpick__place {
    uint64_t name, app, configuration; /* Digests, which are 0 for NULL. */
    const char *build;
    uint64_t version, seal;
    uint32_t offset, bytes;
    uint32_t held_at; /* One more than its offset in `held`. 0: it is only in the file. */
    uint32_t next;    /* One more than the index of the next in its bucket. */
    bool is_live;
    bool is_read;
};

/* Zeroed, it is empty. */
struct hwpick__places {
    struct hwpick__place *items;
    size_t count, capacity;
    uint32_t *buckets;
    size_t bucket_count;
    struct hwpick__buffer held;
    struct hwpick__arena builds;
};

/* Fills in what the entry's key gives. NULL: out of memory. */
struct hwpick__place *hwpick__places_add(struct hwpick__places *places,
                                         const struct hwpick__entry *key);
/* Steps through those of one name. Start from NULL. */
struct hwpick__place *hwpick__places_next(const struct hwpick__places *places, const char *name,
                                          const struct hwpick__place *after);
/* Whether what is there could serve the operation, in some build. */
bool hwpick__place_may_serve(const struct hwpick__place *place, const char *app,
                             const struct hwpick_op_params *op);
void hwpick__places_release(struct hwpick__places *places);

#endif
