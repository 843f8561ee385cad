/* Plays many lives in parallel and prints the figures, or replays one. */
#include "lives.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SEEDS_SHOWN = 16 };

static const char usage[] =
    "Usage: lives [--lives COUNT] [--from SEED] [--jobs COUNT] [--without KINDS] [--only KINDS]\n"
    "       lives --replay SEED [--calls] [--without KINDS] [--only KINDS]\n"
    "KINDS, between commas: pauses kills crashes failures wrong rebuilds widening slow noise\n"
    "Exits with 1 if a target is missed, and with 2 if a life cannot be played.\n";

struct options {
    uint64_t lives, from, jobs;
    unsigned hardships;
    int verbosity;
};

static void fail(const char *what)
{
    perror(what);
    exit(2);
}

static void misused(void)
{
    fputs(usage, stderr);
    exit(2);
}

static unsigned parse_hardships(char *list)
{
    static const char *const names[] = {"pauses",   "kills",    "crashes", "failures", "wrong",
                                        "rebuilds", "widening", "slow",    "noise"};
    unsigned hardships = 0;
    for (const char *name = strtok(list, ","); name; name = strtok(NULL, ",")) {
        unsigned i = 0;
        while (strcmp(name, names[i]) != 0)
            if (++i == sizeof names / sizeof *names)
                misused();
        hardships |= 1u << i;
    }
    return hardships;
}

static uint64_t parse_number(const char *text)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (*end || *text == '-' || !number)
        misused();
    return number;
}

static struct options parse_options(char **words)
{
    struct options options = {.lives = 10000, .from = 1, .hardships = ~0u};
    options.jobs = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    int detail = 1;
    while (*words) {
        const char *option = *words++;
        if (strcmp(option, "--calls") == 0) {
            detail = 2;
            continue;
        }
        char *value = *words++;
        if (!value)
            misused();
        if (strcmp(option, "--lives") == 0)
            options.lives = parse_number(value);
        else if (strcmp(option, "--from") == 0 || strcmp(option, "--replay") == 0)
            options.from = parse_number(value);
        else if (strcmp(option, "--jobs") == 0)
            options.jobs = parse_number(value);
        else if (strcmp(option, "--without") == 0)
            options.hardships &= ~parse_hardships(value);
        else if (strcmp(option, "--only") == 0)
            options.hardships &= parse_hardships(value);
        else
            misused();
        options.verbosity |= strcmp(option, "--replay") == 0;
    }
    if (options.verbosity) {
        options.verbosity = detail;
        options.lives = options.jobs = 1;
    }
    return options;
}

static void empty_folder(void)
{
    DIR *folder = opendir(".");
    if (!folder)
        fail("opendir");
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlink(entry->d_name);
    closedir(folder);
}

/* In memory if possible: a save waits for the disk. */
static void work(const struct options *options, uint64_t job, struct history *histories)
{
    char in_memory[] = "/dev/shm/hwpick-lives-XXXXXX", on_disk[] = "/tmp/hwpick-lives-XXXXXX";
    const char *folder = mkdtemp(in_memory) ? in_memory : mkdtemp(on_disk);
    if (!folder || chdir(folder) != 0)
        fail("a scratch folder");
    for (uint64_t i = job; i < options->lives; i += options->jobs) {
        struct life life = {.history = &histories[i], .verbosity = options->verbosity};
        write_script(&life.script, options->from + i, options->hardships);
        live(&life);
        empty_folder();
    }
    rmdir(folder);
}

static void play_all(const struct options *options, struct history *histories)
{
    for (uint64_t job = 0; job < options->jobs; job++) {
        pid_t child = fork();
        if (child < 0)
            fail("fork");
        if (child == 0) {
            work(options, job, histories);
            exit(0);
        }
    }
    bool sound = true;
    for (int status; wait(&status) > 0;)
        sound &= status == 0;
    for (uint64_t i = 0; i < options->lives; i++) {
        if (!histories[i].finished) {
            fprintf(stderr, "lives: the life of seed %" PRIu64 " broke off\n", options->from + i);
            exit(2);
        }
    }
    if (!sound)
        exit(2);
}

