#include "machine/capture.h"

#include "base/saved.h"

#include <string.h>

enum { CAPTURE_VERSION = 1 };

static int compare_raw_names(const void *a, const void *b)
{
    return strcmp(((const struct hwpick__raw_fact *)a)->name,
                  ((const struct hwpick__raw_fact *)b)->name);
}

static int compare_raw_facts(const void *a, const void *b)
{
    size_t line_a = ((const struct hwpick__raw_fact *)a)->line;
    size_t line_b = ((const struct hwpick__raw_fact *)b)->line;
    int order = compare_raw_names(a, b);
    return order ? order : (line_a > line_b) - (line_a < line_b);
}

static void capture_sort(struct hwpick__capture *capture)
{
    if (capture->count)
        qsort(capture->facts, capture->count, sizeof *capture->facts, compare_raw_facts);
}

static void capture_append(struct hwpick__capture *capture, struct hwpick__span name,
                           struct hwpick__span value, size_t line)
{
    const char *name_copy = hwpick__arena_strndup(&capture->arena, name.at, name.len);
    value.at = hwpick__arena_strndup(&capture->arena, value.at, value.len);
    if (name_copy && value.at &&
        hwpick__reserve(&capture->facts, &capture->capacity, capture->count + 1,
                        sizeof *capture->facts))
        capture->facts[capture->count++] = (struct hwpick__raw_fact){name_copy, value, line};
    else
        capture->arena.failed = true;
}

void hwpick__capture_add(struct hwpick__capture *capture, const char *name,
                         struct hwpick__span value)
{
    capture_append(capture, hwpick__span_of(name), value, capture->count);
}

const struct hwpick__raw_fact *hwpick__capture_find(const struct hwpick__capture *capture,
                                                    const char *name)
{
    struct hwpick__raw_fact key = {.name = name};
    return capture->count
               ? bsearch(&key, capture->facts, capture->count, sizeof key, compare_raw_names)
               : NULL;
}

void hwpick__capture_release(struct hwpick__capture *capture)
{
    free(capture->facts);
    hwpick__arena_release(&capture->arena);
    *capture = (struct hwpick__capture){0};
}

static void capture_write_value(struct hwpick__span value, struct hwpick__buffer *out)
{
    bool one_line = !memchr(value.at, '\n', value.len);
    for (struct hwpick__span line; hwpick__span_next(&value, '\n', &line);) {
        hwpick__buffer_puts(out, one_line ? " " : "\n| ");
        hwpick__buffer_add(out, line.at, line.len);
    }
}

hwpick_status hwpick__capture_write(struct hwpick__capture *capture, struct hwpick__buffer *out)
{
    capture_sort(capture);
    hwpick__buffer_printf(out, "hwpick-capture %d\n", CAPTURE_VERSION);
    for (size_t i = 0; i < capture->count; i++) {
        const struct hwpick__raw_fact *fact = &capture->facts[i];
        if (i && compare_raw_names(fact - 1, fact) == 0)
            continue;
        hwpick__buffer_puts(out, fact->name);
        capture_write_value(fact->value, out);
        hwpick__buffer_puts(out, "\n");
    }
    hwpick__buffer_puts(out, "end\n");
    if (out->failed || capture->arena.failed)
        return HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "out of memory");
    return HWPICK_OK;
}

struct capture_reader {
    struct hwpick__span rest;
    size_t line;
    const char *place;
};

/* Skips blank lines and comments. */
static bool capture_next_line(struct capture_reader *reader, struct hwpick__span *line)
{
    while (hwpick__span_next(&reader->rest, '\n', line)) {
        reader->line++;
        *line = hwpick__span_trim(*line);
        if (line->len && line->at[0] != '#')
            return true;
    }
    return false;
}

static hwpick_status capture_damaged(const struct capture_reader *reader, const char *cause)
{
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s:%zu: %s", reader->place,
                        reader->line ? reader->line : 1, cause);
}

