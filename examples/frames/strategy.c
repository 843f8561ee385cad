#include "strategy.h"

#include <math.h>
#include <stdlib.h>

/* A frame may start at any of this many places in the noise. */
#define PLACES 65536

const char *const feature_names[FEATURES] = {[PSNR] = "psnr", [BLUR] = "blur", [MOTION] = "motion"};

hwpick_status strategy_create(hwpick_context *context, hwpick_op *ops[FEATURES],
                              const struct pipeline *pipeline)
{
    hwpick_status status = HWPICK_OK;
    for (enum feature feature = 0; status == HWPICK_OK && feature < FEATURES; feature++) {
        status = hwpick_launch_create(
            context, &ops[feature],
            HWPICK_LAUNCH(.name = feature_names[feature], .api = device_api_name(pipeline->api),
                          .launches = pipeline->plans[feature].launch_count));
        if (status == HWPICK_OK && *pipeline->device.no_graphs)
            status = hwpick_op_disable(ops[feature], HWPICK_LAUNCH_GRAPH);
    }
    return status;
}

uint8_t *strategy_send_noise(struct pipeline *pipeline, struct size largest)
{
    uint8_t *planes = malloc(PLACES + PLANES * area(largest));
    if (!planes) {
        device_fail(&pipeline->device, "out of memory");
        return NULL;
    }
    uint32_t state = 1;
    for (size_t i = 0; i < PLACES + PLANES * area(largest); i++) {
        state = state * 1664525 + 1013904223;
        planes[i] = (uint8_t)(state >> 24);
    }
    if (pipeline_reserve(pipeline, largest) && pipeline_send(pipeline, planes, largest))
        return planes;
    free(planes);
    return NULL;
}

struct sample {
    struct pipeline *pipeline;
    enum feature feature;
    const uint8_t *noise;
    struct size largest, size;
};

/* Frames keep the shape of the largest. A graph is recorded once for a whole video, so that is not
 * timed. A failure here shows in the next run. */
static int prepare(struct hwpick_trial *trial)
{
    struct sample *sample = trial->user;
    double scale = sqrt((double)trial->sizes[0] / (double)area(sample->largest));
    sample->size = (struct size){(uint32_t)lround(scale * sample->largest.width),
                                 (uint32_t)lround(scale * sample->largest.height)};
    pipeline_plan(sample->pipeline, sample->size);
    if (!*sample->pipeline->device.no_graphs)
        pipeline_record(sample->pipeline, sample->feature);
    return 0;
}

/* Each call gets a new frame, as in a video. Sending it is no part of either strategy's time, and a
 * failure shows in the run. */
static int send_frame(struct hwpick_trial *trial)
{
    const struct sample *sample = trial->user;
    pipeline_send(sample->pipeline, sample->noise + trial->input % PLACES, sample->size);
    return 0;
}

static int run(struct hwpick_trial *trial)
{
    const struct sample *sample = trial->user;
    if (pipeline_measure(sample->pipeline, sample->feature, trial->variant, trial->output))
        return 0;
    /* A lost device is no fault of the strategy's, which would otherwise be rejected for good. */
    trial->cancelled = true;
    return 1;
}

hwpick_status strategy_calibrate(hwpick_op *const ops[FEATURES], struct pipeline *pipeline,
                                 struct size largest, uint64_t budget_ns)
{
    uint8_t *noise = strategy_send_noise(pipeline, largest);
    hwpick_status status = noise ? HWPICK_OK : HWPICK_ERR_CANCELLED;
    for (enum feature feature = 0; status == HWPICK_OK && feature < FEATURES; feature++) {
        struct sample sample = {pipeline, feature, noise, largest, largest};
        status = hwpick_calibrate(ops[feature],
                                  HWPICK_WORKLOAD(.user = &sample, .min = {area(SMALLEST_SIZE)},
                                                  .max = {area(largest)}, .prepare = prepare,
                                                  .reset = send_frame, .run = run,
                                                  .output_bytes = sizeof(struct sums)),
                                  HWPICK_CALIBRATE(.budget_ns = budget_ns));
    }
    free(noise);
    return status;
}
