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

static hwpick_status check_timing(const hwpick_op *op, const struct hwpick_timing *timing)
{
    hwpick_status status = hwpick__op_check_variant(op, timing->variant);
    if (status != HWPICK_OK)
        return status;
    if (!(timing->time_ns > 0 && timing->time_ns <= MOST_TIME_NS))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "time_ns must be above 0 and at most 10^16");
    if (!(timing->setup_ns >= 0 && timing->setup_ns <= MOST_TIME_NS))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "setup_ns must be from 0 to 10^16");
    for (size_t axis = op->dims.count; axis < HWPICK_MAX_DIMS; axis++)
        if (timing->sizes[axis])
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "it has more dimensions than '%s'",
                                op->declaration.name);
    return HWPICK_OK;
}

static int compare_timings(const void *left, const void *right)
{
    const struct hwpick_timing *a = left;
    const struct hwpick_timing *b = right;
    if (a->variant != b->variant)
        return a->variant < b->variant ? -1 : 1;
    return hwpick__compare_dims(a->sizes, b->sizes);
}

static struct hwpick__point combine_repeats(const struct hwpick_timing *timings, size_t count,
                                            double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = timings[i].time_ns;
    double median_ns = fmax(hwpick__median(scratch, count), LEAST_TIME_NS);
    double spread = fmin(hwpick__mad_sigma(scratch, count, median_ns) / median_ns, 1000);
    struct hwpick__point point = {{0},
                                  hwpick__picoseconds(median_ns),
                                  (uint32_t)(spread * 1000 + 0.5),
                                  count < UINT32_MAX ? (uint32_t)count : UINT32_MAX};
    memcpy(point.dims, timings->sizes, sizeof point.dims);
    return point;
}

/* From the sorted timings of one variant. */
static struct hwpick__series *series_from(const hwpick_op *op, const struct hwpick_timing *timings,
                                          size_t count, double *scratch)
{
    struct hwpick__series *series = hwpick__op_new_series(op, (size_t)timings->variant);
    struct hwpick__point *points = series ? hwpick__alloc(count, sizeof *points) : NULL;
    size_t point_count = 0;
    for (size_t begin = 0, end = 0; points && begin < count; begin = end) {
        while (end < count && compare_timings(&timings[begin], &timings[end]) == 0)
            end++;
        points[point_count++] = combine_repeats(timings + begin, end - begin, scratch);
    }
    series = hwpick__series_fill(series, points, point_count);
    size_t setups = 0;
    for (size_t i = 0; i < count; i++)
        if (timings[i].setup_ns > 0)
            scratch[setups++] = timings[i].setup_ns;
    if (series && setups)
        series->setup_ps = hwpick__picoseconds(hwpick__median(scratch, setups));
    return series;
}

static hwpick_status import_sorted(hwpick_op *op, const struct hwpick_timing *timings, size_t count,
                                   double *scratch)
{
    struct hwpick__series *list = NULL;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && timings[end].variant == timings[begin].variant)
            end++;
        struct hwpick__series *series = series_from(op, timings + begin, end - begin, scratch);
        if (!series) {
            hwpick__series_destroy(list);
            return HWPICK_ERR_NO_MEMORY;
        }
        series->next = list;
        list = series;
    }
    return hwpick__op_commit(op, list);
}

hwpick_status hwpick_op_import(hwpick_op *op, const struct hwpick_timing *timings,
                               size_t timing_count, size_t timing_size)
{
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    if (!timings || !timing_count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "there are no timings to import");
    struct hwpick_timing *copies = hwpick__alloc(timing_count, sizeof *copies);
    double *scratch = hwpick__alloc(timing_count, sizeof *scratch);
    status = copies && scratch ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < timing_count; i++) {
        status =
            hwpick__struct_copy(&copies[i], sizeof *copies, (const char *)timings + i * timing_size,
                                timing_size, "hwpick_timing");
        if (status == HWPICK_OK)
            status = check_timing(op, &copies[i]);
        status = hwpick__within(status, "timing %zu", i);
    }
    if (status == HWPICK_OK) {
        qsort(copies, timing_count, sizeof *copies, compare_timings);
    }
    if (status == HWPICK_OK) {
        hwpick__mutex_lock(op->router->mutex);
        hwpick__op_focus(op, hwpick__cores_setting(op->router->cores));
        status = import_sorted(op, copies, timing_count, scratch);
        hwpick__mutex_unlock(op->router->mutex);
    }
    free(copies);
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
