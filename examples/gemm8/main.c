/* Multiplies two int8 matrices in the schedule that suits the core, and checks the result. */
#include "gemm8.h"

#include <hwpick.h>
#include <stdio.h>
#include <string.h>

/* Odd, so that the edges are exercised too. */
enum { ROWS = 13, COLUMNS = 15, MOST_DEPTH = 1027 };

static const struct hwpick_variant variants[] = {
    {.name = "plain"},
#ifdef GEMM8_NEEDS
    {.name = "out-of-order", .needs = GEMM8_NEEDS, .when = "!core.in_order"},
    {.name = "in-order", .needs = GEMM8_NEEDS, .when = "core.in_order"},
#endif
};
static gemm8_fn *const kernels[] = {
    gemm8_plain,
#ifdef GEMM8_NEEDS
    gemm8_out_of_order,
    gemm8_in_order,
#endif
};

/* Each call of a calibration takes its matrices from another of these places. */
enum { PLACES = 1 << 16 };
static int8_t left[PLACES + ROWS * MOST_DEPTH];
static int8_t right[PLACES + COLUMNS * MOST_DEPTH];

static void multiply(unsigned variant, size_t depth, size_t place, int32_t *out)
{
    kernels[variant](&(struct gemm8){ROWS, COLUMNS, depth, left + place, right + place, out});
}

static int run_trial(struct hwpick_trial *trial)
{
    multiply(trial->variant, (size_t)trial->sizes[0], trial->input % PLACES, trial->output);
    return 0;
}

static void fill(int8_t *bytes, size_t count, uint32_t seed)
{
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        bytes[i] = (int8_t)((int)(seed >> 24) - 128);
    }
}

static hwpick_status show_routes(hwpick_op *op, bool calibrate)
{
    hwpick_status status = HWPICK_OK;
    if (calibrate)
        status = hwpick_calibrate(op,
                                  HWPICK_WORKLOAD(.min = {1}, .max = {MOST_DEPTH}, .run = run_trial,
                                                  .output_bytes = sizeof(int32_t[ROWS][COLUMNS])),
                                  HWPICK_CALIBRATE(.budget_ns = 200 * HWPICK_MS));
    const struct hwpick_routes *routes = NULL;
    if (status == HWPICK_OK)
        status = hwpick_routes_create(op, &routes);
    if (status == HWPICK_OK)
        fputs(routes->text, stdout);
    hwpick_routes_destroy(routes);
    return status;
}

static bool multiply_and_check(hwpick_context *context, const hwpick_op *op)
{
    /* A pick never measures, so this is what settles a core that hwpick does not list. */
    hwpick_core_order core = hwpick_core_current(context);
    unsigned variant = hwpick_pick(op, MOST_DEPTH);
    int32_t actual[ROWS * COLUMNS];
    int32_t expected[ROWS * COLUMNS];
    multiply(variant, MOST_DEPTH, 0, actual);
    multiply(0, MOST_DEPTH, 0, expected);
    bool agrees = memcmp(actual, expected, sizeof actual) == 0;
    printf("\nThis core is %s. The %s variant ran, and %s plain C.\n", hwpick_core_order_name(core),
           variants[variant].name, agrees ? "agrees with" : "differs from");
    return agrees;
}

int main(int argc, char **argv)
{
    bool calibrate = argc == 2 && strcmp(argv[1], "--calibrate") == 0;
    if (argc > 1 && !calibrate) {
        fputs("Usage: gemm8 [--calibrate]\n", stderr);
        return 2;
    }
    fill(left, sizeof left, 1);
    fill(right, sizeof right, 2);

    hwpick_context *context;
    hwpick_op *op = NULL;
    hwpick_status status = hwpick_open(&context, NULL);
    if (status == HWPICK_OK)
        status = hwpick_op_create(
            context, &op, HWPICK_OP(.name = "gemm8", .dims = "depth", HWPICK_VARIANTS(variants)));
    if (status == HWPICK_OK)
        status = show_routes(op, calibrate);
    if (status != HWPICK_OK)
        fprintf(stderr, "gemm8: %s\n", hwpick_last_error());
    bool passed = status == HWPICK_OK && multiply_and_check(context, op);
    hwpick_close(context);
    return !passed;
}
