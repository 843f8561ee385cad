/* What every public call does with a missing argument, a later version's flag, or one past a limit.
 */
#include "support/heap.h"
#include "support/machines.h"
#include "support/policies.h"

#include <math.h>

#define refuses_null(call) assert_fails(call, HWPICK_ERR_INVALID, "NULL")
#define refuses(call, part) assert_fails(call, HWPICK_ERR_INVALID, part)
#define LATER_FLAG 0x4000
#define refuses_flag(call, type) assert_fails(call, HWPICK_ERR_TOO_NEW, "flag 0x4000 of " type)

static const struct hwpick_variant variants[] = {{.name = "a"}, {.name = "b"}};
static const struct hwpick_tunable tunables[] = {{"x", "1:3"}};
static const char *const one[] = {"1"};
static const char *const name_a[] = {"a"};

static hwpick_context *context;
static hwpick_op *op;
static hwpick_policy *policy;
static hwpick_tuner *tuner;

#define OP(...) HWPICK_OP(.name = "op", .dims = "n", HWPICK_VARIANTS(variants), __VA_ARGS__)
#define KERNEL(...) HWPICK_POLICY(.name = "k", .defaults = "a=32, b=2", __VA_ARGS__)
#define WINNER(...) HWPICK_WINNER(.kernel = "k", .device = "l4", .names = name_a, __VA_ARGS__)
#define TUNER(...) HWPICK_TUNER(HWPICK_TUNABLES(tunables), __VA_ARGS__)

static int open_handles(void **state)
{
    scratch_enter(state);
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.lock_path = "lock")));
    assert_ok(hwpick_op_create(context, &op, OP(.version = 1)));
    policy = declare(context, KERNEL(.version = 1));
    assert_ok(hwpick_tuner_create(context, &tuner, TUNER(.seed = 1)));
    return 0;
}

static int close_handles(void **state)
{
    hwpick_tuner_destroy(tuner);
    hwpick_close(context);
    return scratch_leave(state);
}

#define handles_test(name) cmocka_unit_test_setup_teardown(name, open_handles, close_handles)

static int do_nothing(struct hwpick_trial *trial)
{
    (void)trial;
    return 0;
}

static void each_status_has_a_name_of_its_own(void **state)
{
    (void)state;
    const char *unknown = hwpick_status_name((hwpick_status)(HWPICK_ERR_WORKLOAD + 1));
    assert_string_equal(unknown, "unknown status");
    assert_string_equal(hwpick_status_name(HWPICK_ERR_NO_MEMORY), "out of memory");
    for (hwpick_status a = HWPICK_OK; a <= HWPICK_ERR_WORKLOAD; a++) {
        assert_true(*hwpick_status_name(a));
        for (hwpick_status b = HWPICK_OK; b < a; b++)
            assert_string_not_equal(hwpick_status_name(a), hwpick_status_name(b));
    }
}

static void a_missing_context_is_refused_and_the_output_cleared(void **state)
{
    (void)state;
    const char *text = "stale";
    bool holds = true;
    double ratio = 1;
    hwpick_core_order order;
    hwpick_policy *other = policy;
    refuses_null(hwpick_machine_key(NULL, &text));
    assert_null(text);
    refuses_null(hwpick_capture_create(NULL, &text));
    refuses_null(hwpick_holds(NULL, "true", &holds));
    assert_false(holds);
    refuses_null(hwpick_core_measure(NULL, 0, &ratio));
    assert_true(ratio == 0);
    refuses_null(hwpick_policy_create(NULL, &other, KERNEL(.version = 1)));
    assert_null(other);
    refuses_null(hwpick_core_set(NULL, HWPICK_CORE_AUTO));
    refuses_null(hwpick_core_of(NULL, 0, &order, NULL));
    refuses_null(hwpick_gpu_adopt(NULL, NULL, 0, NULL));
    refuses_null(hwpick_gpu_ask_drivers(NULL, NULL));
    refuses_null(hwpick_profile_load(NULL, "p"));
    refuses_null(hwpick_profile_load_text(NULL, "", 0));
    refuses_null(hwpick_policy_record(NULL, WINNER(.count = 1, .values = one)));
}

static void a_missing_handle_or_output_is_refused(void **state)
{
    (void)state;
    const struct hwpick_config *config;
    refuses_null(hwpick_open(NULL, NULL));
    refuses_null(hwpick_op_force(NULL, 0));
    refuses_null(hwpick_explain(op, NULL, NULL, 0));
    refuses_null(hwpick_routes_create(op, NULL));
    refuses_null(hwpick_policy_select(policy, NULL, NULL));
    refuses_null(hwpick_policy_table_create(policy, NULL));
    refuses_null(hwpick_baseline_check(NULL, NULL));
    refuses_null(hwpick_profile_index_create(NULL, "p"));
    refuses_null(hwpick_profile_merge("p", (const char *[]){NULL}, 1));
    refuses(hwpick_profile_merge("p", NULL, 0), "at least one input");
    refuses(hwpick_op_import(op, NULL, 0, 0), "no timings");
    refuses_null(hwpick_tuner_create(context, NULL, TUNER(.seed = 1)));
    refuses_null(hwpick_tuner_ask(NULL, &config));
    refuses_null(hwpick_tuner_propose(tuner, NULL, &config));
    refuses_null(hwpick_tuner_tell(tuner, NULL, 1));
    refuses_null(hwpick_tuner_warm(tuner, 0, NULL, 1));
    refuses_null(hwpick_tuner_result(tuner, NULL));
}

