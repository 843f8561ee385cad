#include "route/routes.h"

#include "base/text.h"
#include "base/width.h"
#include "route/control.h"
#include "route/kind.h"
#include "route/ladder.h"
#include "route/standing.h"

struct routes_result {
    struct hwpick_routes routes; /* First, so that the two share an address. */
    struct hwpick__arena arena;
};

struct routes_listing {
    const hwpick_op *op;
    struct hwpick__map map;
    struct hwpick__grid model;
    struct hwpick__sheet sheet; /* Of the row being listed. */
    struct hwpick_route *routes;
    size_t count;
    size_t capacity;
};

/* The middle of the part of a route's side that was measured, or failing that its nearer end. */
static uint64_t measured_middle(const struct hwpick_route *route, size_t axis, uint64_t least,
                                uint64_t most)
{
    uint64_t low = route->min[axis] > least ? route->min[axis] : least;
    uint64_t high = route->max[axis] < most ? route->max[axis] : most;
    if (low >= high)
        return low;
    uint64_t middle = hwpick__size_at((hwpick__octaves(low) + hwpick__octaves(high)) / 2);
    return middle < low ? low : middle;
}

static hwpick_status open_row(struct routes_listing *listing, const struct hwpick_route *row)
{
    if (!listing->model.entrant_count)
        return HWPICK_OK;
    uint64_t dims[HWPICK_MAX_DIMS] = {0};
    for (size_t axis = 1; axis < HWPICK_MAX_DIMS; axis++) {
        const struct hwpick__sizes *sizes = &listing->model.axes[axis];
        dims[axis] = measured_middle(row, axis, sizes->sizes[0], sizes->sizes[sizes->count - 1]);
    }
    hwpick__arena_release(&listing->sheet.arena);
    return hwpick__sheet_build(&listing->sheet, &listing->model, dims);
}

static void add_route(struct routes_listing *listing, struct hwpick_route route, uint32_t value)
{
    route.variant = value % HWPICK_MAX_VARIANTS;
    route.source = (hwpick_source)(value / HWPICK_MAX_VARIANTS);
    route.runner_up = HWPICK_NO_VARIANT;
    if (listing->model.entrant_count) {
        const struct hwpick__sheet *sheet = &listing->sheet;
        uint64_t size =
            measured_middle(&route, 0, sheet->sizes[0], sheet->sizes[sheet->knot_count - 1]);
        struct hwpick__standing standing =
            hwpick__standing(&listing->model, sheet, route.variant, size);
        route.runner_up = standing.runner_up;
        route.margin = standing.margin;
        route.tie = standing.tie;
    }
    listing->routes[listing->count++] = route;
}

static hwpick_status list_level(struct routes_listing *listing, size_t level,
                                const struct hwpick__range *parent, struct hwpick_route box)
{
    hwpick_status status = level == 0 ? open_row(listing, &box) : HWPICK_OK;
    for (uint32_t i = 0; status == HWPICK_OK && i < parent->count; i++) {
        const struct hwpick__range *range = &listing->map.ranges[level][parent->first + i];
        box.min[level] = i ? range[-1].last + 1 : 0;
        box.max[level] = range->last;
        if (level)
            status = list_level(listing, level - 1, range, box);
        else
            add_route(listing, box, range->first);
    }
    return status;
}

enum { MAX_COLUMNS = HWPICK_MAX_DIMS + 4 };

static const char *side_text(struct hwpick__arena *arena, uint64_t min, uint64_t max)
{
    if (max == UINT64_MAX)
        return min ? hwpick__arena_printf(arena, "%s and up", hwpick__size_text(min).text) : "any";
    if (min == max)
        return hwpick__arena_strdup(arena, hwpick__size_text(min).text);
    return hwpick__arena_printf(arena, "%s to %s", hwpick__size_text(min).text,
                                hwpick__size_text(max).text);
}

static const char *margin_text(struct hwpick__arena *arena, const hwpick_op *op,
                               const struct hwpick_route *route)
{
    if (route->runner_up == HWPICK_NO_VARIANT)
        return "-";
    const char *rival = op->declaration.variants[route->runner_up].name;
    if (route->tie)
        return hwpick__arena_printf(arena, "tie with %s", rival);
    if (route->margin < 1)
        return hwpick__arena_printf(arena, "%sx behind %s",
                                    hwpick__decimal_text(1 / route->margin, 2).text, rival);
    return hwpick__arena_printf(arena, "%sx over %s", hwpick__decimal_text(route->margin, 2).text,
                                rival);
}

/* The outermost dimension comes first, as the routes are sorted. A NULL route gives the titles. */
static void route_cells(struct hwpick__arena *arena, const hwpick_op *op,
                        const struct hwpick_route *route, const char **cells)
{
    if (hwpick__op_by_core(op))
        *cells++ = route ? hwpick_core_order_name(route->core) : "core";
    for (size_t axis = op->dim_count; axis-- > 0;)
        *cells++ =
            route ? side_text(arena, route->min[axis], route->max[axis]) : op->dim_names[axis];
    cells[0] = route ? op->declaration.variants[route->variant].name : "variant";
    cells[1] = route ? hwpick_source_name(route->source) : "source";
    cells[2] = route ? margin_text(arena, op, route) : "margin";
}

