#include "profile/fetch.h"

#include "profile/additions.h"
#include "profile/load.h"
#include "profile/sections.h"

#include <string.h>

enum fetch_place { FROM_TEXT, FROM_PATH, FETCH_PLACES };

/* `*twin` is in `out`, or NULL. Only a lack of memory is a failure. */
static hwpick_status load_twin(const struct hwpick__store *store, int place,
                               const struct hwpick__entry *entry, struct hwpick__request request,
                               struct hwpick__profile *out, struct hwpick__entry **twin)
{
    request.machine = entry->machine;
    request.op = entry->declaration.name;
    struct hwpick__profile_source text = hwpick__profile_in_memory(store->text);
    hwpick_status status = HWPICK_OK;
    *out = (struct hwpick__profile){0};
    if (place == FROM_TEXT && text.bytes)
        status = hwpick__profile_load(out, &text, request);
    else if (place == FROM_PATH && store->path.given)
        status = hwpick__profile_load_from(out, hwpick__path_now(&store->path), request);
    struct hwpick__entry *rest = out->entries;
    *twin = hwpick__entries_seek(&rest, entry);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_OK;
}

static bool lacks_points(const struct hwpick__series *series)
{
    return series->points.count && !series->points.bytes;
}

static bool lacks_points_somewhere(const struct hwpick__entry *entry)
{
    const struct hwpick__series *series = entry->series;
    while (series && !lacks_points(series))
        series = series->next;
    return series != NULL;
}

static bool any_lacks_points(const struct hwpick__entry *list)
{
    while (list && !lacks_points_somewhere(list))
        list = list->next;
    return list != NULL;
}

/* Appends the sections that `list` lacks points of. `*found` is cleared if one is out of order. */
static hwpick_status copy_sections(const struct hwpick__entry *list,
                                   const struct hwpick__profile_source *source,
                                   struct hwpick__buffer *out, bool *found)
{
    const char *last = "";
    for (; list; list = list->next) {
        if (strcmp(list->machine, last) == 0 || !lacks_points_somewhere(list))
            continue;
        last = list->machine;
        struct hwpick__excerpt excerpt;
        hwpick_status status = hwpick__profile_excerpt(source, last, &excerpt);
        if (status == HWPICK_OK && !out->len)
            status = hwpick__profile_bytes(source, 0, excerpt.header_end, out);
        /* With room for the last line, so that adding it does not move them all. */
        if (status == HWPICK_OK &&
            !hwpick__reserve(&out->text, &out->capacity,
                             out->len + (size_t)(excerpt.to - excerpt.from) + 8, 1))
            status = HWPICK_ERR_NO_MEMORY;
        if (status == HWPICK_OK)
            status = hwpick__profile_bytes(source, excerpt.from, excerpt.to, out);
        if (status != HWPICK_OK)
            return status;
        *found &= excerpt.found;
    }
    return HWPICK_OK;
}

hwpick_status hwpick__store_copy_text(struct hwpick__store *store, struct hwpick__span text)
{
    struct hwpick__profile_source source = hwpick__profile_in_memory(text);
    struct hwpick__buffer *copy = &store->text_copy;
    if (!any_lacks_points(store->shipped) && !any_lacks_points(store->lenders))
        return HWPICK_OK;
    hwpick_status status = hwpick__additions_find(&source);
    bool found = !source.additions_at;
    if (status == HWPICK_OK && found)
        status = copy_sections(store->shipped, &source, copy, &found);
    if (status == HWPICK_OK && found)
        status = copy_sections(store->lenders, &source, copy, &found);
    if (status != HWPICK_OK)
        return status;
    copy->len = found ? copy->len : 0;
    hwpick__buffer_add(copy, found ? "\nend\n" : source.text, found ? 5 : (size_t)source.bytes);
    store->text = hwpick__text_of(copy);
    return copy->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static void adopt_points(struct hwpick__series *series, struct hwpick__entry *twin)
{
    for (struct hwpick__series *found = twin->series; found; found = found->next) {
        if (found->points.bytes && found->points.digest == series->points.digest &&
            found->points.count == series->points.count &&
            strcmp(found->variant, series->variant) == 0) {
            series->points = found->points;
            series->lost = false;
            found->points = (struct hwpick__packed){0};
            return;
        }
    }
}

hwpick_status hwpick__store_read_points(struct hwpick__store *store,
                                        const struct hwpick__series *series)
{
    if (!lacks_points(series))
        return HWPICK_OK;
    struct hwpick__entry *entry = series->entry;
    for (int place = 0; store && place < FETCH_PLACES && lacks_points(series); place++) {
        struct hwpick__profile profile;
        struct hwpick__entry *twin;
        hwpick_status status = load_twin(
            store, place, entry, (struct hwpick__request){.skips_forks = true}, &profile, &twin);
        for (struct hwpick__series *each = entry->series; twin && each; each = each->next)
            if (lacks_points(each))
                adopt_points(each, twin);
        hwpick__entries_destroy(profile.entries);
        if (status != HWPICK_OK)
            return status;
    }
    if (!lacks_points(series))
        return HWPICK_OK;
    for (struct hwpick__series *each = entry->series; each; each = each->next)
        each->lost = lacks_points(each);
    if (store)
        store->losses++;
    return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND,
                        "the profile has lost the timings of '%s' since it was opened",
                        entry->declaration.name);
}

hwpick_status hwpick__store_read_forks(const struct hwpick__store *store,
                                       const struct hwpick__entry *entry,
                                       struct hwpick__stored_tree *stored)
{
    struct hwpick__request request = {
        .skips_calls = true, .skips_forks = true, .tree_key = stored->key};
    hwpick_status status = HWPICK_OK;
    for (int place = 0; store && place < FETCH_PLACES && !stored->tree.forks; place++) {
        struct hwpick__profile profile;
        struct hwpick__entry *twin;
        status = load_twin(store, place, entry, request, &profile, &twin);
        struct hwpick__stored_tree *found = twin ? twin->trees : NULL;
        while (found && (found->key != stored->key || found->root_count != stored->root_count))
            found = found->next;
        if (found) {
            stored->tree = found->tree;
            found->tree = (struct hwpick__tree){0};
        }
        hwpick__entries_destroy(profile.entries);
        if (status != HWPICK_OK)
            break;
    }
    return status;
}
