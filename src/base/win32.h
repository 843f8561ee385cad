/* <windows.h>, and what its callers here share. The library's text is UTF-8 throughout, and becomes
 * UTF-16 only for a call. Elsewhere this header is empty. */
#ifndef HWPICK_BASE_WIN32_H
#define HWPICK_BASE_WIN32_H

#include "base/buffer.h"

#if defined(_WIN32)

/* Older toolchains, and projects that take in these sources, may target a system that lacks what is
 * called here. <windows.h> would hide those functions. */
#if defined(_WIN32_WINNT) && _WIN32_WINNT < 0x0A00
#undef _WIN32_WINNT
#undef WINVER
#undef NTDDI_VERSION
#define _WIN32_WINNT 0x0A00
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

/* Sets "cannot VERB PATH: cause" from a GetLastError() value, and returns the status that fits. */
hwpick_status hwpick__fail_win32(DWORD error, const char *verb, const char *path);
/* Whatever the cause, a failure to write is not a missing input. */
hwpick_status hwpick__fail_write(DWORD error, const char *verb, const char *path);

#define HWPICK__SHARE_WITH_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* CreateFileW(), whose GetLastError() stands even after a success. Returns that, or 0 for one. */
DWORD hwpick__open_wide(const wchar_t *path, DWORD access, DWORD sharing, DWORD creation,
                        DWORD flags, intptr_t *fd);

static inline HANDLE hwpick__handle_of(intptr_t fd)
{
    return (HANDLE)fd; /* NOLINT(performance-no-int-to-ptr) */
}

/* These two give NULL on failure, with the cause in GetLastError(). Release with free(). */
wchar_t *hwpick__widen(const char *text);
/* The whole path, in a form that is free of MAX_PATH if it needs to be. */
wchar_t *hwpick__widen_path(const char *path);

/* Appends `text` as UTF-8. */
void hwpick__buffer_add_wide(struct hwpick__buffer *buffer, const wchar_t *text);
/* Appends the path of a program or DLL, or nothing if there is none. */
void hwpick__buffer_add_module(struct hwpick__buffer *buffer, HMODULE module);

/* For what older systems or toolchains lack, or what would take a library besides kernel32 to link.
 * NULL if it is absent. Cast it to its real type. */
typedef void hwpick__any_fn(void);
hwpick__any_fn *hwpick__system_function(const char *name);

/* Rounded up, and never INFINITE. */
static inline DWORD hwpick__wait_ms(uint64_t duration_ns)
{
    uint64_t ms = duration_ns / HWPICK_MS + (duration_ns % HWPICK_MS != 0);
    return ms < INFINITE ? (DWORD)ms : INFINITE - 1;
}

#endif

#endif
