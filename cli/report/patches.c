/* Where the routes lie on a chart of the first dimension, or of the first two. A route with a
 * condition fills only part of its box, so its parts are found by following the tree. */
#include "report/view.h"

#include <string.h>

enum { ROW_PIXELS = 6, MOST_NUMBERS = 16, MOST_STRIPES = 8 };

struct tracer {
    const struct view *view;
    const struct chart *chart;
    uint32_t drawn_dims; /* A bit for each axis. */
    uint64_t call[HWPICK_MAX_DIMS];
    unsigned row_pixels;
    struct patches *patches;
};

static void add_patch(struct patches *patches, struct patch patch)
{
    struct patch *last = patches->count ? &patches->items[patches->count - 1] : NULL;
    if (last && !patches->left_out && last->route == patch.route &&
        last->max[0] + 1 == patch.min[0] && last->min[1] == patch.min[1] &&
        last->max[1] == patch.max[1] && last->stripe == patch.stripe &&
        last->stripe_count == patch.stripe_count)
        last->max[0] = patch.max[0];
    else if (patches->count < MOST_PATCHES)
        patches->items[patches->count++] = patch;
    else
        patches->left_out++;
}

static uint64_t size_near(double value)
{
    return value < 0x1p64 ? (uint64_t)fmax(round(value), 0) : UINT64_MAX;
}

static bool holds_at(struct tracer *tracer, const struct step *step, size_t dim, uint64_t size)
{
    tracer->call[dim] = size;
    return hwpick__guard_holds(step->test, tracer->call);
}

/* The next size worth asking about: twice this one, or one at a number that the test names. */
static uint64_t next_probe(const struct step *step, uint64_t size, uint64_t max)
{
    uint64_t next = size < max / 2 ? 2 * size + 1 : max;
    double numbers[MOST_NUMBERS];
    for (size_t i = hwpick__guard_numbers(step->test, numbers, MOST_NUMBERS); i-- > 0;) {
        uint64_t number = size_near(numbers[i]);
        next = number > size && number < next ? number : number == size ? size + 1 : next;
    }
    return next;
}

/* The last size up to `max` for which the test gives what it gives at `min`. */
static uint64_t end_of_run(struct tracer *tracer, const struct step *step, size_t dim, uint64_t min,
                           uint64_t max)
{
    bool answer = holds_at(tracer, step, dim, min);
    uint64_t same = min, other = min;
    while (same < max && holds_at(tracer, step, dim, other = next_probe(step, same, max)) == answer)
        same = other;
    while (other - same > 1) {
        uint64_t middle = same + (other - same) / 2;
        *(holds_at(tracer, step, dim, middle) == answer ? &same : &other) = middle;
    }
    return same;
}

static void trace(struct tracer *tracer, const struct step *step, struct patch patch);

/* A row is judged by its middle. */
static void enter_patch(struct tracer *tracer, const struct patch *patch)
{
    tracer->call[0] = patch->min[0];
    if (!(tracer->drawn_dims & 2))
        return;
    const struct axis *axis = &tracer->chart->y;
    double low = fmax(size_edge(patch->min[1]), exp2(axis->low));
    double high = fmin(size_edge_after(patch->max[1]), exp2(axis->high));
    uint64_t middle = size_near(sqrt(low * high));
    tracer->call[1] = middle < patch->min[1]   ? patch->min[1]
                      : middle > patch->max[1] ? patch->max[1]
                                               : middle;
}

static void trace_runs(struct tracer *tracer, const struct step *step, struct patch patch,
                       size_t dim)
{
    for (uint64_t max = patch.max[dim];; patch.min[dim] = patch.max[dim] + 1) {
        patch.max[dim] = max;
        enter_patch(tracer, &patch);
        bool holds = holds_at(tracer, step, dim, patch.min[dim]);
        patch.max[dim] = end_of_run(tracer, step, dim, patch.min[dim], max);
        trace(tracer, holds ? step->yes : step->no, patch);
        if (patch.max[dim] == max)
            return;
    }
}

