/* Asking for the current core's kind, beside the coarse clock read that a cache with an expiry time
 * would need on every call. */
#include "timing.h"

#include <stdio.h>
#include <time.h>

enum { ROUNDS = 41, SLICE_NS = 1000000 };
enum { COARSE_CLOCK, INLINE_CALL, EXPORTED_CALL, PICK_BY_CORE, CONTENDERS };

struct subjects {
    hwpick_context *context;
    hwpick_op *op;
};

/* The clobber makes each turn start afresh, as it would after a kernel. */
#define REPEAT(calls, expression)                                                                  \
    for (uint64_t turn = 0; turn < (calls); turn++)                                                \
    __asm__ volatile("" : : "r"(expression) : "memory")

static long coarse_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_nsec;
}

static void run(void *user, unsigned contender, uint64_t calls)
{
    const struct subjects subjects = *(const struct subjects *)user;
    if (contender == COARSE_CLOCK)
        REPEAT(calls, coarse_ns());
    else if (contender == INLINE_CALL)
        REPEAT(calls, hwpick_core_current(subjects.context));
    else if (contender == EXPORTED_CALL)
        REPEAT(calls, hwpick_core_lookup(subjects.context));
    else
        REPEAT(calls, hwpick_pick(subjects.op, 64));
}

/* On a machine of one kind the pick is an ordinary inline one, so this replays a mixed machine. */
static hwpick_context *open_mixed(hwpick_op **op)
{
    static const char capture[] = "hwpick-capture 1\nproc/cpuinfo\n| Features: fp\n"
                                  "| processor: 0\n| CPU implementer: 0x41\n| CPU part: 0xd05\n"
                                  "| processor: 1\n| CPU implementer: 0x41\n| CPU part: 0xd0b\n"
                                  "end\n";
    static const struct hwpick_variant variants[] = {{.name = "big"},
                                                     {.name = "little", .when = "core.in_order"}};
    hwpick_context *context;
    bench_require(hwpick_open(
        &context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT, .machine_text = capture)));
    bench_require(hwpick_op_create(
        context, op, HWPICK_OP(.name = "mul", .dims = "n", HWPICK_VARIANTS(variants))));
    return context;
}

int main(void)
{
    static const char *const names[CONTENDERS] = {"coarse clock read", "hwpick_core_current",
                                                  "hwpick_core_lookup", "pick by core, both kinds"};
    struct subjects subjects;
    hwpick_context *mixed = open_mixed(&subjects.op);
    bench_require(
        hwpick_open(&subjects.context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    hwpick_core_current(subjects.context);
    bool has_rseq = ((const struct hwpick_private_cores *)subjects.context)->cpu_offset != 0;

    double time_ns[CONTENDERS];
    bench_compare(run, &subjects, CONTENDERS, ROUNDS, SLICE_NS, time_ns);
    for (unsigned i = 0; i < CONTENDERS; i++)
        printf("%-26s %6.2f ns\n", names[i], time_ns[i]);
    hwpick_close(subjects.context);
    hwpick_close(mixed);
    if (has_rseq)
        return !bench_verdict("current core / coarse clock",
                              time_ns[INLINE_CALL] / time_ns[COARSE_CLOCK], 1.0 / 3);
    puts("The target does not apply: the C library has not registered rseq.");
    return 0;
}
