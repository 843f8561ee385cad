/* Reading an operation's declaration and the heads of its series. */
#include "profile/box.h"
#include "profile/declaration.h"
#include "profile/live.h"
#include "profile/reader.h"

#include <string.h>

enum { MAX_CONDITIONS = 1024 };

static hwpick_status read_part_record(struct hwpick__reader *reader,
                                      const struct hwpick__record *record, struct hwpick__span rest,
                                      void *target)
{
    hwpick_status status = hwpick__record_read(record, rest, &reader->draft.arena, target,
                                               hwpick__reader_unknown(reader));
    hwpick__reader_settle(reader, 1, &reader->draft.extras,
                          hwpick__record_place(record, target, 0));
    return status;
}

hwpick_status hwpick__reader_end_part(struct hwpick__reader *reader)
{
    enum hwpick__reading was = reader->reading;
    reader->reading = HWPICK__READING_OP;
    if (was == HWPICK__READING_TREE)
        return hwpick__reader_end_tree(reader);
    if (was != HWPICK__READING_SERIES)
        return HWPICK_OK;
    hwpick__tally_sum(reader->draft.series);
    return hwpick__packed_trim(&reader->draft.series->points) ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

/* Version 1 did not say what a variant was checked against. */
static bool infer_references(const struct hwpick__reader *reader)
{
    if (reader->version > 1 || !reader->draft.declaration.variant_count)
        return true;
    for (struct hwpick__series *series = reader->draft.series; series; series = series->next) {
        if (!series->is_verdict)
            continue;
        series->reference = hwpick__arena_strdup(&series->arena, reader->variants[0].name);
        series->reference_version = reader->variants[0].version;
        if (series->arena.failed)
            return false;
    }
    return true;
}

static hwpick_status copy_draft(struct hwpick__reader *reader, struct hwpick__entry *entry)
{
    struct hwpick__entry *draft = &reader->draft;
    entry->arena.failed = !infer_references(reader);
    entry->machine = hwpick__arena_strdup(&entry->arena, reader->machine);
    entry->app = hwpick__arena_strdup(&entry->arena, draft->app);
    entry->build = hwpick__arena_strdup(&entry->arena, draft->build);
    entry->live = draft->live;
    entry->updated_us = draft->updated_us;
    for (struct hwpick__series *series = draft->series; series; series = series->next)
        hwpick__extras_settle(&series->extras, series->updated_us);
    hwpick__extras_settle(&draft->extras, draft->updated_us);
    hwpick__entry_add_series(entry, hwpick__series_sort(draft->series));
    entry->trees = hwpick__trees_sort(draft->trees);
    entry->extras = draft->extras;
    draft->series = NULL;
    draft->trees = NULL;
    draft->extras = NULL;

    draft->declaration.struct_size = sizeof draft->declaration;
    draft->declaration.variants = reader->variants;
    draft->declaration.variant_size = sizeof *reader->variants;
    draft->declaration.switches = reader->switches;
    draft->declaration.switch_size = sizeof *reader->switches;
    hwpick_status status =
        hwpick__declaration_copy(&entry->arena, &entry->declaration, &draft->declaration);
    if (status == HWPICK_OK && hwpick__declaration_dim_count(&entry->declaration) != reader->rank)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "dims must be names joined by commas");
    return status == HWPICK_ERR_INVALID ? HWPICK_ERR_DAMAGED : status;
}

void hwpick__reader_release_op(struct hwpick__reader *reader)
{
    hwpick__entry_release(&reader->draft);
    reader->draft_line = reader->column_count = reader->call_count = 0;
    reader->calls_passed_over = false;
    reader->dims = (struct hwpick__dims){0};
    reader->parent_count = reader->parent_count != 0;
}

hwpick_status hwpick__reader_end_op(struct hwpick__reader *reader)
{
    if (!reader->draft_line)
        return HWPICK_OK;
    hwpick_status status = hwpick__reader_end_part(reader);
    if (status == HWPICK_OK)
        status = hwpick__reader_end_columns(reader);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__entry *entry = hwpick__alloc(1, sizeof *entry);
    if (!entry)
        return HWPICK_ERR_NO_MEMORY;
    entry->next = reader->out->entries;
    reader->out->entries = entry;
    status = copy_draft(reader, entry);
    if (status != HWPICK_OK)
        reader->line = reader->draft_line;
    hwpick__reader_release_op(reader);
    return status;
}

static hwpick_status read_draft_dims(struct hwpick__reader *reader)
{
    const char *text = reader->draft.declaration.dims;
    reader->rank = hwpick__declaration_dim_count(&reader->draft.declaration);
    if (reader->rank > HWPICK_MAX_DIMS)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "more than %d dimensions", HWPICK_MAX_DIMS);
    if (!text || !strchr(text, ':'))
        return HWPICK_OK;
    hwpick_status status = hwpick__dims_parse(&reader->draft.arena, text, &reader->dims);
    if (status == HWPICK_OK && reader->dims.count != reader->rank)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "dims must be names joined by commas");
    return status == HWPICK_ERR_INVALID ? HWPICK_ERR_DAMAGED : status;
}

