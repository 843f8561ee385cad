/* hwpick-probe API [WAIT_MS]: prints what one GPU driver reports, as a capture. */
#include "base/clock.h"
#include "base/file.h"
#include "base/win32.h"
#include "machine/capture.h"
#include "machine/drivers/drivers.h"
#include "machine/drivers/helper.h"

#include <stdio.h>
#include <string.h>

enum { DEFAULT_WAIT_MS = 10000, MAX_WAIT_MS = 3600000, EXIT_USAGE = 2, EXIT_SYSTEM = 5 };

static bool print_capture(hwpick_api api, const struct hwpick__buffer *report, FILE *out)
{
    char name[32];
    snprintf(name, sizeof name, "gpu/driver/%s", hwpick_api_name(api));
    struct hwpick__capture capture = {0};
    struct hwpick__buffer text = {0};
    hwpick__capture_add(&capture, name, hwpick__span_trim(hwpick__span_of(report->text)));
    bool printed = !report->failed && hwpick__capture_write(&capture, &text) == HWPICK_OK &&
                   fputs(text.text, out) >= 0 && fflush(out) == 0;
    hwpick__buffer_release(&text);
    hwpick__capture_release(&capture);
    return printed;
}

static void report_silence(uint64_t wait_ms, struct hwpick__buffer *report)
{
    char detail[64];
    snprintf(detail, sizeof detail, "no answer in %s",
             hwpick__duration_text((double)(wait_ms * HWPICK_MS)).text);
    hwpick__report_trouble(report, HWPICK_DRIVER_TIMED_OUT, detail);
}

#if defined(_WIN32)

/* The driver runs on a second thread, while the first keeps the deadline. If it ends the process,
 * the library reads how from the exit code. */

#include <fcntl.h>
#include <io.h>
#include <process.h>

enum { DRIVER_STACK_BYTES = 8 << 20 };

struct driver_errand {
    hwpick_api api;
    struct hwpick__buffer report;
    HANDLE done;
};

/* Drivers also hang when they are told that a thread or the process is ending. */
static int end_at_once(DWORD code)
{
    TerminateProcess(GetCurrentProcess(), code);
    return EXIT_SYSTEM;
}

