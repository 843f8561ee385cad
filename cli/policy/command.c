/* hwpick policy: the row that a device gets, and tables and routes as source code. */
#include "commands.h"
#include "common/message.h"
#include "export.h"
#include "show.h"

#include <inttypes.h>
#include <string.h>

struct settings {
    const char *profile, *app, *kernel, *op;
    struct option_count version;
    struct option_list devices;
    const char *gpu;
    struct option_count size, element_bytes, calls;
    const char *operation;
    bool all, rows, json;
    const char *language, *prefix, *output;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
    {"profile", OPTION_TEXT, FIELD(profile), "FILE",
     "The profile; else HWPICK_PROFILE, else the app's own"},
    {"app", OPTION_TEXT, FIELD(app), "NAME", "The program that it belongs to"},
    {"kernel", OPTION_TEXT, FIELD(kernel), "NAME", "The kernel"},
    {"kernel-version", OPTION_COUNT, FIELD(version), "N", "Its version; else the newest"},
    {"device", OPTION_LIST, FIELD(devices), "NAME", "A target such as h100, or any GPU's name"},
    {"all", OPTION_FLAG, FIELD(all), NULL, "Every target"},
    {"gpu", OPTION_TEXT, FIELD(gpu), "WHICH", "One of this machine's: 1, cuda:0, a PCI address"},
    {"size", OPTION_COUNT, FIELD(size), "N", "The workload's size; else 0"},
    {"element-bytes", OPTION_COUNT, FIELD(element_bytes), "N", "Its elements' size; else 4"},
    {"operation", OPTION_TEXT, FIELD(operation), "NAME", "Its operation, such as sum"},
    {"rows", OPTION_FLAG, FIELD(rows), NULL, "List the rows in the order that they are tried"},
    {"json", OPTION_FLAG, FIELD(json), NULL, "Print one JSON object a line"},
    {"export", OPTION_TEXT, FIELD(language), "c|c++", "Write a header"},
    {"op", OPTION_TEXT, FIELD(op), "NAME", "Export this operation's routes, not a kernel"},
    {"calls", OPTION_COUNT, FIELD(calls), "N", "Spread its set-up costs over N calls"},
    {"prefix", OPTION_TEXT, FIELD(prefix), "NAME", "The header's prefix or namespace"},
    {"output", OPTION_TEXT, FIELD(output), "FILE", "Where to write it; else standard output"},
};

struct job {
    const struct settings *settings;
    struct stored stored;
    hwpick_policy *policy;
    const struct hwpick_policy_table *table;
    bool unserved;
};

/* What is wrong with this combination of options, or NULL. */
static const char *misuse_in(const struct settings *settings)
{
    bool names_device = settings->devices.count || settings->gpu;
    bool has_workload =
        settings->size.given || settings->element_bytes.given || settings->operation;
    const char *language = settings->language;
    if (language && strcmp(language, "c") != 0 && strcmp(language, "c++") != 0)
        return "--export takes c or c++";
    if (settings->op && settings->kernel)
        return "--op exports routes, not a kernel; a kernel's workload takes --operation";
    if (settings->op && (!language || language[1]))
        return "--op goes with --export c; a policy table is named by --kernel";
    if (!settings->kernel && (names_device || has_workload || settings->all || settings->rows ||
                              settings->version.given || (language && !settings->op)))
        return "this needs --kernel NAME";
    if ((settings->devices.count > 0) + (settings->gpu != NULL) + settings->all + settings->rows >
        1)
        return "give only one of --device, --gpu, --all and --rows";
    if (language && (settings->json || settings->rows || settings->devices.count > 1))
        return "--export takes one --device at most, and neither --json nor --rows";
    if (!language && (settings->prefix || settings->output))
        return "--prefix and --output go with --export";
    if (settings->calls.given && !settings->op)
        return "--calls goes with --op";
    if (settings->element_bytes.given && !settings->element_bytes.value)
        return "--element-bytes must be at least 1";
    return NULL;
}

static bool is_for_app(const struct hwpick_profile_kernel *kernel, const char *app)
{
    return !app || !kernel->app || strcmp(kernel->app, app) == 0;
}

