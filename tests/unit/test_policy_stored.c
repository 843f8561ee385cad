/* Tuned rows and tables in profiles. */
#include "support/heap.h"
#include "support/machines.h"
#include "support/policies.h"

#include <stdio.h>

#define PROFILE(lines) "hwpick-profile 1\nmachine any\n" lines "end\n"
#define H100 "product=nvidia-h100-sxm5-80gb"
#define KERNEL(...) declare(context, HWPICK_POLICY(.name = "k", __VA_ARGS__))

static hwpick_context *open_elsewhere(const char *profile_path)
{
    hwpick_context *context;
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.profile_path = profile_path,
                                                  .machine_text = CAPTURE(BIG_LITTLE),
                                                  .flags = HWPICK_OPEN_DRY_RUN)));
    return context;
}

static void a_gpus_row_serves_every_host_that_has_the_product(void **state)
{
    (void)state;
    hwpick_context *context = open_on("p");
    KERNEL(.defaults = "a=1, b=x");
    assert_ok(record_a(context, "h100", NULL, "7"));
    assert_ok(hwpick_profile_save(context, NULL));
    hwpick_close(context);

    context = open_elsewhere("p");
    hwpick_policy *policy = KERNEL(.version = 0);
    assert_chosen(policy, ON("NVIDIA H100 80GB HBM3"), "a=7, b=x", HWPICK_LEVEL_MEASURED);
    assert_chosen(policy, ON("mi300x"), "a=1, b=x", HWPICK_LEVEL_DEFAULT);
    hwpick_close(context);
}

static void a_cpus_row_serves_only_its_model(void **state)
{
    (void)state;
    static const struct hwpick_policy_row rows[] = {
        {.when = "cpu.kinds == 2 && cpu.neon", .values = "a=2"}};
    const struct hwpick_policy_params *table =
        HWPICK_POLICY(.name = "k", .defaults = "a=1", HWPICK_ROWS(rows),
                      .flags = HWPICK_POLICY_CPU);
    hwpick_context *context = open_on("p");
    hwpick_policy *policy = declare(context, table);
    assert_fails(record_a(context, "h100", NULL, "7"), HWPICK_ERR_INVALID, "is for a CPU");
    assert_ok(record_a(context, NULL, NULL, "7"));
    assert_chosen(policy, NULL, "a=7", HWPICK_LEVEL_MEASURED);
    assert_string_equal(choose(policy, NULL)->product, hwpick_profile_machine(context));
    assert_ok(hwpick_profile_save(context, NULL));
    hwpick_close(context);

    context = open_elsewhere("p");
    assert_chosen(declare(context, table), NULL, "a=2", HWPICK_LEVEL_DEFAULT);
    assert_status(record_a(context, NULL, NULL, "8"), HWPICK_ERR_UNAVAILABLE);
    hwpick_close(context);
}

static void tuned_rows_serve_without_a_table(void **state)
{
    (void)state;
    hwpick_context *context = open_on(NULL);
    hwpick_policy *policy;
    assert_fails(hwpick_policy_create(context, &policy, HWPICK_POLICY(.name = "k")),
                 HWPICK_ERR_NOT_FOUND, "kernel 'k'");
    assert_ok(record_a(context, "h100", NULL, "it's \"x\", y=\\"));
    assert_ok(record_a(context, "mi300x", NULL, "4"));
    assert_ok(hwpick_profile_save(context, "p"));
    hwpick_close(context);

    context = open_on("p");
    policy = KERNEL(.version = 0);
    assert_chosen(policy, ON("h100"), "a=it's \"x\", y=\\", HWPICK_LEVEL_MEASURED);
    assert_chosen(policy, ON("mi300x"), "a=4", HWPICK_LEVEL_MEASURED);
    assert_chosen(policy, ON("t4", .flags = HWPICK_QUERY_ALLOW_NONE), "", HWPICK_LEVEL_NONE);
    hwpick_close(context);
}

static void a_winner_replaces_only_the_row_for_its_workloads(void **state)
{
    (void)state;
    hwpick_context *context = open_on(NULL);
    hwpick_policy *policy = KERNEL(.defaults = "a=1");
    assert_ok(hwpick_profile_load_text(
        context, PROFILE("tuned k " H100 " when=size>9 values=a=2 updated_us=9000000000000000\n"),
        0));
    assert_ok(record_a(context, "h100", " ", "3"));
    assert_chosen(policy, ON("h100", .size = 10), "a=2", HWPICK_LEVEL_MEASURED);
    /* The other row's date is in the future. */
    assert_ok(record_a(context, "h100", "size>9", "4"));
    assert_chosen(policy, ON("h100", .size = 10), "a=4", HWPICK_LEVEL_MEASURED);
    assert_chosen(policy, ON("h100"), "a=3", HWPICK_LEVEL_MEASURED);
    assert_int_equal(choose(policy, ON("h100"))->note_count, 1);
    hwpick_close(context);
}

