#include "support/policies.h"

#include <stdio.h>

hwpick_context *open_on(const char *profile_path)
{
    hwpick_context *context;
    assert_ok(hwpick_open(&context,
                          HWPICK_PARAMS(.profile_path = profile_path,
                                        .flags = HWPICK_OPEN_NO_ENVIRONMENT, .disable = "gpu")));
    return context;
}

hwpick_policy *declare(hwpick_context *context, const struct hwpick_policy_params *params)
{
    hwpick_policy *policy;
    assert_ok(hwpick_policy_create(context, &policy, params));
    return policy;
}

hwpick_status record_one(hwpick_context *context, const char *device, const char *when,
                         const char *name, const char *value)
{
    return hwpick_policy_record(context,
                                HWPICK_WINNER(.kernel = "k", .device = device, .when = when,
                                              .names = &name, .values = &value, .count = 1));
}

const struct hwpick_policy_choice *choose(hwpick_policy *policy,
                                          const struct hwpick_policy_query *query)
{
    static const struct hwpick_policy_choice *latest;
    hwpick_policy_choice_destroy(latest);
    assert_ok(hwpick_policy_select(policy, &latest, query));
    return latest;
}

const char *values_of(const struct hwpick_policy_choice *choice)
{
    static char text[1024];
    size_t len = 0;
    text[0] = '\0';
    for (size_t i = 0; i < choice->value_count && len < sizeof text; i++)
        len += (size_t)snprintf(text + len, sizeof text - len, "%s%s=%s", i ? ", " : "",
                                choice->values[i]->name, choice->values[i]->text);
    return text;
}
