/* Reading a profile's lines in turn: its frame, what this version does not know, and the hints. */
#include "base/saved.h"
#include "profile/alike.h"
#include "profile/declaration.h"
#include "profile/device.h"
#include "profile/kernel.h"
#include "profile/live.h"
#include "profile/reader.h"

#include <stdio.h>
#include <string.h>

static hwpick_status misplaced(struct hwpick__span keyword, const char *parent)
{
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%.*s' must follow %s line", HWPICK__SHOW(keyword),
                        parent);
}

/* Only a reading of the whole is ever written back. */
static hwpick_status keep_loose_extras(struct hwpick__reader *reader, struct hwpick__extra **extras,
                                       const char *machine)
{
    if (!*extras || reader->request.machine)
        return HWPICK_OK;
    struct hwpick__entry *entry = hwpick__entry_push(&reader->out->entries, machine);
    if (!entry)
        return HWPICK_ERR_NO_MEMORY;
    entry->extras = *extras;
    *extras = NULL;
    return HWPICK_OK;
}

static hwpick_status read_machine(struct hwpick__reader *reader, struct hwpick__span rest)
{
    hwpick_status status = keep_loose_extras(reader, &reader->of_section, reader->machine);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__span id = hwpick__span_trim(rest);
    if (reader->version > 1)
        hwpick__span_word(&rest, &id);
    snprintf(reader->machine, sizeof reader->machine, "%.*s", HWPICK__SHOW(id));
    if (strlen(reader->machine) != id.len || !hwpick__is_plain_name(reader->machine))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%s' is not a machine's id", reader->machine);
    const char *wanted = reader->request.machine;
    reader->skips_machine = wanted && !hwpick__span_is(id, wanted);
    if (reader->skips_machine && hwpick__span_is(id, HWPICK__ANY_MACHINE))
        reader->out->may_have_policies = true;
    else if (reader->skips_machine)
        memcpy(reader->out->skipped_machine, reader->machine, sizeof reader->machine);
    reader->parents[0] =
        (struct hwpick__parent){&reader->of_section, hwpick__line_place("machine", NULL, 0)};
    reader->parent_count = 1;
    return reader->version > 1
               ? hwpick__reader_end_line(reader, "machine", rest, &reader->of_section,
                                         reader->parents[0].place)
               : HWPICK_OK;
}

static hwpick_status read_wanted_op(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__op_listing *listing = reader->request.listing;
    if (listing && strcmp(listing->machine, reader->machine) == 0)
        listing->lacks_some = true;
    hwpick_status status = hwpick__read_op(reader, rest);
    reader->skips_op = status == HWPICK_OK && reader->request.op &&
                       strcmp(reader->draft.declaration.name, reader->request.op) != 0;
    if (reader->skips_op)
        hwpick__reader_release_op(reader);
    return status;
}

/* For the line that has just made the entry at the head of the list. */
static hwpick_status settle_new_entry(struct hwpick__reader *reader, hwpick_status status)
{
    if (status != HWPICK_OK)
        return status;
    struct hwpick__entry *entry = reader->out->entries;
    hwpick__reader_settle(reader, 0, &entry->extras,
                          entry->kernel ? hwpick__kernel_place(entry->kernel)
                                        : hwpick__device_place(entry->device));
    return HWPICK_OK;
}

static hwpick_status read_device(struct hwpick__reader *reader, struct hwpick__span rest)
{
    return settle_new_entry(reader, hwpick__device_read(&reader->out->entries, reader->machine,
                                                        rest, hwpick__reader_unknown(reader)));
}

static hwpick_status read_kernel(struct hwpick__reader *reader, struct hwpick__span rest)
{
    return settle_new_entry(reader, hwpick__kernel_read_table(&reader->out->entries, rest,
                                                              hwpick__reader_unknown(reader)));
}

