/* The order of a policy's rows, whether they fit, and their scaling. */
#include "support/policies.h"

#include <pthread.h>

static hwpick_context *context;

static int open_context(void **state)
{
    (void)state;
    context = open_on(NULL);
    return 0;
}

static int close_context(void **state)
{
    (void)state;
    hwpick_close(context);
    return 0;
}

#define policy_test(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)
#define KERNEL(...) declare(context, HWPICK_POLICY(.name = "k", __VA_ARGS__))

static const struct hwpick_policy_row ladder[] = {
    {.vendor = "nvidia", .values = "a=2"},
    {.vendor = "nvidia", .arch = 75, .values = "a=3"},
    {.vendor = "nvidia", .arch = 100, .values = "a=4"},
    {.vendor = "nvidia", .arch = 86, .values = "a=5", .measured_on = "GeForce RTX 3090"},
    {.product = "NVIDIA H100 80GB HBM3", .values = "a=6"},
    {.vendor = "amd", .arch = 900, .values = "a=7"},
    {.vendor = "amd", .arch = 910, .values = "a=8"},
    {.vendor = "amd", .arch = 1100, .values = "a=9"},
};

static void each_level_gives_way_to_the_one_above(void **state)
{
    (void)state;
    hwpick_policy *policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(ladder));
    assert_chosen(policy, ON("arc_a380"), "a=1", HWPICK_LEVEL_DEFAULT);
    assert_chosen(policy, ON("v100"), "a=2", HWPICK_LEVEL_VENDOR);
    assert_chosen(policy, ON("t4"), "a=3", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("a100"), "a=3", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("h200"), "a=5", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("rtx_5090"), "a=4", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("h100"), "a=6", HWPICK_LEVEL_PRODUCT);
    assert_ok(record_a(context, "h100", NULL, "10"));
    assert_chosen(policy, ON("h100"), "a=10", HWPICK_LEVEL_MEASURED);
}

static void rows_cross_neither_vendors_nor_lines(void **state)
{
    (void)state;
    hwpick_policy *policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(ladder));
    assert_chosen(policy, ON("mi300x"), "a=8", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("rx_9070_xt"), "a=9", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("mi100"), "a=1", HWPICK_LEVEL_DEFAULT);
    assert_chosen(policy, ON("rx_6800_xt"), "a=1", HWPICK_LEVEL_DEFAULT);
    /* Its version is 100, as a B200's is, and its name ends as a V100's does. */
    assert_chosen(policy, ON("Iluvatar BI-V100"), "a=1", HWPICK_LEVEL_DEFAULT);
}

static void a_product_with_no_row_falls_back_and_says_so(void **state)
{
    (void)state;
    hwpick_policy *policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(ladder));
    const struct hwpick_policy_choice *choice = choose(policy, ON("NVIDIA H20-3e"));
    assert_false(choice->measured);
    assert_contains(choice->text, "level: architecture, from the row: nvidia >= 86");
    assert_contains(choice->text, "unmeasured here: the row was timed on nvidia-rtx-3090");
    assert_true(choose(policy, ON("rtx_3090"))->measured);
    assert_contains(choose(policy, ON("h100"))->text, "  unmeasured\n");
}

static void a_tuned_row_serves_newer_relatives_as_unmeasured(void **state)
{
    (void)state;
    hwpick_policy *policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(ladder));
    assert_ok(record_a(context, "a100", NULL, "11"));
    assert_ok(record_a(context, "a10", NULL, "12"));
    assert_chosen(policy, ON("a100_80gb"), "a=11", HWPICK_LEVEL_ARCHITECTURE);
    assert_false(choose(policy, ON("a100_80gb"))->measured);
    assert_chosen(policy, ON("rtx_a4000"), "a=5", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("t4"), "a=3", HWPICK_LEVEL_ARCHITECTURE);
    assert_chosen(policy, ON("bi_v100"), "a=1", HWPICK_LEVEL_DEFAULT);
}

