#include "core/thread.h"

#if defined(_WIN32)

#include "base/win32.h"

#include <errno.h>
#include <process.h>

/* The caller's workloads run on it, and may count on as much as a main thread has elsewhere. */
enum { PINNED_STACK_BYTES = 8 << 20 };

ptrdiff_t hwpick__this_cpu_offset(void)
{
    return 0;
}

unsigned hwpick__this_cpu(void)
{
    PROCESSOR_NUMBER place;
    GetCurrentProcessorNumberEx(&place);
    unsigned cpu = place.Group * HWPICK__GROUP_CPUS + place.Number;
    return cpu < HWPICK__MAX_CPUS ? cpu : HWPICK__NO_CPU;
}

struct pinned_errand {
    void (*work)(void *user); /* NULL if the thread could not be pinned. */
    void *user;
};

static unsigned __stdcall run_pinned_errand(void *user)
{
    const struct pinned_errand *errand = user;
    if (errand->work)
        errand->work(errand->user);
    return 0;
}

/* An affinity lies within one processor group, so this takes the first that has any of `cpus`. */
static DWORD confine_to_group(HANDLE thread, const struct hwpick__cpuset *cpus)
{
    unsigned group = hwpick__cpuset_next(cpus, 0) / HWPICK__GROUP_CPUS;
    if (group >= HWPICK__COUNT(cpus->words))
        return ERROR_INVALID_PARAMETER;
    GROUP_AFFINITY affinity = {.Mask = (KAFFINITY)cpus->words[group], .Group = (WORD)group};
    return SetThreadGroupAffinity(thread, &affinity, NULL) ? 0 : GetLastError();
}

hwpick_status hwpick__run_pinned(const struct hwpick__cpuset *cpus, uint64_t patience_ns,
                                 void (*work)(void *user), void *user)
{
    struct pinned_errand errand = {work, user};
    uintptr_t started = _beginthreadex(NULL, PINNED_STACK_BYTES, run_pinned_errand, &errand,
                                       CREATE_SUSPENDED | STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    HANDLE thread = (HANDLE)started; /* NOLINT(performance-no-int-to-ptr) */
    if (!thread) {
        hwpick__fail_errno(errno, "start", "a thread");
        return HWPICK_ERR_UNAVAILABLE;
    }
    DWORD error = confine_to_group(thread, cpus);
    if (error)
        errand.work = NULL;
    ResumeThread(thread);
    bool late =
        patience_ns && WaitForSingleObject(thread, hwpick__wait_ms(patience_ns)) == WAIT_TIMEOUT;
    if (late) {
        struct hwpick__cpuset here = {0};
        hwpick__cpuset_add(&here, hwpick__this_cpu());
        confine_to_group(thread, &here);
    }
    /* Not even its last instruction is left to run, so the DLL may be unloaded straight after. */
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    if (error) {
        hwpick__fail_win32(error, "pin", "a thread");
        return HWPICK_ERR_UNAVAILABLE;
    }
    return late ? HWPICK__FAIL(HWPICK_ERR_BUSY, "it was too busy to run a thread in time")
                : HWPICK_OK;
}

#endif
