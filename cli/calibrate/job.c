/* The steps that every calibration takes: open, measure, save and summarise. */
#include "calibrate.h"
#include "common/interrupt.h"
#include "common/message.h"
#include "common/progress.h"
#include "common/stored.h"

/* The most listed calls that are looked at to see whether all were reached. */
enum { MOST_CALLS_CHECKED = 1000 };

hwpick_status job_open(struct job *job)
{
    hwpick_status status = stored_path(&job->arena, job->settings->profile, job->app, &job->path);
    if (status == HWPICK_OK)
        status = stored_check_target(job->path);
    if (status == HWPICK_OK)
        status = hwpick_open(&job->context,
                             HWPICK_PARAMS(.app = job->app, .profile_path = job->path,
                                           .flags = HWPICK_OPEN_REQUEST_AMX | HWPICK_OPEN_ANY_BUILD,
                                           .log = report_log));
    if (status == HWPICK_OK)
        status = hwpick_op_create(job->context, &job->op, job->params);
    return status == HWPICK_OK ? hwpick__dims_parse(&job->arena, job->params->dims, &job->dims)
                               : status;
}

static bool on_progress(void *user, const struct hwpick_progress *progress)
{
    static const char *const stages[] = {
        [HWPICK_STAGE_WAITING] = "waiting for another calibration",
        [HWPICK_STAGE_CHECKING] = "checking",
        [HWPICK_STAGE_SWEEPING] = "sweeping",
        [HWPICK_STAGE_REFINING] = "refining",
    };
    struct job *job = user;
    job->ran_short = progress->spent_ns > progress->budget_ns / 2;
    if (!job->settings->quiet && progress_is_due()) {
        const char *variant = hwpick_op_variant_name(job->op, progress->variant);
        progress_show((double)progress->spent_ns / ((double)progress->budget_ns + 1),
                      "%s: %s %s%s%s", job->params->name, stages[progress->stage],
                      variant ? variant : "", variant ? " at " : "",
                      variant ? call_text(&job->dims, progress->sizes).text : "");
    }
    return !interrupted();
}

static bool warn_if_unreached(const struct job *job, const struct hwpick__guard *where,
                              const uint64_t *call)
{
    const struct hwpick_explanation *explanation;
    if (!hwpick__guard_holds(where, call) ||
        hwpick_explain(job->op, &explanation, call, job->dims.count) != HWPICK_OK)
        return false;
    bool is_unreached = explanation->extrapolated;
    if (is_unreached)
        report_warning("%s: time ran out before size %s; raise --budget to reach it",
                       job->params->name, call_text(&job->dims, call).text);
    hwpick_explanation_destroy(explanation);
    return is_unreached;
}

static void warn_if_short(struct job *job, const struct hwpick_workload *workload)
{
    const struct hwpick__guard *where;
    if (job_guard_create(job, workload->where, &where) != HWPICK_OK)
        return;
    size_t step = workload->call_count / MOST_CALLS_CHECKED + 1;
    for (size_t i = 0; i < workload->call_count; i += step)
        if (warn_if_unreached(job, where, &workload->calls[i * job->dims.count]))
            return;
    /* Among several dimensions, a calibration with time to spare may still leave a corner out. */
    if (workload->call_count || (job->dims.count > 1 && !job->ran_short))
        return;
    uint64_t top[HWPICK_MAX_DIMS];
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++)
        top[dim] = workload->max[dim] -
                   (workload->multiple[dim] ? workload->max[dim] % workload->multiple[dim] : 0);
    warn_if_unreached(job, where, top);
}

hwpick_status job_measure(struct job *job, const struct hwpick_workload *workload,
                          uint64_t budget_ns, uint64_t flags)
{
    interrupt_defer();
    hwpick_status status =
        hwpick_calibrate(job->op, workload,
                         HWPICK_CALIBRATE(.budget_ns = budget_ns, .flags = flags,
                                          .progress = on_progress, .progress_user = job));
    progress_clear();
    if (status == HWPICK_OK)
        warn_if_short(job, workload);
    return status == HWPICK_ERR_CANCELLED ? HWPICK_OK : status;
}

int calibrate_summarise(const struct calibrate_settings *settings, struct route_table table)
{
    table.format = settings->json    ? ROUTE_TABLE_JSON
                   : settings->quiet ? ROUTE_TABLE_NONE
                                     : ROUTE_TABLE_BRIEF;
    hwpick_status status = route_table_print(&table);
    if (status != HWPICK_OK)
        return report_status(status);
    if (!table.timed_count)
        return report_error(EXIT_VERDICT, "%s: nothing was measured%s", table.name,
                            interrupted() ? "" : "; raise --budget");
    size_t count = table.rejected_count + table.set_aside_count;
    if (!count)
        return EXIT_FINE;
    report_note("%s: %zu variant%s %s; after a fix, calibrate again", table.name, count,
                count == 1 ? " is" : "s are",
                !table.set_aside_count ? "rejected"
                : table.rejected_count ? "rejected or set aside"
                                       : "set aside");
    return EXIT_VERDICT;
}

int job_finish(struct job *job)
{
    int saved = report_status(hwpick_profile_save(job->context, NULL));
    if (saved == EXIT_FINE && interrupted())
        report_note("interrupted: what was finished is in %s", job->path);
    /* Even unsaved, the result took time to get. */
    int verdict = calibrate_summarise(
        job->settings,
        (struct route_table){.op = job->op, .app = job->app, .name = job->params->name});
    return saved == EXIT_FINE ? verdict : saved;
}

void job_close(struct job *job)
{
    hwpick_close(job->context);
    job->context = NULL;
    hwpick__arena_release(&job->arena);
}
