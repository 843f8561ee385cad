#include "profile/declaration.h"

#include "base/dims.h"
#include "base/hash.h"

#include <string.h>

enum { MAX_SWITCHES = 256 };

bool hwpick__is_plain_name(const char *name)
{
    size_t len = 0;
    while (hwpick__is_alphanumeric(name[len]) || (name[len] && strchr("_-.+", name[len])))
        len++;
    return len > 0 && len <= HWPICK_MAX_NAME_BYTES && !name[len];
}

hwpick_status hwpick__check_name(const char *what, const char *name, const char *forbidden)
{
    struct hwpick__span span = hwpick__span_of(name);
    if (!hwpick__span_trim(span).len)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s has no name", what);
    const char *fault = NULL;
    if (span.len > HWPICK_MAX_NAME_BYTES)
        fault = "is too long";
    else if (!hwpick__is_printable(span))
        fault = "is not UTF-8, or has a control character";
    else if (hwpick__span_trim(span).len != span.len)
        fault = "starts or ends with a space";
    if (fault)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the name '%.*s' of %s %s", HWPICK__SHOW(span),
                            what, fault);
    /* A process's first strpbrk() takes two page faults, a tenth of the time to a first pick. */
    for (; *forbidden; forbidden++)
        if (memchr(span.at, *forbidden, span.len))
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "the name '%s' of %s cannot contain '%c'",
                                span.at, what, *forbidden);
    return HWPICK_OK;
}

static const char *copy_unless_blank(struct hwpick__arena *arena, const char *string)
{
    return hwpick__is_blank(string) ? NULL : hwpick__arena_strdup(arena, string);
}

static hwpick_status copy_dims(struct hwpick__arena *arena, struct hwpick_op_params *out)
{
    struct hwpick__arena scratch = {0};
    struct hwpick__dims dims;
    hwpick_status status = hwpick__dims_parse(&scratch, out->dims, &dims);
    out->dims = status == HWPICK_OK ? hwpick__arena_strdup(arena, dims.text) : NULL;
    hwpick__arena_release(&scratch);
    return status;
}

static hwpick_status copy_variant(struct hwpick__arena *arena, struct hwpick_variant *variants,
                                  size_t index, const struct hwpick_op_params *given)
{
    struct hwpick_variant *variant = &variants[index];
    hwpick_status status = hwpick__struct_copy(
        variant, sizeof *variant, (const char *)given->variants + index * given->variant_size,
        given->variant_size, "hwpick_variant");
    if (status == HWPICK_OK)
        status = hwpick__check_name("a variant", variant->name, "");
    if (status != HWPICK_OK)
        return status;
    for (size_t i = 0; i < index; i++)
        if (strcmp(variants[i].name, variant->name) == 0)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "two variants are named '%s'", variant->name);
    variant->name = hwpick__arena_strdup(arena, variant->name);
    variant->needs = copy_unless_blank(arena, variant->needs);
    variant->when = copy_unless_blank(arena, variant->when);
    variant->valid = copy_unless_blank(arena, variant->valid);
    if (arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    if (index == 0 && variant->needs)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the first variant, '%s', is the fallback and cannot have needs",
                            variant->name);
    if (index == 0 && variant->valid)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the first variant, '%s', is the fallback for every call and cannot "
                            "have `valid`",
                            variant->name);
    if (variant->reserved)
        return HWPICK__FAIL(HWPICK_ERR_TOO_NEW, "variant '%s' sets a field that hwpick %s lacks",
                            variant->name, HWPICK_VERSION);
    return HWPICK_OK;
}

static hwpick_status copy_variants(struct hwpick__arena *arena, struct hwpick_op_params *out)
{
    if (!out->variants || !out->variant_count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "no variants");
    if (out->variant_count > HWPICK_MAX_VARIANTS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%zu variants, and the limit is %d",
                            out->variant_count, HWPICK_MAX_VARIANTS);
    struct hwpick_variant *variants =
        hwpick__arena_alloc(arena, out->variant_count, sizeof *variants);
    hwpick_status status = variants ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < out->variant_count; i++)
        status = copy_variant(arena, variants, i, out);
    out->variants = variants;
    out->variant_size = sizeof *variants;
    return status;
}

/* Points *name, unless it is NULL, at the variant's own spelling. */
static hwpick_status link_variant(const struct hwpick_op_params *out, const char *what,
                                  const char **name)
{
    if (!*name)
        return HWPICK_OK;
    struct hwpick__span span = hwpick__span_of(*name);
    unsigned variant = hwpick__declaration_find(out, span);
    if (variant == HWPICK_NO_VARIANT)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s names no variant: '%.*s'; did you mean '%s'?",
                            what, HWPICK__SHOW(span), hwpick__declaration_nearest(out, span));
    *name = out->variants[variant].name;
    return HWPICK_OK;
}

static hwpick_status copy_switch(struct hwpick__arena *arena, struct hwpick_switch *copy,
                                 size_t index, const struct hwpick_op_params *out)
{
    hwpick_status status = hwpick__struct_copy(
        copy, sizeof *copy, (const char *)out->switches + index * out->switch_size,
        out->switch_size, "hwpick_switch");
    if (status == HWPICK_OK)
        status = hwpick__check_name("a switch's variable", copy->variable, "=");
    if (status == HWPICK_OK && !copy->on)
        status = HWPICK__FAIL(HWPICK_ERR_INVALID, "%s has no variant for on", copy->variable);
    if (status == HWPICK_OK)
        status = link_variant(out, copy->variable, &copy->on);
    if (status == HWPICK_OK)
        status = link_variant(out, copy->variable, &copy->off);
    if (status != HWPICK_OK)
        return status;
    copy->variable = hwpick__arena_strdup(arena, copy->variable);
    copy->replaced_by = copy_unless_blank(arena, copy->replaced_by);
    copy->removed_in = copy_unless_blank(arena, copy->removed_in);
    return HWPICK_OK;
}

