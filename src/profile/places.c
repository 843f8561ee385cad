#include "profile/places.h"

#include <string.h>

static uint64_t place_digest(const char *text)
{
    return text ? hwpick__mix_string(0, text) | 1 : 0;
}

static uint32_t *bucket_of_name(const struct hwpick__places *places, uint64_t name)
{
    return &places->buckets[(size_t)(name >> 1) & (places->bucket_count - 1)];
}

static void chain_place(struct hwpick__places *places, size_t index)
{
    uint32_t *bucket = bucket_of_name(places, places->items[index].name);
    places->items[index].next = *bucket;
    *bucket = (uint32_t)index + 1;
}

static bool grow_buckets(struct hwpick__places *places)
{
    size_t count = places->bucket_count ? 4 * places->bucket_count : 64;
    uint32_t *buckets = hwpick__alloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    free(places->buckets);
    places->buckets = buckets;
    places->bucket_count = count;
    for (size_t i = 0; i < places->count; i++)
        chain_place(places, i);
    return true;
}

/* A build is long, and the operation before is likely to have had the same ones. */
static const char *shared_build(struct hwpick__places *places, const char *build)
{
    enum { RECENT_PLACES = 16 };
    for (size_t back = 1; back <= RECENT_PLACES && back <= places->count; back++) {
        const char *recent = places->items[places->count - back].build;
        if (recent && strcmp(recent, build) == 0)
            return recent;
    }
    return hwpick__arena_strdup(&places->builds, build);
}

struct hwpick__place *hwpick__places_add(struct hwpick__places *places,
                                         const struct hwpick__entry *key)
{
    const char *build = key->build ? shared_build(places, key->build) : NULL;
    if (places->builds.failed ||
        !hwpick__reserve(&places->items, &places->capacity, places->count + 1,
                         sizeof *places->items) ||
        (places->count == places->bucket_count && !grow_buckets(places)))
        return NULL;
    struct hwpick__place *place = &places->items[places->count];
    *place = (struct hwpick__place){.name = place_digest(key->declaration.name),
                                    .app = place_digest(key->app),
                                    .configuration = place_digest(key->declaration.configuration),
                                    .build = build,
                                    .version = key->declaration.version,
                                    .is_live = key->live};
    chain_place(places, places->count++);
    return place;
}

struct hwpick__place *hwpick__places_next(const struct hwpick__places *places, const char *name,
                                          const struct hwpick__place *after)
{
    if (!places->count)
        return NULL;
    uint64_t digest = after ? after->name : place_digest(name);
    uint32_t next = after ? after->next : *bucket_of_name(places, digest);
    while (next && places->items[next - 1].name != digest)
        next = places->items[next - 1].next;
    return next ? &places->items[next - 1] : NULL;
}

bool hwpick__place_may_serve(const struct hwpick__place *place, const char *app,
                             const struct hwpick_op_params *op)
{
    return place->version == op->version && (!place->app || place->app == place_digest(app)) &&
           (!place->configuration || place->configuration == place_digest(op->configuration));
}

void hwpick__places_release(struct hwpick__places *places)
{
    free(places->items);
    free(places->buckets);
    hwpick__buffer_release(&places->held);
    hwpick__arena_release(&places->builds);
    *places = (struct hwpick__places){0};
}
