#include "base/process.h"

#if defined(_WIN32)

#include "base/hash.h"
#include "base/win32.h"

uint32_t hwpick__process_id(void)
{
    return GetCurrentProcessId();
}

uintptr_t hwpick__thread_id(void)
{
    return GetCurrentThreadId();
}

struct hwpick__process hwpick__process_self(void)
{
    wchar_t name[MAX_COMPUTERNAME_LENGTH + 1] = {0};
    DWORD len = HWPICK__COUNT(name);
    GetComputerNameW(name, &len);
    return (struct hwpick__process){
        .system = hwpick__hash_add(HWPICK__HASH_START, (const char *)name, sizeof name),
        .space = 1,
        .id = hwpick__process_id()};
}

/* No child inherits a lock here, so its release already tells of a death. */
enum hwpick__vigour hwpick__process_vigour(const struct hwpick__process *other)
{
    (void)other;
    return HWPICK__PROCESS_RUNNING;
}

enum hwpick__kinship hwpick__process_kinship(const struct hwpick__process *other)
{
    return other->id == hwpick__process_id() ? HWPICK__KIN_SELF : HWPICK__KIN_NONE;
}

#endif
