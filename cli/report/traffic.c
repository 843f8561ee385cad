/* The calls that the program has really made, from the newest live summary. */
#include "report/view.h"

#include <string.h>

struct live_sample {
    const struct hwpick_profile_point *point;
    unsigned variant;
};

static bool is_same_summary(const struct hwpick_profile_series *a,
                            const struct hwpick_profile_series *b)
{
    return a->summary == b->summary && a->updated_unix_us == b->updated_unix_us;
}

void view_find_live(struct view *view)
{
    const struct hwpick_op_params *params = view->entry->params;
    for (size_t i = 0; i < view->entry->live_count; i++) {
        const struct hwpick_profile_series *series = view->entry->live[i];
        size_t variant = 0;
        while (variant < view->variant_count &&
               strcmp(params->variants[variant].name, series->variant) != 0)
            variant++;
        if (variant == view->variant_count ||
            (view->core && series_core(series) && series_core(series) != view->core))
            continue;
        if (view->live_summary && !is_same_summary(view->live_summary, series)) {
            view->has_older_live = true;
            return;
        }
        view->live_summary = view->variants[variant].live = series;
    }
}

static int compare_live_samples(const void *a, const void *b)
{
    const struct live_sample *first = a, *second = b;
    int order = compare_from(first->point->sizes, second->point->sizes, 0);
    return order ? order : (first->variant > second->variant) - (first->variant < second->variant);
}

static int compare_heaviest_first(const void *a, const void *b)
{
    const struct live_call *first = a, *second = b;
    if (first->time_ns != second->time_ns)
        return first->time_ns > second->time_ns ? -1 : 1;
    return compare_from(first->values, second->values, 0);
}

static void add_live_sample(struct live_call *call, struct live_sample sample)
{
    call->calls += (double)sample.point->calls;
    call->time_ns += (double)sample.point->calls * sample.point->time_ns;
    if (sample.variant == call->route->variant) {
        call->routed_ns = sample.point->time_ns;
    } else if (call->rival_ns == 0 || sample.point->time_ns < call->rival_ns) {
        call->rival_ns = sample.point->time_ns;
        call->rival = sample.variant;
    }
}

static void add_live_calls(struct view *view, const struct live_sample *samples, size_t count)
{
    for (size_t at = 0; at < count;) {
        const uint64_t *values = samples[at].point->sizes;
        struct live_call call = {.values = values, .route = view_route_of(view, values)};
        for (; at < count && compare_from(values, samples[at].point->sizes, 0) == 0; at++)
            add_live_sample(&call, samples[at]);
        if (call.calls == 0)
            continue;
        view->live[view->live_count++] = call;
        view->live_calls += call.calls;
        view->live_time_ns += call.time_ns;
        view->variants[call.route->variant].routed_live_ns += call.time_ns;
    }
}

hwpick_status view_list_live(struct view *view)
{
    size_t count = 0;
    for (size_t i = 0; i < view->variant_count; i++)
        count += view->variants[i].live ? view->variants[i].live->point_count : 0;
    struct live_sample *samples = hwpick__arena_alloc(&view->arena, count, sizeof *samples);
    view->live = hwpick__arena_alloc(&view->arena, count, sizeof *view->live);
    if (!samples || !view->live)
        return HWPICK_ERR_NO_MEMORY;
    struct live_sample *next = samples;
    for (unsigned i = 0; i < view->variant_count; i++)
        for (size_t at = 0; view->variants[i].live && at < view->variants[i].live->point_count;
             at++)
            *next++ = (struct live_sample){view->variants[i].live->points[at], i};
    qsort(samples, count, sizeof *samples, compare_live_samples);
    add_live_calls(view, samples, count);
    qsort(view->live, view->live_count, sizeof *view->live, compare_heaviest_first);
    return HWPICK_OK;
}

double live_share(const struct view *view, const struct live_call *call, enum live_measure measure)
{
    return measure == LIVE_TIME ? call->time_ns / view->live_time_ns
                                : call->calls / view->live_calls;
}

struct axis live_axis(const struct view *view, size_t dim)
{
    struct extent sizes = EXTENT_EMPTY;
    for (size_t i = 0; i < view->live_count; i++)
        extent_add(&sizes, (double)view->live[i].values[dim]);
    return axis_of_sizes(view->routes->dims[dim], sizes);
}
