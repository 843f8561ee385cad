#include "base/clock.h"

#if !defined(_WIN32)

#include <errno.h>
#include <time.h>

#define NS_PER_S UINT64_C(1000000000)

static uint64_t read_clock(clockid_t id)
{
    struct timespec now = {0};
    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t hwpick__now_ns(void)
{
#if defined(__APPLE__)
    /* CLOCK_MONOTONIC counts whole microseconds there. */
    return read_clock(CLOCK_UPTIME_RAW);
#else
    return read_clock(CLOCK_MONOTONIC);
#endif
}

uint64_t hwpick__coarse_now_ns(void)
{
#if defined(CLOCK_MONOTONIC_COARSE)
    return read_clock(CLOCK_MONOTONIC_COARSE);
#else
    return hwpick__now_ns();
#endif
}

uint64_t hwpick__unix_us(void)
{
    return read_clock(CLOCK_REALTIME) / 1000;
}

void hwpick__sleep_ns(uint64_t duration_ns)
{
    struct timespec left = {(time_t)(duration_ns / NS_PER_S), (long)(duration_ns % NS_PER_S)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

#endif
