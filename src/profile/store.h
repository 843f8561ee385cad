/* A context's measurements for its own machine, and which of them still hold. */
#ifndef HWPICK_PROFILE_STORE_H
#define HWPICK_PROFILE_STORE_H

#include "base/buffer.h"
#include "base/file.h"
#include "expr/expr.h"
#include "profile/entry.h"

struct hwpick__store {
    const char *app;
    const struct hwpick__scope *facts;
    struct hwpick__entry *shipped; /* Given in memory at open. */
    struct hwpick__entry *loaded;
    struct hwpick__entry *fresh; /* Measured by this context: what a save writes. */
    /* Trees that were grown on the last two lists' series, each in an entry with none. */
    struct hwpick__entry *grown;
    /* Where to find what a start passed over. The path is the context's. */
    struct hwpick__pinned_path path;
    struct hwpick__span text; /* The program's, or in `text_copy`. */
    struct hwpick__buffer text_copy;
    uint64_t losses;         /* Counts the times that it was not there. */
    char *trouble;           /* Why a profile gave nothing, or NULL. */
    bool any_gpu;            /* Set in a copy, to find the timings of whichever GPU was measured. */
    uint64_t kernel_changes; /* Tells a policy that its table or tuned rows may be new. */

    struct hwpick__entry *lenders;      /* Other machines' operations, to borrow from. */
    const char *machine;                /* This one's id, if there are any. */
    const struct hwpick__entry *lender; /* Set in a copy: the one that an operation uses. */
};

void hwpick__store_release(struct hwpick__store *store);

/* Its lists of entries by number, in the order above. */
enum { HWPICK__LIST_COUNT = 3 };
const struct hwpick__entry *hwpick__store_list(const struct hwpick__store *store, int list);

/* Whether the entry's dimensions are the operation's. */
bool hwpick__entry_has_dims(const struct hwpick__entry *entry, const struct hwpick_op_params *op);
/* Whether a series of the variant holds for this declaration, on a machine that has its facts.
 * `why` may be NULL. */
bool hwpick__series_fits(const struct hwpick__series *series, const struct hwpick_op_params *op,
                         size_t variant, struct hwpick__buffer *why);

/* Valid until the store next changes. */
struct hwpick__match {
    const struct hwpick__series *timings; /* NULL: none holds. It may have no points. */
    const char *rejection;
    bool may_be_mended; /* It was rejected under another `valid`. */
    bool shipped;
    bool hides_newer; /* They are shipped, and the file has later ones. */
    bool borrowed;    /* The timings, and any rejection, are the lender's. */
};

/* The nearest machine's entry for an operation that this machine has never timed, or NULL.
 * `runs_here` has a flag for each variant. Valid until the store next changes. */
const struct hwpick__entry *hwpick__store_find_lender(const struct hwpick__store *store,
                                                      const struct hwpick_op_params *op,
                                                      const bool *runs_here);

/* Allocates nothing. */
struct hwpick__match hwpick__store_match(const struct hwpick__store *store,
                                         const struct hwpick_op_params *op, size_t variant);

/* If the variant's newest timings are stale, appends the field that differs with its stored and
 * current values. */
void hwpick__store_why_stale(const struct hwpick__store *store, const struct hwpick_op_params *op,
                             size_t variant, struct hwpick__buffer *out);

/* Notes the current value of a fact that `series` depends on. Failure shows in its arena. */
void hwpick__store_add_condition(const struct hwpick__store *store, struct hwpick__series *series,
                                 const char *name);

/* Takes over entries that were read, and adds them to `*list`, which is one of the store's. */
void hwpick__store_take(struct hwpick__store *store, struct hwpick__entry **list,
                        struct hwpick__entry *entries);

/* Whether a tree has been grown for the operation that no save has seen. */
bool hwpick__store_has_unsaved_tree(const struct hwpick__store *store,
                                    const struct hwpick_op_params *op);

/* Dates a list of series and adds it. Takes the list over, whatever the result. */
hwpick_status hwpick__store_add(struct hwpick__store *store, const char *machine,
                                const struct hwpick_op_params *op, struct hwpick__series *list);

#endif
