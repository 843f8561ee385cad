/* The CUDA driver API. A lane is a stream, and a graph is captured from the first. */
#include "backend.h"

#include <cuda.h>
#include <stdlib.h>

#define FUNCTIONS(X)                                                                               \
    X(cuInit)                                                                                      \
    X(cuGetErrorString)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxRelease)                                                                   \
    X(cuCtxSetCurrent)                                                                             \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleUnload)                                                                              \
    X(cuStreamCreate)                                                                              \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamDestroy)                                                                             \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemAllocHost)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemsetD8Async)                                                                             \
    X(cuLaunchKernel)                                                                              \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuEventRecord)                                                                               \
    X(cuEventQuery)                                                                                \
    X(cuEventSynchronize)                                                                          \
    X(cuStreamBeginCapture)                                                                        \
    X(cuStreamEndCapture)                                                                          \
    X(cuGraphInstantiateWithFlags)                                                                 \
    X(cuGraphLaunch)                                                                               \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphExecDestroy)

/* cuda.h renames some of these to their current version, such as cuMemAlloc_v2. Quoting a name
 * after it has been expanded finds the symbol that the prototype describes. */
#define QUOTED(name) #name
#define DECLARE(name) __typeof__(name) *(name);
#define LOAD(name) device_load_function(device, driver, QUOTED(name), &cu.name);
#define CALL(device, name, ...) succeeded(device, #name, (enter(device), cu.name(__VA_ARGS__)))

static struct {
    FUNCTIONS(DECLARE)
    DECLARE(cuEventElapsedTime)
} cu;

struct device_state {
    CUdevice id;
    CUcontext context;
    CUmodule module;
    CUstream streams[DEVICE_LANES];
};

/* The current context belongs to the thread, and the last call may have come from another, or been
 * followed by other users of the driver. If this fails, so does the call after it. */
static void enter(const struct device *device)
{
    if (device->state->context)
        cu.cuCtxSetCurrent(device->state->context);
}

static bool succeeded(struct device *device, const char *call, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    cu.cuGetErrorString(result, &text);
    return device_fail(device, "%s: %s (error %d)", call, text ? text : "unknown", (int)result);
}

static bool load_driver(struct device *device, const char *library)
{
    void *driver = device_load_driver(device, library ? library : "libcuda.so.1");
    if (!driver)
        return false;
    FUNCTIONS(LOAD)
    /* By its first name: drivers before 12.8 lack the _v2, which has the same prototype. */
    device_load_function(device, driver, "cuEventElapsedTime", &cu.cuEventElapsedTime);
    return !*device->error;
}

static void cuda_open(struct device *device, struct device_place place,
                      const struct device_program *program)
{
    if (!load_driver(device, place.library))
        return;
    struct device_state *state = device->state = calloc(1, sizeof *state);
    if (!state) {
        device_fail(device, "out of memory");
        return;
    }
    bool well = CALL(device, cuInit, 0) &&
                CALL(device, cuDeviceGet, &state->id, (int)place.ordinal) &&
                CALL(device, cuDeviceGetName, device->name, sizeof device->name - 1, state->id) &&
                CALL(device, cuDevicePrimaryCtxRetain, &state->context, state->id) &&
                CALL(device, cuModuleLoadData, &state->module, program->cuda_image);
    for (unsigned lane = 0; well && lane < DEVICE_LANES; lane++)
        well = CALL(device, cuStreamCreate, &state->streams[lane], CU_STREAM_NON_BLOCKING);
}

static void cuda_close(struct device *device)
{
    struct device_state *state = device->state;
    enter(device);
    for (unsigned lane = 0; lane < DEVICE_LANES && state->streams[lane]; lane++)
        cu.cuStreamDestroy(state->streams[lane]);
    if (state->module)
        cu.cuModuleUnload(state->module);
    if (state->context)
        cu.cuDevicePrimaryCtxRelease(state->id);
    free(state);
}

static void *cuda_kernel(struct device *device, const char *name)
{
    CUfunction function = NULL;
    CALL(device, cuModuleGetFunction, &function, device->state->module, name);
    return function;
}

static struct device_buffer cuda_allocate(struct device *device, size_t bytes)
{
    CUdeviceptr address;
    return (struct device_buffer){.address =
                                      CALL(device, cuMemAlloc, &address, bytes) ? address : 0};
}

