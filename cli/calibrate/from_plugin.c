/* hwpick calibrate --plugin: the parent, which survives whatever the plug-in does. */
#include "base/buffer.h"
#include "base/clock.h"
#include "common/interrupt.h"
#include "common/message.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/stored.h"
#include "plugin.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_NS (20000 * HWPICK_MS)
/* After Ctrl-C, a call that takes longer than this is given up along with its operation. */
#define INTERRUPT_GRACE_NS (3000 * HWPICK_MS)
#define POLL_NS (10 * HWPICK_MS)

struct outcome {
    enum plugin_phase phase; /* Where the child was when it ended. */
    struct process_end_text end;
    bool hung;
};

_Noreturn static void be_child(plugin_child_fn *work, const struct plugin_task *task)
{
    /* Unbuffered, a plug-in's last words survive its crash. */
    setvbuf(stdout, NULL, _IONBF, 0);
    task->watch->exit_status = work(task);
    task->watch->phase = PLUGIN_FINISHED;
    fflush(NULL);
    /* Not exit(): a plug-in's destructors have nothing left to do but crash or hang. */
    _exit(0);
}

/* Returns the limit that one call overran, or 0 if the child ended by itself. */
static uint64_t wait_for_child(pid_t pid, const struct plugin_task *task, int *wait_status)
{
    uint64_t limit_ns =
        task->settings->timeout_ns ? task->settings->timeout_ns : DEFAULT_TIMEOUT_NS;
    struct stopwatch in_call = {0};
    unsigned calls = task->watch->calls;
    bool told = false;
    while (waitpid(pid, wait_status, WNOHANG) == 0) {
        if (interrupted() && !told) {
            told = kill(pid, interrupt_signal()) == 0;
            limit_ns = INTERRUPT_GRACE_NS;
            in_call = (struct stopwatch){0};
        }
        /* Between calls it may rightly wait for another calibration. */
        if (task->watch->calls != calls || (task->watch->phase == PLUGIN_BETWEEN_CALLS && !told))
            in_call = (struct stopwatch){0};
        calls = task->watch->calls;
        if (stopwatch_read(&in_call) > limit_ns) {
            kill(pid, SIGKILL);
            waitpid(pid, wait_status, 0);
            return limit_ns;
        }
        hwpick__sleep_ns(POLL_NS);
    }
    return 0;
}

static hwpick_status run_child(plugin_child_fn *work, const struct plugin_task *task,
                               struct outcome *outcome)
{
    task->watch->phase = PLUGIN_LOADING;
    task->watch->variant = HWPICK_NO_VARIANT;
    pid_t pid;
    hwpick_status status = process_fork(&pid);
    if (status != HWPICK_OK)
        return status;
    if (pid == 0)
        be_child(work, task);
    int wait_status = 0;
    uint64_t overrun_ns = wait_for_child(pid, task, &wait_status);
    /* A wild write in the child may have reached the shared memory too. */
    unsigned phase = task->watch->phase;
    outcome->phase = phase <= PLUGIN_FINISHED ? (enum plugin_phase)phase : PLUGIN_BETWEEN_CALLS;
    outcome->end = process_end_text(wait_status);
    outcome->hung = overrun_ns > 0;
    if (overrun_ns)
        snprintf(outcome->end.text, sizeof outcome->end.text, "timed out after %s",
                 hwpick__duration_text((double)overrun_ns).text);
    if (outcome->phase != PLUGIN_FINISHED && !task->settings->quiet)
        progress_erase();
    return HWPICK_OK;
}

/* The child wrote all this, and perhaps wildly. */
static struct call_text latest_call(struct plugin_watch *watch)
{
    struct hwpick__arena arena = {0};
    struct hwpick__dims dims;
    watch->dims_text[sizeof watch->dims_text - 1] = '\0';
    struct call_text text = hwpick__dims_parse(&arena, watch->dims_text, &dims) == HWPICK_OK
                                ? call_text(&dims, watch->dims)
                                : (struct call_text){"unknown"};
    hwpick__arena_release(&arena);
    return text;
}

/* For a crash that setting a variant aside cannot get round. */
static int report_lost(const struct plugin_task *task, const struct outcome *outcome,
                       const char *op_name)
{
    static const char *const places[] = {
        [PLUGIN_BETWEEN_CALLS] = "after a call of", [PLUGIN_PREPARE] = "preparing the input for",
        [PLUGIN_RESET] = "resetting the input for", [PLUGIN_SETUP] = "setting up the reference",
        [PLUGIN_RUN] = "in the reference",          [PLUGIN_AGREE] = "comparing the result of",
    };
    const struct plugin_watch *watch = task->watch;
    if (outcome->phase == PLUGIN_LOADING)
        return report_error(EXIT_BAD_INPUT, "plug-in %s: it %s while loading",
                            task->settings->plugin, outcome->end.text);
    const char *variant =
        watch->variant < HWPICK_MAX_VARIANTS ? watch->variants[watch->variant] : NULL;
    return report_error(EXIT_VERDICT, "%s: not calibrated: the plug-in %s %s %s%s%s at size %s",
                        op_name, outcome->end.text, places[outcome->phase], variant ? "'" : "",
                        variant ? variant : "the variants", variant ? "'" : "",
                        latest_call(task->watch).text);
}

