/* A context's measurements for its own machine. match.h tells which still hold. */
#ifndef HWPICK_PROFILE_STORE_H
#define HWPICK_PROFILE_STORE_H

#include "base/buffer.h"
#include "base/file.h"
#include "expr/expr.h"
#include "profile/contents.h"
#include "profile/stretches.h"

/* A store's lists of entries by number. They change only through the functions here. */
enum { HWPICK__SHIPPED, HWPICK__LOADED, HWPICK__FRESH, HWPICK__LIST_COUNT };

struct hwpick__store {
    const char *app;
    const struct hwpick__scope *facts;
    struct hwpick__entry *shipped; /* Given in memory at open. */
    struct hwpick__entry *loaded;
    struct hwpick__entry *fresh; /* Measured by this context: what a save writes. */
    struct hwpick__stretches stretches[HWPICK__LIST_COUNT];
    /* Trees that were grown on the last two lists' series, each in an entry with none. */
    struct hwpick__entry *grown;
    struct hwpick__stretches grown_stretches;
    /* Where to find what a start passed over. The path is the context's. */
    struct hwpick__pinned_path path;
    struct hwpick__span text; /* The program's, or in `text_copy`. */
    struct hwpick__buffer text_copy;
    struct hwpick__places older; /* The file's superseded operations: see reload.h. */
    const char *older_machine;
    struct hwpick__contents contents;
    bool has_reloaded, has_saved;
    uint64_t run;            /* What this context's part of a tally is known by, */
    uint32_t run_process;    /* in this process. */
    uint64_t losses;         /* Counts the times that it was not there. */
    char *trouble;           /* Why a profile gave nothing, or NULL. */
    bool any_gpu;            /* Set in a copy, to find the timings of whichever GPU was measured. */
    uint64_t kernel_changes; /* Tells a policy that its table or tuned rows may be new. */

    struct hwpick__entry *lenders;      /* Other machines' operations, to borrow from. */
    const char *machine;                /* This one's id, if there are any. */
    const struct hwpick__entry *lender; /* Set in a copy: the one that an operation uses. */

    bool any_build;                    /* HWPICK_OPEN_ANY_BUILD */
    const struct hwpick__build *build; /* Set in a copy: the operation's. */
    bool is_twin;                      /* The same: its configuration has an ordinal. */
    size_t paid_calls; /* The most that a live summary of this run has paid for, or 0. */
};

void hwpick__store_release(struct hwpick__store *store);

const struct hwpick__entry *hwpick__store_list(const struct hwpick__store *store, int list);

/* Steps through the entries of the operations of one name, in those lists. Start from a zeroed
 * cursor. */
struct hwpick__store_cursor {
    struct hwpick__entry *entry;
    int list;
    size_t stretches_passed;
};
bool hwpick__store_next(const struct hwpick__store *store, const char *name,
                        struct hwpick__store_cursor *cursor);

/* A fact's value now, as a condition would hold it. */
const char *hwpick__store_fact(const struct hwpick__store *store, const char *name,
                               struct hwpick__number_text *room);
/* Notes the current value of a fact that `series` depends on. Failure shows in its arena. */
void hwpick__store_add_condition(const struct hwpick__store *store, struct hwpick__series *series,
                                 const char *name);

/* Takes over sorted entries, and adds them to `*list`, one of those three or the lenders. */
void hwpick__store_join(struct hwpick__store *store, struct hwpick__entry **list,
                        struct hwpick__entry *entries);
/* The same for operations that were read. */
void hwpick__store_take(struct hwpick__store *store, struct hwpick__entry **list,
                        struct hwpick__entry *entries);

/* Whether a tree has been grown for the operation that no save has seen. */
bool hwpick__store_has_unsaved_tree(const struct hwpick__store *store,
                                    const struct hwpick_op_params *op);

/* Dates a list of series and adds it. `build` may be NULL. Takes the list over, whatever the
 * result.
 *
 * Live series come in a list of their own, for one kind of core, with at most one for a variant. It
 * replaces the last such list. Only `is_live`, `tally` and the points need setting. A series may
 * have no points, and a point has a time and samples above 0. No figure of a tally may be below
 * that of the series which it continues. */
hwpick_status hwpick__store_add(struct hwpick__store *store, const char *machine, const char *build,
                                const struct hwpick_op_params *op, struct hwpick__series *list);

#endif
