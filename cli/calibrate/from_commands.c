/* hwpick calibrate --variant: each variant is a command. */
#include "checker.h"
#include "common/interrupt.h"
#include "common/message.h"
#include "common/process.h"
#include "common/turn.h"
#include "common/words.h"
#include "mishaps.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_TIMEOUT_NS (60000 * HWPICK_MS)

/* A command that has never worked is given up after so many time-outs. */
enum { MOST_FIRST_TIMEOUTS = 2 };

struct history {
    bool has_worked;
    unsigned timeouts;
    unsigned failures_in_a_row;
    const char *first_failure;
};

struct commands {
    const struct calibrate_settings *settings;
    struct declaration declaration;
    struct words words[HWPICK_MAX_VARIANTS];
    struct hwpick_workload workload;
    struct job job;
    struct process process;
    struct checker checker;
    struct history histories[HWPICK_MAX_VARIANTS];
    struct mishaps timeouts;
    struct passes passes;
    char error[HWPICK__MESSAGE_BYTES]; /* Of the latest run. */

    uint64_t budget_ns;         /* 0 during the trial runs that choose it. */
    enum check_mode begun_mode; /* The checker's, when this calibration began. */
    bool lost_time;             /* A time-out has taken much of its budget. */
    hwpick_status failure;      /* It ends the calibration. */
    char failure_text[HWPICK__MESSAGE_BYTES];
};

static hwpick_status add_variant(struct commands *commands, const char *text)
{
    struct declaration *declaration = &commands->declaration;
    const char *equals = strchr(text, '=');
    if (!equals)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "it must be NAME=COMMAND");
    struct hwpick__span name =
        hwpick__span_trim((struct hwpick__span){text, (size_t)(equals - text)});
    unsigned expected = declaration->names.count;
    unsigned index;
    hwpick_status status =
        variant_names_take(&declaration->names, &declaration->arena, name, &index);
    if (status != HWPICK_OK)
        return status;
    if (index != expected)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "there is already a variant '%s'",
                            declaration->names.names[index]);
    return words_split(&declaration->arena, equals + 1, &commands->words[index]);
}

static hwpick_status add_variants(struct commands *commands)
{
    struct option_list variants = commands->settings->variants;
    for (size_t i = 0; i < variants.count; i++) {
        hwpick_status status = add_variant(commands, variants.items[i]);
        if (status != HWPICK_OK)
            return HWPICK__FAIL(status, "--variant '%.200s': %s", variants.items[i],
                                hwpick_last_error());
    }
    return HWPICK_OK;
}

static bool is_mentioned(struct words words, const struct hwpick__dims *dims, size_t dim)
{
    return words_mention(words, dims->dims[dim].name) || (dim == 0 && words_mention(words, "size"));
}

static void warn_of_unused_dims(const struct commands *commands)
{
    const struct declaration *declaration = &commands->declaration;
    for (size_t i = 0; i < declaration->params.variant_count; i++)
        for (size_t dim = 0; dim < declaration->dims.count; dim++)
            if (!is_mentioned(commands->words[i], &declaration->dims, dim))
                report_warning("the command of '%s' has no {%s}", declaration->variants[i].name,
                               declaration->dims.dims[dim].name);
}

static hwpick_status fill_command(struct commands *commands, const struct hwpick_trial *trial,
                                  struct hwpick__arena *arena, struct words *argv)
{
    const struct hwpick__dims *dims = &commands->declaration.dims;
    struct value_text values[HWPICK_MAX_DIMS];
    struct placeholder placeholders[HWPICK_MAX_DIMS + 3];
    size_t count = 0;
    for (; count < dims->count; count++) {
        values[count] = value_text(&dims->dims[count], trial->sizes[count]);
        placeholders[count] =
            (struct placeholder){dims->dims[count].name, values[count].text, false};
    }
    /* It stays within what atoi(), a shell's arithmetic and every language's seed can take. */
    char input[24];
    snprintf(input, sizeof input, "%" PRIu64, trial->input & INT32_MAX);
    placeholders[count++] = (struct placeholder){"size", values[0].text, false};
    placeholders[count++] = (struct placeholder){"input", input, true};
    struct answer_source *source = &commands->checker.source;
    hwpick_status status = answer_source_name(source, placeholders, count);
    if (status != HWPICK_OK)
        return status;
    if (source->path)
        placeholders[count++] = (struct placeholder){"output", source->path, true};
    return words_fill(arena, commands->words[trial->variant], placeholders, count, argv);
}

