/* Stored measurements in memory. Lists are kept sorted by key, and merging moves nodes from one to
 * another, so it cannot fail and does not depend on order. */
#ifndef HWPICK_PROFILE_ENTRY_H
#define HWPICK_PROFILE_ENTRY_H

#include "profile/points.h"

/* A fact that the measurements depend on, with its value at the time as text. */
struct hwpick__condition {
    const char *name;
    const char *value;
};

enum hwpick__mark {
    HWPICK__MARK_SHORT = 1 << 0,       /* The budget ended before the largest size. */
    HWPICK__MARK_INTERRUPTED = 1 << 1, /* The user stopped it. */
    HWPICK__MARK_DISTURBED = 1 << 2    /* Many samples stalled, or the variant would not start. */
};

/* One variant's timings under one set of conditions, or the verdict on its correctness. */
struct hwpick__series {
    struct hwpick__series *next;
    struct hwpick__arena arena;

    /* The key. */
    const char *variant;
    uint64_t version;
    bool is_verdict;
    uint64_t idle_ns;
    struct hwpick__condition *conditions; /* Sorted by name. */
    size_t condition_count;

    uint64_t updated_us;
    const char *rejection; /* Of a verdict. NULL: an earlier rejection was lifted. */
    uint64_t setup_ps;
    uint64_t budget_ns; /* 0: imported. */
    unsigned marks;
    struct hwpick__packed points;
};

/* One version of one operation on one CPU model. */
struct hwpick__entry {
    struct hwpick__entry *next;
    struct hwpick__arena arena;
    const char *machine;
    const char *app;
    /* Its name, version, dims and configuration complete the key. */
    struct hwpick_op_params declaration;
    uint64_t updated_us;
    struct hwpick__series *series;
    struct hwpick__kernel *kernel;       /* If set, it is no operation: see kernel.h. */
    struct hwpick__device_costs *device; /* The same: see device.h. */
};

struct hwpick__series *hwpick__series_create(const char *variant, uint64_t version);
/* Gives a series its sorted points, and frees those. If either is NULL, or memory runs out,
 * destroys the series too and gives NULL. */
struct hwpick__series *hwpick__series_fill(struct hwpick__series *series,
                                           struct hwpick__point *points, size_t count);
/* These two destroy a whole list. */
void hwpick__series_destroy(struct hwpick__series *list);
void hwpick__entries_destroy(struct hwpick__entry *list);

bool hwpick__entry_has_timings(const struct hwpick__entry *entry);

/* These take over their arguments. Of two records with one key, the newer stays. */
struct hwpick__series *hwpick__series_sort(struct hwpick__series *list);
struct hwpick__entry *hwpick__entries_sort(struct hwpick__entry *list);
struct hwpick__entry *hwpick__entries_merge(struct hwpick__entry *a, struct hwpick__entry *b);

/* Now, but later than what it replaces, even if the clock was wrong then or is now. */
uint64_t hwpick__date_after(uint64_t replaced_us);

#endif
