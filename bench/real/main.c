/* How good a default calibration's routes are for real code on fresh inputs, beside the best fixed
 * variant and a hand-written rule. */
#include "real.h"

#include "base/clock.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RUNS 9
#define WORST_CALLS 12

static const char usage[] =
    "Usage: bench_real gemm|sort|memcpy [OPTION...]\n"
    "  --runs N        Calibrate N times, from 1 to 9 (3)\n"
    "  --worst         List each run's worst calls\n"
    "  --save PROFILE  Save the first run's measurements\n"
    "  --truth FILE    Read the reference timings from FILE, or if it is absent, write them\n";

static const struct subject *const subjects[] = {&gemm_subject, &sort_subject, &memcpy_subject};

static struct {
    const struct subject *subject;
    unsigned runs;
    bool worst;
    const char *profile, *truth;
} options;

/* One set of routes. */
struct run {
    hwpick_context *context;
    hwpick_op *op;
    double seconds;
    bool timed[MAX_CALLS]; /* By its calibration, and so not scored. */
};

static struct truth truth;

static void open_run(struct run *run)
{
    bench_require(hwpick_open(&run->context,
                              HWPICK_PARAMS(.app = "real", .flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    bench_require(hwpick_op_create(run->context, &run->op, options.subject->params));
}

static bool note_timed(void *user, const struct hwpick_progress *progress)
{
    struct run *run = user;
    if (progress->stage == HWPICK_STAGE_CHECKING)
        return true;
    for (size_t i = 0; i < truth.call_count; i++)
        run->timed[i] |= !memcmp(truth.calls[i].sizes, progress->sizes, sizeof truth.calls->sizes);
    return true;
}

static int run_on_one_input(struct hwpick_trial *trial)
{
    uint64_t input = trial->input;
    trial->input = 0;
    int failure = options.subject->workload->run(trial);
    trial->input = input;
    return failure;
}

/* A wrong variant would leave the routes short of one that the truth has. */
static void require_none_rejected(hwpick_op *op)
{
    const struct hwpick_explanation *why;
    bench_require(hwpick_explain(op, &why, options.subject->workload->min, MAX_RANK));
    for (size_t i = 0; i < why->candidate_count; i++) {
        if (why->candidates[i]->rejected) {
            fprintf(stderr, "%s: %s\n", why->candidates[i]->name, why->candidates[i]->reason);
            exit(2);
        }
    }
    hwpick_explanation_destroy(why);
}

static void calibrate(struct run *runs, hwpick_trial_fn *run_trial)
{
    struct hwpick_workload workload = *options.subject->workload;
    workload.run = run_trial;
    for (struct run *run = runs; run < runs + options.runs; run++) {
        open_run(run);
        uint64_t start_ns = hwpick__now_ns();
        bench_require(hwpick_calibrate(
            run->op, &workload, HWPICK_CALIBRATE(.progress = note_timed, .progress_user = run)));
        run->seconds = (double)(hwpick__now_ns() - start_ns) / 1e9;
        require_none_rejected(run->op);
    }
}

static double loss_of(const struct call *call, unsigned variant)
{
    return call_time_ns(call, variant, 0, 1) / call_time_ns(call, call_winner(call, 0, 1), 0, 1);
}

static unsigned pick(const struct run *run, const struct call *call)
{
    return hwpick_pick_n(run->op, call->sizes, MAX_RANK);
}

/* Losses are 1 for the calls that are not scored. Returns how many are. */
static size_t find_losses(const struct run *run, double *losses)
{
    size_t scored = 0;
    for (size_t i = 0; i < truth.call_count; i++) {
        losses[i] = run->timed[i] ? 1 : loss_of(&truth.calls[i], pick(run, &truth.calls[i]));
        scored += !run->timed[i];
    }
    return scored;
}

static void print_call(const struct run *run, const struct call *call)
{
    const struct hwpick_dim *dim;
    printf("    %.2fx by %s at", loss_of(call, pick(run, call)),
           hwpick_op_variant_name(run->op, pick(run, call)));
    for (size_t d = 0; (dim = hwpick_op_dim(run->op, d)); d++) {
        if (dim->kind == HWPICK_DIM_CATEGORY)
            printf("%c%s", d ? ',' : ' ', dim->categories[call->sizes[d]]);
        else
            printf("%c%" PRIu64, d ? ',' : ' ', call->sizes[d]);
    }
    printf("; in ns:");
    for (unsigned variant = 0; variant < MAX_WAYS; variant++) {
        double time_ns = call_time_ns(call, variant, 0, 1);
        if (isfinite(time_ns))
            printf(" %s %.0f", hwpick_op_variant_name(run->op, variant), time_ns);
    }
    putchar('\n');
}

static void print_worst(const struct run *run)
{
    double losses[MAX_CALLS] = {0};
    find_losses(run, losses);
    for (unsigned shown = 0; shown < WORST_CALLS; shown++) {
        size_t worst = 0;
        for (size_t i = 1; i < truth.call_count; i++)
            worst = losses[i] > losses[worst] ? i : worst;
        if (losses[worst] < 1.02)
            return;
        print_call(run, &truth.calls[worst]);
        losses[worst] = 1;
    }
}

static double print_run(const char *name, const struct run *run)
{
    double losses[MAX_CALLS];
    double scored = (double)find_losses(run, losses), all = (double)truth.call_count;
    double score = pow(bench_geometric_mean(losses, truth.call_count), all / scored);
    printf("%-44s %11.3f %6.0f", name, score, scored);
    if (run->seconds > 0)
        printf(" %8.2f", run->seconds);
    putchar('\n');
    if (options.worst)
        print_worst(run);
    return score;
}

/* Closes them too. */
static double print_runs(const char *name, const struct run *runs)
{
    double scores[MAX_RUNS];
    for (unsigned i = 0; i < options.runs; i++) {
        scores[i] = print_run(name, &runs[i]);
        hwpick_close(runs[i].context);
    }
    return bench_geometric_mean(scores, options.runs);
}

/* The first variant stands in where another cannot serve. */
static void print_best_fixed(const hwpick_op *op)
{
    unsigned best = 0;
    double best_score = INFINITY, losses[MAX_CALLS];
    for (unsigned variant = 0; hwpick_op_variant_name(op, variant); variant++) {
        for (size_t i = 0; i < truth.call_count; i++) {
            const struct call *call = &truth.calls[i];
            losses[i] = loss_of(call, isfinite(call->time_ns[variant][0]) ? variant : 0);
        }
        double score = bench_geometric_mean(losses, truth.call_count);
        if (score < best_score) {
            best_score = score;
            best = variant;
        }
    }
    printf("best fixed: %-32s %11.3f %6zu\n", hwpick_op_variant_name(op, best), best_score,
           truth.call_count);
}

/* No routes can be told from perfect ones by much less than this. */
static void print_noise(void)
{
    double losses[MAX_CALLS];
    for (size_t i = 0; i < truth.call_count; i++) {
        const struct call *call = &truth.calls[i];
        losses[i] = call_time_ns(call, call_winner(call, 0, 2), 1, 2) /
                    call_time_ns(call, call_winner(call, 1, 2), 1, 2);
    }
    printf("%-44s %11.3f %6zu\n", "noise: half the rounds, scored by the rest",
           bench_geometric_mean(losses, truth.call_count), truth.call_count);
}

static void find_truth(hwpick_op *op)
{
    const struct subject *subject = options.subject;
    truth_draw(&truth, subject, op);
    /* The first `prepare` fills a pool, which is no part of any calibration's time. */
    struct hwpick_trial first = {.user = subject->workload->user};
    if (subject->workload->prepare(&first) != 0)
        bench_require(HWPICK_ERR_NO_MEMORY);
    if (options.truth && truth_load(&truth, options.truth))
        return;
    truth_measure(&truth, subject, op);
    if (options.truth)
        truth_save(&truth, options.truth);
}

static bool run_subject(void)
{
    const struct subject *subject = options.subject;
    static struct run rule, fresh[MAX_RUNS], repeated[MAX_RUNS];
    open_run(&rule);
    find_truth(rule.op);
    calibrate(fresh, subject->workload->run);
    if (options.profile)
        bench_require(hwpick_profile_save(fresh->context, options.profile));

    printf("%s by %s, scored on calls that the calibration never timed\n", subject->name,
           subject->params->dims);
    printf("%-44s %11s %6s %8s\n", "routes by", "chosen/best", "calls", "seconds");
    print_noise();
    print_best_fixed(rule.op);
    print_run("a hand-written rule", &rule);
    hwpick_close(rule.context);
    if (subject->shows_repeated_input) {
        calibrate(repeated, run_on_one_input);
        print_runs("calibration on one repeated input", repeated);
    }
    return bench_verdict("calibration, chosen time / best time", print_runs("calibration", fresh),
                         1.02);
}

static bool parse_options(int argc, char **argv)
{
    static const struct option known[] = {{"runs", required_argument, NULL, 'r'},
                                          {"worst", no_argument, NULL, 'w'},
                                          {"save", required_argument, NULL, 's'},
                                          {"truth", required_argument, NULL, 't'},
                                          {0}};
    options.runs = 3;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'r' && optarg[0] >= '1' && optarg[0] <= '0' + MAX_RUNS && !optarg[1])
            options.runs = (unsigned)(optarg[0] - '0');
        else if (option == 'w')
            options.worst = true;
        else if (option == 's')
            options.profile = optarg;
        else if (option == 't')
            options.truth = optarg;
        else
            return false;
    }
    for (size_t i = 0; optind + 1 == argc && i < sizeof subjects / sizeof(void *); i++) {
        if (strcmp(argv[optind], subjects[i]->name) == 0)
            options.subject = subjects[i];
    }
    return true;
}

int main(int argc, char **argv)
{
    if (parse_options(argc, argv) && options.subject)
        return run_subject() ? 0 : 1;
    fputs(usage, stderr);
    return 2;
}
