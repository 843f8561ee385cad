/* Keeping the model and the pool in step with the history. choose.c makes the decisions. */
#include "tune/search.h"

#include "stats/random.h"

#include <string.h>

/* Learning redoes every cached solve, so it waits until the history has grown by this much. */
#define FIT_GROWTH 1.25

enum {
    /* A space that is listed and no larger than this is the pool. Of others it holds a sample. */
    WHOLE_POOL = 24576,
    SAMPLED_POOL = 12288,
    POOL_RANDOM_DRAWS = 3072,
    POOL_LEADERS = 8,
    POOL_DRAWS_PER_LEADER = 384,
    /* A full model keeps this many rows, and fills up again before it next learns. */
    DIGEST_ROWS = HWPICK__MODEL_ROWS - 64
};

uint64_t hwpick__search_random(const struct hwpick__search *search, enum hwpick__draw purpose)
{
    uint64_t state = search->seed;
    state = hwpick__random(&state) + HWPICK__DRAWS * search->history.points.count + purpose;
    return hwpick__random(&state);
}

static bool pool_is_whole(const struct hwpick__search *search)
{
    return search->space->listed && search->space->known.count <= WHOLE_POOL;
}

static void describe_point(const struct hwpick__search *search, const uint32_t *point,
                           float *features)
{
    float merits[HWPICK__MAX_SOURCES];
    hwpick__warm_merits(&search->warm, search->space, point, merits);
    hwpick__surrogate_describe(&search->model, search->space, point, merits, features);
}

static hwpick_status offer_to_pool(struct hwpick__search *search, const uint32_t *point)
{
    struct hwpick__pool *pool = &search->pool;
    if (pool->points.count == pool->capacity ||
        hwpick__points_find(&pool->points, point) != HWPICK__NO_POINT ||
        hwpick__points_find(&search->history.points, point) != HWPICK__NO_POINT ||
        !hwpick__space_has(search->space, point))
        return HWPICK_OK;
    float features[HWPICK__MAX_TRAITS];
    describe_point(search, point, features);
    return hwpick__pool_add(pool, &search->model, point, features);
}

/* Offers each leader of a history, and points that differ from it in up to three tunables. */
static hwpick_status offer_neighbours(struct hwpick__search *search,
                                      const struct hwpick__history *history, size_t leaders,
                                      unsigned draws)
{
    uint64_t random = hwpick__search_random(search, HWPICK__DRAW_NEIGHBOURS);
    hwpick_status status = HWPICK_OK;
    for (size_t rank = 0; rank < leaders && rank < history->ranked_count; rank++) {
        const uint32_t *leader = hwpick__point(&history->points, history->ranking[rank].position);
        for (unsigned i = 0; status == HWPICK_OK && i < draws; i++) {
            uint32_t point[HWPICK_MAX_TUNABLES];
            memcpy(point, leader, history->points.width * sizeof *point);
            hwpick__space_mutate(search->space, &random, point, i ? 1 + i % 3 : 0);
            status = offer_to_pool(search, point);
        }
    }
    return status;
}

static hwpick_status draw_pool(struct hwpick__search *search)
{
    hwpick__points_clear(&search->pool.points);
    hwpick_status status =
        offer_neighbours(search, &search->history, POOL_LEADERS, POOL_DRAWS_PER_LEADER);
    for (size_t i = 0; status == HWPICK_OK && i < search->warm.count; i++)
        status = offer_neighbours(search, search->warm.sources[i].history,
                                  POOL_RANDOM_DRAWS / 2 / search->warm.count, 1);
    uint64_t random = hwpick__search_random(search, HWPICK__DRAW_POOL);
    for (size_t i = 0; status == HWPICK_OK && i < POOL_RANDOM_DRAWS; i++) {
        uint32_t point[HWPICK_MAX_TUNABLES];
        hwpick__space_sample(search->space, &random, point);
        status = offer_to_pool(search, point);
    }
    return status;
}

