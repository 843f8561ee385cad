/* hwpick explain: why a call goes where it does, from a profile and without the program. */
#include "commands.h"
#include "common/call_table.h"
#include "common/message.h"
#include "common/route_table.h"
#include "common/subject.h"

#include <string.h>
#include <time.h>

struct settings {
    struct subject subject;
    struct option_list calls;
    unsigned decimal; /* enum csv_decimal */
    bool json;

    const char *calls_path;
};

static const struct option_spec options[] = {
    SUBJECT_OPTIONS(struct settings),
    {"calls", OPTION_LIST, offsetof(struct settings, calls), "CSV|N",
     "Explain the calls in a CSV; or spread set-up costs over N calls"},
    {"decimal", OPTION_CHOICE, offsetof(struct settings, decimal), CSV_DECIMAL_CHOICES,
     "The CSV's decimal mark"},
    {"json", OPTION_FLAG, offsetof(struct settings, json), NULL, "Print one JSON object a line"},
};

static hwpick_status print_entry(const struct stored *stored,
                                 const struct hwpick_profile_entry *entry, bool json)
{
    const struct hwpick_op_params *params = entry->params;
    bool is_here = strcmp(entry->machine, stored->machine) == 0;
    time_t seconds = (time_t)(entry->updated_unix_us / 1000000);
    struct tm parts;
    char updated[64] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(updated, sizeof updated, "%Y-%m-%dT%H:%M:%SZ", &parts);
    if (!json) {
        print_line(stdout, "%s%s%s (%s%s%s): %zu variant%s, %s %s on %s",
                   entry->app ? entry->app : "", entry->app ? "." : "", params->name,
                   params->dims ? params->dims : "", params->configuration ? "; " : "",
                   params->configuration ? params->configuration : "", params->variant_count,
                   params->variant_count == 1 ? "" : "s", entry_origin_text(entry), updated,
                   is_here ? "this CPU model" : entry->machine);
        return HWPICK_OK;
    }
    json_t *variants = json_array();
    for (size_t i = 0; i < params->variant_count; i++)
        jsonl_append(&variants, jsonl_text(params->variants[i].name));
    return jsonl_print(json_pack("{so so so so so sb ss sb}", "app", jsonl_text(entry->app), "op",
                                 jsonl_text(params->name), "configuration",
                                 jsonl_text(params->configuration), "variants", variants, "machine",
                                 jsonl_text(entry->machine), "this_machine", is_here, "updated",
                                 updated, "live", entry->live_count > 0));
}

static hwpick_status list_operations(const struct stored *stored, const struct settings *settings)
{
    const char *app = settings->subject.app;
    hwpick_status status = HWPICK_OK;
    size_t listed = 0;
    for (size_t i = 0; status == HWPICK_OK && i < stored->index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = stored->index->entries[i];
        if (app && entry->app && strcmp(entry->app, app) != 0)
            continue;
        status = print_entry(stored, entry, settings->json);
        listed++;
    }
    if (!listed)
        report_note("%s holds no operations%s", stored->path, app ? " for this app" : "");
    return status;
}

static void write_flag(struct hwpick__buffer *out, const char *lead, bool flag)
{
    hwpick__buffer_puts(out, lead);
    hwpick__buffer_puts(out, flag ? "true" : "false");
}

static void write_candidates(struct hwpick__buffer *out,
                             const struct hwpick_explanation *explanation)
{
    hwpick__buffer_puts(out, "\"candidates\": [");
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        const struct hwpick_candidate *candidate = explanation->candidates[i];
        hwpick__buffer_puts(out, i ? ", {\"name\": " : "{\"name\": ");
        jsonl_write_text(out, candidate->name);
        hwpick__buffer_puts(out, ", \"reason\": ");
        jsonl_write_text(out, candidate->reason);
        hwpick__buffer_puts(out, ", \"time_ns\": ");
        jsonl_write_number(out, candidate->time_ns, candidate->time_ns >= 0);
        hwpick__buffer_puts(out, ", \"setup_ns\": ");
        jsonl_write_number(out, candidate->setup_ns, candidate->setup_ns >= 0);
        write_flag(out, ", \"eligible\": ", candidate->eligible);
        write_flag(out, ", \"rejected\": ", candidate->rejected);
        write_flag(out, ", \"valid\": ", candidate->valid);
        write_flag(out, ", \"allowed\": ", candidate->allowed);
        write_flag(out, ", \"set_aside\": ", candidate->set_aside);
        write_flag(out, ", \"checked\": ", candidate->checked);
        write_flag(out, ", \"held_back\": ", candidate->held_back);
        hwpick__buffer_puts(out, "}");
    }
    hwpick__buffer_puts(out, "]");
}

