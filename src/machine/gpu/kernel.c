/* Devices as the kernel shows them, and what can be expected of drivers that have not been asked.
 */
#include "machine/state.h"

#include <string.h>

/* The video chips of servers' management controllers. A device id of 0 stands for all. */
static bool is_bmc_video(const struct hwpick__gpu_seen *function)
{
    static const uint16_t chips[][2] = {
        {0x1a03, 0},      /* ASPEED */
        {0x102b, 0},      /* Matrox G200, in iDRAC, iLO and Pilot */
        {0x18ca, 0},      /* XGI Volari */
        {0x19e5, 0x1711}, /* Huawei iBMC */
        {0x1002, 0x515e}, /* ATI ES1000 */
        {0x1002, 0x4752}, /* ATI Rage XL */
        {0x126f, 0x0750}, /* Silicon Motion SM750 */
    };
    for (size_t i = 0; i < HWPICK__COUNT(chips); i++)
        if (function->vendor_id == chips[i][0] &&
            (!chips[i][1] || function->device_id == chips[i][1]))
            return true;
    return false;
}

static uint64_t open_node_count(struct hwpick__machine *machine, const char *stem)
{
    uint64_t count;
    return hwpick__source_number(&machine->source, &count, "gpu/dev/%s", stem) ? count : 0;
}

/* Later reads reuse the source's buffer. */
static struct hwpick__span kernel_report(struct hwpick__machine *machine, const char *view)
{
    struct hwpick__span report;
    if (!hwpick__source_text(&machine->source, &report, "gpu/kernel/%s", view))
        return report;
    return hwpick__span_of(hwpick__gpu_keep(machine, report));
}

/* False if the view is empty. The partitions of an AMD card are KFD nodes of their own, at one
 * address or at made-up ones. */
static bool add_kernel_view(struct hwpick__survey *survey, const char *view, enum hwpick__door door)
{
    struct hwpick__span report = kernel_report(survey->machine, view);
    bool shows_any = report.len > 0;
    for (struct hwpick__gpu_seen seen; hwpick__sighting_next(survey->machine, &report, &seen);) {
        if (is_bmc_video(&seen))
            continue;
        struct hwpick__device *device = hwpick__device_at(survey, seen.pci);
        if ((!device || device->kfd_node) && (device = hwpick__device_add(survey)) == NULL)
            break;
        if (seen.node && !seen.closed && !seen.unavailable)
            device->doors |= door;
        if (door == HWPICK__DOOR_KFD)
            device->kfd_node = seen.ordinal + 1;
        /* The file of a compute API explains more than the one for graphics. */
        if (door != HWPICK__DOOR_DRM)
            device->seen.closed = NULL;
        hwpick__sighting_merge(&device->seen, &seen);
    }
    return shows_any;
}

/* Reading pci.ids takes longer than all the rest, so cards of one kind share the answer. */
static void add_listed_name(struct hwpick__survey *survey, size_t index)
{
    struct hwpick__gpu_seen *seen = &survey->inventory->devices[index]->seen;
    if (seen->name || seen->label || !seen->vendor_id)
        return;
    for (size_t i = 0; i < index; i++) {
        const struct hwpick__gpu_seen *other = &survey->inventory->devices[i]->seen;
        if (!other->name && other->vendor_id == seen->vendor_id &&
            other->device_id == seen->device_id) {
            seen->label = other->label;
            return;
        }
    }
    struct hwpick__span name;
    if (hwpick__source_text(&survey->machine->source, &name, "gpu/pci.ids/%04x:%04x",
                            (unsigned)seen->vendor_id, (unsigned)seen->device_id))
        seen->label = hwpick__gpu_keep(survey->machine, name);
}

/* Gives the name of its file, which for most holds the version. */
static bool find_library(struct hwpick__machine *machine, const char *const *names,
                         struct hwpick__span *file)
{
    for (; *names; names++)
        if (hwpick__source_text(&machine->source, file, "gpu/library/%s", *names))
            return true;
    return false;
}

static const char *const intel_runtime[] = {"libze_intel_gpu.so.1", NULL};

