/* What an API supplies to device.c. Only `close`, `free`, `wait`, `destroy_event` and `forget` are
 * called after a failure, and none of them without a state. */
#ifndef EXAMPLES_BACKEND_H
#define EXAMPLES_BACKEND_H

#include "device.h"

#define MAX_KERNELS 16

struct device_backend {
    void (*open)(struct device *, struct device_place, const struct device_program *);
    void (*close)(struct device *);
    void *(*kernel)(struct device *, const char *name);
    struct device_buffer (*allocate)(struct device *, size_t bytes);
    struct device_buffer (*allocate_staging)(struct device *, size_t bytes);
    void (*free)(struct device *, struct device_buffer);
    void (*write)(struct device *, unsigned lane, struct device_buffer, const void *, size_t bytes);
    void (*zero)(struct device *, unsigned lane, struct device_buffer, size_t bytes);
    void (*launch)(struct device *, unsigned lane, const struct device_launch *);
    void (*flush)(struct device *, unsigned lane);
    void (*read)(struct device *, unsigned lane, void *, struct device_buffer, size_t bytes);
    void (*wait)(struct device *, unsigned lane);
    /* An API that has these five has a `read` that does not wait. */
    void *(*create_event)(struct device *);
    void (*destroy_event)(struct device *, void *event);
    void (*mark)(struct device *, unsigned lane, void *event);
    bool (*reached)(struct device *, void *event, bool wait);
    double (*elapsed_ns)(struct device *, void *start, void *end);
    void *(*record)(struct device *, const struct device_launch *, size_t count);
    void (*replay)(struct device *, void *graph);
    void (*forget)(struct device *, void *graph);
};

extern const struct device_backend cuda_backend, opencl_backend;

/* A driver is never unloaded: its threads and exit handlers outlive its last object. */
void *device_load_driver(struct device *device, const char *library);
/* Stores a symbol of the driver's in the function pointer at `function`, or fails. */
void device_load_function(struct device *device, void *driver, const char *name, void *function);

static inline uint32_t launch_groups(const struct device_launch *launch)
{
    return (launch->columns + launch->group_columns - 1) / launch->group_columns;
}

#endif
