/* Asking the drivers. A file of its own, so that a static program which never asks links neither
 * dlopen() nor the back ends. */
#include "context/context.h"
#include "machine/drivers/drivers.h"
#include "machine/drivers/helper.h"
#include "machine/gpu/gpu.h"

#define DEFAULT_DRIVER_TIMEOUT_NS (10000 * HWPICK_MS)
#define MAX_DRIVER_TIMEOUT_NS (3600000 * HWPICK_MS)

static hwpick_status read_ask_params(const hwpick_context *context,
                                     struct hwpick_ask_params *params,
                                     const struct hwpick_ask_params *given)
{
    hwpick_status status = hwpick__params_copy(params, sizeof *params, given, "hwpick_ask_params");
    if (status == HWPICK_OK)
        status = hwpick__check_flags(params->flags, HWPICK_ASK_IN_PROCESS, "hwpick_ask_params");
    if (status != HWPICK_OK)
        return status;
    if (params->apis >> HWPICK__API_COUNT)
        return HWPICK__FAIL(HWPICK_ERR_TOO_NEW, "an API is unknown to hwpick %s", HWPICK_VERSION);
    if (params->flags & HWPICK_ASK_IN_PROCESS && !params->apis)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "name the APIs to load into this process");
    const char *variable = context->env.values[HWPICK__ENV_HELPER];
    if (!params->helper_path && variable && *variable)
        params->helper_path = variable;
    params->apis = params->apis ? params->apis : UINT32_MAX;
    params->timeout_ns = params->timeout_ns ? params->timeout_ns : DEFAULT_DRIVER_TIMEOUT_NS;
    params->timeout_ns =
        params->timeout_ns < MAX_DRIVER_TIMEOUT_NS ? params->timeout_ns : MAX_DRIVER_TIMEOUT_NS;
    return HWPICK_OK;
}

static void log_drivers(hwpick_context *context, uint32_t apis, const struct hwpick_gpus *gpus)
{
    for (size_t i = 0; i < gpus->driver_count; i++) {
        const struct hwpick_driver *driver = gpus->drivers[i];
        if (!(apis & HWPICK_API_BIT(i)))
            continue;
        bool no_answer = driver->status >= HWPICK_DRIVER_CRASHED;
        hwpick__log(&context->log, no_answer ? HWPICK_LOG_WARNING : HWPICK_LOG_INFO, "%s: %s%s%s",
                    hwpick_api_name(driver->api), hwpick_driver_status_name(driver->status),
                    driver->detail ? ": " : "", driver->detail ? driver->detail : "");
        /* What is wrong with the helper is the same for all. */
        if (driver->status == HWPICK_DRIVER_NO_HELPER)
            return;
    }
}

/* Routes by whatever could be taken, even after a failure. */
static hwpick_status take_reports(hwpick_context *context, uint32_t apis,
                                  const struct hwpick__buffer reports[HWPICK__API_COUNT])
{
    hwpick_status status = HWPICK_OK;
    for (hwpick_api api = 0; status == HWPICK_OK && (unsigned)api < HWPICK__API_COUNT; api++) {
        if (reports[api].failed)
            status = HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "out of memory");
        else if (reports[api].len)
            status = hwpick__gpu_take_report(context->machine, api, reports[api].text);
    }
    const struct hwpick_gpus *gpus = NULL;
    if (status == HWPICK_OK)
        status = hwpick__gpu_list(context->machine, &gpus, NULL);
    if (gpus)
        log_drivers(context, apis, gpus);
    hwpick_status routing = hwpick__router_refresh(&context->router);
    return status != HWPICK_OK ? status : routing;
}

hwpick_status hwpick_gpu_ask_drivers(hwpick_context *context,
                                     const struct hwpick_ask_params *params)
{
    if (!context)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context is NULL");
    struct hwpick_ask_params ask;
    hwpick_status status = read_ask_params(context, &ask, params);
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(&context->mutex);
    uint32_t apis = hwpick__gpu_unanswered(context->machine, ask.apis);
    hwpick__mutex_unlock(&context->mutex);
    if (!apis)
        return HWPICK_OK;

    struct hwpick__buffer reports[HWPICK__API_COUNT] = {0};
    if (!(ask.flags & HWPICK_ASK_IN_PROCESS))
        hwpick__helper_ask(ask.helper_path, apis, ask.timeout_ns, reports);
    for (hwpick_api api = 0; (unsigned)api < HWPICK__API_COUNT; api++)
        if (ask.flags & HWPICK_ASK_IN_PROCESS && apis & HWPICK_API_BIT(api))
            hwpick__driver_ask(api, context->env.values[HWPICK__ENV_LD_LIBRARY_PATH],
                               &reports[api]);

    hwpick__mutex_lock(&context->mutex);
    status = take_reports(context, apis, reports);
    hwpick__mutex_unlock(&context->mutex);
    for (size_t i = 0; i < HWPICK__API_COUNT; i++)
        hwpick__buffer_release(&reports[i]);
    return status;
}
