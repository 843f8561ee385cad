/* Wrong and failing variants, interruptions, and the call for start-up, on a scripted clock. */
#include "support/heap.h"
#include "support/rig.h"

#include "base/file.h"
#include "base/lock.h"

#include <math.h>
#include <stdio.h>

#define MIB (UINT64_C(1) << 20)

static const struct hwpick_variant variants[] = {
    {.name = "plain"}, {.name = "good"}, {.name = "fast"}};

#define WORK_OP HWPICK_OP(.name = "work", .dims = "n", HWPICK_VARIANTS(variants))
#define WORKLOAD(rig, ...) HWPICK_WORKLOAD(.user = (rig), .max = {MIB}, __VA_ARGS__)

static double graded_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (1000 + (double)dims[0]) / (variant + 1);
}

static uint64_t faulty_size;

static bool wrong_at_one_size(unsigned variant, const uint64_t *dims)
{
    return variant == 2 && dims[0] == faulty_size;
}

static const char *fast_rejection(struct rig *rig)
{
    const struct hwpick_explanation *why = rig_explain(rig, 5000);
    assert_int_equal(why->variant, 1);
    assert_true(why->candidates[2]->rejected);
    return why->candidates[2]->reason;
}

static void a_fast_variant_wrong_at_one_short_or_odd_size_never_wins(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {0, 1, 7, 31, 33, 64, 65, 127, 129, 255, 4097, MIB};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        faulty_size = sizes[i];
        struct rig rig = {.cost_ns = graded_cost, .is_wrong = wrong_at_one_size};
        rig_open(&rig, WORK_OP);
        assert_ok(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = rig_run), NULL));
        char place[64];
        snprintf(place, sizeof place, "gave a wrong answer at n=%u: ", (unsigned)sizes[i]);
        assert_contains(fast_rejection(&rig), place);
        assert_contains(rig.log.text, "work: variant fast is rejected");
        assert_int_equal(rig.log.warnings, 1);
        rig_close(&rig);
    }
}

static void a_rejection_lasts_until_a_recheck_or_a_new_version(void **state)
{
    (void)state;
    faulty_size = 3;
    struct rig rig = {.cost_ns = graded_cost, .is_wrong = wrong_at_one_size};
    rig_open(&rig, WORK_OP);
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), 0));
    rig_close(&rig);

    setenv("HWPICK_DISPATCH", "work:fast", 1);
    rig = (struct rig){.cost_ns = graded_cost};
    rig_open(&rig, WORK_OP);
    assert_ok(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = rig_run), NULL));
    rig_import(&rig, MIB, 7);
    assert_contains(fast_rejection(&rig), "4 instead of 3");
    assert_contains(rig_explain(&rig, 5000)->text, "note: a rejection lasts until");
    assert_true(rig.spent_ns[2] == 0);
    assert_status(hwpick_op_force(rig.op, 2), HWPICK_ERR_UNAVAILABLE);

    hwpick_op *fixed;
    const struct hwpick_variant rewritten[] = {variants[0], {.name = "fast", .version = 2}};
    assert_ok(hwpick_op_create(rig.context, &fixed,
                               HWPICK_OP(.name = "work", .dims = "n", HWPICK_VARIANTS(rewritten))));
    assert_true(hwpick_op_eligible(fixed, 1));

    assert_ok(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = rig_run),
                               HWPICK_CALIBRATE(.flags = HWPICK_CALIBRATE_RECHECK)));
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
    rig_open(&rig, WORK_OP);
    assert_true(hwpick_op_eligible(rig.op, 2));
    assert_int_equal(rig_explain(&rig, 5000)->note_count, 0);
    rig_close(&rig);
}

static double slow_reference_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    return graded_cost(rig, variant, dims) * (variant ? 1 : 100);
}

static bool wrong_when_large(unsigned variant, const uint64_t *dims)
{
    return variant == faulty_size && dims[0] > MIB / 2;
}

