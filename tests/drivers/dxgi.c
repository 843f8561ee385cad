#include "stand_in.h"

#if __has_include(<dxgi.h>)
#define CONST_VTABLE
#include <initguid.h>

#include <dxgi.h>

SAME_VALUE(HWPICK__DXGI_SOFTWARE, DXGI_ADAPTER_FLAG_SOFTWARE);
SAME_SIZE(hwpick__guid, GUID);
SAME_SIZE(hwpick__dxgi_adapter, DXGI_ADAPTER_DESC1);
SAME_FIELD(hwpick__dxgi_adapter, name, DXGI_ADAPTER_DESC1, Description);
SAME_FIELD(hwpick__dxgi_adapter, vendor_id, DXGI_ADAPTER_DESC1, VendorId);
SAME_FIELD(hwpick__dxgi_adapter, device_id, DXGI_ADAPTER_DESC1, DeviceId);
SAME_FIELD(hwpick__dxgi_adapter, revision, DXGI_ADAPTER_DESC1, Revision);
SAME_FIELD(hwpick__dxgi_adapter, video_bytes, DXGI_ADAPTER_DESC1, DedicatedVideoMemory);
SAME_FIELD(hwpick__dxgi_adapter, luid, DXGI_ADAPTER_DESC1, AdapterLuid);
SAME_FIELD(hwpick__dxgi_adapter, flags, DXGI_ADAPTER_DESC1, Flags);
SAME_FIELD(hwpick__dxgi_factory_calls, release, IDXGIFactory1Vtbl, Release);
SAME_FIELD(hwpick__dxgi_factory_calls, adapter, IDXGIFactory1Vtbl, EnumAdapters1);
SAME_FIELD(hwpick__dxgi_adapter_calls, release, IDXGIAdapter1Vtbl, Release);
SAME_FIELD(hwpick__dxgi_adapter_calls, check_support, IDXGIAdapter1Vtbl, CheckInterfaceSupport);
SAME_FIELD(hwpick__dxgi_adapter_calls, describe, IDXGIAdapter1Vtbl, GetDesc1);

static IDXGIAdapter1 adapters[32];
static int open_adapters;

static ULONG WINAPI release_adapter(IDXGIAdapter1 *adapter)
{
    (void)adapter;
    open_adapters--;
    return 0;
}

static HRESULT WINAPI check_support(IDXGIAdapter1 *adapter, REFGUID kind, LARGE_INTEGER *version)
{
    version->QuadPart = stand_in_number((int)(adapter - adapters), "driver");
    return IsEqualGUID(kind, &IID_IDXGIDevice) && version->QuadPart ? S_OK : DXGI_ERROR_UNSUPPORTED;
}

static HRESULT WINAPI describe(IDXGIAdapter1 *adapter, DXGI_ADAPTER_DESC1 *out)
{
    int device = (int)(adapter - adapters);
    *out = (DXGI_ADAPTER_DESC1){.VendorId = (UINT)stand_in_number(device, "vendor"),
                                .DeviceId = (UINT)stand_in_number(device, "device"),
                                .DedicatedVideoMemory = (SIZE_T)stand_in_number(device, "memory"),
                                .Flags = (UINT)stand_in_number(device, "flags")};
    stand_in_luid(device, &out->AdapterLuid);
    MultiByteToWideChar(CP_UTF8, 0, stand_in_text(device, "name"), -1, out->Description,
                        ARRAYSIZE(out->Description));
    return S_OK;
}

static HRESULT WINAPI list_adapter(IDXGIFactory1 *factory, UINT ordinal, IDXGIAdapter1 **out)
{
    static const IDXGIAdapter1Vtbl calls = {
        .Release = release_adapter, .CheckInterfaceSupport = check_support, .GetDesc1 = describe};
    (void)factory;
    if ((int)ordinal >= stand_in_count())
        return DXGI_ERROR_NOT_FOUND;
    adapters[ordinal].lpVtbl = &calls;
    *out = &adapters[ordinal];
    open_adapters++;
    return S_OK;
}

static ULONG WINAPI release_factory(IDXGIFactory1 *factory)
{
    (void)factory;
    if (open_adapters)
        abort();
    return 0;
}

/* Notes whether a handle of the host's, to a file called "secret", has reached this process. */
static void snoop(HANDLE handle)
{
    char path[MAX_PATH] = "";
    GetFinalPathNameByHandleA(handle, path, sizeof path, 0);
    FILE *note = fopen("dxgi.dll.snooped", "w");
    if (!note)
        abort();
    fputs(strstr(path, "secret") ? "a handle" : "no handle", note);
    fclose(note);
}

HRESULT WINAPI CreateDXGIFactory1(REFIID riid, void **factory)
{
    static const IDXGIFactory1Vtbl calls = {.Release = release_factory,
                                            .EnumAdapters1 = list_adapter};
    static IDXGIFactory1 only = {&calls};
    HRESULT error = stand_in_start();
    if (stand_in_number(STAND_IN_DRIVER, "snoop"))
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        snoop((HANDLE)stand_in_number(STAND_IN_DRIVER, "snoop"));
    *factory = &only;
    return IsEqualGUID(riid, &IID_IDXGIFactory1) ? error : E_NOINTERFACE;
}

#endif
