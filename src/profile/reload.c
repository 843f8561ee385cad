#include "profile/reload.h"

#include "profile/load.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Adds to the front of `list`. HWPICK_ERR_NOT_FOUND: the file has changed. */
static hwpick_status read_place(struct hwpick__entry **list,
                                const struct hwpick__profile_source *file,
                                const struct hwpick__place *place, struct hwpick__request request)
{
    enum { SEAL_END_BYTES = 32 };
    char seal[SEAL_END_BYTES];
    snprintf(seal, sizeof seal, " %" PRIu64, place->seal);
    uint64_t end = (uint64_t)place->offset + place->bytes;
    struct hwpick__buffer before = {0};
    hwpick_status status =
        hwpick__profile_bytes(file, place->offset - SEAL_END_BYTES, place->offset, &before);
    if (status == HWPICK_OK && (end > file->bytes || !strstr(before.text, seal)))
        status = HWPICK_ERR_NOT_FOUND;
    hwpick__buffer_release(&before);
    return status == HWPICK_OK ? hwpick__entry_read(list, file, place->offset, end, request)
                               : status;
}

/* `file` is needed only for one whose text is not held. */
static hwpick_status read_older(struct hwpick__entry **list, const struct hwpick__store *store,
                                const struct hwpick__profile_source *file,
                                const struct hwpick__place *place)
{
    struct hwpick__request request = {.machine = store->older_machine};
    struct hwpick__profile_source held =
        hwpick__profile_in_text(hwpick__text_of(&store->older.held), "the profile");
    if (place->held_at)
        return hwpick__entry_read(list, &held, place->held_at - 1,
                                  place->held_at - 1 + place->bytes, request);
    request.skips_calls = true;
    return read_place(list, file, place, request);
}

/* An addition may hold only part of an operation, or only a tree for it. */
static hwpick_status join_older_twins(struct hwpick__store *store, struct hwpick__entry **entries,
                                      const struct hwpick__profile_source *source)
{
    struct hwpick__entry *twins = NULL;
    hwpick_status status = HWPICK_OK;
    for (const struct hwpick__entry *entry = *entries; entry; entry = entry->next) {
        const struct hwpick_op_params *op = &entry->declaration;
        struct hwpick__place *place = NULL;
        while (status == HWPICK_OK &&
               (place = hwpick__places_next(&store->older, op->name, place))) {
            if (place->is_read || !hwpick__place_may_serve(place, entry->app, op) ||
                hwpick__compare_strings(place->build, entry->build) != 0)
                continue;
            status = read_older(&twins, store, source, place);
            place->is_read = true;
        }
    }
    *entries = hwpick__entries_merge(*entries, hwpick__entries_sort(twins));
    return status;
}

hwpick_status hwpick__store_load_current(struct hwpick__store *store, struct hwpick__profile *out,
                                         const struct hwpick__profile_source *source,
                                         struct hwpick__request request)
{
    hwpick__places_release(&store->older);
    store->older_machine = request.machine;
    request.older = &store->older;
    hwpick_status status = hwpick__profile_load(out, source, request);
    if (status == HWPICK_OK && store->older.count)
        status = join_older_twins(store, &out->entries, source);
    if (status != HWPICK_OK)
        hwpick__places_release(&store->older);
    return status;
}

static void take_reloaded(struct hwpick__store *store, struct hwpick__entry *entries, bool *changed)
{
    *changed |= entries != NULL;
    if (entries)
        hwpick__store_take(store, &store->loaded, hwpick__entries_sort(entries));
}

/* Of other builds' summaries only the latest is used, so a start need not parse the rest. */
static bool has_summary(const struct hwpick__store *store, const struct hwpick_op_params *op)
{
    for (struct hwpick__store_cursor at = {0}; hwpick__store_next(store, op->name, &at);)
        if (at.entry->live && at.list == HWPICK__LOADED &&
            at.entry->declaration.version == op->version &&
            hwpick__compare_strings(at.entry->declaration.configuration, op->configuration) == 0)
            return true;
    return false;
}

