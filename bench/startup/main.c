/* The cost of starting up, in fresh processes, beside cpu_features, cpuinfo and hwloc. */
#include "base/status.h"
#include "inputs.h"
#include "operation.h"
#include "stats/robust.h"
#include "timing.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 201,
    LARGE_ROUNDS = 51,
    TREE_ROUNDS = 7,
    MAX_RUNNERS = 3,
    PROFILE_BYTES = 10000,
    PATH_BYTES = 4096
};
enum { LARGE_FLEET_BYTES = 40000000 };

static const char *self;

/* A program named after this one, and its arguments. */
struct runner {
    const char *library;
    char *arguments[3];
};

static double run_once_us(const struct runner *runner)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s_%s", self, runner->library);
    char *argv[] = {path, runner->arguments[0], runner->arguments[1], runner->arguments[2], NULL};
    /* hwloc is spared its plug-ins, which look for GPUs. */
    char *environment[] = {"HWLOC_PLUGINS_PATH=", NULL};
    int ends[2];
    if (pipe(ends) != 0)
        bench_require(hwpick__fail_errno(errno, "make a pipe for", path));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    int status = 1;
    char answer[32] = "";
    if (posix_spawn(&child, path, &actions, NULL, argv, environment) == 0)
        waitpid(child, &status, 0);
    if (status != 0 || read(ends[0], answer, sizeof answer - 1) <= 0)
        bench_require(HWPICK__FAIL(HWPICK_ERR_WORKLOAD, "%s failed", path));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    close(ends[1]);
    return strtod(answer, NULL) / 1000;
}

/* The runners take turns. */
static void median_us(const struct runner *runners, size_t count, size_t rounds, double *medians)
{
    static double times[MAX_RUNNERS][ROUNDS];
    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            times[i][round] = run_once_us(&runners[i]);
    for (size_t i = 0; i < count; i++)
        medians[i] = hwpick__median(times[i], rounds);
}

static bool race(const char *what, char *mode, char *file, const char *peer, double at_most)
{
    const struct runner runners[] = {{"hwpick", {mode, file, "own"}}, {peer, {NULL}}};
    double us[2];
    median_us(runners, 2, ROUNDS, us);
    printf("%s: hwpick %.1f us, %s %.1f us\n", what, us[0], peer, us[1]);
    return bench_verdict("  ratio", us[0] / us[1], at_most);
}

/* No library that allocates can start in less. */
static void show_floor(void)
{
    double us;
    median_us(&(struct runner){"calloc", {NULL}}, 1, ROUNDS, &us);
    printf("a process's first calloc() alone: %.1f us\n", us);
}

static bool loads_from_fleet(const char *folder, const char *single)
{
    static const struct {
        const char *what;
        struct fleet fleet;
        char *expected;
    } cases[] = {
        {"is in it", {1000, 4, true}, "own"},
        {"is not", {1000, 4, false}, "rules"},
        {"borrows, among 4 kinds", {1000, 4, false}, "borrowed"},
        {"borrows, among 1,000 kinds", {1000, 1000, false}, "borrowed"},
    };
    bool met = true;
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++) {
        char path[64];
        snprintf(path, sizeof path, "%s/fleet%zu", folder, i);
        size_t bytes = write_fleet(path, single, cases[i].fleet);
        const struct runner runners[] = {{"hwpick", {"file", path, cases[i].expected}},
                                         {"hwpick", {"memory", path, cases[i].expected}}};
        double us[2];
        median_us(runners, 2, ROUNDS, us);
        printf("a fleet of %zu bytes, for a machine that %s: %.1f us, from memory %.1f us\n", bytes,
               cases[i].what, us[0], us[1]);
        met &= bench_verdict("  milliseconds", (us[0] > us[1] ? us[0] : us[1]) / 1000, 2);
    }
    return met;
}

