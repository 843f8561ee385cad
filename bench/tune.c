/* The tuner on recorded search spaces: every configuration of a GPU kernel, timed on a real GPU.
 * The tuner is told only the times of those that it asks for. The score is the optimum over the
 * best time found, averaged over spaces and seeds.
 *
 * Usage: bench_tune [SEEDS]. HWPICK_CORPUS names the folder that holds spaces/. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "timing.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MAX_SPACES = 64, MAX_FILE_BYTES = 64 << 20, MARKS = 4, LONG_RUN = 5000 };

static const unsigned marks[MARKS] = {25, 50, 100, 200};

struct recording {
    char name[128]; /* KERNEL__DEVICE */
    struct hwpick__buffer text;
    struct hwpick_tunable tunables[HWPICK_MAX_TUNABLES];
    size_t width;
    const char **cells;
    double *times; /* NAN for a configuration that failed. */
    size_t count;
    double optimum;
};

struct mode {
    const char *name;
    bool warm;
    size_t mark_count;
    double targets[MARKS]; /* 0: none. */
};

static const struct mode modes[] = {
    {"cold", false, 4, {0, 0.93, 0.97, 0.99}},
    {"warm", true, 2, {0.96, 0.98}},
};

static void *allocate(size_t count, size_t size)
{
    void *block = calloc(count ? count : 1, size);
    if (!block)
        exit(2);
    return block;
}

/* The last column is the time. */
static void read_recording(struct recording *space, const char *path)
{
    const char *base = strrchr(path, '/') + 1;
    snprintf(space->name, sizeof space->name, "%.*s", (int)(strlen(base) - strlen(".csv")), base);
    bench_require(hwpick__file_read(path, MAX_FILE_BYTES, &space->text));
    char *rest = space->text.text;
    char *line = strsep(&rest, "\n");
    while (strchr(line, ',') && space->width < HWPICK_MAX_TUNABLES)
        space->tunables[space->width++].name = strsep(&line, ",");
    size_t lines = 1;
    for (const char *at = rest; at && *at; at++)
        lines += *at == '\n';
    space->cells = allocate(lines * space->width, sizeof(const char *));
    space->times = allocate(lines, sizeof *space->times);
    space->optimum = INFINITY;
    while ((line = strsep(&rest, "\n")) && *line) {
        for (size_t i = 0; i < space->width; i++)
            space->cells[space->count * space->width + i] = strsep(&line, ",");
        double time = line && hwpick__is_digit(*line) ? strtod(line, NULL) : NAN;
        space->times[space->count++] = time;
        space->optimum = fmin(space->optimum, time);
    }
}

static double recorded_time(const struct recording *space, const struct hwpick_config *config)
{
    for (size_t row = 0; row < space->count; row++) {
        const char **cells = space->cells + row * space->width;
        size_t i = 0;
        while (i < space->width && strcmp(cells[i], config->values[i]) == 0)
            i++;
        if (i == space->width)
            return space->times[row];
    }
    return NAN;
}

static void warm_from_others(hwpick_tuner *tuner, const struct recording *space,
                             const struct recording *spaces, size_t count)
{
    size_t kernel_len = (size_t)(strstr(space->name, "__") - space->name) + 2;
    unsigned source = 0;
    for (const struct recording *other = spaces; other < spaces + count; other++) {
        if (other == space || strncmp(other->name, space->name, kernel_len) != 0)
            continue;
        for (size_t row = 0; row < other->count; row++) {
            hwpick_status status = hwpick_tuner_warm(
                tuner, source, other->cells + row * other->width, other->times[row]);
            bench_require(status == HWPICK_ERR_NOT_FOUND ? HWPICK_OK : status);
        }
        source++;
    }
}

static hwpick_tuner *create_tuner(const struct recording *space, uint64_t budget, uint64_t seed)
{
    hwpick_tuner *tuner;
    bench_require(hwpick_tuner_create(
        NULL, &tuner,
        HWPICK_TUNER(.tunables = space->tunables, .tunable_count = space->width,
                     .tunable_size = sizeof *space->tunables, .candidates = space->cells,
                     .candidate_count = space->count, .budget = budget, .seed = seed,
                     .flags = HWPICK_TUNER_NO_FINALS)));
    return tuner;
}

