/* --save: the winner as a measured row of a policy. */
#include "base/file.h"
#include "common/message.h"
#include "tune.h"

#include <string.h>
#include <unistd.h>

/* A kernel needs no table before it is tuned, so a new name is no error. */
static void warn_of_misspelling(const struct hwpick_profile_index *index, const char *kernel)
{
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(kernel)};
    for (size_t i = 0; i < index->kernel_count; i++) {
        if (strcmp(index->kernels[i]->name, kernel) == 0)
            return;
        hwpick__nearest_offer(&nearest, index->kernels[i]->name);
    }
    struct suggestion suggestion = suggest(&nearest, "");
    if (*suggestion.text)
        report_warning("--save: '%s' will be a new kernel%s", kernel, suggestion.text);
}

/* A search may take hours, so a file that cannot take its result is refused first. */
static hwpick_status check_profile(const char *path, const char *kernel)
{
    struct hwpick__update update;
    hwpick_status status = hwpick__update_begin(&update, path, 0);
    hwpick__update_end(&update);
    /* Whoever is writing it now will have finished by then. */
    if (status != HWPICK_OK && status != HWPICK_ERR_BUSY)
        return status;
    if (access(path, F_OK) != 0)
        return HWPICK_OK;
    const struct hwpick_profile_index *index = NULL;
    status = as_input(hwpick_profile_index_create(&index, path));
    if (status == HWPICK_OK)
        warn_of_misspelling(index, kernel);
    hwpick_profile_index_destroy(index);
    return status;
}

hwpick_status save_winner(const struct tune *tune, const struct hwpick_tuning *result)
{
    const struct tune_settings *settings = tune->settings;
    if (!settings->save)
        return HWPICK_OK;
    const char *path = hwpick_profile_path(tune->context);
    if (!path)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--save needs --profile FILE or --app NAME");
    struct hwpick_policy_winner winner =
        *HWPICK_WINNER(.kernel = settings->save, .version = settings->kernel_version.value,
                       .device = settings->device, .when = settings->when, .names = tune->names,
                       .count = tune->width);
    const char *ones[HWPICK_MAX_TUNABLES];
    char note[128];
    if (result) {
        snprintf(note, sizeof note, "%.40s, the best of %zu",
                 cost_text(tune, tune_signed(tune, result->cost)).text, result->evaluations);
        winner.note = note;
        winner.values = result->best->values;
    } else {
        /* 1 suits a parameter of either type, and one that is scaled. */
        for (size_t i = 0; i < tune->width; i++)
            ones[i] = "1";
        winner.values = ones;
        winner.flags = HWPICK_WINNER_CHECK_ONLY;
    }
    hwpick_status status = hwpick_policy_record(tune->context, &winner);
    if (status != HWPICK_OK)
        return HWPICK__FAIL(status, "--save: %s", hwpick_last_error());
    status =
        result ? hwpick_profile_save(tune->context, NULL) : check_profile(path, settings->save);
    if (status == HWPICK_OK && result && !settings->quiet)
        report_note("saved as a row of '%s' in %s", settings->save, path);
    return status;
}
