/* A libcuda.so.1 that runs the examples' kernels, compiled as C, one thread after another. A stream
 * does nothing until it is waited for, so a program that fails to wait gets a wrong result. Calls
 * fail as fault.h says. With IDLE_GRAPHS=1 a replay silently does nothing, and with
 * STOLEN_CONTEXT=1 the thread has no current context after each wait.
 *
 * Events read a scripted clock, which a launch advances by LAUNCH_NS and a copy by WRITE_NS or
 * READ_NS. An event is reached at its third query. LOST_READS=1 drops the copies to the host. */
#include "fault.h"

#include <stdint.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
static uint COLUMN, ROW, COLUMNS;
#define KERNEL static void
#define FUNCTION static inline
#define GLOBAL
#define ATOMIC_ADD(pointer, value) (*(pointer) += (value))
#include "frames/kernels.cl"
#include "learn/kernel.cl"
#include "scan/kernel_gpu.cl"

#define MAX_QUEUED 64
#define MAY_FAIL(error)                                                                            \
    if (!current_context)                                                                          \
        return CUDA_ERROR_INVALID_CONTEXT;                                                         \
    if (fault_strikes(__func__))                                                                   \
    return error

static _Thread_local CUcontext current_context;

/* Every device address is that of a heap block. */
union address {
    CUdeviceptr device;
    void *host;
};

struct command {
    enum { COPY, FILL, LAUNCH, MARK } kind;
    void *to;
    const void *from;
    size_t bytes;
    uchar value;
    CUfunction kernel;
    uint columns, rows;
    void *buffers[8];
    uint numbers[8];
    double takes_ns;
};

struct CUevent_st {
    CUstream stream; /* NULL until it is recorded. */
    unsigned marks_queued, queries;
    double stamp_ns;
};

static double device_now_ns;

static double setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : 0;
}

struct CUstream_st {
    struct command commands[MAX_QUEUED];
    unsigned count;
    struct CUstream_st *capture; /* A graph, executable or not, is a stream that never runs. */
};

static struct CUfunc_st {
    const char *name;
    unsigned buffer_count, number_count;
} kernels[] = {{"halve", 2, 3},   {"blur_rows", 2, 3}, {"blur_columns", 2, 3},
               {"compare", 2, 5}, {"stir", 2, 1},      {"count_matches", 6, 4}};

static void run_thread(const struct command *command)
{
    void *const *b = command->buffers;
    const uint *n = command->numbers;
    switch (command->kernel - kernels) {
    case 0:
        halve(b[0], b[1], n[0], n[1], n[2]);
        break;
    case 1:
        blur_rows(b[0], b[1], n[0], n[1], n[2]);
        break;
    case 2:
        blur_columns(b[0], b[1], n[0], n[1], n[2]);
        break;
    case 3:
        compare(b[0], b[1], n[0], n[1], n[2], n[3], n[4]);
        break;
    case 4:
        stir(b[0], b[1], n[0]);
        break;
    default:
        count_matches(b[0], b[1], b[2], b[3], b[4], b[5], n[0], n[1], n[2], n[3]);
    }
}

static void run_command(const struct command *command)
{
    if (command->kind == COPY)
        memcpy(command->to, command->from, command->bytes);
    if (command->kind == FILL)
        memset(command->to, command->value, command->bytes);
    device_now_ns += command->takes_ns;
    if (command->kind == MARK) {
        ((CUevent)command->to)->stamp_ns = device_now_ns;
        ((CUevent)command->to)->marks_queued--;
    }
    COLUMNS = command->columns;
    for (ROW = 0; ROW < command->rows; ROW++) {
        for (COLUMN = 0; COLUMN < COLUMNS; COLUMN++)
            run_thread(command);
    }
}

static CUresult enqueue(CUstream stream, struct command command)
{
    stream = stream->capture ? stream->capture : stream;
    if (stream->count == MAX_QUEUED)
        abort();
    stream->commands[stream->count++] = command;
    return CUDA_SUCCESS;
}

static void *dirty_block(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return memset(block, 0xa5, bytes);
}

static CUstream new_stream(void)
{
    return memset(dirty_block(sizeof(struct CUstream_st)), 0, sizeof(struct CUstream_st));
}

static CUresult release(void *block)
{
    free(block);
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags)
{
    return Flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "unspecified launch failure";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = 0;
    return ordinal ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "NVIDIA GeForce RTX 4090");
    return dev ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    *pi = attrib == CU_DEVICE_ATTRIBUTE_WARP_SIZE ? 32 : 0;
    return dev ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    if (fault_strikes(__func__))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *pctx = (CUcontext)kernels;
    return dev ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    return dev ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    current_context = ctx;
    return CUDA_SUCCESS;
}

