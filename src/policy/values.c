#include "policy/values.h"

#include "expr/expr.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_VALUE_BYTES = 1024 };

#define VALUE_SEPARATORS ", \t\r\n"

static hwpick_status check_parameter_name(struct hwpick__span name)
{
    if (hwpick__is_identifier(name))
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_INVALID,
                        "'%.*s' cannot name a parameter: use letters, digits and '_'",
                        HWPICK__SHOW(name));
}

/* A quote stands for itself when doubled. Returns the end of the value, or NULL if it has none. */
static const char *take_quoted(const char *at, struct hwpick__buffer *out)
{
    char quote = *at++;
    for (; *at; at++) {
        if (*at == quote && *++at != quote)
            return at;
        hwpick__buffer_add(out, at, 1);
    }
    return NULL;
}

static hwpick_status parse_value_text(struct hwpick__arena *arena, const char **at,
                                      struct hwpick_policy_value *value)
{
    struct hwpick__span text = {*at, strcspn(*at, VALUE_SEPARATORS)};
    struct hwpick__buffer unquoted = {0};
    bool quoted = **at == '\'' || **at == '"';
    *at = quoted ? take_quoted(*at, &unquoted) : *at + text.len;
    if (quoted)
        text = hwpick__text_of(&unquoted);

    const char *fault = NULL;
    if (!*at)
        fault = "has no closing quote";
    else if (!quoted && (!text.len || memchr(text.at, '=', text.len)))
        fault = "is missing";
    else if (text.len > MAX_VALUE_BYTES || !hwpick__is_printable(text))
        fault = "is over 1024 bytes, is not UTF-8, or has a control character";
    value->is_text = quoted || !hwpick__parse_signed_size(text, &value->number);
    value->text = hwpick__arena_strndup(arena, text.at, text.len);
    bool failed = unquoted.failed || !value->text;
    hwpick__buffer_release(&unquoted);
    if (failed)
        return HWPICK_ERR_NO_MEMORY;
    return fault ? HWPICK__FAIL(HWPICK_ERR_INVALID, "the value of %s %s", value->name, fault)
                 : HWPICK_OK;
}

static hwpick_status parse_pair(struct hwpick__arena *arena, const char **at,
                                struct hwpick__values *out)
{
    struct hwpick__span name = {*at, strcspn(*at, "=" VALUE_SEPARATORS)};
    *at += name.len + strspn(*at + name.len, " ");
    if (**at != '=')
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "expected NAME=VALUE at '%.*s'",
                            HWPICK__SHOW(name));
    *at += 1 + strspn(*at + 1, " ");
    hwpick_status status = check_parameter_name(name);
    if (status != HWPICK_OK)
        return status;
    const char *copy = hwpick__arena_strndup(arena, name.at, name.len);
    if (!copy)
        return HWPICK_ERR_NO_MEMORY;
    if (hwpick__values_find(out, copy))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s is given twice", copy);
    if (out->count == HWPICK_MAX_PARAMETERS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "more than %d parameters", HWPICK_MAX_PARAMETERS);
    out->items[out->count].name = copy;
    return parse_value_text(arena, at, &out->items[out->count++]);
}

hwpick_status hwpick__values_parse(struct hwpick__arena *arena, const char *text,
                                   struct hwpick__values *out)
{
    const char *at = text ? text : "";
    size_t most = 0;
    for (const char *sign = at; most < HWPICK_MAX_PARAMETERS && (sign = strchr(sign, '=')); sign++)
        most++;
    *out = (struct hwpick__values){hwpick__arena_alloc(arena, most, sizeof *out->items), 0};
    hwpick_status status = out->items ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    while (status == HWPICK_OK && *(at += strspn(at, VALUE_SEPARATORS)))
        status = parse_pair(arena, &at, out);
    return status;
}

hwpick_status hwpick__values_append(struct hwpick__buffer *out, const char *name, const char *text)
{
    hwpick_status status = check_parameter_name(hwpick__span_of(name));
    if (status != HWPICK_OK)
        return status;
    if (!text)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the value of %s is NULL", name);
    const char *quote = !*text || strpbrk(text, "'\"=" VALUE_SEPARATORS) ? "'" : "";
    hwpick__buffer_printf(out, "%s%s=%s", out->len ? ", " : "", name, quote);
    for (; *text; text++)
        hwpick__buffer_add(out, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
    hwpick__buffer_puts(out, quote);
    return out->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

struct hwpick_policy_value *hwpick__values_find(const struct hwpick__values *values,
                                                const char *name)
{
    for (size_t i = 0; i < values->count; i++)
        if (strcmp(values->items[i].name, name) == 0)
            return &values->items[i];
    return NULL;
}

struct hwpick_policy_value *hwpick__values_require(const struct hwpick__values *values,
                                                   const char *name)
{
    struct hwpick_policy_value *found = hwpick__values_find(values, name);
    if (found)
        return found;
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(name)};
    for (size_t i = 0; i < values->count; i++)
        hwpick__nearest_offer(&nearest, values->items[i].name);
    hwpick__set_error("no parameter is named '%.200s'; did you mean '%s'?", name, nearest.name);
    return NULL;
}

hwpick_status hwpick__values_overlay(struct hwpick__arena *arena,
                                     const struct hwpick__values *defaults,
                                     const struct hwpick__values *given,
                                     struct hwpick_policy_value **out)
{
    struct hwpick__values all = {hwpick__arena_alloc(arena, defaults->count, sizeof *all.items),
                                 defaults->count};
    if (!all.items)
        return HWPICK_ERR_NO_MEMORY;
    *out = memcpy(all.items, defaults->items, all.count * sizeof *all.items);
    for (size_t i = 0; i < given->count; i++) {
        const struct hwpick_policy_value *value = &given->items[i];
        struct hwpick_policy_value *slot = hwpick__values_require(&all, value->name);
        if (!slot)
            return HWPICK_ERR_INVALID;
        if (value->is_text && !slot->is_text)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s takes a whole number, not '%s'",
                                value->name, value->text);
        slot->text = value->text;
        slot->number = value->number;
    }
    for (struct hwpick_policy_value *value = all.items; value < all.items + all.count; value++) {
        if (!value->text)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s has no value", value->name);
        if (value->is_text)
            value->number = 0;
        else
            value->text = hwpick__arena_printf(arena, "%" PRId64, value->number);
    }
    return arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}
