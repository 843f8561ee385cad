/* Direct launch against graph replay. */
#include "support/rig.h"

enum { DIRECT = HWPICK_LAUNCH_DIRECT, GRAPH = HWPICK_LAUNCH_GRAPH, SMALL = 320 * 240 };
#define LARGE (UINT64_C(3840) * 2160)

static const struct hwpick_switch host_switches[] = {
    {.variable = "APP_USE_GRAPH", .on = "graph", .off = "direct"},
    {.variable = "APP_NO_GRAPH",
     .on = "direct",
     .replaced_by = "APP_USE_GRAPH",
     .removed_in = "4.0"},
};

static hwpick_context *open_host(struct log_record *log)
{
    hwpick_context *context;
    assert_ok(
        hwpick_open(&context, HWPICK_PARAMS(.app = "host", .log = record_log, .log_user = log)));
    return context;
}

static hwpick_op *add_feature(hwpick_context *context, const char *name, uint64_t hint)
{
    hwpick_op *op;
    assert_ok(hwpick_launch_create(context, &op,
                                   HWPICK_LAUNCH(.name = name, .api = "sycl", .hint = hint,
                                                 .override_variable = "APP_DISPATCH",
                                                 HWPICK_SWITCHES(host_switches))));
    return op;
}

static void set_or_unset(const char *variable, const char *value)
{
    assert_int_equal(value ? setenv(variable, value, 1) : unsetenv(variable), 0);
}

static void graph_starts_at_720p_or_at_the_features_own_area(void **state)
{
    (void)state;
    struct log_record log = {0};
    hwpick_context *context = open_host(&log);
    hwpick_op *op = add_feature(context, "adm", HWPICK_LAUNCH_HINT_AUTO);
    assert_int_equal(hwpick_pick(op, hwpick_area(0, 0)), DIRECT);
    assert_int_equal(hwpick_pick(op, hwpick_area(1280, 719)), DIRECT);
    assert_int_equal(hwpick_pick(op, 1280 * 720 - 1), DIRECT);
    assert_int_equal(hwpick_pick(op, hwpick_area(1280, 720)), GRAPH);
    assert_int_equal(hwpick_pick(op, hwpick_area(720, 1280)), GRAPH);

    const uint64_t own_areas[] = {1, SMALL, LARGE};
    for (size_t i = 0; i < sizeof own_areas / sizeof *own_areas; i++) {
        assert_ok(hwpick_launch_create(
            context, &op, HWPICK_LAUNCH(.name = "vif", .api = "cuda", .min_area = own_areas[i])));
        assert_int_equal(hwpick_pick(op, own_areas[i] - 1), DIRECT);
        assert_int_equal(hwpick_pick(op, own_areas[i]), GRAPH);
    }
    hwpick_close(context);
}

static void area_never_overflows(void **state)
{
    (void)state;
    assert_true(hwpick_area(65536, 65536) == UINT64_C(1) << 32);
    assert_true(hwpick_area(UINT32_MAX, UINT32_MAX) == UINT64_C(0xfffffffe00000001));
    assert_true(hwpick_area(UINT64_C(1) << 32, UINT64_C(1) << 32) == UINT64_MAX);
    assert_true(hwpick_area(UINT64_MAX, 0) == 0 && hwpick_area(0, UINT64_MAX) == 0);

    struct log_record log = {0};
    hwpick_context *context = open_host(&log);
    hwpick_op *op = add_feature(context, "adm", HWPICK_LAUNCH_HINT_AUTO);
    assert_int_equal(hwpick_pick(op, hwpick_area(65536, 65536)), GRAPH);
    assert_int_equal(hwpick_pick(op, hwpick_area(UINT64_MAX, UINT64_MAX)), GRAPH);
    assert_ok(hwpick_launch_create(
        context, &op, HWPICK_LAUNCH(.name = "vif", .api = "hip", .min_area = UINT64_MAX)));
    assert_int_equal(hwpick_pick(op, hwpick_area(INT32_MAX, INT32_MAX)), DIRECT);
    assert_int_equal(hwpick_pick(op, UINT64_MAX), GRAPH);
    hwpick_close(context);
}