static void each_workload_falls_through_by_itself(void **state)
{
    (void)state;
    static const struct hwpick_policy_row rows[] = {
        {.vendor = "nvidia", .values = "a=2"},
        {.vendor = "nvidia", .when = "operation == 'max'", .values = "a=3"},
        {.product = "h100", .when = "element_bytes == 8", .values = "a=4"},
        {.when = "size > gpu.l2_bytes", .values = "a=5"},
    };
    hwpick_policy *policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(rows));
    assert_ok(record_a(context, "h100", "size >= 1Mi", "6"));
    assert_chosen(policy, ON("h100", .size = UINT64_MAX), "a=6", HWPICK_LEVEL_MEASURED);
    assert_chosen(policy, ON("h100", .element_bytes = 8), "a=4", HWPICK_LEVEL_PRODUCT);
    assert_chosen(policy, ON("h100", .operation = "max"), "a=3", HWPICK_LEVEL_VENDOR);
    assert_chosen(policy, ON("h100"), "a=2", HWPICK_LEVEL_VENDOR);
    assert_int_equal(choose(policy, ON("h100"))->note_count, 3);
    assert_chosen(policy, ON("mi300x", .size = 1 << 30), "a=5", HWPICK_LEVEL_DEFAULT);
    assert_chosen(policy, ON("apple_m1", .size = 1 << 30), "a=1", HWPICK_LEVEL_DEFAULT);
}

static void the_gpu_in_use_answers_when_none_is_named(void **state)
{
    (void)state;
    hwpick_policy *policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(ladder));
    assert_chosen(policy, NULL, "a=1", HWPICK_LEVEL_DEFAULT);
    assert_null(choose(policy, NULL)->product);
    assert_fails(record_a(context, NULL, NULL, "2"), HWPICK_ERR_UNAVAILABLE, "no GPU");

    hwpick_close(context);
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(ladder));
    const struct hwpick_gpu *gpu;
    assert_ok(hwpick_gpu_adopt(context, HWPICK_EVIDENCE(.name = "Tesla T4"), 0, NULL));
    assert_ok(hwpick_gpu_in_use(context, &gpu));
    assert_chosen(policy, NULL, "a=3", HWPICK_LEVEL_ARCHITECTURE);
    assert_ok(hwpick_gpu_adopt(context, HWPICK_EVIDENCE(.name = "Acme (R) Z9"), 0, NULL));
    assert_ok(record_a(context, NULL, NULL, "13"));
    assert_chosen(policy, ON("acme r z9"), "a=13", HWPICK_LEVEL_MEASURED);
    assert_chosen(policy, ON("Acme Z8"), "a=1", HWPICK_LEVEL_DEFAULT);
    assert_chosen(policy, HWPICK_QUERY(.gpu = gpu), "a=3", HWPICK_LEVEL_ARCHITECTURE);
}

static void a_row_that_does_not_fit_is_passed_over_with_the_reason(void **state)
{
    (void)state;
    static const struct hwpick_policy_row rows[] = {
        {.values = "x=1024, y=2"}, {.values = "x=96"}, {.values = "tile=65537"},
        {.values = "y=3"},         {.values = "x=0"},  {.values = "x=4Gi, y=4Gi"},
        {.values = "tile=64Ki"},
    };
    hwpick_policy *policy = KERNEL(.defaults = "x=64, y=1, tile=0", HWPICK_ROWS(rows),
                                   .threads = "x * y", .shared_bytes = "tile", .fits = "y != 3");
    const struct hwpick_policy_choice *choice = choose(policy, ON("mi300x"));
    assert_string_equal(values_of(choice), "x=64, y=1, tile=65536");
    assert_int_equal(choice->threads, 64);
    assert_int_equal(choice->shared_bytes, 65536);
    assert_int_equal(choice->note_count, 6);
    assert_contains(choice->notes[0], "needs 2048 threads, and a block may have 1024");
    assert_contains(choice->notes[1], "96 threads, which is not a multiple of the warp, 64");
    assert_contains(choice->notes[2], "65537 bytes of shared memory, and a block may have 65536");
    assert_contains(choice->notes[3], "it fails y != 3");
    assert_contains(choice->notes[4], "it comes to 0 threads");
    assert_contains(choice->notes[5], "cannot be worked out");
    assert_int_equal(hwpick_policy_number(choose(policy, ON("h100")), "x"), 96);
    assert_contains(choose(policy, ON("Acme"))->text, "not checked: the device's limit on threads");
}

