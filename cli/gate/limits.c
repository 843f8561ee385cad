/* A slip here would switch a limit off without a sign, so whatever looks like one is refused. */
#include "gate/limits.h"

#include "common/folder.h"
#include "common/message.h"
#include "gate/toml.h"

#include <math.h>
#include <string.h>

static const char *const bound_names[] = {"min", "max", "noise"};

static bool is_slip_for(const char *key, const char *meant)
{
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(key)};
    hwpick__nearest_offer(&nearest, meant);
    return strcmp(key, meant) != 0 && nearest.distance <= 2;
}

static hwpick_status read_bound(const struct toml_node *node, struct limit *limit)
{
    double *const fields[] = {&limit->min, &limit->max, &limit->noise};
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(node->key)};
    for (size_t i = 0; i < HWPICK__COUNT(bound_names); i++) {
        hwpick__nearest_offer(&nearest, bound_names[i]);
        if (strcmp(node->key, bound_names[i]) != 0)
            continue;
        if (node->type != TOML_TYPE_NUMBER || !isfinite(node->number))
            return TOML_FAIL(node, "%s is not a finite number", node->key);
        *fields[i] = node->number;
        return HWPICK_OK;
    }
    return TOML_FAIL(node, "'%.200s' is not min, max or noise%s", node->key,
                     suggest(&nearest, "").text);
}

static hwpick_status read_metric(const struct toml_node *node, struct limit *limit)
{
    for (size_t i = 0; node->type == TOML_TYPE_TABLE && i < node->child_count; i++) {
        hwpick_status status = read_bound(&node->children[i], limit);
        if (status != HWPICK_OK)
            return status;
    }
    if (isinf(limit->min) && isinf(limit->max))
        return TOML_FAIL(node, "the metric '%.200s' has neither a min nor a max", node->key);
    if (limit->min > limit->max)
        return TOML_FAIL(toml_find(node, "min"), "min, %g, is above max, %g", limit->min,
                         limit->max);
    if (limit->noise < 0)
        return TOML_FAIL(toml_find(node, "noise"), "noise is negative");
    return HWPICK_OK;
}

static hwpick_status check_labels(const struct toml_node *entry)
{
    for (size_t i = 0; i < entry->child_count; i++) {
        const struct toml_node *label = &entry->children[i];
        if (label->type == TOML_TYPE_TABLE && is_slip_for(label->key, "metrics"))
            return TOML_FAIL(label, "unknown table '%s'; did you mean 'metrics'?", label->key);
        if (strcmp(label->key, "min") == 0 || strcmp(label->key, "max") == 0)
            return TOML_FAIL(label, "%s belongs under [benchmarks.metrics.NAME]", label->key);
    }
    return HWPICK_OK;
}

static hwpick_status read_entry(const struct toml_node *entry, struct limits *out)
{
    const struct toml_node *name = toml_find(entry, "name");
    const struct toml_node *state = toml_find(entry, "status");
    const struct toml_node *metrics = toml_find(entry, "metrics");
    name = name ? name : toml_find(entry, "gate");
    if (!name || !name->text || !*name->text)
        return TOML_FAIL(name ? name : entry, "a benchmark needs a name, as a string");
    bool is_unmeasured = state && hwpick__compare_strings(state->text, "unmeasured") == 0;
    if (state && !is_unmeasured && hwpick__compare_strings(state->text, "measured") != 0)
        return TOML_FAIL(state, "status is not \"measured\" or \"unmeasured\"");
    if (metrics && metrics->type != TOML_TYPE_TABLE)
        return TOML_FAIL(metrics, "metrics is not a table: write [benchmarks.metrics.NAME]");
    size_t count = metrics ? metrics->child_count : 0;
    hwpick_status status = check_labels(entry);
    for (size_t i = 0; status == HWPICK_OK && i < count; i++) {
        struct limit *limit = &out->items[out->count + i];
        *limit = (struct limit){name->text, metrics->children[i].key, -INFINITY, INFINITY, 0};
        status = read_metric(&metrics->children[i], limit);
    }
    if (!is_unmeasured)
        out->count += count;
    else if (count && status == HWPICK_OK)
        report_warning("%s:%zu: '%s' is unmeasured, so its limits do not apply", state->path,
                       state->line, name->text);
    return status;
}

static hwpick_status read_entries(struct hwpick__arena *arena, const struct toml_node *entries,
                                  struct limits *out)
{
    if (entries->type != TOML_TYPE_ARRAY)
        return TOML_FAIL(entries, "benchmarks is not an array of tables: write [[benchmarks]]");
    size_t most = 0;
    for (size_t i = 0; i < entries->child_count; i++) {
        const struct toml_node *metrics = toml_find(&entries->children[i], "metrics");
        most += metrics ? metrics->child_count : 0;
    }
    out->items = hwpick__arena_alloc(arena, most, sizeof *out->items);
    hwpick_status status = out->items ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < entries->child_count; i++)
        status = read_entry(&entries->children[i], out);
    return status;
}

hwpick_status limits_read(struct hwpick__arena *arena, const char *path, struct limits *out)
{
    *out = (struct limits){0};
    enum path_kind kind;
    hwpick_status status = path_examine(path, &kind);
    if (kind == PATH_ABSENT)
        return status;
    struct toml_node root;
    status = toml_read(arena, path, &root);
    if (status != HWPICK_OK)
        return status;
    for (size_t i = 0; i < root.child_count; i++) {
        const struct toml_node *node = &root.children[i];
        if (node->child_count && is_slip_for(node->key, "benchmarks"))
            return TOML_FAIL(node, "unknown table '%s'; did you mean 'benchmarks'?", node->key);
        if (node->child_count && strcmp(node->key, "metrics") == 0)
            return TOML_FAIL(node, "limits belong under [benchmarks.metrics.NAME]");
    }
    const struct toml_node *entries = toml_find(&root, "benchmarks");
    return entries ? read_entries(arena, entries, out) : HWPICK_OK;
}
