/* Ask and tell: the default first, then the search, then the finals. */
#include "tune/tuner.h"

#include "base/mutex.h"
#include "tune/effect.h"
#include "tune/finals.h"
#include "tune/search.h"

#include <string.h>

enum { DEFAULT_TUNING_BUDGET = 100, DEFAULT_FINALISTS = 3, DEFAULT_FINAL_ROUNDS = 5 };

struct hwpick_tuner {
    struct hwpick__mutex mutex;
    struct hwpick__tuning_space space;
    struct hwpick__search search;
    struct hwpick__finals finals;
    uint64_t budget;
    bool search_ended;
    bool has_default;
    uint32_t default_point[HWPICK_MAX_TUNABLES];

    const char *names[HWPICK_MAX_TUNABLES];
    const struct hwpick_config **configs; /* In step with the search's history. */
    size_t config_capacity;
    size_t outstanding;
    size_t asked_finalist; /* Its position, or HWPICK__NO_POINT. */
    struct hwpick_tuning result;
};

static hwpick_status refuse_null_tuning_argument(void)
{
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "a required argument of the tuner is NULL");
}

static hwpick_status locate_member(const hwpick_tuner *tuner, const char *const *values,
                                   uint32_t *point)
{
    hwpick_status status = hwpick__space_locate(&tuner->space, values, point);
    if (status == HWPICK_OK && !hwpick__space_has(&tuner->space, point))
        return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "%s",
                            hwpick__space_judge(&tuner->space, point).number
                                ? "it is not among the candidates"
                                : "it breaks the constraint");
    return status;
}

static hwpick_status set_up_tuner(hwpick_tuner *tuner, const struct hwpick_tuner_params *params,
                                  const struct hwpick__scope *facts)
{
    if (params->finalists > HWPICK__MAX_FINALISTS || params->rounds > HWPICK__MAX_FINAL_ROUNDS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the finals take up to %d finalists and %d rounds",
                            HWPICK__MAX_FINALISTS, HWPICK__MAX_FINAL_ROUNDS);
    hwpick_status status =
        hwpick__check_flags(params->flags, HWPICK_TUNER_NO_FINALS, "hwpick_tuner_params");
    if (status == HWPICK_OK)
        status = hwpick__tuning_space_init(&tuner->space, params, facts);
    if (status != HWPICK_OK)
        return status;
    if (params->defaults && locate_member(tuner, params->defaults, tuner->default_point))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the default is outside the space: %s",
                            hwpick_last_error());
    for (size_t i = 0; i < tuner->space.width; i++)
        tuner->names[i] = tuner->space.axes[i].name;
    tuner->search.space = &tuner->space;
    tuner->search.seed = params->seed;
    tuner->search.history.points.width = tuner->space.width;
    tuner->finals.places = params->finalists ? (size_t)params->finalists : DEFAULT_FINALISTS;
    if (!(params->flags & HWPICK_TUNER_NO_FINALS))
        tuner->finals.rounds = params->rounds ? (size_t)params->rounds : DEFAULT_FINAL_ROUNDS;
    tuner->finals.default_position = HWPICK__NO_POINT;
    tuner->has_default = params->defaults != NULL;
    tuner->budget = params->budget ? params->budget : DEFAULT_TUNING_BUDGET;
    tuner->asked_finalist = HWPICK__NO_POINT;
    return HWPICK_OK;
}

hwpick_status hwpick__tuner_create(const struct hwpick__scope *facts, hwpick_tuner **out,
                                   const struct hwpick_tuner_params *params)
{
    if (!out)
        return refuse_null_tuning_argument();
    *out = NULL;
    struct hwpick_tuner_params copy;
    hwpick_status status = hwpick__params_copy(&copy, sizeof copy, params, "hwpick_tuner_params");
    if (status != HWPICK_OK)
        return status;
    hwpick_tuner *tuner = hwpick__alloc(1, sizeof *tuner);
    if (!tuner)
        return HWPICK_ERR_NO_MEMORY;
    hwpick__mutex_init(&tuner->mutex);
    status = set_up_tuner(tuner, &copy, facts);
    if (status == HWPICK_OK)
        *out = tuner;
    else
        hwpick_tuner_destroy(tuner);
    return status;
}

