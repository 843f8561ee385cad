/* Vulkan, through a loader of version 1.1 or later. A platform is a VkDriverId, since two drivers
 * may each list one card. */
#include "base/alloc.h"
#include "machine/drivers/drivers.h"

#include <string.h>

enum { VK_MAX_EXTENSIONS = 1024 };

struct vk_calls {
    int (*create)(const struct hwpick__vk_instance *params, const void *allocator, void **instance);
    void (*destroy)(void *instance, const void *allocator);
    int (*devices)(void *instance, uint32_t *count, void **devices);
    int (*extensions)(void *device, const char *layer, uint32_t *count,
                      struct hwpick__vk_extension *extensions);
    void (*properties)(void *device, struct hwpick__vk_properties *properties);
    void (*properties_2)(void *device, struct hwpick__vk_properties_2 *properties);
    void (*memory)(void *device, struct hwpick__vk_memory *memory);
};

static const struct hwpick__symbol vk_symbols[] = {
    {"vkCreateInstance", offsetof(struct vk_calls, create), false},
    {"vkDestroyInstance", offsetof(struct vk_calls, destroy), false},
    {"vkEnumeratePhysicalDevices", offsetof(struct vk_calls, devices), false},
    {"vkEnumerateDeviceExtensionProperties", offsetof(struct vk_calls, extensions), false},
    {"vkGetPhysicalDeviceProperties", offsetof(struct vk_calls, properties), false},
    {"vkGetPhysicalDeviceProperties2", offsetof(struct vk_calls, properties_2), false},
    {"vkGetPhysicalDeviceMemoryProperties", offsetof(struct vk_calls, memory), false},
};

struct vk_answers {
    struct hwpick__vk_properties_2 all;
    struct hwpick__vk_id id;
    struct hwpick__vk_subgroup subgroup;
    struct hwpick__vk_driver driver;
    struct hwpick__vk_pci pci; /* Its type is 0 unless the device was asked for it. */
    struct hwpick__vk_extension extensions[VK_MAX_EXTENSIONS];
    uint32_t extension_count;
};

static bool vk_has(const struct vk_answers *answers, const char *extension)
{
    for (size_t i = 0; i < answers->extension_count && i < VK_MAX_EXTENSIONS; i++)
        if (strncmp(answers->extensions[i].name, extension, HWPICK__DEVICE_NAME_BYTES) == 0)
            return true;
    return false;
}

/* A device may be handed only the structs that its version and extensions define. */
static void vk_ask_device(const struct vk_calls *vk, void *device, struct vk_answers *answers)
{
    vk->properties(device, &answers->all.properties);
    if (answers->all.properties.api_version < HWPICK__VK_VERSION_1_1)
        return;
    answers->extension_count = VK_MAX_EXTENSIONS;
    if (vk->extensions(device, NULL, &answers->extension_count, answers->extensions) < 0)
        answers->extension_count = 0;
    answers->all.stype = HWPICK__VK_PROPERTIES_2;
    answers->all.next = &answers->id;
    answers->id.stype = HWPICK__VK_ID_PROPERTIES;
    answers->id.next = &answers->subgroup;
    answers->subgroup.stype = HWPICK__VK_SUBGROUP_PROPERTIES;
    void **tail = &answers->subgroup.next;
    if (vk_has(answers, "VK_KHR_driver_properties")) {
        answers->driver.stype = HWPICK__VK_DRIVER_PROPERTIES;
        *tail = &answers->driver;
        tail = &answers->driver.next;
    }
    if (vk_has(answers, "VK_EXT_pci_bus_info")) {
        answers->pci.stype = HWPICK__VK_PCI_PROPERTIES;
        *tail = &answers->pci;
    }
    vk->properties_2(device, &answers->all);
}

