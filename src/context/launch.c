/* The operation that chooses between launching kernels and replaying a graph of them. */
#include "base/text.h"

#include <hwpick/offload.h>

#include <inttypes.h>
#include <stdio.h>

/* From a published sweep on an Arc A380, where replay cost about 1.1 ms a frame. */
#define DEFAULT_GRAPH_AREA (UINT64_C(1280) * 720)

/* In the one spelling that profiles use, or NULL. */
static const char *launch_api(const char *given)
{
    static const char apis[][8] = {"cuda", "hip", "sycl", "opencl", "vulkan"};
    for (size_t i = 0; i < HWPICK__COUNT(apis); i++)
        if (hwpick__span_is_nocase(hwpick__span_of(given), apis[i]))
            return apis[i];
    return NULL;
}

static hwpick_status read_feature(struct hwpick_launch_params *feature,
                                  const struct hwpick_launch_params *given)
{
    hwpick_status status =
        hwpick__params_copy(feature, sizeof *feature, given, "hwpick_launch_params");
    if (status != HWPICK_OK)
        return status;
    if (!launch_api(feature->api))
        return HWPICK__FAIL(
            HWPICK_ERR_INVALID,
            "feature '%.*s': the API '%.*s' is not cuda, hip, sycl, opencl or vulkan",
            HWPICK__SHOW(hwpick__span_of(feature->name)),
            HWPICK__SHOW(hwpick__span_of(feature->api)));
    if (feature->hint > HWPICK_LAUNCH_HINT_BATCHED)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "feature '%.*s': hint is not a hwpick_launch_hint",
                            HWPICK__SHOW(hwpick__span_of(feature->name)));
    feature->api = launch_api(feature->api);
    feature->min_area = feature->min_area ? feature->min_area : DEFAULT_GRAPH_AREA;
    /* Rules have no larger number. */
    feature->min_area = feature->min_area < INT64_MAX ? feature->min_area : INT64_MAX;
    return HWPICK_OK;
}

hwpick_status hwpick_launch_create(hwpick_context *context, hwpick_op **out,
                                   const struct hwpick_launch_params *params)
{
    if (!context || !out || !params)
        return hwpick_op_create(context, out, NULL);
    *out = NULL;
    struct hwpick_launch_params feature;
    hwpick_status status = read_feature(&feature, params);
    if (status != HWPICK_OK)
        return status;

    char rule[32];
    char configuration[48];
    snprintf(rule, sizeof rule, "area >= %" PRIu64, feature.min_area);
    snprintf(configuration, sizeof configuration, "%.16s, %" PRIu64 " launch%s", feature.api,
             feature.launches, feature.launches == 1 ? "" : "es");
    const struct hwpick_variant variants[] = {
        [HWPICK_LAUNCH_DIRECT] = {.name = "direct"},
        [HWPICK_LAUNCH_GRAPH] = {.name = "graph", .when = rule},
    };
    static const char *const hints[] = {
        [HWPICK_LAUNCH_HINT_DIRECT] = "direct", [HWPICK_LAUNCH_HINT_BATCHED] = "graph"};
    const struct hwpick_op_params declaration = {
        .struct_size = sizeof declaration,
        .name = feature.name,
        .dims = "area",
        .version = feature.version,
        HWPICK_VARIANTS(variants),
        .hint = hints[feature.hint],
        .override_variable = feature.override_variable,
        .switches = feature.switches,
        .switch_count = feature.switch_count,
        .switch_size = feature.switch_size,
        .expected_calls = feature.expected_calls,
        .idle_ns = feature.idle_ns,
        .flags = HWPICK_OP_ON_GPU,
        .configuration = feature.launches ? configuration : feature.api,
    };
    return hwpick_op_create(context, out, &declaration);
}