static hwpick_status read_tuned(struct hwpick__reader *reader, struct hwpick__span rest)
{
    return settle_new_entry(reader, hwpick__kernel_read_tuned(&reader->out->entries, rest,
                                                              hwpick__reader_unknown(reader)));
}

static hwpick_status read_row(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__entry *entry = reader->out->entries;
    uint64_t place;
    hwpick_status status =
        hwpick__kernel_read_row(entry, rest, hwpick__reader_unknown(reader), &place);
    if (status != HWPICK_OK)
        return status;
    hwpick__reader_settle(reader, 1, &entry->extras, place);
    /* A row may stand in a later section than its kernel. */
    reader->parents[1] =
        (struct hwpick__parent){&entry->extras, hwpick__kernel_place(entry->kernel)};
    return HWPICK_OK;
}

/* The index is made from the sections at each save, so its ids are not kept. */
static hwpick_status read_alike(struct hwpick__reader *reader, struct hwpick__span rest)
{
    if (reader->machine[0])
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'alike' must come before the first 'machine'");
    const char *field = reader->version > 1 ? memchr(rest.at, '=', rest.len) : NULL;
    if (!field)
        return HWPICK_OK;
    while (field > rest.at && !hwpick__is_space(field[-1]))
        field--;
    rest = (struct hwpick__span){field, rest.len - (size_t)(field - rest.at)};
    return hwpick__reader_end_line(reader, HWPICK__ALIKE_KEYWORD, rest, &reader->general,
                                   hwpick__line_place(HWPICK__ALIKE_KEYWORD, NULL, 0));
}

static hwpick_status read_end(struct hwpick__reader *reader, struct hwpick__span rest)
{
    if (reader->in_addition)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "there is a second 'end'");
    reader->ended = true;
    if (hwpick__span_trim(rest).len && (reader->version < 2 || !memchr(rest.at, '=', rest.len)))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "there is text after 'end'");
    hwpick_status status = hwpick__reader_end_line(reader, "end", rest, &reader->general,
                                                   hwpick__line_place("end", NULL, 0));
    if (status == HWPICK_OK)
        status = keep_loose_extras(reader, &reader->of_section, reader->machine);
    return status == HWPICK_OK ? keep_loose_extras(reader, &reader->general, "") : status;
}

/* For the first and the last line of an addition. */
static hwpick_status read_addition_edge(struct hwpick__reader *reader, bool starts)
{
    if (starts == reader->in_addition)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "an addition has no '" HWPICK__ADDITION_END "'");
    hwpick_status status = hwpick__reader_end_op(reader);
    if (status == HWPICK_OK)
        status = keep_loose_extras(reader, &reader->of_section, reader->machine);
    reader->in_addition = starts;
    reader->ended = !starts;
    reader->skips_machine = reader->skips_op = false;
    reader->machine[0] = '\0';
    reader->parent_count = 0;
    return status;
}

static hwpick_status read_header(struct hwpick__reader *reader, struct hwpick__span keyword,
                                 struct hwpick__span rest)
{
    struct hwpick__span number;
    uint64_t version;
    hwpick__span_word(&rest, &number);
    if (!hwpick__span_is(keyword, HWPICK__PROFILE_MAGIC) || !hwpick__parse_u64(number, &version) ||
        !version)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "not a profile: it should start with '%s %d'",
                            HWPICK__PROFILE_MAGIC, HWPICK__PROFILE_VERSION);
    if (version > HWPICK__PROFILE_VERSION)
        return hwpick__fail_newer(NULL, 0, "profile", version, HWPICK__PROFILE_VERSION);
    reader->version = version;
    return hwpick__reader_end_line(reader, HWPICK__PROFILE_MAGIC, rest, &reader->general,
                                   hwpick__line_place(HWPICK__PROFILE_MAGIC, NULL, 0));
}

/* Unknown records */

static size_t indent_of(struct hwpick__span line)
{
    size_t indent = 0;
    while (indent < line.len && hwpick__is_space(line.at[indent]))
        indent++;
    return indent;
}

