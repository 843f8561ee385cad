#include "calibrate/space.h"

#include "model/model.h"
#include "stats/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A size with no more values than this may be a code, such as a mode, in which neighbours have
 * nothing in common. */
enum { MOST_CODES = 32, MOST_LISTED_CALLS = 1 << 20 };
/* Of a longer list a random sample serves, since sorting it all would outlast a small budget. */
enum { MOST_KEPT_CALLS = 1 << 14 };
/* A range of reals that starts at 0 is tried down to this share of its end. */
#define SMALLEST_REAL_SHARE (1 / 256.0)

static hwpick_status init_size(struct hwpick__axis_extent *extent, const struct hwpick_dim *dim)
{
    uint64_t top = extent->most - extent->most % extent->step;
    if (!top || top < extent->least)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the workload has no size to time for %s: min is %" PRIu64
                            ", max %" PRIu64 " and multiple %" PRIu64,
                            dim->name, extent->least, extent->most, extent->step);
    extent->least += (extent->step - extent->least % extent->step) % extent->step;
    extent->most = top;
    uint64_t steps = (extent->most - extent->least) / extent->step;
    extent->code_count = steps < MOST_CODES ? (unsigned)steps + 1 : 0;
    return HWPICK_OK;
}

static hwpick_status init_category(struct hwpick__axis_extent *extent, const struct hwpick_dim *dim)
{
    extent->most = extent->most ? extent->most : dim->category_count - 1;
    if (extent->least > extent->most || extent->most >= dim->category_count || extent->step > 1)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "%s has categories 0 to %zu and no multiple, but the workload's min is "
                            "%" PRIu64 ", max %" PRIu64 " and multiple %" PRIu64,
                            dim->name, dim->category_count - 1, extent->least, extent->most,
                            extent->step);
    extent->code_count = (unsigned)(extent->most - extent->least) + 1;
    return HWPICK_OK;
}

static hwpick_status init_real(struct hwpick__axis_extent *extent, const struct hwpick_dim *dim)
{
    extent->least = extent->least ? extent->least : hwpick_real(0);
    double least = hwpick_real_value(extent->least), most = hwpick_real_value(extent->most);
    if (!isfinite(least) || !isfinite(most))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the workload's %s for %s is NaN or infinite, or was not passed "
                            "through hwpick_real()",
                            isfinite(least) ? "max" : "min", dim->name);
    if (least > most || extent->step > 1)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the workload's min for the real %s is above its max, or it has a "
                            "multiple",
                            dim->name);
    double near = fmin(fabs(least), fabs(most)), far = fmax(fabs(least), fabs(most));
    extent->unit = least < 0 && most > 0 ? far / 8
                   : near > 0            ? near / 2
                                         : far * SMALLEST_REAL_SHARE;
    extent->unit = fmax(extent->unit, fmax(far * 1e-30, 1e-300));
    return HWPICK_OK;
}

static hwpick_status init_extent(struct hwpick__axis_extent *extent, const struct hwpick_dim *dim)
{
    extent->kind = dim->kind;
    extent->step = extent->step ? extent->step : 1;
    if (dim->kind == HWPICK_DIM_SIZE)
        return init_size(extent, dim);
    return dim->kind == HWPICK_DIM_REAL ? init_real(extent, dim) : init_category(extent, dim);
}

static hwpick_status span_ranges(struct hwpick__space *space, const struct hwpick__dims *dims,
                                 const struct hwpick_workload *workload)
{
    for (size_t dim = 0; dim < dims->count; dim++) {
        space->dims[dim] = (struct hwpick__axis_extent){.least = workload->min[dim],
                                                        .most = workload->max[dim],
                                                        .step = workload->multiple[dim]};
        hwpick_status status = init_extent(&space->dims[dim], &dims->dims[dim]);
        if (status != HWPICK_OK)
            return status;
    }
    return HWPICK_OK;
}

