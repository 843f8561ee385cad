/* From --param, --candidates, --where and --default to a tuner. */
#include "base/buffer.h"
#include "common/csv.h"
#include "common/message.h"
#include "tune.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_BUDGET = 100 };

struct space {
    struct hwpick_tuner_params params;
    struct hwpick_tunable tunables[HWPICK_MAX_TUNABLES];
    const char *defaults[HWPICK_MAX_TUNABLES];
    struct csv csv;
    struct hwpick__buffer where;
};

size_t tune_find_param(const struct tune *tune, struct hwpick__span name)
{
    size_t i = 0;
    while (i < tune->width && !hwpick__span_is(name, tune->names[i]))
        i++;
    return i;
}

bool is_cost_column(const char *name)
{
    static const char *const names[] = {"cost", "time", "timens", "timeus", "timems", "times"};
    char letters[8] = "";
    size_t len = 0;
    for (; *name && len + 1 < sizeof letters; name++)
        if (hwpick__is_letter(*name) || hwpick__is_digit(*name))
            letters[len++] = hwpick__lower(*name);
    for (size_t i = 0; i < HWPICK__COUNT(names); i++)
        if (strcmp(letters, names[i]) == 0)
            return true;
    return false;
}

static hwpick_status add_param(struct tune *tune, struct space *space, struct hwpick__span name,
                               const char *values)
{
    if (tune->width == HWPICK_MAX_TUNABLES)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "there may be up to %d parameters",
                            HWPICK_MAX_TUNABLES);
    name = hwpick__span_trim(name);
    const char *copy = hwpick__arena_strndup(&tune->arena, name.at, name.len);
    space->tunables[tune->width] = (struct hwpick_tunable){copy, values};
    tune->names[tune->width++] = copy;
    return copy ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

/* "1..8" and "1-8" are values like any other, but alone they are surely meant as ranges. */
static void warn_of_false_range(const char *param, const char *values)
{
    struct hwpick__span low = {values, strcspn(values, ".-")};
    struct hwpick__span high = hwpick__span_of(values + low.len);
    uint64_t size;
    if ((hwpick__span_skip(&high, "..") || hwpick__span_skip(&high, "-")) &&
        hwpick__parse_size(low, &size) && hwpick__parse_size(high, &size))
        report_warning("--param %s is one value; a range is written %.*s:%.*s", param,
                       HWPICK__SHOW(low), HWPICK__SHOW(high));
}

static hwpick_status read_params(struct tune *tune, struct space *space)
{
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < tune->settings->params.count; i++) {
        const char *text = tune->settings->params.items[i];
        const char *equals = strchr(text, '=');
        if (!equals)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "--param takes NAME=VALUES, not '%.200s'",
                                text);
        warn_of_false_range(text, equals + 1);
        status = add_param(tune, space, (struct hwpick__span){text, (size_t)(equals - text)},
                           equals + 1);
    }
    return status;
}

static bool is_plain_number(const char *cell)
{
    uint64_t size;
    char *end;
    return hwpick__parse_size(hwpick__span_of(cell), &size) ||
           (isfinite(strtod(cell, &end)) && *cell && !*end);
}

/* Among numbers, an empty cell is a slip, and "1,024" or "n/a" is likely to be one. Among words,
 * such as flags, they are values like any other. */
static hwpick_status check_column(const struct csv *csv, size_t column)
{
    const struct csv_row *empty = NULL;
    const struct csv_row *word = NULL;
    size_t number_count = 0;
    for (size_t i = csv->row_count; i-- > 0;) {
        const struct csv_row *row = &csv->rows[i];
        const char *cell = csv_cell(row, column);
        if (is_plain_number(cell))
            number_count++;
        else if (*cell)
            word = row;
        else
            empty = row;
    }
    const char *name = csv->header.cells[column];
    if (empty && !word)
        return CSV_FAIL(csv, empty->line, "'%s' has no value", name);
    if (word && 2 * number_count > csv->row_count)
        report_warning(
            "%s:%zu: '%s' is mostly numbers, but '%s' is not one; it is passed on as text",
            csv->name, word->line, name, csv_cell(word, column));
    return HWPICK_OK;
}

