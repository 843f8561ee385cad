/* Whether the GPU is worth it for an input. */
#include "support/heap.h"
#include "support/rig.h"

#define MI (UINT64_C(1) << 20)
#define CUDA HWPICK_API_BIT(HWPICK_API_CUDA)
#define RTX_4090 "NVIDIA GeForce RTX 4090"

enum { CPU = HWPICK_OFFLOAD_CPU, GPU = HWPICK_OFFLOAD_GPU };

static const struct hwpick_variant cuda_variants[] = {{.name = "cpu"},
                                                      {.name = "cuda", .needs = "gpu.cuda"}};
static const struct hwpick_switch no_gpu_switch[] = {{.variable = "APP_NO_GPU", .on = "cpu"}};

/* Replaces the rig's operation, which is only there because a rig opens with one. */
static void open_scan(struct rig *rig, const char *gpu, const char *driver,
                      const struct hwpick_op_params *params)
{
    rig_open(rig, HWPICK_OP(.name = "spare", HWPICK_VARIANTS(cuda_variants)));
    if (gpu)
        assert_ok(hwpick_gpu_adopt(rig->context, HWPICK_EVIDENCE(.name = gpu), CUDA, driver));
    assert_ok(hwpick_offload_create(rig->context, &rig->op, params));
}

/* With no device in sight, and no driver asked. */
static void open_on_bare_machine(struct rig *rig, const struct hwpick_op_params *params)
{
    write_file("bare/proc/cpuinfo", "processor: 0\n");
    assert_ok(hwpick_open(&rig->context,
                          HWPICK_PARAMS(.flags = HWPICK_OPEN_DRY_RUN, .machine_path = "bare")));
    assert_ok(hwpick_offload_create(rig->context, &rig->op, params));
}

static void check_reason(hwpick_op *op, uint64_t bytes, uint64_t patterns,
                         hwpick_offload_reason reason, const char *words)
{
    const struct hwpick_explanation *explanation;
    assert_ok(hwpick_explain(op, &explanation, (const uint64_t[]){bytes, patterns}, 2));
    assert_contains(explanation->offload_text, words);
    assert_contains(explanation->text, words);
    assert_int_equal(explanation->offload, reason);
    assert_int_equal(explanation->variant, hwpick_pick2(op, bytes, patterns));
    hwpick_explanation_destroy(explanation);
}

static void each_tier_offloads_exactly_from_its_thresholds(void **state)
{
    (void)state;
    static const struct {
        const char *gpu;
        uint64_t min_bytes, solo_bytes, patterns;
    } tiers[] = {
        {RTX_4090, 128 * MI, 256 * MI, 100},
        {"NVIDIA GeForce RTX 3060", 256 * MI, 512 * MI, 500},
        {"Intel(R) UHD Graphics 620", 512 * MI, 1024 * MI, 2000},
        {"Unheard-of Accelerator", 512 * MI, 1024 * MI, 2000},
    };
    for (size_t i = 0; i < sizeof tiers / sizeof *tiers; i++) {
        struct rig rig = {0};
        open_scan(&rig, tiers[i].gpu, NULL, HWPICK_OP(.name = "scan"));
        const uint64_t bytes[] = {0,
                                  tiers[i].min_bytes - 1,
                                  tiers[i].min_bytes,
                                  tiers[i].solo_bytes - 1,
                                  tiers[i].solo_bytes,
                                  UINT64_MAX};
        const uint64_t patterns[] = {0, tiers[i].patterns - 1, tiers[i].patterns, UINT64_MAX};
        for (size_t x = 0; x < sizeof bytes / sizeof *bytes; x++) {
            for (size_t y = 0; y < sizeof patterns / sizeof *patterns; y++) {
                bool worth_it = x >= 4 || (x >= 2 && y >= 2);
                assert_int_equal(hwpick_pick2(rig.op, bytes[x], patterns[y]), worth_it ? GPU : CPU);
                assert_int_equal(hwpick_offload_possible(rig.op, bytes[x], patterns[y]), worth_it);
            }
        }
        rig_close(&rig);
    }
}

