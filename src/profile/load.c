#include "profile/load.h"

#include "base/saved.h"
#include "profile/alike.h"
#include "profile/kernel.h"
#include "profile/nearest.h"

#include <stdio.h>
#include <string.h>

/* A record other than a timing takes most of a kilobyte once read, however short its line. */
enum { MAX_PROFILE_BYTES = 64 << 20, MAX_PROFILE_RECORDS = 500000 };

/* Up to this size a profile is read whole, so its machines may come in any order. A larger one is
 * searched by halves, since saving sorts them: a fleet's file then costs little more than ours. */
enum { WHOLE_READ_BYTES = 65536, PROBE_BYTES = 4096, HEADER_LINE_BYTES = 256 };

#define SAVE_WAIT_NS (30000 * HWPICK_MS)

/* A file, or text in memory. */
struct profile_source {
    const struct hwpick__file *file;
    const char *text;
    uint64_t bytes;
    const char *origin;
};

struct section_start {
    uint64_t offset; /* Of the newline before "machine". */
    char machine[HWPICK_MAX_NAME_BYTES + 1];
};

static hwpick_status source_append(const struct profile_source *source, uint64_t from, uint64_t to,
                                   struct hwpick__buffer *out)
{
    size_t len = (size_t)(to - from);
    if (out->failed || !hwpick__reserve(&out->text, &out->capacity, out->len + len + 1, 1))
        return HWPICK_ERR_NO_MEMORY;
    char *at = out->text + out->len;
    out->len += len;
    at[len] = '\0';
    if (source->file)
        return hwpick__file_read_at(source->file, from, at, len);
    memcpy(at, source->text + from, len);
    return HWPICK_OK;
}

/* The first section that starts in [from, to). If there is none, its offset is `to`. */
static hwpick_status next_section(const struct profile_source *source, uint64_t from, uint64_t to,
                                  struct section_start *found)
{
    struct hwpick__buffer chunk = {0};
    hwpick_status status = HWPICK_OK;
    *found = (struct section_start){.offset = to};
    for (; status == HWPICK_OK && from < to; from += PROBE_BYTES) {
        uint64_t end = from + PROBE_BYTES + HEADER_LINE_BYTES;
        chunk.len = 0;
        status = source_append(source, from, end < source->bytes ? end : source->bytes, &chunk);
        const char *line = status == HWPICK_OK ? strstr(chunk.text, "\nmachine ") : NULL;
        if (!line || line - chunk.text >= PROBE_BYTES)
            continue;
        uint64_t offset = from + (uint64_t)(line - chunk.text);
        struct hwpick__span rest = hwpick__span_of(line + strlen("\nmachine "));
        struct hwpick__span machine;
        hwpick__span_word(&rest, &machine);
        snprintf(found->machine, sizeof found->machine, "%.*s", HWPICK__SHOW(machine));
        found->offset = offset < to ? offset : to;
        break;
    }
    hwpick__buffer_release(&chunk);
    return status;
}

/* Leaves in `found` the machine's section, or failing that a neighbour's. */
static hwpick_status find_section(const struct profile_source *source, const char *machine,
                                  struct section_start *found)
{
    uint64_t low = 0;
    uint64_t high = source->bytes;
    while (low < high) {
        uint64_t middle = high - low > PROBE_BYTES ? low + (high - low) / 2 : low;
        struct section_start probe;
        hwpick_status status = next_section(source, middle, high, &probe);
        if (status != HWPICK_OK)
            return status;
        int order = probe.offset == high ? 1 : strcmp(probe.machine, machine);
        if (probe.offset < high)
            *found = probe;
        if (order == 0)
            break;
        if (order < 0)
            low = probe.offset + 1;
        else
            high = middle;
    }
    return HWPICK_OK;
}

/* All that comes before the first section. */
static hwpick_status append_header(const struct profile_source *source, struct hwpick__buffer *out)
{
    struct section_start first;
    hwpick_status status = next_section(source, 0, source->bytes, &first);
    return status == HWPICK_OK ? source_append(source, 0, first.offset, out) : status;
}

/* Into the empty `out`. The index grows with the fleet, and only a borrower needs it. */
static hwpick_status read_header_without_index(const struct profile_source *source,
                                               struct hwpick__buffer *out, bool *indexed)
{
    hwpick_status status = source_append(source, 0, HEADER_LINE_BYTES, out);
    const char *index =
        status == HWPICK_OK ? strstr(out->text, "\n" HWPICK__ALIKE_KEYWORD " ") : NULL;
    *indexed = index != NULL;
    out->len = index ? (size_t)(index - out->text) : 0;
    return status != HWPICK_OK || index ? status : append_header(source, out);
}

