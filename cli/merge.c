/* hwpick merge: many machines' profiles into one to ship. */
#include "base/file.h"
#include "commands.h"
#include "common/message.h"

#include <hwpick/profile.h>
#include <string.h>

struct settings {
    const char *output;
};

static const struct option_spec options[] = {
    {"output", OPTION_TEXT, offsetof(struct settings, output), "FILE",
     "The profile to create or add to"},
};

/* The merge's own status would not tell an unreadable input from an unwritable output. */
static hwpick_status check_readable(const struct operands *inputs)
{
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < inputs->count; i++) {
        struct hwpick__file file;
        status = hwpick__file_open(&file, inputs->items[i]);
        hwpick__file_close(&file);
    }
    return as_input(status);
}

static int run(const void *parsed, const struct operands *inputs)
{
    const struct settings *settings = parsed;
    if (!settings->output || !inputs->count)
        return command_misused("give --output FILE and at least one profile");
    if (strcmp(settings->output, "-") == 0)
        return command_misused("--output takes a file: a profile is not written to stdout");
    hwpick_status status = check_readable(inputs);
    if (status == HWPICK_OK)
        status = hwpick_profile_merge(settings->output, inputs->items, inputs->count);
    return report_status(status);
}

const struct command merge_command = {
    .name = "merge",
    .summary = "Join profiles from many machines into one",
    .usage = "--output FILE PROFILE...",
    .details = "Of two records for one thing the newer stays, whatever the order of the inputs.\n"
               "What was learnt live is joined, call by call.\n"
               "What FILE holds is kept too: remove it first to start afresh.",
    COMMAND_OPTIONS(options, struct settings),
    .takes_operands = true,
    .run = run,
};
