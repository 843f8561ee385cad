#include "base/win32.h"

#if defined(_WIN32)

#include "base/alloc.h"
#include "base/mutex.h"
#include "base/thread_local.h"

#include <errno.h>
#include <string.h>

/* A folder's path must leave room for a short file name. */
enum { PLAIN_PATH_MAX_CHARS = MAX_PATH - 13, LONG_PATH_MAX_CHARS = 32768 };

static void describe_win32_error(DWORD error, char *out, int bytes)
{
    wchar_t wide[128] = L"";
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD len = FormatMessageW(flags, NULL, error, 0, wide, HWPICK__COUNT(wide), NULL);
    while (len && wcschr(L". \r\n", wide[len - 1]))
        len--;
    out[WideCharToMultiByte(CP_UTF8, 0, wide, (int)len, out, bytes - 1, NULL, NULL)] = '\0';
}

hwpick_status hwpick__fail_win32(DWORD error, const char *verb, const char *path)
{
    if (error == ERROR_NOT_ENOUGH_MEMORY || error == ERROR_OUTOFMEMORY)
        return HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "cannot %s %s: out of memory", verb, path);
    if (error == ERROR_NO_UNICODE_TRANSLATION)
        return HWPICK__FAIL(HWPICK_ERR_IO, "cannot %s %s: its name is not UTF-8", verb, path);
    /* Explanations quote this one, and should read the same on every system. */
    if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND)
        return hwpick__fail_errno(ENOENT, verb, path);
    char cause[400];
    describe_win32_error(error, cause, sizeof cause);
    hwpick__set_error("cannot %s %s: %s (error %lu)", verb, path, *cause ? cause : "unknown cause",
                      error);
    return HWPICK_ERR_IO;
}

hwpick_status hwpick__fail_write(DWORD error, const char *verb, const char *path)
{
    hwpick_status status = hwpick__fail_win32(error, verb, path);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_ERR_IO;
}

DWORD hwpick__open_wide(const wchar_t *path, DWORD access, DWORD sharing, DWORD creation,
                        DWORD flags, intptr_t *fd)
{
    /* Whoever serves a pipe of that name must not get to act as this user. */
    if (path[0] == L'\\')
        flags |= SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
    *fd = (intptr_t)CreateFileW(path, access, sharing, NULL, creation, flags, NULL);
    return *fd == -1 ? GetLastError() : 0;
}

static wchar_t *alloc_wide(size_t chars)
{
    wchar_t *wide = hwpick__alloc(chars, sizeof *wide);
    if (!wide)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

/* free() may change the last error. */
static wchar_t *free_keeping_error(wchar_t *wide, wchar_t *result)
{
    DWORD error = GetLastError();
    free(wide);
    SetLastError(error);
    return result;
}

wchar_t *hwpick__widen(const char *text)
{
    int chars = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = chars ? alloc_wide((size_t)chars) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, chars);
    return wide;
}

/* C:\a becomes \\?\C:\a, and \\server\a becomes \\?\UNC\server\a. There is room for either. */
static void lift_path_limit(wchar_t *path)
{
    size_t chars = wcslen(path);
    bool is_share = path[0] == L'\\';
    if (chars <= PLAIN_PATH_MAX_CHARS || (is_share && (path[2] == L'?' || path[2] == L'.')))
        return;
    const wchar_t *prefix = is_share ? L"\\\\?\\UNC" : L"\\\\?\\";
    memmove(path + wcslen(prefix), path + is_share, (chars + 1 - is_share) * sizeof *path);
    memcpy(path, prefix, wcslen(prefix) * sizeof *path);
}

static wchar_t *whole_path_of(const wchar_t *given)
{
    /* Another thread may change the current folder between two calls. */
    for (DWORD room = MAX_PATH;;) {
        wchar_t *whole = alloc_wide(room + sizeof "\\\\?\\UNC");
        DWORD chars = whole ? GetFullPathNameW(given, room, whole, NULL) : 0;
        if (chars && chars < room) {
            lift_path_limit(whole);
            return whole;
        }
        if (!chars)
            return free_keeping_error(whole, NULL);
        free(whole);
        room = chars + 1;
    }
}

wchar_t *hwpick__widen_path(const char *path)
{
    if (!*path) {
        SetLastError(ERROR_PATH_NOT_FOUND);
        return NULL;
    }
    wchar_t *given = hwpick__widen(path);
    return given ? free_keeping_error(given, whole_path_of(given)) : NULL;
}

void hwpick__buffer_add_wide(struct hwpick__buffer *buffer, const wchar_t *text)
{
    int bytes = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = hwpick__alloc((size_t)bytes + 1, 1);
    buffer->failed |= !narrow;
    if (!narrow)
        return;
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, bytes, NULL, NULL);
    hwpick__buffer_puts(buffer, narrow);
    free(narrow);
}

void hwpick__buffer_add_module(struct hwpick__buffer *buffer, HMODULE module)
{
    wchar_t *path = alloc_wide(LONG_PATH_MAX_CHARS);
    buffer->failed |= !path;
    DWORD chars = path ? GetModuleFileNameW(module, path, LONG_PATH_MAX_CHARS) : 0;
    if (chars && chars < LONG_PATH_MAX_CHARS)
        hwpick__buffer_add_wide(buffer, path);
    free(path);
}

hwpick__any_fn *hwpick__system_function(const char *name)
{
    /* Every process has these two. The second also holds the registry and security calls. */
    static const wchar_t *const modules[] = {L"kernel32.dll", L"kernelbase.dll"};
    FARPROC function = NULL;
    for (size_t i = 0; !function && i < HWPICK__COUNT(modules); i++) {
        HMODULE module = GetModuleHandleW(modules[i]);
        function = module ? GetProcAddress(module, name) : NULL;
    }
    return (hwpick__any_fn *)function;
}

_Static_assert(sizeof(struct hwpick__mutex) == sizeof(SRWLOCK), "the mutex is an SRWLOCK");

void hwpick__mutex_init(struct hwpick__mutex *mutex)
{
    InitializeSRWLock((SRWLOCK *)mutex);
}

void hwpick__mutex_destroy(struct hwpick__mutex *mutex)
{
    (void)mutex;
}

void hwpick__mutex_lock(struct hwpick__mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

bool hwpick__mutex_borrow(struct hwpick__mutex *mutex)
{
    return TryAcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void hwpick__mutex_unlock(struct hwpick__mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

#if defined(HWPICK__TLS_BY_SECTION)

/* The C runtime's description of this module's .tls section, and its slot in each thread. */
extern const IMAGE_TLS_DIRECTORY _tls_used;
extern ULONG _tls_index;

/* GCC takes NtCurrentTeb()'s offset in a segment for an address near NULL. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
void *hwpick__thread_copy(void *variable)
{
    enum { TEB_TLS_ARRAY_INDEX = 11 }; /* ThreadLocalStoragePointer, in pointers. */
    char **const *block = (char **const *)NtCurrentTeb();
    return block[TEB_TLS_ARRAY_INDEX][_tls_index] +
           ((uintptr_t)variable - _tls_used.StartAddressOfRawData);
}
#pragma GCC diagnostic pop

#endif

#endif