static void a_later_flag_is_refused_with_its_bit_and_struct(void **state)
{
    (void)state;
    hwpick_context *second;
    hwpick_op *other_op;
    hwpick_policy *other_policy;
    hwpick_tuner *other_tuner;
    const struct hwpick_policy_choice *choice;
    const struct hwpick_identity *identity;
    const struct hwpick_refusal *refusal;
    refuses_flag(hwpick_open(&second, HWPICK_PARAMS(.flags = LATER_FLAG | HWPICK_OPEN_DRY_RUN)),
                 "hwpick_params");
    refuses_flag(hwpick_op_create(context, &other_op, OP(.flags = LATER_FLAG)), "hwpick_op_params");
    refuses_flag(hwpick_calibrate(op, HWPICK_WORKLOAD(.run = do_nothing, .max = {8}),
                                  HWPICK_CALIBRATE(.flags = LATER_FLAG)),
                 "hwpick_calibrate_params");
    refuses_flag(hwpick_policy_create(context, &other_policy, KERNEL(.flags = LATER_FLAG)),
                 "hwpick_policy_params");
    refuses_flag(hwpick_policy_select(policy, &choice, HWPICK_QUERY(.flags = LATER_FLAG)),
                 "hwpick_policy_query");
    refuses_flag(hwpick_policy_record(context, WINNER(.flags = LATER_FLAG)),
                 "hwpick_policy_winner");
    refuses_flag(hwpick_tuner_create(NULL, &other_tuner, TUNER(.flags = LATER_FLAG)),
                 "hwpick_tuner_params");
    refuses_flag(hwpick_identify(context, &identity, HWPICK_EVIDENCE(.flags = LATER_FLAG)),
                 "hwpick_evidence");
    refuses_flag(hwpick_baseline_check(&refusal, HWPICK_BASELINE_QUERY(.flags = LATER_FLAG)),
                 "hwpick_baseline_query");
    refuses_flag(hwpick_gpu_ask_drivers(context, HWPICK_ASK(.flags = LATER_FLAG)),
                 "hwpick_ask_params");
    assert_fails(hwpick_gpu_adopt(context, NULL, LATER_FLAG, NULL), HWPICK_ERR_TOO_NEW, "an API");
}

static uint64_t stopped_clock(void *user)
{
    (void)user;
    return 0;
}

static void settings_that_make_no_sense_are_refused(void **state)
{
    (void)state;
    static const struct hwpick_switch no_on[] = {{.variable = "USE_B", .off = "a"}};
    hwpick_context *second;
    hwpick_op *other;
    refuses(hwpick_open(&second, HWPICK_PARAMS(.now_ns = stopped_clock)), "both now_ns and");
    refuses(hwpick_open(&second, HWPICK_PARAMS(.log_level = 99)), "log_level");
    refuses(hwpick_op_create(context, &other, OP(HWPICK_SWITCHES(no_on))), "no variant for on");
    refuses(hwpick_op_create(context, &other, OP(.switch_count = 1)), "switches is NULL");
    refuses(hwpick_calibrate(op, HWPICK_WORKLOAD(.run = do_nothing, .max = {8, 8}), NULL),
            "op: the workload has a range for dimension 2, but the operation has 1");

    char name[HWPICK_MAX_NAME_BYTES + 2] = "";
    memset(name, 'n', HWPICK_MAX_NAME_BYTES);
    assert_ok(hwpick_op_create(context, &other, OP(.configuration = name)));
    name[HWPICK_MAX_NAME_BYTES] = 'n';
    refuses(hwpick_op_create(context, &other, OP(.configuration = name)), "is too long");
}

static void a_table_or_winner_that_makes_no_sense_is_refused(void **state)
{
    (void)state;
    static const struct hwpick_policy_row by_vendor[] = {{.vendor = "amd"}};
    static const struct hwpick_policy_row far_arch[] = {{.vendor = "amd", .arch = UINT32_MAX}};
    hwpick_policy *other;
    const struct hwpick_policy_choice *choice;
    refuses(hwpick_policy_create(context, &other, KERNEL(.row_count = 1)), "rows is NULL");
    refuses(hwpick_policy_create(context, &other, KERNEL(.scaled = "a, a")), "name two parameters");
    refuses(hwpick_policy_create(context, &other, KERNEL(.scaled = "a, bb")), "did you mean 'b'");
    refuses(hwpick_policy_create(context, &other, KERNEL(HWPICK_ROWS(far_arch))),
            "row 1: the arch is out of range");
    refuses(hwpick_policy_create(context, &other,
                                 KERNEL(.flags = HWPICK_POLICY_CPU, HWPICK_ROWS(by_vendor))),
            "cpu.vendor == 'amd'");
    refuses(hwpick_policy_record(context, WINNER(.count = 0)), "has no values");
    refuses(record_a(context, "l4", NULL, NULL), "the value of a is NULL");
    refuses(record_a(context, "l4", NULL, "bell\a"), "control character");

    other = declare(context, KERNEL(.flags = HWPICK_POLICY_CPU));
    refuses(hwpick_policy_select(other, &choice, ON("l4")), "takes no device");
}