static hwpick_status list_kernels(const struct job *job)
{
    const struct hwpick_profile_index *index = job->stored.index;
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < index->kernel_count; i++)
        if (is_for_app(index->kernels[i], job->settings->app))
            status = show_kernel(index->kernels[i], job->settings->json);
    if (!index->kernel_count)
        report_note("%s holds no kernels", job->stored.path);
    return status;
}

/* Without --app, that of the newest entry which has one: it sees those that have none too. */
static hwpick_status find_app(const struct job *job, const char **app)
{
    const struct settings *settings = job->settings;
    const struct hwpick_profile_index *index = job->stored.index;
    const struct hwpick_profile_kernel *best = NULL;
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(settings->kernel)};
    for (size_t i = 0; i < index->kernel_count; i++) {
        const struct hwpick_profile_kernel *kernel = index->kernels[i];
        if (!is_for_app(kernel, settings->app))
            continue;
        hwpick__nearest_offer(&nearest, kernel->name);
        if (strcmp(kernel->name, settings->kernel) == 0 &&
            (!best || !best->app ||
             (kernel->app && kernel->updated_unix_us > best->updated_unix_us)))
            best = kernel;
    }
    if (!best)
        return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "%s has no kernel '%s'%s", job->stored.path,
                            settings->kernel, suggest(&nearest, "").text);
    *app = settings->app ? settings->app : best->app;
    return HWPICK_OK;
}

static hwpick_status open_policy(struct job *job)
{
    struct stored *stored = &job->stored;
    hwpick_status status = find_app(job, &stored->app);
    if (status == HWPICK_OK)
        status = stored_open_context(stored, 0);
    if (status != HWPICK_OK)
        return status;
    status = hwpick_policy_create(
        stored->context, &job->policy,
        HWPICK_POLICY(.name = job->settings->kernel, .version = job->settings->version.value));
    if (status != HWPICK_OK)
        return HWPICK__FAIL(status, "%s: %s", stored->path, hwpick_last_error());
    return hwpick_policy_table_create(job->policy, &job->table);
}

/* A NULL `device` is this machine's. */
static hwpick_status choose(const struct job *job, const char *device,
                            const struct hwpick_policy_choice **out)
{
    const struct settings *settings = job->settings;
    hwpick_status status = hwpick_policy_select(
        job->policy, out,
        HWPICK_QUERY(.device = device, .size = settings->size.value,
                     .element_bytes = settings->element_bytes.value,
                     .operation = settings->operation, .flags = HWPICK_QUERY_ALLOW_NONE));
    if (status == HWPICK_OK && device && (*out)->capability->vendor == HWPICK_VENDOR_UNKNOWN)
        report_warning("the catalogue does not know '%s'; only rows for that name or for any "
                       "device apply",
                       device);
    return status;
}

static hwpick_status answer(struct job *job, const char *device)
{
    const struct hwpick_policy_choice *choice;
    hwpick_status status = choose(job, device, &choice);
    if (status != HWPICK_OK)
        return status;
    job->unserved |= choice->level == HWPICK_LEVEL_NONE;
    status = show_choice(job->table->name, device, choice, job->settings->json);
    hwpick_policy_choice_destroy(choice);
    return status;
}

static hwpick_status answer_each(struct job *job)
{
    const struct settings *settings = job->settings;
    hwpick_status status = settings->all || settings->devices.count ? HWPICK_OK : answer(job, NULL);
    for (size_t i = 0; status == HWPICK_OK && i < settings->devices.count; i++)
        status = answer(job, settings->devices.items[i]);
    for (size_t i = 0; status == HWPICK_OK && settings->all && hwpick_target_name_at(i); i++)
        status = answer(job, hwpick_target_name_at(i));
    return status;
}

static hwpick_status export_kernel(const struct job *job)
{
    const struct settings *settings = job->settings;
    const char *device = settings->devices.count ? settings->devices.items[0] : NULL;
    const struct hwpick_policy_choice *target = NULL;
    struct code code = {.is_cpp = strcmp(settings->language, "c++") == 0};
    hwpick_status status = code_set_prefix(&code, settings->prefix, job->table->name, "policy");
    if (status == HWPICK_OK && (device || settings->gpu || job->table->flags & HWPICK_POLICY_CPU))
        status = choose(job, device, &target);
    if (target && !target->product)
        status = HWPICK__FAIL(HWPICK_ERR_INVALID, "that GPU has no name; use --device");
    const char *workload = code_format(
        &code, "size %" PRIu64 ", %" PRIu64 "-byte elements and the operation '%s'",
        settings->size.value, settings->element_bytes.given ? settings->element_bytes.value : 4,
        settings->operation ? settings->operation : "");
    if (status == HWPICK_OK)
        status = export_table(&code, job->table, target, workload);
    hwpick_policy_choice_destroy(target);
    return code_finish(&code, status, settings->output);
}

