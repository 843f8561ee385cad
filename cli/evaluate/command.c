/* The options and the output of hwpick evaluate. */
#include "commands.h"
#include "common/message.h"
#include "common/text_file.h"
#include "evaluate.h"

enum { MOST_WORST_CALLS = 5 };

struct settings {
    struct subject subject;
    const char *from;
    unsigned decimal; /* enum csv_decimal */
    bool json;
};

static const struct option_spec options[] = {
    SUBJECT_OPTIONS(struct settings),
    {"from", OPTION_TEXT, offsetof(struct settings, from), "CSV",
     "The timings to score on; - is standard input"},
    {"decimal", OPTION_CHOICE, offsetof(struct settings, decimal), CSV_DECIMAL_CHOICES,
     "The CSV's decimal mark"},
    {"calls", OPTION_COUNT, offsetof(struct settings, subject.expected_calls), "N",
     "Spread set-up costs over N calls; 0 ignores them"},
    {"json", OPTION_FLAG, offsetof(struct settings, json), NULL, "Print one JSON object"},
};

struct evaluation {
    const struct settings *settings;
    struct stored stored;
    struct variant_names variants;
    struct timing_list list;
    struct timed_calls calls;

    double routes;
    double rules;
    struct fixed_order fixed;
    size_t worst_count; /* They are the first of `calls`. */
};

static void warn_of_rows_left_out(const struct evaluation *evaluation)
{
    const char *file = text_file_name(evaluation->settings->from);
    const struct hwpick_op_params *params = evaluation->stored.entry->params;
    size_t unusable = evaluation->calls.left_out;
    for (size_t i = params->variant_count; i < evaluation->variants.count; i++) {
        size_t rows = evaluation->list.row_counts[i];
        report_warning("%s:%zu: '%s' is not a variant of %s; left out: %zu row%s", file,
                       evaluation->list.first_lines[i], evaluation->variants.names[i], params->name,
                       rows, rows == 1 ? "" : "s");
        unusable -= rows;
    }
    if (unusable)
        report_warning("%s: left out: %zu row%s whose variant is not eligible here, or not valid "
                       "for the call",
                       file, unusable, unusable == 1 ? "" : "s");
}

static hwpick_status read_calls(struct evaluation *evaluation)
{
    const struct settings *settings = evaluation->settings;
    struct stored *stored = &evaluation->stored;
    variant_names_add_all(&evaluation->variants, stored->entry->params);
    struct call_table table = {
        .path = settings->from, .decimal = settings->decimal, .dims = &stored->dims};
    hwpick_status status =
        timing_list_read(table, &evaluation->variants, &stored->arena, &evaluation->list);
    struct option_count expected = settings->subject.expected_calls;
    if (status == HWPICK_OK)
        status = timed_calls_gather(stored, &evaluation->list,
                                    expected.given ? expected.value
                                                   : stored->entry->params->expected_calls,
                                    &evaluation->calls);
    if (status != HWPICK_OK)
        return status;
    warn_of_rows_left_out(evaluation);
    return evaluation->calls.count ? HWPICK_OK
                                   : HWPICK__FAIL(HWPICK_ERR_INVALID, "%s has no row left to score",
                                                  text_file_name(settings->from));
}

/* The same declaration, in a context that has no profile. */
static hwpick_status score_rules(struct evaluation *evaluation)
{
    const struct stored *stored = &evaluation->stored;
    hwpick_context *context;
    hwpick_op *op = NULL;
    hwpick_status status = stored_open_empty_context(stored, &context);
    if (status == HWPICK_OK)
        status = hwpick_op_create(context, &op, stored->entry->params);
    if (status == HWPICK_OK)
        status = subject_prepare(&evaluation->settings->subject, context, op);
    if (status == HWPICK_OK)
        evaluation->rules = score_picks(op, stored->dims.count, &evaluation->calls);
    hwpick_close(context);
    return status;
}

static double ratio_of(const struct timed_call *call)
{
    return call->routed.ns / call->best.ns;
}

static void put_worst_first(struct evaluation *evaluation)
{
    struct timed_call *calls = evaluation->calls.calls;
    for (size_t at = 0; at < MOST_WORST_CALLS && at < evaluation->calls.count; at++) {
        size_t worst = at;
        for (size_t i = at + 1; i < evaluation->calls.count; i++)
            worst = ratio_of(&calls[i]) > ratio_of(&calls[worst]) ? i : worst;
        if (ratio_of(&calls[worst]) <= 1)
            return;
        struct timed_call call = calls[worst];
        calls[worst] = calls[at];
        calls[evaluation->worst_count++] = call;
    }
}