static void trace_rows(struct tracer *tracer, const struct step *step, struct patch patch)
{
    const struct axis *axis = &tracer->chart->y;
    double octaves = (axis->high - axis->low) * tracer->row_pixels / tracer->chart->height;
    patch.is_row = true;
    for (uint64_t max = patch.max[1];; patch.min[1] = patch.max[1] + 1) {
        double top = fmax(log2(size_place(patch.min[1])), axis->low) + octaves;
        uint64_t last = top < axis->high ? size_near(exp2(top) - 1) : max;
        patch.max[1] = last < patch.min[1] ? patch.min[1] : last > max ? max : last;
        trace(tracer, step, patch);
        if (patch.max[1] == max)
            return;
    }
}

/* Neighbouring sizes go both ways, so the two share the height. Past what can be seen, the side of
 * most sizes stands for both. */
static void trace_stripes(struct tracer *tracer, const struct step *step, struct patch patch)
{
    if (patch.stripe_count == MOST_STRIPES) {
        enter_patch(tracer, &patch);
        for (size_t dim = 0; dim < 2; dim++)
            tracer->call[dim] |= tracer->drawn_dims >> dim & (patch.min[dim] < patch.max[dim]);
        trace(tracer, hwpick__guard_holds(step->test, tracer->call) ? step->yes : step->no, patch);
        return;
    }
    patch.stripe_count *= 2;
    patch.stripe *= 2;
    trace(tracer, step->yes, patch);
    patch.stripe++;
    trace(tracer, step->no, patch);
}

static void trace(struct tracer *tracer, const struct step *step, struct patch patch)
{
    patch.route = step->route;
    if (!step->test) {
        if (step->route->condition)
            add_patch(tracer->patches, patch);
        return;
    }
    uint32_t wide = (patch.min[0] < patch.max[0]) | (uint32_t)(patch.min[1] < patch.max[1]) << 1;
    uint32_t varying = step->dims & tracer->drawn_dims & wide;
    bool flickers = step->flickering_dims & varying;
    if ((flickers || varying == 3) && tracer->drawn_dims & 2 && !patch.is_row)
        trace_rows(tracer, step, patch);
    else if (flickers)
        trace_stripes(tracer, step, patch);
    else
        trace_runs(tracer, step, patch, varying == 2);
}

static void add_boxes(const struct tracer *tracer, const uint64_t *dims)
{
    const struct hwpick_routes *routes = tracer->view->routes;
    bool is_map = tracer->drawn_dims & 2;
    for (size_t i = 0; i < routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i];
        bool crosses = !route->condition;
        for (size_t dim = 1u + is_map; dim < routes->dim_count; dim++)
            crosses &= dims[dim] >= route->min[dim] && dims[dim] <= route->max[dim];
        if (crosses)
            add_patch(tracer->patches, (struct patch){.route = route,
                                                      .min = {route->min[0], route->min[1]},
                                                      .max = {route->max[0], route->max[1]},
                                                      .stripe_count = 1});
    }
}

struct patches *patches_create(const struct view *view, const struct chart *chart,
                               const uint64_t *dims, bool is_map)
{
    struct tracer tracer = {view, chart, is_map ? 3 : 1, {0}, ROW_PIXELS, NULL};
    tracer.patches = hwpick__alloc(1, sizeof *tracer.patches);
    view->page->arena.failed |= !tracer.patches;
    memcpy(tracer.call, dims, sizeof tracer.call);
    struct patch all = {.max = {UINT64_MAX, is_map ? UINT64_MAX : 0}, .stripe_count = 1};
    /* Coarser rows are better than a map with holes. */
    for (; tracer.patches; tracer.row_pixels *= 2) {
        tracer.patches->count = tracer.patches->left_out = 0;
        add_boxes(&tracer, dims);
        trace(&tracer, &view->first_step, all);
        if (!is_map || !tracer.patches->left_out || tracer.row_pixels > 4 * ROW_PIXELS)
            break;
    }
    return tracer.patches;
}

struct box patch_box(const struct chart *chart, const struct patch *patch, double top,
                     double bottom)
{
    double height = (bottom - top) / patch->stripe_count;
    /* Rounded as they are written, so that no seam shows between rows. */
    return (struct box){chart_x(chart, size_edge(patch->min[0])),
                        chart_x(chart, size_edge_after(patch->max[0])),
                        round(10 * (top + height * patch->stripe)) / 10,
                        round(10 * (top + height * (patch->stripe + 1))) / 10};
}
