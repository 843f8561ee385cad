/* When the start-up call leaves an operation alone, and what it says. */
#include "base/status.h"
#include "support/rig.h"

static const struct hwpick_variant ways[] = {
    {.name = "plain"}, {.name = "wide"}, {.name = "absent", .needs = "1 > 2"}};
static const struct hwpick_switch switches[] = {
    {.variable = "HWPICK_TEST_WIDE", .on = "wide", .off = "plain"}};

static double cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return variant ? 5000 : 100 + 50 * (double)dims[0];
}

static void open_work(struct rig *rig)
{
    *rig = (struct rig){.cost_ns = cost};
    rig_open(rig, HWPICK_OP(.name = "work", .dims = "n", HWPICK_VARIANTS(ways),
                            HWPICK_SWITCHES(switches)));
}

static hwpick_status start_up(struct rig *rig, hwpick_trial_fn *run, uint64_t budget_ns)
{
    return hwpick_calibrate_if_needed(
        rig->op, HWPICK_WORKLOAD(.user = rig, .min = {1}, .max = {1024}, .run = run), budget_ns);
}

static void the_environment_can_keep_a_start_from_calibrating(void **state)
{
    (void)state;
    static const struct {
        const char *variable, *value;
        bool calibrates, warns;
    } cases[] = {
        {"HWPICK_CALIBRATE", "0", false, false},
        {"HWPICK_CALIBRATE", " Off ", false, false},
        {"HWPICK_CALIBRATE", "yes", true, false},
        {"HWPICK_CALIBRATE", "", true, false},
        {"HWPICK_CALIBRATE", "never", true, true},
        {"HWPICK_DISPATCH", "work:plain", false, false},
        {"HWPICK_DISPATCH", "*:wide", false, false},
        {"HWPICK_DISPATCH", "other:wide", true, false},
        {"HWPICK_DISPATCH", "work:absent", true, true},
        {"HWPICK_TEST_WIDE", "no", false, false},
        {"HWPICK_TEST_WIDE", "maybe", true, false},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++) {
        struct rig rig;
        setenv(cases[i].variable, cases[i].value, 1);
        open_work(&rig);
        assert_status(start_up(&rig, NULL, 0), HWPICK_ERR_INVALID);
        assert_ok(start_up(&rig, rig_run, 20 * HWPICK_MS));
        assert_int_equal(rig.calls > 0, cases[i].calibrates);
        assert_int_equal(rig.log.warnings > 0, cases[i].warns);
        rig_close(&rig);
        unsetenv(cases[i].variable);
        remove("rig.profile");
    }
}

static void a_forced_operation_is_calibrated_only_when_asked_outright(void **state)
{
    (void)state;
    struct rig rig;
    open_work(&rig);
    assert_ok(hwpick_op_force(rig.op, 0));
    assert_ok(start_up(&rig, rig_run, 20 * HWPICK_MS));
    assert_int_equal(rig.calls, 0);
    assert_ok(hwpick_calibrate(rig.op, HWPICK_WORKLOAD(.user = &rig, .max = {64}, .run = rig_run),
                               HWPICK_CALIBRATE(.budget_ns = 20 * HWPICK_MS)));
    assert_true(rig.calls > 0);
    rig_close(&rig);
}

static int fail_to_prepare(struct hwpick_trial *trial)
{
    trial->error = "no input";
    return 1;
}

static void a_faulty_workload_reaches_the_log(void **state)
{
    (void)state;
    struct rig rig;
    open_work(&rig);
    const struct hwpick_workload *workload =
        HWPICK_WORKLOAD(.user = &rig, .max = {64}, .run = rig_run, .prepare = fail_to_prepare);
    assert_fails(hwpick_calibrate_if_needed(rig.op, workload, 0), HWPICK_ERR_WORKLOAD, "no input");
    assert_int_equal(rig.log.warnings, 1);
    assert_contains(rig.log.text, "no input");
    rig_close(&rig);
}

static void a_result_that_another_has_just_saved_is_not_added_to(void **state)
{
    (void)state;
    struct rig first, second;
    open_work(&first);
    open_work(&second);
    assert_ok(start_up(&first, rig_run, HWPICK_MS));
    for (int again = 0; again < 2; again++)
        assert_ok(start_up(&second, rig_run, HWPICK_MS));
    assert_true(first.calls > 0);
    assert_int_equal(second.calls, 0);
    rig_close(&first);
    rig_close(&second);
}

static void what_cannot_be_saved_is_not_measured_twice(void **state)
{
    (void)state;
    struct rig rig;
    write_file("rig.profile/in-the-way", "");
    open_work(&rig);
    assert_ok(start_up(&rig, rig_run, HWPICK_MS));
    unsigned long calls = rig.calls;
    assert_ok(start_up(&rig, rig_run, HWPICK_MS));
    assert_true(calls > 0 && rig.calls == calls);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_environment_can_keep_a_start_from_calibrating),
        scratch_test(a_forced_operation_is_calibrated_only_when_asked_outright),
        scratch_test(a_faulty_workload_reaches_the_log),
        scratch_test(a_result_that_another_has_just_saved_is_not_added_to),
        scratch_test(what_cannot_be_saved_is_not_measured_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
