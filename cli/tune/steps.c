/* Measuring one configuration: build, run, check. */
#include "base/clock.h"
#include "base/hash.h"
#include "common/message.h"
#include "digest.h"
#include "tune.h"

#include <math.h>
#include <string.h>

#define DEFAULT_TIMEOUT_NS (60000 * HWPICK_MS)
#define DEFAULT_BUILD_TIMEOUT_NS (600000 * HWPICK_MS)

static const char *const step_names[STEP_COUNT] = {"build", "command", "check"};

static hwpick_status split_step(struct tune *tune, enum tune_step step, const char *text)
{
    hwpick_status status = text ? words_split(&tune->arena, text, &tune->steps[step]) : HWPICK_OK;
    if (status != HWPICK_OK)
        hwpick__set_error("the %s '%.200s': %s", step_names[step], text, hwpick_last_error());
    return status;
}

hwpick_status steps_parse(struct tune *tune, const struct operands *operands)
{
    const struct tune_settings *settings = tune->settings;
    /* Several words were already split, by the shell. */
    tune->steps[STEP_RUN] = (struct words){operands->items, operands->count};
    hwpick_status status =
        operands->count == 1 ? split_step(tune, STEP_RUN, operands->items[0]) : HWPICK_OK;
    if (status == HWPICK_OK)
        status = split_step(tune, STEP_BUILD, settings->build);
    return status == HWPICK_OK ? split_step(tune, STEP_CHECK, settings->check) : status;
}

bool steps_mention(const struct tune *tune, const char *name)
{
    return words_mention(tune->steps[STEP_BUILD], name) ||
           words_mention(tune->steps[STEP_RUN], name);
}

/* The name in braces at `at`, or an empty span. The shell's ${NAME} and awk's {print} are none. */
static struct hwpick__span braced_name(const char *word, const char *at)
{
    struct hwpick__span name = {at + 1, 0};
    if (*at != '{' || (at > word && at[-1] == '$') || hwpick__is_digit(at[1]))
        return name;
    size_t len = 0;
    while (hwpick__is_letter(name.at[len]) || hwpick__is_digit(name.at[len]) || name.at[len] == '_')
        len++;
    name.len = name.at[len] == '}' ? len : 0;
    if (hwpick__span_is(name, "print") || hwpick__span_is(name, "rank") ||
        hwpick__span_is(name, "output"))
        name.len = 0;
    return name;
}

/* Inside a script, braces may be the script's own: they are suspect only if a parameter is unused.
 */
static hwpick_status check_word(const struct tune *tune, const char *word, bool some_unused)
{
    if (!some_unused && strpbrk(word, " \t\n'\""))
        return HWPICK_OK;
    for (const char *at = word; *at; at++) {
        struct hwpick__nearest nearest = {.typed = braced_name(word, at)};
        if (!nearest.typed.len || tune_find_param(tune, nearest.typed) < tune->width)
            continue;
        for (size_t i = 0; i < tune->width; i++)
            hwpick__nearest_offer(&nearest, tune->names[i]);
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "{%.*s} names no parameter%s",
                            HWPICK__SHOW(nearest.typed), suggest(&nearest, "").text);
    }
    return HWPICK_OK;
}

hwpick_status steps_check(const struct tune *tune)
{
    bool some_unused = false;
    for (size_t i = 0; i < tune->width; i++)
        some_unused |= !steps_mention(tune, tune->names[i]);
    for (size_t step = 0; step < STEP_COUNT; step++) {
        for (size_t i = 0; i < tune->steps[step].count; i++) {
            hwpick_status status = check_word(tune, tune->steps[step].items[i], some_unused);
            if (status != HWPICK_OK)
                return HWPICK__FAIL(status, "in the %s, %s", step_names[step], hwpick_last_error());
        }
    }
    for (size_t i = 0; i < tune->width; i++)
        if (!steps_mention(tune, tune->names[i]))
            report_warning("the parameter '%s' can have no effect: the command has no {%s}",
                           tune->names[i], tune->names[i]);
    return HWPICK_OK;
}

