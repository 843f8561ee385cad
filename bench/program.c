#include "program.h"

#include "base/clock.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 32 };

static char scratch[64];

void program_enter_scratch(void)
{
    snprintf(scratch, sizeof scratch, "/tmp/hwpick-bench-XXXXXX");
    program_require(mkdtemp(scratch) && chdir(scratch) == 0, "make a scratch folder");
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    return remove(path);
}

void program_leave_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void become_program(const char *arguments, const char *stdin_path)
{
    char words[512], *rest;
    char *argv[MAX_ARGUMENTS + 1] = {NULL};
    snprintf(words, sizeof words, "hwpick %s", arguments);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        argv[i] = strtok_r(i ? NULL : words, " ", &rest);
    int input = open(stdin_path, O_RDONLY), null = open("/dev/null", O_WRONLY);
    if (input >= 0 && null >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
        dup2(null, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0)
        execv(HWPICK_PROGRAM, argv);
    _exit(127);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

struct program_cost program_run(const char *arguments, const char *stdin_path)
{
    uint64_t start_ns = hwpick__now_ns();
    pid_t child = fork();
    if (child == 0)
        become_program(arguments, stdin_path);
    int status;
    struct rusage usage = {0};
    program_require(child > 0 && wait4(child, &status, 0, &usage) == child && status == 0,
                    arguments);
    return (struct program_cost){(double)(hwpick__now_ns() - start_ns) / 1e9,
                                 seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
                                 (double)usage.ru_maxrss * 1024 / 1e6};
}