static void the_reference_settles_a_dispute_at_a_size_it_had_skipped(void **state)
{
    (void)state;
    for (faulty_size = 1; faulty_size <= 2; faulty_size++) {
        struct rig rig = {.cost_ns = slow_reference_cost, .is_wrong = wrong_when_large};
        rig_open(&rig, WORK_OP);
        assert_ok(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = rig_run),
                                   HWPICK_CALIBRATE(.budget_ns = 200 * HWPICK_MS)));
        assert_false(hwpick_op_eligible(rig.op, (unsigned)faulty_size));
        assert_true(hwpick_op_eligible(rig.op, 3 - (unsigned)faulty_size));
        rig_close(&rig);
    }
}

static enum { SKIPS_TAIL, OVERRUNS, SHORT_OUTPUT, FAILS, ROUNDS_OFF } fault;

static int size_output(struct hwpick_trial *trial)
{
    trial->output_bytes = trial->sizes[0] % 1000;
    return 0;
}

static int fill_output(struct hwpick_trial *trial)
{
    size_t bytes = trial->output_bytes;
    assert_int_equal((uintptr_t)trial->output % 64, 0);
    rig_run(trial);
    if (trial->variant == 2) {
        bytes = fault == SKIPS_TAIL ? bytes / 8 * 8
                : fault == OVERRUNS ? (bytes + 7) / 8 * 8
                                    : bytes;
        trial->output_bytes -= fault == SHORT_OUTPUT && bytes;
        trial->result += fault == ROUNDS_OFF;
        trial->error = "the device is lost";
    }
    memset(trial->output, 0, bytes);
    return trial->variant == 2 && fault == FAILS;
}

static void outputs_are_poisoned_so_that_no_variant_passes_on_anothers(void **state)
{
    (void)state;
    static const char *const reasons[] = {
        [SKIPS_TAIL] = "at n=1: the output differs from byte 0, and the workload has no `agree`",
        [OVERRUNS] = "wrote past the end of its output at n=1",
        [SHORT_OUTPUT] = "gave a wrong answer at n=1",
        [FAILS] = "failed at n=0: the device is lost",
    };
    for (fault = SKIPS_TAIL; fault <= FAILS; fault++) {
        struct rig rig = {.cost_ns = graded_cost};
        rig_open(&rig, WORK_OP);
        assert_ok(hwpick_calibrate(
            rig.op, WORKLOAD(&rig, .prepare = size_output, .run = fill_output), NULL));
        assert_contains(fast_rejection(&rig), reasons[fault]);
        rig_close(&rig);
    }
}

static int write_one_byte(struct hwpick_trial *trial)
{
    *(char *)trial->output = 0;
    return 0;
}

static void a_forgotten_output_size_is_named(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = graded_cost};
    rig_open(&rig, WORK_OP);
    assert_fails(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = write_one_byte), NULL),
                 HWPICK_ERR_WORKLOAD, "the workload's output_bytes is 0");
    rig_close(&rig);
}

static bool within_one(const struct hwpick_trial *reference, const struct hwpick_trial *actual)
{
    return actual->result - reference->result + 1 <= 2;
}

static void a_workload_may_allow_a_tolerance(void **state)
{
    (void)state;
    fault = ROUNDS_OFF;
    struct rig rig = {.cost_ns = graded_cost};
    rig_open(&rig, WORK_OP);
    assert_ok(
        hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = fill_output, .agree = within_one), NULL));
    assert_int_equal(hwpick_pick(rig.op, 5000), 2);
    rig_close(&rig);
}

static bool input_is_fresh;

static int restore_input(struct hwpick_trial *trial)
{
    struct rig *rig = trial->user;
    rig->now_ns += 5000;
    input_is_fresh = true;
    return 0;
}

static int consume_input(struct hwpick_trial *trial)
{
    assert_true(input_is_fresh);
    input_is_fresh = false;
    return rig_run(trial);
}

static void inputs_are_reset_before_every_call_and_that_is_not_timed(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = graded_cost};
    rig_open(&rig, WORK_OP);
    assert_ok(hwpick_calibrate(rig.op, WORKLOAD(&rig, .reset = restore_input, .run = consume_input),
                               NULL));
    assert_at_most(fabs(rig_explain(&rig, 1)->candidates[0]->time_ns - 1001), 2);
    rig_close(&rig);
}

