#include "life.h"

#include <stdio.h>
#include <string.h>

struct stage {
    struct life *life;
    hwpick_context *context;
};

static void write_down(struct life *life, const char *text)
{
    size_t used = strlen(life->transcript);
    snprintf(life->transcript + used, sizeof life->transcript - used, "%s\n", text ? text : "none");
}

static void log_line(void *life, hwpick_log_level level, const char *message)
{
    (void)level;
    write_down(life, message);
}

static uint64_t now_ns(void *life)
{
    return (uint64_t)((struct life *)life)->now_ns;
}

static void sleep_ns(void *life, uint64_t duration_ns)
{
    ((struct life *)life)->now_ns += (double)duration_ns;
}

static int run_variant(struct hwpick_trial *trial)
{
    double size = (double)trial->sizes[0];
    ((struct life *)trial->user)->now_ns += trial->variant ? 90000.5 + size : 30000 + 250.5 * size;
    trial->result = trial->sizes[0];
    return 0;
}

static hwpick_status describe(struct stage *stage)
{
    const struct hwpick_cpu *cpu;
    const struct hwpick_gpus *gpus;
    hwpick_status status = hwpick_cpu_describe(stage->context, &cpu);
    if (status != HWPICK_OK)
        return status;
    write_down(stage->life, cpu->vendor);
    write_down(stage->life, cpu->key);
    for (size_t i = 0; i < cpu->feature_count; i++)
        write_down(stage->life, cpu->features[i]);
    return hwpick_gpu_list(stage->context, &gpus);
}

static hwpick_status ask_a_driver(struct stage *stage)
{
    if (!stage->life->helper_path)
        return HWPICK_OK;
    return hwpick_gpu_ask_drivers(stage->context,
                                  HWPICK_ASK(.apis = HWPICK_API_BIT(HWPICK_API_NVML),
                                             .helper_path = stage->life->helper_path));
}

/* Turkish has a small letter for I that is not i. */
static hwpick_status identify(struct stage *stage)
{
    static const char *const names[] = {"NVIDIA TITAN RTX", "INTEL(R) IRIS(R) XE GRAPHICS",
                                        "AMD INSTINCT MI300X", "IRIDIUM I900"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const struct hwpick_identity *identity;
        hwpick_status status =
            hwpick_identify(stage->context, &identity, HWPICK_EVIDENCE(.name = names[i]));
        if (status != HWPICK_OK)
            return status;
        write_down(stage->life, identity->key);
        write_down(stage->life, identity->product);
        write_down(stage->life, hwpick_gpu_kind_name(identity->kind));
        hwpick_identity_destroy(identity);
    }
    return HWPICK_OK;
}

static hwpick_status calibrate_and_explain(struct stage *stage)
{
    static const struct hwpick_variant variants[] = {
        {.name = "INLINE"}, {.name = "WIDE", .needs = "cpu.threads >= 1", .when = "items >= 1Ki"}};
    hwpick_op *op;
    hwpick_status status = hwpick_op_create(
        stage->context, &op, HWPICK_OP(.name = "sift", .dims = "items", HWPICK_VARIANTS(variants)));
    if (status == HWPICK_OK)
        status = hwpick_calibrate_if_needed(
            op, HWPICK_WORKLOAD(.user = stage->life, .min = {1}, .max = {4096}, .run = run_variant),
            100 * HWPICK_MS);

    const struct hwpick_explanation *explanation = NULL;
    const struct hwpick_routes *routes = NULL;
    if (status == HWPICK_OK)
        status = hwpick_explain(op, &explanation, (const uint64_t[]){1500}, 1);
    if (status == HWPICK_OK)
        status = hwpick_routes_create(op, &routes);
    if (status == HWPICK_OK) {
        write_down(stage->life, explanation->text);
        write_down(stage->life, routes->text);
    }
    hwpick_routes_destroy(routes);
    hwpick_explanation_destroy(explanation);
    return status;
}

