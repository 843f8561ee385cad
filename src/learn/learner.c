/* The learner's life, and the order of its work. */
#include "learn/parts.h"

/* A step ends once it has taken this, by nominal costs. */
#define STEP_NS 50e3
/* What learning may take before the calls have paid for any. */
#define FIRST_WORK_NS 200e3

static size_t round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

static void lay_out_cells(struct hwpick__learner *learner)
{
    size_t count = learner->variant_count;
    learner->words = round_up(count, 64) / 64;
    learner->place_count = round_up(learner->dim_count, 4);
    learner->most_rivals = count < HWPICK__MOST_RIVALS ? count : HWPICK__MOST_RIVALS;
    learner->place_offset = 2 * learner->words * sizeof(uint64_t);
    learner->call_offset = learner->place_offset + learner->place_count * sizeof(float);
    learner->rival_offset = learner->call_offset + learner->dim_count * sizeof(uint64_t);
    learner->cell_bytes = sizeof(struct hwpick__cell) + learner->rival_offset +
                          learner->most_rivals * sizeof(struct hwpick__rival);
}

struct hwpick__learner *hwpick__learner_create(const struct hwpick__dims *dims,
                                               size_t variant_count)
{
    struct hwpick__learner *learner = hwpick__alloc(1, sizeof *learner);
    if (!learner)
        return NULL;
    learner->dims = dims;
    learner->dim_count = dims->count;
    learner->variant_count = variant_count;
    lay_out_cells(learner);
    learner->players =
        hwpick__alloc(variant_count, sizeof *learner->players + dims->count * sizeof(float));
    learner->pans = hwpick__alloc(variant_count, sizeof *learner->pans);
    if (!learner->players || !learner->pans || !hwpick__plane_init(learner)) {
        hwpick__learner_destroy(learner);
        return NULL;
    }
    float *extents = (float *)(learner->players + variant_count);
    for (size_t i = 0; i < variant_count; i++) {
        learner->players[i].cheap = HWPICK__VAST;
        learner->players[i].record.extent = extents + i * dims->count;
    }
    hwpick__patches_init(learner);
    hwpick__metric_init(learner);
    learner->terms = (struct hwpick__learner_terms){.nesting = 1, .most_bytes = SIZE_MAX / 2};
    learner->accounts = (struct hwpick__accounts){
        .work_ns = FIRST_WORK_NS / 2, .growth_ns = FIRST_WORK_NS / 2, .dearest_ns = 1e5};
    learner->noise[false] = 0.1f * 0.1f;
    learner->noise[true] = 0.2f * 0.2f;
    learner->usual_gap = 0.5f;
    learner->anomaly_variance = 0.25f;
    return learner;
}

void hwpick__learner_destroy(struct hwpick__learner *learner)
{
    if (!learner)
        return;
    hwpick__grower_destroy(learner->grower);
    hwpick__tree_release(&learner->grown);
    hwpick__cells_release(learner);
    free(learner->players);
    free(learner->pans);
    free(learner->plane);
    free(learner->scratch);
    free(learner);
}

struct hwpick__learner *hwpick__learner_renew(struct hwpick__learner *learner)
{
    struct hwpick__learner *fresh = hwpick__learner_create(learner->dims, learner->variant_count);
    for (size_t i = 0; fresh && i < learner->variant_count; i++) {
        const struct hwpick__player *old = &learner->players[i];
        struct hwpick__player *player = &fresh->players[i];
        player->calls = old->calls;
        player->time_ns = old->time_ns;
        player->rules_time_ns = old->rules_time_ns;
        player->lost_ns = old->lost_ns;
        player->timed_calls = old->timed_calls;
        player->trials = old->trials;
        player->earlier = old->earlier;
        fresh->terms = learner->terms;
    }
    hwpick__learner_destroy(learner);
    return fresh;
}

void hwpick__learner_set_terms(struct hwpick__learner *learner,
                               const struct hwpick__learner_terms *terms)
{
    learner->terms = *terms;
}

bool hwpick__learner_has_time(const struct hwpick__learner *learner)
{
    return learner->accounts.work_ns > 0;
}

