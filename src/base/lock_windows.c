#include "base/lock.h"

#if defined(_WIN32)

#include "base/win32.h"

#include <wchar.h>

/* The first byte is the one that is locked, and others cannot read that. */
enum { LOCKED_BYTES = 1 };

/* Returns a GetLastError() value. */
static DWORD open_lock_file(struct hwpick__lock *lock, const char *path, DWORD access,
                            DWORD creation)
{
    *lock = (struct hwpick__lock){.fd = -1};
    wchar_t *wide = hwpick__widen_path(path);
    if (!wide)
        return GetLastError();
    DWORD error = hwpick__open_wide(wide, access, HWPICK__SHARE_WITH_ALL, creation,
                                    FILE_FLAG_OPEN_REPARSE_POINT, &lock->fd);
    lock->created = !error && GetLastError() != ERROR_ALREADY_EXISTS;
    free(wide);
    return error;
}

/* A lock on a byte needs only the right to read, which other users have too. */
hwpick_status hwpick__lock_open(struct hwpick__lock *lock, const char *path, bool for_all_users)
{
    (void)for_all_users;
    BY_HANDLE_FILE_INFORMATION info;
    if (open_lock_file(lock, path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS) == 0) {
        lock->writable = GetFileInformationByHandle(hwpick__handle_of(lock->fd), &info) &&
                         info.nNumberOfLinks == 1 && !info.nFileSizeHigh &&
                         info.nFileSizeLow <= LOCKED_BYTES + HWPICK__LOCK_BYTES;
        return HWPICK_OK;
    }
    DWORD error = open_lock_file(lock, path, GENERIC_READ, OPEN_ALWAYS);
    return error ? hwpick__fail_write(error, "open", path) : HWPICK_OK;
}

hwpick_status hwpick__lock_take(struct hwpick__lock *lock, const char *path)
{
    OVERLAPPED start = {0};
    lock->held =
        LockFileEx(hwpick__handle_of(lock->fd), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY,
                   0, LOCKED_BYTES, 0, &start);
    if (lock->held)
        return HWPICK_OK;
    if (GetLastError() == ERROR_LOCK_VIOLATION)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process holds %s", path);
    return hwpick__fail_write(GetLastError(), "lock", path);
}

void hwpick__lock_release(struct hwpick__lock *lock)
{
    /* Closing alone would free it only when the system gets round to it. */
    if (lock->held)
        UnlockFile(hwpick__handle_of(lock->fd), 0, 0, LOCKED_BYTES, 0);
    if (lock->fd != -1)
        CloseHandle(hwpick__handle_of(lock->fd));
    *lock = (struct hwpick__lock){.fd = -1};
}

size_t hwpick__lock_read(const struct hwpick__lock *lock, size_t offset, void *out, size_t len)
{
    OVERLAPPED place = {0};
    place.Offset = (DWORD)(LOCKED_BYTES + offset);
    DWORD got = 0;
    return lock->fd != -1 && ReadFile(hwpick__handle_of(lock->fd), out, (DWORD)len, &got, &place)
               ? got
               : 0;
}

bool hwpick__lock_write(const struct hwpick__lock *lock, size_t offset, const void *bytes,
                        size_t len)
{
    OVERLAPPED place = {0};
    place.Offset = (DWORD)(LOCKED_BYTES + offset);
    DWORD put = 0;
    return lock->writable &&
           WriteFile(hwpick__handle_of(lock->fd), bytes, (DWORD)len, &put, &place) && put == len;
}

/* A file that is being deleted refuses to open. */
bool hwpick__lock_is_at(const struct hwpick__lock *lock, const char *path)
{
    struct hwpick__lock other;
    BY_HANDLE_FILE_INFORMATION named, opened;
    bool same = open_lock_file(&other, path, FILE_READ_ATTRIBUTES, OPEN_EXISTING) == 0 &&
                GetFileInformationByHandle(hwpick__handle_of(other.fd), &named) &&
                GetFileInformationByHandle(hwpick__handle_of(lock->fd), &opened) &&
                named.nFileIndexHigh == opened.nFileIndexHigh &&
                named.nFileIndexLow == opened.nFileIndexLow;
    hwpick__lock_release(&other);
    return same;
}

bool hwpick__lock_remove(const struct hwpick__lock *lock, const char *path)
{
    if (!hwpick__lock_is_at(lock, path))
        return true;
    wchar_t *wide = hwpick__widen_path(path);
    bool removed = wide && DeleteFileW(wide);
    free(wide);
    return removed;
}

/* A device's name becomes \\.\NAME. */
bool hwpick__may_lock_beside(const char *path)
{
    wchar_t *wide = hwpick__widen_path(path);
    DWORD kind = wide ? GetFileAttributesW(wide) : FILE_ATTRIBUTE_DIRECTORY;
    bool fit = wide && wcsncmp(wide, L"\\\\.\\", 4) != 0 &&
               (kind == INVALID_FILE_ATTRIBUTES || !(kind & FILE_ATTRIBUTE_DIRECTORY));
    free(wide);
    return fit;
}

static uint64_t filetime_s(FILETIME time)
{
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) / 10000000;
}

void hwpick__locks_sweep(const char *path, size_t varying, uint64_t age_s)
{
    wchar_t *wide = hwpick__widen_path(path);
    if (!wide)
        return;
    wchar_t *tail = wide + wcslen(wide) - varying;
    wmemset(tail, L'?', varying);
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    WIN32_FIND_DATAW other;
    HANDLE names = FindFirstFileW(wide, &other);
    for (bool more = names != INVALID_HANDLE_VALUE; more; more = FindNextFileW(names, &other)) {
        size_t len = wcslen(other.cFileName);
        if (len < varying ||
            wcsspn(other.cFileName + len - varying, L"0123456789abcdef") != varying ||
            filetime_s(other.ftLastWriteTime) + age_s >= filetime_s(now))
            continue;
        wmemcpy(tail, other.cFileName + len - varying, varying);
        DeleteFileW(wide);
    }
    if (names != INVALID_HANDLE_VALUE)
        FindClose(names);
    free(wide);
}

#endif
