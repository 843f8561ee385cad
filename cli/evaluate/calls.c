/* From rows in any order, with repeats, to one cost for each call and variant. */
#include "evaluate.h"
#include "stats/robust.h"

struct gatherer {
    const struct hwpick_timing **rows;
    size_t row_count;
    double *scratch; /* Room for a number from each row. */
    double setup_share_ns[HWPICK_MAX_VARIANTS];
    struct cost *next_cost;
};

static int compare_calls(const struct hwpick_timing *a, const struct hwpick_timing *b)
{
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++)
        if (a->sizes[dim] != b->sizes[dim])
            return a->sizes[dim] < b->sizes[dim] ? -1 : 1;
    return 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct hwpick_timing *a = *(const struct hwpick_timing *const *)left;
    const struct hwpick_timing *b = *(const struct hwpick_timing *const *)right;
    int order = compare_calls(a, b);
    return order ? order : (a->variant > b->variant) - (a->variant < b->variant);
}

static void keep_usable_rows(struct gatherer *gatherer, const struct stored *stored,
                             const struct timing_list *list)
{
    bool is_eligible[HWPICK_MAX_VARIANTS] = {0};
    for (unsigned i = 0; i < stored->entry->params->variant_count; i++)
        is_eligible[i] = hwpick_op_eligible(stored->op, i);
    for (const struct hwpick_timing *row = list->timings; row < list->timings + list->count; row++)
        if (is_eligible[row->variant] &&
            hwpick_op_valid(stored->op, (unsigned)row->variant, row->sizes, stored->dims.count))
            gatherer->rows[gatherer->row_count++] = row;
}

/* As an import has it: the median of those given. */
static double setup_ns_of(const struct gatherer *gatherer, unsigned variant)
{
    size_t count = 0;
    for (size_t i = 0; i < gatherer->row_count; i++)
        if (gatherer->rows[i]->variant == variant && gatherer->rows[i]->setup_ns > 0)
            gatherer->scratch[count++] = gatherer->rows[i]->setup_ns;
    return count ? hwpick__median(gatherer->scratch, count) : 0;
}

/* These take the rows from *at that belong together. */
static struct cost take_cost(const struct gatherer *gatherer, size_t *at)
{
    const struct hwpick_timing *first = gatherer->rows[*at];
    size_t count = 0;
    while (*at < gatherer->row_count && compare_rows(&first, &gatherer->rows[*at]) == 0)
        gatherer->scratch[count++] = gatherer->rows[(*at)++]->time_ns;
    return (struct cost){(unsigned)first->variant, hwpick__median(gatherer->scratch, count) +
                                                       gatherer->setup_share_ns[first->variant]};
}

static struct timed_call take_call(struct gatherer *gatherer, size_t *at)
{
    const struct hwpick_timing *first = gatherer->rows[*at];
    struct timed_call call = {.values = first->sizes, .costs = gatherer->next_cost};
    while (*at < gatherer->row_count && compare_calls(first, gatherer->rows[*at]) == 0) {
        struct cost cost = *gatherer->next_cost++ = take_cost(gatherer, at);
        if (!call.cost_count++ || cost.ns < call.best.ns)
            call.best = cost;
    }
    return call;
}

hwpick_status timed_calls_gather(struct stored *stored, const struct timing_list *list,
                                 uint64_t expected_calls, struct timed_calls *out)
{
    struct hwpick__arena *arena = &stored->arena;
    struct gatherer gatherer = {
        .rows = hwpick__arena_alloc(arena, list->count, sizeof(void *)),
        .scratch = hwpick__arena_alloc(arena, list->count, sizeof(double)),
        .next_cost = hwpick__arena_alloc(arena, list->count, sizeof(struct cost)),
    };
    *out = (struct timed_calls){hwpick__arena_alloc(arena, list->count, sizeof *out->calls), 0, 0};
    if (arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    keep_usable_rows(&gatherer, stored, list);
    for (unsigned i = 0; expected_calls && i < stored->entry->params->variant_count; i++)
        gatherer.setup_share_ns[i] = setup_ns_of(&gatherer, i) / (double)expected_calls;
    qsort(gatherer.rows, gatherer.row_count, sizeof(void *), compare_rows);
    for (size_t at = 0; at < gatherer.row_count;)
        out->calls[out->count++] = take_call(&gatherer, &at);
    out->left_out = list->count - gatherer.row_count;
    return HWPICK_OK;
}
