/* A device's costs: stored, merged, gone stale, and named in expressions. */
#include "support/heap.h"
#include "support/machines.h"
#include "support/profiles.h"

#include <stdio.h>

#define CUDA HWPICK_API_BIT(HWPICK_API_CUDA)
#define OPENCL HWPICK_API_BIT(HWPICK_API_OPENCL)

struct host {
    hwpick_context *context;
    const struct hwpick_gpu *gpu;
};

static struct host open_with(const char *app, const char *name, uint32_t apis, const char *driver)
{
    struct host host;
    assert_ok(hwpick_open(&host.context, HWPICK_PARAMS(.app = app, .profile_path = "p")));
    assert_ok(hwpick_gpu_adopt(host.context, HWPICK_EVIDENCE(.name = name), apis, driver));
    assert_ok(hwpick_gpu_in_use(host.context, &host.gpu));
    return host;
}

static void store_launch_cost(const char *name, const char *driver, hwpick_api api, uint64_t ns)
{
    struct host host = open_with("measurer", name, CUDA | OPENCL, driver);
    assert_ok(hwpick_gpu_costs_store(host.context, host.gpu,
                                     HWPICK_GPU_COSTS(.api = api, .launch_ns = ns)));
    assert_ok(hwpick_profile_save(host.context, NULL));
    hwpick_close(host.context);
}

static int64_t launch_cost(const char *name, uint32_t apis, const char *driver)
{
    struct host host = open_with("reader", name, apis, driver);
    int64_t ns = fact_number(host.context, "gpu.launch_ns");
    hwpick_close(host.context);
    return ns;
}

static void every_cost_comes_back_as_a_fact_for_any_app(void **state)
{
    (void)state;
    const struct hwpick_gpu_costs given = {
        sizeof given, HWPICK_API_CUDA, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    static const char *const facts[] = {"gpu.startup_ns",
                                        "gpu.launch_ns",
                                        "gpu.next_launch_ns",
                                        "gpu.replay_ns",
                                        "gpu.next_replay_ns",
                                        "gpu.upload_ns",
                                        "gpu.upload_bytes_per_s",
                                        "gpu.pinned_upload_bytes_per_s",
                                        "gpu.download_ns",
                                        "gpu.download_bytes_per_s",
                                        "gpu.pinned_download_bytes_per_s",
                                        "gpu.stream_bytes_per_s"};
    struct host host = open_with("measurer", "A \"quoted\" name=x", CUDA, "1 2");
    assert_true(fact_number(host.context, "gpu.launch_ns") == HWPICK_UNKNOWN);
    assert_ok(hwpick_gpu_costs_store(host.context, host.gpu, &given));
    assert_ok(hwpick_profile_save(host.context, NULL));
    hwpick_close(host.context);

    host = open_with("reader", "A \"quoted\" name=x", CUDA, "1 2");
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        assert_int_equal(fact_number(host.context, facts[i]), i + 1);
    struct hwpick_gpu_costs found = {.struct_size = sizeof found, .api = HWPICK_API_CUDA};
    assert_ok(hwpick_gpu_costs_get(host.context, host.gpu, &found));
    assert_memory_equal(&found, &given, sizeof given);

    found = (struct hwpick_gpu_costs){.struct_size = offsetof(struct hwpick_gpu_costs, launch_ns),
                                      .api = HWPICK_API_CUDA};
    assert_ok(hwpick_gpu_costs_get(host.context, host.gpu, &found));
    assert_true(found.startup_ns == 1 && found.launch_ns == 0);
    hwpick_close(host.context);
}

static void storing_costs_reroutes_the_rules_that_name_them(void **state)
{
    (void)state;
    static const struct hwpick_variant variants[] = {
        {.name = "cpu"},
        {.name = "gpu", .needs = "gpu.usable", .when = "bytes >= 4 * gpu.launch_ns"}};
    struct host host = open_with("app", "Card", CUDA, NULL);
    hwpick_op *op;
    assert_ok(hwpick_offload_create(host.context, &op,
                                    HWPICK_OP(.name = "scan", HWPICK_VARIANTS(variants))));
    assert_int_equal(hwpick_pick2(op, UINT64_MAX, 0), 0);
    assert_ok(hwpick_gpu_costs_store(host.context, host.gpu,
                                     HWPICK_GPU_COSTS(.api = HWPICK_API_CUDA, .launch_ns = 5000)));
    assert_int_equal(hwpick_pick2(op, 19999, 0), 0);
    assert_int_equal(hwpick_pick2(op, 20000, 0), 1);
    assert_true(fact_number(host.context, "gpu.replay_ns") == HWPICK_UNKNOWN);
    hwpick_close(host.context);
}

static void costs_hold_for_one_card_driver_and_api(void **state)
{
    (void)state;
    store_launch_cost("Card", "1", HWPICK_API_CUDA, 100);
    store_launch_cost("Card", "1", HWPICK_API_OPENCL, 200);
    assert_int_equal(launch_cost("Card", CUDA | OPENCL, "1"), 100);
    assert_int_equal(launch_cost("Card", OPENCL, "1"), 200);
    assert_int_equal(launch_cost("Card", OPENCL, NULL), 200);
    assert_true(launch_cost("Card", HWPICK_API_BIT(HWPICK_API_VULKAN), "1") == HWPICK_UNKNOWN);

    static const char *const changes[][3] = {
        {"Card", "2", "gpu.driver was 1 and is now 2"},
        {"Other", "1", "gpu.card was Card and is now Other"},
    };
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        struct host host = open_with("reader", changes[i][0], CUDA, changes[i][1]);
        assert_true(fact_number(host.context, "gpu.launch_ns") == HWPICK_UNKNOWN);
        assert_fails(
            hwpick_gpu_costs_get(host.context, host.gpu, HWPICK_GPU_COSTS(.api = HWPICK_API_CUDA)),
            HWPICK_ERR_NOT_FOUND, changes[i][2]);
        hwpick_close(host.context);
    }
    store_launch_cost("Card", "2", HWPICK_API_CUDA, 300);
    store_launch_cost("Card", "1", HWPICK_API_CUDA, 50);
    assert_int_equal(launch_cost("Card", CUDA, "1"), 50);
    assert_int_equal(launch_cost("Card", CUDA, "2"), 300);
}

