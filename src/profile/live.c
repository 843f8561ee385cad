/* Finding and comparing the summaries in a list of live series. */
#include "profile/live.h"

#include <math.h>
#include <string.h>

/* Reading a call's points, routing by them and writing them takes about 2% of this. */
#define NS_A_SAVED_CALL 400e3

enum { FREE_SAVED_CALLS = 128 };

size_t hwpick__summary_paid_calls(double run_ns)
{
    return (size_t)fmin(FREE_SAVED_CALLS + run_ns / NS_A_SAVED_CALL, HWPICK__MOST_SAVED_CALLS);
}

struct hwpick__series *hwpick__summary_next(const struct hwpick__series *first)
{
    struct hwpick__series *series = first->next;
    while (hwpick__in_summary(series, first))
        series = series->next;
    return series;
}

struct hwpick__series *hwpick__summary_find(const struct hwpick__series *first, const char *variant)
{
    for (const struct hwpick__series *series = first; hwpick__in_summary(series, first);
         series = series->next)
        if (strcmp(series->variant, variant) == 0)
            return (struct hwpick__series *)series;
    return NULL;
}

struct hwpick__series *hwpick__summary_take(struct hwpick__series **list)
{
    struct hwpick__series *first = *list, **link = &first->next;
    for (size_t count = 1; hwpick__in_summary(*link, first); count++) {
        struct hwpick__series *series = *link;
        if (count < HWPICK_MAX_VARIANTS) {
            link = &series->next;
            continue;
        }
        /* No operation has so many, and comparing summaries takes the square of their number. */
        *link = series->next;
        series->next = NULL;
        hwpick__series_destroy(series);
    }
    *list = *link;
    *link = NULL;
    return first;
}

static uint64_t digest_of_live(const struct hwpick__series *series)
{
    uint64_t digest = hwpick__mix_string(series->points.digest, series->variant);
    for (size_t i = 0; i < series->condition_count; i++)
        digest = hwpick__mix_string(digest, series->conditions[i].value);
    return hwpick__mix(digest, hwpick__series_runs_digest(series));
}

void hwpick__summary_stamp(struct hwpick__series *list, uint64_t date_us)
{
    uint64_t id = 0;
    for (const struct hwpick__series *series = list; series; series = series->next)
        id += digest_of_live(series);
    for (struct hwpick__series *series = list; series; series = series->next) {
        series->updated_us = date_us;
        series->live_id = id;
    }
}

static bool live_series_clash(const struct hwpick__series *a, const struct hwpick__series *b)
{
    if (strcmp(a->variant, b->variant) == 0)
        return hwpick__series_compare_conditions(a, b) != 0;
    return hwpick__series_facts_clash(a, b);
}

bool hwpick__summaries_clash(const struct hwpick__series *a, const struct hwpick__series *b)
{
    for (const struct hwpick__series *x = a; hwpick__in_summary(x, a); x = x->next)
        for (const struct hwpick__series *y = b; hwpick__in_summary(y, b); y = y->next)
            if (live_series_clash(x, y))
                return true;
    return false;
}

void hwpick__entry_drop_older_summaries(struct hwpick__entry *entry)
{
    struct hwpick__series *kept[HWPICK__KEPT_SUMMARIES];
    size_t count = 0;
    while (entry->series && count < HWPICK__KEPT_SUMMARIES) {
        struct hwpick__series *summary = hwpick__summary_take(&entry->series);
        size_t i = 0;
        while (i < count && hwpick__summaries_clash(kept[i], summary))
            i++;
        if (i == count)
            kept[count++] = summary;
        else
            hwpick__series_destroy(summary);
    }
    hwpick__series_destroy(entry->series);
    entry->series = NULL;
    while (count)
        hwpick__entry_add_series(entry, kept[--count]);
}
