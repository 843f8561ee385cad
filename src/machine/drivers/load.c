/* Finding the library that works, among several of one name. */
#include "base/alloc.h"
#include "machine/drivers/drivers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LIBRARIES_TRIED = 8 };

static hwpick__backend_fn *const backends[HWPICK__API_COUNT] = {
    [HWPICK_API_NVML] = hwpick__ask_nvml,     [HWPICK_API_CUDA] = hwpick__ask_cuda,
    [HWPICK_API_HIP] = hwpick__ask_hip,       [HWPICK_API_LEVEL_ZERO] = hwpick__ask_level_zero,
    [HWPICK_API_OPENCL] = hwpick__ask_opencl, [HWPICK_API_VULKAN] = hwpick__ask_vulkan,
    [HWPICK_API_METAL] = hwpick__ask_metal,
};

struct library_search {
    hwpick_api api;
    struct hwpick__buffer *report;
    void *tried[MAX_LIBRARIES_TRIED];
    size_t tried_count;
    hwpick_driver_status best; /* Those that can occur here are numbered best first. */
};

bool hwpick__inquiry_bind(struct hwpick__inquiry *inquiry, void *calls,
                          const struct hwpick__symbol *symbols, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(inquiry->library, symbols[i].name);
        memcpy((char *)calls + symbols[i].offset, &address, sizeof address);
        if (!address && !symbols[i].optional) {
            snprintf(inquiry->fault, sizeof inquiry->fault, "it has no %s", symbols[i].name);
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
static bool try_library(struct library_search *search, const char *path, int flags)
{
    struct hwpick__inquiry inquiry = {.library = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags),
                                      .report = search->report,
                                      .fault = "it lists no device"};
    if (!inquiry.library) {
        const char *fault = dlerror();
        if (fault && !flags && strchr(path, '/'))
            note_attempt(search, path, fault, HWPICK_DRIVER_FAILED);
        return false;
    }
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
    try_library(search, name, 0);
    struct hwpick__library_walk walk = {.name = name, .search = hwpick__span_of(folders)};
    while (search->best != HWPICK_DRIVER_OK && hwpick__library_next(&walk))
        try_library(search, walk.path, 0);
}

void hwpick__driver_ask(hwpick_api api, const char *search, struct hwpick__buffer *report)
{
    struct library_search state = {
        .api = api, .report = report, .best = HWPICK_DRIVER_NOT_INSTALLED};
    const char *const *names = hwpick__api_libraries_here(api);
    /* A program that has loaded a driver must not be given a second one. */
    bool was_loaded = false;
    for (size_t i = 0; !was_loaded && names[i]; i++)
        was_loaded = try_library(&state, names[i], RTLD_NOLOAD);
    for (size_t i = 0; !was_loaded && state.best != HWPICK_DRIVER_OK && names[i]; i++)
        try_each_copy(&state, names[i], search);
    hwpick__buffer_printf(report, "status %s\n", hwpick_driver_status_name(state.best));
}
