/* The calls that were timed: where each is routed, and which dimensions send it there. */
#include "report/view.h"

struct sample {
    const struct hwpick_profile_point *point;
    unsigned variant;
};

static int compare_samples(const void *a, const void *b)
{
    return compare_from(((const struct sample *)a)->point->sizes,
                        ((const struct sample *)b)->point->sizes, 0);
}

static bool counts(const struct view_variant *variant)
{
    return variant->series && !variant->flaw;
}

static void add_sample(struct view *view, struct timed_call *call, struct sample sample,
                       uint64_t expected_calls)
{
    double setup_ns = view->variants[sample.variant].series->setup_ns;
    double cost_ns =
        sample.point->time_ns + (expected_calls ? setup_ns / (double)expected_calls : 0);
    if (sample.variant == call->route->variant)
        call->chosen_ns = cost_ns;
    if (cost_ns < call->best_ns) {
        call->best_ns = cost_ns;
        call->best = sample.variant;
    }
}

static void add_calls(struct view *view, const struct sample *samples, size_t count,
                      uint64_t expected_calls)
{
    for (size_t at = 0; at < count;) {
        const struct sample *first = &samples[at];
        struct timed_call *call = &view->timed[view->timed_count++];
        *call = (struct timed_call){.values = first->point->sizes,
                                    .route = view_route_of(view, first->point->sizes),
                                    .best_ns = HUGE_VAL};
        for (; at < count && compare_samples(first, &samples[at]) == 0; at++)
            add_sample(view, call, samples[at], expected_calls);
        view->variants[call->route->variant].routed_count++;
        view->variants[call->best].fastest_count++;
    }
}

/* Gini's: how many of these calls a guess at their variant would get wrong. */
static double impurity(const struct timed_call *calls, size_t count)
{
    size_t counts_by_variant[HWPICK_MAX_VARIANTS] = {0};
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += 2 * (double)counts_by_variant[calls[i].route->variant]++ + 1;
    return count ? (double)count - squares / (double)count : 0;
}

static size_t put_holding_first(const struct step *step, struct timed_call *calls, size_t count)
{
    size_t holding = 0;
    for (size_t i = 0; i < count; i++) {
        struct timed_call call = calls[i];
        if (!hwpick__guard_holds(step->test, call.values))
            continue;
        calls[i] = calls[holding];
        calls[holding++] = call;
    }
    return holding;
}

/* A test's dimensions share what it does to sort the calls by variant. Reorders `calls`. */
static void weigh_dims(struct view *view, const struct step *step, struct timed_call *calls,
                       size_t count)
{
    for (; step->test && count; step = step->no) {
        size_t holding = put_holding_first(step, calls, count);
        double gain = impurity(calls, count) - impurity(calls, holding) -
                      impurity(calls + holding, count - holding);
        for (size_t dim = 0; dim < view->dims.count; dim++)
            if (step->dims >> dim & 1)
                view->weights[dim] += fmax(gain, 0) / __builtin_popcount(step->dims);
        weigh_dims(view, step->yes, calls, holding);
        calls += holding;
        count -= holding;
    }
}

hwpick_status view_list_timed(struct view *view, uint64_t expected_calls)
{
    size_t count = 0;
    for (size_t i = 0; i < view->variant_count; i++)
        count += counts(&view->variants[i]) ? view->variants[i].series->point_count : 0;
    struct sample *samples = hwpick__arena_alloc(&view->arena, count, sizeof *samples);
    view->timed = hwpick__arena_alloc(&view->arena, count, sizeof *view->timed);
    if (!samples || !view->timed)
        return HWPICK_ERR_NO_MEMORY;
    struct sample *next = samples;
    for (unsigned i = 0; i < view->variant_count; i++)
        for (size_t at = 0;
             counts(&view->variants[i]) && at < view->variants[i].series->point_count; at++)
            *next++ = (struct sample){view->variants[i].series->points[at], i};
    qsort(samples, count, sizeof *samples, compare_samples);
    add_calls(view, samples, count, expected_calls);
    weigh_dims(view, &view->first_step, view->timed, view->timed_count);
    return HWPICK_OK;
}
