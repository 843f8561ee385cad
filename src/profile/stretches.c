#include "profile/stretches.h"

#include <string.h>

enum { SHORTEST_STRETCH = 8 };

static void widen_stretch(struct hwpick__stretch *stretch, const char *name)
{
    if (strcmp(name, stretch->most) >= 0)
        stretch->most = name;
    else if (strcmp(name, stretch->least) < 0)
        stretch->least = name;
}

static void mark_stretches(struct hwpick__stretches *stretches, struct hwpick__entry *list)
{
    size_t count = 0;
    for (const struct hwpick__entry *entry = list; entry; entry = entry->next)
        count++;
    size_t length = stretches->room = SHORTEST_STRETCH + count / HWPICK__MAX_STRETCHES;
    for (stretches->count = 0; list; stretches->count++) {
        struct hwpick__stretch stretch = {list, list->declaration.name, list->declaration.name};
        for (size_t i = 0; list && i < length; i++, list = list->next)
            widen_stretch(&stretch, list->declaration.name);
        stretches->items[stretches->count] = stretch;
    }
}

/* How many start with this key or an earlier one. */
static size_t count_stretches_to(const struct hwpick__stretches *stretches,
                                 const struct hwpick__entry *key)
{
    size_t count = 0;
    while (count < stretches->count &&
           hwpick__entry_compare_keys(stretches->items[count].first, key) <= 0)
        count++;
    return count;
}

struct hwpick__entry *hwpick__stretches_find(const struct hwpick__stretches *stretches,
                                             const struct hwpick__entry *key)
{
    size_t count = count_stretches_to(stretches, key);
    struct hwpick__entry *rest = count ? stretches->items[count - 1].first : NULL;
    return hwpick__entries_seek(&rest, key);
}

void hwpick__stretches_join(struct hwpick__stretches *stretches, struct hwpick__entry **list,
                            struct hwpick__entry *entries)
{
    if (!entries)
        return;
    /* One with a new key frees no entry, so the stretches can stay. */
    bool is_new = !entries->next && stretches->room && !hwpick__stretches_find(stretches, entries);
    size_t count = is_new ? count_stretches_to(stretches, entries) : 0;
    if (!count) {
        *list = hwpick__entries_merge(*list, entries);
        mark_stretches(stretches, *list);
        return;
    }
    struct hwpick__stretch *stretch = &stretches->items[count - 1];
    widen_stretch(stretch, entries->declaration.name);
    stretch->first = hwpick__entries_merge(stretch->first, entries);
    stretches->room--;
}

struct hwpick__entry *hwpick__stretches_next(const struct hwpick__stretches *stretches,
                                             const char *name, struct hwpick__entry *entry,
                                             size_t *passed)
{
    for (;;) {
        const struct hwpick__stretch *ahead =
            *passed < stretches->count ? &stretches->items[*passed] : NULL;
        while (entry && (entry = entry->next) != (ahead ? ahead->first : NULL))
            if (entry && strcmp(entry->declaration.name, name) == 0)
                return entry;
        if (!ahead)
            return NULL;
        ++*passed;
        bool may_have = strcmp(name, ahead->least) >= 0 && strcmp(name, ahead->most) <= 0;
        entry = may_have ? ahead->first : NULL;
        if (entry && strcmp(entry->declaration.name, name) == 0)
            return entry;
    }
}
