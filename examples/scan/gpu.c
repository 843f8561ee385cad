/* A job goes to the device in chunks, on two lanes in turn. While one chunk is scanned, the next is
 * copied to pinned memory and crosses the bus. */
#include "gpu.h"

#include "find.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_BYTES ((size_t)1 << 20)
#define GROUP_COLUMNS 256

/* At most one pattern of each length matches at a position. */
_Static_assert(CHUNK_BYTES <= UINT32_MAX / MAX_PATTERN_BYTES, "a chunk's count has 32 bits");

extern const struct device_program scan_program;

enum table { HASHES, SLOTS, ENTRIES, LETTERS, TABLES };

/* As in kernel_gpu.cl. */
struct entry {
    uint32_t next, offset, bytes;
};

struct lane {
    struct device_buffer staging, text, total;
    bool busy;
};

static struct gpu {
    bool started;
    struct device device;
    void *kernel;
    struct lane lanes[DEVICE_LANES];
    uint64_t matcher_serial; /* Whose tables the device has. */
    struct device_buffer tables[TABLES];
} gpus[DEVICE_APIS];

/* Gives back whatever a failed device still holds. */
static const char *check(struct gpu *gpu)
{
    struct device *device = &gpu->device;
    if (!*device->error)
        return NULL;
    for (unsigned i = 0; i < DEVICE_LANES; i++) {
        device_wait(device, i);
        device_free(device, &gpu->lanes[i].staging);
        device_free(device, &gpu->lanes[i].text);
        device_free(device, &gpu->lanes[i].total);
    }
    for (unsigned i = 0; i < TABLES; i++)
        device_free(device, &gpu->tables[i]);
    device_close(device);
    return device->error;
}

/* On a context of its own, since asking a driver reroutes the operations of a context, and the
 * scanner's may be in the middle of a calibration. */
static void open_device(struct device *device, enum device_api api)
{
    hwpick_context *context;
    if (hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE)) == HWPICK_OK)
        device_open_best(device, context, api, &scan_program);
    else
        device_fail(device, "%s", hwpick_last_error());
    hwpick_close(context);
}

const char *gpu_start(enum device_api api)
{
    struct gpu *gpu = &gpus[api];
    if (gpu->started)
        return gpu_error(api);
    gpu->started = true;
    struct device *device = &gpu->device;
    open_device(device, api);
    gpu->kernel = device_kernel(device, "count_matches");
    for (unsigned i = 0; i < DEVICE_LANES; i++) {
        gpu->lanes[i].staging = device_allocate_staging(device, CHUNK_BYTES + MAX_PATTERN_BYTES);
        gpu->lanes[i].text = device_allocate(device, CHUNK_BYTES + MAX_PATTERN_BYTES);
        gpu->lanes[i].total = device_allocate(device, sizeof(uint32_t));
    }
    return check(gpu);
}

static void send_table(struct gpu *gpu, enum table table, const void *contents, size_t bytes)
{
    device_free(&gpu->device, &gpu->tables[table]);
    gpu->tables[table] = device_allocate(&gpu->device, bytes);
    device_write(&gpu->device, 0, gpu->tables[table], contents, bytes);
    device_wait(&gpu->device, 0);
}

/* The device cannot follow the patterns' pointers, so their text is packed. */
static void send_patterns(struct gpu *gpu, const struct matcher *matcher)
{
    struct entry *entries = calloc(matcher->pattern_count, sizeof *entries);
    uint8_t *letters = calloc(matcher->pattern_count, matcher->longest_bytes);
    if (entries && letters) {
        uint32_t offset = 0;
        for (size_t i = 0; i < matcher->pattern_count; i++) {
            const struct pattern *pattern = &matcher->patterns[i];
            entries[i] = (struct entry){matcher->next[i], offset, (uint32_t)pattern->bytes};
            memcpy(letters + offset, pattern->text, pattern->bytes);
            offset += entries[i].bytes;
        }
        send_table(gpu, ENTRIES, entries, matcher->pattern_count * sizeof *entries);
        send_table(gpu, LETTERS, letters, offset);
    } else {
        device_fail(&gpu->device, "out of memory");
    }
    free(entries);
    free(letters);
}

static void send_matcher(struct gpu *gpu, const struct matcher *matcher)
{
    send_table(gpu, HASHES, matcher->hashes, sizeof matcher->hashes);
    send_table(gpu, SLOTS, matcher->slots, sizeof(uint32_t) << (HASH_BITS - matcher->slot_shift));
    send_patterns(gpu, matcher);
    gpu->matcher_serial = matcher->serial;
}

static uint32_t key_width_set(const struct matcher *matcher)
{
    uint32_t set = 0;
    for (unsigned i = 0; i < matcher->key_width_count; i++)
        set |= 1U << matcher->key_widths[i];
    return set;
}

static void submit(struct gpu *gpu, unsigned index, const struct job *chunk)
{
    const struct matcher *matcher = chunk->matcher;
    struct lane *lane = &gpu->lanes[index];
    size_t reach = chunk->starts + matcher->longest_bytes - 1;
    size_t bytes = chunk->bytes < reach ? chunk->bytes : reach;
    struct device_launch launch = {
        .kernel = gpu->kernel,
        .columns = (uint32_t)chunk->starts,
        .rows = 1,
        .group_columns = GROUP_COLUMNS,
        .buffer_count = 2 + TABLES,
        .buffers = {lane->text, lane->total},
        .number_count = 4,
        .numbers = {(uint32_t)bytes, (uint32_t)chunk->starts, key_width_set(matcher),
                    matcher->slot_shift},
    };
    memcpy(launch.buffers + 2, gpu->tables, sizeof gpu->tables);

    memcpy(lane->staging.host, chunk->text, bytes);
    device_write(&gpu->device, index, lane->text, lane->staging.host, bytes);
    device_zero(&gpu->device, index, lane->total, sizeof(uint32_t));
    device_launch(&gpu->device, index, &launch);
    device_flush(&gpu->device, index);
    lane->busy = true;
}

static uint32_t collect(struct gpu *gpu, unsigned index)
{
    uint32_t matches = 0;
    if (gpu->lanes[index].busy)
        device_read(&gpu->device, index, &matches, gpu->lanes[index].total, sizeof matches);
    gpu->lanes[index].busy = false;
    return matches;
}

const char *gpu_count(enum device_api api, const struct job *job, uint64_t *matches)
{
    struct gpu *gpu = &gpus[api];
    if (gpu_start(api))
        return gpu_error(api);
    if (gpu->matcher_serial != job->matcher->serial)
        send_matcher(gpu, job->matcher);

    *matches = 0;
    for (size_t begin = 0; begin < job->starts && !gpu_error(api); begin += CHUNK_BYTES) {
        unsigned lane = (unsigned)(begin / CHUNK_BYTES % DEVICE_LANES);
        size_t end = job->starts - begin < CHUNK_BYTES ? job->starts : begin + CHUNK_BYTES;
        struct job chunk = job_slice(job, begin, end);
        *matches += collect(gpu, lane);
        /* After a failure, the lane may still be reading its staging buffer. */
        if (!gpu_error(api))
            submit(gpu, lane, &chunk);
    }
    for (unsigned lane = 0; lane < DEVICE_LANES; lane++)
        *matches += collect(gpu, lane);
    return check(gpu);
}

const char *gpu_error(enum device_api api)
{
    return *gpus[api].device.error ? gpus[api].device.error : NULL;
}
