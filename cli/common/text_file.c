#include "common/text_file.h"

#include "base/update.h"
#include "common/message.h"

#include <errno.h>
#include <string.h>

const char *text_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* Not by way of /dev/stdin, which rewinds a file and cannot open a socket. */
static hwpick_status read_standard_input(size_t max_bytes, struct hwpick__buffer *out)
{
    do {
        char chunk[4096];
        hwpick__buffer_add(out, chunk, fread(chunk, 1, sizeof chunk, stdin));
        if (ferror(stdin))
            return hwpick__fail_errno(errno, "read", "standard input");
        if (out->len > max_bytes)
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                                "standard input is larger than the limit of %sB",
                                hwpick__size_text(max_bytes).text);
    } while (!feof(stdin) && !out->failed);
    return out->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

hwpick_status text_file_load(const char *path, size_t max_bytes, struct hwpick__buffer *out)
{
    return as_input(strcmp(path, "-") == 0 ? read_standard_input(max_bytes, out)
                                           : hwpick__file_read(path, max_bytes, out));
}

/* Of a colour or cursor code, a title or link, or a change of character set. */
static size_t escape_length(const char *at)
{
    size_t len = 2;
    if (at[1] == ']') {
        len += strcspn(at + len, "\a\033\n");
        return len + (at[len] == '\a');
    }
    if (at[1] != '[' && at[1] != '(')
        return at[1] == '\\' ? 2 : 1;
    while (at[1] == '[' && at[len] >= ' ' && at[len] < '@')
        len++;
    return len + (at[len] >= '@' && at[len] <= '~');
}

/* A downloaded GitHub Actions log starts each line with "2024-05-01T12:00:00.1234567Z ". */
static size_t timestamp_length(const char *at)
{
    static const char shape[] = "0000-00-00T00:00:00.0000000Z ";
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '0' ? !hwpick__is_digit(at[i]) : at[i] != shape[i])
            return 0;
    return sizeof shape - 1;
}

static void strip_decoration(struct hwpick__buffer *buffer)
{
    char *text = buffer->text, *out = text;
    for (const char *at = text + timestamp_length(text); *at;) {
        size_t len = strcspn(at, "\033\n");
        bool ends_line = at[len] == '\n';
        memmove(out, at, len + ends_line);
        out += len + ends_line;
        at += len + ends_line;
        at += ends_line ? timestamp_length(at) : *at ? escape_length(at) : 0;
    }
    *out = '\0';
    buffer->len = (size_t)(out - text);
}

hwpick_status text_file_decode(const char *path, const char *wanted, size_t max_bytes,
                               struct hwpick__buffer *text)
{
    const char *name = text_file_name(path);
    hwpick_status status = hwpick__saved_accept(text, name, wanted);
    if (status != HWPICK_OK)
        return status;
    if (text->len > max_bytes)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is larger, as UTF-8, than the limit of %sB",
                            name, hwpick__size_text(max_bytes).text);
    strip_decoration(text);
    return HWPICK_OK;
}

hwpick_status text_file_read(const char *path, const char *wanted, size_t max_bytes,
                             struct hwpick__buffer *out)
{
    hwpick_status status = text_file_load(path, max_bytes, out);
    return status == HWPICK_OK ? text_file_decode(path, wanted, max_bytes, out) : status;
}

hwpick_status text_file_write(const char *path, const char *text, size_t len)
{
    struct hwpick__update update;
    hwpick_status status = hwpick__update_begin(&update, path, 10000 * HWPICK_MS);
    if (status == HWPICK_OK)
        status = hwpick__update_commit(&update, text, len);
    hwpick__update_end(&update);
    return status;
}