static uint64_t hash_words(uint64_t hash, struct words words)
{
    for (size_t i = 0; i < words.count; i++)
        hash = hwpick__hash_add(hash, words.items[i], strlen(words.items[i]) + 1);
    return hwpick__hash_add(hash, "\n", 1);
}

uint64_t steps_fingerprint(const struct tune *tune)
{
    uint64_t hash =
        HWPICK__HASH_START + tune->settings->metric + tune->expected_hashes[EXPECTED_ENDED];
    for (size_t step = 0; step < STEP_COUNT; step++)
        hash = hash_words(hash, tune->steps[step]);
    const struct answer_options *answer = &tune->settings->answer;
    if (answer_option_given(answer)) {
        char text[512];
        snprintf(text, sizeof text, "%a %a %u %.400s", answer->tolerance.value,
                 answer->abs_tolerance.value, answer->format, answer->file ? answer->file : "");
        hash = hwpick__hash_add(hash, text, strlen(text));
    }
    /* A sum, so that the parameters may be given in any order. */
    for (size_t i = 0; i < tune->width; i++)
        hash += hwpick__hash_add(HWPICK__HASH_START, tune->names[i], strlen(tune->names[i]));
    return hash;
}

struct filling {
    struct placeholder placeholders[HWPICK_MAX_TUNABLES + 2];
    size_t count;
    char rank[16];
};

static void start_filling(struct filling *filling, const struct tune *tune,
                          const char *const *values)
{
    for (size_t i = 0; i < tune->width; i++)
        filling->placeholders[i] = (struct placeholder){tune->names[i], values[i], false};
    snprintf(filling->rank, sizeof filling->rank, "%d", tune->rank);
    filling->placeholders[tune->width] = (struct placeholder){"rank", filling->rank, false};
    filling->count = tune->width + 1;
}

hwpick_status steps_fill(const struct tune *tune, enum tune_step step, const char *const *values,
                         struct hwpick__arena *arena, struct words *out)
{
    struct filling filling;
    start_filling(&filling, tune, values);
    return words_fill(arena, tune->steps[step], filling.placeholders, filling.count, out);
}

static hwpick_status fill_with_output(struct tune *tune, enum tune_step step,
                                      const char *const *values, struct hwpick__arena *arena,
                                      struct words *out)
{
    struct filling filling;
    start_filling(&filling, tune, values);
    hwpick_status status = answer_source_name(&tune->source, filling.placeholders, filling.count);
    if (status != HWPICK_OK)
        return status;
    if (tune->source.path)
        filling.placeholders[filling.count++] =
            (struct placeholder){"output", tune->source.path, true};
    return words_fill(arena, tune->steps[step], filling.placeholders, filling.count, out);
}

/* Parameters that only the command takes need no new build. */
static hwpick_status run_build(struct tune *tune, struct words argv)
{
    uint64_t hash = hash_words(HWPICK__HASH_START, argv);
    hwpick_status status = hash == tune->built_hash ? HWPICK_OK : process_run(&tune->process);
    tune->built_hash = status == HWPICK_OK ? hash : 0;
    return status;
}

uint64_t steps_timeout_ns(const struct tune *tune, enum tune_step step)
{
    const struct tune_settings *settings = tune->settings;
    uint64_t given_ns = step == STEP_BUILD ? settings->build_timeout_ns : settings->timeout_ns;
    uint64_t usual_ns = step == STEP_BUILD ? DEFAULT_BUILD_TIMEOUT_NS : DEFAULT_TIMEOUT_NS;
    return given_ns ? given_ns : usual_ns;
}

static hwpick_status run_words(struct tune *tune, enum tune_step step, struct words argv)
{
    tune->process.argv = argv.items;
    tune->process.timeout_ns = steps_timeout_ns(tune, step);
    answer_release(&tune->answer);
    answer_await(&tune->source, &tune->process,
                 step == STEP_RUN && tune->settings->expect ? &tune->answer : NULL);
    if (step == STEP_BUILD)
        return run_build(tune, argv);
    hwpick_status status = step == STEP_RUN ? expected_clear(tune) : HWPICK_OK;
    return status == HWPICK_OK ? process_run(&tune->process) : status;
}