double hwpick__learner_time_ns(const struct hwpick__learner *learner)
{
    return learner->accounts.time_ns;
}

static bool is_in_use(const struct hwpick__cell *cell)
{
    return cell->sighting_count && cell->calls > 0 && cell->holder != HWPICK__NOBODY;
}

/* Tells the cells what the others have shown since they were weighed. */
static bool sweep_on(struct hwpick__learner *learner)
{
    /* Ever less often, as one more comparison changes less. */
    if (!learner->sweep_left && learner->news - learner->swept_news > learner->news / 4)
        learner->sweep_left = learner->cell_count;
    if (learner->sweep_left >= learner->cell_count)
        learner->swept_news = learner->news;
    if (!learner->sweep_left || !learner->cell_count)
        return false;
    learner->sweep_left--;
    learner->sweep_at = (learner->sweep_at + 1) % learner->cell_count;
    struct hwpick__cell *cell = learner->cells[learner->sweep_at];
    learner->accounts.work_ns -= 10;
    bool asks =
        cell->asked_at != learner->news &&
        (!cell->has_asked || learner->accounts.work_ns > 200 * learner->accounts.asking_ns ||
         hwpick__has_paid(learner, cell));
    if (is_in_use(cell) && (asks || cell->is_stale))
        hwpick__cell_weigh(learner, cell, asks);
    return true;
}

static bool wants_tree(const struct hwpick__learner *learner)
{
    return learner->accounts.growth_ns > learner->accounts.tree_ns * 0.7 &&
           (learner->lag_ns > learner->accounts.tree_ns + 1e-4 * learner->accounts.time_ns ||
            (learner->routes_lag && learner->accounts.time_ns > learner->grown_at_ns * 1.02));
}

static bool grow_on(struct hwpick__learner *learner)
{
    if (learner->grower) {
        hwpick__grower_step(learner);
        return true;
    }
    return !learner->has_grown && wants_tree(learner) && hwpick__grower_begin(learner);
}

bool hwpick__learner_step(struct hwpick__learner *learner, bool is_free)
{
    /* Some is kept back for the cells that calls are waiting on. */
    double kept_ns = 16 * learner->accounts.asking_ns;
    if (is_free) {
        learner->accounts.work_ns = fmax(learner->accounts.work_ns, kept_ns + STEP_NS);
        learner->accounts.growth_ns =
            fmax(learner->accounts.growth_ns, learner->accounts.tree_ns + STEP_NS);
    }
    double floor_ns = learner->accounts.work_ns + learner->accounts.growth_ns - STEP_NS;
    bool any = false;
    while (learner->accounts.work_ns + learner->accounts.growth_ns > floor_ns &&
           ((learner->accounts.growth_ns > 0 && grow_on(learner)) ||
            (learner->accounts.work_ns > kept_ns && sweep_on(learner))))
        any = true;
    return any;
}

bool hwpick__learner_take_tree(struct hwpick__learner *learner, struct hwpick__tree *out)
{
    if (!learner->has_grown)
        return false;
    *out = learner->grown;
    learner->grown = (struct hwpick__tree){0};
    learner->has_grown = false;
    return true;
}

hwpick_status hwpick__learner_settle(struct hwpick__learner *learner, struct hwpick__tree *out)
{
    *out = (struct hwpick__tree){0};
    double work_ns = learner->accounts.work_ns, growth_ns = learner->accounts.growth_ns;
    hwpick__grower_destroy(learner->grower);
    learner->grower = NULL;
    hwpick__tree_release(&learner->grown);
    learner->grown = (struct hwpick__tree){0};
    learner->has_grown = learner->has_lacked_memory = false;
    for (size_t i = 0; i < learner->cell_count; i++) {
        struct hwpick__cell *cell = learner->cells[i];
        if (is_in_use(cell) && (cell->is_stale || cell->asked_at != learner->news))
            hwpick__cell_weigh(learner, cell, true);
    }
    if (!learner->has_lacked_memory && hwpick__grower_begin(learner))
        while (hwpick__grower_step(learner))
            continue;
    learner->accounts.work_ns = work_ns;
    learner->accounts.growth_ns = growth_ns;
    return hwpick__learner_take_tree(learner, out) ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}
