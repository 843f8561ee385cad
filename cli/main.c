/* The hwpick command. */
#include "commands.h"
#include "common/interrupt.h"
#include "common/jsonl.h"
#include "common/message.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &probe_command,
    &cores_command,
    &identify_command,
    &calibrate_command,
    &explain_command,
    &evaluate_command,
    &merge_command,
    &measure_command,
    &tune_command,
    &policy_command,
    &gate_command,
    &report_command,
    NULL,
};

static const struct command hwpick = {
    .name = "hwpick",
    .summary = "Picks the fastest code path for the machine it runs on",
    .details = "Exit status: 0 fine; 1 a negative verdict; 2 bad usage or input; 3 unknown\n"
               "hardware class; 4 no baseline yet; 5 a system failure.",
    .subcommands = commands,
};

static void repair_inherited_state(void)
{
    /* A file opened later would take a closed stream's number, and be written to in its place.
     * Opening the wrong way round keeps every use of the stream failing. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    /* While it is ignored, children leave no exit status. */
    signal(SIGCHLD, SIG_DFL);
}

static void do_nothing(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    repair_inherited_state();
    /* Writing past `ulimit -f` then fails as on a full disk. Children do not inherit a handler. */
    signal(SIGXFSZ, do_nothing);
    jsonl_set_allocator();
    int status = command_run(&hwpick, argc > 0 ? (size_t)argc - 1 : 0, argv + 1);
    int error = output_flush();
    if (error)
        status = report_error(EXIT_SYSTEM, "cannot write to standard output: %s", strerror(error));
    interrupt_resume();
    return status;
}
