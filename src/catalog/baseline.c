/* Tells a mistyped hardware id from one that has no baseline yet. */
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/text.h"

#include <hwpick/baseline.h>
#include <hwpick/identify.h>

#include <string.h>

struct owned_refusal {
    struct hwpick_refusal refusal; /* First, so that a pointer to it leads back here. */
    struct hwpick__buffer text;
    char *nearest;
};

static bool ids_are_valid(const char *const *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!ids || !ids[i])
            return false;
    return true;
}

static bool ids_include(const char *const *ids, size_t count, const char *id)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(ids[i], id) == 0)
            return true;
    return false;
}

static void add_class_id(struct hwpick__buffer *text, const char *before, const char *id)
{
    hwpick__buffer_puts(text, before);
    size_t start = text->len;
    hwpick__buffer_puts(text, id);
    if (!text->failed)
        hwpick__make_printable(text->text + start);
}

static void add_registered_classes(struct hwpick__buffer *text,
                                   const struct hwpick_baseline_query *query)
{
    for (size_t i = 0; hwpick_class_at(i); i++)
        add_class_id(text, i ? ", " : "Registered classes: ", hwpick_class_at(i)->id);
    for (size_t i = 0; i < query->registered_count; i++) {
        const char *id = query->registered[i];
        if (!hwpick_class_find(id) && !ids_include(query->registered, i, id))
            add_class_id(text, ", ", id);
    }
    hwpick__buffer_puts(text, "\n");
}

static void add_recorded_classes(struct hwpick__buffer *text,
                                 const struct hwpick_baseline_query *query)
{
    hwpick__buffer_puts(text, "Classes with baselines: ");
    for (size_t i = 0; i < query->recorded_count; i++)
        add_class_id(text, i ? ", " : "", query->recorded[i]);
    hwpick__buffer_puts(text, query->recorded_count ? "\n" : "none\n");
}

static const char *nearest_class(const struct hwpick_baseline_query *query)
{
    char lowered[64];
    size_t len = 0;
    for (; query->id[len] && len < sizeof lowered; len++)
        lowered[len] = hwpick__lower(query->id[len]);
    /* A tie goes to the first offered, so the caller's own classes lead. */
    struct hwpick__nearest nearest = {.typed = {lowered, len}};
    for (size_t i = 0; i < query->recorded_count; i++)
        hwpick__nearest_offer(&nearest, query->recorded[i]);
    for (size_t i = 0; i < query->registered_count; i++)
        hwpick__nearest_offer(&nearest, query->registered[i]);
    for (size_t i = 0; hwpick_class_at(i); i++)
        hwpick__nearest_offer(&nearest, hwpick_class_at(i)->id);
    return nearest.name;
}

static void refuse_unknown_class(struct owned_refusal *owned,
                                 const struct hwpick_baseline_query *query)
{
    struct hwpick__buffer *text = &owned->text;
    owned->refusal.kind = HWPICK_REFUSAL_UNKNOWN_CLASS;
    if (strcmp(query->id, "unknown") == 0) {
        hwpick__buffer_puts(text, "the hardware is unknown, and nothing is filed under 'unknown': "
                                  "name its class\n");
    } else {
        owned->refusal.nearest = owned->nearest = hwpick__strdup(nearest_class(query));
        text->failed |= !owned->nearest;
        add_class_id(text, "unknown hardware class '", query->id);
        add_class_id(text, "'; did you mean '", owned->nearest ? owned->nearest : "");
        hwpick__buffer_puts(text, "'?\n");
    }
    add_registered_classes(text, query);
}

static void refuse_no_baseline(struct owned_refusal *owned,
                               const struct hwpick_baseline_query *query)
{
    owned->refusal.kind = HWPICK_REFUSAL_NO_BASELINE;
    add_class_id(&owned->text, "no baseline for '", query->id);
    hwpick__buffer_puts(&owned->text, "' yet\n");
    if (query->record_command)
        hwpick__buffer_printf(&owned->text, "To record one:\n  %s\n", query->record_command);
    if (query->record_path)
        hwpick__buffer_printf(&owned->text, "It will be written to %s\n", query->record_path);
}

static hwpick_status read_baseline_query(struct hwpick_baseline_query *copy,
                                         const struct hwpick_baseline_query *given)
{
    hwpick_status status = hwpick__params_copy(copy, sizeof *copy, given, "hwpick_baseline_query");
    if (status == HWPICK_OK)
        status =
            hwpick__check_flags(copy->flags, HWPICK_BASELINE_DETECTED, "hwpick_baseline_query");
    if (status != HWPICK_OK)
        return status;
    if (!copy->id || !ids_are_valid(copy->registered, copy->registered_count) ||
        !ids_are_valid(copy->recorded, copy->recorded_count))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the id or a listed class is NULL");
    return HWPICK_OK;
}

hwpick_status hwpick_baseline_check(const struct hwpick_refusal **out,
                                    const struct hwpick_baseline_query *query)
{
    if (!out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the output pointer is NULL");
    *out = NULL;
    struct hwpick_baseline_query copy;
    hwpick_status status = read_baseline_query(&copy, query);
    if (status != HWPICK_OK)
        return status;
    bool is_named = *copy.id && strcmp(copy.id, "unknown") != 0;
    if (is_named && ids_include(copy.recorded, copy.recorded_count, copy.id))
        return HWPICK_OK;

    struct owned_refusal *owned = hwpick__alloc(1, sizeof *owned);
    if (!owned)
        return HWPICK_ERR_NO_MEMORY;
    if (is_named && (copy.flags & HWPICK_BASELINE_DETECTED || hwpick_class_find(copy.id) ||
                     ids_include(copy.registered, copy.registered_count, copy.id)))
        refuse_no_baseline(owned, &copy);
    else
        refuse_unknown_class(owned, &copy);
    add_recorded_classes(&owned->text, &copy);
    if (owned->text.failed) {
        hwpick_refusal_destroy(&owned->refusal);
        return HWPICK_ERR_NO_MEMORY;
    }
    owned->refusal.text = owned->text.text;
    *out = &owned->refusal;
    return HWPICK_OK;
}

void hwpick_refusal_destroy(const struct hwpick_refusal *refusal)
{
    struct owned_refusal *owned = (struct owned_refusal *)refusal;
    if (!owned)
        return;
    hwpick__buffer_release(&owned->text);
    free(owned->nearest);
    free(owned);
}
