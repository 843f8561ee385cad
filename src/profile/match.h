/* Which of a store's records hold for an operation, here and now. Nothing here allocates. */
#ifndef HWPICK_PROFILE_MATCH_H
#define HWPICK_PROFILE_MATCH_H

#include "base/build.h"
#include "profile/store.h"

enum { HWPICK__ANCHOR_TABLE, HWPICK__ANCHOR_NAME, HWPICK__ANCHOR_RUN };

/* The code that an operation is. */
struct hwpick__build {
    struct hwpick__modules *modules; /* NULL: every build is another. */
    struct hwpick__anchors anchors;
    bool distrusts_others;
};

/* Whether the entry's dimensions are the operation's. */
bool hwpick__entry_has_dims(const struct hwpick__entry *entry, const struct hwpick_op_params *op);
/* Whether a series of the variant holds for this declaration, on a machine that has its facts.
 * `why` may be NULL. */
bool hwpick__series_fits(const struct hwpick__series *series, const struct hwpick_op_params *op,
                         size_t variant, struct hwpick__buffer *why);

/* Valid until the store next changes. */
struct hwpick__match {
    const struct hwpick__series *timings; /* NULL: none holds. It may have no points. */
    const struct hwpick__series *verdict; /* The one that decides, which may be a lift, or NULL. */
    const char *rejection;
    bool may_be_mended; /* It went wrong under another `valid`, or in another build. */
    /* The latest timings are another build's. `timings` is NULL if those are not to be used. */
    bool other_build;
    bool shipped;
    bool borrowed; /* The timings, and any rejection, are the lender's. */

    /* What live calls have shown, with its points at hand, or NULL. It is no check and no
     * calibration. All of an operation's are of one summary, and none is borrowed. An edited file
     * may give them more than HWPICK__MOST_SAVED_CALLS calls between them. */
    const struct hwpick__series *live;
    bool live_of_other_build;
};

struct hwpick__match hwpick__store_match(const struct hwpick__store *store,
                                         const struct hwpick_op_params *op, size_t variant);

/* If the variant's newest timings are stale, appends the field that differs with its stored and
 * current values. */
void hwpick__store_why_stale(const struct hwpick__store *store, const struct hwpick_op_params *op,
                             size_t variant, struct hwpick__buffer *out);

/* The nearest machine's entry for an operation that this machine has never timed, or NULL.
 * `runs_here` has a flag for each variant. Valid until the store next changes. */
const struct hwpick__entry *hwpick__store_find_lender(const struct hwpick__store *store,
                                                      const struct hwpick_op_params *op,
                                                      const bool *runs_here);

/* Whether it matters to the operation which build it is. */
bool hwpick__store_names_builds(const struct hwpick__store *store,
                                const struct hwpick_op_params *op);
/* The same for two values of `store->build` under which the same records hold. 0: under any. */
uint64_t hwpick__store_builds_digest(const struct hwpick__store *store,
                                     const struct hwpick_op_params *op);
/* That of the operation's latest entry of this build, or else the modules' own. */
const char *hwpick__store_own_build(const struct hwpick__store *store,
                                    const struct hwpick_op_params *op);

#endif
