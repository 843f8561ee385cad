/* What one start leaves to the next: unfinished work, failures and doubts, on a scripted clock. */
#include "support/rig.h"

#include <stdio.h>

#define MIB (UINT64_C(1) << 20)
#define BRIEF (20 * HWPICK_MS)

static const struct hwpick_variant unruled[] = {{.name = "plain"}, {.name = "fast"}};
static const struct hwpick_variant ruled[] = {{.name = "plain"},
                                              {.name = "fast", .when = "n < 100"}};
#define OP(ways) HWPICK_OP(.name = "work", .dims = "n", HWPICK_VARIANTS(ways))

static struct script {
    uint64_t fails_from, fails_to; /* Of the second variant. */
    uint64_t wrong_at;
    double first_call_ns, pause_ns;
    unsigned long pause_at_call;
    bool has_started, is_sorted;
} script;

static double linear_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (100 + (double)dims[0]) / (variant ? 4 : 1);
}

static int run(struct hwpick_trial *trial)
{
    struct rig *rig = trial->user;
    uint64_t n = trial->sizes[0];
    rig_run(trial);
    rig->now_ns += rig->calls == script.pause_at_call ? script.pause_ns : 0;
    if (!trial->variant)
        return 0;
    rig->now_ns += script.has_started ? 0 : script.first_call_ns;
    script.has_started = true;
    trial->result += n && n == script.wrong_at;
    return n >= script.fails_from && n < script.fails_to;
}

/* Leaves the rig open. */
static void start(struct rig *rig, const struct hwpick_op_params *op, uint64_t max,
                  uint64_t budget_ns)
{
    *rig = (struct rig){.cost_ns = rig->cost_ns ? rig->cost_ns : linear_cost};
    script.has_started = false;
    rig_open(rig, op);
    assert_ok(hwpick_calibrate_if_needed(
        rig->op, HWPICK_WORKLOAD(.user = rig, .max = {max}, .run = run), budget_ns));
}

/* Returns how many starts made calls, and leaves the first that made none open. */
static int settle(struct rig *rig, const struct hwpick_op_params *op, uint64_t max,
                  uint64_t budget_ns)
{
    int starts = 0;
    for (start(rig, op, max, budget_ns); rig->calls; start(rig, op, max, budget_ns)) {
        rig_close(rig);
        assert_at_most(++starts, 9);
    }
    return starts;
}

static void a_pause_or_a_slow_first_call_costs_no_check_and_no_timing(void **state)
{
    (void)state;
    for (unsigned long call = 1; call < 2000; call += call / 2 + 1) {
        script = (struct script){.wrong_at = 65537, .pause_at_call = call};
        script.pause_ns = script.first_call_ns = 3 * BRIEF;
        struct rig rig = {0};
        start(&rig, OP(unruled), 100000, BRIEF);
        assert_false(hwpick_op_eligible(rig.op, 1));
        assert_int_equal(rig.largest_size[0], 100000);
        rig_close(&rig);
        remove("rig.profile");
    }
}

static void small_budgets_add_up_and_then_stop(void **state)
{
    (void)state;
    script = (struct script){.wrong_at = 0};
    struct rig rig = {0};
    start(&rig, OP(unruled), MIB, 300000);
    char first[100];
    snprintf(first, sizeof first, "%s", rig_explain(&rig, 1)->checks);
    assert_contains(read_file("rig.profile"), "mark short");
    rig_close(&rig);
    assert_true(settle(&rig, OP(unruled), MIB, 300000) > 0);
    assert_contains(read_file("rig.profile"), "short_checks=65536 round_checks=65536");
    assert_contains(first, "against the reference up to n=");
    rig_close(&rig);
}

