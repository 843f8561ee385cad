/* Stored measurements in memory. Lists are kept sorted by key, and merging moves nodes from one to
 * another, so it cannot fail and does not depend on order. */
#ifndef HWPICK_PROFILE_ENTRY_H
#define HWPICK_PROFILE_ENTRY_H

#include "learn/learn.h"
#include "profile/points.h"
#include "profile/tree.h"

/* A fact that the measurements depend on, with its value at the time as text. */
struct hwpick__condition {
    const char *name;
    const char *value;
};

enum hwpick__mark {
    HWPICK__MARK_SHORT = 1 << 0,       /* The budget ended before the largest size, or a check. */
    HWPICK__MARK_INTERRUPTED = 1 << 1, /* The user stopped it. */
    HWPICK__MARK_DISTURBED = 1 << 2,   /* Many samples stalled. */
    HWPICK__MARK_ROUGH = 1 << 3,       /* The budget ended while the borders were in doubt. */
    HWPICK__MARK_UNCHECKED = 1 << 4,   /* No answer was compared. */
    HWPICK__MARK_OUTRUN = 1 << 5       /* It fell so far behind that larger calls left it out. */
};

/* How far the calibration of a series has come. Texts are boxes: see box.h. */
struct hwpick__coverage {
    const char *asked;   /* The workload's range. NULL: not all points are of it. */
    const char *checked; /* The calls at which its answers were compared. NULL: its points. */
    const char *seen;  /* While the checks have gaps: the wider box that they have reached into. */
    uint64_t bulk;     /* The largest product of several sizes among those calls. 0: any. */
    uint64_t workload; /* A digest of what else chooses the calls. */
    uint64_t short_checks, round_checks; /* The first of each kind that is still to do. */
    uint64_t starts;                     /* How many calibrations have worked on it. */
};

/* Each further calibration has less to measure, and gives the tree more of its budget. */
static inline double hwpick__tree_effort(uint64_t starts)
{
    return starts < 1 ? 1 : starts > 3 ? 3 : (double)starts;
}

/* What the points say of the rules, kept for a start that passes over them: see evidence.h. */
struct hwpick__summary {
    uint64_t rules; /* A digest of those that it speaks of. 0: there is no summary. */
    const char *timed;
    uint64_t tried_terms, tested_sides;
};

/* The part of a verdict that a later calibration acts on. */
struct hwpick__fault {
    const char *calls;   /* Where the variant went wrong, each as a box. */
    uint64_t input;      /* Of the trial that gave a wrong answer. */
    const char *failure; /* Why, if it failed or died, which is no wrong answer. */
    const char *aside;   /* The calls that it is not given meanwhile. */
    uint64_t tries;      /* How many calibrations in a row it has failed in. */
    uint64_t deaths;     /* How many start-ups have died while it ran. */
    uint64_t barred;     /* 1: no start-up of this build runs it again. */
};

/* What one context of one process has added to a tally. */
struct hwpick__run {
    uint64_t id;
    struct hwpick__live_tally tally;
};

/* One variant's timings under one set of conditions, or the verdict on its correctness, or what
 * live calls have shown of it: see live.h. */
struct hwpick__series {
    struct hwpick__series *next;
    struct hwpick__arena arena;
    struct hwpick__entry *entry; /* NULL until it is in one. */

    /* The key. */
    bool is_live;
    uint64_t live_id; /* With `updated_us`, which is then part of the key, it names a summary. */
    const char *variant;
    uint64_t version;
    bool is_verdict;
    uint64_t idle_ns;
    struct hwpick__condition *conditions; /* Sorted by name. */
    size_t condition_count;
    const char *valid;     /* The variant's, when it was checked. No part of a verdict's key. */
    const char *reference; /* Of a verdict: the first variant then. NULL: any. */
    uint64_t reference_version;

    uint64_t updated_us;
    const char *rejection; /* Of a verdict. NULL: an earlier rejection was lifted. */
    uint64_t setup_ps;
    uint64_t budget_ns; /* 0: imported. */
    unsigned marks;
    bool lost; /* A start passed over its points, and their file no longer has them. */
    struct hwpick__packed points;
    struct hwpick__coverage coverage;
    struct hwpick__summary summary;
    struct hwpick__fault fault;
    struct hwpick__live_tally tally; /* Over all runs. */
    struct hwpick__run *runs;        /* Its parts, sorted by id. */
    size_t run_count;
    struct hwpick__extra *extras;
};

/* One version and build of an operation on one CPU model. One with an empty name and no device
 * holds only the extras of its section, or with an empty machine those of the file. */
