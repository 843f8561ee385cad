#include "command.h"

#include "common/process.h"

#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

static struct {
    struct hwpick__span all;
    struct hwpick__span left;
} program_output;

struct line line_of(const char *fixed)
{
    struct line line = {0};
    struct hwpick__span rest = hwpick__span_of(fixed), word;
    while (hwpick__span_word(&rest, &word))
        line_add(&line, text_of(word));
    return line;
}

void line_add(struct line *line, const char *word)
{
    if (line->count < MAX_WORDS)
        line->words[line->count++] = word;
}

static bool is_among(struct hwpick__span name, const char *names)
{
    struct hwpick__span rest = hwpick__span_of(names), word;
    while (hwpick__span_word(&rest, &word))
        if (hwpick__span_equals(name, word))
            return true;
    return false;
}

void line_add_options(struct line *line, struct hwpick__span input, const char *names)
{
    /* Leaves room for the operands. */
    for (struct hwpick__span name, body;
         line->count < MAX_WORDS / 2 && part_next(&input, &name, &body);) {
        if (!is_among(name, names))
            continue;
        body.len -= !input.at && body.len && body.at[body.len - 1] == '\n';
        const char *word =
            hwpick__arena_printf(input_arena(), "--%.*s%s%.*s", (int)name.len, name.at,
                                 body.len ? "=" : "", (int)body.len, body.at);
        line_add(line, text_of(hwpick__span_of(word)));
    }
}

static void require_json_lines(const char *output)
{
    struct hwpick__span rest = hwpick__span_of(output), line;
    while (hwpick__span_next(&rest, '\n', &line)) {
        json_t *object =
            json_loadb(line.at, line.len, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
        REQUIRE(json_is_object(object) || (!line.len && !rest.len));
        json_decref(object);
    }
}

struct ending line_run(const struct command *command, struct line line)
{
    save_file("stdout", hwpick__span_of(""));
    int outer_fd = dup(STDOUT_FILENO), fd = open("stdout", O_WRONLY);
    REQUIRE(outer_fd >= 0 && fd >= 0 && dup2(fd, STDOUT_FILENO) >= 0);
    struct ending ending = {.status = command_run(command, line.count, (char *const *)line.words)};
    REQUIRE(fflush(stdout) == 0 && dup2(outer_fd, STDOUT_FILENO) >= 0);
    close(fd);
    close(outer_fd);
    set_program_output((struct hwpick__span){0});

    REQUIRE(ending.status >= EXIT_FINE && ending.status < EXIT_SYSTEM);
    ending.output = load_file("stdout");
    require_lines(ending.output);
    for (size_t i = 0; i < line.count && !same_text(line.words[i], "--"); i++)
        if (same_text(line.words[i], "--json"))
            require_json_lines(ending.output);
    return ending;
}

void set_program_output(struct hwpick__span lines)
{
    program_output.all = program_output.left = lines;
}

hwpick_status __wrap_process_run(struct process *process);
hwpick_status __wrap_process_run(struct process *process)
{
    REQUIRE(process->argv[0]);
    if (!program_output.left.len)
        program_output.left = program_output.all;
    struct hwpick__span line;
    if (!hwpick__span_next(&program_output.left, '\n', &line))
        return HWPICK__FAIL(HWPICK_ERR_WORKLOAD, "exited with status 1");
    process->started = true;
    process->wall_ns = 1000 + line.len;
    process->out.len = line.len < PROCESS_KEPT_BYTES ? line.len : PROCESS_KEPT_BYTES;
    memcpy(process->out.tail, line.at, process->out.len);
    return HWPICK_OK;
}

hwpick_status __wrap_hwpick_gpu_ask_drivers(hwpick_context *context,
                                            const struct hwpick_ask_params *params);
hwpick_status __wrap_hwpick_gpu_ask_drivers(hwpick_context *context,
                                            const struct hwpick_ask_params *params)
{
    (void)context;
    (void)params;
    return HWPICK_OK;
}
