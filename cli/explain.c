/* hwpick explain: why a call goes where it does, from a profile and without the program. */
#include "commands.h"
#include "common/jsonl.h"
#include "common/message.h"
#include "common/route_table.h"
#include "common/stored.h"

#include <string.h>
#include <time.h>

struct settings {
    const char *profile;
    const char *op;
    const char *app;
    const char *configuration;
    struct option_count calls;
    bool drivers;
    bool nearest;
    bool json;
};

static const struct option_spec options[] = {
    {"profile", OPTION_TEXT, offsetof(struct settings, profile), "FILE",
     "The profile; else HWPICK_PROFILE, else the app's own"},
    {"op", OPTION_TEXT, offsetof(struct settings, op), "NAME", "The operation, or APP.NAME"},
    {"app", OPTION_TEXT, offsetof(struct settings, app), "NAME", "The program that it belongs to"},
    {"configuration", OPTION_TEXT, offsetof(struct settings, configuration), "TEXT",
     "Which of the operation's configurations; else the newest"},
    {"drivers", OPTION_FLAG, offsetof(struct settings, drivers), NULL,
     "Ask the GPU drivers first, as the program may"},
    {"nearest", OPTION_FLAG, offsetof(struct settings, nearest), NULL,
     "Borrow the nearest machine's timings if this one has none"},
    {"calls", OPTION_COUNT, offsetof(struct settings, calls), "N",
     "Spread set-up costs over N calls; 0 ignores them"},
    {"json", OPTION_FLAG, offsetof(struct settings, json), NULL, "Print one JSON object a line"},
};

struct call {
    uint64_t dims[HWPICK_MAX_DIMS];
    size_t dim_count;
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
        print_line(stdout, "%s%s%s (%s%s%s): %zu variant%s, measured %s on %s",
                   entry->app ? entry->app : "", entry->app ? "." : "", params->name,
                   params->dims ? params->dims : "", params->configuration ? "; " : "",
                   params->configuration ? params->configuration : "", params->variant_count,
                   params->variant_count == 1 ? "" : "s", updated,
                   is_here ? "this CPU model" : entry->machine);
        return HWPICK_OK;
    }
    json_t *variants = json_array();
    for (size_t i = 0; i < params->variant_count; i++)
        jsonl_append(&variants, jsonl_text(params->variants[i].name));
    return jsonl_print(json_pack(
        "{so so so so so sb ss}", "app", jsonl_text(entry->app), "op", jsonl_text(params->name),
        "configuration", jsonl_text(params->configuration), "variants", variants, "machine",
        jsonl_text(entry->machine), "this_machine", is_here, "updated", updated));
}

static hwpick_status list_operations(const struct stored *stored, const struct settings *settings)
{
    hwpick_status status = HWPICK_OK;
    size_t listed = 0;
    for (size_t i = 0; status == HWPICK_OK && i < stored->index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = stored->index->entries[i];
        if (settings->app && entry->app && strcmp(entry->app, settings->app) != 0)
            continue;
        status = print_entry(stored, entry, settings->json);
        listed++;
    }
    if (!listed)
        report_note("%s holds no operations%s", stored->path, settings->app ? " for this app" : "");
    return status;
}

/* An override counts as unmatched until the context has seen its operation. */
static void introduce_other_operations(struct stored *stored)
{
    stored->silent = true;
    for (size_t i = 0; i < stored->index->entry_count; i++) {
        const struct hwpick_op_params *params = stored->index->entries[i]->params;
        hwpick_op *op;
        if (strcmp(params->name, stored->entry->params->name) != 0 &&
            hwpick_op_create(stored->context, &op, params) == HWPICK_OK)
            hwpick_op_destroy(op);
    }
    stored->silent = false;
}

static void note_other_app(const struct stored *stored)
{
    for (size_t i = 0; i < stored->index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = stored->index->entries[i];
        if (entry->app && strcmp(entry->params->name, stored->entry->params->name) == 0 &&
            hwpick__compare_strings(entry->app, stored->app) != 0 &&
            strcmp(entry->machine, stored->machine) == 0)
            report_note("showing the newest '%s'; --app %s shows another", entry->params->name,
                        entry->app);
    }
}

