/* Calibrates a matrix product, shows its routes, and tries them on other shapes. */
#include "compare.h"
#include "number.h"
#include "output.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char program_name[] = "gemm";

static int prepare_and_note(struct hwpick_trial *trial)
{
    compare_exclude(trial->sizes);
    return gemm_workload.prepare(trial);
}

static hwpick_status calibrate(hwpick_op *op, unsigned budget_ms)
{
    struct hwpick_workload workload = gemm_workload;
    workload.prepare = prepare_and_note;
    return hwpick_calibrate(op, &workload, HWPICK_CALIBRATE(.budget_ns = budget_ms * HWPICK_MS));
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

static bool parse_options(char **words, unsigned *budget_ms, const char **profile)
{
    for (; words[0] && words[1]; words += 2) {
        if (strcmp(words[0], "--save") == 0)
            *profile = words[1];
        else if (strcmp(words[0], "--budget") != 0 ||
                 !parse_option_number("--budget", words[1], MAX_BUDGET_MS, budget_ms))
            return false;
    }
    return !words[0];
}

static void print_log(void *user, hwpick_log_level level, const char *message)
{
    (void)user;
    fprintf(stderr, "gemm: %s%s\n", level == HWPICK_LOG_WARNING ? "warning: " : "", message);
}

int main(int argc, char **argv)
{
    unsigned budget_ms = 3000;
    const char *profile = NULL;
    if (argc < 1 || !parse_options(argv + 1, &budget_ms, &profile)) {
        bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
        fputs("Usage: gemm [--budget MS] [--save PROFILE]\n", asked ? stdout : stderr);
        return asked ? 0 : 2;
    }
    hwpick_context *context;
    hwpick_op *op;
    if (hwpick_open(&context, HWPICK_PARAMS(.app = "gemm", .log = print_log,
                                            .flags = HWPICK_OPEN_NO_DEFAULT_PROFILE)) ||
        hwpick_op_create(context, &op, &gemm_op_params) || calibrate(op, budget_ms) ||
        (profile && hwpick_profile_save(context, profile)) || print_routes(op)) {
        fprintf(stderr, "gemm: %s\n", hwpick_last_error());
        hwpick_close(context);
        return 5;
    }
    bool equal = compare_print(op);
    hwpick_close(context);
    return !equal;
}