/* The search does not depend on its budget, so one run gives the score at every mark. */
static void add_scores(hwpick_tuner *tuner, const struct recording *space, size_t mark_count,
                       double weight, double *scores)
{
    double best = INFINITY;
    for (size_t mark = 0, done = 0; mark < mark_count; mark++) {
        for (const struct hwpick_config *config; done < marks[mark]; done++) {
            bench_require(hwpick_tuner_ask(tuner, &config));
            if (!config)
                break;
            double time = recorded_time(space, config);
            bench_require(hwpick_tuner_tell(tuner, config, time));
            best = fmin(best, time);
        }
        scores[mark] += weight * space->optimum / best;
    }
}

static void print_scores(const char *name, const double *scores, size_t count)
{
    printf("%-28s", name);
    for (size_t i = 0; i < count; i++)
        printf(scores[i] > 0 ? " %6.3f" : "      -", scores[i]);
    putchar('\n');
}

/* The mean over spaces of one strategy's scores in the table, which start at the second mark. */
static void strategy_means(struct hwpick__span table, const char *strategy, double *means)
{
    double sums[MARKS] = {0};
    double count = 0;
    for (struct hwpick__span line; hwpick__span_next(&table, '\n', &line);) {
        struct hwpick__span cells[7];
        size_t width = 0;
        while (width < HWPICK__COUNT(cells) && hwpick__span_next(&line, '\t', &cells[width]))
            width++;
        if (width < HWPICK__COUNT(cells) || !hwpick__span_is(cells[1], strategy))
            continue;
        for (size_t i = 1; i < MARKS; i++)
            sums[i] += strtod(cells[3 + i].at, NULL);
        count++;
    }
    for (size_t i = 0; i < MARKS; i++)
        means[i] = count > 0 ? sums[i] / count : 0;
}

/* Kernel Tuner's scores were recorded beside the spaces, and are not run again. */
static void print_peers(const char *corpus)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/spaces/kernel-tuner-scores.tsv", corpus);
    struct hwpick__buffer text = {0};
    bench_require(hwpick__file_read(path, MAX_FILE_BYTES, &text));
    struct hwpick__span table = {text.text, text.len};
    double means[MARKS];
    double best[MARKS] = {0};
    for (struct hwpick__span rest = table, line; hwpick__span_next(&rest, '\n', &line);) {
        char strategy[64] = "";
        if (sscanf(line.at, "%*s %63s", strategy) != 1)
            continue;
        strategy_means(table, strategy, means);
        for (size_t i = 0; i < MARKS; i++)
            best[i] = fmax(best[i], means[i]);
    }
    strategy_means(table, "random_exact", means);
    print_scores("random search", means, MARKS);
    print_scores("Kernel Tuner's best", best, MARKS);
    hwpick__buffer_release(&text);
}

static bool score_mode(const struct mode *mode, const struct recording *spaces, size_t count,
                       unsigned seeds, const char *corpus)
{
    printf("\n%-28s", mode->name);
    for (size_t i = 0; i < mode->mark_count; i++)
        printf(" %6u", marks[i]);
    putchar('\n');
    double means[MARKS] = {0};
    for (const struct recording *space = spaces; space < spaces + count; space++) {
        double scores[MARKS] = {0};
        for (unsigned seed = 1; seed <= seeds; seed++) {
            hwpick_tuner *tuner = create_tuner(space, marks[mode->mark_count - 1], seed);
            if (mode->warm)
                warm_from_others(tuner, space, spaces, count);
            add_scores(tuner, space, mode->mark_count, 1.0 / seeds, scores);
            hwpick_tuner_destroy(tuner);
        }
        print_scores(space->name, scores, mode->mark_count);
        for (size_t i = 0; i < MARKS; i++)
            means[i] += scores[i] / (double)count;
    }
    print_scores("mean", means, mode->mark_count);
    if (!mode->warm)
        print_peers(corpus);
    print_scores("target", mode->targets, mode->mark_count);
    bool met = true;
    for (size_t i = 0; i < mode->mark_count; i++)
        met &= means[i] >= mode->targets[i];
    puts(met ? "met" : "MISSED");
    return met;
}

