/* It stands for the loader, with one platform. */
#include "stand_in.h"

#if __has_include(<CL/cl_ext.h>)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

SAME_VALUE(HWPICK__CL_NO_PLATFORM, CL_PLATFORM_NOT_FOUND_KHR);
SAME_VALUE(HWPICK__CL_TYPE_CPU, CL_DEVICE_TYPE_CPU);
SAME_VALUE(HWPICK__CL_TYPE_GPU, CL_DEVICE_TYPE_GPU);
SAME_VALUE(HWPICK__CL_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ACCELERATOR);
SAME_VALUE(HWPICK__CL_TYPE, CL_DEVICE_TYPE);
SAME_VALUE(HWPICK__CL_NAME, CL_DEVICE_NAME);
SAME_VALUE(HWPICK__CL_DRIVER_VERSION, CL_DRIVER_VERSION);
SAME_VALUE(HWPICK__CL_EXTENSIONS, CL_DEVICE_EXTENSIONS);
SAME_VALUE(HWPICK__CL_AVAILABLE, CL_DEVICE_AVAILABLE);
SAME_VALUE(HWPICK__CL_UUID, CL_DEVICE_UUID_KHR);
SAME_VALUE(HWPICK__CL_AMD_TOPOLOGY, CL_DEVICE_TOPOLOGY_AMD);
SAME_VALUE(HWPICK__CL_AMD_BOARD_NAME, CL_DEVICE_BOARD_NAME_AMD);
SAME_VALUE(HWPICK__CL_PCI_ADDRESS, CL_DEVICE_PCI_BUS_INFO_KHR);
SAME_VALUE(HWPICK__CL_AMD_TOPOLOGY_PCIE, CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD);
SAME_VALUE(HWPICK__CL_LUID_VALID, CL_DEVICE_LUID_VALID_KHR);
SAME_VALUE(HWPICK__CL_LUID, CL_DEVICE_LUID_KHR);
SAME_VALUE(HWPICK__LUID_BYTES, CL_LUID_SIZE_KHR);
SAME_VALUE(HWPICK__UUID_BYTES, CL_UUID_SIZE_KHR);
SAME_SIZE(hwpick__cl_amd_topology, cl_device_topology_amd);
SAME_FIELD(hwpick__cl_amd_topology, bus, cl_device_topology_amd, pcie.bus);
SAME_FIELD(hwpick__cl_amd_topology, function, cl_device_topology_amd, pcie.function);

#define NUMBERS(X)                                                                                 \
    X(VENDOR_ID, VENDOR_ID, cl_uint, "vendor")                                                     \
    X(COMPUTE_UNITS, MAX_COMPUTE_UNITS, cl_uint, "units")                                          \
    X(WORK_GROUP_SIZE, MAX_WORK_GROUP_SIZE, size_t, "threads")                                     \
    X(MEMORY_BYTES, GLOBAL_MEM_SIZE, cl_ulong, "memory")                                           \
    X(LOCAL_BYTES, LOCAL_MEM_SIZE, cl_ulong, "shared")                                             \
    X(UNIFIED_MEMORY, HOST_UNIFIED_MEMORY, cl_bool, "integrated")                                  \
    X(NV_MAJOR, COMPUTE_CAPABILITY_MAJOR_NV, cl_uint, "major")                                     \
    X(NV_MINOR, COMPUTE_CAPABILITY_MINOR_NV, cl_uint, "minor")                                     \
    X(NV_WARP_SIZE, WARP_SIZE_NV, cl_uint, "warp")                                                 \
    X(AMD_WAVEFRONT, WAVEFRONT_WIDTH_AMD, cl_uint, "warp")
#define CHECK(ours, theirs, type, key) SAME_VALUE(HWPICK__CL_##ours, CL_DEVICE_##theirs);
#define CASE(ours, theirs, type, key)                                                              \
    case CL_DEVICE_##theirs:                                                                       \
        return give(out, bytes, &(type){(type)stand_in_number(device, key)}, sizeof(type));
NUMBERS(CHECK)

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    *num_platforms = num_entries > 0;
    *platforms = stand_in_handle(STAND_IN_DRIVER);
    return stand_in_start();
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    (void)platform;
    *num_devices = device_type & CL_DEVICE_TYPE_GPU ? (cl_uint)stand_in_count() : 0;
    for (cl_uint i = 0; i < *num_devices && i < num_entries; i++)
        devices[i] = stand_in_handle((int)i);
    return *num_devices ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

/* Stricter than a driver, which takes a larger buffer too: that would hide a wrong width. */
static cl_int give(void *out, size_t bytes, const void *value, size_t value_bytes)
{
    if (bytes != value_bytes)
        return CL_INVALID_VALUE;
    memcpy(out, value, bytes);
    return CL_SUCCESS;
}

static cl_int give_text(int device, const char *key, void *out, size_t bytes)
{
    return stand_in_copy(device, key, out, bytes) ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int give_place(int device, cl_device_info query, void *out, size_t bytes)
{
    cl_device_pci_bus_info_khr at;
    if (!stand_in_pci(device, &at.pci_domain, &at.pci_bus, &at.pci_device, &at.pci_function))
        return CL_INVALID_VALUE;
    cl_device_topology_amd amd = {.pcie = {.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD,
                                           .bus = (cl_char)at.pci_bus,
                                           .device = (cl_char)at.pci_device,
                                           .function = (cl_char)at.pci_function}};
    return query == CL_DEVICE_TOPOLOGY_AMD ? give(out, bytes, &amd, sizeof amd)
                                           : give(out, bytes, &at, sizeof at);
}

static cl_int describe(int device, cl_device_info query, void *out, size_t bytes)
{
    switch (query) {
        NUMBERS(CASE) /* NOLINT(bugprone-branch-clone): two vendors ask for the warp size. */
    case CL_DEVICE_TYPE:
        return give(out, bytes, &(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type));
    case CL_DEVICE_AVAILABLE:
        return give(out, bytes, &(cl_bool){CL_TRUE}, sizeof(cl_bool));
    case CL_DEVICE_NAME:
        return give_text(device, stand_in_text(device, "target") ? "target" : "name", out, bytes);
    case CL_DEVICE_BOARD_NAME_AMD:
        return give_text(device, "name", out, bytes);
    case CL_DEVICE_EXTENSIONS:
        return give_text(device, "extensions", out, bytes);
    case CL_DRIVER_VERSION:
        return give_text(STAND_IN_DRIVER, "version", out, bytes);
    case CL_DEVICE_UUID_KHR:
        return bytes == CL_UUID_SIZE_KHR && stand_in_uuid(device, out) ? 0 : CL_INVALID_VALUE;
    case CL_DEVICE_LUID_VALID_KHR:
        return give(out, bytes, &(cl_bool){stand_in_text(device, "luid") != NULL}, sizeof(cl_bool));
    case CL_DEVICE_LUID_KHR:
        return bytes == CL_LUID_SIZE_KHR && stand_in_luid(device, out) ? 0 : CL_INVALID_VALUE;
    case CL_DEVICE_PCI_BUS_INFO_KHR:
    case CL_DEVICE_TOPOLOGY_AMD:
        return give_place(device, query, out, bytes);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    (void)param_value_size_ret;
    return describe(stand_in_device(device), param_name, param_value, param_value_size);
}

#endif
