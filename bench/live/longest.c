/* The longest hwpick_end(), in real CPU time. The calls' own times are scripted and long, so that
 * nearly all are looked at, and their winners change twice. A run repeats exactly, so each call
 * counts with the least of its repeats: the kernel charges interrupts to whichever thread runs. */
#include "host.h"
#include "maze.h"

#include "stats/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLS = 30000, ERAS = 3, REPEATS = 2, UNIT_NS = 1000000 };

static const struct test_case {
    struct maze maze;
    unsigned imported_shapes; /* Every variant has been timed on so many beforehand. */
    bool saved;               /* A run like this one has been saved beforehand. */
} cases[] = {
    {{"1 dimension, 4 variants", 1, 4, 0, false}, 0, false},
    {{"7 dimensions, 12 variants, 500 shapes", 7, 12, 500, true}, 0, false},
    {{"7 dimensions, 12 variants, over 24,000 timings", 7, 12, 0, true}, 2000, false},
    {{"2 dimensions, 256 variants with conditions", 2, 256, 0, true}, 0, false},
    {{"32 dimensions, 256 variants", 32, 256, 0, false}, 0, false},
    {{"32 dimensions, 256 variants with conditions, 5,000 shapes", 32, 256, 5000, true}, 0, false},
    {{"32 dimensions, 256 variants, over 25,600 timings", 32, 256, 0, false}, 100, false},
    {{"32 dimensions, 256 variants, over a saved run", 32, 256, 0, true}, 0, true},
};

struct run {
    const struct test_case *test_case;
    const char *path;
    bool saving;
    double begin_ns[CALLS], end_ns[CALLS];
    double raw_ns; /* The longest end of any repeat. */
    struct hwpick_live_totals totals;
};

static void import_timings(const struct test_case *test_case, hwpick_op *op)
{
    const struct maze *maze = &test_case->maze;
    size_t count = 0;
    struct hwpick_timing *timings =
        calloc((size_t)test_case->imported_shapes * maze->variant_count, sizeof *timings);
    if (!timings)
        abort();
    for (uint64_t shape = 0; shape < test_case->imported_shapes; shape++) {
        for (unsigned v = 0; v < maze->variant_count; v++) {
            struct hwpick_timing *timing = &timings[count];
            uint64_t random = shape;
            maze_draw(maze, &random, timing->sizes);
            timing->variant = v;
            timing->time_ns = UNIT_NS * maze_cost(maze, timing->sizes, v, 0);
            count += hwpick_op_valid(op, v, timing->sizes, maze->dim_count);
        }
    }
    bench_require(hwpick_op_import(op, timings, count, sizeof *timings));
    free(timings);
}

static void make_calls(struct run *run, hwpick_op *op, struct script *script)
{
    const struct maze *maze = &run->test_case->maze;
    uint64_t random = run->saving;
    for (unsigned i = 0; i < CALLS; i++) {
        uint64_t sizes[HWPICK_MAX_DIMS];
        struct hwpick_call call;
        maze_draw(maze, &random, sizes);
        double luck = 0.95 + 0.1 * hwpick__random_unit(&random);
        double start_ns = host_thread_cpu_ns();
        unsigned variant = hwpick_begin(op, sizes, maze->dim_count, NULL, &call);
        script->now_ns +=
            (uint64_t)(UNIT_NS * luck * maze_cost(maze, sizes, variant, i / (CALLS / ERAS)));
        double middle_ns = host_thread_cpu_ns();
        hwpick_end(&call);
        double end_ns = host_thread_cpu_ns() - middle_ns;
        run->begin_ns[i] = fmin(run->begin_ns[i], middle_ns - start_ns);
        run->end_ns[i] = fmin(run->end_ns[i], end_ns);
        run->raw_ns = fmax(run->raw_ns, end_ns);
    }
}

static void *run_once(void *user)
{
    struct run *run = user;
    struct script script = {1000 * HWPICK_MS, 0};
    hwpick_context *context = host_open(&script, run->path);
    hwpick_op *op = maze_create(&run->test_case->maze, context);
    if (run->saving && run->test_case->imported_shapes)
        import_timings(run->test_case, op);
    if (!run->saving || run->test_case->saved)
        make_calls(run, op, &script);
    run->totals.struct_size = sizeof run->totals;
    bench_require(hwpick_op_live_totals(op, &run->totals));
    if (run->saving)
        bench_require(hwpick_profile_save(context, NULL));
    hwpick_close(context);
    return NULL;
}

static double longest_ms(const struct test_case *test_case)
{
    static struct run run;
    char path[] = "/tmp/hwpick-longest-XXXXXX";
    int fd = mkstemp(path);
    if (fd < 0) {
        perror(path);
        exit(2);
    }
    close(fd);
    run.test_case = test_case;
    run.path = path;
    run.saving = true;
    host_run_afresh(run_once, &run);
    run.saving = false;
    run.raw_ns = 0;
    for (unsigned i = 0; i < CALLS; i++)
        run.begin_ns[i] = run.end_ns[i] = INFINITY;
    for (unsigned repeat = 0; repeat < REPEATS; repeat++)
        host_run_afresh(run_once, &run);
    unlink(path);

    unsigned longest = 0;
    double begin_ns = 0, sum_ns = 0;
    for (unsigned i = 0; i < CALLS; i++) {
        longest = run.end_ns[i] > run.end_ns[longest] ? i : longest;
        begin_ns = fmax(begin_ns, run.begin_ns[i]);
        sum_ns += run.end_ns[i];
    }
    printf("%s: %" PRIu64 " calls timed, %" PRIu64 " changes of route\n", test_case->maze.name,
           run.totals.timed_calls, run.totals.route_changes);
    printf("  end: mean %.1f us, longest %.0f us at call %u (%.0f us in any repeat); longest begin "
           "%.0f us\n",
           sum_ns / CALLS / 1e3, run.end_ns[longest] / 1e3, longest, run.raw_ns / 1e3,
           begin_ns / 1e3);
    fflush(stdout);
    return run.end_ns[longest] / 1e6;
}

int main(void)
{
    double worst_ms = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        worst_ms = fmax(worst_ms, longest_ms(&cases[i]));
    return bench_verdict("ms of CPU in the longest hwpick_end", worst_ms, 1) ? 0 : 1;
}
