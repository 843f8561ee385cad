#include "route/curve.h"

#include <math.h>
#include <string.h>

/* More work seldom takes less than half the time, so a lone sample that says so was stalled. A
 * longer run of them, or a point that several samples agree on, is believed. */
#define STALL_LOG_RATIO 0.7
enum { LONGEST_STALL = 3, TRUSTED_SAMPLES = 3 };
/* Stalls are rare. An import with more runs of slow sizes than this, and in more than this share of
 * its points, shows the variant's nature, as with an FFT that is fast only at powers of two. */
enum { MOST_STALLS = 2 };
#define MOST_STALLED_SHARE 0.3
/* A row says little about sizes this many times its largest. */
enum { FURTHEST_CARRY = 1024 };

/* How far `size` lies from `low` to `high`. */
static double share_of_way(uint64_t low, uint64_t size, uint64_t high)
{
    double from = hwpick__octaves(low);
    double width = hwpick__octaves(high) - from;
    return width > 0 ? (hwpick__octaves(size) - from) / width : 0;
}

static bool same_row(const uint64_t *a, const uint64_t *b)
{
    return a[1] == b[1] && a[2] == b[2];
}

/* Whether the point after `last` breaks upwards from the trend so far, taken to be at most linear.
 * If it does not, a faster point further on is a real dip. */
static bool jumps_after(const struct hwpick__point *points, const double *log_ns, size_t last)
{
    double here = hwpick__octaves(points[last].dims[0]);
    double slope = 0;
    if (last && same_row(points[last - 1].dims, points[last].dims))
        slope = (log_ns[last] - log_ns[last - 1]) /
                fmax(here - hwpick__octaves(points[last - 1].dims[0]), 1e-9);
    double rise = fmin(fmax(slope, 0), log(2)) * (hwpick__octaves(points[last + 1].dims[0]) - here);
    return log_ns[last + 1] > log_ns[last] + rise + STALL_LOG_RATIO / 2;
}

/* Returns whether they were few enough to be stalls. */
static bool remove_stalls(const struct hwpick__point *points, double *log_ns, size_t count)
{
    size_t runs = 0;
    size_t removed = 0;
    size_t good = count - 1;
    for (size_t i = count - 1; i-- > 0;) {
        bool in_row = same_row(points[i].dims, points[good].dims);
        bool too_slow = in_row && log_ns[i] > log_ns[good] + STALL_LOG_RATIO;
        if (too_slow && good - i <= LONGEST_STALL && points[i].samples < TRUSTED_SAMPLES)
            continue;
        bool stalled = in_row && !too_slow && i + 1 < good && jumps_after(points, log_ns, i);
        for (size_t j = i + 1; stalled && j < good; j++, removed++) {
            double share = share_of_way(points[i].dims[0], points[j].dims[0], points[good].dims[0]);
            log_ns[j] = log_ns[i] + share * (log_ns[good] - log_ns[i]);
        }
        runs += stalled;
        good = i;
    }
    return runs <= MOST_STALLS || (double)removed <= MOST_STALLED_SHARE * (double)count;
}

static void read_times(const struct hwpick__curve *curve)
{
    for (size_t i = 0; i < curve->point_count; i++)
        curve->log_ns[i] = log((double)curve->points[i].time_ps / 1000);
}

