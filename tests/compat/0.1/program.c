/* A program written for hwpick 0.1. Every later release must compile and run it. Do not edit.
 * Usage: program PROFILE */
#include <hwpick.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition)
#define CHECK_OK(call) check((call) == HWPICK_OK, #call)

static void check(bool holds, const char *text)
{
    if (holds)
        return;
    fprintf(stderr, "%s failed; the last error is: %s\n", text, hwpick_last_error());
    exit(1);
}

static const struct hwpick_variant variants[] = {
    {.name = "small"},
    {.name = "large", .needs = "cpu.threads >= 1", .when = "bytes >= 1Mi && rows >= 100"},
    {.name = "never", .needs = "cpu.threads < 0", .version = 2},
};
static const struct hwpick_switch switches[] = {{.variable = "PROGRAM_LARGE", .on = "large"}};

static uint64_t clock_ns;

static uint64_t now_ns(void *user)
{
    return *(uint64_t *)user;
}

static void sleep_ns(void *user, uint64_t duration_ns)
{
    *(uint64_t *)user += duration_ns;
}

static int run(struct hwpick_trial *trial)
{
    clock_ns += trial->variant ? 110000 : 10000 + 100 * trial->sizes[0];
    trial->result = trial->sizes[0];
    memset(trial->output, 7, trial->output_bytes);
    return 0;
}

static hwpick_op *create_op(hwpick_context **context, const char *profile)
{
    hwpick_op *op;
    CHECK_OK(hwpick_open(context,
                         HWPICK_PARAMS(.app = "program", .profile_path = profile, .now_ns = now_ns,
                                       .sleep_ns = sleep_ns, .clock_user = &clock_ns)));
    CHECK_OK(hwpick_op_create(*context, &op,
                              HWPICK_OP(.name = "work", .dims = "bytes, rows",
                                        HWPICK_VARIANTS(variants), HWPICK_SWITCHES(switches))));
    return op;
}

static void route_by_rules(hwpick_op *op)
{
    CHECK(hwpick_pick(op, 2 << 20) == 0);
    CHECK(hwpick_pick2(op, (1 << 20) - 1, 100) == 0 && hwpick_pick2(op, 1 << 20, 100) == 1);
    CHECK(hwpick_pick2(op, UINT64_MAX, 99) == 0 && hwpick_pick2(op, UINT64_MAX, UINT64_MAX) == 1);
    CHECK(hwpick_op_force(op, 2) == HWPICK_ERR_UNAVAILABLE && !hwpick_op_eligible(op, 2));
    CHECK_OK(hwpick_op_force(op, 1));
    CHECK(hwpick_pick(op, 1) == 1);
    CHECK_OK(hwpick_op_disable(op, 1));
    CHECK(hwpick_pick(op, 1) == 0);
    CHECK_OK(hwpick_op_enable(op, 1));
    CHECK_OK(hwpick_op_force(op, HWPICK_NO_VARIANT));
}

static void route_by_measurements(hwpick_op *op)
{
    const uint64_t dims[] = {8000, 1};
    CHECK(hwpick_pick2(op, 100, 1) == 0 && hwpick_pick_n(op, dims, 2) == 1);
    const struct hwpick_explanation *why;
    CHECK_OK(hwpick_explain(op, &why, dims, 2));
    CHECK(why->variant == 1 && why->source == HWPICK_SOURCE_MEASURED && why->runner_up == 0);
    CHECK(why->candidate_count == 3 && strcmp(why->candidates[2]->name, "never") == 0);
    hwpick_explanation_destroy(why);
    const struct hwpick_routes *routes;
    CHECK_OK(hwpick_routes_create(op, &routes));
    CHECK(routes->dim_count == 2 && routes->routes[routes->route_count - 1]->variant == 1);
    hwpick_routes_destroy(routes);
}

static void know_the_hardware(hwpick_context *context)
{
    const struct hwpick_cpu *cpu;
    int64_t threads;
    CHECK_OK(hwpick_cpu_describe(context, &cpu));
    CHECK_OK(hwpick_fact_get(context, "cpu.threads", &threads, NULL));
    CHECK(threads == cpu->threads && strncmp(cpu->key, "cpu-", 4) == 0);
    CHECK_OK(hwpick_core_set(context, HWPICK_CORE_IN_ORDER));
    CHECK(hwpick_core_current(context) == HWPICK_CORE_IN_ORDER);
    CHECK(hwpick_core_current(context) == hwpick_core_lookup(context));

    const struct hwpick_identity *card;
    CHECK_OK(hwpick_identify(context, &card, HWPICK_EVIDENCE(.name = "NVIDIA H100 80GB HBM3")));
    CHECK(strcmp(card->key, "h100") == 0 && card->tier->tier == HWPICK_TIER_HIGH);
    CHECK(hwpick_capability_at_least(card->capability, HWPICK_VENDOR_NVIDIA, 90));
    hwpick_identity_destroy(card);

    hwpick_op *offload;
    CHECK_OK(hwpick_gpu_adopt(context, HWPICK_EVIDENCE(.name = "NVIDIA L4"), 0, NULL));
    CHECK_OK(hwpick_offload_create(context, &offload, HWPICK_OP(.name = "scan")));
    CHECK(hwpick_pick2(offload, 1, 1) == HWPICK_OFFLOAD_CPU);
    CHECK(hwpick_pick2(offload, UINT64_C(1) << 40, 1) == HWPICK_OFFLOAD_GPU);
}

static void tune_and_choose(hwpick_context *context)
{
    static const struct hwpick_tunable tunables[] = {{.name = "threads", .values = "32:256:*2"}};
    hwpick_tuner *tuner;
    const struct hwpick_config *config;
    const struct hwpick_tuning *tuning;
    CHECK_OK(hwpick_tuner_create(context, &tuner, HWPICK_TUNER(HWPICK_TUNABLES(tunables))));
    while (hwpick_tuner_ask(tuner, &config) == HWPICK_OK && config)
        CHECK_OK(hwpick_tuner_tell(tuner, config, config->numbers[0] == 128 ? 1 : 2));
    CHECK_OK(hwpick_tuner_result(tuner, &tuning));
    CHECK(tuning->evaluations == 4 && tuning->best->numbers[0] == 128);

    hwpick_policy *policy;
    const struct hwpick_policy_choice *choice;
    CHECK_OK(hwpick_policy_create(context, &policy,
                                  HWPICK_POLICY(.name = "sum", .defaults = "threads=32")));
    CHECK_OK(
        hwpick_policy_record(context, HWPICK_WINNER(.kernel = "sum", .names = tuning->best->names,
                                                    .values = tuning->best->values, .count = 1)));
    CHECK_OK(hwpick_policy_select(policy, &choice, HWPICK_QUERY(.size = 1000)));
    CHECK(choice->level == HWPICK_LEVEL_MEASURED && hwpick_policy_number(choice, "threads") == 128);
    hwpick_policy_choice_destroy(choice);
    hwpick_tuner_destroy(tuner);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    hwpick_context *context;
    hwpick_op *op = create_op(&context, argv[1]);
    route_by_rules(op);
    CHECK_OK(hwpick_calibrate_if_needed(
        op, HWPICK_WORKLOAD(.min = {1, 1}, .max = {16384, 4}, .run = run, .output_bytes = 16), 0));
    hwpick_close(context);

    route_by_measurements(create_op(&context, argv[1]));
    know_the_hardware(context);
    tune_and_choose(context);
    hwpick_close(context);
    puts("as in 0.1");
    return 0;
}
