/* Asking drivers on Windows. These need the stand-ins of tests/drivers in the system folder, where
 * only scripts/windows-test.sh puts them, and only in its own wine prefix. */
#include "support/heap.h"
#include "support/machines.h"
#include "windows/child.h"

#define DXGI HWPICK_API_BIT(HWPICK_API_DXGI)
#define VULKAN HWPICK_API_BIT(HWPICK_API_VULKAN)
#define OPENCL HWPICK_API_BIT(HWPICK_API_OPENCL)
#define CUDA HWPICK_API_BIT(HWPICK_API_CUDA)
#define PATIENCE_NS (120000 * HWPICK_MS)

#define RTX "name=NVIDIA GeForce RTX 4090\tvendor=0x10de\tdevice=0x2684"
#define BASIC "name=Microsoft Basic Render Driver\tvendor=0x1414\tdevice=0x8c"

static hwpick_context *context;
static const struct hwpick_gpus *gpus;

static void install(const char *script, const char *lines)
{
    if (!getenv("HWPICK_STAND_INS")) {
        print_message("This test needs the stand-in drivers: see make windows-test.\n");
        skip();
    }
    write_file(script, lines);
}

static const struct hwpick_driver *ask(const struct hwpick_ask_params *params, hwpick_api api)
{
    hwpick_close(context);
    assert_ok(hwpick_open(&context, NULL));
    assert_ok(hwpick_gpu_ask_drivers(context, params));
    assert_ok(hwpick_gpu_list(context, &gpus));
    return gpus->drivers[api];
}

static const struct hwpick_driver *ask_dxgi(void)
{
    return ask(HWPICK_ASK(.apis = DXGI, .timeout_ns = PATIENCE_NS), HWPICK_API_DXGI);
}

static void dxgi_lists_adapters_in_the_helper_and_flags_software(void **state)
{
    (void)state;
    install("dxgi.dll.txt", "fault=chatter\n" RTX
                            "\tluid=0x200000007\tmemory=0x5f0000000\tdriver=0x200000000f17ce\n"
                            "name=Caf\xc3\xa9 \xf0\x9f\x98\x80\tflags=2\n" BASIC "\n");
    const struct hwpick_driver *driver = ask_dxgi();
    assert_int_equal(driver->status, HWPICK_DRIVER_OK);
    assert_contains(driver->library, "32\\dxgi.dll");
    assert_null(GetModuleHandleW(L"dxgi.dll"));
    assert_int_equal(gpus->device_count, 3);
    assert_string_equal(gpus->devices[0]->driver, "32.0.15.6094");
    assert_int_equal(gpus->devices[0]->pci_device, 0x2684);
    assert_int_equal(hwpick_gpu_link_of(gpus->devices[0], HWPICK_API_DXGI)->system_id, 0x200000007);
    assert_string_equal(gpus->devices[1]->name, "Caf\xc3\xa9 \xf0\x9f\x98\x80");
    assert_contains(gpus->devices[1]->unusable, "software");
    assert_contains(gpus->devices[2]->unusable, "software");
    assert_string_equal(fact_text(context, "gpu.product"), "nvidia-rtx-4090");
    assert_int_equal(fact_number(context, "gpu.memory_bytes"), 0x5f0000000);
    assert_int_equal(fact_number(context, "gpu.dxgi"), 1);
}

static void three_apis_are_joined_by_luid_whatever_their_orders(void **state)
{
    (void)state;
    install("dxgi.dll.txt", "\n" RTX "\tluid=5\n" RTX "\tluid=6\n");
    install("vulkan-1.dll.txt", "\n" RTX "\tluid=5\n" RTX "\tluid=6\n");
    install("opencl.dll.txt", "\n" RTX "\tluid=6\textensions=cl_khr_device_uuid\n" RTX
                              "\tluid=5\textensions=cl_khr_device_uuid\n");
    assert_int_equal(ask(HWPICK_ASK(.timeout_ns = PATIENCE_NS), HWPICK_API_CUDA)->status,
                     HWPICK_DRIVER_NOT_INSTALLED);
    assert_int_equal(gpus->device_count, 2);
    assert_int_equal(gpus->devices[0]->apis, DXGI | VULKAN | OPENCL);
    assert_int_equal(hwpick_gpu_link_of(gpus->devices[0], HWPICK_API_OPENCL)->ordinal, 0);
    assert_int_equal(hwpick_gpu_link_of(gpus->devices[0], HWPICK_API_VULKAN)->ordinal, 1);
    assert_int_equal(hwpick_gpu_link_of(gpus->devices[0], HWPICK_API_DXGI)->ordinal, 1);
}

