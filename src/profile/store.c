#include "profile/store.h"

#include "machine/gpu/gpu.h"
#include "machine/machine.h"
#include "profile/declaration.h"
#include "profile/nearest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SHIPPED, LOADED, FRESH };

const struct hwpick__entry *hwpick__store_list(const struct hwpick__store *store, int list)
{
    return list == SHIPPED ? store->shipped : list == LOADED ? store->loaded : store->fresh;
}

void hwpick__store_release(struct hwpick__store *store)
{
    hwpick__entries_destroy(store->shipped);
    hwpick__entries_destroy(store->loaded);
    hwpick__entries_destroy(store->fresh);
    hwpick__entries_destroy(store->grown);
    hwpick__entries_destroy(store->lenders);
    hwpick__buffer_release(&store->text_copy);
    free(store->trouble);
    *store = (struct hwpick__store){0};
}

static struct hwpick__number_text count_text(uint64_t count)
{
    struct hwpick__number_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64, count);
    return out;
}

static const char *fact_text(const struct hwpick__store *store, const char *name,
                             struct hwpick__number_text *room)
{
    struct hwpick__value value;
    hwpick__scope_lookup(store->facts, name, &value);
    if (value.type != HWPICK__NUMBER)
        return value.type == HWPICK__STRING ? value.string : "unknown";
    snprintf(room->text, sizeof room->text, "%" PRId64, value.number);
    return room->text;
}

/* Always false, so that a check can return it. `why` may be NULL. */
static bool differs(struct hwpick__buffer *why, const char *field, const char *stored,
                    const char *current)
{
    if (why)
        hwpick__buffer_printf(why, "%s was %s and is now %s", field, stored ? stored : "none",
                              current ? current : "none");
    return false;
}

/* On some machines only a driver can tell these, and whether one was asked is no change. */
static bool is_unsettled(const struct hwpick__condition *condition, const char *current)
{
    return (strcmp(condition->name, HWPICK__GPU_CARD) == 0 ||
            strcmp(condition->name, HWPICK__GPU_DRIVER) == 0) &&
           (strcmp(condition->value, "unknown") == 0 || strcmp(current, "unknown") == 0);
}

static bool same_count(struct hwpick__buffer *why, const char *field, uint64_t stored,
                       uint64_t current)
{
    return stored == current ||
           differs(why, field, count_text(stored).text, count_text(current).text);
}

/* Timings from a CSV or from commands know their one dimension only as "size", and know of no
 * configuration. */
static bool names_any_size(const struct hwpick__entry *entry, const struct hwpick_op_params *op)
{
    return hwpick__compare_strings(entry->declaration.dims, "size") == 0 && op->dims &&
           !strchr(op->dims, ',') && !strchr(op->dims, ':');
}

bool hwpick__entry_has_dims(const struct hwpick__entry *entry, const struct hwpick_op_params *op)
{
    return hwpick__compare_strings(entry->declaration.dims, op->dims) == 0 ||
           names_any_size(entry, op);
}

static bool entry_holds(const struct hwpick__store *store, const struct hwpick__entry *entry,
                        const struct hwpick_op_params *op, struct hwpick__buffer *why)
{
    const char *dims = entry->declaration.dims;
    const char *configuration = entry->declaration.configuration;
    if (entry->app && hwpick__compare_strings(entry->app, store->app) != 0)
        return differs(why, "app", entry->app, store->app);
    if (!hwpick__entry_has_dims(entry, op))
        return differs(why, "dims", dims, op->dims);
    if ((configuration || !names_any_size(entry, op)) &&
        hwpick__compare_strings(configuration, op->configuration) != 0)
        return differs(why, "the configuration", configuration, op->configuration);
    return same_count(why, "the operation's version", entry->declaration.version, op->version);
}

static bool names_core_kind(const struct hwpick__series *series)
{
    for (size_t i = 0; i < series->condition_count; i++)
        if (strcmp(series->conditions[i].name, HWPICK__IN_ORDER_FACT) == 0)
            return true;
    return false;
}