static hwpick_status digest_built(const struct tune *tune, const char *const *values,
                                  struct hwpick__arena *arena, uint64_t *out)
{
    struct words argv;
    hwpick_status status = steps_fill(tune, STEP_RUN, values, arena, &argv);
    return status == HWPICK_OK ? digest_programs(argv, out) : status;
}

static enum outcome_kind judge_run(struct tune *tune, struct outcome *outcome)
{
    bool prints_cost = tune->settings->metric == TUNE_STDOUT;
    outcome->cost = (double)tune->process.wall_ns;
    if (prints_cost && process_cost(&tune->process, &outcome->cost) != HWPICK_OK)
        /* "nan" and "inf" are how a program says that this configuration failed. */
        return isfinite(outcome->cost) ? OUTCOME_NO_NUMBER : OUTCOME_FAILED;
    outcome->status = tune->settings->expect ? expected_compare(tune) : HWPICK_OK;
    if (outcome->status == HWPICK_OK)
        return OUTCOME_COST;
    return outcome->status == HWPICK_ERR_WORKLOAD ? OUTCOME_FAILED : OUTCOME_FATAL;
}

/* A program that cannot start is the user's mistake, unless this configuration chose or built it.
 */
static bool is_missing_program(const struct tune *tune, enum tune_step step)
{
    return !tune->process.started && !strchr(tune->steps[step].items[0], '{') &&
           (step == STEP_BUILD || !tune->steps[STEP_BUILD].count);
}

static enum outcome_kind run_step(struct tune *tune, enum tune_step step, const char *const *values,
                                  struct outcome *outcome)
{
    struct hwpick__arena arena = {0};
    struct words argv;
    outcome->status = fill_with_output(tune, step, values, &arena, &argv);
    if (outcome->status == HWPICK_OK)
        outcome->status = run_words(tune, step, argv);
    /* Another rank may build another program, and only the first tests a journal. */
    if (outcome->status == HWPICK_OK && step == STEP_BUILD && tune->settings->journal &&
        !tune->rank)
        outcome->status = digest_built(tune, values, &arena, &outcome->built);
    hwpick__arena_release(&arena);
    switch (outcome->status) {
    case HWPICK_OK:
        return step == STEP_RUN ? judge_run(tune, outcome) : OUTCOME_COST;
    case HWPICK_ERR_WORKLOAD:
        outcome->timeout_ns[step] = tune->process.timed_out ? tune->process.timeout_ns : 0;
        return is_missing_program(tune, step) ? OUTCOME_FATAL : OUTCOME_FAILED;
    case HWPICK_ERR_CANCELLED:
        return OUTCOME_CANCELLED;
    default:
        return OUTCOME_FATAL;
    }
}

static struct outcome run_steps(struct tune *tune, const char *const *values, enum tune_step last)
{
    struct outcome outcome = {.kind = OUTCOME_COST};
    uint64_t start_ns = hwpick__now_ns();
    for (enum tune_step step = 0; step <= last && outcome.kind == OUTCOME_COST; step++) {
        if (tune->steps[step].count)
            outcome.kind = run_step(tune, step, values, &outcome);
        if (outcome.kind != OUTCOME_COST) {
            outcome.cost = NAN;
            snprintf(outcome.message, sizeof outcome.message, "the %s %.480s", step_names[step],
                     hwpick_last_error());
        }
    }
    outcome.spent_ns = hwpick__now_ns() - start_ns;
    return outcome;
}

struct outcome steps_run(struct tune *tune, const char *const *values)
{
    return run_steps(tune, values, STEP_CHECK);
}

struct outcome steps_build(struct tune *tune, const char *const *values)
{
    tune->built_hash = 0;
    return run_steps(tune, values, STEP_BUILD);
}
