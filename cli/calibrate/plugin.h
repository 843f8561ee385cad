/* A plug-in runs only in child processes. They keep the parent informed through shared memory,
 * which outlives a crash. */
#ifndef HWPICK_CLI_CALIBRATE_PLUGIN_H
#define HWPICK_CLI_CALIBRATE_PLUGIN_H

#include "calibrate.h"
#include "mishaps.h"

#include <stdatomic.h>

enum { PLUGIN_MAX_OPS = 1024, PLUGIN_NAME_BYTES = HWPICK_MAX_NAME_BYTES + 1 };

enum plugin_phase {
    PLUGIN_LOADING,
    PLUGIN_BETWEEN_CALLS,
    PLUGIN_PREPARE,
    PLUGIN_RESET,
    PLUGIN_SETUP,
    PLUGIN_RUN,
    PLUGIN_AGREE,
    PLUGIN_FINISHED
};

struct plugin_watch {
    /* The parent reads these two while the child runs, and the rest once it has ended. */
    atomic_uint phase; /* enum plugin_phase */
    atomic_uint calls;
    unsigned variant; /* Of the latest call. */
    uint64_t dims[HWPICK_MAX_DIMS];
    int exit_status; /* Once it has finished. */

    char dims_text[HWPICK_MAX_DIMS * (HWPICK_MAX_CATEGORIES + 2) * PLUGIN_NAME_BYTES];
    char variants[HWPICK_MAX_VARIANTS][PLUGIN_NAME_BYTES];

    struct passes passes; /* Of all attempts at this operation. */

    /* From plugin_list(). */
    char app[PLUGIN_NAME_BYTES];
    size_t op_count;
    char ops[PLUGIN_MAX_OPS][PLUGIN_NAME_BYTES];
};

struct plugin_task {
    const struct calibrate_settings *settings;
    struct plugin_watch *watch;
    size_t op_index;
    struct mishaps mishaps; /* Of earlier attempts. */
};

/* These run in the child, report their own failures, and return an exit status. */
typedef int plugin_child_fn(const struct plugin_task *task);

/* Checks every declaration, and that the profile can be used. */
plugin_child_fn plugin_list;
/* Measures and saves one operation, without the calls that crashed. */
plugin_child_fn plugin_measure;

#endif
