/* DXGI: the adapters that Direct3D reaches. It creates no device. */
#include "base/saved.h"
#include "machine/drivers/drivers.h"

#include <stdio.h>

#if defined(_WIN32)

/* A COM object starts with a pointer to its table of methods. */
struct dxgi_factory {
    const struct hwpick__dxgi_factory_calls *calls;
};

struct dxgi_adapter {
    const struct hwpick__dxgi_adapter_calls *calls;
};

struct dxgi_calls {
    int32_t (*create)(const struct hwpick__guid *kind, void **factory);
};

static const struct hwpick__symbol dxgi_symbols[] = {
    {"CreateDXGIFactory1", offsetof(struct dxgi_calls, create), false},
};

/* IID_IDXGIFactory1 and IID_IDXGIDevice. */
static const struct hwpick__guid dxgi_factory_id = {
    0x770aae78, 0xf26f, 0x4dba, {0xa8, 0x29, 0x25, 0x3c, 0x83, 0xd1, 0xb3, 0x87}};
static const struct hwpick__guid dxgi_device_id = {
    0x54ec77fa, 0x1377, 0x44e6, {0x8c, 0x32, 0x88, 0xfd, 0x5f, 0x44, 0xc8, 0x4c}};

static void dxgi_report_name(const struct hwpick__dxgi_adapter *about,
                             struct hwpick__buffer *report)
{
    const uint16_t byte_order_mark = 0xfeff;
    size_t units = 0;
    while (units < HWPICK__COUNT(about->name) && about->name[units])
        units++;
    struct hwpick__buffer name = {0};
    hwpick__buffer_add(&name, (const char *)&byte_order_mark, sizeof byte_order_mark);
    hwpick__buffer_add(&name, (const char *)about->name, units * sizeof *about->name);
    if (name.failed || hwpick__saved_decode(&name, "an adapter's name") != HWPICK_OK)
        report->failed = true;
    else
        hwpick__report_text(report, "name", name.text, name.len);
    hwpick__buffer_release(&name);
}

/* The version of the user-mode driver, as Device Manager writes it. */
static void dxgi_report_driver(struct dxgi_adapter *adapter, struct hwpick__buffer *report)
{
    uint64_t version = 0;
    if (adapter->calls->check_support(adapter, &dxgi_device_id, &version) >= 0 && version)
        hwpick__buffer_printf(report, "driver %u.%u.%u.%u\n", (unsigned)(version >> 48),
                              (unsigned)(version >> 32 & 0xffff),
                              (unsigned)(version >> 16 & 0xffff), (unsigned)(version & 0xffff));
}

static void dxgi_report_adapter(struct dxgi_adapter *adapter, unsigned ordinal,
                                struct hwpick__inquiry *inquiry)
{
    struct hwpick__dxgi_adapter about = {0};
    if (adapter->calls->describe(adapter, &about) < 0)
        return;
    /* The Basic Render Driver lacks the flag when it drives a display. */
    bool software =
        about.flags & HWPICK__DXGI_SOFTWARE || (about.vendor_id == HWPICK__DXGI_BASIC_VENDOR &&
                                                about.device_id == HWPICK__DXGI_BASIC_DEVICE);
    struct hwpick__buffer *report = inquiry->report;
    hwpick__report_device(inquiry, 0, ordinal);
    dxgi_report_name(&about, report);
    dxgi_report_driver(adapter, report);
    hwpick__report_luid(report, about.luid);
    hwpick__report_number(report, "vendor_id", about.vendor_id);
    hwpick__report_number(report, "device_id", about.device_id);
    hwpick__report_number(report, "revision", about.revision);
    hwpick__report_number(report, "software", software);
    hwpick__report_number(report, "vram_bytes", about.video_bytes);
}

hwpick_driver_status hwpick__ask_dxgi(struct hwpick__inquiry *inquiry)
{
    struct dxgi_calls dxgi;
    if (!hwpick__inquiry_bind(inquiry, &dxgi, dxgi_symbols, HWPICK__COUNT(dxgi_symbols)))
        return HWPICK_DRIVER_FAILED;
    void *object = NULL;
    int32_t code = dxgi.create(&dxgi_factory_id, &object);
    if (code < 0) {
        snprintf(inquiry->fault, sizeof inquiry->fault, "CreateDXGIFactory1 gave error 0x%08x",
                 (unsigned)code);
        return HWPICK_DRIVER_FAILED;
    }
    struct dxgi_factory *factory = object;
    for (unsigned i = 0;
         i < HWPICK__MAX_DEVICES && factory->calls->adapter(factory, i, &object) >= 0; i++) {
        struct dxgi_adapter *adapter = object;
        dxgi_report_adapter(adapter, i, inquiry);
        adapter->calls->release(adapter);
    }
    factory->calls->release(factory);
    return HWPICK_DRIVER_OK;
}

#endif