static void a_rule_guards_the_calls_that_were_not_checked(void **state)
{
    (void)state;
    script = (struct script){.wrong_at = 0};
    struct rig rig = {0};
    settle(&rig, OP(ruled), 1000, BRIEF);
    assert_int_equal(hwpick_pick(rig.op, 1000), 1);
    const struct hwpick_explanation *why = rig_explain(&rig, 1001);
    assert_int_equal(why->variant, 0);
    assert_false(why->candidates[1]->checked);
    assert_contains(why->text, "was not checked and timed on calls like this one");
    assert_string_equal(why->checks, "against the reference up to n=1000");
    rig_close(&rig);

    /* A little wider is not worth a start's budget. */
    assert_int_equal(settle(&rig, OP(ruled), 1100, BRIEF), 0);
    rig_close(&rig);
    assert_true(settle(&rig, OP(ruled), 50000, BRIEF) > 0);
    assert_int_equal(hwpick_pick(rig.op, 50000), 1);
    assert_true(rig_explain(&rig, 50000)->candidates[1]->checked);
    rig_close(&rig);
    assert_int_equal(settle(&rig, OP(ruled), 1000, BRIEF), 0);
    assert_int_equal(hwpick_pick(rig.op, 50000), 1);
    rig_close(&rig);
}

static double quadratic_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    double n = (double)dims[0];
    return variant ? 20 + n * n / 100 : 100 + 50 * n;
}

static void a_quadratic_winner_gives_way_past_the_range(void **state)
{
    (void)state;
    script = (struct script){.wrong_at = 0};
    struct rig rig = {.cost_ns = quadratic_cost};
    settle(&rig, OP(unruled), 1024, BRIEF);
    /* They cross at 5,000. */
    assert_int_equal(hwpick_pick(rig.op, 3000), 1);
    assert_int_equal(hwpick_pick(rig.op, 12000), 0);
    rig_close(&rig);
}

static void a_failure_bans_only_its_own_calls_and_only_while_it_lasts(void **state)
{
    (void)state;
    script = (struct script){.fails_from = 3000, .fails_to = 9000};
    struct rig rig = {0};
    start(&rig, OP(unruled), MIB / 8, BRIEF);
    assert_int_equal(hwpick_pick(rig.op, 2800), 1);
    assert_int_equal(hwpick_pick(rig.op, 20000), 1);
    for (uint64_t n = 3000; n < 9000; n += 111)
        assert_int_equal(hwpick_pick(rig.op, n), 0);
    const struct hwpick_candidate *fast = rig_explain(&rig, 5000)->candidates[1];
    assert_true(fast->set_aside && !fast->rejected);
    assert_contains(fast->reason, "is set aside for calls like this one: it failed at n=");
    rig_close(&rig);

    script.fails_to = 0;
    start(&rig, OP(unruled), MIB / 8, BRIEF);
    assert_int_equal(hwpick_pick(rig.op, 5000), 1);
    rig_close(&rig);
}

static void a_lasting_failure_is_tried_at_a_few_starts_and_then_daily(void **state)
{
    (void)state;
    script = (struct script){.fails_to = UINT64_MAX};
    struct rig rig = {0};
    assert_int_equal(settle(&rig, OP(unruled), 1000, BRIEF), 8);
    assert_false(hwpick_op_eligible(rig.op, 1));
    rig_close(&rig);

    char *aged = strdup(read_file("rig.profile"));
    for (char *at = aged; (at = strstr(at, "updated_us=")); at++)
        at[strlen("updated_us=")] = '0';
    write_file("rig.profile", aged);
    free(aged);
    script.fails_to = 0;
    start(&rig, OP(unruled), 1000, BRIEF);
    assert_int_equal(rig_explain(&rig, 500)->variant, 1);
    assert_int_equal(rig_explain(&rig, 500)->source, HWPICK_SOURCE_MEASURED);
    rig_close(&rig);
}

static void version_1_failures_are_tried_again_and_its_wrong_answers_are_not(void **state)
{
    (void)state;
    static const char *const reasons[] = {"gave a wrong answer at n=7", "failed at n=7: busy"};
    script = (struct script){.wrong_at = 0};
    for (unsigned i = 0; i < 2; i++) {
        struct rig rig = {0};
        char text[512];
        rig_open(&rig, OP(unruled));
        snprintf(text, sizeof text,
                 "hwpick-profile 1\nmachine %s\nop work app=rig dims=n\n variant plain\n"
                 " variant fast\n verdict fast rejected=\"%s\" updated_us=1\nend\n",
                 hwpick_profile_machine(rig.context), reasons[i]);
        rig_close(&rig);
        write_file("rig.profile", text);
        start(&rig, OP(unruled), 1000, BRIEF);
        assert_int_equal(hwpick_pick(rig.op, 500), i);
        rig_close(&rig);
    }
}

