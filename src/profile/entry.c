#include "profile/entry.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/declaration.h"
#include "profile/device.h"
#include "profile/kernel.h"
#include "profile/list.h"

#include <string.h>

uint64_t hwpick__date_after(uint64_t replaced_us)
{
    uint64_t now_us = hwpick__unix_us();
    return replaced_us < now_us ? now_us : replaced_us + (replaced_us < UINT64_MAX);
}

struct hwpick__series *hwpick__series_create(const char *variant, uint64_t version)
{
    struct hwpick__series *series = hwpick__alloc(1, sizeof *series);
    if (!series)
        return NULL;
    series->version = version;
    series->variant = hwpick__arena_strdup(&series->arena, variant);
    if (series->variant)
        return series;
    hwpick__series_destroy(series);
    return NULL;
}

static size_t rank_in_use(const struct hwpick__point *points, size_t count)
{
    size_t rank = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t axis = rank; axis < HWPICK_MAX_DIMS; axis++)
            rank = points[i].dims[axis] ? axis + 1 : rank;
    return rank;
}

struct hwpick__series *hwpick__series_fill(struct hwpick__series *series,
                                           struct hwpick__point *points, size_t count)
{
    bool filled = series && points && !series->arena.failed;
    size_t rank = filled ? rank_in_use(points, count) : 0;
    for (size_t i = 0; filled && i < count; i++)
        filled = hwpick__packed_add(&series->points, rank, &points[i]);
    free(points);
    if (filled)
        return series;
    hwpick__series_destroy(series);
    return NULL;
}

void hwpick__series_destroy(struct hwpick__series *list)
{
    while (list) {
        struct hwpick__series *next = list->next;
        hwpick__arena_release(&list->arena);
        hwpick__extras_destroy(list->extras);
        free(list->conditions);
        free(list->runs);
        free(list->points.bytes);
        free(list);
        list = next;
    }
}

void hwpick__entry_release(struct hwpick__entry *entry)
{
    hwpick__series_destroy(entry->series);
    hwpick__trees_destroy(entry->trees);
    hwpick__extras_destroy(entry->extras);
    hwpick__arena_release(&entry->arena);
    *entry = (struct hwpick__entry){0};
}

void hwpick__entries_destroy(struct hwpick__entry *list)
{
    while (list) {
        struct hwpick__entry *next = list->next;
        hwpick__entry_release(list);
        free(list);
        list = next;
    }
}

struct hwpick__entry *hwpick__entry_push(struct hwpick__entry **list, const char *machine)
{
    struct hwpick__entry *entry = hwpick__alloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->declaration.name = "";
    entry->machine = hwpick__arena_strdup(&entry->arena, machine);
    if (!entry->machine) {
        free(entry);
        return NULL;
    }
    entry->next = *list;
    return *list = entry;
}

void hwpick__entries_push_all(struct hwpick__entry **list, struct hwpick__entry *entries)
{
    while (entries) {
        struct hwpick__entry *entry = entries;
        entries = entry->next;
        entry->next = *list;
        *list = entry;
    }
}

bool hwpick__entry_is_op(const struct hwpick__entry *entry)
{
    return !entry->kernel && entry->declaration.name[0];
}

bool hwpick__entry_has_timings(const struct hwpick__entry *entry)
{
    const struct hwpick__series *series = entry->series;
    while (series && (!series->points.count || series->lost || series->is_live))
        series = series->next;
    return series != NULL;
}

uint64_t hwpick__series_digest(const struct hwpick__series *series)
{
    /* A union that adds only to the tallies keeps its tree. */
    if (series->is_live)
        return hwpick__mix_string(series->points.digest, "live");
    uint64_t digest = hwpick__mix(series->points.digest, series->updated_us);
    return hwpick__mix(digest, series->setup_ps);
}

