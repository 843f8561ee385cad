/* hwpick calibrate --variant: each variant is a command. */
#include "base/hash.h"
#include "calibrate.h"
#include "common/message.h"
#include "common/process.h"
#include "common/turn.h"
#include "common/words.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_TIMEOUT_NS (60000 * HWPICK_MS)

struct commands {
    const struct calibrate_settings *settings;
    struct declaration declaration;
    struct words words[HWPICK_MAX_VARIANTS];
    struct hwpick_workload workload;
    struct job job;
    struct process process;

    bool outputs_differed;
    hwpick_status failure; /* It ends the calibration. */
    char failure_text[HWPICK__MESSAGE_BYTES];
};

/* A verdict on a variant also depends on the reference, and a timing on how it is taken. */
static uint64_t command_version(const struct commands *commands, size_t variant, const char *text)
{
    uint64_t base = variant ? commands->declaration.variants[0].version
                            : HWPICK__HASH_START + commands->settings->metric;
    return hwpick__hash_add(base, text, strlen(text));
}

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
    declaration->variants[index].version = command_version(commands, index, equals + 1);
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

static hwpick_status run_command(struct commands *commands, const struct hwpick_trial *trial)
{
    const struct hwpick__dims *dims = &commands->declaration.dims;
    struct value_text values[HWPICK_MAX_DIMS];
    struct placeholder placeholders[HWPICK_MAX_DIMS + 2];
    size_t count = 0;
    for (; count < dims->count; count++) {
        values[count] = value_text(&dims->dims[count], trial->sizes[count]);
        placeholders[count] = (struct placeholder){dims->dims[count].name, values[count].text};
    }
    /* It stays within what atoi(), a shell's arithmetic and every language's seed can take. */
    char input[24];
    snprintf(input, sizeof input, "%" PRIu64, trial->input & INT32_MAX);
    placeholders[count++] = (struct placeholder){"size", values[0].text};
    placeholders[count++] = (struct placeholder){"input", input};

    struct hwpick__arena arena = {0};
    struct words argv;
    hwpick_status status =
        words_fill(&arena, commands->words[trial->variant], placeholders, count, &argv);
    commands->process.argv = argv.items;
    commands->process.hash_output = trial->checking && !commands->settings->no_check;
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

static int run_trial(struct hwpick_trial *trial)
{
    struct commands *commands = trial->user;
    hwpick_status status = run_command(commands, trial);
    if (status == HWPICK_OK)
        status = read_cost(commands, trial);
    if (status == HWPICK_OK) {
        bool has_cost = commands->settings->metric == METRIC_STDOUT;
        trial->result =
            commands->process.hash_output ? process_output_hash(&commands->process, has_cost) : 0;
    } else if (status != HWPICK_ERR_CANCELLED) {
        snprintf(commands->failure_text, sizeof commands->failure_text,
                 "the variant '%s' at size %s %s%s",
                 commands->declaration.variants[trial->variant].name,
                 call_text(&commands->declaration.dims, trial->sizes).text, hwpick_last_error(),
                 commands->process.timed_out ? "; narrow --sizes or raise --timeout" : "");
        commands->failure = status;
    }
    /* A command that fails is a mistake to report, not a verdict to store. */
    trial->cancelled = status != HWPICK_OK;
    return (int)status;
}

static hwpick_status declare(struct commands *commands)
{
    if (commands->settings->check && commands->settings->no_check)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "give --check or --no-check, not both");
    hwpick_status status = declaration_start(&commands->declaration, commands->settings);
    if (status == HWPICK_OK)
        status = add_variants(commands);
    if (status == HWPICK_OK)
        status = ranges_read(&commands->declaration, commands->settings, &commands->workload);
    return status == HWPICK_OK ? declaration_finish(&commands->declaration, commands->settings)
                               : status;
}

/* What a command prints before its cost is more often a log than an answer. */
static bool differences_reject(const struct calibrate_settings *settings)
{
    return settings->check || settings->metric == METRIC_WALL;
}

/* The library would do the same, but then quote the hashes in its message. */
static bool outputs_agree(const struct hwpick_trial *reference, const struct hwpick_trial *actual)
{
    struct commands *commands = reference->user;
    commands->outputs_differed |= reference->result != actual->result;
    return reference->result == actual->result || !differences_reject(commands->settings);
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

static hwpick_status measure(struct commands *commands)
{
    warn_of_unused_dims(commands);
    uint64_t budget_ns = commands->settings->budget_ns;
    hwpick_status status = budget_ns ? HWPICK_OK : choose_budget(commands, &budget_ns);
    if (status == HWPICK_OK)
        status = job_measure(&commands->job, &commands->workload, budget_ns);
    if (commands->outputs_differed && !differences_reject(commands->settings))
        report_warning("the commands' output differs before its last line: give --check if that is "
                       "a wrong answer, or --no-check if it is a log");
    else if (commands->outputs_differed)
        report_note("commands must print the same output at the same size; if theirs may differ, "
                    "give --no-check --recheck");
    if (commands->failure != HWPICK_OK)
        return HWPICK__FAIL(commands->failure, "%s", commands->failure_text);
    return status;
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
    hwpick__arena_release(&commands->declaration.arena);
    free(commands);
    return exit_status;
}
