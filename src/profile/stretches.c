#include "profile/stretches.h"

#include <string.h>

enum { SHORTEST_STRETCH = 8 };

void hwpick__stretches_mark(struct hwpick__stretches *stretches, const struct hwpick__entry *list)
{
    size_t count = 0;
    for (const struct hwpick__entry *entry = list; entry; entry = entry->next)
        count++;
    size_t length = SHORTEST_STRETCH + count / HWPICK__MAX_STRETCHES;
    for (stretches->count = 0; list; stretches->count++) {
        struct hwpick__stretch stretch = {list, list->declaration.name, list->declaration.name};
        for (size_t i = 0; list && i < length; i++, list = list->next) {
            const char *name = list->declaration.name;
            if (strcmp(name, stretch.most) >= 0)
                stretch.most = name;
            else if (strcmp(name, stretch.least) < 0)
                stretch.least = name;
        }
        stretches->items[stretches->count] = stretch;
    }
}

const struct hwpick__entry *hwpick__stretches_next(const struct hwpick__stretches *stretches,
                                                   const char *name,
                                                   const struct hwpick__entry *entry,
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
