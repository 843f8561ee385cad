/* What the program says of its GPUs. It holds for the real machine too. */
#include "machine/drivers/drivers.h"
#include "machine/state.h"

#include <string.h>

static void given_changed(struct hwpick__machine *machine)
{
    machine->gpu.inventory = NULL;
    if (machine->real)
        machine->real->gpu.inventory = NULL;
}

static bool software_variable_is_on(const struct hwpick__env *env, const struct hwpick__log *log)
{
    const char *value = env->values[HWPICK__ENV_SOFTWARE_GPU];
    if (!value || !*value || strcmp(value, "0") == 0)
        return false;
    if (strcmp(value, "1") != 0)
        hwpick__log(log, HWPICK_LOG_WARNING, "HWPICK_SOFTWARE_GPU: '%.100s' is not 0 or 1; ignored",
                    value);
    return strcmp(value, "1") == 0;
}

void hwpick__gpu_configure(struct hwpick__machine *machine, const struct hwpick_params *params,
                           const struct hwpick__env *env)
{
    machine->source.env = env;
    machine->gpu.given.catalog = &machine->catalog;
    machine->gpu.given.software_counts =
        params->flags & HWPICK_OPEN_SOFTWARE_GPU || software_variable_is_on(env, machine->log);
    if (machine->real) {
        machine->real->source.env = env;
        machine->real->gpu.given = machine->gpu.given;
        machine->real->gpu.shown_by = machine;
        if (hwpick__catalog_is_extended(&machine->catalog))
            machine->real->gpu.given.catalog = NULL;
    }
}

bool hwpick__gpu_disable(struct hwpick__machine *machine, struct hwpick__span word,
                         struct hwpick__nearest *nearest)
{
    hwpick_api api;
    if (hwpick__span_is_nocase(word, "gpu")) {
        machine->gpu.given.disabled = UINT32_MAX;
        return true;
    }
    hwpick__span_skip(&word, "gpu.");
    if (hwpick__api_parse(word, &api)) {
        machine->gpu.given.disabled |= HWPICK_API_BIT(api);
        return true;
    }
    for (api = 0; (unsigned)api < HWPICK__API_COUNT; api++)
        hwpick__nearest_offer(nearest, hwpick_api_name(api));
    return false;
}

/* A capture holds its own machine's answers. */
static bool takes_reports(const struct hwpick__machine *machine)
{
    return machine && machine->source.kind != HWPICK__CAPTURE;
}

uint32_t hwpick__gpu_unanswered(const struct hwpick__machine *machine, uint32_t apis)
{
    if (!takes_reports(machine))
        machine = machine->real;
    if (!machine || machine->gpu.given.adopted)
        return 0;
    uint32_t open = 0;
    for (hwpick_api api = 0; (unsigned)api < HWPICK__API_COUNT; api++) {
        hwpick_driver_status status =
            hwpick__report_status(hwpick__span_of(machine->gpu.given.reports[api]));
        if (hwpick__api_libraries_here(api)[0] &&
            (status == HWPICK_DRIVER_NOT_ASKED || status >= HWPICK_DRIVER_CRASHED))
            open |= HWPICK_API_BIT(api);
    }
    return apis & open & ~machine->gpu.given.disabled;
}

hwpick_status hwpick__gpu_take_report(struct hwpick__machine *machine, hwpick_api api,
                                      const char *report)
{
    /* Another thread's question may have been answered while this one's timed out. */
    if (!hwpick__gpu_unanswered(machine, HWPICK_API_BIT(api)))
        return HWPICK_OK;
    const char *copy = hwpick__arena_strdup(&machine->arena, report);
    if (!copy)
        return HWPICK_ERR_NO_MEMORY;
    if (takes_reports(machine))
        machine->gpu.given.reports[api] = copy;
    if (machine->real)
        machine->real->gpu.given.reports[api] = copy;
    given_changed(machine);
    return HWPICK_OK;
}

static void report_adapter(const struct hwpick_evidence *adapter, uint32_t apis, const char *driver,
                           struct hwpick__buffer *report)
{
    hwpick__buffer_puts(report, "device\n");
    hwpick__report_text(report, "name", adapter->name, HWPICK__PATH_BYTES);
    hwpick__report_text(report, "label", adapter->listed_name, HWPICK__PATH_BYTES);
    hwpick__report_text(report, "target", adapter->target, HWPICK__DEVICE_NAME_BYTES);
    hwpick__report_text(report, "driver", driver, HWPICK__DEVICE_NAME_BYTES);
    hwpick__report_number(report, "vendor_id", adapter->pci_vendor);
    hwpick__report_number(report, "device_id", adapter->pci_device);
    hwpick__report_number(report, "kind", adapter->kind);
    hwpick__report_number(report, "slice", adapter->flags & HWPICK_EVIDENCE_SLICE);
    hwpick__report_number(report, "apis", apis);
}

hwpick_status hwpick__gpu_adopt(struct hwpick__machine *machine,
                                const struct hwpick_evidence *adapter, uint32_t apis,
                                const char *driver)
{
    const char *copy = NULL;
    if (adapter) {
        struct hwpick__buffer report = {0};
        report_adapter(adapter, apis, driver, &report);
        copy = report.failed ? NULL : hwpick__arena_strdup(&machine->arena, report.text);
        hwpick__buffer_release(&report);
        if (!copy)
            return HWPICK_ERR_NO_MEMORY;
    }
    machine->gpu.given.adopted = copy;
    if (machine->real)
        machine->real->gpu.given.adopted = copy;
    machine->gpu.binding[0] = '\0';
    given_changed(machine);
    return HWPICK_OK;
}
