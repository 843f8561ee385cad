/* hwpick tune: its options, and its course from start to end. */
#include "commands.h"
#include "common/csv_number.h"
#include "common/interrupt.h"
#include "common/message.h"
#include "run.h"

#include <string.h>

#define FIELD(name) offsetof(struct tune_settings, name)

static const struct option_spec options[] = {
    {"param", OPTION_LIST, FIELD(params), "NAME=VALUES", "A parameter: a,b,c or 1:8 or 32:256:*2"},
    {"candidates", OPTION_TEXT, FIELD(candidates), "CSV", "Or a table of configurations to try"},
    {"where", OPTION_LIST, FIELD(where), "EXPR", "A constraint on the parameters"},
    {"default", OPTION_LIST, FIELD(defaults), "NAME=V,...", "The configuration to beat"},
    {"budget", OPTION_COUNT, FIELD(budget), "N", "The most configurations to try: 100"},
    {"time", OPTION_DURATION, FIELD(time_ns), "TIME", "The most time to spend"},
    {"seed", OPTION_COUNT, FIELD(seed), "S", "The same seed repeats a search: 0"},
    {"metric", OPTION_CHOICE, FIELD(metric), "wall|stdout",
     "The cost: wall time, or the last line"},
    {"maximize", OPTION_FLAG, FIELD(maximize), NULL, "The last line is a score: higher is better"},
    {"build", OPTION_TEXT, FIELD(build), "COMMAND", "Run this first, untimed"},
    {"check", OPTION_TEXT, FIELD(check), "COMMAND", "Run this after; it fails a wrong result"},
    {"expect", OPTION_TEXT, FIELD(expect), "FILE",
     "What the command must print, or write to {output}"},
    ANSWER_OPTIONS(struct tune_settings),
    {"timeout", OPTION_DURATION, FIELD(timeout_ns), "TIME", "The most for one run or check: 60s"},
    {"build-timeout", OPTION_DURATION, FIELD(build_timeout_ns), "TIME",
     "The most for one build: 10min"},
    {"finalists", OPTION_COUNT, FIELD(finalists), "N", "How many to measure again: 3; 0 for none"},
    {"rounds", OPTION_COUNT, FIELD(rounds), "N", "How many times each: 5"},
    {"journal", OPTION_TEXT, FIELD(journal), "FILE", "Record each result, and resume from there"},
    {"warm", OPTION_LIST, FIELD(warm), "FILE", "Another device's journal or CSV to start from"},
    {"decimal", OPTION_CHOICE, FIELD(decimal), CSV_DECIMAL_CHOICES,
     "The decimal mark of its costs"},
    {"no-mpi", OPTION_FLAG, FIELD(no_mpi), NULL, "Search alone, even under mpirun or srun"},
    {"device", OPTION_TEXT, FIELD(device), "NAME", "What the command runs on: a GPU, or cpu"},
    {"save", OPTION_TEXT, FIELD(save), "KERNEL", "Save the winner as a row of this policy"},
    {"when", OPTION_TEXT, FIELD(when), "EXPR", "The workloads that the row serves"},
    {"kernel-version", OPTION_COUNT, FIELD(kernel_version), "N", "The kernel's version"},
    {"profile", OPTION_TEXT, FIELD(profile), "FILE",
     "Save here; else HWPICK_PROFILE, else the app's own"},
    {"app", OPTION_TEXT, FIELD(app), "NAME", "The program that the kernel belongs to"},
    {"json", OPTION_FLAG, FIELD(json), NULL, "Print the result as a JSON object"},
    {"verbose", OPTION_FLAG, FIELD(verbose), NULL, "Show every measurement"},
    {"quiet", OPTION_FLAG, FIELD(quiet), NULL, "Show no progress and no failures"},
};

static const char *find_misuse(const struct tune_settings *settings,
                               const struct operands *operands)
{
    if (!operands->count)
        return "give the command to tune, after --";
    if ((settings->params.count > 0) == (settings->candidates != NULL))
        return "give either --param or --candidates";
    if (settings->budget.given && !settings->budget.value)
        return "--budget must be at least 1";
    if (settings->rounds.given && !settings->rounds.value)
        return "--rounds must be at least 1; --finalists 0 measures nothing again";
    if (settings->maximize && settings->metric != TUNE_STDOUT)
        return "--maximize needs --metric stdout";
    if (!settings->expect &&
        (answer_is_tolerant(&settings->answer) || settings->answer.format != ANSWER_TEXT))
        return "--tolerance, --abs-tolerance and --output-format need --expect FILE";
    if (settings->answer.file && !settings->expect && !settings->check)
        return "--output-file needs --expect FILE or --check COMMAND";
    if (settings->build_timeout_ns && !settings->build)
        return "--build-timeout needs --build";
    if (!settings->save &&
        (settings->when || settings->kernel_version.given || settings->profile || settings->app))
        return "--when, --kernel-version, --profile and --app need --save KERNEL";
    return NULL;
}

