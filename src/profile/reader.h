/* What the files that read a profile's text share: read.c, which takes its lines in turn, and
 * read_op.c, read_points.c, read_seal.c and read_tree.c. */
#ifndef HWPICK_PROFILE_READER_H
#define HWPICK_PROFILE_READER_H

#include "profile/format.h"

/* A known line, which unknown ones may stand under. */
struct hwpick__parent {
    struct hwpick__extra **extras;
    uint64_t place;
};

/* A series whose points are in `call` lines. */
struct hwpick__column {
    struct hwpick__series *series;
    uint64_t number, point_count, digest;
};

/* The tree at the head of the draft's list. */
struct hwpick__tree_draft {
    struct hwpick__tree_line line;
    size_t root_capacity;
    bool passed_over, complete;
    bool no_roots[HWPICK_MAX_VARIANTS]; /* The ranks that name nothing. */
    /* The forks that still lack their second branch. */
    struct {
        uint32_t index, depth;
    } open[HWPICK__MAX_TREE_DEPTH];
    size_t open_count, depth;
};

enum hwpick__reading {
    HWPICK__READING_OP,
    HWPICK__READING_SERIES,
    HWPICK__READING_VERDICT,
    HWPICK__READING_TREE
};

struct hwpick__reader {
    struct hwpick__profile *out;
    struct hwpick__request request;
    struct hwpick__cursor cursor;
    uint64_t version; /* 0: the first line is still to come. */
    size_t line, records;
    bool has_text, ended, in_addition, skips_machine, skips_op;
    char machine[HWPICK_MAX_NAME_BYTES + 1];

    /* What this version does not know. */
    struct hwpick__extra *found;   /* On this line, with no owner yet. */
    struct hwpick__extra *general; /* On the lines that belong to no section. */
    struct hwpick__extra *of_section;
    struct hwpick__parent parents[4]; /* The section's line, then one for each indentation. */
    size_t parent_count;
    struct hwpick__buffer unknown; /* The record being gathered. */
    size_t unknown_indent;

    /* The operation being read, unchecked, with its strings in its own arena. */
    struct hwpick__entry draft;
    size_t draft_line; /* 0: there is none. */
    enum hwpick__reading reading;
    size_t rank;
    struct hwpick__dims dims; /* Empty if all are sizes. */
    struct hwpick_variant *variants;
    struct hwpick_switch *switches;
    struct hwpick__column *columns;
    size_t column_count, call_count;
    size_t variant_capacity, switch_capacity, condition_capacity, run_capacity, column_capacity;
    bool calls_passed_over;
    uint64_t last_at[HWPICK_MAX_DIMS], last_call[HWPICK_MAX_DIMS];
    struct hwpick__tree_draft tree;
};

/* Where a line's unknown fields go. NULL in version 1, where they are damage. */
static inline struct hwpick__extra **hwpick__reader_unknown(struct hwpick__reader *reader)
{
    return reader->version > 1 ? &reader->found : NULL;
}

/* Gives the fields that were found to the line that has just been read, and makes that the parent
 * of what is indented by more than `indent`. */
static inline void hwpick__reader_settle(struct hwpick__reader *reader, size_t indent,
                                         struct hwpick__extra **extras, uint64_t place)
{
    reader->records += reader->found ? hwpick__extras_move(extras, &reader->found, place) : 0;
    reader->parents[indent + 1] = (struct hwpick__parent){extras, place};
    reader->parent_count = indent + 2;
}

/* For the end of a line that is no table of fields, and no parent. */
static inline hwpick_status hwpick__reader_end_line(struct hwpick__reader *reader,
                                                    const char *keyword, struct hwpick__span rest,
                                                    struct hwpick__extra **extras, uint64_t place)
{
    hwpick_status status = hwpick__fields_read(keyword, rest, hwpick__reader_unknown(reader));
    reader->records += hwpick__extras_move(extras, &reader->found, place);
    return status;
}

/* Each reads what follows a keyword, once what the line closes has been ended. */
typedef hwpick_status hwpick__line_fn(struct hwpick__reader *reader, struct hwpick__span rest);

/* read_op.c */
hwpick__line_fn hwpick__read_op, hwpick__read_variant, hwpick__read_switch, hwpick__read_series,
    hwpick__read_verdict, hwpick__read_live, hwpick__read_fact;
/* Ends the series or tree being read, if any. */
hwpick_status hwpick__reader_end_part(struct hwpick__reader *reader);
/* Checks the draft, if any, as a program's declaration would be, and adds it to the profile. */
hwpick_status hwpick__reader_end_op(struct hwpick__reader *reader);
void hwpick__reader_release_op(struct hwpick__reader *reader);

/* read_points.c */
hwpick__line_fn hwpick__read_at, hwpick__read_call, hwpick__read_run;
/* Takes up to `count` numbers off `rest`. It stops at a word with '=', and another is damage. */
hwpick_status hwpick__take_numbers(struct hwpick__span *rest, uint64_t *out, size_t count,
                                   size_t *taken);
hwpick_status hwpick__reader_add_column(struct hwpick__reader *reader,
                                        const struct hwpick__series_line *line);
hwpick_status hwpick__reader_end_columns(struct hwpick__reader *reader);

/* read_seal.c */
struct hwpick__seal {
    uint64_t bytes, records, checksum;
    bool is_old;
};

hwpick_status hwpick__reader_heed_seal(struct hwpick__reader *reader,
                                       const struct hwpick__seal *seal);
/* Parses the carried entries that have a twin, so that the two can be joined. */
hwpick_status hwpick__reader_read_twins(struct hwpick__reader *reader);

/* read_tree.c */
hwpick__line_fn hwpick__read_tree, hwpick__read_root, hwpick__read_order;
hwpick_status hwpick__read_fork(struct hwpick__reader *reader, unsigned kind,
                                struct hwpick__span rest);
hwpick_status hwpick__reader_end_tree(struct hwpick__reader *reader);

#endif
