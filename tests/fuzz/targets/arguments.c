/* Command lines: every command's options, the splitting of commands, placeholders and sizes.
 * Parts: words, one a line; "command", to split; options of `calibrate --variant`, with "output",
 * what its commands print, and "calls", a CSV of them. */
#include "base/buffer.h"
#include "command.h"
#include "common/words.h"

static const struct command *const commands[] = {
    &calibrate_command,
    &cores_command,
    &evaluate_command,
    &explain_command,
    &gate_command,
    &identify_command,
    &measure_command,
    &merge_command,
    &policy_command,
    &probe_command,
    &report_command,
    &tune_command,
    NULL,
};

/* Only parses, since these words may name any file. */
static void parse_options(const struct command *command, const struct line *line)
{
    for (const struct command *const *sub = command->subcommands; sub && *sub; sub++)
        parse_options(*sub, line);
    if (command->subcommands)
        return;
    struct option_parser parser = {
        .options = command->options,
        .option_count = command->option_count,
        .settings = hwpick__alloc(1, command->settings_size),
        .arena = input_arena(),
    };
    if (accepted(options_parse(&parser, line->count, (char *const *)line->words)) &&
        !parser.wants_help)
        REQUIRE(parser.operands.before_dashes <= parser.operands.count &&
                parser.operands.count <= line->count);
    free(parser.settings);
}

static const char *quoted(struct words words)
{
    struct hwpick__buffer out = {0};
    for (size_t i = 0; i < words.count; i++) {
        hwpick__buffer_puts(&out, " '");
        for (const char *at = words.items[i]; *at; at++)
            hwpick__buffer_add(&out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        hwpick__buffer_puts(&out, "'");
    }
    const char *text = text_of(hwpick__span_of(out.text));
    hwpick__buffer_release(&out);
    return text;
}

static void require_words_stay_whole(const char *command)
{
    struct words words, again, filled;
    if (!accepted(words_split(input_arena(), command, &words)))
        return;
    REQUIRE_OK(words_split(input_arena(), quoted(words), &again));
    /* A value is text, even if it looks like a command or a placeholder. */
    const struct placeholder placeholders[] = {{"size", command, false}, {"n", "{size}", true}};
    REQUIRE_OK(words_fill(input_arena(), words, placeholders, 2, &filled));
    REQUIRE(again.count == words.count && filled.count == words.count);
    REQUIRE(!filled.items[filled.count]);
    for (size_t i = 0; i < words.count; i++) {
        REQUIRE(same_text(again.items[i], words.items[i]));
        if (strstr(words.items[i], "{size}"))
            REQUIRE(strstr(filled.items[i], command));
        else if (!strstr(words.items[i], "{n}"))
            REQUIRE(same_text(filled.items[i], words.items[i]));
    }
}

static void calibrate_commands(struct hwpick__span input)
{
    set_variable("HWPICK_LOCK", "lock");
    set_program_output(part_of(input, "output"));
    struct line line = line_of("--profile=p --op=op --budget=1ms");
    line_add_options(&line, input,
                     "variant sizes where dims metric check no-check needs valid when "
                     "variant-version json");
    if (part_of(input, "calls").at) {
        save_file("c.csv", part_of(input, "calls"));
        line_add(&line, "--calls=c.csv");
    }
    line_run(&calibrate_command, line);
}

void fuzz_arguments(struct hwpick__span input)
{
    struct line line = {0};
    struct hwpick__span rest = part_of(input, ""), word;
    while (hwpick__span_next(&rest, '\n', &word))
        line_add(&line, text_of(word));
    for (size_t i = 0; commands[i]; i++)
        parse_options(commands[i], &line);
    if (part_of(input, "command").at)
        require_words_stay_whole(part_text(input, "command"));
    if (part_of(input, "sizes").at || part_of(input, "calls").at)
        calibrate_commands(input);
}
