/* What the library weighs: its stripped file, and the heap of a context with ten operations. */
#include "heap.h"
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPS = 10, HEAP_TARGET_KB = 64, FILE_TARGET_KB = 300 };

static const struct hwpick_variant variants[] = {
    {.name = "scalar"},
    {.name = "vector", .needs = "cpu.sse2 || cpu.neon", .when = "bytes >= 32"},
    {.name = "unrolled", .needs = "cpu.sse2 || cpu.neon", .when = "bytes >= 1Ki"},
    {.name = "threads", .needs = "cpu.threads > 1", .when = "bytes >= 1Mi"},
};

/* Each variant starts later and runs faster than the one before, so each wins somewhere. */
static int report_cost(struct hwpick_trial *trial)
{
    static const double start_ns[] = {2, 20, 200, 20000};
    trial->time_ns = start_ns[trial->variant] + (double)trial->sizes[0] / (1 << trial->variant);
    trial->result = trial->sizes[0];
    return 0;
}

static hwpick_context *open_with_ops(const char *profile, bool calibrate)
{
    hwpick_context *context;
    bench_require(
        hwpick_open(&context, HWPICK_PARAMS(.app = "footprint", .profile_path = profile)));
    for (int i = 0; i < OPS; i++) {
        char name[16];
        snprintf(name, sizeof name, "op%d", i);
        hwpick_op *op;
        bench_require(hwpick_op_create(
            context, &op, HWPICK_OP(.name = name, .dims = "bytes", HWPICK_VARIANTS(variants))));
        if (calibrate)
            bench_require(hwpick_calibrate_if_needed(
                op, HWPICK_WORKLOAD(.min = {1}, .max = {16 << 20}, .run = report_cost), 0));
    }
    return context;
}

static bool weigh_heap(const char *what, const char *profile, bool calibrate)
{
    size_t before = bench_heap.peak_bytes = bench_heap.held_bytes;
    hwpick_context *context = open_with_ops(profile, calibrate);
    double kb = (double)(bench_heap.held_bytes - before) / 1000;
    printf("ten operations %s: at most %.1f KB on the way\n", what,
           (double)(bench_heap.peak_bytes - before) / 1000);
    hwpick_close(context);
    return bench_verdict("  KB of heap held", kb, HEAP_TARGET_KB);
}

static double file_kb(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0) {
        perror(path);
        exit(2);
    }
    return (double)info.st_size / 1000;
}

int main(void)
{
    char profile[] = "/tmp/hwpick-footprint-XXXXXX";
    int fd = mkstemp(profile);
    if (fd < 0) {
        perror(profile);
        return 2;
    }
    close(fd);
    bool met = weigh_heap("routed by rules", profile, false);
    met &= weigh_heap("just calibrated", profile, true);
    printf("their profile: %.1f KB\n", file_kb(profile));
    met &= weigh_heap("loaded from that", profile, false);
    unlink(profile);
    met &=
        bench_verdict("KB of stripped shared library", file_kb(STRIPPED_LIBRARY), FILE_TARGET_KB);
    return met ? 0 : 1;
}