/* The index of the first row at or above that of `dims`. */
static size_t extents_search(const struct hwpick__extents *extents, const uint64_t *dims)
{
    const uint64_t row_start[HWPICK_MAX_DIMS] = {0, dims[1], dims[2]};
    size_t low = 0;
    size_t high = extents->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (hwpick__compare_dims(extents->rows[middle].first, row_start) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct hwpick__extent *hwpick__extents_find(const struct hwpick__extents *extents,
                                                  const uint64_t *dims)
{
    size_t at = extents_search(extents, dims);
    return at < extents->count && same_row(extents->rows[at].first, dims) ? &extents->rows[at]
                                                                          : NULL;
}

bool hwpick__extents_add(struct hwpick__extents *extents, const uint64_t *dims)
{
    size_t at = extents_search(extents, dims);
    if (at == extents->count || !same_row(extents->rows[at].first, dims)) {
        if (!hwpick__reserve(&extents->rows, &extents->capacity, extents->count + 1,
                             sizeof *extents->rows))
            return false;
        memmove(extents->rows + at + 1, extents->rows + at,
                (extents->count++ - at) * sizeof *extents->rows);
        extents->rows[at] = (struct hwpick__extent){{dims[0], dims[1], dims[2]}, dims[0]};
    }
    struct hwpick__extent *row = &extents->rows[at];
    row->first[0] = dims[0] < row->first[0] ? dims[0] : row->first[0];
    row->last = dims[0] > row->last ? dims[0] : row->last;
    return true;
}

void hwpick__curve_init(struct hwpick__curve *curve, const struct hwpick__series *series,
                        const struct hwpick__extents *extents, struct hwpick__arena *arena)
{
    *curve = (struct hwpick__curve){.series = series, .extents = extents};
    if (!series)
        return;
    struct hwpick__packed rest = series->points;
    curve->points = hwpick__arena_alloc(arena, rest.count, sizeof *curve->points);
    curve->log_ns = hwpick__arena_alloc(arena, rest.count, sizeof *curve->log_ns);
    if (!curve->points || !curve->log_ns)
        return;
    while (hwpick__packed_next(&rest, curve->points + curve->point_count))
        curve->point_count++;
    read_times(curve);
    if (!remove_stalls(curve->points, curve->log_ns, curve->point_count) && !series->budget_ns)
        read_times(curve);
}

/* A run of points that agree on every axis above some one. */
struct point_run {
    size_t begin;
    size_t end;
};

/* The first point of the run whose size on `axis` is at least `size`, or with `beyond`, above it.
 */
static size_t run_search(const struct hwpick__point *points, struct point_run run, size_t axis,
                         uint64_t size, bool beyond)
{
    while (run.begin < run.end) {
        size_t middle = run.begin + (run.end - run.begin) / 2;
        uint64_t found = points[middle].dims[axis];
        if (found < size || (beyond && found == size))
            run.begin = middle + 1;
        else
            run.end = middle;
    }
    return run.begin;
}

struct hwpick__row_points hwpick__curve_row(const struct hwpick__curve *curve, const uint64_t *dims)
{
    struct point_run run = {0, curve->point_count};
    for (size_t axis = HWPICK_MAX_DIMS - 1; axis > 0; axis--)
        run = (struct point_run){run_search(curve->points, run, axis, dims[axis], false),
                                 run_search(curve->points, run, axis, dims[axis], true)};
    return (struct hwpick__row_points){curve->points + run.begin, run.end - run.begin};
}

static struct hwpick__reading read_run(const struct hwpick__curve *curve, struct point_run run,
                                       size_t axis, const uint64_t *dims);

/* Carries a short row on to `dims` in step with a longer one, which reads `along` there. That keeps
 * what the short row knows of the second dimension. False if it ends too far back to know much. */
static bool carry_on(const struct hwpick__curve *curve, size_t short_end, struct point_run longer,
                     const uint64_t *dims, struct hwpick__reading *along)
{
    const uint64_t *edge = curve->points[short_end].dims;
    if (edge[0] > dims[0] || edge[0] < dims[0] / FURTHEST_CARRY)
        return false;
    along->log_ns += curve->log_ns[short_end] - read_run(curve, longer, 0, edge).log_ns;
    return true;
}

/* Reads the nearest group of equal size on `axis`, from one end of a non-empty `run`, whose rows
 * reach as far as `dims`; failing that, the nearest. Rows differ in length, and a short one must
 * not hide the long one behind it. */
static struct hwpick__reading read_side(const struct hwpick__curve *curve, struct point_run run,
                                        bool from_end, size_t axis, const uint64_t *dims,
                                        uint64_t *size)
{
    const struct hwpick__point *points = curve->points;
    size_t index = from_end ? run.end - 1 : run.begin;
    *size = points[index].dims[axis];
    if (axis == 0) {
        double error = points[index].spread_permille / (1000 * sqrt(points[index].samples));
        return (struct hwpick__reading){curve->log_ns[index], error, HWPICK__COVERED};
    }
    struct hwpick__reading nearest = {0};
    size_t nearest_end = 0;
    for (bool first = true; run.begin < run.end; first = false) {
        uint64_t here = points[from_end ? run.end - 1 : run.begin].dims[axis];
        struct point_run group = run;
        if (from_end)
            run.end = group.begin = run_search(points, run, axis, here, false);
        else
            run.begin = group.end = run_search(points, run, axis, here, true);
        struct hwpick__reading reading = read_run(curve, group, axis - 1, dims);
        if (reading.coverage != HWPICK__BEYOND) {
            if (first || axis != 1 || !carry_on(curve, nearest_end, group, dims, &reading))
                *size = here;
            return reading;
        }
        if (first) {
            nearest = reading;
            nearest_end = group.end - 1;
        }
    }
    return nearest;
}

/* For a reading taken at the edge of a run that stops short of `dims` on `axis`. */
static struct hwpick__reading past_edge(const struct hwpick__curve *curve, struct point_run run,
                                        size_t axis, const uint64_t *dims,
                                        struct hwpick__reading reading)
{
    const struct hwpick__extent *row =
        &curve->extents->rows[extents_search(curve->extents, curve->points[run.begin].dims)];
    bool in_row = axis == 0 && dims[0] >= row->first[0] && dims[0] <= row->last;
    reading.coverage = in_row ? HWPICK__DROPPED : HWPICK__BEYOND;
    return reading;
}

static struct hwpick__reading read_run(const struct hwpick__curve *curve, struct point_run run,
                                       size_t axis, const uint64_t *dims)
{
    const struct hwpick__point *points = curve->points;
    size_t split = run_search(points, run, axis, dims[axis], true);
    struct point_run below = {run.begin, split};
    struct point_run above = {split, run.end};
    uint64_t low = 0;
    uint64_t high = 0;
    struct hwpick__reading from = {0};
    if (split > run.begin) {
        from = read_side(curve, below, true, axis, dims, &low);
        if (low == dims[axis])
            return from;
        if (split == run.end)
            return past_edge(curve, run, axis, dims, from);
    }
    struct hwpick__reading to = read_side(curve, above, false, axis, dims, &high);
    if (split == run.begin)
        return past_edge(curve, run, axis, dims, to);
    double share = share_of_way(low, dims[axis], high);
    return (struct hwpick__reading){from.log_ns + share * (to.log_ns - from.log_ns),
                                    from.error + share * (to.error - from.error),
                                    from.coverage > to.coverage ? from.coverage : to.coverage};
}

struct hwpick__reading hwpick__curve_read(const struct hwpick__curve *curve, const uint64_t *dims)
{
    size_t axis = HWPICK_MAX_DIMS - 1;
    while (axis > 0 && dims[axis] == 0 && curve->points[curve->point_count - 1].dims[axis] == 0)
        axis--;
    return read_run(curve, (struct point_run){0, curve->point_count}, axis, dims);
}
