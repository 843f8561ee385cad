#include "base/saved.h"
#include "profile/alike.h"
#include "profile/declaration.h"
#include "profile/device.h"
#include "profile/format.h"
#include "profile/kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CONDITIONS = 1024 };

struct profile_reader {
    struct hwpick__profile *out;
    const char *wanted_machine;
    size_t line;
    bool started, ended, skipping;
    char machine[HWPICK_MAX_NAME_BYTES + 1];

    /* The operation being read, unchecked, with its strings in its own arena. */
    struct hwpick__entry draft;
    size_t draft_line; /* 0: there is none. */
    size_t dim_count;
    struct hwpick_variant *variants;
    struct hwpick_switch *switches;
    struct hwpick__point point; /* The last of its latest series. */
    size_t variant_capacity, switch_capacity, condition_capacity;
};

static hwpick_status misplaced(const char *keyword, const char *parent)
{
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%s' must follow %s line", keyword, parent);
}

static bool finish_series(struct profile_reader *reader)
{
    struct hwpick__series *series = reader->draft.series;
    reader->condition_capacity = 0;
    return !series || hwpick__packed_trim(&series->points);
}

/* Checks the draft as a program's declaration would be, and adds it to the profile. */
static hwpick_status finish_entry(struct profile_reader *reader)
{
    struct hwpick__entry *draft = &reader->draft;
    if (!reader->draft_line)
        return HWPICK_OK;
    struct hwpick__entry *entry = finish_series(reader) ? hwpick__alloc(1, sizeof *entry) : NULL;
    if (!entry)
        return HWPICK_ERR_NO_MEMORY;
    entry->next = reader->out->entries;
    reader->out->entries = entry;
    entry->machine = hwpick__arena_strdup(&entry->arena, reader->machine);
    entry->app = hwpick__arena_strdup(&entry->arena, draft->app);
    entry->updated_us = draft->updated_us;
    entry->series = hwpick__series_sort(draft->series);
    draft->series = NULL;

    draft->declaration.struct_size = sizeof draft->declaration;
    draft->declaration.variants = reader->variants;
    draft->declaration.variant_size = sizeof *reader->variants;
    draft->declaration.switches = reader->switches;
    draft->declaration.switch_size = sizeof *reader->switches;
    hwpick_status status =
        hwpick__declaration_copy(&entry->arena, &entry->declaration, &draft->declaration);
    if (status == HWPICK_OK &&
        hwpick__declaration_dim_count(&entry->declaration) != reader->dim_count)
        status = HWPICK__FAIL(HWPICK_ERR_DAMAGED, "dims must be names joined by commas");
    if (status != HWPICK_OK)
        reader->line = reader->draft_line;
    hwpick__arena_release(&draft->arena);
    *draft = (struct hwpick__entry){0};
    reader->draft_line = 0;
    return status == HWPICK_ERR_INVALID ? HWPICK_ERR_DAMAGED : status;
}

static hwpick_status read_machine(struct profile_reader *reader, struct hwpick__span rest)
{
    hwpick_status status = finish_entry(reader);
    if (status != HWPICK_OK)
        return status;
    rest = hwpick__span_trim(rest);
    snprintf(reader->machine, sizeof reader->machine, "%.*s", HWPICK__SHOW(rest));
    if (strlen(reader->machine) != rest.len || !hwpick__is_plain_name(reader->machine))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%s' is not a machine's id", reader->machine);
    reader->skipping = reader->wanted_machine && !hwpick__span_is(rest, reader->wanted_machine);
    if (reader->skipping && hwpick__span_is(rest, HWPICK__ANY_MACHINE))
        reader->out->may_have_policies = true;
    else if (reader->skipping)
        memcpy(reader->out->skipped_machine, reader->machine, sizeof reader->machine);
    return HWPICK_OK;
}

