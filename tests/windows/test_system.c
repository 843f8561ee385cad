/* The running system against Windows's simpler calls, and the life of the DLL. */
#include "base/clock.h"
#include "support/cores.h"
#include "support/heap.h"
#include "support/machines.h"
#include "windows/child.h"

#include <time.h>

static void the_description_agrees_with_windows_and_replays(void **state)
{
    (void)state;
    hwpick_context *context;
    const struct hwpick_cpu *cpu;
    assert_ok(hwpick_open(&context, NULL));
    assert_ok(hwpick_cpu_describe(context, &cpu));
    assert_int_equal(cpu->logical, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
    assert_in_range(cpu->cores, 1, (uint64_t)cpu->logical);
    assert_in_range(cpu->packages, 1, (uint64_t)cpu->cores);
    assert_true(cpu->numa_node_count >= 1 && cpu->memory_bytes > 0);
    assert_int_equal(fact_number(context, "cpu.sse3"),
                     IsProcessorFeaturePresent(PF_SSE3_INSTRUCTIONS_AVAILABLE));

    const char *capture, *name;
    assert_ok(hwpick_capture_create(context, &capture));
    assert_contains(capture, "\nwindows/cpu_sets");
    assert_null(strstr(capture, "\nproc/"));
    hwpick_context *replayed = replay(capture);
    for (size_t i = 0; (name = hwpick_fact_name_at(context, i)) != NULL; i++) {
        assert_int_equal(fact_number(replayed, name), fact_number(context, name));
        assert_string_equal(fact_text(replayed, name), fact_text(context, name));
    }
    hwpick_close(replayed);
    hwpick_capture_destroy(capture);
    hwpick_close(context);
}

static void caches_agree_with_the_older_call(void **state)
{
    (void)state;
    static SYSTEM_LOGICAL_PROCESSOR_INFORMATION records[1024];
    DWORD bytes = sizeof records;
    assert_true(GetLogicalProcessorInformation(records, &bytes));
    int64_t expected = 0, total = 0;
    for (size_t i = 0; i < bytes / sizeof *records; i++)
        expected += records[i].Relationship == RelationCache ? records[i].Cache.Size : 0;
    if (!expected || GetActiveProcessorGroupCount() > 1)
        skip();
    hwpick_context *context;
    const struct hwpick_cpu *cpu;
    assert_ok(hwpick_open(&context, NULL));
    assert_ok(hwpick_cpu_describe(context, &cpu));
    for (size_t i = 0; i < cpu->cache_count; i++)
        total += cpu->caches[i]->count * cpu->caches[i]->bytes;
    assert_int_equal(total, expected);
    hwpick_close(context);
}

static int64_t threads_now(void)
{
    hwpick_context *context;
    assert_ok(hwpick_open(&context, NULL));
    int64_t threads = fact_number(context, "cpu.threads");
    hwpick_close(context);
    return threads;
}

static void a_process_affinity_limits_threads_and_one_pinned_thread_does_not(void **state)
{
    (void)state;
    unsigned second = allowed_cpu(1);
    DWORD_PTR mask, all;
    assert_true(GetProcessAffinityMask(GetCurrentProcess(), &mask, &all));
    int64_t usual = threads_now();
    move_to_cpu(second);
    assert_int_equal(threads_now(), usual);
    assert_true(SetProcessAffinityMask(GetCurrentProcess(), (DWORD_PTR)1 << second));
    int64_t confined = threads_now();
    assert_true(SetProcessAffinityMask(GetCurrentProcess(), mask));
    assert_int_equal(confined, 1);
}

static hwpick_status capture_this_machine(void *user)
{
    (void)user;
    hwpick_context *context;
    const char *capture = NULL;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.app = "any"));
    if (status == HWPICK_OK)
        status = hwpick_capture_create(context, &capture);
    hwpick_capture_destroy(capture);
    hwpick_close(context);
    return status;
}

static hwpick_status count_copied_cpus(void *user)
{
    (void)user;
    hwpick_context *context;
    int64_t threads = 3;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.machine_path = "copy"));
    if (status == HWPICK_OK)
        status = hwpick_fact_get(context, "cpu.threads", &threads, NULL);
    hwpick_close(context);
    assert_true(status != HWPICK_OK || threads == 2);
    return status;
}

