/* A user's program: it calibrates, routes and asks a GPU driver. Its rule is the wrong way round,
 * and at each end one variant does a thousand times the other's work, so only a calibration can
 * give the expected routes, and no noise can change them. */
#include <hwpick.h>
#include <stdio.h>

enum { FLAT_STEPS = 2000, MAX_SIZE = 2000000 };

static const struct hwpick_variant variants[] = {{.name = "linear"},
                                                 {.name = "flat", .when = "n < 2000"}};

static int run(struct hwpick_trial *trial)
{
    uint64_t steps = trial->variant == 0 ? trial->sizes[0] : FLAT_STEPS;
    for (volatile uint64_t step = 0; step < steps; step++)
        continue;
    trial->result = trial->sizes[0];
    return 0;
}

static hwpick_status show_route(hwpick_op *op, uint64_t n)
{
    const struct hwpick_explanation *why;
    hwpick_status status = hwpick_explain(op, &why, &n, 1);
    if (status == HWPICK_OK)
        printf("%u: %s, %s\n", (unsigned)n, variants[hwpick_pick(op, n)].name,
               hwpick_source_name(why->source));
    hwpick_explanation_destroy(why);
    return status;
}

static hwpick_status show_gpus(hwpick_context *context)
{
    const struct hwpick_gpus *gpus;
    hwpick_status status =
        hwpick_gpu_ask_drivers(context, HWPICK_ASK(.apis = HWPICK_API_BIT(HWPICK_API_OPENCL)));
    if (status != HWPICK_OK || (status = hwpick_gpu_list(context, &gpus)) != HWPICK_OK)
        return status;
    printf("opencl: %s\n", hwpick_driver_status_name(gpus->drivers[HWPICK_API_OPENCL]->status));
    for (size_t i = 0; i < gpus->device_count; i++)
        if (hwpick_gpu_link_of(gpus->devices[i], HWPICK_API_OPENCL))
            printf("%s\n", gpus->devices[i]->identity->product);
    return HWPICK_OK;
}

int main(void)
{
    hwpick_context *context;
    hwpick_op *op;
    bool failed =
        hwpick_open(&context, HWPICK_PARAMS(.app = "app")) ||
        hwpick_op_create(context, &op,
                         HWPICK_OP(.name = "spin", .dims = "n", HWPICK_VARIANTS(variants))) ||
        hwpick_calibrate_if_needed(op, HWPICK_WORKLOAD(.min = {1}, .max = {MAX_SIZE}, .run = run),
                                   10000 * HWPICK_MS) ||
        show_route(op, 1) || show_route(op, MAX_SIZE) || show_gpus(context);
    if (failed)
        fprintf(stderr, "%s\n", hwpick_last_error());
    hwpick_close(context);
    return failed;
}