static void a_program_names_its_own_dimensions_variants_and_rules(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {
        {.name = "scalar"},
        {.name = "unrolled", .when = "len >= 64"},
        {.name = "any", .needs = "gpu.usable", .when = "len >= 1Mi"},
        {.name = "hip", .needs = "gpu.hip"},
        {.name = "cuda", .needs = "gpu.cuda"},
    };
    struct rig rig = {0};
    open_scan(&rig, RTX_4090, NULL,
              HWPICK_OP(.name = "hash", .dims = " len ", HWPICK_VARIANTS(variants)));
    assert_int_equal(hwpick_pick(rig.op, MI - 1), 1);
    assert_int_equal(hwpick_pick(rig.op, 256 * MI - 1), 2);
    assert_int_equal(hwpick_pick(rig.op, 256 * MI), 4);
    assert_string_equal(rig_explain(&rig, 1)->offload_text,
                        "under the threshold: len is 1, and " RTX_4090 " is used from 1Mi");
    rig_close(&rig);
}

static void validity_follows_the_gpu_that_is_adopted(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {
        {.name = "cpu"},
        {.name = "cuda", .needs = "gpu.cuda", .valid = "n % 256 == 0 && n < 4 * gpu.solo_bytes"}};
    struct rig rig = {0};
    open_scan(&rig, RTX_4090, NULL,
              HWPICK_OP(.name = "scan", .dims = "n, type:{u8,u32}", HWPICK_VARIANTS(variants)));
    check_reason(rig.op, 256, 1, HWPICK_OFFLOAD_UNDER_THRESHOLD, "is used from 256Mi");
    check_reason(rig.op, 512 * MI, 1, HWPICK_OFFLOAD_SELECTED, "cuda runs on");
    check_reason(rig.op, 1024 * MI, 1, HWPICK_OFFLOAD_DISABLED, "cuda is not valid for this call");
    assert_false(hwpick_offload_possible(rig.op, 512 * MI + 1, 0));
    assert_ok(hwpick_gpu_adopt(rig.context, HWPICK_EVIDENCE(.name = "NVIDIA GeForce RTX 3060"),
                               CUDA, NULL));
    check_reason(rig.op, 1024 * MI, 1, HWPICK_OFFLOAD_SELECTED, "cuda runs on");

    assert_fails(
        hwpick_offload_create(rig.context, &rig.op, HWPICK_OP(.name = "r", .dims = "d:real")),
        HWPICK_ERR_INVALID, "the first dimension must be a size");
    rig_close(&rig);
}

static void the_threshold_of_a_product_is_found(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {
        {.name = "cpu"},
        {.name = "cuda", .needs = "gpu.cuda", .when = "m * n >= 1M", .valid = "m % 16 == 0"}};
    struct rig rig = {0};
    open_scan(&rig, RTX_4090, NULL,
              HWPICK_OP(.name = "scan", .dims = "m, n", HWPICK_VARIANTS(variants)));
    check_reason(rig.op, 16, 1000, HWPICK_OFFLOAD_UNDER_THRESHOLD, "is used from 1008");
    check_reason(rig.op, 16, 0, HWPICK_OFFLOAD_UNDER_THRESHOLD,
                 "is not used at this size or above");
    rig_close(&rig);
}

static void the_reason_gives_the_threshold_with_its_figures(void **state)
{
    (void)state;
    struct rig rig = {0};
    open_scan(&rig, RTX_4090, NULL, HWPICK_OP(.name = "scan"));
    check_reason(rig.op, 64 * MI, 99, HWPICK_OFFLOAD_UNDER_THRESHOLD,
                 "under the threshold: bytes is 64Mi, and " RTX_4090 " is used from 256Mi; the "
                 "high tier starts at 256Mi, or at 128Mi with patterns >= 100");
    check_reason(rig.op, 64 * MI, 100, HWPICK_OFFLOAD_UNDER_THRESHOLD, "is used from 128Mi");
    check_reason(rig.op, 128 * MI, 100, HWPICK_OFFLOAD_SELECTED, "selected: gpu runs on " RTX_4090);
    assert_true(rig_explain(&rig, 0)->offload_from == 256 * MI);
    rig_close(&rig);
}

static void the_reason_tells_no_gpu_from_a_software_renderer(void **state)
{
    (void)state;
    struct rig rig = {0};
    open_on_bare_machine(&rig, HWPICK_OP(.name = "scan", HWPICK_VARIANTS(cuda_variants)));
    check_reason(rig.op, UINT64_MAX, 5000, HWPICK_OFFLOAD_NO_GPU, "no GPU: none was found");

    assert_ok(hwpick_gpu_adopt(
        rig.context, HWPICK_EVIDENCE(.name = "llvmpipe (LLVM 15.0.6, 256 bits)"), CUDA, NULL));
    check_reason(rig.op, UINT64_MAX, 5000, HWPICK_OFFLOAD_SOFTWARE, "software renderer: llvmpipe");
    assert_false(hwpick_offload_possible(rig.op, UINT64_MAX, 5000));

    assert_ok(hwpick_gpu_adopt(rig.context, HWPICK_EVIDENCE(.name = "Apple M3 Max"), 0, NULL));
    check_reason(rig.op, UINT64_MAX, 5000, HWPICK_OFFLOAD_NO_GPU,
                 "no GPU: no variant's needs hold for Apple M3 Max");
    rig_close(&rig);
}

