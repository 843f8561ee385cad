#include "profile/sections.h"

#include "profile/alike.h"

#include <stdio.h>
#include <string.h>

enum { PROBE_BYTES = 4096, HEADER_LINE_BYTES = 256 };

#define SECTION_START "\nmachine "

struct section_start {
    uint64_t offset; /* Of the newline before "machine". */
    char machine[HWPICK_MAX_NAME_BYTES + 1];
};

/* The first section that starts in [from, to). If there is none, its offset is `to`. */
static hwpick_status next_section(const struct hwpick__profile_source *source, uint64_t from,
                                  uint64_t to, struct section_start *found)
{
    struct hwpick__buffer chunk = {0};
    hwpick_status status = HWPICK_OK;
    *found = (struct section_start){.offset = to};
    for (; status == HWPICK_OK && from < to; from += PROBE_BYTES) {
        uint64_t span = to - from < PROBE_BYTES ? to - from : PROBE_BYTES;
        chunk.len = 0;
        status = hwpick__profile_bytes(source, from, from + span + HEADER_LINE_BYTES, &chunk);
        const char *line = status == HWPICK_OK ? strstr(chunk.text, SECTION_START) : NULL;
        if (!line || (uint64_t)(line - chunk.text) >= span)
            continue;
        struct hwpick__span rest = hwpick__span_of(line + strlen(SECTION_START));
        struct hwpick__span machine;
        hwpick__span_word(&rest, &machine);
        snprintf(found->machine, sizeof found->machine, "%.*s", HWPICK__SHOW(machine));
        found->offset = from + (uint64_t)(line - chunk.text);
        break;
    }
    hwpick__buffer_release(&chunk);
    return status;
}

/* Saving sorts the sections. Leaves in `found` the machine's, or failing that a neighbour's. */
static hwpick_status bisect_sections(const struct hwpick__profile_source *source,
                                     const char *machine, struct section_start *found)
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

hwpick_status hwpick__profile_header(const struct hwpick__profile_source *source,
                                     struct hwpick__buffer *out)
{
    struct section_start first;
    hwpick_status status = next_section(source, 0, source->bytes, &first);
    return status == HWPICK_OK ? hwpick__profile_bytes(source, 0, first.offset, out) : status;
}

static void take_first_line(const struct hwpick__profile_source *source,
                            const struct section_start *start, struct hwpick__excerpt *out)
{
    uint64_t end = start->offset + strlen(SECTION_START) + strlen(start->machine);
    out->from = start->offset;
    out->to = end < source->bytes ? end : source->bytes;
}

static hwpick_status excerpt_by_bisection(const struct hwpick__profile_source *source,
                                          uint64_t last_line, const char *machine,
                                          struct hwpick__excerpt *out)
{
    struct section_start ours = {.offset = source->bytes};
    hwpick_status status = bisect_sections(source, machine, &ours);
    take_first_line(source, &ours, out);
    out->found = strcmp(ours.machine, machine) == 0;
    if (status != HWPICK_OK || !out->found)
        return status;
    struct section_start next;
    status = next_section(source, ours.offset + 1, source->bytes, &next);
    out->to = last_line > ours.offset && last_line < next.offset ? last_line : next.offset;
    return status;
}

/* The lines of a directory, and where the next one's section should be. */
struct directory_walk {
    struct hwpick__span rest, machine;
    uint64_t from, to;
};

static bool next_in_directory(struct directory_walk *walk)
{
    struct hwpick__span line;
    uint64_t bytes;
    if (!hwpick__span_next(&walk->rest, '\n', &line) ||
        !hwpick__span_skip(&line, HWPICK__SECTION_HINT " ") ||
        !hwpick__span_next(&line, ' ', &walk->machine) || !hwpick__parse_u64(line, &bytes) ||
        bytes > HWPICK__MAX_PROFILE_BYTES)
        return false;
    walk->from = walk->to;
    walk->to += bytes;
    return true;
}

