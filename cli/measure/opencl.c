/* OpenCL 1.2, with cl_khr_command_buffer for graphs. Handles are pointers that are never followed,
 * and 0 is success. */
#include "backend.h"

#include "base/clock.h"

#include <dlfcn.h>
#include <string.h>

#define OPENCL_DEVICE_TYPE_ALL UINT64_C(0xffffffff)
#define OPENCL_VERSION(major, minor, patch) ((uint32_t)(major) << 22 | (minor) << 12 | (patch))

enum {
    OPENCL_DEVICE_EXTENSIONS_WITH_VERSION = 0x1060,
    OPENCL_MEM_READ_WRITE = 1 << 0,
    OPENCL_MEM_ALLOC_HOST_PTR = 1 << 4,
    OPENCL_MAP_READ_AND_WRITE = 1 << 0 | 1 << 1,
    OPENCL_INVALID_OPERATION = -59,
    MAX_LISTED = 256,
    MAX_EXTENSIONS = 512,
    PENDING_TRIES = 20000,
    PENDING_PAUSE_NS = 50000
};

static const char kernel_source[] =
    "kernel void add_one(global uint4 *buffer) { buffer[get_global_id(0)] += (uint4)(1); }";

static struct {
    int32_t (*clGetPlatformIDs)(uint32_t room, void **platforms, uint32_t *count);
    int32_t (*clGetDeviceIDs)(void *platform, uint64_t type, uint32_t room, void **devices,
                              uint32_t *count);
    int32_t (*clGetDeviceInfo)(void *device, uint32_t name, size_t room, void *value,
                               size_t *bytes);
    void *(*clCreateContext)(const intptr_t *properties, uint32_t count, void *const *devices,
                             void (*notify)(void), void *user, int32_t *code);
    void *(*clCreateCommandQueue)(void *context, void *device, uint64_t properties, int32_t *code);
    void *(*clCreateProgramWithSource)(void *context, uint32_t count, const char **sources,
                                       const size_t *lengths, int32_t *code);
    int32_t (*clBuildProgram)(void *program, uint32_t count, void *const *devices,
                              const char *options, void (*notify)(void), void *user);
    void *(*clCreateKernel)(void *program, const char *name, int32_t *code);
    int32_t (*clSetKernelArg)(void *kernel, uint32_t index, size_t bytes, const void *value);
    void *(*clCreateBuffer)(void *context, uint64_t flags, size_t bytes, void *host, int32_t *code);
    void *(*clEnqueueMapBuffer)(void *queue, void *buffer, uint32_t blocking, uint64_t flags,
                                size_t offset, size_t bytes, uint32_t wait_count,
                                void *const *waits, void **event, int32_t *code);
    int32_t (*clEnqueueWriteBuffer)(void *queue, void *buffer, uint32_t blocking, size_t offset,
                                    size_t bytes, const void *from, uint32_t wait_count,
                                    void *const *waits, void **event);
    int32_t (*clEnqueueReadBuffer)(void *queue, void *buffer, uint32_t blocking, size_t offset,
                                   size_t bytes, void *to, uint32_t wait_count, void *const *waits,
                                   void **event);
    int32_t (*clEnqueueNDRangeKernel)(void *queue, void *kernel, uint32_t dims,
                                      const size_t *offsets, const size_t *items,
                                      const size_t *group_items, uint32_t wait_count,
                                      void *const *waits, void **event);
    int32_t (*clFinish)(void *queue);
    void *(*clGetExtensionFunctionAddressForPlatform)(void *platform, const char *name);

    /* The extension is provisional. These have this form from 0.9.0 to 0.9.8. */
    void *(*clCreateCommandBufferKHR)(uint32_t count, void *const *queues,
                                      const uint64_t *properties, int32_t *code);
    int32_t (*clCommandNDRangeKernelKHR)(void *commands, void *queue, const uint64_t *properties,
                                         void *kernel, uint32_t dims, const size_t *offsets,
                                         const size_t *items, const size_t *group_items,
                                         uint32_t wait_count, const uint32_t *waits,
                                         uint32_t *sync_point, void **mutable_command);
    int32_t (*clFinalizeCommandBufferKHR)(void *commands);
    int32_t (*clEnqueueCommandBufferKHR)(uint32_t count, void **queues, void *commands,
                                         uint32_t wait_count, void *const *waits, void **event);

    int32_t code; /* Of the latest call that creates something. */
    void *platform;
    void *device;
    void *context;
    void *queue;
    void *kernel;
    void *buffer;
    void *graphs[MAX_GRAPHS];
} opencl;