static void every_way_of_turning_the_gpu_off_reads_as_disabled(void **state)
{
    (void)state;
    static const struct {
        const char *variable, *value, *words;
    } settings[] = {
        {"APP_NO_GPU", "1", "disabled: cpu is asked for (APP_NO_GPU=1)"},
        {"APP_DISPATCH", "scan:cpu", "APP_DISPATCH entry 'scan:cpu'"},
        {"HWPICK_DISABLE", "cuda", "disabled: "},
        {"HWPICK_DISABLE", "gpu", "disabled: HWPICK_DISABLE"},
    };
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "scan", .override_variable = "APP_DISPATCH",
                  HWPICK_SWITCHES(no_gpu_switch));
    struct rig rig = {0};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        setenv(settings[i].variable, settings[i].value, 1);
        open_scan(&rig, RTX_4090, NULL, params);
        check_reason(rig.op, 1024 * MI, 1, HWPICK_OFFLOAD_DISABLED, settings[i].words);
        rig_close(&rig);
        unsetenv(settings[i].variable);
    }
    open_scan(&rig, RTX_4090, NULL, params);
    assert_ok(hwpick_op_disable(rig.op, GPU));
    check_reason(rig.op, 1024 * MI, 1, HWPICK_OFFLOAD_DISABLED, "gpu is disabled by the program");
    assert_ok(hwpick_op_enable(rig.op, GPU));
    assert_ok(hwpick_op_reject(rig.op, GPU, "it lost a match"));
    check_reason(rig.op, 1024 * MI, 1, HWPICK_OFFLOAD_DISABLED, "rejected: it lost a match");
    assert_ok(hwpick_offload_create(rig.context, &rig.op, HWPICK_OP(.name = "b", .hint = "cpu")));
    check_reason(rig.op, 1024 * MI, 1, HWPICK_OFFLOAD_DISABLED, "hint");
    rig_close(&rig);
}

static void before_any_driver_the_best_tier_bounds_what_could_pay(void **state)
{
    (void)state;
    struct rig rig = {0};
    open_on_bare_machine(&rig, HWPICK_OP(.name = "scan", HWPICK_VARIANTS(cuda_variants)));
    assert_false(hwpick_offload_possible(rig.op, 128 * MI - 1, UINT64_MAX));
    assert_false(hwpick_offload_possible(rig.op, 256 * MI - 1, 99));
    assert_true(hwpick_offload_possible(rig.op, 128 * MI, 100));
    assert_true(hwpick_offload_possible(rig.op, 256 * MI, 0));
    assert_int_equal(hwpick_pick2(rig.op, 256 * MI, 0), CPU);

    const struct hwpick_gpus *gpus;
    assert_ok(hwpick_gpu_list(rig.context, &gpus));
    for (size_t i = 0; i < gpus->driver_count; i++)
        assert_int_equal(gpus->drivers[i]->status, HWPICK_DRIVER_NOT_ASKED);
    assert_ok(hwpick_op_disable(rig.op, GPU));
    assert_false(hwpick_offload_possible(rig.op, UINT64_MAX, UINT64_MAX));
    assert_false(hwpick_offload_possible(NULL, UINT64_MAX, UINT64_MAX));
    rig_close(&rig);
}

