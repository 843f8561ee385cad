/* The files that a search's results depend on: those that its commands name, those that scripts and
 * sources among them name in turn, and the libraries that programs link. What the commands write
 * themselves is told apart by watching. */
#ifndef HWPICK_CLI_TUNE_INPUTS_H
#define HWPICK_CLI_TUNE_INPUTS_H

#include "digest.h"
#include "tune.h"

struct input {
    const char *name; /* As a journal has it: a path, "PATH:cc" or "lib:libm.so.6". */
    const char *path;
    uint64_t stamp;
    uint64_t digest;
    size_t evaluations; /* That have ended since it was found. */
    size_t changes;
    bool is_output;
    bool is_followed; /* The names in it have been looked for. */
};

/* Set the first field. */
struct inputs {
    const char *journal_path; /* It is no input. */
    struct input *items;
    size_t count;
    size_t capacity;
    struct names folders; /* That the commands name, as in "make -C src" or "-Iinclude". */
    bool after_evaluation;
    struct hwpick__buffer library_cache;
    struct hwpick__arena arena;
};

/* Call them on either side of a configuration's commands. */
hwpick_status inputs_look_before(struct inputs *inputs, const struct tune *tune,
                                 const char *const *values);
hwpick_status inputs_look_after(struct inputs *inputs, const struct tune *tune,
                                const char *const *values);
void inputs_release(struct inputs *inputs);

#endif