/* A module inside the kernel has the kernel's version. AMD's and Intel's runtimes come apart from
 * their modules, so theirs is added. */
static const char *kernel_driver_version(struct hwpick__machine *machine,
                                         const struct hwpick__gpu_seen *seen)
{
    struct hwpick__span text;
    if (!seen->module || strchr(seen->module, '/') || strchr(seen->module, ' ') ||
        (!hwpick__source_text(&machine->source, &text, "sys/module/%.64s/version", seen->module) &&
         !hwpick__source_text(&machine->source, &text, "gpu/release")))
        return NULL;
    if (strcmp(seen->module, "nvidia") == 0)
        return hwpick__gpu_keep(machine, text);
    const char *version =
        hwpick__gpu_kept(machine, hwpick__arena_printf(&machine->arena, "%s %.*s", seen->module,
                                                       HWPICK__SHOW(text)));
    const char *const *runtime = seen->vendor_id == HWPICK__PCI_INTEL ? intel_runtime
                                 : seen->vendor_id == HWPICK__PCI_AMD
                                     ? hwpick__api_libraries(HWPICK_API_HIP)
                                     : NULL;
    if (!version || !runtime || !find_library(machine, runtime, &text) ||
        hwpick__span_is(text, "unknown"))
        return version;
    return hwpick__gpu_kept(
        machine, hwpick__arena_printf(&machine->arena, "%s, %.*s", version, HWPICK__SHOW(text)));
}

/* Settled here, before any driver is heard, so that asking one cannot change it. */
static void name_card(struct hwpick__machine *machine, struct hwpick__device *device)
{
    const struct hwpick__gpu_seen *seen = &device->seen;
    if (seen->name || !seen->device_id)
        device->card = seen->name;
    else
        device->card = hwpick__gpu_kept(
            machine,
            hwpick__arena_printf(&machine->arena, "%04x:%04x:%02x", (unsigned)seen->vendor_id,
                                 (unsigned)seen->device_id, (unsigned)seen->revision));
}

/* Where /proc/driver/nvidia is hidden, nothing says which card a device file is for. Cards in one
 * machine are mostly alike, so the first few are taken. */
static void open_unplaced_nodes(struct hwpick__survey *survey)
{
    uint64_t count = open_node_count(survey->machine, "nvidia");
    for (size_t i = 0; count && i < survey->inventory->count; i++) {
        struct hwpick__device *device = survey->inventory->devices[i];
        if (hwpick__span_is(hwpick__span_of(device->seen.module), "nvidia")) {
            device->doors |= HWPICK__DOOR_CUDA;
            count--;
        }
    }
}

void hwpick__survey_kernel(struct hwpick__survey *survey)
{
    struct hwpick__machine *machine = survey->machine;
    add_kernel_view(survey, "pci", HWPICK__DOOR_DRM);
    if (!add_kernel_view(survey, "nvidia", HWPICK__DOOR_CUDA) && survey->inventory->count)
        open_unplaced_nodes(survey);
    add_kernel_view(survey, "kfd", HWPICK__DOOR_KFD);
    for (size_t i = 0; i < survey->inventory->count; i++) {
        struct hwpick__device *device = survey->inventory->devices[i];
        struct hwpick__gpu_seen *seen = &device->seen;
        if (seen->vendor_id == HWPICK__PCI_ILUVATAR && open_node_count(machine, "iluvatar"))
            device->doors |= HWPICK__DOOR_CUDA;
        if (!seen->driver)
            seen->driver = kernel_driver_version(machine, seen);
        add_listed_name(survey, i);
        name_card(machine, device);
    }
}