static hwpick_status read_op(struct profile_reader *reader, struct hwpick__span rest)
{
    struct hwpick__entry *draft = &reader->draft;
    hwpick_status status = finish_entry(reader);
    if (status == HWPICK_OK)
        status = hwpick__record_read(&hwpick__op_record, rest, &draft->arena, draft);
    if (status != HWPICK_OK)
        return status;
    reader->draft_line = reader->line;
    reader->dim_count = hwpick__declaration_dim_count(&draft->declaration);
    if (reader->dim_count > HWPICK_MAX_DIMS)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "more than %d dimensions", HWPICK_MAX_DIMS);
    if (draft->app && !hwpick__is_plain_name(draft->app))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%.200s' is not an app's name", draft->app);
    return HWPICK_OK;
}

static hwpick_status read_variant(struct profile_reader *reader, struct hwpick__span rest)
{
    size_t *count = &reader->draft.declaration.variant_count;
    if (!hwpick__reserve(&reader->variants, &reader->variant_capacity, *count + 1,
                         sizeof *reader->variants))
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick_variant *variant = &reader->variants[(*count)++];
    *variant = (struct hwpick_variant){0};
    return hwpick__record_read(&hwpick__variant_record, rest, &reader->draft.arena, variant);
}

static hwpick_status read_switch(struct profile_reader *reader, struct hwpick__span rest)
{
    size_t *count = &reader->draft.declaration.switch_count;
    if (!hwpick__reserve(&reader->switches, &reader->switch_capacity, *count + 1,
                         sizeof *reader->switches))
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick_switch *toggle = &reader->switches[(*count)++];
    *toggle = (struct hwpick_switch){0};
    return hwpick__record_read(&hwpick__switch_record, rest, &reader->draft.arena, toggle);
}

static hwpick_status start_series(struct profile_reader *reader, struct hwpick__span rest,
                                  const struct hwpick__record *record)
{
    struct hwpick__series *series = finish_series(reader) ? hwpick__alloc(1, sizeof *series) : NULL;
    if (!series)
        return HWPICK_ERR_NO_MEMORY;
    series->is_verdict = record == &hwpick__verdict_record;
    series->next = reader->draft.series;
    reader->draft.series = series;
    return hwpick__record_read(record, rest, &series->arena, series);
}

static hwpick_status read_series(struct profile_reader *reader, struct hwpick__span rest)
{
    return start_series(reader, rest, &hwpick__series_record);
}

static hwpick_status read_verdict(struct profile_reader *reader, struct hwpick__span rest)
{
    return start_series(reader, rest, &hwpick__verdict_record);
}

static hwpick_status read_fact(struct profile_reader *reader, struct hwpick__span rest)
{
    struct hwpick__series *series = reader->draft.series;
    struct hwpick__condition condition = {0};
    hwpick_status status =
        hwpick__record_read(&hwpick__fact_record, rest, &series->arena, &condition);
    if (status != HWPICK_OK)
        return status;
    size_t count = series->condition_count;
    if (!condition.value)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the fact has no value");
    if (count == MAX_CONDITIONS ||
        (count && strcmp(series->conditions[count - 1].name, condition.name) >= 0))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "facts are out of order, or too many");
    if (!hwpick__reserve(&series->conditions, &reader->condition_capacity, count + 1,
                         sizeof condition))
        return HWPICK_ERR_NO_MEMORY;
    series->conditions[series->condition_count++] = condition;
    return HWPICK_OK;
}

static hwpick_status read_mark(struct profile_reader *reader, struct hwpick__span rest)
{
    rest = hwpick__span_trim(rest);
    for (unsigned bit = 0; hwpick__mark_name(bit); bit++) {
        if (hwpick__span_is(rest, hwpick__mark_name(bit))) {
            reader->draft.series->marks |= 1u << bit;
            return HWPICK_OK;
        }
    }
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "unknown mark '%.*s'", HWPICK__SHOW(rest));
}

/* Nearly all of a profile is such numbers, so the usual spelling is read in one pass: a space and
 * up to 19 digits, which cannot overflow. */
