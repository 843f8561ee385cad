#include "profile/save.h"

#include "profile/alike.h"
#include "profile/declaration.h"
#include "profile/load.h"
#include "profile/prune.h"

#include <stdio.h>
#include <string.h>

/* Never a checksum, which is odd. It is the seal of trees whose series the file lacks. */
enum { NOWHERE_TO_SAVE = 2 };

static hwpick_status read_old_text(struct hwpick__save *save)
{
    struct hwpick__file file;
    hwpick_status status = hwpick__file_open(&file, save->path);
    struct hwpick__profile_source source = hwpick__profile_in_file(&file);
    if (status == HWPICK_OK)
        status = hwpick__profile_check_size(&source);
    if (status == HWPICK_OK)
        status = hwpick__profile_bytes(&source, 0, source.bytes, &save->old_text);
    hwpick__file_close(&file);
    return status;
}

hwpick_status hwpick__save_begin(struct hwpick__save *save, const char *path, bool carries,
                                 uint64_t wait_ns)
{
    *save = (struct hwpick__save){.path = path};
    hwpick_status status = hwpick__update_begin(&save->update, path, wait_ns);
    if (status != HWPICK_OK)
        return status;
    status = read_old_text(save);
    if (status == HWPICK_ERR_NOT_FOUND)
        return HWPICK_OK;
    struct hwpick__profile stored = {0};
    struct hwpick__profile_source source =
        hwpick__profile_in_text(hwpick__text_of(&save->old_text), path);
    if (status == HWPICK_OK)
        status =
            hwpick__profile_load(&stored, &source, (struct hwpick__request){.carries = carries});
    save->entries = stored.entries;
    return status == HWPICK_OK
               ? HWPICK_OK
               : HWPICK__FAIL(status, "%s; the file is left as it is", hwpick_last_error());
}

static void push_entries(struct hwpick__entry **list, struct hwpick__entry *entries)
{
    while (entries) {
        struct hwpick__entry *entry = entries;
        entries = entry->next;
        entry->next = *list;
        *list = entry;
    }
}

/* A copy by way of text proves that it can be read back. */
static hwpick_status copy_entry(struct hwpick__entry **list, const struct hwpick__entry *entry)
{
    struct hwpick__buffer text = {0};
    hwpick__entry_write(entry, &(struct hwpick__output){.text = &text});
    struct hwpick__entry *copy = NULL;
    hwpick_status status = text.failed ? HWPICK_ERR_NO_MEMORY
                                       : hwpick__entry_parse(&copy, hwpick__text_of(&text),
                                                             entry->machine, "new measurements");
    hwpick__buffer_release(&text);
    push_entries(list, copy);
    return status;
}

static hwpick_status gather_unsaved(struct hwpick__save *save, struct hwpick__entry *list,
                                    struct hwpick__entry **out)
{
    struct hwpick__entry *stored = save->entries;
    hwpick_status status = HWPICK_OK;
    for (struct hwpick__entry *entry = list; entry && status == HWPICK_OK; entry = entry->next) {
        const struct hwpick__entry *twin = hwpick__entries_seek(&stored, entry);
        entry->saver = save;
        if (!twin || !twin->seal || twin->seal != entry->seal)
            status = copy_entry(out, entry);
    }
    *out = hwpick__entries_sort(*out);
    return status;
}

hwpick_status hwpick__save_gather(struct hwpick__save *save, struct hwpick__store *store)
{
    const struct hwpick__entry *measured = store->fresh;
    while (measured && !hwpick__entry_is_op(measured))
        measured = measured->next;
    snprintf(save->machine, sizeof save->machine, "%s", measured ? measured->machine : "");
    hwpick_status status = gather_unsaved(save, store->fresh, &save->added);
    return status == HWPICK_OK ? gather_unsaved(save, store->grown, &save->added_trees) : status;
}

static size_t count_machines(const struct hwpick__entry *list)
{
    size_t count = 0;
    for (; list; list = list->next)
        count += !list->next || strcmp(list->machine, list->next->machine) != 0;
    return count;
}

