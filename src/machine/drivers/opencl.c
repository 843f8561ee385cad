/* OpenCL. Its cache size is left out, since vendors disagree on which cache it is. */
#include "base/alloc.h"
#include "machine/drivers/drivers.h"
#include "machine/source.h"

enum { CL_MAX_PLATFORMS = 32, CL_EXTENSIONS_MAX_BYTES = 65536 };

struct cl_calls {
    int32_t (*platforms)(uint32_t room, void **platforms, uint32_t *count);
    int32_t (*devices)(void *platform, uint64_t types, uint32_t room, void **devices,
                       uint32_t *count);
    int32_t (*info)(void *device, uint32_t query, size_t bytes, void *value, size_t *needed);
};

static const struct hwpick__symbol cl_symbols[] = {
    {"clGetPlatformIDs", offsetof(struct cl_calls, platforms), false},
    {"clGetDeviceIDs", offsetof(struct cl_calls, devices), false},
    {"clGetDeviceInfo", offsetof(struct cl_calls, info), false},
};

struct cl_subject {
    const struct cl_calls *cl;
    void *device;
    struct hwpick__buffer *report;
    struct hwpick__span extensions;
};

static bool cl_query(const struct cl_subject *subject, uint32_t query, void *value, size_t bytes)
{
    return subject->cl->info(subject->device, query, bytes, value, NULL) == 0;
}

/* `bytes` is 4 or 8. A failure gives 0. */
static uint64_t cl_number(const struct cl_subject *subject, uint32_t query, size_t bytes)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    if (bytes == sizeof narrow)
        return cl_query(subject, query, &narrow, bytes) ? narrow : 0;
    return cl_query(subject, query, &wide, bytes) ? wide : 0;
}

static void cl_report_number(const struct cl_subject *subject, const char *key, uint32_t query,
                             size_t bytes)
{
    hwpick__report_number(subject->report, key, cl_number(subject, query, bytes));
}

static bool cl_report_text(const struct cl_subject *subject, const char *key, uint32_t query)
{
    char text[4 * HWPICK__DEVICE_NAME_BYTES] = "";
    if (!cl_query(subject, query, text, sizeof text) || !text[0])
        return false;
    hwpick__report_text(subject->report, key, text, sizeof text);
    return true;
}

static bool cl_has(const struct cl_subject *subject, const char *extension)
{
    return hwpick__list_has(subject->extensions, ' ', extension);
}

static void cl_report_identity(const struct cl_subject *subject)
{
    /* AMD puts the compiler's target where the name belongs. */
    bool amd = cl_has(subject, "cl_amd_device_attribute_query");
    bool named = amd && cl_report_text(subject, "name", HWPICK__CL_AMD_BOARD_NAME);
    cl_report_text(subject, named ? "target" : "name", HWPICK__CL_NAME);
    cl_report_text(subject, "driver", HWPICK__CL_DRIVER_VERSION);
    cl_report_number(subject, "vendor_id", HWPICK__CL_VENDOR_ID, 4);

    uint8_t uuid[HWPICK__UUID_BYTES] = {0};
    uint8_t luid[HWPICK__LUID_BYTES] = {0};
    uint32_t address[4] = {0};
    struct hwpick__cl_amd_topology place = {0};
    if (cl_has(subject, "cl_khr_device_uuid") &&
        cl_query(subject, HWPICK__CL_UUID, uuid, sizeof uuid))
        hwpick__report_uuid(subject->report, uuid);
    if (cl_has(subject, "cl_khr_device_uuid") && cl_number(subject, HWPICK__CL_LUID_VALID, 4) &&
        cl_query(subject, HWPICK__CL_LUID, luid, sizeof luid))
        hwpick__report_luid(subject->report, luid);
    if (cl_has(subject, "cl_khr_pci_bus_info") &&
        cl_query(subject, HWPICK__CL_PCI_ADDRESS, address, sizeof address))
        hwpick__report_pci(subject->report, address);
    else if (amd && cl_query(subject, HWPICK__CL_AMD_TOPOLOGY, &place, sizeof place) &&
             place.type == HWPICK__CL_AMD_TOPOLOGY_PCIE)
        hwpick__buffer_printf(subject->report, "pci %02x:%02x.%x\n", place.bus, place.device,
                              place.function);
}