static struct device_buffer cuda_allocate_staging(struct device *device, size_t bytes)
{
    void *host;
    return (struct device_buffer){.host = CALL(device, cuMemAllocHost, &host, bytes) ? host : NULL};
}

static void cuda_free(struct device *device, struct device_buffer buffer)
{
    if (buffer.host)
        CALL(device, cuMemFreeHost, buffer.host);
    else
        CALL(device, cuMemFree, buffer.address);
}

static void cuda_write(struct device *device, unsigned lane, struct device_buffer to,
                       const void *from, size_t bytes)
{
    CALL(device, cuMemcpyHtoDAsync, to.address, from, bytes, device->state->streams[lane]);
}

static void cuda_zero(struct device *device, unsigned lane, struct device_buffer buffer,
                      size_t bytes)
{
    CALL(device, cuMemsetD8Async, buffer.address, 0, bytes, device->state->streams[lane]);
}

static void cuda_launch(struct device *device, unsigned lane, const struct device_launch *launch)
{
    void *arguments[2 * DEVICE_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        arguments[i] = (void *)&launch->buffers[i].address;
    for (uint32_t i = 0; i < launch->number_count; i++)
        arguments[launch->buffer_count + i] = (void *)&launch->numbers[i];
    CALL(device, cuLaunchKernel, launch->kernel, launch_groups(launch), launch->rows, 1,
         launch->group_columns, 1, 1, 0, device->state->streams[lane], arguments, NULL);
}

static void cuda_read(struct device *device, unsigned lane, void *to, struct device_buffer from,
                      size_t bytes)
{
    CALL(device, cuMemcpyDtoHAsync, to, from.address, bytes, device->state->streams[lane]);
}

static void cuda_wait(struct device *device, unsigned lane)
{
    if (device->state->streams[lane])
        CALL(device, cuStreamSynchronize, device->state->streams[lane]);
}

static void *cuda_create_event(struct device *device)
{
    CUevent event;
    return CALL(device, cuEventCreate, &event, CU_EVENT_DEFAULT) ? event : NULL;
}

static void cuda_destroy_event(struct device *device, void *event)
{
    CALL(device, cuEventDestroy, event);
}

static void cuda_mark(struct device *device, unsigned lane, void *event)
{
    CALL(device, cuEventRecord, event, device->state->streams[lane]);
}

static bool cuda_reached(struct device *device, void *event, bool wait)
{
    if (wait)
        return CALL(device, cuEventSynchronize, event);
    enter(device);
    CUresult result = cu.cuEventQuery(event);
    return result != CUDA_ERROR_NOT_READY && succeeded(device, "cuEventQuery", result);
}

static double cuda_elapsed_ns(struct device *device, void *start, void *end)
{
    float milliseconds;
    return CALL(device, cuEventElapsedTime, &milliseconds, start, end) ? milliseconds * 1e6 : 0;
}

static void *cuda_record(struct device *device, const struct device_launch *launches, size_t count)
{
    CUstream stream = device->state->streams[0];
    if (!CALL(device, cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL))
        return NULL;
    for (size_t i = 0; i < count; i++)
        device_launch(device, 0, &launches[i]);

    /* A capture must be ended even if it has failed. */
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    if (CALL(device, cuStreamEndCapture, stream, &graph) && !*device->error)
        CALL(device, cuGraphInstantiateWithFlags, &executable, graph, 0);
    if (graph)
        cu.cuGraphDestroy(graph);
    return executable;
}

static void cuda_replay(struct device *device, void *graph)
{
    CALL(device, cuGraphLaunch, graph, device->state->streams[0]);
}

static void cuda_forget(struct device *device, void *graph)
{
    CALL(device, cuGraphExecDestroy, graph);
}

const struct device_backend cuda_backend = {
    .open = cuda_open,
    .close = cuda_close,
    .kernel = cuda_kernel,
    .allocate = cuda_allocate,
    .allocate_staging = cuda_allocate_staging,
    .free = cuda_free,
    .write = cuda_write,
    .zero = cuda_zero,
    .launch = cuda_launch,
    .read = cuda_read,
    .wait = cuda_wait,
    .create_event = cuda_create_event,
    .destroy_event = cuda_destroy_event,
    .mark = cuda_mark,
    .reached = cuda_reached,
    .elapsed_ns = cuda_elapsed_ns,
    .record = cuda_record,
    .replay = cuda_replay,
    .forget = cuda_forget,
};
