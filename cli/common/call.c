#include "common/call.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SEPARATORS "xX,"

struct value_text value_text(const struct hwpick_dim *dim, uint64_t value)
{
    struct value_text out;
    if (dim->kind == HWPICK_DIM_CATEGORY && value < dim->category_count)
        snprintf(out.text, sizeof out.text, "%s", dim->categories[value]);
    else if (dim->kind == HWPICK_DIM_REAL)
        snprintf(out.text, sizeof out.text, "%s", hwpick__real_text(hwpick_real_value(value)).text);
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, value);
    return out;
}

json_t *value_json(const struct hwpick_dim *dim, uint64_t value)
{
    if (dim->kind == HWPICK_DIM_CATEGORY)
        return jsonl_text(value_text(dim, value).text);
    return dim->kind == HWPICK_DIM_REAL ? jsonl_exact(hwpick_real_value(value)) : jsonl_u64(value);
}

struct call_text call_text(const struct hwpick__dims *dims, const uint64_t *call)
{
    struct call_text out = {"0"};
    const char *separator = "x";
    for (size_t dim = 0; dim < dims->count; dim++)
        separator = dims->dims[dim].kind == HWPICK_DIM_SIZE ? separator : ",";
    for (size_t dim = 0, len = 0; dim < dims->count; dim++) {
        struct value_text value = value_text(&dims->dims[dim], call[dim]);
        bool fits = len + strlen(value.text) + sizeof "xx..." <= sizeof out.text;
        len += (size_t)snprintf(out.text + len, sizeof out.text - len, "%s%s", dim ? separator : "",
                                fits ? value.text : "...");
        if (!fits)
            break;
    }
    return out;
}

/* A category's name may hold an 'x', so the longest that fits is taken. */
static struct hwpick__span next_value(const struct hwpick_dim *dim, const char *at)
{
    struct hwpick__span rest = hwpick__span_trim((struct hwpick__span){at, strcspn(at, ",")});
    size_t longest = 0;
    for (size_t i = 0; i < dim->category_count; i++) {
        if (!hwpick__span_starts_nocase(rest, dim->categories[i]))
            continue;
        const char *end = rest.at + strlen(dim->categories[i]);
        end += strspn(end, " ");
        if (strchr(SEPARATORS, *end) && (size_t)(end - at) > longest)
            longest = (size_t)(end - at);
    }
    return (struct hwpick__span){at, longest ? longest : strcspn(at, SEPARATORS)};
}

static hwpick_status parse_value(const struct hwpick_dim *dim, const char *text,
                                 struct hwpick__span value, uint64_t *out)
{
    if (hwpick__dim_parse(dim, hwpick__span_trim(value), out) == HWPICK_OK)
        return HWPICK_OK;
    if (dim->kind != HWPICK_DIM_SIZE)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "'%.200s': %s", text, hwpick_last_error());
    return HWPICK__FAIL(HWPICK_ERR_INVALID,
                        "'%.200s' is not a size: %s takes a whole number below 2^64, with k, M, G, "
                        "Ki, Mi or Gi if you like",
                        text, dim->name);
}

hwpick_status call_parse(const struct hwpick__dims *dims, const char *op_name, const char *text,
                         uint64_t *call)
{
    static const struct hwpick_dim any_size = {.name = "it"};
    size_t wanted = call_width(dims);
    size_t count = 0, commas = 0;
    for (const char *at = text; *at; at++)
        commas += *at == ',';
    for (const char *at = text;; at++) {
        const struct hwpick_dim *dim = count < dims->count ? &dims->dims[count] : &any_size;
        struct hwpick__span value = commas && commas + 1 == wanted
                                        ? (struct hwpick__span){at, strcspn(at, ",")}
                                        : next_value(dim, at);
        hwpick_status status =
            count < wanted ? parse_value(dim, text, value, &call[count]) : HWPICK_OK;
        if (status != HWPICK_OK)
            return status;
        count++;
        at += value.len;
        if (!*at)
            break;
    }
    if (count == wanted)
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "'%.200s' has %zu dimension%s, but %s has %zu (%s)%s",
                        text, count, count == 1 ? "" : "s", op_name, dims->count,
                        dims->count ? dims->text : "none",
                        dims->count > 1 ? ": join them with 'x'" : "");
}

json_t *call_json(const struct hwpick__dims *dims, const uint64_t *call)
{
    json_t *values = json_array();
    for (size_t dim = 0; dim < dims->count; dim++)
        jsonl_append(&values, value_json(&dims->dims[dim], call[dim]));
    if (!dims->count)
        jsonl_append(&values, jsonl_u64(call[0]));
    return values;
}

json_t *dim_names_json(const hwpick_op *op, uint64_t bits)
{
    json_t *names = json_array();
    for (size_t dim = 0; hwpick_op_dim(op, dim); dim++)
        if (bits >> dim & 1)
            jsonl_append(&names, jsonl_text(hwpick_op_dim(op, dim)->name));
    return names;
}

static uint64_t hash_in_any_case(struct hwpick__span name)
{
    uint64_t hash = HWPICK__HASH_START;
    for (size_t i = 0; i < name.len; i++)
        hash = hwpick__hash_number(hash, (unsigned char)hwpick__lower(name.at[i]));
    return hash;
}

void variant_names_add(struct variant_names *names, const char *name)
{
    names->hashes[names->count] = hash_in_any_case(hwpick__span_of(name));
    names->names[names->count++] = name;
}

void variant_names_add_all(struct variant_names *names, const struct hwpick_op_params *params)
{
    for (size_t i = 0; i < params->variant_count; i++)
        variant_names_add(names, params->variants[i].name);
}

unsigned variant_names_find(const struct variant_names *names, struct hwpick__span name)
{
    uint64_t hash = hash_in_any_case(name);
    for (unsigned i = 0; i < names->count; i++)
        if (names->hashes[i] == hash && hwpick__span_is_nocase(name, names->names[i]))
            return i;
    return HWPICK_NO_VARIANT;
}

hwpick_status variant_names_take(struct variant_names *names, struct hwpick__arena *arena,
                                 struct hwpick__span name, unsigned *out)
{
    *out = variant_names_find(names, name);
    if (*out != HWPICK_NO_VARIANT)
        return HWPICK_OK;
    if (!name.len)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the variant has no name");
    if (name.len > HWPICK_MAX_NAME_BYTES || !hwpick__is_printable(name))
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "the variant '%.*s' needs a name of at most %d bytes, with no control "
                            "characters",
                            HWPICK__SHOW(name), HWPICK_MAX_NAME_BYTES);
    if (names->count == HWPICK_MAX_VARIANTS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "'%.*s' is one more than the limit of %d variants",
                            HWPICK__SHOW(name), HWPICK_MAX_VARIANTS);
    const char *copy = hwpick__arena_strndup(arena, name.at, name.len);
    if (!copy)
        return HWPICK_ERR_NO_MEMORY;
    *out = names->count;
    variant_names_add(names, copy);
    return HWPICK_OK;
}
