/* Calibrates a matrix product or learns it live, shows its routes, and tries them. */
#include "compare.h"
#include "learn.h"
#include "number.h"
#include "output.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_BUDGET_MS 3000
#define MAX_LIVE_CALLS 1000000000

const char program_name[] = "gemm";

struct options {
    unsigned budget_ms;  /* 0: the default. */
    unsigned live_calls; /* 0: calibrate. */
    const char *profile;
};

static int prepare_and_note(struct hwpick_trial *trial)
{
    compare_exclude(trial->sizes);
    return gemm_workload.prepare(trial);
}

static hwpick_status calibrate(hwpick_op *op, unsigned budget_ms)
{
    struct hwpick_workload workload = gemm_workload;
    workload.prepare = prepare_and_note;
    uint64_t budget_ns = (budget_ms ? budget_ms : DEFAULT_BUDGET_MS) * HWPICK_MS;
    return hwpick_calibrate(op, &workload, HWPICK_CALIBRATE(.budget_ns = budget_ns));
}

static void print_squares(const hwpick_op *op)
{
    static const uint64_t sides[] = {4, 16, 25, 64, 100, 128, 500, 512};
    printf("%9s %9s %9s %9s %9s\n", "m = n = k", "NN", "NT", "TN", "TT");
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        printf("%9" PRIu64, sides[i]);
        for (unsigned transposes = 0; transposes < 4; transposes++) {
            uint64_t sizes[] = {sides[i], sides[i], sides[i], transposes / 2, transposes % 2};
            printf(" %9s", hwpick_op_variant_name(op, hwpick_pick_n(op, sizes, GEMM_DIMS)));
        }
        putchar('\n');
    }
}

/* routes->text lists every route, which in five dimensions is long. */
static hwpick_status print_routes(hwpick_op *op)
{
    const struct hwpick_routes *routes;
    hwpick_status status = hwpick_routes_create(op, &routes);
    if (status != HWPICK_OK)
        return status;
    printf("Dimensions that decide:%s", routes->deciding_dims ? "" : " none");
    for (size_t i = 0; i < routes->dim_count; i++) {
        if (routes->deciding_dims >> i & 1)
            printf(" %s", routes->dims[i]);
    }
    printf("\nRoutes: %zu. For square matrices, transposed (T) or not (N):\n", routes->route_count);
    print_squares(op);
    hwpick_routes_destroy(routes);
    return HWPICK_OK;
}

static bool take_option(struct options *options, const char *name, const char *value)
{
    if (strcmp(name, "--budget") == 0)
        return parse_option_number(name, value, MAX_BUDGET_MS, &options->budget_ms);
    if (strcmp(name, "--learn") == 0)
        return parse_option_number(name, value, MAX_LIVE_CALLS, &options->live_calls);
    options->profile = value;
    return strcmp(name, "--save") == 0;
}

static bool parse_options(char **words, struct options *options)
{
    for (; words[0] && words[1]; words += 2) {
        if (!take_option(options, words[0], words[1]))
            return false;
    }
    return !words[0] && !(options->budget_ms && options->live_calls);
}

static void print_log(void *user, hwpick_log_level level, const char *message)
{
    (void)user;
    fprintf(stderr, "gemm: %s%s\n", level == HWPICK_LOG_WARNING ? "warning: " : "", message);
}

static int give_up(void)
{
    fprintf(stderr, "gemm: %s\n", hwpick_last_error());
    return 5;
}

static int run(hwpick_context *context, const struct options *options)
{
    hwpick_op *op;
    uint64_t busiest[BUSIEST_SHAPES * GEMM_DIMS];
    if (hwpick_op_create(context, &op, &gemm_op_params))
        return give_up();
    if (options->live_calls && !learn_from_stream(op, options->live_calls, busiest))
        return 1;
    if ((!options->live_calls && calibrate(op, options->budget_ms)) ||
        (options->profile && hwpick_profile_save(context, options->profile)) || print_routes(op))
        return give_up();
    if (options->live_calls)
        return !compare_shapes(op, "the busiest shapes", busiest, BUSIEST_SHAPES);
    return !compare_unseen(op);
}

int main(int argc, char **argv)
{
    struct options options = {0};
    if (argc < 1 || !parse_options(argv + 1, &options)) {
        bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
        fputs("Usage: gemm [--budget MS | --learn CALLS] [--save PROFILE]\n",
              asked ? stdout : stderr);
        return asked ? 0 : 2;
    }
    hwpick_context *context;
    if (hwpick_open(&context, HWPICK_PARAMS(.app = "gemm", .log = print_log,
                                            .flags = HWPICK_OPEN_NO_DEFAULT_PROFILE)))
        return give_up();
    int status = run(context, &options);
    hwpick_close(context);
    return status;
}
