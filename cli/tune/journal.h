/* A search's results, one JSON object a line, each written as soon as it is known. docs/formats.md
 * has the format. */
#ifndef HWPICK_CLI_TUNE_JOURNAL_H
#define HWPICK_CLI_TUNE_JOURNAL_H

#include "inputs.h"

#include <jansson.h>

enum { JOURNAL_MAX_BYTES = 64 << 20, DOUBT_BYTES = 256 };

struct journal_entry {
    const char **values; /* In the order of this search's parameters. */
    double cost;         /* NAN if it failed. */
    uint64_t built;      /* As in an outcome. */
};

/* A zeroed one is closed, and takes appends without doing anything. */
struct journal {
    const char *path;
    bool is_open;
    int fd;

    const char *hardware; /* NULL if it has no header yet. */
    const char *fingerprint;
    bool is_wall_time; /* Its costs are nanoseconds. */
    bool maximizes;
    bool is_unchecked; /* A journal of 0.1 does not say. */
    struct journal_entry *entries;
    size_t count;
    size_t capacity;
    size_t whole_bytes; /* Of the text, without a last line that was cut short. */
    json_t
        *retracted; /* By configuration, how many entries came before its failure in the finals. */
    /* By an input's name: its digest, null for an output, or false if it has had two digests. NULL
     * in a journal of 0.1. */
    json_t *files;
    struct inputs inputs;
    struct hwpick__arena arena;
};

bool journal_is_one(struct hwpick__span text);
/* Gets a line after the header, and its cost, which is NAN for a failure. */
typedef hwpick_status journal_line_fn(void *user, json_t *line, double cost);
/* Reads any device's journal: the header into `journal`, and the rest through `take`. Half a last
 * line, as a kill leaves, is passed over. */
hwpick_status journal_scan(struct journal *journal, const char *path, struct hwpick__span text,
                           journal_line_fn *take, void *user);
/* The same, into the journal's entries. */
hwpick_status journal_parse(struct journal *journal, const struct tune *tune, const char *path,
                            struct hwpick__span text);
/* Creates or reads this search's own, and holds it against other runs. */
hwpick_status journal_open(struct journal *journal, const struct tune *tune, const char *path);
/* doubt.c: `why` is left empty if the entries may answer for the program as it is now. It may run
 * the commands. */
hwpick_status journal_doubt(struct journal *journal, struct tune *tune, char why[DOUBT_BYTES]);
/* An input that is not, or has not always been, as the journal records. NULL if there is none. */
const char *journal_changed_file(const struct journal *journal);
/* Renames the file, and opens an empty one in its place. */
hwpick_status journal_start_afresh(struct journal *journal, const struct tune *tune,
                                   const char *why);
/* Call them on either side of a configuration's commands, and before its outcome is appended. */
hwpick_status journal_before(struct journal *journal, const struct tune *tune,
                             const struct hwpick_config *config);
hwpick_status journal_after(struct journal *journal, const struct tune *tune,
                            const struct hwpick_config *config);
hwpick_status journal_append(struct journal *journal, const struct hwpick_config *config,
                             const struct outcome *outcome, bool in_finals);
/* Notes the winner of a search that has ended. */
hwpick_status journal_conclude(struct journal *journal, const struct tune *tune);
/* Call it after any result. */
void journal_close(struct journal *journal);

#endif