void hwpick_tuner_destroy(hwpick_tuner *tuner)
{
    if (!tuner || !hwpick__mutex_lock_to_free(&tuner->mutex))
        return;
    hwpick__mutex_unlock(&tuner->mutex);
    hwpick__search_release(&tuner->search);
    hwpick__space_release(&tuner->space);
    hwpick__mutex_destroy(&tuner->mutex);
    free(tuner->configs);
    free(tuner);
}

hwpick_status hwpick_tuner_warm(hwpick_tuner *tuner, unsigned source, const char *const *values,
                                double cost)
{
    if (!tuner || !values)
        return refuse_null_tuning_argument();
    if (source >= HWPICK__MAX_SOURCES)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "a warm start takes up to %d devices",
                            HWPICK__MAX_SOURCES);
    uint32_t point[HWPICK_MAX_TUNABLES];
    hwpick__mutex_lock(&tuner->mutex);
    hwpick_status status = hwpick__space_locate(&tuner->space, values, point);
    if (tuner->search.started)
        status = HWPICK__FAIL(HWPICK_ERR_INVALID, "a warm start must come before the first ask");
    if (status == HWPICK_OK) {
        struct hwpick__history *history = &tuner->search.warm.given[source];
        history->points.width = tuner->space.width;
        status = hwpick__history_add(history, point, isfinite(cost) ? cost : INFINITY);
    }
    hwpick__mutex_unlock(&tuner->mutex);
    return status;
}

static const struct hwpick_config *create_config(hwpick_tuner *tuner, const uint32_t *point)
{
    struct hwpick__tuning_space *space = &tuner->space;
    struct hwpick_config *config = hwpick__arena_alloc(&space->arena, 1, sizeof *config);
    const char **values = hwpick__arena_alloc(&space->arena, space->width, sizeof *values);
    int64_t *numbers = hwpick__arena_alloc(&space->arena, space->width, sizeof *numbers);
    if (!config || !values || !numbers)
        return NULL;
    for (size_t i = 0; i < space->width; i++) {
        values[i] = space->axes[i].levels[point[i]].text;
        numbers[i] = space->axes[i].levels[point[i]].number;
    }
    *config = (struct hwpick_config){tuner->search.history.points.count, space->width, tuner->names,
                                     values, numbers};
    return config;
}

static hwpick_status hand_out(hwpick_tuner *tuner, const uint32_t *point,
                              const struct hwpick_config **out)
{
    const struct hwpick_config *config = create_config(tuner, point);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers. */
    size_t entry_size = sizeof *tuner->configs;
    if (!config ||
        !hwpick__reserve(&tuner->configs, &tuner->config_capacity, config->index + 1, entry_size))
        return HWPICK_ERR_NO_MEMORY;
    hwpick_status status = hwpick__history_add(&tuner->search.history, point, NAN);
    if (status != HWPICK_OK)
        return status;
    if (tuner->has_default && !memcmp(point, tuner->default_point, config->count * sizeof *point))
        tuner->finals.default_position = config->index;
    *out = tuner->configs[config->index] = config;
    tuner->outstanding++;
    return HWPICK_OK;
}

static bool is_searching(const hwpick_tuner *tuner)
{
    return !tuner->search_ended && tuner->search.history.points.count < tuner->budget;
}

static hwpick_status ask_locked(hwpick_tuner *tuner, const struct hwpick_config **out)
{
    struct hwpick__search *search = &tuner->search;
    if (is_searching(tuner)) {
        hwpick_status status = hwpick__search_update(search);
        if (status != HWPICK_OK)
            return status;
        if (tuner->has_default && tuner->finals.default_position == HWPICK__NO_POINT)
            return hand_out(tuner, tuner->default_point, out);
        uint32_t point[HWPICK_MAX_TUNABLES];
        if (hwpick__search_choose(search, point))
            return hand_out(tuner, point, out);
        tuner->search_ended = true;
    }
    if (tuner->outstanding)
        return HWPICK_OK;
    hwpick__history_rank(&search->history);
    tuner->asked_finalist = hwpick__finals_next(&tuner->finals, &search->history);
    if (tuner->asked_finalist != HWPICK__NO_POINT) {
        *out = tuner->configs[tuner->asked_finalist];
        tuner->outstanding++;
    }
    return HWPICK_OK;
}

