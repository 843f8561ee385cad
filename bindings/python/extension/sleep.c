/* What a calibration waits for may be another thread's, which needs the GIL to go on. This file
 * takes the place of the library's clock, so that each of those waits gives the GIL up. */
#include "binding.h"

#include "base/clock.h"
#include "base/thread_local.h"

static void system_sleep_ns(uint64_t duration_ns);

#define hwpick__sleep_ns system_sleep_ns
/* NOLINTBEGIN(bugprone-suspicious-include): each is empty on the other systems. */
#include "base/clock_posix.c"
#include "base/clock_windows.c"
/* NOLINTEND(bugprone-suspicious-include) */
#undef hwpick__sleep_ns

static HWPICK__THREAD_LOCAL bool yields;

bool sleep_yields(bool on)
{
    bool *mine = hwpick__thread_copy(&yields), before = *mine;
    *mine = on;
    return before;
}

void hwpick__sleep_ns(uint64_t duration_ns)
{
    PyThreadState *thread = *(bool *)hwpick__thread_copy(&yields) ? PyEval_SaveThread() : NULL;
    system_sleep_ns(duration_ns);
    if (thread)
        PyEval_RestoreThread(thread);
}