static int answer_by_the_clock(struct hwpick_trial *trial)
{
    rig_run(trial);
    trial->result = ((struct rig *)trial->user)->calls;
    return 0;
}

static int fail_when_large(struct hwpick_trial *trial)
{
    trial->error = "no room";
    return trial->sizes[0] > 50000;
}

static int answer_nothing(struct hwpick_trial *trial)
{
    uint64_t poison = trial->result;
    rig_run(trial);
    trial->result = poison;
    return 0;
}

static void a_faulty_workload_is_blamed_and_changes_nothing(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = graded_cost};
    rig_open(&rig, WORK_OP);
    assert_fails(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = answer_by_the_clock), NULL),
                 HWPICK_ERR_WORKLOAD,
                 "the reference variant, plain, cannot be used: it gave two different answers");
    assert_fails(
        hwpick_calibrate(rig.op, WORKLOAD(&rig, .prepare = fail_when_large, .run = rig_run), NULL),
        HWPICK_ERR_WORKLOAD, "prepare failed at n=");
    assert_fails(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = NULL), NULL), HWPICK_ERR_INVALID,
                 "no run function");
    assert_fails(hwpick_calibrate(rig.op, WORKLOAD(&rig, .min = {2 * MIB}, .run = rig_run), NULL),
                 HWPICK_ERR_INVALID, "no size to time for n");
    const struct hwpick_workload *real_max =
        HWPICK_WORKLOAD(.user = &rig, .max = {hwpick_real(1000)}, .run = rig_run);
    assert_fails(hwpick_calibrate(rig.op, real_max, NULL), HWPICK_ERR_INVALID,
                 "max for n is hwpick_real(1000), but n is a size");
    assert_fails(hwpick_calibrate_if_needed(rig.op, real_max, 0), HWPICK_ERR_INVALID,
                 "hwpick_real(1000)");
    assert_int_equal(rig_explain(&rig, 100)->source, HWPICK_SOURCE_RULE);
    assert_true(hwpick_op_eligible(rig.op, 1));

    assert_fails(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = answer_nothing), NULL),
                 HWPICK_ERR_WORKLOAD, "the workload gives no answer");
    assert_int_equal(rig_explain(&rig, 100)->source, HWPICK_SOURCE_RULE);
    assert_ok(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = answer_nothing),
                               HWPICK_CALIBRATE(.flags = HWPICK_CALIBRATE_NO_CHECK)));
    assert_contains(rig_explain(&rig, 100)->text, "note: no answers were checked");
    assert_null(rig_explain(&rig, 100)->checks);
    rig_close(&rig);
}

static int refuse_to_start(struct hwpick_trial *trial)
{
    trial->error = "no driver";
    return trial->variant == 2;
}

static void a_variant_that_will_not_start_is_disabled_but_not_for_good(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = graded_cost};
    rig_open(&rig, WORK_OP);
    assert_ok(hwpick_calibrate_if_needed(
        rig.op, WORKLOAD(&rig, .setup = refuse_to_start, .run = rig_run), 0));
    assert_contains(rig.log.text, "fast would not start: no driver");
    assert_int_equal(hwpick_pick(rig.op, 100), 1);
    rig_close(&rig);
    rig_open(&rig, WORK_OP);
    assert_true(hwpick_op_eligible(rig.op, 2));
    assert_contains(rig_explain(&rig, 100)->text, "it would not start");
    rig_close(&rig);
}

static bool stop_at_large_sizes(void *user, const struct hwpick_progress *progress)
{
    (void)user;
    assert_true(progress->spent_ns < progress->budget_ns);
    return progress->stage == HWPICK_STAGE_CHECKING || progress->variant == HWPICK_NO_VARIANT ||
           progress->sizes[0] < 20000;
}

static double reversed_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    return graded_cost(rig, 2 - variant, dims);
}

