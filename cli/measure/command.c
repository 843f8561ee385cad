/* hwpick measure: what it costs to use each GPU at all. */
#include "base/env.h"
#include "commands.h"
#include "common/interrupt.h"
#include "common/message.h"
#include "common/stored.h"
#include "common/turn.h"
#include "measure.h"

#include <hwpick.h>

struct settings {
    const char *profile;
    const char *app;
    const char *gpu;
    unsigned api;
    struct option_count bytes;
    struct option_count cpu_speed;
    uint64_t timeout_ns;
    bool json;
};

static const struct option_spec options[] = {
    {"profile", OPTION_TEXT, offsetof(struct settings, profile), "FILE",
     "Where to store the costs; else HWPICK_PROFILE, else the app's own"},
    {"app", OPTION_TEXT, offsetof(struct settings, app), "NAME", "The program whose profile it is"},
    {"gpu", OPTION_TEXT, offsetof(struct settings, gpu), "WHICH",
     "Only this one: its index, PCI address or UUID, or cuda:1"},
    {"api", OPTION_CHOICE, offsetof(struct settings, api), "all|cuda|opencl", "Only this API"},
    {"bytes", OPTION_COUNT, offsetof(struct settings, bytes), "SIZE",
     "The buffer for bandwidths, 64Ki to 2047Mi; else it suits the device"},
    {"cpu-speed", OPTION_COUNT, offsetof(struct settings, cpu_speed), "BYTES",
     "What your CPU code gets through in a second, such as 3G"},
    {"timeout", OPTION_DURATION, offsetof(struct settings, timeout_ns), "TIME",
     "Give a device up after this long; else 60 s"},
    {"json", OPTION_FLAG, offsetof(struct settings, json), NULL,
     "Print one JSON object for each device and API"},
};

struct survey {
    const struct settings *settings;
    hwpick_context *context;
    const struct hwpick_gpus *gpus;
    const struct hwpick_gpu *in_use;
    size_t measured;
    int exit_status; /* The gravest that a device has earned. */
};

/* The choices of --api are "all", then the back ends in order. */
static bool wants_backend(const struct settings *settings, size_t backend)
{
    return settings->api == 0 || settings->api == backend + 1;
}

/* A device's own failure is not the survey's. */
static hwpick_status report_failure(struct survey *survey, const struct subject *subject,
                                    hwpick_status failure)
{
    const struct settings *settings = survey->settings;
    int earned =
        report_error(failure == HWPICK_ERR_WORKLOAD ? EXIT_VERDICT : EXIT_SYSTEM,
                     "device %zu, %s, through %s: %s", subject->index, device_name(subject->gpu),
                     hwpick_api_name(subject->backend->api), hwpick_last_error());
    survey->exit_status = earned > survey->exit_status ? earned : survey->exit_status;
    return settings->json ? show_json(subject, NULL, hwpick_last_error(), settings->cpu_speed.value)
                          : HWPICK_OK;
}

static hwpick_status measure_subject(struct survey *survey, struct subject *subject)
{
    const struct settings *settings = survey->settings;
    if (settings->bytes.given)
        subject->buffer_bytes =
            (size_t)(settings->bytes.value / LEAST_BUFFER_BYTES * LEAST_BUFFER_BYTES);
    if (settings->timeout_ns)
        subject->timeout_ns = settings->timeout_ns;
    struct findings findings;
    hwpick_status status = measure_in_children(subject, &findings);
    if (status != HWPICK_OK)
        return status == HWPICK_ERR_CANCELLED ? status : report_failure(survey, subject, status);

    if (settings->json) {
        status = show_json(subject, &findings, NULL, settings->cpu_speed.value);
    } else {
        fputs(survey->measured ? "\n" : "", stdout);
        show_text(subject, &findings, settings->cpu_speed.value);
    }
    survey->measured++;
    if (status != HWPICK_OK || !hwpick_profile_path(survey->context))
        return status;
    status = hwpick_gpu_costs_store(survey->context, subject->gpu, &findings.costs);
    return status == HWPICK_OK ? hwpick_profile_save(survey->context, NULL) : status;
}

static hwpick_status measure_device(struct survey *survey, size_t index)
{
    const struct hwpick_gpu *gpu = survey->gpus->devices[index];
    bool reached = false;
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < BACKEND_COUNT; i++) {
        struct subject subject;
        if (wants_backend(survey->settings, i) &&
            subject_init(&subject, survey->context, survey->gpus, index, backends[i])) {
            reached = true;
            status = measure_subject(survey, &subject);
        }
    }
    static const char *const unlisted[] = {"neither CUDA nor OpenCL lists it",
                                           "CUDA does not list it", "OpenCL does not list it"};
    if (!reached)
        report_note("device %zu, %s, is not measured: %s", index, device_name(gpu),
                    gpu->unusable ? gpu->unusable : unlisted[survey->settings->api]);
    return status;
}