static bool take_plain_number(struct hwpick__span *rest, uint64_t *out)
{
    uint64_t value = 0;
    size_t end = 1;
    for (; end < rest->len && hwpick__is_digit(rest->at[end]); end++)
        value = value * 10 + (uint64_t)(rest->at[end] - '0');
    if (end == 1 || end > 20 || rest->at[0] != ' ' || (end < rest->len && rest->at[end] != ' '))
        return false;
    *rest = (struct hwpick__span){rest->at + end, rest->len - end};
    *out = value;
    return true;
}

static hwpick_status read_point(struct profile_reader *reader, struct hwpick__span rest)
{
    uint64_t numbers[HWPICK_MAX_DIMS + 3] = {0};
    size_t expected = reader->dim_count + 3;
    size_t count = 0;
    while (count < expected && take_plain_number(&rest, &numbers[count]))
        count++;
    for (struct hwpick__span word; rest.len && hwpick__span_word(&rest, &word); count++)
        if (count < expected && !hwpick__parse_u64(word, &numbers[count]))
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%.*s' is not a whole number",
                                HWPICK__SHOW(word));
    if (count != expected)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'at' has %zu numbers, not %zu", count, expected);
    const uint64_t *figures = numbers + reader->dim_count;
    if (!figures[0] || figures[1] > UINT32_MAX || !figures[2] || figures[2] > UINT32_MAX)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the time, spread or count is out of range");

    struct hwpick__packed *points = &reader->draft.series->points;
    struct hwpick__point *point = &reader->point;
    if (points->count && hwpick__compare_calls(point->dims, numbers, reader->dim_count) >= 0)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "this size is repeated or out of order");
    memcpy(point->dims, numbers, reader->dim_count * sizeof *numbers);
    point->time_ps = figures[0];
    point->spread_permille = (uint32_t)figures[1];
    point->samples = (uint32_t)figures[2];
    return hwpick__packed_add(points, reader->dim_count, point) ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static hwpick_status read_device(struct profile_reader *reader, struct hwpick__span rest)
{
    hwpick_status status = finish_entry(reader);
    return status == HWPICK_OK ? hwpick__device_read(&reader->out->entries, reader->machine, rest)
                               : status;
}

static hwpick_status read_kernel(struct profile_reader *reader, struct hwpick__span rest)
{
    return hwpick__kernel_read_table(&reader->out->entries, rest);
}

static hwpick_status read_row(struct profile_reader *reader, struct hwpick__span rest)
{
    return hwpick__kernel_read_row(&reader->out->entries, rest);
}

static hwpick_status read_tuned(struct profile_reader *reader, struct hwpick__span rest)
{
    return hwpick__kernel_read_tuned(&reader->out->entries, rest);
}

/* The index is made from the sections at each save, so there is nothing in it to keep. */
static hwpick_status read_alike(struct profile_reader *reader, struct hwpick__span rest)
{
    (void)rest;
    return reader->machine[0]
               ? HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'alike' must come before the first 'machine'")
               : HWPICK_OK;
}

static hwpick_status read_end(struct profile_reader *reader, struct hwpick__span rest)
{
    reader->ended = true;
    if (hwpick__span_trim(rest).len)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "there is text after 'end'");
    return finish_entry(reader);
}

static hwpick_status read_header(struct profile_reader *reader, struct hwpick__span keyword,
                                 struct hwpick__span rest)
{
    uint64_t version;
    if (!hwpick__span_is(keyword, HWPICK__PROFILE_MAGIC) ||
        !hwpick__parse_u64(hwpick__span_trim(rest), &version) || !version)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "not a profile: it should start with '%s %d'",
                            HWPICK__PROFILE_MAGIC, HWPICK__PROFILE_VERSION);
    if (version > HWPICK__PROFILE_VERSION)
        return hwpick__fail_newer(NULL, 0, "profile", version, HWPICK__PROFILE_VERSION);
    reader->started = true;
    return HWPICK_OK;
}

enum line_parent { IN_FILE, IN_MACHINE, IN_OP, IN_SERIES, IN_POLICIES };

