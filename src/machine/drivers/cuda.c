/* The CUDA driver API. It creates no context, and does not say whose device this is: other vendors
 * ship a libcuda too. */
#include "machine/drivers/drivers.h"

struct cuda_calls {
    int (*init)(unsigned flags);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*device)(int *device, int ordinal);
    int (*name)(char *name, int bytes, int device);
    int (*attribute)(int *value, int attribute, int device);
    int (*memory)(size_t *bytes, int device);
    int (*bus_id)(char *text, int bytes, int device);
    int (*card_uuid)(uint8_t *uuid, int device);
    int (*uuid)(uint8_t *uuid, int device); /* Since 11.4: a MIG slice's own. */
    int (*luid)(uint8_t *luid, unsigned *node_mask, int device); /* Only Windows has one. */
};

static const struct hwpick__symbol cuda_symbols[] = {
    {"cuInit", offsetof(struct cuda_calls, init), false},
    {"cuDriverGetVersion", offsetof(struct cuda_calls, version), true},
    {"cuDeviceGetCount", offsetof(struct cuda_calls, count), false},
    {"cuDeviceGet", offsetof(struct cuda_calls, device), false},
    {"cuDeviceGetName", offsetof(struct cuda_calls, name), false},
    {"cuDeviceGetAttribute", offsetof(struct cuda_calls, attribute), false},
    {"cuDeviceTotalMem_v2", offsetof(struct cuda_calls, memory), true},
    {"cuDeviceGetPCIBusId", offsetof(struct cuda_calls, bus_id), true},
    {"cuDeviceGetUuid", offsetof(struct cuda_calls, card_uuid), true},
    {"cuDeviceGetUuid_v2", offsetof(struct cuda_calls, uuid), true},
    {"cuDeviceGetLuid", offsetof(struct cuda_calls, luid), true},
};

static const struct {
    char key[20];
    int attribute;
} cuda_limits[] = {
    {"warp_size", HWPICK__CU_WARP_SIZE},
    {"block_threads", HWPICK__CU_THREADS_PER_BLOCK},
    {"shared_bytes", HWPICK__CU_SHARED_BYTES},
    {"shared_optin_bytes", HWPICK__CU_SHARED_OPTIN_BYTES},
    {"l2_bytes", HWPICK__CU_L2_BYTES},
    {"compute_units", HWPICK__CU_MULTIPROCESSORS},
    {"memory_khz", HWPICK__CU_MEMORY_KHZ},
    {"memory_bus_bits", HWPICK__CU_MEMORY_BUS_BITS},
    {"cuda_major", HWPICK__CU_MAJOR},
    {"cuda_minor", HWPICK__CU_MINOR},
    {"integrated", HWPICK__CU_INTEGRATED},
};

static uint64_t cuda_attribute(const struct cuda_calls *cu, int device, int attribute)
{
    int value = 0;
    return cu->attribute(&value, attribute, device) == 0 && value > 0 ? (uint64_t)value : 0;
}

static void cuda_report_device(const struct cuda_calls *cu, int device,
                               struct hwpick__buffer *report)
{
    char text[HWPICK__DEVICE_NAME_BYTES] = "";
    uint8_t uuid[HWPICK__UUID_BYTES] = {0};
    uint8_t luid[HWPICK__LUID_BYTES] = {0};
    unsigned node_mask;
    size_t bytes = 0;
    if (cu->name(text, sizeof text, device) == 0)
        hwpick__report_text(report, "name", text, sizeof text);
    if (cu->bus_id && cu->bus_id(text, sizeof text, device) == 0)
        hwpick__report_text(report, "pci", text, sizeof text);
    if ((cu->uuid && cu->uuid(uuid, device) == 0) ||
        (cu->card_uuid && cu->card_uuid(uuid, device) == 0))
        hwpick__report_uuid(report, uuid);
    if (cu->luid && cu->luid(luid, &node_mask, device) == 0)
        hwpick__report_luid(report, luid);
    if (cu->memory && cu->memory(&bytes, device) == 0)
        hwpick__report_number(report, "memory_bytes", bytes);
    for (size_t i = 0; i < HWPICK__COUNT(cuda_limits); i++)
        hwpick__report_number(report, cuda_limits[i].key,
                              cuda_attribute(cu, device, cuda_limits[i].attribute));
    hwpick__report_number(report, "unavailable",
                          cuda_attribute(cu, device, HWPICK__CU_COMPUTE_MODE) ==
                              HWPICK__CU_MODE_PROHIBITED);
}

static hwpick_driver_status cuda_fail(struct hwpick__inquiry *inquiry, const char *call, int code)
{
    if (code == HWPICK__CU_NO_DEVICE)
        return hwpick__inquiry_fail(inquiry, HWPICK_DRIVER_NO_DEVICES, call, code, "no device");
    const char *meaning = code == HWPICK__CU_STUB_LIBRARY ? "this is the toolkit's stub"
                          : code == HWPICK__CU_DRIVER_MISMATCH
                              ? "the library does not match the kernel's driver"
                              : NULL;
    return hwpick__inquiry_fail(inquiry, HWPICK_DRIVER_FAILED, call, code, meaning);
}

hwpick_driver_status hwpick__ask_cuda(struct hwpick__inquiry *inquiry)
{
    struct cuda_calls cu;
    if (!hwpick__inquiry_bind(inquiry, &cu, cuda_symbols, HWPICK__COUNT(cuda_symbols)))
        return HWPICK_DRIVER_FAILED;
    int count = 0, version = 0, code = cu.init(0);
    if (code != 0)
        return cuda_fail(inquiry, "cuInit", code);
    if ((code = cu.count(&count)) != 0)
        return cuda_fail(inquiry, "cuDeviceGetCount", code);
    if (cu.version && cu.version(&version) == 0)
        hwpick__buffer_printf(inquiry->report, "version %d.%d\n", version / 1000,
                              version % 1000 / 10);
    for (int ordinal = 0, device; ordinal < count && ordinal < HWPICK__MAX_DEVICES; ordinal++) {
        if (cu.device(&device, ordinal) != 0)
            continue;
        hwpick__report_device(inquiry, 0, (unsigned)ordinal);
        cuda_report_device(&cu, device, inquiry->report);
    }
    return HWPICK_DRIVER_OK;
}