/* Cards of one model share their stored costs, so the one in use comes last, and its costs stay. */
static hwpick_status measure_devices(struct survey *survey)
{
    size_t last = survey->gpus->device_count;
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < survey->gpus->device_count; i++) {
        if (survey->gpus->devices[i] == survey->in_use)
            last = i;
        else if (!survey->settings->gpu)
            status = measure_device(survey, i);
    }
    return status == HWPICK_OK && survey->in_use ? measure_device(survey, last) : status;
}

/* All the drivers are asked, so that devices have the numbers that `hwpick probe --drivers` shows.
 */
static hwpick_status find_devices(struct survey *survey)
{
    hwpick_status status = hwpick_gpu_ask_drivers(survey->context, NULL);
    if (status == HWPICK_OK && survey->settings->gpu) {
        status = hwpick_gpu_bind(survey->context, survey->settings->gpu);
        status = status == HWPICK_ERR_UNAVAILABLE ? HWPICK_ERR_INVALID : status;
    }
    if (status == HWPICK_OK)
        status = hwpick_gpu_list(survey->context, &survey->gpus);
    return status == HWPICK_OK ? hwpick_gpu_in_use(survey->context, &survey->in_use) : status;
}

static hwpick_status open_context(struct survey *survey, const struct hwpick__env *env)
{
    const char *replayed = env->values[HWPICK__ENV_MACHINE];
    if (replayed && *replayed)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "a replayed machine cannot be measured: unset HWPICK_MACHINE");
    const struct settings *settings = survey->settings;
    hwpick_status status = as_input(hwpick_open(
        &survey->context,
        HWPICK_PARAMS(.app = settings->app, .profile_path = settings->profile, .log = report_log)));
    if (status != HWPICK_OK || !hwpick_profile_path(survey->context))
        return status;
    return stored_check_target(hwpick_profile_path(survey->context));
}

static int conclude(const struct survey *survey)
{
    const char *path = hwpick_profile_path(survey->context);
    if (survey->measured && path)
        report_note("stored in %s", path);
    else if (survey->measured)
        report_note("nothing is stored: give --profile FILE or --app NAME");
    else if (!survey->exit_status)
        return report_error(EXIT_VERDICT, "there is no usable device to measure; `hwpick probe "
                                          "--drivers` says what each driver found");
    return survey->exit_status;
}

static int run(const void *parsed, const struct operands *operands)
{
    (void)operands;
    const struct settings *settings = parsed;
    if (settings->bytes.given &&
        (settings->bytes.value < LEAST_BUFFER_BYTES || settings->bytes.value > MOST_BUFFER_BYTES))
        return command_misused("--bytes must be from 64Ki to 2047Mi");
    if (settings->cpu_speed.given && !settings->cpu_speed.value)
        return command_misused("--cpu-speed must be above 0");

    struct survey survey = {.settings = settings};
    struct hwpick__env env = {0};
    struct hwpick__lease lease = {.lock.fd = -1};
    hwpick_status status = hwpick__env_read(&env);
    if (status == HWPICK_OK)
        status = open_context(&survey, &env);
    if (status == HWPICK_OK)
        status = find_devices(&survey);
    interrupt_defer();
    if (status == HWPICK_OK && survey.in_use)
        status = turn_take(&lease);
    if (status == HWPICK_OK)
        status = measure_devices(&survey);
    int exit_status = status == HWPICK_OK ? conclude(&survey) : report_status(status);
    hwpick__lease_close(&lease);
    hwpick_close(survey.context);
    hwpick__env_release(&env);
    return exit_status;
}

const struct command measure_command = {
    .name = "measure",
    .summary = "Time each GPU's start-up, launches, transfers and memory",
    .usage = "[--profile FILE | --app NAME] [OPTION]...",
    .details = "Times each usable device through CUDA and OpenCL, with no toolkit, and stores the\n"
               "costs, which become facts such as gpu.launch_ns. A device that fails keeps what\n"
               "was stored before. HWPICK_SOFTWARE_GPU=1 admits software devices such as PoCL's.",
    COMMAND_OPTIONS(options, struct settings),
    .run = run,
};
