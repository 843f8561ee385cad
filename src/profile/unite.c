/* The union of live summaries, by call. */
#include "profile/declaration.h"
#include "profile/list.h"
#include "profile/live.h"

#include <string.h>

/* A point of either summary. */
struct united_point {
    struct hwpick__point point;
    const struct hwpick__series *from;
    bool is_older, stays;
};

/* The points at one call that stay, which are adjacent. */
struct united_call {
    size_t first, count;
    double time_ps; /* Of all the program's calls there. */
};

struct summary_union {
    const struct hwpick__series *newer, *older;
    size_t rank, paid_calls;
    struct united_point *points; /* By call, the newer summary's first. */
    size_t point_count;
};

static size_t count_live_points(const struct hwpick__series *list)
{
    size_t count = 0;
    for (; list; list = list->next)
        count += list->points.count;
    return count;
}

static void list_live_points(struct summary_union *work, const struct hwpick__series *list)
{
    for (const struct hwpick__series *series = list; series; series = series->next) {
        struct united_point each = {.from = series, .is_older = list == work->older};
        for (struct hwpick__packed rest = series->points; hwpick__packed_next(&rest, &each.point);)
            work->points[work->point_count++] = each;
    }
}

static int compare_united_points(const void *left, const void *right)
{
    const struct united_point *a = left;
    const struct united_point *b = right;
    int order = hwpick__then(hwpick__compare_dims(a->point.dims, b->point.dims),
                             hwpick__order_of(a->is_older, b->is_older));
    return order ? order : strcmp(a->from->variant, b->from->variant);
}

static int compare_calls_heaviest_first(const void *left, const void *right)
{
    const struct united_call *a = left;
    const struct united_call *b = right;
    return hwpick__then((a->time_ps < b->time_ps) - (a->time_ps > b->time_ps),
                        hwpick__order_of(a->first, b->first));
}

static size_t list_united_calls(const struct summary_union *work, struct united_call *calls)
{
    size_t count = 0;
    for (size_t i = 0; i < work->point_count; i++) {
        const struct united_point *each = &work->points[i];
        if (!i || hwpick__compare_dims(each[-1].point.dims, each->point.dims) != 0)
            calls[count++] = (struct united_call){.first = i};
        struct united_call *call = &calls[count - 1];
        if (each->is_older != work->points[call->first].is_older)
            continue;
        call->count++;
        call->time_ps += (double)each->point.calls * (double)each->point.time_ps;
    }
    return count;
}

/* Short runs that overlap would otherwise pile up what none of them can pay to read. */
static size_t room_of_union(const struct summary_union *work)
{
    size_t counts[2] = {0}; /* Of each summary's calls. */
    for (size_t i = 0; i < work->point_count; i++) {
        const struct united_point *each = &work->points[i];
        counts[each->is_older] += !i || each[-1].is_older != each->is_older ||
                                  hwpick__compare_dims(each[-1].point.dims, each->point.dims);
    }
    size_t larger = counts[counts[1] > counts[0]], worn = larger - larger / 16;
    size_t room = worn > 2 * work->paid_calls ? worn : 2 * work->paid_calls;
    return work->paid_calls && room < HWPICK__MOST_SAVED_CALLS ? room : HWPICK__MOST_SAVED_CALLS;
}

static bool choose_united_points(struct summary_union *work)
{
    size_t most = count_live_points(work->newer) + count_live_points(work->older);
    work->points = hwpick__alloc(most, sizeof *work->points);
    struct united_call *calls = work->points ? hwpick__alloc(most, sizeof *calls) : NULL;
    if (!calls)
        return false;
    list_live_points(work, work->newer);
    list_live_points(work, work->older);
    qsort(work->points, work->point_count, sizeof *work->points, compare_united_points);
    size_t count = list_united_calls(work, calls), room = room_of_union(work);
    qsort(calls, count, sizeof *calls, compare_calls_heaviest_first);
    for (size_t i = 0; i < count && i < room; i++)
        for (size_t k = 0; k < calls[i].count; k++)
            work->points[calls[i].first + k].stays = true;
    free(calls);
    return true;
}