/* The indentation that it is written back with, which is also its parent's index. */
static size_t unknown_level(const struct hwpick__reader *reader)
{
    return reader->unknown_indent < reader->parent_count ? reader->unknown_indent
                                                         : reader->parent_count - 1;
}

static hwpick_status gather_unknown_line(struct hwpick__reader *reader, struct hwpick__span line)
{
    size_t indent = indent_of(line) - reader->unknown_indent + unknown_level(reader);
    line = hwpick__span_trim(line);
    if (!hwpick__is_printable(line))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "this is not UTF-8, or has a control character");
    hwpick__buffer_printf(&reader->unknown, "\n%*s", (int)indent, "");
    hwpick__buffer_add(&reader->unknown, line.at, line.len);
    return reader->unknown.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static hwpick_status start_unknown(struct hwpick__reader *reader, struct hwpick__span keyword,
                                   struct hwpick__span line)
{
    if (reader->version < 2 || !reader->parent_count || !hwpick__is_key(keyword))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "unknown keyword '%.*s'", HWPICK__SHOW(keyword));
    reader->unknown_indent = indent_of(line);
    return gather_unknown_line(reader, line);
}

static hwpick_status end_unknown(struct hwpick__reader *reader)
{
    if (!reader->unknown.len)
        return HWPICK_OK;
    const struct hwpick__parent *parent = &reader->parents[unknown_level(reader)];
    struct hwpick__span text = hwpick__text_of(&reader->unknown);
    reader->unknown.len = 0;
    if (!hwpick__extra_push(&reader->found, "", text, text.len))
        return HWPICK_ERR_NO_MEMORY;
    reader->records += hwpick__extras_move(parent->extras, &reader->found, parent->place);
    return HWPICK_OK;
}

static hwpick_status read_mark(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__series *series = reader->draft.series;
    struct hwpick__span line = rest, name;
    hwpick__span_word(&rest, &name);
    for (unsigned bit = 0; hwpick__mark_name(bit); bit++) {
        if (hwpick__span_is(name, hwpick__mark_name(bit))) {
            series->marks |= 1u << bit;
            reader->parent_count = 3;
            return hwpick__reader_end_line(reader, "mark", rest, &series->extras,
                                           hwpick__line_place("mark", NULL, bit));
        }
    }
    line = hwpick__span_trim(line);
    if (reader->version < 2 || !hwpick__is_key(name) || !hwpick__is_printable(line))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "unknown mark '%.*s'", HWPICK__SHOW(name));
    if (!hwpick__extra_push(&reader->found, "\n  mark ", line, line.len))
        return HWPICK_ERR_NO_MEMORY;
    reader->records +=
        hwpick__extras_move(&series->extras, &reader->found, reader->parents[2].place);
    return HWPICK_OK;
}

/* Hints */

static bool lands_on_hint_end(struct hwpick__span after, uint64_t bytes)
{
    struct hwpick__span number;
    uint64_t again;
    after = hwpick__span_trim(after);
    return hwpick__span_skip(&after, HWPICK__HINT_END) && hwpick__span_word(&after, &number) &&
           hwpick__parse_u64(number, &again) && again == bytes;
}

static void heed_calls(struct hwpick__reader *reader, uint64_t bytes)
{
    if (reader->request.skips_calls && reader->draft_line && !reader->call_count &&
        hwpick__cursor_hop(&reader->cursor, bytes, lands_on_hint_end))
        reader->calls_passed_over = true;
}

static void heed_forks(struct hwpick__reader *reader, uint64_t bytes)
{
    struct hwpick__stored_tree *stored = reader->draft.trees;
    if (!reader->request.skips_forks || reader->reading != HWPICK__READING_TREE ||
        !stored->root_count || stored->tree.forks)
        return;
    hwpick__stored_tree_set_key(stored);
    if (stored->key == reader->request.tree_key)
        return;
    if (bytes <= reader->request.fork_allowance)
        reader->request.fork_allowance -= bytes;
    else if (hwpick__cursor_hop(&reader->cursor, bytes, lands_on_hint_end))
        reader->tree.passed_over = true;
}

