/* The launches share one lane. It stamps a call's first event only when it has finished the call
 * before, so a time holds no waiting in the queue, and no other call's work. */
#include "queue.h"

#include "find.h"

#include <stdlib.h>
#include <string.h>

#define LANE 0
#define PLACES 4093 /* Where a call's input may start, so that a stale result is a wrong one. */

extern const struct device_program stir_program;

static void stir_on_cpu(const uint32_t *input, uint32_t *output, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t item = input[i];
        for (uint32_t turn = 0; turn < 16; turn++)
            item = (item ^ item >> 15) * 0x2c1b3c6dU + turn;
        output[i] = item;
    }
}

bool queue_open(struct queue *queue, hwpick_context *context, uint32_t max_items)
{
    *queue = (struct queue){.max_items = max_items};
    struct device *device = &queue->device;
    size_t bytes = max_items * sizeof(uint32_t);
    device_open_best(device, context, DEVICE_CUDA, &stir_program);
    queue->kernel = device_kernel(device, "stir");
    queue->pool = device_allocate_staging(device, bytes + PLACES * sizeof(uint32_t));
    queue->input = device_allocate(device, bytes);
    queue->output = device_allocate(device, bytes);
    for (unsigned i = 0; i <= MAX_IN_FLIGHT; i++) {
        queue->flights[i].result = device_allocate_staging(device, bytes);
        queue->flights[i].start = device_create_event(device);
        queue->flights[i].end = device_create_event(device);
    }
    if (*device->error)
        return false;
    uint32_t *pool = queue->pool.host;
    queue->expected = calloc(max_items + PLACES, sizeof(uint32_t));
    if (!queue->expected)
        return device_fail(device, "out of memory");
    for (uint32_t i = 0; i < max_items + PLACES; i++)
        pool[i] = i;
    stir_on_cpu(pool, queue->expected, max_items + PLACES);
    /* A driver may load a kernel at its first launch, which is no part of a call's cost. */
    return queue_run_alone(queue, ON_CUDA, max_items);
}

void queue_close(struct queue *queue)
{
    struct device *device = &queue->device;
    device_wait(device, LANE);
    for (unsigned i = 0; i <= MAX_IN_FLIGHT; i++) {
        hwpick_abandon(&queue->flights[i].call);
        device_free(device, &queue->flights[i].result);
        device_destroy_event(device, &queue->flights[i].start);
        device_destroy_event(device, &queue->flights[i].end);
    }
    device_free(device, &queue->pool);
    device_free(device, &queue->input);
    device_free(device, &queue->output);
    device_close(device);
    free(queue->expected);
}

static const uint32_t *input_of(const struct queue *queue, const struct flight *flight)
{
    return (const uint32_t *)queue->pool.host + flight->first;
}

static struct flight *board(struct queue *queue, uint64_t index, uint32_t count)
{
    struct flight *flight = &queue->flights[index];
    flight->first = queue->next_first++ % PLACES;
    flight->count = count;
    return flight;
}

static void launch(struct queue *queue, const struct flight *flight)
{
    struct device *device = &queue->device;
    size_t bytes = flight->count * sizeof(uint32_t);
    device_write(device, LANE, queue->input, input_of(queue, flight), bytes);
    device_launch(device, LANE,
                  &(struct device_launch){queue->kernel, .columns = flight->count, .rows = 1,
                                          .group_columns = 256, .buffer_count = 2,
                                          .buffers = {queue->input, queue->output},
                                          .number_count = 1, .numbers = {flight->count}});
    device_fetch(device, LANE, flight->result.host, queue->output, bytes);
}

static bool check(struct queue *queue, const struct flight *flight)
{
    return memcmp(flight->result.host, queue->expected + flight->first,
                  flight->count * sizeof(uint32_t)) == 0 ||
           device_fail(&queue->device, "the result for %u items is wrong", flight->count);
}

/* Ends the calls that have finished, and waits until no more than `most` are left. */
static bool land(struct queue *queue, uint64_t most)
{
    struct device *device = &queue->device;
    for (; queue->landed < queue->launched; queue->landed++) {
        struct flight *flight = &queue->flights[queue->landed % MAX_IN_FLIGHT];
        if (!device_reached(device, flight->end, queue->launched - queue->landed > most) ||
            !check(queue, flight))
            break;
        if (hwpick_call_is_timed(&flight->call)) {
            double time_ns = device_elapsed_ns(device, flight->start, flight->end);
            hwpick_end_with_time(&flight->call, time_ns);
            queue->timed_by_events += time_ns > 0;
        }
    }
    return !*device->error;
}

bool queue_submit(struct queue *queue, hwpick_op *op, uint32_t count)
{
    if (!land(queue, MAX_IN_FLIGHT - 1))
        return false;
    struct hwpick_call call;
    uint64_t size = count;
    if (hwpick_begin(op, &size, 1, NULL, &call) == ON_CPU) {
        struct flight *flight = board(queue, MAX_IN_FLIGHT, count);
        stir_on_cpu(input_of(queue, flight), flight->result.host, count);
        hwpick_end(&call);
        return check(queue, flight);
    }
    struct flight *flight = board(queue, queue->launched++ % MAX_IN_FLIGHT, count);
    flight->call = call;
    if (hwpick_call_is_timed(&call))
        device_mark(&queue->device, LANE, flight->start);
    launch(queue, flight);
    device_mark(&queue->device, LANE, flight->end);
    if (queue->launched - queue->landed > queue->most_in_flight)
        queue->most_in_flight = queue->launched - queue->landed;
    return !*queue->device.error;
}

bool queue_drain(struct queue *queue)
{
    return land(queue, 0);
}

bool queue_run_alone(struct queue *queue, unsigned variant, uint32_t count)
{
    struct flight *flight = board(queue, MAX_IN_FLIGHT, count);
    if (variant == ON_CPU) {
        stir_on_cpu(input_of(queue, flight), flight->result.host, count);
        return true;
    }
    launch(queue, flight);
    return device_wait(&queue->device, LANE);
}