/* Writes "p" with those lines in this machine's section. */
static void write_profile(const char *first, const char *second, const char *third)
{
    hwpick_context *context;
    assert_ok(hwpick_open(&context, NULL));
    char text[1024];
    snprintf(text, sizeof text, "hwpick-profile 1\nmachine %s\n%s\n%s\n%s\nend\n",
             hwpick_profile_machine(context), first, second, third);
    hwpick_close(context);
    write_file("p", text);
}

static void merging_gives_one_result_in_any_order(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "device Card api=cuda launch_ns=9 updated_us=5",
        "device Card api=cuda launch_ns=1 updated_us=7\nop sum\n variant plain",
        "device Card api=cuda launch_ns=2 updated_us=7\ndevice Card api=warp9 launch_ns=3",
    };
    static const char orders[][4] = {"012", "021", "102", "120", "201", "210"};
    const char *first_text = NULL;
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        write_profile(lines[orders[i][0] - '0'], lines[orders[i][1] - '0'],
                      lines[orders[i][2] - '0']);
        struct host host = open_with("app", "Card", CUDA, NULL);
        assert_int_equal(fact_number(host.context, "gpu.launch_ns"), 2);
        assert_ok(hwpick_profile_save(host.context, NULL));
        hwpick_close(host.context);
        first_text = first_text ? first_text : read_file("p");
        assert_string_equal(read_file("p"), first_text);
    }
    assert_contains(without_seals(first_text), "device Card api=warp9 launch_ns=3\nop sum\n");
    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "p"));
    assert_int_equal(index->entry_count, 1);
    assert_string_equal(index->entries[0]->params->name, "sum");
    hwpick_profile_index_destroy(index);
}

static void new_costs_replace_ones_dated_in_the_future(void **state)
{
    (void)state;
    write_profile("device Card api=cuda launch_ns=9 updated_us=9999999999999999999", "", "");
    store_launch_cost("Card", NULL, HWPICK_API_CUDA, 4);
    assert_int_equal(launch_cost("Card", CUDA, NULL), 4);
}