static void a_host_keeps_its_knobs_in_their_order(void **state)
{
    (void)state;
    static const struct {
        const char *dispatch, *use_graph, *no_graph;
        uint64_t hint, area;
        unsigned variant;
        hwpick_source source;
        unsigned warnings;
    } cases[] = {
        {"adm:graph,vif:direct", "0", "1", HWPICK_LAUNCH_HINT_DIRECT, SMALL, GRAPH,
         HWPICK_SOURCE_OVERRIDE, 0},
        {"vif:graph,adm:direct", "1", NULL, HWPICK_LAUNCH_HINT_BATCHED, LARGE, DIRECT,
         HWPICK_SOURCE_OVERRIDE, 0},
        {"vif:direct", "1", NULL, HWPICK_LAUNCH_HINT_DIRECT, SMALL, GRAPH, HWPICK_SOURCE_SWITCH, 0},
        {NULL, "0", NULL, HWPICK_LAUNCH_HINT_BATCHED, LARGE, DIRECT, HWPICK_SOURCE_SWITCH, 0},
        {NULL, "1", "1", HWPICK_LAUNCH_HINT_AUTO, SMALL, GRAPH, HWPICK_SOURCE_SWITCH, 0},
        {NULL, NULL, "1", HWPICK_LAUNCH_HINT_BATCHED, LARGE, DIRECT, HWPICK_SOURCE_SWITCH, 1},
        {NULL, NULL, "0", HWPICK_LAUNCH_HINT_AUTO, LARGE, GRAPH, HWPICK_SOURCE_RULE, 1},
        {NULL, NULL, "0", HWPICK_LAUNCH_HINT_AUTO, SMALL, DIRECT, HWPICK_SOURCE_DEFAULT, 1},
        {NULL, NULL, "", HWPICK_LAUNCH_HINT_BATCHED, SMALL, GRAPH, HWPICK_SOURCE_HINT, 1},
        {NULL, NULL, NULL, HWPICK_LAUNCH_HINT_BATCHED, SMALL, GRAPH, HWPICK_SOURCE_HINT, 0},
        {NULL, NULL, NULL, HWPICK_LAUNCH_HINT_DIRECT, LARGE, DIRECT, HWPICK_SOURCE_HINT, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set_or_unset("APP_DISPATCH", cases[i].dispatch);
        set_or_unset("APP_USE_GRAPH", cases[i].use_graph);
        set_or_unset("APP_NO_GRAPH", cases[i].no_graph);
        struct rig rig = {0};
        rig.context = open_host(&rig.log);
        rig.op = add_feature(rig.context, "adm", cases[i].hint);
        assert_int_equal(hwpick_pick(rig.op, cases[i].area), cases[i].variant);
        assert_int_equal(rig_explain(&rig, cases[i].area)->source, cases[i].source);
        assert_int_equal(rig.log.warnings, cases[i].warnings);
        rig_close(&rig);
    }
}

static void the_deprecated_switch_warns_once_for_all_features(void **state)
{
    (void)state;
    setenv("APP_NO_GRAPH", "1", 1);
    setenv("APP_DISPATCH", "adm:graph", 1);
    struct log_record log = {0};
    hwpick_context *context = open_host(&log);
    assert_int_equal(hwpick_pick(add_feature(context, "adm", 0), LARGE), GRAPH);
    assert_int_equal(log.warnings, 0);
    assert_int_equal(hwpick_pick(add_feature(context, "vif", 0), LARGE), DIRECT);
    assert_int_equal(hwpick_pick(add_feature(context, "motion", 0), LARGE), DIRECT);
    assert_int_equal(log.warnings, 1);
    assert_contains(log.text,
                    "APP_NO_GRAPH is deprecated and will be removed in 4.0; use APP_USE_GRAPH");
    hwpick_close(context);
}

static void a_device_without_graphs_launches_directly_whatever_is_asked(void **state)
{
    (void)state;
    setenv("APP_USE_GRAPH", "1", 1);
    struct log_record log = {0};
    hwpick_context *context = open_host(&log);
    hwpick_op *op = add_feature(context, "adm", HWPICK_LAUNCH_HINT_BATCHED);
    assert_ok(hwpick_op_disable(op, HWPICK_LAUNCH_GRAPH));
    assert_int_equal(hwpick_pick(op, LARGE), DIRECT);
    assert_contains(log.text, "APP_USE_GRAPH=1 is ignored");
    hwpick_close(context);
}

/* The reverse of the 720p rule: replay wins on small frames. */
static double frame_cost_ns(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return variant == GRAPH ? 10000 + 0.2 * (double)dims[0] : 60000 + 0.1 * (double)dims[0];
}

struct feature_setting {
    const char *gpu, *driver, *api;
    uint64_t launches;
};

static void open_feature(struct rig *rig, struct feature_setting setting)
{
    *rig = (struct rig){.cost_ns = frame_cost_ns};
    assert_ok(hwpick_open(&rig->context, HWPICK_PARAMS(.app = "host")));
    assert_ok(
        hwpick_gpu_adopt(rig->context, HWPICK_EVIDENCE(.name = setting.gpu), 0, setting.driver));
    assert_ok(hwpick_launch_create(
        rig->context, &rig->op,
        HWPICK_LAUNCH(.name = "adm", .api = setting.api, .launches = setting.launches)));
}

static void store_measured(struct feature_setting setting)
{
    struct rig rig;
    open_feature(&rig, setting);
    rig_import(&rig, UINT64_C(1) << 24, 3);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
}

static void measurements_replace_the_rule_for_one_gpu_api_and_launch_count(void **state)
{
    (void)state;
    const struct feature_setting measured = {"Intel Arc A380", "1.3", "sycl", 16};
    struct rig rig;
    static const struct {
        struct feature_setting setting;
        const char *why;
    } others[] = {
        {{"Intel Arc A770", "1.3", "sycl", 16},
         "gpu.card was Intel Arc A380 and is now Intel Arc A770"},
        {{"Intel Arc A380", "1.5", "sycl", 16}, "gpu.driver was 1.3 and is now 1.5"},
        {{"Intel Arc A380", "1.3", "opencl", 16}, "was sycl, 16 launches and is now opencl, 16"},
        {{"Intel Arc A380", "1.3", "sycl", 1}, "was sycl, 16 launches and is now sycl, 1 launch"},
    };
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        store_measured(measured);
        open_feature(&rig, others[i].setting);
        const struct hwpick_explanation *explanation = rig_explain(&rig, LARGE);
        assert_int_equal(explanation->source, HWPICK_SOURCE_RULE);
        assert_int_equal(explanation->note_count, 2);
        assert_contains(explanation->notes[DIRECT], others[i].why);
        assert_contains(explanation->notes[GRAPH], others[i].why);
        /* Measuring here too leaves the first measurements alone. */
        rig_import(&rig, 2, 3);
        assert_ok(hwpick_profile_save(rig.context, NULL));
        rig_close(&rig);
        open_feature(&rig, measured);
        assert_int_equal(hwpick_pick(rig.op, SMALL), GRAPH);
        assert_int_equal(hwpick_pick(rig.op, LARGE), DIRECT);
        assert_int_equal(rig_explain(&rig, LARGE)->offload, HWPICK_OFFLOAD_NONE);
        rig_close(&rig);
    }
}