static void a_winner_is_checked_against_the_table(void **state)
{
    (void)state;
    hwpick_context *context = open_on(NULL);
    hwpick_policy *policy = KERNEL(.defaults = "a=1", .version = 3);
    const char *name = "a", *value = "2";
    assert_fails(record_one(context, "t4", NULL, "aa", "1"), HWPICK_ERR_INVALID, "you mean 'a'?");
    assert_fails(record_one(context, "t4", NULL, "a=1, b", "1"), HWPICK_ERR_INVALID, "cannot name");
    assert_fails(record_a(context, "t4", NULL, "0.5"), HWPICK_ERR_INVALID, "a whole number");
    assert_fails(record_a(context, "t4", "size >", "1"), HWPICK_ERR_INVALID, "when: column 7");
    assert_fails(record_a(context, "cpu", NULL, "1"), HWPICK_ERR_INVALID, "is for a GPU");
    assert_ok(hwpick_policy_record(
        context, HWPICK_WINNER(.kernel = "k", .device = "t4", .names = &name, .values = &value,
                               .count = 1, .flags = HWPICK_WINNER_CHECK_ONLY)));
    assert_chosen(policy, ON("t4"), "a=1", HWPICK_LEVEL_DEFAULT);
    assert_ok(record_a(context, "t4", NULL, "2"));
    assert_chosen(policy, ON("t4"), "a=2", HWPICK_LEVEL_MEASURED);
    hwpick_close(context);
}

static void rows_of_another_version_or_app_or_shape_are_not_used(void **state)
{
    (void)state;
    write_file("p", PROFILE("tuned k version=1 " H100 " values=a=2\n"
                            "tuned k version=2 " H100 " when=size==0 values=gone=3\n"
                            "tuned k version=2 app=other " H100 " values=a=4\n"));
    hwpick_context *context = open_on("p");
    const struct hwpick_policy_choice *choice =
        choose(KERNEL(.defaults = "a=1", .version = 2), ON("h100"));
    assert_int_equal(choice->level, HWPICK_LEVEL_DEFAULT);
    assert_contains(choice->text, "the kernel's version was 1 and is now 2");
    assert_contains(choice->text, "no parameter is named 'gone'");
    assert_ok(record_a(context, "h100", NULL, "5"));
    assert_chosen(KERNEL(.defaults = "a=1", .version = 1), ON("h100"), "a=2",
                  HWPICK_LEVEL_MEASURED);
    assert_chosen(KERNEL(.defaults = "a=1", .version = 2), ON("h100"), "a=5",
                  HWPICK_LEVEL_MEASURED);
    hwpick_close(context);
}

static const char *merged(const char *first, const char *second)
{
    char text[1024];
    snprintf(text, sizeof text, PROFILE("%s%s"), first, second);
    write_file("p", text);
    hwpick_context *context = open_on("p");
    assert_ok(hwpick_profile_save(context, NULL));
    hwpick_close(context);
    return read_file("p");
}

static void merging_does_not_depend_on_order(void **state)
{
    (void)state;
    static const char *const records[] = {
        "tuned k product=x values=a=1 updated_us=5\n",
        "tuned k product=x values=a=2 updated_us=5\n",
        "tuned k product=x values=a=0 updated_us=6\n",
        "tuned k product=y values=a=3\n",
        "kernel k defaults=a=1\n row a=2\n",
        "kernel k defaults=a=1\n row a=3\n",
        "kernel k defaults=a=1\n",
    };
    for (size_t i = 0; i < sizeof records / sizeof *records; i++)
        for (size_t j = 0; j < i; j++)
            assert_string_equal(merged(records[i], records[j]), merged(records[j], records[i]));
    assert_null(strstr(merged(records[1], records[2]), "a=2"));
    assert_contains(merged(records[2], records[3]), "a=0");
    assert_contains(merged(records[2], records[3]), "a=3");
}

static void writers_keep_each_others_rows(void **state)
{
    (void)state;
    hwpick_context *first = open_on("p"), *context = open_on("p");
    assert_ok(record_a(first, "h100", NULL, "2"));
    assert_ok(record_a(context, "mi300x", NULL, "3"));
    hwpick_policy *policy = KERNEL(.defaults = "a=1");
    assert_ok(hwpick_profile_save(first, NULL));
    assert_ok(hwpick_profile_save(context, NULL));
    assert_chosen(policy, ON("h100"), "a=1", HWPICK_LEVEL_DEFAULT);
    assert_ok(hwpick_profile_load(context, NULL));
    assert_chosen(policy, ON("h100"), "a=2", HWPICK_LEVEL_MEASURED);
    assert_contains(read_file("p"), "amd-mi300x");
    hwpick_close(first);
    hwpick_close(context);
}

/* Above 64 KiB a section is found by bisection. */
static char *profile_with_rows(size_t count)
{
    char *text = malloc(64 * count + 256);
    assert_non_null(text);
    char *end = text + sprintf(text, "hwpick-profile 1\nmachine aa\nmachine any\n");
    for (size_t i = 0; i < count; i++)
        end += sprintf(end, "tuned k%zu product=card values=a=%zu\n", i, i);
    sprintf(end, "tuned k product=card values=a=9\nmachine zz\nend\n");
    return text;
}

