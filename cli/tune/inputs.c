#include "inputs.h"

#include "base/file.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { MOST_INPUTS = 2048, MOST_FOLDERS = 32, MOST_TEXT_BYTES = 1 << 20 };

/* Where a name was found, which decides what it may stand for. */
enum setting { IN_COMMAND, IN_SCRIPT, IN_PYTHON, IN_SOURCE, IN_DATA };

static bool is_of_system(const char *path)
{
    struct hwpick__span rest = hwpick__span_of(path);
    if (hwpick__span_skip(&rest, "/usr/local/"))
        return false;
    return hwpick__span_skip(&rest, "/usr/") || hwpick__span_skip(&rest, "/bin/") ||
           hwpick__span_skip(&rest, "/sbin/") || hwpick__span_skip(&rest, "/lib/");
}

/* The kernel's files change by themselves, and ours with the search. */
static bool is_no_input(const struct inputs *inputs, const char *path, const struct stat *about)
{
    if (!about->st_size || strncmp(path, "/sys/", 5) == 0 || strncmp(path, "/proc/", 6) == 0 ||
        paths_are_same(path, inputs->journal_path))
        return true;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat stream;
        if (fstat(fd, &stream) == 0 && stream.st_dev == about->st_dev &&
            stream.st_ino == about->st_ino)
            return true;
    }
    return false;
}

/* Returns whether there is such a file. Running out of memory fails the arena. */
static bool add_file(struct inputs *inputs, const char *kind, const char *name, const char *path)
{
    struct stat about;
    if (!digest_examine(path, &about))
        return false;
    char key[PATH_MAX];
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    snprintf(key, sizeof key, "%s%s", kind, name);
    hwpick__make_printable(key);
    for (size_t i = 0; i < inputs->count; i++)
        if (strcmp(inputs->items[i].name, key) == 0)
            return true;
    if (inputs->count == MOST_INPUTS || is_no_input(inputs, path, &about))
        return true;
    struct input input = {.name = hwpick__arena_strdup(&inputs->arena, key),
                          .path = hwpick__arena_strdup(&inputs->arena, path),
                          .is_output = inputs->after_evaluation};
    inputs->arena.failed |=
        !hwpick__reserve(&inputs->items, &inputs->capacity, inputs->count + 1, sizeof input);
    if (!inputs->arena.failed)
        inputs->items[inputs->count++] = input;
    return true;
}

struct path_text {
    char text[PATH_MAX];
};

static struct path_text path_in(struct hwpick__span folder, const char *name, const char *suffix)
{
    struct path_text path;
    int len = snprintf(path.text, sizeof path.text, "%.*s%s%s%s", (int)folder.len,
                       folder.len ? folder.at : "", folder.len ? "/" : "", name, suffix);
    if (len < 0 || (size_t)len >= sizeof path.text)
        *path.text = '\0';
    return path;
}

static void add_in(struct inputs *inputs, struct hwpick__span folder, const char *name,
                   const char *suffix)
{
    struct path_text path = path_in(folder, name, suffix);
    add_file(inputs, "", path.text, path.text);
}

/* `home` is the folder of the file that has the name. */
static void add_anywhere(struct inputs *inputs, struct hwpick__span home, const char *name,
                         const char *suffix)
{
    add_in(inputs, (struct hwpick__span){0}, name, suffix);
    if (home.len)
        add_in(inputs, home, name, suffix);
    for (size_t i = 0; *name != '/' && i < inputs->folders.count; i++)
        add_in(inputs, hwpick__span_of(inputs->folders.items[i]), name, suffix);
}

/* The words of a script are not searched for among the system's tools, which are many. */
static void add_from_path(struct inputs *inputs, const char *name, enum setting setting)
{
    struct hwpick__span rest = hwpick__span_of(getenv("PATH"));
    for (struct hwpick__span folder; hwpick__span_next(&rest, ':', &folder);) {
        struct path_text path = path_in(folder, name, "");
        if (digest_probed(access(path.text, X_OK) == 0, path.text) &&
            ((setting != IN_COMMAND && is_of_system(path.text)) ||
             add_file(inputs, "PATH:", name, path.text)))
            return;
    }
}

