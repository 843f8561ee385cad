#include "route/routes.h"

#include "route/control.h"
#include "route/kind.h"
#include "route/table.h"

struct routes_result {
    struct hwpick_routes routes; /* First, so that the two share an address. */
    struct hwpick__arena arena;
};

struct routes_copier {
    struct hwpick__roster *roster;
    struct hwpick__arena *arena;
    struct hwpick__dims dims;     /* The result's own. */
    struct hwpick_route **copies; /* By the roster's index. */
    struct hwpick__buffer text;
};

static int compare_listed(const void *left, const void *right)
{
    const struct hwpick__listed *a = *(struct hwpick__listed *const *)left;
    const struct hwpick__listed *b = *(struct hwpick__listed *const *)right;
    if (a->route.core != b->route.core)
        return a->route.core == HWPICK_CORE_IN_ORDER ? 1 : -1;
    int order = hwpick__compare_dims(a->route.min, b->route.min);
    return order ? order : (a > b) - (a < b);
}

static const char *take_copier_text(struct routes_copier *copier)
{
    const char *copy = hwpick__arena_strndup(copier->arena, copier->text.text, copier->text.len);
    copier->text.len = 0;
    return copy;
}

static const struct hwpick_route_step *copy_steps(struct routes_copier *copier,
                                                  const struct hwpick__turn *turn)
{
    struct hwpick_route_step *step =
        turn ? hwpick__arena_alloc(copier->arena, 1, sizeof *step) : NULL;
    if (!step)
        return NULL;
    if (!turn->yes) {
        step->route = copier->copies[turn->route];
        return step;
    }
    hwpick__test_write(&turn->test, &copier->dims, 0, &copier->text);
    step->test = take_copier_text(copier);
    step->yes = copy_steps(copier, turn->yes);
    step->no = copy_steps(copier, turn->no);
    return step;
}

/* Puts those that are to be listed in `order`, and returns how many. */
static size_t copy_routes(struct routes_copier *copier, struct hwpick__listed **order)
{
    size_t count = 0;
    for (size_t i = 0; i < copier->roster->count; i++) {
        struct hwpick__listed *item = &copier->roster->items[i];
        struct hwpick_route *copy =
            item->joined == i ? hwpick__arena_alloc(copier->arena, 1, sizeof *copy) : NULL;
        if (!copy)
            continue;
        item->route.calls_text = hwpick__calls_text(copier->arena, &copier->dims, item);
        *copy = item->route;
        copy->condition = hwpick__arena_strdup(copier->arena, copy->condition);
        copier->copies[i] = copy;
        if (!item->stray)
            order[count++] = item;
    }
    qsort(order, count, sizeof(void *), compare_listed);
    return count;
}

static bool fill_routes(struct routes_copier *copier, const struct hwpick_op_params *op,
                        struct hwpick_routes *out)
{
    struct hwpick__roster *roster = copier->roster;
    struct hwpick__listed **order =
        hwpick__arena_alloc(&roster->arena, roster->count, sizeof(void *));
    copier->copies = hwpick__arena_alloc(&roster->arena, roster->count, sizeof(void *));
    if (!order || !copier->copies ||
        hwpick__dims_parse(copier->arena, op->dims, &copier->dims) != HWPICK_OK)
        return false;
    size_t count = copy_routes(copier, order), rank = copier->dims.count;
    const struct hwpick_route **routes = hwpick__arena_alloc(copier->arena, count, sizeof(void *));
    const struct hwpick_dim **details = hwpick__arena_alloc(copier->arena, rank, sizeof(void *));
    const char **names = hwpick__arena_alloc(copier->arena, rank, sizeof(void *));
    if (!routes || !details || !names || copier->arena->failed)
        return false;
    for (size_t i = 0; i < count; i++)
        routes[i] = copier->copies[order[i] - roster->items];
    for (size_t i = 0; i < rank; i++) {
        details[i] = &copier->dims.dims[i];
        names[i] = details[i]->name;
    }
    *out = (struct hwpick_routes){.routes = routes,
                                  .route_count = count,
                                  .dims = names,
                                  .dim_count = rank,
                                  .dim_details = details,
                                  .deciding_dims = roster->deciding_dims};
    for (size_t core = 0; core <= HWPICK_CORE_IN_ORDER; core++)
        out->first_step[core] = copy_steps(copier, roster->roots[core]);
    hwpick__table_write(op, &copier->dims, roster->deciding_dims, order, count, &copier->text);
    out->text = take_copier_text(copier);
    return !copier->text.failed && !copier->arena->failed;
}

hwpick_status hwpick__routes_show(struct hwpick__roster *roster, const struct hwpick__lane *lane,
                                  const struct hwpick_routes **out)
{
    struct routes_result *result = hwpick__alloc(1, sizeof *result);
    if (!result)
        return HWPICK_ERR_NO_MEMORY;
    struct routes_copier copier = {.roster = roster, .arena = &result->arena};
    bool ok = fill_routes(&copier, lane->basis.op, &result->routes);
    hwpick__buffer_release(&copier.text);
    if (!ok) {
        hwpick_routes_destroy(&result->routes);
        return HWPICK_ERR_NO_MEMORY;
    }
    *out = &result->routes;
    return HWPICK_OK;
}

/* Margins need the model, which is fitted only to `most_points`. */
static hwpick_status list_kind(hwpick_op *op, hwpick_core_order kind, size_t most_points,
                               struct hwpick__roster *roster)
{
    size_t index, points = 0;
    hwpick_status status = hwpick__op_open_lane(op, kind, &index);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__lane *lane = &op->lanes[index];
    for (size_t i = 0; i < op->declaration.variant_count; i++)
        points += lane->timings[i] ? lane->timings[i]->points.count : 0;
    status = points <= most_points ? hwpick__lane_fit(lane) : HWPICK_OK;
    if (status != HWPICK_OK && status != HWPICK_ERR_NOT_FOUND)
        return status;
    return hwpick__roster_add(roster, lane, &op->shelves[index], kind);
}

static hwpick_status routes_create(hwpick_op *op, size_t most_points,
                                   const struct hwpick_routes **out)
{
    struct hwpick__roster roster = {0};
    hwpick_core_order kinds[2];
    size_t kind_count = hwpick__op_kinds(op, kinds);
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < kind_count; i++)
        status = list_kind(op, kinds[i], most_points, &roster);
    if (status == HWPICK_OK)
        status = hwpick__routes_show(&roster, op->lanes, out);
    hwpick__roster_release(&roster);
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
    status = routes_create(op, SIZE_MAX, out);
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
    /* So that turning the log on does not add a long fit to every start. */
    enum { MOST_LOGGED_POINTS = 2000 };
    const struct hwpick_routes *routes;
    if (!hwpick__log_wants(op->router->log, HWPICK_LOG_INFO) ||
        routes_create(op, MOST_LOGGED_POINTS, &routes) != HWPICK_OK)
        return;
    struct hwpick__span rest = hwpick__span_of(routes->text);
    for (struct hwpick__span line; hwpick__span_next(&rest, '\n', &line);)
        hwpick__log(op->router->log, HWPICK_LOG_INFO, "%s: %.*s", op->declaration.name,
                    (int)line.len, line.at);
    hwpick_routes_destroy(routes);
}
