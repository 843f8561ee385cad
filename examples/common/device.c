#include "backend.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    const char *build_needs;
    const struct device_backend *backend;
} apis[DEVICE_APIS] = {
#ifdef HAVE_CUDA
    [DEVICE_CUDA].backend = &cuda_backend,
#endif
#ifdef HAVE_OPENCL
    [DEVICE_OPENCL].backend = &opencl_backend,
#endif
    [DEVICE_CUDA].name = "cuda",
    [DEVICE_CUDA].build_needs = "nvcc",
    [DEVICE_OPENCL].name = "opencl",
    [DEVICE_OPENCL].build_needs = "the OpenCL headers",
};

const char *device_api_name(enum device_api api)
{
    return apis[api].name;
}

bool device_api_is_built(enum device_api api)
{
    return apis[api].backend != NULL;
}

static void make_printable(char *text)
{
    for (; *text; text++) {
        if (*text < ' ' || *text > '~')
            *text = ' ';
    }
}

static bool is_well(const struct device *device)
{
    return device->state && !*device->error;
}

bool device_fail(struct device *device, const char *format, ...)
{
    if (*device->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(device->error, sizeof device->error, format, arguments);
    va_end(arguments);
    make_printable(device->error);
    return false;
}

void *device_load_driver(struct device *device, const char *library)
{
    void *driver = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!driver)
        device_fail(device, "%s", dlerror());
    return driver;
}

void device_load_function(struct device *device, void *driver, const char *name, void *function)
{
    void *symbol = dlsym(driver, name);
    if (!symbol)
        device_fail(device, "the driver is too old: it has no %s", name);
    memcpy(function, &symbol, sizeof symbol);
}

bool device_open(struct device *device, struct device_place place,
                 const struct device_program *program)
{
    *device = (struct device){.backend = apis[place.api].backend};
    if (!device->backend)
        return device_fail(device, "this program was built without %s",
                           apis[place.api].build_needs);
    device->backend->open(device, place, program);
    make_printable(device->name);
    return is_well(device);
}

void device_close(struct device *device)
{
    if (device->state)
        device->backend->close(device);
    device->state = NULL;
}

void *device_kernel(struct device *device, const char *name)
{
    return is_well(device) ? device->backend->kernel(device, name) : NULL;
}

struct device_buffer device_allocate(struct device *device, size_t bytes)
{
    return is_well(device) ? device->backend->allocate(device, bytes) : (struct device_buffer){0};
}

struct device_buffer device_allocate_staging(struct device *device, size_t bytes)
{
    return is_well(device) ? device->backend->allocate_staging(device, bytes)
                           : (struct device_buffer){0};
}

void device_free(struct device *device, struct device_buffer *buffer)
{
    if (device->state && (buffer->object || buffer->host))
        device->backend->free(device, *buffer);
    *buffer = (struct device_buffer){0};
}

void device_write(struct device *device, unsigned lane, struct device_buffer to, const void *from,
                  size_t bytes)
{
    if (is_well(device))
        device->backend->write(device, lane, to, from, bytes);
}

void device_zero(struct device *device, unsigned lane, struct device_buffer buffer, size_t bytes)
{
    if (is_well(device))
        device->backend->zero(device, lane, buffer, bytes);
}

void device_launch(struct device *device, unsigned lane, const struct device_launch *launch)
{
    if (is_well(device))
        device->backend->launch(device, lane, launch);
}

void device_flush(struct device *device, unsigned lane)
{
    if (is_well(device) && device->backend->flush)
        device->backend->flush(device, lane);
}

bool device_wait(struct device *device, unsigned lane)
{
    if (device->state)
        device->backend->wait(device, lane);
    return is_well(device);
}

void device_fetch(struct device *device, unsigned lane, void *to, struct device_buffer from,
                  size_t bytes)
{
    if (is_well(device))
        device->backend->read(device, lane, to, from, bytes);
}

bool device_read(struct device *device, unsigned lane, void *to, struct device_buffer from,
                 size_t bytes)
{
    device_fetch(device, lane, to, from, bytes);
    return device_wait(device, lane);
}

void *device_create_event(struct device *device)
{
    if (is_well(device) && !device->backend->create_event)
        device_fail(device, "only CUDA has events here");
    return is_well(device) ? device->backend->create_event(device) : NULL;
}

void device_destroy_event(struct device *device, void **event)
{
    if (device->state && *event)
        device->backend->destroy_event(device, *event);
    *event = NULL;
}

void device_mark(struct device *device, unsigned lane, void *event)
{
    if (is_well(device))
        device->backend->mark(device, lane, event);
}

bool device_reached(struct device *device, void *event, bool wait)
{
    return is_well(device) && device->backend->reached(device, event, wait);
}

double device_elapsed_ns(struct device *device, void *start, void *end)
{
    return is_well(device) ? device->backend->elapsed_ns(device, start, end) : 0;
}

void *device_record(struct device *device, const struct device_launch *launches, size_t count)
{
    if (*device->no_graphs)
        device_fail(device, "%s", device->no_graphs);
    return is_well(device) ? device->backend->record(device, launches, count) : NULL;
}

void device_replay(struct device *device, void *graph)
{
    if (is_well(device))
        device->backend->replay(device, graph);
}

void device_forget(struct device *device, void **graph)
{
    if (device->state && *graph)
        device->backend->forget(device, *graph);
    *graph = NULL;
}