/* Makes a small profile out of a large one: its header, one section, and its last line. */
static hwpick_status excerpt(const struct profile_source *source, const char *machine,
                             struct hwpick__buffer *out, bool *indexed)
{
    struct section_start ours = {.offset = source->bytes};
    struct section_start next = ours;
    hwpick_status status = read_header_without_index(source, out, indexed);
    if (status == HWPICK_OK)
        status = find_section(source, machine, &ours);
    if (status == HWPICK_OK && ours.offset < source->bytes)
        status = next_section(source, ours.offset + 1, source->bytes, &next);
    if (status == HWPICK_OK)
        status = source_append(source, ours.offset, next.offset, out);
    if (status != HWPICK_OK || next.offset == source->bytes)
        return status;

    size_t section_end = out->len;
    status = source_append(source, source->bytes - 16, source->bytes, out);
    if (status != HWPICK_OK)
        return status;
    bool ends = strstr(out->text + section_end, "\nend") != NULL;
    out->len = section_end;
    hwpick__buffer_puts(out, ends ? "\nend\n" : "\n");
    return out->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static bool has_too_many_records(struct hwpick__span text)
{
    size_t count = 0;
    struct hwpick__span line, keyword;
    for (bool could = text.len > MAX_PROFILE_RECORDS;
         could && hwpick__span_next(&text, '\n', &line);)
        count += hwpick__span_word(&line, &keyword) && !hwpick__span_is(keyword, "at");
    return count > MAX_PROFILE_RECORDS;
}

static hwpick_status parse_within_limit(struct hwpick__profile *out, struct hwpick__span text,
                                        const char *machine, const char *origin)
{
    if (has_too_many_records(text))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s has more records than a profile's limit of %d",
                            origin, MAX_PROFILE_RECORDS);
    return hwpick__profile_parse(out, text, machine, origin);
}

/* Only a profile that fails as it stands is decoded, so that programs do not pay for it. */
static hwpick_status parse_as_saved(struct hwpick__profile *out, struct hwpick__span text,
                                    const char *machine, const char *origin)
{
    hwpick_status status = parse_within_limit(out, text, machine, origin);
    if (status != HWPICK_ERR_DAMAGED)
        return status;
    struct hwpick__buffer copy = {0};
    hwpick__buffer_add(&copy, text.at, text.len);
    status =
        copy.failed ? HWPICK_ERR_NO_MEMORY : hwpick__saved_accept(&copy, origin, HWPICK__A_PROFILE);
    if (status == HWPICK_OK)
        status =
            parse_within_limit(out, (struct hwpick__span){copy.text, copy.len}, machine, origin);
    hwpick__buffer_release(&copy);
    return status;
}

static hwpick_status load_source(struct hwpick__profile *out, const struct profile_source *source,
                                 const char *machine)
{
    *out = (struct hwpick__profile){0};
    if (source->bytes > MAX_PROFILE_BYTES)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is larger than a profile's limit of %sB",
                            source->origin, hwpick__size_text(MAX_PROFILE_BYTES).text);
    struct hwpick__buffer text = {0};
    bool whole = !machine || source->bytes <= WHOLE_READ_BYTES;
    hwpick_status status = HWPICK_OK;
    if (!whole) {
        bool indexed;
        status = excerpt(source, machine, &text, &indexed);
        if (status == HWPICK_OK)
            status = parse_within_limit(out, (struct hwpick__span){text.text, text.len}, machine,
                                        source->origin);
        out->may_have_policies = status == HWPICK_OK;
        /* Only the whole text gives the right line number. And a fleet with no index was put
         * together by hand, perhaps out of order, so a miss there is not yet certain. */
        whole = status == HWPICK_ERR_DAMAGED || (status == HWPICK_OK && !out->entries && !indexed &&
                                                 strcmp(machine, HWPICK__ANY_MACHINE) != 0);
        text.len = 0;
    }
    if (whole) {
        status = source->file ? source_append(source, 0, source->bytes, &text) : HWPICK_OK;
        struct hwpick__span all = {source->file ? text.text : source->text, (size_t)source->bytes};
        if (status == HWPICK_OK)
            status = parse_as_saved(out, all, machine, source->origin);
    }
    hwpick__buffer_release(&text);
    return status;
}