/* clang-format off */
#define ENTRY(name) {#name, (void *)&opencl.name}
/* clang-format on */

static const struct entry_point core_entries[] = {
    ENTRY(clGetPlatformIDs),
    ENTRY(clGetDeviceIDs),
    ENTRY(clGetDeviceInfo),
    ENTRY(clCreateContext),
    ENTRY(clCreateCommandQueue),
    ENTRY(clCreateProgramWithSource),
    ENTRY(clBuildProgram),
    ENTRY(clCreateKernel),
    ENTRY(clSetKernelArg),
    ENTRY(clCreateBuffer),
    ENTRY(clEnqueueMapBuffer),
    ENTRY(clEnqueueWriteBuffer),
    ENTRY(clEnqueueReadBuffer),
    ENTRY(clEnqueueNDRangeKernel),
    ENTRY(clFinish),
    ENTRY(clGetExtensionFunctionAddressForPlatform),
};

static const struct entry_point graph_entries[] = {
    ENTRY(clCreateCommandBufferKHR),
    ENTRY(clCommandNDRangeKernelKHR),
    ENTRY(clFinalizeCommandBufferKHR),
    ENTRY(clEnqueueCommandBufferKHR),
};

static hwpick_status check(const char *call, int32_t code)
{
    static const struct {
        int32_t code;
        const char *meaning;
    } errors[] = {
        {-2, ", the device is not available"}, {-3, ", there is no compiler"},
        {-4, ", out of device memory"},        {-5, ", out of resources"},
        {-6, ", out of host memory"},          {-11, ", the kernel did not build"},
        {-61, ", the buffer is too large"},
    };
    if (code == 0)
        return HWPICK_OK;
    const char *meaning = "";
    for (size_t i = 0; i < HWPICK__COUNT(errors); i++)
        meaning = errors[i].code == code ? errors[i].meaning : meaning;
    return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "%s gave error %d%s", call, (int)code, meaning);
}

