#include "base/lock.h"

#if defined(_WIN32)

#include "base/win32.h"

static hwpick_status fail_to_lock(DWORD error, const char *verb, const char *path)
{
    hwpick_status status = hwpick__fail_win32(error, verb, path);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_ERR_IO;
}

/* A lock on a byte needs only the right to read, which other users have too. */
hwpick_status hwpick__lock_try(struct hwpick__lock *lock, const char *path)
{
    lock->fd = -1;
    wchar_t *wide = hwpick__widen_path(path);
    DWORD flags = FILE_FLAG_OPEN_REPARSE_POINT | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
    HANDLE file = wide ? CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                     OPEN_ALWAYS, flags, NULL)
                       : INVALID_HANDLE_VALUE;
    DWORD error = GetLastError();
    free(wide);
    if (file == INVALID_HANDLE_VALUE)
        return fail_to_lock(error, "open", path);
    OVERLAPPED start = {0};
    if (LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &start)) {
        lock->fd = (hwpick__descriptor)file;
        return HWPICK_OK;
    }
    error = GetLastError();
    CloseHandle(file);
    if (error == ERROR_LOCK_VIOLATION)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process holds %s", path);
    return fail_to_lock(error, "lock", path);
}

/* Closing alone would free it only when the system gets round to it. */
void hwpick__lock_release(struct hwpick__lock *lock)
{
    if (lock->fd != -1) {
        HANDLE file = (HANDLE)lock->fd; /* NOLINT(performance-no-int-to-ptr) */
        UnlockFile(file, 0, 0, 1, 0);
        CloseHandle(file);
    }
    lock->fd = -1;
}

#endif
