/* A program whose author edits a `valid`, or its workload, between runs. */
#include "support/rig.h"

#include <hwpick/profile.h>

static double edited_cost(struct rig *rig, unsigned variant, const uint64_t *call)
{
    (void)rig;
    return (variant ? 50 : 100) * (1 + (double)call[0]);
}

static bool wrong_from_1000(unsigned variant, const uint64_t *call)
{
    return variant && call[0] >= 1000;
}

static void open_with(struct rig *rig, const char *valid, bool is_faulty)
{
    const struct hwpick_variant variants[] = {{.name = "ref"}, {.name = "fast", .valid = valid}};
    *rig = (struct rig){.cost_ns = edited_cost, .is_wrong = is_faulty ? wrong_from_1000 : NULL};
    rig_open(rig, HWPICK_OP(.name = "work", .dims = "n", HWPICK_VARIANTS(variants)));
}

struct start {
    bool measured;
    unsigned at_500, at_5000;
};

static struct start start_with(const char *valid, bool is_faulty, uint64_t max)
{
    struct rig rig;
    open_with(&rig, valid, is_faulty);
    assert_ok(hwpick_calibrate_if_needed(
        rig.op, HWPICK_WORKLOAD(.user = &rig, .min = {1}, .max = {max}, .run = rig_run),
        200 * HWPICK_MS));
    struct start start = {rig.calls > 0, hwpick_pick(rig.op, 500), hwpick_pick(rig.op, 5000)};
    rig_close(&rig);
    return start;
}

static void a_wider_valid_is_timed_once(void **state)
{
    (void)state;
    assert_int_equal(start_with("n < 100", false, 10000).at_5000, 0);
    struct start wider = start_with("n < 9000", false, 10000);
    assert_true(wider.measured && wider.at_5000 == 1);
    assert_false(start_with("n < 9000", false, 10000).measured);
    assert_false(start_with("n < 100", false, 10000).measured);
}

static void a_wider_valid_is_checked(void **state)
{
    (void)state;
    start_with("n > 1Gi", true, 10000);
    assert_int_equal(start_with("n > 10", true, 10000).at_5000, 0);
}

static void a_rejection_stands_until_another_valid_has_been_checked(void **state)
{
    (void)state;
    assert_int_equal(start_with(NULL, true, 10000).at_500, 0);
    struct rig rig;
    open_with(&rig, "n < 1000", true);
    assert_int_equal(hwpick_pick(rig.op, 500), 0);
    rig_close(&rig);
    static const char *const unmended[] = {"n < 8000", "n > 1Gi"};
    for (size_t i = 0; i < 2; i++) {
        struct start start = start_with(unmended[i], true, 10000);
        assert_true(start.measured && start.at_500 == 0 && start.at_5000 == 0);
        assert_false(start_with(unmended[i], true, 10000).measured);
    }
    struct start mended = start_with("n < 1000", true, 10000);
    assert_true(mended.measured && mended.at_500 == 1 && mended.at_5000 == 0);
    assert_false(start_with("n < 1000", true, 10000).measured);
}

static void a_workload_that_now_reaches_a_variant_checks_it(void **state)
{
    (void)state;
    start_with("n > 2000", true, 100);
    assert_false(start_with("n > 2000", true, 100).measured);
    struct rig rig;
    open_with(&rig, "n > 2000", true);
    const struct hwpick_explanation *why = rig_explain(&rig, 5000);
    assert_int_equal(why->note_count, 1);
    assert_contains(why->notes[0], "valid for no call of the workload");
    rig_close(&rig);
    struct start larger = start_with("n > 2000", true, 10000);
    assert_true(larger.measured && larger.at_5000 == 0);
}

static void imported_timings_hold_and_the_profile_learns_the_new_valid(void **state)
{
    (void)state;
    struct rig rig;
    open_with(&rig, "n < 9000", false);
    rig_import(&rig, 16384, 3);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
    struct start narrower = start_with("n < 1000", false, 10000);
    assert_true(!narrower.measured && narrower.at_500 == 1 && narrower.at_5000 == 0);
    assert_contains(read_file("rig.profile"), "variant fast valid=\"n < 1000\"");
}

static void an_output_that_is_never_written_is_reported(void **state)
{
    (void)state;
    struct rig rig;
    open_with(&rig, NULL, false);
    assert_fails(hwpick_calibrate(rig.op,
                                  HWPICK_WORKLOAD(.user = &rig, .min = {1}, .max = {100},
                                                  .output_bytes = 64, .run = rig_run),
                                  NULL),
                 HWPICK_ERR_WORKLOAD, "the reference never wrote to trial->output");
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_wider_valid_is_timed_once),
        scratch_test(a_wider_valid_is_checked),
        scratch_test(a_rejection_stands_until_another_valid_has_been_checked),
        scratch_test(a_workload_that_now_reaches_a_variant_checks_it),
        scratch_test(imported_timings_hold_and_the_profile_learns_the_new_valid),
        scratch_test(an_output_that_is_never_written_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
