/* hwpick calibrate: what its three sources of timings share. */
#ifndef HWPICK_CLI_CALIBRATE_CALIBRATE_H
#define HWPICK_CLI_CALIBRATE_CALIBRATE_H

#include "common/answer.h"
#include "common/call_table.h"
#include "common/options.h"
#include "common/route_table.h"
#include "expr/guard.h"

#include <hwpick.h>

enum metric { METRIC_WALL, METRIC_STDOUT };

struct calibrate_settings {
    const char *profile;
    const char *op;
    const char *app;
    bool json;
    bool quiet;

    const char *from;
    unsigned decimal; /* enum csv_decimal */
    const char *plugin;
    struct option_list variants;
    const char *sizes;
    const char *calls;
    const char *where;
    unsigned metric; /* enum metric */
    bool check;
    bool no_check;
    struct answer_options answer;

    const char *dims;
    struct option_count op_version;
    struct option_list needs;
    struct option_list valid;
    struct option_list when;
    struct option_list variant_versions;
    uint64_t idle_ns;

    uint64_t budget_ns;
    uint64_t timeout_ns;
    bool recheck;
};

/* These return an exit status. */
int calibrate_from_csv(const struct calibrate_settings *settings);
int calibrate_from_commands(const struct calibrate_settings *settings);
int calibrate_from_plugin(const struct calibrate_settings *settings);

/* An operation as the command line declares it. */
struct declaration {
    struct hwpick_op_params params;
    struct hwpick_variant variants[HWPICK_MAX_VARIANTS];
    struct variant_names names;
    struct hwpick__dims dims;
    struct hwpick__arena arena;
};

/* Has no variants yet. Release its arena after any result. */
hwpick_status declaration_start(struct declaration *declaration,
                                const struct calibrate_settings *settings);
/* Declares the variants in `names`, with --needs, --valid, --when and --variant-version. */
hwpick_status declaration_finish(struct declaration *declaration,
                                 const struct calibrate_settings *settings);

/* ranges.c: sets the workload's calls from --sizes or --calls, and --where. */
hwpick_status ranges_read(struct declaration *declaration,
                          const struct calibrate_settings *settings,
                          struct hwpick_workload *workload);

/* One operation on its way into the profile. Set the first three fields. */
struct job {
    const struct calibrate_settings *settings;
    const char *app;
    const struct hwpick_op_params *params;

    const char *path;
    hwpick_context *context;
    hwpick_op *op;
    struct hwpick__dims dims;
    bool ran_short; /* Measuring took most of the budget. */
    struct hwpick__arena arena;
};

/* Also makes sure that the profile can be read and written, before any time is spent. Call
 * job_close() after any result. */
hwpick_status job_open(struct job *job);
/* guard.c: a `valid` or `where` on this machine. A blank one gives NULL, which always holds. */
hwpick_status job_guard_create(struct job *job, const char *text, const struct hwpick__guard **out);
/* Shows progress. After Ctrl-C it succeeds with what was finished. */
hwpick_status job_measure(struct job *job, const struct hwpick_workload *workload,
                          uint64_t budget_ns, uint64_t flags);
/* Saves, prints the routes, and returns an exit status. */
int job_finish(struct job *job);
void job_close(struct job *job);

/* Runs a workload that has only `run` a few times, and finds a budget that covers its calls. Its
 * bounds must lie on its multiples, which must not be 0. HWPICK_ERR_CANCELLED if a run cancels. */
hwpick_status pilot_find_budget(struct job *job, const struct hwpick_workload *workload,
                                uint64_t *budget_ns);

/* Prints the routes in the format that the settings ask for, and returns an exit status. */
int calibrate_summarise(const struct calibrate_settings *settings, struct route_table table);

#endif