static hwpick_status run_command(struct commands *commands, const struct hwpick_trial *trial)
{
    struct hwpick__arena arena = {0};
    struct words argv = {0};
    hwpick_status status = fill_command(commands, trial, &arena, &argv);
    if (status == HWPICK_OK)
        status = checker_before_run(&commands->checker, trial, &commands->process);
    commands->process.argv = argv.items;
    if (status == HWPICK_OK)
        status = process_run(&commands->process);
    hwpick__arena_release(&arena);
    return status;
}

static hwpick_status read_cost(const struct commands *commands, struct hwpick_trial *trial)
{
    trial->time_ns = (double)commands->process.wall_ns;
    if (commands->settings->metric == METRIC_WALL)
        return HWPICK_OK;
    hwpick_status status = process_cost(&commands->process, &trial->time_ns);
    /* A coarse timer rightly reads 0 for a small input. */
    if (status == HWPICK_OK && trial->time_ns < 0)
        return HWPICK__FAIL(HWPICK_ERR_WORKLOAD, "printed %g, but a time cannot be negative",
                            trial->time_ns);
    return status;
}

/* Whether it is a mistake to report, and not a call to set aside. */
static bool ends_calibration(const struct commands *commands, unsigned variant,
                             hwpick_status status)
{
    const struct process *process = &commands->process;
    const struct history *history = &commands->histories[variant];
    if (status != HWPICK_ERR_WORKLOAD ||
        (!process->started && !strchr(commands->words[variant].items[0], '{')))
        return true;
    if (variant == 0)
        return process->timed_out || history->failures_in_a_row > 1;
    return !history->has_worked && history->timeouts >= MOST_FIRST_TIMEOUTS;
}

static hwpick_status note_timeout(struct commands *commands, const struct hwpick_trial *trial)
{
    commands->lost_time = commands->process.timeout_ns > commands->budget_ns / 10;
    char what[HWPICK__MESSAGE_BYTES];
    snprintf(what, sizeof what, "%.100s at size %s", commands->error,
             call_text(&commands->declaration.dims, trial->sizes).text);
    return mishaps_add(&commands->timeouts, trial->variant, trial->sizes, true, what);
}

static void note_failure(struct commands *commands, struct hwpick_trial *trial,
                         hwpick_status status)
{
    struct history *history = &commands->histories[trial->variant];
    bool timed_out = status == HWPICK_ERR_WORKLOAD && commands->process.timed_out;
    snprintf(commands->error, sizeof commands->error, "%s", hwpick_last_error());
    snprintf(commands->failure_text, sizeof commands->failure_text,
             "the variant '%s' at size %s %s%s",
             commands->declaration.variants[trial->variant].name,
             call_text(&commands->declaration.dims, trial->sizes).text, hwpick_last_error(),
             timed_out ? "; narrow --sizes or raise --timeout" : "");
    history->failures_in_a_row++;
    history->timeouts += timed_out;
    if (!history->first_failure)
        history->first_failure =
            hwpick__arena_strdup(&commands->declaration.arena, commands->failure_text);
    if (!history->first_failure || (timed_out && note_timeout(commands, trial) != HWPICK_OK))
        status = HWPICK_ERR_NO_MEMORY;
    if (ends_calibration(commands, trial->variant, status))
        commands->failure = status;
    trial->error = commands->error;
}