static void stopping_keeps_what_was_finished_and_what_was_stored(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = reversed_cost};
    rig_open(&rig, WORK_OP);
    rig_import(&rig, MIB, 7);
    rig.cost_ns = graded_cost;
    assert_status(hwpick_calibrate(rig.op, WORKLOAD(&rig, .run = rig_run),
                                   HWPICK_CALIBRATE(.progress = stop_at_large_sizes)),
                  HWPICK_ERR_CANCELLED);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);

    rig_open(&rig, WORK_OP);
    assert_int_equal(rig_explain(&rig, 1000)->variant, 2);
    assert_int_equal(rig_explain(&rig, MIB)->variant, 0);
    assert_contains(rig_explain(&rig, MIB)->text, "interrupted");
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), 0));
    assert_int_equal(rig_explain(&rig, MIB)->variant, 2);
    rig_close(&rig);
}

/* One start of a program. Returns the time that it spent calibrating. */
static double start_program(const struct hwpick_op_params *params, uint64_t max, uint64_t budget_ns)
{
    struct rig rig = {.cost_ns = graded_cost};
    rig_open(&rig, params);
    assert_ok(hwpick_calibrate_if_needed(
        rig.op, HWPICK_WORKLOAD(.user = &rig, .max = {max}, .run = rig_run), budget_ns));
    assert_int_equal(rig_explain(&rig, 5000)->source, HWPICK_SOURCE_MEASURED);
    assert_false(rig_explain(&rig, 5000)->partial);
    rig_close(&rig);
    return rig.now_ns;
}

static void start_up_calibrates_once_and_again_only_with_cause(void **state)
{
    (void)state;
    uint64_t brief_ns = 50 * HWPICK_MS;
    assert_true(start_program(WORK_OP, 1024 * MIB, brief_ns) > 0);
    for (int start = 1; start_program(WORK_OP, 1024 * MIB, brief_ns) > 0; start++)
        assert_at_most(start, 7);
    /* The range was not covered, and now there is time to. */
    assert_true(start_program(WORK_OP, 64 * MIB, 0) > 0);
    assert_true(start_program(WORK_OP, 64 * MIB, 100000 * HWPICK_MS) == 0);

    /* One variant is rewritten, and the longer calibration of the others stays. */
    const struct hwpick_variant rewritten[] = {
        variants[0], variants[1], {.name = "fast", .version = 1}};
    const struct hwpick_op_params *next =
        HWPICK_OP(.name = "work", .dims = "n", HWPICK_VARIANTS(rewritten));
    assert_true(start_program(next, 64 * MIB, brief_ns) > 0);
    for (int start = 1; start_program(next, 64 * MIB, brief_ns) > 0; start++)
        assert_at_most(start, 7);
    assert_contains(read_file("rig.profile"), "series good budget_ns=2000000000");
    assert_contains(read_file("rig.profile"), "series fast version=1 budget_ns=50000000");
}

static void a_disturbed_result_is_not_kept_for_good(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = graded_cost, .stall_chance = 0.45};
    rig_open(&rig, WORK_OP);
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), 0));
    rig_close(&rig);
    assert_true(start_program(WORK_OP, MIB, 0) == 0);

    char *aged = strdup(read_file("rig.profile"));
    assert_contains(aged, "mark disturbed");
    for (char *at = aged; (at = strstr(at, "updated_us=")); at++)
        at[strlen("updated_us=")] = '0';
    write_file("rig.profile", aged);
    free(aged);
    assert_true(start_program(WORK_OP, MIB, 0) > 0);
    assert_null(strstr(read_file("rig.profile"), "mark disturbed"));
}

static void start_up_works_with_an_unwritable_or_damaged_profile(void **state)
{
    (void)state;
    write_file("file", "");
    write_file("damaged", "hwpick-profile 1\nnonsense\n");
    static const char *const cases[][2] = {{"file/under.profile", "were not saved"},
                                           {"damaged", "damaged:2: unknown keyword"}};
    for (size_t i = 0; i < 2; i++) {
        struct rig rig = {.cost_ns = graded_cost};
        assert_ok(rig_try_open(&rig, (struct hwpick_params){.profile_path = cases[i][0]}, WORK_OP));
        assert_ok(hwpick_calibrate_if_needed(rig.op, WORKLOAD(&rig, .run = rig_run), 0));
        assert_int_equal(rig_explain(&rig, 100)->source, HWPICK_SOURCE_MEASURED);
        assert_int_equal(rig.log.warnings, 1);
        assert_contains(rig.log.text, cases[i][1]);
        rig_close(&rig);
    }
    assert_string_equal(read_file("damaged"), "hwpick-profile 1\nnonsense\n");
}