static bool is_hint(struct hwpick__span comment, const char *name, uint64_t *numbers, size_t count)
{
    if (!hwpick__span_skip(&comment, name))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct hwpick__span word;
        if (!hwpick__span_word(&comment, &word) || !hwpick__parse_u64(word, &numbers[i]))
            return false;
    }
    return true;
}

static hwpick_status read_comment(struct hwpick__reader *reader, struct hwpick__span line)
{
    if (reader->version < 2 || reader->ended || reader->request.thorough ||
        (reader->unknown.len && indent_of(line) > reader->unknown_indent))
        return HWPICK_OK;
    struct hwpick__span comment = hwpick__span_trim(line);
    uint64_t numbers[3];
    if (is_hint(comment, HWPICK__CALLS_HINT, numbers, 1))
        heed_calls(reader, numbers[0]);
    else if (is_hint(comment, HWPICK__FORKS_HINT, numbers, 1))
        heed_forks(reader, numbers[0]);
    else if (is_hint(comment, HWPICK__SEAL_HINT, numbers, 3)) {
        struct hwpick__seal seal = {numbers[0], numbers[1], numbers[2],
                                    memcmp(comment.at + comment.len - 4, " old", 4) == 0};
        hwpick_status status = end_unknown(reader);
        return status == HWPICK_OK ? hwpick__reader_heed_seal(reader, &seal) : status;
    }
    return HWPICK_OK;
}

/* Lines */

enum line_parent { IN_FILE, IN_MACHINE, IN_POLICIES, IN_OP, IN_SERIES, IN_RESULT, IN_TREE };

/* The commonest come first. */
static const struct line_kind {
    const char *keyword;
    enum line_parent parent;
    bool counts; /* Towards the limit. */
    hwpick__line_fn *read;
} line_kinds[] = {
    {"at", IN_SERIES, false, hwpick__read_at},
    {"call", IN_OP, false, hwpick__read_call},
    {"run", IN_SERIES, false, hwpick__read_run},
    {"from", IN_TREE, true, hwpick__read_root},
    {"series", IN_OP, true, hwpick__read_series},
    {"variant", IN_OP, true, hwpick__read_variant},
    {"fact", IN_RESULT, true, hwpick__read_fact},
    {"mark", IN_SERIES, false, read_mark},
    {"verdict", IN_OP, true, hwpick__read_verdict},
    {"live", IN_OP, true, hwpick__read_live},
    {"tree", IN_OP, true, hwpick__read_tree},
    {"order", IN_TREE, false, hwpick__read_order},
    {"switch", IN_OP, true, hwpick__read_switch},
    {"op", IN_MACHINE, true, read_wanted_op},
    {"machine", IN_FILE, false, read_machine},
    {"end", IN_FILE, false, read_end},
    {"kernel", IN_POLICIES, true, read_kernel},
    {"row", IN_POLICIES, true, read_row},
    {"tuned", IN_POLICIES, true, read_tuned},
    {"device", IN_MACHINE, true, read_device},
    {HWPICK__ALIKE_KEYWORD, IN_FILE, false, read_alike},
};