static bool must_begin_again(const struct commands *commands)
{
    return commands->budget_ns &&
           (commands->lost_time || commands->checker.mode != commands->begun_mode);
}

static hwpick_status try_call(struct commands *commands, struct hwpick_trial *trial)
{
    const struct hwpick__dims *dims = &commands->declaration.dims;
    trial->error =
        mishaps_foresee(&commands->timeouts, &commands->passes, dims, trial->variant, trial->sizes);
    if (trial->error)
        return HWPICK_ERR_WORKLOAD;
    hwpick_status status = run_command(commands, trial);
    if (status == HWPICK_OK)
        status = read_cost(commands, trial);
    if (status == HWPICK_OK)
        status = checker_after_run(&commands->checker, trial, &commands->process);
    if (status != HWPICK_OK) {
        if (status != HWPICK_ERR_CANCELLED)
            note_failure(commands, trial, status);
        return status;
    }
    commands->histories[trial->variant].has_worked = true;
    commands->histories[trial->variant].failures_in_a_row = 0;
    passes_add(&commands->passes, dims->count, trial->variant, trial->sizes);
    return HWPICK_OK;
}

static int run_trial(struct hwpick_trial *trial)
{
    struct commands *commands = trial->user;
    hwpick_status status =
        must_begin_again(commands) ? HWPICK_ERR_CANCELLED : try_call(commands, trial);
    trial->cancelled = status == HWPICK_ERR_CANCELLED || commands->failure != HWPICK_OK ||
                       must_begin_again(commands);
    return status != HWPICK_OK || trial->cancelled;
}

static bool outputs_agree(const struct hwpick_trial *reference, const struct hwpick_trial *actual)
{
    struct commands *commands = reference->user;
    return checker_agree(&commands->checker, reference, actual);
}

/* A dimension of that name keeps its placeholder. */
static bool mention_output(const struct commands *commands)
{
    const struct declaration *declaration = &commands->declaration;
    for (size_t dim = 0; dim < declaration->dims.count; dim++)
        if (strcmp(declaration->dims.dims[dim].name, "output") == 0)
            return false;
    for (size_t i = 0; i < declaration->params.variant_count; i++)
        if (words_mention_bare(commands->words[i], "output"))
            return true;
    return false;
}

static hwpick_status declare(struct commands *commands)
{
    hwpick_status status = declaration_start(&commands->declaration, commands->settings);
    if (status == HWPICK_OK)
        status = add_variants(commands);
    if (status == HWPICK_OK)
        status = ranges_read(&commands->declaration, commands->settings, &commands->workload);
    if (status == HWPICK_OK)
        status = declaration_finish(&commands->declaration, commands->settings);
    return status == HWPICK_OK
               ? checker_open(&commands->checker, commands->settings, mention_output(commands))
               : status;
}

/* The trial runs would spoil another calibration's timings, so they wait their turn too. */
static hwpick_status choose_budget(struct commands *commands, uint64_t *budget_ns)
{
    struct hwpick__lease lease;
    hwpick_status status = turn_take(&lease);
    if (status == HWPICK_OK)
        status = pilot_find_budget(&commands->job, &commands->workload, budget_ns);
    hwpick__lease_close(&lease);
    return status;
}

/* What ended the calibration, or else a command that has only ever failed, or else `status`. */
static hwpick_status blame_commands(const struct commands *commands, hwpick_status status)
{
    if (commands->failure != HWPICK_OK)
        return HWPICK__FAIL(commands->failure, "%s", commands->failure_text);
    for (size_t i = 0; !interrupted() && i < commands->declaration.params.variant_count; i++)
        if (commands->histories[i].first_failure && !commands->histories[i].has_worked)
            return HWPICK__FAIL(HWPICK_ERR_WORKLOAD, "%s", commands->histories[i].first_failure);
    return status;
}