uint64_t hwpick__series_runs_digest(const struct hwpick__series *series)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < series->run_count; i++) {
        const struct hwpick__live_tally *tally = &series->runs[i].tally;
        digest = hwpick__mix(hwpick__mix(digest, series->runs[i].id), tally->calls);
        digest = hwpick__mix(hwpick__mix(digest, tally->timed_calls), tally->trials);
        digest = hwpick__mix(hwpick__mix(digest, tally->time_ns), tally->rules_time_ns);
        digest = hwpick__mix(digest, tally->lost_ns);
    }
    return digest;
}

bool hwpick__series_facts_clash(const struct hwpick__series *a, const struct hwpick__series *b)
{
    for (size_t i = 0, j = 0; i < a->condition_count && j < b->condition_count;) {
        int order = strcmp(a->conditions[i].name, b->conditions[j].name);
        if (!order && strcmp(a->conditions[i].value, b->conditions[j].value) != 0)
            return true;
        i += order <= 0;
        j += order >= 0;
    }
    return false;
}

int hwpick__series_compare_conditions(const struct hwpick__series *a,
                                      const struct hwpick__series *b)
{
    int order = hwpick__order_of(a->version, b->version);
    order = hwpick__then(order, hwpick__order_of(a->is_verdict, b->is_verdict));
    order = hwpick__then(order, hwpick__order_of(a->idle_ns, b->idle_ns));
    if (!order && !a->is_verdict)
        order = hwpick__compare_strings(a->valid, b->valid);
    order = order ? order : hwpick__compare_strings(a->reference, b->reference);
    order = hwpick__then(order, hwpick__order_of(a->reference_version, b->reference_version));
    order = hwpick__then(order, hwpick__order_of(a->condition_count, b->condition_count));
    for (size_t i = 0; !order && i < a->condition_count; i++)
        order = hwpick__then(strcmp(a->conditions[i].name, b->conditions[i].name),
                             strcmp(a->conditions[i].value, b->conditions[i].value));
    return order;
}

static int compare_series_keys(const void *left, const void *right)
{
    const struct hwpick__series *a = left;
    const struct hwpick__series *b = right;
    int order = hwpick__order_of(a->is_live, b->is_live);
    if (!order && a->is_live)
        order = hwpick__then(hwpick__order_of(b->updated_us, a->updated_us),
                             hwpick__order_of(a->live_id, b->live_id));
    order = order ? order : strcmp(a->variant, b->variant);
    return order ? order : hwpick__series_compare_conditions(a, b);
}

static uint64_t digest_details(const struct hwpick__series *series)
{
    const struct hwpick__coverage *coverage = &series->coverage;
    const struct hwpick__fault *fault = &series->fault;
    const char *const texts[] = {coverage->asked, coverage->checked, coverage->seen,
                                 fault->calls,    fault->failure,    fault->aside};
    const uint64_t numbers[] = {coverage->workload,     coverage->bulk,   coverage->short_checks,
                                coverage->round_checks, coverage->starts, fault->input,
                                fault->tries,           fault->deaths,    fault->barred,
                                series->marks};
    uint64_t digest = hwpick__series_runs_digest(series);
    for (size_t i = 0; i < HWPICK__COUNT(texts); i++)
        digest = hwpick__mix_string(digest, texts[i]);
    for (size_t i = 0; i < HWPICK__COUNT(numbers); i++)
        digest = hwpick__mix(digest, numbers[i]);
    return digest;
}

