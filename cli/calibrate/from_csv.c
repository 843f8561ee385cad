/* hwpick calibrate --from: timings taken by other means. */
#include "calibrate.h"
#include "common/message.h"
#include "common/text_file.h"

/* Whether some variant, with more than one row, has far fewer than another. */
static bool is_patchy(const struct timing_list *list)
{
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0; i < HWPICK_MAX_VARIANTS; i++) {
        size_t count = list->row_counts[i];
        least = count > 1 && count < least ? count : least;
        most = count > most ? count : most;
    }
    return least < most / 10;
}

/* A misspelt name makes a variant of its own, with one row where the others have several. */
static void warn_of_lone_rows(const char *path, const struct variant_names *variants,
                              const struct timing_list *list)
{
    if (list->count / 2 < variants->count || is_patchy(list))
        return;
    for (unsigned i = 0; i < variants->count; i++)
        if (list->row_counts[i] == 1)
            report_warning("%s:%zu: this is the only row of the variant '%s'; is it misspelt?",
                           text_file_name(path), list->first_lines[i], variants->names[i]);
}

static hwpick_status declare(struct declaration *declaration,
                             const struct calibrate_settings *settings, struct timing_list *list)
{
    hwpick_status status = declaration_start(declaration, settings);
    if (status != HWPICK_OK)
        return status;
    struct call_table table = {
        .path = settings->from, .decimal = settings->decimal, .dims = &declaration->dims};
    status = timing_list_read(table, &declaration->names, &declaration->arena, list);
    if (status != HWPICK_OK)
        return status;
    warn_of_lone_rows(settings->from, &declaration->names, list);
    return declaration_finish(declaration, settings);
}

static hwpick_status import(struct job *job, struct declaration *declaration)
{
    struct timing_list list = {0};
    hwpick_status status = declare(declaration, job->settings, &list);
    if (status == HWPICK_OK)
        status = job_open(job);
    if (status == HWPICK_OK) {
        status = hwpick_op_import(job->op, list.timings, list.count, sizeof *list.timings);
        if (status != HWPICK_OK)
            hwpick__set_error("%s: %s", text_file_name(job->settings->from), hwpick_last_error());
    }
    free(list.timings);
    return status;
}

int calibrate_from_csv(const struct calibrate_settings *settings)
{
    struct declaration declaration;
    struct job job = {.settings = settings, .app = settings->app, .params = &declaration.params};
    hwpick_status status = import(&job, &declaration);
    int exit_status = status == HWPICK_OK ? job_finish(&job) : report_status(status);
    job_close(&job);
    hwpick__arena_release(&declaration.arena);
    return exit_status;
}
