/* The most heap that an operation holds while it learns, up to a million calls and up to a hundred
 * million. The clock is scripted, and the winners change ten times a million calls at first and
 * every five million later. */
#include "heap.h"
#include "host.h"
#include "maze.h"

#include <stdio.h>

enum { MILLION = 1000000 };

static const struct maze mazes[] = {
    {"1 dimension, 4 variants", 1, 4, 0, false},
    {"7 dimensions, 12 variants, 5,000 shapes", 7, 12, 5000, true},
    {"32 dimensions, 256 variants", 32, 256, 0, false},
};

/* The first million calls are long, so that nearly all are looked at. A hundred million such would
 * take the learner many minutes, so later only one stretch in fifty is. */
static double unit_ns(unsigned number)
{
    return number / MILLION % 50 == 0 ? 100000 : 300;
}

static bool weigh(const struct maze *maze, unsigned millions)
{
    struct script script = {1000 * HWPICK_MS, 0};
    hwpick_context *context = host_open(&script, NULL);
    size_t before = bench_heap.peak_bytes = bench_heap.held_bytes;
    hwpick_op *op = maze_create(maze, context);
    printf("%s: %.0f KB when new\n", maze->name, (double)(bench_heap.held_bytes - before) / 1e3);
    double first_mb = 0, peak_mb = 0;
    uint64_t random = 0;
    for (unsigned i = 0, shown = MILLION; i < millions * MILLION; i++) {
        uint64_t sizes[HWPICK_MAX_DIMS];
        struct hwpick_call call;
        maze_draw(maze, &random, sizes);
        unsigned variant = hwpick_begin(op, sizes, maze->dim_count, NULL, &call);
        unsigned era = i < MILLION ? i / (MILLION / 10) : 10 + i / (5 * MILLION);
        script.now_ns += (uint64_t)(unit_ns(i) * maze_cost(maze, sizes, variant, era));
        hwpick_end(&call);
        if (i + 1 != shown && i + 1 != millions * MILLION)
            continue;
        peak_mb = (double)(bench_heap.peak_bytes - before) / 1e6;
        first_mb = shown == MILLION ? peak_mb : first_mb;
        printf("  after %3u million calls: %.0f KB, and at most %.0f KB\n", (i + 1) / MILLION,
               (double)(bench_heap.held_bytes - before) / 1e3, peak_mb * 1e3);
        fflush(stdout);
        shown *= 10;
    }
    hwpick_close(context);
    bool met = bench_verdict("  MB at most", peak_mb, 2);
    return bench_verdict("  over the most in the first million", peak_mb / first_mb, 1.1) && met;
}

int main(int argc, char **argv)
{
    unsigned millions = argc == 2 ? host_number(argv[1]) : 100;
    if (argc > 2 || millions < 1 || millions > 999) {
        fputs("usage: bench_live_memory [MILLIONS_OF_CALLS, from 1 to 999]\n", stderr);
        return 2;
    }
    bool met = true;
    for (size_t i = 0; i < sizeof mazes / sizeof *mazes; i++)
        met &= weigh(&mazes[i], millions);
    return met ? 0 : 1;
}