bool hwpick__series_fits(const struct hwpick__series *series, const struct hwpick_op_params *op,
                         size_t variant, struct hwpick__buffer *why)
{
    if (series->lost)
        return differs(why, "the profile's copy", "there", "gone");
    if (!same_count(why, "the variant's version", series->version, op->variants[variant].version))
        return false;
    if (!series->is_verdict && !same_count(why, "idle_ns", series->idle_ns, op->idle_ns))
        return false;
    /* A calibration checked and timed the variant only where it was then valid. */
    const char *valid = op->variants[variant].valid;
    if (series->budget_ns && hwpick__compare_strings(series->valid, valid) != 0)
        return differs(why, "valid", series->valid, valid);
    /* A calibration that was not by core ran on either kind, or on both. */
    if (op->flags & HWPICK_OP_BY_CORE && series->budget_ns && !names_core_kind(series))
        return differs(why, "HWPICK_OP_BY_CORE", "off", "on");
    return true;
}

static bool series_holds(const struct hwpick__store *store, const struct hwpick__series *series,
                         const struct hwpick_op_params *op, size_t variant,
                         struct hwpick__buffer *why)
{
    if (!hwpick__series_fits(series, op, variant, why))
        return false;
    for (size_t i = 0; i < series->condition_count; i++) {
        const struct hwpick__condition *condition = &series->conditions[i];
        if (store->any_gpu && hwpick__is_gpu_fact(condition->name))
            continue;
        struct hwpick__number_text room;
        const char *current = fact_text(store, condition->name, &room);
        if (strcmp(condition->value, current) != 0 && !is_unsettled(condition, current))
            return differs(why, condition->name, condition->value, current);
    }
    return true;
}

/* A series and where it was found. */
struct store_hit {
    const struct hwpick__entry *entry;
    const struct hwpick__series *series;
    int list;
};

/* Steps through every series of one variant, valid or not. Start from a zeroed `hit`. */
static bool next_hit(const struct hwpick__store *store, const struct hwpick_op_params *op,
                     size_t variant, struct store_hit *hit)
{
    while (hit->list < HWPICK__LIST_COUNT) {
        if (hit->series) {
            hit->series = hit->series->next;
        } else {
            hit->entry = hit->entry ? hit->entry->next : hwpick__store_list(store, hit->list);
            if (!hit->entry)
                hit->list++;
            else if (strcmp(hit->entry->declaration.name, op->name) == 0)
                hit->series = hit->entry->series;
        }
        if (hit->series && strcmp(hit->series->variant, op->variants[variant].name) == 0)
            return true;
    }
    return false;
}

/* Timings beat a failed attempt, an app's own beat those for any app, and then newer beats older.
 */
static bool is_better_hit(const struct store_hit *hit, const struct store_hit *best)
{
    if (!best->series)
        return true;
    if ((hit->series->points.count > 0) != (best->series->points.count > 0))
        return hit->series->points.count > 0;
    if ((hit->entry->app != NULL) != (best->entry->app != NULL))
        return hit->entry->app != NULL;
    return hit->series->updated_us >= best->series->updated_us;
}

static bool is_entry_of(const struct hwpick__store *store, const struct hwpick__entry *entry,
                        const struct hwpick_op_params *op)
{
    return strcmp(entry->declaration.name, op->name) == 0 && entry_holds(store, entry, op, NULL);
}

static bool is_timed_here(const struct hwpick__store *store, const struct hwpick_op_params *op)
{
    for (int list = 0; list < HWPICK__LIST_COUNT; list++)
        for (const struct hwpick__entry *entry = hwpick__store_list(store, list); entry;
             entry = entry->next)
            if (is_entry_of(store, entry, op) && hwpick__entry_has_timings(entry))
                return true;
    return false;
}

