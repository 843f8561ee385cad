/* The winners in two dimensions. */
#include "report/view.h"

#include <math.h>

enum { HEIGHT = 300, MOST_BOXES = 2000 };
/* A coarse picture of the map, in which to find room for names and for dots. */
enum { COLUMNS = 100, ROWS = 50, ROW_HEIGHT = HEIGHT / ROWS, LABEL_ROWS = 3 };

struct map {
    const struct view *view;
    const uint64_t *dims;
    struct chart chart;
    const struct hwpick_route *routes[MOST_BOXES];
    struct box boxes[MOST_BOXES];
    size_t count;
    size_t left_out;
};

static double end_of(const struct hwpick_route *route, size_t dim)
{
    return route->max[dim] == UINT64_MAX ? HUGE_VAL : size_edge(route->max[dim] + 1);
}

static void place_routes(struct map *map)
{
    const struct chart *chart = &map->chart;
    for (size_t i = 0; i < map->view->routes->route_count; i++) {
        const struct hwpick_route *route = map->view->routes->routes[i];
        if (!route_crosses(route, map->dims, 2))
            continue;
        if (map->count == MOST_BOXES) {
            map->left_out++;
            continue;
        }
        map->routes[map->count] = route;
        /* Rounded as they are written, so that no seam shows between rows. */
        map->boxes[map->count++] =
            (struct box){chart_x(chart, size_edge(route->min[0])), chart_x(chart, end_of(route, 0)),
                         round(10 * chart_y(chart, end_of(route, 1))) / 10,
                         round(10 * chart_y(chart, size_edge(route->min[1]))) / 10};
    }
}

/* Only where the winner changes: one region is many routes. */
static void draw_borders(const struct map *map)
{
    for (size_t i = 0; i < map->count; i++) {
        const struct hwpick_route *route = map->routes[i];
        struct box box = map->boxes[i];
        if (route->min[0] && map->routes[i - 1]->variant != route->variant)
            chart_draw_line(&map->chart, (struct box){box.left, box.left, box.top, box.bottom},
                            "border");
        for (size_t below = 0; route->min[1] && below < i; below++) {
            struct box shared = {fmax(box.left, map->boxes[below].left),
                                 fmin(box.right, map->boxes[below].right), box.bottom, box.bottom};
            if (map->routes[below]->max[1] + 1 == route->min[1] &&
                map->routes[below]->variant != route->variant && shared.left < shared.right)
                chart_draw_line(&map->chart, shared, "border");
        }
        if (route->tie)
            chart_draw_box(&map->chart, box, "tie", NULL);
    }
}

static void draw_samples(const struct map *map)
{
    const struct chart *chart = &map->chart;
    bool is_taken[ROWS + 1][COLUMNS / 2 + 1] = {{false}};
    chart_start_path(chart, "samples");
    for (size_t i = 0; i < map->view->variant_count; i++) {
        const struct view_variant *variant = &map->view->variants[i];
        for (size_t at = 0; variant->series && !variant->flaw && at < variant->series->point_count;
             at++) {
            const uint64_t *dims = variant->series->points[at]->sizes;
            double x = chart_x(chart, size_place(dims[0])), y = chart_y(chart, size_place(dims[1]));
            bool *cell = &is_taken[(int)(y / ROW_HEIGHT)][(int)(x / 2)];
            if (dims[2] != map->dims[2] || *cell)
                continue;
            *cell = true;
            chart_add_to_path(chart, "M", x, y);
            page_printf(chart->page, "h.01");
        }
    }
    chart_end_path(chart);
}

static void mark_cells(const struct map *map, unsigned variant, bool cells[ROWS][COLUMNS])
{
    for (size_t i = 0; i < map->count; i++) {
        struct box box = map->boxes[i];
        if (map->routes[i]->variant != variant)
            continue;
        for (long row = lround(box.top / ROW_HEIGHT); row < lround(box.bottom / ROW_HEIGHT); row++)
            for (long column = lround(box.left); column < lround(box.right); column++)
                cells[row][column] = true;
    }
}

/* The largest box inside a variant's regions. Width counts for more, as names are wide. */
static struct box find_room(const struct map *map, unsigned variant)
{
    bool cells[ROWS][COLUMNS] = {{false}};
    mark_cells(map, variant, cells);
    struct box best = {0};
    int best_score = 0;
    for (int top = 0; top < ROWS; top++) {
        int depths[COLUMNS] = {0};
        for (int rows = 1; top + rows <= ROWS; rows++) {
            for (int column = 0, width = 0; column < COLUMNS; column++) {
                depths[column] += cells[top + rows - 1][column];
                width = depths[column] == rows ? width + 1 : 0;
                if (rows < LABEL_ROWS || width * width * rows <= best_score)
                    continue;
                best_score = width * width * rows;
                best = (struct box){column + 1 - width, column + 1, top * ROW_HEIGHT,
                                    (top + rows) * ROW_HEIGHT};
            }
        }
    }
    return best;
}

void draw_map(const struct view *view, const uint64_t *dims, const char *caption)
{
    struct page *page = view->page;
    struct map *map = hwpick__alloc(1, sizeof *map);
    page->arena.failed |= !map;
    if (!map)
        return;
    const char *const *names = view->routes->dims;
    map->view = view;
    map->dims = dims;
    map->chart = (struct chart){page, axis_of_sizes(names[0], view->drawn[0]),
                                axis_of_sizes(names[1], view->drawn[1]), HEIGHT, "map"};
    place_routes(map);
    chart_start(&map->chart, caption,
                page_phrase(page, "%s, on logarithmic axes. The table of routes has the figures.",
                            caption));
    for (size_t i = 0; i < map->count; i++)
        chart_shade(&map->chart, map->boxes[i], view->variants[map->routes[i]->variant].style,
                    "route", view_route_text(view, map->routes[i]));
    draw_borders(map);
    view_veil_unmeasured(view, &map->chart, true);
    chart_draw_axes(&map->chart);
    draw_samples(map);
    for (unsigned i = 0; i < view->variant_count; i++)
        if (view->variants[i].is_chosen)
            chart_label_box(&map->chart, find_room(map, i), view->variants[i].name);
    chart_end(&map->chart);
    page_note_left_out(page, map->count, map->count + map->left_out, "routes",
                       "'hwpick explain' lists them all.");
    page_printf(page, "</figure>\n");
    free(map);
}