static void before_any_driver_overrides_and_own_rules_count(void **state)
{
    (void)state;
    static const struct {
        const char *variable, *value;
        uint64_t bytes;
        bool possible;
    } cases[] = {
        {"HWPICK_DISPATCH", "scan:cuda", 1, true},
        {"HWPICK_DISPATCH", "scan:cpu", UINT64_MAX, false},
        {"HWPICK_DISABLE", "cuda", UINT64_MAX, false},
        {"HWPICK_DISABLE", "vulkan", MI, true},
        {"HWPICK_DISABLE", "vulkan", MI - 1, false},
    };
    static const struct hwpick_variant variants[] = {
        {.name = "cpu"},
        {.name = "cuda", .needs = "gpu.cuda", .when = "bytes >= 1Mi && gpu.compute_units > 40"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct rig rig = {0};
        setenv(cases[i].variable, cases[i].value, 1);
        open_on_bare_machine(&rig, HWPICK_OP(.name = "scan", HWPICK_VARIANTS(variants)));
        assert_int_equal(hwpick_offload_possible(rig.op, cases[i].bytes, 0), cases[i].possible);
        rig_close(&rig);
        unsetenv(cases[i].variable);
    }
}

/* A CPU at 1 GB/s. A GPU at 10 GB/s with its transfers, after 90 us, so it leads from 100 kB. */
static double scan_cost_ns(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return variant == GPU ? 90000 + (double)dims[0] / 10 : 50 + (double)dims[0];
}

/* 450 ms, which a single call earns back at 500 MB. */
static int start_driver(struct hwpick_trial *trial)
{
    ((struct rig *)trial->user)->now_ns += trial->variant == GPU ? 450e6 : 0;
    return 0;
}

static const struct hwpick_op_params by_bytes = {sizeof by_bytes, .name = "scan", .dims = "bytes",
                                                 HWPICK_VARIANTS(cuda_variants)};

static void calibrate_scan(struct rig *rig)
{
    *rig = (struct rig){.cost_ns = scan_cost_ns};
    open_scan(rig, RTX_4090, "550.54", &by_bytes);
    assert_ok(hwpick_calibrate(rig->op,
                               HWPICK_WORKLOAD(.user = rig, .min = {1024}, .max = {1024 * MI},
                                               .run = rig_run, .setup = start_driver),
                               HWPICK_CALIBRATE(.budget_ns = 120000 * HWPICK_MS)));
    assert_ok(hwpick_profile_save(rig->context, NULL));
}

static void calibration_lowers_the_threshold_and_start_up_raises_it(void **state)
{
    (void)state;
    struct rig rig;
    calibrate_scan(&rig);
    assert_in_range(rig_explain(&rig, 1024)->offload_from, 90000, 115000);
    assert_contains(rig_explain(&rig, 1024)->offload_text, "is measured faster from");
    assert_int_equal(rig_explain(&rig, MI)->offload, HWPICK_OFFLOAD_SELECTED);

    assert_ok(hwpick_op_expect_calls(rig.op, 1));
    assert_int_equal(rig_explain(&rig, 256 * MI)->offload, HWPICK_OFFLOAD_UNDER_THRESHOLD);
    assert_in_range(rig_explain(&rig, 256 * MI)->offload_from, 450000000, 580000000);
    assert_false(hwpick_offload_possible(rig.op, 256 * MI, 0));
    rig_close(&rig);
}

static double slow_link_cost_ns(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (variant == GPU ? 3 : 1) * (100 + (double)dims[0]);
}

static void a_gpu_that_never_wins_has_no_threshold(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = slow_link_cost_ns};
    open_scan(&rig, RTX_4090, NULL, &by_bytes);
    rig_import(&rig, 512 * MI, 3);
    check_reason(rig.op, 1024 * MI, 0, HWPICK_OFFLOAD_UNDER_THRESHOLD,
                 "is not measured faster at this size or above");
    assert_true(rig_explain(&rig, 1)->offload_from == 0);
    rig_close(&rig);
}

static void a_new_driver_or_card_makes_only_the_gpus_measurements_stale(void **state)
{
    (void)state;
    struct rig rig;
    calibrate_scan(&rig);
    rig_close(&rig);
    static const char *const changes[][3] = {
        {RTX_4090, "560.28", "gpu.driver was 550.54 and is now 560.28"},
        {"NVIDIA GeForce RTX 5090", "550.54", "gpu.card was"},
    };
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        open_scan(&rig, changes[i][0], changes[i][1], &by_bytes);
        const struct hwpick_explanation *explanation = rig_explain(&rig, MI);
        assert_true(explanation->candidates[CPU]->time_ns > 0);
        assert_true(explanation->candidates[GPU]->time_ns < 0);
        assert_int_equal(explanation->note_count, 1);
        assert_contains(explanation->notes[0], changes[i][2]);
        assert_true(explanation->offload_from == 256 * MI);
        rig_close(&rig);
    }
}

static void a_measured_gpu_that_only_its_driver_shows_is_still_worth_asking_for(void **state)
{
    (void)state;
    struct rig rig;
    calibrate_scan(&rig);
    rig_close(&rig);
    open_scan(&rig, NULL, NULL, &by_bytes);
    assert_true(hwpick_offload_possible(rig.op, MI, 0));
    assert_false(hwpick_offload_possible(rig.op, 4096, 0));
    assert_ok(hwpick_op_expect_calls(rig.op, 1));
    assert_false(hwpick_offload_possible(rig.op, MI, 0));
    rig_close(&rig);
}

