/* Metal, through the Objective-C runtime. The selectors, their types and the families' numbers are
 * those of Apple's metal-cpp. */
#include "machine/drivers/drivers.h"

#if defined(__APPLE__)

/* MTLGPUFamilyApple1 is 1001. A family that the system has not heard of is not supported. */
enum { MTL_APPLE_FAMILY_BASE = 1000, MTL_MOST_APPLE_FAMILIES = 32 };

struct mtl_size {
    uintptr_t width, height, depth;
};

/* objc_msgSend() jumps to the method, so each call casts it to that method's own type. */
typedef void mtl_send_fn(void);

struct mtl_calls {
    void *(*copy_devices)(void);
    void *(*selector)(const char *name);
    mtl_send_fn *send;
    mtl_send_fn *send_for_struct;
    void *(*push_pool)(void);
    void (*pop_pool)(void *pool);
};

/* dlsym() also searches what a library depends on, which for Metal includes libobjc. */
static const struct hwpick__symbol mtl_symbols[] = {
    {"MTLCopyAllDevices", offsetof(struct mtl_calls, copy_devices), false},
    {"sel_registerName", offsetof(struct mtl_calls, selector), false},
    {"objc_msgSend", offsetof(struct mtl_calls, send), false},
#if defined(__x86_64__)
    /* There the address for a large result displaces the receiver. */
    {"objc_msgSend_stret", offsetof(struct mtl_calls, send_for_struct), false},
#else
    {"objc_msgSend", offsetof(struct mtl_calls, send_for_struct), false},
#endif
    {"objc_autoreleasePoolPush", offsetof(struct mtl_calls, push_pool), false},
    {"objc_autoreleasePoolPop", offsetof(struct mtl_calls, pop_pool), false},
};

/* An unknown selector raises an exception, and older systems lack some. A BOOL is one byte. */
static bool mtl_knows(const struct mtl_calls *mtl, void *object, const char *name)
{
    return ((signed char (*)(void *, void *, void *))mtl->send)(
        object, mtl->selector("respondsToSelector:"), mtl->selector(name));
}

static void *mtl_pointer(const struct mtl_calls *mtl, void *object, const char *name)
{
    return ((void *(*)(void *, void *))mtl->send)(object, mtl->selector(name));
}

static uint64_t mtl_number(const struct mtl_calls *mtl, void *object, const char *name)
{
    return mtl_knows(mtl, object, name)
               ? ((uint64_t(*)(void *, void *))mtl->send)(object, mtl->selector(name))
               : 0;
}

static bool mtl_flag(const struct mtl_calls *mtl, void *object, const char *name)
{
    return mtl_knows(mtl, object, name) &&
           ((signed char (*)(void *, void *))mtl->send)(object, mtl->selector(name));
}

/* The limit along one side is also the limit on the whole group. */
static uint64_t mtl_group_threads(const struct mtl_calls *mtl, void *device)
{
    void *selector = mtl->selector("maxThreadsPerThreadgroup");
    return ((struct mtl_size(*)(void *, void *))mtl->send_for_struct)(device, selector).width;
}

/* Each family includes those before it. 0: the GPU is not Apple's. */
static uint64_t mtl_apple_family(const struct mtl_calls *mtl, void *device)
{
    if (!mtl_knows(mtl, device, "supportsFamily:"))
        return 0;
    void *selector = mtl->selector("supportsFamily:");
    intptr_t family = MTL_MOST_APPLE_FAMILIES;
    while (family && !((signed char (*)(void *, void *, intptr_t))mtl->send)(
                         device, selector, MTL_APPLE_FAMILY_BASE + family))
        family--;
    return (uint64_t)family;
}

static void mtl_report_device(const struct mtl_calls *mtl, void *device,
                              struct hwpick__buffer *report)
{
    const char *name = mtl_pointer(mtl, mtl_pointer(mtl, device, "name"), "UTF8String");
    bool integrated =
        mtl_flag(mtl, device, "hasUnifiedMemory") || mtl_flag(mtl, device, "isLowPower");
    uint64_t family = mtl_apple_family(mtl, device);
    hwpick__report_text(report, "name", name, HWPICK__DEVICE_NAME_BYTES);
    hwpick__report_number(report, "system_id", mtl_number(mtl, device, "registryID"));
    hwpick__report_number(report, integrated ? "integrated" : "discrete", 1);
    hwpick__report_number(report, "vendor_id", family ? HWPICK__PCI_APPLE : 0);
    hwpick__report_number(report, "apple_family", family);
    hwpick__report_number(report, "memory_bytes",
                          mtl_number(mtl, device, "recommendedMaxWorkingSetSize"));
    hwpick__report_number(report, "block_threads", mtl_group_threads(mtl, device));
    hwpick__report_number(report, "shared_bytes",
                          mtl_number(mtl, device, "maxThreadgroupMemoryLength"));
}

/* Unlike MTLCreateSystemDefaultDevice(), this does not switch a laptop to its discrete GPU. */
hwpick_driver_status hwpick__ask_metal(struct hwpick__inquiry *inquiry)
{
    struct mtl_calls mtl;
    if (!hwpick__inquiry_bind(inquiry, &mtl, mtl_symbols, HWPICK__COUNT(mtl_symbols)))
        return HWPICK_DRIVER_FAILED;
    void *pool = mtl.push_pool();
    void *devices = mtl.copy_devices();
    uint64_t count = mtl_number(&mtl, devices, "count");
    for (unsigned i = 0; i < count && i < HWPICK__MAX_DEVICES; i++) {
        void *device = ((void *(*)(void *, void *, uintptr_t))mtl.send)(
            devices, mtl.selector("objectAtIndex:"), i);
        hwpick__report_device(inquiry, 0, i);
        mtl_report_device(&mtl, device, inquiry->report);
    }
    ((void (*)(void *, void *))mtl.send)(devices, mtl.selector("release"));
    mtl.pop_pool(pool);
    return HWPICK_DRIVER_OK;
}

#endif