/* With no signal handler, a kill in a set-up or in a first run of a call looks just like a crash,
 * and the variant may not be run again. So the targets for speed leave those lives out. */
static const struct {
    double share; /* Of lives, at most. Negative: there is no target. */
    bool excused_by_kill;
} targets[OFFENCES] = {
    [OVER_RULES] = {0, true},   [FAR_FROM_BEST] = {0.01, true}, [OVER_RULES_BEYOND] = {-1, false},
    [FAULT_MISSED] = {0, true}, [TENTH_CALLS] = {-1, false},
};

static bool report_offence(const struct options *options, const struct history *histories,
                           enum offence offence)
{
    uint64_t all = 0, clear = 0, judged = 0, guilty = 0, seeds[SEEDS_SHOWN];
    for (uint64_t i = 0; i < options->lives; i++) {
        bool blamed = histories[i].first_start[offence], killed = histories[i].mistaken_kill;
        all += blamed;
        clear += blamed && !killed;
        if (killed && targets[offence].excused_by_kill)
            continue;
        judged++;
        if (blamed && guilty++ < SEEDS_SHOWN)
            seeds[guilty - 1] = options->from + i;
    }
    double allowed = floor(targets[offence].share * (double)judged);
    bool met = targets[offence].share < 0 || (double)guilty <= allowed;
    printf("%-54s %6" PRIu64 " %6" PRIu64, offence_texts[offence], all, clear);
    if (targets[offence].share >= 0)
        printf("  at most %.0f: %s", allowed, met ? "met" : "MISSED");
    for (uint64_t i = 0; i < guilty && i < SEEDS_SHOWN; i++)
        printf("%s %" PRIu64, i ? "" : "  seeds", seeds[i]);
    putchar('\n');
    return met;
}

static void report_ratios(const struct options *options, const struct history *histories,
                          bool with_killed)
{
    uint64_t count = 0, near_best = 0, worst_seed = 0;
    double worst = 0, sum = 0;
    for (uint64_t i = 0; i < options->lives; i++) {
        const struct history *history = &histories[i];
        if (history->mistaken_kill && !with_killed)
            continue;
        count++;
        near_best += history->tenth_over_best > 0 && !history->first_start[FAR_FROM_BEST];
        sum += history->tenth_over_best;
        if (history->worst_over_rules > worst) {
            worst = history->worst_over_rules;
            worst_seed = options->from + i;
        }
    }
    if (count)
        printf("%s: worst start %.3fx the rules (seed %" PRIu64 "); at the 10th, %.2f%% within "
               "1.03x the best, and %.4fx on average\n",
               with_killed ? "all" : "clear", worst, worst_seed,
               100 * (double)near_best / (double)count, sum / (double)count);
}

static bool report(const struct options *options, const struct history *histories)
{
    uint64_t starts = 0, measuring = 0, deaths = 0, killed = 0;
    for (uint64_t i = 0; i < options->lives; i++) {
        starts += histories[i].starts;
        measuring += histories[i].measuring_starts;
        deaths += histories[i].deaths;
        killed += histories[i].mistaken_kill;
    }
    printf("%" PRIu64 " lives, %" PRIu64 " starts: %" PRIu64 " made calls and %" PRIu64 " died.\n",
           options->lives, starts, measuring, deaths);
    printf("%" PRIu64 " lives had a kill that looked like a crash. The rest are clear.\n", killed);
    printf("%-54s %6s %6s\n", "Lives in which the program", "all", "clear");
    bool met = true;
    for (unsigned offence = 0; offence < OFFENCES; offence++)
        met &= report_offence(options, histories, offence);
    report_ratios(options, histories, true);
    report_ratios(options, histories, false);
    return met;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argv + (argc > 0));
    struct history *histories = mmap(NULL, options.lives * sizeof *histories,
                                     PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (histories == MAP_FAILED)
        fail("mmap");
    signal(SIGPIPE, SIG_IGN); /* A replay that is piped to `head` still clears up. */
    play_all(&options, histories);
    return options.verbosity || report(&options, histories) ? 0 : 1;
}
