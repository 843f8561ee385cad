/* Hashing an array on the CPU at once, or on CUDA without waiting, and checking every result. Both
 * go from the same pinned memory to pinned memory, so a time on CUDA includes both transfers. */
#ifndef GPU_CHECK_QUEUE_H
#define GPU_CHECK_QUEUE_H

#include "device.h"

#include <hwpick.h>

#define MAX_IN_FLIGHT 4

enum { ON_CPU, ON_CUDA };

struct flight {
    struct hwpick_call call;
    void *start, *end; /* Events. */
    struct device_buffer result;
    uint32_t first, count;
};

struct queue {
    struct device device; /* Its error is also that of a wrong result. */
    void *kernel;
    uint32_t max_items, next_first;
    uint32_t *expected;
    struct device_buffer pool, input, output;
    struct flight flights[MAX_IN_FLIGHT + 1]; /* A ring, and then the CPU's. */
    uint64_t launched, landed, most_in_flight, timed_by_events;
};

/* Call queue_close() whatever the result. */
bool queue_open(struct queue *queue, hwpick_context *context, uint32_t max_items);
void queue_close(struct queue *queue);

/* Runs or launches the variant that hwpick chooses, and ends the calls that have finished. */
bool queue_submit(struct queue *queue, hwpick_op *op, uint32_t count);
bool queue_drain(struct queue *queue);

/* One call, waited for, and neither checked nor shown to hwpick. The queue must be drained. */
bool queue_run_alone(struct queue *queue, unsigned variant, uint32_t count);

#endif
