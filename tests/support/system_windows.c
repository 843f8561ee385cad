#include "support/system.h"

#if defined(_WIN32)

#include "base/win32.h"

#include <stdlib.h>
#include <wchar.h>

static struct {
    wchar_t home[MAX_PATH];
    wchar_t folder[MAX_PATH];
    wchar_t *outer_environment;
} scratch;

int setenv(const char *name, const char *value, int overwrite)
{
    wchar_t *wide_name = hwpick__widen(name);
    wchar_t *wide_value = value ? hwpick__widen(value) : NULL;
    bool set =
        overwrite && (!value || wide_value) && SetEnvironmentVariableW(wide_name, wide_value);
    free(wide_name);
    free(wide_value);
    return set || !value ? 0 : -1;
}

int unsetenv(const char *name)
{
    return setenv(name, NULL, 1);
}

int sched_getaffinity(int thread, size_t bytes, cpu_set_t *cpus)
{
    (void)thread, (void)bytes;
    GROUP_AFFINITY affinity = {0};
    bool known = GetThreadGroupAffinity(GetCurrentThread(), &affinity);
    cpus->mask = affinity.Mask;
    return known ? 0 : -1;
}

int sched_setaffinity(int thread, size_t bytes, const cpu_set_t *cpus)
{
    (void)thread, (void)bytes;
    return SetThreadAffinityMask(GetCurrentThread(), cpus->mask) ? 0 : -1;
}

/* Sets, or unsets, each variable of an environment block whose name starts with `prefix`. */
static void apply_variables(wchar_t *block, const wchar_t *prefix, bool set)
{
    for (wchar_t *entry = block; *entry; entry += wcslen(entry) + 1) {
        wchar_t *equals = wcschr(entry + 1, L'=');
        if (!equals || wcsncmp(entry, prefix, wcslen(prefix)) != 0)
            continue;
        *equals = L'\0';
        SetEnvironmentVariableW(entry, set ? equals + 1 : NULL);
        *equals = L'=';
    }
}

/* The variables that locate the tests' files stay in the C runtime's copy, for getenv(). */
bool system_enter_scratch(void)
{
    wchar_t temp[MAX_PATH];
    wchar_t cache[2 * MAX_PATH];
    if (!GetCurrentDirectoryW(MAX_PATH, scratch.home) || !GetTempPathW(MAX_PATH, temp))
        return false;
    bool made = false;
    for (unsigned i = 0; !made && i < 1000; i++) {
        swprintf(scratch.folder, MAX_PATH, L"%lshwpick-test-%lu-%u", temp, GetCurrentProcessId(),
                 i);
        made = CreateDirectoryW(scratch.folder, NULL);
    }
    scratch.outer_environment = GetEnvironmentStringsW();
    apply_variables(scratch.outer_environment, L"HWPICK_", false);
    swprintf(cache, HWPICK__COUNT(cache), L"%ls\\cache", scratch.folder);
    return made && SetCurrentDirectoryW(scratch.folder) &&
           SetEnvironmentVariableW(L"LOCALAPPDATA", cache);
}

/* `path` has room for whatever is below it. */
static bool remove_all(wchar_t *path)
{
    if (!(GetFileAttributesW(path) & FILE_ATTRIBUTE_DIRECTORY))
        return SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL) && DeleteFileW(path);
    size_t len = wcslen(path);
    wmemcpy(path + len, L"\\*", 3);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(path, &entry);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &entry)) {
        wmemcpy(path + len + 1, entry.cFileName, wcslen(entry.cFileName) + 1);
        if (wcscmp(entry.cFileName, L".") != 0 && wcscmp(entry.cFileName, L"..") != 0)
            remove_all(path);
    }
    FindClose(search);
    path[len] = L'\0';
    return RemoveDirectoryW(path);
}

/* A file that was left open makes this fail. */
bool system_leave_scratch(void)
{
    static wchar_t path[32768];
    wchar_t *current = GetEnvironmentStringsW();
    apply_variables(current, L"", false);
    apply_variables(scratch.outer_environment, L"", true);
    FreeEnvironmentStringsW(current);
    FreeEnvironmentStringsW(scratch.outer_environment);
    swprintf(path, HWPICK__COUNT(path), L"\\\\?\\%ls", scratch.folder);
    return SetCurrentDirectoryW(scratch.home) && remove_all(path);
}

FILE *system_create_file(const char *path)
{
    wchar_t *wide = hwpick__widen_path(path);
    FILE *file = wide ? _wfopen(wide, L"wb") : NULL;
    free(wide);
    return file;
}

#endif
