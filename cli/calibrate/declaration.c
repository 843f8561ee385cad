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
    struct hwpick__span rest = hwpick__span_of(declaration->params.dims);
    for (struct hwpick__span name; hwpick__span_next(&rest, ',', &name);) {
        name = hwpick__span_trim(name);
        if (!name.len || declaration->dim_count == HWPICK_MAX_DIMS)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "--dims takes one to %d names, not '%s'",
                                HWPICK_MAX_DIMS, declaration->params.dims);
        declaration->dims[declaration->dim_count++] =
            hwpick__arena_strndup(&declaration->arena, name.at, name.len);
    }
    return declaration->arena.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static struct hwpick_variant *find_variant(struct declaration *declaration,
                                           struct hwpick__span name)
{
    for (size_t i = 0; i < declaration->params.variant_count; i++)
        if (hwpick__span_is_nocase(name, declaration->variants[i].name))
            return &declaration->variants[i];
    return NULL;
}

hwpick_status declaration_variant(struct declaration *declaration, const char *name, size_t *index)
{
    struct hwpick__span span = hwpick__span_of(name);
    const struct hwpick_variant *known = find_variant(declaration, span);
    *index = known ? (size_t)(known - declaration->variants) : declaration->params.variant_count;
    if (known)
        return HWPICK_OK;
    if (!span.len)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the variant has no name");
    if (span.len > HWPICK_MAX_NAME_BYTES || !hwpick__is_printable(span))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the variant '%.*s' needs a name of at most %d bytes, with no control "
                            "characters",
                            HWPICK__SHOW(span), HWPICK_MAX_NAME_BYTES);
    if (*index == HWPICK_MAX_VARIANTS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "'%s' is one more than the limit of %d variants",
                            name, HWPICK_MAX_VARIANTS);
    declaration->variants[declaration->params.variant_count++].name = name;
    return HWPICK_OK;
}

/* Splits "NAME=VALUE". A name from a CSV may itself hold '=', so each is tried. */
static struct hwpick_variant *assigned_variant(struct declaration *declaration, const char *option,
                                               const char *text, const char **value)
{
    *value = "";
    for (const char *equals = text; (equals = strchr(equals, '=')); equals++) {
        struct hwpick_variant *variant = find_variant(
            declaration, hwpick__span_trim((struct hwpick__span){text, (size_t)(equals - text)}));
        *value = equals + 1;
        if (variant)
            return variant;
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
    hwpick_status status = assign_expressions(declaration, "needs", settings->needs,
                                              offsetof(struct hwpick_variant, needs));
    if (status == HWPICK_OK)
        status = assign_expressions(declaration, "when", settings->when,
                                    offsetof(struct hwpick_variant, when));
    return status == HWPICK_OK ? assign_versions(declaration, settings->variant_versions) : status;
}
