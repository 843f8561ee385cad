/* The child's side of hwpick calibrate --plugin. It exits soon after, so it unloads nothing. */
#include "common/message.h"
#include "plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* Callbacks must get the plug-in's own `user`, which leaves these no other way to travel. */
static struct plugin_watch *watch;
static struct hwpick_workload wrapped;
static const struct hwpick__dims *dims;
static const struct mishaps *mishaps;

/* How each variant fares on the prepared call. It is worked out between calls, and so not timed. */
static struct {
    uint64_t sizes[HWPICK_MAX_DIMS];
    const char *foreseen[HWPICK_MAX_VARIANTS];
    bool has_run[HWPICK_MAX_VARIANTS];
} prepared;

/* Relaxed stores and no read-modify-write: this is timed along with the call. */
static void enter_call(enum plugin_phase phase, const struct hwpick_trial *trial)
{
    watch->variant = trial->variant;
    for (size_t dim = 0; dim < dims->count; dim++)
        watch->dims[dim] = trial->sizes[dim];
    unsigned calls = atomic_load_explicit(&watch->calls, memory_order_relaxed);
    atomic_store_explicit(&watch->calls, calls + 1, memory_order_relaxed);
    atomic_store_explicit(&watch->phase, phase, memory_order_relaxed);
}

static int leave_call(int result)
{
    atomic_store_explicit(&watch->phase, PLUGIN_BETWEEN_CALLS, memory_order_relaxed);
    return result;
}

static int watched_run(struct hwpick_trial *trial)
{
    if (prepared.foreseen[trial->variant]) {
        trial->error = prepared.foreseen[trial->variant];
        return 1;
    }
    enter_call(PLUGIN_RUN, trial);
    prepared.has_run[trial->variant] = true;
    return leave_call(wrapped.run(trial));
}

static void turn_to_call(const uint64_t *sizes)
{
    for (unsigned i = 0; i < HWPICK_MAX_VARIANTS; i++) {
        if (prepared.has_run[i])
            passes_add(&watch->passes, dims->count, i, prepared.sizes);
        prepared.has_run[i] = false;
        prepared.foreseen[i] = mishaps_foresee(mishaps, &watch->passes, dims, i, sizes);
    }
    memcpy(prepared.sizes, sizes, sizeof prepared.sizes);
}

static int watched_prepare(struct hwpick_trial *trial)
{
    turn_to_call(trial->sizes);
    if (!wrapped.prepare)
        return 0;
    enter_call(PLUGIN_PREPARE, trial);
    return leave_call(wrapped.prepare(trial));
}

static int watched_reset(struct hwpick_trial *trial)
{
    if (prepared.foreseen[trial->variant])
        return 0;
    enter_call(PLUGIN_RESET, trial);
    return leave_call(wrapped.reset(trial));
}

static int watched_setup(struct hwpick_trial *trial)
{
    /* Its `run` fails instead, which the profile records. */
    if (mishaps_rule_out(mishaps, trial->variant))
        return 0;
    enter_call(PLUGIN_SETUP, trial);
    return leave_call(wrapped.setup(trial));
}

static bool watched_agree(const struct hwpick_trial *reference, const struct hwpick_trial *actual)
{
    enter_call(PLUGIN_AGREE, actual);
    return leave_call(wrapped.agree(reference, actual));
}

static struct hwpick_workload watched_workload(const struct hwpick_workload *workload)
{
    wrapped = *workload;
    struct hwpick_workload watched = wrapped;
    watched.struct_size = sizeof watched;
    watched.run = watched_run;
    watched.prepare = watched_prepare;
    watched.reset = wrapped.reset ? watched_reset : NULL;
    watched.setup = wrapped.setup ? watched_setup : NULL;
    watched.agree = wrapped.agree ? watched_agree : NULL;
    return watched;
}

static hwpick_status open_library(const char *path, void **library)
{
    /* dlopen() would look for a bare name in the system's folders, and not here. */
    struct hwpick__arena arena = {0};
    const char *file = hwpick__arena_printf(&arena, "%s%s", strchr(path, '/') ? "" : "./", path);
    if (!file)
        return HWPICK_ERR_NO_MEMORY;
    errno = 0;
    *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    hwpick_status failure = errno == ENOMEM ? HWPICK_ERR_NO_MEMORY : HWPICK_ERR_INVALID;
    hwpick__arena_release(&arena);
    if (*library)
        return HWPICK_OK;
    /* Short of memory, glibc's loader may say that the file is missing. */
    const char *cause = failure == HWPICK_ERR_NO_MEMORY ? "out of memory" : dlerror();
    bool lacks_ours = strstr(cause, "libhwpick.so") != NULL;
    return HWPICK__FAIL(failure, "cannot load it: %s%s", cause,
                        lacks_ours ? "; if it was built for another hwpick, rebuild it" : "");
}

static hwpick_status load(const char *path, struct hwpick_plugin *plugin)
{
    void *library;
    hwpick_status status = open_library(path, &library);
    if (status != HWPICK_OK)
        return status;
    void *symbol = dlsym(library, "hwpick_plugin_v1");
    if (!symbol)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "it does not export hwpick_plugin_v1()");
    const struct hwpick_plugin *(*describe)(void);
    memcpy(&describe, &symbol, sizeof describe);
    const struct hwpick_plugin *given = describe();
    if (!given)
        return HWPICK__FAIL(HWPICK_ERR_WORKLOAD, "hwpick_plugin_v1() returned NULL");
    status = hwpick__params_copy(plugin, sizeof *plugin, given, "hwpick_plugin");
    if (status == HWPICK_OK &&
        (!plugin->ops || !plugin->op_count || plugin->op_count > PLUGIN_MAX_OPS))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "it must have 1 to %d operations", PLUGIN_MAX_OPS);
    return status;
}

