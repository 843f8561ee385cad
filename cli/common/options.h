/* Options: "--name VALUE" or "--name=VALUE", among the operands in any order, until "--".
 * "-o" is short for "--output". */
#ifndef HWPICK_CLI_COMMON_OPTIONS_H
#define HWPICK_CLI_COMMON_OPTIONS_H

#include "base/alloc.h"

#include <stdio.h>

struct option_list {
    const char **items;
    size_t count;
};

/* For the kinds in which 0 is a value that a user may give. */
struct option_count {
    uint64_t value;
    bool given;
};

struct option_number {
    double value;
    bool given;
};

/* Each names the type of the field that it fills. */
enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char *, never empty */
    OPTION_LIST,     /* struct option_list: the only kind with a value that may be repeated */
    OPTION_COUNT,    /* struct option_count: "12", "64Ki" */
    OPTION_NUMBER,   /* struct option_number: finite */
    OPTION_DURATION, /* uint64_t nanoseconds, never 0: "50ms", or "1.5" for seconds */
    OPTION_CHOICE    /* unsigned: an index into `value_name`, which is "first|second|..." */
};

struct option_spec {
    const char *name; /* Without the dashes. */
    enum option_kind kind;
    size_t offset;          /* Of its field in the command's settings. */
    const char *value_name; /* NULL for a flag. */
    const char *help;
};

struct operands {
    const char **items;
    size_t count;
    size_t before_dashes; /* How many came before "--": all of them if there was none. */
};

struct option_parser {
    const struct option_spec *options;
    size_t option_count;
    void *settings;
    struct hwpick__arena *arena; /* Holds the lists. */

    struct operands operands;
    bool wants_help;
};

/* HWPICK_ERR_INVALID for a misuse. Stops at a request for help. */
hwpick_status options_parse(struct option_parser *parser, size_t word_count, char *const *words);

bool options_is_help(const char *word);
void options_print_help(FILE *stream, const struct option_spec *options, size_t option_count);

#endif