static hwpick_status export_operation(struct job *job)
{
    const struct settings *settings = job->settings;
    struct stored *stored = &job->stored;
    struct code code = {0};
    hwpick_status status = stored_select(stored, settings->app, settings->op);
    if (status == HWPICK_OK && settings->calls.given)
        status = hwpick_op_expect_calls(stored->op, settings->calls.value);
    if (status == HWPICK_OK)
        status = code_set_prefix(&code, settings->prefix, stored->entry->params->name, "route");
    if (status == HWPICK_OK)
        status = export_routes(&code, stored);
    return code_finish(&code, status, settings->output);
}

/* The drivers know the limits, and the name, better than the kernel does. */
static hwpick_status find_live_gpu(const struct job *job)
{
    const struct settings *settings = job->settings;
    bool wants_one = settings->gpu || !(settings->devices.count || settings->all ||
                                        settings->rows || settings->language);
    if (job->table->flags & HWPICK_POLICY_CPU && (settings->gpu || settings->all))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "kernel '%s' runs on the CPU, and takes no device",
                            job->table->name);
    if (!wants_one || job->table->flags & HWPICK_POLICY_CPU)
        return HWPICK_OK;
    hwpick_status status = hwpick_gpu_ask_drivers(job->stored.context, NULL);
    if (status == HWPICK_OK && settings->gpu)
        status = hwpick_gpu_bind(job->stored.context, settings->gpu);
    return status == HWPICK_ERR_UNAVAILABLE ? HWPICK_ERR_INVALID : status;
}

static hwpick_status serve_kernel(struct job *job)
{
    const struct settings *settings = job->settings;
    hwpick_status status = open_policy(job);
    if (status == HWPICK_OK)
        status = find_live_gpu(job);
    if (status != HWPICK_OK)
        return status;
    if (!settings->rows && !settings->language)
        return answer_each(job);
    for (size_t i = 0; i < job->table->note_count; i++)
        report_note("%s", job->table->notes[i]);
    return settings->rows ? show_rows(job->table, settings->json) : export_kernel(job);
}

static hwpick_status check_output(const char *output, const char *profile)
{
    if (paths_are_same(output, profile))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--output would overwrite the profile, %s",
                            profile);
    return HWPICK_OK;
}

static int run(const void *parsed, const struct operands *operands)
{
    (void)operands;
    const struct settings *settings = parsed;
    const char *misuse = misuse_in(settings);
    if (misuse)
        return command_misused("%s", misuse);
    struct job job = {.settings = settings};
    hwpick_status status = stored_open(&job.stored, settings->profile, settings->app);
    if (status == HWPICK_OK)
        status = check_output(settings->output, job.stored.path);
    if (status == HWPICK_OK)
        status = settings->op       ? export_operation(&job)
                 : settings->kernel ? serve_kernel(&job)
                                    : list_kernels(&job);
    int exit_status = status == HWPICK_OK && job.unserved ? EXIT_VERDICT : report_status(status);
    hwpick_policy_table_destroy(job.table);
    stored_close(&job.stored);
    return exit_status;
}

const struct command policy_command = {
    .name = "policy",
    .summary = "Say which parameters a kernel gets on a device, or export a header",
    .usage = "--profile FILE --kernel NAME [--device NAME... | --all | --gpu WHICH]\n"
             "--profile FILE --kernel NAME --export c|c++ [--device NAME]\n"
             "--profile FILE --op NAME --export c\n"
             "--profile FILE",
    .details = "With no device it answers for this machine's GPU, and exports for every device.\n"
               "With no --kernel it lists the kernels. The exit status is 1 if no row serves.",
    COMMAND_OPTIONS(options, struct settings),
    .run = run,
};