static void a_damaged_line_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"device", "p:3: a value is missing"},
        {"device Card launch_ns=1", "p:3: the device has no api"},
        {"device Card api=cuda launch_ns=-1", "p:3: launch_ns is '-1'"},
        {"device Card api=cuda launch_ns=9223372036854775808", "p:3: launch_ns is out of range"},
        {"device Card api=cuda lunch_ns=1", "p:3: 'device' has no field 'lunch_ns'"},
        {"op a\n variant b\ndevice Card api=cuda\n variant c",
         "p:6: 'variant' must follow an 'op'"},
    };
    const struct hwpick_profile_index *index;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_profile(cases[i][0], "", "");
        assert_fails(hwpick_profile_index_create(&index, "p"), HWPICK_ERR_DAMAGED, cases[i][1]);
    }
    write_file("p", "hwpick-profile 1\ndevice Card api=cuda\nend\n");
    assert_fails(hwpick_profile_index_create(&index, "p"), HWPICK_ERR_DAMAGED, "a 'machine'");
}

static void costs_that_could_not_be_read_back_or_trusted_are_refused(void **state)
{
    (void)state;
    struct host host = open_with("app", "Card", CUDA, NULL);
    assert_fails(hwpick_gpu_costs_store(host.context, host.gpu, HWPICK_GPU_COSTS(.api = 99)),
                 HWPICK_ERR_TOO_NEW, "API");
    assert_fails(
        hwpick_gpu_costs_store(host.context, host.gpu, HWPICK_GPU_COSTS(.upload_ns = UINT64_MAX)),
        HWPICK_ERR_INVALID, "upload_ns is out of range");
    assert_fails(hwpick_gpu_costs_store(host.context, NULL, HWPICK_GPU_COSTS(.launch_ns = 1)),
                 HWPICK_ERR_INVALID, "NULL");
    hwpick_close(host.context);

    host.context = replay(CAPTURE(BIG_LITTLE));
    assert_ok(hwpick_gpu_adopt(host.context, HWPICK_EVIDENCE(.name = "Card"), CUDA, NULL));
    assert_ok(hwpick_gpu_in_use(host.context, &host.gpu));
    assert_status(hwpick_gpu_costs_store(host.context, host.gpu, HWPICK_GPU_COSTS(.launch_ns = 1)),
                  HWPICK_ERR_UNAVAILABLE);
    hwpick_close(host.context);
}

static hwpick_status load_store_and_save(void *user)
{
    (void)user;
    struct host host = {0};
    hwpick_status status = hwpick_open(&host.context, HWPICK_PARAMS(.profile_path = "p"));
    if (status == HWPICK_OK)
        status = hwpick_gpu_adopt(host.context, HWPICK_EVIDENCE(.name = "Card"), CUDA, "1");
    if (status == HWPICK_OK)
        status = hwpick_gpu_in_use(host.context, &host.gpu);
    if (status == HWPICK_OK)
        status = hwpick_gpu_costs_store(host.context, host.gpu,
                                        HWPICK_GPU_COSTS(.api = HWPICK_API_CUDA, .launch_ns = 7));
    if (status == HWPICK_OK)
        status = hwpick_profile_save(host.context, NULL);
    hwpick_close(host.context);
    return status;
}

static void running_out_of_memory_loses_nothing(void **state)
{
    (void)state;
    store_launch_cost("Other", "1", HWPICK_API_CUDA, 100);
    heap_fail_each(load_store_and_save, NULL);
    assert_int_equal(launch_cost("Other", CUDA, "1"), 100);
    assert_int_equal(launch_cost("Card", CUDA, "1"), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_cost_comes_back_as_a_fact_for_any_app),
        scratch_test(storing_costs_reroutes_the_rules_that_name_them),
        scratch_test(costs_hold_for_one_card_driver_and_api),
        scratch_test(merging_gives_one_result_in_any_order),
        scratch_test(new_costs_replace_ones_dated_in_the_future),
        scratch_test(a_damaged_line_is_named),
        scratch_test(costs_that_could_not_be_read_back_or_trusted_are_refused),
        scratch_test(running_out_of_memory_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