static unsigned long allocations_to_open(size_t row_count)
{
    char *text = profile_with_rows(row_count);
    write_file("p", text);
    free(text);
    unsigned long before = heap_allocations();
    hwpick_close(open_on("p"));
    return heap_allocations() - before;
}

static void a_program_with_no_policy_does_not_parse_them(void **state)
{
    (void)state;
    assert_int_equal(allocations_to_open(1000), allocations_to_open(1));
}

static void rows_come_from_files_and_from_text_of_any_size(void **state)
{
    (void)state;
    for (size_t count = 0; count <= 3000; count += 3000) {
        char *text = profile_with_rows(count);
        write_file("p", text);
        hwpick_context *contexts[2] = {open_on("p")};
        assert_ok(hwpick_open(&contexts[1], HWPICK_PARAMS(.profile_text = text)));
        free(text);
        for (size_t i = 0; i < 2; i++) {
            hwpick_context *context = contexts[i];
            assert_chosen(KERNEL(.defaults = "a=1"), ON("card"), "a=9", HWPICK_LEVEL_MEASURED);
            hwpick_close(context);
        }
    }
}

static void damage_is_one_warning_and_the_table_answers(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {PROFILE("tuned k values=a=2\n"), "p:3: 'tuned' needs a product and values"},
        {PROFILE("kernel k\n"), "p:3: 'kernel' needs defaults"},
        {PROFILE("tuned k product=x values=a=2\nrow a=1\n"), "p:4: 'row' must follow a 'kernel'"},
        {PROFILE("op x\n"), "p:3: 'op' must follow a CPU's 'machine'"},
        {"hwpick-profile 1\nmachine any\n", "cut short"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_file("p", cases[i][0]);
        struct log_record log = {0};
        hwpick_context *context;
        assert_ok(hwpick_open(
            &context, HWPICK_PARAMS(.profile_path = "p", .log = record_log, .log_user = &log)));
        KERNEL(.defaults = "a=1");
        assert_contains(choose(KERNEL(.defaults = "a=1"), ON("t4"))->text, cases[i][1]);
        assert_int_equal(log.warnings, 1);
        assert_status(hwpick_profile_save(context, NULL), HWPICK_ERR_DAMAGED);
        assert_string_equal(read_file("p"), cases[i][0]);
        hwpick_close(context);
    }
}

static hwpick_status use_everything(void *user)
{
    (void)user;
    static const struct hwpick_policy_row rows[] = {
        {.product = "GeForce RTX 3070", .when = "size > 1", .values = "a=2048"},
        {.vendor = "nvidia", .values = "how='x y'", .measured_on = "t4", .note = "n"},
    };
    hwpick_context *context;
    hwpick_policy *policy;
    const struct hwpick_policy_choice *choice = NULL;
    const struct hwpick_policy_table *table = NULL;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.profile_path = "p"));
    if (status == HWPICK_OK)
        status = hwpick_policy_create(context, &policy,
                                      HWPICK_POLICY(.name = "k", .defaults = "a=32, n=4, how=z",
                                                    HWPICK_ROWS(rows), .scaled = "a, n"));
    if (status == HWPICK_OK)
        status = record_a(context, "rtx_5090", "size > 2", "96");
    if (status == HWPICK_OK)
        status =
            hwpick_policy_select(policy, &choice, ON("RTX 3070", .size = 3, .element_bytes = 8));
    if (status == HWPICK_OK)
        assert_string_equal(values_of(choice), "a=32, n=2, how=x y");
    if (status == HWPICK_OK)
        status = hwpick_policy_table_create(policy, &table);
    if (status == HWPICK_OK)
        status = hwpick_profile_save(context, NULL);
    hwpick_close(context);
    hwpick_policy_table_destroy(table);
    hwpick_policy_choice_destroy(choice);
    return status;
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    write_file("p", PROFILE("kernel j defaults=a=1\n row a=2\n row a=3\n"
                            "tuned k product=old version=1 values=a=64\n"));
    heap_fail_each(use_everything, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_gpus_row_serves_every_host_that_has_the_product),
        scratch_test(a_cpus_row_serves_only_its_model),
        scratch_test(tuned_rows_serve_without_a_table),
        scratch_test(a_winner_replaces_only_the_row_for_its_workloads),
        scratch_test(a_winner_is_checked_against_the_table),
        scratch_test(rows_of_another_version_or_app_or_shape_are_not_used),
        scratch_test(merging_does_not_depend_on_order),
        scratch_test(writers_keep_each_others_rows),
        scratch_test(a_program_with_no_policy_does_not_parse_them),
        scratch_test(rows_come_from_files_and_from_text_of_any_size),
        scratch_test(damage_is_one_warning_and_the_table_answers),
        scratch_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
