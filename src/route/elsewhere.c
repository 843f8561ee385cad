/* The routes of a profile's entry, on a machine of which only that entry tells. */
#include "profile/index.h"
#include "profile/live.h"
#include "route/routes.h"

#include <string.h>

struct remote_case {
    const struct hwpick__entry *entry;
    hwpick_core_order core;
    struct hwpick__dims dims;
    struct hwpick__lane lane;
    struct hwpick__shelf shelf;
    struct hwpick__arena arena;
};

static const char *condition_value(const struct hwpick__series *series, const char *name)
{
    for (size_t i = 0; series && i < series->condition_count; i++)
        if (strcmp(series->conditions[i].name, name) == 0)
            return series->conditions[i].value;
    return NULL;
}

/* Only its own machine could say whether the other conditions hold. */
static bool fits_declaration(const struct remote_case *remote, const struct hwpick__series *series,
                             size_t variant)
{
    const struct hwpick_op_params *op = &remote->entry->declaration;
    const char *in_order = condition_value(series, HWPICK__IN_ORDER_FACT);
    return strcmp(series->variant, op->variants[variant].name) == 0 &&
           (series->is_verdict || series->is_live || series->points.count) &&
           hwpick__series_fits(series, op, variant, NULL) &&
           (!remote->core || !in_order ||
            (*in_order == '1') == (remote->core == HWPICK_CORE_IN_ORDER));
}

static const struct hwpick__series *newest_fitting(const struct remote_case *remote, size_t variant,
                                                   bool is_verdict)
{
    const struct hwpick__series *newest = NULL;
    for (const struct hwpick__series *series = remote->entry->series; series; series = series->next)
        if (!series->is_live && series->is_verdict == is_verdict &&
            fits_declaration(remote, series, variant) &&
            (!newest || series->updated_us > newest->updated_us))
            newest = series;
    return newest;
}

/* Takes the newest summary that has a series which fits. */
static void admit_live(struct remote_case *remote)
{
    const struct hwpick_op_params *op = &remote->entry->declaration;
    const struct hwpick__series *first = remote->entry->series;
    while (first && !first->is_live)
        first = first->next;
    for (bool found = false; first && !found; first = hwpick__summary_next(first)) {
        for (size_t i = 0; i < op->variant_count; i++) {
            const struct hwpick__series *series = hwpick__summary_find(first, op->variants[i].name);
            remote->lane.live[i] = series && fits_declaration(remote, series, i) ? series : NULL;
            found |= remote->lane.live[i] != NULL;
        }
    }
}

/* Those that the timings in use were filed under. The rest are unknown. */
static struct hwpick__value recorded_fact(void *user, size_t index)
{
    const struct remote_case *remote = user;
    enum hwpick__type type;
    const char *name = hwpick__fact_name(NULL, index, &type), *text = NULL;
    if (remote->core && strcmp(name, HWPICK__IN_ORDER_FACT) == 0)
        return hwpick__number(remote->core == HWPICK_CORE_IN_ORDER);
    for (size_t i = 0; !text && i < remote->entry->declaration.variant_count; i++)
        text = condition_value(
            remote->lane.timings[i] ? remote->lane.timings[i] : remote->lane.live[i], name);
    int64_t number;
    if (!text || strcmp(text, "unknown") == 0)
        return hwpick__unknown();
    if (type == HWPICK__STRING)
        return hwpick__string(text);
    return hwpick__parse_signed_size(hwpick__span_of(text), &number) ? hwpick__number(number)
                                                                     : hwpick__unknown();
}

/* A variant with `needs` is known to run there only if it was timed there. */
static void admit_variants(struct remote_case *remote)
{
    const struct hwpick_op_params *op = &remote->entry->declaration;
    for (size_t i = 0; i < op->variant_count; i++) {
        const struct hwpick__series *verdict = i ? newest_fitting(remote, i, true) : NULL;
        if (verdict && verdict->rejection)
            continue;
        remote->lane.verdicts[i] = verdict;
        remote->lane.timings[i] = newest_fitting(remote, i, false);
        remote->lane.entrants[i].eligible =
            remote->lane.timings[i] || remote->lane.live[i] || !op->variants[i].needs;
    }
}

/* `text` may be NULL. */
static hwpick_status remote_guard(struct remote_case *remote, const char *text,
                                  const struct hwpick__guard **out)
{
    const struct hwpick__scope facts = {hwpick__fact_name, recorded_fact, remote, NULL};
    return text ? hwpick__within(
                      hwpick__guard_create(&remote->arena, text, &remote->dims, &facts, out),
                      "operation '%s', \"%.200s\"", remote->entry->declaration.name, text)
                : HWPICK_OK;
}

static hwpick_status build_remote(struct remote_case *remote, uint64_t expected_calls)
{
    const struct hwpick_op_params *op = &remote->entry->declaration;
    struct hwpick__lane *lane = &remote->lane;
    hwpick_status status = hwpick__dims_parse(&remote->arena, op->dims, &remote->dims);
    hwpick__lane_init(lane, &remote->arena, op, &remote->dims, NULL);
    if (status != HWPICK_OK || remote->arena.failed)
        return status != HWPICK_OK ? status : HWPICK_ERR_NO_MEMORY;
    lane->basis.expected_calls = expected_calls;
    admit_live(remote);
    admit_variants(remote);
    for (size_t i = 0; status == HWPICK_OK && i < op->variant_count; i++) {
        status = remote_guard(remote, op->variants[i].valid, &lane->entrants[i].valid);
        if (status == HWPICK_OK)
            status = remote_guard(remote, op->variants[i].when, &lane->entrants[i].when);
    }
    if (status == HWPICK_OK)
        status = hwpick__lane_update(lane);
    if (status == HWPICK_OK)
        status = hwpick__lane_fit(lane);
    struct hwpick__ladder_params params = hwpick__lane_params(lane);
    return status == HWPICK_OK ? hwpick__shelf_put(&remote->shelf, &params) : status;
}

hwpick_status hwpick_profile_routes_create(const struct hwpick_profile_index *index,
                                           const struct hwpick_profile_entry *entry,
                                           hwpick_core_order core, uint64_t expected_calls,
                                           const struct hwpick_routes **out)
{
    if (out)
        *out = NULL;
    if (!out || !index || !entry)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the output pointer, index or entry is NULL");
    if ((unsigned)core > HWPICK_CORE_IN_ORDER)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%d is not a hwpick_core_order", (int)core);
    struct remote_case remote = {.entry = hwpick__index_entry(index, entry)};
    if (!remote.entry)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the entry is not one of this index's");
    if (entry->params->flags & HWPICK_OP_BY_CORE)
        remote.core = core ? core : HWPICK_CORE_OUT_OF_ORDER;

    struct hwpick__roster roster = {0};
    hwpick_status status = build_remote(&remote, expected_calls);
    if (status == HWPICK_OK)
        status = hwpick__roster_add(&roster, &remote.lane, &remote.shelf, remote.core);
    if (status == HWPICK_OK)
        status = hwpick__routes_show(&roster, &remote.lane, out);
    hwpick__roster_release(&roster);
    hwpick__shelf_release(&remote.shelf);
    hwpick__lane_release(&remote.lane);
    hwpick__arena_release(&remote.arena);
    return status;
}
