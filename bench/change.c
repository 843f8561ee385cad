/* The CPU time of a change to one operation, alone and among 100 calibrated ones. */
#include "base/update.h"
#include "stats/robust.h"
#include "timing.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { OPS = 100, ROUNDS = 51, SIZES = 24, VARIANTS = 4 };

static const struct hwpick_variant variants[VARIANTS] = {
    {.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}};

static double cost_ns(uint64_t variant, uint64_t bytes)
{
    return (double)(20u << 2 * variant) + (double)bytes / (1 << variant);
}

static int report_cost(struct hwpick_trial *trial)
{
    trial->time_ns = cost_ns(trial->variant, trial->sizes[0]);
    trial->result = trial->sizes[0];
    return 0;
}

static void import_op(hwpick_op *op)
{
    struct hwpick_timing timings[VARIANTS * SIZES];
    for (size_t i = 0; i < HWPICK__COUNT(timings); i++) {
        uint64_t bytes = UINT64_C(1) << i % SIZES;
        timings[i] = (struct hwpick_timing){{bytes}, cost_ns(i / SIZES, bytes), 0, i / SIZES};
    }
    bench_require(hwpick_op_import(op, timings, HWPICK__COUNT(timings), sizeof *timings));
}

static void calibrate_op(hwpick_op *op)
{
    bench_require(
        hwpick_calibrate_if_needed(op, HWPICK_WORKLOAD(.max = {1 << 20}, .run = report_cost), 0));
}

static hwpick_op *create_numbered(hwpick_context *context, unsigned number)
{
    char name[16];
    snprintf(name, sizeof name, "op%03u", number);
    hwpick_op *op;
    bench_require(hwpick_op_create(
        context, &op, HWPICK_OP(.name = name, .dims = "bytes", HWPICK_VARIANTS(variants))));
    return op;
}

/* A program whose other operations are calibrated and saved. */
struct program {
    unsigned others;
    char path[32];
    struct hwpick__buffer saved;
};

static hwpick_context *start_program(const struct program *program)
{
    hwpick_context *context;
    bench_require(
        hwpick_open(&context, HWPICK_PARAMS(.app = "change", .profile_path = program->path)));
    for (unsigned i = 0; i < program->others; i++)
        calibrate_op(create_numbered(context, 2 * i));
    return context;
}

static void prepare_program(struct program *program)
{
    int fd = mkstemp(program->path);
    if (fd < 0)
        bench_require(hwpick__fail_errno(errno, "create", program->path));
    close(fd);
    hwpick_close(start_program(program));
    bench_require(hwpick__file_read(program->path, SIZE_MAX, &program->saved));
}

static void restore_profile(const struct program *program)
{
    struct hwpick__update update;
    bench_require(hwpick__update_begin(&update, program->path, 0));
    bench_require(hwpick__update_commit(&update, program->saved.text, program->saved.len));
    hwpick__update_end(&update);
}

static double cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double change_us(const struct program *program, void (*change)(hwpick_op *op))
{
    restore_profile(program);
    hwpick_context *context = start_program(program);
    hwpick_op *op = create_numbered(context, OPS + 1);
    double start_us = cpu_us();
    change(op);
    double spent_us = cpu_us() - start_us;
    hwpick_close(context);
    return spent_us;
}

static bool costs_the_same(const char *what, const struct program *programs,
                           void (*change)(hwpick_op *op))
{
    double times[2][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < 2; i++)
            times[i][round] = change_us(&programs[i], change);
    double alone_us = hwpick__median(times[0], ROUNDS);
    double among_us = hwpick__median(times[1], ROUNDS);
    printf("%s: alone %.0f us, among %d %.0f us\n", what, alone_us, OPS, among_us);
    return bench_verdict("  ratio", among_us / alone_us, 1.25);
}

int main(void)
{
    struct program programs[] = {{0, "/tmp/hwpick-change-XXXXXX", {0}},
                                 {OPS - 1, "/tmp/hwpick-change-XXXXXX", {0}}};
    for (size_t i = 0; i < 2; i++)
        prepare_program(&programs[i]);
    printf("the others' profile: %zu bytes\n", programs[1].saved.len);
    bool met = costs_the_same("an import", programs, import_op);
    met &= costs_the_same("a start-up calibration and its save", programs, calibrate_op);
    for (size_t i = 0; i < 2; i++) {
        unlink(programs[i].path);
        hwpick__buffer_release(&programs[i].saved);
    }
    return met ? 0 : 1;
}
