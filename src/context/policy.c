/* The public calls on policy tables. */
#include "context/context.h"

#include "policy/select.h"
#include "policy/view.h"
#include "policy/winner.h"
#include "profile/load.h"

struct hwpick_policy {
    hwpick_context *context;
    hwpick_policy *next;
    struct hwpick__arena arena;
    struct hwpick_policy_params table;
    struct hwpick__policy_plan plan;
    uint64_t planned_changes; /* The store's count when the plan was built. */
};

/* hwpick_open() leaves this part of the file unread. As there, a fault is only a miss. */
static hwpick_status read_profile_policies(hwpick_context *context)
{
    if (context->policies_read || !context->profile_path)
        return HWPICK_OK;
    struct hwpick__profile profile;
    hwpick_status status = hwpick__profile_load_path(
        &profile, hwpick__path_now(&context->router.store.path), HWPICK__ANY_MACHINE);
    if (status == HWPICK_ERR_NO_MEMORY)
        return status;
    if (status != HWPICK_OK && status != HWPICK_ERR_NOT_FOUND) {
        const char *trouble = hwpick__arena_strdup(&context->arena, hwpick_last_error());
        if (!trouble)
            return HWPICK_ERR_NO_MEMORY;
        context->policy_trouble = trouble;
        if (hwpick__compare_strings(trouble, context->router.store.trouble) != 0)
            hwpick__log(&context->log, HWPICK_LOG_WARNING, "%s; its policies are not used",
                        trouble);
    }
    struct hwpick__store *store = &context->router.store;
    hwpick__store_join(store, &store->loaded, profile.entries);
    store->kernel_changes++;
    context->policies_read = true;
    return HWPICK_OK;
}

static hwpick_status replan(hwpick_policy *policy)
{
    const struct hwpick__store *store = &policy->context->router.store;
    if (policy->plan.steps && policy->planned_changes == store->kernel_changes)
        return HWPICK_OK;
    struct hwpick__policy_plan plan;
    hwpick_status status =
        hwpick__plan_build(&plan, policy->context->machine, store, &policy->table);
    hwpick__arena_release(status == HWPICK_OK ? &policy->plan.arena : &plan.arena);
    if (status == HWPICK_OK) {
        policy->plan = plan;
        policy->planned_changes = store->kernel_changes;
    }
    return status;
}

static void free_policy(hwpick_policy *policy)
{
    hwpick__arena_release(&policy->plan.arena);
    hwpick__arena_release(&policy->arena);
    free(policy);
}

static hwpick_status copy_policy_params(hwpick_policy *policy,
                                        const struct hwpick_policy_params *params)
{
    const struct hwpick_policy_params *table = &policy->table;
    hwpick_status status = hwpick__kernel_copy_table(&policy->arena, &policy->table, params);
    if (status == HWPICK_OK && !table->defaults &&
        (table->row_count || table->threads || table->shared_bytes || table->fits || table->scaled))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "kernel '%s': a table needs defaults", table->name);
    return status;
}

static hwpick_status enrol_policy(hwpick_policy *policy)
{
    hwpick_context *context = policy->context;
    struct hwpick__store *store = &context->router.store;
    hwpick_status status = read_profile_policies(context);
    if (status == HWPICK_OK)
        status = replan(policy);
    if (status == HWPICK_ERR_NOT_FOUND && context->policy_trouble)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s", context->policy_trouble);
    if (status == HWPICK_OK && policy->table.defaults)
        status = hwpick__stored_kernel_add(store, (struct hwpick__kernel){.table = policy->table});
    if (status != HWPICK_OK)
        return status;
    policy->planned_changes = store->kernel_changes;
    policy->next = context->policies;
    context->policies = policy;
    return HWPICK_OK;
}

hwpick_status hwpick_policy_create(hwpick_context *context, hwpick_policy **out,
                                   const struct hwpick_policy_params *params)
{
    if (out)
        *out = NULL;
    if (!context || !out || !params)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context, output pointer or params is NULL");
    hwpick_policy *policy = hwpick__alloc(1, sizeof *policy);
    if (!policy)
        return HWPICK_ERR_NO_MEMORY;
    policy->context = context;
    hwpick_status status = copy_policy_params(policy, params);
    if (status == HWPICK_OK) {
        hwpick__mutex_lock(&context->mutex);
        status = enrol_policy(policy);
        hwpick__mutex_unlock(&context->mutex);
    }
    if (status == HWPICK_OK)
        *out = policy;
    else
        free_policy(policy);
    return status;
}

void hwpick_policy_destroy(hwpick_policy *policy)
{
    if (!policy || !hwpick__mutex_lock_to_free(&policy->context->mutex))
        return;
    hwpick_policy **link = &policy->context->policies;
    while (*link != policy)
        link = &(*link)->next;
    *link = policy->next;
    hwpick__mutex_unlock(&policy->context->mutex);
    free_policy(policy);
}

hwpick_status hwpick_policy_select(hwpick_policy *policy, const struct hwpick_policy_choice **out,
                                   const struct hwpick_policy_query *query)
{
    if (out)
        *out = NULL;
    if (!policy || !out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the policy or output pointer is NULL");
    struct hwpick_policy_query copy;
    hwpick_status status = hwpick__params_copy(&copy, sizeof copy, query, "hwpick_policy_query");
    if (status == HWPICK_OK)
        status = hwpick__check_flags(copy.flags, HWPICK_QUERY_ALLOW_NONE, "hwpick_policy_query");
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(&policy->context->mutex);
    status = replan(policy);
    if (status == HWPICK_OK)
        status = hwpick__policy_select(&policy->plan, &copy, policy->context->policy_trouble, out);
    hwpick__mutex_unlock(&policy->context->mutex);
    return status;
}

hwpick_status hwpick_policy_table_create(hwpick_policy *policy,
                                         const struct hwpick_policy_table **out)
{
    if (out)
        *out = NULL;
    if (!policy || !out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the policy or output pointer is NULL");
    hwpick_context *context = policy->context;
    hwpick__mutex_lock(&context->mutex);
    hwpick_status status =
        hwpick__policy_view(context->machine, &context->router.store, &policy->table, out);
    hwpick__mutex_unlock(&context->mutex);
    return status;
}

hwpick_status hwpick_policy_record(hwpick_context *context,
                                   const struct hwpick_policy_winner *winner)
{
    if (!context || !winner)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context or winner is NULL");
    struct hwpick_policy_winner copy;
    hwpick_status status = hwpick__params_copy(&copy, sizeof copy, winner, "hwpick_policy_winner");
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(&context->mutex);
    status = read_profile_policies(context);
    if (status == HWPICK_OK)
        status = hwpick__policy_record(context->machine, &context->router.store, &copy);
    hwpick__mutex_unlock(&context->mutex);
    return status;
}