static void the_stored_declaration_explains_alike(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = scan_cost_ns};
    open_scan(&rig, RTX_4090, NULL, HWPICK_OP(.name = "scan"));
    rig_import(&rig, MI, 1u << CPU);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    hwpick_op_destroy(rig.op);

    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "rig.profile"));
    assert_int_equal(index->entry_count, 1);
    assert_ok(hwpick_op_create(rig.context, &rig.op, index->entries[0]->params));
    hwpick_profile_index_destroy(index);
    check_reason(rig.op, MI, 100, HWPICK_OFFLOAD_UNDER_THRESHOLD, "from 128Mi; the high tier");
    rig_close(&rig);
}

static void a_declaration_that_could_never_offload_is_refused(void **state)
{
    (void)state;
    static const struct {
        struct hwpick_variant variants[3];
        const char *message;
    } cases[] = {
        {{{.name = "a"}, {.name = "b"}, {.name = "c", .needs = "cpu.avx2"}},
         "no variant's `needs`"},
        {{{.name = "a"}, {.name = "b", .needs = "gpu.hip"}, {.name = "c"}}, "put 'c' before 'b'"},
        {{{.name = "a"}, {.name = "b"}, {.name = "c", .needs = "gpu.cudda"}}, "gpu.cuda"},
    };
    hwpick_context *context;
    hwpick_op *op;
    assert_ok(hwpick_open(&context, NULL));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(
            hwpick_offload_create(context, &op,
                                  HWPICK_OP(.name = "scan", HWPICK_VARIANTS(cases[i].variants))),
            HWPICK_ERR_INVALID, cases[i].message);
        assert_null(op);
    }
    assert_fails(hwpick_offload_create(context, &op, NULL), HWPICK_ERR_INVALID, "NULL");
    hwpick_close(context);
}

static hwpick_status create_and_explain(void *user)
{
    (void)user;
    hwpick_context *context;
    hwpick_op *op = NULL;
    const struct hwpick_explanation *explanation = NULL;
    hwpick_status status = hwpick_open(&context, NULL);
    if (status == HWPICK_OK)
        status = hwpick_gpu_adopt(context, HWPICK_EVIDENCE(.name = RTX_4090), CUDA, NULL);
    if (status == HWPICK_OK)
        status = hwpick_launch_create(context, &op, HWPICK_LAUNCH(.name = "adm", .api = "cuda"));
    if (status == HWPICK_OK)
        status = hwpick_offload_create(context, &op, HWPICK_OP(.name = "scan"));
    if (status == HWPICK_OK)
        status = hwpick_explain(op, &explanation, NULL, 0);
    if (status == HWPICK_OK)
        assert_contains(explanation->offload_text, "high tier");
    hwpick_explanation_destroy(explanation);
    hwpick_close(context);
    return status;
}

static void running_out_of_memory_is_a_status_or_the_safe_answer(void **state)
{
    (void)state;
    heap_fail_each(create_and_explain, NULL);
    struct rig rig = {0};
    open_on_bare_machine(&rig, HWPICK_OP(.name = "scan"));
    bool tripped = true;
    for (unsigned nth = 1; tripped; nth++) {
        heap_fail_at(nth);
        bool possible = hwpick_offload_possible(rig.op, 1, 1);
        tripped = heap_tripped();
        heap_fail_at(0);
        assert_int_equal(possible, tripped);
    }
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_tier_offloads_exactly_from_its_thresholds),
        scratch_test(a_program_names_its_own_dimensions_variants_and_rules),
        scratch_test(validity_follows_the_gpu_that_is_adopted),
        scratch_test(the_threshold_of_a_product_is_found),
        scratch_test(the_reason_gives_the_threshold_with_its_figures),
        scratch_test(the_reason_tells_no_gpu_from_a_software_renderer),
        scratch_test(every_way_of_turning_the_gpu_off_reads_as_disabled),
        scratch_test(before_any_driver_the_best_tier_bounds_what_could_pay),
        scratch_test(before_any_driver_overrides_and_own_rules_count),
        scratch_test(calibration_lowers_the_threshold_and_start_up_raises_it),
        scratch_test(a_gpu_that_never_wins_has_no_threshold),
        scratch_test(a_new_driver_or_card_makes_only_the_gpus_measurements_stale),
        scratch_test(a_measured_gpu_that_only_its_driver_shows_is_still_worth_asking_for),
        scratch_test(the_stored_declaration_explains_alike),
        scratch_test(a_declaration_that_could_never_offload_is_refused),
        scratch_test(running_out_of_memory_is_a_status_or_the_safe_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
