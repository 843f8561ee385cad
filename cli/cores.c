/* hwpick cores: each CPU's micro-benchmark ratio, and whether it counts as in-order. */
#include "base/buffer.h"
#include "commands.h"
#include "common/jsonl.h"
#include "common/message.h"

#include <hwpick.h>

struct cores_settings {
    bool json;
};

static const struct option_spec cores_options[] = {
    {"json", OPTION_FLAG, offsetof(struct cores_settings, json), NULL,
     "Print one JSON object a CPU"},
};

struct core_row {
    unsigned cpu;
    const char *uarch;
    double ratio;        /* 0: not measured. */
    const char *trouble; /* Why not. */
    hwpick_core_order order;
    hwpick_core_source source;
};

static const char *const source_names[] = {
    [HWPICK_CORE_SOURCE_SETTING] = "setting",
    [HWPICK_CORE_SOURCE_TABLE] = "table",
    [HWPICK_CORE_SOURCE_MEASURED] = "measured",
    [HWPICK_CORE_SOURCE_DEFAULT] = "default",
};

static hwpick_status print_row_json(const struct core_row *row)
{
    /* clang-format off */
    return jsonl_print(json_pack("{so so sb ss so so}",
        "cpu", jsonl_u64(row->cpu),
        "ratio", jsonl_number(row->ratio, row->ratio > 0),
        "in_order", row->order == HWPICK_CORE_IN_ORDER,
        "source", source_names[row->source],
        "uarch", jsonl_text(row->uarch),
        "note", jsonl_text(row->trouble)));
    /* clang-format on */
}

#define ROW_FORMAT "%4s  %5s  %-12s  %-8s  %s%s%s"

static void print_row_text(const struct core_row *row)
{
    char cpu[16];
    snprintf(cpu, sizeof cpu, "%u", row->cpu);
    print_line(stdout, ROW_FORMAT, cpu,
               row->ratio > 0 ? hwpick__decimal_text(row->ratio, 2).text : "-",
               hwpick_core_order_name(row->order), source_names[row->source],
               row->uarch ? row->uarch : "unknown", row->trouble ? "; " : "",
               row->trouble ? row->trouble : "");
}

static hwpick_status show_cpu(hwpick_context *context, struct core_row row, bool json)
{
    char trouble[HWPICK__MESSAGE_BYTES];
    hwpick_status status = hwpick_core_measure(context, row.cpu, &row.ratio);
    if (status == HWPICK_ERR_UNAVAILABLE || status == HWPICK_ERR_BUSY) {
        snprintf(trouble, sizeof trouble, "%s", hwpick_last_error());
        row.trouble = trouble;
        status = HWPICK_OK;
    }
    if (status == HWPICK_OK)
        status = hwpick_core_of(context, row.cpu, &row.order, &row.source);
    if (status == HWPICK_OK && json)
        return print_row_json(&row);
    if (status == HWPICK_OK)
        print_row_text(&row);
    return status;
}

/* The lowest CPU of any kind from row->cpu on. False if there is none. */
static bool find_next_cpu(const struct hwpick_cpu *cpu, struct core_row *row)
{
    unsigned from = row->cpu;
    bool found = false;
    for (size_t i = 0; i < cpu->kind_count; i++) {
        const struct hwpick_core_kind *kind = cpu->kinds[i];
        size_t at = 0;
        while (at < kind->cpu_count && kind->cpus[at] < from)
            at++;
        if (at < kind->cpu_count && (!found || kind->cpus[at] < row->cpu)) {
            *row = (struct core_row){.cpu = kind->cpus[at], .uarch = kind->uarch};
            found = true;
        }
    }
    return found;
}

static hwpick_status show_cpus(hwpick_context *context, bool json)
{
    const struct hwpick_cpu *cpu;
    hwpick_status status = hwpick_cpu_describe(context, &cpu);
    if (status != HWPICK_OK)
        return status;
    if (!cpu->kind_count)
        report_warning("the machine lists no CPUs");
    else if (!json)
        print_line(stdout, ROW_FORMAT, "cpu", "ratio", "verdict", "source", "design", "", "");
    for (struct core_row row = {0}; status == HWPICK_OK && find_next_cpu(cpu, &row); row.cpu++)
        status = show_cpu(context, row, json);
    return status;
}

static int run_cores(const void *given, const struct operands *operands)
{
    (void)operands;
    const struct cores_settings *settings = given;
    hwpick_context *context;
    hwpick_status status = as_input(hwpick_open(
        &context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE | HWPICK_OPEN_DRY_RUN,
                                .log = report_log)));
    if (status == HWPICK_OK)
        status = show_cpus(context, settings->json);
    int exit_status = report_status(status);
    hwpick_close(context);
    return exit_status;
}

const struct command cores_command = {
    .name = "cores",
    .summary = "Say which CPUs are in-order, and measure each",
    .usage = "[--json]",
    .details = "The ratio is the time of 16 interleaved multiplies over that of the same 16 in\n"
               "dependent runs. HWPICK_CORE decides first, then a table of designs, and then a\n"
               "ratio under 0.65 means in-order. Only CPUs that this process may use are timed.",
    COMMAND_OPTIONS(cores_options, struct cores_settings),
    .run = run_cores,
};