/* Text that the program does not keep must be copied, and has no target. */
static bool starts_large(const char *what, char *path, const char *routing, size_t number)
{
    char expected[16];
    snprintf(expected, sizeof expected, "%s%zu", routing, number);
    const struct runner runners[] = {{"hwpick", {"file", path, expected}},
                                     {"hwpick", {"kept", path, expected}},
                                     {"hwpick", {"memory", path, expected}}};
    double us[MAX_RUNNERS];
    median_us(runners, 2, LARGE_ROUNDS, us);
    median_us(runners + 2, 1, 3, us + 2);
    printf("  %s: %.0f us, from kept text %.0f us, from other text %.0f us\n", what, us[0], us[1],
           us[2]);
    return bench_verdict("    milliseconds", (us[0] > us[1] ? us[0] : us[1]) / 1000, 2);
}

static bool starts_large_in_fleet(const char *folder, const char *single, size_t bytes,
                                  size_t number)
{
    char path[64], what[80];
    snprintf(path, sizeof path, "%s/large-fleet", folder);
    unsigned machines = (unsigned)(LARGE_FLEET_BYTES / bytes);
    bool met = true;
    for (int has_ours = 1; has_ours >= 0; has_ours--) {
        remove(path);
        size_t fleet_bytes = write_fleet(path, single, (struct fleet){machines, 2, has_ours});
        snprintf(what, sizeof what, "%s %u machines in %zu bytes",
                 has_ours ? "among" : "borrowing from", machines, fleet_bytes);
        met &= starts_large(what, path, has_ours ? "own" : "borrowed", number);
    }
    return met;
}

static bool starts_whatever_the_timings(const char *folder)
{
    bool met = true;
    for (size_t i = 0; i < HWPICK__COUNT(large_operations); i++) {
        const struct large_operation *large = &large_operations[i];
        char path[64];
        snprintf(path, sizeof path, "%s/%s", folder, large->name);
        size_t leaves;
        size_t bytes = write_large_profile(path, large, &leaves);
        printf("%zu calls x %zu variants x %zu dimensions, %zu leaves, %zu bytes\n", large->calls,
               large->variant_count, large->rank, leaves, bytes);
        met &= starts_large("alone", path, "own", i);
        met &= starts_large_in_fleet(folder, path, bytes, i);
    }
    return met;
}

static bool scales_linearly(const char *folder)
{
    static const unsigned cpus[MAX_RUNNERS] = {256, 1024, 4096};
    char roots[MAX_RUNNERS][64];
    struct runner runners[MAX_RUNNERS];
    for (size_t i = 0; i < MAX_RUNNERS; i++) {
        snprintf(roots[i], sizeof roots[i], "%s/%u", folder, cpus[i]);
        write_machine_tree(roots[i], cpus[i]);
        runners[i] = (struct runner){"hwpick", {"describe", roots[i]}};
    }
    double us[MAX_RUNNERS];
    median_us(runners, MAX_RUNNERS, TREE_ROUNDS, us);
    for (size_t i = 0; i < MAX_RUNNERS; i++)
        printf("a synthetic tree of %4u CPUs: %6.1f ms, %.1f us a CPU\n", cpus[i], us[i] / 1000,
               us[i] / cpus[i]);
    return bench_verdict("  time a CPU, largest over smallest", us[2] / cpus[2] / (us[0] / cpus[0]),
                         1.25);
}

int main(int argc, char **argv)
{
    (void)argc;
    self = argv[0];
    char folder[] = "/tmp/hwpick-startup-XXXXXX";
    if (!mkdtemp(folder))
        bench_require(hwpick__fail_errno(errno, "create", folder));
    char profile[64];
    char what[80];
    snprintf(profile, sizeof profile, "%s/profile", folder);
    snprintf(what, sizeof what, "with cpu.threads and a profile of %zu bytes",
             write_profile(profile, PROFILE_BYTES));

    show_floor();
    bool met = race("open, create and first pick", "features", NULL, "cpu_features", 1);
    met &= race(what, "file", profile, "cpuinfo", 1.25);
    met &= loads_from_fleet(folder, profile);
    met &= starts_whatever_the_timings(folder);
    met &= race("the full description", "describe", NULL, "hwloc", 0.5);
    met &= scales_linearly(folder);
    remove_tree(folder);
    return met ? 0 : 1;
}
