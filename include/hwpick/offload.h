/* Two decisions that GPU programs hard-code: whether the GPU is worth it for an input, and whether
 * to launch kernels one by one or replay a recorded graph. Each constructor returns an ordinary
 * operation, to be picked, overridden, calibrated and explained like any other. */
#ifndef HWPICK_OFFLOAD_H
#define HWPICK_OFFLOAD_H

#include "route.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a pick returns if hwpick_offload_create() was given no variants. */
enum hwpick_offload_variant { HWPICK_OFFLOAD_CPU = 0, HWPICK_OFFLOAD_GPU = 1 };

/* As hwpick_op_create(), and it starts no driver either, but with these defaults:
 * - `dims` is "bytes, patterns". The first is the input of one dispatch, not a job's total. The
 *   second, which may be left out, says how much work each byte takes.
 * - `variants` are "cpu", and "gpu", which needs gpu.usable.
 * - A variant whose `needs` names a gpu.* fact runs on the GPU. There must be one, and they come
 *   last, the preferred API last of all. With no `when`, it gets the rule of the device's tier:
 *   bytes >= gpu.solo_bytes || (bytes >= gpu.min_bytes && patterns >= gpu.pattern_breakeven)
 *
 * To calibrate, start the driver in the workload's `setup`, make the transfers in its `run`, and
 * give `expected_calls`, over which the start is spread. */
HWPICK_API hwpick_status hwpick_offload_create(hwpick_context *context, hwpick_op **out,
                                               const struct hwpick_op_params *params);

/* Whether a driver is worth starting: whether any GPU that it might find could be picked for this
 * input. Overrides and stored measurements count. Once the drivers have answered, or an adapter is
 * adopted, it says what a pick would. Starts no driver, but is not for the hot path. True if memory
 * runs out, and false if `op` is NULL. */
HWPICK_API bool hwpick_offload_possible(hwpick_op *op, uint64_t bytes, uint64_t patterns);

/* What a pick returns from an operation of hwpick_launch_create(): "direct" or "graph". */
enum hwpick_launch_variant { HWPICK_LAUNCH_DIRECT = 0, HWPICK_LAUNCH_GRAPH = 1 };

enum hwpick_launch_hint {
    HWPICK_LAUNCH_HINT_AUTO = 0, /* By the frame's area. */
    HWPICK_LAUNCH_HINT_DIRECT = 1,
    HWPICK_LAUNCH_HINT_BATCHED = 2 /* A graph, at any area. */
};

/* A feature: a group of kernels that runs once for each frame. */
struct hwpick_launch_params {
    size_t struct_size; /* Filled in by HWPICK_LAUNCH. */
    const char *name;   /* The operation's. */
    /* Measurements are kept apart by these two, and by the GPU in use and its driver. */
    const char *api;   /* "cuda", "hip", "sycl", "opencl" or "vulkan". Required. */
    uint64_t launches; /* For each frame. 0: not known. */

    /* These two decide until there are measurements. */
    uint64_t hint;     /* enum hwpick_launch_hint */
    uint64_t min_area; /* The least for which a graph is used. 0: 1280 x 720. */

    /* As in hwpick_op_params. HWPICK_SWITCHES() serves here too. */
    uint64_t version;
    const char *override_variable;
    const struct hwpick_switch *switches;
    size_t switch_count;
    size_t switch_size;
    uint64_t expected_calls; /* Frames, over which recording the graph is spread. */
    uint64_t idle_ns;
};

/* C only: C++ cannot take this address, and uses a plain initialiser. */
#define HWPICK_LAUNCH(...)                                                                         \
    (&(struct hwpick_launch_params){.struct_size = sizeof(struct hwpick_launch_params),            \
                                    __VA_ARGS__})

/* Its one dimension is "area": hwpick_pick(op, hwpick_area(width, height)). If the device cannot
 * record a graph, say so with hwpick_op_disable(op, HWPICK_LAUNCH_GRAPH). */
HWPICK_API hwpick_status hwpick_launch_create(hwpick_context *context, hwpick_op **out,
                                              const struct hwpick_launch_params *params);

/* Stops at UINT64_MAX rather than wrap. */
static inline uint64_t hwpick_area(uint64_t width, uint64_t height)
{
    return height && width > UINT64_MAX / height ? UINT64_MAX : width * height;
}

#ifdef __cplusplus
}
#endif

#endif