static hwpick_status span_calls(struct hwpick__space *space, const struct hwpick__dims *dims,
                                const struct hwpick_workload *workload)
{
    if (!workload->calls || !workload->call_count || workload->call_count > MOST_LISTED_CALLS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the workload's `calls` is NULL, or `call_count` is not from 1 to %d",
                            MOST_LISTED_CALLS);
    for (size_t i = 0; i < workload->call_count; i++) {
        hwpick_status status = hwpick__dims_check(dims, workload->calls + i * dims->count);
        if (status != HWPICK_OK)
            return hwpick__within(status, "the workload's call %zu", i);
    }
    for (size_t dim = 0; dim < dims->count; dim++) {
        struct hwpick__axis_extent *extent = &space->dims[dim];
        *extent = (struct hwpick__axis_extent){
            .kind = dims->dims[dim].kind, .least = UINT64_MAX, .step = 1};
        for (size_t i = 0; i < workload->call_count; i++) {
            uint64_t value = workload->calls[i * dims->count + dim];
            extent->least = value < extent->least ? value : extent->least;
            extent->most = value > extent->most ? value : extent->most;
        }
        if (extent->kind == HWPICK_DIM_CATEGORY)
            extent->code_count = (unsigned)(extent->most - extent->least) + 1;
        else if (extent->kind == HWPICK_DIM_REAL)
            init_real(extent, &dims->dims[dim]);
    }
    return HWPICK_OK;
}

static uint64_t least_timed(const struct hwpick__axis_extent *extent)
{
    return extent->least || !hwpick__is_wide(extent) ? extent->least : extent->step;
}

hwpick_status hwpick__space_init(struct hwpick__space *space, const struct hwpick__dims *dims,
                                 const struct hwpick_workload *workload)
{
    *space = (struct hwpick__space){.dim_count = dims->count};
    bool lists = workload->calls || workload->call_count;
    for (size_t dim = lists ? 0 : dims->count; dim < HWPICK_MAX_DIMS; dim++) {
        if (!workload->min[dim] && !workload->max[dim])
            continue;
        if (lists)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "the workload has both ranges and `calls`");
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the workload has a range for dimension %zu, but the operation has %zu",
                            dim + 1, dims->count);
    }
    hwpick_status status = (lists ? span_calls : span_ranges)(space, dims, workload);
    for (size_t dim = 0; status == HWPICK_OK && dim < dims->count; dim++) {
        struct hwpick__axis_extent *extent = &space->dims[dim];
        extent->from = hwpick__space_place(space, dim, least_timed(extent));
        extent->width = hwpick__space_place(space, dim, extent->most) - extent->from;
        space->wide_count += hwpick__is_wide(extent);
        space->width += hwpick__is_wide(extent) ? extent->width : 0;
    }
    return status;
}

struct listed_call {
    const uint64_t *call;
    double volume;
};

static int compare_listed_calls(const void *left, const void *right)
{
    const struct listed_call *a = left, *b = right;
    if (a->volume < b->volume || a->volume > b->volume)
        return a->volume < b->volume ? -1 : 1;
    return (a->call > b->call) - (a->call < b->call);
}

static bool list_calls(struct hwpick__space *space, const struct hwpick_workload *workload,
                       struct hwpick__arena *arena)
{
    size_t allowed = 0;
    for (size_t i = 0; i < workload->call_count; i++)
        allowed += hwpick__guard_holds(space->where, workload->calls + i * space->dim_count);
    size_t kept = allowed < MOST_KEPT_CALLS ? allowed : MOST_KEPT_CALLS;
    space->listed = hwpick__arena_alloc(arena, kept, sizeof *space->listed);
    struct listed_call *order = space->listed ? hwpick__alloc(kept, sizeof *order) : NULL;
    if (!order)
        return false;
    uint64_t seed = 0;
    for (const uint64_t *call = workload->calls; allowed && space->listed_count < kept;
         call += space->dim_count) {
        if (hwpick__guard_holds(space->where, call) &&
            hwpick__random(&seed) % allowed-- < kept - space->listed_count)
            order[space->listed_count++] =
                (struct listed_call){call, hwpick__space_volume(space, call)};
    }
    qsort(order, space->listed_count, sizeof *order, compare_listed_calls);
    for (size_t i = 0; i < space->listed_count; i++)
        space->listed[i] = order[i].call;
    free(order);
    return true;
}

