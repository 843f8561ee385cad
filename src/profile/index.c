/* The public list of a file's operations, timings and kernels. */
#include "profile/index.h"

#include "profile/kernel.h"
#include "profile/live.h"
#include "profile/load.h"

#include <string.h>

struct index_result {
    struct hwpick_profile_index index; /* First, so that the two share an address. */
    struct hwpick__profile profile;
    struct hwpick__arena arena;
    bool lists_points;
};

/* A kernel's table and tuned rows are adjacent, and make one line of the list. */
static hwpick_status list_kernels(struct index_result *result, size_t most)
{
    struct hwpick_profile_kernel *all = hwpick__arena_alloc(&result->arena, most, sizeof *all);
    const struct hwpick_profile_kernel **list =
        hwpick__arena_alloc(&result->arena, most, sizeof(void *));
    const struct hwpick_policy_row **rows =
        hwpick__arena_alloc(&result->arena, most, sizeof(void *));
    if (!all || !list || !rows)
        return HWPICK_ERR_NO_MEMORY;
    result->index.kernels = list;
    struct hwpick_profile_kernel *last = NULL;
    for (const struct hwpick__entry *entry = result->profile.entries; entry; entry = entry->next) {
        if (!entry->kernel)
            continue;
        const struct hwpick_policy_params *table = &entry->kernel->table;
        if (!last || last->version != table->version || strcmp(last->name, table->name) != 0 ||
            hwpick__compare_strings(last->app, entry->app) != 0) {
            list[result->index.kernel_count++] = last = all++;
            *last = (struct hwpick_profile_kernel){
                .app = entry->app, .name = table->name, .version = table->version, .tuned = rows};
        }
        if (entry->kernel->tuned.product) {
            *rows++ = &entry->kernel->tuned;
            last->tuned_count++;
        }
        if (entry->updated_us > last->updated_unix_us)
            last->updated_unix_us = entry->updated_us;
    }
    return HWPICK_OK;
}

static const struct hwpick_profile_point *const *list_points(struct hwpick__arena *arena,
                                                             const struct hwpick__series *series)
{
    struct hwpick__packed rest = series->points;
    size_t count = rest.count;
    struct hwpick_profile_point *all = hwpick__arena_alloc(arena, count, sizeof *all);
    const struct hwpick_profile_point **list = hwpick__arena_alloc(arena, count, sizeof(void *));
    struct hwpick__point point;
    for (size_t i = 0; all && list && hwpick__packed_next(&rest, &point); i++) {
        memcpy(all[i].sizes, point.dims, sizeof point.dims);
        all[i].time_ns = (double)point.time_ps / 1000;
        all[i].spread = (double)point.spread_permille / 1000;
        all[i].samples = point.samples;
        all[i].calls = point.calls;
        list[i] = &all[i];
    }
    return list;
}

/* Failure shows in the arena. */
static const struct hwpick_profile_series *show_series(struct index_result *result,
                                                       const struct hwpick__series *series)
{
    struct hwpick__arena *arena = &result->arena;
    size_t fact_count = series->condition_count;
    struct hwpick_profile_series *shown = hwpick__arena_alloc(arena, 1, sizeof *shown);
    const char **facts = hwpick__arena_alloc(arena, 2 * fact_count, sizeof *facts);
    if (!shown || !facts)
        return NULL;
    for (size_t i = 0; i < fact_count; i++) {
        facts[i] = series->conditions[i].name;
        facts[fact_count + i] = series->conditions[i].value;
    }
    *shown = (struct hwpick_profile_series){
        .variant = series->variant,
        .version = series->version,
        .idle_ns = series->idle_ns,
        .fact_names = facts,
        .fact_values = facts + fact_count,
        .fact_count = fact_count,
        .updated_unix_us = series->updated_us,
        .rejection = series->rejection,
        .points = result->lists_points ? list_points(arena, series) : NULL,
        .point_count = series->points.count,
        .setup_ns = (double)series->setup_ps / 1000,
        .budget_ns = series->budget_ns,
        .disturbed = series->marks & HWPICK__MARK_DISTURBED,
        .live = series->is_live,
        .summary = series->live_id,
        .calls = series->tally.calls,
        .timed_calls = series->tally.timed_calls,
        .trials = series->tally.trials,
        .time_ns = (double)series->tally.time_ns,
        .rules_time_ns = (double)series->tally.rules_time_ns,
        .trial_loss_ns = (double)series->tally.lost_ns,
    };
    return shown;
}

