/* Another machine's routes. The library uses only this machine's timings, and only of variants that
 * can run here. So the timings are handed to it as a profile of this machine, for an operation
 * whose variants need nothing. The fit is then the one that their own machine makes. */
#include "report/view.h"

#include <inttypes.h>
#include <math.h>

static uint64_t picoseconds(double ns)
{
    return ns * 1000 < 0x1p64 ? (uint64_t)round(ns * 1000) : UINT64_MAX;
}

static void write_series(struct hwpick__buffer *text, const char *name,
                         const struct hwpick_profile_series *series, size_t dim_count)
{
    hwpick__buffer_printf(text, "series %s setup_ps=%" PRIu64 " budget_ns=%" PRIu64 "\n", name,
                          picoseconds(series->setup_ns), series->budget_ns);
    for (size_t i = 0; i < series->point_count; i++) {
        const struct hwpick_profile_point *point = series->points[i];
        hwpick__buffer_puts(text, "at");
        for (size_t dim = 0; dim < dim_count; dim++)
            hwpick__buffer_printf(text, " %" PRIu64, point->sizes[dim]);
        hwpick__buffer_printf(text, " %" PRIu64 " %.0f %" PRIu64 "\n", picoseconds(point->time_ns),
                              point->spread * 1000, point->samples);
    }
}

static bool counts(const struct view_variant *variant)
{
    return variant->series && !variant->flaw;
}

static hwpick_status load_timings(const struct view *view, hwpick_context *context,
                                  const struct hwpick_op_params *params)
{
    struct hwpick__buffer text = {0};
    hwpick__buffer_printf(&text, "hwpick-profile 1\nmachine %s\nop %s%s%s\n",
                          hwpick_profile_machine(context), params->name,
                          params->dims ? " dims=" : "", params->dims ? params->dims : "");
    size_t dim_count = params->dims != NULL;
    for (const char *at = params->dims; at && *at; at++)
        dim_count += *at == ',';
    for (size_t i = 0; i < params->variant_count; i++)
        hwpick__buffer_printf(&text, "variant %s\n", params->variants[i].name);
    for (size_t i = 0; i < params->variant_count; i++)
        if (counts(&view->variants[i]))
            write_series(&text, params->variants[i].name, view->variants[i].series, dim_count);
    hwpick__buffer_puts(&text, "end\n");
    hwpick_status status =
        text.failed ? HWPICK_ERR_NO_MEMORY : hwpick_profile_load_text(context, text.text, text.len);
    hwpick__buffer_release(&text);
    return status;
}

hwpick_status view_refit(struct view *view, uint64_t expected_calls)
{
    /* Numbers for names need no quoting. A rule that never holds keeps out a variant with no
     * timings. */
    struct hwpick_variant variants[HWPICK_MAX_VARIANTS];
    for (size_t i = 0; i < view->variant_count; i++)
        variants[i] =
            (struct hwpick_variant){.name = page_phrase(view->page, "v%zu", i), .when = "0 > 1"};
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "refit", .dims = view->entry->params->dims, .variants = variants,
                  .variant_count = view->variant_count, .variant_size = sizeof *variants,
                  .expected_calls = expected_calls);
    hwpick_context *context;
    hwpick_op *op = NULL;
    hwpick_status status =
        hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT));
    if (status == HWPICK_OK)
        status = load_timings(view, context, params);
    if (status == HWPICK_OK)
        status = hwpick_op_create(context, &op, params);
    if (status == HWPICK_OK)
        status = hwpick_routes_create(op, &view->routes);
    hwpick_close(context);
    return status;
}