static int prepare_slowly(struct hwpick_trial *trial)
{
    ((struct rig *)trial->user)->now_ns += 300000;
    return 0;
}

static void a_rule_guards_the_short_sizes_until_all_are_checked(void **state)
{
    (void)state;
    script = (struct script){.wrong_at = 113};
    for (int starts = 0; starts < 10; starts++) {
        struct rig rig = {.cost_ns = linear_cost};
        rig_open(&rig, OP(ruled));
        assert_ok(hwpick_calibrate_if_needed(
            rig.op,
            HWPICK_WORKLOAD(.user = &rig, .max = {1000}, .run = run, .prepare = prepare_slowly),
            BRIEF));
        assert_int_equal(hwpick_pick(rig.op, 113), 0);
        if (!starts) {
            assert_int_equal(hwpick_pick(rig.op, 200), 1);
            assert_contains(rig_explain(&rig, 113)->checks, "before all checks were made");
        }
        rig_close(&rig);
    }
}

static double cubic_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return 50 + (double)(dims[0] * dims[1] * dims[2]) / (variant ? 1000 : 1);
}

static void sizes_that_were_checked_only_apart_are_guarded_together(void **state)
{
    (void)state;
    static const struct hwpick_variant ways[] = {{.name = "plain"},
                                                 {.name = "fast", .when = "m * n * k < 1000"}};
    struct rig rig = {.cost_ns = cubic_cost};
    rig_open(&rig, HWPICK_OP(.name = "work", .dims = "m, n, k", HWPICK_VARIANTS(ways)));
    assert_ok(hwpick_calibrate(
        rig.op,
        HWPICK_WORKLOAD(.user = &rig, .min = {1, 1, 1}, .max = {1024, 1024, 1024}, .run = rig_run),
        HWPICK_CALIBRATE(.budget_ns = 200 * HWPICK_MS)));
    assert_int_equal(hwpick_pick_n(rig.op, (const uint64_t[]){500, 30, 30}, 3), 1);
    assert_int_equal(hwpick_pick_n(rig.op, (const uint64_t[]){30, 30, 500}, 3), 1);
    assert_int_equal(hwpick_pick_n(rig.op, (const uint64_t[]){500, 500, 500}, 3), 0);
    rig_close(&rig);
}

static void a_fault_that_a_larger_budget_found_is_tried_again_in_one_start(void **state)
{
    (void)state;
    static const struct hwpick_variant mended[] = {{.name = "plain"},
                                                   {.name = "fast", .valid = "n > 0"}};
    script = (struct script){.wrong_at = 32 * MIB};
    struct rig rig = {0};
    settle(&rig, OP(unruled), 32 * MIB, 0);
    assert_false(hwpick_op_eligible(rig.op, 1));
    rig_close(&rig);
    script.wrong_at = 0;
    start(&rig, OP(mended), 32 * MIB, BRIEF);
    assert_int_equal(rig_explain(&rig, 1000)->variant, 1);
    assert_int_equal(rig_explain(&rig, 1000)->source, HWPICK_SOURCE_MEASURED);
    rig_close(&rig);
}

static double cliff_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    return variant && dims[0] > 300 ? 10.0 * BRIEF : linear_cost(rig, variant, dims);
}

static void a_call_that_outlasts_the_budget_is_paid_for_in_one_start(void **state)
{
    (void)state;
    script = (struct script){.wrong_at = 0};
    struct rig rig = {.cost_ns = cliff_cost};
    start(&rig, OP(ruled), 10000, BRIEF);
    assert_at_most(rig.now_ns, 21.5 * BRIEF);
    assert_int_equal(hwpick_pick(rig.op, 5000), 0);
    rig_close(&rig);
    start(&rig, OP(ruled), 10000, BRIEF);
    assert_at_most(rig.now_ns, BRIEF);
    rig_close(&rig);
}

static int refuse_to_start(struct hwpick_trial *trial)
{
    return trial->variant == 1;
}

static void one_that_will_not_start_stays_out_when_it_is_no_longer_tried(void **state)
{
    (void)state;
    script = (struct script){.wrong_at = 0};
    for (int starts = 0; starts < 10; starts++) {
        struct rig rig = {.cost_ns = linear_cost};
        rig_open(&rig, OP(unruled));
        assert_ok(hwpick_calibrate_if_needed(
            rig.op,
            HWPICK_WORKLOAD(.user = &rig, .max = {1000}, .run = run, .setup = refuse_to_start),
            BRIEF));
        assert_int_equal(hwpick_pick(rig.op, 500), 0);
        assert_int_equal(rig.log.warnings, starts < 8);
        rig_close(&rig);
    }
}

