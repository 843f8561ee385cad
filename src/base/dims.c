#include "base/dims.h"

#include <hwpick/route.h>

#include <math.h>
#include <string.h>

bool hwpick__is_identifier(struct hwpick__span name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!hwpick__is_letter(name.at[i]) && name.at[i] != '_' &&
            (i == 0 || !hwpick__is_digit(name.at[i])))
            return false;
    return name.len > 0 && name.len <= HWPICK_MAX_NAME_BYTES && !hwpick__span_is(name, "true") &&
           !hwpick__span_is(name, "false");
}

static struct hwpick__span take_until(struct hwpick__span *rest, const char *stops)
{
    struct hwpick__span word = {rest->at, 0};
    while (word.len < rest->len && !strchr(stops, word.at[word.len]))
        word.len++;
    *rest = (struct hwpick__span){rest->at + word.len, rest->len - word.len};
    return word;
}

static size_t find_category(const struct hwpick_dim *dim, struct hwpick__span name)
{
    size_t i = 0;
    while (i < dim->category_count && !hwpick__span_is_nocase(name, dim->categories[i]))
        i++;
    return i;
}

static const char *category_fault(const struct hwpick_dim *dim, struct hwpick__span name)
{
    struct hwpick__span rest = name;
    if (!name.len)
        return "is empty";
    if (name.len > HWPICK_MAX_NAME_BYTES)
        return "is too long";
    if (!hwpick__is_printable(name))
        return "is not UTF-8, or has a control character";
    if (take_until(&rest, "{'\"").len < name.len)
        return "has a brace or a quote";
    if (memchr(name.at, '|', name.len))
        return "has a '|': separate categories with commas";
    return find_category(dim, name) < dim->category_count ? "is listed twice" : NULL;
}

/* `rest` starts after the opening brace. */
static hwpick_status parse_categories(struct hwpick__arena *arena, struct hwpick__span *rest,
                                      struct hwpick_dim *dim)
{
    struct hwpick__span list = take_until(rest, "}");
    if (!hwpick__span_skip(rest, "}"))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the categories of '%s' have no closing brace",
                            dim->name);
    size_t count = 1;
    for (size_t i = 0; i < list.len; i++)
        count += list.at[i] == ',';
    if (count > HWPICK_MAX_CATEGORIES)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "'%s' has %zu categories, and the limit is %d",
                            dim->name, count, HWPICK_MAX_CATEGORIES);
    const char **names = hwpick__arena_alloc(arena, count, sizeof *names);
    dim->kind = HWPICK_DIM_CATEGORY;
    dim->categories = names;
    while (!arena->failed && dim->category_count < count) {
        struct hwpick__span name = hwpick__span_trim(take_until(&list, ","));
        hwpick__span_skip(&list, ",");
        const char *fault = category_fault(dim, name);
        if (fault)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "the category '%.*s' of '%s' %s",
                                HWPICK__SHOW(name), dim->name, fault);
        names[dim->category_count++] = hwpick__arena_strndup(arena, name.at, name.len);
    }
    return arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

#define NAME_ENDS ",: \t\n\v\f\r"

static hwpick_status parse_dim_kind(struct hwpick__arena *arena, struct hwpick__span *rest,
                                    struct hwpick_dim *dim)
{
    *rest = hwpick__span_trim(*rest);
    if (!hwpick__span_skip(rest, ":"))
        return HWPICK_OK;
    *rest = hwpick__span_trim(*rest);
    if (hwpick__span_skip(rest, "{"))
        return parse_categories(arena, rest, dim);
    struct hwpick__span kind = take_until(rest, NAME_ENDS);
    dim->kind = hwpick__span_is(kind, "real") ? HWPICK_DIM_REAL : HWPICK_DIM_SIZE;
    if (dim->kind == HWPICK_DIM_REAL || hwpick__span_is(kind, "size"))
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_INVALID,
                        "the dimension '%s' cannot be of the kind '%.*s': write NAME for a size, "
                        "NAME:real, or NAME:{A,B} for categories",
                        dim->name, HWPICK__SHOW(kind));
}

static const char *dims_text(struct hwpick__arena *arena, const struct hwpick__dims *dims)
{
    struct hwpick__buffer text = {0};
    for (size_t i = 0; i < dims->count; i++) {
        const struct hwpick_dim *dim = &dims->dims[i];
        hwpick__buffer_puts(&text, i ? "," : "");
        hwpick__buffer_puts(&text, dim->name);
        for (size_t j = 0; j < dim->category_count; j++)
            hwpick__buffer_printf(&text, "%s%s", j ? "," : ":{", dim->categories[j]);
        if (dim->kind != HWPICK_DIM_SIZE)
            hwpick__buffer_puts(&text, dim->kind == HWPICK_DIM_REAL ? ":real" : "}");
    }
    arena->failed |= text.failed;
    const char *copy = text.failed ? NULL : hwpick__arena_strdup(arena, text.text);
    hwpick__buffer_release(&text);
    return copy;
}

