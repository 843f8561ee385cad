/* One start of the program: it opens, calibrates if needed, has its routes judged and closes. */
#include "lives.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLOCK_READING_NS = 20, PREPARE_NS = 100 };

/* The truth about the latest call, since most runs repeat it. */
struct latest {
    unsigned variant;
    uint64_t call[2];
    double ns;
    bool wrong, fails, crashes;
};

struct process {
    struct callbacks callbacks; /* First, for the module. */
    struct life *life;
    struct events due; /* Each is cleared once it has happened. */
    uint64_t random, steps;
    double now_ns, slowdown;
    bool warm[MOST_VARIANTS], answered_wrong[MOST_VARIANTS];
    struct latest latest;
    uint64_t input;             /* Of the latest check, */
    unsigned answering, erring; /* and the variants that have had it. */
};

static void die(void)
{
    fflush(stdout);
    raise(SIGKILL);
}

static void spend(struct process *process, double ns, const char *place)
{
    struct events *due = &process->due;
    process->now_ns += ns;
    process->steps++;
    if (due->pause_ns > 0 && (due->pause_at_step ? process->steps >= due->pause_at_step
                                                 : process->now_ns >= due->pause_at_ns)) {
        tell(process->life, "  paused for %.1f ms at %.3f ms, in %s", due->pause_ns / 1e6,
             process->now_ns / 1e6, place);
        process->now_ns += due->pause_ns;
        due->pause_ns = 0;
    }
    if (due->kill_at_ns > 0 && process->now_ns >= due->kill_at_ns) {
        tell(process->life, "  killed at %.3f ms, in %s; the latest run was v%u's at n = %" PRIu64,
             due->kill_at_ns / 1e6, place, process->latest.variant, process->latest.call[0]);
        process->life->history->was_killed = true;
        die();
    }
}

/* Noise comes in stretches, as on a real machine: each reading of the clock starts one. */
static uint64_t now_ns(void *user)
{
    struct process *process = user;
    process->slowdown = 1 + process->life->script.noise * hwpick__random_unit(&process->random);
    spend(process, CLOCK_READING_NS, "a reading of the clock");
    return (uint64_t)process->now_ns;
}

static void sleep_ns(void *user, uint64_t duration_ns)
{
    spend(user, (double)duration_ns, "a sleep");
}

static void look_up(struct process *process, const struct hwpick_trial *trial)
{
    struct life *life = process->life;
    const struct script *script = &life->script;
    const struct variant *variant = &variants_of(life)[trial->variant];
    const uint64_t *call = trial->sizes;
    process->latest = (struct latest){
        .variant = trial->variant,
        .call = {call[0], call[1]},
        .ns = cost_ns(script, variant, call),
        .wrong = among(script, variant->wrong, call),
        .fails = among(script, variant->fails, call) || process->due.failing == trial->variant,
        .crashes = among(script, variant->crashes, call),
    };
    if (!among(script, variant->valid, call))
        blame(life, OUTSIDE_VALID);
    if (life->verbosity > 1)
        tell(life, "    %.3f ms: v%u at %" PRIu64 ", %" PRIu64 " takes %.0f ns%s",
             process->now_ns / 1e6, trial->variant, call[0], call[1], process->latest.ns,
             trial->checking ? ", checked" : "");
}

/* Notes a fault, and tells of it the first time. Returns whether it had been noted. */
static bool note(struct process *process, bool *noted, const char *what)
{
    bool before = *noted;
    if (!before)
        tell(process->life, "  v%u %s at %" PRIu64 ", %" PRIu64 " after %.3f ms",
             process->latest.variant, what, process->latest.call[0], process->latest.call[1],
             process->now_ns / 1e6);
    *noted = true;
    return before;
}

/* A wrong answer can be known once another variant has answered on the same input. */
static void compare_answers(struct process *process, const struct hwpick_trial *trial)
{
    if (trial->input != process->input)
        process->answering = process->erring = 0;
    process->input = trial->input;
    process->answering |= 1u << trial->variant;
    process->erring |= (unsigned)process->latest.wrong << trial->variant;
    for (unsigned i = 0; process->answering & (process->answering - 1) && i < MOST_VARIANTS; i++) {
        if (process->erring >> i & 1 && !process->answered_wrong[i])
            tell(process->life, "  v%u gave a wrong answer at %" PRIu64 ", %" PRIu64, i,
                 trial->sizes[0], trial->sizes[1]);
        process->answered_wrong[i] |= process->erring >> i & 1;
        process->life->history->of[process->due.build][i].answered_wrong |=
            process->answered_wrong[i];
    }
}

static int run(struct hwpick_trial *trial)
{
    struct process *process = trial->user;
    struct life *life = process->life;
    struct history *history = life->history;
    const struct latest *latest = &process->latest;
    unsigned variant = trial->variant, build = process->due.build;
    if (!history->runs++ || variant != latest->variant || trial->sizes[0] != latest->call[0] ||
        trial->sizes[1] != latest->call[1])
        look_up(process, trial);

    double ns = latest->ns * process->slowdown;
    if (!process->warm[variant])
        ns += variants_of(life)[variant].first_call_ns;
    process->warm[variant] = true;
    spend(process, ns, "a run");

    if (latest->crashes) {
        if (note(process, &history->of[build][variant].crashed, "crashed"))
            blame(life, CRASHED_AGAIN);
        die();
    }
    if (process->due.fail_once_at_ns > 0 && process->now_ns >= process->due.fail_once_at_ns) {
        process->due.fail_once_at_ns = 0;
        note(process, &(bool){false}, "failed once");
        return 1;
    }
    history->saw_failing |= variant == process->due.failing;
    if (latest->fails)
        return 1;
    trial->result = trial->input + trial->sizes[0] + (latest->wrong ? variant : 0);
    if (trial->checking)
        compare_answers(process, trial);
    return 0;
}