/* The commonest come first. */
static const struct line_kind {
    const char *keyword;
    enum line_parent parent;
    hwpick_status (*read)(struct profile_reader *reader, struct hwpick__span rest);
} line_kinds[] = {
    {"at", IN_SERIES, read_point},
    {"fact", IN_SERIES, read_fact},
    {"mark", IN_SERIES, read_mark},
    {"series", IN_OP, read_series},
    {"verdict", IN_OP, read_verdict},
    {"variant", IN_OP, read_variant},
    {"switch", IN_OP, read_switch},
    {"op", IN_MACHINE, read_op},
    {"machine", IN_FILE, read_machine},
    {"end", IN_FILE, read_end},
    {"kernel", IN_POLICIES, read_kernel},
    {"row", IN_POLICIES, read_row},
    {"tuned", IN_POLICIES, read_tuned},
    {"device", IN_MACHINE, read_device},
    {HWPICK__ALIKE_KEYWORD, IN_FILE, read_alike},
};

static hwpick_status read_line(struct profile_reader *reader, struct hwpick__span line)
{
    /* Nine lines in ten, as a save writes them. */
    bool in_series = reader->draft.series && !reader->draft.series->is_verdict;
    if (in_series && line.len > 5 && memcmp(line.at, "  at ", 5) == 0)
        return read_point(reader, (struct hwpick__span){line.at + 4, line.len - 4});

    struct hwpick__span keyword;
    if (!hwpick__span_word(&line, &keyword) || keyword.at[0] == '#')
        return HWPICK_OK;
    if (!reader->started)
        return read_header(reader, keyword, line);
    if (reader->ended)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "there is text after 'end'");

    const struct line_kind *kind = NULL;
    for (size_t i = 0; !kind && i < HWPICK__COUNT(line_kinds); i++)
        if (hwpick__span_is(keyword, line_kinds[i].keyword))
            kind = &line_kinds[i];
    if (reader->skipping && (!kind || kind->parent != IN_FILE))
        return HWPICK_OK;
    if (!kind)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "unknown keyword '%.*s'", HWPICK__SHOW(keyword));
    if (kind->parent == IN_MACHINE &&
        (!reader->machine[0] || strcmp(reader->machine, HWPICK__ANY_MACHINE) == 0))
        return misplaced(kind->keyword, reader->machine[0] ? "a CPU's 'machine'" : "a 'machine'");
    if (kind->parent == IN_OP && !reader->draft_line)
        return misplaced(kind->keyword, "an 'op'");
    if (kind->parent == IN_SERIES && !in_series)
        return misplaced(kind->keyword, "a 'series'");
    if (kind->parent == IN_POLICIES && strcmp(reader->machine, HWPICK__ANY_MACHINE) != 0)
        return misplaced(kind->keyword, "a 'machine " HWPICK__ANY_MACHINE "'");
    return kind->read(reader, line);
}

hwpick_status hwpick__profile_parse(struct hwpick__profile *out, struct hwpick__span text,
                                    const char *machine, const char *origin)
{
    *out = (struct hwpick__profile){0};
    struct profile_reader reader = {.out = out, .wanted_machine = machine};
    bool blank = !hwpick__span_trim(text).len;

    hwpick_status status = HWPICK_OK;
    struct hwpick__span rest = text, line;
    while (status == HWPICK_OK && hwpick__span_next(&rest, '\n', &line)) {
        reader.line++;
        status = read_line(&reader, line);
    }
    if (status == HWPICK_OK && !blank && !reader.ended)
        status = HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s",
                              reader.started ? "the profile is cut short: it has no 'end' line"
                                             : "not a profile: it holds only comments");

    hwpick__series_destroy(reader.draft.series);
    hwpick__arena_release(&reader.draft.arena);
    free(reader.variants);
    free(reader.switches);
    if (status == HWPICK_OK) {
        out->entries = hwpick__entries_sort(out->entries);
        return HWPICK_OK;
    }
    hwpick__entries_destroy(out->entries);
    *out = (struct hwpick__profile){0};
    return HWPICK__FAIL(status, "%s:%zu: %s%s", origin, reader.line, hwpick_last_error(),
                        hwpick__saved_hint(text, reader.line));
}
