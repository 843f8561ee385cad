/* The timings that an operation routes by, as a model or as a tree. */
#ifndef HWPICK_PROFILE_BASIS_H
#define HWPICK_PROFILE_BASIS_H

#include "profile/fetch.h"

struct hwpick__basis {
    const struct hwpick_op_params *op;
    const struct hwpick__series *const *timings; /* By variant. NULL: it has none that hold. */
    uint64_t expected_calls;
    struct hwpick__model_params model;
    bool live; /* `timings` are of one live summary. Of `model`, only `dims` is then used. */
};

/* The same for two bases that one stored tree serves alike. */
uint64_t hwpick__basis_digest(const struct hwpick__basis *basis);

/* Fits a model, which is slow. Points that a start passed over are read now; if their file has lost
 * them, the status is HWPICK_ERR_NOT_FOUND. Series stay where they are. */
hwpick_status hwpick__basis_model(struct hwpick__store *store, const struct hwpick__basis *basis,
                                  struct hwpick__model **out);

/* A copy of the stored tree, in the basis's own variant numbers. If none serves, one is grown, and
 * the store keeps it for the next save. `store` is never a copy. It is NULL, here and above, for
 * series that are whole and belong to no context. Series stay where they are. A live tree has no
 * forks if it ranks nothing. */
hwpick_status hwpick__basis_tree(struct hwpick__store *store, const struct hwpick__basis *basis,
                                 struct hwpick__tree *out);

/* Keeps a copy of a live tree for the series that hwpick__store_add() has just taken, which stay
 * where they are. Call it before anything asks for their tree, or one is grown. The tree may be
 * empty, and variants with no series are left out of it. */
hwpick_status hwpick__basis_keep(struct hwpick__store *store, const struct hwpick__basis *basis,
                                 const struct hwpick__tree *tree);

/* Of the trees in `list`, one that serves the basis, or NULL. The fewer its other series, the
 * better. */
struct hwpick__stored_tree *hwpick__basis_find(const struct hwpick__basis *basis,
                                               struct hwpick__stored_tree *list);
/* Grows a tree to be stored in `home`, with no date. *out is NULL if there is nothing to grow. */
hwpick_status hwpick__basis_grow(struct hwpick__store *store, const struct hwpick__basis *basis,
                                 const struct hwpick__entry *home,
                                 struct hwpick__stored_tree **out);

/* The live tree for a run of this many calls, which decides whose set-up is repaid. 0: any is. */
hwpick_status hwpick__basis_grow_live(const struct hwpick__basis *basis, uint64_t run_calls,
                                      struct hwpick__tree *out);

#endif
