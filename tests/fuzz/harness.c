#include "harness.h"

#include "base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

enum { PATH_BYTES = 4096, MAX_VARIABLES = 64, MAX_FILE_BYTES = 1 << 30 };

static const struct {
    const char *name;
    fuzz_fn *run;
} targets[] = {
    {"arguments", fuzz_arguments}, {"baselines", fuzz_baselines},
    {"catalog", fuzz_catalog},     {"expression", fuzz_expression},
    {"machine", fuzz_machine},     {"profile", fuzz_profile},
    {"result", fuzz_result},       {"system", fuzz_system},
    {"timings", fuzz_timings},     {"tune", fuzz_tune},
    {"variables", fuzz_variables},
};

static struct {
    char folder[PATH_BYTES];
    int outer_folder_fd;
    int report_fd; /* libFuzzer closes stderr, to silence the commands. */
    bool has_files;

    char *environment[MAX_VARIABLES + 1];
    size_t variable_count;
    struct hwpick__arena arena;
    char **texts;
    size_t text_count;
    size_t text_capacity;
} harness;

void fuzz_fail(const char *condition, const char *file, int line)
{
    dprintf(harness.report_fd, "%s:%d: does not hold: %s\nthe latest message: %s\n", file, line,
            condition, hwpick_last_error());
    abort();
}

static int remove_inner_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info;
    (void)kind;
    return walk->level ? remove(path) : 0;
}

static void remove_folder(void)
{
    rmdir(harness.folder);
}

fuzz_fn *fuzz_start(const char *name)
{
    harness.report_fd = dup(STDERR_FILENO);
    harness.outer_folder_fd = open(".", O_RDONLY | O_DIRECTORY);
    const char *temp = getenv("TMPDIR");
    snprintf(harness.folder, sizeof harness.folder, "%s/hwpick-fuzz-XXXXXX", temp ? temp : "/tmp");
    REQUIRE(harness.outer_folder_fd >= 0 && mkdtemp(harness.folder) && atexit(remove_folder) == 0);
    for (size_t i = 0; i < HWPICK__COUNT(targets); i++)
        if (same_text(name, targets[i].name))
            return targets[i].run;
    fprintf(stderr, "name a target:");
    for (size_t i = 0; i < HWPICK__COUNT(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fprintf(stderr, "\n");
    exit(2);
}

void fuzz_run(fuzz_fn *target, struct hwpick__span input)
{
    char **outer_environment = environ;
    environ = harness.environment;
    REQUIRE(chdir(harness.folder) == 0);
    hwpick__set_error("%s", "");

    target(input);

    if (harness.has_files)
        REQUIRE(nftw(".", remove_inner_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
    harness.has_files = false;
    REQUIRE(fchdir(harness.outer_folder_fd) == 0);
    environ = outer_environment;
    harness.environment[harness.variable_count = 0] = NULL;
    hwpick__arena_release(&harness.arena);
    while (harness.text_count)
        free(harness.texts[--harness.text_count]);
}

bool accepted(hwpick_status status)
{
    if (status == HWPICK_OK)
        return true;
    REQUIRE(status == HWPICK_ERR_INVALID || status == HWPICK_ERR_DAMAGED ||
            status == HWPICK_ERR_TOO_NEW);
    REQUIRE(*hwpick_last_error() && hwpick__is_printable(hwpick__span_of(hwpick_last_error())));
    return false;
}

void require_lines(const char *text)
{
    struct hwpick__span rest = hwpick__span_of(text), line;
    while (hwpick__span_next(&rest, '\n', &line))
        REQUIRE(hwpick__is_printable(line));
}

void require_log_line(void *user, hwpick_log_level level, const char *message)
{
    (void)user;
    (void)level;
    REQUIRE(*message && hwpick__is_printable(hwpick__span_of(message)));
}

bool part_next(struct hwpick__span *rest, struct hwpick__span *name, struct hwpick__span *body)
{
    static const char mark[] = "\n== ";
    if (!rest->at)
        return false;
    *name = (struct hwpick__span){rest->at, 0};
    if (hwpick__span_skip(rest, mark)) {
        const char *line_end = memchr(rest->at, '\n', rest->len);
        *name =
            (struct hwpick__span){rest->at, line_end ? (size_t)(line_end - rest->at) : rest->len};
        *rest = (struct hwpick__span){rest->at + name->len, rest->len - name->len};
    }
    const char *next = memmem(rest->at, rest->len, mark, strlen(mark));
    *body = (struct hwpick__span){rest->at, next ? (size_t)(next - rest->at) : rest->len};
    *rest = (struct hwpick__span){next, rest->len - body->len};
    if (name->len)
        hwpick__span_skip(body, "\n");
    return true;
}

struct hwpick__span part_of(struct hwpick__span input, const char *name)
{
    for (struct hwpick__span found, body; part_next(&input, &found, &body);)
        if (hwpick__span_is(found, name))
            return body;
    return (struct hwpick__span){0};
}

const char *part_text(struct hwpick__span input, const char *name)
{
    struct hwpick__span part = part_of(input, name);
    /* An editor ends the last part with a newline. */
    if (part.len && part.at + part.len == input.at + input.len && part.at[part.len - 1] == '\n')
        part.len--;
    return text_of(part);
}

bool part_save(struct hwpick__span input, const char *name)
{
    struct hwpick__span part = part_of(input, name);
    if (part.at)
        save_file(name, part);
    return part.at != NULL;
}

void save_file(const char *path, struct hwpick__span contents)
{
    harness.has_files = true;
    REQUIRE_OK(hwpick__file_make_parents(path));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(fd >= 0 && write(fd, contents.at, contents.len) == (ssize_t)contents.len);
    REQUIRE(close(fd) == 0);
}

const char *load_file(const char *path)
{
    struct hwpick__buffer contents = {0};
    hwpick_status status = hwpick__file_read(path, MAX_FILE_BYTES, &contents);
    REQUIRE(status == HWPICK_OK || status == HWPICK_ERR_NOT_FOUND);
    const char *text =
        status == HWPICK_OK ? text_of((struct hwpick__span){contents.text, contents.len}) : NULL;
    hwpick__buffer_release(&contents);
    return text;
}

void set_variable(const char *name, const char *value)
{
    if (!value)
        return;
    REQUIRE(harness.variable_count < MAX_VARIABLES);
    harness.environment[harness.variable_count++] =
        hwpick__arena_printf(&harness.arena, "%s=%s", name, value);
    harness.environment[harness.variable_count] = NULL;
}

struct hwpick__arena *input_arena(void)
{
    return &harness.arena;
}

const char *text_of(struct hwpick__span span)
{
    if (!span.at)
        return NULL;
    REQUIRE(hwpick__reserve(&harness.texts, &harness.text_capacity, harness.text_count + 1,
                            sizeof *harness.texts));
    char *text = hwpick__strndup(span.at, span.len);
    REQUIRE(text);
    return harness.texts[harness.text_count++] = text;
}
