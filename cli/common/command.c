#include "common/command.h"

#include "base/alloc.h"
#include "base/text.h"
#include "common/message.h"

#include <stdarg.h>
#include <string.h>

/* The running command as it is typed: "hwpick gate check". */
static char full_name[128];

static void enter(const struct command *command)
{
    size_t len = strlen(full_name);
    snprintf(full_name + len, sizeof full_name - len, "%s%s", len ? " " : "", command->name);
}

int command_misused(const char *format, ...)
{
    char message[HWPICK__MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    report_error(EXIT_BAD_INPUT, "%s", message);
    print_line(stderr, "See '%s --help'.", full_name);
    return EXIT_BAD_INPUT;
}

static void print_usage(FILE *stream, const struct command *command)
{
    const char *usage = command->subcommands ? "COMMAND [OPTION...]" : command->usage;
    struct hwpick__span rest = hwpick__span_of(usage && *usage ? usage : "[OPTION...]");
    struct hwpick__span form;
    for (const char *label = "Usage:"; hwpick__span_next(&rest, '\n', &form); label = "")
        fprintf(stream, "%-6s %s %.*s\n", label, full_name, HWPICK__SHOW(form));
}

static void print_help(FILE *stream, const struct command *command)
{
    print_usage(stream, command);
    fprintf(stream, "\n%s.\n\n", command->summary);
    if (command->subcommands) {
        fputs("Commands:\n", stream);
        for (const struct command *const *sub = command->subcommands; *sub; sub++)
            fprintf(stream, "  %-10s  %s\n", (*sub)->name, (*sub)->summary);
        fprintf(stream,
                "\n'%s COMMAND --help' describes one. 'hwpick --version' gives the version.\n",
                full_name);
    } else {
        options_print_help(stream, command->options, command->option_count);
    }
    if (command->details)
        fprintf(stream, "\n%s\n", command->details);
}

static int run_leaf(const struct command *command, size_t word_count, char *const *words)
{
    struct hwpick__arena arena = {0};
    struct option_parser parser = {
        .options = command->options,
        .option_count = command->option_count,
        .settings = hwpick__arena_alloc(&arena, 1, command->settings_size),
        .arena = &arena,
    };
    hwpick_status status =
        parser.settings ? options_parse(&parser, word_count, words) : HWPICK_ERR_NO_MEMORY;
    int exit_status = EXIT_FINE;
    if (parser.wants_help)
        print_help(stdout, command);
    else if (status == HWPICK_ERR_INVALID)
        exit_status = command_misused("%s", hwpick_last_error());
    else if (status != HWPICK_OK)
        exit_status = report_status(status);
    else if (parser.operands.count && !command->takes_operands)
        exit_status = command_misused("unexpected argument '%s'", parser.operands.items[0]);
    else
        exit_status = command->run(parser.settings, &parser.operands);
    hwpick__arena_release(&arena);
    return exit_status;
}

static const struct command *find_subcommand(const struct command *command, const char *name)
{
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(name)};
    for (const struct command *const *sub = command->subcommands; *sub; sub++) {
        if (strcmp((*sub)->name, name) == 0)
            return *sub;
        hwpick__nearest_offer(&nearest, (*sub)->name);
    }
    command_misused("unknown command '%s'%s", name, suggest(&nearest, "").text);
    return NULL;
}

int command_run(const struct command *root, size_t word_count, char *const *words)
{
    const struct command *command = root;
    bool wants_help = false;
    enter(command);
    size_t at = 0;
    for (; command->subcommands && at < word_count; at++) {
        if (strcmp(words[at], "--version") == 0) {
            printf("hwpick %s\n", hwpick_version());
            return EXIT_FINE;
        }
        if (options_is_help(words[at]) || strcmp(words[at], "help") == 0) {
            wants_help = true;
            continue;
        }
        command = find_subcommand(command, words[at]);
        if (!command)
            return EXIT_BAD_INPUT;
        enter(command);
    }
    if (!wants_help && !command->subcommands)
        return run_leaf(command, word_count - at, words + at);
    print_help(wants_help ? stdout : stderr, command);
    return wants_help ? EXIT_FINE : EXIT_BAD_INPUT;
}
