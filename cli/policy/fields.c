#include "fields.h"

#include <string.h>

/* In C every enumerator and macro shares one scope, and in C++ each enum has its own. */
struct naming {
    struct code *code;
    struct code_scope members, constants;
};

static size_t find_text(const struct field *field, const char *text)
{
    size_t i = 0;
    while (i < field->text_count && strcmp(field->texts[i], text) != 0)
        i++;
    return i;
}

static void add_text(struct field *field, const char *text)
{
    if (find_text(field, text) == field->text_count)
        field->texts[field->text_count++] = text;
}

static bool start_field(struct naming *naming, struct field *field, const char *name,
                        size_t most_texts)
{
    struct code *code = naming->code;
    field->member = code_identifier(code, &naming->members, name);
    field->macro = code_upper(code, code_identifier(code, &naming->constants, field->member));
    if (most_texts) {
        field->texts = hwpick__arena_alloc(&code->arena, most_texts, sizeof(char *));
        field->enumerators = hwpick__arena_alloc(&code->arena, most_texts, sizeof(char *));
    }
    return !code->arena.failed;
}

static void name_enumerators(struct naming *naming, struct field *field)
{
    struct code *code = naming->code;
    struct code_scope own = {0};
    for (size_t i = 0; i < field->text_count; i++) {
        const char *joined = code_format(code, "%s_%s", field->member, field->texts[i]);
        field->enumerators[i] =
            code->is_cpp
                ? code_identifier(code, &own, field->texts[i])
                : code_format(code, "@%s",
                              code_upper(code, code_identifier(code, &naming->constants, joined)));
    }
}

static bool add_level(struct naming *naming, struct field *field)
{
    if (!start_field(naming, field, "level", HWPICK_LEVEL_NONE + 1))
        return false;
    for (int level = 0; level <= HWPICK_LEVEL_NONE; level++)
        add_text(field, hwpick_policy_level_name((hwpick_policy_level)level));
    name_enumerators(naming, field);
    return true;
}

static bool add_parameter(struct naming *naming, const struct hwpick_policy_table *table,
                          size_t index, struct field *field)
{
    const struct hwpick_policy_value *first = table->steps[0]->values[index];
    if (!start_field(naming, field, first->name, first->is_text ? table->step_count : 0))
        return false;
    /* Backwards, so that the default comes first. */
    for (size_t i = table->step_count; first->is_text && i-- > 0;)
        add_text(field, table->steps[i]->values[index]->text);
    name_enumerators(naming, field);
    return true;
}

hwpick_status fields_create(struct code *code, const struct hwpick_policy_table *table,
                            struct fields *out)
{
    static const char *const own_members[] = {"choice", "measured", "scaled"};
    static const char *const own_macros[] = {"h", "hpp", "function", "unknown", "quote", "name_of"};
    struct naming naming = {.code = code};
    for (size_t i = 0; i < HWPICK__COUNT(own_members); i++)
        code_identifier(code, &naming.members, own_members[i]);
    for (size_t i = 0; i < HWPICK__COUNT(own_macros); i++)
        code_identifier(code, &naming.constants, own_macros[i]);

    size_t count = table->value_count;
    struct field *items = hwpick__arena_alloc(&code->arena, count + 1, sizeof *items);
    const char **expressions = hwpick__arena_alloc(&code->arena, count, sizeof *expressions);
    if (!items || !expressions || !add_level(&naming, &items[count]))
        return HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const struct field *field = &items[i];
        if (!add_parameter(&naming, table, i, &items[i]))
            return HWPICK_ERR_NO_MEMORY;
        expressions[i] = field->texts
                             ? code_format(code, "$name_of_%s(c.%s)", field->member, field->member)
                             : code_format(code, "c.%s", field->member);
    }
    *out = (struct fields){items, count, &items[count], expressions};
    return HWPICK_OK;
}

const char *field_constant(struct code *code, const struct field *field, const char *text)
{
    if (!field->texts)
        return text;
    const char *enumerator = field->enumerators[find_text(field, text)];
    return code->is_cpp ? code_format(code, "kind_of_%s::%s", field->member, enumerator)
                        : enumerator;
}

static void declare_enum(struct code *code, const struct field *field)
{
    code_printf(code, "enum %s$kind_of_%s {\n", code->is_cpp ? "class " : "", field->member);
    for (size_t i = 0; i < field->text_count; i++)
        code_printf(code, "    %s%s\n", field->enumerators[i],
                    i + 1 < field->text_count ? "," : "");
    code_printf(code, "};\n\n@FUNCTION const char *$name_of_%s(enum $kind_of_%s kind)\n{\n",
                field->member, field->member);
    code_puts(code, "    switch (kind) {\n");
    for (size_t i = 0; i < field->text_count; i++)
        code_printf(code, "    case %s: return %s;\n", field_constant(code, field, field->texts[i]),
                    code_literal(code, field->texts[i]));
    code_puts(code, "    }\n    return \"\";\n}\n\n");
}

void fields_declare(struct code *code, const struct fields *fields)
{
    for (const struct field *field = fields->items; field <= fields->level; field++)
        if (field->texts)
            declare_enum(code, field);
    code_puts(code, "/* At the level \"none\" no row serves, and the parameters mean nothing. */\n"
                    "struct $choice {\n");
    for (const struct field *field = fields->items; field <= fields->level; field++) {
        if (field->texts)
            code_printf(code, "    enum $kind_of_%s %s;\n", field->member, field->member);
        else
            code_printf(code, "    int64_t %s;\n", field->member);
    }
    code_puts(code, "    bool measured;\n    bool scaled;\n};\n\n");
}
