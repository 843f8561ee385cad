#include "profile/save.h"

#include "base/clock.h"
#include "profile/alike.h"
#include "profile/declaration.h"
#include "profile/live.h"
#include "profile/load.h"
#include "profile/prune.h"
#include "profile/regrow.h"

#include <stdio.h>
#include <string.h>

/* Never a checksum, which is odd. It is the seal of trees whose series the file lacks. */
enum { NOWHERE_TO_SAVE = 2 };

enum { MOST_SAVE_TRIES = 6, LEASE_GROWTH = 4 };

hwpick_status hwpick__save_begin(struct hwpick__save *save, const char *path,
                                 struct hwpick__save_tries *tries)
{
    *save = (struct hwpick__save){.path = path};
    uint64_t start_ns = hwpick__now_ns();
    hwpick_status status =
        hwpick__update_lease(&save->update, path, tries->wait_ns, tries->lease_ns);
    uint64_t waited_ns = hwpick__now_ns() - start_ns;
    tries->wait_ns -= waited_ns < tries->wait_ns ? waited_ns : tries->wait_ns;
    tries->lease_ns *= LEASE_GROWTH;
    tries->count = status == HWPICK_OK ? tries->count + 1 : MOST_SAVE_TRIES;
    return status;
}

bool hwpick__save_again(const struct hwpick__save_tries *tries, hwpick_status status)
{
    return status == HWPICK_ERR_BUSY && tries->count < MOST_SAVE_TRIES;
}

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

hwpick_status hwpick__save_read(struct hwpick__save *save, bool carries)
{
    hwpick_status status = read_old_text(save);
    if (status != HWPICK_OK)
        return status == HWPICK_ERR_NOT_FOUND ? HWPICK_OK : status;
    struct hwpick__profile stored;
    struct hwpick__profile_source source =
        hwpick__profile_in_text(hwpick__text_of(&save->old_text), save->path);
    status = hwpick__profile_load(&stored, &source, (struct hwpick__request){.carries = carries});
    save->entries = stored.entries;
    return status;
}

hwpick_status hwpick__save_refuse(hwpick_status status)
{
    return HWPICK__FAIL(status, "%s; the file is left as it is", hwpick_last_error());
}

hwpick_status hwpick__save_survey(const struct hwpick__save *save,
                                  struct hwpick__contents *contents, const char *machine)
{
    struct hwpick__file file;
    hwpick_status status = hwpick__file_open(&file, save->path);
    if (status == HWPICK_OK)
        status = hwpick__contents_update(contents, &file, machine);
    else
        hwpick__contents_release(contents);
    hwpick__file_close(&file);
    return status == HWPICK_ERR_NOT_FOUND ? HWPICK_OK : status;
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
    hwpick__entries_push_all(list, copy);
    return status;
}

static bool is_in_contents(const struct hwpick__contents *contents,
                           const struct hwpick__entry *entry)
{
    const struct hwpick__place *place = NULL;
    while ((place = hwpick__places_next(&contents->listing.places, entry->declaration.name, place)))
        if (place->seal == entry->seal)
            return true;
    return entry->seal == NOWHERE_TO_SAVE;
}

static hwpick_status gather_list(struct hwpick__save *save, struct hwpick__entry *list,
                                 const struct hwpick__contents *contents,
                                 struct hwpick__entry **out)
{
    struct hwpick__entry *stored = save->entries;
    hwpick_status status = HWPICK_OK;
    for (struct hwpick__entry *entry = list; entry && status == HWPICK_OK; entry = entry->next) {
        const struct hwpick__entry *twin = hwpick__entries_seek(&stored, entry);
        bool is_saved = contents ? is_in_contents(contents, entry)
                                 : twin && twin->seal && twin->seal == entry->seal;
        /* An addition tells nothing of the seals of what it leaves out. */
        entry->saver = contents && is_saved ? NULL : save;
        if (!is_saved)
            status = copy_entry(out, entry);
    }
    *out = hwpick__entries_sort(*out);
    return status;
}

hwpick_status hwpick__save_gather(struct hwpick__save *save, struct hwpick__store *store,
                                  const struct hwpick__contents *contents)
{
    const struct hwpick__entry *measured = store->fresh;
    while (measured && !hwpick__entry_is_op(measured))
        measured = measured->next;
    snprintf(save->machine, sizeof save->machine, "%s", measured ? measured->machine : "");
    save->paid_calls = store->paid_calls;
    hwpick_status status = gather_list(save, store->fresh, contents, &save->added);
    return status == HWPICK_OK ? gather_list(save, store->grown, contents, &save->added_trees)
                               : status;
}

/* A summary must be united with those of other processes, which an addition does not read. */
static bool adds_summary(const struct hwpick__entry *list)
{
    while (list && !(list->live && list->series))
        list = list->next;
    return list != NULL;
}

hwpick_status hwpick__save_append(struct hwpick__save *save,
                                  const struct hwpick__contents *contents, bool *done)
{
    struct hwpick__entry *entries = hwpick__entries_merge(save->added, save->added_trees);
    save->added = save->added_trees = NULL;
    struct hwpick__buffer text = {0};
    size_t records = hwpick__addition_write(entries, &text);
    *done = !text.failed && !adds_summary(entries) &&
            hwpick__contents_have_room(contents, text.len, records);
    hwpick_status status = text.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
    if (*done && entries)
        status = hwpick__update_append(&save->update, contents->bytes, text.text, text.len);
    hwpick__buffer_release(&text);
    if (*done)
        save->entries = entries;
    else
        hwpick__entries_destroy(entries);
    return status;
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
    for (struct hwpick__entry *entry = save->entries; entry; entry = entry->next)
        if (all || hwpick__entries_seek(&added, entry) || hwpick__entries_seek(&added_trees, entry))
            entry->seal = 0;
    return hwpick__entries_read_carried(&save->entries, save->path);
}

static hwpick_status unite_and_regrow(struct hwpick__entry *entry, size_t paid_calls)
{
    bool is_new = false;
    hwpick_status status = hwpick__entry_unite(entry, paid_calls, &is_new);
    if (status != HWPICK_OK || !is_new)
        return status;
    hwpick__entry_prune_trees(entry, (const struct hwpick__entry *[HWPICK__TREE_HOMES]){entry});
    return hwpick__entry_regrow(entry);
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
    for (struct hwpick__entry *entry = save->entries; entry && status == HWPICK_OK;
         entry = entry->next)
        status = entry->live ? unite_and_regrow(entry, save->paid_calls) : HWPICK_OK;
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
        if (list->saver != save)
            continue;
        const struct hwpick__entry *twin = hwpick__entries_seek(&stored, list);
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
