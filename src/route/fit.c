#include "route/fit.h"

#include <math.h>
#include <string.h>

/* A change of winner must gain, in log cost times octaves, as much as the sheet is noisy, up to
 * this limit. Smooth timings thus keep every crossover, and noisy ones lose the flickers. On real
 * noisy sweeps any limit from 0.04 to 0.15 scores about the same, and a low one spares narrow
 * ranges. */
#define MOST_SWITCH_PENALTY 0.045
/* Imported sizes that lie close together still count for this much each, or for their part of this
 * much in all. Otherwise no lead, however large, would earn a narrow range its two changes. A
 * calibration's lie close only where it was in doubt. */
#define LEAST_KNOT_OCTAVES 0.25
#define LEAST_SHEET_OCTAVES 16.0
#define EXACT_TIE 1e-12
/* The space between two measured rows is cut into at most so many bands, none narrower than this.
 */
#define BAND_OCTAVES 0.25
enum { MAX_BANDS = 4, SCATTERED_SIZES = 4 };
/* The most that rounding a threshold may lose, at the worst size that it moves. */
#define ROUNDING_LOSS 0.08

/* An import refuses scattered sizes, but a profile may hold them. They get only a few bands. */
static hwpick_status choose_band_sizes(struct hwpick__fit *fit)
{
    struct hwpick__grid *model = &fit->model;
    size_t points = 0;
    for (size_t i = 0; i < model->variant_count; i++)
        points += model->curves[i].series ? model->curves[i].series->points.count : 0;
    double cells = 1;
    for (size_t axis = 0; axis < HWPICK_MAX_DIMS; axis++)
        cells *= (double)model->axes[axis].count;
    for (size_t axis = 1; axis < HWPICK_MAX_DIMS; axis++) {
        struct hwpick__sizes all = fit->band_sizes[axis] = model->axes[axis];
        if (all.count <= SCATTERED_SIZES || hwpick__is_grid(cells, points))
            continue;
        uint64_t *few = hwpick__arena_alloc(&model->arena, SCATTERED_SIZES, sizeof *few);
        if (!few)
            return HWPICK_ERR_NO_MEMORY;
        for (size_t i = 0; i < SCATTERED_SIZES; i++)
            few[i] = all.sizes[i * (all.count - 1) / (SCATTERED_SIZES - 1)];
        fit->band_sizes[axis] = (struct hwpick__sizes){few, SCATTERED_SIZES, 0};
    }
    return HWPICK_OK;
}

hwpick_status hwpick__fit_init(struct hwpick__fit *fit, const hwpick_op *op)
{
    *fit = (struct hwpick__fit){0};
    hwpick_status status = hwpick__grid_init(&fit->model, op);
    return status == HWPICK_OK ? choose_band_sizes(fit) : status;
}

void hwpick__fit_release(struct hwpick__fit *fit)
{
    hwpick__grid_release(&fit->model);
    free(fit->ranges);
}

/* What the search over one sheet works on. Its columns are the model's entrants. */
struct fit_search {
    const struct hwpick__sheet *sheet;
    const struct hwpick__grid *model;
    double *scores; /* For each knot: 0 for the preferred entrant, more for the rest. */
    uint8_t *path;  /* For each knot: the entrant chosen. */
};

/* Prefers the earliest entrant that ties with the best. Moving the others by the tolerance, rather
 * than only naming a winner, keeps a tie stable over many noisy knots. */
static void score_knot(const struct fit_search *search, size_t knot)
{
    const struct hwpick__cost *costs = hwpick__sheet_knot(search->sheet, knot);
    const unsigned *entrants = search->model->entrants;
    size_t count = search->model->entrant_count;
    const struct hwpick__cost *best = &costs[entrants[0]];
    for (size_t i = 1; i < count; i++)
        best = costs[entrants[i]].total < best->total ? &costs[entrants[i]] : best;

    const struct hwpick__cost *preferred = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct hwpick__cost *cost = &costs[entrants[i]];
        double tolerance =
            hwpick__sheet_tolerance(search->sheet, cost, preferred ? preferred : best);
        double score = preferred ? cost->total - preferred->total + tolerance
                                 : cost->total - best->total - tolerance;
        if (!preferred && score <= 0)
            preferred = cost;
        search->scores[knot * count + i] = fmax(score, 0);
    }
}

