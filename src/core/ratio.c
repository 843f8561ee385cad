#include "core/ratio.h"

#include "base/clock.h"
#include "core/loops.h"

enum { RATIO_LOOP_TURNS = 400, RATIO_REPEATS = 4, RATIO_MOST_TRIES = 3 * RATIO_REPEATS };

static unsigned gauge_cpu(void *user)
{
    (void)user;
    return hwpick__this_cpu();
}

static uint64_t gauge_loop_ns(void *user, bool interleaved)
{
    (void)user;
#if HWPICK__HAS_LOOPS
    uint64_t start_ns = hwpick__now_ns();
    (interleaved ? hwpick__loop_interleaved : hwpick__loop_adjacent)(RATIO_LOOP_TURNS);
    return hwpick__now_ns() - start_ns;
#else
    (void)interleaved;
    return 0;
#endif
}

static uint64_t gauge_coarse_ns(void *user)
{
    (void)user;
    return hwpick__coarse_now_ns();
}

const struct hwpick__core_gauge hwpick__system_gauge = {gauge_cpu, gauge_loop_ns, gauge_coarse_ns,
                                                        NULL};

/* 0 voids the sample: the clock is too coarse for it, or it may be another core's. */
static uint64_t sample_loop_ns(const struct hwpick__core_gauge *gauge, unsigned cpu,
                               bool interleaved)
{
    if (gauge->cpu(gauge->user) != cpu)
        return 0;
    uint64_t time_ns = gauge->loop_ns(gauge->user, interleaved);
    return gauge->cpu(gauge->user) == cpu ? time_ns : 0;
}

/* The loops take turns so that a change of clock rate falls on both. An interrupt only ever adds
 * time, hence the least. */
double hwpick__core_ratio(const struct hwpick__core_gauge *gauge, unsigned cpu)
{
    uint64_t least_adjacent_ns = UINT64_MAX;
    uint64_t least_interleaved_ns = UINT64_MAX;
    int repeats = 0;
    for (int tries = 0; repeats < RATIO_REPEATS && tries < RATIO_MOST_TRIES; tries++) {
        uint64_t adjacent_ns = sample_loop_ns(gauge, cpu, false);
        uint64_t interleaved_ns = sample_loop_ns(gauge, cpu, true);
        if (!adjacent_ns || !interleaved_ns)
            continue;
        repeats++;
        if (adjacent_ns < least_adjacent_ns)
            least_adjacent_ns = adjacent_ns;
        if (interleaved_ns < least_interleaved_ns)
            least_interleaved_ns = interleaved_ns;
    }
    return repeats == RATIO_REPEATS ? (double)least_interleaved_ns / (double)least_adjacent_ns : 0;
}
