#include "base/clock.h"

#if defined(_WIN32)

#include "base/win32.h"

/* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, since Windows 10 version 1803. */
enum { FINE_TIMER_FLAG = 2 };

uint64_t hwpick__now_ns(void)
{
    const uint64_t ns_per_s = 1000 * HWPICK_MS;
    LARGE_INTEGER rate;
    LARGE_INTEGER now;
    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&now);
    uint64_t ticks = (uint64_t)now.QuadPart;
    uint64_t ticks_per_s = (uint64_t)rate.QuadPart;
    return ticks / ticks_per_s * ns_per_s + ticks % ticks_per_s * ns_per_s / ticks_per_s;
}

uint64_t hwpick__coarse_now_ns(void)
{
    return GetTickCount64() * HWPICK_MS;
}

uint64_t hwpick__unix_us(void)
{
    const uint64_t us_from_1601_to_1970 = UINT64_C(11644473600000000);
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return ((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10 - us_from_1601_to_1970;
}

/* Sleep() rounds up to a tick of 15.6 ms, which only a setting of the whole process shortens. */
void hwpick__sleep_ns(uint64_t duration_ns)
{
    uint64_t start_ns = hwpick__now_ns();
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, FINE_TIMER_FLAG, TIMER_ALL_ACCESS);
    for (uint64_t spent_ns; (spent_ns = hwpick__now_ns() - start_ns) < duration_ns;) {
        LARGE_INTEGER due = {.QuadPart = -(LONGLONG)((duration_ns - spent_ns) / 100 + 1)};
        if (timer && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
            WaitForSingleObject(timer, INFINITE);
        else
            Sleep(hwpick__wait_ms(duration_ns - spent_ns));
    }
    if (timer)
        CloseHandle(timer);
}

#endif