static void add_module(struct inputs *inputs, struct hwpick__span home, const char *name)
{
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "%s", name + strspn(name, "."));
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '/';
    add_anywhere(inputs, home, path, ".py");
    add_anywhere(inputs, home, path, "/__init__.py");
}

static void add_name(struct inputs *inputs, struct hwpick__span home, const char *name,
                     enum setting setting)
{
    static const char *const makefiles[] = {"GNUmakefile", "makefile", "Makefile"};
    const char *slash = strrchr(name, '/');
    if (setting == IN_SOURCE && !strchr(name, '.'))
        return;
    add_anywhere(inputs, home, name, "");
    if (setting == IN_SOURCE)
        return;
    /* As in "$HERE/kernel". */
    if (slash && setting != IN_COMMAND)
        add_in(inputs, home, slash + 1, "");
    if (!slash && setting != IN_PYTHON)
        add_from_path(inputs, name, setting);
    if (!slash && setting != IN_SCRIPT)
        add_module(inputs, home, name);
    for (size_t i = 0; strcmp(name, "make") == 0 && i < HWPICK__COUNT(makefiles); i++)
        add_anywhere(inputs, home, makefiles[i], "");
}

static void add_folder(struct inputs *inputs, const char *name)
{
    struct stat about;
    name += strncmp(name, "-I", 2) == 0 || strncmp(name, "-L", 2) == 0 ? 2 : 0;
    if (inputs->folders.count < MOST_FOLDERS && name[strspn(name, "./")] && !is_of_system(name) &&
        digest_probed(stat(name, &about) == 0, name) && S_ISDIR(about.st_mode) &&
        !names_include(&inputs->folders, name))
        names_add(&inputs->arena, &inputs->folders, hwpick__arena_strdup(&inputs->arena, name));
}

static void add_names(struct inputs *inputs, struct hwpick__span home, struct hwpick__span text,
                      enum setting setting)
{
    for (char name[NAME_BYTES]; next_name(&text, name);) {
        if (setting == IN_SCRIPT)
            add_folder(inputs, name);
        add_name(inputs, home, name, setting);
    }
}

static void add_command(struct inputs *inputs, struct words command)
{
    for (size_t i = 0; i < command.count; i++) {
        struct hwpick__span rest = hwpick__span_of(command.items[i]);
        for (char name[NAME_BYTES]; next_name(&rest, name);)
            add_folder(inputs, name);
    }
    for (size_t i = 0; i < command.count; i++) {
        /* Whole, a name may have any character. */
        add_file(inputs, "", command.items[i], command.items[i]);
        add_names(inputs, (struct hwpick__span){0}, hwpick__span_of(command.items[i]), IN_COMMAND);
    }
}

static enum setting setting_of(const char *path, const char *text)
{
    static const char sources[] = "c cc cpp cxx cu cuh h hh hpp hxx inc inl cl hip metal comp glsl "
                                  "f f90 F90 js mjs jl lua rb pl R";
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *suffix = strrchr(name, '.') ? strrchr(name, '.') + 1 : "";
    bool is_script = strncmp(text, "#!", 2) == 0;
    if (strcmp(suffix, "py") == 0 || (is_script && memmem(text, strcspn(text, "\n"), "python", 6)))
        return IN_PYTHON;
    if (is_script || strstr(name, "akefile") ||
        hwpick__list_has(hwpick__span_of("sh bash mk"), ' ', suffix))
        return IN_SCRIPT;
    return hwpick__list_has(hwpick__span_of(sources), ' ', suffix) ? IN_SOURCE : IN_DATA;
}

static hwpick_status follow_text(struct inputs *inputs, const char *path)
{
    struct hwpick__buffer text = {0};
    hwpick_status status = hwpick__file_read(path, MOST_TEXT_BYTES, &text);
    enum setting setting = status == HWPICK_OK ? setting_of(path, text.text) : IN_DATA;
    const char *slash = strrchr(path, '/');
    if (setting != IN_DATA)
        add_names(inputs, (struct hwpick__span){path, slash ? (size_t)(slash - path) : 0},
                  hwpick__text_of(&text), setting);
    hwpick__buffer_release(&text);
    /* It may have gone or grown since it was seen. */
    return status == HWPICK_ERR_NOT_FOUND || status == HWPICK_ERR_DAMAGED ? HWPICK_OK : status;
}

