/* How good calibration's routes are, and what it costs beside a conventional sweep.
 * docs/performance.md gives the method. With a folder, it also saves each run's profile
 * there and lists the sizes that it got wrong. */
#include "truth.h"

#include "base/clock.h"
#include "operation.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_RUNS 9
#define SWEEP_ALLOWANCE_S 20.0
/* Scores closer than this count as equal: the reference timings cannot tell them apart. */
#define SAME_QUALITY 0.002
#define MOST_DRIFT 1.01

/* Several runs of one way to get routes. */
struct method {
    char name[64];
    hwpick_context *contexts[MAX_RUNS];
    hwpick_op *ops[MAX_RUNS];
    unsigned runs;
    double total_s;
    double score; /* The geometric mean over the runs. */
};

static const struct route_case scan_case = {
    .params = &scan_op_params,
    .workload = &scan_workload,
    .test_sizes = {16, 7},
    .start = scan_use_machine,
};

static const struct route_case *const cases[] = {&scan_case, &crc32_case, &sgemm_case, NULL};

static const struct effort efforts[] = {
    {0.5, 1, HWPICK_MS / 20}, {1, 1, HWPICK_MS / 5}, {1, 3, HWPICK_MS / 2},
    {2, 3, HWPICK_MS / 2},    {4, 5, HWPICK_MS},     {8, 5, 2 * HWPICK_MS},
};
#define EFFORTS (sizeof efforts / sizeof *efforts)

static const char *evidence_folder;

static double now_s(void)
{
    return (double)hwpick__now_ns() / 1e9;
}

static double mean_s(const struct method *method)
{
    return method->total_s / method->runs;
}

