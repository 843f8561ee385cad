#include "windows/child.h"

enum { CHILD_PATIENCE_MS = 120000 };

const char *beside_self(const char *name)
{
    static struct hwpick__buffer path;
    path.len = 0;
    hwpick__buffer_add_module(&path, NULL);
    path.len = (size_t)(strrchr(path.text, '\\') + 1 - path.text);
    hwpick__buffer_puts(&path, name);
    return path.text;
}

HANDLE child_start(const char *program, const char *arguments, const char *output)
{
    char command[256];
    snprintf(command, sizeof command, "%s %s", program, arguments);
    wchar_t *wide_program = hwpick__widen(beside_self(program));
    wchar_t *wide_command = hwpick__widen(command);
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = output ? STARTF_USESTDHANDLES : 0};
    if (output)
        startup.hStdOutput = startup.hStdError =
            CreateFileA(output, GENERIC_WRITE, 0, &inheritable, CREATE_ALWAYS, 0, NULL);
    PROCESS_INFORMATION child;
    assert_true(CreateProcessW(wide_program, wide_command, NULL, NULL, output != NULL, 0, NULL,
                               NULL, &startup, &child));
    if (output)
        CloseHandle(startup.hStdOutput);
    CloseHandle(child.hThread);
    free(wide_program);
    free(wide_command);
    return child.hProcess;
}

DWORD child_finish(HANDLE child)
{
    DWORD code;
    assert_int_equal(WaitForSingleObject(child, CHILD_PATIENCE_MS), WAIT_OBJECT_0);
    assert_true(GetExitCodeProcess(child, &code));
    CloseHandle(child);
    return code;
}

bool file_exists(const char *path)
{
    wchar_t *wide = hwpick__widen_path(path);
    bool exists = GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
    free(wide);
    return exists;
}
