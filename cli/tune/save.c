/* --save: the winner as a measured row of a policy. */
#include "common/message.h"
#include "common/stored.h"
#include "tune.h"

#include <string.h>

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

static hwpick_status check_profile(const char *path, const char *kernel)
{
    const struct hwpick_profile_index *index = NULL;
    hwpick_status status = stored_check_target(path);
    if (status == HWPICK_OK && hwpick_profile_outline_create(&index, path) == HWPICK_OK)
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
        snprintf(note, sizeof note, "%.40s, the best of %zu%s",
                 cost_text(tune, tune_signed(tune, result->cost)).text, result->evaluations,
                 tune_is_checked(tune) ? "" : ", unchecked");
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
