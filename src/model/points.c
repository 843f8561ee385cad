/* Gathering points, and laying them out as a row for each call. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

struct hwpick__model *hwpick__model_create(const struct hwpick__model_params *params)
{
    struct hwpick__model *model = hwpick__alloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->params = *params;
    model->dim_count = params->dims->count;
    model->place_count = 2 * model->dim_count + 1;
    model->set_words = (params->variant_count + 63) / 64;
    model->overhead_ns = hwpick__arena_alloc(&model->arena, params->variant_count, sizeof(double));
    if (model->overhead_ns)
        return model;
    free(model);
    return NULL;
}

void hwpick__model_destroy(struct hwpick__model *model)
{
    if (!model)
        return;
    hwpick__forest_release(&model->forest);
    hwpick__arena_release(&model->arena);
    free(model->calls);
    free(model->slots);
    free(model->timings);
    free(model);
}

void hwpick__model_set_budget(struct hwpick__model *model, double ns, bool rough)
{
    model->is_rough = rough;
    model->budget_ns = ns;
}

void hwpick__model_set_overhead(struct hwpick__model *model, size_t variant, double ns)
{
    model->overhead_ns[variant] = ns;
}

const uint64_t *hwpick__model_call(const struct hwpick__model *model, size_t index)
{
    return index < model->call_count ? model->calls + index * model->dim_count : NULL;
}

static uint32_t *slot_of_call(const struct hwpick__model *model, const uint64_t *call)
{
    uint64_t hash = 0;
    for (size_t dim = 0; dim < model->dim_count; dim++)
        hash = (hash ^ hash >> 29 ^ call[dim]) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = (size_t)((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);; at++) {
        uint32_t *slot = &model->slots[at & (model->slot_count - 1)];
        if (!*slot || memcmp(hwpick__model_call(model, *slot - 1), call,
                             model->dim_count * sizeof *call) == 0)
            return slot;
    }
}

static bool make_room_for_call(struct hwpick__model *model)
{
    if (!hwpick__reserve(&model->calls, &model->call_capacity,
                         (model->call_count + 1) * model->dim_count + 1, sizeof *model->calls))
        return false;
    if (2 * model->call_count < model->slot_count)
        return true;
    size_t count = model->slot_count ? 4 * model->slot_count : 128;
    uint32_t *slots = hwpick__alloc(count, sizeof *slots);
    if (!slots)
        return false;
    free(model->slots);
    model->slots = slots;
    model->slot_count = count;
    for (uint32_t i = 0; i < model->call_count; i++)
        *slot_of_call(model, hwpick__model_call(model, i)) = i + 1;
    return true;
}

bool hwpick__model_add(struct hwpick__model *model, size_t variant,
                       const struct hwpick__point *point)
{
    if (!make_room_for_call(model) ||
        !hwpick__reserve(&model->timings, &model->timing_capacity, model->timing_count + 1,
                         sizeof *model->timings))
        return false;
    uint32_t *slot = slot_of_call(model, point->dims);
    if (!*slot) {
        memcpy(model->calls + model->call_count * model->dim_count, point->dims,
               model->dim_count * sizeof *model->calls);
        *slot = (uint32_t)++model->call_count;
    }
    uint32_t samples = point->samples ? point->samples : 1;
    model->timings[model->timing_count++] = (struct hwpick__timing){
        .call = *slot - 1,
        .log_ns = (float)log((double)(point->time_ps ? point->time_ps : 1) / 1000),
        .error = (float)point->spread_permille / 1000,
        .variant = (uint16_t)variant,
        .samples = (uint16_t)(samples < UINT16_MAX ? samples : UINT16_MAX)};
    return true;
}

struct sorted_call {
    const uint64_t *values;
    uint32_t dim_count;
    uint32_t index;
};

/* By the last dimension first, so that calls which differ only in the first are adjacent. */
static int compare_sorted_calls(const void *left, const void *right)
{
    const struct sorted_call *a = left, *b = right;
    for (size_t dim = a->dim_count; dim-- > 0;)
        if (a->values[dim] != b->values[dim])
            return a->values[dim] < b->values[dim] ? -1 : 1;
    return 0;
}

/* The fit must not depend on the order in which points came. */
static bool sort_model_calls(struct hwpick__model *model)
{
    size_t width = model->dim_count;
    struct sorted_call *order = hwpick__alloc(model->call_count, sizeof *order);
    uint64_t *calls = order ? hwpick__alloc(model->call_count * width, sizeof *calls) : NULL;
    if (!calls) {
        free(order);
        return false;
    }
    for (uint32_t i = 0; i < model->call_count; i++)
        order[i] = (struct sorted_call){hwpick__model_call(model, i), (uint32_t)width, i};
    qsort(order, model->call_count, sizeof *order, compare_sorted_calls);
    uint32_t *renumbered = model->slots;
    for (uint32_t i = 0; i < model->call_count; i++) {
        memcpy(calls + i * width, order[i].values, width * sizeof *calls);
        renumbered[order[i].index] = i;
    }
    for (size_t i = 0; i < model->timing_count; i++)
        model->timings[i].call = renumbered[model->timings[i].call];
    free(order);
    free(model->calls);
    model->calls = calls;
    return true;
}