static hwpick_status check_parent(const struct hwpick__reader *reader, enum line_parent parent,
                                  struct hwpick__span keyword)
{
    if (parent == IN_OP)
        return reader->draft_line ? HWPICK_OK : misplaced(keyword, "an 'op'");
    if (parent == IN_RESULT && reader->reading == HWPICK__READING_VERDICT)
        return HWPICK_OK;
    if (parent == IN_SERIES || parent == IN_RESULT)
        return reader->reading == HWPICK__READING_SERIES ? HWPICK_OK
                                                         : misplaced(keyword, "a 'series'");
    if (parent == IN_TREE)
        return reader->reading == HWPICK__READING_TREE ? HWPICK_OK : misplaced(keyword, "a 'tree'");
    bool in_policies = strcmp(reader->machine, HWPICK__ANY_MACHINE) == 0;
    if (parent == IN_MACHINE && (!reader->machine[0] || in_policies))
        return misplaced(keyword, in_policies ? "a CPU's 'machine'" : "a 'machine'");
    if (parent == IN_POLICIES && !in_policies)
        return misplaced(keyword, "a 'machine " HWPICK__ANY_MACHINE "'");
    return HWPICK_OK;
}

static hwpick_status read_known_line(struct hwpick__reader *reader, const struct line_kind *kind,
                                     struct hwpick__span keyword, struct hwpick__span rest)
{
    hwpick_status status = check_parent(reader, kind->parent, keyword);
    if (status == HWPICK_OK && kind->parent <= IN_POLICIES) {
        reader->skips_op = false;
        status = hwpick__reader_end_op(reader);
    }
    if (status == HWPICK_OK && kind->parent == IN_OP)
        status = hwpick__reader_end_part(reader);
    reader->records += kind->counts;
    return status == HWPICK_OK ? kind->read(reader, rest) : status;
}

/* Past the last kind if the keyword is no fork's. */
static unsigned fork_kind_of(struct hwpick__span keyword)
{
    unsigned kind = 0;
    while (kind < HWPICK__FORK_KINDS && !hwpick__span_is(keyword, hwpick__fork_keywords[kind]))
        kind++;
    return kind;
}

static hwpick_status read_record(struct hwpick__reader *reader, struct hwpick__span line,
                                 struct hwpick__span keyword, struct hwpick__span rest)
{
    if (reader->in_addition && hwpick__span_is(keyword, HWPICK__ADDITION_END))
        return read_addition_edge(reader, false);
    if (reader->in_addition && hwpick__span_is(keyword, HWPICK__ADDITION_START))
        return read_addition_edge(reader, true);
    const struct line_kind *kind = NULL;
    for (size_t i = 0; !kind && i < HWPICK__COUNT(line_kinds); i++)
        if (keyword.at[0] == line_kinds[i].keyword[0] &&
            hwpick__span_is(keyword, line_kinds[i].keyword))
            kind = &line_kinds[i];
    if (reader->skips_machine && (!kind || kind->parent != IN_FILE))
        return HWPICK_OK;
    if (reader->skips_op && (!kind || kind->parent > IN_POLICIES))
        return HWPICK_OK;
    if (reader->request.op && kind && kind->read == read_device)
        return hwpick__reader_end_op(reader);
    if (kind)
        return read_known_line(reader, kind, keyword, rest);
    unsigned fork = fork_kind_of(keyword);
    if (fork == HWPICK__FORK_KINDS)
        return start_unknown(reader, keyword, line);
    hwpick_status status = check_parent(reader, IN_TREE, keyword);
    return status == HWPICK_OK ? hwpick__read_fork(reader, fork, rest) : status;
}

static struct hwpick__span without_lead(struct hwpick__span line, size_t len)
{
    return (struct hwpick__span){line.at + len, line.len - len};
}

/* The kind of fork on a line as a save writes it, whose keyword is then taken off. Otherwise past
 * the last kind. */
static unsigned take_saved_fork(struct hwpick__span *line)
{
    unsigned kind =
        line->len > 7 && line->at[0] == ' ' && line->at[1] == ' ' ? 0 : HWPICK__FORK_KINDS;
    while (kind < HWPICK__FORK_KINDS && memcmp(line->at + 2, hwpick__fork_keywords[kind], 4) != 0)
        kind++;
    if (kind == HWPICK__FORK_KINDS)
        return kind;
    size_t len = 6;
    for (const char *rest = hwpick__fork_keywords[kind] + 4; *rest; rest++)
        if (len + 1 == line->len || line->at[len++] != *rest)
            return HWPICK__FORK_KINDS;
    if (line->at[len] != ' ')
        return HWPICK__FORK_KINDS;
    *line = without_lead(*line, len);
    return kind;
}