void hwpick__survey_bare_nodes(struct hwpick__survey *survey)
{
    struct hwpick__machine *machine = survey->machine;
    for (size_t i = 0; i < survey->inventory->count; i++)
        if (survey->inventory->devices[i]->seen.vendor_id == HWPICK__PCI_NVIDIA ||
            survey->inventory->devices[i]->linked & HWPICK_API_BIT(HWPICK_API_CUDA))
            return;
    /* A sandbox that hides /sys and /proc, a Jetson, and WSL. */
    struct hwpick__span file;
    uint64_t count = open_node_count(machine, "nvidia");
    bool jetson = open_node_count(machine, "nvhost-ctrl-gpu") > 0 ||
                  open_node_count(machine, "nvgpu/igpu0/ctrl") > 0;
    if (!count)
        count = jetson || (open_node_count(machine, "dxg") &&
                           find_library(machine, hwpick__api_libraries(HWPICK_API_NVML), &file));
    for (struct hwpick__device *device; count-- && (device = hwpick__device_add(survey)) != NULL;) {
        device->seen.vendor_id = HWPICK__PCI_NVIDIA;
        device->seen.integrated = jetson;
        device->doors = HWPICK__DOOR_CUDA;
    }
}

static bool has_manifest(struct hwpick__machine *machine, hwpick_api api, const char *start)
{
    struct hwpick__span names, name;
    hwpick__source_text(&machine->source, &names, "gpu/manifests/%s", hwpick_api_name(api));
    while (hwpick__span_next(&names, '\n', &name))
        if (hwpick__span_skip(&name, start))
            return true;
    return false;
}

/* OpenCL and Vulkan reach a vendor's cards through a driver that a manifest names. */
static const struct {
    uint16_t vendor;
    uint8_t door, api;
    char manifest[16];
} driver_routes[] = {
    {HWPICK__PCI_NVIDIA, HWPICK__DOOR_CUDA, HWPICK_API_NVML, ""},
    {HWPICK__PCI_NVIDIA, HWPICK__DOOR_CUDA, HWPICK_API_CUDA, ""},
    {HWPICK__PCI_NVIDIA, HWPICK__DOOR_CUDA, HWPICK_API_OPENCL, "nvidia"},
    {HWPICK__PCI_NVIDIA, HWPICK__DOOR_CUDA, HWPICK_API_VULKAN, "nvidia"},
    {HWPICK__PCI_ILUVATAR, HWPICK__DOOR_CUDA, HWPICK_API_CUDA, ""},
    {HWPICK__PCI_AMD, HWPICK__DOOR_KFD, HWPICK_API_HIP, ""},
    {HWPICK__PCI_AMD, HWPICK__DOOR_KFD, HWPICK_API_OPENCL, "amdocl"},
    {HWPICK__PCI_AMD, HWPICK__DOOR_DRM, HWPICK_API_VULKAN, "radeon_icd"},
    {HWPICK__PCI_AMD, HWPICK__DOOR_DRM, HWPICK_API_VULKAN, "amd_"},
    {HWPICK__PCI_INTEL, HWPICK__DOOR_DRM, HWPICK_API_LEVEL_ZERO, ""},
    {HWPICK__PCI_INTEL, HWPICK__DOOR_DRM, HWPICK_API_OPENCL, "intel.icd"},
    {HWPICK__PCI_INTEL, HWPICK__DOOR_DRM, HWPICK_API_OPENCL, "intel_legacy"},
    {HWPICK__PCI_INTEL, HWPICK__DOOR_DRM, HWPICK_API_VULKAN, "intel_"},
};

uint32_t hwpick__expected_apis(struct hwpick__machine *machine, const struct hwpick__device *device)
{
    uint32_t apis = device->doors & HWPICK__DOOR_METAL ? HWPICK_API_BIT(HWPICK_API_METAL) : 0;
    struct hwpick__span file;
    for (size_t i = 0; i < HWPICK__COUNT(driver_routes); i++) {
        hwpick_api api = driver_routes[i].api;
        if (driver_routes[i].vendor == device->seen.vendor_id &&
            driver_routes[i].door & device->doors &&
            (!driver_routes[i].manifest[0] ||
             has_manifest(machine, api, driver_routes[i].manifest)) &&
            (api != HWPICK_API_LEVEL_ZERO || find_library(machine, intel_runtime, &file)) &&
            find_library(machine, hwpick__api_libraries(api), &file))
            apis |= HWPICK_API_BIT(api);
    }
    return apis;
}