static int prepare(struct hwpick_trial *trial)
{
    spend(trial->user, PREPARE_NS, "prepare");
    return 0;
}

static int setup(struct hwpick_trial *trial)
{
    struct process *process = trial->user;
    spend(process, variants_of(process->life)[trial->variant].setup_ns, "a set-up");
    return 0;
}

static void log_line(void *user, hwpick_log_level level, const char *message)
{
    struct history *history = ((struct life *)user)->history;
    history->mistaken_kill |= history->was_killed && strstr(message, "or was killed");
    tell(user, "  %s: %s", level == HWPICK_LOG_WARNING ? "warning" : "log", message);
}

static void require(bool holds, const char *(*explain)(void))
{
    if (holds)
        return;
    fprintf(stderr, "lives: %s\n", explain());
    exit(2);
}

static const char *loader_error(void)
{
    return dlerror();
}

static const char *process_error(void)
{
    return "a start could not be played, or died unscripted";
}

static hwpick_op *create_op(const struct life *life, hwpick_context *context, struct module *module)
{
    static const char *const dims[] = {"n", "n, m", "n, kind:{a,b,c}"};
    const struct script *script = &life->script;
    char texts[MOST_VARIANTS][2][TEXT_BYTES];
    for (unsigned i = 0; i < script->variant_count; i++) {
        const struct variant *variant = &variants_of(life)[i];
        module->variants[i] = (struct hwpick_variant){
            .name = module->names[i],
            .when = when_text(script, variant, texts[i][0]),
            .valid = calls_text(script, variant->valid, texts[i][1]),
            .version = variant->version,
        };
    }
    hwpick_op *op;
    hwpick_status status = hwpick_op_create(
        context, &op,
        HWPICK_OP(.name = module->op_name, .dims = dims[script->form],
                  .version = script->builds[events_of(life)->build].version,
                  .variants = module->variants, .variant_count = script->variant_count,
                  .variant_size = sizeof *module->variants));
    require(status == HWPICK_OK, hwpick_last_error);
    return op;
}

static void calibrate(struct process *process, hwpick_op *op, const struct module *module)
{
    struct life *life = process->life;
    const struct script *script = &life->script;
    hwpick_status status = hwpick_calibrate_if_needed(
        op,
        HWPICK_WORKLOAD(.user = process, .min = {script->least_n, script->form == TWO_SIZES},
                        .max = {process->due.top_n, script->top_m}, .run = module->run,
                        .prepare = module->prepare, .setup = module->setup),
        script->budget_ns);
    tell(life, "  %" PRIu64 " runs in %.3f ms: %s", life->history->runs, process->now_ns / 1e6,
         status == HWPICK_OK ? "ok" : hwpick_last_error());
}

static void play_here(struct life *life)
{
    char path[sizeof MODULE_FOLDER + 32];
    snprintf(path, sizeof path, MODULE_FOLDER "/lives_build_%u.so", events_of(life)->build);
    void *library = dlopen(path, RTLD_NOW);
    struct module *module = library ? dlsym(library, "lives_module") : NULL;
    require(module, loader_error);

    struct process process = {
        .callbacks = {run, prepare, setup},
        .life = life,
        .due = *events_of(life),
        .random = life->script.seed * MOST_STARTS + life->start,
        .slowdown = 1,
    };
    hwpick_context *context;
    hwpick_status status = hwpick_open(
        &context,
        HWPICK_PARAMS(.app = "lives", .flags = HWPICK_OPEN_NO_ENVIRONMENT,
                      .profile_path = "profile", .lock_path = "lock", .now_ns = now_ns,
                      .sleep_ns = sleep_ns, .clock_user = &process, .log = log_line,
                      .log_user = life,
                      .log_level = life->verbosity > 1 ? HWPICK_LOG_DEBUG : HWPICK_LOG_WARNING));
    require(status == HWPICK_OK, hwpick_last_error);
    hwpick_op *op = create_op(life, context, module);
    calibrate(&process, op, module);
    life->history->lived = true;
    life->history->was_killed = false;
    for (unsigned i = 0; i < MOST_VARIANTS; i++)
        life->history->of[process.due.build][i].known_wrong |= process.answered_wrong[i];
    if (life->verbosity && life->history->runs)
        tell_routes(life, op);
    judge_routes(life, op);
    hwpick_close(context);
    dlclose(library);
}

static bool may_die(const struct life *life)
{
    for (unsigned i = 0; i < life->script.variant_count; i++)
        if (variants_of(life)[i].crashes.kind != NO_CALL)
            return true;
    return events_of(life)->kill_at_ns > 0;
}

void play_start(struct life *life)
{
    life->history->lived = false;
    life->history->runs = 0;
    life->history->saw_failing = false;
    if (!may_die(life)) {
        play_here(life);
        return;
    }
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        play_here(life);
        fflush(stdout);
        _exit(0);
    }
    int status = 0;
    require(child > 0 && waitpid(child, &status, 0) == child, process_error);
    require(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL), process_error);
}