static hwpick_status record_best(struct stage *stage, hwpick_tuner *tuner)
{
    const struct hwpick_tuning *tuning;
    hwpick_status status = hwpick_tuner_result(tuner, &tuning);
    if (status != HWPICK_OK)
        return status;
    const struct hwpick_config *best = tuning->best;
    return hwpick_policy_record(stage->context,
                                HWPICK_WINNER(.kernel = "tile", .device = "NVIDIA TITAN RTX",
                                              .names = best->names, .values = best->values,
                                              .count = best->count));
}

static hwpick_status tune(struct stage *stage)
{
    static const struct hwpick_tunable tunables[] = {{"width", "32:128:32"}, {"bias", "0.5,1.5"}};
    hwpick_tuner *tuner;
    const struct hwpick_config *config;
    hwpick_status status = hwpick_tuner_create(
        stage->context, &tuner,
        HWPICK_TUNER(HWPICK_TUNABLES(tunables), .budget = 6, .flags = HWPICK_TUNER_NO_FINALS));
    while (status == HWPICK_OK && (status = hwpick_tuner_ask(tuner, &config)) == HWPICK_OK &&
           config)
        status = hwpick_tuner_tell(tuner, config, 1000.0 / (double)config->numbers[0]);
    if (status == HWPICK_OK)
        status = record_best(stage, tuner);
    hwpick_tuner_destroy(tuner);
    return status;
}

static hwpick_status choose_parameters(struct stage *stage)
{
    hwpick_policy *policy;
    const struct hwpick_policy_choice *choice = NULL;
    hwpick_status status = hwpick_policy_create(
        stage->context, &policy, HWPICK_POLICY(.name = "tile", .defaults = "width=32, bias='0.5'"));
    if (status == HWPICK_OK)
        status = hwpick_policy_select(policy, &choice, HWPICK_QUERY(.device = "NVIDIA TITAN RTX"));
    if (status == HWPICK_OK)
        write_down(stage->life, choice->text);
    hwpick_policy_choice_destroy(choice);
    return status;
}

static hwpick_status save_and_merge(struct stage *stage)
{
    hwpick_status status = hwpick_profile_save(stage->context, NULL);
    stage->life->saved = status == HWPICK_OK;
    if (status == HWPICK_OK)
        status = hwpick_profile_merge(LIFE_FLEET, (const char *[]){LIFE_PROFILE}, 1);
    if (status == HWPICK_OK)
        status = hwpick_profile_load(stage->context, LIFE_FLEET);
    const struct hwpick_profile_index *index = NULL;
    if (status == HWPICK_OK)
        status = hwpick_profile_index_create(&index, LIFE_FLEET);
    hwpick_profile_index_destroy(index);
    return status;
}

static hwpick_status capture_and_replay(struct stage *stage)
{
    const char *capture;
    struct stage replay = {.life = stage->life};
    hwpick_status status = hwpick_capture_create(stage->context, &capture);
    if (status == HWPICK_OK)
        status = hwpick_open(&replay.context, HWPICK_PARAMS(.machine_text = capture));
    if (status == HWPICK_OK)
        status = describe(&replay);
    hwpick_close(replay.context);
    hwpick_capture_destroy(capture);
    return status;
}

hwpick_status life_run(struct life *life)
{
    static hwpick_status (*const steps[])(struct stage *) = {
        describe, ask_a_driver,      identify,       calibrate_and_explain,
        tune,     choose_parameters, save_and_merge, capture_and_replay};
    struct stage stage = {.life = life};
    hwpick_status status = hwpick_open(
        &stage.context,
        HWPICK_PARAMS(.app = "life", .profile_path = LIFE_PROFILE, .catalog_path = LIFE_CATALOG,
                      .lock_path = "life.lock", .log = log_line, .log_user = life, .now_ns = now_ns,
                      .sleep_ns = sleep_ns, .clock_user = life));
    for (size_t i = 0; status == HWPICK_OK && i < sizeof steps / sizeof *steps; i++)
        status = steps[i](&stage);
    hwpick_close(stage.context);
    return status;
}
