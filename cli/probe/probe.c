/* hwpick probe: describes this machine, a copy of one's files, or a capture. */
#include "base/file.h"
#include "commands.h"
#include "common/message.h"
#include "common/text_file.h"
#include "probe/show.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct probe_settings {
    const char *root;
    const char *capture;
    uint64_t timeout_ns;
    bool drivers;
    bool facts;
    bool json;
};

static const struct option_spec probe_options[] = {
    {"root", OPTION_TEXT, offsetof(struct probe_settings, root), "DIR",
     "Read a copied sys/ and proc/ in DIR, in place of this machine's"},
    {"drivers", OPTION_FLAG, offsetof(struct probe_settings, drivers), NULL,
     "Also ask the GPU drivers, each in a process of its own"},
    {"timeout", OPTION_DURATION, offsetof(struct probe_settings, timeout_ns), "TIME",
     "How long the drivers may take (10s)"},
    {"capture", OPTION_TEXT, offsetof(struct probe_settings, capture), "FILE",
     "Also write the raw facts to FILE, for HWPICK_MACHINE; - prints only them"},
    {"facts", OPTION_FLAG, offsetof(struct probe_settings, facts), NULL,
     "List every name that an expression can use, with its value"},
    {"json", OPTION_FLAG, offsetof(struct probe_settings, json), NULL, "Print JSON"},
};

static hwpick_status check_root(const char *root)
{
    struct stat info;
    if (stat(root, &info) != 0)
        return hwpick__fail_errno(errno, "open", root);
    if (!S_ISDIR(info.st_mode))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "%s is not a folder; to replay a capture, set HWPICK_MACHINE", root);
    return HWPICK_OK;
}

/* A NULL path is stdout. */
static hwpick_status write_capture(hwpick_context *context, const char *path)
{
    const char *text;
    hwpick_status status = hwpick_capture_create(context, &text);
    if (status == HWPICK_OK && path)
        status = text_file_write(path, text, strlen(text));
    else if (status == HWPICK_OK)
        print_lines(stdout, text);
    hwpick_capture_destroy(text);
    return status;
}

static hwpick_status list_facts(hwpick_context *context, bool json)
{
    hwpick_status status = HWPICK_OK;
    const char *name;
    for (size_t i = 0; status == HWPICK_OK && (name = hwpick_fact_name_at(context, i)) != NULL;
         i++) {
        int64_t number;
        const char *text;
        status = hwpick_fact_get(context, name, &number, &text);
        if (status == HWPICK_OK)
            status = (json ? probe_print_fact_json : probe_print_fact_text)(name, number, text);
    }
    return status;
}

hwpick_status probe_gather(hwpick_context *context, struct probe_result *out)
{
    hwpick_status status = hwpick_cpu_describe(context, &out->cpu);
    if (status == HWPICK_OK)
        status = hwpick_machine_key(context, &out->key);
    if (status == HWPICK_OK)
        status = hwpick_gpu_list(context, &out->gpus);
    return status == HWPICK_OK ? hwpick_gpu_in_use(context, &out->gpu_in_use) : status;
}

static hwpick_status describe(hwpick_context *context, const struct probe_settings *settings)
{
    struct probe_result result;
    hwpick_status status = probe_gather(context, &result);
    if (status != HWPICK_OK)
        return status;
    if (settings->root && result.cpu->logical == HWPICK_UNKNOWN)
        report_warning("%s has neither sys/devices/system/cpu nor a usable proc/cpuinfo, within "
                       "the limits of 8192 CPUs and 32MiB a file",
                       settings->root);
    return settings->json ? probe_print_json(&result) : probe_print_text(&result);
}

static int run_probe(const void *given, const struct operands *operands)
{
    (void)operands;
    const struct probe_settings *settings = given;
    bool only_capture = settings->capture && strcmp(settings->capture, "-") == 0;
    if (only_capture && (settings->json || settings->facts))
        return command_misused("--capture - leaves no room on stdout for --json or --facts");
    if (settings->timeout_ns && !settings->drivers)
        return command_misused("--timeout is for --drivers");

    hwpick_context *context = NULL;
    hwpick_status status = settings->root ? check_root(settings->root) : HWPICK_OK;
    if (status == HWPICK_OK)
        status = hwpick_open(&context,
                             HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE |
                                                    HWPICK_OPEN_DRY_RUN | HWPICK_OPEN_REQUEST_AMX,
                                           .machine_path = settings->root, .log = report_log));
    status = as_input(status);
    if (status == HWPICK_OK && settings->drivers)
        status = hwpick_gpu_ask_drivers(context, HWPICK_ASK(.timeout_ns = settings->timeout_ns));
    if (status == HWPICK_OK && settings->capture)
        status = write_capture(context, only_capture ? NULL : settings->capture);
    if (status == HWPICK_OK && !only_capture)
        status =
            settings->facts ? list_facts(context, settings->json) : describe(context, settings);
    int exit_status = report_status(status);
    hwpick_close(context);
    return exit_status;
}

const struct command probe_command = {
    .name = "probe",
    .summary = "Describe the machine",
    .usage = "[--root DIR] [--drivers [--timeout TIME]] [--capture FILE] [--facts] [--json]",
    .details = "With HWPICK_MACHINE=FILE, describes the captured machine.",
    COMMAND_OPTIONS(probe_options, struct probe_settings),
    .run = run_probe,
};
