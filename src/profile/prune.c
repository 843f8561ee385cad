#include "profile/prune.h"

#include "base/text.h"
#include "profile/list.h"

#include <string.h>

/* Variants */

static bool is_same_variant(const struct hwpick__series *a, const struct hwpick__series *b)
{
    return a && strcmp(a->variant, b->variant) == 0;
}

/* Counts the versions in a run of one variant's series, and finds the one longest unused. */
static size_t find_oldest_version(const struct hwpick__series *first, uint64_t *oldest)
{
    size_t count = 0;
    uint64_t oldest_us = UINT64_MAX;
    for (const struct hwpick__series *series = first; is_same_variant(series, first); count++) {
        uint64_t version = series->version, date_us = 0;
        for (; is_same_variant(series, first) && series->version == version; series = series->next)
            date_us = series->updated_us > date_us ? series->updated_us : date_us;
        if (!count || date_us < oldest_us) {
            oldest_us = date_us;
            *oldest = version;
        }
    }
    return count;
}

static void drop_version(struct hwpick__series **link, uint64_t version)
{
    while ((*link)->version != version)
        link = &(*link)->next;
    struct hwpick__series *first = *link, *last = first;
    while (is_same_variant(last->next, first) && last->next->version == version)
        last = last->next;
    *link = last->next;
    last->next = NULL;
    hwpick__series_destroy(first);
}

static void drop_old_versions(struct hwpick__entry *entry)
{
    for (struct hwpick__series **link = &entry->series; !entry->live && *link;) {
        for (uint64_t oldest = 0; find_oldest_version(*link, &oldest) > HWPICK__KEPT_RELEASES;) {
            drop_version(link, oldest);
            entry->seal = 0;
        }
        for (const struct hwpick__series *first = *link; is_same_variant(*link, first);)
            link = &(*link)->next;
    }
}

/* Entries */

static bool may_be_dropped(const struct hwpick__entry *entry, const char *machine)
{
    return entry->build && strcmp(entry->machine, machine) == 0;
}

/* Dimensions are left out, so that an operation's old ones go when their releases do. */
static int compare_lineages(const struct hwpick__entry *a, const struct hwpick__entry *b)
{
    int order =
        hwpick__then(hwpick__order_of(a->live, b->live), hwpick__compare_strings(a->app, b->app));
    order = order ? order : strcmp(a->declaration.name, b->declaration.name);
    return order ? order
                 : hwpick__compare_strings(a->declaration.configuration,
                                           b->declaration.configuration);
}

struct aged_entry {
    const struct hwpick__entry *entry;
    size_t position; /* Among those that may be dropped. */
};

/* By lineage, and the latest first. */
static int compare_aged_entries(const void *left, const void *right)
{
    const struct aged_entry *a = left;
    const struct aged_entry *b = right;
    int order = hwpick__then(compare_lineages(a->entry, b->entry),
                             hwpick__order_of(b->entry->updated_us, a->entry->updated_us));
    return hwpick__then(order, hwpick__order_of(b->position, a->position));
}

static bool is_same_release(const struct hwpick__entry *a, const struct hwpick__entry *b)
{
    return a->declaration.version == b->declaration.version && strcmp(a->build, b->build) == 0;
}

static void mark_superseded(struct aged_entry *aged, size_t count, bool *superseded)
{
    qsort(aged, count, sizeof *aged, compare_aged_entries);
    const struct hwpick__entry *kept[HWPICK__KEPT_RELEASES];
    for (size_t i = 0, kept_count = 0; i < count; i++) {
        if (kept_count && compare_lineages(kept[0], aged[i].entry) != 0)
            kept_count = 0;
        size_t k = 0;
        while (k < kept_count && !is_same_release(kept[k], aged[i].entry))
            k++;
        superseded[aged[i].position] = k == HWPICK__KEPT_RELEASES;
        if (k == kept_count && k < HWPICK__KEPT_RELEASES)
            kept[kept_count++] = aged[i].entry;
    }
}

static void unlink_superseded(struct hwpick__entry **link, const char *machine,
                              const bool *superseded)
{
    while (*link) {
        struct hwpick__entry *entry = *link;
        if (!may_be_dropped(entry, machine) || !*superseded++) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        entry->next = NULL;
        hwpick__entries_destroy(entry);
    }
}

hwpick_status hwpick__entries_drop_superseded(struct hwpick__entry **list, const char *machine)
{
    size_t count = 0;
    for (struct hwpick__entry *entry = *list; entry; entry = entry->next) {
        if (may_be_dropped(entry, machine)) {
            drop_old_versions(entry);
            count++;
        }
    }
    if (count <= HWPICK__KEPT_RELEASES)
        return HWPICK_OK;
    struct aged_entry *aged = hwpick__alloc(count, sizeof *aged);
    bool *superseded = aged ? hwpick__alloc(count, sizeof *superseded) : NULL;
    hwpick_status status = superseded ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    if (superseded) {
        size_t position = 0;
        for (const struct hwpick__entry *entry = *list; entry; entry = entry->next) {
            if (may_be_dropped(entry, machine)) {
                aged[position] = (struct aged_entry){entry, position};
                position++;
            }
        }
        mark_superseded(aged, count, superseded);
        unlink_superseded(list, machine, superseded);
    }
    free(aged);
    free(superseded);
    return status;
}