static void each_failed_allocation_is_a_status(void **state)
{
    (void)state;
    heap_fail_each(capture_this_machine, NULL);
    write_file("copy/sys/devices/system/cpu/cpu0/online", "1");
    write_file("copy/sys/devices/system/cpu/cpu1/online", "0");
    write_file("copy/sys/devices/system/cpu/cpu2/online", "1");
    heap_fail_each(count_copied_cpus, NULL);
}

static void clocks_have_the_right_units(void **state)
{
    (void)state;
    uint64_t before_s = (uint64_t)time(NULL);
    uint64_t start_ms = GetTickCount64();
    uint64_t start_ns = hwpick__now_ns();
    uint64_t unix_s = hwpick__unix_us() / 1000000;
    hwpick__sleep_ns(50 * HWPICK_MS);
    uint64_t slept_ms = (hwpick__now_ns() - start_ns) / HWPICK_MS;
    /* The tick count may be a tick or two behind. */
    assert_in_range(slept_ms, 50, GetTickCount64() - start_ms + 40);
    assert_in_range(unix_s, before_s, (uint64_t)time(NULL) + 1);
}

struct loaded_dll {
    HMODULE module;
    hwpick_status (*open)(hwpick_context **, const struct hwpick_params *);
    void (*close)(hwpick_context *);
    const char *(*last_error)(void);
    hwpick_status (*measure)(hwpick_context *, unsigned, double *);
    HANDLE used, unloaded;
};

static void find_export(HMODULE module, const char *name, void *out)
{
    FARPROC function = GetProcAddress(module, name);
    assert_non_null(function);
    memcpy(out, &function, sizeof function);
}

/* It ends only after the DLL has gone. */
static DWORD WINAPI fail_and_linger(void *user)
{
    struct loaded_dll *dll = user;
    bool began_empty = !*dll->last_error();
    dll->open(NULL, NULL);
    bool has_own = strstr(dll->last_error(), "output pointer") != NULL;
    SignalObjectAndWait(dll->used, dll->unloaded, INFINITE, FALSE);
    return began_empty && has_own;
}

static void use_and_unload(struct loaded_dll *dll)
{
    dll->module = LoadLibraryW(L"hwpick.dll");
    assert_non_null(dll->module);
    find_export(dll->module, "hwpick_open", &dll->open);
    find_export(dll->module, "hwpick_close", &dll->close);
    find_export(dll->module, "hwpick_last_error", &dll->last_error);
    find_export(dll->module, "hwpick_core_measure", &dll->measure);
    hwpick_context *context;
    double ratio;
    assert_ok(dll->open(&context, NULL));
    hwpick_status status = dll->measure(context, allowed_cpu(0), &ratio);
    assert_true(status == HWPICK_OK || status == HWPICK_ERR_BUSY);
    dll->close(context);
    assert_status(dll->open(&context, HWPICK_PARAMS(.app = "?")), HWPICK_ERR_INVALID);

    HANDLE thread = CreateThread(NULL, 0, fail_and_linger, dll, 0, NULL);
    WaitForSingleObject(dll->used, INFINITE);
    assert_contains(dll->last_error(), "cannot name an app");
    assert_true(FreeLibrary(dll->module));
    assert_null(GetModuleHandleW(L"hwpick.dll"));
    SignalObjectAndWait(dll->unloaded, thread, INFINITE, FALSE);
    DWORD had_own_message;
    assert_true(GetExitCodeThread(thread, &had_own_message));
    assert_int_equal(had_own_message, 1);
    CloseHandle(thread);
}

static void each_thread_has_its_own_message_and_may_outlive_the_dll(void **state)
{
    (void)state;
    struct loaded_dll dll = {.used = CreateEventW(NULL, FALSE, FALSE, NULL),
                             .unloaded = CreateEventW(NULL, FALSE, FALSE, NULL)};
    for (int i = 0; i < 3; i++)
        use_and_unload(&dll);
    CloseHandle(dll.used);
    CloseHandle(dll.unloaded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_description_agrees_with_windows_and_replays),
        scratch_test(caches_agree_with_the_older_call),
        moving_test(a_process_affinity_limits_threads_and_one_pinned_thread_does_not),
        scratch_test(each_failed_allocation_is_a_status),
        cmocka_unit_test(clocks_have_the_right_units),
        scratch_test(each_thread_has_its_own_message_and_may_outlive_the_dll),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