/* The first that exists goes by the library's name, so that another in its place is a change. The
 * others count too: the loader may prefer them, say because the command sets LD_LIBRARY_PATH. */
static hwpick_status add_library(struct inputs *inputs, struct hwpick__arena *arena,
                                 const struct libraries *libraries, const char *name)
{
    if (strchr(name, '/')) {
        add_file(inputs, "", name, name);
        return HWPICK_OK;
    }
    struct names paths = {0};
    for (size_t i = 0; i < libraries->folders.count; i++)
        names_add(arena, &paths, path_join(arena, libraries->folders.items[i], name));
    hwpick_status status = libraries_of_system(arena, &inputs->library_cache, name, &paths);
    bool is_found = false;
    for (size_t i = 0; status == HWPICK_OK && i < paths.count; i++)
        is_found |= add_file(inputs, is_found ? "" : "lib:", is_found ? paths.items[i] : name,
                             paths.items[i]);
    add_anywhere(inputs, (struct hwpick__span){0}, name, "");
    return status;
}

static hwpick_status follow(struct inputs *inputs, const char *path, const struct stat *about)
{
    struct hwpick__arena arena = {0};
    struct libraries libraries;
    hwpick_status status = libraries_read(&arena, path, &libraries);
    for (size_t i = 0; status == HWPICK_OK && i < libraries.names.count; i++)
        status = add_library(inputs, &arena, &libraries, libraries.names.items[i]);
    hwpick__arena_release(&arena);
    bool may_be_text = !libraries.names.count && about->st_size <= MOST_TEXT_BYTES &&
                       !is_of_system(path) && digest_probed(access(path, R_OK) == 0, path);
    return status == HWPICK_OK && may_be_text ? follow_text(inputs, path) : status;
}

/* A file that changes with most evaluations is written by them. One that seldom does is being
 * edited or rebuilt by someone else. */
static hwpick_status examine(struct inputs *inputs, size_t index)
{
    struct input *input = &inputs->items[index];
    struct stat about;
    if ((input->is_output && input->is_followed) || !digest_examine(input->path, &about) ||
        digest_stamp(&about) == input->stamp)
        return HWPICK_OK;
    input->changes += input->stamp != 0;
    input->is_output |= input->evaluations && 2 * input->changes > input->evaluations;
    input->stamp = digest_stamp(&about);
    input->is_followed = true;
    hwpick_status status =
        input->is_output ? HWPICK_OK : digest_file(input->path, &about, &input->digest);
    return status == HWPICK_OK ? follow(inputs, input->path, &about) : status;
}

static hwpick_status look(struct inputs *inputs, const struct tune *tune, const char *const *values)
{
    struct hwpick__arena arena = {0};
    hwpick_status status = HWPICK_OK;
    for (enum tune_step step = 0; status == HWPICK_OK && step < STEP_COUNT; step++) {
        struct words command;
        status = steps_fill(tune, step, values, &arena, &command);
        if (status == HWPICK_OK)
            add_command(inputs, command);
    }
    hwpick__arena_release(&arena);
    /* What a new file names, such as the libraries of a built program, need not be new itself. */
    inputs->after_evaluation = false;
    for (size_t i = 0; status == HWPICK_OK && i < inputs->count; i++)
        status = examine(inputs, i);
    if (status == HWPICK_OK)
        status = digest_trouble();
    return inputs->arena.failed ? HWPICK_ERR_NO_MEMORY : status;
}

hwpick_status inputs_look_before(struct inputs *inputs, const struct tune *tune,
                                 const char *const *values)
{
    return look(inputs, tune, values);
}

hwpick_status inputs_look_after(struct inputs *inputs, const struct tune *tune,
                                const char *const *values)
{
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i].evaluations++;
    inputs->after_evaluation = true;
    return look(inputs, tune, values);
}

void inputs_release(struct inputs *inputs)
{
    free(inputs->items);
    hwpick__buffer_release(&inputs->library_cache);
    hwpick__arena_release(&inputs->arena);
}
