/* The public questions about the machine. */
#include "base/text.h"
#include "context/context.h"

#include <hwpick/cpu.h>

static hwpick_status missing_argument(const char *function)
{
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s: a required argument is NULL", function);
}

const char *hwpick_fact_name_at(hwpick_context *context, size_t index)
{
    if (!context)
        return NULL;
    const struct hwpick__scope *facts = hwpick__machine_facts(context->machine);
    enum hwpick__type type;
    return facts->name(facts->user, index, &type);
}

static hwpick_status no_such_fact(hwpick_context *context, const char *name)
{
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(name)};
    const char *other;
    for (size_t i = 0; (other = hwpick_fact_name_at(context, i)) != NULL; i++)
        hwpick__nearest_offer(&nearest, other);
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "no fact is named '%.*s'; the nearest is %s",
                        HWPICK__SHOW(nearest.typed), nearest.name);
}

hwpick_status hwpick_fact_get(hwpick_context *context, const char *name, int64_t *number,
                              const char **text)
{
    struct hwpick__value value = hwpick__unknown();
    hwpick_status status = context && name ? HWPICK_OK : missing_argument(__func__);
    if (status == HWPICK_OK) {
        hwpick__mutex_lock(&context->mutex);
        status = hwpick__scope_lookup(hwpick__machine_facts(context->machine), name, &value)
                     ? hwpick__machine_take_error(context->machine)
                     : no_such_fact(context, name);
        hwpick__mutex_unlock(&context->mutex);
    }
    if (number)
        *number =
            status == HWPICK_OK && value.type == HWPICK__NUMBER ? value.number : HWPICK_UNKNOWN;
    if (text)
        *text = status == HWPICK_OK && value.type == HWPICK__STRING ? value.string : NULL;
    return status;
}

hwpick_status hwpick_holds(hwpick_context *context, const char *condition, bool *out)
{
    if (out)
        *out = false;
    if (!context || !condition || !out)
        return missing_argument(__func__);
    const struct hwpick__scope *facts = hwpick__machine_facts(context->machine);
    struct hwpick__arena arena = {0};
    const struct hwpick__expr *expr;
    hwpick_status status = hwpick__expr_parse(&arena, condition, facts, &expr);
    if (status == HWPICK_OK) {
        hwpick__mutex_lock(&context->mutex);
        bool holds = hwpick__machine_meets(context->machine, expr);
        status = hwpick__machine_take_error(context->machine);
        hwpick__mutex_unlock(&context->mutex);
        *out = holds && status == HWPICK_OK;
    }
    hwpick__arena_release(&arena);
    return status;
}

hwpick_status hwpick_cpu_describe(hwpick_context *context, const struct hwpick_cpu **out)
{
    if (out)
        *out = NULL;
    if (!context || !out)
        return missing_argument(__func__);
    hwpick__mutex_lock(&context->mutex);
    hwpick_status status = hwpick__machine_describe(context->machine, out);
    hwpick__mutex_unlock(&context->mutex);
    return status;
}

hwpick_status hwpick_machine_key(hwpick_context *context, const char **out)
{
    if (out)
        *out = NULL;
    if (!context || !out)
        return missing_argument(__func__);
    hwpick__mutex_lock(&context->mutex);
    hwpick_status status = hwpick__machine_key(context->machine, out);
    hwpick__mutex_unlock(&context->mutex);
    return status;
}

hwpick_status hwpick_capture_create(hwpick_context *context, const char **out)
{
    if (out)
        *out = NULL;
    if (!context || !out)
        return missing_argument(__func__);
    struct hwpick__buffer text = {0};
    hwpick__mutex_lock(&context->mutex);
    hwpick_status status = hwpick__machine_capture(context->machine, &text);
    hwpick__mutex_unlock(&context->mutex);
    if (status == HWPICK_OK)
        *out = text.text;
    else
        hwpick__buffer_release(&text);
    return status;
}

void hwpick_capture_destroy(const char *capture)
{
    free((char *)capture);
}
