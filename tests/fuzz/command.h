/* Running the command line's commands inside the fuzzer. Whatever the input says, they start no
 * program and no GPU driver: the linker sends those calls to command.c. */
#ifndef HWPICK_TESTS_FUZZ_COMMAND_H
#define HWPICK_TESTS_FUZZ_COMMAND_H

#include "commands.h"
#include "common/message.h"
#include "harness.h"

enum { MAX_WORDS = 64 };

struct line {
    const char *words[MAX_WORDS];
    size_t count;
};

/* Starts with the words of `fixed`, which spaces separate. */
struct line line_of(const char *fixed);
void line_add(struct line *line, const char *word);
/* Adds "--NAME=PART" for each part whose name is among `names`. An input chooses values only, and
 * so never a path. */
void line_add_options(struct line *line, struct hwpick__span input, const char *names);

struct ending {
    int status; /* Never EXIT_SYSTEM. */
    const char *output;
};

/* Requires that the output is fit to print, and under --json that each line is an object. */
struct ending line_run(const struct command *command, struct line line);

/* What the programs that a command runs from now on print: each the next line, in a cycle. With
 * none they fail. */
void set_program_output(struct hwpick__span lines);

#endif
