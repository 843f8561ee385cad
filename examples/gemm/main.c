/* Calibrates a matrix product, shows its routes, and tries them on other shapes. */
#include "compare.h"
#include "number.h"
#include "output.h"

#include <stdio.h>
#include <string.h>

#define SHOWN_LEVELS 3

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

/* Bit i: some call that reaches `step` goes to variant i. */
static unsigned variants_under(const struct hwpick_route_step *step)
{
    return step->test ? variants_under(step->yes) | variants_under(step->no)
                      : 1U << step->route->variant;
}

static void print_step(const hwpick_op *op, const struct hwpick_route_step *step, int level)
{
    if (step->test && level <= SHOWN_LEVELS) {
        printf("\n%*sif %s:", 2 * level, "", step->test);
        print_step(op, step->yes, level + 1);
        printf("\n%*selse:", 2 * level, "");
        print_step(op, step->no, level + 1);
        return;
    }
    const char *separator = " ";
    for (unsigned variant = 0; hwpick_op_variant_name(op, variant); variant++) {
        if (variants_under(step) >> variant & 1) {
            printf("%s%s", separator, hwpick_op_variant_name(op, variant));
            separator = " or ";
        }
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
    printf("\nThe first steps to its %zu routes:", routes->route_count);
    print_step(op, routes->first_step[HWPICK_CORE_AUTO], 1);
    putchar('\n');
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
