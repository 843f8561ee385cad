/* How a program's starts grow with its operations and with its releases. Each start is a process of
 * its own, and is counted in CPU time. The variants take none, so all of that is hwpick's. */
#include "base/file.h"
#include "stats/robust.h"
#include "timing.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_OPS = 1000, DAILY_OPS = 20, DAYS = 365, ROUNDS = 5, STARTS = 101, UPGRADES = 21 };

static const struct hwpick_variant variants[] = {
    {.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}};

static uint64_t scripted_ns;

static uint64_t scripted_now(void *user)
{
    (void)user;
    return scripted_ns += 20;
}

static void scripted_sleep(void *user, uint64_t duration_ns)
{
    (void)user;
    scripted_ns += duration_ns;
}

static int pass_time(struct hwpick_trial *trial)
{
    scripted_ns += (2000u << 2 * trial->variant) + (100 * trial->sizes[0] >> trial->variant);
    trial->result = 1;
    return 0;
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double start_here_ms(const char *path, unsigned op_count, unsigned version)
{
    static hwpick_op *ops[MOST_OPS];
    double began_ms = cpu_ms();
    hwpick_context *context;
    bench_require(
        hwpick_open(&context, HWPICK_PARAMS(.app = "life", .profile_path = path,
                                            .now_ns = scripted_now, .sleep_ns = scripted_sleep)));
    for (unsigned i = 0; i < op_count; i++) {
        char name[16];
        snprintf(name, sizeof name, "op%04u", i);
        bench_require(hwpick_op_create(
            context, &ops[i],
            HWPICK_OP(.name = name, .dims = "n", .version = version, HWPICK_VARIANTS(variants))));
    }
    for (unsigned i = 0; i < op_count; i++)
        bench_require(hwpick_calibrate_if_needed(
            ops[i], HWPICK_WORKLOAD(.max = {1 << 16}, .run = pass_time), 1000 * HWPICK_MS));
    return cpu_ms() - began_ms;
}

/* Loads a library whose build id is the day. */
static void load_release(uint64_t day)
{
    struct hwpick__buffer code = {0};
    bench_require(hwpick__file_read(RELEASE_PATH, 1 << 20, &code));
    char *id = memmem(code.text, code.len, "rebuild!", sizeof day);
    FILE *copy = id ? fopen("release.so", "wb") : NULL;
    if (id)
        memcpy(id, &day, sizeof day);
    if (!copy || !fwrite(code.text, code.len, 1, copy) || fclose(copy) != 0 ||
        !dlopen("./release.so", RTLD_NOW))
        bench_require(HWPICK__FAIL(HWPICK_ERR_IO, "cannot load a copy of %s", RELEASE_PATH));
    unlink("release.so");
    hwpick__buffer_release(&code);
}

/* Each release is a new build, or else a new version of every operation. */
static bool rebuilds;

static double start_ms(const char *path, unsigned op_count, unsigned day)
{
    int ends[2];
    double spent_ms = 0;
    fflush(stdout);
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        bench_require(hwpick__fail_errno(errno, "start", "a process"));
    if (child == 0) {
        if (rebuilds)
            load_release(day);
        spent_ms = start_here_ms(path, op_count, rebuilds ? 1 : day);
        _exit(write(ends[1], &spent_ms, sizeof spent_ms) < 0);
    }
    close(ends[1]);
    if (read(ends[0], &spent_ms, sizeof spent_ms) != sizeof spent_ms)
        exit(2);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return spent_ms;
}

static bool compare_counts(const char *what, unsigned few, double times[2][ROUNDS], double limit)
{
    double few_ms = hwpick__median(times[0], ROUNDS), many_ms = hwpick__median(times[1], ROUNDS);
    printf("%s: %u operations %.1f ms, %u operations %.1f ms\n", what, few, few_ms, 10 * few,
           many_ms);
    return bench_verdict("  ratio", many_ms / few_ms, limit);
}

static bool operations_cost_in_proportion(unsigned few)
{
    double first[2][ROUNDS], second[2][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < 2; i++) {
            first[i][round] = start_ms("empty", i ? 10 * few : few, 1);
            second[i][round] = start_ms("empty", i ? 10 * few : few, 1);
            unlink("empty");
        }
    }
    bool met = compare_counts("an empty cache", few, first, 12.5);
    return compare_counts("the next start", few, second, 15) && met;
}

static long kilobytes_of(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? (long)(info.st_size / 1000) : 0;
}

static bool compare_days(const char *what, double *first, double *last, size_t count)
{
    double first_ms = hwpick__median(first, count), last_ms = hwpick__median(last, count);
    printf("%s: the first day %.2f ms, after a year %.2f ms\n", what, first_ms, last_ms);
    return bench_verdict("  ratio", last_ms / first_ms, 2);
}

static bool releases_cost_little(void)
{
    unsigned day = 0;
    while (day < DAYS)
        start_ms("year", DAILY_OPS, ++day);
    double first[STARTS], last[STARTS], first_upgrades[UPGRADES], last_upgrades[UPGRADES];
    /* The days differ in how much of the profile is in additions, so there are several. */
    for (size_t round = 0, done = 0; round < UPGRADES; round++) {
        unlink("day");
        first_upgrades[round] = start_ms("day", DAILY_OPS, 1);
        last_upgrades[round] = start_ms("year", DAILY_OPS, ++day);
        for (; done < (round + 1) * STARTS / UPGRADES; done++) {
            first[done] = start_ms("day", DAILY_OPS, 1);
            last[done] = start_ms("year", DAILY_OPS, day);
        }
    }
    printf("%d operations, a new %s daily: the profile grows from %ld KB to %ld KB\n", DAILY_OPS,
           rebuilds ? "build" : "version", kilobytes_of("day"), kilobytes_of("year"));
    unlink("day");
    unlink("year");
    bool met = compare_days("an ordinary start", first, last, STARTS);
    return compare_days("a release's first start", first_upgrades, last_upgrades, UPGRADES) && met;
}

int main(void)
{
    char folder[] = "/tmp/hwpick-life-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        bench_require(hwpick__fail_errno(errno, "create", folder));
    /* Other programs' calibrations spoil nothing here, and need not be waited for. */
    setenv("HWPICK_LOCK", "lock", 1);
    bool met = operations_cost_in_proportion(30);
    met &= operations_cost_in_proportion(100);
    met &= releases_cost_little();
    rebuilds = true;
    met &= releases_cost_little();
    unlink("lock");
    rmdir(folder);
    return met ? 0 : 1;
}