static hwpick_status read_line(struct hwpick__reader *reader, struct hwpick__span line)
{
    /* Nineteen lines in twenty, as a save writes them. */
    if (reader->reading == HWPICK__READING_SERIES && !reader->unknown.len && line.len > 5 &&
        memcmp(line.at, "  at ", 5) == 0)
        return hwpick__read_at(reader, without_lead(line, 4));
    if (reader->reading == HWPICK__READING_TREE && !reader->unknown.len) {
        unsigned kind = take_saved_fork(&line);
        if (kind < HWPICK__FORK_KINDS)
            return hwpick__read_fork(reader, kind, line);
    }

    struct hwpick__span rest = line, keyword;
    if (!hwpick__span_word(&rest, &keyword))
        return HWPICK_OK;
    reader->has_text = true;
    if (keyword.at[0] == '#')
        return read_comment(reader, line);
    if (!reader->version)
        return read_header(reader, keyword, rest);
    if (reader->ended && reader->version > 1 && hwpick__span_is(keyword, HWPICK__ADDITION_START))
        return read_addition_edge(reader, true);
    if (reader->ended)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "there is text after 'end'");
    if (reader->unknown.len && indent_of(line) > reader->unknown_indent)
        return gather_unknown_line(reader, line);
    hwpick_status status = end_unknown(reader);
    return status == HWPICK_OK ? read_record(reader, line, keyword, rest) : status;
}

static hwpick_status read_lines(struct hwpick__reader *reader, uint64_t from, uint64_t to)
{
    hwpick__cursor_aim(&reader->cursor, from, to);
    for (struct hwpick__span line; hwpick__cursor_line(&reader->cursor, &line);) {
        reader->line++;
        hwpick_status status = read_line(reader, line);
        if (status != HWPICK_OK)
            return status;
        if (reader->records > HWPICK__MAX_PROFILE_RECORDS)
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "more records than a profile's limit of %d",
                                HWPICK__MAX_PROFILE_RECORDS);
    }
    return reader->cursor.status != HWPICK_OK ? reader->cursor.status : end_unknown(reader);
}

/* Only a file that was put together by hand has summaries left to unite. */
static hwpick_status unite_read_summaries(struct hwpick__entry *entry)
{
    enum { MOST_SUMMARIES = 64 };
    size_t count = 0;
    for (const struct hwpick__series *first = entry->series; first;
         first = hwpick__summary_next(first))
        count++;
    if (count > MOST_SUMMARIES)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%s' has more live summaries than the limit of %d",
                            entry->declaration.name, MOST_SUMMARIES);
    return count > 1 ? hwpick__entry_unite(entry, 0, NULL) : HWPICK_OK;
}

static hwpick_status settle_read_entries(struct hwpick__entry **list)
{
    for (struct hwpick__entry *entry = *list; entry; entry = entry->next)
        hwpick__extras_settle(&entry->extras,
                              entry->device ? entry->device->updated_us : entry->updated_us);
    *list = hwpick__entries_sort(*list);
    hwpick_status status = HWPICK_OK;
    for (struct hwpick__entry *entry = *list; entry && status == HWPICK_OK; entry = entry->next)
        status = entry->live ? unite_read_summaries(entry) : HWPICK_OK;
    return status;
}