#define CALL(name, ...) check(#name, opencl.name(__VA_ARGS__))
#define CREATE(out, name, ...)                                                                     \
    ((out) = opencl.name(__VA_ARGS__, &opencl.code), check(#name, opencl.code))

static hwpick_status take_listed(void **out, void *const *list, uint32_t count, int64_t index)
{
    if (index >= count || index >= MAX_LISTED)
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "the driver no longer lists the device");
    *out = list[index];
    return HWPICK_OK;
}

static hwpick_status find_device(const struct hwpick_gpu_link *link)
{
    void *list[MAX_LISTED];
    uint32_t count = 0;
    hwpick_status status = CALL(clGetPlatformIDs, MAX_LISTED, list, &count);
    if (status == HWPICK_OK)
        status = take_listed(&opencl.platform, list, count, link->platform);
    if (status == HWPICK_OK)
        status =
            CALL(clGetDeviceIDs, opencl.platform, OPENCL_DEVICE_TYPE_ALL, MAX_LISTED, list, &count);
    return status == HWPICK_OK ? take_listed(&opencl.device, list, count, link->ordinal) : status;
}

static hwpick_status start(void *library, const struct hwpick_gpu_link *link)
{
    hwpick_status status =
        bind_entry_points(dlsym, library, core_entries, HWPICK__COUNT(core_entries));
    if (status == HWPICK_OK)
        status = find_device(link);
    if (status == HWPICK_OK)
        status = CREATE(opencl.context, clCreateContext, NULL, 1, &opencl.device, NULL, NULL);
    return status == HWPICK_OK
               ? CREATE(opencl.queue, clCreateCommandQueue, opencl.context, opencl.device, 0)
               : status;
}

static hwpick_status prepare(size_t bytes)
{
    const char *source = kernel_source;
    void *program = NULL;
    hwpick_status status =
        CREATE(program, clCreateProgramWithSource, opencl.context, 1, &source, NULL);
    if (status == HWPICK_OK)
        status = CALL(clBuildProgram, program, 1, &opencl.device, "", NULL, NULL);
    if (status == HWPICK_OK)
        status = CREATE(opencl.kernel, clCreateKernel, program, "add_one");
    if (status == HWPICK_OK)
        status = CREATE(opencl.buffer, clCreateBuffer, opencl.context, OPENCL_MEM_READ_WRITE, bytes,
                        NULL);
    return status == HWPICK_OK
               ? CALL(clSetKernelArg, opencl.kernel, 0, sizeof opencl.buffer, &opencl.buffer)
               : status;
}

/* OpenCL promises no pinning, but this is the memory that drivers pin. */
static hwpick_status allocate_pinned(void **out, size_t bytes)
{
    void *staging = NULL;
    hwpick_status status = CREATE(staging, clCreateBuffer, opencl.context,
                                  OPENCL_MEM_READ_WRITE | OPENCL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    return status == HWPICK_OK ? CREATE(*out, clEnqueueMapBuffer, opencl.queue, staging, true,
                                        OPENCL_MAP_READ_AND_WRITE, 0, bytes, 0, NULL, NULL)
                               : status;
}

static hwpick_status finish(void)
{
    return CALL(clFinish, opencl.queue);
}

/* A blocking write may return as soon as the driver has its own copy. */
static hwpick_status upload(const void *from, size_t bytes)
{
    hwpick_status status = CALL(clEnqueueWriteBuffer, opencl.queue, opencl.buffer, false, 0, bytes,
                                from, 0, NULL, NULL);
    return status == HWPICK_OK ? finish() : status;
}

static hwpick_status download(void *to, size_t bytes)
{
    return CALL(clEnqueueReadBuffer, opencl.queue, opencl.buffer, true, 0, bytes, to, 0, NULL,
                NULL);
}

static hwpick_status launch(size_t vectors)
{
    return CALL(clEnqueueNDRangeKernel, opencl.queue, opencl.kernel, 1, NULL, &vectors, NULL, 0,
                NULL, NULL);
}

/* 0: it has none. Devices from before OpenCL 3.0 refuse the question. */
static uint32_t command_buffer_version(void)
{
    struct {
        uint32_t version;
        char name[64];
    } extensions[MAX_EXTENSIONS];
    size_t bytes = 0;
    if (CALL(clGetDeviceInfo, opencl.device, OPENCL_DEVICE_EXTENSIONS_WITH_VERSION,
             sizeof extensions, extensions, &bytes) != HWPICK_OK)
        return 0;
    for (size_t i = 0; i < bytes / sizeof *extensions && i < MAX_EXTENSIONS; i++)
        if (strcmp(extensions[i].name, "cl_khr_command_buffer") == 0)
            return extensions[i].version;
    return 0;
}

/* A platform may give the functions although this device lacks them. */
static hwpick_status bind_command_buffers(void)
{
    unsigned version = command_buffer_version();
    if (!version)
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "the device has no cl_khr_command_buffer");
    if (version < OPENCL_VERSION(0, 9, 0) || version > OPENCL_VERSION(0, 9, 8))
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE,
                            "the device has cl_khr_command_buffer %u.%u.%u, but only 0.9.0 to "
                            "0.9.8 are known",
                            version >> 22, version >> 12 & 0x3ff, version & 0xfff);
    return bind_entry_points(opencl.clGetExtensionFunctionAddressForPlatform, opencl.platform,
                             graph_entries, HWPICK__COUNT(graph_entries));
}

static hwpick_status record(size_t graph, unsigned launches)
{
    hwpick_status status = bind_command_buffers();
    if (status == HWPICK_OK)
        status = CREATE(opencl.graphs[graph], clCreateCommandBufferKHR, 1, &opencl.queue, NULL);
    /* Early revisions order commands by their sync points alone, whatever the queue does. */
    const size_t vectors = 1;
    uint32_t latest = 0;
    for (unsigned i = 0; status == HWPICK_OK && i < launches; i++) {
        const uint32_t previous = latest;
        status = CALL(clCommandNDRangeKernelKHR, opencl.graphs[graph], NULL, NULL, opencl.kernel, 1,
                      NULL, &vectors, NULL, i > 0, i > 0 ? &previous : NULL, &latest, NULL);
    }
    return status == HWPICK_OK ? CALL(clFinalizeCommandBufferKHR, opencl.graphs[graph]) : status;
}

static hwpick_status replay(size_t graph)
{
    /* PoCL can still count the last replay as pending for a moment after the queue has finished. */
    for (int tries = 1;; tries++) {
        int32_t code =
            opencl.clEnqueueCommandBufferKHR(0, NULL, opencl.graphs[graph], 0, NULL, NULL);
        if (code != OPENCL_INVALID_OPERATION || tries == PENDING_TRIES)
            return check("clEnqueueCommandBufferKHR", code);
        hwpick__sleep_ns(PENDING_PAUSE_NS);
    }
}

const struct backend opencl_backend = {
    HWPICK_API_OPENCL, start,  prepare, allocate_pinned, upload,
    download,          launch, record,  replay,          finish,
};