static struct profile_source source_of_file(const struct hwpick__file *file)
{
    return (struct profile_source){file, NULL, file->bytes, file->path};
}

static struct profile_source source_of_text(struct hwpick__span text)
{
    /* An embedded file's size often counts a terminator. */
    while (text.len && !text.at[text.len - 1])
        text.len--;
    return (struct profile_source){NULL, text.at, text.len, "profile in memory"};
}

hwpick_status hwpick__profile_load_file(struct hwpick__profile *out,
                                        const struct hwpick__file *file, const char *machine)
{
    struct profile_source source = source_of_file(file);
    return load_source(out, &source, machine);
}

hwpick_status hwpick__profile_load_text(struct hwpick__profile *out, struct hwpick__span text,
                                        const char *machine)
{
    struct profile_source source = source_of_text(text);
    return load_source(out, &source, machine);
}

static hwpick_status load_lender(struct hwpick__entry **list, const struct profile_source *source,
                                 const char *lender, const char *machine)
{
    struct hwpick__profile profile;
    hwpick_status status = load_source(&profile, source, lender);
    *list = hwpick__entries_merge(*list, hwpick__entries_keep_lenders(profile.entries, machine));
    return status;
}

hwpick_status hwpick__profile_load_lenders(struct hwpick__entry **out,
                                           const struct hwpick__file *file,
                                           struct hwpick__span text, const char *machine)
{
    *out = NULL;
    struct profile_source source = file ? source_of_file(file) : source_of_text(text);
    struct hwpick__buffer header = {0};
    struct hwpick__lender_ids lenders;
    hwpick_status status =
        source.bytes > WHOLE_READ_BYTES ? append_header(&source, &header) : HWPICK_OK;
    bool indexed =
        status == HWPICK_OK &&
        hwpick__alike_choose((struct hwpick__span){header.text, header.len}, machine, &lenders);
    hwpick__buffer_release(&header);
    if (!indexed)
        return status == HWPICK_OK ? load_lender(out, &source, NULL, machine) : status;
    for (size_t i = 0; i < lenders.count && status != HWPICK_ERR_NO_MEMORY; i++) {
        hwpick_status loading = load_lender(out, &source, lenders.ids[i], machine);
        status = loading != HWPICK_OK ? loading : status;
    }
    return status;
}

hwpick_status hwpick__profile_load_path(struct hwpick__profile *out, const char *path,
                                        const char *machine)
{
    *out = (struct hwpick__profile){0};
    struct hwpick__file file;
    hwpick_status status = hwpick__file_open(&file, path);
    if (status == HWPICK_OK)
        status = hwpick__profile_load_file(out, &file, machine);
    hwpick__file_close(&file);
    return status;
}

static hwpick_status commit_profile(struct hwpick__update *update,
                                    const struct hwpick__entry *entries, const char *path)
{
    struct hwpick__buffer text = {0};
    hwpick__profile_write(entries, &text);
    hwpick_status status;
    if (text.failed)
        status = HWPICK_ERR_NO_MEMORY;
    else if (text.len > MAX_PROFILE_BYTES ||
             has_too_many_records((struct hwpick__span){text.text, text.len}))
        status =
            HWPICK__FAIL(HWPICK_ERR_IO, "%s would outgrow a profile's limit of %sB or %d records",
                         path, hwpick__size_text(MAX_PROFILE_BYTES).text, MAX_PROFILE_RECORDS);
    else
        status = hwpick__update_commit(update, text.text, text.len);
    hwpick__buffer_release(&text);
    return status;
}

hwpick_status hwpick__profile_save(struct hwpick__entry *entries, const char *path)
{
    struct hwpick__update update;
    struct hwpick__profile stored = {0};
    hwpick_status status = hwpick__update_begin(&update, path, SAVE_WAIT_NS);
    if (status == HWPICK_OK) {
        status = hwpick__profile_load_path(&stored, path, NULL);
        if (status == HWPICK_ERR_NOT_FOUND)
            status = HWPICK_OK;
        else if (status != HWPICK_OK)
            hwpick__set_error("%s; the file is left as it is", hwpick_last_error());
    }
    entries = hwpick__entries_merge(stored.entries, entries);
    if (status == HWPICK_OK)
        status = commit_profile(&update, entries, path);
    hwpick__update_end(&update);
    hwpick__entries_destroy(entries);
    return status;
}