/* The image must at least be what nvcc makes: a fatbin starts with this word. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    MAY_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
    if (*(const uint32_t *)image != 0xba55ed50)
        return CUDA_ERROR_INVALID_IMAGE;
    *module = dirty_block(1);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    for (size_t i = 0; hmod && i < sizeof kernels / sizeof *kernels; i++) {
        *hfunc = &kernels[i];
        if (strcmp(name, kernels[i].name) == 0)
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    return release(hmod);
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    (void)Flags;
    MAY_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
    *phStream = new_stream();
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    unsigned count = hStream->count;
    hStream->count = 0;
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    for (unsigned i = 0; i < count; i++)
        run_command(&hStream->commands[i]);
    if (getenv("STOLEN_CONTEXT"))
        current_context = NULL;
    return hStream->capture ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream hStream)
{
    return release(hStream);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    MAY_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
    *dptr = (uintptr_t)dirty_block(bytesize);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    return release((union address){dptr}.host);
}

CUresult cuMemAllocHost(void **pp, size_t bytesize)
{
    MAY_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
    *pp = dirty_block(bytesize);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *p)
{
    return release(p);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    void *to = (union address){dstDevice}.host;
    return enqueue(hStream, (struct command){COPY, .to = to, .from = srcHost, .bytes = ByteCount,
                                             .takes_ns = setting("WRITE_NS")});
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    void *from = (union address){srcDevice}.host;
    return enqueue(hStream, (struct command){COPY, .to = dstHost, .from = from,
                                             .bytes = getenv("LOST_READS") ? 0 : ByteCount,
                                             .takes_ns = setting("READ_NS")});
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    void *to = (union address){dstDevice}.host;
    return enqueue(hStream, (struct command){FILL, .to = to, .value = uc, .bytes = N});
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    if (!gridDimX || !gridDimY || gridDimY > 65535 || blockDimX > 1024 ||
        gridDimZ * blockDimY * blockDimZ != 1 || sharedMemBytes || extra)
        return CUDA_ERROR_INVALID_VALUE;
    struct command command = {LAUNCH, .kernel = f, .columns = gridDimX * blockDimX,
                              .rows = gridDimY, .takes_ns = setting("LAUNCH_NS")};
    for (unsigned i = 0; i < f->buffer_count; i++)
        command.buffers[i] = (union address){*(CUdeviceptr *)*kernelParams++}.host;
    for (unsigned i = 0; i < f->number_count; i++)
        command.numbers[i] = *(uint *)*kernelParams++;
    return enqueue(hStream, command);
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    MAY_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
    if (Flags != CU_EVENT_DEFAULT)
        return CUDA_ERROR_INVALID_VALUE;
    *phEvent = memset(dirty_block(sizeof **phEvent), 0, sizeof **phEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    return release(hEvent);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    *hEvent = (struct CUevent_st){hStream, .marks_queued = hEvent->marks_queued + 1};
    return enqueue(hStream, (struct command){MARK, .to = hEvent});
}

/* What was queued after the event is left undone. */
static CUresult run_up_to(CUevent event)
{
    for (CUstream stream = event->stream; event->marks_queued;) {
        run_command(stream->commands);
        memmove(stream->commands, stream->commands + 1, --stream->count * sizeof(struct command));
    }
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    return hEvent->marks_queued && ++hEvent->queries < 3 ? CUDA_ERROR_NOT_READY : run_up_to(hEvent);
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    return run_up_to(hEvent);
}

/* Only the name that every driver has. */
#undef cuEventElapsedTime
__attribute__((visibility("default"))) CUresult cuEventElapsedTime(float *pMilliseconds,
                                                                   CUevent hStart, CUevent hEnd);

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    if (!hStart->stream || !hEnd->stream)
        return CUDA_ERROR_INVALID_HANDLE;
    if (hStart->marks_queued || hEnd->marks_queued)
        return CUDA_ERROR_NOT_READY;
    *pMilliseconds = (float)((hEnd->stamp_ns - hStart->stamp_ns) / 1e6);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    (void)mode;
    MAY_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
    hStream->capture = new_stream();
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    *phGraph = (CUgraph)hStream->capture;
    hStream->capture = NULL;
    return *phGraph ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    (void)flags;
    MAY_FAIL(CUDA_ERROR_OUT_OF_MEMORY);
    *phGraphExec = memcpy(new_stream(), hGraph, sizeof(struct CUstream_st));
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    MAY_FAIL(CUDA_ERROR_LAUNCH_FAILED);
    CUstream graph = (CUstream)hGraphExec;
    for (unsigned i = 0; i < graph->count && !getenv("IDLE_GRAPHS"); i++)
        enqueue(hStream, graph->commands[i]);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    return release(hGraph);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec)
{
    return release(hGraphExec);
}
