#include "profile/store.h"

#include "base/clock.h"
#include "base/process.h"
#include "profile/declaration.h"
#include "profile/live.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const struct hwpick__entry *hwpick__store_list(const struct hwpick__store *store, int list)
{
    return list == HWPICK__SHIPPED  ? store->shipped
           : list == HWPICK__LOADED ? store->loaded
                                    : store->fresh;
}

bool hwpick__store_next(const struct hwpick__store *store, const char *name,
                        struct hwpick__store_cursor *cursor)
{
    while (cursor->list < HWPICK__LIST_COUNT) {
        cursor->entry = hwpick__stretches_next(&store->stretches[cursor->list], name, cursor->entry,
                                               &cursor->stretches_passed);
        if (!cursor->entry)
            *cursor = (struct hwpick__store_cursor){.list = cursor->list + 1};
        else if (!cursor->entry->kernel)
            return true;
    }
    return false;
}

void hwpick__store_release(struct hwpick__store *store)
{
    hwpick__entries_destroy(store->shipped);
    hwpick__entries_destroy(store->loaded);
    hwpick__entries_destroy(store->fresh);
    hwpick__entries_destroy(store->grown);
    hwpick__entries_destroy(store->lenders);
    hwpick__buffer_release(&store->text_copy);
    hwpick__places_release(&store->older);
    hwpick__contents_release(&store->contents);
    free(store->trouble);
    *store = (struct hwpick__store){0};
}

const char *hwpick__store_fact(const struct hwpick__store *store, const char *name,
                               struct hwpick__number_text *room)
{
    struct hwpick__value value;
    hwpick__scope_lookup(store->facts, name, &value);
    if (value.type != HWPICK__NUMBER)
        return value.type == HWPICK__STRING ? value.string : "unknown";
    snprintf(room->text, sizeof room->text, "%" PRId64, value.number);
    return room->text;
}

void hwpick__store_add_condition(const struct hwpick__store *store, struct hwpick__series *series,
                                 const char *name)
{
    size_t count = series->condition_count;
    size_t at = 0;
    while (at < count && strcmp(series->conditions[at].name, name) < 0)
        at++;
    if (series->arena.failed || (at < count && strcmp(series->conditions[at].name, name) == 0))
        return;
    struct hwpick__number_text room;
    struct hwpick__condition condition = {
        hwpick__arena_strdup(&series->arena, name),
        hwpick__arena_strdup(&series->arena, hwpick__store_fact(store, name, &room))};
    size_t capacity = count;
    if (series->arena.failed ||
        !hwpick__reserve(&series->conditions, &capacity, count + 1, sizeof condition)) {
        series->arena.failed = true;
        return;
    }
    memmove(series->conditions + at + 1, series->conditions + at, (count - at) * sizeof condition);
    series->conditions[at] = condition;
    series->condition_count++;
}

void hwpick__store_join(struct hwpick__store *store, struct hwpick__entry **list,
                        struct hwpick__entry *entries)
{
    if (list == &store->lenders) {
        *list = hwpick__entries_merge(*list, entries);
        return;
    }
    int number = list == &store->shipped  ? HWPICK__SHIPPED
                 : list == &store->loaded ? HWPICK__LOADED
                                          : HWPICK__FRESH;
    hwpick__stretches_join(&store->stretches[number], list, entries);
}

void hwpick__store_take(struct hwpick__store *store, struct hwpick__entry **list,
                        struct hwpick__entry *entries)
{
    if (entries && list != &store->lenders) {
        free(store->trouble);
        store->trouble = NULL;
    }
    hwpick__entries_prune_trees(entries);
    if (list == &store->loaded)
        hwpick__entries_drop_covered(&entries, store->fresh);
    hwpick__store_join(store, list, entries);
    for (struct hwpick__entry *entry = entries ? *list : NULL; entry; entry = entry->next) {
        if (entry->live)
            hwpick__entry_drop_older_summaries(entry);
        hwpick__trees_prune(&entry->trees, NULL, NULL);
    }
}