hwpick_status hwpick__read_op(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__entry *draft = &reader->draft;
    hwpick_status status = hwpick__record_read(&hwpick__op_record, rest, &draft->arena, draft,
                                               hwpick__reader_unknown(reader));
    if (status != HWPICK_OK)
        return status;
    hwpick__reader_settle(reader, 0, &draft->extras,
                          hwpick__record_place(&hwpick__op_record, draft, 0));
    reader->draft_line = reader->line;
    if (draft->app && !hwpick__is_plain_name(draft->app))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%.200s' is not an app's name", draft->app);
    if (draft->live > 1)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "live is 1, or is left out");
    return read_draft_dims(reader);
}

hwpick_status hwpick__read_variant(struct hwpick__reader *reader, struct hwpick__span rest)
{
    size_t *count = &reader->draft.declaration.variant_count;
    if (!hwpick__reserve(&reader->variants, &reader->variant_capacity, *count + 1,
                         sizeof *reader->variants))
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick_variant *variant = &reader->variants[(*count)++];
    *variant = (struct hwpick_variant){0};
    return read_part_record(reader, &hwpick__variant_record, rest, variant);
}

hwpick_status hwpick__read_switch(struct hwpick__reader *reader, struct hwpick__span rest)
{
    size_t *count = &reader->draft.declaration.switch_count;
    if (!hwpick__reserve(&reader->switches, &reader->switch_capacity, *count + 1,
                         sizeof *reader->switches))
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick_switch *toggle = &reader->switches[(*count)++];
    *toggle = (struct hwpick_switch){0};
    return read_part_record(reader, &hwpick__switch_record, rest, toggle);
}

static hwpick_status check_boxes(const struct hwpick__series *series, size_t rank)
{
    const char *const texts[] = {series->coverage.asked, series->coverage.checked,
                                 series->coverage.seen,  series->summary.timed,
                                 series->fault.calls,    series->fault.aside};
    for (size_t i = 0; i < HWPICK__COUNT(texts); i++)
        if (texts[i] && !hwpick__boxes_are_sound(texts[i], rank))
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                                "'%.100s' is not LOW-HIGH for each dimension, up to %d times",
                                texts[i], HWPICK__MAX_BOXES);
    return HWPICK_OK;
}

static hwpick_status start_series(struct hwpick__reader *reader, struct hwpick__span rest,
                                  const struct hwpick__record *record)
{
    bool is_live = record == &hwpick__live_record;
    if (is_live != reader->draft.live)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%s' belongs to an 'op' %s live=1",
                            record->keyword, is_live ? "with" : "without");
    struct hwpick__series *series = hwpick__alloc(1, sizeof *series);
    if (!series)
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick__series_line line = {.series = {.next = reader->draft.series,
                                                  .is_live = is_live,
                                                  .is_verdict = record == &hwpick__verdict_record}};
    hwpick_status status = hwpick__record_read(record, rest, &line.series.arena, &line,
                                               hwpick__reader_unknown(reader));
    *series = line.series;
    reader->draft.series = series;
    reader->reading = series->is_verdict ? HWPICK__READING_VERDICT : HWPICK__READING_SERIES;
    reader->condition_capacity = reader->run_capacity = 0;
    hwpick__reader_settle(reader, 1, &series->extras, hwpick__record_place(record, &line, 0));
    if (status == HWPICK_OK)
        status = check_boxes(series, reader->rank);
    return status == HWPICK_OK && line.column ? hwpick__reader_add_column(reader, &line) : status;
}

hwpick_status hwpick__read_series(struct hwpick__reader *reader, struct hwpick__span rest)
{
    return start_series(reader, rest, &hwpick__series_record);
}

hwpick_status hwpick__read_verdict(struct hwpick__reader *reader, struct hwpick__span rest)
{
    return start_series(reader, rest, &hwpick__verdict_record);
}

hwpick_status hwpick__read_live(struct hwpick__reader *reader, struct hwpick__span rest)
{
    return start_series(reader, rest, &hwpick__live_record);
}

hwpick_status hwpick__read_fact(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__series *series = reader->draft.series;
    struct hwpick__condition condition = {0};
    hwpick_status status = hwpick__record_read(&hwpick__fact_record, rest, &series->arena,
                                               &condition, hwpick__reader_unknown(reader));
    if (status != HWPICK_OK)
        return status;
    hwpick__reader_settle(reader, 2, &series->extras,
                          hwpick__record_place(&hwpick__fact_record, &condition, 0));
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
