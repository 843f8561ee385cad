/* Borrowing the nearest machine's timings. */
#include "support/heap.h"
#include "support/rig.h"

#include "profile/alike.h"
#include "profile/nearest.h"

#include <stdio.h>

static const struct hwpick_variant variants[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
#define SUM_OP HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(variants))

static double last_is_fastest(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (double)dims[0] * (30 - 10 * variant);
}

/* A relative of this machine, on which b wins and c is wrong. Its sizes are beyond any workload. */
static hwpick_status open_borrower(struct rig *rig, uint64_t flags)
{
    static char text[1024];
    if (!text[0]) {
        hwpick_context *context;
        assert_ok(hwpick_open(&context, NULL));
        snprintf(text, sizeof text,
                 "hwpick-profile 1\nmachine %s-kin\nop sum dims=n\n variant a\n variant b\n"
                 " variant c\n series a\n  at 987654321 9000 0 9\n series b\n"
                 "  at 987654321 1000 0 9\n verdict c rejected=wrong\nend\n",
                 hwpick_profile_machine(context));
        hwpick_close(context);
    }
    *rig = (struct rig){.cost_ns = last_is_fastest};
    return rig_try_open(
        rig, *HWPICK_PARAMS(.profile_path = "rig.profile", .profile_text = text, .flags = flags),
        SUM_OP);
}

static void only_a_stepping_may_differ_within_a_product(void **state)
{
    (void)state;
    assert_true(hwpick__nearness("x86_64-amd-23-49-0", "x86_64-amd-23-49-1").same_product);
    assert_true(hwpick__nearness("aarch64-apple-1b-2", "aarch64-apple-1b-5").same_product);
    assert_false(hwpick__nearness("x86_64-amd-23-49-0", "x86_64-amd-23-4-0").same_product);
    assert_false(hwpick__nearness("aarch64-41.d0c", "aarch64-41.d40").same_product);
    assert_int_equal(hwpick__nearness("x86_64-amd-23-49-0", "x86_64-amd-25-49-0").shared_parts, 2);
    assert_int_equal(hwpick__nearness("aarch64-41.d0c", "aarch64-41.d40").shared_parts, 2);
    assert_int_equal(hwpick__nearness("aarch64-41.d0c", "aarch64-c0.ac3").shared_parts, 1);
    assert_int_equal(hwpick__nearness("x86-amd-23-49-0", "x86_64-amd-23-49-0").shared_parts, 0);
    assert_int_equal(hwpick__nearness("unknown-a", "unknown-b").shared_parts, 0);
}

static void nothing_is_borrowed_unasked(void **state)
{
    (void)state;
    struct rig rig;
    assert_ok(open_borrower(&rig, 0));
    assert_null(rig_explain(&rig, 100)->borrowed_from);
    assert_int_not_equal(rig_explain(&rig, 100)->source, HWPICK_SOURCE_MEASURED);
    rig_close(&rig);
}

static void borrowed_timings_route_and_are_never_saved(void **state)
{
    (void)state;
    struct rig rig;
    assert_ok(open_borrower(&rig, HWPICK_OPEN_NEAREST_MACHINE));
    assert_int_equal(hwpick_pick(rig.op, 100), 1);
    assert_false(hwpick_op_eligible(rig.op, 2));
    assert_contains(rig_explain(&rig, 100)->borrowed_from, "-kin");
    assert_ok(hwpick_profile_save(rig.context, NULL));
    assert_null(strstr(read_file("rig.profile"), "sum"));
    rig_close(&rig);
}

static void start_up_calibration_replaces_what_was_borrowed(void **state)
{
    (void)state;
    struct rig rig;
    for (int start = 0; start < 2; start++) {
        assert_ok(open_borrower(&rig, HWPICK_OPEN_NEAREST_MACHINE));
        assert_ok(hwpick_calibrate_if_needed(
            rig.op, HWPICK_WORKLOAD(.user = &rig, .run = rig_run, .max = {4096}), 50 * HWPICK_MS));
        assert_int_equal(rig.calls > 0, start == 0);
        assert_int_equal(hwpick_pick(rig.op, 100), 2);
        assert_null(rig_explain(&rig, 100)->borrowed_from);
        rig_close(&rig);
    }
}

static bool stop_after_some_timings(void *user, const struct hwpick_progress *progress)
{
    (void)user;
    return progress->stage != HWPICK_STAGE_REFINING;
}

static void interrupted_calibration_keeps_no_borrowed_point(void **state)
{
    (void)state;
    struct rig rig;
    assert_ok(open_borrower(&rig, HWPICK_OPEN_NEAREST_MACHINE));
    assert_status(hwpick_calibrate(rig.op,
                                   HWPICK_WORKLOAD(.user = &rig, .run = rig_run, .max = {1 << 20}),
                                   HWPICK_CALIBRATE(.progress = stop_after_some_timings)),
                  HWPICK_ERR_CANCELLED);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    assert_contains(read_file("rig.profile"), "\n  at ");
    assert_null(strstr(read_file("rig.profile"), "987654321"));
    rig_close(&rig);
}

/* Large enough to be searched by its index. */
static hwpick_status index_and_borrow(void *user)
{
    hwpick_context *context = NULL;
    hwpick_status status =
        user ? hwpick_profile_merge("out", (const char *[]){"in"}, 1)
             : hwpick_open(&context, HWPICK_PARAMS(.profile_path = "out",
                                                   .flags = HWPICK_OPEN_NEAREST_MACHINE));
    hwpick_close(context);
    return status;
}

static void the_index_survives_lack_of_memory(void **state)
{
    (void)state;
    hwpick_context *context;
    assert_ok(hwpick_open(&context, NULL));
    struct hwpick__buffer text = {0};
    hwpick__buffer_puts(&text, "hwpick-profile 1\n");
    for (int i = 0; i <= HWPICK__MAX_LENDERS; i++)
        hwpick__buffer_printf(&text, "machine %s-%d\nop sum\n variant a\n series a\n  at 1 0 1\n",
                              hwpick_profile_machine(context), i);
    hwpick__buffer_puts(&text, "end\n");
    hwpick_close(context);
    write_file("in", text.text);
    heap_fail_each(index_and_borrow, "merge");

    text.len = 0;
    hwpick__buffer_printf(&text, "%s", read_file("out"));
    assert_contains(text.text, "\nalike ");
    text.len -= strlen("end\n");
    hwpick__buffer_printf(&text, "#%70000s\nend\n", "");
    write_file("out", text.text);
    hwpick__buffer_release(&text);
    heap_fail_each(index_and_borrow, NULL);
}

static hwpick_status borrow_and_merge(void *user)
{
    (void)user;
    struct rig rig;
    hwpick_status status = open_borrower(&rig, HWPICK_OPEN_NEAREST_MACHINE);
    rig_close(&rig);
    const char *inputs[] = {"one", "one", "one"};
    return status == HWPICK_OK ? hwpick_profile_merge("one", inputs, 3) : status;
}

static void lack_of_memory_is_a_status(void **state)
{
    (void)state;
    write_file("one", "hwpick-profile 1\nmachine m\nop sum\n variant a\nend\n");
    assert_ok(borrow_and_merge(NULL));
    heap_fail_each(borrow_and_merge, NULL);
}

/* Loading a later copy frees the lender's entry that the routes were built from. */
static hwpick_status load_a_newer_lender(void *user)
{
    struct rig rig;
    hwpick_status status = open_borrower(&rig, HWPICK_OPEN_NEAREST_MACHINE);
    if (status != HWPICK_OK) {
        rig_close(&rig);
        return status;
    }
    status = hwpick_profile_load_text(rig.context, user, 0);
    if (status != HWPICK_OK) {
        bool eligible = hwpick_op_eligible(rig.op, 2);
        assert_ok(hwpick_core_set(rig.context, HWPICK_CORE_AUTO)); /* Routes afresh. */
        assert_int_equal(hwpick_op_eligible(rig.op, 2), eligible);
    }
    rig_close(&rig);
    return status;
}

static void a_load_that_runs_out_of_memory_leaves_no_route_on_freed_timings(void **state)
{
    (void)state;
    struct rig rig;
    assert_ok(open_borrower(&rig, 0));
    char text[1024];
    snprintf(
        text, sizeof text,
        "hwpick-profile 1\nmachine %s-kin\nop sum dims=n updated_us=5\n variant a\n variant b\n"
        " variant c\n verdict c updated_us=5\nend\n",
        hwpick_profile_machine(rig.context));
    rig_close(&rig);
    heap_fail_each(load_a_newer_lender, text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_stepping_may_differ_within_a_product),
        scratch_test(nothing_is_borrowed_unasked),
        scratch_test(borrowed_timings_route_and_are_never_saved),
        scratch_test(start_up_calibration_replaces_what_was_borrowed),
        scratch_test(interrupted_calibration_keeps_no_borrowed_point),
        scratch_test(the_index_survives_lack_of_memory),
        scratch_test(lack_of_memory_is_a_status),
        scratch_test(a_load_that_runs_out_of_memory_leaves_no_route_on_freed_timings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