/* What another machine's entry has for a variant that holds here. */
static struct hwpick__match lent_match(const struct hwpick__store *store,
                                       const struct hwpick__entry *entry,
                                       const struct hwpick_op_params *op, size_t variant)
{
    struct hwpick__match match = {.borrowed = true};
    for (const struct hwpick__series *series = entry->series; series; series = series->next) {
        if (strcmp(series->variant, op->variants[variant].name) != 0 ||
            !series_holds(store, series, op, variant, NULL))
            continue;
        if (series->is_verdict)
            match.rejection = variant ? series->rejection : NULL;
        else if (series->points.count &&
                 (!match.timings || series->updated_us > match.timings->updated_us))
            match.timings = series;
    }
    return match;
}

static bool ran_variant(const struct hwpick__entry *entry, const char *name)
{
    const struct hwpick__series *series = entry->series;
    while (series && strcmp(series->variant, name) != 0)
        series = series->next;
    return series != NULL;
}

/* The features that count are those that the variants need, and a profile shows which of those a
 * machine could run. A variant that needs nothing, and may have been added since, tells nothing. */
static bool can_lend(const struct hwpick__store *store, const struct hwpick__entry *entry,
                     const struct hwpick_op_params *op, const bool *runs_here)
{
    bool same_product = hwpick__nearness(store->machine, entry->machine).same_product;
    bool useful = false;
    for (size_t i = 0; i < op->variant_count; i++) {
        if (!same_product && op->variants[i].needs &&
            runs_here[i] != ran_variant(entry, op->variants[i].name))
            return false;
        useful |= runs_here[i] && lent_match(store, entry, op, i).timings;
    }
    return useful;
}

/* The nearer id wins, then an app's own entry, then the newer. */
static bool is_better_lender(const struct hwpick__store *store, const struct hwpick__entry *entry,
                             const struct hwpick__entry *best)
{
    unsigned parts = hwpick__nearness(store->machine, entry->machine).shared_parts;
    unsigned best_parts = hwpick__nearness(store->machine, best->machine).shared_parts;
    if (parts != best_parts)
        return parts > best_parts;
    if ((entry->app != NULL) != (best->app != NULL))
        return entry->app != NULL;
    return entry->updated_us > best->updated_us;
}

const struct hwpick__entry *hwpick__store_find_lender(const struct hwpick__store *store,
                                                      const struct hwpick_op_params *op,
                                                      const bool *runs_here)
{
    if (!store->lenders || is_timed_here(store, op))
        return NULL;
    const struct hwpick__entry *best = NULL;
    for (const struct hwpick__entry *entry = store->lenders; entry; entry = entry->next)
        if (is_entry_of(store, entry, op) && (!best || is_better_lender(store, entry, best)) &&
            can_lend(store, entry, op, runs_here))
            best = entry;
    return best;
}

struct hwpick__match hwpick__store_match(const struct hwpick__store *store,
                                         const struct hwpick_op_params *op, size_t variant)
{
    struct store_hit verdict = {0};
    struct store_hit shipped = {0};
    struct store_hit local = {0};
    for (struct store_hit hit = {0}; next_hit(store, op, variant, &hit);) {
        struct store_hit *best = hit.series->is_verdict ? &verdict
                                 : hit.list == SHIPPED  ? &shipped
                                                        : &local;
        if (is_better_hit(&hit, best) && entry_holds(store, hit.entry, op, NULL) &&
            series_holds(store, hit.series, op, variant, NULL))
            *best = hit;
    }
    struct hwpick__match match = {.timings = local.series};
    if (shipped.series && shipped.series->points.count && local.list != FRESH)
        match = (struct hwpick__match){
            .timings = shipped.series,
            .shipped = true,
            .hides_newer = local.series && local.series->updated_us > shipped.series->updated_us};
    if (store->lender)
        match = lent_match(store, store->lender, op, variant);
    /* The first variant is what the others are checked against. */
    if (verdict.series && variant != 0) {
        match.rejection = verdict.series->rejection;
        match.borrowed &= !match.rejection;
        match.may_be_mended =
            match.rejection &&
            hwpick__compare_strings(verdict.series->valid, op->variants[variant].valid) != 0;
    }
    return match;
}