static void list_series(struct index_result *result, const struct hwpick__entry *entry,
                        struct hwpick_profile_entry *out)
{
    size_t most = 0;
    for (const struct hwpick__series *series = entry->series; series; series = series->next)
        most++;
    const struct hwpick_profile_series **list =
        hwpick__arena_alloc(&result->arena, most, sizeof(void *));
    if (!list)
        return;
    const struct hwpick__series *series = entry->series;
    out->series = list;
    for (; series && !series->is_live; series = series->next)
        if (series->points.count || series->rejection)
            list[out->series_count++] = show_series(result, series);
    out->live = list += out->series_count;
    for (; series; series = series->next)
        list[out->live_count++] = show_series(result, series);
}

static hwpick_status fill_index(struct index_result *result)
{
    size_t count = 0;
    for (const struct hwpick__entry *entry = result->profile.entries; entry; entry = entry->next)
        count++;
    struct hwpick_profile_entry *all = hwpick__arena_alloc(&result->arena, count, sizeof *all);
    const struct hwpick_profile_entry **list =
        hwpick__arena_alloc(&result->arena, count, sizeof(void *));
    if (!all || !list)
        return HWPICK_ERR_NO_MEMORY;
    result->index.entries = list;
    for (const struct hwpick__entry *entry = result->profile.entries; entry; entry = entry->next) {
        if (!hwpick__entry_is_op(entry))
            continue;
        *all = (struct hwpick_profile_entry){.machine = entry->machine,
                                             .app = entry->app,
                                             .params = &entry->declaration,
                                             .updated_unix_us = entry->updated_us};
        list_series(result, entry, all);
        list[result->index.entry_count++] = all++;
    }
    if (result->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    return list_kernels(result, count - result->index.entry_count);
}

const struct hwpick__entry *hwpick__index_entry(const struct hwpick_profile_index *index,
                                                const struct hwpick_profile_entry *shown)
{
    const struct hwpick__entry *entry = ((const struct index_result *)index)->profile.entries;
    while (entry && &entry->declaration != shown->params)
        entry = entry->next;
    return entry;
}

/* As a merge would leave them, but with each operation's live series beside its others. */
static hwpick_status fold_entries(struct hwpick__entry **list)
{
    *list = hwpick__entries_fold_builds(*list);
    for (struct hwpick__entry *entry = *list; entry; entry = entry->next) {
        if (entry->live && hwpick__entry_unite(entry, 0, NULL) != HWPICK_OK)
            return HWPICK_ERR_NO_MEMORY;
        entry->live = 0;
    }
    *list = hwpick__entries_sort(*list);
    return HWPICK_OK;
}

static hwpick_status create_index(const struct hwpick_profile_index **out, const char *path,
                                  bool lists_points)
{
    if (out)
        *out = NULL;
    if (!out || !path)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the output pointer or path is NULL");
    struct index_result *result = hwpick__alloc(1, sizeof *result);
    if (!result)
        return HWPICK_ERR_NO_MEMORY;
    result->lists_points = lists_points;
    hwpick_status status = hwpick__profile_load_path(&result->profile, path, NULL);
    if (status == HWPICK_OK)
        status = fold_entries(&result->profile.entries);
    if (status == HWPICK_OK)
        status = fill_index(result);
    if (status == HWPICK_OK)
        *out = &result->index;
    else
        hwpick_profile_index_destroy(&result->index);
    return status;
}

hwpick_status hwpick_profile_index_create(const struct hwpick_profile_index **out, const char *path)
{
    return create_index(out, path, true);
}

hwpick_status hwpick_profile_outline_create(const struct hwpick_profile_index **out,
                                            const char *path)
{
    return create_index(out, path, false);
}

void hwpick_profile_index_destroy(const struct hwpick_profile_index *index)
{
    struct index_result *result = (struct index_result *)index;
    if (!result)
        return;
    hwpick__entries_destroy(result->profile.entries);
    hwpick__arena_release(&result->arena);
    free(result);
}