struct hwpick__entry {
    struct hwpick__entry *next;
    struct hwpick__arena arena;
    const char *machine;
    const char *app;
    const char *build; /* Of the program that measured. NULL: it serves any. */
    uint64_t live;     /* 1: its series are live, so that it never stands for a calibration. */
    /* Its name, version, dims and configuration complete the key. */
    struct hwpick_op_params declaration;
    uint64_t updated_us;
    struct hwpick__series *series;
    struct hwpick__kernel *kernel;       /* If set, it is no operation: see kernel.h. */
    struct hwpick__device_costs *device; /* The same: see device.h. */
    struct hwpick__stored_tree *trees;
    struct hwpick__extra *extras;

    /* The checksum of a text that holds all of it, or 0: see save.h. */
    uint64_t seal;
    const void *saver; /* The save that copied it, if it has not changed since. */
    /* If set, this text stands for all but the key. */
    struct hwpick__span carried;
    size_t carried_records;
    bool is_old; /* Set by writing: a later version or build of it is in the profile. */
};

struct hwpick__series *hwpick__series_create(const char *variant, uint64_t version);
/* Gives a series its sorted points, and frees those. If either is NULL, or memory runs out,
 * destroys the series too and gives NULL. */
struct hwpick__series *hwpick__series_fill(struct hwpick__series *series,
                                           struct hwpick__point *points, size_t count);
/* Compares the keys of two series of one variant. */
int hwpick__series_compare_conditions(const struct hwpick__series *a,
                                      const struct hwpick__series *b);
/* Whether they give some fact different values. */
bool hwpick__series_facts_clash(const struct hwpick__series *a, const struct hwpick__series *b);
uint64_t hwpick__series_runs_digest(const struct hwpick__series *series);
/* These two destroy a whole list. */
void hwpick__series_destroy(struct hwpick__series *list);
void hwpick__entries_destroy(struct hwpick__entry *list);

/* Leaves it zeroed. */
void hwpick__entry_release(struct hwpick__entry *entry);

/* Puts an entry with an empty name at the head of `list`. NULL: out of memory. */
struct hwpick__entry *hwpick__entry_push(struct hwpick__entry **list, const char *machine);
/* The same for entries that it takes over. */
void hwpick__entries_push_all(struct hwpick__entry **list, struct hwpick__entry *entries);
/* Takes over a sorted list. */
void hwpick__entry_add_series(struct hwpick__entry *entry, struct hwpick__series *list);

bool hwpick__entry_is_op(const struct hwpick__entry *entry);
/* Live ones do not count. */
bool hwpick__entry_has_timings(const struct hwpick__entry *entry);
int hwpick__entry_compare_keys(const struct hwpick__entry *a, const struct hwpick__entry *b);
/* The same but for the build, which is compared last. */
int hwpick__entry_compare_ops(const struct hwpick__entry *a, const struct hwpick__entry *b);
/* Moves a sorted list on to the first entry that is not before `entry`, and gives that if it has
 * the same key. */
struct hwpick__entry *hwpick__entries_seek(struct hwpick__entry **rest,
                                           const struct hwpick__entry *entry);

/* What a tree knows a series by. */
uint64_t hwpick__series_digest(const struct hwpick__series *series);

/* Drops the trees whose series are in none of `homes`, of which any may be NULL, and then the
 * oldest beyond the limit. Merging leaves this to be done last, so that its order does not matter.
 */
enum { HWPICK__TREE_HOMES = 3 };
void hwpick__entry_prune_trees(struct hwpick__entry *entry,
                               const struct hwpick__entry *const *homes);
/* The same for each entry of a list, by its own series. */
void hwpick__entries_prune_trees(struct hwpick__entry *list);

/* Drops from `list` what would lose to `others`, or tie, if the two were merged. */
void hwpick__entries_drop_covered(struct hwpick__entry **list, struct hwpick__entry *others);

/* These take over their arguments. Of two records with one key, the newer stays. */
struct hwpick__series *hwpick__series_sort(struct hwpick__series *list);
struct hwpick__entry *hwpick__entries_sort(struct hwpick__entry *list);
struct hwpick__entry *hwpick__entries_merge(struct hwpick__entry *a, struct hwpick__entry *b);
/* Joins each operation's entries into one that names no build. None may be carried. */
struct hwpick__entry *hwpick__entries_fold_builds(struct hwpick__entry *list);

/* Now, but later than what it replaces, even if the clock was wrong then or is now. */
uint64_t hwpick__date_after(uint64_t replaced_us);

#endif
