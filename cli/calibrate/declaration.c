/* Declaring an operation from options. The library checks the names and the expressions. */
#include "calibrate.h"
#include "common/message.h"

#include <string.h>

hwpick_status declaration_start(struct declaration *declaration,
                                const struct calibrate_settings *settings)
{
    *declaration = (struct declaration){0};
    declaration->params = (struct hwpick_op_params){
        .struct_size = sizeof declaration->params,
        .name = settings->op,
        .dims = settings->dims ? settings->dims : "size",
        .version = settings->op_version.value,
        .variants = declaration->variants,
        .variant_size = sizeof *declaration->variants,
        .idle_ns = settings->idle_ns,
    };
    hwpick_status status =
        hwpick__dims_parse(&declaration->arena, declaration->params.dims, &declaration->dims);
    if (status != HWPICK_OK)
        return HWPICK__FAIL(status, "--dims: %s", hwpick_last_error());
    if (!declaration->dims.count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--dims takes one to %d names, not '%s'",
                            HWPICK_MAX_DIMS, declaration->params.dims);
    return HWPICK_OK;
}

/* Splits "NAME=VALUE". A name from a CSV may itself hold '=', so each is tried. */
static struct hwpick_variant *assigned_variant(struct declaration *declaration, const char *option,
                                               const char *text, const char **value)
{
    *value = "";
    for (const char *equals = text; (equals = strchr(equals, '=')); equals++) {
        struct hwpick__span name = {text, (size_t)(equals - text)};
        unsigned variant = variant_names_find(&declaration->names, hwpick__span_trim(name));
        *value = equals + 1;
        if (variant != HWPICK_NO_VARIANT)
            return &declaration->variants[variant];
    }
    struct hwpick__nearest nearest = {.typed = {text, strcspn(text, "=")}};
    for (size_t i = 0; i < declaration->params.variant_count; i++)
        hwpick__nearest_offer(&nearest, declaration->variants[i].name);
    hwpick__set_error("--%s '%s' does not start with a variant's name and '='%s", option, text,
                      suggest(&nearest, "").text);
    return NULL;
}

static hwpick_status assign_expressions(struct declaration *declaration, const char *option,
                                        struct option_list list, size_t field_offset)
{
    for (size_t i = 0; i < list.count; i++) {
        const char *value;
        struct hwpick_variant *variant =
            assigned_variant(declaration, option, list.items[i], &value);
        if (!variant)
            return HWPICK_ERR_INVALID;
        const char **field = (const char **)((char *)variant + field_offset);
        if (*field)
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "--%s is given twice for '%s': join them with &&", option,
                                variant->name);
        *field = value;
    }
    return HWPICK_OK;
}

static hwpick_status assign_versions(struct declaration *declaration, struct option_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        const char *value;
        struct hwpick_variant *variant =
            assigned_variant(declaration, "variant-version", list.items[i], &value);
        if (!variant)
            return HWPICK_ERR_INVALID;
        if (!hwpick__parse_u64(hwpick__span_trim(hwpick__span_of(value)), &variant->version))
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "--variant-version takes a whole number, not '%s'", value);
    }
    return HWPICK_OK;
}

hwpick_status declaration_finish(struct declaration *declaration,
                                 const struct calibrate_settings *settings)
{
    declaration->params.variant_count = declaration->names.count;
    for (size_t i = 0; i < declaration->names.count; i++)
        declaration->variants[i].name = declaration->names.names[i];
    hwpick_status status = assign_expressions(declaration, "needs", settings->needs,
                                              offsetof(struct hwpick_variant, needs));
    if (status == HWPICK_OK)
        status = assign_expressions(declaration, "valid", settings->valid,
                                    offsetof(struct hwpick_variant, valid));
    if (status == HWPICK_OK)
        status = assign_expressions(declaration, "when", settings->when,
                                    offsetof(struct hwpick_variant, when));
    return status == HWPICK_OK ? assign_versions(declaration, settings->variant_versions) : status;
}