static hwpick_status note_other_machine(const struct stored *stored, const char *name)
{
    const struct hwpick_explanation *any = NULL;
    hwpick_status status = stored->nearest ? hwpick_explain(stored->op, &any, NULL, 0) : HWPICK_OK;
    if (any && any->borrowed_from)
        report_note("the measurements are borrowed from %s", any->borrowed_from);
    else if (strcmp(stored->entry->machine, stored->machine) != 0)
        report_warning("%s has measurements of '%s' from %s, but none from this CPU, %s",
                       stored->path, name, stored->entry->machine, stored->machine);
    hwpick_explanation_destroy(any);
    return status;
}

static hwpick_status parse_call(const char *text, const struct stored *stored, size_t dim_count,
                                struct call *call)
{
    *call = (struct call){0};
    for (const char *at = text;; at++) {
        struct hwpick__span piece = {at, strcspn(at, "xX,")};
        uint64_t size;
        if (!hwpick__parse_size(hwpick__span_trim(piece), &size))
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "'%s' is not a size: use a whole number below 2^64, with k, M, G, "
                                "Ki, Mi or Gi if you like",
                                text);
        if (call->dim_count < HWPICK_MAX_DIMS)
            call->dims[call->dim_count] = size;
        call->dim_count++;
        at += piece.len;
        if (!*at)
            break;
    }
    if (call->dim_count == (dim_count ? dim_count : 1))
        return HWPICK_OK;
    const struct hwpick_op_params *params = stored->entry->params;
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "'%s' has %zu dimension%s, but %s has %zu (%s)%s", text,
                        call->dim_count, call->dim_count == 1 ? "" : "s", params->name, dim_count,
                        dim_count ? params->dims : "none",
                        dim_count > 1 ? ": join them with 'x'" : "");
}

static json_t *candidates_json(const struct hwpick_explanation *explanation)
{
    json_t *candidates = json_array();
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        const struct hwpick_candidate *candidate = explanation->candidates[i];
        jsonl_append(&candidates,
                     json_pack("{so so so so sb sb}", "name", jsonl_text(candidate->name), "reason",
                               jsonl_text(candidate->reason), "time_ns",
                               jsonl_number(candidate->time_ns, candidate->time_ns >= 0),
                               "setup_ns",
                               jsonl_number(candidate->setup_ns, candidate->setup_ns >= 0),
                               "eligible", candidate->eligible, "rejected", candidate->rejected));
    }
    return candidates;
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

static json_t *explanation_json(const struct stored *stored, const struct call *call,
                                const struct hwpick_explanation *explanation)
{
    json_t *sizes = json_array();
    for (size_t dim = 0; dim < call->dim_count; dim++)
        jsonl_append(&sizes, jsonl_u64(call->dims[dim]));
    /* clang-format off */
    return json_pack("{so so ss so so so so so so sb sb sb sb so so so so so so}",
        "size", jsonl_u64(call->dims[0]),
        "variant", jsonl_text(hwpick_op_variant_name(stored->op, explanation->variant)),
        "source", hwpick_source_name(explanation->source),
        "app", jsonl_text(stored->app),
        "op", jsonl_text(stored->entry->params->name),
        "sizes", sizes,
        "evidence", jsonl_text(explanation->evidence),
        "runner_up", jsonl_text(hwpick_op_variant_name(stored->op, explanation->runner_up)),
        "margin", jsonl_number(explanation->margin, explanation->margin > 0),
        "tie", explanation->tie,
        "partial", explanation->partial,
        "extrapolated", explanation->extrapolated,
        "disturbed", explanation->disturbed,
        "borrowed_from", jsonl_text(explanation->borrowed_from),
        "core", core_json(explanation->core),
        "offload", offload_json(explanation),
        "candidates", candidates_json(explanation),
        "notes", jsonl_texts(explanation->notes, explanation->note_count),
        "unmatched", jsonl_texts(explanation->unmatched, explanation->unmatched_count));
    /* clang-format on */
}