static hwpick_status read_candidates(struct tune *tune, struct space *space)
{
    struct csv *csv = &space->csv;
    hwpick_status status = csv_read(csv, tune->settings->candidates, NULL, 0);
    size_t columns[HWPICK_MAX_TUNABLES + 1] = {0};
    for (size_t i = 0; status == HWPICK_OK && i < csv->header.cell_count; i++) {
        const char *name = csv->header.cells[i];
        /* Old results must not steer a search that was not asked to start from them. */
        if (is_cost_column(name) && !steps_mention(tune, name))
            continue;
        columns[tune->width] = i;
        status = check_column(csv, i);
        if (status == HWPICK_OK)
            status = add_param(tune, space, hwpick__span_of(name), NULL);
    }
    if (status != HWPICK_OK)
        return status;
    const char **cells =
        hwpick__arena_alloc(&csv->arena, csv->row_count * tune->width, sizeof(const char *));
    if (!cells)
        return HWPICK_ERR_NO_MEMORY;
    for (size_t row = 0; row < csv->row_count; row++)
        for (size_t i = 0; i < tune->width; i++)
            cells[row * tune->width + i] = csv_cell(&csv->rows[row], columns[i]);
    space->params.candidates = cells;
    space->params.candidate_count = csv->row_count;
    return HWPICK_OK;
}

static hwpick_status set_default(struct tune *tune, struct space *space, struct hwpick__span item)
{
    const char *equals = memchr(item.at, '=', item.len);
    if (!equals)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--default takes NAME=VALUE, not '%.*s'",
                            HWPICK__SHOW(item));
    size_t name_len = (size_t)(equals - item.at);
    struct hwpick__nearest nearest = {
        .typed = hwpick__span_trim((struct hwpick__span){item.at, name_len})};
    size_t index = tune_find_param(tune, nearest.typed);
    if (index == tune->width) {
        for (size_t i = 0; i < tune->width; i++)
            hwpick__nearest_offer(&nearest, tune->names[i]);
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--default: no parameter is named '%.*s'%s",
                            HWPICK__SHOW(nearest.typed), suggest(&nearest, "").text);
    }
    struct hwpick__span value =
        hwpick__span_trim((struct hwpick__span){equals + 1, item.len - name_len - 1});
    space->defaults[index] = hwpick__arena_strndup(&tune->arena, value.at, value.len);
    return space->defaults[index] ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static hwpick_status read_defaults(struct tune *tune, struct space *space)
{
    struct option_list given = tune->settings->defaults;
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; i < given.count; i++) {
        struct hwpick__span rest = hwpick__span_of(given.items[i]);
        for (struct hwpick__span item; status == HWPICK_OK && hwpick__span_next(&rest, ',', &item);)
            status = set_default(tune, space, item);
        space->params.defaults = space->defaults;
    }
    for (size_t i = 0; status == HWPICK_OK && given.count && i < tune->width; i++)
        if (!space->defaults[i])
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "--default gives no value for '%s'",
                                tune->names[i]);
    return status;
}

static hwpick_status join_constraints(struct option_list where, struct space *space)
{
    for (size_t i = 0; i < where.count; i++)
        hwpick__buffer_printf(&space->where, where.count > 1 ? "%s(%s)" : "%s%s", i ? " && " : "",
                              where.items[i]);
    space->params.where = space->where.text;
    return space->where.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

hwpick_status space_create_tuner(struct tune *tune)
{
    const struct tune_settings *settings = tune->settings;
    tune->budget = settings->budget.given ? settings->budget.value
                   : settings->time_ns    ? UINT64_MAX
                                          : DEFAULT_BUDGET;
    bool no_finals = settings->finalists.given && !settings->finalists.value;
    struct space space = {0};
    space.params =
        *HWPICK_TUNER(.tunables = space.tunables, .tunable_size = sizeof *space.tunables,
                      .budget = tune->budget, .seed = settings->seed.value,
                      .finalists = settings->finalists.value, .rounds = settings->rounds.value,
                      .flags = no_finals ? HWPICK_TUNER_NO_FINALS : 0);
    hwpick_status status =
        settings->candidates ? read_candidates(tune, &space) : read_params(tune, &space);
    space.params.tunable_count = tune->width;
    if (status == HWPICK_OK)
        status = read_defaults(tune, &space);
    if (status == HWPICK_OK)
        status = join_constraints(settings->where, &space);
    if (status == HWPICK_OK) {
        status = hwpick_tuner_create(tune->context, &tune->tuner, &space.params);
        if (status != HWPICK_OK && settings->candidates)
            hwpick__set_error("%s: %s", space.csv.name, hwpick_last_error());
    }
    if (status == HWPICK_OK && settings->journal)
        status = hwpick_tuner_create(tune->context, &tune->scout, &space.params);
    csv_release(&space.csv);
    hwpick__buffer_release(&space.where);
    return status;
}
