/* The winners in two dimensions. */
#include "common/call.h"
#include "report/view.h"

#include <math.h>

enum { HEIGHT = 300, MOST_ROUTED_CALLS = 300 };
/* As many as a profile keeps. The others are radii: of the largest, and of all of them as one. */
enum { MOST_BUBBLES = 1024, LARGEST_BUBBLE_PIXELS = 16, ALL_BUBBLES_PIXELS = 70 };
/* A coarse picture of the map, in which to find room for names and for dots. */
enum { COLUMNS = 100, ROWS = 50, ROW_HEIGHT = HEIGHT / ROWS, LABEL_ROWS = 3 };

struct map {
    const struct view *view;
    const uint64_t *dims;
    struct chart chart;
    struct patches *patches;
    struct box boxes[MOST_PATCHES];
};

static void place_patches(struct map *map)
{
    const struct chart *chart = &map->chart;
    for (size_t i = 0; i < map->patches->count; i++) {
        const struct patch *patch = &map->patches->items[i];
        map->boxes[i] = patch_box(chart, patch, chart_y(chart, size_edge_after(patch->max[1])),
                                  chart_y(chart, size_edge(patch->min[1])));
    }
}

static bool is_visible(struct box box)
{
    return box.left < box.right && box.top < box.bottom;
}

static void draw_border(const struct map *map, size_t index, size_t other)
{
    const struct patch *a = &map->patches->items[index], *b = &map->patches->items[other];
    struct box box = map->boxes[index], beside = map->boxes[other];
    if (a->route->variant == b->route->variant || !is_visible(beside))
        return;
    struct box left = {box.left, box.left, fmax(box.top, beside.top),
                       fmin(box.bottom, beside.bottom)};
    struct box below = {fmax(box.left, beside.left), fmin(box.right, beside.right), box.bottom,
                        box.bottom};
    if (a->min[0] && b->max[0] == a->min[0] - 1 && left.top < left.bottom)
        chart_draw_line(&map->chart, left, "border");
    if (a->min[1] && b->max[1] == a->min[1] - 1 && below.left < below.right &&
        a->stripe_count == 1 && b->stripe_count == 1)
        chart_draw_line(&map->chart, below, "border");
}

/* Borders are only where the winner changes: one region is many patches. */
static void draw_patches(const struct map *map)
{
    const struct view *view = map->view;
    const struct patch *patches = map->patches->items;
    for (size_t i = 0; i < map->patches->count; i++)
        if (is_visible(map->boxes[i]))
            chart_shade(&map->chart, map->boxes[i], view->variants[patches[i].route->variant].style,
                        "route", view_route_text(view, patches[i].route));
    for (size_t i = 0; i < map->patches->count; i++) {
        for (size_t other = 0; is_visible(map->boxes[i]) && other < map->patches->count; other++)
            draw_border(map, i, other);
        if (patches[i].route->tie && patches[i].stripe_count == 1 && is_visible(map->boxes[i]))
            chart_draw_box(&map->chart, map->boxes[i], "tie", NULL);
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
            if (compare_from(dims, map->dims, 2) != 0 || *cell)
                continue;
            *cell = true;
            chart_add_to_path(chart, "M", x, y);
            page_printf(chart->page, "h.01");
        }
    }
    chart_end_path(chart);
}

static bool is_on_map(const struct map *map, const struct timed_call *call)
{
    return compare_from(call->values, map->dims, 2) == 0;
}

/* Shading cannot show a region as thin as that of `m == n`, though most calls may lie in it. */
static void draw_routed_calls(const struct map *map)
{
    const struct view *view = map->view;
    const struct chart *chart = &map->chart;
    size_t count = 0;
    for (size_t i = 0; i < view->timed_count; i++)
        count += is_on_map(map, &view->timed[i]);
    size_t stride = count / MOST_ROUTED_CALLS + 1;
    for (size_t i = 0, nth = 0; i < view->timed_count; i++) {
        const struct timed_call *call = &view->timed[i];
        if (!is_on_map(map, call) || nth++ % stride)
            continue;
        const struct view_variant *variant = &view->variants[call->route->variant];
        chart_draw_marker(chart, chart_shape(variant->style),
                          page_phrase(view->page, "marker routed s%u", variant->style),
                          chart_x(chart, size_place(call->values[0])),
                          chart_y(chart, size_place(call->values[1])),
                          page_phrase(view->page, "%s at %s", variant->name,
                                      call_text(&view->dims, call->values).text));
    }
}

static bool has_slanting_border(const struct map *map)
{
    for (size_t i = 0; i < map->patches->count; i++)
        if (map->patches->items[i].is_row)
            return true;
    return false;
}

