#include "route/model.h"

#include "stats/robust.h"

#include <math.h>
#include <string.h>

/* Where a variant was not measured, it is taken to trail those that were by at least this. */
#define UNMEASURED_HANDICAP 0.1
/* Costs within 1% always tie. Noise widens that, to at most 5%, of which roughness may claim 2%. */
#define LEAST_TOLERANCE 0.01
#define MOST_TOLERANCE_FOR_ROUGHNESS 0.02
#define MOST_TOLERANCE 0.05
/* Set-up cost bends a curve between its points, so it then gets a knot at least this often. */
#define SETUP_KNOT_OCTAVES 0.25

size_t hwpick__sizes_rank(const struct hwpick__sizes *sizes, uint64_t size)
{
    size_t low = 0;
    size_t high = sizes->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sizes->sizes[middle] <= size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool sizes_add(struct hwpick__sizes *sizes, uint64_t size)
{
    size_t at = hwpick__sizes_rank(sizes, size);
    if (sizes->count && at && sizes->sizes[at - 1] == size)
        return true;
    if (!hwpick__reserve(&sizes->sizes, &sizes->capacity, sizes->count + 1, sizeof size))
        return false;
    memmove(sizes->sizes + at + 1, sizes->sizes + at, (sizes->count++ - at) * sizeof size);
    sizes->sizes[at] = size;
    return true;
}

/* Adds the first dimension of a row's points. One at a time, sizes that interleave with those
 * already there would take quadratic time. */
static bool sizes_merge(struct hwpick__sizes *sizes, struct hwpick__row_points row)
{
    size_t missing = 0;
    for (size_t i = 0, at = 0; i < row.count; i++) {
        while (at < sizes->count && sizes->sizes[at] < row.points[i].dims[0])
            at++;
        missing += at == sizes->count || sizes->sizes[at] != row.points[i].dims[0];
    }
    if (missing && !hwpick__reserve(&sizes->sizes, &sizes->capacity, sizes->count + missing,
                                    sizeof *sizes->sizes))
        return false;
    size_t from = sizes->count;
    sizes->count += missing;
    for (size_t to = sizes->count; to > from;) {
        uint64_t size = row.points[row.count - 1].dims[0];
        uint64_t largest = from && sizes->sizes[from - 1] >= size ? sizes->sizes[--from] : size;
        row.count -= largest == size;
        sizes->sizes[--to] = largest;
    }
    return true;
}

static bool note_axes(struct hwpick__grid *model, const struct hwpick__curve *curve)
{
    for (size_t i = 0; i < curve->point_count;) {
        const uint64_t *first = curve->points[i].dims;
        struct hwpick__row_points row = hwpick__curve_row(curve, first);
        i += row.count;
        if (!hwpick__extents_add(&model->extents, first) ||
            !hwpick__extents_add(&model->extents, curve->points[i - 1].dims) ||
            !sizes_merge(&model->axes[0], row) || !sizes_add(&model->axes[1], first[1]) ||
            !sizes_add(&model->axes[2], first[2]))
            return false;
    }
    return true;
}

hwpick_status hwpick__grid_init(struct hwpick__grid *model, const hwpick_op *op)
{
    size_t count = op->declaration.variant_count;
    *model = (struct hwpick__grid){.op = op, .variant_count = count};
    model->curves = hwpick__arena_alloc(&model->arena, count, sizeof *model->curves);
    model->entrants = hwpick__arena_alloc(&model->arena, count, sizeof *model->entrants);
    for (unsigned i = 0; i < count && !model->arena.failed; i++) {
        const struct hwpick__series *series = hwpick__op_timings(op, i);
        hwpick__curve_init(&model->curves[i], series, &model->extents, &model->arena);
        if (!note_axes(model, &model->curves[i]))
            return HWPICK_ERR_NO_MEMORY;
        if (series && hwpick__op_eligible(op, i))
            model->entrants[model->entrant_count++] = i;
    }
    return model->arena.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

void hwpick__grid_release(struct hwpick__grid *model)
{
    for (size_t axis = 0; axis < HWPICK_MAX_DIMS; axis++)
        free(model->axes[axis].sizes);
    free(model->extents.rows);
    hwpick__arena_release(&model->arena);
}

static double setup_share_ns(const struct hwpick__grid *model, size_t variant)
{
    uint64_t calls = model->op->controls.expected_calls;
    const struct hwpick__series *series = model->curves[variant].series;
    return calls && series ? (double)series->setup_ps / 1000 / (double)calls : 0;
}

/* The measured sizes on either side of `size`, which are equal if it is one or lies outside. */
static void bracket(const struct hwpick__sizes *axis, uint64_t size, uint64_t *around)
{
    size_t rank = hwpick__sizes_rank(axis, size);
    around[0] = axis->sizes[rank ? rank - 1 : 0];
    around[1] = around[0] >= size || rank == axis->count ? around[0] : axis->sizes[rank];
}

/* Adds every variant's sizes in the row of `dims`, and lowers `shortest` to where it ends. */
static bool add_row_knots(const struct hwpick__grid *model, const uint64_t *dims,
                          struct hwpick__sizes *knots, uint64_t *shortest)
{
    const struct hwpick__extent *row = hwpick__extents_find(&model->extents, dims);
    if (!row)
        return true;
    *shortest = row->last < *shortest ? row->last : *shortest;
    for (size_t variant = 0; variant < model->variant_count; variant++) {
        const struct hwpick__curve *curve = &model->curves[variant];
        if (curve->series && !sizes_merge(knots, hwpick__curve_row(curve, dims)))
            return false;
    }
    return true;
}

/* The sizes measured in the rows around `dims`; past the end of the shortest, those of any row. */
static bool choose_knots(const struct hwpick__grid *model, const uint64_t *dims,
                         struct hwpick__sizes *knots)
{
    uint64_t y[2];
    uint64_t z[2];
    bracket(&model->axes[1], dims[1], y);
    bracket(&model->axes[2], dims[2], z);
    uint64_t shortest = UINT64_MAX;
    for (size_t j = 0; j <= (z[0] != z[1]); j++)
        for (size_t i = 0; i <= (y[0] != y[1]); i++)
            if (!add_row_knots(model, (uint64_t[HWPICK_MAX_DIMS]){0, y[i], z[j]}, knots, &shortest))
                return false;
    const struct hwpick__sizes *all = &model->axes[0];
    for (size_t i = knots->count ? hwpick__sizes_rank(all, shortest) : 0; i < all->count; i++)
        if (!sizes_add(knots, all->sizes[i]))
            return false;
    return true;
}

static bool add_setup_knots(const struct hwpick__grid *model, struct hwpick__sizes *knots)
{
    bool matters = false;
    for (size_t i = 0; i < model->entrant_count; i++)
        matters |= setup_share_ns(model, model->entrants[i]) > 0;
    for (size_t i = 1; matters && i < knots->count; i++) {
        double from = hwpick__octaves(knots->sizes[i - 1]);
        if (hwpick__octaves(knots->sizes[i]) - from > 1.5 * SETUP_KNOT_OCTAVES &&
            !sizes_add(knots, hwpick__size_at(from + SETUP_KNOT_OCTAVES) + 1))
            return false;
    }
    return true;
}

/* Reads every curve at each size. With `measured_only`, leaves out sizes that none covers. */
static void read_knots(struct hwpick__sheet *sheet, const struct hwpick__grid *model,
                       const struct hwpick__sizes *knots, uint64_t *dims, bool measured_only)
{
    for (size_t i = 0; i < knots->count; i++) {
        struct hwpick__cost *costs = hwpick__sheet_knot(sheet, sheet->knot_count);
        bool any = false;
        dims[0] = knots->sizes[i];
        for (size_t variant = 0; variant < model->variant_count; variant++) {
            if (!model->curves[variant].series)
                continue;
            struct hwpick__reading reading = hwpick__curve_read(&model->curves[variant], dims);
            costs[variant] = (struct hwpick__cost){.steady = reading.log_ns,
                                                   .error = reading.error,
                                                   .measured = reading.coverage == HWPICK__COVERED};
            any |= costs[variant].measured;
        }
        sheet->sizes[sheet->knot_count] = dims[0];
        sheet->octaves[sheet->knot_count] = hwpick__octaves(dims[0]);
        sheet->knot_count += any || !measured_only;
    }
}

/* The least steady cost measured at a knot, leaving one variant aside. Infinite if there is none.
 */
static double best_of_rest(const struct hwpick__sheet *sheet, size_t knot, size_t aside)
{
    const struct hwpick__cost *costs = hwpick__sheet_knot(sheet, knot);
    double best = INFINITY;
    for (size_t variant = 0; variant < sheet->variant_count; variant++)
        if (variant != aside && costs[variant].measured && costs[variant].steady < best)
            best = costs[variant].steady;
    return best;
}

/* The same among the eligible variants. */
static double best_entrant(const struct hwpick__sheet *sheet, const struct hwpick__grid *model,
                           size_t knot)
{
    const struct hwpick__cost *costs = hwpick__sheet_knot(sheet, knot);
    double best = INFINITY;
    for (size_t i = 0; i < model->entrant_count; i++)
        if (costs[model->entrants[i]].measured)
            best = fmin(best, costs[model->entrants[i]].steady);
    return best;
}

/* Beyond its points a variant keeps the gap to the rest that it had at their edge. It may stay
 * ahead only if a calibration ended them there: imported timings may end where the variant does. */
static void estimate_unmeasured(struct hwpick__sheet *sheet, const struct hwpick__grid *model,
                                size_t variant)
{
    size_t edge = 0;
    while (edge < sheet->knot_count && !hwpick__sheet_knot(sheet, edge)[variant].measured)
        edge++;
    bool cut_off = model->curves[variant].series->budget_ns != 0;
    for (size_t knot = 0; knot < sheet->knot_count; knot++) {
        struct hwpick__cost *cost = &hwpick__sheet_knot(sheet, knot)[variant];
        if (cost->measured) {
            edge = knot;
            continue;
        }
        size_t known = edge < sheet->knot_count ? edge : knot;
        double gap =
            hwpick__sheet_knot(sheet, known)[variant].steady - best_of_rest(sheet, known, variant);
        double rest = best_of_rest(sheet, knot, variant);
        bool may_lead = cut_off && knot > known && isfinite(gap);
        if (!may_lead && gap < UNMEASURED_HANDICAP) {
            double rival = best_entrant(sheet, model, knot);
            rest = isfinite(rival) ? rival : rest;
            gap = UNMEASURED_HANDICAP;
        }
        if (isfinite(rest))
            cost->steady = rest + gap;
    }
}

static double measure_roughness(const struct hwpick__sheet *sheet, const struct hwpick__grid *model,
                                double *strays)
{
    if (sheet->knot_count < 3 || model->entrant_count < 2)
        return 0;
    for (size_t knot = 1; knot + 1 < sheet->knot_count; knot++) {
        const struct hwpick__cost *here = hwpick__sheet_knot(sheet, knot);
        const struct hwpick__cost *before = hwpick__sheet_knot(sheet, knot - 1);
        const struct hwpick__cost *after = hwpick__sheet_knot(sheet, knot + 1);
        unsigned a = model->entrants[0];
        unsigned b = HWPICK_NO_VARIANT;
        for (size_t i = 1; i < model->entrant_count; i++) {
            unsigned variant = model->entrants[i];
            if (b == HWPICK_NO_VARIANT || here[variant].total < here[b].total)
                b = variant;
            if (here[b].total < here[a].total) {
                b = a;
                a = variant;
            }
        }
        const double *octaves = &sheet->octaves[knot];
        double width = octaves[1] - octaves[-1];
        double share = width > 0 ? (octaves[0] - octaves[-1]) / width : 0;
        double smooth = (1 - share) * (before[a].total - before[b].total) +
                        share * (after[a].total - after[b].total);
        strays[knot - 1] = fabs(here[a].total - here[b].total - smooth);
    }
    return hwpick__median(strays, sheet->knot_count - 2);
}

static hwpick_status sheet_fill(struct hwpick__sheet *sheet, const struct hwpick__grid *model,
                                const struct hwpick__sizes *knots, uint64_t *dims)
{
    size_t count = knots->count;
    sheet->sizes = hwpick__arena_alloc(&sheet->arena, count, sizeof *sheet->sizes);
    sheet->octaves = hwpick__arena_alloc(&sheet->arena, count, sizeof *sheet->octaves);
    sheet->costs =
        hwpick__arena_alloc(&sheet->arena, count * sheet->variant_count, sizeof *sheet->costs);
    double *strays = hwpick__arena_alloc(&sheet->arena, count, sizeof *strays);
    if (sheet->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    read_knots(sheet, model, knots, dims, true);
    if (!sheet->knot_count)
        read_knots(sheet, model, knots, dims, false);

    for (size_t variant = 0; variant < model->variant_count; variant++) {
        if (!model->curves[variant].series)
            continue;
        estimate_unmeasured(sheet, model, variant);
        double setup_ns = setup_share_ns(model, variant);
        for (size_t knot = 0; knot < sheet->knot_count; knot++) {
            struct hwpick__cost *cost = &hwpick__sheet_knot(sheet, knot)[variant];
            cost->total = setup_ns > 0 ? log(exp(cost->steady) + setup_ns) : cost->steady;
        }
    }
    sheet->roughness = measure_roughness(sheet, model, strays);
    return HWPICK_OK;
}

static hwpick_status check_sheet_size(size_t knot_count, size_t variant_count)
{
    enum { MAX_SHEET_CELLS = 4000000 };
    if (knot_count <= MAX_SHEET_CELLS / variant_count)
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_INVALID,
                        "%zu sizes times %zu variants is past the limit of %d: time all variants "
                        "at the same sizes, or at fewer",
                        knot_count, variant_count, MAX_SHEET_CELLS);
}

hwpick_status hwpick__sheet_build(struct hwpick__sheet *sheet, const struct hwpick__grid *model,
                                  const uint64_t *dims)
{
    *sheet = (struct hwpick__sheet){.variant_count = model->variant_count};
    uint64_t inside[HWPICK_MAX_DIMS] = {0};
    for (size_t axis = 1; axis < HWPICK_MAX_DIMS; axis++) {
        uint64_t around[2];
        bracket(&model->axes[axis], dims[axis], around);
        inside[axis] = around[0] == around[1] ? around[0] : dims[axis];
    }
    struct hwpick__sizes knots = {0};
    hwpick_status status = HWPICK_ERR_NO_MEMORY;
    if (choose_knots(model, inside, &knots) && add_setup_knots(model, &knots))
        status = check_sheet_size(knots.count, model->variant_count);
    if (status == HWPICK_OK)
        status = sheet_fill(sheet, model, &knots, inside);
    free(knots.sizes);
    return status;
}

struct hwpick__cost hwpick__sheet_read(const struct hwpick__sheet *sheet, size_t variant,
                                       uint64_t size)
{
    size_t rank =
        hwpick__sizes_rank(&(struct hwpick__sizes){sheet->sizes, sheet->knot_count, 0}, size);
    size_t knot = rank ? rank - 1 : 0;
    struct hwpick__cost cost = hwpick__sheet_knot(sheet, knot)[variant];
    if (sheet->sizes[knot] == size)
        return cost;
    if (rank == 0 || rank == sheet->knot_count) {
        cost.measured = false;
        return cost;
    }
    const struct hwpick__cost *next = &hwpick__sheet_knot(sheet, rank)[variant];
    double width = sheet->octaves[rank] - sheet->octaves[knot];
    double share = width > 0 ? (hwpick__octaves(size) - sheet->octaves[knot]) / width : 0;
    cost.steady += share * (next->steady - cost.steady);
    cost.total += share * (next->total - cost.total);
    cost.error += share * (next->error - cost.error);
    cost.measured &= next->measured;
    return cost;
}

double hwpick__sheet_tolerance(const struct hwpick__sheet *sheet, const struct hwpick__cost *a,
                               const struct hwpick__cost *b)
{
    double error = sqrt(a->error * a->error + b->error * b->error);
    /* The spread of a few samples often understates the noise, and roughness is a second opinion.
     */
    double rough = error > 0 ? fmin(2 * sheet->roughness, MOST_TOLERANCE_FOR_ROUGHNESS) : 0;
    return fmin(fmax(LEAST_TOLERANCE, fmax(rough, 1.5 * error)), MOST_TOLERANCE);
}

bool hwpick__sheet_tied(const struct hwpick__sheet *sheet, const struct hwpick__cost *a,
                        const struct hwpick__cost *b)
{
    double noise = fmin(HWPICK__ROUGHNESS_TO_NOISE * sheet->roughness, MOST_TOLERANCE);
    return fabs(a->total - b->total) <= fmax(hwpick__sheet_tolerance(sheet, a, b), noise);
}
