/* Usage: measure-gpus PROFILE
 * The timings of `hwpick measure`, built without jansson, and checked: every device must be
 * measured, its memory can be no faster than it is rated, and a program that asks no driver must
 * get the costs. */
#include "measure/measure.h"
#include "common/message.h"

#include <hwpick.h>

/* A boost above the rated memory clock, or a part of the buffer staying in the cache. */
#define MOST_OF_RATED 1.15

static hwpick_status check_bandwidth(const struct hwpick_gpu *gpu,
                                     const struct hwpick_gpu_costs *costs)
{
    int64_t rated = gpu->identity->capability->memory_bytes_per_s;
    if (rated <= 0)
        return HWPICK_OK;
    double share = (double)costs->stream_bytes_per_s / (double)rated;
    print_line(stdout, "  its memory reached %.0f%% of its rated speed", 100 * share);
    if (share > MOST_OF_RATED)
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "the memory is measured above its rated speed");
    return HWPICK_OK;
}

static hwpick_status measure_and_store(hwpick_context *context, const struct subject *subject)
{
    struct findings findings;
    hwpick_status status = measure_in_children(subject, &findings);
    if (status != HWPICK_OK)
        return status;
    show_text(subject, &findings, 0);
    status = check_bandwidth(subject->gpu, &findings.costs);
    if (status == HWPICK_OK)
        status = hwpick_gpu_costs_store(context, subject->gpu, &findings.costs);
    return status == HWPICK_OK ? hwpick_profile_save(context, NULL) : status;
}

static hwpick_status measure_all(hwpick_context *context)
{
    const struct hwpick_gpus *gpus = NULL;
    size_t through_cuda = 0;
    hwpick_status status = hwpick_gpu_ask_drivers(context, NULL);
    if (status == HWPICK_OK)
        status = hwpick_gpu_list(context, &gpus);
    for (size_t index = 0; status == HWPICK_OK && index < gpus->device_count; index++) {
        for (size_t i = 0; status == HWPICK_OK && i < BACKEND_COUNT; i++) {
            struct subject subject;
            if (!subject_init(&subject, context, gpus, index, backends[i]))
                continue;
            status = measure_and_store(context, &subject);
            through_cuda += backends[i] == &cuda_backend;
        }
    }
    if (status == HWPICK_OK && !through_cuda)
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "no device is usable through CUDA");
    return status;
}

/* Where only a driver can name the card, there is nothing to check. */
static hwpick_status check_facts(hwpick_context *context)
{
    const char *card = NULL;
    bool has_cuda = false;
    bool has_costs = false;
    hwpick_status status = hwpick_fact_get(context, "gpu.card", NULL, &card);
    if (status == HWPICK_OK)
        status = hwpick_holds(context, "gpu.cuda", &has_cuda);
    if (status == HWPICK_OK)
        status = hwpick_holds(context, "gpu.launch_ns > 0", &has_costs);
    if (status == HWPICK_OK && card && has_cuda && !has_costs)
        return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "with no driver asked, %s has no costs", card);
    return status;
}

static hwpick_status in_new_context(const char *profile, hwpick_status (*work)(hwpick_context *))
{
    hwpick_context *context;
    hwpick_status status =
        hwpick_open(&context, HWPICK_PARAMS(.profile_path = profile, .log = report_log));
    if (status == HWPICK_OK)
        status = work(context);
    if (status != HWPICK_OK)
        report_status(status);
    hwpick_close(context);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return report_error(EXIT_BAD_INPUT, "usage: measure-gpus PROFILE");
    bool passed = in_new_context(argv[1], measure_all) == HWPICK_OK &&
                  in_new_context(argv[1], check_facts) == HWPICK_OK;
    return passed ? EXIT_FINE : EXIT_VERDICT;
}