static hwpick_status name_hardware(struct tune *tune)
{
    const char *device = tune->settings->device;
    hwpick_status status =
        device ? HWPICK_OK : hwpick_fact_get(tune->context, "gpu.product", NULL, &device);
    if (status != HWPICK_OK)
        return status;
    if (device && strcmp(device, "cpu") == 0)
        device = NULL;
    char *hardware =
        hwpick__arena_printf(&tune->arena, "%s%s%s", hwpick_profile_machine(tune->context),
                             device ? " with " : "", device ? device : "");
    if (!hardware)
        return HWPICK_ERR_NO_MEMORY;
    /* It must read back the same from a journal, which holds only UTF-8. */
    hwpick__make_printable(hardware);
    tune->hardware = hardware;
    return HWPICK_OK;
}

/* Everything that can be wrong with the input shows here, before anything runs. */
static hwpick_status prepare(struct tune *tune, const struct operands *operands)
{
    const struct tune_settings *settings = tune->settings;
    hwpick_status status = steps_parse(tune, operands);
    if (status == HWPICK_OK)
        status = hwpick_open(
            &tune->context,
            HWPICK_PARAMS(.app = settings->app, .profile_path = settings->profile,
                          .log = report_log,
                          .flags = settings->save ? 0 : HWPICK_OPEN_NO_DEFAULT_PROFILE));
    if (status == HWPICK_OK)
        status = name_hardware(tune);
    if (status == HWPICK_OK)
        status = space_create_tuner(tune);
    if (status == HWPICK_OK)
        status = steps_check(tune);
    if (status == HWPICK_OK)
        status = expected_open(tune);
    return status == HWPICK_OK ? warm_start(tune) : status;
}

static int conclude(struct tune *tune, const struct tune_summary *summary)
{
    const struct hwpick_tuning *result;
    hwpick_status status = hwpick_tuner_result(tune->tuner, &result);
    if (status == HWPICK_OK)
        status = show_result(tune, result, summary);
    if (status != HWPICK_OK)
        return report_status(status);
    if (interrupted() || summary->ending == run_interrupted)
        return report_error(EXIT_VERDICT, "interrupted%s",
                            tune->settings->journal ? "; the same command resumes" : "");
    if (!result->best)
        return report_error(EXIT_VERDICT, "no configuration worked, of the %zu tried",
                            result->evaluations);
    return report_status(save_winner(tune, result));
}

static int run(const void *parsed, const struct operands *operands)
{
    const char *misuse = find_misuse(parsed, operands);
    if (misuse)
        return command_misused("%s", misuse);
    struct tune *tune = hwpick__alloc(1, sizeof *tune);
    if (!tune)
        return report_status(HWPICK_ERR_NO_MEMORY);
    tune->settings = parsed;
    struct ranks ranks = {.count = 1, .leads = true};
    struct tune_summary summary = {0};
    hwpick_status status = prepare(tune, operands);
    if (status == HWPICK_OK)
        status = ranks_join(&ranks, tune);
    if (status == HWPICK_OK && ranks.leads)
        status = run_search(tune, &ranks, &summary);
    else if (status == HWPICK_OK)
        ranks_work(&ranks, tune);
    int exit_status =
        status == HWPICK_OK && ranks.leads ? conclude(tune, &summary) : report_status(status);
    ranks_leave(&ranks);
    expected_close(tune);
    hwpick_tuner_destroy(tune->scout);
    hwpick_tuner_destroy(tune->tuner);
    hwpick_close(tune->context);
    hwpick__arena_release(&tune->arena);
    free(tune);
    return exit_status;
}

const struct command tune_command = {
    .name = "tune",
    .summary = "Search a command's parameters for the fastest configuration",
    .usage = "--param 'NAME=V,V,...'... [--where EXPR] [--budget N] -- COMMAND {NAME}...\n"
             "--candidates CONFIGS.csv [--budget N] -- COMMAND {NAME}...",
    .details =
        "Commands run without a shell, with each {NAME} filled in. A crash, time-out, failed "
        "build\n"
        "or wrong result fails that configuration only. A TIME is 50ms, 2s or 5min. Under mpirun\n"
        "or srun the ranks share one search, and {rank} keeps their files apart.\n"
        "The exit status is 1 if no configuration works.",
    COMMAND_OPTIONS(options, struct tune_settings),
    .takes_operands = true,
    .run = run,
};