static hwpick_status capture_read_header(struct capture_reader *reader)
{
    struct hwpick__span line;
    uint64_t version;
    if (!capture_next_line(reader, &line) || !hwpick__span_skip(&line, "hwpick-capture") ||
        !hwpick__parse_u64(hwpick__span_trim(line), &version) || version == 0)
        return capture_damaged(reader, "not a capture: expected 'hwpick-capture 1'");
    if (version > CAPTURE_VERSION)
        return hwpick__fail_newer(reader->place, reader->line, "capture", version, CAPTURE_VERSION);
    return HWPICK_OK;
}

/* Appends the lines that start with '|'. */
static void capture_read_continued(struct capture_reader *reader, struct hwpick__buffer *value)
{
    struct capture_reader ahead = *reader;
    struct hwpick__span line;
    while (capture_next_line(&ahead, &line) && hwpick__span_skip(&line, "|")) {
        hwpick__span_skip(&line, " ");
        if (value->len)
            hwpick__buffer_puts(value, "\n");
        hwpick__buffer_add(value, line.at, line.len);
        *reader = ahead;
    }
}

static hwpick_status capture_read_fact(struct hwpick__capture *capture,
                                       struct capture_reader *reader, struct hwpick__span line)
{
    struct hwpick__span name;
    hwpick__span_word(&line, &name);
    if (!hwpick__is_letter(name.at[0]) || !memchr(name.at, '/', name.len) ||
        !hwpick__is_printable(name))
        return capture_damaged(reader, "expected a fact's name, such as os/arch, and its value");
    size_t first_line = reader->line;
    struct hwpick__buffer value = {0};
    line = hwpick__span_trim(line);
    hwpick__buffer_add(&value, line.at, line.len);
    capture_read_continued(reader, &value);
    if (value.failed)
        capture->arena.failed = true;
    else
        capture_append(capture, name, hwpick__text_of(&value), first_line);
    hwpick__buffer_release(&value);
    return capture->arena.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static hwpick_status capture_check_names(struct hwpick__capture *capture, const char *place)
{
    capture_sort(capture);
    for (size_t i = 1; i < capture->count; i++) {
        const struct hwpick__raw_fact *fact = &capture->facts[i];
        if (compare_raw_names(fact - 1, fact) == 0)
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s:%zu: %.200s was already given on line %zu",
                                place, fact->line, fact->name, fact[-1].line);
    }
    return HWPICK_OK;
}

/* Takes a copy, to leave the caller's reader where it is. */
static hwpick_status capture_check_bytes(struct capture_reader reader)
{
    for (struct hwpick__span line; capture_next_line(&reader, &line);)
        for (size_t i = 0; i < line.len; i++)
            if ((unsigned char)line.at[i] < ' ' && line.at[i] != '\t')
                return capture_damaged(&reader, "this line has a control character");
    return HWPICK_OK;
}

static hwpick_status capture_read(struct hwpick__capture *capture, struct hwpick__span text,
                                  const char *place)
{
    struct capture_reader reader = {text, 0, place};
    hwpick_status status = capture_read_header(&reader);
    if (status == HWPICK_OK)
        status = capture_check_bytes(reader);
    for (struct hwpick__span line; status == HWPICK_OK;) {
        bool more = capture_next_line(&reader, &line);
        if (more && hwpick__span_is(line, "end"))
            break;
        if (!more || !reader.rest.len)
            return capture_damaged(&reader, "the capture is cut short: there is no 'end' line");
        status = capture_read_fact(capture, &reader, line);
    }
    struct hwpick__span extra;
    if (status == HWPICK_OK && capture_next_line(&reader, &extra))
        return capture_damaged(&reader, "there is more after the 'end' line");
    return status == HWPICK_OK ? capture_check_names(capture, place) : status;
}

hwpick_status hwpick__capture_parse(struct hwpick__capture *capture, struct hwpick__span text,
                                    const char *place)
{
    struct hwpick__buffer copy = {0};
    hwpick__buffer_add(&copy, text.at, text.len);
    hwpick_status status =
        copy.failed ? HWPICK_ERR_NO_MEMORY : hwpick__saved_accept(&copy, place, HWPICK__A_CAPTURE);
    if (status == HWPICK_OK)
        status = capture_read(capture, hwpick__text_of(&copy), place);
    hwpick__buffer_release(&copy);
    return status;
}
