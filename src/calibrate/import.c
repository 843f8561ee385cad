/* Timings and verdicts that the caller obtained by other means. */
#include "calibrate/series.h"
#include "route/control.h"
#include "route/kind.h"
#include "stats/robust.h"

#include <hwpick/calibrate.h>
#include <math.h>
#include <string.h>

/* Beyond these, picoseconds do not fit a profile's integers. */
#define LEAST_TIME_NS 1e-3
#define MOST_TIME_NS 1e16
/* A fit estimates every variant at every call, whether or not it was timed there. */
enum { MOST_TIMINGS = 16000000, MOST_CELLS = 16000000 };

static hwpick_status check_timing(const hwpick_op *op, const struct hwpick_timing *timing)
{
    hwpick_status status = hwpick__op_check_variant(op, timing->variant);
    if (status != HWPICK_OK)
        return status;
    if (!(timing->time_ns > 0 && timing->time_ns <= MOST_TIME_NS))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "time_ns must be above 0 and at most 10^16");
    if (!(timing->setup_ns >= 0 && timing->setup_ns <= MOST_TIME_NS))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "setup_ns must be from 0 to 10^16");
    for (size_t dim = op->dims.count; dim < HWPICK_MAX_DIMS; dim++)
        if (timing->sizes[dim])
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "it has more dimensions than '%s'",
                                op->declaration.name);
    return hwpick__dims_check(&op->dims, timing->sizes);
}

/* Timings are large and may be millions, so only these are sorted. */
struct timing_ref {
    const struct hwpick_timing *timing;
    size_t rank;
};

static int compare_timings(const void *left, const void *right)
{
    const struct timing_ref *a = left;
    const struct timing_ref *b = right;
    if (a->timing->variant != b->timing->variant)
        return a->timing->variant < b->timing->variant ? -1 : 1;
    return hwpick__compare_calls(a->timing->sizes, b->timing->sizes, a->rank);
}

static void combine_repeats(const struct timing_ref *refs, size_t count, double *scratch,
                            struct hwpick__point *out)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = refs[i].timing->time_ns;
    double median_ns = fmax(hwpick__median(scratch, count), LEAST_TIME_NS);
    double spread = fmin(hwpick__mad_sigma(scratch, count, median_ns) / median_ns, 1000);
    memcpy(out->dims, refs->timing->sizes, refs->rank * sizeof *out->dims);
    out->time_ps = hwpick__picoseconds(median_ns);
    out->spread_permille = (uint32_t)(spread * 1000 + 0.5);
    out->samples = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

/* From the sorted timings of one variant. */
static bool fill_series(struct hwpick__series *series, const struct timing_ref *refs, size_t count,
                        double *scratch)
{
    struct hwpick__point point = {0};
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && compare_timings(&refs[begin], &refs[end]) == 0)
            end++;
        combine_repeats(refs + begin, end - begin, scratch, &point);
        if (!hwpick__packed_add(&series->points, refs->rank, &point))
            return false;
    }
    size_t setups = 0;
    for (size_t i = 0; i < count; i++)
        if (refs[i].timing->setup_ns > 0)
            scratch[setups++] = refs[i].timing->setup_ns;
    if (setups)
        series->setup_ps = hwpick__picoseconds(hwpick__median(scratch, setups));
    return hwpick__packed_trim(&series->points);
}

static hwpick_status import_sorted(hwpick_op *op, const struct timing_ref *refs, size_t count,
                                   double *scratch)
{
    struct hwpick__series *list = NULL;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        uint64_t variant = refs[begin].timing->variant;
        while (end < count && refs[end].timing->variant == variant)
            end++;
        struct hwpick__series *series = hwpick__op_new_series(op, (size_t)variant);
        if (series) {
            series->next = list;
            list = series;
        }
        if (!series || !fill_series(series, refs + begin, end - begin, scratch)) {
            hwpick__series_destroy(list);
            return HWPICK_ERR_NO_MEMORY;
        }
    }
    return hwpick__op_commit_imported(op, list);
}

static hwpick_status check_timings(const hwpick_op *op, const struct hwpick_timing *timings,
                                   size_t count, size_t size, struct timing_ref *refs)
{
    for (size_t i = 0; i < count; i++) {
        refs[i] =
            (struct timing_ref){(const void *)((const char *)timings + i * size), op->dims.count};
        struct hwpick_timing copy;
        hwpick_status status =
            hwpick__struct_copy(&copy, sizeof copy, refs[i].timing, size, "hwpick_timing");
        if (status == HWPICK_OK)
            status = check_timing(op, &copy);
        if (status != HWPICK_OK)
            return hwpick__within(status, "timing %zu", i);
    }
    return HWPICK_OK;
}

static hwpick_status check_cells(const hwpick_op *op, const struct timing_ref *refs, size_t count,
                                 double *digests)
{
    size_t most_calls = MOST_CELLS / op->declaration.variant_count, runs = 0, calls = 0;
    if (count <= most_calls)
        return HWPICK_OK;
    for (size_t i = 0; i < count; i++) {
        uint64_t digest = 0;
        for (size_t dim = 0; dim < op->dims.count; dim++)
            digest = hwpick__mix(digest, refs[i].timing->sizes[dim]);
        digests[runs] = (double)(digest >> 11);
        runs += !runs || digests[runs] < digests[runs - 1] || digests[runs] > digests[runs - 1];
    }
    hwpick__sort_doubles(digests, runs);
    for (size_t i = 0; i < runs; i++)
        calls += !i || digests[i] > digests[i - 1];
    if (calls <= most_calls)
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "%zu calls times %zu variants is past the limit of %d",
                        calls, op->declaration.variant_count, MOST_CELLS);
}

hwpick_status hwpick_op_import(hwpick_op *op, const struct hwpick_timing *timings,
                               size_t timing_count, size_t timing_size)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    if (!timings || !timing_count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "there are no timings to import");
    if (timing_count > MOST_TIMINGS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%zu timings, and an import's limit is %d",
                            timing_count, MOST_TIMINGS);
    if (timing_size < sizeof *timings || timing_size % _Alignof(struct hwpick_timing))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "timing_size is not the size of a hwpick_timing");
    struct timing_ref *refs = hwpick__alloc(timing_count, sizeof *refs);
    double *scratch = hwpick__alloc(timing_count, sizeof *scratch);
    status = refs && scratch ? check_timings(op, timings, timing_count, timing_size, refs)
                             : HWPICK_ERR_NO_MEMORY;
    if (status == HWPICK_OK)
        status = check_cells(op, refs, timing_count, scratch);
    if (status == HWPICK_OK) {
        qsort(refs, timing_count, sizeof *refs, compare_timings);
        hwpick__mutex_lock(op->router->mutex);
        hwpick__op_focus(op, hwpick__cores_setting(op->router->cores));
        status = import_sorted(op, refs, timing_count, scratch);
        hwpick__mutex_unlock(op->router->mutex);
    }
    free(refs);
    free(scratch);
    return status;
}

hwpick_status hwpick_op_reject(hwpick_op *op, unsigned variant, const char *reason)
{
    hwpick_status status = hwpick__op_check_removable(op, variant);
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(op->router->mutex);
    struct hwpick__series *verdict =
        hwpick__op_new_verdict(op, variant, reason ? reason : "the program gave no reason");
    status = verdict ? hwpick__op_commit(op, verdict) : HWPICK_ERR_NO_MEMORY;
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}