static int run_while_locked(struct hwpick_trial *trial)
{
    struct hwpick__lock lock;
    if (trial->checking) {
        assert_ok(hwpick__lock_open(&lock, "rig.lock", true));
        assert_status(hwpick__lock_take(&lock, "rig.lock"), HWPICK_ERR_BUSY);
        hwpick__lock_release(&lock);
    }
    return rig_run(trial);
}

static void two_calibrations_never_run_at_once(void **state)
{
    (void)state;
    struct rig late = {.cost_ns = graded_cost};
    struct hwpick__lock other;
    rig_open(&late, WORK_OP);
    assert_ok(hwpick__lock_open(&other, "rig.lock", true));
    assert_ok(hwpick__lock_take(&other, "rig.lock"));
    assert_fails(
        hwpick_calibrate_if_needed(late.op, WORKLOAD(&late, .run = rig_run), 50 * HWPICK_MS),
        HWPICK_ERR_BUSY, "another calibration is running");
    assert_at_most(late.now_ns, 50e6);
    hwpick__lock_release(&other);

    struct rig early = {.cost_ns = graded_cost};
    rig_open(&early, WORK_OP);
    assert_ok(hwpick_calibrate_if_needed(early.op, WORKLOAD(&early, .run = run_while_locked), 0));
    rig_close(&early);

    /* The one that waited finds the work done. */
    assert_ok(hwpick_calibrate_if_needed(late.op, WORKLOAD(&late, .run = rig_run), 0));
    assert_int_equal(late.calls, 0);
    assert_int_equal(rig_explain(&late, 100)->source, HWPICK_SOURCE_MEASURED);
    rig_close(&late);
}

static hwpick_status calibrate_and_save(void *user)
{
    (void)user;
    remove("rig.profile");
    faulty_size = 3;
    struct rig rig = {.cost_ns = graded_cost, .is_wrong = wrong_at_one_size};
    hwpick_status status =
        rig_try_open(&rig, (struct hwpick_params){.profile_path = "rig.profile"},
                     HWPICK_OP(.name = "work", .dims = "n, m", HWPICK_VARIANTS(variants)));
    if (status == HWPICK_OK)
        status = hwpick_calibrate_if_needed(
            rig.op, HWPICK_WORKLOAD(.user = &rig, .max = {16, 4}, .run = rig_run), 0);
    rig_close(&rig);
    return status;
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    heap_fail_thinly(calibrate_and_save, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_fast_variant_wrong_at_one_short_or_odd_size_never_wins),
        scratch_test(a_rejection_lasts_until_a_recheck_or_a_new_version),
        scratch_test(the_reference_settles_a_dispute_at_a_size_it_had_skipped),
        scratch_test(outputs_are_poisoned_so_that_no_variant_passes_on_anothers),
        scratch_test(a_forgotten_output_size_is_named),
        scratch_test(a_workload_may_allow_a_tolerance),
        scratch_test(inputs_are_reset_before_every_call_and_that_is_not_timed),
        scratch_test(a_faulty_workload_is_blamed_and_changes_nothing),
        scratch_test(a_variant_that_will_not_start_is_disabled_but_not_for_good),
        scratch_test(stopping_keeps_what_was_finished_and_what_was_stored),
        scratch_test(start_up_calibrates_once_and_again_only_with_cause),
        scratch_test(a_disturbed_result_is_not_kept_for_good),
        scratch_test(start_up_works_with_an_unwritable_or_damaged_profile),
        scratch_test(two_calibrations_never_run_at_once),
        scratch_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