/* A command's program may have been mended, and nothing stored could tell. */
static uint64_t flags_for(const struct commands *commands)
{
    enum check_mode mode = commands->checker.mode;
    return (mode == CHECK_ON ? 0 : HWPICK_CALIBRATE_NO_CHECK) |
           (mode != CHECK_OFF || commands->settings->recheck ? HWPICK_CALIBRATE_RECHECK : 0);
}

static hwpick_status calibrate_until_settled(struct commands *commands)
{
    for (;;) {
        commands->begun_mode = commands->checker.mode;
        commands->lost_time = false;
        hwpick_status status = job_measure(&commands->job, &commands->workload, commands->budget_ns,
                                           flags_for(commands));
        if (commands->failure != HWPICK_OK || interrupted() || !must_begin_again(commands))
            return status;
        job_close(&commands->job);
        status = job_open(&commands->job);
        if (status != HWPICK_OK)
            return status;
    }
}

/* The wrong commands are rejected. Some that remain print a log, or have only been as silent as the
 * reference, and the result must not pass for checked. */
static hwpick_status measure_unchecked(struct commands *commands)
{
    commands->begun_mode = commands->checker.mode = CHECK_OFF;
    return job_measure(&commands->job, &commands->workload, commands->budget_ns,
                       HWPICK_CALIBRATE_NO_CHECK);
}

static void advise_on_differences(const struct commands *commands)
{
    const struct checker *checker = &commands->checker;
    if (checker->has_differed && !answer_is_tolerant(&commands->settings->answer))
        report_note("commands must print the same at the same size. --tolerance allows for "
                    "rounding; if theirs may differ in any way, give --no-check --recheck");
}

static hwpick_status measure(struct commands *commands)
{
    warn_of_unused_dims(commands);
    uint64_t budget_ns = commands->settings->budget_ns;
    hwpick_status status = budget_ns ? HWPICK_OK : choose_budget(commands, &budget_ns);
    status = blame_commands(commands, status);
    if (status != HWPICK_OK)
        return status;
    commands->budget_ns = budget_ns;
    status = blame_commands(commands, calibrate_until_settled(commands));
    const char *unsteady = commands->checker.differences[0].text;
    if (status == HWPICK_ERR_WORKLOAD && commands->failure == HWPICK_OK && *unsteady)
        status =
            HWPICK__FAIL(status, "the reference, '%s', gave two different answers to one call: %s",
                         commands->declaration.variants[0].name, unsteady);
    if (status == HWPICK_OK)
        status = checker_explain_rejections(&commands->checker, commands->job.op);
    advise_on_differences(commands);
    if (status != HWPICK_OK || interrupted() || !commands->histories[0].has_worked)
        return status;
    const struct checker *checker = &commands->checker;
    status = checker_conclude(checker);
    if (status != HWPICK_OK || checker->mode != CHECK_ON ||
        (checker->reference_answered && !checker->has_log))
        return status;
    return blame_commands(commands, measure_unchecked(commands));
}

int calibrate_from_commands(const struct calibrate_settings *settings)
{
    struct commands *commands = hwpick__alloc(1, sizeof *commands);
    if (!commands)
        return report_status(HWPICK_ERR_NO_MEMORY);
    commands->settings = settings;
    commands->workload =
        *HWPICK_WORKLOAD(.user = commands, .run = run_trial, .agree = outputs_agree);
    commands->job = (struct job){
        .settings = settings, .app = settings->app, .params = &commands->declaration.params};
    commands->process.timeout_ns = settings->timeout_ns ? settings->timeout_ns : DEFAULT_TIMEOUT_NS;

    hwpick_status status = declare(commands);
    if (status == HWPICK_OK)
        status = job_open(&commands->job);
    if (status == HWPICK_OK)
        status = measure(commands);
    int exit_status = status == HWPICK_OK ? job_finish(&commands->job) : report_status(status);
    job_close(&commands->job);
    checker_close(&commands->checker);
    hwpick__arena_release(&commands->timeouts.arena);
    hwpick__arena_release(&commands->declaration.arena);
    free(commands);
    return exit_status;
}