static void cl_report_limits(const struct cl_subject *subject)
{
    if (cl_number(subject, HWPICK__CL_TYPE, 8) & HWPICK__CL_TYPE_CPU)
        hwpick__report_number(subject->report, "software", 1);
    else
        cl_report_number(subject, "integrated", HWPICK__CL_UNIFIED_MEMORY, 4);
    hwpick__report_number(subject->report, "unavailable",
                          !cl_number(subject, HWPICK__CL_AVAILABLE, 4));
    cl_report_number(subject, "compute_units", HWPICK__CL_COMPUTE_UNITS, 4);
    cl_report_number(subject, "block_threads", HWPICK__CL_WORK_GROUP_SIZE, sizeof(size_t));
    cl_report_number(subject, "shared_bytes", HWPICK__CL_LOCAL_BYTES, 8);
    cl_report_number(subject, "memory_bytes", HWPICK__CL_MEMORY_BYTES, 8);
    if (cl_has(subject, "cl_amd_device_attribute_query"))
        cl_report_number(subject, "warp_size", HWPICK__CL_AMD_WAVEFRONT, 4);
    if (cl_has(subject, "cl_nv_device_attribute_query")) {
        cl_report_number(subject, "warp_size", HWPICK__CL_NV_WARP_SIZE, 4);
        cl_report_number(subject, "cuda_major", HWPICK__CL_NV_MAJOR, 4);
        cl_report_number(subject, "cuda_minor", HWPICK__CL_NV_MINOR, 4);
    }
}

static void cl_report_platform(const struct cl_calls *cl, void *platform, unsigned index,
                               struct hwpick__inquiry *inquiry)
{
    /* What CL_DEVICE_TYPE_ALL stands for, so that a program which asks for that gets this order. */
    const uint64_t types = HWPICK__CL_TYPE_CPU | HWPICK__CL_TYPE_GPU | HWPICK__CL_TYPE_ACCELERATOR;
    void *devices[HWPICK__MAX_DEVICES];
    uint32_t count = 0;
    if (cl->devices(platform, types, HWPICK__MAX_DEVICES, devices, &count) != 0)
        return;
    char *extensions = hwpick__alloc(CL_EXTENSIONS_MAX_BYTES + 1, 1);
    inquiry->report->failed |= !extensions;
    for (unsigned i = 0; extensions && i < count && i < HWPICK__MAX_DEVICES; i++) {
        struct cl_subject subject = {cl, devices[i], inquiry->report, hwpick__span_of(NULL)};
        if (cl_query(&subject, HWPICK__CL_EXTENSIONS, extensions, CL_EXTENSIONS_MAX_BYTES))
            subject.extensions = hwpick__span_of(extensions);
        hwpick__report_device(inquiry, index, i);
        cl_report_identity(&subject);
        cl_report_limits(&subject);
    }
    free(extensions);
}

hwpick_driver_status hwpick__ask_opencl(struct hwpick__inquiry *inquiry)
{
    struct cl_calls cl;
    if (!hwpick__inquiry_bind(inquiry, &cl, cl_symbols, HWPICK__COUNT(cl_symbols)))
        return HWPICK_DRIVER_FAILED;
    void *platforms[CL_MAX_PLATFORMS];
    uint32_t count = 0;
    int code = cl.platforms(CL_MAX_PLATFORMS, platforms, &count);
    if (code == HWPICK__CL_NO_PLATFORM)
        return hwpick__inquiry_fail(inquiry, HWPICK_DRIVER_NO_DEVICES, "clGetPlatformIDs", code,
                                    "no platform");
    if (code != 0)
        return hwpick__inquiry_fail(inquiry, HWPICK_DRIVER_FAILED, "clGetPlatformIDs", code, NULL);
    for (unsigned i = 0; i < count && i < CL_MAX_PLATFORMS; i++)
        cl_report_platform(&cl, platforms[i], i, inquiry);
    return HWPICK_DRIVER_OK;
}
