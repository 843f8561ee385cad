/* The routes' tree, with tests that can be asked about a call. */
#include "expr/node.h"
#include "report/view.h"

/* The dimensions under a remainder, whose tests flip from one size to the next. */
static uint32_t flickering_dims(const struct hwpick__expr *expr)
{
    if (!expr)
        return 0;
    return expr->kind == HWPICK__NODE_REMAINDER
               ? expr->dims
               : flickering_dims(expr->left) | flickering_dims(expr->right);
}

static hwpick_status compile_steps(struct view *view, const struct hwpick_route_step *given,
                                   struct step *step)
{
    for (; given->test; given = given->no, step = step->no) {
        step->yes = hwpick__arena_alloc(&view->arena, 2, sizeof *step);
        if (!step->yes)
            return HWPICK_ERR_NO_MEMORY;
        step->no = step->yes + 1;
        hwpick_status status =
            hwpick__guard_create(&view->arena, given->test, &view->dims, NULL, &step->test);
        if (status != HWPICK_OK ||
            (status = compile_steps(view, given->yes, step->yes)) != HWPICK_OK)
            return status;
        step->dims = step->test->whole->dims;
        step->flickering_dims = flickering_dims(step->test->whole);
    }
    step->route = given->route;
    return HWPICK_OK;
}

hwpick_status view_compile_steps(struct view *view)
{
    /* They are all for one kind of core. */
    const struct hwpick_routes *routes = view->routes;
    return compile_steps(view, routes->first_step[routes->routes[0]->core], &view->first_step);
}

const struct hwpick_route *view_route_of(const struct view *view, const uint64_t *call)
{
    const struct step *step = &view->first_step;
    while (step->test)
        step = hwpick__guard_holds(step->test, call) ? step->yes : step->no;
    return step->route;
}