static hwpick_status print_json(const struct evaluation *evaluation)
{
    const struct stored *stored = &evaluation->stored;
    const char *const *names = evaluation->variants.names;
    json_t *order = json_array();
    for (size_t i = 0; i < evaluation->fixed.count; i++)
        jsonl_append(&order, jsonl_text(names[evaluation->fixed.variants[i]]));
    json_t *worst = json_array();
    for (size_t i = 0; i < evaluation->worst_count; i++) {
        const struct timed_call *call = &evaluation->calls.calls[i];
        jsonl_append(&worst,
                     json_pack("{so so so sf}", "sizes", call_json(&stored->dims, call->values),
                               "variant", jsonl_text(names[call->routed.variant]), "best",
                               jsonl_text(names[call->best.variant]), "ratio", ratio_of(call)));
    }
    /* clang-format off */
    return jsonl_print(json_pack("{so so so sf sf sf so so so so}",
        "app", jsonl_text(stored->app),
        "op", jsonl_text(stored->entry->params->name),
        "calls", jsonl_u64(evaluation->calls.count),
        "routes", evaluation->routes,
        "rules", evaluation->rules,
        "fixed", evaluation->fixed.ratio,
        "fixed_variant", jsonl_text(names[evaluation->fixed.busiest]),
        "fixed_order", order,
        "rows_left_out", jsonl_u64(evaluation->calls.left_out),
        "worst", worst));
    /* clang-format on */
}

static void print_text(const struct evaluation *evaluation)
{
    const struct stored *stored = &evaluation->stored;
    const char *const *names = evaluation->variants.names;
    const struct fixed_order *fixed = &evaluation->fixed;
    print_line(stdout, "%s%s%s: chosen / best on %zu call%s", stored->app ? stored->app : "",
               stored->app ? "." : "", stored->entry->params->name, evaluation->calls.count,
               evaluation->calls.count == 1 ? "" : "s");
    printf("  routes              %.3f\n", evaluation->routes);
    printf("  rules               %.3f\n", evaluation->rules);
    if (fixed->count == 1)
        print_line(stdout, "  best fixed variant  %.3f  %s", fixed->ratio, names[fixed->busiest]);
    else
        print_line(stdout,
                   "  best fixed variant  %.3f  the first timed of %zu in a fixed order; "
                   "most often %s",
                   fixed->ratio, fixed->count, names[fixed->busiest]);
    if (evaluation->worst_count)
        puts("The routes' worst calls:");
    for (size_t i = 0; i < evaluation->worst_count; i++) {
        const struct timed_call *call = &evaluation->calls.calls[i];
        print_line(stdout, "  %.2fx at %s: %s takes %s, and %s %s", ratio_of(call),
                   call_text(&stored->dims, call->values).text, names[call->routed.variant],
                   hwpick__duration_text(call->routed.ns).text, names[call->best.variant],
                   hwpick__duration_text(call->best.ns).text);
    }
}

static hwpick_status evaluate(struct evaluation *evaluation)
{
    const struct subject *subject = &evaluation->settings->subject;
    struct stored *stored = &evaluation->stored;
    hwpick_status status = stored_open(stored, subject->profile, subject->app);
    if (status == HWPICK_OK)
        status = subject_select(subject, stored);
    if (status == HWPICK_OK)
        status = read_calls(evaluation);
    if (status == HWPICK_OK)
        status = score_fixed_order(&evaluation->calls, &evaluation->fixed);
    if (status == HWPICK_OK)
        status = score_rules(evaluation);
    if (status != HWPICK_OK)
        return status;
    evaluation->routes = score_picks(stored->op, stored->dims.count, &evaluation->calls);
    put_worst_first(evaluation);
    if (evaluation->settings->json)
        return print_json(evaluation);
    print_text(evaluation);
    return HWPICK_OK;
}

static int run(const void *parsed, const struct operands *operands)
{
    (void)operands;
    struct evaluation evaluation = {.settings = parsed};
    if (!evaluation.settings->subject.op || !evaluation.settings->from)
        return command_misused("give --op NAME and --from TIMINGS.csv");
    int exit_status = report_status(evaluate(&evaluation));
    free(evaluation.list.timings);
    stored_close(&evaluation.stored);
    return exit_status;
}

const struct command evaluate_command = {
    .name = "evaluate",
    .summary = "Score an operation's routes on timings, beside its rules and a fixed variant",
    .usage = "--profile FILE --op NAME --from TIMINGS.csv",
    .details =
        "The CSV is as for calibrate, and is best of calls that the profile has not seen. A score\n"
        "is the geometric mean of chosen time / best time, so 1 is perfect. Each choice is made\n"
        "among the variants that were timed on that call.",
    COMMAND_OPTIONS(options, struct settings),
    .run = run,
};