static json_t *offload_json(const struct hwpick_explanation *explanation)
{
    if (!explanation->offload)
        return json_null();
    return json_pack("{ss so so}", "reason", hwpick_offload_reason_name(explanation->offload),
                     "text", jsonl_text(explanation->offload_text), "from",
                     explanation->offload_from ? jsonl_u64(explanation->offload_from)
                                               : json_null());
}

static json_t *explanation_json(const struct stored *stored, const uint64_t *call,
                                const struct hwpick_explanation *explanation)
{
    json_t *sizes = call_json(&stored->dims, call);
    /* clang-format off */
    return json_pack("{sO so ss so so so so so so so sb sb sb sb so so so so so so so}",
        "size", json_array_get(sizes, 0),
        "variant", jsonl_text(hwpick_op_variant_name(stored->op, explanation->variant)),
        "source", hwpick_source_name(explanation->source),
        "app", jsonl_text(stored->app),
        "op", jsonl_text(stored->entry->params->name),
        "sizes", sizes,
        "evidence", jsonl_text(explanation->evidence),
        "deciding_dims", dim_names_json(stored->op, explanation->deciding_dims),
        "runner_up", jsonl_text(hwpick_op_variant_name(stored->op, explanation->runner_up)),
        "margin", jsonl_number(explanation->margin, explanation->margin > 0),
        "tie", explanation->tie,
        "partial", explanation->partial,
        "extrapolated", explanation->extrapolated,
        "disturbed", explanation->disturbed,
        "live_calls", jsonl_u64(explanation->live_calls),
        "checks", jsonl_text(explanation->checks),
        "borrowed_from", jsonl_text(explanation->borrowed_from),
        "core", core_json(explanation->core),
        "offload", offload_json(explanation),
        "notes", jsonl_texts(explanation->notes, explanation->note_count),
        "unmatched", jsonl_texts(explanation->unmatched, explanation->unmatched_count));
    /* clang-format on */
}

static hwpick_status print_json(const struct stored *stored, const uint64_t *call,
                                const struct hwpick_explanation *explanation)
{
    struct hwpick__buffer candidates = {0};
    write_candidates(&candidates, explanation);
    hwpick_status status =
        jsonl_print_with(explanation_json(stored, call, explanation), &candidates);
    hwpick__buffer_release(&candidates);
    return status;
}

static hwpick_status explain_call(const struct stored *stored, const uint64_t *call,
                                  const bool *allowed, bool json)
{
    const struct hwpick_explanation *explanation;
    hwpick_status status =
        hwpick_explain_among(stored->op, &explanation, call, stored->dims.count, allowed);
    if (status != HWPICK_OK)
        return status;
    if (json)
        status = print_json(stored, call, explanation);
    else
        print_lines(stdout, explanation->text);
    hwpick_explanation_destroy(explanation);
    return status;
}

static hwpick_status parse_calls(struct stored *stored, const struct operands *sizes,
                                 struct call_list *list)
{
    size_t width = call_width(&stored->dims);
    *list = (struct call_list){
        .calls = hwpick__arena_alloc(&stored->arena, sizes->count, width * sizeof *list->calls),
        .count = sizes->count};
    hwpick_status status = list->calls ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < sizes->count; i++)
        status = call_parse(&stored->dims, stored->entry->params->name, sizes->items[i],
                            &list->calls[i * width]);
    return status;
}

static hwpick_status read_calls(struct stored *stored, const struct settings *settings,
                                struct call_list *list)
{
    struct variant_names variants = {0};
    variant_names_add_all(&variants, stored->entry->params);
    struct call_table table = {
        .path = settings->calls_path, .decimal = settings->decimal, .dims = &stored->dims};
    return call_list_read(table, &variants, &stored->arena, list);
}