/* The octaves that a knot speaks for. */
static double knot_weight(const struct fit_search *search, size_t knot)
{
    const struct hwpick__sheet *sheet = search->sheet;
    const struct hwpick__grid *model = search->model;
    bool imported = !model->curves[model->entrants[0]].series->budget_ns;
    size_t before = knot - (knot > 0);
    size_t after = knot + (knot + 1 < sheet->knot_count);
    double width = sheet->octaves[after] - sheet->octaves[before];
    double least = fmin(LEAST_KNOT_OCTAVES, LEAST_SHEET_OCTAVES / (double)sheet->knot_count);
    return fmax(after - before == 2 ? width / 2 : width, imported ? least : 1e-6);
}

static size_t least_of(const double *values, size_t count)
{
    size_t least = 0;
    for (size_t i = 1; i < count; i++)
        least = values[i] < values[least] ? i : least;
    return least;
}

/* Viterbi's algorithm: the path with the least weighted score plus penalties. */
static void find_path(const struct fit_search *search, uint8_t *came_from)
{
    size_t count = search->model->entrant_count;
    size_t knots = search->sheet->knot_count;
    double penalty =
        fmin(HWPICK__ROUGHNESS_TO_NOISE * search->sheet->roughness, MOST_SWITCH_PENALTY);
    double sums[HWPICK_MAX_VARIANTS] = {0};
    for (size_t knot = 0; knot < knots; knot++) {
        size_t leader = least_of(sums, count);
        double after_switch = sums[leader] + penalty;
        double weight = knot_weight(search, knot);
        for (size_t i = 0; i < count; i++) {
            bool stays = sums[i] <= after_switch;
            came_from[knot * count + i] = (uint8_t)(stays ? i : leader);
            sums[i] = (stays ? sums[i] : after_switch) + weight * search->scores[knot * count + i];
        }
    }
    size_t entrant = least_of(sums, count);
    for (size_t knot = knots; knot-- > 0;) {
        search->path[knot] = (uint8_t)entrant;
        entrant = came_from[knot * count + entrant];
    }
}

/* Equal times are no noise to smooth over, so the earlier entrant gets them whatever the penalty.
 */
static void settle_exact_ties(const struct fit_search *search)
{
    const unsigned *entrants = search->model->entrants;
    for (size_t knot = 0; knot < search->sheet->knot_count; knot++) {
        const struct hwpick__cost *costs = hwpick__sheet_knot(search->sheet, knot);
        double chosen = costs[entrants[search->path[knot]]].total;
        for (uint8_t i = 0; i < search->path[knot]; i++)
            if (fabs(costs[entrants[i]].total - chosen) < EXACT_TIE)
                search->path[knot] = i;
    }
}

static bool fit_add_range(struct hwpick__fit *fit, uint64_t last, size_t entrant)
{
    if (fit->range_count && fit->ranges[fit->range_count - 1].last >= last)
        return true;
    if (!hwpick__reserve(&fit->ranges, &fit->range_capacity, fit->range_count + 1,
                         sizeof *fit->ranges))
        return false;
    fit->ranges[fit->range_count++] = (struct hwpick__range){last, fit->model.entrants[entrant], 0};
    return true;
}

/* Follows the lowest line from one knot's winner to the next's. A third variant may own a stretch
 * between them without winning at either. */
static bool add_crossings(struct hwpick__fit *fit, const struct fit_search *search, size_t knot)
{
    const struct hwpick__sheet *sheet = search->sheet;
    size_t count = search->model->entrant_count;
    const double *left = search->scores + knot * count;
    const double *right = left + count;
    size_t goal = search->path[knot + 1];
    for (size_t current = search->path[knot]; current != goal;) {
        size_t next = goal;
        double soonest = 1;
        for (size_t i = 0; i < count; i++) {
            double behind = fmax(left[i] - left[current], 0);
            double ahead = right[current] - right[i];
            if (ahead > 0 && right[i] >= right[goal] && behind / (behind + ahead) < soonest) {
                soonest = behind / (behind + ahead);
                next = i;
            }
        }
        double width = sheet->octaves[knot + 1] - sheet->octaves[knot];
        uint64_t last = hwpick__size_at(sheet->octaves[knot] + soonest * width);
        last = last < sheet->sizes[knot + 1] ? last : sheet->sizes[knot + 1] - 1;
        if (!fit_add_range(fit, last > sheet->sizes[knot] ? last : sheet->sizes[knot], current))
            return false;
        current = next;
    }
    return true;
}

/* Moves a threshold to the roundest size that costs next to nothing more. Neighbouring rows then
 * often come out equal and are joined, which keeps a table short enough to read. */