static struct hwpick__place *next_to_recall(const struct hwpick__store *store,
                                            const struct hwpick_op_params *op,
                                            const struct hwpick__build *build,
                                            struct hwpick__place *place)
{
    while ((place = hwpick__places_next(&store->older, op->name, place)))
        if (!place->is_read && hwpick__place_may_serve(place, store->app, op) &&
            (!build || !place->build ||
             (build->modules &&
              hwpick__modules_match(build->modules, &build->anchors, place->build))))
            break;
    return place;
}

bool hwpick__store_has_older(const struct hwpick__store *store, const struct hwpick_op_params *op)
{
    return next_to_recall(store, op, NULL, NULL) != NULL;
}

hwpick_status hwpick__store_recall(struct hwpick__store *store, const struct hwpick_op_params *op,
                                   const struct hwpick__build *build, bool *changed)
{
    struct hwpick__file file = {.fd = -1};
    struct hwpick__entry *entries = NULL;
    hwpick_status status = HWPICK_OK;
    struct hwpick__place *place = NULL;
    bool skips_live = !build && has_summary(store, op);
    while (status == HWPICK_OK && (place = next_to_recall(store, op, build, place))) {
        if (place->is_live && place->build && skips_live)
            continue;
        if (!place->held_at && file.fd == -1)
            status = hwpick__file_open(&file, hwpick__path_now(&store->path));
        struct hwpick__profile_source source = hwpick__profile_in_file(&file);
        if (status == HWPICK_OK)
            status = read_older(&entries, store, &source, place);
    }
    hwpick__file_close(&file);
    take_reloaded(store, entries, changed);
    if (status != HWPICK_OK && status != HWPICK_ERR_NO_MEMORY)
        status = hwpick__store_reload(store, store->older_machine, op, changed);
    if (status == HWPICK_ERR_NO_MEMORY)
        return status;
    for (place = NULL; (place = next_to_recall(store, op, build, place));)
        place->is_read = true;
    return HWPICK_OK;
}

/* HWPICK_ERR_NOT_FOUND: the file's contents are not listed, or not rightly. */
static hwpick_status read_listed(struct hwpick__store *store, const char *machine,
                                 const struct hwpick_op_params *op, struct hwpick__entry **out)
{
    struct hwpick__contents *contents = &store->contents;
    struct hwpick__file file;
    hwpick_status status = hwpick__file_open(&file, hwpick__path_now(&store->path));
    struct hwpick__profile_source source = hwpick__profile_in_file(&file);
    if (status == HWPICK_OK)
        status = hwpick__contents_update(contents, &file, machine);
    const struct hwpick__place *place = NULL;
    while (status == HWPICK_OK && contents->is_listed &&
           (place = hwpick__places_next(&contents->listing.places, op->name, place)))
        if (hwpick__place_may_serve(place, store->app, op))
            status = read_place(out, &source, place, (struct hwpick__request){.machine = machine});
    hwpick__file_close(&file);
    if (status == HWPICK_OK)
        return contents->is_listed ? HWPICK_OK : HWPICK_ERR_NOT_FOUND;
    hwpick__contents_release(contents);
    hwpick__entries_destroy(*out);
    *out = NULL;
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_ERR_NOT_FOUND;
}

hwpick_status hwpick__store_reload(struct hwpick__store *store, const char *machine,
                                   const struct hwpick_op_params *op, bool *changed)
{
    /* Listing the file reads other machines' sections too, which one reload does not repay. */
    struct hwpick__profile profile = {0};
    hwpick_status status = store->has_reloaded ? read_listed(store, machine, op, &profile.entries)
                                               : HWPICK_ERR_NOT_FOUND;
    store->has_reloaded = true;
    if (status == HWPICK_ERR_NOT_FOUND)
        status =
            hwpick__profile_load_from(&profile, hwpick__path_now(&store->path),
                                      (struct hwpick__request){.machine = machine, .op = op->name});
    take_reloaded(store, profile.entries, changed);
    return status;
}
