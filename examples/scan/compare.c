/* Jobs are timed in batches, in memory: reading the files would cost more than scanning them, and
 * one small file scanned again and again would teach the branch predictor its contents. */
#include "compare.h"

#include "race.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BATCH_JOBS 4096
#define PASSES 3

enum { ROUTED = HWPICK_MAX_VARIANTS, LEARNING, MAX_CONTENDERS };

struct contender {
    unsigned variant; /* Or ROUTED, or LEARNING. */
    uint64_t matches;
    double seconds;
};

/* Each pass has its own, which starts with no profile and sees each job once. */
struct learner {
    hwpick_context *context;
    hwpick_op *op;
    double seconds;
};

struct comparison {
    hwpick_op *op;
    struct contender contenders[MAX_CONTENDERS]; /* The routed one, then the learning one. */
    size_t contender_count;
    struct learner learners[PASSES];
    uint64_t jobs_sent[HWPICK_MAX_VARIANTS];
    uint64_t total_bytes;

    struct job jobs[BATCH_JOBS];
    size_t job_count;
    size_t text_bytes;
    size_t text_capacity;
    uint8_t text[];
};

void comparison_destroy(struct comparison *comparison)
{
    for (int pass = 0; pass < PASSES; pass++)
        hwpick_close(comparison->learners[pass].context);
    free(comparison);
}

static bool open_learner(struct learner *learner)
{
    return !hwpick_open(&learner->context,
                        HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE)) &&
           !hwpick_op_create(learner->context, &learner->op, &scan_op_params);
}

struct comparison *comparison_create(hwpick_op *op, size_t job_bytes)
{
    size_t capacity = job_bytes + MAX_PATTERN_BYTES;
    struct comparison *comparison = calloc(1, sizeof *comparison + capacity);
    if (!comparison)
        return NULL;
    for (int pass = 0; pass < PASSES; pass++) {
        if (!open_learner(&comparison->learners[pass])) {
            comparison_destroy(comparison);
            return NULL;
        }
    }
    comparison->op = op;
    comparison->text_capacity = capacity;
    comparison->contenders[comparison->contender_count++].variant = ROUTED;
    comparison->contenders[comparison->contender_count++].variant = LEARNING;
    for (unsigned variant = 0; hwpick_op_variant_name(op, variant); variant++) {
        if (hwpick_op_eligible(op, variant))
            comparison->contenders[comparison->contender_count++].variant = variant;
    }
    return comparison;
}

static uint64_t scan_batch(const struct comparison *comparison, unsigned variant, int pass)
{
    uint64_t matches = 0;
    for (size_t i = 0; i < comparison->job_count; i++) {
        const struct job *job = &comparison->jobs[i];
        if (variant == LEARNING)
            matches += scan_and_learn(comparison->learners[pass].op, job);
        else if (variant == ROUTED)
            matches += scan_with_variant(comparison->op, scan_pick(comparison->op, job), job);
        else
            matches += scan_with_variant(comparison->op, variant, job);
    }
    return matches;
}

static double median(double a, double b, double c)
{
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

/* Contenders take turns, and each is charged the median of three passes. Learning is charged the
 * median of the learners' totals, since one taken for each batch would leave out their trials. */
static void time_batch(struct comparison *comparison)
{
    double seconds[MAX_CONTENDERS][PASSES] = {0};
    struct learner *learners = comparison->learners;
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t i = 0; i < comparison->contender_count; i++) {
            double start = now_seconds();
            uint64_t matches = scan_batch(comparison, comparison->contenders[i].variant, pass);
            seconds[i][pass] = now_seconds() - start;
            if (pass == 0)
                comparison->contenders[i].matches += matches;
        }
        learners[pass].seconds += seconds[1][pass];
    }
    for (size_t i = 0; i < comparison->contender_count; i++)
        comparison->contenders[i].seconds += median(seconds[i][0], seconds[i][1], seconds[i][2]);
    comparison->contenders[1].seconds =
        median(learners[0].seconds, learners[1].seconds, learners[2].seconds);
    comparison->job_count = 0;
    comparison->text_bytes = 0;
}

uint64_t comparison_add(void *user, const struct job *job)
{
    struct comparison *comparison = user;
    if (comparison->job_count == BATCH_JOBS ||
        job->bytes > comparison->text_capacity - comparison->text_bytes)
        time_batch(comparison);
    struct job *copy = &comparison->jobs[comparison->job_count++];
    *copy = *job;
    copy->text = memcpy(comparison->text + comparison->text_bytes, job->text, job->bytes);
    comparison->text_bytes += job->bytes;
    comparison->total_bytes += job->starts;

    unsigned variant = scan_pick(comparison->op, job);
    comparison->jobs_sent[variant]++;
    return scan_with_variant(comparison->op, variant, job);
}

static void print_row(const struct comparison *comparison, const struct contender *contender)
{
    bool fixed = contender->variant < ROUTED;
    const char *name = contender->variant == ROUTED ? "routed" : "learning";
    /* The CPU did some of a failed GPU's jobs, so their time says nothing. */
    if (fixed && !hwpick_op_eligible(comparison->op, contender->variant))
        return;
    printf("%-15s %9.2f %7.2f %9.2fx %11" PRIu64,
           fixed ? hwpick_op_variant_name(comparison->op, contender->variant) : name,
           contender->seconds * 1e3, (double)comparison->total_bytes / contender->seconds / 1e9,
           contender->seconds / comparison->contenders[0].seconds, contender->matches);
    if (fixed)
        printf(" %12" PRIu64, comparison->jobs_sent[contender->variant]);
    putchar('\n');
}

bool comparison_finish(struct comparison *comparison)
{
    if (comparison->total_bytes == 0)
        return true;
    time_batch(comparison);
    bool equal = true;
    printf("%-15s %9s %7s %10s %11s %12s\n", "variant", "ms", "GB/s", "vs routed", "matches",
           "jobs routed");
    for (size_t i = 0; i < comparison->contender_count; i++) {
        print_row(comparison, &comparison->contenders[i]);
        equal &= comparison->contenders[i].matches == comparison->contenders[0].matches;
    }
    return equal;
}