/* Equal times fall back on the contents, so that the order of a merge never matters. */
static int compare_series_ages(const struct hwpick__series *a, const struct hwpick__series *b)
{
    int order = hwpick__order_of(!a->lost, !b->lost);
    /* A record of a failed attempt must not displace another process's timings. */
    order = hwpick__then(order, hwpick__order_of(a->points.count > 0, b->points.count > 0));
    order = hwpick__then(order, hwpick__order_of(a->updated_us, b->updated_us));
    order = hwpick__then(order, hwpick__order_of(a->points.bytes != NULL, b->points.bytes != NULL));
    order = hwpick__then(order, hwpick__compare_strings(a->rejection, b->rejection));
    order = hwpick__then(order, hwpick__compare_strings(a->valid, b->valid));
    order = hwpick__then(order, hwpick__order_of(a->points.count, b->points.count));
    order = hwpick__then(order, hwpick__order_of(a->setup_ps, b->setup_ps));
    order = hwpick__then(order, hwpick__order_of(a->points.digest, b->points.digest));
    order = hwpick__then(order, hwpick__order_of(a->budget_ns, b->budget_ns));
    return order ? order : hwpick__order_of(digest_details(a), digest_details(b));
}

static void *join_series(void *a, void *b)
{
    bool b_stays = compare_series_ages(a, b) < 0;
    struct hwpick__series *newer = b_stays ? b : a;
    struct hwpick__series *older = b_stays ? a : b;
    newer->extras = hwpick__extras_merge(newer->extras, older->extras);
    older->extras = NULL;
    hwpick__series_destroy(older);
    return newer;
}

static const struct hwpick__list_kind series_list = {compare_series_keys, join_series};

struct hwpick__series *hwpick__series_sort(struct hwpick__series *list)
{
    return hwpick__list_sort(&series_list, list);
}

void hwpick__entry_add_series(struct hwpick__entry *entry, struct hwpick__series *list)
{
    for (struct hwpick__series *series = list; series; series = series->next)
        series->entry = entry;
    entry->series = hwpick__list_merge(&series_list, entry->series, list);
}

int hwpick__entry_compare_ops(const struct hwpick__entry *a, const struct hwpick__entry *b)
{
    const struct hwpick_op_params *x = &a->declaration;
    const struct hwpick_op_params *y = &b->declaration;
    int order = strcmp(a->machine, b->machine);
    order = order ? order : hwpick__compare_strings(a->app, b->app);
    order = order ? order : strcmp(x->name, y->name);
    if (order)
        return order;
    order = hwpick__order_of(x->version, y->version);
    order = hwpick__then(order, hwpick__kernel_compare_keys(a->kernel, b->kernel));
    order = hwpick__then(order, hwpick__device_compare_keys(a->device, b->device));
    order = hwpick__then(order, hwpick__compare_strings(x->dims, y->dims));
    order = hwpick__then(order, hwpick__compare_strings(x->configuration, y->configuration));
    return hwpick__then(order, hwpick__order_of(a->live, b->live));
}

int hwpick__entry_compare_keys(const struct hwpick__entry *a, const struct hwpick__entry *b)
{
    int order = hwpick__entry_compare_ops(a, b);
    return order ? order : hwpick__compare_strings(a->build, b->build);
}

static int compare_listed_entries(const void *a, const void *b)
{
    return hwpick__entry_compare_keys(a, b);
}

/* The newer declaration stays, with the series, trees and extras of both. */
static void *join_entries(void *left, void *right)
{
    struct hwpick__entry *a = left;
    struct hwpick__entry *b = right;
    int age = hwpick__order_of(a->updated_us, b->updated_us);
    age = age ? age : hwpick__declaration_compare(&a->declaration, &b->declaration);
    age = hwpick__then(age, hwpick__kernel_compare(a->kernel, b->kernel));
    age = hwpick__then(age, hwpick__device_compare_ages(a->device, b->device));
    struct hwpick__entry *newer = age < 0 ? b : a;
    struct hwpick__entry *older = age < 0 ? a : b;
    hwpick__entry_add_series(newer, older->series);
    newer->trees = hwpick__trees_merge(newer->trees, older->trees);
    newer->extras = hwpick__extras_merge(newer->extras, older->extras);
    newer->seal = 0;
    newer->saver = NULL;
    *older = (struct hwpick__entry){.arena = older->arena};
    hwpick__entries_destroy(older);
    return newer;
}

static const struct hwpick__list_kind entry_list = {compare_listed_entries, join_entries};