/* An operation in this version's layout. */
struct loaded_op {
    struct hwpick_op_params params;
    struct hwpick_workload workload;
    struct job job;
};

/* The structs of 0.1 had room for three dimensions, so nearly every field has moved. They are told
 * by their size, as they have no `where`. */
static bool is_too_old(const struct hwpick_workload *workload)
{
    return workload && workload->struct_size &&
           workload->struct_size <= offsetof(struct hwpick_workload, where);
}

static hwpick_status read_op(const struct hwpick_plugin *plugin, size_t index, struct loaded_op *op)
{
    if (index >= plugin->op_count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "it has fewer operations than when last loaded");
    struct hwpick_plugin_op given;
    hwpick_status status = hwpick__struct_copy(&given, sizeof given,
                                               (const char *)plugin->ops + index * plugin->op_size,
                                               plugin->op_size, "hwpick_plugin_op");
    if (status == HWPICK_OK && is_too_old(given.workload))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "it was built for hwpick 0.1, whose structs differ: rebuild it against "
                            "the headers of %s, with no change to its source",
                            hwpick_version());
    if (status == HWPICK_OK)
        status =
            hwpick__params_copy(&op->params, sizeof op->params, given.params, "hwpick_op_params");
    if (status == HWPICK_OK)
        status = hwpick__params_copy(&op->workload, sizeof op->workload, given.workload,
                                     "hwpick_workload");
    op->params.struct_size = sizeof op->params;
    if (status == HWPICK_OK && (!op->params.name || !op->workload.run))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "operation %zu needs `params` with a name and a `workload` with `run`",
                            index + 1);
    return status;
}

/* Call job_close() after any result. */
static hwpick_status open_op(const struct plugin_task *task, const struct hwpick_plugin *plugin,
                             size_t index, struct loaded_op *op)
{
    const char *app = task->settings->app ? task->settings->app : plugin->app;
    op->job = (struct job){.settings = task->settings, .app = app, .params = &op->params};
    hwpick_status status = read_op(plugin, index, op);
    return status == HWPICK_OK ? job_open(&op->job) : status;
}

static int report_for_plugin(const struct plugin_task *task, hwpick_status status)
{
    if (status != HWPICK_OK)
        hwpick__set_error("plug-in %s: %s", task->settings->plugin, hwpick_last_error());
    return report_status(status);
}

static void copy_name(char *out, size_t size, const char *name)
{
    snprintf(out, size, "%s", name ? name : "");
}

static hwpick_status list_op(const struct job *job)
{
    for (size_t i = 0; i < watch->op_count; i++)
        if (strcmp(watch->ops[i], job->params->name) == 0)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "two operations are called '%s'",
                                watch->ops[i]);
    copy_name(watch->ops[watch->op_count++], PLUGIN_NAME_BYTES, job->params->name);
    copy_name(watch->app, sizeof watch->app, job->app);
    return HWPICK_OK;
}

int plugin_list(const struct plugin_task *task)
{
    watch = task->watch;
    struct hwpick_plugin plugin;
    hwpick_status status = load(task->settings->plugin, &plugin);
    for (size_t i = 0; status == HWPICK_OK && i < plugin.op_count; i++) {
        struct loaded_op op;
        status = open_op(task, &plugin, i, &op);
        if (status == HWPICK_OK)
            status = list_op(&op.job);
        job_close(&op.job);
    }
    return report_for_plugin(task, status);
}

/* The plug-in may have been mended, and nothing stored could tell. */
static uint64_t flags_for(const struct calibrate_settings *settings)
{
    if (!settings->no_check)
        return HWPICK_CALIBRATE_RECHECK;
    return HWPICK_CALIBRATE_NO_CHECK | (settings->recheck ? HWPICK_CALIBRATE_RECHECK : 0);
}

static hwpick_status measure_op(const struct plugin_task *task, struct loaded_op *op)
{
    copy_name(watch->dims_text, sizeof watch->dims_text, op->job.dims.text);
    dims = &op->job.dims;
    mishaps = &task->mishaps;
    for (unsigned i = 0; i < op->params.variant_count; i++)
        copy_name(watch->variants[i], PLUGIN_NAME_BYTES, hwpick_op_variant_name(op->job.op, i));
    struct hwpick_workload workload = watched_workload(&op->workload);
    hwpick_status status =
        job_measure(&op->job, &workload, task->settings->budget_ns, flags_for(task->settings));
    if (status == HWPICK_ERR_WORKLOAD && strstr(hwpick_last_error(), "HWPICK_CALIBRATE_NO_CHECK"))
        hwpick__set_error("%s. Here that flag is --no-check", hwpick_last_error());
    return status == HWPICK_OK ? hwpick_profile_save(op->job.context, NULL) : status;
}

int plugin_measure(const struct plugin_task *task)
{
    watch = task->watch;
    struct hwpick_plugin plugin;
    hwpick_status status = load(task->settings->plugin, &plugin);
    if (status != HWPICK_OK)
        return report_for_plugin(task, status);
    watch->phase = PLUGIN_BETWEEN_CALLS;
    struct loaded_op op;
    status = open_op(task, &plugin, task->op_index, &op);
    if (status == HWPICK_OK)
        status = measure_op(task, &op);
    int exit_status = report_for_plugin(task, status);
    job_close(&op.job);
    return exit_status;
}
