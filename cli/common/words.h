/* Command lines as lists of words. A value filled in stays inside its word, whatever it holds. */
#ifndef HWPICK_CLI_COMMON_WORDS_H
#define HWPICK_CLI_COMMON_WORDS_H

#include "base/alloc.h"

struct words {
    const char **items; /* Ends with NULL, as an argv does. */
    size_t count;
};

/* Splits at spaces, with the POSIX shell's quotes and backslashes and none of its expansions or
 * operators. Fails on an open quote, or if there is no word. */
hwpick_status words_split(struct hwpick__arena *arena, const char *text, struct words *out);

struct placeholder {
    const char *name;
    const char *value;
    bool spares_variable; /* The user did not choose the name, so "${name}" is a shell's. */
};

/* Replaces each "{name}". Other braces stay as they are, since awk, JSON and Python need theirs. */
hwpick_status words_fill(struct hwpick__arena *arena, struct words words,
                         const struct placeholder *placeholders, size_t placeholder_count,
                         struct words *out);

/* Whether "{name}" is in any word. */
bool words_mention(struct words words, const char *name);
/* The same, but for a shell's "${name}". */
bool words_mention_bare(struct words words, const char *name);

#endif