static void more_shared_memory_takes_an_opt_in(void **state)
{
    (void)state;
    const struct hwpick_policy_choice *choice;
    hwpick_policy *policy = KERNEL(.defaults = "tile=100Ki", .shared_bytes = "tile");
    assert_fails(hwpick_policy_select(policy, &choice, ON("h100")), HWPICK_ERR_UNAVAILABLE,
                 "a block may have 49152");
    assert_null(choice);
    assert_chosen(policy, ON("h100", .flags = HWPICK_QUERY_ALLOW_NONE), "", HWPICK_LEVEL_NONE);
    policy = KERNEL(.defaults = "tile=100Ki", .shared_bytes = "tile",
                    .flags = HWPICK_POLICY_SHARED_OPTIN);
    assert_chosen(policy, ON("h100"), "tile=102400", HWPICK_LEVEL_DEFAULT);
    assert_fails(hwpick_policy_select(policy, &choice, ON("l4")), HWPICK_ERR_UNAVAILABLE, "101376");
}

static void scaling_keeps_the_bytes_that_a_thread_handles(void **state)
{
    (void)state;
    static const struct hwpick_policy_row rows[] = {
        {.when = "element_bytes == 16", .values = "n=5"}};
    hwpick_policy *policy = KERNEL(.defaults = "t=256, n=16", .scaled = "t, n", HWPICK_ROWS(rows));
    static const struct {
        uint64_t element_bytes;
        const char *values;
        bool scaled;
    } cases[] = {
        {1, "t=256, n=32", true},  {2, "t=256, n=32", true},  {4, "t=256, n=16", false},
        {8, "t=256, n=8", true},   {16, "t=256, n=5", false}, {128, "t=256, n=1", true},
        {200, "t=224, n=1", true}, /* Rounding up to 256 threads would take 51,200 bytes. */
        {4096, "t=8, n=1", true},  {49152, "t=1, n=1", true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct hwpick_policy_choice *choice =
            choose(policy, ON("a100", .element_bytes = cases[i].element_bytes));
        assert_string_equal(values_of(choice), cases[i].values);
        assert_int_equal(choice->scaled, cases[i].scaled);
    }
    const struct hwpick_policy_choice *choice;
    assert_fails(hwpick_policy_select(policy, &choice, ON("a100", .element_bytes = 49153)),
                 HWPICK_ERR_UNAVAILABLE, "49153 bytes of shared memory");

    assert_ok(record_one(context, "a100", NULL, "n", "8"));
    assert_true(choose(policy, ON("a100"))->measured);
    assert_false(choose(policy, ON("a100", .element_bytes = 8))->measured);
}

static void a_scaled_row_fits_every_target(void **state)
{
    (void)state;
    static const char *const shapes[] = {"t=64, n=1", "t=192, n=23", "t=1024, n=8"};
    for (size_t shape = 0; shape < 3; shape++) {
        hwpick_policy *policy = KERNEL(.defaults = shapes[shape], .scaled = "t, n");
        for (size_t target = 0; hwpick_target_name_at(target); target++) {
            for (int64_t bytes = 1; bytes <= 32768; bytes += 1 + bytes / 3) {
                const struct hwpick_policy_choice *choice = choose(
                    policy, ON(hwpick_target_name_at(target), .element_bytes = (uint64_t)bytes));
                const struct hwpick_capability *device = choice->capability;
                int64_t threads = hwpick_policy_number(choice, "t");
                int64_t items = hwpick_policy_number(choice, "n");
                assert_in_range(threads, 1, device->block_threads);
                assert_in_range(threads * items * bytes, 1, device->shared_bytes);
                assert_true(threads % device->warp_size == 0 ||
                            device->warp_size * bytes > device->shared_bytes);
            }
        }
        hwpick_policy_destroy(policy);
    }
}

static void values_are_numbers_or_text(void **state)
{
    (void)state;
    static const struct hwpick_policy_row rows[] = {{.values = "how=4Ki  n = -2k"}};
    const struct hwpick_policy_choice *choice = choose(
        KERNEL(.defaults = "n=1, how=tree, odd='a, b=''c''', none=\"\"", HWPICK_ROWS(rows)), NULL);
    assert_int_equal(hwpick_policy_number(choice, "n"), -2000);
    assert_int_equal(hwpick_policy_number(choice, "how"), HWPICK_UNKNOWN);
    assert_string_equal(hwpick_policy_text(choice, "how"), "4Ki");
    assert_string_equal(hwpick_policy_text(choice, "odd"), "a, b='c'");
    assert_string_equal(hwpick_policy_text(choice, "none"), "");
    assert_null(hwpick_policy_text(choice, "missing"));
}

#define assert_refused(part, ...)                                                                  \
    assert_fails(hwpick_policy_create(context, &policy, HWPICK_POLICY(.name = "k", __VA_ARGS__)),  \
                 HWPICK_ERR_INVALID, part)

static void a_bad_table_is_refused_with_its_place_and_cause(void **state)
{
    (void)state;
    hwpick_policy *policy;
    assert_refused("kernel 'k': defaults: expected NAME=VALUE at 'b'", .defaults = "a=1, b");
    assert_refused("the value of a is missing", .defaults = "a= b=2");
    assert_refused("a is given twice", .defaults = "a=1, a=2");
    assert_refused("'2a' cannot name a parameter", .defaults = "2a=1");
    assert_refused("no closing quote", .defaults = "a='x");
    assert_refused("name no parameter", .defaults = ",");
    assert_refused("needs defaults", .threads = "a");
    assert_refused("threads: column 1: unknown name 'thread'", .defaults = "threads=1",
                   .threads = "thread");
    assert_refused("scaled: name two parameters", .defaults = "a=1, b=1", .scaled = "a");
    assert_refused("scaled: b is not a number", .defaults = "a=1, b=x", .scaled = "a, b");
    assert_refused("scaling needs 1 to 65536", .defaults = "a=0, b=1", .scaled = "a, b");
    assert_refused("are for GPUs", .defaults = "a=1", .threads = "a", .flags = HWPICK_POLICY_CPU);

    static const struct {
        struct hwpick_policy_row row;
        const char *cause;
    } cases[] = {
        {{.values = "thread=2"}, "row 1: no parameter is named 'thread'; did you mean 'threads'?"},
        {{.values = "threads=many"}, "threads takes a whole number, not 'many'"},
        {{.vendor = "nvida"}, "did you mean 'nvidia'?"},
        {{.arch = 80}, "without its vendor"},
        {{.vendor = "amd", .product = "mi300x"}, "not both"},
        {{.product = "!"}, "cannot name a device"},
        {{.when = "sise > 1"}, "row 1: when: column 1: unknown name 'sise'; did you mean 'size'?"},
        {{.when = "threads > 1"}, "unknown name 'threads'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(cases[i].cause, .defaults = "threads=1", .rows = &cases[i].row,
                       .row_count = 1, .row_size = sizeof cases[i].row);
    assert_null(policy);
}

static void *record_and_choose(void *policy)
{
    for (int i = 0; i < 200; i++) {
        const struct hwpick_policy_choice *choice = NULL;
        bool right = record_a(context, "h100", NULL, i % 2 ? "7" : "8") == HWPICK_OK &&
                     hwpick_policy_select(policy, &choice, ON("h100")) == HWPICK_OK &&
                     choice->measured && hwpick_policy_number(choice, "a") >= 7;
        hwpick_policy_choice_destroy(choice);
        if (!right)
            return NULL;
    }
    return policy;
}

static void threads_may_choose_while_others_record(void **state)
{
    (void)state;
    hwpick_policy *policy = KERNEL(.defaults = "a=1", HWPICK_ROWS(ladder));
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, record_and_choose, policy), 0);
    void *own_result = record_and_choose(policy);
    pthread_join(thread, &result);
    assert_true(result && own_result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        policy_test(each_level_gives_way_to_the_one_above),
        policy_test(rows_cross_neither_vendors_nor_lines),
        policy_test(a_product_with_no_row_falls_back_and_says_so),
        policy_test(a_tuned_row_serves_newer_relatives_as_unmeasured),
        policy_test(each_workload_falls_through_by_itself),
        policy_test(the_gpu_in_use_answers_when_none_is_named),
        policy_test(a_row_that_does_not_fit_is_passed_over_with_the_reason),
        policy_test(more_shared_memory_takes_an_opt_in),
        policy_test(scaling_keeps_the_bytes_that_a_thread_handles),
        policy_test(a_scaled_row_fits_every_target),
        policy_test(values_are_numbers_or_text),
        policy_test(a_bad_table_is_refused_with_its_place_and_cause),
        policy_test(threads_may_choose_while_others_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