/* Gives `series` its share of the union, and the tally of `twin` too, which may be NULL. */
static bool refill_live_series(const struct summary_union *work, struct hwpick__series *series,
                               const struct hwpick__series *twin)
{
    struct hwpick__series fresh = {0};
    bool filled = hwpick__tally_unite(&fresh, series, twin);
    for (size_t i = 0; filled && i < work->point_count; i++) {
        const struct united_point *each = &work->points[i];
        if (each->stays && (each->from == series || each->from == twin))
            filled = hwpick__packed_add(&fresh.points, work->rank, &each->point);
    }
    free(series->runs);
    free(series->points.bytes);
    series->runs = fresh.runs;
    series->run_count = fresh.run_count;
    series->tally = fresh.tally;
    series->points = fresh.points;
    return filled;
}

/* A run that loaded a summary has kept what it wanted of it. */
static bool descends_from(const struct hwpick__series *newer, const struct hwpick__series *older)
{
    bool has_calls = false;
    for (; older; older = older->next) {
        if (!hwpick__tally_includes(hwpick__summary_find(newer, older->variant), older))
            return false;
        has_calls |= older->run_count > 0;
    }
    return has_calls;
}

/* Takes `older` over. After a failure `*newer` is fit only to be destroyed. */
static bool unite_summaries(struct hwpick__series **newer, struct hwpick__series *older,
                            size_t rank, size_t paid_calls)
{
    const struct hwpick__series *first = *newer;
    uint64_t date_us = first->updated_us, id = first->live_id;
    struct summary_union work = {first, older, rank, paid_calls, NULL, 0};
    bool done = choose_united_points(&work);
    for (struct hwpick__series *series = *newer; done && series; series = series->next)
        done = refill_live_series(&work, series, hwpick__summary_find(older, series->variant));
    while (done && older) {
        struct hwpick__series *series = older;
        older = series->next;
        series->next = NULL;
        struct hwpick__series *twin = hwpick__summary_find(first, series->variant);
        if (twin) {
            twin->extras = hwpick__extras_merge(twin->extras, series->extras);
            series->extras = NULL;
            hwpick__series_destroy(series);
            continue;
        }
        done = refill_live_series(&work, series, NULL);
        series->updated_us = date_us;
        series->live_id = id;
        series->next = *newer;
        *newer = series;
    }
    hwpick__series_destroy(older);
    free(work.points);
    *newer = hwpick__series_sort(*newer);
    *newer = hwpick__summary_take(newer);
    return done;
}

static uint64_t digest_of_summary(const struct hwpick__series *list)
{
    uint64_t digest = 0;
    do
        digest =
            hwpick__mix(hwpick__mix(digest, list->points.digest), hwpick__series_runs_digest(list));
    while ((list = list->next));
    return digest;
}

/* The union of some summaries, and what the newest of them was. */
struct kept_summary {
    struct hwpick__series *list;
    uint64_t digest;
};

hwpick_status hwpick__entry_unite(struct hwpick__entry *entry, size_t paid_calls, bool *is_new)
{
    struct kept_summary kept[HWPICK__KEPT_SUMMARIES];
    size_t count = 0, rank = hwpick__declaration_dim_count(&entry->declaration);
    bool done = true;
    while (done && entry->series) {
        struct hwpick__series *summary = hwpick__summary_take(&entry->series);
        size_t i = 0;
        while (i < count && hwpick__summaries_clash(kept[i].list, summary))
            i++;
        if (i == count && count < HWPICK__KEPT_SUMMARIES)
            kept[count++] = (struct kept_summary){summary, digest_of_summary(summary)};
        else if (i < count && !descends_from(kept[i].list, summary))
            done = unite_summaries(&kept[i].list, summary, rank, paid_calls);
        else
            hwpick__series_destroy(summary);
    }
    for (size_t i = 0; i < count; i++) {
        /* It must outrank its parts wherever it meets them again. */
        uint64_t date_us = kept[i].list->updated_us;
        bool differs = digest_of_summary(kept[i].list) != kept[i].digest;
        if (differs && is_new)
            *is_new = true;
        if (differs)
            hwpick__summary_stamp(kept[i].list, date_us + (date_us < UINT64_MAX));
        hwpick__entry_add_series(entry, kept[i].list);
    }
    return done ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}
