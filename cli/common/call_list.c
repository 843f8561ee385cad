/* A CSV of calls, each perhaps with the variants that it allows. */
#include "common/call_table.h"
#include "common/message.h"

#include <string.h>

struct call_reader {
    struct call_table table;
    const struct variant_names *variants;
    size_t among_column;
    struct call_list *list;
};

/* A name may itself hold spaces, so the longest run of words that is one is taken. `name` starts as
 * the first word. */
static unsigned take_variant(const struct variant_names *variants, struct hwpick__span *name,
                             struct hwpick__span *rest, bool names_have_spaces)
{
    unsigned variant = variant_names_find(variants, *name);
    struct hwpick__span ahead = *rest, word;
    while (names_have_spaces && hwpick__span_word(&ahead, &word)) {
        struct hwpick__span longer = {name->at, (size_t)(word.at + word.len - name->at)};
        if (longer.len > HWPICK_MAX_NAME_BYTES)
            break;
        unsigned found = variant_names_find(variants, longer);
        if (found != HWPICK_NO_VARIANT) {
            variant = found;
            *rest = ahead;
        }
    }
    return variant;
}

static bool any_has_space(const struct variant_names *variants)
{
    for (unsigned i = 0; i < variants->count; i++)
        if (strchr(variants->names[i], ' '))
            return true;
    return false;
}

static hwpick_status fail_unknown(const struct call_reader *reader, size_t line,
                                  struct hwpick__span name)
{
    struct hwpick__nearest nearest = {.typed = name};
    for (unsigned i = 0; i < reader->variants->count; i++)
        hwpick__nearest_offer(&nearest, reader->variants->names[i]);
    return CSV_FAIL(&reader->table.csv, line, "among names '%.*s', which is not a variant%s",
                    HWPICK__SHOW(name), suggest(&nearest, "").text);
}

static hwpick_status read_among(const struct call_reader *reader, const struct csv_row *row,
                                bool *allowed)
{
    struct hwpick__span rest = hwpick__span_of(csv_cell(row, reader->among_column)), name;
    for (unsigned i = 0; i < reader->variants->count; i++)
        allowed[i] = !rest.len;
    bool names_have_spaces = any_has_space(reader->variants);
    while (hwpick__span_word(&rest, &name)) {
        unsigned variant = take_variant(reader->variants, &name, &rest, names_have_spaces);
        if (variant == HWPICK_NO_VARIANT)
            return fail_unknown(reader, row->line, name);
        allowed[variant] = true;
    }
    return HWPICK_OK;
}

static hwpick_status read_call(void *user, const struct csv_row *row)
{
    const struct call_reader *reader = user;
    struct call_list *list = reader->list;
    size_t index = list->count++;
    hwpick_status status =
        call_table_read(&reader->table, row, &list->calls[index * call_width(reader->table.dims)]);
    if (status != HWPICK_OK || !list->allowed)
        return status;
    return read_among(reader, row, &list->allowed[index * reader->variants->count]);
}

static hwpick_status read_calls(struct call_reader *reader, struct hwpick__arena *arena)
{
    static const char *const own[] = {"among"};
    struct call_table *table = &reader->table;
    hwpick_status status = call_table_open(table, own, HWPICK__COUNT(own));
    if (status == HWPICK_OK && reader->variants)
        status = csv_find_column(&table->csv, own[0], &reader->among_column);
    if (status == HWPICK_OK)
        status = call_table_survey(table, NULL, 0);
    if (status != HWPICK_OK)
        return status;
    reader->list->calls =
        hwpick__arena_alloc(arena, table->row_count, call_width(table->dims) * sizeof(uint64_t));
    if (reader->variants && reader->among_column != CSV_NO_COLUMN)
        reader->list->allowed =
            hwpick__arena_alloc(arena, table->row_count, reader->variants->count * sizeof(bool));
    return arena->failed ? HWPICK_ERR_NO_MEMORY : csv_each_row(&table->csv, read_call, reader);
}

hwpick_status call_list_read(struct call_table table, const struct variant_names *variants,
                             struct hwpick__arena *arena, struct call_list *out)
{
    *out = (struct call_list){0};
    struct call_reader reader = {.table = table, .variants = variants, .list = out};
    hwpick_status status = read_calls(&reader, arena);
    csv_release(&reader.table.csv);
    return status;
}
