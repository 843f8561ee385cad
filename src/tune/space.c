#include "tune/space.h"

#include "base/text.h"

#include <string.h>

enum { MAX_SPACE_LEVELS = 1 << 20, MAX_CANDIDATES = 1 << 22, MAX_TUNABLE_NAME_BYTES = 128 };

struct space_cursor {
    const struct hwpick__tuning_space *space;
    const uint32_t *point;
};

static const char *tunable_name(const void *user, size_t index, enum hwpick__type *type)
{
    const struct hwpick__tuning_space *space = ((const struct space_cursor *)user)->space;
    if (index >= space->width)
        return NULL;
    *type = space->axes[index].has_fractions ? HWPICK__STRING : HWPICK__NUMBER;
    return space->axes[index].name;
}

static struct hwpick__value tunable_value(void *user, size_t index)
{
    const struct space_cursor *cursor = user;
    if (cursor->point[index] == HWPICK__ANY_LEVEL)
        return hwpick__unknown();
    const struct hwpick__axis *axis = &cursor->space->axes[index];
    const struct hwpick__level *level = &axis->levels[cursor->point[index]];
    return axis->has_fractions ? hwpick__string(level->text) : hwpick__number(level->number);
}

static struct hwpick__value kept_fact(void *user, size_t index)
{
    return ((const struct hwpick__value *)user)[index];
}

struct hwpick__value hwpick__space_judge(const struct hwpick__tuning_space *space,
                                         const uint32_t *point)
{
    if (!space->where)
        return hwpick__number(1);
    struct space_cursor cursor = {space, point};
    struct hwpick__scope facts = {.value = kept_fact, .user = space->facts};
    struct hwpick__scope scope = {tunable_name, tunable_value, &cursor, &facts};
    return hwpick__expr_eval(space->where, &scope);
}

bool hwpick__space_may_have(const struct hwpick__tuning_space *space, const uint32_t *point)
{
    struct space_cursor cursor = {space, point};
    struct hwpick__scope facts = {.value = kept_fact, .user = space->facts};
    struct hwpick__scope scope = {tunable_name, tunable_value, &cursor, &facts};
    return !space->where || hwpick__expr_may_hold(space->where, &scope, space->ranges);
}

bool hwpick__space_has(const struct hwpick__tuning_space *space, const uint32_t *point)
{
    if (space->listed)
        return hwpick__points_find(&space->known, point) != HWPICK__NO_POINT;
    return hwpick__space_judge(space, point).number != 0;
}

hwpick_status hwpick__space_locate(const struct hwpick__tuning_space *space,
                                   const char *const *values, uint32_t *point)
{
    for (size_t i = 0; i < space->width; i++)
        if (!hwpick__axis_find(&space->axes[i], values[i], &point[i]))
            return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "'%.200s' is not a value of '%s'",
                                values[i] ? values[i] : "", space->axes[i].name);
    return HWPICK_OK;
}

static hwpick_status check_tunable_name(const struct hwpick__tuning_space *space, const char *name)
{
    struct hwpick__span span = hwpick__span_of(name);
    if (!hwpick__is_identifier(span) || span.len > MAX_TUNABLE_NAME_BYTES)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "'%.200s' cannot name a parameter: use up to %d letters, digits and "
                            "'_', with no digit first, and not true or false",
                            span.at, MAX_TUNABLE_NAME_BYTES);
    for (size_t i = 0; i < space->width; i++)
        if (strcmp(space->axes[i].name, name) == 0)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "two parameters are named '%s'", name);
    return HWPICK_OK;
}

/* The levels are sorted as reals, which cannot tell large numbers apart. */
static struct hwpick__interval range_of_axis(const struct hwpick__axis *axis)
{
    struct hwpick__interval range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < axis->count; i++) {
        int64_t number = axis->levels[i].number;
        range.least = number < range.least ? number : range.least;
        range.most = number > range.most ? number : range.most;
    }
    return range;
}

static hwpick_status add_axis(struct hwpick__tuning_space *space,
                              const struct hwpick_tuner_params *params, size_t room)
{
    size_t index = space->width;
    struct hwpick_tunable tunable;
    hwpick_status status = hwpick__struct_copy(
        &tunable, sizeof tunable, (const char *)params->tunables + index * params->tunable_size,
        params->tunable_size, "hwpick_tunable");
    if (status == HWPICK_OK)
        status = check_tunable_name(space, tunable.name);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__axis *axis = &space->axes[space->width++];
    axis->name = hwpick__arena_strdup(&space->arena, tunable.name);
    if (!axis->name)
        return HWPICK_ERR_NO_MEMORY;
    if (!params->candidates)
        status = hwpick__axis_parse(axis, &space->arena, tunable.values, room);
    else if (tunable.values)
        status = HWPICK__FAIL(HWPICK_ERR_INVALID, "give either values or candidates");
    else
        status = hwpick__axis_collect(axis, &space->arena, params->candidates + index,
                                      params->tunable_count, params->candidate_count, room);
    return hwpick__within(status, "the parameter '%s'", axis->name);
}