static void write_routes(const struct routes_listing *listing, struct hwpick__buffer *out)
{
    struct hwpick__arena arena = {0};
    size_t columns = hwpick__op_by_core(listing->op) + listing->op->dim_count + 3;
    size_t lines = listing->count + 1;
    const char **cells = hwpick__arena_alloc(&arena, lines * columns, sizeof *cells);
    for (size_t line = 0; cells && line < lines; line++)
        route_cells(&arena, listing->op, line ? &listing->routes[line - 1] : NULL,
                    cells + line * columns);
    bool ok = cells && !arena.failed;
    out->failed |= !ok;

    size_t widths[MAX_COLUMNS] = {0};
    for (size_t i = 0; ok && i < lines * columns; i++)
        if (hwpick__text_width(cells[i]) > widths[i % columns])
            widths[i % columns] = hwpick__text_width(cells[i]);
    for (size_t i = 0; ok && i < lines * columns; i++) {
        if (i % columns + 1 < columns)
            hwpick__buffer_printf(out, "%s%*s  ", HWPICK__PAD(cells[i], widths[i % columns]));
        else
            hwpick__buffer_printf(out, "%s\n", cells[i]);
    }
    hwpick__arena_release(&arena);
}

/* Adds the routes of the kind of core that is in focus. */
static hwpick_status list_kind(struct routes_listing *listing)
{
    listing->model = (struct hwpick__grid){0};
    hwpick_status status = hwpick__ladder_map(listing->op, true, &listing->map);
    if (status == HWPICK_OK)
        status = hwpick__grid_init(&listing->model, listing->op);
    if (status == HWPICK_OK &&
        !hwpick__reserve(&listing->routes, &listing->capacity,
                         listing->count + listing->map.counts[0], sizeof *listing->routes))
        status = HWPICK_ERR_NO_MEMORY;
    struct hwpick__range root = {.count = (uint32_t)listing->map.counts[HWPICK_MAX_DIMS - 1]};
    if (status == HWPICK_OK)
        status = list_level(listing, HWPICK_MAX_DIMS - 1, &root,
                            (struct hwpick_route){.core = listing->op->focus});
    hwpick__grid_release(&listing->model);
    hwpick__map_release(&listing->map);
    return status;
}

static hwpick_status fill_routes(struct routes_result *result, const struct routes_listing *listing)
{
    struct hwpick__arena *arena = &result->arena;
    const hwpick_op *op = listing->op;
    size_t count = listing->count;
    struct hwpick_route *routes = hwpick__arena_alloc(arena, count, sizeof *routes);
    const struct hwpick_route **pointers = hwpick__arena_alloc(arena, count, sizeof(void *));
    const char **dims = hwpick__arena_alloc(arena, op->dim_count, sizeof *dims);
    if (arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        routes[i] = listing->routes[i];
        pointers[i] = &routes[i];
    }
    for (size_t axis = 0; axis < op->dim_count; axis++)
        dims[axis] = hwpick__arena_strdup(arena, op->dim_names[axis]);

    struct hwpick__buffer text = {0};
    write_routes(listing, &text);
    result->routes = (struct hwpick_routes){pointers, count, dims, op->dim_count,
                                            .text = hwpick__arena_strdup(arena, text.text)};
    bool failed = text.failed || arena->failed;
    hwpick__buffer_release(&text);
    return failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static hwpick_status routes_create(hwpick_op *op, const struct hwpick_routes **out)
{
    struct routes_result *result = hwpick__alloc(1, sizeof *result);
    if (!result)
        return HWPICK_ERR_NO_MEMORY;
    struct routes_listing listing = {.op = op};
    hwpick_core_order kinds[2];
    size_t kind_count = hwpick__op_kinds(op, kinds);
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < kind_count; i++) {
        hwpick__op_focus(op, kinds[i]);
        status = list_kind(&listing);
    }
    if (status == HWPICK_OK)
        status = fill_routes(result, &listing);
    hwpick__arena_release(&listing.sheet.arena);
    free(listing.routes);
    if (status == HWPICK_OK)
        *out = &result->routes;
    else
        hwpick_routes_destroy(&result->routes);
    return status;
}

hwpick_status hwpick_routes_create(hwpick_op *op, const struct hwpick_routes **out)
{
    if (!out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the output pointer is NULL");
    *out = NULL;
    hwpick_status status = hwpick__op_check_variant(op, 0);
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(op->router->mutex);
    status = routes_create(op, out);
    hwpick__mutex_unlock(op->router->mutex);
    return status;
}

void hwpick_routes_destroy(const struct hwpick_routes *routes)
{
    struct routes_result *result = (struct routes_result *)routes;
    if (result)
        hwpick__arena_release(&result->arena);
    free(result);
}

void hwpick__routes_log(hwpick_op *op)
{
    const struct hwpick_routes *routes;
    if (!hwpick__log_wants(op->router->log, HWPICK_LOG_INFO) ||
        routes_create(op, &routes) != HWPICK_OK)
        return;
    struct hwpick__span rest = hwpick__span_of(routes->text);
    for (struct hwpick__span line; hwpick__span_next(&rest, '\n', &line);)
        hwpick__log(op->router->log, HWPICK_LOG_INFO, "%s: %.*s", op->declaration.name,
                    (int)line.len, line.at);
    hwpick_routes_destroy(routes);
}