hwpick_status hwpick_tuner_ask(hwpick_tuner *tuner, const struct hwpick_config **out)
{
    if (out)
        *out = NULL;
    if (!tuner || !out)
        return refuse_null_tuning_argument();
    hwpick__mutex_lock(&tuner->mutex);
    hwpick_status status = ask_locked(tuner, out);
    hwpick__mutex_unlock(&tuner->mutex);
    return status;
}

static hwpick_status propose_locked(hwpick_tuner *tuner, const char *const *values,
                                    const struct hwpick_config **out)
{
    uint32_t point[HWPICK_MAX_TUNABLES];
    hwpick_status status = locate_member(tuner, values, point);
    if (status != HWPICK_OK)
        return status;
    if (hwpick__points_find(&tuner->search.history.points, point) != HWPICK__NO_POINT)
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "it was handed out before");
    if (!is_searching(tuner))
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "the search is over");
    status = hwpick__search_update(&tuner->search);
    return status == HWPICK_OK ? hand_out(tuner, point, out) : status;
}

hwpick_status hwpick_tuner_propose(hwpick_tuner *tuner, const char *const *values,
                                   const struct hwpick_config **out)
{
    if (out)
        *out = NULL;
    if (!tuner || !values || !out)
        return refuse_null_tuning_argument();
    hwpick__mutex_lock(&tuner->mutex);
    hwpick_status status = propose_locked(tuner, values, out);
    hwpick__mutex_unlock(&tuner->mutex);
    return status;
}

static hwpick_status tell_locked(hwpick_tuner *tuner, const struct hwpick_config *config,
                                 double cost)
{
    struct hwpick__history *history = &tuner->search.history;
    size_t position = config->index;
    if (position >= history->points.count || tuner->configs[position] != config)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the configuration is not from this tuner");
    if (position == tuner->asked_finalist) {
        hwpick__finals_tell(&tuner->finals, history, position, cost);
        tuner->asked_finalist = HWPICK__NO_POINT;
    } else if (isnan(history->outcomes[position].cost)) {
        history->outcomes[position].cost = isfinite(cost) ? cost : INFINITY;
    } else {
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the configuration's cost was already told");
    }
    tuner->outstanding--;
    return HWPICK_OK;
}

hwpick_status hwpick_tuner_tell(hwpick_tuner *tuner, const struct hwpick_config *config,
                                double cost)
{
    if (!tuner || !config)
        return refuse_null_tuning_argument();
    hwpick__mutex_lock(&tuner->mutex);
    hwpick_status status = tell_locked(tuner, config, cost);
    hwpick__mutex_unlock(&tuner->mutex);
    return status;
}

void hwpick_tuner_end_search(hwpick_tuner *tuner)
{
    if (!tuner)
        return;
    hwpick__mutex_lock(&tuner->mutex);
    tuner->search_ended = true;
    hwpick__mutex_unlock(&tuner->mutex);
}

static void sum_up_tuning(hwpick_tuner *tuner)
{
    struct hwpick__history *history = &tuner->search.history;
    hwpick__history_rank(history);
    struct hwpick__finals_standing standing = hwpick__finals_standing(&tuner->finals, history);
    struct hwpick_tuning *result = &tuner->result;
    *result = (struct hwpick_tuning){
        .best = standing.best == HWPICK__NO_POINT ? NULL : tuner->configs[standing.best],
        .cost = standing.cost,
        .tied = standing.tied == HWPICK__NO_POINT ? NULL : tuner->configs[standing.tied],
        .default_cost = standing.default_cost,
        .rounds = standing.rounds,
        .space_size = tuner->space.listed ? tuner->space.known.count : 0};
    for (size_t i = 0; i < history->points.count; i++)
        if (!isnan(history->outcomes[i].cost))
            result->evaluations++;
    result->failures = result->evaluations - history->ranked_count;
    result->no_effect =
        hwpick__idle_tunables(history, standing.noise, result->evaluations == result->space_size);
}

hwpick_status hwpick_tuner_result(hwpick_tuner *tuner, const struct hwpick_tuning **out)
{
    if (out)
        *out = NULL;
    if (!tuner || !out)
        return refuse_null_tuning_argument();
    hwpick__mutex_lock(&tuner->mutex);
    sum_up_tuning(tuner);
    *out = &tuner->result;
    hwpick__mutex_unlock(&tuner->mutex);
    return HWPICK_OK;
}
