#include "machine/drivers/helper_run.h"

#if defined(_WIN32)

#include "base/alloc.h"
#include "base/clock.h"
#include "base/win32.h"

#include <stdio.h>
#include <string.h>

/* A pipe cannot be waited for, only a process. So the pipe has room for any usual report, and is
 * emptied now and then for the sake of a longer one. */
enum { HELPER_PIPE_BYTES = 256 << 10, HELPER_POLL_MS = 10 };

static HANDLE run_handle(hwpick__descriptor descriptor)
{
    return (HANDLE)descriptor; /* NOLINT(performance-no-int-to-ptr) */
}

static hwpick_status look_for_helper(const char *path)
{
    wchar_t *wide = hwpick__widen_path(path);
    if (!wide)
        return hwpick__fail_win32(GetLastError(), "find", path);
    DWORD attributes = GetFileAttributesW(wide);
    free(wide);
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? HWPICK_ERR_NOT_FOUND : HWPICK_OK;
}

/* Only in or below the library's own folder: anyone may create one at the top of a drive. */
hwpick_status hwpick__helper_find(char path[HWPICK__PATH_BYTES])
{
    static const char *const places[] = {"", "hwpick\\"};
    const DWORD by_address =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE module;
    struct hwpick__buffer own = {0};
    if (GetModuleHandleExW(by_address, (const void *)places, &module))
        hwpick__buffer_add_module(&own, module);
    const char *slash = own.len ? strrchr(own.text, '\\') : NULL;
    hwpick_status status = own.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_ERR_NOT_FOUND;
    for (size_t i = 0; slash && status == HWPICK_ERR_NOT_FOUND && i < HWPICK__COUNT(places); i++)
        if (snprintf(path, HWPICK__PATH_BYTES, "%.*s\\%shwpick-probe.exe", (int)(slash - own.text),
                     own.text, places[i]) < HWPICK__PATH_BYTES)
            status = look_for_helper(path);
    if (status == HWPICK_ERR_NOT_FOUND)
        hwpick__set_error("hwpick-probe.exe is not beside %.400s; HWPICK_HELPER can name it",
                          slash ? own.text : "the library");
    hwpick__buffer_release(&own);
    return status;
}

/* These return a GetLastError() value. */

/* The child gets these two handles and none of the host's, and no console. */
static DWORD create_with_only(const wchar_t *program, wchar_t *command, HANDLE output,
                              HANDLE nothing, HANDLE *process)
{
    HANDLE inherited[] = {output, nothing};
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup,
                        .dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK,
                        .hStdInput = nothing,
                        .hStdOutput = output,
                        .hStdError = nothing}};
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &bytes);
    startup.lpAttributeList = hwpick__alloc(bytes, 1);
    if (!startup.lpAttributeList)
        return ERROR_NOT_ENOUGH_MEMORY;
    PROCESS_INFORMATION child = {0};
    bool listed = InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &bytes);
    bool created =
        listed &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  inherited, sizeof inherited, NULL, NULL) &&
        CreateProcessW(program, command, NULL, NULL, TRUE,
                       EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS, NULL, NULL,
                       &startup.StartupInfo, &child);
    DWORD error = created ? 0 : GetLastError();
    if (listed)
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    free(startup.lpAttributeList);
    if (created)
        CloseHandle(child.hThread);
    *process = child.hProcess;
    return error;
}

static DWORD create_with_pipe(struct hwpick__helper_run *run, const wchar_t *program,
                              wchar_t *command)
{
    HANDLE reading, writing, process = NULL;
    if (!CreatePipe(&reading, &writing, NULL, HELPER_PIPE_BYTES))
        return GetLastError();
    SetHandleInformation(writing, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE nothing =
        CreateFileW(L"\\\\.\\NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                    &inheritable, OPEN_EXISTING, 0, NULL);
    DWORD error = nothing == INVALID_HANDLE_VALUE
                      ? GetLastError()
                      : create_with_only(program, command, writing, nothing, &process);
    if (nothing != INVALID_HANDLE_VALUE)
        CloseHandle(nothing);
    CloseHandle(writing);
    if (error)
        CloseHandle(reading);
    else
        *run = (struct hwpick__helper_run){.started = true,
                                           .process = (hwpick__descriptor)process,
                                           .fd = (hwpick__descriptor)reading};
    return error;
}

hwpick_status hwpick__helper_start(struct hwpick__helper_run *run, const char *path,
                                   const char *api, const char *wait_ms)
{
    /* The path stays out of the command line, so nothing needs quoting and nothing is searched. */
    char command[64];
    wchar_t wide_command[sizeof command];
    snprintf(command, sizeof command, "hwpick-probe %s %s", api, wait_ms);
    MultiByteToWideChar(CP_UTF8, 0, command, -1, wide_command, sizeof command);
    wchar_t *program = hwpick__widen_path(path);
    DWORD error = program ? create_with_pipe(run, program, wide_command) : GetLastError();
    free(program);
    return error ? hwpick__fail_win32(error, "run", path) : HWPICK_OK;
}

/* The helper's exit ends it too, since a process that the host starts may hold the pipe open. */
static void drain_helper(struct hwpick__helper_run *run)
{
    HANDLE pipe = run_handle(run->fd);
    bool is_running = WaitForSingleObject(run_handle(run->process), 0) == WAIT_TIMEOUT;
    bool wants_more = true;
    char chunk[4096];
    for (DWORD waiting, got; wants_more && PeekNamedPipe(pipe, NULL, 0, NULL, &waiting, NULL) &&
                             waiting && ReadFile(pipe, chunk, sizeof chunk, &got, NULL);)
        wants_more = hwpick__helper_took(run, chunk, got);
    if (is_running && wants_more)
        return;
    CloseHandle(pipe);
    run->fd = -1;
}

void hwpick__helpers_read(struct hwpick__helper_run runs[HWPICK__API_COUNT], uint64_t deadline_ns)
{
    for (;;) {
        HANDLE running[HWPICK__API_COUNT];
        DWORD count = 0;
        for (size_t i = 0; i < HWPICK__API_COUNT; i++) {
            if (runs[i].fd != -1)
                drain_helper(&runs[i]);
            if (runs[i].fd != -1)
                running[count++] = run_handle(runs[i].process);
        }
        if (!count || hwpick__now_ns() >= deadline_ns)
            return;
        WaitForMultipleObjects(count, running, FALSE, HELPER_POLL_MS);
    }
}

void hwpick__helper_end(struct hwpick__helper_run *run, uint64_t deadline_ns)
{
    HANDLE process = run_handle(run->process);
    TerminateProcess(process, ERROR_TIMEOUT);
    uint64_t now_ns = hwpick__now_ns();
    WaitForSingleObject(process, hwpick__wait_ms(now_ns < deadline_ns ? deadline_ns - now_ns : 0));
    DWORD code = 0;
    GetExitCodeProcess(process, &code);
    run->exit_code = code;
    CloseHandle(process);
    if (run->fd != -1)
        CloseHandle(run_handle(run->fd));
    run->fd = -1;
}

#endif