struct hwpick__entry *hwpick__entries_merge(struct hwpick__entry *a, struct hwpick__entry *b)
{
    return hwpick__list_merge(&entry_list, a, b);
}

struct hwpick__entry *hwpick__entries_sort(struct hwpick__entry *list)
{
    return hwpick__list_sort(&entry_list, list);
}

struct hwpick__entry *hwpick__entries_fold_builds(struct hwpick__entry *list)
{
    for (struct hwpick__entry *entry = list; entry; entry = entry->next) {
        entry->seal = entry->build ? 0 : entry->seal;
        entry->build = NULL;
    }
    return hwpick__entries_sort(list);
}

struct hwpick__entry *hwpick__entries_seek(struct hwpick__entry **rest,
                                           const struct hwpick__entry *entry)
{
    int order = 1;
    while (*rest && (order = hwpick__entry_compare_keys(*rest, entry)) < 0)
        *rest = (*rest)->next;
    return order ? NULL : *rest;
}

/* Moves `rest` on to the root's variant, since roots are sorted as all but live series are. */
static bool has_root_series(const struct hwpick__series **rest, const struct hwpick__root *root)
{
    for (const struct hwpick__series *live = *rest; live && live->is_live; live = live->next)
        if (hwpick__series_digest(live) == root->series &&
            strcmp(live->variant, root->variant) == 0)
            return true;
    while (*rest && !(*rest)->is_live && strcmp((*rest)->variant, root->variant) < 0)
        *rest = (*rest)->next;
    for (const struct hwpick__series *series = *rest;
         series && strcmp(series->variant, root->variant) == 0; series = series->next)
        if (hwpick__series_digest(series) == root->series)
            return true;
    return false;
}

static bool has_every_root(const struct hwpick__stored_tree *stored, const void *user)
{
    const struct hwpick__entry *const *homes = user;
    const struct hwpick__series *rests[HWPICK__TREE_HOMES];
    for (size_t home = 0; home < HWPICK__TREE_HOMES; home++)
        rests[home] = homes[home] ? homes[home]->series : NULL;
    for (size_t i = 0; i < stored->root_count; i++) {
        bool found = stored->roots[i].elsewhere;
        for (size_t home = 0; !found && home < HWPICK__TREE_HOMES; home++)
            found = has_root_series(&rests[home], &stored->roots[i]);
        if (!found)
            return false;
    }
    return true;
}

void hwpick__entry_prune_trees(struct hwpick__entry *entry,
                               const struct hwpick__entry *const *homes)
{
    hwpick__trees_prune(&entry->trees, has_every_root, homes);
}

void hwpick__entries_prune_trees(struct hwpick__entry *list)
{
    for (; list; list = list->next)
        hwpick__entry_prune_trees(list, (const struct hwpick__entry *[HWPICK__TREE_HOMES]){list});
}

static void drop_covered_series(struct hwpick__series **link, const struct hwpick__series *others)
{
    while (*link && others) {
        struct hwpick__series *series = *link;
        int order = compare_series_keys(series, others);
        if (order > 0) {
            others = others->next;
        } else if (order < 0 || compare_series_ages(series, others) > 0) {
            link = &series->next;
        } else {
            *link = series->next;
            series->next = NULL;
            hwpick__series_destroy(series);
        }
    }
}

void hwpick__entries_drop_covered(struct hwpick__entry **list, struct hwpick__entry *others)
{
    while (*list && others) {
        struct hwpick__entry *entry = *list;
        const struct hwpick__entry *twin =
            hwpick__entry_is_op(entry) ? hwpick__entries_seek(&others, entry) : NULL;
        if (twin)
            drop_covered_series(&entry->series, twin->series);
        if (!twin || entry->series || entry->updated_us > twin->updated_us) {
            list = &entry->next;
            continue;
        }
        *list = entry->next;
        entry->next = NULL;
        hwpick__entries_destroy(entry);
    }
}
