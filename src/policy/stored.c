#include "policy/stored.h"

#include <string.h>

/* Counts them, and lists them too unless `out` is NULL. */
static size_t list_kernel_records(const struct hwpick__store *store, const char *name, bool any_app,
                                  const struct hwpick__kernel **out)
{
    size_t count = 0;
    for (int list = 0; list < HWPICK__LIST_COUNT; list++) {
        for (const struct hwpick__entry *entry = hwpick__store_list(store, list); entry;
             entry = entry->next) {
            if (!entry->kernel || strcmp(entry->kernel->table.name, name) != 0 ||
                (!any_app && entry->app && hwpick__compare_strings(entry->app, store->app) != 0))
                continue;
            if (out)
                out[count] = entry->kernel;
            count++;
        }
    }
    return count;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct hwpick__kernel *a = *(const struct hwpick__kernel *const *)left;
    const struct hwpick__kernel *b = *(const struct hwpick__kernel *const *)right;
    if (a->updated_us != b->updated_us)
        return a->updated_us > b->updated_us ? -1 : 1;
    int order = hwpick__kernel_compare_keys(a, b);
    return order ? order : hwpick__kernel_compare(b, a);
}

hwpick_status hwpick__stored_kernel_find(const struct hwpick__store *store, const char *name,
                                         bool any_app, struct hwpick__arena *arena,
                                         struct hwpick__stored_kernel *out)
{
    out->count = list_kernel_records(store, name, any_app, NULL);
    out->records = hwpick__arena_alloc(arena, out->count, sizeof(void *));
    if (!out->records)
        return HWPICK_ERR_NO_MEMORY;
    list_kernel_records(store, name, any_app, out->records);
    qsort(out->records, out->count, sizeof(void *), compare_newest_first);
    return HWPICK_OK;
}

const struct hwpick__kernel *hwpick__stored_table(const struct hwpick__stored_kernel *stored,
                                                  uint64_t version)
{
    for (size_t i = 0; i < stored->count; i++) {
        const struct hwpick__kernel *record = stored->records[i];
        if (!record->tuned.product && (!version || record->table.version == version))
            return record;
    }
    return NULL;
}

static int compare_by_key(const void *left, const void *right)
{
    int order = hwpick__kernel_compare_keys(*(const struct hwpick__kernel *const *)left,
                                            *(const struct hwpick__kernel *const *)right);
    return order ? order : compare_newest_first(left, right);
}

void hwpick__stored_keep_tuned(struct hwpick__stored_kernel *stored, uint64_t version)
{
    const struct hwpick__kernel **records = stored->records;
    qsort(records, stored->count, sizeof(void *), compare_by_key);
    size_t kept = 0;
    for (size_t i = 0; i < stored->count; i++) {
        if (!records[i]->tuned.product)
            continue;
        if (!kept || hwpick__kernel_compare_keys(records[kept - 1], records[i]) != 0)
            records[kept++] = records[i];
        else if (records[kept - 1]->table.version != version &&
                 records[i]->table.version == version)
            records[kept - 1] = records[i];
    }
    stored->count = kept;
    qsort(records, kept, sizeof(void *), compare_newest_first);
}

hwpick_status hwpick__stored_kernel_add(struct hwpick__store *store, struct hwpick__kernel kernel)
{
    struct hwpick__arena scratch = {0};
    struct hwpick__stored_kernel stored;
    hwpick_status status =
        hwpick__stored_kernel_find(store, kernel.table.name, true, &scratch, &stored);
    uint64_t newest_us = status == HWPICK_OK && stored.count ? stored.records[0]->updated_us : 0;
    hwpick__arena_release(&scratch);

    kernel.app = store->app;
    kernel.updated_us = hwpick__date_after(newest_us);
    struct hwpick__entry *entry;
    if (status == HWPICK_OK)
        status = hwpick__kernel_entry_create(&entry, &kernel);
    if (status != HWPICK_OK)
        return status;
    hwpick__store_join(store, &store->fresh, entry);
    store->kernel_changes++;
    return HWPICK_OK;
}