static hwpick_status copy_switches(struct hwpick__arena *arena, struct hwpick_op_params *out)
{
    if (out->switch_count > (out->switches ? MAX_SWITCHES : 0))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "switches is NULL, or there are more than %d",
                            MAX_SWITCHES);
    struct hwpick_switch *switches =
        hwpick__arena_alloc(arena, out->switch_count, sizeof *switches);
    hwpick_status status = switches ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < out->switch_count; i++)
        status = copy_switch(arena, &switches[i], i, out);
    out->switches = switches;
    out->switch_size = sizeof *switches;
    return status;
}

hwpick_status hwpick__declaration_copy(struct hwpick__arena *arena, struct hwpick_op_params *out,
                                       const struct hwpick_op_params *given)
{
    hwpick_status status = hwpick__params_copy(out, sizeof *out, given, "hwpick_op_params");
    if (status == HWPICK_OK)
        status = hwpick__check_name("an operation", out->name, ":,");
    if (status != HWPICK_OK)
        return status;
    out->struct_size = sizeof *out;
    out->name = hwpick__arena_strdup(arena, out->name);
    out->override_variable = copy_unless_blank(arena, out->override_variable);
    out->configuration = copy_unless_blank(arena, out->configuration);

    status = copy_dims(arena, out);
    if (status == HWPICK_OK && out->configuration)
        status = hwpick__check_name("a configuration", out->configuration, "");
    if (status == HWPICK_OK)
        status = copy_variants(arena, out);
    if (status == HWPICK_OK)
        status = link_variant(out, "the hint", &out->hint);
    if (status == HWPICK_OK)
        status = copy_switches(arena, out);
    if (status == HWPICK_OK)
        status = hwpick__check_flags(out->flags, HWPICK_OP_BY_CORE | HWPICK_OP_ON_GPU,
                                     "hwpick_op_params");
    return arena->failed ? HWPICK_ERR_NO_MEMORY
                         : hwpick__within(status, "operation '%s'", out->name);
}

size_t hwpick__declaration_dim_count(const struct hwpick_op_params *declaration)
{
    size_t count = declaration->dims != NULL;
    bool in_braces = false;
    for (const char *at = declaration->dims; at && *at; at++) {
        in_braces = in_braces ? *at != '}' : *at == '{';
        count += *at == ',' && !in_braces;
    }
    return count;
}

unsigned hwpick__declaration_find(const struct hwpick_op_params *declaration,
                                  struct hwpick__span variant)
{
    unsigned found = HWPICK_NO_VARIANT;
    for (unsigned i = 0; i < declaration->variant_count; i++) {
        if (hwpick__span_is(variant, declaration->variants[i].name))
            return i;
        if (found == HWPICK_NO_VARIANT &&
            hwpick__span_is_nocase(variant, declaration->variants[i].name))
            found = i;
    }
    return found;
}

const char *hwpick__declaration_nearest(const struct hwpick_op_params *declaration,
                                        struct hwpick__span variant)
{
    struct hwpick__nearest nearest = {.typed = variant};
    for (size_t i = 0; i < declaration->variant_count; i++)
        hwpick__nearest_offer(&nearest, declaration->variants[i].name);
    return nearest.name;
}

static void digest_number(uint64_t *digest, uint64_t number)
{
    *digest = hwpick__hash_number(*digest, number);
}

static void digest_string(uint64_t *digest, const char *string)
{
    struct hwpick__span text = hwpick__span_of(string);
    *digest = hwpick__hash_add(*digest, text.at, text.len + 1);
}

static uint64_t declaration_digest(const struct hwpick_op_params *declaration)
{
    uint64_t digest = HWPICK__HASH_START;
    digest_string(&digest, declaration->hint);
    digest_string(&digest, declaration->override_variable);
    digest_number(&digest, declaration->expected_calls);
    digest_number(&digest, declaration->idle_ns);
    digest_number(&digest, declaration->flags);
    for (size_t i = 0; i < declaration->variant_count; i++) {
        const struct hwpick_variant *variant = &declaration->variants[i];
        digest_string(&digest, variant->name);
        digest_string(&digest, variant->needs);
        digest_string(&digest, variant->when);
        digest_string(&digest, variant->valid);
        digest_number(&digest, variant->version);
    }
    for (size_t i = 0; i < declaration->switch_count; i++) {
        const struct hwpick_switch *toggle = &declaration->switches[i];
        digest_string(&digest, toggle->variable);
        digest_string(&digest, toggle->on);
        digest_string(&digest, toggle->off);
        digest_string(&digest, toggle->replaced_by);
        digest_string(&digest, toggle->removed_in);
    }
    return digest;
}

int hwpick__declaration_compare(const struct hwpick_op_params *a, const struct hwpick_op_params *b)
{
    uint64_t x = declaration_digest(a);
    uint64_t y = declaration_digest(b);
    return (x > y) - (x < y);
}