static unsigned count_set_bits(uint64_t word)
{
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    word = (word + (word >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (unsigned)(word * UINT64_C(0x0101010101010101) >> 56);
}

size_t hwpick__place_in_row(const struct hwpick__model *model, size_t call, size_t variant)
{
    const uint64_t *present = model->present + call * model->set_words;
    size_t count = count_set_bits(present[variant / 64] & ((UINT64_C(1) << variant % 64) - 1));
    for (size_t word = 0; word < variant / 64; word++)
        count += count_set_bits(present[word]);
    return count;
}

static bool lay_out_rows(struct hwpick__model *model)
{
    struct hwpick__timing *sorted = hwpick__alloc(model->timing_count, sizeof *sorted);
    if (!sorted)
        return false;
    for (size_t i = 0; i < model->timing_count; i++) {
        const struct hwpick__timing *timing = &model->timings[i];
        uint64_t *present = model->present + timing->call * model->set_words;
        model->rows[timing->call + 1] += !hwpick__has_variant(present, timing->variant);
        hwpick__add_variant(present, timing->variant);
    }
    for (size_t call = 0; call < model->call_count; call++)
        model->rows[call + 1] += model->rows[call];
    for (size_t i = 0; i < model->timing_count; i++) {
        const struct hwpick__timing *timing = &model->timings[i];
        sorted[model->rows[timing->call] +
               hwpick__place_in_row(model, timing->call, timing->variant)] = *timing;
    }
    free(model->timings);
    model->timings = sorted;
    model->timing_count = model->rows[model->call_count];
    return true;
}

static void note_invalid(struct hwpick__model *model)
{
    const struct hwpick__model_params *params = &model->params;
    for (size_t call = 0; params->valid && call < model->call_count; call++)
        for (size_t variant = 0; variant < params->variant_count; variant++)
            if (!hwpick__has_variant(model->present + call * model->set_words, variant) &&
                !params->valid(params->user, variant, hwpick__model_call(model, call)))
                hwpick__add_variant(model->invalid + call * model->set_words, variant);
}

static void note_gaps(struct hwpick__model *model)
{
    double sums[HWPICK_MAX_VARIANTS] = {0}, counts[HWPICK_MAX_VARIANTS] = {0};
    for (size_t call = 0; call < model->call_count; call++)
        model->best[call] = INFINITY;
    for (size_t i = 0; i < model->timing_count; i++) {
        float *best = &model->best[model->timings[i].call];
        *best = model->timings[i].log_ns < *best ? model->timings[i].log_ns : *best;
    }
    for (size_t i = 0; i < model->timing_count; i++) {
        const struct hwpick__timing *timing = &model->timings[i];
        sums[timing->variant] += timing->log_ns - model->best[timing->call];
        counts[timing->variant]++;
    }
    for (size_t i = 0; i < model->params.variant_count; i++)
        model->usual_gap[i] = counts[i] > 0 ? (float)(sums[i] / counts[i]) : -1;
}

/* A few samples that happen to agree say little, and one says nothing, so each point's error leans
 * on the spread of all. */
static void pool_errors(struct hwpick__model *model)
{
    const double most_spread = 0.2; /* Stalls are no measure of the usual noise. */
    double sum = 0, count = 0, repeated = 0;
    for (size_t i = 0; i < model->timing_count; i++) {
        const struct hwpick__timing *timing = &model->timings[i];
        sum += fmin(timing->error, most_spread) * (timing->samples - 1);
        count += timing->samples - 1;
        repeated += timing->samples > 1;
    }
    /* A few repeats are rows that a file happens to have twice. And the spread of so few samples is
     * too low by about a quarter. */
    model->noise = 10 * repeated > (double)model->timing_count ? 1.3 * sum / count : 0;
    for (size_t i = 0; i < model->timing_count; i++) {
        struct hwpick__timing *timing = &model->timings[i];
        double squares = 2 * model->noise * model->noise +
                         (float)(timing->samples - 1) * timing->error * timing->error;
        timing->error = (float)sqrt(squares / (timing->samples + 1) / timing->samples);
    }
}

hwpick_status hwpick__points_index(struct hwpick__model *model)
{
    struct hwpick__arena *arena = &model->arena;
    size_t count = model->call_count;
    model->rows = hwpick__arena_alloc(arena, count + 1, sizeof *model->rows);
    model->best = hwpick__arena_alloc(arena, count, sizeof *model->best);
    model->places = hwpick__arena_alloc(arena, count, model->place_count * sizeof(float));
    model->present = hwpick__arena_alloc(arena, count, model->set_words * sizeof(uint64_t));
    model->invalid = hwpick__arena_alloc(arena, count, model->set_words * sizeof(uint64_t));
    model->usual_gap = hwpick__arena_alloc(arena, model->params.variant_count, sizeof(float));
    model->likeness = hwpick__arena_alloc(arena, count, sizeof *model->likeness);
    model->neighbours = hwpick__arena_alloc(arena, count + 1, sizeof *model->neighbours);
    if (arena->failed || !sort_model_calls(model) || !lay_out_rows(model))
        return HWPICK_ERR_NO_MEMORY;
    free(model->slots);
    model->slots = NULL;
    hwpick__places_init(model);
    if (!hwpick__stalls_mend(model))
        return HWPICK_ERR_NO_MEMORY;
    pool_errors(model);
    note_invalid(model);
    note_gaps(model);
    if (!hwpick__model_interpolates(model))
        hwpick__means_init(model);
    return arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}