static void order_axis(struct hwpick__tuning_space *space, size_t *count, size_t index)
{
    for (size_t i = 0; i < *count; i++)
        if (space->order[i] == index)
            return;
    space->order[(*count)++] = index;
}

struct constraint_names {
    struct hwpick__tuning_space *space;
    const struct hwpick__scope *facts;
};

static void note_constraint_name(void *user, const char *name, size_t depth, size_t index)
{
    (void)name;
    const struct constraint_names *names = user;
    struct hwpick__tuning_space *space = names->space;
    if (depth == 0) {
        order_axis(space, &space->constrained_count, index);
        return;
    }
    space->facts[index] = names->facts->value(names->facts->user, index);
    space->facts[index].string = hwpick__arena_strdup(&space->arena, space->facts[index].string);
}

static hwpick_status parse_constraint(struct hwpick__tuning_space *space, const char *where,
                                      const struct hwpick__scope *facts)
{
    struct space_cursor cursor = {space, NULL};
    struct hwpick__scope scope = {tunable_name, tunable_value, &cursor, facts};
    hwpick_status status = hwpick__expr_parse(&space->arena, where, &scope, &space->where);
    if (status != HWPICK_OK)
        return hwpick__within(status, "the constraint '%.300s'", where);
    size_t fact_count = 0;
    for (enum hwpick__type type; facts && facts->name(facts->user, fact_count, &type);)
        fact_count++;
    space->facts = hwpick__arena_alloc(&space->arena, fact_count, sizeof *space->facts);
    if (space->facts)
        hwpick__expr_each_name(space->where, note_constraint_name,
                               &(struct constraint_names){space, facts});
    return space->arena.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static hwpick_status constrain_space(struct hwpick__tuning_space *space, const char *where,
                                     const struct hwpick__scope *facts)
{
    hwpick_status status = where ? parse_constraint(space, where, facts) : HWPICK_OK;
    size_t count = space->constrained_count;
    for (size_t i = 0; i < space->width; i++)
        order_axis(space, &count, i);
    return status;
}

static hwpick_status list_candidates(struct hwpick__tuning_space *space,
                                     const struct hwpick_tuner_params *params)
{
    hwpick_status status = HWPICK_OK;
    for (size_t row = 0; status == HWPICK_OK && row < params->candidate_count; row++) {
        uint32_t point[HWPICK_MAX_TUNABLES];
        status = hwpick__space_locate(space, params->candidates + row * space->width, point);
        if (status == HWPICK_OK && hwpick__space_has(space, point))
            status = hwpick__points_add(&space->known, point);
    }
    space->listed = true;
    return status;
}

hwpick_status hwpick__tuning_space_init(struct hwpick__tuning_space *space,
                                        const struct hwpick_tuner_params *params,
                                        const struct hwpick__scope *facts)
{
    if (!params->tunables || !params->tunable_count || params->tunable_count > HWPICK_MAX_TUNABLES)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "a tuner takes 1 to %d parameters",
                            HWPICK_MAX_TUNABLES);
    if (params->candidates &&
        (!params->candidate_count || params->candidate_count > MAX_CANDIDATES))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "a tuner takes 1 to %d candidates", MAX_CANDIDATES);
    space->known.width = params->tunable_count;
    for (size_t i = 0, room = MAX_SPACE_LEVELS; i < params->tunable_count; i++) {
        hwpick_status status = add_axis(space, params, room);
        if (status != HWPICK_OK)
            return status;
        space->ranges[i] = range_of_axis(&space->axes[i]);
        room -= space->axes[i].count;
    }
    hwpick_status status = constrain_space(space, params->where, facts);
    if (status == HWPICK_OK)
        status = params->candidates ? list_candidates(space, params) : hwpick__space_explore(space);
    if (status != HWPICK_OK || space->known.count)
        return status;
    return HWPICK__FAIL(HWPICK_ERR_INVALID,
                        space->listed ? "the space is empty: no configuration meets '%.300s'"
                                      : "the space seems empty: none of the millions of "
                                        "configurations tried meets '%.300s'",
                        params->where);
}

void hwpick__space_release(struct hwpick__tuning_space *space)
{
    for (size_t i = 0; i < space->width; i++)
        free(space->axes[i].levels);
    hwpick__points_release(&space->known);
    hwpick__arena_release(&space->arena);
}
