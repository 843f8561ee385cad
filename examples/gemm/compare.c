#include "compare.h"

#include "output.h"
#include "race.h"

#include <stdio.h>
#include <string.h>

#define MOST_VALUES (GEMM_MAX_SIDE * GEMM_MAX_SIDE)
#define ROUTED (MAX_RUNNERS - 1)

static const uint64_t shapes[][GEMM_DIMS] = {
    {3, 5, 7, 0, 0},       {13, 9, 21, 0, 1},   {11, 6, 19, 1, 0},     {16, 48, 32, 0, 0},
    {48, 32, 16, 1, 0},    {47, 33, 17, 1, 0},  {37, 59, 43, 0, 0},    {80, 48, 96, 0, 1},
    {96, 80, 48, 1, 1},    {97, 81, 49, 1, 1},  {501, 3, 397, 0, 0},   {5, 451, 333, 1, 0},
    {176, 144, 112, 0, 0}, {301, 283, 7, 0, 1}, {400, 336, 464, 1, 0}, {401, 335, 467, 0, 0},
};
#define SHAPES (sizeof shapes / sizeof *shapes)
static bool excluded[SHAPES];

static _Alignas(64) float product[MOST_VALUES];

struct contest {
    hwpick_op *op;
    struct hwpick_trial trial;
    struct score scores[MAX_RUNNERS];
};

void compare_exclude(const uint64_t *sizes)
{
    for (size_t i = 0; i < SHAPES; i++)
        excluded[i] |= memcmp(sizes, shapes[i], sizeof *shapes) == 0;
}

static const char *name_of(const hwpick_op *op, unsigned runner)
{
    return runner == ROUTED ? "routed" : hwpick_op_variant_name(op, runner);
}

static bool multiply(const hwpick_op *op, unsigned runner, const struct gemm *call)
{
    return runner == ROUTED ? gemm_routed(op, call) : gemm_kernels[runner](call);
}

static bool run_on_fresh_data(void *user, unsigned runner)
{
    struct contest *contest = user;
    contest->trial.input = next_input(contest->trial.input);
    struct gemm call = gemm_of_trial(&contest->trial);
    return multiply(contest->op, runner, &call);
}

/* Small whole numbers add up exactly in any order, so the products must be identical. */
static bool products_are_equal(const struct contest *contest, const struct race *race)
{
    static float whole[2 * MOST_VALUES], expected[MOST_VALUES];
    for (uint32_t i = 0; i < 2 * MOST_VALUES; i++)
        whole[i] = (float)(1 + (i * i * 2654435761U >> 28));
    struct gemm call = gemm_of_trial(&contest->trial);
    call.a = whole;
    call.b = whole + MOST_VALUES;
    call.c = expected;
    gemm_plain(&call);
    call.c = product;
    for (unsigned runner = 0; runner < MAX_RUNNERS; runner++) {
        if (!race->entered[runner])
            continue;
        memset(product, 0xff, contest->trial.output_bytes);
        if (!multiply(contest->op, runner, &call) ||
            memcmp(product, expected, contest->trial.output_bytes) != 0) {
            complain(name_of(contest->op, runner),
                     "it failed, or its product differs from plain C's");
            return false;
        }
    }
    return true;
}

static bool print_row(struct contest *contest, const uint64_t *shape)
{
    struct race race = {.entered[ROUTED] = true, .run = run_on_fresh_data, .user = contest};
    for (unsigned i = 0; name_of(contest->op, i); i++)
        race.entered[i] =
            hwpick_op_eligible(contest->op, i) && hwpick_op_valid(contest->op, i, shape, GEMM_DIMS);
    memcpy(contest->trial.sizes, shape, sizeof *shapes);
    if (gemm_workload.prepare(&contest->trial) != 0 || !products_are_equal(contest, &race) ||
        !race_run(&race))
        return false;

    struct gemm call = gemm_of_trial(&contest->trial);
    printf("%4d %4d %4d  %c%c ", call.m, call.n, call.k, "NT"[call.trans_a], "NT"[call.trans_b]);
    for (unsigned i = 0; name_of(contest->op, i); i++) {
        score_add(&contest->scores[i], &race, race.entered[i] ? i : 0);
        if (race.entered[i])
            printf(" %9.2f", race.seconds[i] * 1e6);
        else
            printf(" %9s", "-");
    }
    score_add(&contest->scores[ROUTED], &race, ROUTED);
    printf(" %9.2f  %s\n", race.seconds[ROUTED] * 1e6,
           name_of(contest->op, hwpick_pick_n(contest->op, shape, GEMM_DIMS)));
    return true;
}

bool compare_shapes(hwpick_op *op, const char *title, const uint64_t *sizes, size_t count)
{
    struct contest contest = {.op = op, .trial.output = product};
    printf("\nMicroseconds a call, on %s (-: cannot serve it)\n%4s %4s %4s  op ", title, "m", "n",
           "k");
    for (unsigned i = 0; name_of(op, i); i++)
        printf(" %9s", name_of(op, i));
    printf(" %9s  to\n", name_of(op, ROUTED));
    for (size_t i = 0; i < count; i++) {
        if (!print_row(&contest, sizes + i * GEMM_DIMS))
            return false;
    }
    printf("%-19s", "time / best");
    for (unsigned i = 0; name_of(op, i); i++)
        printf(" %9.2f", score_mean(&contest.scores[i]));
    printf(" %9.2f  (geometric means, with %s for each -)\n", score_mean(&contest.scores[ROUTED]),
           name_of(op, 0));
    puts("\nAll results are equal, and equal to plain C's.");
    return true;
}

bool compare_unseen(hwpick_op *op)
{
    uint64_t unseen[SHAPES * GEMM_DIMS];
    size_t count = 0;
    for (size_t i = 0; i < SHAPES; i++) {
        if (!excluded[i])
            memcpy(unseen + count++ * GEMM_DIMS, shapes[i], sizeof *shapes);
    }
    return compare_shapes(op, "shapes that calibration never timed", unseen, count);
}