hwpick_status hwpick__dims_parse(struct hwpick__arena *arena, const char *text,
                                 struct hwpick__dims *out)
{
    *out = (struct hwpick__dims){0};
    struct hwpick_dim dims[HWPICK_MAX_DIMS];
    size_t count = 0;
    for (struct hwpick__span rest = hwpick__span_of(text); (rest = hwpick__span_trim(rest)).len;) {
        if (hwpick__span_skip(&rest, ","))
            continue;
        struct hwpick__span name = take_until(&rest, NAME_ENDS);
        if (!hwpick__is_identifier(name))
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "'%.*s' cannot name a dimension: use letters, digits and '_'",
                                HWPICK__SHOW(name));
        if (count == HWPICK_MAX_DIMS)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "more than %d dimensions", HWPICK_MAX_DIMS);
        for (size_t i = 0; i < count; i++)
            if (hwpick__span_is(name, dims[i].name))
                return HWPICK__FAIL(HWPICK_ERR_INVALID, "two dimensions are named '%s'",
                                    dims[i].name);
        struct hwpick_dim *dim = &dims[count++];
        *dim = (struct hwpick_dim){.name = hwpick__arena_strndup(arena, name.at, name.len)};
        hwpick_status status = dim->name ? parse_dim_kind(arena, &rest, dim) : HWPICK_ERR_NO_MEMORY;
        if (status != HWPICK_OK)
            return status;
    }
    struct hwpick_dim *copy = hwpick__arena_alloc(arena, count, sizeof *copy);
    if (!copy)
        return HWPICK_ERR_NO_MEMORY;
    memcpy(copy, dims, count * sizeof *copy);
    *out = (struct hwpick__dims){copy, count, NULL};
    out->text = dims_text(arena, out);
    return arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static hwpick_status parse_category(const struct hwpick_dim *dim, struct hwpick__span text,
                                    uint64_t *out)
{
    *out = find_category(dim, text);
    if (*out < dim->category_count)
        return HWPICK_OK;
    struct hwpick__nearest nearest = {.typed = text};
    for (size_t i = 0; i < dim->category_count; i++)
        hwpick__nearest_offer(&nearest, dim->categories[i]);
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s has no category '%.*s'; did you mean '%s'?",
                        dim->name, HWPICK__SHOW(text), nearest.name);
}

hwpick_status hwpick__dim_parse(const struct hwpick_dim *dim, struct hwpick__span text,
                                uint64_t *out)
{
    if (dim->kind == HWPICK_DIM_CATEGORY)
        return parse_category(dim, text, out);
    if (dim->kind == HWPICK_DIM_SIZE)
        return hwpick__parse_size(text, out)
                   ? HWPICK_OK
                   : HWPICK__FAIL(HWPICK_ERR_INVALID, "%s is '%.*s', not a whole number", dim->name,
                                  HWPICK__SHOW(text));
    double real;
    if (!hwpick__parse_real(text, &real))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s is '%.*s', not a finite number", dim->name,
                            HWPICK__SHOW(text));
    *out = hwpick_real(real);
    return HWPICK_OK;
}

bool hwpick__dims_hold(const struct hwpick__dims *dims, const uint64_t *call)
{
    for (size_t i = 0; i < dims->count; i++) {
        const struct hwpick_dim *dim = &dims->dims[i];
        if (dim->kind == HWPICK_DIM_CATEGORY
                ? call[i] >= dim->category_count
                : dim->kind == HWPICK_DIM_REAL && !isfinite(hwpick_real_value(call[i])))
            return false;
    }
    return true;
}

hwpick_status hwpick__dims_check(const struct hwpick__dims *dims, const uint64_t *call)
{
    for (size_t i = 0; i < dims->count; i++) {
        const struct hwpick_dim *dim = &dims->dims[i];
        if (dim->kind == HWPICK_DIM_CATEGORY && call[i] >= dim->category_count)
            return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s is category %s, but has only 0 to %zu",
                                dim->name, hwpick__size_text(call[i]).text,
                                dim->category_count - 1);
        if (dim->kind == HWPICK_DIM_REAL && !isfinite(hwpick_real_value(call[i])))
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "%s is NaN or infinite, or was not passed through hwpick_real()",
                                dim->name);
    }
    return HWPICK_OK;
}

void hwpick__dim_write(const struct hwpick_dim *dim, uint64_t value, struct hwpick__buffer *out)
{
    if (dim->kind == HWPICK_DIM_CATEGORY && value < dim->category_count)
        hwpick__buffer_puts(out, dim->categories[value]);
    else if (dim->kind == HWPICK_DIM_REAL)
        hwpick__buffer_puts(out, hwpick__real_text(hwpick_real_value(value)).text);
    else
        hwpick__buffer_puts(out, hwpick__size_text(value).text);
}

void hwpick__call_write(const struct hwpick__dims *dims, const uint64_t *call,
                        struct hwpick__buffer *out)
{
    for (size_t i = 0; i < dims->count; i++) {
        hwpick__buffer_printf(out, " %s=", dims->dims[i].name);
        hwpick__dim_write(&dims->dims[i], call[i], out);
    }
}