static void round_threshold(const struct hwpick__sheet *sheet, struct hwpick__range *range,
                            uint64_t first)
{
    uint64_t exact = range->last + 1;
    uint64_t top_bit = hwpick__size_at(floor(hwpick__octaves(exact)));
    for (uint64_t unit = top_bit; unit > top_bit / 8 && exact < UINT64_MAX / 2; unit /= 2) {
        uint64_t round = (exact + unit / 2) / unit * unit;
        uint64_t furthest_moved = round - (round > exact);
        double gap = hwpick__sheet_read(sheet, range[0].first, furthest_moved).total -
                     hwpick__sheet_read(sheet, range[1].first, furthest_moved).total;
        if (round == exact ||
            (round > first && round <= range[1].last && fabs(gap) < ROUNDING_LOSS)) {
            range->last = round - 1;
            return;
        }
    }
}

static hwpick_status fit_sheet(struct hwpick__fit *fit, struct hwpick__sheet *sheet)
{
    size_t knots = sheet->knot_count;
    size_t cells = knots * fit->model.entrant_count;
    struct fit_search search = {sheet, &fit->model,
                                hwpick__arena_alloc(&sheet->arena, cells, sizeof(double)),
                                hwpick__arena_alloc(&sheet->arena, knots, 1)};
    uint8_t *came_from = hwpick__arena_alloc(&sheet->arena, cells, 1);
    if (sheet->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    for (size_t knot = 0; knot < knots; knot++)
        score_knot(&search, knot);
    find_path(&search, came_from);
    settle_exact_ties(&search);

    bool ok = true;
    for (size_t knot = 0; ok && knot + 1 < knots; knot++)
        ok = add_crossings(fit, &search, knot);
    ok = ok && fit_add_range(fit, UINT64_MAX, search.path[knots - 1]);
    for (size_t i = 0; ok && fit->model.op->dim_count > 1 && i + 1 < fit->range_count; i++)
        round_threshold(sheet, &fit->ranges[i], i ? fit->ranges[i - 1].last + 1 : 0);
    return ok ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

/* The size that stands for the band around `size`; lowers `last` to the band's end. Every measured
 * size stands for its own band. */
static uint64_t find_band(const struct hwpick__sizes *axis, uint64_t size, uint64_t *last)
{
    size_t rank = hwpick__sizes_rank(axis, size);
    if (rank == axis->count)
        return axis->sizes[rank - 1];
    uint64_t low = axis->sizes[rank ? rank - 1 : 0];
    uint64_t high = axis->sizes[rank];
    double from = hwpick__octaves(low);
    double width = hwpick__octaves(high) - from;
    int bands = (int)fmin(fmax(width / BAND_OCTAVES, 1), MAX_BANDS);

    uint64_t centre = high;
    uint64_t end = high;
    uint64_t start = low;
    for (int band = 0; band < bands && low < high; band++) {
        uint64_t edge = hwpick__size_at(from + width * (band + 0.5) / bands);
        edge = edge < low ? low : edge < high ? edge : high - 1;
        if (size <= edge) {
            centre = band ? hwpick__size_at(from + width * band / bands) : low;
            centre = centre < start ? start : centre;
            end = edge;
            break;
        }
        start = edge + 1;
    }
    *last = end < *last ? end : *last;
    return centre;
}

hwpick_status hwpick__fit_winner(struct hwpick__fit *fit, const uint64_t *dims, uint64_t *last,
                                 unsigned *variant)
{
    uint64_t centre[HWPICK_MAX_DIMS] = {0};
    for (size_t axis = 1; axis < HWPICK_MAX_DIMS; axis++)
        centre[axis] = find_band(&fit->band_sizes[axis], dims[axis], &last[axis]);
    if (!fit->range_count || memcmp(centre, fit->band_centre, sizeof centre) != 0) {
        memcpy(fit->band_centre, centre, sizeof centre);
        fit->range_count = 0;
        struct hwpick__sheet sheet;
        hwpick_status status = hwpick__sheet_build(&sheet, &fit->model, centre);
        if (status == HWPICK_OK)
            status = fit_sheet(fit, &sheet);
        hwpick__arena_release(&sheet.arena);
        if (status != HWPICK_OK) {
            fit->range_count = 0;
            return status;
        }
    }
    const struct hwpick__range *range = hwpick__ranges_find(fit->ranges, fit->range_count, dims[0]);
    last[0] = range->last < last[0] ? range->last : last[0];
    *variant = range->first;
    return HWPICK_OK;
}