static void a_tuner_refuses_what_it_cannot_use(void **state)
{
    (void)state;
    static const struct hwpick_tunable reserved[] = {{"true", "1:3"}};
    static const struct hwpick_tunable control[] = {{"x", "1,\a"}};
    hwpick_tuner *other;
    refuses(hwpick_tuner_create(NULL, &other, HWPICK_TUNER(.seed = 1)), "takes 1 to");
    refuses(hwpick_tuner_create(NULL, &other, HWPICK_TUNER(HWPICK_TUNABLES(reserved))),
            "'true' cannot name a parameter");
    refuses(hwpick_tuner_create(NULL, &other, HWPICK_TUNER(HWPICK_TUNABLES(control))),
            "the parameter 'x': a value must be UTF-8");
    refuses(hwpick_tuner_create(NULL, &other, TUNER(.finalists = 17)), "up to 16 finalists");
    refuses(hwpick_tuner_create(NULL, &other, TUNER(.candidates = one)), "candidates");
    refuses(hwpick_tuner_create(NULL, &other, TUNER(.candidates = one, .candidate_count = 1)),
            "either values or candidates");
    refuses(hwpick_tuner_warm(tuner, 16, one, 1), "up to 16 devices");

    const struct hwpick_config *config;
    assert_ok(hwpick_tuner_create(NULL, &other, TUNER(.seed = 1)));
    assert_ok(hwpick_tuner_ask(other, &config));
    refuses(hwpick_tuner_tell(tuner, config, 1), "not from this tuner");
    hwpick_tuner_destroy(other);
}

static int give_no_time(struct hwpick_trial *trial)
{
    trial->time_ns = NAN;
    return 0;
}

static int swap_the_output(struct hwpick_trial *trial)
{
    trial->output = trial->user;
    return 0;
}

static void a_workload_that_breaks_its_contract_is_told_so(void **state)
{
    (void)state;
    char own[8];
    assert_fails(hwpick_calibrate(op, HWPICK_WORKLOAD(.run = give_no_time, .max = {8}), NULL),
                 HWPICK_ERR_WORKLOAD, "time_ns is not a time");
    assert_fails(hwpick_calibrate(op,
                                  HWPICK_WORKLOAD(.user = own, .run = swap_the_output, .max = {8},
                                                  .output_bytes = 8),
                                  NULL),
                 HWPICK_ERR_WORKLOAD, "not replace it");
}

static void handles_may_be_destroyed_in_any_order(void **state)
{
    (void)state;
    hwpick_op *later_op;
    assert_ok(hwpick_op_create(context, &later_op, OP(.hint = "a")));
    hwpick_policy *later_policy = declare(context, KERNEL(.version = 2));
    hwpick_op_destroy(op);
    hwpick_policy_destroy(policy);
    hwpick_op_destroy(NULL);
    hwpick_policy_destroy(NULL);
    hwpick_tuner_end_search(NULL);
    assert_ok(hwpick_core_set(context, HWPICK_CORE_IN_ORDER));
    assert_int_equal(hwpick_pick(later_op, 1), 0);
    assert_chosen(later_policy, ON("l4"), "a=32, b=2", HWPICK_LEVEL_DEFAULT);
}

static hwpick_status tune_by_facts(void *user)
{
    (void)user;
    hwpick_context *fresh;
    hwpick_tuner *other = NULL;
    hwpick_status status = hwpick_open(&fresh, HWPICK_PARAMS(.machine_text = CAPTURE(BIG_LITTLE)));
    if (status == HWPICK_OK)
        status = hwpick_tuner_create(fresh, &other, TUNER(.where = "x == 1 || x < cpu.cores"));
    assert_int_equal(other != NULL, status == HWPICK_OK);
    hwpick_tuner_destroy(other);
    hwpick_close(fresh);
    return status;
}

static void a_fact_lost_to_lack_of_memory_never_narrows_a_tuners_space(void **state)
{
    (void)state;
    heap_fail_each(tune_by_facts, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_status_has_a_name_of_its_own),
        handles_test(a_missing_context_is_refused_and_the_output_cleared),
        handles_test(a_missing_handle_or_output_is_refused),
        handles_test(a_later_flag_is_refused_with_its_bit_and_struct),
        handles_test(settings_that_make_no_sense_are_refused),
        handles_test(a_table_or_winner_that_makes_no_sense_is_refused),
        handles_test(a_tuner_refuses_what_it_cannot_use),
        handles_test(a_workload_that_breaks_its_contract_is_told_so),
        handles_test(handles_may_be_destroyed_in_any_order),
        scratch_test(a_fact_lost_to_lack_of_memory_never_narrows_a_tuners_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