/* `found` gets the section if it is where the directory says. */
static hwpick_status check_landing(const struct hwpick__profile_source *source,
                                   const struct directory_walk *walk, struct section_start *found,
                                   bool *right)
{
    hwpick_status status = next_section(source, walk->from, walk->from + 1, found);
    *right = found->offset == walk->from && hwpick__span_is(walk->machine, found->machine);
    return status;
}

/* An edit that changes any length moves the last line, which `last_line` is the newline before. One
 * that renames a section shows where the directory lands. */
static hwpick_status excerpt_by_directory(const struct hwpick__profile_source *source,
                                          struct directory_walk start, uint64_t last_line,
                                          const char *machine, struct hwpick__excerpt *out,
                                          bool *right)
{
    struct directory_walk walk = start, ours = {0};
    while (next_in_directory(&walk))
        if (hwpick__span_is(walk.machine, machine))
            ours = walk;
    if (walk.to != last_line)
        return HWPICK_OK;
    struct section_start found = {0};
    if (ours.machine.at) {
        out->found = true;
        out->from = ours.from;
        out->to = ours.to;
        return check_landing(source, &ours, &found, right);
    }
    hwpick_status status = HWPICK_OK;
    for (*right = true; status == HWPICK_OK && *right && next_in_directory(&start);)
        status = check_landing(source, &start, &found, right);
    take_first_line(source, &found, out);
    return status;
}

/* The offset of the newline before "end", or 0. */
static hwpick_status find_last_line(const struct hwpick__profile_source *source,
                                    struct hwpick__buffer *scratch, uint64_t *out)
{
    uint64_t from = source->bytes - HEADER_LINE_BYTES;
    hwpick_status status = hwpick__profile_bytes(source, from, source->bytes, scratch);
    const char *line = status == HWPICK_OK ? strstr(scratch->text, "\nend") : NULL;
    bool ends = line && (!line[4] || hwpick__is_space(line[4]));
    *out = ends ? from + (uint64_t)(line - scratch->text) : 0;
    scratch->len = 0;
    return status;
}

static hwpick_status find_excerpt(const struct hwpick__profile_source *source, const char *machine,
                                  struct hwpick__buffer *header, struct hwpick__excerpt *out)
{
    uint64_t last_line;
    hwpick_status status = find_last_line(source, header, &last_line);
    if (status == HWPICK_OK)
        status = hwpick__profile_bytes(source, 0, HEADER_LINE_BYTES, header);
    if (status != HWPICK_OK)
        return status;
    out->ends = last_line != 0;
    /* The index grows with the fleet, and only a borrower needs it. */
    const char *directory = strstr(header->text, "\n" HWPICK__SECTION_HINT " ");
    const char *index = directory ? NULL : strstr(header->text, "\n" HWPICK__ALIKE_KEYWORD " ");
    size_t directory_at = directory ? (size_t)(directory - header->text) : 0;
    out->certain = index != NULL;
    header->len = index ? (size_t)(index - header->text) : 0;
    if (!index && (status = hwpick__profile_header(source, header)) != HWPICK_OK)
        return status;
    out->header_end = header->len;
    if (directory_at && directory_at < header->len) {
        struct directory_walk walk = {
            .rest = {header->text + directory_at + 1, header->len - directory_at - 1},
            .to = header->len};
        status = excerpt_by_directory(source, walk, last_line, machine, out, &out->certain);
        out->header_end = out->certain ? directory_at : out->header_end;
        if (status != HWPICK_OK || out->certain)
            return status;
    }
    return excerpt_by_bisection(source, last_line, machine, out);
}

hwpick_status hwpick__profile_excerpt(const struct hwpick__profile_source *source,
                                      const char *machine, struct hwpick__excerpt *out)
{
    struct hwpick__buffer header = {0};
    *out = (struct hwpick__excerpt){0};
    struct hwpick__profile_source sorted = *source;
    sorted.bytes = source->additions_at ? source->additions_at : source->bytes;
    hwpick_status status = find_excerpt(&sorted, machine, &header, out);
    hwpick__buffer_release(&header);
    return status;
}