/* A bowl with ripples, over the 10^9 combinations of nine digits. */
static double made_up_time(const struct hwpick_config *config)
{
    double time = 1;
    for (size_t i = 0; i < config->count; i++) {
        double off = (double)config->numbers[i] - (double)(i + 1);
        time += off * off / 20 + (double)(config->numbers[i] * config->numbers[i / 2] % 3) / 10;
    }
    return time;
}

/* The tuner's own time for each evaluation. Without a `space`, on the made-up one. */
static double overhead_ms(const struct recording *space, unsigned budget)
{
    static const struct hwpick_tunable digits[] = {{"a", "1:10"}, {"b", "1:10"}, {"c", "1:10"},
                                                   {"d", "1:10"}, {"e", "1:10"}, {"f", "1:10"},
                                                   {"g", "1:10"}, {"h", "1:10"}, {"i", "1:10"}};
    uint64_t start_ns = hwpick__now_ns();
    hwpick_tuner *tuner;
    if (space)
        tuner = create_tuner(space, budget, 1);
    else
        bench_require(hwpick_tuner_create(
            NULL, &tuner,
            HWPICK_TUNER(HWPICK_TUNABLES(digits), .budget = budget, .where = "a * b <= 64")));
    for (unsigned i = 0; i < budget; i++) {
        const struct hwpick_config *config;
        bench_require(hwpick_tuner_ask(tuner, &config));
        if (config)
            bench_require(hwpick_tuner_tell(
                tuner, config, space ? recorded_time(space, config) : made_up_time(config)));
    }
    hwpick_tuner_destroy(tuner);
    return (double)(hwpick__now_ns() - start_ns) / 1e6 / budget;
}

static bool check_overhead(const struct recording *spaces, size_t count)
{
    const struct recording *largest = spaces;
    for (size_t i = 0; i < count; i++)
        if (spaces[i].count > largest->count)
            largest = &spaces[i];
    putchar('\n');
    bool met =
        bench_verdict("ms an evaluation at 200, largest space", overhead_ms(largest, 200), 10);
    met &= bench_verdict("ms an evaluation at 200, 10^9 combinations", overhead_ms(NULL, 200), 10);
    met &= bench_verdict("ms an evaluation at 5000, 10^9 combinations", overhead_ms(NULL, LONG_RUN),
                         10);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return bench_verdict("peak MB, with the recordings", (double)usage.ru_maxrss / 1000, 100) &&
           met;
}

int main(int argc, char **argv)
{
    uint64_t seeds = 20;
    if (argc > 1 && (!hwpick__parse_u64(hwpick__span_of(argv[1]), &seeds) || !seeds)) {
        fputs("usage: bench_tune [SEEDS]\n", stderr);
        return 2;
    }
    const char *corpus = getenv("HWPICK_CORPUS");
    corpus = corpus ? corpus : "../shared/data";
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/spaces/*__*.csv", corpus);
    glob_t files;
    if (glob(pattern, 0, NULL, &files) != 0) {
        printf("skipped: nothing matches %s\n", pattern);
        return 0;
    }
    static struct recording spaces[MAX_SPACES];
    size_t count = files.gl_pathc < MAX_SPACES ? files.gl_pathc : MAX_SPACES;
    for (size_t i = 0; i < count; i++)
        read_recording(&spaces[i], files.gl_pathv[i]);
    globfree(&files);
    bool met = true;
    for (size_t i = 0; i < HWPICK__COUNT(modes); i++)
        met &= score_mode(&modes[i], spaces, count, (unsigned)seeds, corpus);
    return check_overhead(spaces, count) && met ? 0 : 1;
}