static hwpick_status start_search(struct hwpick__search *search)
{
    const struct hwpick__points *known = &search->space->known;
    hwpick__tune_model_release(&search->model);
    hwpick__pool_release(&search->pool);
    hwpick_status status = hwpick__warm_prepare(&search->warm, search->space);
    if (status == HWPICK_OK)
        status = hwpick__tune_model_init(&search->model, search->space, search->warm.count);
    if (status == HWPICK_OK)
        status = hwpick__pool_init(&search->pool, &search->model, known->width,
                                   pool_is_whole(search) ? known->count : SAMPLED_POOL);
    if (status == HWPICK_OK && !pool_is_whole(search))
        status = draw_pool(search);
    for (size_t i = 0; status == HWPICK_OK && pool_is_whole(search) && i < known->count; i++)
        status = offer_to_pool(search, hwpick__point(known, i));
    search->next_fit = HWPICK__OPENING;
    search->centre = HWPICK__NO_POINT;
    search->started = status == HWPICK_OK;
    return status;
}

static void model_position(struct hwpick__search *search, size_t position)
{
    float features[HWPICK__MAX_TRAITS];
    describe_point(search, hwpick__point(&search->history.points, position), features);
    search->modelled[search->model.count] = position;
    hwpick__surrogate_append(&search->model, features);
}

static void digest_history(struct hwpick__search *search)
{
    size_t positions[DIGEST_ROWS];
    size_t count = hwpick__history_digest(&search->history, positions, DIGEST_ROWS);
    search->model.count = 0;
    for (size_t i = 0; i < count; i++)
        model_position(search, positions[i]);
    search->next_fit = 0;
}

static void absorb_history(struct hwpick__search *search)
{
    const struct hwpick__history *history = &search->history;
    /* There is at most one new point, since an update comes before each. */
    if (search->seen_count < history->points.count) {
        size_t position = search->seen_count++;
        size_t member =
            hwpick__points_find(&search->pool.points, hwpick__point(&history->points, position));
        if (member != HWPICK__NO_POINT)
            search->pool.blocks[member / HWPICK__LANES].taken[member % HWPICK__LANES] = true;
        if (search->model.count < HWPICK__MODEL_ROWS)
            model_position(search, position);
        else
            digest_history(search);
    }
    for (size_t i = 0; i < search->model.count; i++)
        search->model.merits[i] = history->outcomes[search->modelled[i]].merit;
}

static hwpick_status learn_again(struct hwpick__search *search)
{
    hwpick__pool_forget(&search->pool);
    hwpick_status status =
        search->history.ranked_count > 1 ? hwpick__surrogate_fit(&search->model) : HWPICK_OK;
    if (status == HWPICK_OK && !pool_is_whole(search))
        status = draw_pool(search);
    if (status == HWPICK_OK)
        search->next_fit = (size_t)ceil((double)search->history.points.count * FIT_GROWTH);
    return status;
}

hwpick_status hwpick__search_update(struct hwpick__search *search)
{
    struct hwpick__history *history = &search->history;
    hwpick__history_rank(history);
    hwpick_status status = search->started ? HWPICK_OK : start_search(search);
    if (status != HWPICK_OK)
        return status;
    absorb_history(search);
    if (history->points.count >= search->next_fit)
        status = learn_again(search);
    size_t leader = history->ranked_count ? history->ranking[0].position : HWPICK__NO_POINT;
    if (status == HWPICK_OK && leader != search->centre && !pool_is_whole(search)) {
        search->centre = leader;
        status = offer_neighbours(search, history, 1, POOL_DRAWS_PER_LEADER);
    }
    return status;
}

void hwpick__search_release(struct hwpick__search *search)
{
    hwpick__history_release(&search->history);
    hwpick__warm_release(&search->warm);
    hwpick__tune_model_release(&search->model);
    hwpick__pool_release(&search->pool);
}
