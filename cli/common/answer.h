/* What a command gives as its answer, on stdout or in a file, and whether two answers agree. */
#ifndef HWPICK_CLI_COMMON_ANSWER_H
#define HWPICK_CLI_COMMON_ANSWER_H

#include "common/options.h"
#include "common/process.h"
#include "common/words.h"

enum answer_format { ANSWER_TEXT, ANSWER_F32, ANSWER_F64 };

struct answer_options {
    struct option_number tolerance;
    struct option_number abs_tolerance;
    const char *file;
    unsigned format; /* enum answer_format */
};

/* For settings that have a field `answer`. */
/* clang-format off */
#define ANSWER_OPTIONS(type)                                                                       \
    {"tolerance", OPTION_NUMBER, offsetof(type, answer.tolerance), "X",                            \
     "Numbers in the output may be off by this share: 1e-6"},                                      \
    {"abs-tolerance", OPTION_NUMBER, offsetof(type, answer.abs_tolerance), "X",                    \
     "And by this much, as those near 0 need"},                                                    \
    {"output-file", OPTION_TEXT, offsetof(type, answer.file), "FILE",                              \
     "Compare this file, which each run writes, and not stdout"},                                  \
    {"output-format", OPTION_CHOICE, offsetof(type, answer.format), "text|f32|f64",                \
     "The output is text, or an array of raw floats"}
/* clang-format on */

/* The name of the first of those options that was given, or NULL. */
const char *answer_option_given(const struct answer_options *options);

struct answer {
    struct hwpick__buffer start; /* All of it, unless it is huge. */
    uint64_t bytes;
    uint64_t hash; /* Of all of it. */
};

/* Where the commands leave their answers. Set the first two fields. */
struct answer_source {
    const struct answer_options *options;
    bool ends_with_cost; /* The last line of stdout is no part of the answer. */

    const char *file;   /* May hold placeholders. NULL: stdout. */
    const char *folder; /* A temporary one, for {output}. */
    const char *path;   /* The file of the latest run. */
    const char *aside;  /* Where what had that name waits, or NULL. */
    struct hwpick__arena arena;
    struct hwpick__arena run_arena;
};

/* Checks the options. Call answer_source_close() after any result. */
hwpick_status answer_source_open(struct answer_source *source, bool mentions_output);
void answer_source_close(struct answer_source *source);
/* Names the file of the next run. */
hwpick_status answer_source_name(struct answer_source *source,
                                 const struct placeholder *placeholders, size_t count);
/* Moves that file aside, so that no run passes on what another left. It comes back later, unless
 * the run has written another. */
hwpick_status answer_source_clear(struct answer_source *source);

/* These go around process_run(), with an empty `answer`. The second is HWPICK_ERR_NOT_FOUND if the
 * file is missing, and its message then reads on from "the command ". */
void answer_await(const struct answer_source *source, struct process *process,
                  struct answer *answer);
hwpick_status answer_take(const struct answer_source *source, const struct process *process,
                          struct answer *answer);
void answer_release(struct answer *answer);

/* difference.c */
struct difference {
    char text[300];     /* "line 3 has '0.52' where '0.5' is expected" */
    bool is_in_numbers; /* The words that differ both have digits. */
};

/* False, with the first difference, unless they agree within the options' tolerance. */
bool answers_agree(const struct answer_options *options, const struct answer *expected,
                   const struct answer *actual, struct difference *difference);

static inline bool answer_is_tolerant(const struct answer_options *options)
{
    return options->tolerance.given || options->abs_tolerance.given;
}

#endif
