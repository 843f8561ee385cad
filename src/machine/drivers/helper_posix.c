#include "machine/drivers/helper_run.h"

#if !defined(_WIN32)

#include "base/clock.h"
#include "base/env.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <crt_externs.h>
#include <dlfcn.h>
/* Only a program may name the variable there, and not a shared library. */
#define environ (*_NSGetEnviron())
#endif

/* The build says where it installs the helper. */
#ifndef HWPICK_HELPER_FROM_BIN
#define HWPICK_HELPER_FROM_BIN "../lib/hwpick"
#endif
#ifndef HWPICK_HELPER_FOLDER
#define HWPICK_HELPER_FOLDER "/usr/local/lib/hwpick"
#endif

enum { MAPS_MAX_BYTES = 64 << 20 };

#if defined(__APPLE__)

/* The file that holds this code. A relative name is of no use, since the host may have moved. */
static hwpick_status find_own_file(char path[HWPICK__PATH_BYTES])
{
    static const char landmark[] = "hwpick";
    Dl_info info;
    if (!dladdr(landmark, &info) || info.dli_fname[0] != '/' || !realpath(info.dli_fname, path))
        path[0] = '\0';
    return HWPICK_OK;
}

#else

/* The file that holds this code: the shared library, or the program that it is linked into. Unlike
 * dladdr(), the kernel's map gives a whole path for both, even after a chdir(). */
static hwpick_status find_own_file(char path[HWPICK__PATH_BYTES])
{
    static const char landmark[] = "hwpick";
    struct hwpick__buffer maps = {0};
    hwpick_status status = hwpick__file_read("/proc/self/maps", MAPS_MAX_BYTES, &maps);
    struct hwpick__span rest = {maps.text, status == HWPICK_OK ? maps.len : 0}, line, from, to;
    path[0] = '\0';
    for (uint64_t start, end; !path[0] && hwpick__span_next(&rest, '\n', &line);) {
        const char *file = memchr(line.at, '/', line.len);
        if (file && hwpick__span_next(&line, '-', &from) && hwpick__span_word(&line, &to) &&
            hwpick__parse_hex(from, &start) && hwpick__parse_hex(to, &end) &&
            start <= (uintptr_t)landmark && (uintptr_t)landmark < end)
            snprintf(path, HWPICK__PATH_BYTES, "%.*s", (int)(line.at + line.len - file), file);
    }
    hwpick__buffer_release(&maps);
    return status;
}

#endif

/* A folder near the program may be anyone's, as /tmp/lib is for /tmp/build/app. */
static bool is_trusted_helper(const char *path, uid_t library_owner)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && !(info.st_mode & S_IWOTH) &&
           (info.st_uid == 0 || info.st_uid == geteuid() || info.st_uid == library_owner);
}

hwpick_status hwpick__helper_find(char path[HWPICK__PATH_BYTES])
{
    static const char *const places[] = {".", "hwpick", HWPICK_HELPER_FROM_BIN};
    char own[HWPICK__PATH_BYTES] = "";
    struct stat info;
    if (!hwpick__is_privileged() && find_own_file(own) == HWPICK_ERR_NO_MEMORY)
        return HWPICK_ERR_NO_MEMORY;
    uid_t owner = stat(own, &info) == 0 ? info.st_uid : 0;
    char *slash = strrchr(own, '/');
    for (size_t i = 0; slash && i < HWPICK__COUNT(places); i++)
        if (snprintf(path, HWPICK__PATH_BYTES, "%.*s/%s/hwpick-probe", (int)(slash - own), own,
                     places[i]) < HWPICK__PATH_BYTES &&
            is_trusted_helper(path, owner))
            return HWPICK_OK;
    snprintf(path, HWPICK__PATH_BYTES, "%s/hwpick-probe", HWPICK_HELPER_FOLDER);
    if (is_trusted_helper(path, owner))
        return HWPICK_OK;
    return HWPICK__FAIL(
        HWPICK_ERR_NOT_FOUND,
        "hwpick-probe is neither beside %.400s nor in %s; HWPICK_HELPER can name it",
        slash ? own : "the library", HWPICK_HELPER_FOLDER);
}

/* Returns an errno value. Unlike fork(), this runs none of the host's handlers. */
static int spawn_with_output(const char *path, char *const *words, int output_fd, pid_t *pid)
{
    static char *const no_variables[] = {NULL};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error)
        error = posix_spawn(pid, path, &actions, NULL, words,
                            hwpick__is_privileged() || !environ ? no_variables : environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

hwpick_status hwpick__helper_start(struct hwpick__helper_run *run, const char *path,
                                   const char *api, const char *wait_ms)
{
    int ends[2];
    if (!hwpick__pipe_open(ends))
        return hwpick__fail_errno(errno, "make a pipe for", path);
    char *words[] = {(char *)path, (char *)api, (char *)wait_ms, NULL};
    pid_t pid = 0;
    int error = spawn_with_output(path, words, ends[1], &pid);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return hwpick__fail_errno(error, "run", path);
    }
    *run = (struct hwpick__helper_run){.started = true, .process = pid, .fd = ends[0]};
    return HWPICK_OK;
}

static void read_helper(struct hwpick__helper_run *run)
{
    char chunk[4096];
    ssize_t got = read(run->fd, chunk, sizeof chunk);
    if (got < 0 && errno == EINTR)
        return;
    if (got <= 0 || !hwpick__helper_took(run, chunk, (size_t)got)) {
        close(run->fd);
        run->fd = -1;
    }
}

void hwpick__helpers_read(struct hwpick__helper_run runs[HWPICK__API_COUNT], uint64_t deadline_ns)
{
    for (uint64_t now_ns; (now_ns = hwpick__now_ns()) < deadline_ns;) {
        struct pollfd pipes[HWPICK__API_COUNT];
        bool any = false;
        for (size_t i = 0; i < HWPICK__API_COUNT; i++) {
            pipes[i] = (struct pollfd){.fd = runs[i].fd, .events = POLLIN};
            any |= runs[i].fd >= 0;
        }
        if (!any)
            return;
        if (poll(pipes, HWPICK__API_COUNT, (int)((deadline_ns - now_ns) / HWPICK_MS) + 1) <= 0)
            continue;
        for (size_t i = 0; i < HWPICK__API_COUNT; i++)
            if (pipes[i].revents)
                read_helper(&runs[i]);
    }
}

/* The host may have reaped it, after which its id is no longer ours to signal. */
void hwpick__helper_end(struct hwpick__helper_run *run, uint64_t deadline_ns)
{
    bool killed = false;
    while (waitpid(run->process, NULL, WNOHANG) == 0 && hwpick__now_ns() < deadline_ns) {
        killed = killed || kill(run->process, SIGKILL) == 0;
        hwpick__sleep_ns(HWPICK_MS / 10);
    }
    if (run->fd >= 0)
        close(run->fd);
    run->fd = -1;
}

#endif