/* Reads the carried entries that something is added to, or all if the index may need them. */
static hwpick_status read_carried(struct hwpick__save *save)
{
    bool all = count_machines(save->entries) + count_machines(save->added) > HWPICK__MAX_LENDERS;
    struct hwpick__entry *added = save->added;
    struct hwpick__entry *added_trees = save->added_trees;
    struct hwpick__entry *read = NULL;
    hwpick_status status = HWPICK_OK;
    for (struct hwpick__entry **link = &save->entries; *link && status == HWPICK_OK;) {
        struct hwpick__entry *entry = *link;
        if (!entry->carried.at || !(all || hwpick__entries_seek(&added, entry) ||
                                    hwpick__entries_seek(&added_trees, entry))) {
            link = &entry->next;
            continue;
        }
        struct hwpick__entry *whole;
        status = hwpick__entry_parse(&whole, entry->carried, entry->machine, save->path);
        push_entries(&read, whole);
        *link = entry->next;
        entry->next = NULL;
        hwpick__entries_destroy(entry);
    }
    save->entries = hwpick__entries_merge(save->entries, hwpick__entries_sort(read));
    return status;
}

hwpick_status hwpick__save_merge(struct hwpick__save *save)
{
    hwpick_status status = read_carried(save);
    if (status != HWPICK_OK)
        return status;
    save->entries = hwpick__entries_merge(save->entries, save->added);
    save->added = NULL;
    struct hwpick__entry *rest = save->entries;
    for (struct hwpick__entry *entry = save->added_trees; entry; entry = entry->next) {
        struct hwpick__entry *twin = hwpick__entries_seek(&rest, entry);
        if (!twin)
            continue;
        twin->trees = hwpick__trees_merge(twin->trees, entry->trees);
        entry->trees = NULL;
        /* Only one whose tree was grown for another `valid` has a date. */
        if (entry->updated_us <= twin->updated_us)
            continue;
        twin->updated_us = entry->updated_us;
        status = hwpick__declaration_copy(&twin->arena, &twin->declaration, &entry->declaration);
        if (status != HWPICK_OK)
            return status;
    }
    if (save->machine[0])
        status = hwpick__entries_drop_superseded(&save->entries, save->machine);
    hwpick__entries_prune_trees(save->entries);
    return status;
}

hwpick_status hwpick__save_commit(struct hwpick__save *save)
{
    struct hwpick__buffer text = {0};
    text.failed =
        !hwpick__reserve(&text.text, &text.capacity, save->old_text.len + HWPICK__BULKY_BYTES, 1);
    size_t records = hwpick__profile_write(save->entries, &text);
    hwpick_status status = HWPICK_OK;
    if (text.failed)
        status = HWPICK_ERR_NO_MEMORY;
    else if (text.len > HWPICK__MAX_PROFILE_BYTES || records > HWPICK__MAX_PROFILE_RECORDS)
        status = HWPICK__FAIL(
            HWPICK_ERR_IO, "%s would outgrow a profile's limit of %sB or %d records", save->path,
            hwpick__size_text(HWPICK__MAX_PROFILE_BYTES).text, HWPICK__MAX_PROFILE_RECORDS);
    else
        status = hwpick__update_commit(&save->update, text.text, text.len);
    hwpick__buffer_release(&text);
    return status;
}

static void note_seals(const struct hwpick__save *save, struct hwpick__entry *list)
{
    struct hwpick__entry *stored = save->entries;
    for (; list; list = list->next) {
        const struct hwpick__entry *twin = hwpick__entries_seek(&stored, list);
        if (list->saver == save)
            list->seal = twin ? twin->seal : NOWHERE_TO_SAVE;
    }
}

void hwpick__save_acknowledge(const struct hwpick__save *save, struct hwpick__store *store)
{
    note_seals(save, store->fresh);
    note_seals(save, store->grown);
}

void hwpick__save_end(struct hwpick__save *save)
{
    hwpick__update_end(&save->update);
    hwpick__entries_destroy(save->entries);
    hwpick__entries_destroy(save->added);
    hwpick__entries_destroy(save->added_trees);
    hwpick__buffer_release(&save->old_text);
}