static LONG WINAPI end_without_dialog(EXCEPTION_POINTERS *fault)
{
    end_at_once(fault->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

static unsigned __stdcall run_driver_errand(void *user)
{
    struct driver_errand *errand = user;
    hwpick__driver_ask(errand->api, NULL, &errand->report);
    SetEvent(errand->done);
    Sleep(INFINITE);
    return 0;
}

/* Drivers print, so the standard output becomes the standard error. */
static FILE *take_output(void)
{
    int fd = _dup(1);
    if (fd < 0)
        return NULL;
    _setmode(fd, _O_BINARY);
    _dup2(2, 1);
    SetStdHandle(STD_OUTPUT_HANDLE, GetStdHandle(STD_ERROR_HANDLE));
    return _fdopen(fd, "wb");
}

static int serve_request(hwpick_api api, uint64_t wait_ms)
{
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    SetUnhandledExceptionFilter(end_without_dialog);
    SetDllDirectoryW(L""); /* What a driver loads in turn does not come from the current folder. */
    FILE *out = take_output();
    if (!out || fputs(HWPICK__HELPER_AT_RISK, out) < 0 || fflush(out) != 0)
        return EXIT_SYSTEM;
    struct driver_errand errand = {.api = api, .done = CreateEventW(NULL, TRUE, FALSE, NULL)};
    struct hwpick__buffer report = {0};
    if (!errand.done || !_beginthreadex(NULL, DRIVER_STACK_BYTES, run_driver_errand, &errand,
                                        STACK_SIZE_PARAM_IS_A_RESERVATION, NULL))
        hwpick__report_trouble(&report, HWPICK_DRIVER_NO_HELPER,
                               "cannot start a thread for the driver");
    else if (WaitForSingleObject(errand.done, (DWORD)wait_ms) == WAIT_OBJECT_0)
        report = errand.report;
    else
        report_silence(wait_ms, &report);
    return end_at_once(print_capture(api, &report, out) ? 0 : EXIT_SYSTEM);
}

#else

/* The driver runs in a child. This process never loads one, so it can always say how the child
 * ended and exit on time, even if the host reaps children or the child is stuck in the kernel. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/prctl.h>
#include <sys/syscall.h>
#elif defined(__APPLE__)
#include <mach-o/dyld.h>
#endif

/* Android kills a process for a system call that it does not know. */
static void close_inherited_files(void)
{
#if defined(SYS_close_range) && !defined(__ANDROID__)
    if (syscall(SYS_close_range, 3U, ~0U, 0U) == 0)
        return;
#endif
    /* The limit may be in the millions, and descriptors are handed out from the lowest. */
    enum { MOST_FILES_CLOSED = 4096 };
    for (int fd = 3; fd < MOST_FILES_CLOSED; fd++)
        close(fd);
}

/* The host's signal settings and open files outlive exec(), and are none of a driver's business. */
static void shed_inheritance(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGCHLD, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    close_inherited_files();
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
}

/* The report ends with a NUL, so that one which was cut short is known to be. */
_Noreturn static void run_driver(hwpick_api api, int report_fd)
{
#if defined(__linux__)
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    dup2(STDERR_FILENO, STDOUT_FILENO); /* Drivers print. */
    struct hwpick__buffer report = {0};
    hwpick__driver_ask(api, getenv("LD_LIBRARY_PATH"), &report);
    FILE *stream = report.failed ? NULL : fdopen(report_fd, "w");
    bool sent =
        stream && fwrite(report.text, report.len + 1, 1, stream) == 1 && fflush(stream) == 0;
    _exit(sent ? 0 : EXIT_SYSTEM); /* Drivers also hang in their exit handlers. */
}

static bool is_whole(const struct hwpick__buffer *report)
{
    return report->len && report->text[report->len - 1] == '\0';
}

/* False if the deadline came first. */
static bool read_report(int fd, uint64_t deadline_ns, struct hwpick__buffer *report)
{
    for (uint64_t now_ns; !is_whole(report);) {
        if ((now_ns = hwpick__now_ns()) >= deadline_ns)
            return false;
        struct pollfd waiting = {.fd = fd, .events = POLLIN};
        if (poll(&waiting, 1, (int)((deadline_ns - now_ns) / HWPICK_MS) + 1) <= 0)
            continue;
        char chunk[4096];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got <= 0 || report->failed)
            break;
        hwpick__buffer_add(report, chunk, (size_t)got);
    }
    return true;
}

/* Reaps it if it goes soon: in a container there may be no init to do that. */
static int end_child(pid_t child, bool is_going)
{
    if (!is_going)
        kill(child, SIGKILL);
    int status = 0;
    uint64_t deadline_ns = hwpick__now_ns() + 250 * HWPICK_MS;
    while (waitpid(child, &status, WNOHANG) == 0 && hwpick__now_ns() < deadline_ns)
        hwpick__sleep_ns(HWPICK_MS / 10);
    return status;
}

static void supervise(pid_t child, int fd, uint64_t wait_ms, struct hwpick__buffer *report)
{
    bool in_time = read_report(fd, hwpick__now_ns() + wait_ms * HWPICK_MS, report);
    int status = end_child(child, in_time);
    if (is_whole(report))
        return;
    report->len = 0;
    if (!in_time) {
        report_silence(wait_ms, report);
        return;
    }
    char detail[128];
    if (WIFSIGNALED(status))
        snprintf(detail, sizeof detail, "the driver died of signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(detail, sizeof detail, "the driver exited with status %d", WEXITSTATUS(status));
    hwpick__report_trouble(report, HWPICK_DRIVER_CRASHED, detail);
}

/* Apple's frameworks may not be used in a forked child, so there it starts afresh. */
_Noreturn static void become_driver(hwpick_api api, int report_fd)
{
#if defined(__APPLE__)
    char self[HWPICK__PATH_BYTES];
    if (_NSGetExecutablePath(self, &(uint32_t){sizeof self}) == 0 &&
        dup2(report_fd, STDOUT_FILENO) >= 0)
        execl(self, self, "--driver", hwpick_api_name(api), (char *)NULL);
#endif
    run_driver(api, report_fd);
}

static void ask_in_child(hwpick_api api, uint64_t wait_ms, struct hwpick__buffer *report)
{
    int ends[2];
    pid_t child = hwpick__pipe_open(ends) ? fork() : -1;
    if (child == 0)
        become_driver(api, ends[1]);
    if (child < 0) {
        hwpick__fail_errno(errno, "start", "a process for the driver");
        hwpick__report_trouble(report, HWPICK_DRIVER_NO_HELPER, hwpick_last_error());
        return;
    }
    close(ends[1]);
    supervise(child, ends[0], wait_ms, report);
}

static int serve_request(hwpick_api api, uint64_t wait_ms)
{
    shed_inheritance();
    struct hwpick__buffer report = {0};
    ask_in_child(api, wait_ms, &report);
    bool printed = print_capture(api, &report, stdout);
    hwpick__buffer_release(&report);
    return printed ? 0 : EXIT_SYSTEM;
}

#endif

int main(int count, char **words)
{
    hwpick_api api;
    uint64_t wait_ms = DEFAULT_WAIT_MS;
#if defined(__APPLE__)
    if (count == 3 && strcmp(words[1], "--driver") == 0 &&
        hwpick__api_parse(hwpick__span_of(words[2]), &api))
        run_driver(api, dup(STDOUT_FILENO));
#endif
    if (count < 2 || count > 3 || !hwpick__api_parse(hwpick__span_of(words[1]), &api) ||
        (count == 3 && !hwpick__parse_u64(hwpick__span_of(words[2]), &wait_ms)) ||
        wait_ms > MAX_WAIT_MS) {
        fputs("usage: hwpick-probe nvml|cuda|hip|level_zero|opencl|vulkan|metal|dxgi [WAIT_MS]\n"
              "libhwpick runs this to ask a GPU driver. See `hwpick probe --drivers`.\n",
              stderr);
        return EXIT_USAGE;
    }
    return serve_request(api, wait_ms);
}