void hwpick__store_why_stale(const struct hwpick__store *store, const struct hwpick_op_params *op,
                             size_t variant, struct hwpick__buffer *out)
{
    struct store_hit newest = {0};
    for (struct store_hit hit = {0}; next_hit(store, op, variant, &hit);)
        if (hit.series->points.count &&
            (!newest.series || hit.series->updated_us > newest.series->updated_us))
            newest = hit;
    if (newest.series && entry_holds(store, newest.entry, op, out))
        series_holds(store, newest.series, op, variant, out);
}

void hwpick__store_add_condition(const struct hwpick__store *store, struct hwpick__series *series,
                                 const char *name)
{
    size_t count = series->condition_count;
    size_t at = 0;
    while (at < count && strcmp(series->conditions[at].name, name) < 0)
        at++;
    if (series->arena.failed || (at < count && strcmp(series->conditions[at].name, name) == 0))
        return;
    struct hwpick__number_text room;
    struct hwpick__condition condition = {
        hwpick__arena_strdup(&series->arena, name),
        hwpick__arena_strdup(&series->arena, fact_text(store, name, &room))};
    size_t capacity = count;
    if (series->arena.failed ||
        !hwpick__reserve(&series->conditions, &capacity, count + 1, sizeof condition)) {
        series->arena.failed = true;
        return;
    }
    memmove(series->conditions + at + 1, series->conditions + at, (count - at) * sizeof condition);
    series->conditions[at] = condition;
    series->condition_count++;
}

void hwpick__store_take(struct hwpick__store *store, struct hwpick__entry **list,
                        struct hwpick__entry *entries)
{
    if (entries && list != &store->lenders) {
        free(store->trouble);
        store->trouble = NULL;
    }
    hwpick__entries_prune_trees(entries);
    if (list == &store->loaded)
        hwpick__entries_drop_covered(&entries, store->fresh);
    *list = hwpick__entries_merge(*list, entries);
    for (struct hwpick__entry *entry = *list; entry; entry = entry->next)
        hwpick__trees_prune(&entry->trees, NULL, NULL);
}

bool hwpick__store_has_unsaved_tree(const struct hwpick__store *store,
                                    const struct hwpick_op_params *op)
{
    const struct hwpick__entry *entry = store->grown;
    while (entry && (entry->seal || strcmp(entry->declaration.name, op->name) != 0))
        entry = entry->next;
    return entry != NULL;
}

static uint64_t latest_date_us(const struct hwpick__store *store, const struct hwpick_op_params *op)
{
    uint64_t date_us = 0;
    for (size_t variant = 0; variant < op->variant_count; variant++) {
        for (struct store_hit hit = {0}; next_hit(store, op, variant, &hit);) {
            uint64_t series_us = hit.series->updated_us;
            uint64_t seen_us =
                hit.entry->updated_us > series_us ? hit.entry->updated_us : series_us;
            date_us = seen_us > date_us ? seen_us : date_us;
        }
    }
    return date_us;
}

hwpick_status hwpick__store_add(struct hwpick__store *store, const char *machine,
                                const struct hwpick_op_params *op, struct hwpick__series *list)
{
    struct hwpick__entry *entry = hwpick__alloc(1, sizeof *entry);
    if (!entry) {
        hwpick__series_destroy(list);
        return HWPICK_ERR_NO_MEMORY;
    }
    entry->updated_us = hwpick__date_after(latest_date_us(store, op));
    for (struct hwpick__series *series = list; series; series = series->next) {
        series->updated_us = entry->updated_us;
        entry->arena.failed = entry->arena.failed || !hwpick__packed_trim(&series->points);
    }
    hwpick__entry_add_series(entry, hwpick__series_sort(list));
    entry->machine = hwpick__arena_strdup(&entry->arena, machine);
    entry->app = hwpick__arena_strdup(&entry->arena, store->app);
    hwpick_status status = hwpick__declaration_copy(&entry->arena, &entry->declaration, op);
    if (status != HWPICK_OK) {
        hwpick__entries_destroy(entry);
        return status;
    }
    store->fresh = hwpick__entries_merge(store->fresh, entry);
    free(store->trouble);
    store->trouble = NULL;
    return HWPICK_OK;
}
