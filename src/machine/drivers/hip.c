/* AMD's HIP runtime. Its memory clock is left out: the transfers per tick depend on the kind of
 * memory, which it does not tell. */
#include "machine/drivers/drivers.h"

#include <string.h>

struct hip_calls {
    int (*init)(unsigned flags);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*name)(char *name, int bytes, int device);
    int (*attribute)(int *value, int attribute, int device);
    int (*memory)(size_t *bytes, int device);
    int (*bus_id)(char *text, int bytes, int device);
    int (*uuid)(char *uuid, int device);
    int (*properties_5)(void *properties, int device);
    int (*properties_6)(void *properties, int device);
};

static const struct hwpick__symbol hip_symbols[] = {
    {"hipInit", offsetof(struct hip_calls, init), false},
    {"hipRuntimeGetVersion", offsetof(struct hip_calls, version), false},
    {"hipGetDeviceCount", offsetof(struct hip_calls, count), false},
    {"hipDeviceGetName", offsetof(struct hip_calls, name), false},
    {"hipDeviceGetAttribute", offsetof(struct hip_calls, attribute), false},
    {"hipDeviceTotalMem", offsetof(struct hip_calls, memory), true},
    {"hipDeviceGetPCIBusId", offsetof(struct hip_calls, bus_id), true},
    {"hipDeviceGetUuid", offsetof(struct hip_calls, uuid), true},
    {"hipGetDeviceProperties", offsetof(struct hip_calls, properties_5), true},
    {"hipGetDevicePropertiesR0600", offsetof(struct hip_calls, properties_6), true},
};

static const struct {
    char key[16];
    int attribute;
} hip_limits[] = {
    {"warp_size", HWPICK__HIP_WARP_SIZE},
    {"block_threads", HWPICK__HIP_THREADS_PER_BLOCK},
    {"shared_bytes", HWPICK__HIP_SHARED_BYTES},
    {"l2_bytes", HWPICK__HIP_L2_BYTES},
    {"compute_units", HWPICK__HIP_MULTIPROCESSORS},
    {"integrated", HWPICK__HIP_INTEGRATED},
};

static void hip_report_target(const struct hip_calls *hip, int device,
                              struct hwpick__buffer *report)
{
    uint64_t properties[HWPICK__HIP_PROPERTIES_BYTES / sizeof(uint64_t)] = {0};
    int (*fill)(void *, int) = hip->properties_6 ? hip->properties_6 : hip->properties_5;
    size_t offset = hip->properties_6 ? HWPICK__HIP_6_TARGET_OFFSET : HWPICK__HIP_5_TARGET_OFFSET;
    if (fill && fill(properties, device) == 0)
        hwpick__report_text(report, "target", (const char *)properties + offset,
                            HWPICK__DEVICE_NAME_BYTES);
}

static void hip_report_device(const struct hip_calls *hip, int version, int device,
                              struct hwpick__buffer *report)
{
    char text[HWPICK__DEVICE_NAME_BYTES] = "";
    char uuid[sizeof "GPU-" + HWPICK__UUID_BYTES] = "GPU-";
    size_t bytes = 0;
    if (hip->name(text, sizeof text, device) == 0)
        hwpick__report_text(report, "name", text, sizeof text);
    if (hip->bus_id && hip->bus_id(text, sizeof text, device) == 0)
        hwpick__report_text(report, "pci", text, sizeof text);
    /* Its 16 bytes are the hexadecimal digits that ROCR_VISIBLE_DEVICES takes, or "XX". */
    if (hip->uuid && hip->uuid(uuid + 4, device) == 0 &&
        strspn(uuid + 4, "0123456789abcdef") == HWPICK__UUID_BYTES)
        hwpick__report_text(report, "uuid", uuid, sizeof uuid);
    if (hip->memory && hip->memory(&bytes, device) == 0)
        hwpick__report_number(report, "memory_bytes", bytes);
    if (version < HWPICK__HIP_VERSION_5)
        return;
    hip_report_target(hip, device, report);
    for (size_t i = 0; i < HWPICK__COUNT(hip_limits); i++) {
        int value = 0;
        if (hip->attribute(&value, hip_limits[i].attribute, device) == 0 && value > 0)
            hwpick__report_number(report, hip_limits[i].key, (unsigned)value);
    }
}

static hwpick_driver_status hip_fail(struct hwpick__inquiry *inquiry, const char *call, int code)
{
    bool none = code == HWPICK__HIP_NO_DEVICE || code == HWPICK__HIP_INVALID_DEVICE;
    return hwpick__inquiry_fail(inquiry, none ? HWPICK_DRIVER_NO_DEVICES : HWPICK_DRIVER_FAILED,
                                call, code, none ? "no device" : NULL);
}

hwpick_driver_status hwpick__ask_hip(struct hwpick__inquiry *inquiry)
{
    struct hip_calls hip;
    if (!hwpick__inquiry_bind(inquiry, &hip, hip_symbols, HWPICK__COUNT(hip_symbols)))
        return HWPICK_DRIVER_FAILED;
    int count = 0, version = 0, code = hip.init(0);
    if (code != 0)
        return hip_fail(inquiry, "hipInit", code);
    if ((code = hip.count(&count)) != 0)
        return hip_fail(inquiry, "hipGetDeviceCount", code);
    if (hip.version(&version) == 0)
        hwpick__buffer_printf(inquiry->report, "version %d.%d\n", version / 10000000,
                              version / 100000 % 100);
    for (int device = 0; device < count && device < HWPICK__MAX_DEVICES; device++) {
        hwpick__report_device(inquiry, 0, (unsigned)device);
        hip_report_device(&hip, version, device, inquiry->report);
    }
    return HWPICK_DRIVER_OK;
}
