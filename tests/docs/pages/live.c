#include "program.h"

enum { cudaSuccess };

struct job {
    struct hwpick_call call;
    float *start, *stop;
};

static uint64_t clock_ns = 1;
static float device_ms;

static uint64_t now_ns(void *user)
{
    return clock_ns;
}

static void sleep_ns(void *user, uint64_t duration_ns)
{
    clock_ns += duration_ns;
}

static void sort_slowly(const int *keys, size_t n)
{
    clock_ns += 200 * n;
}

static void sort_quickly(const int *keys, size_t n)
{
    clock_ns += 100 * n;
}

static void launch_slow(struct job *job, int stream)
{
    device_ms += 2;
}

static void launch_quick(struct job *job, int stream)
{
    device_ms += 1;
}

static void cudaEventRecord(float *event, int stream)
{
    *event = device_ms;
}

static int cudaEventElapsedTime(float *ms, const float *start, const float *stop)
{
    *ms = *stop - *start;
    return cudaSuccess;
}

static void sort_keys(hwpick_op *sort, const int *keys, size_t n)
{
    static void (*const sorts[])(const int *, size_t) = {sort_slowly, sort_slowly, sort_quickly};
#include "live-learning.block"
}

static void run_job(hwpick_op *op, const uint64_t *sizes, struct job *job)
{
    static void (*const launch[])(struct job *, int) = {launch_slow, launch_slow, launch_quick};
    int stream = 0;
    float ms;
#include "asynchronous-work.block"
}

static hwpick_op *create(const char *name, const char *dims)
{
    static const struct hwpick_variant ways[] = {
        {.name = "first"}, {.name = "ruled"}, {.name = "quick", .when = "false", .valid = "true"}};
    hwpick_op *op;
    assert(hwpick_op_create(
               hw, &op, HWPICK_OP(.name = name, .dims = dims, HWPICK_VARIANTS(ways))) == HWPICK_OK);
    return op;
}

int main(void)
{
    assert(hwpick_open(&hw, HWPICK_PARAMS(.app = "mytool", .now_ns = now_ns,
                                          .sleep_ns = sleep_ns)) == HWPICK_OK);
    hwpick_op *sort = create("sort", "n"), *scan = create("scan", "bytes, patterns");
    const uint64_t sizes[] = {4096, 10};
    float events[2];
    for (int i = 0; i < 2000; i++) {
        sort_keys(sort, NULL, 4096);
        run_job(scan, sizes, &(struct job){.start = events, .stop = events + 1});
    }
    assert(explain(sort, 4096, 0)->variant == 2 && explain(scan, 4096, 10)->variant == 2);
}