/* A context of its own, so that no run sees another's measurements. */
static hwpick_op *add_run(struct method *method, const struct route_case *subject)
{
    hwpick_context **context = &method->contexts[method->runs];
    hwpick_op **op = &method->ops[method->runs++];
    bench_require(hwpick_open(context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    bench_require(hwpick_op_create(*context, op, subject->params));
    return *op;
}

static void calibrate(struct method *method, const struct route_case *subject, uint64_t budget_ns,
                      unsigned runs)
{
    while (method->runs < runs) {
        hwpick_op *op = add_run(method, subject);
        double start_s = now_s();
        calibrate_and_watch(op, subject->workload, budget_ns);
        method->total_s += now_s() - start_s;
    }
}

static void sweep(struct method *method, struct sweeper *sweeper, const struct effort *effort)
{
    snprintf(method->name, sizeof method->name, "sweep, %g a doubling, %u x %g ms",
             effort->sizes_per_doubling, effort->repeats, (double)effort->slice_ns / 1e6);
    while (method->runs < MAX_RUNS && method->total_s < 1.5) {
        hwpick_op *op = add_run(method, sweeper->subject);
        double start_s = now_s();
        sweeper_fit(sweeper, effort, op);
        method->total_s += now_s() - start_s;
    }
}

static void keep_evidence(const struct method *method, const struct truth *truth)
{
    static unsigned saved;
    for (unsigned run = 0; run < method->runs; run++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s-%u.profile", evidence_folder,
                 truth->sweeper->subject->params->name, ++saved);
        bench_require(hwpick_profile_save(method->contexts[run], path));
        printf("  %s\n", path);
        truth_print_losses(truth, method->ops[run]);
    }
}

/* Prints the method's row, and closes its contexts. */
static void score(struct method *method, const struct truth *truth)
{
    double scores[MAX_RUNS];
    double worst = 1;
    for (unsigned run = 0; run < method->runs; run++) {
        scores[run] = truth_score(truth, method->ops[run]);
        worst = fmax(worst, scores[run]);
    }
    method->score = bench_geometric_mean(scores, method->runs);
    printf("%-38s %5u %9.3f %11.3f %9.3f\n", method->name, method->runs, mean_s(method),
           method->score, worst);
    if (evidence_folder)
        keep_evidence(method, truth);
    for (unsigned run = 0; run < method->runs; run++)
        hwpick_close(method->contexts[run]);
}

static void print_best_fixed(const struct truth *truth, const hwpick_op *op)
{
    unsigned best = 0;
    for (unsigned contender = 1; contender < truth->sweeper->variant_count; contender++) {
        if (truth_score_fixed(truth, contender) < truth_score_fixed(truth, best))
            best = contender;
    }
    printf("best fixed: %-26s %27.3f\n", hwpick_op_variant_name(op, truth->sweeper->variants[best]),
           truth_score_fixed(truth, best));
}

/* Tries ever greater efforts until time runs out. Returns how many. */
static size_t climb(struct method *sweeps, struct sweeper *sweeper, const struct truth *truth)
{
    double deadline_s = now_s() + SWEEP_ALLOWANCE_S;
    double overrun_s = 0; /* Of a slice, by warming up and by calls that outlast it. */
    for (size_t i = 0; i < EFFORTS; i++) {
        double slices = sweeper_slices(sweeper, &efforts[i]);
        double slice_s = (double)efforts[i].slice_ns / 1e9;
        if (now_s() + slices * (slice_s + overrun_s) > deadline_s && i > 0)
            return i;
        sweep(&sweeps[i], sweeper, &efforts[i]);
        score(&sweeps[i], truth);
        overrun_s = mean_s(&sweeps[i]) / slices - slice_s;
    }
    return EFFORTS;
}

static bool judge_time(const struct method *calibration, const struct method *sweeps, size_t count,
                       double drift)
{
    size_t i = 0;
    while (i + 1 < count && sweeps[i].score > calibration->score + SAME_QUALITY)
        i++;
    bool equal = sweeps[i].score <= calibration->score + SAME_QUALITY;
    /* Sweeps run last, so drift counts against them alone. */
    if (!equal && drift > MOST_DRIFT) {
        printf("UNSURE %s, time: no sweep was as good, but the machine drifted\n",
               calibration->name);
        return false;
    }
    char what[160];
    snprintf(what, sizeof what, "%s, time / %s", calibration->name,
             equal ? "the cheapest sweep as good" : "the longest sweep tried, which was worse");
    return bench_verdict(what, mean_s(calibration) / mean_s(&sweeps[i]), 1);
}

static bool run_case(const struct route_case *subject)
{
    struct method rules = {.name = "rules, unmeasured"};
    struct method full = {.name = "calibration, default"};
    struct method brief = {.name = "calibration, 50 ms"};
    struct method sweeps[EFFORTS] = {0};
    struct sweeper sweeper;
    static struct truth truth;

    hwpick_op *unmeasured = add_run(&rules, subject);
    bench_require(subject->start(rules.contexts[0]));
    sweeper_init(&sweeper, subject, unmeasured);
    calibrate(&full, subject, 0, 3);
    calibrate(&brief, subject, 50 * HWPICK_MS, MAX_RUNS);
    truth_measure(&truth, &sweeper);

    printf("%s: %u variants, scored at %zu sizes that no calibration timed\n",
           subject->params->name, sweeper.variant_count, truth.size_count);
    printf("%-38s %5s %9s %11s %9s\n", "routes by", "runs", "seconds", "chosen/best", "worst run");
    print_best_fixed(&truth, unmeasured);
    score(&rules, &truth);
    score(&full, &truth);
    score(&brief, &truth);
    size_t tried = climb(sweeps, &sweeper, &truth);
    double drift = truth_drift(&truth, &sweeper);
    printf("%-54s %11.3f\n", "drift: the best variants, timed again", drift);
    sweeper_release(&sweeper);

    bool met = bench_verdict("calibration, default, chosen time / best time", full.score, 1.04);
    return judge_time(&full, sweeps, tried, drift) && met;
}

int main(int argc, char **argv)
{
    evidence_folder = argc == 3 ? argv[2] : NULL;
    for (size_t i = 0; cases[i] && (argc == 2 || argc == 3); i++) {
        if (strcmp(argv[1], cases[i]->params->name) == 0)
            return run_case(cases[i]) ? 0 : 1;
    }
    fputs("Usage: bench_routes scan|crc32|sgemm [FOLDER]\n", stderr);
    return 2;
}
