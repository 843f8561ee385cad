/* How well routes fitted to published sweeps choose at sizes, or on runs, that the fit never saw.
 * Nothing here is timed, so the figures are the same on every machine. */
#include "timing.h"

#include "base/file.h"
#include "base/text.h"
#include "stats/robust.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZES = 128, MAX_NAMES = 64, MAX_FILES = 64 };

struct sweep {
    char names[MAX_NAMES][64];
    uint64_t sizes[MAX_SIZES];            /* Ascending, as in the files. */
    double time_ns[MAX_SIZES][MAX_NAMES]; /* 0: not measured. */
    size_t name_count;
    size_t size_count;
};

static bool add_row(struct sweep *sweep, struct hwpick__span line)
{
    struct hwpick__span size_text;
    struct hwpick__span name;
    uint64_t size;
    if (!hwpick__span_next(&line, ',', &size_text) || !hwpick__span_next(&line, ',', &name) ||
        !hwpick__parse_u64(size_text, &size))
        return false;
    size_t row = 0;
    size_t column = 0;
    while (row < sweep->size_count && sweep->sizes[row] != size)
        row++;
    while (column < sweep->name_count && !hwpick__span_is(name, sweep->names[column]))
        column++;
    if (row == MAX_SIZES || column == MAX_NAMES)
        return false;
    sweep->size_count += row == sweep->size_count;
    sweep->name_count += column == sweep->name_count;
    sweep->sizes[row] = size;
    snprintf(sweep->names[column], sizeof *sweep->names, "%.*s", (int)name.len, name.at);
    sweep->time_ns[row][column] = strtod(line.at, NULL);
    return true;
}

static void read_sweep(struct sweep *sweep, const char *path)
{
    struct hwpick__buffer text = {0};
    bench_require(hwpick__file_read(path, SIZE_MAX, &text));
    memset(sweep, 0, sizeof *sweep);
    struct hwpick__span rest = {text.text, text.len};
    struct hwpick__span line;
    for (size_t number = 1; hwpick__span_next(&rest, '\n', &line); number++) {
        if (number > 1 && !add_row(sweep, line)) {
            fprintf(stderr, "%s:%zu: not a row of a sweep, or one too many\n", path, number);
            exit(2);
        }
    }
    hwpick__buffer_release(&text);
}

/* The time of one variant over the best, at one size. An unmeasured one counts as the worst. */
static double regret_at(const struct sweep *truth, size_t row, size_t variant)
{
    double best = INFINITY;
    double worst = 0;
    for (size_t i = 0; i < truth->name_count; i++) {
        double time_ns = truth->time_ns[row][i];
        best = time_ns > 0 ? fmin(best, time_ns) : best;
        worst = fmax(worst, time_ns);
    }
    return (truth->time_ns[row][variant] > 0 ? truth->time_ns[row][variant] : worst) / best;
}

struct score {
    double routed;
    double fixed; /* The best single variant, with hindsight. */
};

/* Fits on every `step`th size from the first. Scores the sizes between, or with no gaps, all. */
static struct score fit_and_score(const struct sweep *seen, const struct sweep *truth, size_t step)
{
    static struct hwpick_timing timings[MAX_SIZES * MAX_NAMES];
    struct hwpick_variant variants[MAX_NAMES];
    size_t count = 0;
    for (size_t i = 0; i < seen->name_count; i++) {
        variants[i] = (struct hwpick_variant){.name = seen->names[i]};
        for (size_t row = 0; row < seen->size_count; row += step)
            if (seen->time_ns[row][i] > 0)
                timings[count++] =
                    (struct hwpick_timing){{seen->sizes[row]}, seen->time_ns[row][i], 0, i};
    }
    hwpick_context *context;
    hwpick_op *op;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    bench_require(hwpick_op_create(context, &op,
                                   HWPICK_OP(.name = "sweep", .dims = "size", .variants = variants,
                                             .variant_count = seen->name_count,
                                             .variant_size = sizeof *variants)));
    bench_require(hwpick_op_import(op, timings, count, sizeof *timings));

    struct score score = {0, INFINITY};
    for (size_t variant = 0; variant <= truth->name_count; variant++) {
        bool routed = variant == truth->name_count;
        double regrets[MAX_SIZES];
        count = 0;
        for (size_t row = step - 1; row < truth->size_count; row += step)
            regrets[count++] =
                regret_at(truth, row, routed ? hwpick_pick(op, truth->sizes[row]) : variant);
        score.routed = bench_geometric_mean(regrets, count);
        score.fixed = routed ? score.fixed : fmin(score.fixed, score.routed);
    }
    hwpick_close(context);
    return score;
}

static void take_medians(struct sweep *truth, const struct sweep *runs, size_t count)
{
    *truth = runs[0];
    for (size_t row = 0; row < truth->size_count; row++) {
        for (size_t variant = 0; variant < truth->name_count; variant++) {
            double times[MAX_FILES];
            for (size_t run = 0; run < count; run++)
                times[run] = runs[run].time_ns[row][variant];
            truth->time_ns[row][variant] = hwpick__median(times, count);
        }
    }
}

static bool bench_folder(const char *corpus, const char *folder, bool repeated, double target)
{
    static struct sweep sweeps[MAX_FILES];
    static struct sweep median;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/%s/*.csv", corpus, folder);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
        printf("skipped: nothing matches %s\n", pattern);
        return true;
    }
    size_t count = found.gl_pathc < MAX_FILES ? found.gl_pathc : MAX_FILES;
    for (size_t i = 0; i < count; i++)
        read_sweep(&sweeps[i], found.gl_pathv[i]);
    if (repeated)
        take_medians(&median, sweeps, count);

    double routed[MAX_FILES];
    double fixed[MAX_FILES];
    printf("%-48s routed  best fixed\n", folder);
    for (size_t i = 0; i < count; i++) {
        struct score score =
            fit_and_score(&sweeps[i], repeated ? &median : &sweeps[i], repeated ? 1 : 2);
        routed[i] = score.routed;
        fixed[i] = score.fixed;
        printf("  %-46s %6.3f  %10.3f\n", strrchr(found.gl_pathv[i], '/') + 1, routed[i], fixed[i]);
    }
    globfree(&found);
    double mean = bench_geometric_mean(routed, count);
    printf("  %-46s %6.3f  %10.3f\n", "geometric mean", mean, bench_geometric_mean(fixed, count));
    return bench_verdict("chosen time / best time", mean, target);
}

int main(void)
{
    const char *corpus = getenv("HWPICK_CORPUS");
    corpus = corpus ? corpus : "../shared/data";
    bool met = bench_folder(corpus, "sweeps", false, 1.03);
    met &= bench_folder(corpus, "sweeps/noisy", true, 1.02);
    return met ? 0 : 1;
}