/* The largest heap: a smaller local one is a window onto the same memory. */
static uint64_t vk_memory_bytes(const struct vk_calls *vk, void *device)
{
    struct hwpick__vk_memory memory = {0};
    vk->memory(device, &memory);
    uint64_t bytes = 0;
    for (size_t i = 0; i < memory.heap_count && i < HWPICK__COUNT(memory.heaps); i++)
        if (memory.heaps[i].flags & HWPICK__VK_HEAP_DEVICE_LOCAL && memory.heaps[i].bytes > bytes)
            bytes = memory.heaps[i].bytes;
    return bytes;
}

static void vk_report_answers(const struct vk_answers *answers, struct hwpick__buffer *report)
{
    const struct hwpick__vk_properties *properties = &answers->all.properties;
    hwpick__report_text(report, "name", properties->name, sizeof properties->name);
    hwpick__report_text(report, "driver", answers->driver.version, sizeof answers->driver.version);
    hwpick__report_uuid(report, answers->id.uuid);
    if (answers->id.has_luid)
        hwpick__report_luid(report, answers->id.luid);
    if (answers->pci.stype)
        hwpick__report_pci(report, answers->pci.address);
    hwpick__report_number(report, "vendor_id", properties->vendor_id);
    hwpick__report_number(report, "device_id", properties->device_id);
    hwpick__report_number(report, "software", properties->type == HWPICK__VK_CPU);
    hwpick__report_number(report, "integrated", properties->type == HWPICK__VK_INTEGRATED);
    hwpick__report_number(report, "discrete", properties->type == HWPICK__VK_DISCRETE);
    hwpick__report_number(report, "warp_size", answers->subgroup.size);
    hwpick__report_number(report, "block_threads", properties->limits.threads_per_group);
    hwpick__report_number(report, "shared_bytes", properties->limits.shared_bytes);
}

static void vk_report_device(const struct vk_calls *vk, void *device, unsigned ordinal,
                             struct hwpick__inquiry *inquiry)
{
    struct vk_answers *answers = hwpick__alloc(1, sizeof *answers);
    inquiry->report->failed |= !answers;
    if (!answers)
        return;
    vk_ask_device(vk, device, answers);
    hwpick__report_device(inquiry, answers->driver.id, ordinal);
    vk_report_answers(answers, inquiry->report);
    hwpick__report_number(inquiry->report, "memory_bytes", vk_memory_bytes(vk, device));
    free(answers);
}

static hwpick_driver_status vk_fail(struct hwpick__inquiry *inquiry, const char *call, int code,
                                    int no_device_code)
{
    bool none = code == no_device_code;
    return hwpick__inquiry_fail(inquiry, none ? HWPICK_DRIVER_NO_DEVICES : HWPICK_DRIVER_FAILED,
                                call, code, none ? "no driver found a device" : NULL);
}

hwpick_driver_status hwpick__ask_vulkan(struct hwpick__inquiry *inquiry)
{
    struct vk_calls vk;
    if (!hwpick__inquiry_bind(inquiry, &vk, vk_symbols, HWPICK__COUNT(vk_symbols)))
        return HWPICK_DRIVER_FAILED;
    const struct hwpick__vk_application application = {
        .stype = HWPICK__VK_APPLICATION, .name = "hwpick", .api_version = HWPICK__VK_VERSION_1_1};
    const struct hwpick__vk_instance params = {.stype = HWPICK__VK_INSTANCE,
                                               .application = &application};
    void *instance, *devices[HWPICK__MAX_DEVICES];
    int code = vk.create(&params, NULL, &instance);
    if (code != 0)
        return vk_fail(inquiry, "vkCreateInstance", code, HWPICK__VK_INCOMPATIBLE_DRIVER);
    uint32_t count = HWPICK__MAX_DEVICES;
    code = vk.devices(instance, &count, devices);
    for (unsigned i = 0; code >= 0 && i < count && i < HWPICK__MAX_DEVICES; i++)
        vk_report_device(&vk, devices[i], i, inquiry);
    vk.destroy(instance, NULL);
    return code >= 0 ? HWPICK_DRIVER_OK
                     : vk_fail(inquiry, "vkEnumeratePhysicalDevices", code,
                               HWPICK__VK_INITIALIZATION_FAILED);
}