/* All are checked before any is answered, so bad input prints no results. */
static hwpick_status explain_calls(struct stored *stored, const struct settings *settings,
                                   const struct operands *sizes)
{
    struct call_list list;
    hwpick_status status =
        sizes->count ? parse_calls(stored, sizes, &list) : read_calls(stored, settings, &list);
    size_t variant_count = stored->entry->params->variant_count;
    for (size_t i = 0; status == HWPICK_OK && i < list.count; i++) {
        if (i && !settings->json)
            putchar('\n');
        status =
            explain_call(stored, &list.calls[i * call_width(&stored->dims)],
                         list.allowed ? &list.allowed[i * variant_count] : NULL, settings->json);
    }
    return status;
}

static hwpick_status explain_operation(struct stored *stored, const struct settings *settings,
                                       const struct operands *sizes)
{
    hwpick_status status = subject_select(&settings->subject, stored);
    if (status != HWPICK_OK)
        return status;
    if (sizes->count || settings->calls_path)
        return explain_calls(stored, settings, sizes);
    return route_table_print(&(struct route_table){
        .op = stored->op,
        .app = stored->app,
        .name = stored->entry->params->name,
        .format = settings->json ? ROUTE_TABLE_JSON : ROUTE_TABLE_TEXT,
    });
}

/* Each --calls is a count if it looks like a number, and else a file. Returns an exit status. */
static int sort_calls(struct settings *settings)
{
    struct option_count *expected = &settings->subject.expected_calls;
    for (size_t i = 0; i < settings->calls.count; i++) {
        const char *text = settings->calls.items[i];
        uint64_t count;
        bool is_count = hwpick__parse_size(hwpick__span_of(text), &count);
        if (!is_count && strcmp(text, "-") != 0 && !text[strspn(text, "0123456789+-.,")])
            return command_misused("--calls takes a whole number or a CSV file, not '%s'", text);
        if (is_count ? expected->given : settings->calls_path != NULL)
            return command_misused("--calls is given twice: it takes one file and one number");
        if (is_count)
            *expected = (struct option_count){count, true};
        else
            settings->calls_path = text;
    }
    return EXIT_FINE;
}

static int check_usage(const struct settings *settings, const struct operands *sizes)
{
    if (!settings->subject.op && sizes->count)
        return command_misused("'%s' is taken for a size, which needs --op NAME; a profile is "
                               "named by --profile FILE or --app NAME",
                               sizes->items[0]);
    if (settings->calls_path && !settings->subject.op)
        return command_misused("--calls CSV needs --op NAME");
    if (settings->calls_path && sizes->count)
        return command_misused("give calls in a CSV or as arguments, not both");
    if (settings->decimal != CSV_DECIMAL_AUTO && !settings->calls_path)
        return command_misused("--decimal goes with --calls CSV");
    return EXIT_FINE;
}

static int run(const void *parsed, const struct operands *sizes)
{
    struct settings settings = *(const struct settings *)parsed;
    if (sort_calls(&settings) != EXIT_FINE || check_usage(&settings, sizes) != EXIT_FINE)
        return EXIT_BAD_INPUT;
    struct stored stored;
    hwpick_status status = stored_open(&stored, settings.subject.profile, settings.subject.app);
    if (status == HWPICK_OK)
        status = settings.subject.op ? explain_operation(&stored, &settings, sizes)
                                     : list_operations(&stored, &settings);
    int exit_status = report_status(status);
    stored_close(&stored);
    return exit_status;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Say which variant serves a call, and why",
    .usage = "--profile FILE --op NAME SIZE...\n"
             "--profile FILE --op NAME --calls CALLS.csv\n"
             "--profile FILE --op NAME\n"
             "--profile FILE",
    .details =
        "A SIZE is a number such as 4096 or 64Ki, or 64Kix8 or 64Ki,f32,0.5 for several\n"
        "dimensions. A CSV has a column for each, and perhaps among: the variants allowed, "
        "between\n"
        "spaces. With neither it prints every route, and with no --op it lists the operations.\n"
        "HWPICK_DISPATCH and HWPICK_DISABLE apply as they would in the program.",
    COMMAND_OPTIONS(options, struct settings),
    .takes_operands = true,
    .run = run,
};
