/* A search's results, one JSON object a line, each written as soon as it is known. docs/formats.md
 * has the format. */
#ifndef HWPICK_CLI_TUNE_JOURNAL_H
#define HWPICK_CLI_TUNE_JOURNAL_H

#include "tune.h"

#include <jansson.h>

enum { JOURNAL_MAX_BYTES = 64 << 20 };

struct journal_entry {
    const char **values; /* In the order of this search's parameters. */
    double cost;         /* NAN if it failed. */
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
    struct journal_entry *entries;
    size_t count;
    size_t capacity;
    size_t whole_bytes; /* Of the text, without a last line that was cut short. */
    json_t
        *retracted; /* By configuration, how many entries came before its failure in the finals. */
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
hwpick_status journal_append(struct journal *journal, const struct hwpick_config *config,
                             const struct outcome *outcome, bool in_finals);
/* Notes the winner of a search that has ended. */
hwpick_status journal_conclude(struct journal *journal, const struct tune *tune);
/* Call it after any result. */
void journal_close(struct journal *journal);

#endif