static hwpick_status explain_call(const struct stored *stored, const struct call *call, bool json)
{
    const struct hwpick_explanation *explanation;
    hwpick_status status = hwpick_explain(stored->op, &explanation, call->dims, call->dim_count);
    if (status != HWPICK_OK)
        return status;
    if (json)
        status = jsonl_print(explanation_json(stored, call, explanation));
    else
        print_lines(stdout, explanation->text);
    hwpick_explanation_destroy(explanation);
    return status;
}

static hwpick_status explain_sizes(struct stored *stored, const struct operands *sizes, bool json)
{
    const struct hwpick_routes *routes;
    hwpick_status status = hwpick_routes_create(stored->op, &routes);
    if (status != HWPICK_OK)
        return status;
    size_t dim_count = routes->dim_count;
    hwpick_routes_destroy(routes);

    /* All are checked before any is answered, so bad input prints no results. */
    struct call *calls = hwpick__arena_alloc(&stored->arena, sizes->count, sizeof *calls);
    if (!calls)
        return HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < sizes->count; i++)
        status = parse_call(sizes->items[i], stored, dim_count, &calls[i]);
    for (size_t i = 0; status == HWPICK_OK && i < sizes->count; i++) {
        if (i && !json)
            putchar('\n');
        status = explain_call(stored, &calls[i], json);
    }
    return status;
}

static hwpick_status explain_operation(struct stored *stored, const struct settings *settings,
                                       const struct operands *sizes)
{
    stored->configuration = settings->configuration;
    stored->nearest = settings->nearest;
    hwpick_status status = stored_select(stored, settings->app, settings->op);
    if (status == HWPICK_OK && settings->drivers)
        status = hwpick_gpu_ask_drivers(stored->context, NULL);
    if (status == HWPICK_OK && settings->calls.given)
        status = hwpick_op_expect_calls(stored->op, settings->calls.value);
    if (status != HWPICK_OK)
        return status;
    if (!settings->app && strcmp(settings->op, stored->entry->params->name) == 0)
        note_other_app(stored);
    if (!settings->configuration && stored->entry->params->configuration)
        report_note("showing the newest configuration, '%s'", stored->entry->params->configuration);
    status = note_other_machine(stored, settings->op);
    if (status != HWPICK_OK)
        return status;
    introduce_other_operations(stored);
    if (sizes->count)
        return explain_sizes(stored, sizes, settings->json);
    return route_table_print(&(struct route_table){
        .op = stored->op,
        .app = stored->app,
        .name = stored->entry->params->name,
        .format = settings->json ? ROUTE_TABLE_JSON : ROUTE_TABLE_TEXT,
    });
}

static int run(const void *parsed, const struct operands *sizes)
{
    const struct settings *settings = parsed;
    if (!settings->op && sizes->count)
        return command_misused("'%s' is taken for a size, which needs --op NAME; a profile is "
                               "named by --profile FILE or --app NAME",
                               sizes->items[0]);
    struct stored stored;
    hwpick_status status = stored_open(&stored, settings->profile, settings->app);
    if (status == HWPICK_OK)
        status = settings->op ? explain_operation(&stored, settings, sizes)
                              : list_operations(&stored, settings);
    int exit_status = report_status(status);
    stored_close(&stored);
    return exit_status;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Say which variant serves a size, and why",
    .usage = "--profile FILE --op NAME SIZE...\n"
             "--profile FILE --op NAME\n"
             "--profile FILE",
    .details =
        "A SIZE is a number such as 4096 or 64Ki, or 64Kix8 for several dimensions. With no\n"
        "SIZE it prints every route, and with no --op it lists the operations.\n"
        "HWPICK_DISPATCH and HWPICK_DISABLE apply as they would in the program.",
    COMMAND_OPTIONS(options, struct settings),
    .takes_operands = true,
    .run = run,
};