static hwpick_status finish_reading(struct hwpick__reader *reader, hwpick_status status)
{
    hwpick__reader_release_op(reader);
    hwpick__extras_destroy(reader->found);
    hwpick__extras_destroy(reader->general);
    hwpick__extras_destroy(reader->of_section);
    hwpick__buffer_release(&reader->unknown);
    hwpick__buffer_release(&reader->cursor.window);
    free(reader->variants);
    free(reader->switches);
    free(reader->columns);

    struct hwpick__profile *out = reader->out;
    if (status == HWPICK_OK && reader->request.listing) {
        reader->request.listing->records += reader->records;
        reader->request.listing->lacks_some |= reader->version < HWPICK__PROFILE_VERSION;
        return HWPICK_OK;
    }
    if (status == HWPICK_OK && reader->request.carries)
        status = hwpick__reader_read_twins(reader);
    if (status == HWPICK_OK)
        status = settle_read_entries(&out->entries);
    if (status == HWPICK_OK)
        return HWPICK_OK;
    hwpick__entries_destroy(out->entries);
    *out = (struct hwpick__profile){0};
    const struct hwpick__profile_source *source = reader->cursor.source;
    if (reader->cursor.status != HWPICK_OK)
        return status;
    struct hwpick__span text = {source->text, source->file ? 0 : (size_t)source->bytes};
    return HWPICK__FAIL(status, "%s:%zu: %s%s", source->origin, reader->line, hwpick_last_error(),
                        hwpick__saved_hint(text, reader->line));
}

static hwpick_status read_excerpt(struct hwpick__reader *reader,
                                  const struct hwpick__excerpt *excerpt)
{
    const struct hwpick__profile_source *source = reader->cursor.source;
    hwpick_status status = read_lines(reader, 0, excerpt->header_end);
    if (status == HWPICK_OK)
        status = read_lines(reader, excerpt->from, excerpt->to);
    if (status == HWPICK_OK)
        status = hwpick__reader_end_op(reader);
    if (excerpt->is_only_additions)
        reader->version = HWPICK__PROFILE_VERSION;
    reader->ended |= reader->version && (excerpt->ends || source->additions_at);
    return status == HWPICK_OK && source->additions_at
               ? read_lines(reader, source->additions_at, source->bytes)
               : status;
}

hwpick_status hwpick__profile_parse(struct hwpick__profile *out,
                                    const struct hwpick__profile_source *source,
                                    const struct hwpick__request *request,
                                    const struct hwpick__excerpt *excerpt)
{
    *out = (struct hwpick__profile){0};
    struct hwpick__reader reader = {.out = out, .request = *request, .cursor.source = source};
    hwpick_status status =
        excerpt ? read_excerpt(&reader, excerpt) : read_lines(&reader, 0, source->bytes);
    if (status == HWPICK_OK && !reader.ended && reader.has_text)
        status = HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s",
                              reader.version ? "the profile is cut short: it has no 'end' line"
                                             : "not a profile: it holds only comments");
    return finish_reading(&reader, status == HWPICK_OK ? hwpick__reader_end_op(&reader) : status);
}

hwpick_status hwpick__entry_read(struct hwpick__entry **list,
                                 const struct hwpick__profile_source *source, uint64_t from,
                                 uint64_t to, struct hwpick__request request)
{
    struct hwpick__profile profile = {0};
    struct hwpick__reader reader = {.out = &profile,
                                    .request = request,
                                    .cursor.source = source,
                                    .version = HWPICK__PROFILE_VERSION};
    snprintf(reader.machine, sizeof reader.machine, "%s", request.machine);
    reader.request.machine = NULL;
    reader.parents[reader.parent_count++].extras = &reader.of_section;
    hwpick_status status = read_lines(&reader, from, to);
    status = finish_reading(&reader, status == HWPICK_OK ? hwpick__reader_end_op(&reader) : status);
    hwpick__entries_push_all(list, profile.entries);
    return status;
}

hwpick_status hwpick__entry_parse(struct hwpick__entry **out, struct hwpick__span text,
                                  const char *machine, const char *origin)
{
    struct hwpick__profile_source source = hwpick__profile_in_text(text, origin);
    *out = NULL;
    return hwpick__entry_read(out, &source, 0, source.bytes,
                              (struct hwpick__request){.machine = machine});
}