static bool reference_errs(unsigned variant, const uint64_t *dims)
{
    return !variant && dims[0] == 64;
}

static void variants_that_agree_against_the_reference_say_so(void **state)
{
    (void)state;
    static const struct hwpick_variant three[] = {{.name = "plain"}, {.name = "a"}, {.name = "b"}};
    struct rig rig = {.cost_ns = linear_cost, .is_wrong = reference_errs};
    rig_open(&rig, OP(three));
    assert_ok(hwpick_calibrate(rig.op, HWPICK_WORKLOAD(.user = &rig, .max = {1000}, .run = rig_run),
                               NULL));
    for (size_t i = 1; i < 3; i++)
        assert_contains(rig_explain(&rig, 5)->candidates[i]->reason,
                        "so the reference, plain, is the suspect");
    rig_close(&rig);
}

static int shuffle(struct hwpick_trial *trial)
{
    (void)trial;
    script.is_sorted = false;
    return 0;
}

/* An insertion sort, which is the quicker only on what is sorted already. */
static int sort_in_place(struct hwpick_trial *trial)
{
    double n = (double)trial->sizes[0];
    ((struct rig *)trial->user)->now_ns += 20 + (!trial->variant    ? 20 * n
                                                 : script.is_sorted ? n
                                                                    : n * n / 4);
    script.is_sorted = true;
    trial->result = trial->sizes[0];
    return 0;
}

static void an_input_that_run_changes_is_prepared_for_each_call(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, OP(unruled));
    assert_ok(hwpick_calibrate(
        rig.op,
        HWPICK_WORKLOAD(.user = &rig, .max = {4096}, .prepare = shuffle, .run = sort_in_place),
        HWPICK_CALIBRATE(.budget_ns = 200 * HWPICK_MS)));
    assert_int_equal(hwpick_pick(rig.op, 20), 1);
    assert_int_equal(hwpick_pick(rig.op, 1000), 0);
    rig_close(&rig);
}

static uint64_t pool[256];

static int increment_in_place(struct hwpick_trial *trial)
{
    ((struct rig *)trial->user)->now_ns += 100;
    trial->result = 0;
    for (uint64_t i = 0; i < trial->sizes[0]; i++)
        trial->result += pool[i]++;
    return 0;
}

static void an_input_that_nothing_restores_is_an_error(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, OP(unruled));
    assert_fails(
        hwpick_calibrate_if_needed(
            rig.op, HWPICK_WORKLOAD(.user = &rig, .max = {256}, .run = increment_in_place), 0),
        HWPICK_ERR_WORKLOAD, "`reset`");
    assert_true(hwpick_op_eligible(rig.op, 1));
    assert_int_equal(rig_explain(&rig, 5)->source, HWPICK_SOURCE_RULE);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_pause_or_a_slow_first_call_costs_no_check_and_no_timing),
        scratch_test(small_budgets_add_up_and_then_stop),
        scratch_test(a_rule_guards_the_calls_that_were_not_checked),
        scratch_test(a_quadratic_winner_gives_way_past_the_range),
        scratch_test(a_failure_bans_only_its_own_calls_and_only_while_it_lasts),
        scratch_test(a_lasting_failure_is_tried_at_a_few_starts_and_then_daily),
        scratch_test(version_1_failures_are_tried_again_and_its_wrong_answers_are_not),
        scratch_test(a_rule_guards_the_short_sizes_until_all_are_checked),
        scratch_test(sizes_that_were_checked_only_apart_are_guarded_together),
        scratch_test(a_fault_that_a_larger_budget_found_is_tried_again_in_one_start),
        scratch_test(a_call_that_outlasts_the_budget_is_paid_for_in_one_start),
        scratch_test(one_that_will_not_start_stays_out_when_it_is_no_longer_tried),
        scratch_test(variants_that_agree_against_the_reference_say_so),
        scratch_test(an_input_that_run_changes_is_prepared_for_each_call),
        scratch_test(an_input_that_nothing_restores_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