size_t hwpick__space_listed_from(const struct hwpick__space *space, double volume)
{
    size_t low = 0, high = space->listed_count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (hwpick__space_volume(space, space->listed[middle]) < volume)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool hwpick__space_allows(const struct hwpick__space *space, const uint64_t *call)
{
    if (space->listed) {
        double volume = hwpick__space_volume(space, call);
        for (size_t i = hwpick__space_listed_from(space, volume);
             i < space->listed_count && hwpick__space_volume(space, space->listed[i]) <= volume;
             i++)
            if (memcmp(space->listed[i], call, space->dim_count * sizeof *call) == 0)
                return true;
        return false;
    }
    for (size_t dim = 0; dim < space->dim_count; dim++) {
        const struct hwpick__axis_extent *extent = &space->dims[dim];
        if (call[dim] < extent->least || call[dim] > extent->most || call[dim] % extent->step)
            return false;
    }
    return hwpick__guard_holds(space->where, call);
}

bool hwpick__space_reaches(const struct hwpick__space *space, const struct hwpick__guard *valid)
{
    enum { STARTS = 16 };
    for (size_t i = 0; i < space->listed_count; i++)
        if (hwpick__guard_holds(valid, space->listed[i]))
            return true;
    uint64_t call[HWPICK_MAX_DIMS] = {0}, seed = 0;
    for (unsigned start = 0; !space->listed && start <= STARTS; start++) {
        for (size_t dim = 0; dim < space->dim_count; dim++)
            call[dim] = hwpick__space_along(space, dim, (double)start / STARTS);
        if (hwpick__space_mend(space, valid, call, &seed))
            return true;
    }
    return false;
}

hwpick_status hwpick__space_constrain(struct hwpick__space *space,
                                      const struct hwpick_workload *workload,
                                      const struct hwpick__guard *where,
                                      struct hwpick__arena *arena)
{
    space->where = where;
    if (workload->calls && !list_calls(space, workload, arena))
        return HWPICK_ERR_NO_MEMORY;
    if (hwpick__space_reaches(space, NULL))
        return HWPICK_OK;
    return HWPICK__FAIL(
        HWPICK_ERR_INVALID, "the workload's where \"%.200s\" holds for %s", workload->where,
        workload->calls ? "none of its calls" : "no call that could be found in its ranges");
}

/* A real's axis is logarithmic above its unit, and linear below. */
double hwpick__space_place(const struct hwpick__space *space, size_t dim, uint64_t value)
{
    const struct hwpick__axis_extent *extent = &space->dims[dim];
    if (extent->kind == HWPICK_DIM_REAL)
        return asinh(hwpick_real_value(value) / extent->unit) / log(2);
    return extent->kind == HWPICK_DIM_SIZE ? hwpick__octaves(value) : 0;
}

static uint64_t snap_value(const struct hwpick__axis_extent *extent, uint64_t value)
{
    uint64_t least = least_timed(extent);
    if (value <= least || value >= extent->most)
        return value <= least ? least : extent->most;
    uint64_t extra = value % extent->step;
    return value - extra + (extra >= extent->step - extra ? extent->step : 0);
}

uint64_t hwpick__space_value(const struct hwpick__space *space, size_t dim, double place)
{
    const struct hwpick__axis_extent *extent = &space->dims[dim];
    if (place <= extent->from || place >= extent->from + extent->width)
        return place <= extent->from ? least_timed(extent) : extent->most;
    return snap_value(extent, extent->kind == HWPICK_DIM_REAL
                                  ? hwpick_real(sinh(place * log(2)) * extent->unit)
                                  : hwpick__size_at(log2(exp2(place) + 0.5)));
}

uint64_t hwpick__space_along(const struct hwpick__space *space, size_t dim, double share)
{
    const struct hwpick__axis_extent *extent = &space->dims[dim];
    if (!extent->code_count)
        return hwpick__space_value(space, dim, extent->from + share * extent->width);
    return extent->least +
           extent->step * (uint64_t)fmin(share * extent->code_count, extent->code_count - 1);
}

double hwpick__space_volume(const struct hwpick__space *space, const uint64_t *call)
{
    double volume = 0;
    for (size_t dim = 0; dim < space->dim_count; dim++)
        volume += space->dims[dim].kind == HWPICK_DIM_SIZE ? hwpick__octaves(call[dim]) : 0;
    return volume;
}

void hwpick__space_align(const struct hwpick__space *space, size_t dim, unsigned bits,
                         uint64_t *call)
{
    const struct hwpick__axis_extent *extent = &space->dims[dim];
    if (extent->kind != HWPICK_DIM_SIZE || !hwpick__is_wide(extent))
        return;
    uint64_t steps = call[dim] / extent->step, unit = 1;
    for (; bits && unit <= steps / 2; bits--)
        unit *= 2;
    steps = (steps & ~(unit - 1)) | unit;
    if (steps > extent->most / extent->step)
        steps -= steps > 2 * unit ? 2 * unit : unit;
    if (steps && steps >= extent->least / extent->step)
        call[dim] = steps * extent->step;
}
