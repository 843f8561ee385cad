#include "profile/entry.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/declaration.h"
#include "profile/device.h"
#include "profile/kernel.h"

#include <string.h>

static int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* The first of two comparisons that finds a difference. */
static int then(int order, int tie_break)
{
    return order ? order : tie_break;
}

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
        free(list->conditions);
        free(list->points.bytes);
        free(list);
        list = next;
    }
}

void hwpick__entries_destroy(struct hwpick__entry *list)
{
    while (list) {
        struct hwpick__entry *next = list->next;
        hwpick__series_destroy(list->series);
        hwpick__arena_release(&list->arena);
        free(list);
        list = next;
    }
}

bool hwpick__entry_has_timings(const struct hwpick__entry *entry)
{
    const struct hwpick__series *series = entry->series;
    while (series && !series->points.count)
        series = series->next;
    return series != NULL;
}

static int compare_series_keys(const struct hwpick__series *a, const struct hwpick__series *b)
{
    int order = then(strcmp(a->variant, b->variant), compare_u64(a->version, b->version));
    order = then(order, compare_u64(a->is_verdict, b->is_verdict));
    order = then(order, compare_u64(a->idle_ns, b->idle_ns));
    order = then(order, compare_u64(a->condition_count, b->condition_count));
    for (size_t i = 0; !order && i < a->condition_count; i++)
        order = then(strcmp(a->conditions[i].name, b->conditions[i].name),
                     strcmp(a->conditions[i].value, b->conditions[i].value));
    return order;
}

/* Equal times fall back on the contents, so that the order of a merge never matters. */
static int compare_series_ages(const struct hwpick__series *a, const struct hwpick__series *b)
{
    /* A record of a failed attempt must not displace another process's timings. */
    int order = compare_u64(a->points.count > 0, b->points.count > 0);
    order = then(order, compare_u64(a->updated_us, b->updated_us));
    order = then(order, hwpick__compare_strings(a->rejection, b->rejection));
    order = then(order, compare_u64(a->points.count, b->points.count));
    order = then(order, compare_u64(a->setup_ps, b->setup_ps));
    order = then(order, compare_u64(a->budget_ns, b->budget_ns));
    order = then(order, compare_u64(a->marks, b->marks));
    return then(order, compare_u64(a->points.digest, b->points.digest));
}

static struct hwpick__series *series_take(struct hwpick__series **list)
{
    struct hwpick__series *first = *list;
    *list = first->next;
    first->next = NULL;
    return first;
}

static struct hwpick__series *series_merge(struct hwpick__series *a, struct hwpick__series *b)
{
    struct hwpick__series *merged = NULL;
    struct hwpick__series **tail = &merged;
    while (a && b) {
        int order = compare_series_keys(a, b);
        if (order == 0) {
            hwpick__series_destroy(series_take(compare_series_ages(a, b) < 0 ? &a : &b));
            continue;
        }
        *tail = series_take(order < 0 ? &a : &b);
        tail = &(*tail)->next;
    }
    *tail = a ? a : b;
    return merged;
}

struct hwpick__series *hwpick__series_sort(struct hwpick__series *list)
{
    if (!list || !list->next)
        return list;
    struct hwpick__series *halves[2] = {NULL, NULL};
    for (size_t i = 0; list; i++) {
        struct hwpick__series *series = series_take(&list);
        series->next = halves[i % 2];
        halves[i % 2] = series;
    }
    return series_merge(hwpick__series_sort(halves[0]), hwpick__series_sort(halves[1]));
}

static int compare_entry_keys(const struct hwpick__entry *a, const struct hwpick__entry *b)
{
    int order = then(strcmp(a->machine, b->machine), hwpick__compare_strings(a->app, b->app));
    order = then(order, strcmp(a->declaration.name, b->declaration.name));
    order = then(order, compare_u64(a->declaration.version, b->declaration.version));
    order = then(order, hwpick__kernel_compare_keys(a->kernel, b->kernel));
    order = then(order, hwpick__device_compare_keys(a->device, b->device));
    order = then(order, hwpick__compare_strings(a->declaration.dims, b->declaration.dims));
    return then(
        order, hwpick__compare_strings(a->declaration.configuration, b->declaration.configuration));
}

static struct hwpick__entry *entry_take(struct hwpick__entry **list)
{
    struct hwpick__entry *first = *list;
    *list = first->next;
    first->next = NULL;
    return first;
}

/* The newer declaration stays, with the series of both. */
static void entry_absorb_twin(struct hwpick__entry **a, struct hwpick__entry **b)
{
    int age = then(compare_u64((*a)->updated_us, (*b)->updated_us),
                   hwpick__declaration_compare(&(*a)->declaration, &(*b)->declaration));
    age = then(age, hwpick__kernel_compare((*a)->kernel, (*b)->kernel));
    age = then(age, hwpick__device_compare_ages((*a)->device, (*b)->device));
    struct hwpick__entry *newer = age < 0 ? *b : *a;
    struct hwpick__entry *older = entry_take(age < 0 ? a : b);
    newer->series = series_merge(newer->series, older->series);
    older->series = NULL;
    hwpick__entries_destroy(older);
}

struct hwpick__entry *hwpick__entries_merge(struct hwpick__entry *a, struct hwpick__entry *b)
{
    struct hwpick__entry *merged = NULL;
    struct hwpick__entry **tail = &merged;
    while (a && b) {
        int order = compare_entry_keys(a, b);
        if (order == 0) {
            entry_absorb_twin(&a, &b);
            continue;
        }
        *tail = entry_take(order < 0 ? &a : &b);
        tail = &(*tail)->next;
    }
    *tail = a ? a : b;
    return merged;
}

struct hwpick__entry *hwpick__entries_sort(struct hwpick__entry *list)
{
    if (!list || !list->next)
        return list;
    struct hwpick__entry *halves[2] = {NULL, NULL};
    for (size_t i = 0; list; i++) {
        struct hwpick__entry *entry = entry_take(&list);
        entry->next = halves[i % 2];
        halves[i % 2] = entry;
    }
    return hwpick__entries_merge(hwpick__entries_sort(halves[0]), hwpick__entries_sort(halves[1]));
}