static void mark_cells(const struct map *map, unsigned variant, bool cells[ROWS][COLUMNS])
{
    for (size_t i = 0; i < map->patches->count; i++) {
        const struct patch *patch = &map->patches->items[i];
        struct box box = map->boxes[i];
        if (patch->route->variant != variant || patch->stripe_count > 1)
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

static void start_map(struct map *map, const char *caption)
{
    place_patches(map);
    chart_start(&map->chart, caption,
                page_phrase(map->view->page,
                            "%s, on logarithmic axes. The table of routes has the figures.",
                            caption));
    draw_patches(map);
}

static void label_regions(const struct map *map)
{
    const struct view *view = map->view;
    for (unsigned i = 0; i < view->variant_count; i++)
        if (view->variants[i].is_chosen)
            chart_label_box(&map->chart, find_room(map, i), view->variants[i].name);
}

/* `note` may be NULL. */
static void end_map(const struct map *map, const char *note)
{
    struct page *page = map->view->page;
    chart_end(&map->chart);
    if (note)
        page_printf(page, "<p class=\"dim\">%s</p>\n", note);
    page_note_left_out(page, map->patches->count, map->patches->count + map->patches->left_out,
                       "regions", "'hwpick explain' lists the routes.");
    page_printf(page, "</figure>\n");
}

static void map_destroy(struct map *map)
{
    free(map->patches);
    free(map);
}

/* NULL, and a failed page, if memory runs out. */
static struct map *map_create(const struct view *view, const uint64_t *dims, struct axis x,
                              struct axis y)
{
    struct map *map = hwpick__alloc(1, sizeof *map);
    view->page->arena.failed |= !map;
    if (!map)
        return NULL;
    map->view = view;
    map->dims = dims;
    map->chart = (struct chart){view->page, x, y, HEIGHT, "map"};
    map->patches = patches_create(view, &map->chart, dims, true);
    if (map->patches)
        return map;
    map_destroy(map);
    return NULL;
}

void draw_map(const struct view *view, const uint64_t *dims, const char *caption)
{
    const char *const *names = view->routes->dims;
    struct map *map = map_create(view, dims, axis_of_sizes(names[0], view->drawn[0]),
                                 axis_of_sizes(names[1], view->drawn[1]));
    if (!map)
        return;
    start_map(map, caption);
    view_veil_unmeasured(view, &map->chart, dims, true);
    chart_draw_axes(&map->chart);
    draw_samples(map);
    bool slants = has_slanting_border(map);
    if (slants)
        draw_routed_calls(map);
    label_regions(map);
    end_map(map, slants ? "A mark is a timed call, as the variant that it is routed to. Its region "
                          "may be too thin to shade."
                        : NULL);
    map_destroy(map);
}

/* The heaviest come first, and so lie under the others. */
static void draw_bubbles(const struct map *map, enum live_measure measure)
{
    const struct view *view = map->view;
    const struct chart *chart = &map->chart;
    double largest = 0;
    for (size_t i = 0; i < view->live_count; i++)
        largest = fmax(largest, live_share(view, &view->live[i], measure));
    /* Many calls of one weight must not cover the map. */
    double pixels = fmin(LARGEST_BUBBLE_PIXELS / sqrt(largest), ALL_BUBBLES_PIXELS);
    for (size_t i = 0; i < at_most(view->live_count, MOST_BUBBLES); i++) {
        const struct live_call *call = &view->live[i];
        const struct view_variant *variant = &view->variants[call->route->variant];
        double share = live_share(view, call, measure);
        chart_draw_circle(chart, page_phrase(view->page, "bubble s%u", variant->style),
                          chart_x(chart, size_place(call->values[0])),
                          chart_y(chart, size_place(call->values[1])),
                          fmax(pixels * sqrt(share), 2),
                          page_phrase(view->page, "%s: %.2f%% of %s, routed to %s",
                                      call_text(&view->dims, call->values).text, 100 * share,
                                      live_noun(measure), variant->name));
    }
}

void draw_live_map(const struct view *view, enum live_measure measure)
{
    struct map *map =
        map_create(view, view->live[0].values, live_axis(view, 0), live_axis(view, 1));
    if (!map)
        return;
    start_map(map, page_phrase(view->page, "%s, by %s and %s", live_caption(measure),
                               map->chart.x.title, map->chart.y.title));
    chart_draw_axes(&map->chart);
    label_regions(map);
    draw_bubbles(map, measure);
    end_map(map, NULL);
    map_destroy(map);
}
