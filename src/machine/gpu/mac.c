/* A Mac's GPUs, as far as sysctl tells of them. Every Mac that runs macOS 11 has Metal. */
#include "machine/state.h"

/* A guest may have no GPU, and if it has one, that is not named after the chip. */
static bool mac_has_metal(struct hwpick__machine *machine)
{
    return hwpick__machine_is_mac(machine) &&
           !hwpick__machine_mac_number(machine, "kern.hv_vmm_present");
}

void hwpick__survey_apple_chip(struct hwpick__survey *survey)
{
    struct hwpick__machine *machine = survey->machine;
    struct hwpick__span chip;
    if (!mac_has_metal(machine) || !hwpick__machine_apple_chip(machine, &chip))
        return;
    const char *name = hwpick__gpu_keep(machine, chip);
    struct hwpick__device *device = hwpick__device_add(survey);
    if (!device)
        return;
    device->card = name;
    device->seen =
        (struct hwpick__gpu_seen){.name = name, .vendor_id = HWPICK__PCI_APPLE, .integrated = true};
}

/* The drivers are part of the system, so its build stands for their version. */
static const char *mac_driver_version(struct hwpick__machine *machine)
{
    struct hwpick__span build;
    if (!hwpick__source_text(&machine->source, &build, "sysctl/kern.osversion"))
        return NULL;
    return hwpick__gpu_kept(
        machine, hwpick__arena_printf(&machine->arena, "macOS %.*s", HWPICK__SHOW(build)));
}

void hwpick__survey_mac(struct hwpick__survey *survey)
{
    struct hwpick__machine *machine = survey->machine;
    if (!hwpick__machine_is_mac(machine))
        return;
    bool has_metal = mac_has_metal(machine);
    size_t gpu_count = 0;
    for (size_t i = 0; i < survey->inventory->count; i++)
        gpu_count += !survey->inventory->devices[i]->seen.software;
    /* Only a driver can name an Intel Mac's. */
    if (has_metal && !gpu_count)
        hwpick__device_add(survey);
    const char *version = mac_driver_version(machine);
    for (size_t i = 0; i < survey->inventory->count; i++) {
        struct hwpick__device *device = survey->inventory->devices[i];
        device->seen.driver = version;
        if (has_metal && !device->seen.software)
            device->doors |= HWPICK__DOOR_METAL;
    }
}
