/* The little that the examples need from a GPU, the same on CUDA and OpenCL. Drivers are loaded
 * when a device is opened, so the programs also run where there is none.
 *
 * Errors stick: after the first, calls do nothing and device_read() and device_wait() return false,
 * so one check covers everything queued before it. One thread at a time may use a device. */
#ifndef EXAMPLES_DEVICE_H
#define EXAMPLES_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A lane runs its work in order, and different lanes overlap. */
#define DEVICE_LANES 2
#define DEVICE_MAX_ARGUMENTS 8

enum device_api { DEVICE_CUDA, DEVICE_OPENCL, DEVICE_APIS };

/* Where an API lists a device. */
struct device_place {
    enum device_api api;
    unsigned platform; /* OpenCL's. */
    unsigned ordinal;
    const char *library; /* The driver's. NULL: the usual name. */
};

/* One file of kernels, written as kernel.h describes. CMake's add_device_program() makes these. */
struct device_program {
    const char *opencl_source;
    const void *cuda_image; /* NULL if there was no nvcc. */
};

struct device {
    char error[512];     /* Empty until something fails. */
    char name[256];      /* The driver's, with anything but printable ASCII replaced. */
    char no_graphs[160]; /* Why device_record() cannot be used. Empty if it can. */
    const struct device_backend *backend;
    struct device_state *state;
};

/* Zeroed, it is no buffer. */
struct device_buffer {
    union {
        void *object;
        uint64_t address;
    };
    void *host; /* Of a staging buffer: the memory. */
};

/* A kernel takes its buffers first, then its numbers. */
struct device_launch {
    void *kernel;
    /* It runs for each column and row, and for more columns up to a whole group. */
    uint32_t columns, rows;
    uint32_t group_columns;
    uint32_t buffer_count, number_count;
    struct device_buffer buffers[DEVICE_MAX_ARGUMENTS];
    uint32_t numbers[DEVICE_MAX_ARGUMENTS];
};

/* "cuda" or "opencl". */
const char *device_api_name(enum device_api api);
/* Whether the build found that API's headers and compiler. */
bool device_api_is_built(enum device_api api);

/* Starts the driver and loads the program. Call device_close() whatever the result. */
bool device_open(struct device *device, struct device_place place,
                 const struct device_program *program);
/* Free the buffers, events and graphs first. Keeps the error, and may be repeated. */
void device_close(struct device *device);

/* Keeps the first failure. Returns false. */
__attribute__((format(printf, 2, 3))) bool device_fail(struct device *device, const char *format,
                                                       ...);

/* Valid until the device is closed. A device hands out at most 16. */
void *device_kernel(struct device *device, const char *name);

struct device_buffer device_allocate(struct device *device, size_t bytes);
/* Pinned host memory: only from here can a write overlap with other work. */
struct device_buffer device_allocate_staging(struct device *device, size_t bytes);
void device_free(struct device *device, struct device_buffer *buffer);

/* These queue work. `from` must stay as it is until the lane is waited for. */
void device_write(struct device *device, unsigned lane, struct device_buffer to, const void *from,
                  size_t bytes);
void device_zero(struct device *device, unsigned lane, struct device_buffer buffer, size_t bytes);
void device_launch(struct device *device, unsigned lane, const struct device_launch *launch);
/* Has the device start on what is queued, which OpenCL may otherwise put off. */
void device_flush(struct device *device, unsigned lane);

/* These wait until the lane is idle, even after a failure, and say whether all has gone well. */
bool device_wait(struct device *device, unsigned lane);
bool device_read(struct device *device, unsigned lane, void *to, struct device_buffer from,
                 size_t bytes);

/* For a host that does not wait: a read that is only queued, into staging memory, and events, which
 * a lane stamps with the device's time when it has done all before them. CUDA only. */
void device_fetch(struct device *device, unsigned lane, void *to, struct device_buffer from,
                  size_t bytes);
void *device_create_event(struct device *device);
void device_destroy_event(struct device *device, void **event);
void device_mark(struct device *device, unsigned lane, void *event);
/* Whether the lane has come to the event's last mark. False after a failure. */
bool device_reached(struct device *device, void *event, bool wait);
/* Between two events that have been reached. 0 after a failure. */
double device_elapsed_ns(struct device *device, void *start, void *end);

/* Launches recorded once and replayed on lane 0: a CUDA graph, or an OpenCL command buffer. Wait
 * for one replay before the next. */
void *device_record(struct device *device, const struct device_launch *launches, size_t count);
void device_replay(struct device *device, void *graph);
void device_forget(struct device *device, void **graph);

#endif
