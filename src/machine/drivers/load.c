/* Finding the library that works, among several of one name. */
#include "base/alloc.h"
#include "base/win32.h"
#include "machine/drivers/drivers.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LIBRARIES_TRIED = 8 };

/* An API that this system lacks has no library to try either. */
static hwpick__backend_fn *const backends[HWPICK__API_COUNT] = {
    [HWPICK_API_NVML] = hwpick__ask_nvml,     [HWPICK_API_CUDA] = hwpick__ask_cuda,
    [HWPICK_API_HIP] = hwpick__ask_hip,       [HWPICK_API_LEVEL_ZERO] = hwpick__ask_level_zero,
    [HWPICK_API_OPENCL] = hwpick__ask_opencl, [HWPICK_API_VULKAN] = hwpick__ask_vulkan,

#if defined(__APPLE__)
    [HWPICK_API_METAL] = hwpick__ask_metal,
#elif defined(_WIN32)
    [HWPICK_API_DXGI] = hwpick__ask_dxgi,
#endif

};

struct library_search {
    hwpick_api api;
    struct hwpick__buffer *report;
    void *tried[MAX_LIBRARIES_TRIED];
    size_t tried_count;
    hwpick_driver_status best; /* Those that can occur here are numbered best first. */
};

/* The result of one try at loading. */
struct opened_library {
    void *handle;
    const char *fault; /* Why there is none. NULL: it is just not there. */
    char path[HWPICK__PATH_BYTES];
};

#if defined(_WIN32)

static void *symbol_address(void *library, const char *name)
{
    FARPROC function = GetProcAddress(library, name);
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

/* One that is pinned stays, whatever the host does with its own reference. */
static HMODULE find_loaded(const wchar_t *name, struct opened_library *out,
                           struct hwpick__buffer *report)
{
    HMODULE module = NULL;
    struct hwpick__buffer path = {0};
    if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, name, &module))
        hwpick__buffer_add_module(&path, module);
    if (path.len)
        snprintf(out->path, sizeof out->path, "%s", path.text);
    report->failed |= path.failed;
    hwpick__buffer_release(&path);
    return module;
}

/* What it imports comes from the system folder too, and a damaged file raises no dialog. */
static HMODULE load_by_path(const wchar_t *path, struct opened_library *out)
{
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
    HMODULE module = LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (!module) {
        hwpick__fail_win32(GetLastError(), "load", "it");
        out->fault = hwpick_last_error();
    }
    SetThreadErrorMode(mode, NULL);
    return module;
}

/* A bare name is never loaded, since Windows would look in the current folder and along PATH. */
static void open_library(struct opened_library *out, bool only_if_loaded,
                         struct hwpick__buffer *report)
{
    wchar_t *wide = hwpick__widen(out->path);
    bool is_path = strchr(out->path, '\\') != NULL;
    report->failed |= !wide;
    /* The back ends do not declare __stdcall, which only 32-bit x86 tells apart. */
    if (sizeof(void *) < 8)
        out->fault = is_path ? "only a 64-bit process can ask it" : NULL;
    else if (wide && only_if_loaded)
        out->handle = find_loaded(wide, out, report);
    else if (wide && is_path)
        out->handle = load_by_path(wide, out);
    free(wide);
}

#else

#include <dlfcn.h>

static void *symbol_address(void *library, const char *name)
{
    return dlsym(library, name);
}

static void open_library(struct opened_library *out, bool only_if_loaded,
                         struct hwpick__buffer *report)
{
    (void)report;
    out->handle = dlopen(out->path, RTLD_NOW | RTLD_LOCAL | (only_if_loaded ? RTLD_NOLOAD : 0));
    const char *fault = out->handle ? NULL : dlerror();
    out->fault = !only_if_loaded && strchr(out->path, '/') ? fault : NULL;
}

#endif

bool hwpick__inquiry_bind(struct hwpick__inquiry *inquiry, void *calls,
                          const struct hwpick__symbol *symbols, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *address = symbol_address(inquiry->library, symbols[i].name);
        memcpy((char *)calls + symbols[i].offset, &address, sizeof address);
        if (!address && !symbols[i].optional) {
            snprintf(inquiry->fault, sizeof inquiry->fault, "it has no %.37s", symbols[i].name);
            return false;
        }
    }
    return true;
}

hwpick_driver_status hwpick__inquiry_fail(struct hwpick__inquiry *inquiry,
                                          hwpick_driver_status status, const char *call, int code,
                                          const char *meaning)
{
    snprintf(inquiry->fault, sizeof inquiry->fault, "%s gave error %d%s%s", call, code,
             meaning ? ", " : "", meaning ? meaning : "");
    return status;
}

static void note_attempt(struct library_search *search, const char *path, const char *fault,
                         hwpick_driver_status status)
{
    char line[HWPICK__MESSAGE_BYTES];
    snprintf(line, sizeof line, "%.500s: %.500s", path, fault);
    hwpick__report_text(search->report, "detail", line, sizeof line);
    search->best = status < search->best ? status : search->best;
}

/* The loader gives the same handle for the same file, whatever path leads to it. */
static bool is_first_try(struct library_search *search, void *library)
{
    for (size_t i = 0; i < search->tried_count; i++)
        if (search->tried[i] == library)
            return false;
    if (search->tried_count == MAX_LIBRARIES_TRIED)
        return false;
    search->tried[search->tried_count++] = library;
    return true;
}

/* Whether the library could be loaded. */
static bool try_library(struct library_search *search, const char *name, bool only_if_loaded)
{
    struct opened_library library = {0};
    const char *path = library.path;
    snprintf(library.path, sizeof library.path, "%s", name);
    open_library(&library, only_if_loaded, search->report);
    if (!library.handle) {
        if (library.fault)
            note_attempt(search, path, library.fault, HWPICK_DRIVER_FAILED);
        return false;
    }
    struct hwpick__inquiry inquiry = {
        .library = library.handle, .report = search->report, .fault = "it lists no device"};
    if (!is_first_try(search, inquiry.library))
        return true;
    hwpick_driver_status status = backends[search->api](&inquiry);
    if (inquiry.device_count) {
        hwpick__report_text(search->report, "library", path, HWPICK__PATH_BYTES);
        search->best = HWPICK_DRIVER_OK;
    } else {
        note_attempt(search, path, inquiry.fault,
                     status == HWPICK_DRIVER_OK ? HWPICK_DRIVER_NO_DEVICES : status);
    }
    return true;
}

/* "No devices" does not end the search: it is what a Linux libcuda says under WSL. */
static void try_each_copy(struct library_search *search, const char *name, const char *folders)
{
    try_library(search, name, false);
    struct hwpick__library_walk walk = {.name = name, .search = hwpick__span_of(folders)};
    while (search->best != HWPICK_DRIVER_OK && hwpick__library_next(&walk))
        try_library(search, walk.path, false);
}

void hwpick__driver_ask(hwpick_api api, const char *search, struct hwpick__buffer *report)
{
    struct library_search state = {
        .api = api, .report = report, .best = HWPICK_DRIVER_NOT_INSTALLED};
    const char *const *names = hwpick__api_libraries_here(api);
    /* A program that has loaded a driver must not be given a second one. */
    bool was_loaded = false;
    for (size_t i = 0; !was_loaded && names[i]; i++)
        was_loaded = try_library(&state, names[i], true);
    for (size_t i = 0; !was_loaded && state.best != HWPICK_DRIVER_OK && names[i]; i++)
        try_each_copy(&state, names[i], search);
    hwpick__buffer_printf(report, "status %s\n", hwpick_driver_status_name(state.best));
}