static void timings_from_a_csv_serve_any_api(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {{.name = "direct"}, {.name = "graph"}};
    struct rig rig;
    open_feature(&rig, (struct feature_setting){"Intel Arc A380", NULL, "sycl", 16});
    hwpick_op *feature = rig.op;
    assert_ok(hwpick_op_create(
        rig.context, &rig.op, HWPICK_OP(.name = "adm", .dims = "size", HWPICK_VARIANTS(variants))));
    rig_import(&rig, UINT64_C(1) << 24, 3);
    assert_int_equal(hwpick_pick(feature, SMALL), GRAPH);
    assert_int_equal(hwpick_pick(feature, LARGE), DIRECT);
    rig_close(&rig);
}

static void a_bad_feature_is_refused_with_its_name(void **state)
{
    (void)state;
    struct log_record log = {0};
    hwpick_context *context = open_host(&log);
    hwpick_op *op;
    assert_fails(hwpick_launch_create(context, &op, HWPICK_LAUNCH(.name = "adm", .api = "metal")),
                 HWPICK_ERR_INVALID, "feature 'adm': the API 'metal' is not cuda, hip, sycl");
    assert_null(op);
    assert_fails(hwpick_launch_create(context, &op, HWPICK_LAUNCH(.name = "adm")),
                 HWPICK_ERR_INVALID, "the API '' is not");
    assert_fails(
        hwpick_launch_create(context, &op, HWPICK_LAUNCH(.name = "adm", .api = "hip", .hint = 3)),
        HWPICK_ERR_INVALID, "hint is not");
    assert_fails(hwpick_launch_create(context, &op, HWPICK_LAUNCH(.api = "Vulkan")),
                 HWPICK_ERR_INVALID, "has no name");
    assert_fails(hwpick_launch_create(context, &op, NULL), HWPICK_ERR_INVALID, "NULL");
    hwpick_close(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(graph_starts_at_720p_or_at_the_features_own_area),
        scratch_test(area_never_overflows),
        scratch_test(a_host_keeps_its_knobs_in_their_order),
        scratch_test(the_deprecated_switch_warns_once_for_all_features),
        scratch_test(a_device_without_graphs_launches_directly_whatever_is_asked),
        scratch_test(measurements_replace_the_rule_for_one_gpu_api_and_launch_count),
        scratch_test(timings_from_a_csv_serve_any_api),
        scratch_test(a_bad_feature_is_refused_with_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
