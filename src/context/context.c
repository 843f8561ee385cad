#include "context/context.h"

#include "base/clock.h"
#include "profile/declaration.h"

#include <hwpick/policy.h>

static uint64_t system_now_ns(void *user)
{
    (void)user;
    return hwpick__now_ns();
}

static void system_sleep_ns(void *user, uint64_t duration_ns)
{
    (void)user;
    hwpick__sleep_ns(duration_ns);
}

static hwpick_status check_open_params(const struct hwpick_params *params)
{
    const uint64_t known_flags = HWPICK_OPEN_NO_ENVIRONMENT | HWPICK_OPEN_NO_DEFAULT_PROFILE |
                                 HWPICK_OPEN_DRY_RUN | HWPICK_OPEN_REQUEST_AMX |
                                 HWPICK_OPEN_SOFTWARE_GPU | HWPICK_OPEN_NEAREST_MACHINE |
                                 HWPICK_OPEN_KEEP_PROFILE_TEXT | HWPICK_OPEN_ANY_BUILD;
    hwpick_status status = hwpick__check_flags(params->flags, known_flags, "hwpick_params");
    if (status != HWPICK_OK)
        return status;
    if (params->app && !hwpick__is_plain_name(params->app))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "'%.200s' cannot name an app: use letters, digits and \"_-.+\"",
                            params->app);
    if (!params->now_ns != !params->sleep_ns)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "give both now_ns and sleep_ns, or neither");
    if (params->log_level > HWPICK_LOG_DEBUG)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "log_level is not a hwpick_log_level");
    return HWPICK_OK;
}

static bool is_left_on(const hwpick_context *context, const char *variable)
{
    const char *value = hwpick__env_named(&context->env, variable);
    bool on = true;
    if (!hwpick__is_blank(value) && !hwpick__env_parse_switch(value, &on))
        hwpick__log(&context->log, HWPICK_LOG_WARNING, "%s: '%.100s' is not on or off; ignored",
                    variable, value);
    return on;
}

static hwpick_status context_init(hwpick_context *context, const struct hwpick_params *params)
{
    context->log = (struct hwpick__log){params->log, params->log_user,
                                        params->log_level ? (hwpick_log_level)params->log_level
                                                          : HWPICK_LOG_WARNING};
    context->timer = params->now_ns ? (struct hwpick__timer){params->now_ns, params->sleep_ns,
                                                             params->clock_user}
                                    : (struct hwpick__timer){system_now_ns, system_sleep_ns, NULL};
    hwpick_status status =
        params->flags & HWPICK_OPEN_NO_ENVIRONMENT ? HWPICK_OK : hwpick__env_read(&context->env);
    hwpick__log_configure(&context->log, context->env.values[HWPICK__ENV_LOG]);
    if (status == HWPICK_OK)
        status = hwpick__machine_create(&context->machine, params, &context->env, &context->log);
    if (status != HWPICK_OK)
        return status;

    context->lock_path = params->lock_path && *params->lock_path
                             ? hwpick__arena_strdup(&context->arena, params->lock_path)
                             : hwpick__env_lock_path(&context->env);
    context->calibrates_at_start = is_left_on(context, "HWPICK_CALIBRATE");
    context->may_learn = is_left_on(context, "HWPICK_LEARN");
    hwpick__cores_init(&context->cores, context->machine, &context->mutex);
    hwpick__cores_configure(&context->cores, context->env.values[HWPICK__ENV_CORE], &context->log);
    context->router = (struct hwpick__router){
        .context = context,
        .mutex = &context->mutex,
        .log = &context->log,
        .machine = context->machine,
        .cores = &context->cores,
        .store = {.app = hwpick__arena_strdup(&context->arena, params->app),
                  .facts = hwpick__machine_facts(context->machine),
                  .any_build = params->flags & HWPICK_OPEN_ANY_BUILD},
        .settings = {.env = &context->env},
        .timer = &context->timer,
        .learning = context->may_learn ? HWPICK_LEARN_IN_END : HWPICK_LEARN_FROZEN,
    };
    hwpick__gpu_set_costs_source(context->machine, hwpick__context_find_costs,
                                 &context->router.store);
    return context->arena.failed ? HWPICK_ERR_NO_MEMORY
                                 : hwpick__context_open_profile(context, params);
}

hwpick_status hwpick_open(hwpick_context **out, const struct hwpick_params *params)
{
    if (!out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the output pointer is NULL");
    *out = NULL;
    struct hwpick_params copy;
    hwpick_status status = hwpick__params_copy(&copy, sizeof copy, params, "hwpick_params");
    if (status == HWPICK_OK)
        status = check_open_params(&copy);
    if (status != HWPICK_OK)
        return status;

    hwpick_context *context = hwpick__alloc(1, sizeof *context);
    if (!context)
        return HWPICK_ERR_NO_MEMORY;
    hwpick__mutex_init(&context->mutex);
    status = context_init(context, &copy);
    if (status == HWPICK_OK)
        *out = context;
    else
        hwpick_close(context);
    return status;
}

void hwpick_close(hwpick_context *context)
{
    if (!context || !hwpick__mutex_lock_to_free(&context->mutex))
        return;
    hwpick__mutex_unlock(&context->mutex);
    while (context->router.ops)
        hwpick__op_destroy(context->router.ops);
    while (context->policies)
        hwpick_policy_destroy(context->policies);
    hwpick__modules_hold(&context->router.modules, NULL);
    hwpick__store_release(&context->router.store);
    hwpick__arena_release(&context->router.settings.arena);
    hwpick__cores_release(&context->cores);
    hwpick__machine_destroy(context->machine);
    hwpick__env_release(&context->env);
    hwpick__arena_release(&context->arena);
    hwpick__mutex_destroy(&context->mutex);
    free(context);
}

hwpick_status hwpick_op_create(hwpick_context *context, hwpick_op **out,
                               const struct hwpick_op_params *params)
{
    if (out)
        *out = NULL;
    if (!context || !out || !params)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context, output pointer or params is NULL");
    hwpick__mutex_lock(&context->mutex);
    uint64_t losses = context->router.store.losses;
    hwpick_status status = hwpick__op_create(&context->router, out, params);
    if (status == HWPICK_OK && context->router.store.losses != losses &&
        (status = hwpick__context_replace_lost(*out)) != HWPICK_OK) {
        hwpick__op_destroy(*out);
        *out = NULL;
    }
    hwpick__mutex_unlock(&context->mutex);
    return status;
}

void hwpick_op_destroy(hwpick_op *op)
{
    struct hwpick__mutex *mutex = op ? op->router->mutex : NULL;
    if (!mutex || !hwpick__mutex_lock_to_free(mutex))
        return;
    if (hwpick__op_store_learnt(op) != HWPICK_OK)
        hwpick__log(op->router->log, HWPICK_LOG_WARNING, "%s: what it learnt live is lost: %s",
                    op->declaration.name, hwpick_last_error());
    hwpick__op_destroy(op);
    hwpick__mutex_unlock(mutex);
}