bool hwpick__store_has_unsaved_tree(const struct hwpick__store *store,
                                    const struct hwpick_op_params *op)
{
    struct hwpick__entry *entry = NULL;
    size_t passed = 0;
    do
        entry = hwpick__stretches_next(&store->grown_stretches, op->name, entry, &passed);
    while (entry && entry->seal);
    return entry != NULL;
}

static uint64_t latest_date_us(const struct hwpick__store *store, const struct hwpick_op_params *op)
{
    uint64_t date_us = 0;
    for (struct hwpick__store_cursor at = {0}; hwpick__store_next(store, op->name, &at);) {
        date_us = at.entry->updated_us > date_us ? at.entry->updated_us : date_us;
        for (const struct hwpick__series *series = at.entry->series; series; series = series->next)
            date_us = series->updated_us > date_us ? series->updated_us : date_us;
    }
    return date_us;
}

/* The stored series whose tally this one's most likely includes. A wrong guess leaves calls
 * uncounted in a merge, and never counts one twice. */
static const struct hwpick__series *continued_series(const struct hwpick__store *store,
                                                     const struct hwpick_op_params *op,
                                                     const struct hwpick__series *series)
{
    const struct hwpick__series *best = NULL;
    for (struct hwpick__store_cursor at = {0}; hwpick__store_next(store, op->name, &at);) {
        const struct hwpick_op_params *stored = &at.entry->declaration;
        if (!at.entry->live || stored->version != op->version ||
            hwpick__compare_strings(stored->configuration, op->configuration) != 0)
            continue;
        for (const struct hwpick__series *each = at.entry->series; each; each = each->next)
            if (strcmp(each->variant, series->variant) == 0 && each->version == series->version &&
                hwpick__tally_covers(&series->tally, &each->tally) &&
                (!best || each->tally.calls >= best->tally.calls))
                best = each;
    }
    return best;
}

static bool make_summary(struct hwpick__store *store, const struct hwpick_op_params *op,
                         struct hwpick__series *list, uint64_t date_us)
{
    uint32_t process = hwpick__process_id();
    if (!store->run || store->run_process != process)
        store->run =
            hwpick__mix(hwpick__mix(hwpick__mix(hwpick__unix_us(), hwpick__now_ns()), process),
                        (uintptr_t)store);
    store->run_process = process;
    for (struct hwpick__series *series = list; series; series = series->next)
        if (!hwpick__tally_divide(series, continued_series(store, op, series), store->run))
            return false;
    hwpick__summary_stamp(list, date_us);
    return true;
}

hwpick_status hwpick__store_add(struct hwpick__store *store, const char *machine, const char *build,
                                const struct hwpick_op_params *op, struct hwpick__series *list)
{
    struct hwpick__entry *entry = hwpick__alloc(1, sizeof *entry);
    if (!entry) {
        hwpick__series_destroy(list);
        return HWPICK_ERR_NO_MEMORY;
    }
    entry->updated_us = hwpick__date_after(latest_date_us(store, op));
    for (struct hwpick__series *series = list; series; series = series->next) {
        series->updated_us = entry->updated_us;
        entry->arena.failed = entry->arena.failed || !hwpick__packed_trim(&series->points);
    }
    entry->live = list && list->is_live;
    entry->arena.failed |= entry->live && !make_summary(store, op, list, entry->updated_us);
    hwpick__entry_add_series(entry, hwpick__series_sort(list));
    entry->machine = hwpick__arena_strdup(&entry->arena, machine);
    entry->app = hwpick__arena_strdup(&entry->arena, store->app);
    entry->build = hwpick__arena_strdup(&entry->arena, build);
    hwpick_status status = hwpick__declaration_copy(&entry->arena, &entry->declaration, op);
    if (status != HWPICK_OK) {
        hwpick__entries_destroy(entry);
        return status;
    }
    hwpick__store_join(store, &store->fresh, entry);
    for (struct hwpick__store_cursor at = {.list = HWPICK__FRESH};
         hwpick__store_next(store, op->name, &at);)
        if (at.entry->live)
            hwpick__entry_drop_older_summaries(at.entry);
    free(store->trouble);
    store->trouble = NULL;
    return HWPICK_OK;
}
