/* What runs have learnt from their own calls. A live entry holds only live series, newest first,
 * and those of one date and one `live_id` are a *summary*: they were timed side by side, and are
 * used whole or not at all. Merging lists keeps every summary, so that its order does not matter,
 * and hwpick__entry_unite() comes last. */
#ifndef HWPICK_PROFILE_LIVE_H
#define HWPICK_PROFILE_LIVE_H

#include "profile/entry.h"

/* Room for two kinds of core under a few sets of conditions. */
enum { HWPICK__KEPT_SUMMARIES = HWPICK__MAX_STORED_TREES };

/* From this many parts of a tally on, a new run adds to an old part. A merge may leave more. */
enum { HWPICK__RUNS_TOLD_APART = 64, HWPICK__MOST_RUNS = 4096 };

/* live.c */

static inline bool hwpick__in_summary(const struct hwpick__series *series,
                                      const struct hwpick__series *first)
{
    return series && series->updated_us == first->updated_us && series->live_id == first->live_id;
}

/* How many calls a summary may hold, for runs whose calls take this long to pay for reading it. */
size_t hwpick__summary_paid_calls(double run_ns);

/* The first series of the summary that follows, or NULL. */
struct hwpick__series *hwpick__summary_next(const struct hwpick__series *first);
/* The summary's series of the variant, or NULL. */
struct hwpick__series *hwpick__summary_find(const struct hwpick__series *first,
                                            const char *variant);
/* Takes the first summary off a list. */
struct hwpick__series *hwpick__summary_take(struct hwpick__series **list);
/* Dates a list of series, and gives them an id that only these contents have. */
void hwpick__summary_stamp(struct hwpick__series *list, uint64_t date_us);
/* Whether two summaries are of different conditions. */
bool hwpick__summaries_clash(const struct hwpick__series *a, const struct hwpick__series *b);

/* Leaves the newest summary for each set of conditions. */
void hwpick__entry_drop_older_summaries(struct hwpick__entry *entry);

/* tally.c. A tally is kept as a part for each run. A part only grows, so the larger of two copies
 * includes the other, and no call is counted twice however profiles are joined. */

/* Sets `tally` to the sum of the parts. */
void hwpick__tally_sum(struct hwpick__series *series);
/* Whether each figure of `a` is at least that of `b`. */
bool hwpick__tally_covers(const struct hwpick__live_tally *a, const struct hwpick__live_tally *b);
/* Divides `tally` into the parts of `earlier`, which it covers, and what `run` has added. `earlier`
 * may be NULL. False here and below: out of memory. */
bool hwpick__tally_divide(struct hwpick__series *series, const struct hwpick__series *earlier,
                          uint64_t run);
/* Gives `out` the parts of both. `b` may be NULL. */
bool hwpick__tally_unite(struct hwpick__series *out, const struct hwpick__series *a,
                         const struct hwpick__series *b);
/* Whether `a` has counted all the calls that `b` has. `a` may be NULL. */
bool hwpick__tally_includes(const struct hwpick__series *a, const struct hwpick__series *b);

/* unite.c */

/* Makes one summary of those that do not clash. Trees are left to be pruned, and to be regrown if
 * it sets `*is_new`, which may be NULL. `paid_calls` is that of the run that saves, or 0. */
hwpick_status hwpick__entry_unite(struct hwpick__entry *entry, size_t paid_calls, bool *is_new);

#endif
