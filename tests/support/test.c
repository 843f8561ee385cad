#include "support/test.h"

#include "base/alloc.h"
#include "base/file.h"

static struct hwpick__arena files_read;

void check_status(hwpick_status actual, hwpick_status expected, const char *file, int line)
{
    if (actual == expected)
        return;
    print_error("got '%s' (%s), expected '%s'\n", hwpick_status_name(actual), hwpick_last_error(),
                hwpick_status_name(expected));
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" is not in:\n%s\n", part, text ? text : "(null)");
    _fail(file, line);
}

void check_at_most(double value, double limit, const char *file, int line)
{
    if (value <= limit)
        return;
    print_error("%g is above %g\n", value, limit);
    _fail(file, line);
}

int scratch_enter(void **state)
{
    (void)state;
    return system_enter_scratch() ? 0 : -1;
}

int scratch_leave(void **state)
{
    (void)state;
    hwpick__arena_release(&files_read);
    return system_leave_scratch() ? 0 : -1;
}

void skip_on_windows(const char *what)
{
    if (!ON_WINDOWS)
        return;
    print_message("This test needs %s, which Windows lacks.\n", what);
    skip();
}

void write_file(const char *path, const char *text)
{
    assert_ok(hwpick__file_make_parents(path));
    FILE *file = system_create_file(path);
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

const char *keep_text(struct hwpick__buffer *text)
{
    assert_false(text->failed);
    const char *kept = hwpick__arena_strdup(&files_read, hwpick__text_of(text).at);
    hwpick__buffer_release(text);
    return kept;
}

const char *read_file(const char *path)
{
    struct hwpick__buffer contents = {0};
    assert_ok(hwpick__file_read(path, SIZE_MAX, &contents));
    return keep_text(&contents);
}

void record_log(void *user, hwpick_log_level level, const char *message)
{
    struct log_record *record = user;
    size_t used = strlen(record->text);
    record->warnings += level == HWPICK_LOG_WARNING;
    snprintf(record->text + used, sizeof record->text - used, "%s\n", message);
}
