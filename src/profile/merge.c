/* Joining many profiles into one, which serves any build. */
#include "profile/load.h"
#include "profile/regrow.h"
#include "profile/save.h"

#include <hwpick/profile.h>

/* By halves, so that an entry takes part in log2(count) merges and not in `count`. */
static hwpick_status load_merged(struct hwpick__entry **out, const char *const *paths, size_t count)
{
    if (count == 1) {
        struct hwpick__profile profile;
        hwpick_status status = hwpick__profile_load_path(&profile, paths[0], NULL);
        *out = profile.entries;
        return status;
    }
    struct hwpick__entry *halves[2] = {NULL, NULL};
    hwpick_status status = load_merged(&halves[0], paths, count / 2);
    if (status == HWPICK_OK)
        status = load_merged(&halves[1], paths + count / 2, count - count / 2);
    *out = hwpick__entries_merge(halves[0], halves[1]);
    return status;
}

static hwpick_status check_merge_paths(const char *path, const char *const *inputs, size_t count)
{
    if (!path || !*path || !inputs || !count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "a merge needs an output and at least one input");
    for (size_t i = 0; i < count; i++)
        if (!inputs[i])
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "inputs[%zu] is NULL", i);
    return HWPICK_OK;
}

/* Growing trees takes long, and nothing shows that it goes on. */
#define MERGE_LEASE_NS (10000 * HWPICK_MS)

/* Takes `entries` over. */
static hwpick_status merge_into_file(struct hwpick__entry *entries, const char *path,
                                     struct hwpick__save_tries *tries)
{
    struct hwpick__save save;
    hwpick_status status = hwpick__save_begin(&save, path, tries);
    if (status == HWPICK_OK && (status = hwpick__save_read(&save, false)) != HWPICK_OK)
        status = hwpick__save_refuse(status);
    save.entries = hwpick__entries_fold_builds(save.entries);
    save.added = hwpick__entries_fold_builds(entries);
    if (status == HWPICK_OK)
        status = hwpick__save_merge(&save);
    for (struct hwpick__entry *entry = save.entries; entry && status == HWPICK_OK;
         entry = entry->next)
        status = hwpick__entry_regrow(entry);
    if (status == HWPICK_OK)
        status = hwpick__save_commit(&save);
    hwpick__save_end(&save);
    return status;
}

hwpick_status hwpick_profile_merge(const char *path, const char *const *inputs, size_t input_count)
{
    hwpick_status status = check_merge_paths(path, inputs, input_count);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__save_tries tries = {.wait_ns = HWPICK__SAVE_WAIT_NS, .lease_ns = MERGE_LEASE_NS};
    do {
        struct hwpick__entry *entries = NULL;
        status = load_merged(&entries, inputs, input_count);
        if (status != HWPICK_OK) {
            hwpick__entries_destroy(entries);
            return status;
        }
        status = merge_into_file(entries, path, &tries);
    } while (hwpick__save_again(&tries, status));
    return status;
}