static void a_driver_that_fails_crashes_or_hangs_is_only_a_status(void **state)
{
    (void)state;
    static const struct {
        const char *script;
        hwpick_driver_status status;
        const char *detail;
    } cases[] = {
        {"error=-2005270524\n", HWPICK_DRIVER_FAILED, "gave error 0x887a0004"},
        {"\n", HWPICK_DRIVER_NO_DEVICES, "lists no device"},
        {"fault=crash\n", HWPICK_DRIVER_CRASHED, "code 0xc0000005"},
        {"fault=exit\n", HWPICK_DRIVER_CRASHED, "code 0x0"},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++) {
        install("dxgi.dll.txt", cases[i].script);
        const struct hwpick_driver *driver = ask_dxgi();
        assert_contains(driver->detail, cases[i].detail);
        assert_int_equal(driver->status, cases[i].status);
    }
    install("dxgi.dll.txt", "fault=hang\n");
    assert_int_equal(
        ask(HWPICK_ASK(.apis = DXGI, .timeout_ns = 300 * HWPICK_MS), HWPICK_API_DXGI)->status,
        HWPICK_DRIVER_TIMED_OUT);
}

static void the_helper_gets_no_handle_of_the_hosts(void **state)
{
    (void)state;
    /* Handles keep their numbers when they are inherited. */
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE secret = CreateFileW(L"secret", GENERIC_WRITE, 0, &inheritable, CREATE_NEW, 0, NULL);
    char script[64];
    snprintf(script, sizeof script, "snoop=%llu\n", (unsigned long long)(uintptr_t)secret);
    install("dxgi.dll.txt", script);
    assert_int_equal(ask_dxgi()->status, HWPICK_DRIVER_NO_DEVICES);
    CloseHandle(secret);
    assert_string_equal(read_file("dxgi.dll.snooped"), "no handle");
}

static void no_driver_is_loaded_from_the_current_folder_or_the_path(void **state)
{
    (void)state;
    install("nvcuda.dll.txt", "\n");
    assert_true(CopyFileA(beside_self("tests\\drivers\\dxgi.dll"), "nvcuda.dll", TRUE));
    setenv("PATH", ".", 1);
    setenv("LD_LIBRARY_PATH", ".", 1);
    for (uint32_t flags = 0; flags <= HWPICK_ASK_IN_PROCESS; flags++)
        assert_int_equal(ask(HWPICK_ASK(.apis = CUDA, .flags = flags, .timeout_ns = PATIENCE_NS),
                             HWPICK_API_CUDA)
                             ->status,
                         HWPICK_DRIVER_NOT_INSTALLED);
}

static void the_helper_may_be_named_and_a_wrong_one_is_no_helper(void **state)
{
    (void)state;
    install("dxgi.dll.txt", "\n" RTX "\n");
    assert_true(CreateDirectoryW(L"a \x6f22", NULL));
    wchar_t *helper = hwpick__widen(beside_self("hwpick-probe.exe"));
    assert_true(CopyFileW(helper, L"a \x6f22\\probe.exe", TRUE));
    free(helper);
    setenv("HWPICK_HELPER", "a \xe6\xbc\xa2/probe.exe", 1);
    assert_int_equal(ask_dxgi()->status, HWPICK_DRIVER_OK);
    setenv("HWPICK_HELPER", "hwpick-probe.exe", 1);
    assert_contains(ask_dxgi()->detail, "cannot run hwpick-probe.exe");
    setenv("HWPICK_HELPER", beside_self("minimal.exe"), 1);
    assert_int_equal(ask_dxgi()->status, HWPICK_DRIVER_NO_HELPER);
}

static hwpick_status ask_afresh(void *flags)
{
    hwpick_context *fresh;
    hwpick_status status = hwpick_open(&fresh, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT));
    if (status == HWPICK_OK)
        status = hwpick_gpu_ask_drivers(fresh, HWPICK_ASK(.apis = DXGI, .flags = *(uint32_t *)flags,
                                                          .timeout_ns = PATIENCE_NS));
    hwpick_close(fresh);
    return status;
}

/* Last, since the driver then stays loaded. */
static void a_driver_can_be_asked_in_the_process_and_any_allocation_may_fail(void **state)
{
    (void)state;
    install("dxgi.dll.txt", "\n" RTX "\n");
    for (uint32_t flags = 0; flags <= HWPICK_ASK_IN_PROCESS; flags++)
        heap_fail_each(ask_afresh, &flags);
    ask(HWPICK_ASK(.apis = DXGI, .flags = HWPICK_ASK_IN_PROCESS), HWPICK_API_DXGI);
    assert_int_equal(gpus->device_count, 1);
    assert_non_null(GetModuleHandleW(L"dxgi.dll"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(dxgi_lists_adapters_in_the_helper_and_flags_software),
        scratch_test(three_apis_are_joined_by_luid_whatever_their_orders),
        scratch_test(a_driver_that_fails_crashes_or_hangs_is_only_a_status),
        scratch_test(the_helper_gets_no_handle_of_the_hosts),
        scratch_test(no_driver_is_loaded_from_the_current_folder_or_the_path),
        scratch_test(the_helper_may_be_named_and_a_wrong_one_is_no_helper),
        scratch_test(a_driver_can_be_asked_in_the_process_and_any_allocation_may_fail),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hwpick_close(context);
    return failures;
}