static bool can_set_aside(const struct plugin_task *task, const struct outcome *outcome)
{
    unsigned variant = task->watch->variant;
    return (outcome->phase == PLUGIN_RUN || outcome->phase == PLUGIN_SETUP) && variant > 0 &&
           variant < HWPICK_MAX_VARIANTS && !mishaps_rule_out(&task->mishaps, variant);
}

static hwpick_status note_crash(struct plugin_task *task, const struct outcome *outcome)
{
    struct plugin_watch *watch = task->watch;
    bool in_setup = outcome->phase == PLUGIN_SETUP;
    char what[HWPICK__MESSAGE_BYTES];
    snprintf(what, sizeof what, "%s %s%s", outcome->end.text,
             in_setup ? "during set-up" : "at size ", in_setup ? "" : latest_call(watch).text);
    if (!task->mishaps.strikes[watch->variant] || outcome->hung)
        report_warning("%s: the variant '%s' %s; starting again without %s",
                       watch->ops[task->op_index], watch->variants[watch->variant], what,
                       in_setup ? "it" : "such calls");
    return mishaps_add(&task->mishaps, watch->variant, in_setup ? NULL : watch->dims, outcome->hung,
                       what);
}

/* From the profile, so that what is shown is what the program will get. */
static int summarise(const struct plugin_task *task, const char *op_name)
{
    const char *app = *task->watch->app ? task->watch->app : NULL;
    struct stored stored;
    hwpick_status status = stored_open(&stored, task->settings->profile, app);
    stored.silent = true; /* The child has warned already. */
    if (status == HWPICK_OK)
        status = stored_select(&stored, app, op_name);
    int exit_status = EXIT_VERDICT;
    if (status == HWPICK_ERR_NOT_FOUND)
        report_note("%s: nothing was measured", op_name);
    else if (status != HWPICK_OK)
        exit_status = report_status(status);
    else
        exit_status = calibrate_summarise(
            task->settings, (struct route_table){.op = stored.op, .app = app, .name = op_name});
    stored_close(&stored);
    return exit_status;
}

static int calibrate_op(struct plugin_task task)
{
    const char *op_name = task.watch->ops[task.op_index];
    memset(task.watch->passes.is_used, 0, sizeof task.watch->passes.is_used);
    struct outcome outcome;
    hwpick_status status;
    do
        status = run_child(plugin_measure, &task, &outcome);
    while (status == HWPICK_OK && !interrupted() && can_set_aside(&task, &outcome) &&
           (status = note_crash(&task, &outcome)) == HWPICK_OK);
    bool has_crashed = task.mishaps.count > 0;
    hwpick__arena_release(&task.mishaps.arena);
    if (status != HWPICK_OK)
        return report_status(status);
    if (outcome.phase == PLUGIN_FINISHED) {
        int exit_status = task.watch->exit_status == EXIT_FINE ? summarise(&task, op_name)
                                                               : task.watch->exit_status;
        return exit_status == EXIT_FINE && has_crashed ? EXIT_VERDICT : exit_status;
    }
    if (interrupted())
        return report_error(EXIT_VERDICT, "%s: not calibrated: a call did not return", op_name);
    return report_lost(&task, &outcome, op_name);
}

/* By "op" or "app.op". */
static bool is_selected(const struct plugin_task *task, size_t index)
{
    struct hwpick__span wanted = hwpick__span_of(task->settings->op);
    const char *name = task->watch->ops[index];
    return !wanted.len || hwpick__span_is(wanted, name) ||
           (hwpick__span_skip(&wanted, task->watch->app) && hwpick__span_skip(&wanted, ".") &&
            hwpick__span_is(wanted, name));
}

static int calibrate_ops(struct plugin_task task)
{
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(task.settings->op)};
    size_t op_count = task.watch->op_count;
    size_t selected = 0;
    int worst = EXIT_FINE;
    for (task.op_index = 0; task.op_index < op_count && !interrupted(); task.op_index++) {
        hwpick__nearest_offer(&nearest, task.watch->ops[task.op_index]);
        if (!is_selected(&task, task.op_index))
            continue;
        if (selected++ && !task.settings->json && !task.settings->quiet)
            putchar('\n');
        int exit_status = calibrate_op(task);
        worst = exit_status > worst ? exit_status : worst;
    }
    if (interrupted())
        report_note("interrupted: what was finished is saved");
    else if (!selected)
        return report_error(EXIT_BAD_INPUT, "plug-in %s: it has no operation '%s'%s",
                            task.settings->plugin, task.settings->op, suggest(&nearest, "").text);
    return worst;
}

static int calibrate_plugin(struct plugin_task task)
{
    struct outcome outcome;
    hwpick_status status = run_child(plugin_list, &task, &outcome);
    if (status != HWPICK_OK)
        return report_status(status);
    if (outcome.phase != PLUGIN_FINISHED)
        return report_lost(&task, &outcome, task.settings->plugin);
    return task.watch->exit_status == EXIT_FINE ? calibrate_ops(task) : task.watch->exit_status;
}

int calibrate_from_plugin(const struct calibrate_settings *settings)
{
    struct plugin_watch *watch =
        mmap(NULL, sizeof *watch, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (watch == MAP_FAILED)
        return report_error(EXIT_SYSTEM, "cannot map shared memory: %s", strerror(errno));
    interrupt_defer();
    int exit_status = calibrate_plugin((struct plugin_task){.settings = settings, .watch = watch});
    munmap(watch, sizeof *watch);
    return exit_status;
}
